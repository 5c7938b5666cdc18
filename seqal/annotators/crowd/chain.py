"""Legal paths through the candidates, by the CRF's kernels."""

from dataclasses import dataclass

import numpy as np

from seqal.annotators.crowd.candidates import Candidates
from seqal.corpus import Indices
from seqal.models import kernels
from seqal.models.kernels import Doubles, Lattice
from seqal.models.path_sums import forward_backward
from seqal.runs import Runs, chunks

# A kernel costs the square of the tags that it is given, and few words have few candidates.
_WORDS_AT_ONCE = 128
# What each tag's row of pair counts starts with, in all.
_PRIOR_PAIRS = 1.0
# Too little to outweigh any evidence: it only gives ties to the latest vote.
_LATEST_BONUS = 1e-4


@dataclass(frozen=True)
class Counts:
    """How often each tag is expected, and how often each follows each."""

    tags: Doubles
    pairs: Doubles


@dataclass(frozen=True)
class _Part:
    """Some runs, as a table of their `rows` by the `tags` that they use."""

    runs: Runs
    rows: Indices
    tags: Indices
    candidates: Indices
    cells: tuple[Indices, Indices]


class Chain:
    """Only disputed words and their neighbours are decoded; the others have no choice.

    `scores` has a logarithm for each candidate. With no `counts`, every legal step is as good as
    any other.
    """

    def __init__(self, candidates: Candidates) -> None:
        votes, disputed = candidates.votes, candidates.is_disputed
        self._candidates, self._tagset = candidates, votes.tagset
        self._first_tags = candidates.tag[candidates.bounds[:-1]]
        linked = Runs.of_words(votes.corpus, votes.words).positions[1:] > 0
        decoded = disputed.copy()
        decoded[1:] |= disputed[:-1] & linked
        decoded[:-1] |= disputed[1:] & linked
        settled = np.flatnonzero(linked & ~(decoded[:-1] & decoded[1:]))
        self._settled_pairs = self._first_tags[settled], self._first_tags[settled + 1]
        rows = np.flatnonzero(decoded)
        runs = Runs.of_words(votes.corpus, votes.words[rows])
        self._parts = []
        for chosen in chunks(runs.lengths, _WORDS_AT_ONCE):
            some_runs, places = runs.take(chosen)
            place, own = candidates.of_rows(rows[places])
            tags, column = np.unique(candidates.tag[own], return_inverse=True)
            self._parts.append(_Part(some_runs, rows[places], tags, own, (place, column)))

    def expect(self, scores: Doubles, counts: Counts | None = None) -> tuple[Doubles, Counts]:
        """Each candidate's chance, and the counts that follow from those."""
        chances, expected = np.ones(len(scores)), np.zeros(self._tagset.legal.shape)
        np.add.at(expected, self._settled_pairs, 1)
        for part, lattice in zip(self._parts, self._lattices(scores, counts), strict=True):
            _, marginals, pairs = forward_backward(lattice, count_pairs=True)
            chances[part.candidates] = marginals[part.cells]
            expected[np.ix_(part.tags, part.tags)] += pairs
        tags = np.bincount(self._candidates.tag, chances, len(self._tagset)).astype(np.float64)
        return chances, Counts(tags, expected)

    def best_path(self, scores: Doubles, counts: Counts | None = None) -> Indices:
        """Each row's tag."""
        path, scores = self._first_tags.copy(), scores + _LATEST_BONUS * self._candidates.recency
        for part, lattice in zip(self._parts, self._lattices(scores, counts), strict=True):
            path[part.rows] = part.tags[kernels.viterbi(lattice)[0]]
        return path

    def _lattices(self, scores: Doubles, counts: Counts | None) -> list[Lattice]:
        size, lattices = len(self._tagset), []
        leaving = np.zeros(size) if counts is None else counts.pairs.sum(1)
        for part in self._parts:
            runs, block = part.runs, np.ix_(part.tags, part.tags)
            emissions, evidence = np.zeros((2, len(part.rows), len(part.tags)), np.float32)
            emissions[part.cells], evidence[part.cells] = scores[part.candidates], 1
            steps = np.where(self._tagset.legal[block], 0.0, -np.inf)
            if counts is not None:
                totals = leaving[part.tags] + _PRIOR_PAIRS
                steps += np.log((counts.pairs[block] + _PRIOR_PAIRS / size) / totals[:, None])
                # No step leads to a run's first word, so it takes each tag's frequency.
                emissions[runs.bounds[:-1]] += np.log(counts.tags[part.tags] + 1)
            # No `I-` is a candidate at the start of a sentence, so the ends need no limits.
            ends = np.zeros(len(part.tags))
            lattices.append(
                Lattice(
                    emissions, evidence, runs.bounds, runs.opens, runs.closes, ends, steps, ends
                )
            )
        return lattices
