"""A question's sentence as a person sees it."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from seqal.corpus import Corpus
from seqal.formats.tokenizing import Range
from seqal.questions import SECOND_KINDS, Question
from seqal.tagset import OUTSIDE, UNKNOWN

# XML cannot hold these, and databases refuse the first.
_UNPRINTABLE = re.compile("[\x00-\x1f\ufffe\uffff]")


def one_line(word: str) -> str:
    """A word on one line, and never blank."""
    return " ".join(word.split()) or "\N{OPEN BOX}"


def same_word(given: str, word: str) -> bool:
    """Whether a batch still has this word, allowing for what editors and spreadsheets do to it."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFKC", one_line(text)).casefold().replace('"', "")

    return given == word or plain(given) == plain(word)


def point_in_log(value: object) -> int | None:
    """A question's `seen`, as a file brings it back. One that is spoilt counts as missing."""
    text = str(value).strip()
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else None


def remarks(question: Question) -> list[str]:
    """What people have already said of a question's sentence, a line for each thing."""
    lines, earlier = [], question.earlier or []
    if earlier and question.kind in SECOND_KINDS:
        region = slice(question.start, question.end)
        lines.append(f"The earlier answer was {' '.join(earlier[region])}")
        earlier = list(earlier)
        earlier[region] = [UNKNOWN] * len(earlier[region])
    if set(earlier) - {UNKNOWN}:
        lines.append(f"Already labelled here: {_marked(question.tokens, earlier)}")
    for name, tags in question.answers.items():
        lines.append(f"The answer of {one_line(name)}: {_marked(question.tokens, tags)}")
    for name, verdict in question.verdicts.items():
        said = {True: "yes", False: "no", None: "unsure"}[verdict]
        lines.append(f"The answer of {one_line(name)}: {said}")
    return lines


def _marked(tokens: list[str], tags: list[str]) -> str:
    """The labelled words, as in `Ana/B-PER joined ...`, with dots for those that are unknown."""
    if set(tags) == {UNKNOWN}:
        return "unsure"
    parts = [
        "..." if tag == UNKNOWN else one_line(word) + ("" if tag == OUTSIDE else f"/{tag}")
        for word, tag in zip(tokens, tags, strict=True)
    ]
    return " ".join(
        part for n, part in enumerate(parts) if not n or tags[n - 1 : n + 1] != [UNKNOWN] * 2
    )


@dataclass(frozen=True)
class Shown:
    """`words` are ranges of `text`. It has no line breaks, which tools count in different ways."""

    question: Question
    text: str
    words: list[Range]

    @classmethod
    def of(cls, question: Question, pool: Corpus) -> Shown:
        offsets = pool.source(question.sentence).offsets
        text, words = "", []
        for index, token in enumerate(question.tokens):
            if index and offsets[index - 1][1] < offsets[index][0]:
                text += " "
            word = _UNPRINTABLE.sub("\ufffd", one_line(token))
            words.append((len(text), len(text) + len(word)))
            text += word
        return cls(question, text, words)

    def part(self, first: int, stop: int) -> str:
        """The text of these words, as far as the sentence has them."""
        words = self.words[max(0, first) : stop]
        return self.text[words[0][0] : words[-1][1]] if words else ""

    def is_asked(self, word: int) -> bool:
        return self.question.start <= word < self.question.end


# Gives a question by its id, or raises ProjectError.
type Finder = Callable[[str], Shown]
