"""One model teaching another, through soft labels on the pool."""

from dataclasses import replace

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices
from seqal.models.features import Features
from seqal.models.tagger import Tagger
from seqal.models.training import Lesson

# A sentence with an answer is fed this often, for each time that one with only soft labels is.
ANSWER_REPEATS = 3


def sample_sentences(features: Features, words: int) -> Indices:
    return features.passages.sentences(features.passages.sample(words))


def with_soft_labels(
    annotations: Annotations, teacher: Tagger, features: Features, sentences: Indices
) -> Annotations:
    """The answers, and the teacher's beliefs, given them, about the rest of these sentences."""
    marginals = teacher.posterior(features, sentences, annotations).marginals
    return replace(annotations, soft=(features.corpus.words_of(sentences), marginals))


def train_successor(
    teacher: Tagger,
    teacher_features: Features,
    features: Features,
    annotations: Annotations,
    config: Config,
) -> Tagger:
    """Another kind of model, from the answers and the round model's soft labels.

    Answers alone were chosen for the round model's own doubts, and are mostly scattered words.
    """
    corpus = annotations.corpus
    answered = np.unique(corpus.sentence_of_word[annotations.known])
    sentences = np.union1d(answered, sample_sentences(teacher_features, config.training.soft_words))
    # The successor reads whole passages, so none of their words need go untaught.
    sentences = np.unique(corpus.sentence_of_word[features.units(corpus.words_of(sentences)).words])
    repeats = np.ones(len(corpus), np.int64)
    repeats[answered] = ANSWER_REPEATS
    taught = with_soft_labels(annotations, teacher, teacher_features, sentences)
    return Tagger.fit(features, taught, config, lesson=Lesson(repeats=repeats))
