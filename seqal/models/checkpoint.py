"""A Hugging Face token-classification checkpoint, read as a source of soft labels."""

import numpy as np
import torch
from safetensors import SafetensorError, safe_open

from seqal import progress
from seqal.config import Config
from seqal.corpus import Indices
from seqal.errors import ModelError
from seqal.models import hub
from seqal.models.cached import SHARD_WORDS
from seqal.models.hardware import compute_type, transformer_device
from seqal.models.kernels import Floats
from seqal.models.passages import Passages
from seqal.models.transformer import Transformer
from seqal.runs import chunks
from seqal.tagset import OUTSIDE, TagSet, to_iob2

# Under IOB1 an I- tag may start an entity, so it is weak evidence for B- too.
_STRAY_START = 0.05


@torch.no_grad()
def checkpoint_marginals(
    config: Config, tagset: TagSet, passages: Passages, chosen: Indices
) -> Floats:
    """(words, tags) for some passages. `config.encoder` is the checkpoint, at its top layer."""
    folder = hub.encoder_folder(config.encoder)
    device = transformer_device()
    transformer = Transformer(config.encoder, compute_type(config.hardware, device), device)
    try:
        with safe_open(folder / "model.safetensors", "pt") as file:
            weight, bias = (file.get_tensor(f"classifier.{n}").float() for n in ("weight", "bias"))
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"{config.encoder.name} has no classifier in a model.safetensors ({error}); load it "
            "with AutoModelForTokenClassification, and save it again with save_pretrained"
        ) from error
    parts = []
    with progress.task(
        "Reading the checkpoint's tags", int(passages.sizes[chosen].sum())
    ) as advance:
        for part in chunks(passages.sizes[chosen], SHARD_WORDS):
            states = transformer.encode([passages.text(one) for one in chosen[part]], True)
            parts.append((states.float() @ weight.T + bias).softmax(1).numpy())
            advance(len(states))
    return np.asarray(
        np.concatenate(parts) @ _as_tagset(hub.checkpoint_tags(config.encoder), tagset)
    )


def _as_tagset(tags: list[str], tagset: TagSet) -> Floats:
    """(checkpoint tags, tags): which of ours each of theirs allows."""
    allows = np.zeros((len(tags), len(tagset)), np.float32)
    for row, tag in enumerate(tags):
        if tagset.scheme == "plain" or tag == OUTSIDE:
            allows[row, tagset.index[tag]] = 1
            continue
        # After its own label a tag may continue an entity. Alone, it always starts one.
        label = tag[2:]
        allows[row, tagset.index[to_iob2([f"B-{label}", tag])[1]]] = 1
        if tag.startswith("I-"):
            allows[row, tagset.index[f"B-{label}"]] = _STRAY_START
    return allows
