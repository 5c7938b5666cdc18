"""Questions, and what people send back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from seqal.errors import InputError, quote
from seqal.routes import Route
from seqal.tagset import UNKNOWN

type Kind = Literal["label", "second-look", "review", "audit", "holdout", "yes-no", "dispute"]
# These are about words that already have an answer.
SECOND_KINDS = ("second-look", "review")
type Origin = Literal["typed", "accepted", "imported", "unsure", "adjudicated"]
DEFAULT_ANNOTATOR = "me"
# A sentence's tags just as a person spelt them, with None for a blank.
type Cells = list[str | None]


@dataclass(frozen=True)
class Question:
    """A request to tag `tokens[start:end]`.

    `suggested` and `tags` have an entry for each token, `?` where there is none. `tags` is the
    answer as it stands, or None if there has been no answer. `earlier` is what other answers say
    of the sentence, which a second look or a review puts in doubt. Where people differ, `answers`
    has what each of them says. A yes-no question asks whether the words are a `node`; its answer
    is the `verdict`, and `verdicts` has each person's where they differ.

    `seen` is the point in the project's log that the question shows, if that is later than when
    it was first asked.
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
    answers: dict[str, list[str]] = field(default_factory=dict)
    verdicts: dict[str, bool | None] = field(default_factory=dict)
    seen: int | None = None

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

    `seen` is that of the question as it went out. A card in the page also says which labels it
    showed as `known`, and how it was `prefilled` before the person changed anything.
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
    route: Route = "python"
    seen: int | None = None
    known: Sequence[str] | None = None
    prefilled: Sequence[str] | None = None

    @classmethod
    def to(cls, question: Question | str, tags: Sequence[str] | bool) -> Reply:
        """A reply to a question, or to a question's id: its tags, or else yes or no."""
        if isinstance(tags, str) or not isinstance(tags, Iterable | bool):
            raise InputError(f"the tags are {quote(tags)}; give a list with one for each token")
        row, verdict = (None, tags) if isinstance(tags, bool) else (list(tags), None)
        if isinstance(question, str):
            return cls(question, row, question, verdict=verdict)
        return cls(
            question.id or f"sentence {question.sentence}",
            row,
            question.id or None,
            question.sentence,
            question.tokens,
            verdict=verdict,
            seen=question.seen,
        )

    def place_of(self, word: int) -> str:
        return self.word_places[word] if word < len(self.word_places) else self.place
