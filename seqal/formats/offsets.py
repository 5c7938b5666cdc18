"""Finding a sentence's words in its original text."""

from collections.abc import Sequence
from itertools import pairwise

from seqal.corpus import Source
from seqal.formats.tokenizing import Sentence


def sources_of(text: str, sentences: Sequence[Sentence], start: int = 0) -> list[Source]:
    """The text cut where each sentence starts, so that none of it is lost."""
    cuts = [start, *(words[0][0] for words in sentences[1:]), len(text)]
    return [
        Source(text[start:end], tuple((a - start, b - start) for a, b in words))
        for words, (start, end) in zip(sentences, pairwise(cuts), strict=True)
    ]


def align(text: str, words: Sequence[str]) -> Source | None:
    """None unless the text is just these words, with or without white space between."""
    offsets = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start != end and (start < 0 or not text[end:start].isspace()):
            return None
        end = start + len(word)
        offsets.append((start, end))
    return None if text[end:].strip() else Source(text, tuple(offsets))
