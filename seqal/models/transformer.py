"""A pretrained transformer that gives each word one vector."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqal.config import EncoderConfig
from seqal.corpus import Indices, bounds_of
from seqal.models.hardware import side_by_side
from seqal.models.int8 import load_int8
from seqal.models.pretrained import load_description, load_network, load_tokenizer, quietly
from seqal.models.windows import PADDING_STEP, Passage, WindowReader
from seqal.runs import chunks

_BATCH_SUBWORDS = 2048
_PACKED_SUBWORDS = 384


class Transformer:
    """`network` is shared with others that load the same one, so copy it before changing it."""

    def __init__(
        self, config: EncoderConfig, dtype: torch.dtype, device: torch.device, in_int8: bool = False
    ) -> None:
        self._config, self._dtype = config, dtype
        described, self._tokenizer = load_description(config), load_tokenizer(config)
        self._int8 = load_int8(config, dtype) if in_int8 else None
        self._load_network = partial(
            load_network, config, torch.float32 if in_int8 else dtype, device
        )
        # In int8 it is needed only to be saved, and by then a folder may have gone.
        self.network: Any = self._load_network() if config.is_local or not in_int8 else None
        self.width: int = len(config.layers) * described.hidden_size
        self._reader = WindowReader(config, self._tokenizer, described)

    def encode(self, passages: Sequence[Passage], first_subword: bool = False) -> Tensor:
        """(words, width), on the processor: at each chosen layer, the mean of a word's subwords."""
        run = self._run_packed if self._int8 else self._run_padded
        return self._reader.read(passages, run, first_subword)

    def save(self, folder: Path, network: Any = None) -> None:
        """Write the tokenizer and the layers in use, or a `network` that is built on them."""
        with quietly():
            (network or self.network or self._load_network()).save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)

    def _run_packed(self, rows: list[list[int]]) -> tuple[Tensor, Indices]:
        """The rows' states, and where each row starts among them."""
        assert self._int8
        network, lengths = self._int8, np.array([len(row) for row in rows])
        bounds = bounds_of(lengths)
        with torch.inference_mode(False):  # Other threads, which are not in that mode, fill it.
            states = torch.empty(int(bounds[-1]), self.width, dtype=self._dtype)

        def run(batch: Indices) -> None:
            first, stop = batch[0], batch[-1] + 1
            columns = states[bounds[first] : bounds[stop]].chunk(len(self._config.layers), 1)
            for part, found in zip(
                columns, network(rows[first:stop], self._config.layers), strict=True
            ):
                part.copy_(found)

        side_by_side(run, chunks(lengths, _PACKED_SUBWORDS))
        return states, bounds

    def _run_padded(self, rows: list[list[int]]) -> tuple[Tensor, Indices]:
        # A row's padding depends on that row alone, so its vectors do too.
        lengths = [(len(row) // PADDING_STEP + 1) * PADDING_STEP for row in rows]
        if self.network.training:
            # Each pass over the weights costs much when it has a gradient to give.
            lengths = [max(lengths)] * len(rows)
        outputs = []
        for length, pairs in groupby(zip(lengths, rows, strict=True), itemgetter(0)):
            alike, size = [row for _, row in pairs], max(1, _BATCH_SUBWORDS // length)
            for first in range(0, len(alike), size):
                outputs.append(self._run(alike[first : first + size], length).flatten(0, 1))
        return torch.cat(outputs), bounds_of(lengths)

    def _run(self, rows: list[list[int]], length: int) -> Tensor:
        ids = np.full((len(rows), length), self._tokenizer.pad_token_id or 0, np.int64)
        mask = np.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row)], mask[number, : len(row)] = row, 1
        layers = self.network(
            input_ids=torch.from_numpy(ids).to(self.network.device),
            attention_mask=torch.from_numpy(mask).to(self.network.device),
            output_hidden_states=True,
        ).hidden_states
        return torch.cat([layers[layer] for layer in self._config.layers], dim=-1).cpu()


def forget_loaded() -> None:
    """Have the next transformer read from its files, even if they look like the last one's."""
    for loader in (load_description, load_tokenizer, load_network, load_int8):
        loader.cache_clear()
