"""Training on a random part of a corpus's labels, with features that all seeds share."""

from pathlib import Path
from typing import Any

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config, load_config
from seqal.corpus import Indices, expand
from seqal.models.features import Features
from seqal.models.hub import pin_encoder
from seqal.models.network import fit_features
from seqal.tagged import TaggedCorpus


def training_features(
    train: TaggedCorpus, settings: dict[str, Any], cache: Path
) -> tuple[Config, Features]:
    config = pin_encoder(load_config(settings=settings), train.corpus)
    return config, fit_features(train.corpus, config, cache)


def random_labels(
    train: TaggedCorpus, bounds: Indices, words: int, random: np.random.Generator
) -> Annotations:
    """The tags of about this many words, in random groups of sentences with these bounds."""
    order = random.permutation(len(bounds) - 1)
    sizes = np.diff(train.corpus.sentence_bounds[bounds])
    rest = order[np.searchsorted(np.cumsum(sizes[order]), words) + 1 :]
    return Annotations.from_tagged(train).without(expand(bounds[rest], bounds[rest + 1]))
