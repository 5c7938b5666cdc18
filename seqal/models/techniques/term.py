"""A part of the loss."""

from typing import NamedTuple

from torch import Tensor, nn

from seqal.models.feeding import Batch, Course


class Step(NamedTuple):
    """A batch of answers, the encoder's output for it, and the share of training that is done."""

    batch: Batch
    hidden: Tensor
    done: float


class Term(nn.Module):
    """Any weights that it has are trained with the network's, and then dropped."""

    def __init__(self, course: Course) -> None:
        super().__init__()
        self.course = course

    def forward(self, step: Step) -> Tensor | float:
        raise NotImplementedError
