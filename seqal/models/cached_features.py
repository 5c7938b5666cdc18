"""One corpus's frozen features: encoded once, when first needed, and cached."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal import progress
from seqal.corpus import Corpus, Indices, bounds_of, distinct, expand
from seqal.models.cache import ENTRY_BYTES, SHARD_WORDS, FeatureCache, Vectors, trim
from seqal.models.features import Features, Units
from seqal.models.passages import Passages
from seqal.models.sending import Encoding
from seqal.runs import Runs, chunks
from seqal.spread import Map

if TYPE_CHECKING:
    from seqal.models.cached import CachedFeaturizer

# Words fed on each side of the known ones. Those further off barely move the loss.
NEIGHBOURS = 2
# Passages are sorted by size within so many words, so those wanted together share a few shards.
_BLOCK_WORDS = 10 * SHARD_WORDS
_READ_ATTEMPTS = 3


class CachedFeatures:
    """They are cached under `folder` or, with none, in memory."""

    def __init__(
        self, passages: Passages, featurizer: CachedFeaturizer, folder: Path | None
    ) -> None:
        self.passages, self.corpus, self.featurizer = passages, passages.corpus, featurizer
        self._root = folder
        self.cache = FeatureCache(featurizer.width, folder and folder / featurizer.key)
        self._places = np.full((len(passages), 2), -1)

    def of(self, corpus: Corpus) -> Features:
        return self.featurizer.features(corpus, self._root)

    def encode(self, sentences: Indices | None = None) -> None:
        """Encode what is not yet cached of these sentences, or of all."""
        wanted = self.passages.of_sentence[slice(None) if sentences is None else sentences]
        self._encode(distinct(wanted))

    def fill(self, passages: Indices, most_bytes: float, spread: Map = map) -> int:
        """Encode as many of these as fit in the cache, first to last, and count their words."""
        fitting = self.fitting(passages, most_bytes)

        def make_room() -> None:
            if self._root:
                trim(self._root, most_bytes)

        self._encode(fitting, make_room, spread)
        self.cache.rank(self.passages.keys[fitting])
        make_room()
        wanted = distinct(passages)
        return int(self.passages.sizes[wanted] @ self.cache.holds(self.passages.keys[wanted]))

    def fitting(self, passages: Indices, most_bytes: float) -> Indices:
        """The first of these that a cache of this size can hold, each text once."""
        passages = self.passages.unrepeated(passages)
        # An entry for each passage and, at most, a header.
        sizes = self.passages.sizes[passages] * self.featurizer.width + 2 * ENTRY_BYTES
        return passages[np.cumsum(sizes) <= most_bytes]

    def missing(self, passages: Indices) -> Indices:
        """Those that are not cached, each text once."""
        self._places[passages] = self.cache.locate(self.passages.keys[passages])
        return self.passages.unrepeated(passages[self._places[passages, 0] < 0])

    def store(self, passages: Indices, vectors: Vectors) -> None:
        self.cache.put(self.passages.keys[passages], self.passages.sizes[passages], vectors)

    def forget(self) -> None:
        if self._root is None:
            self.cache, self._places[:] = FeatureCache(self.featurizer.width), -1

    def units(self, words: Indices) -> Units:
        sentences, bounds = self.corpus.sentence_of_word[words], self.corpus.sentence_bounds
        starts = np.maximum(words - NEIGHBOURS, bounds[sentences])
        ends = np.minimum(words + NEIGHBOURS + 1, bounds[sentences + 1])
        starts[1:] = np.maximum(starts[1:], ends[:-1])
        fed = expand(starts, ends)
        runs = Runs.of_words(self.corpus, fed)
        return Units(fed, runs, np.arange(len(runs) + 1))

    def vectors(self, words: Indices) -> NDArray[np.float32]:
        return self.take(words).astype(np.float32)

    def take(self, words: Indices) -> Vectors:
        """(words, width) in steps of `QUANTUM`. What is not cached, or no longer, is encoded."""
        passages = self.passages.of_sentence[self.corpus.sentence_of_word[words]]
        offsets = words - self.passages.word_bounds[passages]
        for _ in range(_READ_ATTEMPTS):
            shards, first_rows = self._places[passages].T
            if (shards >= 0).all():
                with suppress(FileNotFoundError):
                    return self.cache.read(shards, first_rows + offsets)
            self._encode(distinct(passages))
        # Another process evicts them as fast as they are written.
        wanted, places = np.unique(passages, return_inverse=True)
        vectors = self.featurizer([self.passages.text(passage) for passage in wanted])
        return vectors[bounds_of(self.passages.sizes[wanted])[places] + offsets]

    def _encode(
        self, wanted: Indices, after_shard: Callable[[], None] = lambda: None, spread: Map = map
    ) -> None:
        missing, sizes = self.missing(wanted), self.passages.sizes
        if not len(missing):
            return
        shards = []
        for block in (missing[part] for part in chunks(sizes[missing], _BLOCK_WORDS)):
            # Passages of like size make fuller batches.
            alike = block[np.argsort(sizes[block], stable=True)]
            shards += [alike[part] for part in chunks(sizes[alike], SHARD_WORDS)]
        texts = ([self.passages.text(passage) for passage in shard] for shard in shards)
        with progress.task("Encoding", int(sizes[missing].sum())) as advance:
            for shard, vectors in zip(
                shards, spread(Encoding(self.featurizer), texts), strict=True
            ):
                self.store(shard, vectors)
                after_shard()
                advance(len(vectors))
        self._places[wanted] = self.cache.locate(self.passages.keys[wanted])
