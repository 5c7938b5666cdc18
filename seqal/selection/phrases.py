"""Batches that score a word or a phrase over all its uses, and ask one of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Indices
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.proposal import Proposal
from seqal.selection.regions import Region, Regions
from seqal.selection.scores import entropy_of

LONGEST_SPAN = 5
LONGEST_PHRASE = 4


def central_uses(proposal: Proposal) -> Iterator[Region]:
    """For the types with most uncertainty in all, the use nearest its weighted centre."""
    candidates, rows = proposal.candidates, np.flatnonzero(proposal.candidates.askable)
    rows = rows[np.argsort(candidates.types[rows], stable=True)]
    types, gains = candidates.types[rows], proposal.gains[rows] + 1e-30
    totals = np.bincount(types, gains)
    for word_type in np.argsort(-totals, stable=True)[: np.count_nonzero(totals)]:
        uses = slice(*np.searchsorted(types, [word_type, word_type + 1]))
        vectors = candidates.posterior.hidden[rows[uses]]
        centre = np.average(vectors, 0, gains[uses])
        row = int(rows[uses][np.square(vectors - centre).sum(1).argmin()])
        yield _widened(proposal, row, row + 1)


def doubtful_spans(proposal: Proposal) -> Iterator[Region]:
    """ETAL (Chaudhary et al. 2019). Of each string, the most doubtful use is asked."""
    candidates, found = proposal.candidates, []
    spans = zip(_phrases(candidates, LONGEST_SPAN), span_chances(candidates), strict=False)
    for (uses, strings), chances in spans:
        free = _within(uses, candidates.askable)
        chance = chances[uses.starts].clip(0, 1)
        doubts = entropy_of(np.stack([chance, 1 - chance], 1)) * free
        totals = np.asarray(np.bincount(strings, doubts), float)
        found.append(_one_use_each(uses, strings, doubts, totals))
    return _highest_first(proposal, found)


def span_chances(candidates: Candidates) -> Iterator[Scores]:
    """For lengths from one up: the chance that an entity starts at each word, and is that long."""
    goes_on = candidates.posterior.continuations.astype(float)
    reached, last = candidates.posterior.marginals[:, 1::2].astype(float), goes_on[:, 1::2]
    inside = goes_on[:, 2::2]
    while True:
        yield (reached * (1 - last)).sum(1)
        inside = np.roll(inside, -1, 0)
        reached, last = reached * last, inside


def frequent_phrases(proposal: Proposal) -> Iterator[Region]:
    """Bloodgood and Callison-Burch 2010. A question covers each phrase inside it."""
    candidates, found = proposal.candidates, []
    corpus = candidates.annotations.corpus
    pool = replace(candidates, sentences=np.arange(len(corpus)))
    row_of = np.full(len(corpus.words), -1)
    row_of[candidates.words] = np.arange(len(candidates.words))
    for length, (uses, strings) in enumerate(_phrases(pool, LONGEST_PHRASE), 1):
        free = _within(uses, pool.askable) * candidates.random.random(len(strings))
        is_new = np.bincount(strings, _within(uses, ~pool.askable)) == 0
        # Of phrases that are as frequent, the longer covers the shorter too.
        counts = (np.bincount(strings) + length / (LONGEST_PHRASE + 1)) * is_new
        rows = Regions(row_of[uses.starts], row_of[uses.starts] + length)
        found.append(_one_use_each(rows, strings, free, counts))
    covered: set[tuple[int, ...]] = set()
    for start, end in _highest_first(proposal, found):
        words = tuple(candidates.types[start:end].tolist())
        if words not in covered:
            covered.update(
                words[i : i + size]
                for i in range(len(words))
                for size in range(1, LONGEST_PHRASE + 1)
            )
            yield start, end


def _phrases(candidates: Candidates, longest: int) -> Iterator[tuple[Regions, Indices]]:
    """For each length, every such run inside a sentence, with a number that equal ones share."""
    types, starts = candidates.types, np.arange(len(candidates.types))
    limits, strings = candidates.bounds[candidates.sentence_of(starts) + 1], np.zeros_like(types)
    for length in range(1, longest + 1):
        fits = starts + length <= limits[starts]
        starts = starts[fits]
        longer = strings[fits] * (types.max() + 1) + types[starts + length - 1]
        strings = np.unique(longer, return_inverse=True)[1]
        yield Regions(starts, starts + length), strings


def _within(uses: Regions, words: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(uses.totals((~words).astype(float)) == 0)


def _one_use_each(
    uses: Regions, strings: Indices, preference: Scores, totals: Scores
) -> tuple[Regions, Scores]:
    """Each string's preferred use, and its total, where both are above zero."""
    order = np.argsort(-preference, stable=True)
    best = order[np.unique(strings[order], return_index=True)[1]]
    best = best[(preference[best] > 0) & (totals[strings[best]] > 0)]
    return uses.take(best), totals[strings[best]]


def _highest_first(proposal: Proposal, found: list[tuple[Regions, Scores]]) -> Iterator[Region]:
    starts, ends, totals = np.hstack([[*uses, totals] for uses, totals in found])
    for number in np.argsort(-totals, stable=True):
        yield _widened(proposal, int(starts[number]), int(ends[number]))


def _widened(proposal: Proposal, start: int, end: int) -> Region:
    """A span, or the proposed sentence or region that it starts in, if that reaches further."""
    first, last = proposal.region(np.searchsorted(proposal.regions.starts, start, "right") - 1)
    return first, max(end, last)
