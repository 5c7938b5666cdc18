"""A project's features and current tagger, each computed once and kept until it is outdated."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError

from seqal.annotations import Annotations
from seqal.config import ADJUSTABLE, Config
from seqal.corpus import Corpus
from seqal.files import staged
from seqal.gold import Gold, gold_dev_set
from seqal.models.cache import trim
from seqal.models.cached_features import CachedFeatures
from seqal.models.features import Features
from seqal.models.named_files import training_files_key
from seqal.models.network import Network, fit_features
from seqal.models.passages import SAMPLE_WORDS
from seqal.models.sizing import with_size_of
from seqal.models.tagger import Tagger
from seqal.models.teaching import anchored, renamed, train_successor
from seqal.models.training import Lesson
from seqal.models.warm import anchor_words, trust_in, with_new_labels
from seqal.store.history import History


class Learner:
    """Features are kept in `cache`, and the latest model in `own`. `source` is a warm start."""

    def __init__(self, config: Config, cache: Path, own: Path, source: Tagger | None) -> None:
        self._config, self._cache, self._own, self._source = config, cache, own, source
        self._features: Features | None = None
        self._others: dict[Corpus, Features] = {}
        self._trimmed_to: float | None = None
        self._current: dict[str, tuple[str, Tagger]] = {}

    def features(self, history: History) -> Features:
        pool = history.pool
        if self._features is None or self._features.corpus is not pool:
            if self._source:
                self._source.require_own_gazetteer(self._config)
                self._features = self._source.featurizer.features(pool, self._cache)
            else:
                fitted_on = _to_fit(history.pool_parts)
                self._features = fit_features(pool, self._config, self._cache, fitted_on)
        return self._features

    def features_of(self, corpus: Corpus, history: History) -> Features:
        """Those of a test or dev set, which are asked for again and again."""
        featurizer, kept = self.features(history).featurizer, self._others.get(corpus)
        if kept is None or kept.featurizer is not featurizer:
            self._others = dict(list(self._others.items())[-1:])
            kept = self._others[corpus] = featurizer.features(corpus, self._cache)
        return kept

    def cached(self, history: History) -> CachedFeatures | None:
        """The pool's features, if this kind of model keeps any on disk."""
        features = self.features(history)
        return features if isinstance(features, CachedFeatures) else None

    def trim(self, most_bytes: float) -> None:
        """Bring the cache within a size, if it may have left it. Call this between rounds."""
        kept = (self._features, *self._others.values())
        caches = [one.cache for one in kept if isinstance(one, CachedFeatures)]
        if most_bytes != self._trimmed_to or any(cache.has_grown for cache in caches):
            trim(self._cache, most_bytes)
            self._trimmed_to = most_bytes
            for cache in caches:
                cache.has_grown = False

    @property
    def is_warm(self) -> bool:
        return self._source is not None

    def can_predict(self, annotations: Annotations) -> bool:
        return bool(annotations.tagset.labels and (annotations.taught.any() or self.is_warm))

    def tagger(self, history: History, final: bool = False) -> Tagger:
        """The round's model for the answers so far. The `final` one has the audit too, and time."""
        config = self._config.for_final_model if final else self._config
        final = final and (
            config != self._config or history.trainable.digest != history.unaudited.digest
        )
        role, annotations = ("final", history.trainable) if final else ("round", history.unaudited)
        features, settings = (
            self.features(history),
            self._config.model_dump(exclude=set(ADJUSTABLE)),
        )
        lineage = _digest(
            features.featurizer.key, settings, history.labels, history.holdout.tobytes()
        )
        unsampled = annotations.audited.tobytes() if config.samples_pool else None
        taught = annotations.digest, unsampled
        key = (
            f"{lineage}-{_digest(taught, features.passages.key, training_files_key(self._config))}"
        )
        if role not in self._current or self._current[role][0] != key:
            path = self._own / f"head-{role}-{key}.safetensors"
            tagger = self._load(path, history) or self.fit(
                history, annotations, lineage, final=final
            )
            self._save(tagger, path, role)
            self._current[role] = key, tagger
        return self._current[role][1]

    def final_tagger(self, history: History, config: Config) -> Tagger:
        """A model under other settings. With `training.soft_words`, the project's teaches it."""
        source = self._source if config.shape == self._config.shape else None
        other = Learner(config, self._cache, self._own, source)
        annotations = history.trainable
        self._trimmed_to = None  # The other model's features share the cache.
        # A warm start can reach a model of another shape only by teaching it.
        if config.training.soft_words or source is not self._source:
            teacher = self.tagger(history, final=True), self.features(history)
            features, dev = other.features(history), other._dev(history)
            return train_successor(*teacher, features, annotations, config, dev)
        return other.fit(history, annotations, final=True)

    def fit(
        self,
        history: History,
        annotations: Annotations,
        lineage: str | None = None,
        config: Config | None = None,
        final: bool = False,
    ) -> Tagger:
        """A new model. It may go on from the last round's, if that was of this `lineage`."""
        features, config = self.features(history), config or self._config
        start = source = self._renamed_source(history)
        lesson = Lesson()
        if self._source and source:
            names = history.names_now(self._source.tagset.labels)
            is_lossy = len(set(names.values())) < len(self._source.tagset.labels)
            start = with_new_labels(source, features, annotations, config.seed)
            trust, anchors = trust_in(annotations), anchor_words(annotations, names, config)
            if anchors and (trust or is_lossy):
                annotations = anchored(annotations, self._source, names, features, anchors)
            if not is_lossy:
                lesson = Lesson(reach=trust)
        if lineage and config.training.between_rounds == "continue":
            paths = self._own.glob(f"head-round-{lineage}-*")
            if last := next(filter(None, (self._load(path, history) for path in paths)), None):
                start, lesson = last, Lesson(config.training.continued_share)
        lesson = replace(lesson, is_final=final)
        fitted = Tagger.fit(features, annotations, config, start, lesson, self._dev(history))
        return replace(fitted, source=source)

    def fit_fold(self, history: History, annotations: Annotations) -> Tagger:
        """A model of some of the answers, with the size that was chosen for the round's."""
        sized = self.tagger(history).config if self._config.head.sizes else None
        return self.fit(history, annotations, config=sized)

    def _renamed_source(self, history: History) -> Tagger | None:
        if self._source is None:
            return None
        names = history.names_now(self._source.tagset.labels)
        if all(names.get(label) == label for label in self._source.tagset.labels):
            return self._source
        return renamed(self._source, names, self._config)

    def _dev(self, history: History) -> tuple[Gold, Features] | None:
        dev = gold_dev_set(history)
        return (dev, self.features_of(dev.tagged.corpus, history)) if dev else None

    def _load(self, path: Path, history: History) -> Tagger | None:
        try:
            weights = safetensors.torch.load(path.read_bytes())
        except FileNotFoundError, SafetensorError:
            return None
        tagset, featurizer = history.labels.tagset, self.features(history).featurizer
        config = with_size_of(weights, self._config)
        network = Network(featurizer, tagset, config)
        network.load_weights(weights)
        return Tagger(config, tagset, featurizer, network, self._renamed_source(history))

    def _save(self, tagger: Tagger, path: Path, role: str) -> None:
        if not path.exists():
            with staged(path) as draft:
                draft.write_bytes(safetensors.torch.save(tagger.network.weights()))
        for outdated in set(self._own.glob(f"head-{role}-*.safetensors")) - {path}:
            with suppress(OSError):  # Another process may be reading it, or deleting it too.
                outdated.unlink()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _to_fit(parts: Iterable[Corpus]) -> int:
    """How many sentences the projection is fitted on. Once they are enough, new text leaves it."""
    sentences = words = 0
    for part in parts:
        sentences, words = sentences + len(part), words + len(part.words)
        if words >= SAMPLE_WORDS:
            break
    return sentences
