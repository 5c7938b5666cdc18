"""The small head that a round trains on a frozen transformer's cached features."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqal.config import Config
from seqal.models.hardware import compute_type
from seqal.models.noise import Noise, dropout
from seqal.models.projection import QUANTUM
from seqal.runs import Runs


class Head(nn.Module):
    """A hidden layer on each word, beside a convolution over it and its two neighbours."""

    def __init__(self, features: int, config: Config) -> None:
        super().__init__()
        self._settings, self._dtype = config.head, compute_type(config.hardware)
        hidden, context = config.head.hidden, config.head.context
        self.width = hidden + context
        # One product serves the hidden layer and all three taps of the convolution.
        self._sizes = [hidden, context, context, context]
        self.word_vectors = nn.Identity()  # Where adversarial training hooks in.
        self.inner = nn.Linear(features, sum(self._sizes))

    def forward(self, stored: NDArray[np.int8], runs: Runs, noise: Noise | None) -> Tensor:
        features = torch.from_numpy(stored).to(self._dtype)
        if noise:
            shift = noise.shift(features, self._settings.input_noise)
            mask = noise.mask(features, self._settings.feature_dropout)
            torch.addcmul(shift, features, mask, value=QUANTUM, out=features)
        else:
            features.mul_(QUANTUM)
        weight, bias = self.inner.weight.to(self._dtype), self.inner.bias.to(self._dtype)
        products = nn.functional.linear(self.word_vectors(features), weight, bias)
        own, left, middle, right = products.split(self._sizes, 1)
        follows = torch.ones(len(features), 1, dtype=self._dtype)
        follows[runs.bounds[:-1]] = 0
        context = left.roll(1, 0) * follows + middle + (right * follows).roll(-1, 0)
        hidden = nn.functional.gelu(torch.cat([own, context], dim=1))
        return dropout(hidden, self._settings.dropout, noise)
