"""One simulated project, from no labels to the last budget."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from seqal.config import SimulationConfig
from seqal.corpus import expand
from seqal.errors import ConfigError
from seqal.project import Project
from seqal.questions import Reply
from seqal.selection.budget import Budget, Costs, Unit
from seqal.selection.strategies import STRATEGIES, Strategy
from seqal.simulation.oracle import Oracle
from seqal.tagged import TaggedCorpus

# A round spends this share of what was spent before it, and at least `_SMALLEST_ROUND`.
_GROWTH = 0.2
_SMALLEST_ROUND: dict[Unit, float] = {"words": 100, "questions": 20, "seconds": 240}
# Costs are known only once a question is answered, so the round before a point asks for more.
_SPARE = 1.5


@dataclass(frozen=True)
class Point:
    """Everything is counted from the start of the run. `wait_s` is time in training and asking."""

    budget: str
    f1: float
    words_labelled: int
    words_read: int
    questions: int
    effort_s: float
    wait_s: float


@dataclass(frozen=True)
class Schedule:
    """The size of a first set drawn at random, and of each round. Zero leaves either unset."""

    first: float = 0
    round: float = 0

    @classmethod
    def of(cls, settings: SimulationConfig, unit: Unit, pool_words: int) -> "Schedule":
        given = {name: Budget.parse(text, pool_words) for name, text in settings if text}
        for name, budget in given.items():
            if budget.unit != unit:
                raise ConfigError(
                    f"simulation.{name} is in {budget.unit}; give budgets in that too"
                )
        return cls(**{name: budget.amount for name, budget in given.items()})


class Run:
    def __init__(
        self, project: Project, strategy: Strategy, oracle: Oracle, schedule: Schedule | None = None
    ) -> None:
        self._schedule = schedule or Schedule()
        self._project, self._strategy, self._oracle = project, strategy, oracle
        self._costs = Costs(project.pool, project.config.effort, project.tagset.scheme)
        self._spent: dict[Unit, float] = {"words": 0, "questions": 0, "seconds": 0}
        self._revealed = np.zeros(len(project.pool.words), bool)
        self._words_read = 0
        self._wait_s = 0.0

    def points(self, budgets: Mapping[str, Budget], test: TaggedCorpus) -> Iterator[Point]:
        for name, budget in budgets.items():
            while self._round(budget):
                pass
            words_labelled, f1 = self._project.status().words_labelled, 0.0
            if self._project.can_train():
                began = time.perf_counter()
                self._project.train()
                self._wait_s += time.perf_counter() - began
                f1 = self._project.evaluate(test).f1
            questions, effort_s = int(self._spent["questions"]), round(self._spent["seconds"], 1)
            wait_s = round(self._wait_s, 2)
            yield Point(name, f1, words_labelled, self._words_read, questions, effort_s, wait_s)

    def _round(self, point: Budget) -> bool:
        """Ask and answer once, never going past the point. Returns whether there is more to do."""
        unit, left = point.unit, point.amount - self._spent[point.unit]
        if left < 1:
            return False
        strategy = self._strategy
        size = self._schedule.round or max(_SMALLEST_ROUND[unit], _GROWTH * self._spent[unit])
        # Random selection needs no rounds, unless each builds on the last one's model.
        continues = self._project.config.training.between_rounds == "continue"
        if self._schedule.first and not self._spent["questions"]:
            strategy, size = STRATEGIES["random"], min(self._schedule.first, left)
        elif left < _SPARE * size or not (strategy.uses_model or continues):
            size = left * _SPARE if unit == "seconds" else left
        began = time.perf_counter()
        questions = self._project.ask(Budget(size, unit), strategy)
        self._wait_s += time.perf_counter() - began

        replies: list[Reply] = []
        for question in questions:
            tags = self._oracle.answer(question)
            starts, ends, entities = self._costs.answered(question.sentence, tags)
            costs = {one: self._costs.of(one, starts, ends, entities).sum() for one in self._spent}
            # Two questions may fall in one entity. It takes time twice, but its words count once.
            words = expand(starts, ends)
            costs["words"] -= self._revealed[words].sum()
            if self._spent[unit] + costs[unit] > point.amount:
                break
            self._spent = {one: float(self._spent[one] + costs[one]) for one in self._spent}
            self._revealed[words] = True
            self._words_read += int(self._costs.words_read(starts, ends).sum())
            replies.append(Reply.to(question, tags))
        self._project.answer_all(replies, "oracle")
        if len(replies) < len(questions):
            self._project.release(questions[len(replies) :])
        return 0 < len(replies) == len(questions)
