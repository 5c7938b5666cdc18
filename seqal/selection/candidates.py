"""What a strategy may look at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices, bounds_of
from seqal.errors import ConfigError
from seqal.selection.budget import Budget, Costs
from seqal.selection.pace import Pace

if TYPE_CHECKING:
    from seqal.models.posterior import Posterior

type Scores = NDArray[np.float64]
type Vectors = NDArray[np.float32]

_MOST_ANSWERED = 3000


@dataclass(frozen=True, eq=False)
class Candidates:
    """A round's sentences, laid end to end. Every array has a row for each of their words.

    `model` gives the posterior of any sentences of the pool, and is None until there are answers
    to learn from. `vectors` takes words of the pool, and gives each one's untrained features.
    """

    sentences: Indices
    annotations: Annotations
    pool_askable: NDArray[np.bool_]
    model: Callable[[Indices], Posterior] | None
    vectors: Callable[[Indices], Vectors]
    budget: Budget
    config: Config
    random: np.random.Generator
    pace: Pace | None = None

    @cached_property
    def posterior(self) -> Posterior:
        if self.model is None:
            raise ConfigError("a strategy that reads the posterior must leave uses_model on")
        return self.model(self.sentences)

    @cached_property
    def answered(self) -> Candidates | None:
        """The sentences with answers, which the model is not told. Those words are `askable`."""
        known, model = self.annotations.known, self.model
        sentences = self.annotations.answered
        if model is None or not len(sentences):
            return None
        return replace(
            self,
            sentences=sentences[self.some(len(sentences), _MOST_ANSWERED)],
            pool_askable=known,
            model=lambda chosen: model(chosen).without_evidence(),
        )

    def some(self, count: int, limit: int) -> Indices:
        """A seeded sample of up to `limit` indices below `count`, in order."""
        return np.sort(self.random.choice(count, min(count, limit), replace=False))

    def sentence_of(self, rows: Indices) -> Indices:
        """Each row's place in `sentences`."""
        return np.searchsorted(self.bounds, rows, side="right") - 1

    @cached_property
    def words(self) -> Indices:
        """Each row's word in the pool."""
        return self.annotations.corpus.words_of(self.sentences)

    @cached_property
    def bounds(self) -> Indices:
        """Each sentence's first row, and then the number of rows."""
        return bounds_of(self.annotations.corpus.sizes_of(self.sentences))

    @cached_property
    def askable(self) -> NDArray[np.bool_]:
        return self.pool_askable[self.words]

    @cached_property
    def types(self) -> Indices:
        return self.annotations.corpus.word_types[self.words]

    @cached_property
    def capitalised(self) -> NDArray[np.bool_]:
        return np.array(
            [word[0].isupper() for word in self.annotations.corpus.words_at(self.words)]
        )

    def cost(self, starts: Indices, ends: Indices, with_entities: bool = True) -> Scores:
        """What these regions of rows are expected to cost, in the budget's unit."""
        entities = np.minimum(*self._marking(starts, ends)) if with_entities else 0
        first = self.words[starts]
        costs = Costs(self.annotations.corpus, self.config.effort, self.annotations.tagset.scheme)
        return costs.of(self.budget.unit, first, first + ends - starts, entities)

    def is_quicker_afresh(self, start: int, end: int) -> bool:
        """Whether this annotator would lose time by having to correct the suggestion."""
        afresh, confirming = self._marking(np.array([start]), np.array([end]))
        return bool(afresh[0] < confirming[0])

    def _marking(self, starts: Indices, ends: Indices) -> tuple[Scores, Scores]:
        """The entities expected, and as how many they count when a suggestion is shown."""
        entities = self._entities_before[ends] - self._entities_before[starts]
        if self.pace is None or self.model is None:
            return entities, entities
        errors = self._errors_before[ends] - self._errors_before[starts]
        confirming = self.pace.confirming(entities, errors)
        return (entities if self.annotations.tagset.scheme == "spans" else confirming), confirming

    @cached_property
    def _errors_before(self) -> Scores:
        return np.cumsum(np.append(0.0, 1 - self.posterior.marginals.max(1)))

    @cached_property
    def _entities_before(self) -> Scores:
        begins = np.zeros(len(self.words) + 1)
        if self.annotations.tagset.scheme == "spans":
            begins[1:] = (
                self.posterior.marginals[:, 1::2].sum(1)
                if self.model
                else self.annotations.entity_rate
            )
        return np.cumsum(begins)
