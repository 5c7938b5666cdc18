"""Where a project stands."""

from dataclasses import asdict, dataclass
from typing import Any

from seqal.config import Config
from seqal.selection.budget import Costs
from seqal.store.history import History
from seqal.tagset import UNKNOWN, Scheme


@dataclass(frozen=True)
class Status:
    """`labels` counts answered entities, or words for plain tags. `effort_s` is modelled time."""

    sentences: int
    words: int
    words_labelled: int
    rounds: int
    questions_asked: int
    questions_answered: int
    questions_waiting: int
    effort_s: float
    scheme: Scheme
    labels: dict[str, int]
    model: str
    test_scores: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def status_of(history: History, config: Config) -> Status:
    pool, annotations = history.pool, history.annotations
    rows = (
        (one.sentence, history.tags_in_force(one.sentence, one.id))
        for one in history.asked.values()
    )
    answered = [(sentence, tags) for sentence, tags in rows if set(tags) != {UNKNOWN}]
    costs = Costs(pool, config.effort, history.labels.scheme)
    effort = sum(costs.of_answer("seconds", sentence, tags) for sentence, tags in answered)
    return Status(
        sentences=len(pool),
        words=len(pool.words),
        words_labelled=annotations.words_labelled,
        rounds=history.rounds,
        questions_asked=len(history.asked),
        questions_answered=len(answered),
        questions_waiting=sum(1 for _ in history.waiting()),
        effort_s=round(effort, 1),
        scheme=history.labels.scheme,
        labels=annotations.label_counts,
        model=config.description,
        test_scores=list(history.scores),
    )
