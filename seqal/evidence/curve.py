"""A project's learning curve: from its test set if that has been scored, or else from its audit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from math import log
from typing import Literal, Protocol

import numpy as np
from msgspec.structs import asdict

from seqal.corpus import Indices, bounds_of
from seqal.evidence.truth import Truth
from seqal.gold import Gold, gold_test_set
from seqal.metrics import FEWEST_FOR_ESTIMATE, Omitted, Scores, plausible_f1
from seqal.store.checkpoints import GROWTH, Checkpoint
from seqal.store.history import History
from seqal.tagset import OUTSIDE, UNKNOWN

# A gain is measured from the model that had about a third of the labels.
_LOOK_BACK = 3
_FEWEST_ENTITIES = 20
_HOPEFUL_QUANTILE = 0.9
_NEARLY_ALL = 0.98
# The error is expected to fall no faster than effort to minus this power. Chosen on dev sets.
_RISING_EXPONENT = 0.25
_LEVEL_EXPONENT = 0.15


@dataclass(frozen=True)
class Estimate:
    """F1 with its 90% interval, for the model of that much labelling, on `support` entities.

    `left_out` counts the sentences that were not scored because they were trained on. It is None
    for a logged score that was not checked for those.
    """

    f1: float
    interval: tuple[float, float]
    support: int
    words_labelled: int
    effort_s: float
    source: Literal["audit", "test"]
    left_out: int | None = None


@dataclass(frozen=True)
class Outlook:
    """Gains in F1. The curve `is_rising` if its latest point is its highest."""

    expected: float
    hopeful: float
    is_rising: bool


class _Stage(Protocol):
    @property
    def effort_s(self) -> float: ...


class Curve:
    def __init__(self, history: History) -> None:
        self._history = history
        self._scores: dict[Checkpoint, Scores] = {}
        # Models that had answers which were later undone no longer say where the project stands.
        words = history.trainable.words_labelled
        self._checkpoints = _spaced(
            [one for one in history.checkpoints if one.words_labelled <= words]
        )
        tested = [
            Estimate(**asdict(one), source="test")
            for one in history.scores
            if one.words_labelled <= words
        ]
        # Once the test set has been used up in training, the audit takes over.
        is_usable = tested and tested[-1].support >= FEWEST_FOR_ESTIMATE
        self._tested = _spaced(list(filter(self._is_fair, tested))) if is_usable else []

    @cached_property
    def test_set(self) -> Gold | None:
        return gold_test_set(self._history)

    def _is_fair(self, score: Estimate) -> bool:
        """An unchecked score stands if next to none of its entities would now be left out."""
        if score.support < FEWEST_FOR_ESTIMATE:
            return False
        if score.left_out is not None or not (gold := self.test_set):
            return True
        return gold.support >= _NEARLY_ALL * score.support and not gold.omitted.absent_labels

    @cached_property
    def points(self) -> list[Estimate]:
        return self._tested or list(self._audited(self._checkpoints))

    @cached_property
    def latest(self) -> Estimate | None:
        """The last of the points, without scoring the others."""
        return (
            self._tested[-1] if self._tested else next(self._audited(self._checkpoints[::-1]), None)
        )

    def _audited(self, checkpoints: Iterable[Checkpoint]) -> Iterator[Estimate]:
        for one in checkpoints:
            if one not in self._scores:
                self._scores[one] = self.audit_scores(one)
            if self._scores[one].support >= FEWEST_FOR_ESTIMATE:
                yield estimate_of(self._scores[one], one.words_labelled, one.effort_s, "audit")

    def audit_scores(self, checkpoint: Checkpoint, among: Iterable[int] | None = None) -> Scores:
        scores = self._truth.score(self._predictions(checkpoint, among or self._truth.tags))
        return replace(scores, omitted=self._omitted_from_audit)

    def outlook(self, spent_s: float, more_s: float) -> Outlook | None:
        """What `more_s` modelled seconds of labelling should add, after `spent_s`."""
        stages: Sequence[Estimate | Checkpoint] = self._tested or self._checkpoints
        if not stages or not self.latest:
            return None
        last = stages[-1]
        earlier = [one for one in stages if 0 < one.effort_s <= last.effort_s / 1.5]
        if not earlier:
            return None
        first = min(earlier, key=lambda one: abs(log(_LOOK_BACK * one.effort_s / last.effort_s)))
        if isinstance(first, Checkpoint) and isinstance(last, Checkpoint):
            common = np.intersect1d(first.sentences, last.sentences).tolist()
            before, now = (self.audit_scores(one, common) for one in (first, last))
            if now.support < _FEWEST_ENTITIES:
                return None
            rises = plausible_f1(now.parts) - plausible_f1(before.parts)
            rise, hopeful = now.f1 - before.f1, float(np.quantile(rises, _HOPEFUL_QUANTILE))
        else:
            rise = self._tested[-1].f1 - self._tested[stages.index(first)].f1
            hopeful = rise + float(np.ptp(self._tested[-1].interval)) / 4
        growth = 1 + more_s / max(spent_s, last.effort_s)
        scale, error = log(growth) / log(last.effort_s / first.effort_s), 1 - self.latest.f1
        is_rising = all(one.f1 < self.latest.f1 for one in self.points[:-1])
        # Curves bend, so a straight line through the early points promises far too much.
        most = error * (1 - growth ** -(_RISING_EXPONENT if is_rising else _LEVEL_EXPONENT))
        expected = float(np.clip(rise * scale, 0, most))
        return Outlook(expected, float(np.clip(max(rise, hopeful) * scale, 0, error)), is_rising)

    def agreements(self, count: int) -> list[float]:
        """Kappa between each of the last models and the one before, on words with no answer."""
        latest, found, history = self._checkpoints[-count - 1 :], [], self._history
        rows = [self._predictions(one, latest[0].sentences.tolist()) for one in latest]
        for before, after in pairwise(rows):
            sentences = [sentence for sentence in before if sentence in after]
            pairs = (
                pair for one in sentences for pair in zip(before[one], after[one], strict=True)
            )
            known = history.annotations.known[history.pool.words_of(np.array(sentences, np.int64))]
            found.append(kappa(list(compress(pairs, ~known))))
        return found

    @cached_property
    def _truth(self) -> Truth:
        return Truth.of(self._history, self._unaided)

    @cached_property
    def _omitted_from_audit(self) -> Omitted:
        answered = np.isin(self._unaided, self._history.annotations.complete)
        return Omitted(int(answered.sum()) - len(self._truth.tags))

    @cached_property
    def _unaided(self) -> Indices:
        """The audited sentences that nobody has answered with a suggestion in view."""
        audited = set(self._history.audited.tolist())
        helped = [
            one.sentence
            for one in self._history.asked.values()
            if one.kind != "audit"
            and one.sentence in audited
            and self._history.is_answered(one)
            and set(one.suggested) != {UNKNOWN}
        ]
        return np.setdiff1d(self._history.audited, np.array(helped, np.int64))

    def _predictions(self, checkpoint: Checkpoint, wanted: Iterable[int]) -> dict[int, list[str]]:
        """Its tags for those of the sentences that it has, under today's label names."""
        book, sentences = self._history.labels, checkpoint.sentences
        names = [book.name_now(label) for label in checkpoint.labels]
        tags = [name or UNKNOWN for name in names]
        if book.scheme == "spans":
            tags = [OUTSIDE, *(f"{p}-{name}" if name else OUTSIDE for name in names for p in "BI")]
        bounds: Indices = bounds_of(self._history.pool.sizes_of(sentences))
        return {
            int(sentences[n]): [
                tags[t] for t in checkpoint.path[bounds[n] : bounds[n + 1]].tolist()
            ]
            for n in np.flatnonzero(np.isin(sentences, list(wanted)))
        }


def estimate_of(
    scores: Scores, words: int, effort_s: float, source: Literal["audit", "test"]
) -> Estimate:
    left_out = scores.omitted.sentences
    return Estimate(scores.f1, scores.interval, scores.support, words, effort_s, source, left_out)


def kappa(pairs: Sequence[tuple[str, str]]) -> float:
    """Cohen's kappa, on the words that either puts in an entity. With none, it is zero."""
    marked = [pair for pair in pairs if pair != (OUTSIDE, OUTSIDE)]
    if not marked:
        return 0.0
    tags, numbers = np.unique(marked, return_inverse=True)
    first, second = (np.bincount(side, minlength=len(tags)) / len(side) for side in numbers.T)
    agreed, by_chance = np.mean(numbers[:, 0] == numbers[:, 1]), first @ second
    return float((agreed - by_chance) / (1 - by_chance)) if by_chance < 0.8 else float(agreed)


def _spaced[Stage: _Stage](stages: Sequence[Stage]) -> list[Stage]:
    """The last, and back from it each that had a tenth less than the one after."""
    kept: list[Stage] = []
    for stage in reversed(stages):
        if not kept or stage.effort_s * GROWTH < kept[-1].effort_s:
            kept.append(stage)
    return kept[::-1]
