"""The layers of BERT and its kin in eight-bit integers, on rows packed with no padding."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqal.config import Config, EncoderConfig
from seqal.models import int8_kernels as kernels
from seqal.models.hardware import transformer_device, uses_int8
from seqal.models.hub import description_in, encoder_folder
from seqal.models.int8_weights import Weights, weights_of
from seqal.models.kernels import Floats
from seqal.models.pretrained import load_description
from seqal.models.saving import Tensors

_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
# oneDNN compiles a product for each number of rows, so they come in a few sizes.
_ROW_STEP = 16


def runs_in_int8(config: Config) -> bool:
    """Whether this machine can, the settings allow it, and the encoder has these layers."""
    if not uses_int8(config.hardware, transformer_device()):
        return False
    described = description_in(encoder_folder(config.encoder))
    is_plain = described.get("hidden_act") == "gelu" and not described.get("is_decoder")
    return is_plain and described.get("model_type") in _FAMILY


@lru_cache(maxsize=1)
def load_int8(config: EncoderConfig, dtype: torch.dtype) -> Int8Network:
    return Int8Network(load_description(config), weights_of(config), dtype)


class Int8Network:
    """Attention is computed in `dtype`."""

    def __init__(self, described: Any, weights: Tensors, dtype: torch.dtype) -> None:
        self._embeddings, self._epsilon = weights["embeddings"], described.layer_norm_eps
        self._layers = [
            _Layer(described, weights, number, dtype)
            for number in range(described.num_hidden_layers)
        ]

    @torch.no_grad()
    def __call__(self, rows: Sequence[list[int]], layers: Sequence[int]) -> list[Tensor]:
        """These layers' states for the rows, end to end. Rows of one length should be adjacent."""
        lengths = [len(row) for row in rows]
        spare = [0] * (-sum(lengths) % _ROW_STEP)
        ids = np.concatenate([*rows, spare]).astype(np.int64)
        positions = np.concatenate([*map(np.arange, lengths), spare]).astype(np.int64)
        shapes = [(len(list(same)), length) for length, same in groupby(lengths)]
        states = [self._embed(torch.from_numpy(ids), torch.from_numpy(positions))]
        for layer in self._layers:
            states.append(layer(states[-1], shapes))
        return [torch.from_numpy(states[layer][: sum(lengths)]) for layer in layers]

    def _embed(self, ids: Tensor, positions: Tensor) -> Floats:
        own = self._embeddings
        summed = functional.embedding(ids, own["words"]) + own["segment"]
        summed += functional.embedding(positions, own["positions"])
        norm = own["weight"], own["bias"], self._epsilon
        return functional.layer_norm(summed, summed.shape[1:], *norm).numpy()


class _Linear:
    def __init__(self, weights: Weights) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(weights["whole"], None)
        self._scales = weights["scales"]
        self._zeros = torch.zeros(len(self._scales), dtype=torch.int64)
        self._terms = weights["sums"].numpy(), weights["bias"].numpy()
        self.levelling = weights["centre"].numpy(), weights["gain"].numpy()

    def __call__(self, values: Floats) -> kernels.Product:
        return self.times(kernels.quantize(values, *self.levelling))

    def times(self, rows: kernels.Rows) -> kernels.Product:
        unscaled, weights = (1.0, 0), (self._packed, self._scales, self._zeros)
        raw = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(rows.bytes),
            *unscaled,
            *weights,
            None,
            *unscaled,
            torch.float32,
            "none",
            [],
            "",
        )
        return kernels.Product(raw.numpy(), rows.low, rows.step, *self._terms)


class _Layer:
    def __init__(self, described: Any, weights: Tensors, number: int, dtype: torch.dtype) -> None:
        self._heads, self._dtype = described.num_attention_heads, dtype
        self._into_attention, self._from_attention, self._up, self._down = (
            _Linear(weights[f"{name}{number}"])
            for name in ("into_attention", "from_attention", "up", "down")
        )
        self._norms = [
            (norm["weight"].numpy(), norm["bias"].numpy(), described.layer_norm_eps)
            for norm in (weights[f"attention_norm{number}"], weights[f"output_norm{number}"])
        ]

    def __call__(self, states: Floats, shapes: list[tuple[int, int]]) -> Floats:
        attended = self._from_attention(self._attend(states, shapes))
        states = kernels.add_and_normalize(attended, states, *self._norms[0])
        inner = kernels.activate(self._up(states), *self._down.levelling)
        result: Floats = kernels.add_and_normalize(self._down.times(inner), states, *self._norms[1])
        return result

    def _attend(self, states: Floats, shapes: list[tuple[int, int]]) -> Floats:
        """`shapes` is how many rows in turn have each length."""
        joined, attended, first = self._into_attention(states), torch.zeros(states.shape), 0
        width = states.shape[1] // self._heads
        for count, length in shapes:
            heads = torch.empty(3, count, self._heads, length, width, dtype=self._dtype)
            kernels.split_heads(joined, first, _bits(heads))
            # On a processor, and at these lengths, this is far faster than torch's fused attention.
            weights = heads[0] @ heads[1].mT
            kernels.softmax(_bits(weights).reshape(-1, length), width**-0.5)
            rows = attended[first : (first := first + count * length)]
            rows.view(count, length, -1, width).copy_((weights @ heads[2]).transpose(1, 2))
        return attended.numpy()


def _bits(values: Tensor) -> kernels.Bits:
    return values.view(torch.int16 if values.itemsize == 2 else torch.int32).numpy()
