"""The few tags that each voted word may take, so that cost does not grow with the tag set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqal.annotators.crowd.votes import Votes
from seqal.corpus import Indices, bounds_of, expand
from seqal.models.kernels import Doubles, Flags, Floats
from seqal.runs import Runs


@dataclass(frozen=True, eq=False)
class Candidates:
    """Candidate `i` is `tag[i]` for `votes.words[row[i]]`, in order of row and then of tag.

    Every row has one or more, and some legal path runs through them.
    """

    votes: Votes
    row: Indices
    tag: Indices

    @classmethod
    def of(cls, votes: Votes, proposed: Flags | None = None) -> Candidates:
        """A word's ruling, or else the tags voted for it and those `proposed` (rows, tags)."""
        size, continues = len(votes.tagset), votes.tagset.continues
        ruling = votes.rulings.tags[votes.words]
        is_ruled = votes.rulings.known[votes.words]
        keys = votes.row * size + votes.tag
        if proposed is not None:
            keys = np.append(keys, np.flatnonzero(proposed))
        ruled = np.flatnonzero(is_ruled) * size + ruling[is_ruled]
        keys = np.union1d(keys[~is_ruled[keys // size]], ruled)
        if votes.tagset.scheme == "plain":
            return cls(votes, *np.divmod(keys, size))

        # Where a label is in dispute, so is whether the word begins its entity.
        row, tag = np.divmod(keys, size)
        disputed = (np.bincount(row)[row] > 1) & (tag > 0)
        keys = np.union1d(keys, (keys + np.where(continues[tag], -1, 1))[disputed])

        # An `I-` that nothing can lead to is a `B-`, unless a ruling can make the word before one.
        row, tag = np.divmod(keys, size)
        runs = Runs.of_words(votes.corpus, votes.words)
        follows_vote = (runs.positions > 0)[row]
        follows_gap = ~follows_vote & ~np.repeat(runs.opens, runs.lengths)[row]
        is_led = follows_vote & (np.isin(keys - size, keys) | np.isin(keys - size - 1, keys))
        stray = continues[tag] & ~is_led & ~follows_gap
        insists = stray & follows_vote & is_ruled[row] & ~is_ruled[row - 1]
        keys = np.union1d(keys - (stray & ~insists), keys[insists] - size - 1)
        return cls(votes, *np.divmod(keys, size))

    @cached_property
    def bounds(self) -> Indices:
        return bounds_of(np.bincount(self.row))

    @cached_property
    def is_disputed(self) -> Flags:
        """For each row, whether it has a choice."""
        return np.diff(self.bounds) > 1

    def of_rows(self, rows: Indices) -> tuple[Indices, Indices]:
        """Each candidate of these rows: its row's place among them, and its number."""
        starts, ends = self.bounds[rows], self.bounds[rows + 1]
        return np.repeat(np.arange(len(rows)), ends - starts), expand(starts, ends)

    @cached_property
    def _support(self) -> tuple[Indices, Indices]:
        """Pairs of a vote and the candidate that it is for."""
        vote, candidate = self.of_rows(self.votes.row)
        agrees = self.votes.tag[vote] == self.tag[candidate]
        return vote[agrees], candidate[agrees]

    @cached_property
    def vote_counts(self) -> Indices:
        return np.bincount(self._support[1], minlength=len(self.tag))

    @cached_property
    def recency(self) -> Doubles:
        """From 0 to 1: how late each candidate's last vote was, among its row's candidates."""
        last = np.full(len(self.tag), -1)
        np.maximum.at(last, self._support[1], self._support[0])
        rank = np.argsort(np.lexsort((last, self.row))) - self.bounds[self.row]
        return np.asarray(rank / np.diff(self.bounds)[self.row])

    def normalized(self, weights: NDArray[np.floating]) -> Doubles:
        """The weights, scaled to sum to 1 in each row."""
        return np.asarray(weights / np.bincount(self.row, weights)[self.row])

    def softmax(self, scores: Doubles) -> Doubles:
        peaks = np.maximum.reduceat(scores, self.bounds[:-1])
        return self.normalized(np.exp(scores - peaks[self.row]))

    def spread(self, chances: Doubles) -> Floats:
        """(rows, tags)"""
        table = np.zeros((len(self.votes.words), len(self.votes.tagset)), np.float32)
        table[self.row, self.tag] = chances
        return table
