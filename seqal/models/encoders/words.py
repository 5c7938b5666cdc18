"""Characters and word vectors, under a word CNN (Shen et al. 2018) or a BiLSTM."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqal.config import Config, WordsConfig
from seqal.models import spelling
from seqal.models.hardware import mixed_precision
from seqal.models.noise import Noise, dropout
from seqal.models.recurrent import run_lstm
from seqal.models.text import TextFeaturizer
from seqal.runs import Runs

_CHARACTER_EMBEDDING = 24
# Code points share rows by their remainder, which keeps apart the letters of any one alphabet.
_CHARACTER_ROWS = 2039
_KEPT_CHARACTERS = 10  # At each end of a long word.


class Convolutions(nn.Module):
    """Residual layers of width 3. Nothing passes between runs."""

    def __init__(self, inputs: int, width: int, layers: int, rate: float) -> None:
        super().__init__()
        self.width, self._rate = width, rate
        self.entry = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(layers))

    def forward(self, inputs: Tensor, runs: Runs, noise: Noise | None) -> Tensor:
        rows = len(inputs)
        spare = 0 if noise else _spare_rows(rows)
        hidden: Tensor = self.entry(nn.functional.pad(inputs, (0, 0, 0, spare)))
        follows = hidden.new_ones(rows + spare, 1)
        follows[runs.bounds[:-1]] = follows[rows:] = 0
        for layer in self.layers:
            taps = [hidden.roll(1, 0) * follows, hidden, (hidden * follows).roll(-1, 0)]
            hidden = hidden + dropout(layer(torch.cat(taps, 1)).relu(), self._rate, noise)
        return hidden[:rows]


class BiLSTM(nn.Module):
    def __init__(self, inputs: int, width: int, layers: int, rate: float) -> None:
        super().__init__()
        half = max(1, width // 2)
        self.width, self._rate = 2 * half, rate
        sizes = [inputs, *[self.width] * (layers - 1)]
        self.forwards = nn.ModuleList(nn.LSTM(size, half) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, half) for size in sizes)

    def forward(self, inputs: Tensor, runs: Runs, noise: Noise | None) -> Tensor:
        pairs: Any = zip(self.forwards, self.backwards, strict=True)
        for number, (ahead, back) in enumerate(pairs):
            inputs = dropout(inputs, self._rate, noise if number else None)
            inputs = torch.cat(
                [run_lstm(ahead, inputs, runs), run_lstm(back, inputs, runs, True)], 1
            )
        return inputs


_SEQUENCE_PARTS: dict[str, type[Convolutions | BiLSTM]] = {
    "cnn": Convolutions,
    "lstm": BiLSTM,
    "bilstm": BiLSTM,
}


class Characters(nn.Module):
    """A word's characters through a CNN or a BiLSTM, max-pooled."""

    def __init__(self, settings: WordsConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_CHARACTER_ROWS, _CHARACTER_EMBEDDING)
        part = _SEQUENCE_PARTS[settings.characters]
        self.reader = part(_CHARACTER_EMBEDDING, settings.character_width, 1, 0)
        self.width: int = self.reader.width

    def forward(self, words: list[str]) -> Tensor:
        kept = _KEPT_CHARACTERS
        marked = [f" {w if len(w) <= 2 * kept else w[:kept] + w[-kept:]} " for w in words]
        points = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
        runs = Runs.of_sentences(np.array([len(word) for word in marked]))
        rows = torch.from_numpy(points.astype(np.int64) % _CHARACTER_ROWS)
        states: Tensor = self.reader(self.embedding(rows), runs, None).float()
        # Not segment_reduce: its gradient is biased where values tie, as they do in bfloat16.
        owners = torch.from_numpy(np.repeat(np.arange(len(runs)), runs.lengths))
        lowest = states.new_full((len(runs), self.width), -torch.inf)
        return lowest.scatter_reduce(0, owners[:, None].expand_as(states), states, "amax")


class WordEncoder(nn.Module):
    def __init__(self, featurizer: TextFeaturizer, config: Config) -> None:
        super().__init__()
        settings = self._settings = config.words
        self._hardware, self._vectors = config.hardware, featurizer.vectors
        self._rows = featurizer.rows
        # From zero, so that a word never trained on looks like an unknown one.
        zeros = torch.zeros(featurizer.row_count, settings.embedding)
        self.embedding = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=0)
        self.characters = None if settings.characters == "none" else Characters(settings)
        inputs = settings.embedding + spelling.WIDTH
        inputs += self.characters.width if self.characters else 0
        inputs += self._vectors.table.shape[1] if self._vectors else 0
        part = _SEQUENCE_PARTS[config.model.encoder]
        self.reader = part(inputs, settings.width, settings.layers, settings.dropout)
        self.width: int = self.reader.width
        self.word_vectors = nn.Identity()  # Where adversarial training hooks in.

    def forward(self, inputs: NDArray[Any], runs: Runs, noise: Noise | None) -> Tensor:
        numbers: dict[str, int] = {}
        uses = _indices(numbers.setdefault(word, len(numbers)) for word in inputs["word"].tolist())
        words, rate = list(numbers), self._settings.dropout
        with mixed_precision(self._hardware):
            learned = self.embedding(_indices(self._rows(words)))
            # Dropping whole embeddings teaches the rest to cope with words it has not met.
            known = dropout(torch.ones(len(words), 1), self._settings.word_dropout, noise)
            parts = [learned * known, torch.from_numpy(spelling.features(words)) / 2]
            if self.characters:
                parts.append(self.characters(words))
            if self._vectors:
                parts.append(self._vectors(words))
            joined = self.word_vectors(torch.cat(parts, 1).index_select(0, uses))
            return dropout(self.reader(dropout(joined, rate, noise), runs, noise), rate, noise)


def _indices(numbers: Iterable[int]) -> Tensor:
    """Several times quicker than `torch.tensor`."""
    return torch.from_numpy(np.fromiter(numbers, np.int64))


def _spare_rows(rows: int) -> int:
    """Padding up to one of a few sizes, as bfloat16 products are compiled anew for each shape."""
    return -rows % max(32, 2 ** rows.bit_length() // 16)
