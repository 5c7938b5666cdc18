"""What a tagger believes about some sentences, given the tags that are known."""

from functools import cached_property

from seqal.corpus import Indices
from seqal.models.crf import CRF
from seqal.models.kernels import Doubles, Floats
from seqal.runs import Runs


class Posterior:
    """Rows are the words of the sentences, in order. Each result is computed when first read."""

    def __init__(self, crf: CRF, emissions: Floats, runs: Runs, evidence: Floats | None) -> None:
        self._crf = crf
        self._inputs = (emissions, runs, evidence)

    @property
    def marginals(self) -> Floats:
        """(words, tags)"""
        return self._summed[1]

    @property
    def best_path(self) -> Indices:
        """(words,)"""
        return self._best[0]

    @property
    def best_log_probability(self) -> Doubles:
        """(sentences,)"""
        return self._best[1] - self._summed[0]

    def without_evidence(self) -> "Posterior":
        return Posterior(self._crf, *self._inputs[:2], None)

    @cached_property
    def _summed(self) -> tuple[Doubles, Floats, Doubles]:
        return self._crf.marginals(*self._inputs)

    @cached_property
    def _best(self) -> tuple[Indices, Doubles]:
        return self._crf.best_paths(*self._inputs)
