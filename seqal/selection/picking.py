"""Turning scored regions into a batch: varied, and within the budget."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np

from seqal.corpus import Indices, distinct, expand
from seqal.selection.candidates import Candidates, Scores, Vectors
from seqal.selection.proposal import Proposal
from seqal.selection.regions import Region

# A word's gain falls by its cosine with the nearest word in the batch, at this power.
SIMILARITY_POWER = 4
_COMPARED_AXES = 256
_COMPARED_WORDS = 2048
# A region's words with less than this share of its top gain are only along for the ride.
_DOUBTFUL_SHARE = 0.2
_SHORTLIST = 500
_MISFITS_BEFORE_ANY = 4000
# Insisting on the very best region means scoring many times more of them again.
_NEAR_ENOUGH = 0.9
_MISFITS = 50
_STREAM_MEMORY = 1000


def best_first(proposal: Proposal) -> Iterator[Region]:
    return proposal.regions.take(proposal.ranks).pairs()


def varied(proposal: Proposal) -> Iterator[Region]:
    """Regions by gain for cost, where a word gains less the more it repeats one already picked.

    Gains only fall as the batch grows, so a region is scored again only when it reaches the top.
    """
    ratios, costs = proposal.scores, proposal.costs
    order = np.argsort(-ratios, stable=True)
    batch = _Batch(proposal.candidates, proposal.gains)
    queue: list[tuple[float, int]] = []
    for first in range(0, len(order), _SHORTLIST):
        shortlist, rest = order[first : first + _SHORTLIST], order[first + _SHORTLIST :]
        queue.extend(zip((-ratios[shortlist]).tolist(), shortlist.tolist(), strict=True))
        heapq.heapify(queue)
        batch.prepare(expand(*proposal.regions.take(shortlist)))
        best_of_rest = ratios[rest[0]] if len(rest) else -np.inf
        while queue and -queue[0][0] >= best_of_rest:
            _, number = heapq.heappop(queue)
            rows = slice(*proposal.region(number))
            if batch.taken[rows].any():
                continue
            ratio = batch.gain(rows) / costs[number]
            if ratio < _NEAR_ENOUGH * max(-queue[0][0] if queue else 0, best_of_rest):
                heapq.heappush(queue, (-ratio, number))
                continue
            batch.add(rows)
            yield rows.start, rows.stop


def within_budget(candidates: Candidates, ordered: Iterable[Region]) -> list[tuple[Region, float]]:
    """The first free regions that fit in the budget together, each with its expected cost."""
    chosen: list[tuple[Region, float]] = []
    spent, misfits, free = 0.0, 0, candidates.askable.copy()
    for start, end in ordered:
        if not free[start:end].all():
            continue
        cost = float(candidates.cost(np.array([start]), np.array([end]))[0])
        if spent + cost <= candidates.budget.amount:
            chosen.append(((start, end), cost))
            spent, free[start:end] = spent + cost, False
        else:
            misfits += 1
        if spent + 1 > candidates.budget.amount or misfits > (
            _MISFITS if chosen else _MISFITS_BEFORE_ANY
        ):
            break
    return chosen


class RunningQuantile:
    """Admits the top `share` of scores as they come, judging each against the latest ones."""

    def __init__(self, share: float, random: np.random.Generator) -> None:
        self._share, self._random = share, random
        self._latest, self._count = np.empty(_STREAM_MEMORY), 0

    def admits(self, score: float) -> bool:
        latest = self._latest[: self._count]
        # Breaking ties by chance gives the right share from the very first score.
        ties = np.count_nonzero(latest == score) + 1
        rank = np.count_nonzero(latest > score) + self._random.random() * ties
        self._latest[self._count % _STREAM_MEMORY] = score
        self._count += 1
        return bool(rank < self._share * (len(latest) + 1))


def as_they_come(proposal: Proposal) -> Iterator[Region]:
    """The pool as a stream, in random order."""
    random = proposal.candidates.random
    gate = RunningQuantile(proposal.candidates.config.selection.stream_share, random)
    arriving = random.permutation(len(proposal))
    return (proposal.region(one) for one in arriving if gate.admits(proposal.scores[one]))


class _Batch:
    def __init__(self, candidates: Candidates, gains: Scores) -> None:
        self._candidates, self._gains = candidates, gains
        self.taken = np.zeros(len(gains), bool)
        self._types = candidates.types
        self._type_is_new = np.ones(self._types.max() + 1, bool)
        # Each prepared row's place among the directions.
        self._places, self._prepared = np.full(len(gains), -1), 0
        self._directions = self._latest = np.zeros((0, 0), np.float32)
        self._count = 0

    def prepare(self, rows: Indices) -> None:
        """Read these rows' vectors, which is far quicker for many at once."""
        rows = distinct(rows[self._places[rows] < 0])
        if not len(rows):
            return
        found = directions_of(
            self._candidates.vectors(self._candidates.words[rows])[:, :_COMPARED_AXES]
        )
        if not self._prepared:
            self._directions = np.empty((len(self._gains), found.shape[1]), np.float32)
            self._latest = np.zeros((_COMPARED_WORDS, found.shape[1]), np.float32)
        self._places[rows] = self._prepared + np.arange(len(rows))
        self._directions[self._places[rows]] = found
        self._prepared += len(rows)

    def gain(self, rows: slice) -> float:
        gains = self._gains[rows] * self._type_is_new[self._types[rows]]
        (doubtful,) = (gains > _DOUBTFUL_SHARE * gains.max()).nonzero()
        if self._count and len(doubtful):
            directions = self._directions[self._places[rows][doubtful]]
            nearest = (self._latest[: self._count] @ directions.T).max(0, initial=0)
            gains[doubtful] *= 1 - np.minimum(nearest, 1) ** SIMILARITY_POWER
        return float(gains.sum())

    def add(self, rows: slice) -> None:
        self.taken[rows] = True
        self._type_is_new[self._types[rows]] = False
        gains = self._gains[rows]
        for place in self._places[rows][gains > _DOUBTFUL_SHARE * gains.max()]:
            self._latest[self._count % _COMPARED_WORDS] = self._directions[place]
            self._count += 1


def directions_of(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6))
