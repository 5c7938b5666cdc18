"""What a tagger believes about some sentences, given the tags that are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqal.corpus import Indices
from seqal.models.decoders.base import Decoder, Inference
from seqal.models.kernels import Doubles, Floats
from seqal.models.sampling import Sample
from seqal.runs import Runs, chunks

_DECODED_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Posterior:
    """Rows are the words of the sentences, in order. Nothing is decoded until it is read."""

    decoder: Decoder
    scores: Floats
    runs: Runs
    evidence: Floats | None
    sample_scores: Callable[[], Iterator[Sample]]

    @property
    def marginals(self) -> Floats:
        """(words, tags)"""
        return self._inference.marginals

    @property
    def best_path(self) -> Indices:
        """(words,)"""
        return self._inference.best_path

    @property
    def best_log_probability(self) -> Doubles:
        """(sentences,)"""
        return self._inference.best_log_probability

    def without_evidence(self) -> "Posterior":
        return replace(self, evidence=None)

    def samples(self) -> Iterator["Posterior"]:
        """The same sentences under each model that the `sampling` settings draw."""
        for scores, network in self.sample_scores():
            yield replace(self, decoder=network.decoder, scores=scores)

    @cached_property
    def _inference(self) -> Inference:
        words, order = len(self.scores), np.argsort(-self.runs.lengths, stable=True)
        marginals = np.empty((words, len(self.decoder.tagset)), np.float32)
        path, best = np.empty(words, np.int64), np.empty(len(self.runs))
        for part in chunks(self.runs.lengths[order], _DECODED_AT_ONCE):
            runs, rows = self.runs.take(order[part])
            evidence = None if self.evidence is None else self.evidence[rows]
            found = self.decoder.infer(self.scores[rows], runs, evidence)
            marginals[rows], path[rows], best[order[part]] = found
        return Inference(marginals, path, best)
