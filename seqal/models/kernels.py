"""Forward-backward and Viterbi over ragged arrays, compiled by numba.

Shapes: `emissions` and `evidence` are (words, tags); `transitions` is (tags, tags), from and to;
`starts` and `ends` are (tags,). Scores are logarithms, with minus infinity for what is illegal.
`evidence` multiplies a tag's probability at a word: 1 allows it and 0 rules it out. With no rows,
it allows everything. Working rows are padded to whole lanes, and `b` steps through their blocks.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from seqal.models import lanes
from seqal.models.lanes import WIDTH, load, load_floats, store, where_positive

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_compile = njit(cache=True, nogil=True, error_model="numpy")
# A step within a kernel allocates nothing, so it can do without counting references.
_step = njit(error_model="numpy", forceinline=True, _nrt=False)

# No allowed tag falls further than this below a word's best, so that no legal path underflows.
_LOG_FLOOR = -150.0
_LOG_LIMIT = 700.0
# Scales are multiplied up until they pass this, which saves a logarithm at most words.
_PRODUCT_LIMIT = 1e100
# The rows of scores for a run's edge: a sentence's start, its end, and a cut within it.
_START, _END, _CUT = range(3)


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
    It works on rescaled probabilities, and only on the stretch of tags that a word allows.
    """
    tags, longest = emissions.shape[1], _longest(bounds)
    step, step_back, edges = _tables(starts, transitions, ends)
    _exponentiate(step)
    _exponentiate(step_back)
    _exponentiate(edges)
    width = step.shape[1]
    log_z, marginals = np.empty(len(opens)), np.zeros(emissions.shape, np.float32)
    counts = np.zeros((tags, tags))
    local, forward = _rows(longest, tags, 0.0), _rows(longest, tags, 0.0)
    ahead, pairs = _rows(2, tags, 0.0), _rows(tags, tags, 0.0)
    shrink, allowed = np.empty(longest), np.empty((longest, 2), np.int64)

    for run in range(len(opens)):
        offset, length = bounds[run], bounds[run + 1] - bounds[run]
        first, last = _START if opens[run] else _CUT, _END if closes[run] else _CUT
        if _allows_one_path(evidence, offset, length, allowed) and not len(outlook):
            # Full labels leave nothing to sum over.
            score = starts[allowed[0, 0]] if opens[run] else 0.0
            for i in range(length):
                tag, word = allowed[i, 0], offset + i
                marginals[word, tag] = 1
                score += emissions[word, tag]
                if evidence[word, tag] != 1:
                    score += np.log(evidence[word, tag])
                if i:
                    score += transitions[allowed[i - 1, 0], tag]
                    counts[allowed[i - 1, 0], tag] += count_pairs
            log_z[run] = score + (ends[allowed[length - 1, 0]] if closes[run] else 0.0)
            continue

        logarithm, product = 0.0, 1.0
        for i in range(length):
            logarithm += _weigh(emissions, evidence, offset + i, local, i)

        # A row is scaled when it is next used, so that the division holds nothing up.
        for i in range(length):
            sums = lanes.full(0.0)
            for b in range(0, width, WIDTH):
                if i:
                    arriving = _mix(forward, i - 1, allowed, i - 1, step, b) * shrink[i - 1]
                else:
                    arriving = load(edges, first, b)
                if i == length - 1:
                    store(local, i, b, load(local, i, b) * load(edges, last, b))
                here = arriving * load(local, i, b)
                store(forward, i, b, here)
                sums = sums + here
            total = lanes.total(sums)
            shrink[i] = 1 / total
            product *= total
            if not 1 / _PRODUCT_LIMIT < product < _PRODUCT_LIMIT:
                logarithm, product = logarithm + np.log(product), 1.0
        log_z[run] = logarithm + np.log(product)

        for i in range(length - 1, -1, -1):
            now, later = i & 1, ~i & 1
            for b in range(0, width, WIDTH):
                here, backward = load(forward, i, b), lanes.full(shrink[i])
                if i < length - 1:
                    backward = backward * _mix(ahead, later, allowed, i + 1, step_back, b)
                # A tag that cannot be reached may have a future so bright that it overflows.
                backward = where_positive(here, backward, 0.0)
                lanes.store_floats(marginals, offset + i, b, here * backward)
                onward = load(local, i, b) * backward
                store(ahead, now, b, onward)
                if count_pairs and i:
                    onward = onward * shrink[i - 1]
                    for a in range(allowed[i - 1, 0], allowed[i - 1, 1]):
                        store(
                            pairs, a, b, load(pairs, a, b) + onward * forward[i - 1, np.uint64(a)]
                        )
            for a in range(tags if len(outlook) else 0):
                outlook[offset + i, a] = ahead[now, a]

    for a in range(tags):
        for c in range(tags):
            counts[a, c] += pairs[a, c] * step[a, c]
    return log_z, marginals, counts


