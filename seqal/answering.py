"""Checking replies against a project, and turning them into answers for its log."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from pathlib import Path

from seqal.errors import Fault, Faults, quote, suggest
from seqal.labels import LabelBook
from seqal.questions import DEFAULT_ANNOTATOR, Answer, Cells, Origin, Question, Reply, marks_of
from seqal.store.answers import Logged
from seqal.store.history import History
from seqal.tagset import OUTSIDE, UNKNOWN, is_span_tag, label_of, to_iob2

_UNREADABLE = "!"


@dataclass
class Receipt:
    """What an import did. `unaccepted` counts reviewed questions whose suggestions were left."""

    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    unanswered: int = 0
    unaccepted: int = 0


@dataclass
class Intake:
    """One import. `check` fills `answers` with what is new, or raises with every fault.

    A reply is compared with what its file held last time, or else with the person's latest answer,
    and only the difference is taken. So an old file never undoes corrections made since.
    """

    history: History
    annotator: str | None = None
    accept_suggestions: bool = False
    with_undone: bool = False
    faults: Faults = field(default_factory=Faults)
    answers: list[Answer] = field(default_factory=list)
    receipt: Receipt = field(default_factory=Receipt)
    notes: list[str] = field(default_factory=list)
    _seen: dict[object, tuple[str, Cells]] = field(default_factory=dict)
    _by_sentence: dict[object, list[tuple[str, list[str]]]] = field(default_factory=dict)

    def check(self, replies: Iterable[Reply | Fault]) -> Intake:
        for reply in replies:
            if isinstance(reply, Fault):
                self.faults.add(*reply)
                continue
            question = self._question(reply)
            if question is not None and self._fits(reply, question):
                self._take(reply, question)
        self.faults.raise_if_any()
        return self

    def _question(self, reply: Reply) -> Question | None:
        """The question replied to. A reply that names only a sentence gets one with no id."""
        pool = self.history.pool
        if reply.question in self.history.asked:
            return self.history.question(reply.question)
        if reply.question is not None:
            problem = f"the project has no question {quote(reply.question)}; is this its batch?"
        elif reply.sentence is None or not 0 <= reply.sentence < len(pool):
            problem = (
                f'there is no "id", and "sentence" is {reply.sentence}; give the question\'s id, '
                f"or a sentence from 0 to {len(pool) - 1}"
            )
        else:
            return Question.of_sentence(reply.sentence, pool.sentence(reply.sentence))
        self.faults.add(reply.place, problem)
        return None

    def _fits(self, reply: Reply, question: Question) -> bool:
        # Importing the formats is slow, and most commands that open a project need none.
        from seqal.formats.batches import same_word

        remedy = "put the words back as they were, or check that this is the project's batch"
        if reply.sentence not in (None, question.sentence):
            problem = f"{question.id} is about sentence {question.sentence}, not {reply.sentence}"
            self.faults.add(reply.place, f"{problem}; is this the project's batch?")
            return False
        for index, (given, word) in enumerate(
            zip(reply.tokens or (), question.tokens, strict=False)
        ):
            if not same_word(given, word):
                problem = f"the word is {quote(given)} where the project has {quote(word)}"
                self.faults.add(reply.place_of(index), f"{problem}; {remedy}")
                return False
        rows = {"words": reply.tokens, "tags": reply.tags, "suggestions": reply.suggested}
        for name, row in rows.items():
            if row is not None and len(row) != len(question.tokens):
                problem = f"{len(row)} {name} for a sentence of {len(question.tokens)} words"
                advice = remedy if name == "words" else "give one a word, with ? for unknown"
                self.faults.add(reply.place, f"{problem}; {advice}")
                return False
        return True

    def _take(self, reply: Reply, question: Question) -> None:
        history, subject = self.history, question.id or question.sentence
        if reply.key in history.answers.by_key:
            self.receipt.unchanged += 1
            return
        named = self.annotator or reply.annotator
        versions = history.answers.about(question.sentence, subject, named, self.with_undone)
        if question.kind == "yes-no" or reply.verdict is not None:
            self._take_verdict(reply, question, named, versions)
            return
        if reply.origin == "adjudicated":
            versions = []  # A ruling is kept whole, even where it only repeats an answer.
        in_file = self._last_seen(reply, subject, versions)
        before = in_file or (
            versions[-1].answer.cells if versions else [None] * len(question.tokens)
        )
        typed = self._typed(reply, question, in_file)
        cells = [old if new is None else new for old, new in zip(before, typed, strict=True)]

        origin: Origin = reply.origin or ("typed" if question.id else "imported")
        fillable = self._fillable(question, typed, cells, in_file) if reply.reviewed else []
        if fillable and self.accept_suggestions:
            origin = "accepted"
            for index in fillable:
                cells[index] = question.suggested[index]
        elif fillable:
            self.receipt.unaccepted += 1
        if origin != "accepted" and not any(typed) and not (reply.reviewed and any(before)):
            self.receipt.unanswered += 1
            return
        if self._is_repeat(reply, (subject, named), cells):
            return

        tags = self._numbered(cells)
        changed = {i for i, cell in enumerate(cells) if cell != before[i]}
        if in_file is None:
            # Only a file's own past shows that a word was left alone. Else, saying it means it.
            in_force = history.tags_in_force(question.sentence)
            said = (i for i, cell in enumerate(typed) if cell not in (None, UNKNOWN))
            changed |= {i for i in said if self._named(tags[i]) != in_force[i]}
        if not changed:
            self.receipt.unchanged += 1
            return
        changed = self._whole_entities(changed, tags, self._numbered(before))
        sound = [self._is_sound(cells[i], tags[i], reply.place_of(i)) for i in sorted(changed)]
        if not all(sound):
            return

        latest = versions[-1].answer.annotator if versions else None
        annotator = named or latest or question.annotator or DEFAULT_ANNOTATOR
        source = history.pool.source(question.sentence)
        new = [tag if i in changed else UNKNOWN for i, tag in enumerate(tags)]
        taken_back = (i for i in sorted(changed) if new[i] == UNKNOWN != (before[i] or UNKNOWN))
        marks = marks_of(new, source, history.labels.scheme)
        withdrawn = tuple(source.offsets[i] for i in taken_back)
        self.answers.append(
            Answer(
                question.id or None,
                question.sentence,
                annotator,
                origin,
                marks,
                withdrawn,
                cells,
                reply.file,
                reply.seconds,
                reply.key,
            )
        )
        self._note_clashes(reply, question.sentence, new)
        if any(before[i] not in (None, UNKNOWN) for i in changed):
            self.receipt.corrected += 1
        else:
            self.receipt.new += 1

    def _take_verdict(
        self, reply: Reply, question: Question, named: str | None, versions: list[Logged]
    ) -> None:
        said = [entry.answer for entry in versions]
        is_gone = {one.file: not Path(one.file).exists() for one in said if one.file}
        in_file = [
            one for one in said if reply.file in (None, one.file) or is_gone.get(one.file or "")
        ]
        is_skip = reply.origin == "unsure" or set(reply.tags or ()) == {UNKNOWN}
        if question.kind != "yes-no":
            self.faults.add(reply.place, f"{question.id} wants a tag for each token, not yes or no")
        elif set(reply.tags or ()) - {None, UNKNOWN}:
            self.faults.add(reply.place, f"{question.id} wants yes or no, not tags")
        elif reply.verdict is None and not is_skip:
            self.receipt.unanswered += 1
        elif in_file and in_file[-1].verdict == reply.verdict and reply.origin != "adjudicated":
            self.receipt.unchanged += 1
        elif not self._is_repeat(reply, (question.id, named), [str(reply.verdict)]):
            annotator = named or (said[-1].annotator if said else question.annotator)
            blank = Answer(
                question.id,
                question.sentence,
                annotator or DEFAULT_ANNOTATOR,
                reply.origin or "typed",
                (),
                (),
                [],
                reply.file,
            )
            self.answers.append(
                replace(blank, seconds=reply.seconds, key=reply.key, verdict=reply.verdict)
            )
            self.receipt.corrected += bool(said)
            self.receipt.new += not said

    def _last_seen(self, reply: Reply, subject: str | int, versions: list[Logged]) -> Cells | None:
        """What this file held last time, under this name or under one that is now gone."""
        if reply.file is None:
            return None
        files = (entry.answer.file for entry in reversed(versions))
        names = chain([reply.file], (file for file in files if file and not Path(file).exists()))
        seen = (self.history.answers.last_seen_in(name, subject, versions) for name in names)
        return next(filter(None, seen), None)

    def _fillable(
        self, question: Question, typed: Cells, cells: Cells, in_file: Cells | None
    ) -> list[int]:
        """The words where the file leaves a suggestion that is not yet the answer."""
        shown = self.history.suggestions_shown(question.id)
        return [
            index
            for index, tag in enumerate(question.suggested)
            if tag != UNKNOWN
            and typed[index] is None
            and (
                cells[index] is None
                or (in_file and all(cells[index] != row[index] for row in shown))
            )
        ]

    def _typed(self, reply: Reply, question: Question, in_file: Cells | None) -> Cells:
        """What the person wrote for each word. A changed suggestion counts; one left does not."""
        given = reply.tags or [None] * len(question.tokens)
        typed = [None if tag is None else str(tag).strip() or None for tag in given]
        shown = self.history.suggestions_shown(question.id) if reply.suggested else []
        for index, tag in enumerate(typed):
            asked = bool(question.id) and question.start <= index < question.end
            # There a ? was put by us or means nothing, unless it replaces a tag.
            idle = not asked and (reply.context_is_unknown or not question.id)
            if tag == UNKNOWN and idle and not (in_file and in_file[index]):
                typed[index] = None
            if typed[index] is None and reply.suggested and shown:
                suggestion = reply.suggested[index].strip()
                if suggestion.casefold() not in {"", *(row[index].casefold() for row in shown)}:
                    typed[index] = suggestion
        return typed

    def _is_repeat(self, reply: Reply, subject: object, cells: Cells) -> bool:
        if subject not in self._seen:
            self._seen[subject] = reply.place, cells
            return False
        place, earlier = self._seen[subject]
        if earlier != cells:
            self.faults.add(reply.place, f"this is answered otherwise at {place}; keep one")
        return True

    def _note_clashes(self, reply: Reply, sentence: int, tags: list[str]) -> None:
        others = self._by_sentence.setdefault((sentence, reply.annotator), [])
        for place, earlier in others:
            pairs = zip(earlier, tags, strict=True)
            if any(a != b and UNKNOWN not in (a, b) for a, b in pairs):
                self.notes.append(f"{reply.place}: this overrides tags given at {place}")
        others.append((reply.place, tags))

    def _numbered(self, cells: Cells) -> list[str]:
        """IOB2 or plain tags that give each label by its id, as in `B-3`."""
        labels = self.history.labels
        if labels.scheme == "plain":
            return [
                _with_id("", cell, labels) if cell and cell != UNKNOWN else UNKNOWN
                for cell in cells
            ]
        return to_iob2(
            _with_id(cell[:2], cell[2:], labels)
            if cell and is_span_tag(cell)
            else {UNKNOWN: UNKNOWN, "O": OUTSIDE, "o": OUTSIDE}.get(cell or UNKNOWN, _UNREADABLE)
            for cell in cells
        )

    def _named(self, tag: str) -> str:
        """A numbered tag as it now reads. A removed label reads as none."""
        prefix, dash, number = tag.rpartition("-")
        if not number.isdigit():
            return tag
        name = self.history.labels.name_now(int(number))
        return prefix + dash + name if name else OUTSIDE if dash else UNKNOWN

    def _whole_entities(self, words: set[int], *rows: list[str]) -> set[int]:
        """Widen words to the entities, old or new, that they are in."""
        groups = list(
            accumulate(not any(t.startswith("I-") for t in at) for at in zip(*rows, strict=True))
        )
        touched = {groups[word] for word in words}
        return {word for word, group in enumerate(groups) if group in touched}

    def _is_sound(self, cell: str | None, tag: str, place: str) -> bool:
        labels, number = self.history.labels, tag.rpartition("-")[2]
        if tag != _UNREADABLE:
            if not number.isdigit() or labels.name_now(int(number)):
                return True
            problem = "has a label that was removed; add the label again, or give another tag"
        elif labels.scheme == "spans" and not is_span_tag(cell or ""):
            starts = [tag for tag in labels.tagset.tags if not tag.startswith("I-")]
            problem = f"is not O, ?, or B- or I- and a label; {suggest(cell or '', starts)}"
        else:
            nearest = suggest(label_of(cell or "", labels.scheme) or "", labels.in_force)
            problem = f"is not one of the project's labels; {nearest} If it is new, add it first."
        self.faults.add(place, f"{quote(cell)} {problem}")
        return False


def _with_id(prefix: str, name: str, labels: LabelBook) -> str:
    number = labels.find(name)
    return _UNREADABLE if number is None else f"{prefix}{number}"
