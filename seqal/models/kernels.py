"""The best tag sequences over ragged arrays, compiled by numba."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]

# Reordering sums lets them vectorise; full fast-math would also assume away the infinities.
compile_chain = njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy"
)


class Lattice(NamedTuple):
    """Every tag sequence of some `Runs`. Scores are logarithms, and minus infinity if illegal.

    `emissions` and `evidence` are (words, tags); `transitions` is (tags, tags), from and to;
    `starts` and `ends` are (tags,). `evidence` multiplies a tag's probability at a word: 1 allows
    it and 0 rules it out.
    """

    emissions: Floats
    evidence: Floats
    bounds: Ints
    opens: Flags
    closes: Flags
    starts: Doubles
    transitions: Doubles
    ends: Doubles


@njit(inline="always")
def longest_run(bounds: Ints) -> int:
    longest = 0
    for run in range(len(bounds) - 1):
        longest = max(longest, bounds[run + 1] - bounds[run])
    return longest


@compile_chain
def viterbi(lattice: Lattice) -> tuple[Ints, Doubles]:
    """Each word's tag on its run's best path, and each run's best score."""
    emissions, evidence, bounds, opens, closes, starts, transitions, ends = lattice
    words, tags = emissions.shape
    path, scores = np.empty(words, np.int64), np.empty(len(opens))
    best = np.empty((longest_run(bounds), tags))

    for run in range(len(opens)):
        offset, length = bounds[run], bounds[run + 1] - bounds[run]
        for i in range(length):
            for b in range(tags):
                best[i, b] = -np.inf if i else starts[b] if opens[run] else 0.0
            for a in range(tags if i else 0):
                before = best[i - 1, a]
                for b in range(tags):
                    through = before + transitions[a, b]
                    best[i, b] = through if through > best[i, b] else best[i, b]
            for b in range(tags):
                weight = evidence[offset + i, b]
                best[i, b] += emissions[offset + i, b] + (0.0 if weight == 1 else np.log(weight))

        # Finding each predecessor again on the way back is cheaper than storing them all.
        for i in range(length - 1, -1, -1):
            top, choice = -np.inf, 0
            for a in range(tags):
                if i < length - 1:
                    score = best[i, a] + transitions[a, path[offset + i + 1]]
                else:
                    score = best[i, a] + (ends[a] if closes[run] else 0.0)
                if score > top:
                    top, choice = score, a
            path[offset + i] = choice
            if i == length - 1:
                scores[run] = top
    return path, scores


@compile_chain
def best_scores(lattice: Lattice, count: int) -> Doubles:
    """(runs, count): the scores of each run's best paths, in falling order."""
    emissions, evidence, bounds, opens, closes, starts, transitions, ends = lattice
    tags = emissions.shape[1]
    scores = np.full((len(opens), count), -np.inf)
    best, before = np.empty((tags, count)), np.empty((tags, count))
    for run in range(len(opens)):
        for word in range(bounds[run], bounds[run + 1]):
            best, before = before, best
            best[:] = -np.inf
            for b in range(tags):
                if word == bounds[run]:
                    best[b, 0] = starts[b] if opens[run] else 0.0
                else:
                    for a in range(tags):
                        _merge(best, b, before, a, transitions[a, b])
                local = emissions[word, b] + np.log(evidence[word, b])
                for rank in range(count):
                    best[b, rank] += local
        for b in range(tags):
            _merge(scores, run, best, b, ends[b] if closes[run] else 0.0)
    return scores


@njit(inline="always")
def _merge(kept: Doubles, row: int, offered: Doubles, source: int, added: float) -> None:
    """Keep the highest of two rows that are in falling order."""
    for rank in range(kept.shape[1]):
        score, place = offered[source, rank] + added, kept.shape[1] - 1
        if score <= kept[row, place]:
            break
        while place and score > kept[row, place - 1]:
            kept[row, place] = kept[row, place - 1]
            place -= 1
        kept[row, place] = score
