"""One simulated project, from no labels to the last budget."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seqal.config import SimulationConfig
from seqal.corpus import expand
from seqal.errors import ConfigError
from seqal.evidence.curve import Estimate
from seqal.project import Project
from seqal.questions import Reply
from seqal.selection.budget import Budget, Costs, Unit
from seqal.selection.strategies import RANDOM
from seqal.selection.strategy import Strategy
from seqal.simulation.oracle import Oracle
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN

# A round spends this share of what was spent before it, and at least `_SMALLEST_ROUND`.
_GROWTH = 0.2
_SMALLEST_ROUND: dict[Unit, float] = {"words": 100, "questions": 20, "seconds": 240}
# Costs are known only once a question is answered, so the round before a point asks for more.
_SPARE = 1.5


@dataclass(frozen=True)
class Point:
    """Everything is counted from the start of the run. `wait_s` is time in training and asking.

    `labels` has each one's F1, and `estimate` is what an audit made of the model.
    """

    budget: str
    f1: float
    words_labelled: int
    words_read: int
    questions: int
    effort_s: float
    wait_s: float
    rounds: int
    labels: dict[str, float]
    estimate: Estimate | None


@dataclass(frozen=True)
class Schedule:
    """The size of a first set drawn at random, and of each round. Zero leaves either unset."""

    first: float = 0
    round: float = 0

    @classmethod
    def of(cls, settings: SimulationConfig, unit: Unit, pool_words: int) -> Schedule:
        texts = {"first": settings.first, "round": settings.round}
        given = {name: Budget.parse(text, pool_words) for name, text in texts.items() if text}
        for name, budget in given.items():
            if budget.unit != unit:
                raise ConfigError(
                    f"simulation.{name} is in {budget.unit}; give budgets in that too"
                )
        return cls(**{name: budget.amount for name, budget in given.items()})


class Run:
    """`stops` has the point at which each stopping rule first fired, if they are followed."""

    def __init__(
        self,
        project: Project,
        strategy: Strategy,
        oracle: Oracle,
        schedule: Schedule | None = None,
        labelers: Sequence[object] = (),
    ) -> None:
        self._schedule, self._labelers = schedule or Schedule(), labelers
        self._project, self._strategy, self._oracle = project, strategy, oracle
        self._costs = Costs(project.pool, project.config.effort, project.tagset.scheme)
        self._spent: dict[Unit, float] = {"words": 0, "questions": 0, "seconds": 0}
        self._revealed = np.zeros(len(project.pool.words), bool)
        self._words_read = 0
        self._wait_s = 0.0
        self.stops: dict[str, Point] = {}

    def points(self, budgets: Mapping[str, Budget], test: TaggedCorpus) -> Iterator[Point]:
        for name, budget in budgets.items():
            self.spend(budget, test if self._project.config.simulation.stopping else None)
            yield self._point(name, test)

    def spend(self, budget: Budget, test: TaggedCorpus | None = None) -> None:
        """Run rounds up to a running total. With `test`, score the model wherever a rule fires."""
        has_more = True
        while has_more:
            has_more = self._round(budget)
            if test is not None:
                rules = self._project.status(update=True).advice.rules
                for rule in (one for one in rules if one not in self.stops):
                    self.stops[rule] = self._point(rule, test)

    def _point(self, name: str, test: TaggedCorpus) -> Point:
        project, scores = self._project, None
        if project.can_train():
            began = time.perf_counter()
            project.train()
            self._wait_s += time.perf_counter() - began
            scores = project.evaluate(test, whole_test=True)
        is_audited = project.config.audit.share not in (0, "auto")
        now, by_label = project.status(update=is_audited), scores.labels if scores else {}
        return Point(
            budget=name,
            f1=scores.f1 if scores else 0.0,
            words_labelled=now.words_labelled,
            words_read=self._words_read,
            questions=int(self._spent["questions"]),
            effort_s=round(self._spent["seconds"], 1),
            wait_s=round(self._wait_s, 2),
            rounds=now.rounds,
            labels={
                one: by_label[one].f1 if one in by_label else 0.0 for one in test.tagset.labels
            },
            estimate=now.estimate if is_audited else None,
        )

    def _round(self, point: Budget) -> bool:
        """Ask and answer once, never going past the point. Returns whether there is more to do."""
        unit, left = point.unit, point.amount - self._spent[point.unit]
        if left < 1:
            return False
        strategy = self._strategy
        size = self._schedule.round or max(_SMALLEST_ROUND[unit], _GROWTH * self._spent[unit])
        # Random selection needs no rounds, unless each builds on the last one, or may be the last.
        config = self._project.config
        continues = config.training.between_rounds == "continue" or config.simulation.stopping
        if self._schedule.first and not self._spent["questions"]:
            strategy, size = RANDOM, min(self._schedule.first, left)
        elif left < _SPARE * size or not (strategy.uses_model or continues or self._labelers):
            size = left * _SPARE if unit == "seconds" else left
        began, each = time.perf_counter(), self._oracle.answers_each
        questions = self._project.ask(Budget(size / each, unit), strategy, labelers=self._labelers)
        self._wait_s += time.perf_counter() - began

        replies: list[list[Reply]] = []
        for question in questions:
            tags = self._oracle.answer(question)
            if question.kind == "yes-no":
                tags = [
                    OUTSIDE if question.start <= n < question.end else UNKNOWN
                    for n in range(len(tags))
                ]
            starts, ends, entities = self._costs.answered(question.sentence, tags)
            costs = {one: self._costs.of(one, starts, ends, entities).sum() for one in self._spent}
            # Two questions may fall in one entity. It takes time twice, but its words count once.
            words = expand(starts, ends)
            costs["words"] -= self._revealed[words].sum()
            costs = {one: each * cost for one, cost in costs.items()}
            if self._spent[unit] + costs[unit] > point.amount:
                break
            self._spent = {one: float(self._spent[one] + costs[one]) for one in self._spent}
            self._revealed[words] = question.kind != "yes-no"
            self._words_read += int(self._costs.words_read(starts, ends).sum())
            replies.append(self._oracle.replies(question))
        self._project.answer_all(chain.from_iterable(replies))
        if len(replies) < len(questions):
            self._project.release(questions[len(replies) :])
        return 0 < len(replies) == len(questions)
