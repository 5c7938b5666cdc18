"""Feeding answered sentences by how much they look like the text that the model is for."""

import numpy as np

from seqal.config import POOL
from seqal.corpus import Indices, bounds_of
from seqal.errors import InputError
from seqal.models.features import Features, sample_sentences
from seqal.models.feeding import Course
from seqal.models.kernels import Floats
from seqal.models.named_files import read_target
from seqal.runs import chunks

_TARGET_WORDS = 20_000
_FOLDS = 3
# A sentence of average odds is fed this often in a pass; none is fed less than once.
_USUAL_REPEATS = 4
_MOST_REPEATS = 16


def repeats_by_odds(course: Course) -> Indices:
    """For each sentence, in proportion to a classifier's odds that it comes from the target."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    features, name = course.features, course.config.training.target
    known, sentence_of = course.annotations, features.corpus.sentence_of_word
    # Soft labels lie on the pool itself, so only answers show what the source is like.
    source = np.union1d(known.answered, sentence_of[[start for start, _ in known.spans]])
    if name == POOL:
        theirs, target = features, np.setdiff1d(course.sample(_TARGET_WORDS), source)
    else:
        theirs = features.of(read_target(name).corpus)
        target = sample_sentences(theirs, _TARGET_WORDS)
    repeats = np.ones(len(features.corpus), np.int64)
    if min(len(source), len(target)) < _FOLDS:
        return repeats
    rows = np.vstack([_mean_vectors(features, source), _mean_vectors(theirs, target)])
    if not rows.any():
        raise InputError("training.target: words.vectors has no vector for any word of the text")
    rows = (rows - rows.mean(0)) / np.linalg.norm(rows.std(0)).clip(1e-6)
    is_target = np.arange(len(rows)) >= len(source)
    # Each sentence is judged by a classifier that has not seen it, or all would look like source.
    log_odds = cross_val_predict(
        LogisticRegression(alpha=1.0, class_weight="balanced"),
        rows,
        is_target,
        cv=_FOLDS,
        method="decision_function",
    )
    odds = np.exp(log_odds[: len(source)])
    repeats[sentence_of[known.taught]] = _USUAL_REPEATS
    repeats[source] = np.round(_USUAL_REPEATS * odds / odds.mean()).clip(1, _MOST_REPEATS)
    return repeats


def _mean_vectors(features: Features, sentences: Indices) -> Floats:
    lengths, means = np.diff(features.corpus.sentence_bounds)[sentences], []
    features.encode(sentences)
    for part in chunks(lengths, _TARGET_WORDS):
        vectors = features.vectors(features.corpus.words_of(sentences[part]))
        means.append(np.add.reduceat(vectors, bounds_of(lengths[part])[:-1]) / lengths[part, None])
    return np.vstack(means, dtype=np.float32)
