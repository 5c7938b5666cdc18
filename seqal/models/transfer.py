"""Making, from a warm start's source, the model that each of a project's rounds begins with."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.models.checkpoint import checkpoint_marginals
from seqal.models.kernels import Floats
from seqal.models.network import Network, fit_features
from seqal.models.passages import Passages, comes_in_documents
from seqal.models.sources import Source
from seqal.models.tagger import Tagger
from seqal.models.teaching import sample_sentences
from seqal.tagset import OUTSIDE, TagSet, label_of

DISTILLED_WORDS = 20_000


def starting_model(
    source: Source, tagset: TagSet, config: Config, pool: Corpus, cache: Path | None
) -> Tagger:
    """The source itself under the project's label names, where it has the same shape and labels.

    Any other source tags a sample of the pool, and a model of the project's shape learns from that.
    """
    names, alike = source.matched(tagset), None
    if source.folder is None:
        passages = Passages(pool, comes_in_documents(pool))
        chosen = passages.sample(DISTILLED_WORDS)
        sentences = passages.sentences(chosen)
        marginals = checkpoint_marginals(source.config, source.tagset, passages, chosen)
    else:
        teacher = Tagger.load(source.folder)
        if teacher.config.shape == config.shape:
            alike = _renamed(teacher, names, config)
            if len(set(names.values()) & set(tagset.labels)) == len(teacher.tagset.labels):
                return alike
        taught = teacher.featurizer.features(pool, cache)
        sentences = sample_sentences(taught, DISTILLED_WORDS)
        marginals = teacher.posterior(taught, sentences).marginals

    soft = pool.words_of(sentences), marginals @ _translation(source.tagset, tagset, names)
    annotations = replace(Annotations.empty(pool, tagset), soft=soft)
    features = (
        alike.featurizer.features(pool, cache) if alike else fit_features(pool, config, cache)
    )
    return Tagger.fit(features, annotations, config, alike)


def _renamed(tagger: Tagger, names: dict[str, str], config: Config) -> Tagger:
    """The same weights. Of labels that become one, the first takes the name; the rest get none."""
    labels: list[str] = []
    for number, label in enumerate(tagger.tagset.labels):
        name = names.get(label, OUTSIDE)
        is_free = name not in labels and (name != OUTSIDE or tagger.tagset.scheme == "plain")
        labels.append(name if is_free else f"<{number}>")
    tagset = TagSet(tuple(labels), tagger.tagset.scheme)
    network = Network(tagger.featurizer, tagset, config)
    network.load_weights(tagger.network.weights())
    return Tagger(config, tagset, tagger.featurizer, network)


def _translation(theirs: TagSet, ours: TagSet, names: dict[str, str]) -> Floats:
    """(their tags, our tags). A label that we lack is taken for no entity, or for no opinion."""
    translation = np.zeros((len(theirs), len(ours)), np.float32)
    for row, tag in enumerate(theirs.tags):
        label = label_of(tag, theirs.scheme)
        if label in names and names[label] in ours.labels:
            translation[row, ours.index[tag.removesuffix(label) + names[label]]] = 1
        else:
            translation[row, 0 if ours.scheme == "spans" else slice(None)] = 1
    return translation
