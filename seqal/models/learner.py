"""A project's features and current tagger, each computed once and kept until it is outdated."""

import hashlib
from contextlib import suppress
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.files import staged
from seqal.models.features import SAMPLE_WORDS, Features
from seqal.models.head import Head
from seqal.models.tagger import Tagger
from seqal.store.history import History


class Learner:
    """Everything under `cache` can be made again. `source` is a model to start from."""

    def __init__(self, config: Config, cache: Path, source: Tagger | None) -> None:
        self._config, self._cache, self._source = config, cache, source
        self._features: Features | None = None
        self._current: tuple[str, Tagger] | None = None

    def under(self, config: Config) -> "Learner":
        """A learner with other settings. It keeps the warm start if that still fits."""
        fits = (config.encoder, config.head) == (self._config.encoder, self._config.head)
        return Learner(config, self._cache, self._source if fits else None)

    def features(self, history: History) -> Features:
        pool = history.pool
        if self._features is None or self._features.corpus is not pool:
            if self._source:
                self._features = self.features_of(pool, self._source)
            else:
                fitted_on = _to_fit(history.pool_parts)
                self._features = Features.fit(pool, self._config, self._cache, fitted_on)
        return self._features

    def features_of(self, corpus: Corpus, tagger: Tagger) -> Features:
        return Features(tagger.featurizer.passages(corpus), tagger.featurizer, self._cache)

    @property
    def is_warm(self) -> bool:
        return self._source is not None

    def can_predict(self, annotations: Annotations) -> bool:
        return bool(annotations.tagset.labels and (annotations.words_labelled or self.is_warm))

    def tagger(self, history: History) -> Tagger:
        """The tagger for the answers so far. It depends on no earlier round's."""
        features, annotations = self.features(history), history.annotations
        inputs = (annotations.digest, features.featurizer.key, self._config)
        key = hashlib.sha256(repr(inputs).encode() + features.passages.keys.tobytes()).hexdigest()
        if self._current is None or self._current[0] != key:
            self._current = key, self._load_or_fit(features, annotations, key[:16])
        return self._current[1]

    def _load_or_fit(self, features: Features, annotations: Annotations, key: str) -> Tagger:
        saved = self._cache / f"head-{key}.safetensors"
        with suppress(FileNotFoundError, SafetensorError):
            state = safetensors.torch.load(saved.read_bytes())
            head = Head(features.featurizer.width, annotations.tagset, self._config)
            head.load_state_dict(state)
            return Tagger(self._config, annotations.tagset, features.featurizer, head)
        tagger = Tagger.fit(features, annotations, self._config, self._source)
        for outdated in self._cache.glob("head-*.safetensors"):
            with suppress(OSError):  # Another process may be reading it, or deleting it too.
                outdated.unlink()
        with staged(saved) as draft:
            draft.write_bytes(safetensors.torch.save(tagger.head.state_dict()))
        return tagger


def _to_fit(parts: list[Corpus]) -> int:
    """How many sentences the projection is fitted on. Once they are enough, new text leaves it."""
    sentences = words = 0
    for part in parts:
        if words < SAMPLE_WORDS:
            sentences, words = sentences + len(part), words + len(part.words)
    return sentences
