"""What annotation tools have in common: a question goes out as a text, and spans come back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, Literal

from seqal.errors import Fault, ProjectError, quote
from seqal.formats.batches.showing import Finder, Shown, point_in_log, remarks
from seqal.formats.entries import text_of
from seqal.formats.gathering import Mark, as_whole, mark_fault, shown_mark
from seqal.formats.overlaps import separate
from seqal.formats.reading import Reading
from seqal.formats.records import BadRecordError, Record, Records
from seqal.formats.spans import touched
from seqal.formats.tokenizing import Range
from seqal.formats.utf16 import in_code_points
from seqal.questions import Reply
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, Span, label_of, spans_of

# Tools number tasks anew, so the question's id travels under a key of its own.
QUESTION_KEY = "seqal_question"
_SENT_KEY = "seqal_sent"
_SEEN_KEY = "seqal_seen"

# "unsent": never submitted, though the file may have been edited. "unsure": the tool does not say
# whether anyone looked. "copied": a model's spans, made an annotation in bulk.
type State = Literal["open", "skipped", "unsent", "unsure", "copied", "submitted"]


@dataclass(frozen=True)
class Work:
    """What a tool holds of one person's work on one task.

    `data` is the task's own keys. Of several answers to a question, the highest `rank` holds.
    `is_whole` means that the asked words outside `marks` are no entities. `in_utf16` means that
    offsets may count UTF-16 units. Without `saw_suggestions`, their absence is not a deletion.
    """

    data: Record
    state: State = "open"
    marks: Sequence[Mark] = ()
    annotator: str | None = None
    rank: tuple[bool, str] = (False, "")
    is_whole: bool = True
    in_utf16: bool = False
    saw_suggestions: bool = True
    place: str = ""

    @property
    def is_ground_truth(self) -> bool:
        return self.rank[0] and self.state == "submitted"

    @property
    def is_blank(self) -> bool:
        return self.state != "submitted" and not self.marks


# Gives the work in one record of a tool's export.
type Parser = Callable[[Reading, Record], Iterable[Work]]


def suggested_spans(shown: Shown, scheme: Scheme) -> list[Span]:
    """As character ranges. What a recalled question already has as its answer goes first."""
    question = shown.question
    pairs = zip(question.tags or question.suggested, question.suggested, strict=True)
    tags = [suggestion if tag == UNKNOWN else tag for tag, suggestion in pairs]
    if scheme == "plain":
        tags = [tag if tag == UNKNOWN else f"B-{tag}" for tag in tags]
    return [Span(shown.words[a][0], shown.words[b - 1][1], label) for a, b, label in spans_of(tags)]


def task_data(shown: Shown, spans: Sequence[Span]) -> Record:
    """The keys beside a task's text: the region for the person, and the rest for the way back."""
    question, text = shown.question, shown.text
    start, end = shown.words[question.start][0], shown.words[question.end - 1][1]
    asked = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
    asked += "".join(f" ({remark})" for remark in remarks(question))
    # doccano needs the same keys on every line, so this one is there even when it says nothing.
    own = {QUESTION_KEY: question.id, _SENT_KEY: _spelt(spans), _SEEN_KEY: question.seen or 0}
    return {"asked": asked} | own


def _spelt(spans: Sequence[Span]) -> str:
    return "; ".join(f"{start}-{end} {label}" for start, end, label in spans) or "nothing"


def own_value(data: Record, key: str) -> Any:
    """Tools move a task's keys into its metadata, and out of it."""
    holders = (data, data.get("meta"), data.get("metadata"))
    return next((one[key] for one in holders if isinstance(one, dict) and key in one), None)


def checked_spans(text: str, marks: Iterable[Mark], words: Sequence[Range]) -> list[Span]:
    """In order, without white space at their edges. They may still cut a word."""
    spans = set()
    for given in marks:
        mark = given._replace(start=as_whole(given.start), end=as_whole(given.end))
        if problem := mark_fault(text, mark):
            raise BadRecordError(problem)
        first, stop = touched(words, mark.start, mark.end)
        if first == stop:
            raise BadRecordError(f"the span {mark.start} to {mark.end} has no word; remove it")
        start, end = max(mark.start, words[first][0]), min(mark.end, words[stop - 1][1])
        spans.add(Span(start, end, "_".join(mark.label.split())))
    kept, losses = separate(sorted(spans), "longest")
    for lost, winner in losses:
        raise BadRecordError(
            f"{shown_mark(text, lost)} overlaps {shown_mark(text, winner)}; remove one"
        )
    return kept


def require_whole_words(text: str, spans: Iterable[Span], words: Sequence[Range]) -> None:
    for span in spans:
        first, stop = touched(words, span.start, span.end)
        start, end = words[first][0], words[stop - 1][1]
        if (start, end) != span[:2]:
            raise BadRecordError(
                f"{shown_mark(text, span)} cuts a word of {quote(text[start:end])}; "
                "mark whole words"
            )


def find_task(data: Record, find: Finder) -> Shown:
    """The question that a task asks, whose text must be as it went out."""
    name = own_value(data, QUESTION_KEY)
    if not isinstance(name, str):
        raise BadRecordError(
            f'this task has no "{QUESTION_KEY}", so it is not from a batch; export only the '
            "batch's tasks, and import the others with `seqal add --labelled`"
        )
    try:
        shown = find(name)
    except ProjectError:
        raise BadRecordError(
            f"the project has no question {quote(name)}; is this its batch?"
        ) from None
    if (text := text_of(data, "text")) != shown.text:
        pairs = enumerate(zip_longest(text, shown.text))
        same = max(0, next((n for n, (a, b) in pairs if a != b), 0) - 10)
        raise BadRecordError(
            f"the text has {quote(text[same:])} where {name} has {quote(shown.text[same:])}; "
            "put the text back as it was, or check that this is the project's batch"
        )
    return shown


