"""A project whose job is to keep a queue of questions ranked while people answer."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqal.corpus import Indices
from seqal.errors import ProjectError
from seqal.labels import LabelBook
from seqal.models.passages import SAMPLE_WORDS
from seqal.project import Project
from seqal.selection.blind import plan_audit
from seqal.selection.budget import Budget
from seqal.selection.finding import find_strategy
from seqal.selection.pace import fit_paces
from seqal.selection.rounds import Round
from seqal.store.events import Asked
from seqal.store.history import History

if TYPE_CHECKING:
    from seqal.models.posterior import Posterior
    from seqal.models.quick import QuickLearner
    from seqal.models.raw import Entity

QUEUED = Budget(600, "seconds")
# A ranking looks at this many of the encoded words, and at the sentences that it chose last time.
RANKED_WORDS = 40_000
_ENCODED_AT_ONCE = 600
_SKIPPED_AT_ONCE = 20_000
# The rest of the cache is left to the test set and to answered text.
_CACHE_SHARE = 0.9
_ROUTED = 8
_ASKED_BETWEEN_RANKINGS = 10
_CHECKPOINT_GROWTH = 1.03


@dataclass(frozen=True)
class Ranking:
    """Questions that are not yet asked, best first. `own` has those of people with their own pace.

    It takes in the first so many `answers` of the log, and suggests in these `labels`.
    """

    answers: int = 0
    labels: LabelBook | None = None
    common: list[Asked] = field(default_factory=list)
    own: dict[str, list[Asked]] = field(default_factory=dict)
    audits: list[Asked] = field(default_factory=list)


class Ranker(Project):
    """It ranks only what is encoded, and encodes a little at a time, so it is never long away."""

    _encoded = SAMPLE_WORDS
    _test_encoded = 0
    _ranked: object = None
    _rank_again_at = 0
    _chosen: Indices = np.zeros(0, np.int64)

    def rank(self, strategy: str, labelers: Sequence[str] = ()) -> Ranking | None:
        """A new ranking, or None if the last still stands."""
        with self._reading() as history:
            labels = history.labels
            if _state(history) == self._ranked and len(history.asked) < self._rank_again_at:
                return None
            self._ranked, answers = _state(history), len(history.answers.entries)
            self._rank_again_at = len(history.asked) + _ASKED_BETWEEN_RANKINGS
            chosen = find_strategy(strategy, self.config, history.labels.tagset)
            unaudited, view = self.config.updated({"audit.share": 0}), self._view(history)
            posteriors: dict[bytes, Posterior] = {}
            rounds = {
                name: Round(history, self._learner, unaudited, pace, view, posteriors)
                for name, pace in ({"": None} | fit_paces(history, self.config.effort)).items()
            }
            plans = {name: one.plan(QUEUED, chosen).questions for name, one in rounds.items()}
            self._chosen = np.array([one.sentence for one in plans[""]], np.int64)
            audits = []
            if chosen.kind == "label":
                audits = plan_audit(history, self.config, QUEUED, early=True)[0]
                if labelers:
                    plans = {"": self._share_out(rounds[""], labelers)}
            return Ranking(answers, labels, plans.pop(""), plans, audits)

    def keep_score(self) -> None:
        """Record the model just ranked with, if it is a fresh one and has learnt a little more."""
        history = self._history  # Not brought up to date: that would mean training again.
        scored = history.checkpoints[-1].effort_s if history.checkpoints else 0
        has_grown = self._progress(history)[1] > scored * _CHECKPOINT_GROWTH
        if not has_grown or not self._learner.is_afresh:
            return
        checkpoint, test = (
            self._checkpoint(history, (), self._view(history)),
            history.held_out("test"),
        )
        point = self._test_point(history) if test and self._test_encoded >= len(test.tags) else None
        with self._writing() as (_, transaction):
            if checkpoint:
                transaction.append(checkpoint)
            if point:
                transaction.append(point)

    def encode_more(self, seconds: float) -> bool:
        """Encode for about this long: any test set, then the pool. Returns whether any was left."""
        from seqal.models.features import sample_sentences

        with self._reading() as history:
            test, until = history.held_out("test"), time.monotonic() + seconds
            while time.monotonic() < until:
                if test and self._test_encoded < len(test.tags):
                    self._test_encoded += _ENCODED_AT_ONCE
                    features = self._learner.features_of(test.corpus, history)
                    features.encode(sample_sentences(features, self._test_encoded))
                elif not self._encode_next(history):
                    return False
            return True

    def _encode_next(self, history: History) -> bool:
        """Take in the next passages, unless the pool is done or the cache is full."""
        features = self._learner.cached(history)
        if features is None:
            self._encoded = len(history.pool.words)
            return False
        passages, most = features.passages, self._cache_bytes / features.featurizer.width
        if self._encoded >= min(len(history.pool.words), _CACHE_SHARE * most):
            return False
        # What is cached already is passed over in long strides.
        for words in (_SKIPPED_AT_ONCE, _ENCODED_AT_ONCE):
            wanted = passages.stretch(self._encoded, self._encoded + words)
            if not len(features.missing(wanted)):
                break
        features.encode(passages.sentences(wanted))
        self._encoded += words
        return True

    def predict(self, text: str) -> list[Entity]:
        with self._reading() as history:
            if not self._learner.can_predict(history.unaudited):
                raise ProjectError("there is no model yet; answer a few questions first")
            tagger = replace(self._learner.tagger(history), language=self._language)
            return tagger.predict([text])[0]

    @cached_property
    def _learner(self) -> QuickLearner:
        from seqal.models.quick import QuickLearner

        return self._new_learner(QuickLearner)

    def _share_out(self, planned: Round, labelers: Sequence[str]) -> list[Asked]:
        """Machines take part in the head of the queue alone, as a ranking follows each answer."""
        later, planned.questions = planned.questions[_ROUTED:], planned.questions[:_ROUTED]
        planned.left = sum(planned.costs.get(one.place, 0) for one in planned.questions) / 2
        questions, labels = self._router(planned).share_out(self._offers(labelers))
        self._keep(labels)
        return questions + later

    def _view(self, history: History) -> Indices:
        passages = self._learner.features(history).passages
        used = history.pool.sentence_of_word[~history.askable("label")]
        free = passages.sizes - np.bincount(passages.of_sentence[used], minlength=len(passages))
        encoded = passages.sample(max(self._encoded, len(used) + _ENCODED_AT_ONCE))
        random = np.random.default_rng([self.config.seed, len(history.asked)])
        encoded = random.permutation(encoded[free[encoded] > 0])
        taken = encoded[: np.searchsorted(np.cumsum(passages.sizes[encoded]), RANKED_WORDS) + 1]
        return np.union1d(passages.sentences(taken), self._chosen)


def _state(history: History) -> object:
    """Machines' labels are no part of it, or they would go on labelling with nobody there."""
    return history.annotations.digest, history.answers.version, len(history.pool)
