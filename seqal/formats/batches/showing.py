"""A question's sentence as a person sees it."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from seqal.corpus import Corpus
from seqal.formats.tokenizing import Range
from seqal.questions import Question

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
