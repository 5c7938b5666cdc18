"""Labels from machines: asking them, keeping what they say apart, and taking it back."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus, Indices, Metadata, bounds_of
from seqal.errors import ConfigError, ProjectError, quote, suggest
from seqal.project.training import Training
from seqal.questions import Question
from seqal.selection.blind import kept_for_audit
from seqal.selection.budget import Budget
from seqal.store import events
from seqal.store.events import Asked
from seqal.store.hints import MachineLabel, Record, records_of

if TYPE_CHECKING:
    from seqal.annotators.job import Labeler
    from seqal.annotators.routing import Offer, Router
    from seqal.selection.rounds import Round

GUIDELINES = "guidelines.md"


class Machines(Training):
    # Where an LLM's replies and charges are kept, if not in the project.
    accounts: Path | None = None

    @property
    def guidelines(self) -> str:
        from seqal.formats.source import read_text

        path = self.path / GUIDELINES
        return read_text(path) if path.exists() else ""

    def label_with(
        self, labeler: object, budget: str | Budget, strategy: object = "auto"
    ) -> Record:
        """Have a machine answer a round. Its labels are kept apart, and weigh less."""
        from seqal.selection.finding import find_strategy
        from seqal.selection.rounds import Round

        (offer,), chosen = (
            self._offers([labeler]),
            find_strategy(strategy, self.config, self.tagset),
        )
        if chosen.kind != "label":
            raise ConfigError(f"{chosen.name} asks questions that are for people; choose another")
        with self._computing() as history:
            planned = Round(history, self._learner, self.config.updated({"audit.share": 0}))
            router = self._router(planned)
            planned.barred = router.barred(offer.labeler.name)
            planned.plan(Budget.parse(budget, len(history.pool.words)), chosen)
            plan = [one for one in planned.questions if one.kind == "label"]
            labels = router.ask(offer.labeler, plan)
            self._keep(labels)
            if planned.bookmark and labels:
                with self._writing() as (_, transaction):
                    transaction.append(planned.bookmark)
            return Record(len(labels), sum(not one.marks for one in labels))

    def synthesize(self, label: str, count: int = 20) -> int:
        """Have the LLM write sentences with this label. They join the pool, marked as synthetic."""
        from seqal.annotators.routing import machine_label
        from seqal.selection.rounds import Round

        if label not in self.tagset.labels:
            raise ProjectError(
                f"there is no label {quote(label)}; {suggest(label, self.tagset.labels)}"
            )
        writer: Any = self._offers(["llm"])[0].labeler
        with self._reading() as history:
            written = writer.write(
                self._router(Round(history, self._learner, self.config)).job([]), label, count
            )
        if written:
            marked = (Metadata(None, {"synthetic": writer.name}),) * len(written)
            corpus = replace(Corpus.from_sentences(words for words, _ in written), metadata=marked)
            with self._writing() as (history, transaction):
                first = len(history.pool)
                self._extend_pool(corpus, transaction)
                labels = [
                    machine_label(
                        history, writer.name, Asked(first + n, 0, len(tags), [], "label"), tags
                    )
                    for n, (_, tags) in enumerate(written)
                ]
                sentences = tuple(range(first, len(history.pool)))
                transaction.append(events.MachinesLabelled(labels, sentences))
        return len(written)

    def labelers(self) -> dict[str, Record]:
        """How each machine has done, against people's answers on the same words."""
        with self._reading() as history:
            return records_of(history.guesses, history.annotations)

    def forget(self, labeler: str) -> None:
        """Stop using all that one machine has said."""
        if labeler not in (known := self.labelers()):
            raise ProjectError(
                f"there are no labels by {quote(labeler)}; {suggest(labeler, known)}"
            )
        with self._writing() as (_, transaction):
            transaction.append(events.MachineForgotten(labeler))

    def _offers(self, given: Sequence[object]) -> list[Offer]:
        """Each is a labeler, or one with its price: as a pair, or as `llm@0.1`."""
        from seqal.annotators.labelers import find_labeler
        from seqal.annotators.routing import Offer

        offers = []
        for one in [given] if isinstance(given, str) else given:
            spec, price = one if isinstance(one, tuple) else (one, None)
            if isinstance(one, str) and (priced := re.fullmatch(r"(.+)@(\d*\.?\d+)", one)):
                spec, price = priced[1], float(priced[2])
            key = spec if isinstance(spec, str) else None, self.tagset, self.config.llm
            if key[0] is None or key not in self._labelers:
                self._labelers[key] = find_labeler(spec, self.config, self.tagset)
            offers.append(Offer(self._labelers[key], price))
        if len({one.labeler.name for one in offers}) < len(offers):
            raise ConfigError("two labelers have the same name; give each its own")
        return offers

    @cached_property
    def _labelers(self) -> dict[object, Labeler]:
        """Each is loaded once, as it may hold a model."""
        return {}

    def _router(self, planned: Round) -> Router:
        from seqal.annotators.job import Job
        from seqal.annotators.routing import Router
        from seqal.selection.regions import Regions

        history = planned.history

        def rows(sentences: Indices) -> Regions:
            bounds = bounds_of(np.diff(history.pool.sentence_bounds)[sentences])
            return Regions(bounds[:-1], bounds[1:])

        def vectors(sentences: Indices) -> NDArray[np.float32]:
            features = self._learner.features(history)
            features.encode(sentences)
            return rows(sentences).mean_vectors(features.vectors(history.pool.words_of(sentences)))

        def doubts(sentences: Indices) -> NDArray[np.float64]:
            if not planned.has_learned or not len(sentences):
                return np.zeros(len(sentences))
            marginals = planned.posterior(sentences).without_evidence().marginals
            return rows(sentences).maxima(1 - marginals.max(1).astype(float))

        def job(questions: list[Question]) -> Job:
            answers = history.annotations.without(history.blind)
            folder = self.accounts or self._database.path.parent
            return Job(
                questions,
                answers,
                self.config,
                vectors,
                doubts,
                self.guidelines,
                folder,
                self._cache,
            )

        return Router(planned, job, kept_for_audit(history, self.config))

    def _keep(self, labels: list[MachineLabel]) -> None:
        if labels:
            with self._writing() as (_, transaction):
                transaction.append(events.MachinesLabelled(labels))
