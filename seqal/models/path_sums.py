"""Forward-backward: sums over every tag sequence."""

import numpy as np
from numba import njit

from seqal.models.kernels import Doubles, Floats, Ints, Lattice, compile_chain, longest_run

# Each run's log normalizer, each word's marginals, and the expected count of each tag pair.
type Sums = tuple[Doubles, Floats, Doubles]

# No allowed tag falls further than this below a word's best, so that no legal path underflows.
_LOG_FLOOR = np.float32(-150)
# Probabilities are rescaled only when their sum is this far from one, as each rescaling is slow.
_DRIFT = 1e20
# Products take four rows at a time, so the arrays are padded with zeros to a multiple of four.
_BLOCK = 4


def forward_backward(
    lattice: Lattice, *, count_pairs: bool, outlook: Doubles | None = None
) -> Sums:
    """`outlook` gets each word's weight for each tag from there to its run's end."""
    outlook = np.empty((0, 0)) if outlook is None else outlook
    path = _only_path(lattice.evidence)
    if len(path) and not len(outlook):
        sums: Sums = _along(path, lattice)
    else:
        roots, peaks = _halved_gaps(lattice.emissions, lattice.evidence)
        # NumPy's float32 exponential is far faster than numba's, and square roots fit its range.
        sums = _sweep(np.exp(roots, out=roots), peaks, lattice, count_pairs, outlook)
    return sums


@compile_chain
def _only_path(evidence: Floats) -> Ints:
    """Each word's tag if the labels are full, and otherwise nothing."""
    path = np.empty(len(evidence), np.int64)
    for word in range(len(evidence)):
        allowed = tag = 0
        for b in range(evidence.shape[1]):
            allowed += evidence[word, b] > 0
            tag += b * (evidence[word, b] > 0)
        if allowed != 1:
            return path[:0]
        path[word] = tag
    return path


@compile_chain
def _along(path: Ints, lattice: Lattice) -> Sums:
    emissions, evidence, bounds, opens, closes, starts, transitions, ends = lattice
    scores, pairs = np.zeros(len(opens)), np.zeros(transitions.shape)
    marginals = np.zeros(emissions.shape, np.float32)
    for run in range(len(opens)):
        score = 0.0
        for word in range(bounds[run], bounds[run + 1]):
            tag = path[word]
            weight, marginals[word, tag] = evidence[word, tag], 1
            score += emissions[word, tag] + (0.0 if weight == 1 else np.log(weight))
            if word > bounds[run]:
                score += transitions[path[word - 1], tag]
                pairs[path[word - 1], tag] += 1
            elif opens[run]:
                score += starts[tag]
            if word == bounds[run + 1] - 1 and closes[run]:
                score += ends[tag]
        scores[run] = score
    return scores, marginals, pairs


@compile_chain
def _halved_gaps(emissions: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """Half of how far each score lies below its word's peak, which is the best allowed score."""
    gaps, peaks = np.empty_like(emissions), np.empty(len(emissions), np.float32)
    for word in range(len(emissions)):
        peak = np.float32(-np.inf)
        for b in range(emissions.shape[1]):
            if evidence[word, b] > 0:
                peak = max(peak, emissions[word, b])
        for b in range(emissions.shape[1]):
            gap = min(max(emissions[word, b] - peak, _LOG_FLOOR), np.float32(0))
            gaps[word, b] = gap / np.float32(2)
        peaks[word] = peak
    return gaps, peaks


@compile_chain
def _sweep(
    roots: Floats, peaks: Floats, lattice: Lattice, count_pairs: bool, outlook: Doubles
) -> Sums:
    """It works on rescaled probabilities, so that the inner loops hold no exponentials."""
    _, evidence, bounds, opens, closes, starts, transitions, ends = lattice
    tags = roots.shape[1]
    width = (tags + _BLOCK - 1) // _BLOCK * _BLOCK
    step, first, last = np.zeros((width, width)), np.exp(starts), np.exp(ends)
    step[:tags, :tags] = np.exp(transitions)
    into = np.ascontiguousarray(step.T)
    log_z, pairs = np.zeros(len(opens)), np.zeros((width, width))
    marginals = np.empty(roots.shape, np.float32)
    shape = (longest_run(bounds) + _BLOCK, width)
    local, forward, ahead = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    backward = np.empty((1, width))

    for run in range(len(opens)):
        offset, length = bounds[run], bounds[run + 1] - bounds[run]
        for i in range(length):
            for b in range(tags):
                root = np.float64(roots[offset + i, b])
                local[i, b] = root * root * evidence[offset + i, b]
        for b in range(tags):
            forward[0, b] = first[b] if opens[run] else 1.0
            if length and closes[run]:
                local[length - 1, b] *= last[b]
        for i in range(length):
            if i:
                _product(into, forward, i - 1, forward, i)
            total = 0.0
            for b in range(width):
                forward[i, b] *= local[i, b]
                total += forward[i, b]
            log_z[run] += peaks[offset + i]
            if i == length - 1 or not 1 / _DRIFT < total < _DRIFT:
                for b in range(width):
                    local[i, b] /= total
                    forward[i, b] /= total
                log_z[run] += np.log(total)

        backward[:] = 1.0
        for i in range(length - 1, -1, -1):
            for b in range(tags):
                # What lies past a tag that cannot be reached may grow without bound.
                rest = backward[0, b] if forward[i, b] > 0 else 0.0
                marginals[offset + i, b], ahead[i, b] = forward[i, b] * rest, local[i, b] * rest
            if i:
                _product(step, ahead, i, backward, 0)
        if len(outlook):
            outlook[offset : offset + length] = ahead[:length, :tags]
        if count_pairs:
            ahead[length : length + _BLOCK] = 0
            _add_pairs(forward, ahead, length, pairs)
    return log_z, marginals, (pairs * step)[:tags, :tags].copy()


@njit(inline="always")
def _product(matrix: Doubles, vectors: Doubles, source: int, out: Doubles, target: int) -> None:
    """out[target] = matrix @ vectors[source]"""
    for a in range(0, len(matrix), _BLOCK):
        w = x = y = z = 0.0
        for b in range(len(matrix)):
            value = vectors[source, b]
            w += matrix[a, b] * value
            x += matrix[a + 1, b] * value
            y += matrix[a + 2, b] * value
            z += matrix[a + 3, b] * value
        out[target, a], out[target, a + 1], out[target, a + 2], out[target, a + 3] = w, x, y, z


@njit(inline="always")
def _add_pairs(forward: Doubles, ahead: Doubles, length: int, pairs: Doubles) -> None:
    """pairs += forward[: length - 1].T @ ahead[1:length], given that zeros follow in `ahead`."""
    for i in range(0, length - 1, _BLOCK):
        for a in range(len(pairs)):
            w, x, y, z = forward[i, a], forward[i + 1, a], forward[i + 2, a], forward[i + 3, a]
            if w + x + y + z > 0:
                for b in range(len(pairs)):
                    near = w * ahead[i + 1, b] + x * ahead[i + 2, b]
                    pairs[a, b] += near + y * ahead[i + 3, b] + z * ahead[i + 4, b]
