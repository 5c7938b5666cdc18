"""Bootstrapped EM (Khetan et al. 2018), with a model that never predicts what it learned from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seqal import progress
from seqal.annotations import Annotations
from seqal.annotators.crowd.candidates import Candidates
from seqal.annotators.crowd.chain import Chain
from seqal.annotators.crowd.result import Aggregate
from seqal.annotators.crowd.votes import Votes
from seqal.annotators.crowd.voting import sequence, sequential_confusion
from seqal.corpus import Indices
from seqal.models.kernels import Floats

# Trains on the annotations, and gives (words, tags) marginals for all the words of the sentences.
type Teacher = Callable[[Annotations, Indices], Floats]

FOLDS = 5
ROUNDS = 2
# Workers make the same mistakes, so their votes, taken as independent, count for too much.
MODEL_WEIGHT = 1.5
EM_STEPS = 3
# The model may put forward a tag that nobody voted for, if it gives it this chance.
_PROPOSED = 0.05
# The model has learned a tag once it predicts this share of the words that have it.
_LEARNED = 0.3
# However sure the model is, enough votes outweigh it.
_LEAST_CHANCE = 1e-6


def bootstrap(votes: Votes, teacher: Teacher) -> Aggregate:
    """Begin from the sequence method. Each round trains on the last one's marginals."""
    found = sequence(votes)
    sentences = np.unique(votes.corpus.sentence_of_word[votes.words])
    if len(sentences) < 2:
        return found  # No model could be trained without the sentence that it predicts.
    folds = [sentences[fold::FOLDS] for fold in range(min(FOLDS, len(sentences)))]
    with progress.task("Bootstrapping", ROUNDS * len(folds)) as advance:
        for _ in range(ROUNDS):
            prior = np.empty_like(found.marginals)
            for fold in folds:
                held = np.isin(votes.corpus.sentence_of_word[votes.words], fold)
                soft = votes.words[~held], found.marginals[~held]
                marginals = teacher(replace(votes.rulings.without(fold), soft=soft), fold)
                prior[held] = marginals[np.isin(votes.corpus.words_of(fold), votes.words)]
                advance(1)
            found = _given_prior(votes, _where_learned(prior, found))
    return found


def _where_learned(prior: Floats, found: Aggregate) -> Floats:
    """The model has no say against a tag that it has not learned, or it would erase rare labels."""
    tags = found.path
    recall = np.bincount(tags, prior.argmax(1) == tags)[tags] / np.bincount(tags)[tags]
    return np.where((recall >= _LEARNED)[:, None], prior, found.marginals)


def _given_prior(votes: Votes, prior: Floats) -> Aggregate:
    """The model is a second opinion on every word, so every vote tells of its worker."""
    candidates = Candidates.of(votes, prior >= _PROPOSED)
    every_vote = np.arange(len(votes.tag))
    chain, confusion = Chain(candidates), sequential_confusion(candidates, every_vote)
    believed = np.log(prior[candidates.row, candidates.tag].clip(_LEAST_CHANCE), dtype=np.float64)
    chances = candidates.softmax(believed)
    for _ in range(EM_STEPS):
        scores = MODEL_WEIGHT * believed + confusion.scores(chances)
        chances = chain.expect(scores)[0]
    return Aggregate(candidates, chances, chain.best_path(scores), every_vote)
