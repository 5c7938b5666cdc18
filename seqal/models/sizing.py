"""Choosing the head's size by cross-validation on the answers."""

import numpy as np
import torch
from torch import Tensor

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.models.features import Features
from seqal.models.network import Network
from seqal.models.training import Lesson, train
from seqal.runs import Runs

_FOLDS = 3


def with_best_size(features: Features, annotations: Annotations, config: Config) -> Config:
    """The settings with the one of `head.sizes` that makes held-out answers likeliest."""
    if not config.head.sizes:
        return config
    corpus, answered = annotations.corpus, annotations.answered
    # A passage's sentences share names, so they stay together.
    passages, numbers = np.unique(features.passages.of_sentence[answered], return_inverse=True)
    if len(passages) < _FOLDS:
        return _sized(config, config.head.hidden)

    def held_out_loss(sized: Config) -> float:
        total = 0.0
        for fold in range(_FOLDS):
            held = answered[numbers % _FOLDS == fold]
            network = Network(features.featurizer, annotations.tagset, sized)
            train(network, features, annotations.without(held), sized, Lesson(is_plain=True))
            words = corpus.words_of(held)
            scores = torch.from_numpy(network.score(features, words))
            runs = Runs.of_sentences(np.diff(corpus.sentence_bounds)[held])
            total += network.decoder.loss(scores, runs, annotations.evidence(words)).item()
        return total

    return min((_sized(config, size) for size in config.head.sizes), key=held_out_loss)


def with_size_of(weights: dict[str, Tensor], config: Config) -> Config:
    """The settings with the size that was chosen for these weights."""
    if not config.head.sizes:
        return config
    hidden = len(weights["encoder.inner.bias"]) - 3 * config.head.context
    return _sized(config, hidden)


def _sized(config: Config, hidden: int) -> Config:
    """With no `sizes` left, a model trained under a fitted one's settings does not search again."""
    return config.updated({"head": {"hidden": hidden, "sizes": []}})
