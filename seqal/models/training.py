"""The training routine."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from seqal import progress
from seqal.annotations import Annotations
from seqal.config import Config, HeadConfig
from seqal.corpus import Indices
from seqal.models.features import Features
from seqal.models.hardware import compute_type
from seqal.models.head import Head
from seqal.runs import Runs, chunks

# Words fed on each side of the known ones. Those further off barely move the loss.
NEIGHBOURS = 2
_WARM_UP = 0.1
_BANK_SIZE = 2**20


def train(
    head: Head, features: Features, annotations: Annotations, config: Config, rate: float
) -> None:
    """AdamW on the CRF's partial likelihood, with a rate that rises and then falls to zero."""
    corpus, settings = annotations.corpus, config.training
    words = _near_known(annotations)
    features.encode(np.unique(corpus.sentence_of_word[words]))
    runs, stored = Runs.of_words(corpus, words), features.take(words)
    random = np.random.default_rng(config.seed)
    noise = Noise(config.head, compute_type(config.hardware), random)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=settings.weight_decay, fused=True)
    steps = settings.steps + annotations.words_labelled // settings.words_per_step
    batches = _batches(runs, settings.batch_words, random)
    with progress.task("Training", steps) as advance, torch.enable_grad():
        for step in range(steps):
            rising, falling = (step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)
            optimizer.param_groups[0]["lr"] = rate * min(rising, falling) / steps
            batch, rows = runs.take(next(batches))
            emissions = head(stored.index_select(0, torch.from_numpy(rows)), batch, noise)
            loss = head.crf.loss(emissions, batch, annotations.evidence(words[rows]))
            optimizer.zero_grad()
            (loss / len(rows)).backward()
            optimizer.step()
            advance(1)


class Noise:
    """Input noise and dropout, cut at random from banks: fresh draws cost more than a step."""

    def __init__(self, config: HeadConfig, dtype: torch.dtype, random: np.random.Generator) -> None:
        self._random = random
        normal, uniform = random.standard_normal(_BANK_SIZE, np.float32), random.random(_BANK_SIZE)
        self._shifts, self._feature_masks, self._hidden_masks = (
            torch.from_numpy(bank).to(dtype)
            for bank in (
                normal * config.input_noise,
                (uniform >= config.feature_dropout) / (1 - config.feature_dropout),
                (uniform >= config.dropout) / (1 - config.dropout),
            )
        )

    def features(self, features: Tensor) -> Tensor:
        features.add_(self._cut(self._shifts, features))
        return features.mul_(self._cut(self._feature_masks, features))

    def hidden(self, hidden: Tensor) -> Tensor:
        return hidden * self._cut(self._hidden_masks, hidden)

    def _cut(self, bank: Tensor, like: Tensor) -> Tensor:
        size = like.numel()
        if size >= len(bank):
            bank = bank.repeat(size // len(bank) + 1)
        start = int(self._random.integers(len(bank) - size))
        return bank[start : start + size].view_as(like)


def _near_known(annotations: Annotations) -> Indices:
    same_sentence = np.diff(annotations.corpus.sentence_of_word) == 0
    fed = annotations.known.copy()
    for _ in range(NEIGHBOURS):
        reached = fed.copy()
        fed[1:] |= reached[:-1] & same_sentence
        fed[:-1] |= reached[1:] & same_sentence
    return np.flatnonzero(fed)


def _batches(runs: Runs, size: int, random: np.random.Generator) -> Iterator[Indices]:
    """Shuffled runs without end, in even batches of about `size` words."""
    words = int(runs.bounds[-1])
    even_size = words // max(1, round(words / size)) + 1
    while True:
        order = random.permutation(len(runs))
        yield from (order[part] for part in chunks(runs.lengths[order], even_size))
