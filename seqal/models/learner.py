"""A project's features and current tagger, each computed once and kept until it is outdated."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.files import staged
from seqal.models.cached import SAMPLE_WORDS
from seqal.models.features import Features
from seqal.models.network import Network, fit_features
from seqal.models.tagger import Tagger
from seqal.models.teaching import anchored, renamed, train_successor
from seqal.models.training import Lesson
from seqal.store.history import History
from seqal.tagged import TaggedCorpus

# With fewer answered words than this, a model moves only part of the way from its warm start.
FULL_TRUST_WORDS = 400


class Learner:
    """Features are kept in `cache`, and the latest model in `own`. `source` is a warm start."""

    def __init__(self, config: Config, cache: Path, own: Path, source: Tagger | None) -> None:
        self._config, self._cache, self._own, self._source = config, cache, own, source
        self._features: Features | None = None
        self._current: tuple[str, Tagger] | None = None

    def features(self, history: History) -> Features:
        pool = history.pool
        if self._features is None or self._features.corpus is not pool:
            if self._source:
                self._features = self._source.featurizer.features(pool, self._cache)
            else:
                fitted_on = _to_fit(history.pool_parts)
                self._features = fit_features(pool, self._config, self._cache, fitted_on)
        return self._features

    def features_of(self, corpus: Corpus, tagger: Tagger) -> Features:
        return tagger.featurizer.features(corpus, self._cache)

    @property
    def is_warm(self) -> bool:
        return self._source is not None

    def can_predict(self, annotations: Annotations) -> bool:
        return bool(annotations.tagset.labels and (annotations.words_labelled or self.is_warm))

    def tagger(self, history: History) -> Tagger:
        """The round model for the answers so far."""
        features, annotations = self.features(history), history.annotations
        lineage = _digest(features.featurizer.key, self._config, history.labels)
        key = f"{lineage}-{_digest(annotations.digest, features.passages.keys.tobytes())}"
        if self._current is None or self._current[0] != key:
            path = self._own / f"head-{key}.safetensors"
            tagger = self._load(path, history) or self._fit(history, lineage)
            self._save(tagger, path)
            self._current = key, tagger
        return self._current[1]

    def final_tagger(self, history: History, config: Config) -> Tagger:
        """A model under other settings. With `training.soft_words`, the round model teaches it."""
        source = self._source if config.shape == self._config.shape else None
        other = Learner(config, self._cache, self._own, source)
        # A warm start can reach a model of another shape only by teaching it.
        if config.training.soft_words or source is not self._source:
            teacher = self.tagger(history), self.features(history)
            features, dev = other.features(history), other._dev(history)
            return train_successor(*teacher, features, history.annotations, config, dev)
        return other._fit(history, None)

    def _fit(self, history: History, lineage: str | None) -> Tagger:
        features, annotations, config = self.features(history), history.annotations, self._config
        source, lesson = self._source, Lesson()
        if source:
            names = history.names_now(source.tagset.labels)
            is_lossy = len(set(names.values())) < len(source.tagset.labels)
            anchors = config.training.anchor_words - annotations.words_labelled
            if anchors > 0 and (annotations.words_labelled or is_lossy):
                annotations = anchored(annotations, source, names, features, anchors)
            source = renamed(source, names, config)
            if not is_lossy:
                lesson = Lesson(reach=min(1, annotations.words_labelled / FULL_TRUST_WORDS))
        start = source
        if lineage and config.training.between_rounds == "continue":
            saved = (self._load(path, history) for path in self._own.glob(f"head-{lineage}-*"))
            if last := next(filter(None, saved), None):
                start, lesson = last, Lesson(config.training.continued_share)
        fitted = Tagger.fit(features, annotations, config, start, lesson, self._dev(history))
        return replace(fitted, source=source)

    def _dev(self, history: History) -> tuple[TaggedCorpus, Features] | None:
        dev, featurizer = history.held_out("dev"), self.features(history).featurizer
        return (dev, featurizer.features(dev.corpus, self._cache)) if dev else None

    def _load(self, path: Path, history: History) -> Tagger | None:
        try:
            weights = safetensors.torch.load(path.read_bytes())
        except (FileNotFoundError, SafetensorError):
            return None
        tagset, featurizer = history.labels.tagset, self.features(history).featurizer
        network, source = Network(featurizer, tagset, self._config), self._source
        network.load_weights(weights)
        source = source and renamed(source, history.names_now(source.tagset.labels), self._config)
        return Tagger(self._config, tagset, featurizer, network, source)

    def _save(self, tagger: Tagger, path: Path) -> None:
        if not path.exists():
            with staged(path) as draft:
                draft.write_bytes(safetensors.torch.save(tagger.network.weights()))
        for outdated in set(self._own.glob("head-*.safetensors")) - {path}:
            with suppress(OSError):  # Another process may be reading it, or deleting it too.
                outdated.unlink()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _to_fit(parts: list[Corpus]) -> int:
    """How many sentences the projection is fitted on. Once they are enough, new text leaves it."""
    sentences = words = 0
    for part in parts:
        if words < SAMPLE_WORDS:
            sentences, words = sentences + len(part), words + len(part.words)
    return sentences
