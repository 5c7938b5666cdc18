"""A learner that keeps up with single answers, however many there have been."""

from dataclasses import replace

from seqal.models.learner import Learner
from seqal.models.tagger import Tagger
from seqal.models.training import Lesson, steps_for
from seqal.store.checkpoints import GROWTH
from seqal.store.history import History

_FURTHER_STEPS = 50


class QuickLearner(Learner):
    """It starts afresh when the answers have grown by a tenth, and else trains a little further."""

    is_afresh = True
    _latest: tuple[object, Tagger] | None = None
    _afresh_at = 0
    _held_out = 0

    def tagger(self, history: History, final: bool = False) -> Tagger:
        annotations, features = history.unaudited, self.features(history)
        if final:
            return super().tagger(history, final)
        if self._held_out != len(history.holdout):  # The last model may have learned from those.
            self._held_out, self._latest = len(history.holdout), None
        key = annotations.digest, features
        if self._latest and self._latest[0] == key:
            return self._latest[1]
        last, words = self._latest and self._latest[1], int(annotations.taught.sum())
        steps = steps_for(words, self._config)
        self.is_afresh = (
            last is None
            or (last.tagset, last.featurizer) != (annotations.tagset, features.featurizer)
            or not self._afresh_at / GROWTH < words < self._afresh_at * GROWTH
        )
        if self.is_afresh:
            tagger, self._afresh_at = super().tagger(history), words
        else:
            tagger = Tagger.fit(
                features, annotations, self._config, last, Lesson(_FURTHER_STEPS / steps)
            )
            tagger = replace(tagger, source=self._renamed_source(history))
        self._latest = key, tagger
        return tagger
