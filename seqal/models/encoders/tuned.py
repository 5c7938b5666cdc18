"""A transformer whose own weights are trained."""

import copy
from itertools import pairwise
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqal.config import Config
from seqal.errors import ConfigError
from seqal.models.hardware import mixed_precision, transformer_device
from seqal.models.noise import Noise
from seqal.models.transformer import Transformer
from seqal.runs import Runs

_ATTENTION_INPUTS = {
    "query",
    "key",
    "value",
    "q_lin",
    "k_lin",
    "v_lin",
    "q_proj",
    "k_proj",
    "v_proj",
}
_BAYESFORMER_DROPOUT = 0.05


class TunedEncoder(nn.Module):
    """The embedding table stays as it is: it is a third of the weights, and gains little."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._hardware = config.hardware
        self.transformer = Transformer(config.encoder, torch.float32, transformer_device())
        self.pretrained = self.transformer.network = copy.deepcopy(self.transformer.network)
        self.pretrained.get_input_embeddings().requires_grad_(False)
        self.width = self.transformer.width
        # With a softmax it is transformers' own token classifier, which reads first subwords.
        self._first_subword = config.model.decoder == "softmax"
        if config.sampling.method == "bayesformer":
            _drop_attention_inputs(self.pretrained, config.encoder.name)

    @property
    def word_vectors(self) -> nn.Module:
        layer: nn.Module = self.pretrained.get_input_embeddings()
        return layer

    def forward(self, inputs: NDArray[Any], runs: Runs, noise: Noise | None) -> Tensor:
        passages: list[list[list[str]]] = []
        for start, end in pairwise(runs.bounds.tolist()):
            if inputs["opens_passage"][start]:
                passages.append([])
            passages[-1].append(inputs["word"][start:end].tolist())
        self.pretrained.train(noise is not None)
        with mixed_precision(self._hardware, self.pretrained.device):
            return self.transformer.encode(passages, self._first_subword)


def _drop_attention_inputs(network: nn.Module, name: str) -> None:
    """BayesFormer: beside the embeddings' dropout, a mask of its own for query, key and value."""
    layers = [
        layer for path, layer in network.named_modules() if path.split(".")[-1] in _ATTENTION_INPUTS
    ]
    if not layers:
        raise ConfigError(
            f"{name} has no separate query, key and value layers; set sampling.method to dropout"
        )
    for layer in layers:
        layer.register_forward_pre_hook(
            lambda own, given: nn.functional.dropout(given[0], _BAYESFORMER_DROPOUT, own.training)
        )
