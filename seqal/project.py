"""The loop: ask, answer, train. `Project` is the only writer of its store."""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seqal import founding
from seqal.answering import Intake, Receipt
from seqal.config import ConfigSource, load_config, stored_config
from seqal.corpus import Corpus
from seqal.errors import MAX_FAULTS, Fault, ProjectError, quote
from seqal.files import StrPath, is_occupied, staged
from seqal.founding import Text
from seqal.labels import LabelBook
from seqal.matching import find_sentences, new_part, replies_of
from seqal.metrics import Scores
from seqal.models import hub
from seqal.questions import Answer, Question, Reply
from seqal.selection.budget import Budget
from seqal.selection.rounds import plan_round
from seqal.selection.strategies import Strategy, find_strategy
from seqal.status import Status, status_of
from seqal.store.database import Database, EventKind, Transaction
from seqal.store.history import History
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN, Scheme, TagSet

if TYPE_CHECKING:
    from seqal.models.learner import Learner
    from seqal.models.tagger import Tagger

logger = logging.getLogger("seqal")

CONFIG = "config.json"
DATABASE = "project.sqlite"
CACHE = "cache"
WARM_START = "warm-start"


class Project:
    """A pool of text, and the questions asked and answers given about it, in a folder.

    Each call sees what other processes have done. Each change is whole and on disk when its call
    returns. Use `create` or `open` to get one.
    """

    def __init__(self, path: StrPath, cache: StrPath | None = None) -> None:
        self.path = Path(path)
        if not self.exists(path):
            raise ProjectError(f"{path} is not a project; make one with `seqal init`")
        self._cache = Path(cache or self.path / CACHE).absolute()
        self._database = Database((self.path / DATABASE).absolute())
        self._history = History()
        self._lock = threading.RLock()
        with self._reading():
            self.config = stored_config(self.path / CONFIG)

    @staticmethod
    def exists(path: StrPath) -> bool:
        return (Path(path) / DATABASE).is_file()

    @classmethod
    def open(cls, path: StrPath, *, cache: StrPath | None = None) -> "Project":
        """`cache` is a folder for features, which projects may share, in place of its own."""
        return cls(path, cache)

    @classmethod
    def create(
        cls,
        path: StrPath,
        pool: Text | Sequence[TaggedCorpus | Corpus],
        labels: Sequence[str] | None = None,
        *,
        labelled: TaggedCorpus | None = None,
        test: TaggedCorpus | None = None,
        dev: TaggedCorpus | None = None,
        scheme: Scheme | None = None,
        warm_start: StrPath | None = None,
        label_map: Mapping[str, str] | None = None,
        config: ConfigSource = "default",
        settings: Mapping[str, Any] | None = None,
        cache: StrPath | None = None,
    ) -> "Project":
        """Make a project in a new or empty folder, and download its encoder.

        Tags in `pool` give label names and nothing else. Those in `labelled` become answers, and
        those in `test` are only scored against. Training keeps the weights that do best on `dev`.
        """
        folder = Path(path)
        _refuse_occupied(folder)
        parts = founding.as_parts(pool)
        text = Corpus.join([part.corpus for part in parts])
        settled, source = founding.first_config(
            load_config(config, settings), text, warm_start, label_map
        )
        found = [part.tagset for part in (labelled, *parts, test, dev) if part]
        if source and not any(tagset.labels for tagset in found):
            found.append(source.renamed)
        book = founding.first_labels(labels, scheme, found)
        with staged(folder) as draft:
            draft.mkdir()
            (draft / CONFIG).write_text(json.dumps(settled.model_dump(), indent=2), "utf-8")
            with Database.create(draft / DATABASE).transaction(write=True) as transaction:
                transaction.append("labels", _described(book))
                transaction.append("pool", {"text": transaction.put_text(text)})
                if source:
                    transaction.append("warm start", {"source": str(warm_start)})
                held_out: dict[EventKind, TaggedCorpus | None] = {"test": test, "dev": dev}
                for kind, tagged in held_out.items():
                    if tagged is not None:
                        tagged.require_tags(book.scheme, f"the {kind} text")
                        stored = transaction.put_text(tagged.corpus)
                        transaction.append(kind, {"text": stored, "tags": tagged.tags})
            if labelled is not None:
                cls(draft).add(labelled=labelled)
            if source:
                from seqal.models.transfer import starting_model

                kept = Path(cache or draft / CACHE)
                starting_model(source, book.tagset, settled, text, kept).save(draft / WARM_START)
            _refuse_occupied(folder)
        return cls(folder, cache)

    @property
    def pool(self) -> Corpus:
        with self._reading() as history:
            return history.pool

    @property
    def tagset(self) -> TagSet:
        with self._reading() as history:
            return history.labels.tagset

    def status(self) -> Status:
        with self._reading() as history:
            return status_of(history, self.config)

    def add(
        self,
        *texts: Text,
        labelled: TaggedCorpus | None = None,
        annotator: str | None = None,
    ) -> Receipt:
        """Put more text in the pool, and take the tags in `labelled` as answers.

        Of a file that was added before, only what it has gained is added. Labelled sentences that
        are not in the pool come after it.
        """
        corpora = [founding.as_tagged(text).corpus for text in texts]
        if any(hub.cannot_read(self.config, corpus) for corpus in corpora):
            logger.warning(
                "This text is not English, and the project's encoder reads only English. "
                "For a good model, export the answers to a project made with --config multilingual."
            )
        with self._writing() as (history, transaction):
            for corpus in corpora:
                new = new_part(history.pool, history.pool_parts, corpus)
                if len(new) < len(corpus):
                    logger.warning(f"Left out {len(corpus) - len(new):,} sentences added before.")
                if len(new):
                    self._extend_pool(new, transaction)
            if labelled is None:
                return Receipt()
            labelled.require_tags(history.labels.scheme, "the labelled text")
            found = find_sentences(history.pool, labelled.corpus)
            sentences = np.array([-1 if place is None else place for place in found])
            absent = np.flatnonzero(sentences < 0)
            if len(absent):
                sentences[absent] = len(history.pool) + np.arange(len(absent))
                self._extend_pool(labelled.corpus.select(absent), transaction)
            replies = replies_of(labelled, sentences.tolist())
            return _commit(Intake(history, annotator).check(replies), transaction)

    def encode(self) -> None:
        """Encode the whole pool now, so that no later round waits for it."""
        with self._reading() as history:
            self._learner.features(history).encode()

    def ask(
        self, budget: str | Budget, strategy: str | Strategy = "auto", annotator: str | None = None
    ) -> list[Question]:
        """Retrain if there are new answers, then choose questions and reserve their words.

        The list is empty if nothing is left to ask that fits the budget.
        """
        chosen = find_strategy(strategy, self.config)
        with self._reading() as history:
            limit = Budget.parse(budget, len(history.pool.words))
            while True:
                plan = plan_round(history, self._learner, self.config, limit, chosen)
                with self._writing() as (history, transaction):
                    # Other processes may write during planning, and may have taken these words.
                    if not history.all_askable(plan):
                        continue
                    asked = history.numbered(plan, annotator)
                    if asked:
                        transaction.append("round", {"strategy": chosen.name, "questions": asked})
                return [history.question(question.id) for question in asked]

    def recall(self) -> list[Question]:
        """The questions that still have words to answer: open, half-answered or skipped."""
        with self._reading() as history:
            return [history.question(asked.id) for asked in history.waiting()]

    def question(self, question: Question | str) -> Question:
        """A question, by its id, with its latest answer."""
        with self._reading() as history:
            return history.question(_known_id(history, question))

    def release(self, questions: Iterable[Question | str] | None = None) -> int:
        """Free the words of these waiting questions, or of all. Late answers are still taken."""
        with self._writing() as (history, transaction):
            freed = {asked.id for asked in history.waiting()}
            if questions is not None:
                freed &= {_known_id(history, question) for question in questions}
            if freed:
                transaction.append("release", {"questions": sorted(freed)})
            return len(freed)

    def answer(
        self, question: Question | str, tags: Sequence[str], annotator: str | None = None
    ) -> Receipt:
        """Record a tag for each token, `?` for unknown. Answer again to correct; all `?` skips."""
        return self.answer_all([Reply.to(question, tags)], annotator)

    def answer_all(
        self,
        replies: Iterable[Reply | Fault],
        annotator: str | None = None,
        *,
        accept_suggestions: bool = False,
    ) -> Receipt:
        """Record every reply that says something new or, if any is at fault, none."""
        with self._writing() as (history, transaction):
            intake = Intake(history, annotator, accept_suggestions).check(replies)
            return _commit(intake, transaction)

    def holds(self, replies: Iterable[Reply | Fault]) -> bool:
        """Whether the log already has all the work in these replies, even if it was undone."""
        with self._reading() as history:
            intake = Intake(history, with_undone=True).check(replies)
            return not intake.answers and not intake.receipt.unaccepted

    def note_recalled(self, questions: Iterable[Question], file: str) -> None:
        """Record the answers that a file went out with, so that they are not taken for new ones."""
        cells = {
            one.id: [
                None if tag == UNKNOWN else tag for tag in one.tags or [UNKNOWN] * len(one.tokens)
            ]
            for one in questions
        }
        with self._writing() as (_, transaction):
            transaction.append("recall", {"file": file, "cells": cells})

    def undo(
        self, question: Question | str | None = None, annotator: str | None = None
    ) -> list[Answer]:
        """Take back the latest answer to a question, or else the latest import, and return it.

        Whatever it had replaced stands again. The log keeps it all.
        """
        with self._writing() as (history, transaction):
            if question is None:
                entries = history.answers.last_import(annotator)
            else:
                asked = history.asked[_known_id(history, question)]
                entries = history.answers.about(asked.sentence, asked.id, annotator)[-1:]
            if not entries:
                raise ProjectError("there is no answer to undo")
            transaction.append("undo", {"answers": [entry.number for entry in entries]})
            return [entry.answer for entry in entries]

    def add_label(self, name: str) -> None:
        """Earlier answers become weak evidence against it, and the likeliest are asked again."""
        self._change_labels(lambda labels: labels.add(name))

    def rename_label(self, name: str, new_name: str) -> None:
        self._change_labels(lambda labels: labels.rename(name, new_name))

    def merge_label(self, name: str, into: str) -> None:
        self._change_labels(lambda labels: labels.merge(name, into))

    def remove_label(self, name: str) -> None:
        """Its entities count as `O` from now on. Adding the label again brings them back."""
        self._change_labels(lambda labels: labels.remove(name))

    def can_train(self) -> bool:
        with self._reading() as history:
            return self._learner.can_predict(history.annotations)

    def train(
        self, config: ConfigSource | None = None, settings: Mapping[str, Any] | None = None
    ) -> "Tagger":
        """The model for the answers so far, under the project's own settings or under others."""
        with self._reading() as history:
            if not self.can_train():
                raise ProjectError(
                    f"{self.path} has no labelled answers to train on; "
                    "run `seqal query` and `seqal answer` first"
                )
            if config is None and not settings:
                return self._learner.tagger(history)
            other = founding.other_config(self.config, config, settings, history.pool)
            return self._learner.final_tagger(history, other)

    def evaluate(self, test: TaggedCorpus | None = None) -> Scores:
        """Score the model on `test` or on the project's test set, whose scores `status` keeps."""
        with self._reading() as history:
            truth = history.held_out("test") if test is None else test
            if truth is None:
                raise ProjectError(f"{self.path} has no test set; name a tagged file to score on")
            tagger = self.train()
            scores = tagger.evaluate(truth, self._learner.features_of(truth.corpus, tagger))
            point = {"words_labelled": history.annotations.words_labelled, "f1": scores.f1}
            if test is None and history.scores[-1:] != [point]:
                with self._writing() as (_, transaction):
                    transaction.append("scores", point)
            return scores

    def export(self, *, whole_pool: bool = False) -> TaggedCorpus:
        """People's answers, with `?` for unknown: the sentences that have any, or all."""
        with self._reading() as history:
            annotations = history.annotations
            answered = np.unique(history.pool.sentence_of_word[annotations.known])
            return (
                annotations.to_tagged() if whole_pool else annotations.to_tagged().select(answered)
            )

    @cached_property
    def _learner(self) -> "Learner":
        from seqal.models.learner import Learner
        from seqal.models.tagger import Tagger

        folder = self._database.path.parent
        source = Tagger.load(folder / WARM_START) if self._history.is_warm else None
        return Learner(self.config, self._cache, folder / CACHE, source)

    @contextmanager
    def _reading(self) -> Iterator[History]:
        with self._lock:
            with self._database.transaction() as transaction:
                self._history.catch_up(transaction)
            yield self._history

    @contextmanager
    def _writing(self) -> Iterator[tuple[History, Transaction]]:
        with self._lock:
            try:
                with self._database.transaction(write=True) as transaction:
                    self._history.catch_up(transaction)
                    yield self._history, transaction
                    self._history.catch_up(transaction)
            except BaseException:
                self._history = History()  # It may hold events that were rolled back.
                raise

    def _extend_pool(self, corpus: Corpus, transaction: Transaction) -> None:
        transaction.append("pool", {"text": transaction.put_text(corpus)})
        self._history.catch_up(transaction)

    def _change_labels(self, change: Callable[[LabelBook], LabelBook]) -> None:
        with self._writing() as (history, transaction):
            transaction.append("labels", _described(change(history.labels)))


def _described(labels: LabelBook) -> dict[str, Any]:
    return {"scheme": labels.scheme, "entries": labels.entries}


def _commit(intake: Intake, transaction: Transaction) -> Receipt:
    if intake.answers:
        in_force = list(intake.history.labels.in_force.values())
        transaction.append("answers", {"in_force": in_force, "answers": intake.answers})
    for note in intake.notes[:MAX_FAULTS]:
        logger.warning(note)
    return intake.receipt


def _known_id(history: History, question: Question | str) -> str:
    name = question.id if isinstance(question, Question) else question
    if name not in history.asked:
        raise ProjectError(f"the project has no question {quote(name)}; ids look like q12")
    return name


def _refuse_occupied(folder: Path) -> None:
    if folder.is_file() or is_occupied(folder):
        raise ProjectError(f"{folder} already exists; a project needs a new or empty folder")
