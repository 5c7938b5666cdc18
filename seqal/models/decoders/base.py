"""What decoders have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from seqal.corpus import Indices
from seqal.errors import ConfigError
from seqal.models.kernels import Doubles, Floats
from seqal.runs import Runs
from seqal.tagset import TagSet

# A tag that a trained decoder has not met starts this far behind, so as not to disturb the rest.
_NEW_TAG_BIAS = -3.0
ENTROPY_PATHS = 8


class Inference(NamedTuple):
    marginals: Floats  # (words, tags)
    best_path: Indices  # (words,)
    best_log_probability: Doubles  # (runs,)


class Decoder(nn.Module, ABC):
    """`forward` gives each word's scores, which are all that `loss` and `infer` need of it.

    `evidence` is (words, tags), as `Annotations.evidence` gives it.
    """

    # For each parameter that has an entry for each tag, the axes along which it does.
    tag_axes: dict[str, tuple[int, ...]]

    def __init__(self, inputs: int, tagset: TagSet) -> None:
        super().__init__()
        self.tagset = tagset
        self.output = nn.Linear(inputs, len(tagset))
        self.tag_axes = {"output.weight": (0,), "output.bias": (0,)}

    @abstractmethod
    def loss(self, scores: Tensor, runs: Runs, evidence: Floats) -> Tensor: ...

    @abstractmethod
    def infer(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Inference: ...

    @abstractmethod
    def best_log_probabilities(
        self, scores: Floats, runs: Runs, evidence: Floats | None, count: int
    ) -> Doubles:
        """(runs, count): those of the likeliest paths, in falling order."""

    def path_entropy(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        """(runs,): by default, over the few best paths."""
        best = torch.from_numpy(self.best_log_probabilities(scores, runs, evidence, ENTROPY_PATHS))
        return np.asarray(torch.special.entr(best.softmax(1)).sum(1))

    def continuations(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        """(words, tags): given a word's tag, the chance that the next word continues its entity."""
        raise ConfigError("this needs exact marginals; set model.decoder to crf or softmax")

    @torch.no_grad()
    def start_from(self, source: Decoder) -> None:
        """Take a trained decoder's weights, matching tags by name."""
        shared = [tag for tag in self.tagset.tags if tag in source.tagset.index]
        mine = np.array([self.tagset.index[tag] for tag in shared], np.int64)
        theirs = np.array([source.tagset.index[tag] for tag in shared], np.int64)
        self.output.weight.zero_()
        self.output.bias.fill_(_NEW_TAG_BIAS)
        for name, parameter in self.named_parameters():
            axes = len(self.tag_axes.get(name, ()))
            given = source.get_parameter(name)
            parameter[np.ix_(*[mine] * axes)] = given[np.ix_(*[theirs] * axes)]


def pointwise_loss(logits: Tensor, evidence: Floats) -> Tensor:
    """Minus the log of the allowed tags' mass at each word (Neubig et al. 2011), summed."""
    allowed = logits + torch.from_numpy(evidence).log()
    return (logits.logsumexp(1) - allowed.logsumexp(1)).sum()
