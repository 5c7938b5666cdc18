"""Questions that are out, the answers that come back, and taking those back."""

import logging
from collections.abc import Iterable, Sequence
from copy import replace

from seqal.answering import Intake, Receipt
from seqal.errors import MAX_FAULTS, Fault, ProjectError, quote
from seqal.partial_tags import conflicts
from seqal.project.core import Core
from seqal.questions import DEFAULT_ANNOTATOR, Question, Reply
from seqal.store import events
from seqal.store.answers import Logged
from seqal.store.database import Transaction
from seqal.store.disputes import disputes_of
from seqal.store.events import Answer, Asked
from seqal.store.history import History
from seqal.store.journal import LogEntry, entries_of
from seqal.tagset import UNKNOWN

logger = logging.getLogger("seqal")

# People answer by these routes as they go, and have an undo of their own there.
_LIVE_ROUTES = ("page", "label-studio")


class Answers(Core):
    def recall(self) -> list[Question]:
        """The questions that still have words to answer: open, half-answered or skipped."""
        with self._reading() as history:
            return [history.question(asked.id) for asked in history.waiting()]

    def count_waiting(self) -> int:
        with self._reading() as history:
            return sum(1 for _ in history.waiting())

    def question(self, question: Question | str) -> Question:
        """A question, by its id, with the labels in force on what its answers cover."""
        with self._reading() as history:
            return history.question(_known_id(history, question))

    def release(self, questions: Iterable[Question | str] | None = None) -> int:
        """Free the words of these waiting questions, or of all. Late answers are still taken."""
        with self._writing() as (history, transaction):
            freed = {asked.id for asked in history.waiting()}
            if questions is not None:
                freed &= {_known_id(history, question) for question in questions}
            if freed:
                transaction.append(events.Released(sorted(freed)))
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
        force: bool = False,
    ) -> Receipt:
        """Record every reply that says something new or, if any is at fault, none."""
        with self._writing() as (history, transaction):
            intake = Intake(history, annotator, accept_suggestions, force).check(replies)
            return commit(intake, transaction)

    def disputes(self) -> list[Question]:
        """What waits for a ruling. Each has everyone's `answers`, and suggests what they share."""
        with self._reading() as history:
            return list(disputes_of(history))

    def rule(
        self, dispute: Question, tags: Sequence[str] | bool, annotator: str | None = None
    ) -> Receipt:
        """Settle one of `disputes()`. The ruling stands until someone who has seen it rules."""
        return self.answer_all([replace(Reply.to(dispute, tags), origin="adjudicated")], annotator)

    def ask_disputes(self, annotator: str | None = None) -> list[Question]:
        """A question for each dispute, whose answer is a ruling."""
        with self._writing() as (history, transaction):
            disputes = list(disputes_of(history))
            asked = history.numbered([_to_rule_on(history, one) for one in disputes], annotator)
            if asked:
                transaction.append(events.QuestionsAsked("disputes", asked, "disputes"))
            return [
                replace(dispute, id=one.id, annotator=one.annotator, seen=None)
                for dispute, one in zip(disputes, asked, strict=True)
            ]

    def holds(self, replies: Iterable[Reply | Fault]) -> bool:
        """Whether all the work in these replies is in the log, and none of it is undone."""
        with self._reading() as history:
            intake = Intake(history).check(replies)
            return not intake.answers and not intake.receipt.unaccepted

    def recall_to(self, file: str, annotator: str | None = None) -> list[Question]:
        """The waiting questions, for a file. The log keeps the answers that they go out with."""
        with self._writing() as (history, transaction):
            person = annotator and history.person(annotator)
            waiting = (one for one in history.waiting() if person in (None, one.annotator))
            questions = [history.question(asked.id) for asked in waiting]
            cells = {
                one.id: [
                    None if tag == UNKNOWN else tag
                    for tag in one.tags or [UNKNOWN] * len(one.tokens)
                ]
                for one in questions
            }
            transaction.append(events.Recalled(cells, file), person)
            history.catch_up(transaction)
            return [
                replace(one, seen=history.last_event) if _has_news(history, one) else one
                for one in questions
            ]

    def undo(
        self, question: Question | str | None = None, annotator: str | None = None
    ) -> list[Answer]:
        """Take back the latest answer to a question, or else the latest import, and return it.

        Whatever it had replaced stands again. The log keeps it all, and `redo` puts it back.
        """
        with self._writing() as (history, transaction):
            live = _matching(history, history.answers.live, question, annotator)
            if question is None:
                imported = [one for one in live if one.answer.route not in _LIVE_ROUTES]
                found = imported or [one for one in live if annotator or not _is_a_colleagues(one)]
                entries = [one for one in found if one.event == found[-1].event]
            else:
                entries = live[-1:]
            if not entries:
                remedy = "; to take back one from the page, give its --annotator or --question"
                raise ProjectError(f"there is no answer to undo{remedy if live else ''}")
            take_back(entries, history, transaction)
            return [replace(one.answer, at=one.at) for one in entries]

    def redo(
        self, question: Question | str | None = None, annotator: str | None = None
    ) -> list[Answer]:
        """Put back what the latest undo took back, and return it.

        What someone undid in the page comes back only if their name, or the question, is given.
        """
        with self._writing() as (history, transaction):
            for row, undone in reversed(history.answers.undos):
                if row.route in _LIVE_ROUTES and not (question or annotator):
                    continue
                waiting = [one for one in undone if one.toggles[-1] == row.number]
                if entries := _matching(history, waiting, question, annotator):
                    transaction.append(events.Redone([one.number for one in entries]))
                    return [replace(one.answer, at=one.at) for one in entries]
            raise ProjectError("there is no undo to take back; `seqal log` shows what was done")

    def log(self) -> list[LogEntry]:
        """Who did what, when, and by which route, oldest first."""
        with self._calling(), self._database.transaction() as transaction:
            return list(entries_of(transaction))


