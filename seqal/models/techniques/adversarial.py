"""Training against adversaries: one that moves word vectors, and ARAL's."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seqal.annotations import NOT_KNOWN
from seqal.models.feeding import Course
from seqal.models.techniques.term import Step, Term

_UNLABELLED_WORDS = 20_000


class Adversarial(Term):
    """The batch again, with each word's vector a step up the gradient (Miyato et al. 2017)."""

    def forward(self, step: Step) -> Tensor | float:
        course, vectors = self.course, []

        def keep(_: nn.Module, __: object, output: Tensor) -> Tensor:
            vectors.append(output if output.requires_grad else output.detach().requires_grad_())
            return vectors[-1]

        def loss() -> Tensor:
            return course.loss(step.batch, course.hidden(step.batch), course.annotations)

        layer, size = course.network.encoder.word_vectors, course.config.training.adversarial
        with layer.register_forward_hook(keep):
            gradients = torch.autograd.grad(loss(), vectors)
        moves = (
            functional.normalize(gradient, dim=-1)
            * size
            * vector.detach().norm(dim=-1, keepdim=True)
            for vector, gradient in zip(vectors, gradients, strict=True)
        )
        with layer.register_forward_hook(lambda _, __, output: output + next(moves)):
            return loss()


class Generated(Term):
    """ARAL (Mottaghi and Yeung 2019), on the encoder's output.

    The network's latent space learns from answered and unanswered words, and what it generates
    for a batch's known tags is more data for the decoder.
    """

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        words = course.features.corpus.words_of(course.sample(_UNLABELLED_WORDS))
        self._feed = course.feed(course.features, words)

    def forward(self, step: Step) -> Tensor | float:
        course, other = self.course, next(self._feed)
        known, decoder, latent = course.annotations, course.network.decoder, course.network.latent
        assert latent
        parts = (step.batch, step.hidden), (other, course.hidden(other))
        paths = [
            decoder.infer(
                decoder(hidden).numpy(force=True), batch.runs, known.evidence(batch.words)
            ).best_path
            for batch, hidden in parts
        ]
        tags = functional.one_hot(
            torch.from_numpy(np.concatenate(paths)), len(known.tagset)
        ).float()
        rows = torch.cat([hidden for _, hidden in parts])
        is_labelled = known.tags[np.append(step.batch.words, other.words)] != NOT_KNOWN
        shared = latent.loss(rows, torch.from_numpy(is_labelled), tags) / rows.shape[1]
        generated = latent.generate(tags[: len(step.hidden)]).detach()
        extra = step.done * course.loss(step.batch, generated, known)
        return course.config.training.aral * (shared + extra)
