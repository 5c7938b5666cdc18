"""One model teaching another, through soft labels on the pool."""

from collections.abc import Mapping

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.gold import Gold
from seqal.models.features import Features, sample_sentences
from seqal.models.kernels import Floats
from seqal.models.network import Network
from seqal.models.tagger import Tagger
from seqal.models.training import Lesson
from seqal.tagset import OUTSIDE, TagSet, label_of

# A sentence with an answer is fed this often, for each time that one with only soft labels is.
ANSWER_REPEATS = 3
# How much of the pool a teacher tags, where no setting says.
DISTILLED_WORDS = 20_000


def renamed(tagger: Tagger, names: Mapping[str, str], config: Config) -> Tagger:
    """The same weights under other label names. Of labels that become one, one takes the name."""
    labels = [f"<{number}>" for number in range(len(tagger.tagset.labels))]
    for number, label in enumerate(tagger.tagset.labels):
        name = names.get(label)
        is_taken = name in labels or (name != label and names.get(name or "") == name)
        if name and not is_taken and (name != OUTSIDE or tagger.tagset.scheme == "plain"):
            labels[number] = name
    tagset = TagSet(tuple(labels), tagger.tagset.scheme)
    network = Network(tagger.featurizer, tagset, config)
    network.load_weights(tagger.network.weights())
    return Tagger(config, tagset, tagger.featurizer, network)


def translated(marginals: Floats, theirs: TagSet, ours: TagSet, names: Mapping[str, str]) -> Floats:
    """Soft labels in our tags. A label that we lack is taken for no entity, or for no opinion."""
    table = np.zeros((len(theirs), len(ours)), np.float32)
    for row, tag in enumerate(theirs.tags):
        label = label_of(tag, theirs.scheme)
        if label and names.get(label) in ours.labels:
            table[row, ours.index[tag.removesuffix(label) + names[label]]] = 1
        else:
            table[row, 0 if ours.scheme == "spans" else slice(None)] = 1
    chances = marginals @ table
    # The teacher says nothing against a label that it never had, so that is as good as its best.
    best = chances.max(1, keepdims=True)
    for label in set(ours.labels) - set(names.values()):
        chances[:, ours.tags_of(label)] = best
    return chances


def anchored(
    annotations: Annotations,
    source: Tagger,
    names: Mapping[str, str],
    features: Features,
    words: int,
) -> Annotations:
    """The answers, and a warm start's own beliefs about some more words."""
    sentences, ours = sample_sentences(features, words, annotations.held_out), annotations.tagset
    if not len(sentences):
        return annotations
    given = annotations if source.tagset == ours else None
    marginals = translated(
        source.posterior(features, sentences, given).marginals, source.tagset, ours, names
    )
    return annotations.with_soft(features.corpus.words_of(sentences), marginals)


def train_successor(
    teacher: Tagger,
    teacher_features: Features,
    features: Features,
    annotations: Annotations,
    config: Config,
    dev: tuple[Gold, Features] | None,
) -> Tagger:
    """Another kind of model, from the answers and the round model's soft labels.

    Answers alone were chosen for the round model's own doubts, and are mostly scattered words.
    """
    corpus = annotations.corpus
    answered = np.unique(corpus.sentence_of_word[annotations.taught])
    words = config.training.soft_words or DISTILLED_WORDS
    sentences = np.union1d(
        answered, sample_sentences(teacher_features, words, annotations.held_out)
    )
    # The successor reads whole passages, so none of their words need go untaught.
    sentences = np.unique(corpus.sentence_of_word[features.units(corpus.words_of(sentences)).words])
    repeats = np.ones(len(corpus), np.int64)
    repeats[answered] = ANSWER_REPEATS
    marginals = teacher.posterior(teacher_features, sentences, annotations).marginals
    taught = annotations.with_soft(corpus.words_of(sentences), marginals)
    return Tagger.fit(features, taught, config, None, Lesson(repeats=repeats), dev)
