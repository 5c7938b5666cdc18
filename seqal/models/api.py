"""Training on a tagged corpus, and loading a saved model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqal.annotations import Annotations
from seqal.config import ConfigSource, load_config
from seqal.errors import InputError
from seqal.files import StrPath
from seqal.models.hub import pin_encoder
from seqal.models.network import fit_features
from seqal.models.tagger import Tagger
from seqal.tagged import TaggedCorpus


def load(path: StrPath) -> Tagger:
    """Load a model that `Tagger.save` or `seqal train` wrote."""
    return Tagger.load(path)


def train(
    tagged: TaggedCorpus,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    *,
    cache: StrPath | None = None,
) -> Tagger:
    """Train on a corpus whose tags may be partly unknown. `cache` keeps its features for reuse."""
    settled = load_config(config, settings)
    if not tagged.tagset.labels:
        raise InputError("the text has no labels to learn; give a tagged file, or its --tag-column")
    settled = pin_encoder(settled, tagged.corpus)
    features = fit_features(tagged.corpus, settled, Path(cache) if cache else None)
    return Tagger.fit(features, Annotations.from_tagged(tagged), settled)
