"""The small network that a round trains: features in, tag scores out."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from seqal.config import Config
from seqal.models.crf import CRF
from seqal.models.hardware import compute_type
from seqal.models.projection import QUANTUM
from seqal.runs import Runs
from seqal.tagset import TagSet


class Perturbation(Protocol):
    def features(self, features: Tensor) -> Tensor: ...

    def hidden(self, hidden: Tensor) -> Tensor: ...


class Head(nn.Module):
    """A hidden layer on each word, beside a convolution over it and its neighbours, under a CRF."""

    def __init__(self, width: int, tagset: TagSet, config: Config) -> None:
        super().__init__()
        self.tagset = tagset
        self._dtype = compute_type(config.hardware)
        hidden, context = config.head.hidden, config.head.context
        self._sizes = [hidden, context, context, context]
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            # One product serves the hidden layer and all three taps of the convolution.
            self.inner = nn.Linear(width, sum(self._sizes))
            self.outer = nn.Linear(hidden + context, len(tagset))
        self.crf = CRF(tagset)

    def forward(self, stored: Tensor, runs: Runs, noise: Perturbation | None = None) -> Tensor:
        """(words, width) features as the cache holds them, to (words, tags) emissions."""
        features = stored.to(self._dtype).mul_(QUANTUM)
        if noise:
            features = noise.features(features)
        weight, bias = self.inner.weight.to(self._dtype), self.inner.bias.to(self._dtype)
        own, left, middle, right = nn.functional.linear(features, weight, bias).split(
            self._sizes, 1
        )
        follows = torch.ones(len(features), 1, dtype=self._dtype)
        follows[runs.bounds[:-1]] = 0
        context = left.roll(1, 0) * follows + middle + (right * follows).roll(-1, 0)
        hidden = nn.functional.gelu(torch.cat([own, context], dim=1))
        if noise:
            hidden = noise.hidden(hidden)
        emissions: Tensor = self.outer(hidden.float())
        return emissions

    @torch.no_grad()
    def start_from(self, source: "Head") -> None:
        """Take a trained head's weights. Tags that it does not have keep their fresh ones."""
        self.inner.load_state_dict(source.inner.state_dict())
        shared = [tag for tag in self.tagset.tags if tag in source.tagset.index]
        mine = np.array([self.tagset.index[tag] for tag in shared], np.int64)
        theirs = np.array([source.tagset.index[tag] for tag in shared], np.int64)
        for name in ("outer.weight", "outer.bias", "crf.start_transitions", "crf.end_transitions"):
            self.get_parameter(name)[mine] = source.get_parameter(name)[theirs]
        self.crf.transitions[mine[:, None], mine] = source.crf.transitions[theirs[:, None], theirs]
