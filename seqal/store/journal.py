"""A project's log, told for people: who did what, when, and by which route."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from seqal.errors import counted, listed
from seqal.labels import LabelBook
from seqal.routes import Route
from seqal.store import events
from seqal.store.database import Transaction
from seqal.store.events import Answer, LogRow

_ROUTES: dict[Route | None, str] = {
    "batch": "from a batch",
    "labelled": "from labelled text",
    "page": "in the page",
    "label-studio": "in Label Studio",
    "python": "from Python",
}


@dataclass(frozen=True)
class LogEntry:
    """One thing that was done. `at` is in UTC; `who` and `route` are None where none is recorded.

    `action` is its kind, such as `answer`, `ruling` or `undo`, and `what` says it in words.
    """

    event: int
    at: str
    who: str | None
    route: Route | None
    action: str
    what: str
    file: str | None = None
    questions: Sequence[str] = ()
    undone: bool = False


def local_time(at: str) -> str:
    return f"{datetime.fromisoformat(at).astimezone():%Y-%m-%d %H:%M:%S}"


def describe_answers(answers: Sequence[Answer]) -> list[str]:
    """Whose they are, to which questions, by which route and, where it is filled in, when."""
    parts = []
    for own in _grouped(answers):
        first = own[0]
        route = f"from {first.file}" if _file_of(first) else _ROUTES[first.route]
        when = f", given {local_time(first.at)}" if first.at else ""
        parts.append(f"{_counted(own)} by {first.annotator} {route}{when}")
    return parts


def entries_of(transaction: Transaction) -> Iterator[LogEntry]:
    """Bookkeeping that nobody did, such as a model's scores, is left out."""
    rows = transaction.events_after(0)
    undone: set[int] = set()
    for row in rows:
        if isinstance(row.event, events.Undone):
            undone.update(row.event.answers)
        elif isinstance(row.event, events.Redone):
            undone.difference_update(row.event.answers)
    answers: list[Answer] = []
    labels: LabelBook | None = None
    for row in rows:
        match event := row.event:
            case events.Answered():
                gone = {id(a) for n, a in enumerate(event.answers, len(answers)) if n in undone}
                answers += event.answers
                yield from (_answered(row, own, gone) for own in _grouped(event.answers))
            case events.Undone() | events.Redone():
                is_undo, chosen = (
                    isinstance(event, events.Undone),
                    [answers[n] for n in event.answers],
                )
                what = f"{'took' if is_undo else 'put'} back {'; '.join(describe_answers(chosen))}"
                yield _entry(row, "undo" if is_undo else "redo", what, questions=_ids(chosen))
            case LabelBook():
                yield _entry(row, "labels", _label_change(labels, event))
                labels = event
            case _:
                yield from _other(row, transaction)


def _other(row: LogRow, transaction: Transaction) -> Iterator[LogEntry]:
    match event := row.event:
        case events.Created():
            yield _entry(row, "create", "made the project")
        case events.Migrated():
            yield _entry(row, "migrate", f"upgraded the project from format {event.from_version}")
        case events.TextAdded():
            sentences = transaction.count_sentences(event.text)
            yield _entry(row, "add", f"added {counted(sentences, 'sentence')} to the pool")
        case events.ScoringSetAdded():
            yield _entry(row, "add", f"added a {event.role} set")
        case events.WarmStarted():
            yield _entry(row, "warm start", "set a model to start from")
        # The page asks one question for each answer, which is entry enough.
        case events.QuestionsAsked() if event.via != "page":
            names, person = [one.id for one in event.questions], None
            if event.questions:
                person = event.questions[0].annotator
            what = f"asked {counted(len(names), 'question')} ({event.strategy})"
            yield _entry(row, "ask", what + (f" of {person}" if person else ""), questions=names)
        case events.Recalled():
            what = f"wrote {counted(len(event.cells), 'waiting question')} to {event.file}"
            yield _entry(row, "recall", what, event.file, list(event.cells))
        case events.Released():
            what = f"released {counted(len(event.questions), 'question')}"
            yield _entry(row, "release", what, questions=event.questions)
        case events.HeldOut():
            yield _entry(row, "holdout", f"held out {counted(len(event.sentences), 'sentence')}")
        case events.MachinesLabelled():
            names = list(dict.fromkeys(one.labeler for one in event.labels))
            what = f"had {listed(names)} label {counted(len(event.labels), 'region')}"
            yield _entry(row, "machine labels", what)
        case events.MachineForgotten():
            yield _entry(row, "forget", f"forgot the labels of {event.labeler}")


def _entry(
    row: LogRow, action: str, what: str, file: str | None = None, questions: Sequence[str] = ()
) -> LogEntry:
    return LogEntry(row.number, row.at, row.person, row.route, action, what, file, questions)


def _answered(row: LogRow, own: list[Answer], gone: set[int]) -> LogEntry:
    first, undone = own[0], sum(id(one) in gone for one in own)
    what = f"gave {_counted(own)}" + (f" from {first.file}" if _file_of(first) else "")
    if undone:
        what += ", since undone" if undone == len(own) else f", {undone:,} since undone"
    action = "ruling" if first.origin == "adjudicated" else "answer"
    entry = _entry(row, action, what, _file_of(first), _ids(own))
    return replace(entry, who=first.annotator, route=first.route, undone=undone == len(own))


def _label_change(old: LabelBook | None, new: LabelBook) -> str:
    if old is None:
        return f"set the labels to {listed(list(new.in_force))}"
    for number, label in enumerate(new.entries):
        before = old.entries[number] if number < len(old.entries) else None
        if label == before:
            continue
        if label.removed:
            return f"removed the label {label.name}"
        if label.merged_into is not None:
            return f"merged the label {label.name} into {new.name_now(number)}"
        if before and before.name != label.name:
            return f"renamed the label {before.name} to {label.name}"
        return f"added the label {label.name}"
    return "left the labels as they were"


def _grouped(answers: Iterable[Answer]) -> Iterable[list[Answer]]:
    groups = defaultdict(list)
    for one in answers:
        groups[one.annotator, one.route, _file_of(one), one.origin == "adjudicated", one.at].append(
            one
        )
    return groups.values()


def _counted(own: Sequence[Answer]) -> str:
    text, names = (
        counted(len(own), "ruling" if own[0].origin == "adjudicated" else "answer"),
        _ids(own),
    )
    return f"{text} ({listed(names, 3)})" if names else text


def _ids(answers: Iterable[Answer]) -> list[str]:
    return [one.question for one in answers if one.question]


def _file_of(answer: Answer) -> str | None:
    return None if answer.route == "label-studio" else answer.file
