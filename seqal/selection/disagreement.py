"""Scores and batches from several models: posterior samples, or a committee."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import bounds_of, expand
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.proposal import Proposal
from seqal.selection.regions import Region, Regions
from seqal.selection.scores import entropy_of

if TYPE_CHECKING:
    from seqal.models.posterior import Posterior

_MOST_DRAWS = 60
_IMAGINED_ANSWERS = 100
# A batch can tell no more than which model is right. This near to that, a new one is begun.
_SATURATED = 0.98
_TINY = 1e-12


def bald(candidates: Candidates) -> Scores:
    """One less the share of sampled models that give a word its commonest tag."""
    return np.asarray(1 - vote_shares(candidates.posterior.samples()).max(1))


def vote_entropy(candidates: Candidates) -> Scores:
    return entropy_of(vote_shares(candidates.posterior.committee()))


def mutual_information(candidates: Candidates) -> Scores:
    return information(candidates.posterior.samples())


def kl_committee(candidates: Candidates) -> Scores:
    return information(candidates.posterior.committee())


def vote_shares(models: Iterable[Posterior]) -> Scores:
    """(words, tags)"""
    votes = sum(np.eye(one.marginals.shape[1], dtype=np.int16)[one.best_path] for one in models)
    return np.asarray(votes / np.sum(votes, 1, keepdims=True))


def information(models: Iterable[Posterior]) -> Scores:
    """The mean's entropy less the mean entropy. It equals the mean KL from a model to the mean."""
    chances, entropies, count = np.zeros(1), np.zeros(1), 0
    for one in models:
        chances, entropies = chances + one.marginals, entropies + entropy_of(one.marginals)
        count += 1
    return (entropy_of(chances / count) - entropies / count).clip(0)


def thompson(proposal: Proposal) -> Iterator[Region]:
    """Each pick is what a newly drawn model is least sure of. Past `_MOST_DRAWS`, they recur."""
    shortlist = proposal.shortlist()
    posterior, regions = _narrowed(shortlist)
    draws = posterior.whole_samples(_MOST_DRAWS)
    doubts = (regions.means((1 - one.marginals.max(1)).astype(float)) for one in draws)
    taken = np.zeros(len(shortlist), bool)
    for _, scores in zip(range(len(shortlist)), cycle(doubts)):
        chosen = np.where(taken, -1, scores).argmax()
        taken[chosen] = True
        yield shortlist.region(chosen)


def batchbald(proposal: Proposal) -> Iterator[Region]:
    """Kirsch et al. 2019, on the words' marginals."""
    shortlist = proposal.shortlist()
    posterior, regions = _narrowed(shortlist)
    rows, sizes = expand(*regions), regions.ends - regions.starts
    chances = np.stack([one.marginals[rows] for one in posterior.whole_samples()])
    evidence = imagined_evidence(chances, proposal.candidates.random, _IMAGINED_ANSWERS)
    by_region = np.add.reduceat(evidence, bounds_of(sizes)[:-1], axis=2)
    return map(shortlist.region, most_informative(by_region))


def imagined_evidence(
    chances: NDArray[np.floating], random: np.random.Generator, count: int
) -> NDArray[np.float32]:
    """From (models, words, tags), draw answers from each model in turn.

    Returns (models, count, words): each model's log likelihood of them, less that of their source.
    """
    models, words, _ = chances.shape
    logs, below = np.log(chances.clip(_TINY)), chances.cumsum(2)[:, :, :-1]
    evidence = np.empty((models, count, words), np.float32)
    for draw in range(count):
        answers = (below[draw % models] < random.random((words, 1))).sum(1)
        likelihoods = logs[:, np.arange(words), answers]
        evidence[:, draw] = likelihoods - likelihoods[draw % models]
    return evidence


def joint_information(batch: Scores, ratios: Scores) -> Scores:
    """Between the model and the answers to a batch with each region added, from exp(evidence)."""
    return np.asarray(-np.log(np.einsum("md,mdr->dr", batch, ratios) / len(batch)).mean(0))


def most_informative(evidence: NDArray[np.float32]) -> Iterator[int]:
    ratios, taken = np.exp(evidence, dtype=float), np.zeros(evidence.shape[2], bool)
    batch = np.ones(evidence.shape[:2])
    while not taken.all():
        joint = joint_information(batch, ratios)
        chosen = int(np.where(taken, -np.inf, joint).argmax())
        taken[chosen] = True
        is_saturated = joint[chosen] > _SATURATED * np.log(len(batch))
        batch = np.ones_like(batch) if is_saturated else batch * ratios[:, :, chosen]
        yield chosen


def _narrowed(proposal: Proposal) -> tuple[Posterior, Regions]:
    """The posterior of just these regions' sentences, and the regions as rows of that."""
    candidates, (starts, ends) = proposal.candidates, proposal.regions
    posterior, rows = candidates.posterior.take(np.unique(candidates.sentence_of(starts)))
    first = np.searchsorted(rows, starts)
    return posterior, Regions(first, first + ends - starts)
