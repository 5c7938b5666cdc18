"""The CRF decoder, and the softmax, which decodes as a CRF whose transitions are all zero."""

from torch import Tensor

from seqal.models.crf import CRF
from seqal.models.decoders.base import Decoder, Inference, pointwise_loss
from seqal.models.kernels import Doubles, Floats
from seqal.runs import Runs
from seqal.tagset import TagSet


class CRFDecoder(Decoder):
    def __init__(self, inputs: int, tagset: TagSet) -> None:
        super().__init__(inputs, tagset)
        self.crf = CRF(tagset)
        self.tag_axes |= {"crf.start_transitions": (0,), "crf.end_transitions": (0,)}
        self.tag_axes |= {"crf.transitions": (0, 1)}

    def forward(self, hidden: Tensor) -> Tensor:
        emissions: Tensor = self.output(hidden)
        return emissions

    def loss(self, scores: Tensor, runs: Runs, evidence: Floats) -> Tensor:
        return self.crf.loss(scores, runs, evidence)

    def infer(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Inference:
        log_z, marginals, _ = self.crf.marginals(scores, runs, evidence)
        path, best = self.crf.best_paths(scores, runs, evidence)
        return Inference(marginals, path, best - log_z)

    def best_log_probabilities(
        self, scores: Floats, runs: Runs, evidence: Floats | None, count: int
    ) -> Doubles:
        return self.crf.best_log_probabilities(scores, runs, evidence, count)

    def path_entropy(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        return self.crf.path_entropy(scores, runs, evidence)

    def continuations(self, scores: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        return self.crf.continuations(scores, runs, evidence)


class SoftmaxDecoder(CRFDecoder):
    """Words are trained independently. Decoding still keeps to legal sequences."""

    def loss(self, scores: Tensor, runs: Runs, evidence: Floats) -> Tensor:
        return pointwise_loss(scores, evidence)
