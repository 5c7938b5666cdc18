"""What a machine labeler is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices
from seqal.questions import Question

# A tag for each token of a question's sentence, with ? for unknown; or None, to abstain.
# It is empty if the question was never put, as at a spending cap.
type Guess = list[str] | None


@dataclass(frozen=True)
class Job:
    """`answers` has the pool, the labels, and the people's answers that a labeler may learn from.

    `vectors` gives a row for each of some sentences of the pool. `doubts` gives the round model's
    doubt about each, which is zero while there is no model. `folder` is the project's own, and
    `cache` is for features.
    """

    questions: Sequence[Question]
    answers: Annotations
    config: Config
    vectors: Callable[[Indices], NDArray[np.float32]]
    doubts: Callable[[Indices], NDArray[np.float64]]
    guidelines: str
    folder: Path
    cache: Path


class Labeler(Protocol):
    """`name` goes in the log with each of its labels."""

    name: str

    def label(self, job: Job) -> list[Guess]:
        """A guess for each question, in the project's own tags."""
