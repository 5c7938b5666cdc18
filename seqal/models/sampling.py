"""Drawing models from an approximate posterior. On cached features only the head is drawn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from seqal.annotations import Annotations
from seqal.corpus import Indices
from seqal.models.features import Features
from seqal.models.kernels import Floats
from seqal.models.network import Network, seeded
from seqal.models.noise import Draw, Noise
from seqal.models.training import Lesson, train

if TYPE_CHECKING:
    from seqal.models.tagger import Tagger

# A sampled model's decoder scores for some words, and the network whose decoder reads them.
type Sample = tuple[Floats, Network]

_PRIOR_DEVIATION = 0.1
_FIRST_DEVIATION = 0.01
# The exact divergence of half a million weights would drown a few hundred answers.
_DIVERGENCE_WEIGHT = 1e-3


@dataclass(frozen=True)
class Drawing:
    """How some samples depart from the settings. `whole` drops the same units for every word."""

    count: int = 0
    whole: bool = False
    committee: bool = False


def sample(
    tagger: Tagger, features: Features, annotations: Annotations, words: Indices, drawing: Drawing
) -> Iterator[Sample]:
    settings = tagger.config.sampling
    if drawing.committee or settings.method in ("bagging", "boosting"):
        sampler, count = _ensemble, settings.committee
    else:
        sampler = _bayes_by_backprop if settings.method == "bayes-by-backprop" else _dropout
        count = drawing.count or settings.count
    return sampler(tagger, features, annotations, words, replace(drawing, count=count))


def _dropout(
    tagger: Tagger, features: Features, annotations: Annotations, words: Indices, drawing: Drawing
) -> Iterator[Sample]:
    """Score with the noise of training left on. BayesFormer's extra masks are in its encoder."""
    noise = Noise(np.random.default_rng(tagger.config.seed))
    for number in range(drawing.count):
        with seeded(tagger.config.seed + number):
            scores = tagger.network.score(features, words, Draw(noise) if drawing.whole else noise)
        yield scores, tagger.network


class _Gaussian(nn.Module):
    """Turns a weight into the mean of a Gaussian, and gives the latest draw from it."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.log_deviation = nn.Parameter(torch.full_like(weight, math.log(_FIRST_DEVIATION)))
        self.draw = torch.zeros_like(weight)

    def forward(self, mean: Tensor) -> Tensor:
        return mean + self.log_deviation.exp() * self.draw

    def divergence(self, mean: Tensor) -> Tensor:
        """From the prior, up to a constant."""
        spread = (mean**2 + (2 * self.log_deviation).exp()) / (2 * _PRIOR_DEVIATION**2)
        return (spread - self.log_deviation).sum()


def _bayes_by_backprop(
    tagger: Tagger, features: Features, annotations: Annotations, words: Indices, drawing: Drawing
) -> Iterator[Sample]:
    """Gaussian weights in every linear layer but a pretrained one, centred on the trained model."""
    config = tagger.config
    network = Network(tagger.featurizer, tagger.tagset, config)
    network.load_weights(tagger.network.weights())
    pairs = []
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear) and not name.startswith(("encoder.pretrained", "latent")):
            pairs.append((_Gaussian(layer.weight), layer.weight))
            parametrize.register_parametrization(layer, "weight", pairs[-1][0])
    noise = Noise(np.random.default_rng(config.seed))

    def draw(*_: object) -> None:
        for gaussian, mean in pairs:
            gaussian.draw = noise.shift(mean, 1)

    def penalty() -> Tensor:
        return _DIVERGENCE_WEIGHT * torch.stack([one.divergence(mean) for one, mean in pairs]).sum()

    if annotations.words_labelled:
        with network.encoder.register_forward_pre_hook(draw):
            train(network, features, annotations, config, Lesson(penalty=penalty, is_plain=True))
    for _ in range(drawing.count):
        draw()
        yield network.score(features, words), network


def _ensemble(
    tagger: Tagger, features: Features, annotations: Annotations, words: Indices, drawing: Drawing
) -> Iterator[Sample]:
    """Members trained on resampled sentences. Boosting draws those that earlier members missed."""
    corpus, config = annotations.corpus, tagger.config
    answered = annotations.answered
    if not len(answered):
        yield from _dropout(tagger, features, annotations, words, drawing)
        return
    random, weights = np.random.default_rng(config.seed), np.ones(len(answered))
    for number in range(drawing.count):
        repeats = np.zeros(len(corpus), np.int64)
        repeats[answered] = random.multinomial(len(answered), weights / weights.sum())
        own = config.model_copy(update={"seed": config.seed + number + 1})
        member = tagger.fit(features, annotations, own, tagger.source, Lesson(repeats=repeats))
        yield member.network.score(features, words), member.network
        if config.sampling.method == "boosting":
            seen = corpus.words_of(answered)
            path = member.posterior(features, answered).best_path
            wrong = seen[annotations.known[seen] & (path != annotations.tags[seen])]
            weights[np.isin(answered, corpus.sentence_of_word[wrong])] *= 2
