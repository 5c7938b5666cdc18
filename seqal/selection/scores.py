"""Scores for words. Each is a pure function of the candidates, and higher means ask sooner."""

from typing import TYPE_CHECKING

import numpy as np

from seqal.selection.candidates import Candidates, Scores

if TYPE_CHECKING:
    from seqal.models.posterior import Posterior

# A word type's summed doubt counts at this power. At 1, frequent words crowd out all the rest.
TYPE_POWER = 0.3
_RARE_SHARE = 1e-3
_LOWER_CASE_PROMISE = 0.3


def doubt(candidates: Candidates) -> Scores:
    """One less the margin between a word's two likeliest tags, given the answers so far."""
    if candidates.posterior is None:
        return promise(candidates) * candidates.random.random(len(candidates.words))
    marginals = candidates.posterior.marginals
    if marginals.shape[1] < 2:
        return np.zeros(len(marginals))
    second, first = np.partition(marginals, -2, axis=1)[:, -2:].T.astype(np.float64)
    return np.asarray(np.clip(1 - first + second, 0, 1))


def disagreement(posterior: "Posterior") -> Scores:
    """One less the share of sampled models that give a word its commonest tag."""
    votes = np.zeros((len(posterior.scores), len(posterior.network.decoder.tagset)), np.int32)
    for sample in posterior.samples():
        votes[np.arange(len(votes)), sample.best_path] += 1
    return np.asarray(1 - votes.max(1) / votes.sum(1))


def promise(candidates: Candidates) -> Scores:
    """With no model, how much a word looks like a name or a term: rare, and best if capitalised."""
    corpus, words = candidates.annotations.corpus, candidates.words
    if candidates.annotations.tagset.scheme == "plain":
        return np.ones(len(words))
    counts = np.bincount(corpus.word_types)[candidates.types]
    rare = counts <= max(3, _RARE_SHARE * len(corpus.words))
    lettered = np.array([corpus.words[word][0].isalpha() for word in words.tolist()])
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
    if candidates.posterior is None:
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
