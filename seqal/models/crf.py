"""The CRF: pytorch-crf's parameters, with a partial likelihood, marginals and legal transitions."""

from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from seqal.corpus import Indices
from seqal.errors import ModelError
from seqal.models import kernels
from seqal.models.kernels import Doubles, Floats, Lattice
from seqal.models.path_sums import Sums, forward_backward
from seqal.runs import Runs
from seqal.tagset import TagSet


class CRF(torchcrf.CRF):
    """A linear chain over `Runs`, with the same state dict as `torchcrf.CRF`.

    `emissions` is (words, tags). `evidence` has the same shape, with 1 for an allowed tag, 0 for
    one ruled out, and values between for weak evidence; None allows everything.
    """

    def __init__(self, tagset: TagSet) -> None:
        super().__init__(len(tagset), batch_first=True)
        self._start_limits = np.where(tagset.continues, -np.inf, 0.0)
        self._step_limits = np.where(tagset.legal, 0.0, -np.inf)

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)

    def loss(self, emissions: Tensor, runs: Runs, evidence: Floats) -> Tensor:
        """Log Z over all legal paths, less log Z over those that the evidence allows, summed.

        This is the marginal likelihood of Tsuboi et al. 2008; full labels are a special case.
        """
        parameters = (self.start_transitions, self.transitions, self.end_transitions)
        loss: Tensor = _PartialLoss.apply(self, runs, evidence, emissions, *parameters)
        return loss

    def marginals(
        self,
        emissions: Floats,
        runs: Runs,
        evidence: Floats | None = None,
        count_pairs: bool = False,
        outlook: Doubles | None = None,
    ) -> Sums:
        """Each run's log Z, each word's tag probabilities, and the expected tag pairs if asked."""
        lattice = self._lattice(emissions, runs, evidence)
        result = forward_backward(lattice, count_pairs=count_pairs, outlook=outlook)
        _require_a_path(result[0])
        return result

    def best_paths(
        self, emissions: Floats, runs: Runs, evidence: Floats | None = None
    ) -> tuple[Indices, Doubles]:
        """Each word's tag on the best legal path, and each run's score along it."""
        path, scores = kernels.viterbi(self._lattice(emissions, runs, evidence))
        _require_a_path(scores)
        return path, scores

    def best_log_probabilities(
        self, emissions: Floats, runs: Runs, evidence: Floats | None, count: int
    ) -> Doubles:
        """(runs, count): those of the likeliest paths, in falling order."""
        scores: Doubles = kernels.best_scores(self._lattice(emissions, runs, evidence), count)
        return scores - self.marginals(emissions, runs, evidence)[0][:, None]

    def path_entropy(self, emissions: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        """Each run's entropy over all paths: each word's, given the tag before it, summed."""
        marginals, step, outlook, totals = self._conditionals(emissions, runs, evidence)
        surprise = outlook @ _entropy_terms(step).T + _entropy_terms(outlook) @ step.T
        by_word = (np.roll(marginals, 1, 0) * (np.log(totals) + surprise / totals)).sum(1)
        by_word[runs.bounds[:-1]] = _entropy_terms(marginals[runs.bounds[:-1]]).sum(1)
        return np.add.reduceat(by_word, runs.bounds[:-1]).clip(0)

    def continuations(self, emissions: Floats, runs: Runs, evidence: Floats | None) -> Doubles:
        """(words, tags): given a word's tag, the chance that the next word continues its entity."""
        _, step, outlook, totals = self._conditionals(emissions, runs, evidence)
        chances = outlook @ (step * np.isinf(self._start_limits)).T / totals
        chances[runs.bounds[:-1]] = 0
        return np.roll(chances, -1, 0)

    def _conditionals(
        self, emissions: Floats, runs: Runs, evidence: Floats | None
    ) -> tuple[Floats, Doubles, Doubles, Doubles]:
        """P(b at a word | a before it) is step[a, b] * outlook[word, b] / totals[word, a]."""
        outlook = np.empty(emissions.shape)
        marginals = self.marginals(emissions, runs, evidence, outlook=outlook)[1]
        step = np.exp(self.transitions.numpy(force=True) + self._step_limits)
        return marginals, step, outlook, (outlook @ step.T).clip(np.finfo(float).tiny)

    def _lattice(self, emissions: Floats, runs: Runs, evidence: Floats | None) -> Lattice:
        shape = (int(runs.bounds[-1]), self.num_tags)
        evidence = np.ones(shape, np.float32) if evidence is None else evidence
        # The kernels do not check bounds.
        if emissions.shape != shape or evidence.shape != shape:
            raise ValueError(
                f"expected (words, tags) = {shape}, got emissions of {emissions.shape} "
                f"and evidence of {evidence.shape}"
            )
        return Lattice(
            np.ascontiguousarray(emissions, np.float32),
            np.ascontiguousarray(evidence, np.float32),
            runs.bounds,
            runs.opens,
            runs.closes,
            self.start_transitions.numpy(force=True) + self._start_limits,
            self.transitions.numpy(force=True) + self._step_limits,
            self.end_transitions.numpy(force=True).astype(np.float64),
        )


def _entropy_terms(chances: Floats | Doubles) -> Doubles:
    return np.asarray(torch.special.entr(torch.from_numpy(chances)))


def _require_a_path(scores: Doubles) -> None:
    if not np.isfinite(scores).all():
        raise ModelError(
            "no tag sequence has a finite score: either the known tags contradict each other, or "
            "training diverged and needs a lower training.learning_rate"
        )


class _PartialLoss(torch.autograd.Function):
    """Each gradient is an expected count under the free chain less that under the evidence."""

    @staticmethod
    def forward(
        ctx: Any, crf: CRF, runs: Runs, evidence: Floats, emissions: Tensor, *_: Tensor
    ) -> Tensor:
        scores = emissions.float().numpy(force=True)
        free = crf.marginals(scores, runs, None, count_pairs=True)
        held = crf.marginals(scores, runs, evidence, count_pairs=True)
        by_word = free[1] - held[1]
        gradients = (
            by_word,
            by_word[runs.bounds[:-1][runs.opens]].sum(0),
            (free[2] - held[2]).astype(np.float32),
            by_word[runs.bounds[1:][runs.closes] - 1].sum(0),
        )
        ctx.gradients = [torch.from_numpy(part).to(emissions.device) for part in gradients]
        return emissions.new_tensor(np.maximum(free[0] - held[0], 0).sum(), dtype=torch.float32)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return (None, None, None, *(scale * gradient for gradient in ctx.gradients))
