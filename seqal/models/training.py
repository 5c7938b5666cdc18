"""The training routine, for every encoder and decoder."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from seqal import progress
from seqal.annotations import Annotations
from seqal.config import Config, TrainingConfig
from seqal.corpus import Indices
from seqal.models.features import Features
from seqal.models.feeding import Course
from seqal.models.hardware import one_core
from seqal.models.network import Network, seeded
from seqal.models.noise import Noise
from seqal.models.techniques import terms_of
from seqal.models.techniques.covariate import repeats_by_odds
from seqal.models.techniques.term import Step

_WARM_UP = 0.1
_CHECKS = 5
_ADAMW: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


@dataclass(frozen=True)
class Lesson:
    """How one training differs from the plain one.

    `repeats` is how often each sentence is fed in a pass. `penalty` is added to the loss once a
    pass. With a `judge`, the weights that it scores highest along the way are kept. In the end
    the weights move only `reach` of the way from where they began. A plain lesson leaves out
    the techniques that the settings ask for, and a final one follows `[final]`.
    """

    step_share: float = 1
    reach: float = 1
    repeats: Indices | None = None
    penalty: Callable[[], Tensor] | None = None
    judge: Callable[[], float] | None = None
    is_plain: bool = False
    is_final: bool = False


def train(
    network: Network, features: Features, annotations: Annotations, config: Config, lesson: Lesson
) -> None:
    """Fit a network to the decoder's partial likelihood."""
    config = config.for_final_model if lesson.is_final else config
    taught, random = np.flatnonzero(annotations.taught), np.random.default_rng(config.seed)
    course = Course(network, features, annotations, config, random, Noise(random))
    repeats = lesson.repeats
    if config.training.target and not lesson.is_plain:
        repeats = repeats_by_odds(course) * (1 if repeats is None else repeats)
    feed = course.feed(features, taught, repeats)
    fed = len(features.units(taught).words) if lesson.penalty else 0
    steps = max(1, round(lesson.step_share * steps_for(len(taught), config)))
    checks = {steps * number // _CHECKS - 1 for number in range(2, _CHECKS + 1)}
    best: tuple[float, dict[str, Tensor]] | None = None
    first, numbers = _copy(network) if lesson.reach < 1 else None, count()

    def loss() -> Tensor:
        batch = next(feed)
        step = Step(batch, course.hidden(batch), next(numbers) / steps)
        total = course.loss(batch, step.hidden, annotations)
        for term in terms:
            total = total + term(step)
        return total + lesson.penalty() / fed if lesson.penalty else total

    with progress.task("Training", steps) as advance, seeded(config.seed):
        terms = [] if lesson.is_plain else terms_of(course)
        trained, is_small = nn.ModuleList([network, *terms]), config.model.encoder == "frozen"
        for step in descend(trained, loss, steps, config.training, is_small):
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
    module: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    settings: TrainingConfig,
    is_small: bool = False,
) -> Iterator[int]:
    """Take AdamW steps, and yield after each, at a rate that rises and then falls to zero.

    Small steps keep to one core. More gain little, and stall whenever another program wants one.
    """
    optimizer = _AdamW(module, settings)
    for step in range(steps):
        rising, falling = (step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)
        with torch.enable_grad(), one_core() if is_small else nullcontext():
            loss().backward()
            if settings.gradient_limit:
                nn.utils.clip_grad_norm_(module.parameters(), settings.gradient_limit)
            optimizer.step(min(rising, falling) / steps)
        yield step


def _copy(network: Network) -> dict[str, Tensor]:
    return {name: weights.clone() for name, weights in network.weights().items()}


class _AdamW:
    """On torch's function, since its class of this name takes a second to import the compiler."""

    def __init__(self, module: nn.Module, settings: TrainingConfig) -> None:
        self._decay = settings.weight_decay
        self._groups: dict[float, list[tuple[Tensor, ...]]] = {}
        for name, one in module.named_parameters():
            pretrained = "encoder.pretrained." in name
            rate = settings.pretrained_learning_rate if pretrained else settings.learning_rate
            if one.requires_grad:
                state = torch.zeros_like(one), torch.zeros_like(one), one.new_zeros(())
                self._groups.setdefault(rate, []).append((one, *state))

    @torch.no_grad()
    def step(self, share_of_rate: float) -> None:
        for rate, group in self._groups.items():
            if moved := [(one, one.grad, *state) for one, *state in group if one.grad is not None]:
                weights, gradients, means, squares, steps = map(list, zip(*moved, strict=True))
                adamw(
                    weights,
                    gradients,
                    means,
                    squares,
                    [],
                    steps,
                    lr=rate * share_of_rate,
                    weight_decay=self._decay,
                    **_ADAMW,
                )
                for one in weights:
                    one.grad = None
