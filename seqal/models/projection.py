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
    def fit(cls, vectors: Tensor, dimensions: int) -> "Projection":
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
        axes, result = self.axes.to(vectors.dtype), torch.empty(len(vectors), self.axes.shape[1])
        for part, out in zip(*map(_in_parts, (vectors, result)), strict=True):
            projected = (part - self.mean).to(axes.dtype) @ axes
            out.copy_(torch.nn.functional.rms_norm(projected.float(), projected.shape[1:]))
        return result


def quantize(features: Tensor) -> Tensor:
    steps = ((part / QUANTUM).round_().clamp_(-127, 127) for part in _in_parts(features))
    return torch.cat([part.to(torch.int8) for part in steps])


def _in_parts(rows: Tensor) -> tuple[Tensor, ...]:
    parts: tuple[Tensor, ...] = rows.split(_ROWS_AT_ONCE)
    return parts
