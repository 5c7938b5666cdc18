"""Each annotator's own cost model, fitted to their timings (after Sperber et al. 2014)."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqal.config import EffortConfig
from seqal.selection.budget import Costs
from seqal.store.history import History
from seqal.tagset import UNKNOWN

FEWEST_TIMINGS = 30
_LATEST_TIMINGS = 500
# The default model counts as this many timings, so that what is seldom seen stays near it.
_PRIOR_TIMINGS = 2
_LEAST_S = 0.01


@dataclass(frozen=True)
class Pace:
    """`effort` prices labelling afresh. With a suggestion, an entity costs `check_s` and a word
    that must be corrected `fix_s`, in place of `effort.entity_s`.
    """

    effort: EffortConfig
    check_s: float
    fix_s: float

    def confirming(
        self, entities: NDArray[np.float64], errors: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """What it takes to check a suggestion, as so many entities marked afresh."""
        return (self.check_s * entities + self.fix_s * errors) / self.effort.entity_s


def timings(history: History, effort: EffortConfig) -> dict[str, NDArray[np.float64]]:
    """For each person, a row for each first answer that was timed.

    The columns are 1, words read, entities marked afresh, entities checked, words fixed, seconds.
    """
    rows, seen = defaultdict(list), set()
    for entry in history.answers.live:
        answer = entry.answer
        asked, subject = (
            history.asked.get(answer.question or ""),
            (answer.question, answer.annotator),
        )
        if asked and answer.seconds and answer.marks and subject not in seen:
            entities = sum(mark.label is not None for mark in answer.marks) * (
                history.labels.scheme == "spans"
            )
            said = zip(answer.cells[asked.start : asked.end], asked.suggested, strict=True)
            fixes, is_afresh = sum(a != b for a, b in said), UNKNOWN in asked.suggested
            marking = (entities, 0, 0) if is_afresh else (0, entities, fixes)
            words = history.words_of(asked)
            rows[answer.annotator].append((words.start, words.stop, *marking, answer.seconds))
        seen.add(subject)
    tables = {name: np.array(own, float) for name, own in rows.items()}
    for table in tables.values():
        starts, ends = table[:, :2].astype(np.int64).T
        table[:, 0], table[:, 1] = 1, Costs(history.pool, effort, "spans").words_read(starts, ends)
    return tables


def fit_paces(history: History, effort: EffortConfig) -> dict[str, Pace]:
    """For those who have enough timings."""
    tables = timings(history, effort).items()
    return {
        name: fit_pace(rows[-_LATEST_TIMINGS:], effort)
        for name, rows in tables
        if len(rows) >= FEWEST_TIMINGS
    }


def fit_pace(rows: NDArray[np.float64], effort: EffortConfig) -> Pace:
    from scipy.optimize import lsq_linear

    counts, usual = rows[:, :-1], _usual(effort)
    expected = counts @ usual
    # One distraction should not count for much.
    ratios = rows[:, -1] / expected
    seconds = expected * np.minimum(ratios, 3 * np.quantile(ratios, 0.9))
    prior, pull = usual * seconds.sum() / expected.sum(), _PRIOR_TIMINGS**0.5 * np.eye(len(usual))
    fitted = lsq_linear(np.vstack([counts, pull]), [*seconds, *pull @ prior], (_LEAST_S, np.inf)).x
    question_s, word_s, entity_s, check_s, fix_s = fitted.round(3).tolist()
    own = {"question_s": question_s, "word_s": word_s, "entity_s": entity_s}
    return Pace(effort.model_copy(update=own), check_s, fix_s)


def speed(history: History, effort: EffortConfig) -> float:
    """Modelled seconds for each real one, over all annotators. With few timings it is 1."""
    rows = np.vstack([np.zeros((0, 6)), *timings(history, effort).values()])
    if len(rows) < FEWEST_TIMINGS:
        return 1.0
    modelled = rows[:, :4] @ [effort.question_s, effort.word_s, effort.entity_s, effort.entity_s]
    return float(modelled.sum() / rows[:, -1].sum())


def _usual(effort: EffortConfig) -> NDArray[np.float64]:
    """Until timings say otherwise, checking is quicker than marking."""
    return np.array(
        [effort.question_s, effort.word_s, *np.multiply(effort.entity_s, [1, 0.3, 0.5])]
    )
