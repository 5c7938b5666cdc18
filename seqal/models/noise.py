"""Input noise and dropout, for training and for sampling."""

import numpy as np
import torch
from torch import Tensor

_BANK_SIZE = 2**20


class Noise:
    """It is cut at random from banks, since fresh draws would cost more than a training step."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._normal = random.standard_normal(_BANK_SIZE, np.float32)
        self._uniform = random.random(_BANK_SIZE)
        self._banks: dict[tuple[str, float, torch.dtype], Tensor] = {}

    def shift(self, like: Tensor, deviation: float) -> Tensor:
        """Gaussian noise to add."""
        key = ("shift", deviation, like.dtype)
        if key not in self._banks:
            self._banks[key] = torch.from_numpy(self._normal * deviation).to(like.dtype)
        return self._cut(self._banks[key], like)

    def mask(self, like: Tensor, rate: float) -> Tensor:
        """A dropout mask to multiply by."""
        key = ("mask", rate, like.dtype)
        if key not in self._banks:
            self._banks[key] = torch.from_numpy((self._uniform >= rate) / (1 - rate)).to(like.dtype)
        return self._cut(self._banks[key], like)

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
