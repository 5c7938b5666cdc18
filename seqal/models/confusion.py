"""What a model says of held-out words, against their truth. Label shift is estimated from it.

Words fall into classes. For spans, class `i + 1` is the words that start an entity of label `i`,
and class 0 is all the others. Each plain tag is a class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from seqal.corpus import Indices
from seqal.models.kernels import Doubles
from seqal.tagset import OUTSIDE, TagSet


def class_names(tagset: TagSet) -> tuple[str, ...]:
    return tagset.labels if tagset.scheme == "plain" else (OUTSIDE, *tagset.labels)


def classes_of_tags(tagset: TagSet) -> Indices:
    numbers = np.arange(len(tagset))
    return numbers if tagset.scheme == "plain" else np.where(numbers % 2, (numbers + 1) // 2, 0)


def class_counts(path: Indices, tagset: TagSet) -> Indices:
    return np.bincount(classes_of_tags(tagset)[path], minlength=len(class_names(tagset)))


def joint_counts(predicted: Indices, truth: Sequence[str], tagset: TagSet) -> Indices:
    """(predicted, true). An entity of another label counts as none; another tag is left out."""
    other = -1 if tagset.scheme == "plain" else 0
    true = np.array([tagset.index.get(tag, other) for tag in truth], np.int64)
    classes, size = classes_of_tags(tagset), len(class_names(tagset))
    cells = (classes[predicted] * size + classes[true])[true >= 0]
    return np.bincount(cells, minlength=size * size).reshape(size, size)


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts` is (predicted, true), and `training` counts each class in the model's own text.

    `corrected_by` is the log weights now in the model's biases. The counts are from before.
    """

    counts: Indices
    training: Indices
    corrected_by: Doubles

    @classmethod
    def of(cls, counts: Indices, training: Indices | None = None) -> Confusion:
        return cls(counts, counts.sum(0) if training is None else training, np.zeros(len(counts)))


class Carried:
    """A model's confusion, if it has one. A function that finds it runs once, when it is needed."""

    def __init__(self, source: Confusion | Callable[[], Confusion | None] | None = None) -> None:
        self._source = source

    def get(self) -> Confusion | None:
        if callable(self._source):
            self._source = self._source()
        return self._source

    def tensors(self) -> dict[str, Tensor]:
        found = self.get()
        return {name: torch.tensor(one) for name, one in vars(found).items()} if found else {}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> Carried:
        if not tensors:
            return cls()
        counts, training = tensors["counts"].numpy(), tensors["training"].numpy()
        return cls(Confusion(counts, training, tensors["corrected_by"].numpy()))

    def __reduce__(self) -> tuple[type[Carried], tuple[Confusion | None]]:
        """The function may hold a project, which cannot be copied."""
        return Carried, (self.get(),)
