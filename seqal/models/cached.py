"""A frozen transformer's word features: encoded once, when first needed, and cached."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from seqal import progress
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.files import staged
from seqal.models import spelling
from seqal.models.cache import SHARD_WORDS as SHARD_WORDS
from seqal.models.cache import Vectors
from seqal.models.cached_features import CachedFeatures
from seqal.models.features import pack, unpack
from seqal.models.gazetteer import GazetteerFeatures
from seqal.models.hardware import compute_type, transformer_device, uses_int8
from seqal.models.int8 import runs_in_int8
from seqal.models.passages import SAMPLE_WORDS, Passages, comes_in_documents
from seqal.models.projection import Projection, quantize
from seqal.models.transformer import Transformer
from seqal.models.windows import Passage
from seqal.runs import chunks


@dataclass(frozen=True, eq=False)
class CachedFeaturizer:
    """An encoder and a projection: everything between a text and its features."""

    config: Config
    projection: Projection
    in_documents: bool
    gazetteer: GazetteerFeatures = field(default_factory=GazetteerFeatures)

    @property
    def document_dimensions(self) -> int:
        wanted = self.config.encoder.document_dimensions * self.in_documents
        return min(wanted, self.projection.axes.shape[1])

    @property
    def width(self) -> int:
        return (
            self.projection.axes.shape[1]
            + self.document_dimensions
            + spelling.WIDTH
            + self.gazetteer.width
        )

    @cached_property
    def key(self) -> str:
        """Equal for featurizers that give the same features."""
        return _key(
            self.config,
            self.projection.axes.numpy().tobytes(),
            self.in_documents,
            *self.gazetteer.entries,
        )

    @cached_property
    def encoder(self) -> Transformer:
        return _transformer(self.config)

    def features(self, corpus: Corpus, folder: Path | None = None) -> CachedFeatures:
        return CachedFeatures(Passages(corpus, self.in_documents), self, folder)

    @torch.no_grad()
    def __call__(self, passages: Sequence[Passage], encoded: Tensor | None = None) -> Vectors:
        features = self.projection(self.encoder.encode(passages) if encoded is None else encoded)
        sentences = [sentence for passage in passages for sentence in passage]
        spelt = spelling.features([word for sentence in sentences for word in sentence])
        parts = [features, *map(torch.from_numpy, (spelt, self.gazetteer(sentences)))]
        if self.document_dimensions:
            parts.append(_mean_by_word(features[:, : self.document_dimensions], passages))
        return quantize(torch.cat(parts, dim=1)).numpy()

    def tensors(self) -> dict[str, Tensor]:
        return vars(self.projection) | {
            "in_documents": torch.tensor(self.in_documents),
            "gazetteer": pack(self.gazetteer.entries),
        }

    @classmethod
    def from_tensors(cls, config: Config, tensors: dict[str, Tensor]) -> CachedFeaturizer:
        projection = Projection(tensors["mean"], tensors["axes"])
        listed = unpack(tensors["gazetteer"]) if config.head.gazetteer else ()
        gazetteer = GazetteerFeatures(tuple(map(tuple, listed)))
        return cls(config, projection, bool(tensors["in_documents"]), gazetteer)


@torch.no_grad()
def fit_cached(
    corpus: Corpus, config: Config, folder: Path | None, sentences: int | None = None
) -> CachedFeatures:
    """Features under a projection fitted to a sample of the first `sentences`, or of all."""
    in_documents = comes_in_documents(corpus, sentences)
    passages = Passages(corpus, in_documents)
    sample = passages.unrepeated(passages.sample(SAMPLE_WORDS, sentences))
    gazetteer = GazetteerFeatures.read(config.head.gazetteer)
    name = _key(config, passages.keys[sample].tobytes(), in_documents, *gazetteer.entries)
    saved = folder and folder / f"projection-{name}.safetensors"
    if saved:
        with suppress(FileNotFoundError, SafetensorError):
            tensors = safetensors.torch.load(saved.read_bytes())
            return CachedFeatures(passages, CachedFeaturizer.from_tensors(config, tensors), folder)

    encoder = _transformer(config)
    texts = [passages.text(passage) for passage in sample]
    with progress.task("Encoding a first sample", int(passages.sizes[sample].sum())) as advance:
        parts = []
        for part in chunks(passages.sizes[sample], SHARD_WORDS):
            parts.append(encoder.encode(texts[part[0] : part[-1] + 1]))
            advance(len(parts[-1]))
        encoded = torch.cat(parts)
        projection = Projection.fit(encoded, config.encoder.dimensions)
    featurizer = CachedFeaturizer(config, projection, in_documents, gazetteer)
    features = CachedFeatures(passages, featurizer, folder)
    if saved:
        with staged(saved) as draft:
            draft.write_bytes(safetensors.torch.save(featurizer.tensors()))
    features.store(sample, featurizer(texts, encoded))
    return features


def _transformer(config: Config) -> Transformer:
    device = transformer_device()
    return Transformer(
        config.encoder,
        compute_type(config.hardware, device),
        device,
        runs_in_int8(config),
    )


def _key(config: Config, data: bytes, *more: object) -> str:
    device = transformer_device()
    precision = compute_type(config.hardware, device), uses_int8(config.hardware, device)
    if config.encoder.prefix_space:
        more += ("prefix space",)
    settings = repr((config.encoder, precision, more))
    return hashlib.sha256(settings.encode() + data).hexdigest()[:16]


def _mean_by_word(features: Tensor, passages: Sequence[Passage]) -> Tensor:
    """For each word, the mean over its uses in its passage, in any letter case."""
    numbers: dict[tuple[int, str], int] = {}
    groups = torch.tensor(
        [
            numbers.setdefault((passage, word.lower()), len(numbers))
            for passage, sentences in enumerate(passages)
            for sentence in sentences
            for word in sentence
        ]
    )
    sums = features.new_zeros(len(numbers), features.shape[1]).index_add_(0, groups, features)
    return (sums / torch.bincount(groups)[:, None])[groups]
