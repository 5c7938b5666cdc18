"""A Hugging Face token-classification checkpoint, read as a source of soft labels."""

from functools import partial
from itertools import batched, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqal import progress
from seqal.config import Config
from seqal.corpus import Indices, bounds_of
from seqal.models import hub
from seqal.models.cached import SHARD_WORDS
from seqal.models.hardware import compute_type, transformer_device
from seqal.models.kernels import Floats
from seqal.models.passages import Passages
from seqal.models.pretrained import load_classifier, load_tokenizer
from seqal.models.windows import WindowReader
from seqal.runs import chunks
from seqal.tagset import OUTSIDE, TagSet, to_iob2

# Under IOB1 an I- tag may start an entity, so it is weak evidence for B- too.
_STRAY_START = 0.05
_BATCH_SUBWORDS = 2048


@torch.no_grad()
def checkpoint_marginals(
    config: Config, tagset: TagSet, passages: Passages, chosen: Indices
) -> Floats:
    """(words, tags) for some passages: the checkpoint's own output at each first subword."""
    device = transformer_device()
    network = load_classifier(config.encoder, compute_type(config.hardware, device), device)
    reader = WindowReader(config.encoder, load_tokenizer(config.encoder), network.config)
    parts = []
    with progress.task(
        "Reading the checkpoint's tags", int(passages.sizes[chosen].sum())
    ) as advance:
        for part in chunks(passages.sizes[chosen], SHARD_WORDS):
            texts = [passages.text(one) for one in chosen[part]]
            logits = reader.read(texts, partial(_logits, network), first_subword=True)
            parts.append(logits.softmax(1).numpy())
            advance(len(logits))
    return np.asarray(
        np.concatenate(parts) @ _as_tagset(hub.checkpoint_tags(config.encoder), tagset)
    )


def _logits(network: Any, rows: list[list[int]]) -> tuple[Tensor, Indices]:
    """A batch has rows of one length, since padding changes the output of some architectures."""
    outputs = [
        network(input_ids=torch.tensor(batch, device=network.device)).logits.flatten(0, 1)
        for length, alike in groupby(rows, len)
        for batch in batched(alike, max(1, _BATCH_SUBWORDS // length), strict=False)
    ]
    return torch.cat(outputs).float().cpu(), bounds_of(map(len, rows))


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
