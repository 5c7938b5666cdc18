"""A project's models, and how good they are."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from seqal.config import ConfigSource
from seqal.corpus import Corpus, Indices, distinct
from seqal.duplicates import copies_among
from seqal.errors import ProjectError
from seqal.evidence.curve import Curve
from seqal.evidence.stopping import Advice
from seqal.evidence.truth import Truth
from seqal.gold import Gold, require_shared_label, trained_sentences, under_labels
from seqal.metrics import Omitted, Scores
from seqal.project.confusion import with_confusion
from seqal.project.encoding import Encoding
from seqal.selection.blind import AUDITS_AHEAD, audit_order
from seqal.status import Status, advice_of, effort_of, status_of
from seqal.store.checkpoints import GROWTH, Checkpoint, pack
from seqal.store.events import Scored
from seqal.store.history import History
from seqal.tagged import TaggedCorpus

if TYPE_CHECKING:
    from seqal.formats.given import Text
    from seqal.models.posterior import Posterior
    from seqal.models.tagger import Tagger

logger = logging.getLogger("seqal")

# A checkpoint tags a fixed sample, to compare models on, and the sentences that the audit will
# soon reach, so that an early model is scored on later answers too.
_COMPARED_WORDS = 8000


class Training(Encoding):
    def can_train(self) -> bool:
        with self._reading() as history:
            return self._learner.can_predict(history.trainable)

    def train(
        self, config: ConfigSource | None = None, settings: Mapping[str, Any] | None = None
    ) -> Tagger:
        """The model for the answers so far, under the project's own settings or under others."""
        from seqal.founding import other_config

        with self._computing() as history:
            self._require_answers()
            if config is None and not settings:
                tagger = self._learner.tagger(history, final=True)
            else:
                other = other_config(self.config, config, settings, history.pool)
                tagger = self._learner.final_tagger(history, other)
            return with_confusion(replace(tagger, language=self._language), self)

    def advice(self) -> Advice:
        """Whether to go on: the part of `status` that a round needs."""
        with self._reading() as history:
            return advice_of(history, self.config)

    def status(self, *, update: bool = False) -> Status:
        """With `update`, first train and score the round's model for the latest answers."""
        with self._reading() as history:
            if update:
                self._keep_test_score()
            if update and (checkpoint := self._checkpoint(history)):
                with self._writing() as (history, transaction):
                    transaction.append(checkpoint)
            return status_of(history, self.config)

    def evaluate(
        self,
        test: Text | None = None,
        model: Tagger | Training | None = None,
        *,
        whole_test: bool = False,
    ) -> Scores:
        """Score the project's model, another model or another project's, on `test`.

        By default that is the project's test set, or else its held-out documents, or else, for its
        own model, its audit. Only the project's labels count, and no sentence that it trains on,
        unless `whole_test` keeps those, as published benchmarks do.
        """
        from seqal.formats.given import as_tagged

        with self._computing() as history:
            truth = history.held_out("test") if test is None else as_tagged(test)
            if truth is None:
                return self._score_blind(history, model)
            if not model:
                self._require_answers()
            truth.require_tags(history.labels.scheme, "the test text")
            gold = Gold.of(truth, history.labels)
            gold = gold if whole_test else gold.new_to(history)
            if test is None and not model:
                self._keep_test_score()
            has_blind = history.has_holdout_answers or (len(history.audited) and not model)
            if test is None and not gold.support and has_blind:
                logger.warning("The test set has nothing left to score on; using blind answers.")
                return self._score_blind(history, model)
            if not model:
                return self._score(history, gold.supported(), final=True)
            if isinstance(model, Training) and not whole_test:
                gold = gold.without(*model._trained_on())
            return self._other_tagger(model, history).evaluate(gold.supported())

    def evaluate_holdout(self, model: Tagger | Training | None = None) -> Scores:
        """Score the project's model, or another, on what is answered of the held-out documents."""
        with self._reading() as history:
            truth = Truth.of(history, history.holdout, history.audited)
            answered = np.intersect1d(history.holdout, history.annotations.complete)
            if not len(answered):
                raise ProjectError(
                    f"{self.path} has no answered held-out sentences to score on; set some aside "
                    "with `seqal holdout`, and ask them with `seqal query --strategy holdout`"
                )
            documents = history.pool.select(history.holdout)
            scored = np.isin(history.holdout, list(truth.tags))
            if isinstance(model, Training):
                scored &= ~copies_among(documents, *model._trained_on())
            if not scored.any():
                raise ProjectError(
                    f"every answered held-out sentence of {self.path} is also training text, or "
                    "nearly so; hold out more with `seqal holdout`, or name a tagged file"
                )
            tagger = self._other_tagger(model, history) if model else self._final_tagger(history)
            tags = under_labels(tagger.tag_corpus(documents), history.labels).sentence_tags()
            scores = truth.score(
                dict(compress(zip(history.holdout.tolist(), tags, strict=True), scored))
            )
            return replace(scores, omitted=Omitted(len(answered) - int(scored.sum())))

    @cached_property
    def _language(self) -> str:
        from seqal.models.hub import language_of

        return self.split_by or language_of(self.pool)

    def _require_answers(self) -> None:
        if not self.can_train():
            raise ProjectError(
                f"{self.path} has no labelled answers to train on; "
                "run `seqal query` and `seqal answer` first"
            )

    def _final_tagger(self, history: History) -> Tagger:
        self._require_answers()
        return self._learner.tagger(history, final=True)

    def _other_tagger(self, model: Tagger | Training, history: History) -> Tagger:
        tagger = model.train() if isinstance(model, Training) else model
        require_shared_label(tagger.tagset, history.labels)
        return tagger

    def _trained_on(self) -> tuple[Corpus, Indices]:
        with self._reading() as history:
            return history.pool, trained_sentences(history)

    def _score(self, history: History, gold: Gold, final: bool = False) -> Scores:
        tagger = self._learner.tagger(history, final)
        return tagger.evaluate(gold, self._learner.features_of(gold.tagged.corpus, history))

    def _point(self, history: History, test: TaggedCorpus) -> Scored:
        """Always the round's model: a final one among them would pass for a gain, then a stall."""
        scores = self._score(history, Gold.of(test, history.labels).new_to(history))
        progress, left_out = self._progress(history), scores.omitted.sentences
        return Scored(scores.f1, scores.interval, scores.support, *progress, left_out)

    def _keep_test_score(self) -> None:
        with self._computing() as history:
            test = history.held_out("test")
            if not test or not self._learner.can_predict(history.unaudited):
                return
            point = self._point(history, test)
            if history.scores[-1:] != [point]:
                with self._writing() as (_, transaction):
                    transaction.append(point)

    def _score_blind(self, history: History, model: Tagger | Training | None) -> Scores:
        if model or history.has_holdout_answers:
            return self.evaluate_holdout(model)
        self.status(update=True)
        scores = (
            Curve(history).audit_scores(history.checkpoints[-1]) if history.checkpoints else None
        )
        if not scores or not scores.support:
            raise ProjectError(
                f"{self.path} has no test set, held-out answers or audit to score on; "
                "name a tagged file, or answer another batch"
            )
        return scores

    def _test_point(self, history: History) -> Scored | None:
        """The test score, if the labels have grown enough since the last."""
        test, effort_s = history.held_out("test"), self._progress(history)[1]
        last_s = history.scores[-1].effort_s if history.scores else 0
        if (
            not test
            or effort_s <= last_s * GROWTH
            or not self._learner.can_predict(history.unaudited)
        ):
            return None
        return self._point(history, test)

    def _progress(self, history: History) -> tuple[int, float]:
        return history.trainable.words_labelled, effort_of(history, self.config, trainable=True)

    def _checkpoint(
        self,
        history: History,
        audits: Sequence[int] = (),
        seen: Indices | None = None,
        scored: Posterior | None = None,
    ) -> Checkpoint | None:
        """What the round's model says, unless that is in the log.

        `seen` sentences are encoded, and `scored` is their posterior, if that is at hand.
        """
        from seqal.models.features import sample_sentences

        learner, last = self._learner, history.checkpoints[-1] if history.checkpoints else None
        if not learner.can_predict(history.unaudited):
            return None
        answers, wanted = history.trainable.digest, np.array([*history.audited, *audits], np.int64)
        if last and last.answers == answers and np.isin(wanted, last.sentences).all():
            return None
        features = learner.features(history)
        parts = [wanted, sample_sentences(features, _COMPARED_WORDS)]
        if len(wanted):
            ahead = audit_order(history, self.config)[: len(wanted) + AUDITS_AHEAD]
            encoded = (
                part for part in (seen, last.sentences if last else None) if part is not None
            )
            parts += [ahead[np.isin(ahead, part)] for part in encoded]
        sentences = distinct(np.concatenate(parts))
        rest, path = sentences, np.empty(history.pool.sizes_of(sentences).sum(), np.int64)
        posteriors = []
        if scored and seen is not None:
            posteriors = [scored.take(np.flatnonzero(np.isin(seen, sentences)))[0]]
            rest = sentences[~np.isin(sentences, seen)]
        if len(rest):
            posteriors.append(learner.tagger(history).posterior(features, rest))
        words = history.pool.words_of(sentences)
        for one in posteriors:
            path[np.searchsorted(words, one.words)] = one.without_evidence().best_path
        labels = list(history.labels.in_force.values())
        return Checkpoint(answers, *self._progress(history), labels, (pack(sentences), pack(path)))
