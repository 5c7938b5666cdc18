"""Scores for words and, under `path_`, for sentences. Higher means ask sooner."""

import numpy as np
from numpy.typing import NDArray

from seqal.selection.candidates import Candidates, Scores

# A word type's summed doubt counts at this power. At 1, frequent words crowd out all the rest.
TYPE_POWER = 0.3
_RARE_SHARE = 1e-3
_TINY = 1e-30
_LOWER_CASE_PROMISE = 0.3


def least_confidence(candidates: Candidates) -> Scores:
    return np.asarray(1 - candidates.posterior.marginals.max(1), float)


def margin(candidates: Candidates) -> Scores:
    """One less the gap between a word's two likeliest tags, given the answers so far."""
    marginals = candidates.posterior.marginals
    if marginals.shape[1] < 2:
        return np.zeros(len(marginals))
    second, first = np.partition(marginals, -2, axis=1)[:, -2:].T.astype(np.float64)
    return np.asarray(np.clip(1 - first + second, 0, 1))


def entropy(candidates: Candidates) -> Scores:
    return entropy_of(candidates.posterior.marginals)


def surprise(candidates: Candidates) -> Scores:
    """Minus the log probability of the word's tag on the best path."""
    marginals, path = candidates.posterior.marginals, candidates.posterior.best_path
    return np.asarray(-np.log(marginals[np.arange(len(path)), path].clip(_TINY, 1)), float)


def path_least_confidence(candidates: Candidates) -> Scores:
    return -np.expm1(candidates.posterior.best_log_probability)


def path_margin(candidates: Candidates) -> Scores:
    first, second = np.exp(candidates.posterior.best_log_probabilities(2)).T
    return np.asarray(1 - first + second)


def path_entropy(candidates: Candidates) -> Scores:
    return candidates.posterior.path_entropy


def path_surprise(candidates: Candidates) -> Scores:
    """MNLP: minus the best path's log probability, over the sentence's length."""
    return (-candidates.posterior.best_log_probability / np.diff(candidates.bounds)).clip(0)


def entropy_of(chances: NDArray[np.floating]) -> Scores:
    """In nats, along the last axis."""
    return np.asarray(-np.einsum("...t,...t", chances, np.log(chances.clip(_TINY, 1))), float)


def nothing(candidates: Candidates) -> Scores:
    return np.zeros(len(candidates.words))


def doubt(candidates: Candidates) -> Scores:
    """The margin, lifted by that of the word's other uses. With no model, a guess from its look."""
    if candidates.model is None:
        return promise(candidates) * candidates.random.random(len(candidates.words))
    return summed_over_types(candidates, margin(candidates))


def predicted_loss(candidates: Candidates) -> Scores:
    """Yoo and Kweon 2019. The losses are sampled models', as the trained one has almost none."""
    from seqal.models.probes import predict_loss

    answered = candidates.answered
    if answered is None:
        return entropy(candidates)
    rows = np.flatnonzero(answered.askable)
    tags = answered.annotations.tags[answered.words[rows]]
    chances = np.array([one.marginals[rows, tags] for one in answered.posterior.samples()])
    losses = -np.log(chances.clip(_TINY)).mean(0, np.float32)
    known, asked = answered.posterior.hidden[rows], candidates.posterior.hidden
    return predict_loss(known, losses, asked, candidates.config).astype(float)


def promise(candidates: Candidates) -> Scores:
    """With no model, how much a word looks like a name or a term: rare, and best if capitalised."""
    corpus, words = candidates.annotations.corpus, candidates.words
    if candidates.annotations.tagset.scheme == "plain":
        return np.ones(len(words))
    counts = np.bincount(corpus.word_types)[candidates.types]
    rare = counts <= max(3, _RARE_SHARE * len(corpus.words))
    lettered = np.array([word[0].isalpha() for word in corpus.words_at(words)])
    capitalised = candidates.capitalised.copy()
    capitalised[candidates.bounds[:-1]] = False
    return np.asarray(rare * lettered * np.where(capitalised, 1, _LOWER_CASE_PROMISE))


def summed_over_types(candidates: Candidates, scores: Scores) -> Scores:
    """Lift each word's score toward the sum over its type: one answer teaches about them all."""
    scores = scores * candidates.askable
    totals = np.bincount(candidates.types, scores)[candidates.types]
    return np.asarray(scores ** (1 - TYPE_POWER) * totals**TYPE_POWER)


def new_label_chance(candidates: Candidates) -> Scores:
    """For an answered word, how likely it is to have a label that was added since."""
    annotations, words = candidates.annotations, candidates.words
    if candidates.model is None:
        return promise(candidates)
    marginals = candidates.posterior.without_evidence().marginals
    chance = np.zeros(len(words))
    for era, labels in enumerate(annotations.unseen):
        rows = np.flatnonzero(annotations.eras[words] == era)
        for label in labels:
            chance[rows] += marginals[:, annotations.tagset.tags_of(label)][rows].sum(1)
        if not all(annotations.label_counts[label] for label in labels):
            # With no example of a label, the best guess is where the model disputes the answer.
            disputed = 1 - marginals[rows, annotations.tags[words[rows]]]
            chance[rows] += disputed * promise(candidates)[rows]
    return chance
