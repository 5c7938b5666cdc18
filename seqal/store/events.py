"""What a project's log can hold. Each event is stored as JSON, under the name of its kind."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from seqal.corpus import Corpus
from seqal.labels import LabelBook
from seqal.questions import Cells, Kind, Origin
from seqal.routes import Route
from seqal.store.checkpoints import Checkpoint
from seqal.store.hints import MachineLabel
from seqal.store.marks import Mark
from seqal.store.views import Bookmark
from seqal.tagset import UNKNOWN


@dataclass(frozen=True)
class Asked:
    """A question as the log keeps it. `suggested` covers the region alone."""

    sentence: int
    start: int
    end: int
    suggested: list[str]
    kind: Kind
    id: str = ""
    annotator: str | None = None
    # For a yes-no question: what the words may be, the ids of the labels under that, and whether
    # the words are known to be a whole entity if they are in one.
    node: str = ""
    options: list[int] = field(default_factory=list)
    is_whole: bool = False

    @property
    def place(self) -> tuple[int, int]:
        return self.sentence, self.start

    @classmethod
    def about(cls, pool: Corpus, first: int, words: int, kind: Kind) -> Asked:
        """A question with no suggestion, on so many words of the pool from the `first`."""
        sentence = int(pool.sentence_of_word[first])
        start = int(first - pool.sentence_bounds[sentence])
        return cls(sentence, start, start + int(words), [UNKNOWN] * words, kind)


class _Stored(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Answer(_Stored, frozen=True):
    """What one person newly said of the characters `start` to `end` of a document.

    `marks` has the labels that they gave, and `withdrawn` the ranges that they took back. With
    neither, and no `verdict`, they skipped the question. `seen` is the last event of the log that
    they were shown; None means all that came before the answer. `cells` is their whole reply as it
    then stood, against which the next version of it is compared. `file` is a name, never a path.
    """

    document: int
    start: int
    end: int
    annotator: str
    route: Route
    origin: Origin = "typed"
    question: str | None = None
    seen: int | None = None
    marks: tuple[Mark, ...] = ()
    withdrawn: tuple[tuple[int, int], ...] = ()
    verdict: bool | None = None
    cells: Cells = []
    file: str | None = None
    seconds: float | None = None
    key: str | None = None
    # When it was given, in UTC. The log keeps that once for each event, and fills it in on undo.
    at: str = ""


class Created(_Stored, frozen=True):
    id: str


class Migrated(_Stored, frozen=True):
    """`was_aggregated` means that the older format already aggregated this project's answers."""

    id: str
    from_version: int
    was_aggregated: bool = False


class TextAdded(_Stored, frozen=True):
    """Each of `copies` is a new sentence, and the first and the end of those that it repeats."""

    text: int
    split_by: str | None = None
    copies: tuple[tuple[int, int, int], ...] = ()


class ScoringSetAdded(_Stored, frozen=True):
    role: Literal["test", "dev"]
    text: int
    tags: tuple[str, ...]


class WarmStarted(_Stored, frozen=True):
    pass


class QuestionsAsked(_Stored, frozen=True):
    """With no `via`, they are a round."""

    strategy: str
    questions: list[Asked]
    via: Literal["page", "pose", "stream", "disputes"] | None = None


class Recalled(_Stored, frozen=True):
    """Questions were written out again, each with these answers filled in."""

    cells: dict[str, Cells]
    file: str | None = None


class Answered(_Stored, frozen=True):
    """`in_force` has the ids of the labels that there were to choose from."""

    in_force: tuple[int, ...]
    answers: list[Answer]


class Undone(_Stored, frozen=True):
    """Answers are numbered in the order of the log, from 0."""

    answers: list[int]


class Redone(_Stored, frozen=True):
    answers: list[int]


class Released(_Stored, frozen=True):
    questions: list[str]


class Scored(_Stored, frozen=True):
    """A round's model on the test set, less the sentences `left_out` if that was checked."""

    f1: float
    interval: tuple[float, float]
    support: int
    words_labelled: int
    effort_s: float
    left_out: int | None = None


class HeldOut(_Stored, frozen=True):
    sentences: list[int]


class MachinesLabelled(_Stored, frozen=True):
    """`written` is the sentences that a machine also wrote."""

    labels: list[MachineLabel]
    written: tuple[int, ...] = ()


class MachineForgotten(_Stored, frozen=True):
    labeler: str


type Event = _Stored | LabelBook | Checkpoint | Bookmark

KINDS: dict[str, type[Event]] = {
    "created": Created,
    "migrated": Migrated,
    "labels": LabelBook,
    "pool": TextAdded,
    "scoring set": ScoringSetAdded,
    "warm start": WarmStarted,
    "round": QuestionsAsked,
    "recall": Recalled,
    "answers": Answered,
    "undo": Undone,
    "redo": Redone,
    "release": Released,
    "scores": Scored,
    "holdout": HeldOut,
    "checkpoint": Checkpoint,
    "bookmark": Bookmark,
    "machine labels": MachinesLabelled,
    "forget": MachineForgotten,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


class LogRow(NamedTuple):
    """An event, its number, when it was logged, by which route, and by whom if that is known."""

    number: int
    at: str
    route: Route | None
    person: str | None
    event: Event


def storable(name: str) -> str:
    """A name from the command line may hold bytes that are not text, which JSON cannot."""
    return name.encode(errors="replace").decode()


def encoded(event: Event) -> tuple[str, str]:
    """The name of an event's kind, and its JSON."""
    return _NAMES[type(event)], msgspec.json.encode(event, enc_hook=np.generic.item).decode()


def decoded(kind: str, body: str) -> Event:
    return msgspec.json.decode(body, type=KINDS[kind])
