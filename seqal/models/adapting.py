"""More masked-word training of an encoder, on the text it is for (Gururangan et al. 2020)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from seqal import progress
from seqal.config import Config
from seqal.corpus import Corpus, Indices
from seqal.errors import ConfigError, InputError, ModelError, counted
from seqal.models import hub, saving
from seqal.models.feeding import shuffled
from seqal.models.masked import MaskedModel, Row
from seqal.models.network import seeded
from seqal.models.passages import Passages, comes_in_documents
from seqal.models.text import CONTEXT_WORDS
from seqal.models.training import descend
from seqal.runs import chunks

logger = logging.getLogger("seqal")

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT_WORDS = 5000
_GRADIENT_LIMIT = 1


@dataclass(frozen=True)
class Adaptation:
    """The losses are mean cross-entropies, on the same hidden words of text not trained on."""

    original: str
    words_read: int
    loss_before: float
    loss_after: float


def adapt_encoder(corpus: Corpus, out: Path, config: Config, overwrite: bool) -> Adaptation:
    """Train `config.encoder` on the corpus, and write it to `out`."""
    if config.is_word_level:
        raise ConfigError(
            f"model.encoder is {config.model.encoder}, which runs no transformer to adapt; "
            "choose a preset that does, as with --config default"
        )
    saving.check_destination(out, overwrite)
    if not len(corpus):
        raise InputError("the text has no words to adapt to; give some sentences")
    passages = Passages(corpus, comes_in_documents(corpus), CONTEXT_WORDS)
    taught, held_out = _split(passages, config.adaptation.words)
    config = hub.pin_encoder(config, corpus)
    if out.resolve() == hub.encoder_folder(config.encoder).resolve():
        raise ModelError(f"{out} is the encoder to adapt, which may be in use; choose another name")

    model = MaskedModel(config)
    rows, held_rows = (
        model.rows([list(chain(*passages.text(one))) for one in part])
        for part in (taught, held_out)
    )
    if not rows or not held_rows:
        raise InputError(f"the text has no words that {config.encoder.name} can read")
    before = _mean_loss(model, held_rows, config)
    taught_words = int(passages.sizes[taught].sum())
    words = min(config.adaptation.words, config.adaptation.passes * taught_words)
    words_read = _train(model, rows, int(words), config)
    after = _mean_loss(model, held_rows, config)
    if not np.isfinite(after):
        raise ModelError(
            f"training diverged, so nothing was written to {out}; lower adaptation.learning_rate"
        )
    if after >= before:
        logger.warning(
            "The held-out loss did not fall, so the original encoder is likely the better one; "
            "give more text, or lower adaptation.learning_rate."
        )
    with saving.new_folder(out, overwrite) as folder:
        model.save(folder)
    return Adaptation(config.encoder.name, words_read, before, after)


def _split(passages: Passages, words: int) -> tuple[Indices, Indices]:
    """Passages enough for `words` of training, and others that are copies of none of those."""
    total = len(passages.corpus.words)
    held_words = min(_MOST_HELD_OUT_WORDS, round(_HELD_OUT_SHARE * total))
    held_out, taught = passages.sample(held_words), passages.sample(2 * held_words + words)
    taught = taught[~np.isin(passages.keys[taught], passages.keys[held_out])]
    if not len(taught):
        raise InputError(
            f"the text has {counted(total, 'word')}, which leaves nothing to train on once some "
            "are held out; give more sentences that differ"
        )
    return taught, held_out


def _sizes(rows: Sequence[Row]) -> Indices:
    return np.array([len(set(row.words[row.words >= 0].tolist())) for row in rows])


def _train(model: MaskedModel, rows: Sequence[Row], words: int, config: Config) -> int:
    """Take enough steps to read about this many words, and say how many were read."""
    settings, random, sizes = config.adaptation, np.random.default_rng(config.seed), _sizes(rows)
    source = shuffled(np.arange(len(rows)), sizes, settings.batch_words, True, random)
    batches, words_read = [], 0
    while words_read < words:
        batches.append(next(source))
        words_read += int(sizes[batches[-1]].sum())
    waiting = iter(batches)

    def loss() -> Tensor:
        return model.losses([rows[one] for one in next(waiting)], random).mean()

    optimizer = settings.model_dump(include={"learning_rate", "weight_decay"})
    training = config.training.model_copy(update=optimizer | {"gradient_limit": _GRADIENT_LIMIT})
    with progress.task("Adapting", len(batches)) as advance, seeded(config.seed):
        for _ in descend(model.network.train(), loss, len(batches), training):
            advance(1)
    return words_read


@torch.no_grad()
def _mean_loss(model: MaskedModel, rows: Sequence[Row], config: Config) -> float:
    model.network.eval()
    random, sizes = np.random.default_rng(config.seed), _sizes(rows)
    order = np.argsort(sizes, stable=True)
    parts = chunks(sizes[order], config.adaptation.batch_words)
    losses = [model.losses([rows[one] for one in order[part]], random) for part in parts]
    return float(torch.cat(losses).mean())
