"""Turning replies into answers for a project's log: what is new in each, and who gave it.

What an answer then overrides is for `store.resolution` alone to say.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from seqal.answering.checks import question_of
from seqal.answering.typed_tags import TagReader, widened_to_entities
from seqal.answering.versions import Past, likeliest_authors, repeats
from seqal.errors import Fault, Faults, counted, listed
from seqal.questions import DEFAULT_ANNOTATOR, Cells, Origin, Question, Reply
from seqal.store.answers import Logged
from seqal.store.events import Answer
from seqal.store.history import History
from seqal.store.marks import SentenceText
from seqal.tagset import OUTSIDE, UNKNOWN

_FORCE = "--force (Python: force=True)"


@dataclass
class Receipt:
    """What an import did. `unaccepted` counts reviewed questions whose suggestions were left.

    Of the answers saved, `disputed` differ from another person's, and `overruled` from a ruling
    that stands. `annotators` is whose they are.
    """

    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    unanswered: int = 0
    unaccepted: int = 0
    disputed: int = 0
    overruled: int = 0
    annotators: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Item:
    """A reply, the question that it answers, its past, its author, and their earlier versions."""

    reply: Reply
    question: Question
    past: Past
    annotator: str
    own: list[Logged]

    @property
    def subject(self) -> str | int:
        return self.question.id or self.question.sentence

    @property
    def is_import(self) -> bool:
        """Whether it is labelled text from a file, and not the answer to a question."""
        return not self.question.id and self.reply.route in ("labelled", "batch")

    @property
    def says_all(self) -> bool:
        """Whether every tag in it is meant, and not just those changed in a card or a file."""
        route = self.reply.route
        return self.is_import or route == "python" or (route == "page" and not self.reply.known)


class Intake:
    """One import. `check` fills `answers` with what is new, or raises with every fault.

    A card or a file is compared with what it held before, and only the difference is taken. One
    that goes back to an earlier version may be an old copy, so it is refused without `force`.
    """

    def __init__(
        self,
        history: History,
        annotator: str | None = None,
        accept_suggestions: bool = False,
        force: bool = False,
    ) -> None:
        self.history, self._annotator = history, annotator
        self._accept_suggestions, self._force = accept_suggestions, force
        self.answers: list[Answer] = []
        # Where each of the answers stands in its file.
        self.places: list[str] = []
        self.receipt = Receipt()
        self.notes: list[str] = []
        self._faults, self._reader = Faults(), TagReader(history.labels)
        self._met: dict[tuple[str | int, str, bool], tuple[str, Cells]] = {}
        self._going_back: list[tuple[_Item, Logged]] = []
        self._corrected_since: list[str] = []
        self._people: dict[str, str] = {}

    def check(self, replies: Iterable[Reply | Fault]) -> Intake:
        found = [one if isinstance(one, Fault) else self._find(one) for one in replies]
        pasts = (one for one in found if not isinstance(one, Fault))
        usual = likeliest_authors(
            (reply, past)
            for reply, _, past in pasts
            if past.versions and reply.route == "batch" and not (self._annotator or reply.annotator)
        )
        for one in found:
            if isinstance(one, Fault):
                self._faults.add(*one)
            elif one[0].key in self.history.answers.by_key:
                self.receipt.unchanged += 1
            else:
                annotator = self._author(*one, usual)
                item = _Item(*one, annotator, one[2].by(annotator))
                (self._take_verdict if item.question.kind == "yes-no" else self._take_tags)(item)
        self._deal_with_old_copies()
        self._faults.raise_if_any()
        self.receipt.annotators = list(dict.fromkeys(one.annotator for one in self.answers))
        return self

    def _find(self, reply: Reply) -> tuple[Reply, Question, Past] | Fault:
        question = question_of(self.history, reply)
        if isinstance(question, Fault):
            return question
        return reply, question, Past.of(self.history, reply, question)

    def _author(self, reply: Reply, question: Question, past: Past, usual: list[str]) -> str:
        """With no name, a correction is by whoever gave the version that it corrects."""
        if named := self._annotator or reply.annotator:
            if named not in self._people:
                self._people[named] = self.history.person(named, self._people.values())
            if self._people[named]:
                return self._people[named]
        default = question.annotator or DEFAULT_ANNOTATOR
        if reply.route != "batch":
            return default
        people = list(dict.fromkeys(entry.answer.annotator for entry in past.versions))
        if len(people) == 1 and not (usual and people[0] not in usual and not question.annotator):
            return people[0]
        if not usual or default in usual or (question.annotator and not people):
            return default
        if len(usual) > 1 and not all(repeats(reply, past.by(one)[-1]) for one in people):
            problem = f"this may be the work of {listed(usual)}; say whose with --annotator"
            self._faults.add(reply.place, problem)
            self._faults.raise_if_any()
        return usual[0]

    def _take_tags(self, item: _Item) -> None:
        reply, question = item.reply, item.question
        start = self._starting_cells(item)
        before = start or (item.own[-1].answer.cells if item.own else [None] * len(question.tokens))
        typed = self._typed(reply, question, start)
        cells = [old if new is None else new for old, new in zip(before, typed, strict=True)]
        origin = self._accept(item, typed, cells, start)
        if origin != "accepted" and not any(typed) and not (reply.reviewed and any(before)):
            self.receipt.unanswered += 1
            return
        if self._is_repeat(item, cells):
            return
        tags, old = self._reader.numbered(cells), self._reader.numbered(before)
        changed = {i for i, tag in enumerate(tags) if tag != old[i] and cells[i] != before[i]}
        if item.says_all or self._force:
            unmet = self._not_in_force(item, typed, tags)
            if item.is_import and not self._force:
                if self._was_imported(item, bool(unmet)):
                    return
                if unmet - widened_to_entities(changed, old, tags):
                    self._corrected_since.append(reply.place)
            else:
                changed |= unmet
        is_skip = bool(question.id) and not item.own and (cells != before or reply.route == "page")
        if not changed and not is_skip:
            self.receipt.unchanged += 1
            return
        if self._goes_back(item, cells, before, changed, typed):
            return
        if self._may_be_another_copy(
            item, [i for i in changed if UNKNOWN not in (old[i], tags[i])]
        ):
            return
        changed = widened_to_entities(changed, old, tags)
        problems = {
            i: self._reader.problem(cells[i], tags[i]) or self._reused_name(item, typed[i])
            for i in sorted(changed)
        }
        if any(problems.values()):
            for word in filter(problems.get, problems):
                self._faults.add(reply.place_of(word), str(problems[word]))
            return
        text = SentenceText.of(self.history.pool, question.sentence)
        new = [tag if i in changed else UNKNOWN for i, tag in enumerate(tags)]
        taken_back = (i for i in sorted(changed) if new[i] == UNKNOWN != old[i])
        first_said = {i for i in changed if old[i] == UNKNOWN}
        untouched = self._untouched(item, first_said, cells, tags)
        self._add(
            item,
            text,
            origin,
            is_correction=first_said != changed,
            marks=text.marks(new, self.history.labels.scheme, untouched),
            withdrawn=tuple((text.starts[i], text.ends[i]) for i in taken_back),
            cells=cells,
        )

    def _take_verdict(self, item: _Item) -> None:
        reply, own = item.reply, item.own
        if reply.route != "batch" and not item.past.is_ruling:
            own = self.history.answers.to(item.subject, item.annotator)
        said = [entry.answer.verdict for entry in own]
        is_skip = reply.origin == "unsure" or set(reply.tags or ()) == {UNKNOWN}
        is_new_ruling = item.past.is_ruling and reply.route != "batch"
        if reply.verdict is None and not is_skip:
            self.receipt.unanswered += 1
        elif self._is_repeat(item, [str(reply.verdict)]):
            pass
        elif said[-1:] == [reply.verdict] and not is_new_ruling:
            self.receipt.unchanged += 1
        elif reply.route == "batch" and reply.verdict in said and not self._force:
            self._going_back.append((item, own[-1]))
        else:
            text = SentenceText.of(self.history.pool, item.question.sentence)
            self._add(item, text, reply.origin or "typed", bool(said), verdict=reply.verdict)

    def _add(
        self, item: _Item, text: SentenceText, origin: Origin, is_correction: bool, **said: Any
    ) -> None:
        reply = item.reply
        self.answers.append(
            Answer(
                *text[:3],
                item.annotator,
                reply.route,
                "adjudicated" if item.past.is_ruling else origin,
                item.question.id or None,
                item.past.seen,
                file=reply.file,
                seconds=reply.seconds,
                key=reply.key,
                **said,
            )
        )
        self.places.append(reply.place)
        self.receipt.corrected += is_correction
        self.receipt.new += not is_correction

    def _starting_cells(self, item: _Item) -> Cells | None:
        """What a card or a file held before the person's latest changes to it."""
        reply = item.reply
        if reply.known:
            return [None if tag == UNKNOWN else tag for tag in reply.known]
        if reply.route not in ("batch", "label-studio"):
            return None
        if item.own:
            return item.own[-1].answer.cells
        return item.past.as_recalled(self.history, item.question)

    def _typed(self, reply: Reply, question: Question, start: Cells | None) -> Cells:
        """What the person wrote for each word. A changed suggestion counts; one left does not."""
        given = reply.tags or [None] * len(question.tokens)
        typed = [None if tag is None else str(tag).strip() or None for tag in given]
        shown = self._suggestions_shown(question) if reply.suggested else []
        for index, tag in enumerate(typed):
            if tag == UNKNOWN and not (start and start[index]):
                # Outside a question, a ? was put there by us or means nothing.
                is_asked = question.start <= index < question.end
                if not question.id or (reply.context_is_unknown and not is_asked):
                    typed[index] = tag = None
            if tag is None and reply.suggested and shown:
                suggestion = reply.suggested[index].strip()
                is_offered = any(suggestion == row[index] for row in shown)
                if not is_offered and suggestion.casefold() not in {
                    "",
                    *(row[index].casefold() for row in shown),
                }:
                    typed[index] = suggestion
        return typed

    def _suggestions_shown(self, question: Question) -> list[list[str]]:
        """Each spelling of a question's suggestion that a file may hold."""
        history = self.history
        if not question.id:
            return []
        books = [history.asked_at[question.id][1]]
        books += (book for recall, book in history.recalls.values() if question.id in recall.cells)
        earlier = (book for book in books if book is not history.labels)
        asked = history.asked[question.id]
        return [question.suggested, *(history.suggested(asked, book) for book in earlier)]

    def _accept(self, item: _Item, typed: Cells, cells: Cells, start: Cells | None) -> Origin:
        """Fill a reviewed question's blanks with its suggestions, if that is wanted."""
        reply, question = item.reply, item.question
        shown = self._suggestions_shown(question) if reply.reviewed else []
        fillable = [
            index
            for index, tag in enumerate(question.suggested if shown else ())
            if tag != UNKNOWN
            and typed[index] is None
            and (cells[index] is None or (start and all(cells[index] != r[index] for r in shown)))
        ]
        if fillable and self._accept_suggestions:
            for index in fillable:
                cells[index] = question.suggested[index]
            return "accepted"
        self.receipt.unaccepted += bool(fillable)
        return reply.origin or ("typed" if question.id else "imported")

    def _is_repeat(self, item: _Item, cells: Cells) -> bool:
        key = item.subject, item.annotator, item.past.is_ruling
        if key not in self._met:
            self._met[key] = item.reply.place, cells
            return False
        place, earlier = self._met[key]
        if earlier != cells:
            self._faults.add(item.reply.place, f"this is answered otherwise at {place}; keep one")
        return True

    def _not_in_force(self, item: _Item, typed: Cells, tags: list[str]) -> set[int]:
        """The words on which the reply says something that the log does not already hold."""
        said = {i for i, cell in enumerate(typed) if cell not in (None, UNKNOWN)}
        found, index = (
            self.history.resolution(item.question.sentence),
            self.history.labels.tagset.index,
        )
        if item.past.is_ruling or not found.claims:
            return said
        held = found.tags if item.past.seen is None else found.positions.get(item.annotator, {})
        return {i for i in said if held.get(i, -1) != index.get(self._reader.named(tags[i]), -1)}

    def _was_imported(self, item: _Item, would_change: bool) -> bool:
        """Whether labelled text only repeats an earlier import, and so may undo no correction."""
        versions = item.own if self._annotator or item.reply.annotator else item.past.versions
        same = [entry for entry in versions if repeats(item.reply, entry)]
        given = zip(item.reply.tags or (), same[-1].answer.cells if same else (), strict=False)
        takes_back = item.reply.route == "batch" and any(a == UNKNOWN != (b or a) for a, b in given)
        if not same or takes_back:
            return False
        if would_change and same[-1] is not versions[-1]:
            self._going_back.append((item, versions[-1]))
            return True
        if would_change:
            self._corrected_since.append(item.reply.place)
        self.receipt.unchanged += 1
        return True

    def _goes_back(
        self, item: _Item, cells: Cells, before: Cells, changed: set[int], typed: Cells
    ) -> bool:
        """Whether a batch puts back a tag that an earlier version of it had."""
        question = item.question
        if self._force or item.reply.route != "batch" or not question.id or not item.own:
            return False
        older = [entry.answer.cells for entry in item.own[:-1]]
        if recalled := item.past.as_recalled(self.history, question):
            older.append(recalled)
        elif set(typed) <= {None, UNKNOWN}:
            older.append([None] * len(cells))
        for word in (word for word in changed if before[word]):
            # Outside the region, a batch has ? for a blank.
            blank = None if question.start <= word < question.end else UNKNOWN
            if any(cells[word] == (old[word] or blank) for old in older):
                self._going_back.append((item, item.own[-1]))
                return True
        return False

    def _may_be_another_copy(self, item: _Item, replaced: list[int]) -> bool:
        """An unnamed file that changes a named person's tags may be someone else's work."""
        is_named = self._annotator or item.reply.annotator
        is_default = item.annotator in (item.question.annotator, DEFAULT_ANNOTATOR)
        if is_named or is_default or not replaced:
            return False
        self._faults.add(
            item.reply.place,
            f"this differs from what {item.annotator} answered; say whose file it is with "
            "--annotator, as it may be their correction or another person's answer",
        )
        return True

    def _reused_name(self, item: _Item, cell: str | None) -> str | None:
        """A name that has passed to another label since a batch was written is ambiguous in it."""
        history, question, recall = self.history, item.question, item.past.recall
        if not cell or self._force or item.reply.route != "batch" or not question.id:
            return None
        then = history.recalls[recall][1] if recall else history.asked_at[question.id][1]
        return None if then is history.labels else self._reader.reuse(cell, then)

    def _untouched(self, item: _Item, words: set[int], cells: Cells, tags: list[str]) -> set[int]:
        """Those of the words that are unmarked, or as the question suggested them."""
        reply, question, named = item.reply, item.question, self._reader.named
        if reply.prefilled:
            return {word for word in words if cells[word] == reply.prefilled[word]}
        if not question.id and reply.route != "page":
            return set()
        # A call that answers a question again is a correction, whatever the question offered.
        if reply.route == "python" and self.history.answers.to(question.id, item.annotator):
            return set()
        found = {word for word in words if named(tags[word]) in (OUTSIDE, question.suggested[word])}
        # A recalled file that has lost its mark still holds the answers that it went out with.
        for recall, _ in self.history.recalls.values() if reply.route == "batch" else ():
            if item.past.recall is None and (written := recall.cells.get(question.id)):
                found.update(word for word in words if cells[word] == written[word])
        return found

    def _deal_with_old_copies(self) -> None:
        if self._corrected_since:
            self.notes.append(
                f"{self._corrected_since[0]}: kept the later corrections of "
                f"{counted(len(self._corrected_since), 'sentence')} that this file has given "
                f"before; to replace them, pass {_FORCE}"
            )
        if not self._going_back:
            return
        later = {entry.event for _, entry in self._going_back}
        answered = {subject for subject, *_ in self._met}
        since = (entry for entry in self.history.answers.entries if entry.event in later)
        # Nobody corrects a file by blanking out the answers that they added to it.
        if not self.answers and any(entry.subject not in answered for entry in since):
            self.receipt.unchanged += len(self._going_back)
            self.notes.append(
                f"{self._going_back[0][0].reply.place}: this is an older copy of a file that has "
                f"been imported since, so nothing was changed; to go back to it, pass {_FORCE}"
            )
            return
        for item, entry in self._going_back:
            self._faults.add(
                item.reply.place,
                f"this is as it was before a later import by {entry.answer.annotator}, "
                f"so the file may be an old copy; if you mean it, pass {_FORCE}",
            )
