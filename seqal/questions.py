"""Questions, what people send back, and answers as the log keeps them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from seqal.corpus import Source
from seqal.errors import InputError, quote
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme

type Kind = Literal["label", "second-look", "review", "audit", "holdout", "yes-no"]
# These are about words that already have an answer.
SECOND_KINDS = ("second-look", "review")
type Origin = Literal["typed", "accepted", "imported", "unsure", "adjudicated", "machine"]
DEFAULT_ANNOTATOR = "me"
# A sentence's tags just as a person spelt them, with None for a blank.
type Cells = list[str | None]


@dataclass(frozen=True)
class Question:
    """A request to tag `tokens[start:end]`.

    `suggested` and `tags` have an entry for each token, `?` where there is none. `tags` is the
    answer as it stands, or None if there has been no answer. `earlier` is what a second look or a
    review puts in doubt. A yes-no question asks whether the words are a `node`, and its answer is
    the `verdict`.
    """

    id: str
    sentence: int
    tokens: list[str]
    start: int
    end: int
    suggested: list[str]
    tags: list[str] | None = None
    kind: Kind = "label"
    annotator: str | None = None
    earlier: list[str] | None = None
    node: str = ""
    verdict: bool | None = None

    @classmethod
    def of_sentence(cls, sentence: int, tokens: list[str]) -> Question:
        """A whole sentence that nobody asked about."""
        return cls("", sentence, tokens, 0, len(tokens), [UNKNOWN] * len(tokens))


@dataclass(frozen=True)
class Reply:
    """What came back for a question or a sentence, not yet checked.

    `tags` has None for a word left blank, or is None if all were. `place` says where the reply
    stands, for messages, and `word_places` where each word does if they stand apart.
    `context_is_unknown` means that the words outside the region went out already marked `?`.
    `annotator` is who gave it, where the import names nobody, and `seconds` how long they took.
    A reply with a `key` is taken once, however often it is sent.
    """

    place: str
    tags: Sequence[str | None] | None
    question: str | None = None
    sentence: int | None = None
    tokens: Sequence[str] | None = None
    suggested: Sequence[str] | None = None
    reviewed: bool = False
    word_places: Sequence[str] = ()
    context_is_unknown: bool = False
    file: str | None = None
    annotator: str | None = None
    origin: Origin | None = None
    seconds: float | None = None
    key: str | None = None
    verdict: bool | None = None

    @classmethod
    def to(cls, question: Question | str, tags: Sequence[str] | bool) -> Reply:
        """A reply to a question, or to a question's id: its tags, or else yes or no."""
        if isinstance(tags, bool):
            name = question if isinstance(question, str) else question.id
            return cls(name, None, name, verdict=tags)
        if isinstance(tags, str) or not isinstance(tags, Iterable):
            raise InputError(f"the tags are {quote(tags)}; give a list with one for each token")
        if isinstance(question, str):
            return cls(question, list(tags), question)
        return cls(question.id, list(tags), question.id, question.sentence, question.tokens)

    def place_of(self, word: int) -> str:
        return self.word_places[word] if word < len(self.word_places) else self.place


class Mark(NamedTuple):
    """A character range of a sentence, with a label's id, or None for words outside any entity.

    `continued` means that the entity began before the range, at an unknown word.
    """

    start: int
    end: int
    label: int | None
    continued: bool = False


@dataclass(frozen=True)
class Answer:
    """What one person newly said of one sentence, and the character ranges that they took back.

    With neither, and no `verdict`, they skipped it. `cells` is their whole reply as it then stood.
    """

    question: str | None
    sentence: int
    annotator: str
    origin: Origin
    marks: tuple[Mark, ...]
    withdrawn: tuple[tuple[int, int], ...]
    cells: Cells
    file: str | None
    seconds: float | None = None
    key: str | None = None
    verdict: bool | None = None

    @property
    def subject(self) -> str | int:
        """What it answers: a question or, failing that, a sentence."""
        return self.question or self.sentence

    def words(self, source: Source) -> set[int]:
        """The words that it marks or takes back."""
        starts = [start for start, _ in source.offsets]
        ranges = (*(mark[:2] for mark in self.marks), *self.withdrawn)
        return {i for a, b in ranges for i in range(bisect_left(starts, a), bisect_left(starts, b))}

    def tags(self, source: Source, scheme: Scheme, name: Callable[[int], str | None]) -> list[str]:
        """One tag a word. `name` gives each label's name, or None for one that was removed."""
        starts = [start for start, _ in source.offsets]
        tags = [UNKNOWN] * len(starts)
        for mark in self.marks:
            first, stop = bisect_left(starts, mark.start), bisect_left(starts, mark.end)
            label = None if mark.label is None else name(mark.label)
            if scheme == "plain":
                tags[first] = label or UNKNOWN
            else:
                tags[first:stop] = [f"I-{label}" if label else OUTSIDE] * (stop - first)
                if label and not mark.continued:
                    tags[first] = f"B-{label}"
        return tags


def marks_of(tags: Sequence[str], source: Source, scheme: Scheme) -> tuple[Mark, ...]:
    """The inverse of `Answer.tags`, for IOB2 or plain tags that give each label by its id."""
    marks: list[Mark] = []
    before = UNKNOWN
    for tag, (start, end) in zip(tags, source.offsets, strict=True):
        if tag == UNKNOWN:
            pass
        elif scheme == "plain":
            marks.append(Mark(start, end, int(tag)))
        elif before == tag == OUTSIDE or (tag[0] == "I" and before != UNKNOWN):
            marks[-1] = marks[-1]._replace(end=end)
        else:
            marks.append(Mark(start, end, None if tag == OUTSIDE else int(tag[2:]), tag[0] == "I"))
        before = tag
    return tuple(marks)
