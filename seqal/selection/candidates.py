"""What a strategy may look at."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Indices, bounds_of
from seqal.selection.budget import Budget, Costs

if TYPE_CHECKING:
    from seqal.models.posterior import Posterior

Scores = NDArray[np.float64]

# Entities a word in news and in scientific abstracts, and how many words of answers it counts as.
_USUAL_ENTITY_RATE = 0.1
_USUAL_RATE_WORDS = 200


@dataclass(frozen=True, eq=False)
class Candidates:
    """A round's sentences, laid end to end. Every array has a row for each of their words.

    `posterior` is None until there are answers to learn from. `vectors` takes rows, and gives
    each one's features.
    """

    sentences: Indices
    annotations: Annotations
    pool_askable: NDArray[np.bool_]
    posterior: "Posterior | None"
    vectors: Callable[[Indices], NDArray[np.float32]]
    budget: Budget
    costs: Costs
    random: np.random.Generator

    @cached_property
    def words(self) -> Indices:
        """Each row's word in the pool."""
        return self.annotations.corpus.words_of(self.sentences)

    @cached_property
    def bounds(self) -> Indices:
        """Each sentence's first row, and then the number of rows."""
        return bounds_of(np.diff(self.annotations.corpus.sentence_bounds)[self.sentences])

    @cached_property
    def askable(self) -> NDArray[np.bool_]:
        return self.pool_askable[self.words]

    @cached_property
    def types(self) -> Indices:
        return self.annotations.corpus.word_types[self.words]

    @cached_property
    def capitalised(self) -> NDArray[np.bool_]:
        words = self.annotations.corpus.words
        return np.array([words[word][0].isupper() for word in self.words.tolist()])

    def cost(self, starts: Indices, ends: Indices, with_entities: bool = True) -> Scores:
        """What these regions of rows are expected to cost, in the budget's unit."""
        entities = self._entities_before[ends] - self._entities_before[starts]
        first = self.words[starts]
        return self.costs.of(
            self.budget.unit, first, first + ends - starts, entities * with_entities
        )

    @cached_property
    def _entities_before(self) -> Scores:
        begins = np.zeros(len(self.words) + 1)
        if self.annotations.tagset.scheme == "spans":
            posterior = self.posterior
            begins[1:] = posterior.marginals[:, 1::2].sum(1) if posterior else self._entity_rate()
        return np.cumsum(begins)

    def _entity_rate(self) -> float:
        """The rate in sentences that are answered whole. Regions are chosen for their entities."""
        tags, bounds = self.annotations.tags, self.annotations.corpus.sentence_bounds
        complete = np.logical_and.reduceat(self.annotations.known, bounds[:-1])
        answered = tags[np.repeat(complete, np.diff(bounds))]
        entities = np.count_nonzero(answered % 2) + _USUAL_ENTITY_RATE * _USUAL_RATE_WORDS
        return float(entities / (len(answered) + _USUAL_RATE_WORDS))
