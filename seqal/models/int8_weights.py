"""An encoder's weights in eight bits. A hub encoder's are stored, as they then load far faster."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from seqal.config import EncoderConfig
from seqal.files import staged
from seqal.models.features import pack, unpack
from seqal.models.hardware import CPU, one_core
from seqal.models.pretrained import load_network, load_tokenizer
from seqal.models.saving import Tensors, by_part, flattened

type Weights = dict[str, Tensor]

# Without VNNI, a processor's sum of two byte products overflows on larger weights.
_LARGEST_WEIGHT = 63

# A few dimensions of these models are far larger than the rest, whatever the text. Any will do
# to find them, but changing this one changes every stored model's features.
_CALIBRATION_TEXT = (
    "On 12 March, Maria Okafor (41) of the World Health Organization told reporters in São Paulo "
    'that "low doses of aspirin" had cut strokes by 3.5%. lol i can\'t believe they won again :) '
    "SHARES FALL AS TALKS END - El gobierno anunció ayer que la empresa abrirá dos fábricas. "
    "Die Stadt liegt am Rhein. Город стоит на реке. The results, which were published last week, "
    "suggest that nobody had asked why it should be so; but what would you have done?"
)


def weights_of(config: EncoderConfig) -> Tensors:
    example = load_tokenizer(config)(_CALIBRATION_TEXT)["input_ids"]
    # A folder may have learned from private text.
    if config.is_local:
        return _quantized(config, example)
    from huggingface_hub import constants

    name = f"{config.revision}-{max(config.layers)}.safetensors"
    path = Path(constants.HF_ASSETS_CACHE, "seqal", name)
    recipe = hashlib.sha256(Path(__file__).read_bytes() + repr(example).encode()).hexdigest()
    with suppress(OSError, SafetensorError):
        flat = safetensors.torch.load_file(path)
        if unpack(flat.pop("recipe")) == recipe:
            return by_part(flat)
    weights = _quantized(config, example)
    # A full or read-only disk costs only time.
    with suppress(OSError, SafetensorError), staged(path) as draft:
        safetensors.torch.save_file(flattened(weights) | {"recipe": pack(recipe)}, draft)
    return weights


@torch.no_grad()
def _quantized(config: EncoderConfig, example: list[int]) -> Tensors:
    network = load_network(config, torch.float32, CPU)
    with one_core():  # Or the number of cores would change the rounding.
        return _calibrated(network, example)


def _calibrated(network: Any, example: list[int]) -> Tensors:
    seen = _inputs_of_linears(network, example[: network.config.max_position_embeddings - 2])
    embeddings = network.embeddings
    # RoBERTa counts positions from just past its padding mark.
    positions = embeddings.position_embeddings.weight[getattr(embeddings, "padding_idx", -1) + 1 :]
    parts = {
        "embeddings": {
            "words": embeddings.word_embeddings.weight.half(),
            "segment": embeddings.token_type_embeddings.weight[0].clone(),
            "positions": positions.clone(),
            **embeddings.LayerNorm.state_dict(),
        }
    }
    for number, layer in enumerate(network.encoder.layer):
        attention = layer.attention
        linears = {
            "into_attention": (attention.self.query, attention.self.key, attention.self.value),
            "from_attention": (attention.output.dense,),
            "up": (layer.intermediate.dense,),
            "down": (layer.output.dense,),
        }
        parts |= {f"{name}{number}": _linear(own, seen[own[0]]) for name, own in linears.items()}
        parts[f"attention_norm{number}"] = attention.output.LayerNorm.state_dict()
        parts[f"output_norm{number}"] = layer.output.LayerNorm.state_dict()
    return parts


def _inputs_of_linears(network: Any, example: list[int]) -> dict[nn.Module, Tensor]:
    seen: dict[nn.Module, Tensor] = {}
    hooks = [
        one.register_forward_pre_hook(lambda own, given: seen.update({own: given[0][0]}))
        for one in network.encoder.modules()
        if isinstance(one, nn.Linear)
    ]
    network(torch.tensor([example]))
    for hook in hooks:
        hook.remove()
    return seen


def _linear(parts: Sequence[Any], inputs: Tensor) -> Weights:
    """Part of each input dimension's scale moves into the weights, as in SmoothQuant."""
    weight = torch.cat([part.weight for part in parts])
    centre = inputs.mean(0)
    reach = (inputs - centre).abs().amax(0).clamp(min=1e-4)
    # Only the outliers are brought in: the rest differ from text to text.
    gain = (reach.quantile(0.95) / reach).clamp(max=1).sqrt()
    bias = torch.cat([part.bias for part in parts]) + weight @ centre
    weight /= gain
    scales = weight.abs().amax(1).clamp(min=1e-8) / _LARGEST_WEIGHT
    whole = weight.div_(scales[:, None]).round_()
    return {
        "whole": whole.to(torch.int8),
        "scales": scales,
        "sums": whole.sum(1) * scales,
        "bias": bias,
        "centre": centre,
        "gain": gain,
    }
