"""The layers of BERT and its kin in eight-bit integers, on rows packed with no padding."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqal.models import int8_kernels as kernels
from seqal.models.kernels import Floats

_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
# Without VNNI, a processor's sum of two byte products overflows on larger weights.
_LARGEST_WEIGHT = 63
# oneDNN compiles a product for each number of rows, so they come in a few sizes.
_ROW_STEP = 16

# A few dimensions of these models are far larger than the rest, whatever the text. Any will do
# to find them, but changing this one changes every stored model's features.
CALIBRATION_TEXT = (
    "On 12 March, Maria Okafor (41) of the World Health Organization told reporters in São Paulo "
    'that "low doses of aspirin" had cut strokes by 3.5%. lol i can\'t believe they won again :) '
    "SHARES FALL AS TALKS END - El gobierno anunció ayer que la empresa abrirá dos fábricas. "
    "Die Stadt liegt am Rhein. Город стоит на реке. The results, which were published last week, "
    "suggest that nobody had asked why it should be so; but what would you have done?"
)


def supports(described: dict[str, Any]) -> bool:
    """Whether an encoder with this config.json has the layers that are written here."""
    is_plain = described.get("hidden_act") == "gelu" and not described.get("is_decoder")
    return is_plain and described.get("model_type") in _FAMILY


class Int8Network:
    """`example` is the subwords of `CALIBRATION_TEXT`. Attention is computed in `dtype`."""

    @torch.no_grad()
    def __init__(self, network: Any, example: list[int], dtype: torch.dtype) -> None:
        self._embeddings = network.embeddings
        # RoBERTa counts positions from just past its padding mark.
        self._first_position = getattr(network.embeddings, "padding_idx", -1) + 1
        seen: dict[nn.Module, Tensor] = {}
        linears = [one for one in network.encoder.modules() if isinstance(one, nn.Linear)]
        hooks = [
            one.register_forward_pre_hook(lambda own, given: seen.update({own: given[0][0]}))
            for one in linears
        ]
        network(torch.tensor([example]))
        for hook in hooks:
            hook.remove()
        heads = network.config.num_attention_heads
        self._layers = [_Layer(one, seen, heads, dtype) for one in network.encoder.layer]

    @torch.no_grad()
    def __call__(self, rows: Sequence[list[int]], layers: Sequence[int]) -> list[Tensor]:
        """These layers' states for the rows, end to end. Rows of one length should be adjacent."""
        lengths = [len(row) for row in rows]
        spare = [0] * (-sum(lengths) % _ROW_STEP)
        ids = torch.from_numpy(np.concatenate([*rows, spare]).astype(np.int64))
        positions = np.concatenate([*map(np.arange, lengths), spare]).astype(np.int64)
        embedded = self._embeddings(
            input_ids=ids[None],
            token_type_ids=torch.zeros_like(ids)[None],
            position_ids=torch.from_numpy(positions + self._first_position)[None],
        )
        shapes = [(len(list(same)), length) for length, same in groupby(lengths)]
        states = [embedded[0].numpy()]
        for layer in self._layers:
            states.append(layer(states[-1], shapes))
        return [torch.from_numpy(states[layer][: sum(lengths)]) for layer in layers]


class _Linear:
    """Part of each input dimension's scale moves into the weights, as in SmoothQuant."""

    def __init__(self, parts: Sequence[Any], inputs: Tensor) -> None:
        weight = torch.cat([part.weight for part in parts])
        centre = inputs.mean(0)
        reach = (inputs - centre).abs().amax(0).clamp(min=1e-4)
        # Only the outliers are brought in: the rest differ from text to text.
        gain = (reach.quantile(0.95) / reach).clamp(max=1).sqrt()
        bias = torch.cat([part.bias for part in parts]) + weight @ centre
        weight /= gain
        self._scales = weight.abs().amax(1).clamp(min=1e-8) / _LARGEST_WEIGHT
        whole = weight.div_(self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._terms = (whole.sum(1) * self._scales).numpy(), bias.numpy()
        self.levelling = centre.numpy(), gain.numpy()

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
    def __init__(
        self, layer: Any, seen: dict[nn.Module, Tensor], heads: int, dtype: torch.dtype
    ) -> None:
        def linear(*parts: nn.Module) -> _Linear:
            return _Linear(parts, seen[parts[0]])

        attention, self._heads, self._dtype = layer.attention, heads, dtype
        self._into_attention = linear(
            attention.self.query, attention.self.key, attention.self.value
        )
        self._from_attention = linear(attention.output.dense)
        self._up, self._down = linear(layer.intermediate.dense), linear(layer.output.dense)
        self._norms = [
            (norm.weight.numpy(force=True), norm.bias.numpy(force=True), norm.eps)
            for norm in (attention.output.LayerNorm, layer.output.LayerNorm)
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
