"""What the parts of a long file have to agree on, gathered over a pass through it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any


class Survey:
    """A first pass judges each part by the counts so far, and a later one by the whole file's.

    `choices` are made once for all passes. `carried` is what one part leaves for the next.
    """

    def __init__(self, earlier: Survey | None = None) -> None:
        self.choices: dict[str, Any] = earlier.choices if earlier else {}
        self.carried: dict[str, Any] = {}
        self._known: dict[str, Counter[Any]] | None = earlier._totals if earlier else None
        self._totals: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        self._verdicts: dict[str, object] = {}
        self._wavered = False

    def total(self, name: str, counts: Mapping[Any, int]) -> Counter[Any]:
        self._totals[name].update(counts)
        # The pass before may have counted another column, so what is new here is added to it.
        return (self._known or {}).get(name, Counter()) | self._totals[name]

    def record(self, name: str, verdict: object) -> None:
        self._wavered |= self._verdicts.setdefault(name, verdict) != verdict

    @property
    def is_settled(self) -> bool:
        """Whether every part was read as the whole file's counts say that it should be."""
        return not self._wavered if self._known is None else self._known == self._totals
