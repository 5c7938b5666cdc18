"""Weights and batches from where regions lie among each other.

Each compares a bounded number of regions with a bounded sample, never the pool with itself.
"""

import heapq
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqal.selection.candidates import Scores, Vectors
from seqal.selection.gradients import gradient_sketches
from seqal.selection.picking import best_first, directions_of
from seqal.selection.proposal import Proposal
from seqal.selection.regions import Region

_REFERENCE = 1000
_COVERED = 2000
_SPREAD_OVER = 20_000
_AT_ONCE = 4096


def density(proposal: Proposal) -> Scores:
    """The mean RBF similarity to a sample, at the power beta. Its width is the sample's median."""
    sample = proposal.sample(_REFERENCE).vectors
    width = max(float(np.median(_distances(sample, sample))), 1e-6)
    means = [np.exp(_distances(part, sample) / -width).mean(1) for part in _parts(proposal.vectors)]
    return np.asarray(np.concatenate(means) ** proposal.candidates.config.selection.beta, float)


def exploration(proposal: Proposal) -> Iterator[Region]:
    """Each pick has the most uncertainty, less alpha times its mean cosine with the batch."""
    shortlist = proposal.shortlist()
    directions, alpha = directions_of(shortlist.vectors), proposal.candidates.config.selection.alpha
    scores, likeness = shortlist.scores / max(shortlist.scores[0], 1e-30), np.zeros(len(shortlist))
    for picked in range(len(shortlist)):
        chosen = (scores - alpha * likeness / max(picked, 1)).argmax()
        scores[chosen] = -np.inf
        likeness += directions @ directions[chosen]
        yield shortlist.region(chosen)


def facility_location(proposal: Proposal) -> Iterator[Region]:
    """Each pick most raises, for its cost, the pool's likeness to its nearest answer or pick."""
    shortlist, pool = proposal.shortlist(), directions_of(proposal.sample(_COVERED).vectors)
    likeness = directions_of(shortlist.vectors) @ pool.T
    covered = (directions_of(proposal.answered_vectors) @ pool.T).max(0, initial=0)

    def entry(number: int) -> tuple[float, int]:
        gain = (likeness[number] - covered).clip(0).sum()
        return -float(gain / shortlist.costs[number]), number

    # Gains only fall, so one is worked out again only when it reaches the top.
    queue = sorted(map(entry, range(len(shortlist))))
    while queue:
        best = entry(heapq.heappop(queue)[1])
        if queue and best > queue[0]:
            heapq.heappush(queue, best)
        else:
            covered = np.maximum(covered, likeness[best[1]])
            yield shortlist.region(best[1])


def k_centre(proposal: Proposal) -> Iterator[Region]:
    """Each pick is the farthest from all answers and picks (Sener and Savarese 2018)."""
    some = proposal.sample(_SPREAD_OVER)
    answered, far = some.answered_vectors, np.finfo(np.float32).max
    gaps = np.concatenate(
        [_distances(part, answered).min(1, initial=far) for part in _parts(some.vectors)]
    )
    return map(some.region, _spread(some.vectors, gaps, None))


def badge(proposal: Proposal) -> Iterator[Region]:
    """k-means++ on the gradients, from the longest (Ash et al. 2020)."""
    some = proposal.sample(_SPREAD_OVER)
    gradients = some.regions.mean_vectors(gradient_sketches(proposal.candidates))
    gaps = np.full(len(some), np.inf)
    return map(some.region, _spread(gradients, gaps, proposal.candidates.random))


def least_like_the_answers(proposal: Proposal) -> Iterator[Region]:
    """VAAL (Sinha et al. 2019)."""
    from seqal.models.probes import looks_unlabelled

    if not len(proposal.answered_vectors):
        return best_first(proposal)
    odds = looks_unlabelled(proposal.answered_vectors, proposal.vectors, proposal.candidates.config)
    return best_first(replace(proposal, scores=odds.astype(float)))


def _spread(
    vectors: Vectors, gaps: NDArray[np.floating], random: np.random.Generator | None
) -> Iterator[int]:
    """Points by their squared gap to those before: the greatest, or at `random` by it."""
    lengths = np.square(vectors).sum(1)
    chosen = int((lengths if random else gaps).argmax())
    while gaps[chosen] > 0:
        yield chosen
        gaps = np.minimum(gaps, lengths + lengths[chosen] - 2 * (vectors @ vectors[chosen])).clip(0)
        gaps[chosen] = 0
        # The least of exponential waiting times falls to each in proportion to its rate.
        chosen = int((gaps / random.exponential(1, len(gaps)) if random else gaps).argmax())


def _distances(rows: Vectors, others: Vectors) -> Vectors:
    """Squared."""
    distances = rows @ (-2 * others.T)
    distances += np.square(rows).sum(1)[:, None]
    distances += np.square(others).sum(1)
    return np.asarray(distances)


def _parts(vectors: Vectors) -> list[Vectors]:
    return np.split(vectors, range(_AT_ONCE, len(vectors), _AT_ONCE))
