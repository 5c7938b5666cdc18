"""Input noise and dropout, for training and for sampling."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

_BANK_SIZE = 2**20
_BANKS = 16


@lru_cache(maxsize=_BANKS)
@torch.inference_mode(False)
def _shifts(deviation: float, dtype: torch.dtype) -> Tensor:
    normal = np.random.default_rng(0).standard_normal(_BANK_SIZE, np.float32)
    return torch.from_numpy(normal * deviation).to(dtype)


@lru_cache(maxsize=_BANKS)
@torch.inference_mode(False)
def _masks(rate: float, dtype: torch.dtype) -> Tensor:
    kept = np.random.default_rng(1).random(_BANK_SIZE, np.float32) >= rate
    return torch.from_numpy(kept).to(dtype) / (1 - rate)


class Noise:
    """It is cut at random from banks, since fresh draws would cost more than a training step."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random

    def shift(self, like: Tensor, deviation: float) -> Tensor:
        """Gaussian noise to add."""
        return self._cut(_shifts(deviation, like.dtype), like)

    def mask(self, like: Tensor, rate: float) -> Tensor:
        """A dropout mask to multiply by."""
        return self._cut(_masks(rate, like.dtype), like)

    def _cut(self, bank: Tensor, like: Tensor) -> Tensor:
        size = like.numel()
        if size >= len(bank):
            bank = bank.repeat(size // len(bank) + 1)
        start = int(self._random.integers(len(bank) - size))
        return bank[start : start + size].view(like.shape)


class Draw(Noise):
    """The same noise for every word, so that it makes one model, and not one for each word."""

    def __init__(self, noise: Noise) -> None:
        vars(self).update(vars(noise))
        self._rows: dict[tuple[int, int], Tensor] = {}

    def _cut(self, bank: Tensor, like: Tensor) -> Tensor:
        key = id(bank), like.shape[-1]
        if key not in self._rows:
            self._rows[key] = super()._cut(bank, like[:1])
        return self._rows[key]


def dropout(values: Tensor, rate: float, noise: Noise | None) -> Tensor:
    return values * noise.mask(values, rate) if noise else values
