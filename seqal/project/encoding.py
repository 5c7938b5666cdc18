"""Encoding the pool ahead of the rounds that need it: now, or in the background."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqal.corpus import Indices
from seqal.project.core import Core
from seqal.selection.blind import kept_for_audit
from seqal.spread import workers
from seqal.store.history import History

if TYPE_CHECKING:
    from seqal.models.passages import Passages
    from seqal.project.prefetching import Prefetcher

# More than a round's audit is likely to ask.
_NEXT_AUDITS = 50


class Encoding(Core):
    def encode(self, *, next_round: bool = False, ray: str | None = None) -> int:
        """Encode the whole pool now, or what the next round may need, so that none waits for it.

        What rounds need first comes first, and it stops where the cache is full. Returns how many
        of the words wanted are now encoded. `ray` is the address of a cluster to encode on.
        """
        with self._computing() as history:
            features = self._learner.cached(history)
            if features is None:
                return len(history.pool.words)
            soon, later = self._upcoming(history, features.passages)
            wanted = soon if next_round else np.concatenate([soon, later])
            with workers(ray) as spread:
                return features.fill(wanted, self._cache_bytes, spread)

    @contextmanager
    def _computing(self) -> Iterator[History]:
        """As `_reading`, for work that wants the processor to itself."""
        with self._reading() as history, self._prefetcher.paused():
            yield history

    def _prefetch(self, history: History) -> None:
        features, self._prefetcher.is_wanted = self._learner.cached(history), False
        if features and self._prefetcher.is_allowed:
            soon = features.fitting(
                self._upcoming(history, features.passages)[0], self._cache_bytes
            )
            self._prefetcher.is_wanted = bool(len(features.missing(soon)))

    @cached_property
    def _prefetcher(self) -> Prefetcher:
        from seqal.project.prefetching import Prefetcher

        return Prefetcher(self, self._database.path.parent, self._cache)

    def _upcoming(self, history: History, passages: Passages) -> tuple[Indices, Indices]:
        from seqal.selection.views import upcoming

        soon, later = upcoming(history, passages)
        audits = kept_for_audit(history, self.config)[: len(history.audited) + _NEXT_AUDITS]
        return np.concatenate([passages.of_sentence[audits], soon]), later
