"""Training on a tagged corpus, and loading a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqal.annotations import Annotations
from seqal.config import ConfigSource, load_config
from seqal.errors import ConfigError, InputError
from seqal.files import StrPath
from seqal.formats.given import Text, as_tagged
from seqal.models.confusion import Carried
from seqal.models.holding_back import held_back_confusion, is_cheap, may_be_random
from seqal.models.hub import language_of, pin_encoder
from seqal.models.network import fit_features
from seqal.models.tagger import Tagger
from seqal.models.training import Lesson
from seqal.models.warm import trust_in
from seqal.tagged import TaggedCorpus
from seqal.tagset import TagSet, require_printable


def load(path: StrPath) -> Tagger:
    """Load a model that `Tagger.save` or `seqal train` wrote."""
    return Tagger.load(path)


def train(
    tagged: Text,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    *,
    cache: StrPath | None = None,
) -> Tagger:
    """Train on a corpus or data set, whose tags may be partly unknown. `cache` keeps features."""
    settled, tagged = load_config(config, settings), as_tagged(tagged)
    if not tagged.tagset.labels:
        raise InputError("the text has no labels to learn; give a tagged file, or its --tag-column")
    require_printable(tagged.tagset.labels)
    settled = pin_encoder(settled, tagged.corpus)
    features = fit_features(tagged.corpus, settled, Path(cache) if cache else None)
    annotations = Annotations.from_tagged(tagged)
    tagger = Tagger.fit(features, annotations, settled, lesson=Lesson(is_final=True))
    if is_cheap(settled) and may_be_random(tagged):
        confusion = held_back_confusion(tagger, features, annotations)
        tagger = replace(tagger, confusion=Carried(confusion))
    return replace(tagger, language=tagged.corpus.split_by or language_of(tagged.corpus))


def train_further(source: Tagger, tagged: TaggedCorpus, settings: Mapping[str, Any]) -> Tagger:
    """A copy of a model that has also learned from this corpus, and has any new labels of it."""
    tagged.require_tags(source.tagset.scheme, "the training text")
    # The files that it learned from before need not be on this machine.
    target = "" if source.config.target_file else source.config.training.target
    cleared = source.config.updated({"training": {"tasks": [], "target": target}})
    config = load_config(cleared, settings)
    if config.shape != source.config.shape:
        raise ConfigError(
            "the settings change the shape of the model that training starts from; "
            "remove those, or train a new model"
        )
    source.require_own_gazetteer(config)
    require_printable(set(tagged.tagset.labels) - set(source.tagset.labels))
    labels = tuple(dict.fromkeys(source.tagset.labels + tagged.tagset.labels))
    annotations = Annotations.from_tagged(tagged, TagSet(labels, source.tagset.scheme))
    lesson = Lesson(reach=trust_in(annotations))
    features = source.featurizer.features(tagged.corpus)
    return replace(
        Tagger.fit(features, annotations, config, source, lesson), language=source.language
    )
