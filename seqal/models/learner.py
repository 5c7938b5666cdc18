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
from seqal.models.cached import SAMPLE_WORDS
from seqal.models.features import Features, pack, unpack
from seqal.models.network import Network, fit_features
from seqal.models.tagger import Tagger
from seqal.models.teaching import sample_sentences, train_successor, with_soft_labels
from seqal.models.training import Lesson
from seqal.store.history import History
from seqal.tagset import TagSet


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
        lineage = _digest(features.featurizer.key, self._config)
        key = f"{lineage}-{_digest(annotations.digest, features.passages.keys.tobytes())}"
        if self._current is None or self._current[0] != key:
            path = self._own / f"head-{key}.safetensors"
            tagger = self._load(path, features) or self._fit(history, lineage)
            self._save(tagger, path)
            self._current = key, tagger
        return self._current[1]

    def final_tagger(self, history: History, config: Config) -> Tagger:
        """A model under other settings. With `training.soft_words`, the round model teaches it."""
        annotations = history.annotations
        source = self._source if config.shape == self._config.shape else None
        other = Learner(config, self._cache, self._own, source)
        if config.training.soft_words or not other.can_predict(annotations):
            teacher = self.tagger(history), self.features(history)
            return train_successor(*teacher, other.features(history), annotations, config)
        return other._fit(history, None)

    def _fit(self, history: History, lineage: str | None) -> Tagger:
        features, annotations, config = self.features(history), history.annotations, self._config
        start, lesson = self._source, Lesson()
        if start and annotations.words_labelled:
            anchors = config.training.anchor_words - annotations.words_labelled
            if anchors > 0:
                untrained = Annotations.empty(history.pool, annotations.tagset)
                teacher = Tagger.fit(features, untrained, config, start)
                sentences = sample_sentences(features, anchors)
                annotations = with_soft_labels(annotations, teacher, features, sentences)
        if lineage and config.training.between_rounds == "continue":
            saved = (self._load(path, features) for path in self._own.glob(f"head-{lineage}-*"))
            if last := next(filter(None, saved), None):
                start, lesson = last, Lesson(config.training.continued_share)
        dev = history.held_out.get("dev")
        judged = (dev, features.featurizer.features(dev.corpus, self._cache)) if dev else None
        fitted = Tagger.fit(features, annotations, config, start, lesson, judged)
        return Tagger(config, fitted.tagset, fitted.featurizer, fitted.network, self._source)

    def _load(self, path: Path, features: Features) -> Tagger | None:
        try:
            weights = safetensors.torch.load(path.read_bytes())
        except (FileNotFoundError, SafetensorError):
            return None
        labels, scheme = unpack(weights.pop("tagset"))
        tagset = TagSet(tuple(labels), scheme)
        network = Network(features.featurizer, tagset, self._config)
        network.load_weights(weights)
        return Tagger(self._config, tagset, features.featurizer, network, self._source)

    def _save(self, tagger: Tagger, path: Path) -> None:
        if not path.exists():
            tagset = pack([tagger.tagset.labels, tagger.tagset.scheme])
            with staged(path) as draft:
                draft.write_bytes(
                    safetensors.torch.save(tagger.network.weights() | {"tagset": tagset})
                )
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
