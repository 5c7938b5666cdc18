"""Choosing questions: in rounds, for review, and from a stream."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus
from seqal.errors import ConfigError, ProjectError, quote, suggest
from seqal.project.machines import Machines
from seqal.questions import DEFAULT_ANNOTATOR, Question
from seqal.selection.blind import choose_holdout
from seqal.selection.budget import Budget
from seqal.selection.review import plan_review
from seqal.selection.search import sentences_with
from seqal.store import events
from seqal.store.checkpoints import Checkpoint
from seqal.store.events import Asked
from seqal.store.hints import MachineLabel
from seqal.store.history import History
from seqal.store.views import Bookmark
from seqal.tagset import UNKNOWN

logger = logging.getLogger("seqal")

_SMALL_TEST_WORDS = 10_000


class Plan(NamedTuple):
    questions: list[Asked]
    checkpoint: Checkpoint | None = None
    bookmark: Bookmark | None = None


class Asking(Machines):
    def ask(
        self,
        budget: str | Budget,
        strategy: object = "auto",
        annotator: str | None = None,
        *,
        labelers: Sequence[object] = (),
    ) -> list[Question]:
        """Retrain if there are new answers, then choose questions and reserve their words.

        The list is empty if nothing is left to ask that fits the budget. With `labelers`, machines
        answer further questions, and the budget is the person's alone.
        """
        from seqal.selection.finding import find_strategy
        from seqal.selection.pace import fit_paces
        from seqal.selection.rounds import Round

        chosen = find_strategy(strategy, self.config, self.tagset)
        if labelers and chosen.kind != "label":
            raise ConfigError(f"{chosen.name} asks questions that are for people; name no labeler")
        offers = self._offers(labelers) if labelers else []

        def plan(history: History, limit: Budget) -> Plan:
            if chosen.kind == "holdout" and not len(history.holdout):
                raise ProjectError(f"{self.path} holds out nothing; run `seqal holdout` first")
            pace = fit_paces(history, self.config.effort).get(
                history.person(annotator or DEFAULT_ANNOTATOR)
            )
            made = Round(history, self._learner, self.config, pace)
            made.plan(limit, chosen, self.config.routing.breadth if offers else 1)
            checkpoint, labels = None, list[MachineLabel]()
            if chosen.kind != "holdout" and made.has_learned:
                audits = [one.sentence for one in made.questions if one.kind == "audit"]
                checkpoint = self._checkpoint(history, audits, made.seen, made.scored)
            if offers:
                made.questions, labels = self._router(made).share_out(offers)
            point = self._test_point(history) if self._scores_test(history) else None
            self._keep(labels)
            if point:
                with self._writing() as (_, transaction):
                    transaction.append(point)
            return Plan(made.questions, checkpoint, made.bookmark)

        return self._reserve(plan, budget, chosen.name, annotator)

    def review(self, budget: str | Budget = "50q", annotator: str | None = None) -> list[Question]:
        """Ask again the answers that out-of-fold models dispute, likeliest mistakes first."""

        def plan(history: History, limit: Budget) -> Plan:
            return Plan(plan_review(history, self._learner, self.config, limit))

        return self._reserve(plan, budget, "review", annotator)

    def find(
        self,
        label: str | None = None,
        *,
        text: str | None = None,
        like: str | None = None,
        budget: str | Budget = "20q",
        annotator: str | None = None,
    ) -> list[Question]:
        """Ask likely examples of a label, words `like` a phrase, or sentences with `text`."""
        from seqal.selection.finding import find_strategy
        from seqal.selection.rounds import Round
        from seqal.selection.strategies import RANDOM, seeking

        def plan(history: History, limit: Budget) -> Plan:
            is_known = label and history.unaudited.has_example_of(label)
            chosen = seeking(
                [label] if label else [], self._example(history, like) if like else None
            )
            chosen = find_strategy(chosen, self.config, history.labels.tagset)
            if not (is_known or like or text or (label and self._learner.is_warm)):
                raise ProjectError("there is no example to go by; give one with --like or --text")
            if not (is_known or like) and text:
                chosen = replace(RANDOM, whole_pool=True)
            view = sentences_with(history.pool, text) if text else None
            made = Round(history, self._learner, self.config, view=view)
            made.plan(limit, replace(chosen, extent="sentences") if text else chosen)
            return Plan(made.questions, bookmark=made.bookmark)

        return self._reserve(plan, budget, "find", annotator)

    def pose(self, spans: Iterable[tuple[int, int, int]], node: str = "entity") -> list[Question]:
        """Yes-no questions of your own: is each (sentence, start, end) a label, a group, or any?

        Spans that you pose as `entity` are taken to be whole: their ends are yours.
        """
        from seqal.selection.yesno import ANY_ENTITY, nodes_of

        with self._writing() as (history, transaction):
            nodes, plan = nodes_of(self.config.tree, history.labels), []
            if node not in nodes:
                raise ProjectError(f"{quote(node)} is no label or group; {suggest(node, nodes)}")
            options = history.labels.ids_of(compress(history.labels.in_force, nodes[node]))
            for sentence, start, end in (map(int, span) for span in spans):
                size = (
                    len(history.pool.sentence(sentence)) if 0 <= sentence < len(history.pool) else 0
                )
                if not 0 <= start < end <= size:
                    raise ProjectError(f"sentence {sentence} has no words {start} to {end}")
                if history.labels.scheme == "plain" and end - start > 1:
                    raise ProjectError("with plain tags, a yes-no question is about one word")
                plan.append(
                    Asked(
                        sentence,
                        start,
                        end,
                        [UNKNOWN] * (end - start),
                        "yes-no",
                        node=node,
                        options=options,
                        is_whole=node == ANY_ENTITY,
                    )
                )
            asked = history.numbered(plan, None)
            transaction.append(events.QuestionsAsked("pose", asked, "pose"))
        return [history.question(one.id) for one in asked]

    def hold_out(self, size: str | Budget) -> int:
        """Keep random whole documents from all training, and return their number of words."""
        with self._writing() as (history, transaction):
            limit = Budget.parse(size, len(history.pool.words))
            sentences = choose_holdout(history, self.config, limit)
            touched = np.unique(history.pool.document_of_sentence[history.touched])
            if len(touched) > 0.1 * len(history.pool.document_bounds):
                logger.warning(
                    "Rounds have been through many documents, so those left may be the easier ones."
                )
            transaction.append(events.HeldOut(sentences.tolist()))
            return len(history.pool.words_of(sentences))

    def stream(
        self,
        texts: Iterable[Sequence[str] | Corpus],
        strategy: object = "mnlp",
        annotator: str | None = None,
        *,
        share: float | None = None,
    ) -> Iterator[Question]:
        """Ask or drop each sentence as it comes. Only those asked join the pool.

        Each text is one sentence's words, or a corpus of several. New answers retrain the model.
        """
        from seqal.selection.finding import find_strategy
        from seqal.selection.stream import Sieve

        chosen = find_strategy(strategy, self.config, self.tagset)
        sieve = Sieve(
            self._learner,
            self.config.updated({} if share is None else {"selection.stream_share": share}),
            chosen,
        )
        for text in texts:
            corpus = (
                text
                if isinstance(text, Corpus)
                else Corpus.from_sentences([text] if len(text) else [])
            )
            with self._reading() as history:
                admitted, labels = sieve.admit(history, corpus), history.labels
            # One at a time, so that a reader who stops leaves no question reserved and unseen.
            for sentence, suggested in admitted:
                with self._writing() as (history, transaction):
                    self._extend_pool(corpus.select(np.array([sentence])), transaction)
                    plan = [Asked(len(history.pool) - 1, 0, len(suggested), suggested, "label")]
                    (asked,) = history.numbered(plan, annotator, labels)
                    transaction.append(events.QuestionsAsked(chosen.name, [asked], "stream"))
                yield history.question(asked.id)

    def _scores_test(self, history: History) -> bool:
        """A large test set takes long to encode, so rounds score it only once that is wanted."""
        test, is_wanted = history.held_out("test"), history.scores or self.config.stopping.target_f1
        return bool(test and (is_wanted or len(test.tags) <= _SMALL_TEST_WORDS))

    def _example(self, history: History, text: str) -> NDArray[np.float32]:
        """The vectors of a phrase, or of the words in square brackets of a sentence."""
        from seqal.formats.splitting import split_text

        before, *rest = re.split(r"[\[\]]", text, maxsplit=2)
        parts = [before, *rest] if len(rest) == 2 else ["", text, ""]
        words = [
            [part[a:b] for row in split_text(part, history.split_by) for a, b in row]
            for part in parts
        ]
        if not words[1]:
            raise ProjectError(f"{quote(text)} has no words to look for")
        features = self._learner.features(history).featurizer.features(
            Corpus.from_sentences([[*chain(*words)]])
        )
        features.encode()
        return features.vectors(len(words[0]) + np.arange(len(words[1])))

    def _reserve(
        self,
        plan: Callable[[History, Budget], Plan],
        budget: str | Budget,
        name: str,
        annotator: str | None,
    ) -> list[Question]:
        with self._computing() as history:
            limit = Budget.parse(budget, len(history.pool.words))
            while True:
                labels = history.labels
                questions, checkpoint, bookmark = plan(history, limit)
                with self._writing() as (history, transaction):
                    # Other processes may have taken these words meanwhile, or changed the labels.
                    if history.labels != labels or not history.all_askable(questions):
                        continue
                    if checkpoint:
                        transaction.append(checkpoint)
                    if bookmark and questions:
                        transaction.append(bookmark)
                    if asked := history.numbered(questions, annotator):
                        transaction.append(events.QuestionsAsked(name, asked))
                if bookmark:
                    self._prefetch(history)
                return [history.question(question.id) for question in asked]
