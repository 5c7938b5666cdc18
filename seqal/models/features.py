"""What every kind of encoder needs from text, before anything is trained."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqal.corpus import Corpus, Indices, expand
from seqal.models.passages import Passages
from seqal.runs import Runs


class Featurizer(Protocol):
    """The untrained part of a model, such as a frozen transformer or a vocabulary."""

    @property
    def key(self) -> str:
        """Equal for featurizers that give the same inputs."""

    @property
    def in_documents(self) -> bool:
        """Whether a sentence is read with its neighbours."""

    def features(self, corpus: Corpus, folder: Path | None = None) -> Features:
        """A corpus's inputs. Any that are costly are cached under `folder`."""

    def tensors(self) -> dict[str, Tensor]: ...


class Features(Protocol):
    """One corpus's inputs."""

    corpus: Corpus
    passages: Passages

    @property
    def featurizer(self) -> Featurizer: ...

    def of(self, corpus: Corpus) -> Features:
        """Another corpus's, from the same featurizer and cached in the same place."""

    def encode(self, sentences: Indices | None = None) -> None:
        """Do whatever costly work these sentences, or all, need before `take`."""

    def forget(self) -> None:
        """Free whatever `encode` has kept in memory."""

    def units(self, words: Indices) -> Units:
        """These words, in ascending order, with the context that the encoder needs."""

    def take(self, words: Indices) -> NDArray[Any]:
        """The encoder's input, with a row for each word."""

    def vectors(self, words: Indices) -> NDArray[np.float32]:
        """A row for each word, near the rows of words like it. They may be all zero."""


@dataclass(frozen=True)
class Units:
    """Groups of runs that go through an encoder together: unit `i` starts at run `bounds[i]`."""

    words: Indices
    runs: Runs
    bounds: Indices

    @property
    def sizes(self) -> Indices:
        return np.diff(self.runs.bounds[self.bounds])

    def take(self, chosen: Indices) -> tuple[Runs, Indices]:
        """The chosen units' runs, and the rows of `words` that they cover."""
        return self.runs.take(expand(self.bounds[chosen], self.bounds[chosen + 1]))


def sample_sentences(features: Features, words: int, without: Indices | None = None) -> Indices:
    """The sentences of passages that hold about this many words, other than those `without`."""
    passages = features.passages
    if without is None or not len(without):
        return passages.sentences(passages.sample(words))
    left = np.diff(passages.bounds) - np.bincount(
        passages.of_sentence[without], minlength=len(passages)
    )
    chosen = passages.first(passages.order[left[passages.order] > 0], words)
    return np.setdiff1d(passages.sentences(chosen), without)


def pack(value: object) -> Tensor:
    """JSON as a tensor, so that a vocabulary can be saved beside the weights."""
    return torch.frombuffer(bytearray(json.dumps(value).encode()), dtype=torch.uint8)


def unpack(packed: Tensor) -> Any:
    return json.loads(packed.numpy().tobytes())
