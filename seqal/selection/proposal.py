"""Scored regions, from which a batch is picked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from seqal.corpus import Indices
from seqal.selection import regions
from seqal.selection.candidates import Candidates, Scores, Vectors
from seqal.selection.regions import Region, Regions

type Extent = Literal["sentences", "regions", "words"]

# Each question is charged this much of an entity, standing in for those that it holds.
_USUAL_ENTITIES = 3 / 4.7
# A shortlist would spend the budget this many times over.
_SHORTLISTED_BUDGETS = 8
_SHORTLIST_SIZES = 100, 4000


@dataclass(frozen=True, eq=False)
class Proposal:
    """`gains` has a score for each word of the candidates, and `scores` one for each region."""

    candidates: Candidates
    extent: Extent
    gains: Scores
    regions: Regions
    scores: Scores

    @classmethod
    def of(cls, candidates: Candidates, extent: Extent, gains: Scores) -> Proposal:
        """Regions are scored by gain for cost, and the others by their mean gain."""
        if extent != "regions":
            found = (regions.words if extent == "words" else regions.sentences)(candidates)
            return cls(candidates, extent, gains, found, found.means(gains))
        if candidates.budget.unit == "words":
            found = regions.units(candidates)
        else:
            found = regions.windows(candidates, gains, _overhead(candidates))
        summed = cls(candidates, extent, gains, found, found.totals(gains))
        return replace(summed, scores=summed.scores / summed.costs)

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, chosen: Indices) -> Proposal:
        return replace(self, regions=self.regions.take(chosen), scores=self.scores[chosen])

    def region(self, number: int | np.integer) -> Region:
        return int(self.regions.starts[number]), int(self.regions.ends[number])

    @cached_property
    def costs(self) -> Scores:
        return self.candidates.cost(*self.regions, with_entities=False) + _overhead(self.candidates)

    @cached_property
    def ranks(self) -> Indices:
        """The regions by falling score. Ties fall by the seed."""
        shuffled = self.candidates.random.permutation(len(self))
        return shuffled[np.argsort(-self.scores[shuffled], stable=True)]

    @cached_property
    def vectors(self) -> Vectors:
        """The mean of what the decoder reads over each region."""
        return self.regions.mean_vectors(self.candidates.posterior.hidden)

    @cached_property
    def answered_vectors(self) -> Vectors:
        """The same, for what has been answered."""
        answered = self.candidates.answered
        if answered is None:
            return self.vectors[:0]
        found = (regions.words if self.extent == "words" else regions.sentences)(answered)
        return found.mean_vectors(answered.posterior.hidden)

    def sample(self, limit: int) -> Proposal:
        return self.take(self.candidates.some(len(self), limit))

    def shortlist(self) -> Proposal:
        """The best regions that do not overlap, best first, enough for several such batches."""
        (fewest, most), left = (
            _SHORTLIST_SIZES,
            _SHORTLISTED_BUDGETS * self.candidates.budget.amount,
        )
        taken, kept = np.zeros(len(self.gains), bool), list[int]()
        for number in self.ranks:
            rows = slice(*self.region(number))
            if not taken[rows].any():
                taken[rows], left = True, left - self.costs[number]
                kept.append(number)
            if len(kept) >= (most if left > 0 else fewest):
                break
        return self.take(np.array(kept))


def _overhead(candidates: Candidates) -> float:
    entities, pace = _USUAL_ENTITIES, candidates.pace
    if pace:
        entities *= min(1, float(pace.confirming(np.ones(1), np.full(1, 0.5))[0]))
    is_timed = candidates.budget.unit == "seconds"
    return round(entities * candidates.config.effort.entity_s, 6) if is_timed else 0.0
