"""Learning from "no, these words are not a ...", which no set of tags for each word can say."""

import numpy as np
import torch
from torch import Tensor

from seqal.annotations import Annotations
from seqal.corpus import Indices
from seqal.models.decoders.base import Decoder
from seqal.models.kernels import Floats
from seqal.runs import Runs

# Each takes two passes of its own, so a step has a sample of them.
_IN_A_STEP = 6
_RULED_OUT = 1e-12
_LEAST_SURPRISE = 1e-4


def denial_loss(
    decoder: Decoder,
    annotations: Annotations,
    scores: Tensor,
    runs: Runs,
    evidence: Floats,
    words: Indices,
    random: np.random.Generator,
) -> Tensor:
    """Minus the log of 1 - P(the words are in one entity of a denied label), summed."""
    rows = np.flatnonzero(np.isin(words, list(annotations.denials))).tolist()
    found = [(row, *denial) for row in rows for denial in annotations.denials[words[row]]]
    total = scores.new_zeros(())
    for number in random.permutation(len(found))[:_IN_A_STEP]:
        row, end, labels = found[number]
        run, own = runs.take(np.searchsorted(runs.bounds, [row], side="right") - 1)
        span = slice(row - own[0], row - own[0] + end - words[row])
        if_so = evidence[own]
        if_so[span] *= annotations.tagset.inside(labels, end - words[row]).clip(_RULED_OUT)
        surprise = decoder.loss(scores[own], run, if_so) - decoder.loss(
            scores[own], run, evidence[own]
        )
        total = total - torch.log(-torch.expm1(-surprise - _LEAST_SURPRISE).clamp(max=-1e-6))
    return total * max(1, len(found) / _IN_A_STEP)
