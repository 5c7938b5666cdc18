"""Scoring a model's own training sentences, by a quick stand-in that has not seen them."""

from collections.abc import Sequence

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices
from seqal.models.confusion import Confusion, class_counts, joint_counts
from seqal.models.features import Features
from seqal.models.tagger import Tagger
from seqal.models.training import Lesson, steps_for
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

_ONE_IN = 4
_STEP_SHARE = 0.25
_FEWEST_STEPS = 100


def is_cheap(config: Config) -> bool:
    """Whether a stand-in is only a head on features that are already there."""
    return config.model.encoder == "frozen"


def may_be_random(tagged: TaggedCorpus) -> bool:
    """Gaps in the tags show that someone chose what to label, as a strategy does."""
    return UNKNOWN not in tagged.tags and not tagged.predicted


def stand_in(tagger: Tagger, features: Features, annotations: Annotations) -> Tagger:
    steps = steps_for(int(annotations.taught.sum()), tagger.config)
    lesson = Lesson(min(1, max(_STEP_SHARE, _FEWEST_STEPS / steps)), is_plain=True)
    return Tagger.fit(features, annotations, tagger.config, tagger.source, lesson)


def counts_on(
    tagger: Tagger, features: Features, sentences: Indices, truth: Sequence[str]
) -> Indices:
    return joint_counts(tagger.posterior(features, sentences).best_path, truth, tagger.tagset)


def held_back_confusion(
    tagger: Tagger, features: Features, annotations: Annotations
) -> Confusion | None:
    """From a share of the answered sentences, which must be whole and a random sample."""
    corpus, answered = annotations.corpus, annotations.answered
    if len(answered) < _ONE_IN:
        return None
    # Whole documents would be too few to hold back: one of them can hold most of a label.
    held = np.sort(np.random.default_rng(tagger.config.seed).permutation(answered)[::_ONE_IN])
    truth = [tagger.tagset.tags[tag] for tag in annotations.tags[corpus.words_of(held)].tolist()]
    scorer = stand_in(tagger, features, annotations.without(held))
    training = class_counts(annotations.tags[annotations.known].astype(np.int64), tagger.tagset)
    return Confusion.of(counts_on(scorer, features, held, truth), training)
