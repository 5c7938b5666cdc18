"""Shrinking an encoder's vectors to their principal axes, one byte each."""

from dataclasses import dataclass

import torch
from torch import Tensor

# This step is far below the noise added in training, and 127 of them cover the top axes.
QUANTUM = 1 / 6

# As if this many words had been seen with no structure at all. It keeps a tiny sample sane.
_PRIOR_WORDS = 100
# Few enough to stay in the processor's cache.
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Tensor
    axes: Tensor

    @classmethod
    def fit(cls, vectors: Tensor, dimensions: int) -> Projection:
        """Standardise each dimension, and take the top principal axes."""
        count, width = vectors.shape
        mean = vectors.mean(0, dtype=torch.float32)
        scatter = torch.zeros(width, width)
        for part in vectors.split(4096):
            centred = (part - mean).to(vectors.dtype)
            scatter += centred.T @ centred
        typical = (scatter.diagonal().median() / count).clamp(min=0.01)
        covariance = (scatter + _PRIOR_WORDS * typical * torch.eye(width)) / (count + _PRIOR_WORDS)
        spread = covariance.diagonal().sqrt()
        _, axes = torch.linalg.eigh(covariance / spread / spread[:, None])
        return cls(mean, (axes.flip(1)[:, :dimensions] / spread[:, None]).contiguous())

    def __call__(self, vectors: Tensor) -> Tensor:
        """Each word's coordinates, scaled to a mean square of one."""
        axes = self.axes.to(vectors.dtype)
        parts = vectors.split(_ROWS_AT_ONCE)
        projected = torch.cat([(part - self.mean).to(axes.dtype) @ axes for part in parts])
        return torch.nn.functional.rms_norm(projected.float(), projected.shape[1:])


def quantize(features: Tensor) -> Tensor:
    return (features / QUANTUM).round_().clamp_(-127, 127).to(torch.int8)
