"""Forward-backward and Viterbi over ragged arrays, compiled by numba.

Shapes: `emissions` and `evidence` are (words, tags); `transitions` is (tags, tags), from and to;
`starts` and `ends` are (tags,). Scores are logarithms, with minus infinity for what is illegal.
`evidence` multiplies a tag's probability at a word: 1 allows it and 0 rules it out.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Reordering sums lets them vectorise; full fast-math would also assume away the infinities.
_compile = njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy"
)

# No allowed tag falls further than this below a word's best, so that no legal path underflows.
_LOG_FLOOR = -150.0


@_compile
def forward_backward(
    emissions: Floats,
    evidence: Floats,
    bounds: Ints,
    opens: Flags,
    closes: Flags,
    starts: Doubles,
    transitions: Doubles,
    ends: Doubles,
    count_pairs: bool,
    outlook: Doubles,
) -> tuple[Doubles, Floats, Doubles]:
    """Each run's log normalizer, each word's marginals, and the expected count of each tag pair.

    Unless `outlook` is empty, it gets each word's weight for each tag from there to the run's end.
    It works on rescaled probabilities, so that the inner loops hold no exponentials.
    """
    tags = emissions.shape[1]
    longest = 0
    for run in range(len(opens)):
        longest = max(longest, bounds[run + 1] - bounds[run])
    step, first, last = np.exp(transitions), np.exp(starts), np.exp(ends)
    log_z = np.zeros(len(opens))
    marginals = np.empty(emissions.shape, np.float32)
    pairs = np.zeros((tags, tags))
    local, forward = np.empty((longest, tags)), np.empty((longest, tags))
    backward, ahead, scale = np.empty(tags), np.empty(tags), np.empty(longest)

    for run in range(len(opens)):
        offset, length = bounds[run], bounds[run + 1] - bounds[run]
        for i in range(length):
            word, peak = offset + i, -np.inf
            for b in range(tags):
                if evidence[word, b] > 0:
                    peak = max(peak, emissions[word, b])
            for b in range(tags):
                weight = np.float64(evidence[word, b])
                if weight > 0:
                    weight *= np.exp(max(emissions[word, b] - peak, _LOG_FLOOR))
                local[i, b] = weight * last[b] if i == length - 1 and closes[run] else weight
                forward[i, b] = 0.0 if i else first[b] if opens[run] else 1.0
            if i:
                for a in range(tags):
                    before = forward[i - 1, a]
                    if before > 0:
                        for b in range(tags):
                            forward[i, b] += before * step[a, b]
            total = 0.0
            for b in range(tags):
                forward[i, b] *= local[i, b]
                total += forward[i, b]
            for b in range(tags):
                forward[i, b] /= total
            scale[i] = total
            log_z[run] += np.log(total) + peak

        backward[:] = 1.0
        for i in range(length - 1, -1, -1):
            for b in range(tags):
                marginals[offset + i, b] = forward[i, b] * backward[b]
                ahead[b] = local[i, b] * backward[b] / scale[i]
            if len(outlook):
                outlook[offset + i] = ahead
            for a in range(tags if i else 0):
                before, total = forward[i - 1, a], 0.0
                if before > 0:
                    for b in range(tags):
                        total += step[a, b] * ahead[b]
                    if count_pairs:
                        for b in range(tags):
                            pairs[a, b] += before * ahead[b]
                backward[a] = total
    return log_z, marginals, pairs * step


@_compile
def viterbi(
    emissions: Floats,
    evidence: Floats,
    bounds: Ints,
    opens: Flags,
    closes: Flags,
    starts: Doubles,
    transitions: Doubles,
    ends: Doubles,
) -> tuple[Ints, Doubles]:
    """Each word's tag on its run's best path, and each run's best score."""
    words, tags = emissions.shape
    longest = 0
    for run in range(len(opens)):
        longest = max(longest, bounds[run + 1] - bounds[run])
    path, scores = np.empty(words, np.int64), np.empty(len(opens))
    best = np.empty((longest, tags))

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


@_compile
def best_scores(
    emissions: Floats,
    evidence: Floats,
    bounds: Ints,
    opens: Flags,
    closes: Flags,
    starts: Doubles,
    transitions: Doubles,
    ends: Doubles,
    count: int,
) -> Doubles:
    """(runs, count): the scores of each run's best paths, in falling order."""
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
