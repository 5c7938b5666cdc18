"""Turning scored regions into a batch: varied, and within the budget."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np

from seqal.selection.candidates import Candidates, Scores
from seqal.selection.regions import Regions

Region = tuple[int, int]

# A word's gain falls by its cosine with the nearest word in the batch, at this power.
SIMILARITY_POWER = 4
_COMPARED_AXES = 256
_COMPARED_WORDS = 2048
# A region's words with less than this share of its top gain are only along for the ride.
_DOUBTFUL_SHARE = 0.2
_SHORTLIST = 4000
# Insisting on the very best region means scoring many times more of them again.
_NEAR_ENOUGH = 0.9
_MISFITS = 50


def best_first(candidates: Candidates, regions: Regions, scores: Scores) -> Iterator[Region]:
    """Regions by falling score. Ties fall by the seed."""
    shuffled = candidates.random.permutation(len(scores))
    ordered = regions.take(shuffled[np.argsort(-scores[shuffled], stable=True)])
    return zip(ordered.starts.tolist(), ordered.ends.tolist(), strict=True)


def varied(
    candidates: Candidates, regions: Regions, gains: Scores, costs: Scores
) -> Iterator[Region]:
    """Regions by gain for cost, where a word gains less the more it repeats one already picked.

    Gains only fall as the batch grows, so a region is scored again only when it reaches the top.
    """
    ratios = regions.totals(gains) / costs
    order = np.argsort(-ratios, stable=True)
    batch = _Batch(candidates, gains)
    queue: list[tuple[float, int]] = []
    for first in range(0, len(order), _SHORTLIST):
        shortlist, rest = order[first : first + _SHORTLIST], order[first + _SHORTLIST :]
        queue.extend(zip((-ratios[shortlist]).tolist(), shortlist.tolist(), strict=True))
        heapq.heapify(queue)
        best_of_rest = ratios[rest[0]] if len(rest) else -np.inf
        while queue and -queue[0][0] >= best_of_rest:
            _, number = heapq.heappop(queue)
            rows = slice(int(regions.starts[number]), int(regions.ends[number]))
            if batch.taken[rows].any():
                continue
            ratio = batch.gain(rows) / costs[number]
            if ratio < _NEAR_ENOUGH * max(-queue[0][0] if queue else 0, best_of_rest):
                heapq.heappush(queue, (-ratio, number))
                continue
            batch.add(rows)
            yield rows.start, rows.stop


def within_budget(candidates: Candidates, ordered: Iterable[Region]) -> tuple[list[Region], float]:
    """The first regions that fit in the budget together, and their expected cost."""
    chosen: list[Region] = []
    spent, misfits = 0.0, 0
    for start, end in ordered:
        cost = float(candidates.cost(np.array([start]), np.array([end]))[0])
        if spent + cost <= candidates.budget.amount:
            chosen.append((start, end))
            spent += cost
        else:
            misfits += 1
        if spent + 1 > candidates.budget.amount or misfits > (_MISFITS if chosen else _SHORTLIST):
            break
    return chosen, spent


class _Batch:
    def __init__(self, candidates: Candidates, gains: Scores) -> None:
        self._candidates, self._gains = candidates, gains
        self.taken = np.zeros(len(gains), bool)
        self._type_is_new = np.ones(candidates.types.max() + 1, bool)
        self._latest = np.zeros((0, 0), np.float32)
        self._count = 0

    def gain(self, rows: slice) -> float:
        gains = self._gains[rows] * self._type_is_new[self._candidates.types[rows]]
        doubtful = np.flatnonzero(gains > _DOUBTFUL_SHARE * gains.max())
        if self._count and len(doubtful):
            nearest = (self._directions(rows.start + doubtful) @ self._latest[: self._count].T).max(
                1
            )
            gains[doubtful] *= 1 - np.clip(nearest, 0, 1) ** SIMILARITY_POWER
        return float(gains.sum())

    def add(self, rows: slice) -> None:
        self.taken[rows] = True
        self._type_is_new[self._candidates.types[rows]] = False
        gains = self._gains[rows]
        for direction in self._directions(
            rows.start + np.flatnonzero(gains > _DOUBTFUL_SHARE * gains.max())
        ):
            if not self._count:
                self._latest = np.zeros((_COMPARED_WORDS, len(direction)), np.float32)
            self._latest[self._count % _COMPARED_WORDS] = direction
            self._count += 1

    def _directions(self, rows: np.ndarray) -> np.ndarray:
        vectors = self._candidates.vectors(rows)[:, :_COMPARED_AXES]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6))
