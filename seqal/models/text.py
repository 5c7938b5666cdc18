"""Inputs for the encoders that are trained from the words up."""

import hashlib
from collections import Counter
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
MAX_VOCABULARY = 50_000

_ROW = np.dtype([("word", object), ("opens_passage", bool)])


@dataclass(frozen=True, eq=False)
class TextFeaturizer:
    """`vocabulary` is the lower-cased words that get a learned embedding."""

    in_documents: bool
    vocabulary: tuple[str, ...] = ()
    vectors: WordVectors | None = None

    @classmethod
    def fit(cls, corpus: Corpus, config: Config) -> TextFeaturizer:
        if config.model.encoder == "finetuned":
            return cls(comes_in_documents(corpus))
        counts = Counter(word.lower() for word in corpus.words).most_common(MAX_VOCABULARY)
        repeated = tuple(word for word, count in counts if count > 1)
        return cls(False, repeated, load_vectors(config))

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> TextFeaturizer:
        vectors = None
        if "table" in tensors:
            vectors = WordVectors(tensors["table"], unpack(tensors["lookup"]))
        return cls(bool(tensors["in_documents"]), tuple(unpack(tensors["vocabulary"])), vectors)

    def tensors(self) -> dict[str, Tensor]:
        own = {"in_documents": torch.tensor(self.in_documents), "vocabulary": pack(self.vocabulary)}
        if self.vectors is None:
            return own
        return own | {"table": self.vectors.table, "lookup": pack(self.vectors.lookup)}

    @cached_property
    def key(self) -> str:
        data = b"".join(tensor.numpy().tobytes() for tensor in self.tensors().values())
        return hashlib.sha256(data).hexdigest()[:16]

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