@_compile
def partial_loss(
    emissions: Floats,
    evidence: Floats,
    bounds: Ints,
    opens: Flags,
    closes: Flags,
    starts: Doubles,
    transitions: Doubles,
    ends: Doubles,
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """The loss, and its gradient for the emissions, the starts, the transitions and the ends.

    Each gradient is an expected count under the free chain less that under the evidence.
    """
    chain = bounds, opens, closes, starts, transitions, ends, np.bool_(True), np.empty((0, 0))
    free, by_word, pairs = forward_backward(emissions, evidence[:0], *chain)
    held, held_by_word, held_pairs = forward_backward(emissions, evidence, *chain)
    tags, loss = emissions.shape[1], 0.0
    own, taken = by_word.ravel(), held_by_word.ravel()
    for cell in range(len(own)):
        own[cell] -= taken[cell]
    by_start, by_end = np.zeros(tags, np.float32), np.zeros(tags, np.float32)
    for run in range(len(opens)):
        gap = free[run] - held[run]
        loss += 0.0 if -np.inf < gap < 0 else gap
        for a in range(tags):
            by_start[a] += opens[run] * by_word[bounds[run], a]
            by_end[a] += closes[run] * by_word[bounds[run + 1] - 1, a]
    by_pair = np.empty((tags, tags), np.float32)
    for a in range(tags):
        for c in range(tags):
            by_pair[a, c] = pairs[a, c] - held_pairs[a, c]
    return loss, by_word, by_start, by_pair, by_end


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
    step, step_back, edges = _tables(starts, transitions, ends)
    path, scores = np.empty(words, np.int64), np.empty(len(opens))
    best = _rows(_longest(bounds), tags, 0.0)

    for run in range(len(opens)):
        offset, length = bounds[run], bounds[run + 1] - bounds[run]
        first, last = _START if opens[run] else _CUT, _END if closes[run] else _CUT
        for i in range(length):
            word, is_weak = offset + i, False
            for b in range(0, step.shape[1], WIDTH):
                here = lanes.full(-np.inf) if i else load(edges, first, b)
                for a in range(tags if i else 0):
                    here = lanes.maximum(load(step, a, b) + best[i - 1, np.uint64(a)], here)
                here = here + load_floats(emissions, word, b, -np.inf)
                if len(evidence):
                    weights = load_floats(evidence, word, b, 0.0)
                    here = where_positive(weights, here, -np.inf)
                    is_weak |= lanes.equal_bits(weights * weights, weights) != lanes.ALL
                store(best, i, b, here)
            for a in range(tags if is_weak else 0):
                best[i, a] += np.log(evidence[word, a])

        # Finding each predecessor again on the way back is cheaper than storing them all.
        choice, scores[run] = _best_of(best, length - 1, edges, last, tags)
        path[offset + length - 1] = choice
        for i in range(length - 2, -1, -1):
            path[offset + i] = choice = _best_of(best, i, step_back, choice, tags)[0]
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
                local = emissions[word, b] + (np.log(evidence[word, b]) if len(evidence) else 0.0)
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


@njit
def _rows(count: int, tags: int, value: float) -> Doubles:
    """Padded rows that start on a cache line's boundary, so that no load straddles two."""
    width = -(-tags // WIDTH) * WIDTH
    room = np.full(count * width + WIDTH, value)
    skipped = -(np.int64(room.ctypes.data) // room.itemsize) % WIDTH
    return room[skipped : skipped + count * width].reshape(count, width)


@njit
def _tables(
    starts: Doubles, transitions: Doubles, ends: Doubles
) -> tuple[Doubles, Doubles, Doubles]:
    """The transitions, their transpose, and the scores at a run's edges, padded as illegal."""
    tags = len(starts)
    step, step_back = _rows(tags, tags, -np.inf), _rows(tags, tags, -np.inf)
    edges = _rows(3, tags, -np.inf)
    for a in range(tags):
        edges[_START, a], edges[_END, a], edges[_CUT, a] = starts[a], ends[a], 0.0
        for c in range(tags):
            step[a, c] = step_back[c, a] = transitions[a, c]
    return step, step_back, edges


@_step
def _longest(bounds: Ints) -> int:
    longest = 0
    for run in range(len(bounds) - 1):
        longest = max(longest, bounds[run + 1] - bounds[run])
    return longest


@_step
def _exponentiate(table: Doubles) -> None:
    for row in range(len(table)):
        for b in range(0, table.shape[1], WIDTH):
            scores = load(table, row, b)
            powers = where_positive(scores - _LOG_LIMIT, np.inf, lanes.exp(scores))
            store(table, row, b, where_positive(scores * -1.0 - _LOG_LIMIT, 0.0, powers))


@_step
def _allows_one_path(evidence: Floats, offset: int, length: int, allowed: Ints) -> bool:
    """Fill in the stretch of tags that each word of a run allows."""
    tags, is_settled = evidence.shape[1], len(evidence) > 0
    for i in range(length):
        low, high = (tags, 0) if len(evidence) else (0, tags)
        for b in range(0, tags if len(evidence) else 0, WIDTH):
            bits = lanes.ALL ^ lanes.equal_bits(load_floats(evidence, offset + i, b, 0.0), 0.0)
            if bits:
                low, high = min(low, b + trailing_zeros(bits)), b + 64 - leading_zeros(bits)
        allowed[i, 0], allowed[i, 1] = low, high
        is_settled &= high - low == 1
    return is_settled and length > 0


@_step
def _weigh(emissions: Floats, evidence: Floats, word: int, local: Doubles, row: int) -> float:
    """Fill in a word's weights, and give the score that was taken off them."""
    tags, peaks = emissions.shape[1], lanes.full(-np.inf)
    for b in range(0, tags, WIDTH):
        scores = load_floats(emissions, word, b, -np.inf)
        if len(evidence):
            scores = where_positive(load_floats(evidence, word, b, 0.0), scores, -np.inf)
        peaks = lanes.maximum(scores, peaks)
    peak = lanes.highest(peaks)
    for b in range(0, tags, WIDTH):
        scores = load_floats(emissions, word, b, -np.inf)
        powers = lanes.exp(lanes.maximum(_LOG_FLOOR, scores - peak))
        if len(evidence):
            weights = load_floats(evidence, word, b, 0.0)
            powers = where_positive(weights, weights * powers, 0.0)
        store(local, row, b, powers)
    return float(peak)


@_step
def _mix(weights: Doubles, row: int, allowed: Ints, word: int, table: Doubles, b: int) -> Any:
    """One block of the table's rows, weighted and summed over the tags that a word allows."""
    mixed = lanes.full(0.0)
    for a in range(allowed[word, 0], allowed[word, 1]):
        # An unsigned index spares numba's check for a negative one.
        mixed = mixed + load(table, a, b) * weights[row, np.uint64(a)]
    return mixed


@_step
def _best_of(best: Doubles, row: int, table: Doubles, added: int, tags: int) -> tuple[int, float]:
    """The first tag at which the sum of two rows is highest, and that sum."""
    tops = lanes.full(-np.inf)
    for b in range(0, tags, WIDTH):
        tops = lanes.maximum(load(best, row, b) + load(table, added, b), tops)
    top = lanes.highest(tops)
    for b in range(0, tags, WIDTH):
        bits = lanes.equal_bits(load(best, row, b) + load(table, added, b), top)
        if bits:
            return min(b + trailing_zeros(bits), tags - 1), top
    return 0, top
