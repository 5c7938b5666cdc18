"""Finding sentences that are the same as others, or nearly so."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus, Indices, bounds_of, distinct, expand

# The share of their distinct words that near-duplicates have in common (Dice's coefficient).
ALIKE = 0.75

# A shorter sentence may turn up inside another by chance.
_TELLING_CHARACTERS = 30

_NUMBER = re.compile(r"\d+")


class Lookalikes:
    """Some sentences of a corpus, indexed by word. Letter case, spacing and digits are ignored."""

    def __init__(self, corpus: Corpus, sentences: Indices) -> None:
        self._corpus, count = corpus, max(1, len(sentences))
        self._numbers: dict[str, int] = {}
        words = corpus.words_at(corpus.words_of(sentences))
        numbers = {
            word: self._numbers.setdefault(_plain(word), len(self._numbers)) for word in set(words)
        }
        used = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        holders = np.repeat(np.arange(len(sentences)), corpus.sizes_of(sentences))
        used, self._holders = np.divmod(distinct(used * count + holders), count)
        self._bounds = bounds_of(np.bincount(used))
        self._sizes = np.bincount(self._holders)
        self._copies = set(_Letters(corpus, sentences))

    def __contains__(self, sentence: int) -> bool:
        given = self._corpus.sentence(sentence)
        if "".join(map(_letters, given)) in self._copies:
            return True
        words = set(map(_plain, given))
        used = np.array([self._numbers[word] for word in words if word in self._numbers], np.int64)
        holders = self._holders[expand(self._bounds[used], self._bounds[used + 1])]
        shared = np.bincount(holders, minlength=len(self._sizes))
        return bool((2 * shared >= ALIKE * (len(words) + self._sizes)).any())


def copies_among(text: Corpus, other: Corpus, sentences: Indices | None) -> NDArray[np.bool_]:
    """Which of the text's sentences are among these of the other's, or among any with `None`.

    Case, spacing and punctuation are ignored. Where the two were split into sentences in different
    places, a sentence that holds another, or lies inside it, counts too.
    """
    own = _Letters(text, np.arange(len(text)))
    others = _Letters(other, np.arange(len(other)) if sentences is None else sentences)
    known = set(others)
    is_copy = np.fromiter((one in known for one in own), bool, len(text))
    is_copy[[number for number, _ in others.find(own)]] = True
    for _, (start, end) in own.find(others):
        is_copy[own.bounds.searchsorted(start, "right") - 1 : own.bounds.searchsorted(end)] = True
    return is_copy


class _Letters:
    """Some sentences as one string of their letters and digits. `bounds` has where each starts."""

    def __init__(self, corpus: Corpus, sentences: Indices) -> None:
        words = list(map(_letters, corpus.words_at(corpus.words_of(sentences))))
        self._text = "".join(words)
        self._word_bounds = bounds_of(np.fromiter(map(len, words), np.int64, len(words)))
        self.bounds = self._word_bounds[bounds_of(corpus.sizes_of(sentences))]

    def __iter__(self) -> Iterator[str]:
        return (self._text[start:end] for start, end in pairwise(self.bounds.tolist()))

    def find(self, wanted: _Letters) -> Iterator[tuple[int, tuple[int, int]]]:
        """The number of each long sentence of `wanted` that starts at a word here, and where."""
        by_opening: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, sentence in enumerate(wanted):
            if len(sentence) >= _TELLING_CHARACTERS:
                by_opening[sentence[:_TELLING_CHARACTERS]].append((number, sentence))
        text = self._text
        for start in distinct(self._word_bounds).tolist():
            for number, sentence in by_opening.get(text[start : start + _TELLING_CHARACTERS], ()):
                if text.startswith(sentence, start):
                    yield number, (start, start + len(sentence))


@lru_cache(100_000)
def _letters(word: str) -> str:
    """Its letters, digits and combining marks, in one case."""
    folded = unicodedata.normalize("NFKC", word).casefold()
    if folded.isalnum():
        return folded
    return "".join(one for one in folded if unicodedata.category(one)[0] in "LNM")


@lru_cache(100_000)  # Each round reads much the same words.
def _plain(word: str) -> str:
    return word.lower() if word.isalpha() else _NUMBER.sub("0", word.lower())
