"""Finding sentences that are nearly the same as others."""

import re
from functools import lru_cache

import numpy as np

from seqal.corpus import Corpus, Indices, bounds_of, distinct, expand

# The share of their distinct words that near-duplicates have in common (Dice's coefficient).
ALIKE = 0.75

_NUMBER = re.compile(r"\d+")


class Lookalikes:
    """Some sentences of a corpus, indexed by word. Letter case and digits are ignored."""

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

    def __contains__(self, sentence: int) -> bool:
        words = set(map(_plain, self._corpus.sentence(sentence)))
        used = np.array([self._numbers[word] for word in words if word in self._numbers], np.int64)
        holders = self._holders[expand(self._bounds[used], self._bounds[used + 1])]
        shared = np.bincount(holders, minlength=len(self._sizes))
        return bool((2 * shared >= ALIKE * (len(words) + self._sizes)).any())


@lru_cache(100_000)  # Each round reads much the same words.
def _plain(word: str) -> str:
    return word.lower() if word.isalpha() else _NUMBER.sub("0", word.lower())
