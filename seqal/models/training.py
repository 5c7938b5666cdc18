"""The training routine, for every encoder and decoder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from seqal import progress
from seqal.annotations import Annotations
from seqal.config import Config, TrainingConfig
from seqal.corpus import Indices
from seqal.models.denials import denial_loss
from seqal.models.features import Features
from seqal.models.network import Network, seeded
from seqal.models.noise import Noise
from seqal.runs import chunks

_WARM_UP = 0.1
_CHECKS = 5
# Batches are made of like-sized units from among this many batches' worth.
_SORTED_BATCHES = 16


@dataclass(frozen=True)
class Lesson:
    """How one training differs from the plain one.

    `repeats` is how often each sentence is fed in a pass. `penalty` is added to the loss once a
    pass. With a `judge`, the weights that it scores highest along the way are kept. In the end
    the weights move only `reach` of the way from where they began.
    """

    step_share: float = 1
    reach: float = 1
    repeats: Indices | None = None
    penalty: Callable[[], Tensor] | None = None
    judge: Callable[[], float] | None = None


def train(
    network: Network, features: Features, annotations: Annotations, config: Config, lesson: Lesson
) -> None:
    """Fit a network to the decoder's partial likelihood."""
    corpus, settings = annotations.corpus, config.training
    taught = np.flatnonzero(annotations.taught)
    features.encode(np.unique(corpus.sentence_of_word[taught]))
    units = features.units(taught)
    inputs, fed = features.take(units.words), np.arange(len(units.sizes))
    if lesson.repeats is not None:
        counts = np.maximum.reduceat(
            lesson.repeats[corpus.sentence_of_word[units.words]],
            units.runs.bounds[units.bounds[:-1]],
        )
        fed = np.repeat(fed, counts)
    random = np.random.default_rng(config.seed)
    noise = Noise(random)
    steps = max(1, round(lesson.step_share * steps_for(len(taught), config)))
    padded = config.model.encoder in ("bilstm", "finetuned") or config.model.decoder == "lstm"
    batches = _batches(fed, units.sizes, settings.batch_words, padded, random)
    checks = {steps * number // _CHECKS - 1 for number in range(2, _CHECKS + 1)}
    best: tuple[float, dict[str, Tensor]] | None = None
    first = _copy(network) if lesson.reach < 1 else None

    def loss() -> Tensor:
        runs, rows = units.take(next(batches))
        scores = network(inputs[rows], runs, noise)
        evidence = annotations.evidence(units.words[rows])
        total = network.decoder.loss(scores, runs, evidence)
        if annotations.denials:
            batch = scores, runs, evidence, units.words[rows]
            total = total + denial_loss(network.decoder, annotations, *batch, random)
        mean = total / len(rows)
        return mean + lesson.penalty() / len(inputs) if lesson.penalty else mean

    with progress.task("Training", steps) as advance, seeded(config.seed):
        for step in descend(network, loss, steps, settings):
            if lesson.judge and step in checks:
                score = lesson.judge()
                if best is None or score >= best[0]:
                    best = score, _copy(network)
            advance(1)
    if best:
        network.load_weights(best[1])
    if first:
        last = network.weights()
        network.load_weights({name: first[name].lerp(last[name], lesson.reach) for name in last})


def steps_for(words: int, config: Config) -> int:
    return config.training.steps + words // config.training.words_per_step


def descend(
    module: nn.Module, loss: Callable[[], Tensor], steps: int, settings: TrainingConfig
) -> Iterator[int]:
    """Take AdamW steps, and yield after each, at a rate that rises and then falls to zero."""
    optimizer = _optimizer(module, settings)
    for step in range(steps):
        rising, falling = (step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(rising, falling) / steps
        with torch.enable_grad():
            loss().backward()
        if settings.gradient_limit:
            nn.utils.clip_grad_norm_(module.parameters(), settings.gradient_limit)
        optimizer.step()
        optimizer.zero_grad()
        yield step


def _copy(network: Network) -> dict[str, Tensor]:
    return {name: weights.clone() for name, weights in network.weights().items()}


def _optimizer(module: nn.Module, settings: TrainingConfig) -> torch.optim.AdamW:
    groups: dict[float, list[Tensor]] = {}
    for name, parameter in module.named_parameters():
        pretrained = name.startswith("encoder.pretrained.")
        rate = settings.pretrained_learning_rate if pretrained else settings.learning_rate
        if parameter.requires_grad:
            groups.setdefault(rate, []).append(parameter)
    return torch.optim.AdamW(
        [{"params": parameters, "peak": rate} for rate, parameters in groups.items()],
        weight_decay=settings.weight_decay,
        fused=True,
    )


def _batches(
    units: Indices, sizes: Indices, size: int, padded: bool, random: np.random.Generator
) -> Iterator[Indices]:
    """Shuffled units without end, in even batches of about `size` words."""
    words = int(sizes[units].sum())
    even_size = words // max(1, round(words / size)) + 1
    while True:
        order = units[random.permutation(len(units))]
        if padded:
            stretches = np.cumsum(sizes[order]) // (_SORTED_BATCHES * size)
            # Up in one stretch and down in the next, so that no batch mixes the extremes.
            order = order[np.lexsort((sizes[order] * (-1) ** stretches, stretches))]
        parts = chunks(sizes[order], even_size)
        for part in random.permutation(len(parts)) if padded else range(len(parts)):
            yield order[parts[part]]
