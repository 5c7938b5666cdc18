"""How each worker's tags depend on the true ones."""

import numpy as np

from seqal.annotators.crowd.candidates import Candidates
from seqal.corpus import Indices
from seqal.models.kernels import Doubles

# Before any evidence, how often a worker knows the true tag. Otherwise they give a common one.
PRIOR_SKILL = 0.5
# How many votes a coarser estimate counts as, in the finer one that leans on it.
PRIOR_VOTES = 20.0


class Confusion:
    """P(said | true, situation), where each of `situations` has a number for every vote.

    They go from coarse to fine, and each estimate is smoothed toward the one before. Only the
    `counted` votes are learned from, and only the combinations that occur are stored.
    """

    def __init__(self, candidates: Candidates, counted: Indices, *situations: Indices) -> None:
        votes, size = candidates.votes, len(candidates.votes.tagset)
        place, self._candidate = candidates.of_rows(votes.row[counted])
        vote, true = counted[place], candidates.tag[self._candidate]
        said = votes.tag[vote]
        frequency = np.bincount(votes.tag)[said] / max(len(votes.tag), 1)
        self._prior = PRIOR_SKILL * (said == true) + (1 - PRIOR_SKILL) * frequency
        self._levels = []
        for situation in situations:
            given = np.unique(situation[vote] * size + true, return_inverse=True)[1]
            self._levels.append((given, np.unique(given * size + said, return_inverse=True)[1]))

    def scores(self, chances: Doubles) -> Doubles:
        """Estimate from each candidate's chance, and give the log likelihood of its word's votes.

        A vote is left out of the counts that judge it, or a rare mistake would vouch for itself.
        """
        weights, likelihood = chances[self._candidate], self._prior
        for given, outcome in self._levels:
            hits = np.bincount(outcome, weights)[outcome] - weights
            trials = np.bincount(given, weights)[given] - weights
            likelihood = (hits + PRIOR_VOTES * likelihood) / (trials + PRIOR_VOTES)
        return np.bincount(self._candidate, np.log(likelihood), len(chances)).astype(np.float64)
