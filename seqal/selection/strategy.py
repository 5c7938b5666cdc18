"""A strategy, as four parts: a score, an aggregate, a weight and a way to pick."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from seqal.errors import ConfigError, quote, suggest
from seqal.questions import Kind
from seqal.selection import scores
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.geometry import density
from seqal.selection.picking import best_first
from seqal.selection.proposal import Extent, Proposal
from seqal.selection.regions import Region, Regions
from seqal.selection.yesno import Criterion

type Need = Literal["samples", "exact marginals", "spans", "policy"]
type Aggregate = Literal["sum", "mean", "max"]

_AGGREGATES = {"sum": Regions.totals, "mean": Regions.means, "max": Regions.maxima}
OPTIONS = (*get_args(Extent.__value__), *_AGGREGATES, "density")


@dataclass(frozen=True)
class Strategy:
    """`score` gives a number for each word of the candidates; higher means ask sooner.

    With no `aggregate`, a sentence gets its `sentence_score` or else the mean, and a region the
    sum over its cost. `weight` multiplies that. `pick` puts regions in order, and the rest follow
    by score. Until there is a model the order is random, unless the strategy `starts_cold`. One
    that does not use the model draws evenly on the pool, with nothing encoded. A `local` score
    depends on its own sentence alone, so that it can judge a stream. With a `criterion`, the
    questions are yes or no. `whole_pool` waits for all of it to be encoded, or for as much as a
    search covers, and `sought` are labels that the project must have. One that `tends_labels`
    first spends a share of the budget on labels that are new or scarce.
    """

    name: str
    summary: str = ""
    score: Callable[[Candidates], ArrayLike] = scores.nothing
    sentence_score: Callable[[Candidates], ArrayLike] | None = None
    extent: Extent = "sentences"
    aggregate: Aggregate | None = None
    weight: Callable[[Proposal], ArrayLike] | None = None
    pick: Callable[[Proposal], Iterable[Region]] = best_first
    uses_model: bool = True
    starts_cold: bool = False
    local: bool = False
    kind: Kind = "label"
    needs: tuple[Need, ...] = ()
    criterion: Criterion | None = None
    whole_pool: bool = False
    sought: tuple[str, ...] = ()
    tends_labels: bool = False

    def with_option(self, option: str) -> Strategy:
        named = replace(self, name=f"{self.name}:{option}")
        for extent in get_args(Extent.__value__):
            if option == extent:
                return replace(named, extent=extent)
        for aggregate in get_args(Aggregate.__value__):
            if option == aggregate:
                return replace(named, aggregate=aggregate)
        if option == "density":
            return replace(named, weight=density, local=False, uses_model=True, starts_cold=False)
        raise ConfigError(f"{quote(option)} is not a strategy option; {suggest(option, OPTIONS)}")

    def propose(self, candidates: Candidates) -> Proposal:
        if self._must_guess(candidates):
            return Proposal.of(
                candidates,
                self.extent,
                candidates.random.random(len(candidates.words)) * (self.extent == "regions"),
            )
        if self.sentence_score and self.extent == "sentences" and not self.aggregate:
            given = self._checked(self.sentence_score(candidates), len(candidates.sentences))
            gains = np.repeat(given, np.diff(candidates.bounds))
        else:
            gains = self._checked(self.score(candidates), len(candidates.words))
        if self.extent == "regions" or self.weight:
            gains = gains - gains.min(initial=0)  # Ratios and products need a true zero.
        proposal = Proposal.of(candidates, self.extent, gains)
        if self.aggregate:
            proposal = replace(
                proposal, scores=_AGGREGATES[self.aggregate](proposal.regions, gains)
            )
        if self.weight:
            weights = self._checked(self.weight(proposal), len(proposal))
            proposal = replace(proposal, scores=proposal.scores * weights)
        return proposal

    def order(self, candidates: Candidates) -> Iterator[Region]:
        proposal = self.propose(candidates)
        if not self._must_guess(candidates):
            for start, end in self.pick(proposal):
                first, last = candidates.sentence_of(np.array([start, end - 1]))
                if not 0 <= start < end <= len(candidates.words) or first != last:
                    raise ConfigError(
                        f"{self.name} picked rows {start} to {end}, not inside one sentence"
                    )
                yield start, end
        if self.kind == "label":
            yield from best_first(proposal)

    def _must_guess(self, candidates: Candidates) -> bool:
        return self.uses_model and not self.starts_cold and candidates.model is None

    def _checked(self, given: ArrayLike, count: int) -> Scores:
        numbers = np.asarray(given, float)
        if numbers.shape != (count,):
            raise ConfigError(
                f"{self.name} gave scores of shape {numbers.shape}; give {count:,} numbers"
            )
        if not np.isfinite(numbers).all():
            raise ConfigError(f"{self.name} gave a score that is not a finite number")
        return numbers
