"""What a tagger believes about some sentences, given the tags that are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from seqal.corpus import Indices
from seqal.models.decoders.base import Inference
from seqal.models.features import Features
from seqal.models.kernels import Doubles, Floats
from seqal.models.network import Network
from seqal.models.sampling import Drawing, Sample
from seqal.runs import Runs, chunks

_DECODED_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Posterior:
    """Rows are the words of the sentences, in order. Nothing is decoded until it is read."""

    network: Network
    features: Features
    words: Indices
    scores: Floats
    runs: Runs
    evidence: Floats | None
    draw: Callable[[Indices, Drawing], Iterator[Sample]]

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

    def best_log_probabilities(self, count: int) -> Doubles:
        """(sentences, count): those of the likeliest paths, in falling order."""
        best, decoder = np.empty((len(self.runs), count)), self.network.decoder
        for part, _, found in self._decoded(partial(decoder.best_log_probabilities, count=count)):
            best[part] = found
        return best

    @cached_property
    def path_entropy(self) -> Doubles:
        """(sentences,)"""
        entropy = np.empty(len(self.runs))
        for part, _, found in self._decoded(self.network.decoder.path_entropy):
            entropy[part] = found
        return entropy

    @cached_property
    def continuations(self) -> Floats:
        """(words, tags): given a word's tag, the chance that the next word continues its entity."""
        chances = np.empty_like(self.marginals)
        for _, rows, found in self._decoded(self.network.decoder.continuations):
            chances[rows] = found
        return chances

    @cached_property
    def hidden(self) -> Floats:
        """(words, width): the vectors that the decoder reads."""
        return self.network.hidden(self.features, self.words)

    def without_evidence(self) -> Posterior:
        return replace(self, evidence=None)

    def take(self, sentences: Indices) -> tuple[Posterior, Indices]:
        """Some of its sentences, by their place in it, and the rows that they cover."""
        runs, rows = self.runs.take(sentences)
        evidence = None if self.evidence is None else self.evidence[rows]
        words, scores = self.words[rows], self.scores[rows]
        return replace(self, words=words, scores=scores, runs=runs, evidence=evidence), rows

    def samples(self, drawing: Drawing | None = None) -> Iterator[Posterior]:
        """The same sentences under each model that the `sampling` settings draw."""
        for scores, network in self.draw(self.words, drawing or Drawing()):
            yield replace(self, network=network, scores=scores)

    def committee(self) -> Iterator[Posterior]:
        """The same sentences under each of some models that were trained apart."""
        return self.samples(Drawing(committee=True))

    def whole_samples(self, count: int = 0) -> Iterator[Posterior]:
        """Samples that each treat all words alike. An ensemble gives no more than it has."""
        return self.samples(Drawing(count, whole=True))

    @cached_property
    def _inference(self) -> Inference:
        words, decoder = len(self.scores), self.network.decoder
        marginals = np.empty((words, len(decoder.tagset)), np.float32)
        path, best = np.empty(words, np.int64), np.empty(len(self.runs))
        for part, rows, found in self._decoded(decoder.infer):
            marginals[rows], path[rows], best[part] = found
        return Inference(marginals, path, best)

    def _decoded[Found](
        self, decode: Callable[[Floats, Runs, Floats | None], Found]
    ) -> Iterator[tuple[Indices, Indices, Found]]:
        """Some sentences of like length, their rows, and what `decode` makes of them."""
        order = np.argsort(-self.runs.lengths, stable=True)
        for part in chunks(self.runs.lengths[order], _DECODED_AT_ONCE):
            some, rows = self.take(order[part])
            yield order[part], rows, decode(some.scores, some.runs, some.evidence)
