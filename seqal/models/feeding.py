"""Batches of words for a network to train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices, distinct
from seqal.models.decoders.base import Decoder
from seqal.models.denials import denial_loss
from seqal.models.features import Features, sample_sentences
from seqal.models.network import Network
from seqal.models.noise import Noise
from seqal.runs import Runs, chunks

# Batches are made of like-sized units from among this many batches' worth.
_SORTED_BATCHES = 16


class Batch(NamedTuple):
    inputs: NDArray[Any]
    runs: Runs
    words: Indices


@dataclass(frozen=True)
class Course:
    """One training: what is taught to which network, and its sources of chance."""

    network: Network
    features: Features
    annotations: Annotations
    config: Config
    random: np.random.Generator
    noise: Noise

    def feed(
        self, features: Features, words: Indices, repeats: Indices | None = None
    ) -> Iterator[Batch]:
        """These words, in their context, without end. A pass has each sentence `repeats` times."""
        corpus, model = features.corpus, self.config.model
        features.encode(distinct(corpus.sentence_of_word[words]))
        units = features.units(words)
        inputs, fed = features.take(units.words), np.arange(len(units.sizes))
        if repeats is not None:
            by_word = repeats[corpus.sentence_of_word[units.words]]
            fed = np.repeat(fed, np.maximum.reduceat(by_word, units.runs.bounds[units.bounds[:-1]]))
        padded = model.encoder in ("bilstm", "finetuned") or model.decoder == "lstm"
        size = self.config.training.batch_words
        taken = map(units.take, shuffled(fed, units.sizes, size, padded, self.random))
        return (Batch(inputs.take(rows, 0), runs, units.words[rows]) for runs, rows in taken)

    def hidden(self, batch: Batch) -> Tensor:
        """The encoder's output, with the noise of training."""
        hidden: Tensor = self.network.encoder(batch.inputs, batch.runs, self.noise)
        return hidden.float()

    def loss(
        self, batch: Batch, hidden: Tensor, annotations: Annotations, decoder: Decoder | None = None
    ) -> Tensor:
        """The partial likelihood's loss for each word, under the network's decoder or another."""
        decoder = decoder or self.network.decoder
        scores, evidence = decoder(hidden), annotations.evidence(batch.words)
        total = decoder.loss(scores, batch.runs, evidence)
        if annotations.denials:
            given = scores, batch.runs, evidence, batch.words
            total = total + denial_loss(decoder, annotations, *given, self.random)
        return total / len(batch.words)

    def sample(self, words: int) -> Indices:
        """About this many words' sentences that may be learned from, whether answered or not."""
        return sample_sentences(self.features, words, self.annotations.blind)


def shuffled(
    units: Indices, sizes: Indices, size: int, padded: bool, random: np.random.Generator
) -> Iterator[Indices]:
    """Shuffled units without end, in even batches of about `size` words."""
    words = int(sizes[units].sum())
    even_size = words // max(1, round(words / size)) + 1
    while True:
        order = units[random.permutation(len(units))]
        if padded:
            stretches = np.cumsum(sizes[order]) // (_SORTED_BATCHES * size)
            # Up in one stretch and down in the next, so that no batch mixes the extremes.
            order = order[np.lexsort((sizes[order] * (-1) ** stretches, stretches))]
        parts = chunks(sizes[order], even_size)
        for part in random.permutation(len(parts)) if padded else range(len(parts)):
            yield order[parts[part]]
