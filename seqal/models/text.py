"""Inputs for the encoders that are trained from the words up."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqal.config import Config
from seqal.corpus import Corpus, Indices, bounds_of
from seqal.models.features import Units, pack, unpack
from seqal.models.passages import Passages, comes_in_documents
from seqal.models.vectors import WordVectors, load_vectors
from seqal.runs import Runs

# A fine-tuned transformer reads this many words of a document at once.
CONTEXT_WORDS = 120
MAX_BUCKETS = 50_000
# Fewer cost F1. With many more, the buckets that training moved would give the words away; with
# two, four in ten of all other strings fall in those buckets too.
_BUCKETS_A_WORD = 2

_ROW = np.dtype([("word", object), ("opens_passage", bool)])


@dataclass(frozen=True, eq=False)
class TextFeaturizer:
    """Words are hashed into `buckets`, each with a learned embedding, so that none is stored.

    A model in format 1 has a `vocabulary` of lower-cased words instead.
    """

    in_documents: bool
    buckets: int = 0
    vectors: WordVectors | None = None
    vocabulary: tuple[str, ...] = ()

    @classmethod
    def fit(cls, corpus: Corpus, config: Config) -> TextFeaturizer:
        if config.model.encoder == "finetuned":
            return cls(comes_in_documents(corpus))
        distinct = len({word.lower() for word in corpus.words})
        buckets = min(_BUCKETS_A_WORD * distinct, MAX_BUCKETS)
        return cls(False, buckets, load_vectors(config))

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> TextFeaturizer:
        vectors = None
        if "table" in tensors:
            vectors = WordVectors(tensors["table"], unpack(tensors["lookup"]))
        buckets, vocabulary = int(tensors.get("buckets", 0)), unpack(tensors["vocabulary"])
        return cls(bool(tensors["in_documents"]), buckets, vectors, tuple(vocabulary))

    def tensors(self) -> dict[str, Tensor]:
        own = {"in_documents": torch.tensor(self.in_documents), "vocabulary": pack(self.vocabulary)}
        own["buckets"] = torch.tensor(self.buckets)
        if self.vectors is None:
            return own
        return own | {"table": self.vectors.table, "lookup": pack(self.vectors.lookup)}

    @cached_property
    def key(self) -> str:
        data = b"".join(tensor.numpy().tobytes() for tensor in self.tensors().values())
        return hashlib.sha256(data).hexdigest()[:16]

    @cached_property
    def _listed(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.vocabulary, 1)}

    @property
    def row_count(self) -> int:
        return 1 + (self.buckets or len(self.vocabulary))

    def rows(self, words: Iterable[str]) -> Iterator[int]:
        """Each word's row in the learned embedding. Row 0 is for those that a vocabulary lacks."""
        lowered, buckets = map(str.lower, words), self.buckets
        if not buckets:
            return (self._listed.get(word, 0) for word in lowered)
        return (1 + zlib.crc32(word.encode("utf-8", "surrogatepass")) % buckets for word in lowered)

    def features(self, corpus: Corpus, folder: Path | None = None) -> TextFeatures:
        return TextFeatures(corpus, self)


class TextFeatures:
    """The words themselves. Whole passages are fed, and nothing needs caching."""

    def __init__(self, corpus: Corpus, featurizer: TextFeaturizer) -> None:
        self.corpus, self.featurizer = corpus, featurizer
        self.passages = Passages(corpus, featurizer.in_documents, CONTEXT_WORDS)
        self._rows = np.zeros(len(corpus.words), _ROW)
        self._rows["word"] = np.array(corpus.words, object)
        self._rows["opens_passage"][self.passages.word_bounds[:-1]] = True

    def of(self, corpus: Corpus) -> TextFeatures:
        return TextFeatures(corpus, self.featurizer)

    def encode(self, sentences: Indices | None = None) -> None:
        pass

    def forget(self) -> None:
        pass

    def units(self, words: Indices) -> Units:
        passages = np.unique(self.passages.of_sentence[self.corpus.sentence_of_word[words]])
        fed = self.corpus.words_of(self.passages.sentences(passages))
        bounds = bounds_of(np.diff(self.passages.bounds)[passages])
        return Units(fed, Runs.of_words(self.corpus, fed), bounds)

    def take(self, words: Indices) -> NDArray[Any]:
        return self._rows[words]

    def vectors(self, words: Indices) -> NDArray[np.float32]:
        if self.featurizer.vectors is None:
            return np.zeros((len(words), 1), np.float32)
        return self.featurizer.vectors(self._rows["word"][words].tolist()).numpy()
