"""When, and by which method, a project aggregates its answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.store.history import History

if TYPE_CHECKING:
    from seqal.annotators.crowd import Teacher
    from seqal.models.features import Features

# Between two people, votes cannot show who is right, and the later is most often a correction.
FEWEST_VOTERS = 3


@dataclass(frozen=True)
class Settler:
    config: Callable[[], Config]
    features: Callable[[History], Features]

    def key(self, history: History) -> object:
        """None where the latest answer holds."""
        method = self.config().crowd.method
        if method == "latest" or (method != "bootstrap" and history.answers.voters < FEWEST_VOTERS):
            return None
        return method, *history.answers.version

    def for_export(self, history: History, holdout: bool) -> Annotations:
        """Held-out answers are settled apart, and by votes alone."""
        if not holdout:
            return self.settled(history, history.annotations.without(history.holdout))
        others = np.setdiff1d(np.arange(len(history.pool)), history.holdout)
        return self.settled(history, history.annotations.without(others), "majority")

    def settled(self, history: History, people: Annotations, method: str = "") -> Annotations:
        if self.key(history) is None:
            return people
        from seqal.annotators.crowd.settling import settled

        method = method or self.config().crowd.method
        return settled(history, people, method, self.teacher(history, method))

    def teacher(self, history: History, method: str) -> Teacher | None:
        if method != "bootstrap":
            return None
        from seqal.annotators.crowd.teacher import teacher_on

        return teacher_on(self.features(history), self.config(), history.blind)