def _word_spans(shown: Shown, work: Work) -> list[Span]:
    def spans_at(marks: Iterable[Mark]) -> list[Span]:
        spans = checked_spans(shown.text, marks, shown.words)
        require_whole_words(shown.text, spans, shown.words)
        return spans

    if not work.in_utf16:
        return spans_at(work.marks)
    try:
        return spans_at(in_code_points(shown.text, mark) for mark in work.marks)
    except BadRecordError as error:
        # A doccano project can be set to count characters, and its export does not say so.
        with suppress(BadRecordError):
            return spans_at(work.marks)
        raise error


@dataclass
class TaskReader:
    """Turns work into replies."""

    find: Finder
    scheme: Scheme
    accept_suggestions: bool = False
    untouched: set[str] = field(default_factory=set)

    def reply(self, work: Work) -> Reply:
        """Raises BadRecordError. Its `tags` are None if the task is not answered."""
        shown = find_task(work.data, self.find)
        question = shown.question
        reply = Reply(
            f"{work.place} ({question.id})",
            None,
            question.id,
            context_is_unknown=True,
            origin="adjudicated" if work.is_ground_truth else None,
            seen=point_in_log(own_value(work.data, _SEEN_KEY)) or None,
            annotator=work.annotator,
        )
        if work.state == "skipped" and set(question.tags or ()) <= {UNKNOWN}:
            return replace(reply, tags=[UNKNOWN] * len(question.tokens))
        if work.state in ("open", "skipped"):
            return reply
        spans = _word_spans(shown, work)
        tags = self._tags(shown, spans, work.is_whole)
        sent = own_value(work.data, _SENT_KEY) or _spelt(suggested_spans(shown, self.scheme))
        is_changed = _spelt(spans) != sent and (spans or work.saw_suggestions)
        if work.state == "submitted" or (work.state != "copied" and is_changed):
            return replace(reply, tags=tags)
        if work.state == "unsent":
            return reply
        if not self.accept_suggestions:
            if [tag or UNKNOWN for tag in tags] != question.tags:
                self.untouched.add(question.id)
            return reply
        # Left blank, these words are logged as accepted, not as typed.
        pairs = zip(tags, question.suggested, strict=True)
        return replace(reply, tags=[None if a == b else a for a, b in pairs], reviewed=True)

    def _tags(self, shown: Shown, spans: list[Span], is_whole: bool) -> list[str | None]:
        tags: list[str | None] = []
        question = shown.question
        rows = [question.tags or [UNKNOWN] * len(shown.words), *question.answers.values()]
        for index, earlier in enumerate(zip(*rows, strict=True)):
            if is_whole and self.scheme == "spans" and shown.is_asked(index):
                tags.append(OUTSIDE)
            else:
                # A span that is no longer there is taken back.
                was_marked = any(label_of(tag, self.scheme) for tag in earlier)
                tags.append(UNKNOWN if is_whole and was_marked else None)
        for start, end, label in spans:
            first, stop = touched(shown.words, start, end)
            for index in range(first, stop):
                prefix = "" if self.scheme == "plain" else "B-" if index == first else "I-"
                tags[index] = prefix + label
        return tags

    def replies(self, works: Iterable[Work | Fault], reading: Reading) -> list[Reply | Fault]:
        """Each person's latest answer to each question or, with none, one reply that says so."""
        found: list[Reply | Fault] = []
        by_question: defaultdict[str, list[tuple[Work, Reply]]] = defaultdict(list)
        for work in works:
            if isinstance(work, Fault):
                found.append(work)
            elif not work.is_blank or own_value(work.data, QUESTION_KEY):
                try:
                    reply = self.reply(work)
                except BadRecordError as error:
                    found.append(Fault(work.place, str(error)))
                else:
                    by_question[str(reply.question)].append((work, reply))
        for name, pairs in by_question.items():
            pairs.sort(key=lambda pair: pair[0].rank)
            answers = [(w, reply) for w, reply in pairs if reply.tags and w.state != "skipped"]
            if spoken := [(work, reply) for work, reply in answers if not work.is_blank]:
                reading.leave_out(
                    "copies with no spans of a marked text", len(answers) - len(spoken)
                )
                answers = spoken
            latest = {work.annotator: work.rank for work, _ in answers}
            standing = [reply for work, reply in answers if work.rank == latest[work.annotator]]
            reading.leave_out(
                "answers that the same person gave again", len(answers) - len(standing)
            )
            found += standing or [max((reply for _, reply in pairs), key=lambda r: bool(r.tags))]
            if standing:
                self.untouched.discard(name)
        if self.untouched:
            reading.note(
                f"questions left as they were suggested, with no sign that anyone checked them "
                f"({len(self.untouched):,}); if all were checked, pass --accept-suggestions"
            )
        return found


def works_in(reading: Reading, records: Records, parse: Parser) -> Iterator[Work | Fault]:
    reading.raise_faults()
    for number, record in records.items():
        place = reading.place(number)
        try:
            yield from (replace(one, place=place + one.place) for one in parse(reading, record))
        except BadRecordError as error:
            yield Fault(place, str(error))
