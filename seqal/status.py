"""Where a project stands."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from seqal.config import Config
from seqal.errors import counted
from seqal.evidence.curve import Curve, Estimate
from seqal.evidence.stopping import Advice, advise
from seqal.metrics import FEWEST_FOR_ESTIMATE, Omitted
from seqal.selection.budget import Costs, Unit
from seqal.selection.pace import speed
from seqal.store.hints import Record, records_of
from seqal.store.history import History
from seqal.tagset import Scheme


@dataclass(frozen=True)
class Status:
    """`labels` counts answered entities, or words for plain tags. `effort_s` is modelled time.

    `seconds_spent` is each person's real time on the page.
    `estimate` is the last point of the `curve`: the latest model that has been scored.
    `test_support` is the entities that the test set has to score on, less `test_omitted`.
    """

    sentences: int
    words: int
    words_labelled: int
    rounds: int
    questions_asked: int
    questions_answered: int
    questions_waiting: int
    disputes: int
    effort_s: float
    seconds_spent: dict[str, float]
    scheme: Scheme
    labels: dict[str, int]
    model: str
    holdout_words: int
    holdout_words_labelled: int
    labelers: dict[str, Record]
    estimate: Estimate | None
    curve: list[Estimate]
    advice: Advice
    test_support: int | None
    test_omitted: Omitted | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def measure(self) -> str:
        return "F1" if self.scheme == "spans" else "Accuracy"

    def summary(self) -> dict[str, str]:
        """Lines for a person, by heading."""
        lines = {
            "Pool": f"{counted(self.sentences, 'sentence')}, {counted(self.words, 'word')}",
            "Labelled": f"{counted(self.words_labelled, 'word')} "
            f"({self.words_labelled / self.words:.1%})",
            "Questions": f"{self.questions_asked:,} in {counted(self.rounds, 'round')}: "
            f"{self.questions_answered:,} answered, {self.questions_waiting:,} waiting",
            "Effort": f"{self.effort_s / 60:,.0f} modelled minutes",
            "Model": self.model,
        }
        if self.disputes:
            lines["Disputes"] = f"{self.disputes:,} waiting for a ruling"
        if self.seconds_spent:
            times = (f"{name} {total / 60:,.1f} min" for name, total in self.seconds_spent.items())
            lines["Time spent"] = ", ".join(times)
        if self.labelers:
            lines["Machines"] = "; ".join(
                f"{name} gave {own.asked - own.abstained:,} labels, "
                f"and agreed with people on {own.agreed:,} of {own.checked:,}"
                for name, own in self.labelers.items()
            )
        if self.holdout_words:
            lines["Held out"] = (
                f"{counted(self.holdout_words, 'word')}, {self.holdout_words_labelled:,} labelled"
            )
        units = "entities" if self.scheme == "spans" else "words"
        if self.test_support is not None:
            notes = [f"Not scored: {self.test_omitted}."] if str(self.test_omitted) else []
            if self.test_support < FEWEST_FOR_ESTIMATE:
                notes.append(f"Too few {units} are left to score on, so the audit is used.")
            if notes:
                lines["Test set"] = " ".join(notes)
        if one := self.estimate:
            low, high = (f"{100 * end:.1f}" for end in one.interval)
            lines[self.measure] = (
                f"{100 * one.f1:.1f} (90% interval {low} to {high}) on {one.support:,} "
                f"{one.source} {units}, for the model of {counted(one.words_labelled, 'word')}"
            )
            if one.source == "audit" and one.left_out:
                lines[self.measure] += f". Not scored: {Omitted(one.left_out)}."
        elif self.words_labelled:
            lines[self.measure] = (
                f"no estimate until a model is scored on at least {FEWEST_FOR_ESTIMATE} "
                f"audit or test {units}"
            )
        return lines


def status_of(history: History, config: Config) -> Status:
    pool, annotations, curve = history.pool, history.annotations, Curve(history)
    spent = _spent(history, config)
    seconds: defaultdict[str, float] = defaultdict(float)
    for entry in history.answers.entries:
        seconds[entry.answer.annotator] += entry.answer.seconds or 0
    holdout = annotations.known[pool.words_of(history.holdout)]
    return Status(
        sentences=len(pool),
        words=len(pool.words),
        words_labelled=annotations.words_labelled,
        rounds=history.rounds,
        questions_asked=len(history.asked),
        questions_answered=int(spent["questions"]),
        questions_waiting=sum(1 for _ in history.waiting()),
        disputes=len(history.disputed_sentences) + len(history.disputed_yes_no),
        effort_s=spent["seconds"],
        seconds_spent={name: round(total, 1) for name, total in seconds.items() if total},
        scheme=history.labels.scheme,
        labels=annotations.label_counts,
        model=config.description,
        holdout_words=len(holdout),
        holdout_words_labelled=int(holdout.sum()),
        labelers=records_of(history.guesses, annotations),
        estimate=curve.points[-1] if curve.points else None,
        curve=curve.points,
        advice=_advice(history, config, curve, spent),
        test_support=curve.test_set.support if curve.test_set else None,
        test_omitted=curve.test_set.omitted if curve.test_set else None,
    )


def advice_of(history: History, config: Config) -> Advice:
    return _advice(history, config, Curve(history), _spent(history, config))


def _advice(history: History, config: Config, curve: Curve, spent: dict[Unit, float]) -> Advice:
    pool, annotations, effort = history.pool, history.annotations, config.effort
    holdout = annotations.known[pool.words_of(history.holdout)]
    words = len(pool.words) - int(np.count_nonzero(~holdout))
    sentences_left = len(pool) - len(np.union1d(annotations.complete, history.holdout))
    word_s = effort.word_s + effort.entity_s * annotations.entity_rate
    return advise(
        curve,
        spent,
        words,
        config.stopping,
        speed(history, config.effort),
        history.new_and_unseen,
        effort.question_s * sentences_left + word_s * (words - spent["words"]),
    )


def _spent(history: History, config: Config) -> dict[Unit, float]:
    return {
        "words": history.annotations.words_labelled,
        "questions": sum(map(history.has_answer, history.asked.values())),
        "seconds": effort_of(history, config),
    }


def effort_of(history: History, config: Config, trainable: bool = False) -> float:
    """The modelled time of the answers in force, imports included: a question for each run."""
    pool, annotations = history.pool, history.trainable if trainable else history.annotations
    words = annotations.known_words
    ranges = [history.words_of(one) for one in history.asked.values() if one.kind == "label"]
    seams = list({one.start for one in ranges} & {one.stop for one in ranges})
    opens = (np.diff(words, prepend=-2) > 1) | np.isin(words, seams)
    opens |= words == pool.sentence_bounds[pool.sentence_of_word[words]]
    starts, ends = words[opens], words[np.roll(opens, -1)] + 1
    entities = np.add.reduceat(annotations.begins[words], np.flatnonzero(opens), dtype=np.int64)
    replied = [
        one for one in history.asked.values() if one.kind == "yes-no" and history.is_answered(one)
    ]
    glanced = np.array([(at.start, at.stop, 0) for at in map(history.words_of, replied)], np.int64)
    starts, ends, entities = np.hstack([[starts, ends, entities], glanced.reshape(-1, 3).T])
    costs = Costs(pool, config.effort, history.labels.scheme).of("seconds", starts, ends, entities)
    return round(float(costs.sum()), 1)
