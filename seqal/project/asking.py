"""Choosing questions: in rounds, for review, and from a stream."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from seqal.corpus import Corpus
from seqal.errors import ProjectError
from seqal.project.training import Training
from seqal.questions import DEFAULT_ANNOTATOR, Question
from seqal.selection.blind import choose_holdout
from seqal.selection.budget import Budget
from seqal.selection.review import plan_review
from seqal.store.checkpoints import Checkpoint
from seqal.store.history import Asked, History

logger = logging.getLogger("seqal")

Plan = tuple[list[Asked], Checkpoint | None]


class Asking(Training):
    def ask(
        self, budget: str | Budget, strategy: object = "auto", annotator: str | None = None
    ) -> list[Question]:
        """Retrain if there are new answers, then choose questions and reserve their words.

        The list is empty if nothing is left to ask that fits the budget.
        """
        from seqal.selection.finding import find_strategy
        from seqal.selection.pace import fit_paces
        from seqal.selection.rounds import Round

        chosen = find_strategy(strategy, self.config, self.tagset.scheme)

        def plan(history: History, limit: Budget) -> Plan:
            if chosen.kind == "holdout" and not len(history.holdout):
                raise ProjectError(f"{self.path} holds out nothing; run `seqal holdout` first")
            pace = fit_paces(history, self.config.effort).get(annotator or DEFAULT_ANNOTATOR)
            made = Round(history, self._learner, self.config, pace).plan(limit, chosen)
            if chosen.kind == "holdout" or not made.has_learned:
                return made.questions, None
            audits = [one.sentence for one in made.questions if one.kind == "audit"]
            return made.questions, self._checkpoint(history, audits, made.seen)

        return self._reserve(plan, budget, chosen.name, annotator)

    def review(self, budget: str | Budget = "50q", annotator: str | None = None) -> list[Question]:
        """Ask again the answers that out-of-fold models dispute, likeliest mistakes first."""

        def plan(history: History, limit: Budget) -> Plan:
            return plan_review(history, self._learner, self.config, limit), None

        return self._reserve(plan, budget, "review", annotator)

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
            transaction.append("holdout", {"sentences": sentences.tolist()})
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

        chosen = find_strategy(strategy, self.config, self.tagset.scheme)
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
                admitted = sieve.admit(history, corpus)
            # One at a time, so that a reader who stops leaves no question reserved and unseen.
            for sentence, suggested in admitted:
                with self._writing() as (history, transaction):
                    self._extend_pool(corpus.select(np.array([sentence])), transaction)
                    plan = [Asked(len(history.pool) - 1, 0, len(suggested), suggested, "label")]
                    (asked,) = history.numbered(plan, annotator)
                    transaction.append(
                        "round", {"strategy": chosen.name, "questions": [asked], "via": "stream"}
                    )
                yield history.question(asked.id)

    def _reserve(
        self,
        plan: Callable[[History, Budget], Plan],
        budget: str | Budget,
        name: str,
        annotator: str | None,
    ) -> list[Question]:
        with self._reading() as history:
            limit = Budget.parse(budget, len(history.pool.words))
            while True:
                questions, checkpoint = plan(history, limit)
                with self._writing() as (history, transaction):
                    # Other processes may write during planning, and may have taken these words.
                    if not history.all_askable(questions):
                        continue
                    if checkpoint:
                        transaction.append("checkpoint", vars(checkpoint))
                    if asked := history.numbered(questions, annotator):
                        transaction.append("round", {"strategy": name, "questions": asked})
                return [history.question(question.id) for question in asked]
