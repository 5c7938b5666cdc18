"""Running an LSTM over ragged runs."""

import numpy as np
import torch
from torch import Tensor, nn

from seqal.runs import Runs


def run_lstm(lstm: nn.LSTM, inputs: Tensor, runs: Runs, backwards: bool = False) -> Tensor:
    """(words, in) to (words, out). Padding follows each run, where it cannot reach a real word.

    That is several times faster on a processor than a packed sequence.
    """
    lengths, steps = runs.lengths, runs.positions
    if backwards:
        steps = np.repeat(lengths, lengths) - 1 - steps
    slots = torch.from_numpy(steps * len(runs) + np.repeat(np.arange(len(runs)), lengths))
    padded = inputs.new_zeros(int(lengths.max()) * len(runs), inputs.shape[1])
    outputs: Tensor = lstm(padded.index_copy(0, slots, inputs).unflatten(0, (-1, len(runs))))[0]
    return outputs.flatten(0, 1).index_select(0, slots)
