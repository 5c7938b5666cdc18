"""Any encoder joined to any decoder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqal.config import Config
from seqal.corpus import Corpus, Indices, distinct
from seqal.models.cached import CachedFeaturizer, fit_cached
from seqal.models.decoders.base import Decoder
from seqal.models.decoders.chain import CRFDecoder, SoftmaxDecoder
from seqal.models.decoders.lstm import LSTMDecoder
from seqal.models.encoders.frozen import Head
from seqal.models.encoders.tuned import TunedEncoder
from seqal.models.encoders.words import WordEncoder
from seqal.models.features import Features, Featurizer
from seqal.models.hardware import side_by_side
from seqal.models.kernels import Floats
from seqal.models.latent import LatentSpace
from seqal.models.noise import Noise
from seqal.models.text import TextFeaturizer
from seqal.runs import chunks
from seqal.tagset import TagSet

# Few enough that their features stay in the processor's cache.
_SCORED_AT_ONCE = 2048


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and leave the caller's random state as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def fit_features(
    corpus: Corpus, config: Config, folder: Path | None, sentences: int | None = None
) -> Features:
    """A corpus's features, under a featurizer fitted to its first `sentences`, or to all."""
    if config.model.encoder == "frozen":
        return fit_cached(corpus, config, folder, sentences)
    return TextFeaturizer.fit(corpus, config).features(corpus)


def featurizer_from(config: Config, tensors: dict[str, Tensor]) -> Featurizer:
    if config.model.encoder == "frozen":
        return CachedFeaturizer.from_tensors(config, tensors)
    return TextFeaturizer.from_tensors(tensors)


class Network(nn.Module):
    def __init__(self, featurizer: Featurizer, tagset: TagSet, config: Config) -> None:
        super().__init__()
        with seeded(config.seed):
            self.encoder = _encoder(featurizer, config)
            self.decoder = new_decoder(self.encoder.width, tagset, config)
            aral = config.training.aral
            self.latent = LatentSpace(self.encoder.width, len(tagset)) if aral else None

    def score(self, features: Features, words: Indices, noise: Noise | None = None) -> Floats:
        """The decoder's scores for the words of some whole sentences, in any order."""
        return self._apply_to(features, words, self.decoder, noise)

    def hidden(self, features: Features, words: Indices) -> Floats:
        """What the decoder reads for those words."""
        return self._apply_to(features, words, nn.Identity(), None)

    def _apply_to(
        self, features: Features, words: Indices, top: nn.Module, noise: Noise | None
    ) -> Floats:
        features.encode(distinct(features.corpus.sentence_of_word[words]))
        units, reading = features.units(distinct(words)), threading.Lock()

        @torch.no_grad()
        def apply(chosen: Indices) -> tuple[Indices, Floats]:
            runs, rows = units.take(chosen)
            with reading:
                inputs = features.take(units.words[rows])
            return rows, top(self.encoder(inputs, runs, noise).float()).numpy()

        # Units of like size need least padding.
        order = np.argsort(-units.sizes, stable=True)
        parts = [order[part] for part in chunks(units.sizes[order], _SCORED_AT_ONCE)]
        # Noise must be drawn in order, and the other encoders are not for several threads.
        each: Any = side_by_side if isinstance(self.encoder, Head) and not noise else map
        result = np.empty((0, 0), np.float32)
        for rows, found in each(apply, parts):
            if not len(result):
                result = np.empty((len(units.words), found.shape[1]), np.float32)
            result[rows] = found
        if np.array_equal(units.words, words):
            return result
        return result[np.searchsorted(units.words, words)]

    def weights(self) -> dict[str, Tensor]:
        """What training changes. The rest comes from the pinned encoder."""
        trained = self.named_parameters()
        return {name: one.detach().cpu().contiguous() for name, one in trained if one.requires_grad}

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        expected = {name for name, one in self.named_parameters() if one.requires_grad}
        # No tag depends on the latent space, so a warm start may differ in having one.
        if odd := [name for name in expected ^ set(weights) if not name.startswith("latent.")]:
            raise KeyError(min(odd))
        self.load_state_dict(weights, strict=False)

    def start_from(self, source: Network) -> None:
        self.encoder.load_state_dict(source.encoder.state_dict())
        self.decoder.start_from(source.decoder)


def _encoder(featurizer: Any, config: Config) -> Head | TunedEncoder | WordEncoder:
    if config.model.encoder == "frozen":
        return Head(featurizer.width, config)
    if config.model.encoder == "finetuned":
        return TunedEncoder(config)
    return WordEncoder(featurizer, config)


def new_decoder(width: int, tagset: TagSet, config: Config) -> Decoder:
    if config.model.decoder == "lstm":
        return LSTMDecoder(width, tagset, config.decoder)
    return (CRFDecoder if config.model.decoder == "crf" else SoftmaxDecoder)(width, tagset)
