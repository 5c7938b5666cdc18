"""Reading passages with a transformer, a window of subwords at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from seqal.config import EncoderConfig
from seqal.corpus import Indices, bounds_of

# Consecutive sentences of one document: all the context that a word's vector depends on.
type Passage = Sequence[Sequence[str]]
# From rows of subwords, shortest first, to a vector for each subword and where each row starts.
type Run = Callable[[list[list[int]]], tuple[Tensor, Indices]]

MAX_SUBWORDS_A_WORD = 24
PADDING_STEP = 4


class Window(NamedTuple):
    """The subwords that are read together, and those of them whose vectors are kept."""

    read: slice
    kept: slice


class WindowReader:
    """`described` is transformers' settings for the network."""

    def __init__(self, config: EncoderConfig, tokenizer: Any, described: Any) -> None:
        self._config, self._tokenizer = config, tokenizer
        positions = getattr(described, "max_position_embeddings", 0)
        positions = positions if positions > 0 else 512  # XLNet has -1.
        # Some tokenizers name no limit, and others who load a saved one rely on it.
        tokenizer.model_max_length = min(tokenizer.model_max_length, positions)
        # Two positions go to the marks at the ends, and RoBERTa keeps two more back.
        self._capacity = min(positions, 512) - 4 - PADDING_STEP
        marked = tokenizer("a", return_special_tokens_mask=True)
        inner = np.flatnonzero(np.equal(marked["special_tokens_mask"], 0))
        self._before = marked["input_ids"][: inner[0]]
        self._after = marked["input_ids"][inner[-1] + 1 :]

    def read(self, passages: Sequence[Passage], run: Run, first_subword: bool) -> Tensor:
        """A row for each word: the vector of its first subword, or the mean of them all."""
        sentences = list(chain.from_iterable(passages))
        pieces = self._split(list(chain.from_iterable(sentences)))
        subwords = list(chain.from_iterable(pieces))
        word_bounds = bounds_of(map(len, pieces))
        sentence_bounds = word_bounds[bounds_of(map(len, sentences))]

        windows = [
            window
            for first, stop in pairwise(bounds_of(map(len, passages)).tolist())
            for window in self._windows(sentence_bounds[first : stop + 1])
        ]
        windows.sort(key=lambda window: window.read.stop - window.read.start)
        rows = [self._before + subwords[window.read] + self._after for window in windows]
        states, row_starts = run(rows)

        places = np.empty(len(subwords), np.int64)
        for (read, kept), start in zip(windows, row_starts.tolist(), strict=False):
            places[kept] = np.arange(kept.start, kept.stop) + start + len(self._before) - read.start
        if first_subword:
            return states[places[word_bounds[:-1]]]
        return torch.nn.functional.embedding_bag(
            torch.from_numpy(places), states, torch.from_numpy(word_bounds[:-1]), mode="mean"
        )

    def _split(self, words: list[str]) -> list[list[int]]:
        """Each word's subwords. A word that has none, such as a lone control code, is unknown."""
        distinct = list(dict.fromkeys(words))
        split = self._tokenizer(
            [[word] for word in distinct],
            is_split_into_words=True,
            add_special_tokens=False,
            return_attention_mask=False,
        )["input_ids"]
        unknown = [self._tokenizer.unk_token_id or 0]
        pieces = {
            word: ids[:MAX_SUBWORDS_A_WORD] or unknown
            for word, ids in zip(distinct, split, strict=True)
        }
        return [pieces[word] for word in words]

    def _windows(self, sentence_bounds: Indices) -> Iterator[Window]:
        """Pack whole sentences into windows, and cover a very long one with overlapping ones."""
        cuts = [int(sentence_bounds[0])]
        for start, end in pairwise(sentence_bounds.tolist()):
            if start > cuts[-1] and end - cuts[-1] > min(self._config.window, self._capacity):
                cuts.append(start)
        margin = self._capacity // 8
        for start, end in pairwise([*cuts, int(sentence_bounds[-1])]):
            stride = (
                self._capacity if end - start <= self._capacity else self._capacity - 2 * margin
            )
            for first in range(start, end, stride):
                stop = min(first + stride, end)
                read = slice(max(first - margin, start), min(stop + margin, end))
                yield Window(read, slice(first, stop))
