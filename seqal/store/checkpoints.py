"""What the model of one round said of some sentences. Estimates and advice need nothing else."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqal.corpus import Indices

# Rounds count as successive only if the labels grew this much, or tiny ones would always agree.
GROWTH = 1.1


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """`labels` has the ids of the model's labels, and `packed` the sentences and their tags."""

    answers: str
    words_labelled: int
    effort_s: float
    labels: list[int]
    packed: tuple[str, str]

    @cached_property
    def sentences(self) -> Indices:
        return unpack(self.packed[0])

    @cached_property
    def path(self) -> Indices:
        """Each word's tag, by its number in the model's own tag set."""
        return unpack(self.packed[1])


def pack(numbers: Indices) -> str:
    return base64.b64encode(zlib.compress(numbers.astype("<i4").tobytes(), 1)).decode()


def unpack(packed: str) -> Indices:
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<i4").astype(np.int64)
