"""Runs of consecutive words, laid end to end with no padding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus, Indices, bounds_of, expand


@dataclass(frozen=True)
class Runs:
    """Run `i` is rows `bounds[i]` up to `bounds[i + 1]`; a whole sentence is one case.

    `opens` and `closes` say whether each run starts and ends where its sentence does.
    """

    bounds: Indices
    opens: NDArray[np.bool_]
    closes: NDArray[np.bool_]

    @classmethod
    def of_sentences(cls, lengths: Indices) -> Runs:
        whole = np.ones(len(lengths), bool)
        return cls(bounds_of(lengths), whole, whole)

    @classmethod
    def of_words(cls, corpus: Corpus, words: Indices) -> Runs:
        """Group ascending word indices, breaking at gaps and between sentences."""
        sentences = corpus.sentence_of_word[words]
        breaks = (np.diff(words, prepend=-2) > 1) | (np.diff(sentences, prepend=-1) > 0)
        bounds = np.append(np.flatnonzero(breaks), len(words))
        first, last = bounds[:-1], bounds[1:] - 1
        return cls(
            bounds,
            words[first] == corpus.sentence_bounds[sentences[first]],
            words[last] + 1 == corpus.sentence_bounds[sentences[last] + 1],
        )

    def __len__(self) -> int:
        return len(self.opens)

    @property
    def lengths(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def positions(self) -> Indices:
        """Each row's place in its run."""
        return np.arange(self.bounds[-1]) - np.repeat(self.bounds[:-1], self.lengths)

    def take(self, chosen: Indices) -> tuple[Runs, Indices]:
        """The chosen runs, and the rows that they cover."""
        starts, ends = self.bounds[chosen], self.bounds[chosen + 1]
        runs = Runs(bounds_of(ends - starts), self.opens[chosen], self.closes[chosen])
        return runs, expand(starts, ends)


def chunks(sizes: Indices, limit: int) -> list[Indices]:
    """Split the indices of consecutive items into groups whose sizes sum to about `limit`."""
    if not len(sizes):
        return []
    group = bounds_of(sizes)[:-1] // limit
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(group)) + 1)
