"""A model for bootstrapped EM to train."""

from dataclasses import replace
from pathlib import Path

from seqal.annotations import Annotations
from seqal.annotators.crowd.bootstrap import Teacher
from seqal.config import Config
from seqal.corpus import Corpus, Indices
from seqal.models.features import Features
from seqal.models.hub import pin_encoder
from seqal.models.kernels import Floats
from seqal.models.network import fit_features
from seqal.models.tagger import Tagger


def teacher_on(features: Features, config: Config, blind: Indices | None = None) -> Teacher:
    """It trains a new tagger on these features each time, and samples no `blind` sentence."""
    config = config.updated({"head.sizes": []})  # A search at each step of EM would cost too much.

    def teach(annotations: Annotations, sentences: Indices) -> Floats:
        if blind is not None:
            annotations = replace(annotations, held_out=blind)
        return Tagger.fit(features, annotations, config).posterior(features, sentences).marginals

    return teach


def teacher_for(corpus: Corpus, config: Config, cache: Path | None = None) -> Teacher:
    """It encodes the corpus once. `cache` keeps the features between runs."""
    config = pin_encoder(config, corpus)
    return teacher_on(fit_features(corpus, config, cache), config)
