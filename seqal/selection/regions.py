"""Proposing regions: runs of askable words inside one sentence, as ranges of candidate rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Indices, bounds_of, expand
from seqal.selection.candidates import Candidates, Scores, Vectors

MAX_WINDOW = 24

type Region = tuple[int, int]


class Regions(NamedTuple):
    starts: Indices
    ends: Indices

    def take(self, chosen: Indices) -> Regions:
        return Regions(self.starts[chosen], self.ends[chosen])

    def pairs(self) -> Iterator[Region]:
        return zip(self.starts.tolist(), self.ends.tolist(), strict=True)

    def maxima(self, scores: Scores) -> Scores:
        rows = scores[expand(self.starts, self.ends)]
        return np.maximum.reduceat(rows, bounds_of(self.ends - self.starts)[:-1])

    def means(self, scores: Scores) -> Scores:
        return self.totals(scores) / (self.ends - self.starts)

    def mean_vectors(self, vectors: Vectors) -> Vectors:
        from scipy.sparse import csr_array

        sizes = self.ends - self.starts
        shares = np.repeat(1 / sizes, sizes).astype(np.float32)
        cells = shares, expand(self.starts, self.ends), bounds_of(sizes)
        return np.asarray(csr_array(cells, (len(sizes), len(vectors))) @ vectors)

    def totals(self, scores: Scores) -> Scores:
        """The sum of some word scores over each region."""
        before = np.concatenate([[0], np.cumsum(scores)])
        return np.asarray(before[self.ends] - before[self.starts])


def sentences(candidates: Candidates) -> Regions:
    """Whole sentences or, where some words are taken, what is left of them."""
    return _split(candidates, np.ones(len(candidates.words), bool))


def words(candidates: Candidates) -> Regions:
    return _split(candidates, np.zeros(len(candidates.words), bool))


def units(candidates: Candidates) -> Regions:
    """Single words, each widened to the entity that it is thought to be in."""
    annotations = candidates.annotations
    if candidates.model:
        return _split(candidates, annotations.tagset.continues[candidates.posterior.best_path])
    # With no model, capitalised words in a row are most likely one name.
    in_name = candidates.capitalised & (annotations.tagset.scheme == "spans")
    return _split(candidates, in_name & np.roll(in_name, 1))


def windows(candidates: Candidates, gains: Scores, overhead: float) -> Regions:
    """For each unit, the run of units from it that gives most gain for its cost plus `overhead`.

    Expected entities are left out of that cost: a ratio that charges for them learns to avoid them.
    """
    starts, ends = units(candidates)
    whole = sentences(candidates)
    limits = whole.ends[np.searchsorted(whole.ends, starts, side="right")]
    limits = np.minimum(limits, np.maximum(starts + MAX_WINDOW, ends))
    before = np.concatenate([[0], np.cumsum(gains)])
    best_ratios, best_ends = np.full(len(starts), -1.0), ends.copy()
    first, extra, within_reach = np.arange(len(starts)), 0, before[limits] - before[starts]
    while len(first):
        start, end = starts[first], ends[first + extra]
        cost = candidates.cost(start, end, with_entities=False) + overhead
        ratios = (before[end] - before[start]) / cost
        better = ratios > best_ratios[first]
        best_ratios[first[better]], best_ends[first[better]] = ratios[better], end[better]
        extra += 1
        # A longer run costs no less, so it must find its gain in the words that are left.
        first = first[(within_reach[first] / cost > best_ratios[first]) & (end < limits[first])]
        first = first[ends[first + extra] <= limits[first]]
    return Regions(starts, best_ends)


def _split(candidates: Candidates, joins_previous: NDArray[np.bool_]) -> Regions:
    askable = candidates.askable
    joined = joins_previous & askable & np.roll(askable, 1)
    joined[candidates.bounds[:-1]] = False
    return Regions(
        np.flatnonzero(askable & ~joined), np.flatnonzero(askable & ~np.roll(joined, -1)) + 1
    )
