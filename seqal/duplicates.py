"""Finding sentences that are nearly the same as others."""

import re
from collections import defaultdict
from itertools import chain

import numpy as np

from seqal.corpus import Corpus, Indices

# The share of their distinct words that near-duplicates have in common (Dice's coefficient).
ALIKE = 0.75

_NUMBER = re.compile(r"\d+")


class Lookalikes:
    """Some sentences of a corpus, indexed by word. Letter case and digits are ignored."""

    def __init__(self, corpus: Corpus, sentences: Indices) -> None:
        self._corpus = corpus
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        kept = list({self._words(sentence) for sentence in sentences.tolist()})
        self._sizes = np.array([len(words) for words in kept])
        for number, words in enumerate(kept):
            for word in words:
                self._holders[word].append(number)

    def __contains__(self, sentence: int) -> bool:
        words = self._words(sentence)
        holders = np.fromiter(chain.from_iterable(self._holders[word] for word in words), np.int64)
        shared = np.bincount(holders, minlength=len(self._sizes))
        return bool((2 * shared >= ALIKE * (len(words) + self._sizes)).any())

    def _words(self, sentence: int) -> frozenset[str]:
        return frozenset(
            _NUMBER.sub("0", " ".join(self._corpus.sentence(sentence)).lower()).split()
        )