def commit(intake: Intake, transaction: Transaction) -> Receipt:
    """Log an import's answers, and say which of them the rule has not put in force."""
    history, receipt, notes = intake.history, intake.receipt, intake.notes
    if intake.answers:
        in_force = tuple(history.labels.in_force.values())
        transaction.append(events.Answered(in_force, intake.answers))
        history.catch_up(transaction)
        entries = history.answers.entries[-len(intake.answers) :]
        places = dict(zip(entries, intake.places, strict=True))
        for entry in entries:
            notes += _outcome(history, entry, places, receipt)
    for note in notes[:MAX_FAULTS]:
        logger.warning(note)
    return receipt


def take_back(entries: list[Logged], history: History, transaction: Transaction) -> None:
    if entries:
        transaction.append(events.Undone([entry.number for entry in entries]))
        history.catch_up(transaction)


def _outcome(
    history: History, entry: Logged, places: dict[Logged, str], receipt: Receipt
) -> list[str]:
    """Count a new answer if it is disputed or overruled, and return any notes on it."""
    if entry.answer.verdict is not None and entry.answer.question:
        verdict = history.verdict(history.asked[entry.answer.question])
        receipt.disputed += verdict.is_disputed
        receipt.overruled += bool(verdict.ruling and verdict.value != entry.answer.verdict)
    if len(history.answers.ever_on(entry.sentence)) == 1:
        return []
    found, place, notes = history.resolution(entry.sentence), places[entry], []
    claim = next(one for one in found.claims if one.entry is entry)
    receipt.disputed += not found.disputed.isdisjoint(claim.held)
    receipt.overruled += claim.overruled
    if claim.yielded:
        notes.append(
            f"{place}: kept a label that was given here after the question went out; "
            "to change it, import the sentence with `seqal add --labelled`, or use the page"
        )
    for other in found.claims[: found.claims.index(claim)]:
        is_own = other.entry in places and other.person == claim.person
        if is_own and conflicts(other.said, claim.said, history.labels.tagset):
            notes.append(f"{place}: this overrides tags given at {places[other.entry]}")
    return [] if entry.answer.route == "page" else notes


def _matching(
    history: History, entries: list[Logged], question: Question | str | None, annotator: str | None
) -> list[Logged]:
    name = None if question is None else _known_id(history, question)
    person = annotator and history.person(annotator)
    return [
        one
        for one in entries
        if name in (None, one.answer.question) and person in (None, one.answer.annotator)
    ]


def _is_a_colleagues(entry: Logged) -> bool:
    return entry.answer.route == "page" and entry.answer.annotator != DEFAULT_ANNOTATOR


def _has_news(history: History, question: Question) -> bool:
    """Whether the answers on a question's sentence have changed since it was asked."""
    asked_at, entries = history.asked_at[question.id][0], history.answers.ever_on(question.sentence)
    return any(max((one.event, *one.toggles)) > asked_at for one in entries)


def _to_rule_on(history: History, dispute: Question) -> Asked:
    if dispute.kind == "yes-no":
        return replace(history.asked[dispute.id], node=dispute.node)
    start, end = dispute.start, dispute.end
    return Asked(dispute.sentence, start, end, dispute.suggested[start:end], "dispute")


def _known_id(history: History, question: Question | str) -> str:
    name = question.id if isinstance(question, Question) else question
    if name not in history.asked:
        raise ProjectError(f"the project has no question {quote(name)}; ids look like q12")
    return name
