"""Questions that are out, and the answers that come back."""

import logging
from collections.abc import Iterable, Sequence

from seqal.answering import Intake, Receipt
from seqal.errors import MAX_FAULTS, Fault, ProjectError, quote
from seqal.project.core import Core
from seqal.questions import Answer, Question, Reply
from seqal.store.database import Transaction
from seqal.store.history import History
from seqal.tagset import UNKNOWN

logger = logging.getLogger("seqal")


class Answers(Core):
    def recall(self) -> list[Question]:
        """The questions that still have words to answer: open, half-answered or skipped."""
        with self._reading() as history:
            return [history.question(asked.id) for asked in history.waiting()]

    def count_waiting(self) -> int:
        with self._reading() as history:
            return sum(1 for _ in history.waiting())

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
        self, question: Question | str, tags: Sequence[str] | bool, annotator: str | None = None
    ) -> Receipt:
        """Record a tag for each token, `?` for unknown. Answer again to correct; all `?` skips.

        A yes-no question takes True or False.
        """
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
            return commit(intake, transaction)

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

    def take_back(self, key: str) -> None:
        """Undo the answer that came with this key, if it stands."""
        with self._writing() as (history, transaction):
            entry = history.answers.by_key.get(key)
            if entry and entry in history.answers.about(entry.answer.sentence):
                transaction.append("undo", {"answers": [entry.number]})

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


def commit(intake: Intake, transaction: Transaction) -> Receipt:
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
