"""The methods that read the votes alone, and not the text."""

import numpy as np

from seqal.annotators.crowd.candidates import Candidates
from seqal.annotators.crowd.chain import Chain
from seqal.annotators.crowd.confusion import Confusion
from seqal.annotators.crowd.result import Aggregate
from seqal.annotators.crowd.votes import Votes
from seqal.corpus import Indices
from seqal.models.kernels import Doubles

EM_STEPS = 10
# A candidate that nobody voted for may still be the only legal one.
_NO_VOTES = 1e-9


def majority(votes: Votes) -> Aggregate:
    """The legal path that most votes agree with."""
    candidates = Candidates.of(votes)
    path = Chain(candidates).best_path(candidates.vote_counts.astype(np.float64))
    return Aggregate(candidates, _shares(candidates), path, votes.checked)


def dawid_skene(votes: Votes) -> Aggregate:
    """Dawid and Skene 1979: each worker has a confusion matrix, and words are independent."""
    candidates = Candidates.of(votes)
    confusion = Confusion(candidates, votes.checked, votes.worker)
    chances = _shares(candidates)
    for _ in range(EM_STEPS):
        frequency = np.bincount(candidates.tag, chances)[candidates.tag] + 1
        scores = confusion.scores(chances) + np.log(frequency)
        chances = candidates.softmax(scores)
    return Aggregate(candidates, chances, Chain(candidates).best_path(scores), votes.checked)


def sequence(votes: Votes) -> Aggregate:
    """A worker's confusion depends on their previous tag, and the true tags form a chain."""
    candidates = Candidates.of(votes)
    chain, confusion = Chain(candidates), sequential_confusion(candidates, votes.checked)
    chances, expected = chain.expect(np.log(_shares(candidates)))
    for _ in range(EM_STEPS):
        scores, counts = confusion.scores(chances), expected
        chances, expected = chain.expect(scores, counts)
    return Aggregate(candidates, chances, chain.best_path(scores, counts), votes.checked)


def sequential_confusion(candidates: Candidates, counted: Indices) -> Confusion:
    votes = candidates.votes
    both = votes.worker * (len(votes.tagset) + 1) + votes.previous_tag
    return Confusion(candidates, counted, votes.worker, both)


def _shares(candidates: Candidates) -> Doubles:
    return candidates.normalized(candidates.vote_counts + _NO_VOTES)
