"""A project that hands out questions one at a time, to several people at once."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqal.answering import Receipt
from seqal.answering.versions import repeats
from seqal.errors import ProjectError
from seqal.files import StrPath
from seqal.project import Project
from seqal.project.cards import is_settled_for
from seqal.project.ranking import QUEUED, Ranking
from seqal.questions import Reply
from seqal.selection.blind import audit_share, plan_audit
from seqal.selection.budget import Costs
from seqal.selection.finding import find_strategy
from seqal.selection.rounds import SECOND_LOOK_SHARE, Round
from seqal.selection.strategies import AUTO
from seqal.store import events
from seqal.store.answers import Logged
from seqal.store.events import Asked
from seqal.store.history import History
from seqal.tagset import UNKNOWN

# What is chosen from while there is no ranking, or when the last one is used up.
_STOPGAP_SENTENCES = 1000
# Someone who joins late gets one of the earlier questions in so many.
_SECOND_OPINION_TURN = 3
# After so many have passed on a question, nobody else is asked.
_MOST_PEOPLE = 3


class Desk(Project):
    """Leases live in memory: after a restart, a question is kept for whoever it was first for."""

    _route = "page"
    _counts_votes = False
    _is_visited = False

    def __init__(self, path: StrPath, cache: StrPath | None = None, strategy: str = "auto") -> None:
        super().__init__(path, cache)
        self.ranking = Ranking()
        self._strategy = find_strategy(strategy, self.config, self.tagset)
        self._turns = Counter[str]()
        self._audit_owed_s = 0.0
        self._handed: tuple[Ranking, set[Sequence[str]]] = self.ranking, set()
        with self._reading() as history:
            unanswered = (one for one in self._open(history) if not history.is_answered(one))
            self._leases = {one.id: (one.annotator or "", time.monotonic()) for one in unanswered}

    def lease(self, annotator: str, held: Collection[str] = ()) -> str | None:
        """The id of this person's next question, other than those they hold, if any is left."""
        with self._reading() as history:
            self._turns[annotator] += 1
            question = self._again(history, annotator, held, self._turns[annotator])
            question = (
                question
                or self._new(history, annotator)
                or self._again(history, annotator, held, 0)
            )
            if question:
                self._leases[question] = annotator, time.monotonic()
            return question

    def person(self, name: str) -> str:
        with self._reading() as history:
            return history.person(name, self._turns)

    def claim_default_name(self) -> bool:
        """Whether this is the page's first visitor, who need give no name. It is true just once."""
        with self._reading() as history:
            is_first, self._is_visited = not (self._is_visited or history.on_page), True
            return is_first

    def take(self, reply: Reply, annotator: str, is_first: bool) -> Receipt:
        """A first answer that turns out to be a second, as from another tab, replaces nothing."""
        with self._reading() as history:
            earlier = history.answers.to(reply.question or "", annotator)
            last = next((one for one in reversed(earlier) if not one.is_ruling), None)
            if is_first and last and reply.key not in history.answers.by_key:
                if not repeats(reply, last):
                    raise ProjectError(
                        f"you have already answered {reply.question} otherwise, {_where(last)}"
                    )
                return Receipt(unchanged=1)
            return self.answer_all([replace(reply, route="page")], annotator)

    def take_back(self, key: str, annotator: str) -> None:
        """Undo the answer that came with this key, if it stands."""
        with self._writing() as (history, transaction):
            entry = history.answers.by_key.get(key)
            if entry and entry.is_live:
                transaction.append(events.Undone([entry.number]), annotator)

    def set_live(
        self,
        annotator: str,
        *,
        sentence: int,
        question: str | None,
        seen: int,
        is_ruling: bool,
        is_live: bool,
    ) -> None:
        """Withdraw, or put back, the answer or the ruling that someone had here at that point."""
        with self._writing() as (history, transaction):
            numbers = [
                entry.number
                for entry in history.answers.ever_on(sentence)
                if (entry.answer.question, entry.answer.annotator) == (question, annotator)
                and entry.stood_at(seen)
                and entry.is_ruling == is_ruling
                and entry.is_live != is_live
            ]
            if numbers:
                transaction.append(
                    (events.Redone if is_live else events.Undone)(numbers), annotator
                )

    def add_label_by(self, name: str, annotator: str) -> None:
        self._change_labels(lambda labels: labels.add(name), annotator)

    def renew(self, annotator: str, questions: Collection[str], held: Collection[str]) -> list[str]:
        """Keep the `held` leases, and return the questions that no longer need this person."""
        with self._reading() as history:
            for question in held:
                if self._leases.get(question, ("",))[0] == annotator:
                    self._leases[question] = annotator, time.monotonic()
            return [
                one
                for one in questions
                if one not in history.asked
                or history.answers.to(one, annotator)
                or is_settled_for(history, history.asked[one], annotator)
            ]

    def close(self) -> None:
        """Free the words of questions that nobody has answered."""
        with self._reading() as history:
            self.release(one.id for one in self._open(history) if not history.is_answered(one))

    def _open(self, history: History) -> Iterator[Asked]:
        return (history.asked[one] for one in history.on_page if one not in history.released)

    def _again(
        self, history: History, annotator: str, held: Collection[str], turn: int
    ) -> str | None:
        """One that was asked before: their own, one abandoned or skipped, or a second opinion."""
        share, lapsed = self.config.page.overlap, time.monotonic() - self.config.page.lease_s
        found: list[tuple[int, int, str]] = []
        for number, asked in enumerate(self._open(history)):
            answers = [entry.answer for entry in history.answers.to(asked.id)]
            people = {answer.annotator for answer in answers}
            holder, renewed = self._leases.get(asked.id, (None, 0.0))
            if annotator in people or asked.id in held:
                continue
            if holder == annotator and not is_settled_for(history, asked, annotator):
                return asked.id
            if holder is not None and holder not in people and renewed > lapsed:
                continue
            opinions = {one.annotator for one in answers if one.marks or one.verdict is not None}
            serial = int(asked.id[1:])
            is_double = int(serial * share) > int((serial - 1) * share)
            if len(opinions) < 1 + is_double and len(people) < _MOST_PEOPLE:
                found.append((len(people), number, asked.id))
        is_due = share > 1 / _SECOND_OPINION_TURN or turn % _SECOND_OPINION_TURN == 0
        due = (history.asked[one] for people, _, one in sorted(found) if is_due or not people)
        return next((one.id for one in due if not is_settled_for(history, one, annotator)), None)

    def _new(self, history: History, annotator: str) -> str | None:
        for is_used_up in (False, True):
            if is_used_up:
                self.ranking = self._stopgap(history)
            with self._writing() as (history, transaction):
                ranking = self.ranking  # The trainer's thread may replace it at any moment.
                if chosen := self._choose(history, ranking, annotator):
                    (asked,) = history.numbered([chosen], annotator, ranking.labels)
                    transaction.append(events.QuestionsAsked(self._strategy.name, [asked], "page"))
                    return asked.id
        return None

    def _choose(self, history: History, ranking: Ranking, annotator: str) -> Asked | None:
        pool = history.pool
        if self._handed[0] is not ranking:
            # A ranking knows nothing of what was handed out while it was being made.
            latest = (history.asked[one] for one in history.on_page[-len(self._turns) * 2 :])
            self._handed = ranking, {pool.words[history.words_of(one)] for one in latest}
        queue = [*ranking.own.get(annotator, ()), *ranking.common]
        askable = {kind: history.askable(kind) for kind in {"audit", *(one.kind for one in queue)}}
        audit = next(
            (one for one in ranking.audits if askable["audit"][history.words_of(one)].all()), None
        )
        looks_again = self._turns[annotator] % round(1 / SECOND_LOOK_SHARE) == 0
        chosen = min(
            (one for one in queue if askable[one.kind][history.words_of(one)].all()),
            key=lambda one: (
                pool.words[history.words_of(one)] in self._handed[1],
                (one.kind == "second-look") != looks_again,
            ),
            default=None,
        )
        if audit and self._audit_owed_s >= self._seconds(history, audit) / 2:
            chosen = audit
        if chosen is None:
            return None
        self._handed[1].add(pool.words[history.words_of(chosen)])
        share = audit_share(history, self.config) * bool(ranking.audits)
        self._audit_owed_s += self._seconds(history, chosen) * (share - (chosen is audit))
        return chosen

    def _stopgap(self, history: History) -> Ranking:
        """Questions chosen with no model, so that nobody waits for one."""
        pool, strategy = (
            history.pool,
            AUTO if self._strategy.uses_model and not self._strategy.criterion else self._strategy,
        )
        if self._strategy.kind == "second-look":
            return self.ranking
        free = np.delete(
            np.arange(len(pool)), pool.filled_by(np.flatnonzero(~history.askable("label")))
        )
        view = np.sort(
            np.random.default_rng([self.config.seed, len(history.asked)]).permutation(free)[
                :_STOPGAP_SENTENCES
            ]
        )
        config = self.config.updated({"audit.share": 0})
        plan = Round(history, None, config, view=view).plan(QUEUED, strategy).questions
        audits = (
            plan_audit(history, self.config, QUEUED, early=True)[0]
            if strategy.kind == "label"
            else []
        )
        return Ranking(self.ranking.answers, history.labels, common=plan, audits=audits)

    def _seconds(self, history: History, asked: Asked) -> float:
        words, costs = history.words_of(asked), Costs(history.pool, self.config.effort, "spans")
        entities: float = sum(tag.startswith("B-") for tag in asked.suggested)
        if UNKNOWN in asked.suggested:
            entities = history.annotations.entity_rate * len(asked.suggested)
        return float(
            costs.of("seconds", np.array([words.start]), np.array([words.stop]), entities)[0]
        )


def _where(entry: Logged) -> str:
    return "in another tab" if entry.answer.route == "page" else "outside the page"
