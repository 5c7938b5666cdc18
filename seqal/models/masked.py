"""A transformer with its masked-word head, and the loss on words that are hidden from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqal import progress
from seqal.config import Config
from seqal.corpus import Indices
from seqal.errors import ModelError
from seqal.models import hub
from seqal.models.hardware import mixed_precision, transformer_device
from seqal.models.pretrained import quietly
from seqal.models.subwords import add_prefix_space

# As in BERT, a hidden subword is shown as the mask, as a random one, or else as itself.
_AS_MASK, _AS_RANDOM = 0.8, 0.1
_MOST_SUBWORDS = 512
_NO_WORD = -1
_HIDDEN_STEP = 64


class Row(NamedTuple):
    """Subwords that are read together, and the word of each. Marks at the ends have none."""

    ids: Indices
    words: Indices


class MaskedModel:
    """All the layers of `config.encoder`, which must be pinned."""

    def __init__(self, config: Config) -> None:
        self._config, self._device = config, transformer_device()
        self._tokenizer, network = _load(hub.encoder_folder(config.encoder), config.encoder.name)
        self.network = network.to(self._device)

    def rows(self, texts: Sequence[Sequence[str]]) -> list[Row]:
        """A row for each list of words, or several if it is too long for one."""
        positions = getattr(self.network.config, "max_position_embeddings", _MOST_SUBWORDS)
        split = self._tokenizer(
            list(texts),
            is_split_into_words=True,
            truncation=True,
            # RoBERTa keeps two positions back.
            max_length=min(positions - 2, _MOST_SUBWORDS),
            return_overflowing_tokens=True,
            split_special_tokens=True,
        )
        rows = (
            Row(np.array(ids), np.array([_NO_WORD if n is None else n for n in split.word_ids(i)]))
            for i, ids in enumerate(split["input_ids"])
        )
        return [row for row in rows if (row.words != _NO_WORD).any()]

    def losses(self, rows: Sequence[Row], random: np.random.Generator) -> Tensor:
        """Hide some whole words, and give the cross-entropy at each of their subwords."""
        shape = len(rows), max(len(row.ids) for row in rows)
        ids = np.full(shape, self._tokenizer.pad_token_id or 0, np.int64)
        present, draws = np.zeros(shape, np.int64), np.ones(shape)
        for number, row in enumerate(rows):
            place = number, slice(len(row.ids))
            by_word = random.random(row.words.max() + 1)
            ids[place], present[place] = row.ids, 1
            draws[place] = np.where(row.words == _NO_WORD, 1, by_word[row.words])
        # Even a batch of few words hides one.
        hidden = draws <= max(self._config.adaptation.masked, draws.min())
        truth, disguise = ids[hidden], random.random(hidden.sum())
        ids[hidden] = np.select(
            [disguise < _AS_MASK, disguise < _AS_MASK + _AS_RANDOM],
            [self._tokenizer.mask_token_id, random.integers(len(self._tokenizer), size=len(truth))],
            truth,
        )
        *inputs, targets = (
            torch.from_numpy(one).to(self._device) for one in (ids, present, hidden, truth)
        )
        return functional.cross_entropy(self._logits(*inputs), targets, reduction="none")

    def save(self, folder: Path) -> None:
        if self._config.model.encoder == "frozen":
            setattr(self.network.config, hub.LAYERS_KEY, list(self._config.encoder.layers))
        with quietly():
            self.network.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)

    def _logits(self, ids: Tensor, present: Tensor, hidden: Tensor) -> Tensor:
        """(hidden subwords, vocabulary). The head is costly, so it is given no other position."""

        count = int(hidden.sum())

        def keep_hidden(_module: Any, _inputs: Any, output: Any) -> None:
            # The processor's library keeps memory for each size of product, so there are few sizes.
            spare = (0, 0, 0, -count % _HIDDEN_STEP)
            output.last_hidden_state = functional.pad(output.last_hidden_state[hidden], spare)[None]

        with (
            self.network.base_model.register_forward_hook(keep_hidden),
            mixed_precision(self._config.hardware, self._device),
        ):
            logits: Tensor = self.network(input_ids=ids, attention_mask=present).logits
        return logits[0, :count].float()


def _load(folder: Path, name: str) -> tuple[Any, Any]:
    with progress.task("Loading the encoder"), quietly():
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        try:
            network, report = AutoModelForMaskedLM.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            tokenizer = AutoTokenizer.from_pretrained(
                folder, add_prefix_space=True, trust_remote_code=False
            )
        except Exception as error:  # Each file format's loader has errors of its own.
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot load {name} as a masked language model ({reason}); name one such as "
                "BERT or RoBERTa with --set encoder.name"
            ) from error
    if report["missing_keys"] or tokenizer.mask_token_id is None:
        raise ModelError(
            f"{name} has no masked-word head to train with (it lacks "
            f"{min(report['missing_keys'], default='a mask token')}); name the pretrained model "
            "that it came from with --set encoder.name"
        )
    add_prefix_space(tokenizer)
    return tokenizer, network
