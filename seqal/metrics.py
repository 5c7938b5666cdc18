"""Scores of predicted tags against true ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seqal.tagset import UNKNOWN, Scheme, Span, spans_of

MODES = {"spans": "exact spans, as conlleval reads them", "plain": "accuracy by word"}


@dataclass(frozen=True)
class Counts:
    correct: int
    predicted: int
    support: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.support, 1)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "support")}


@dataclass(frozen=True)
class Scores(Counts):
    """Micro-averaged scores. For plain tags, precision, recall and F1 all equal the accuracy."""

    accuracy: float
    mode: str
    labels: dict[str, Counts]

    def to_dict(self) -> dict[str, Any]:
        labels = {label: counts.to_dict() for label, counts in self.labels.items()}
        return super().to_dict() | {"accuracy": self.accuracy, "mode": self.mode, "labels": labels}


def score(
    truth: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]], scheme: Scheme = "spans"
) -> Scores:
    """Compare sentences of tags. What the truth leaves unknown is neither right nor wrong."""
    correct, found, support = Counter[str](), Counter[str](), Counter[str]()
    known = agreed = 0
    for true_tags, tags in zip(truth, predicted, strict=True):
        known += sum(tag != UNKNOWN for tag in true_tags)
        agreed += sum(a == b != UNKNOWN for a, b in zip(true_tags, tags, strict=True))
        wanted, given = _units(true_tags, true_tags, scheme), _units(tags, true_tags, scheme)
        correct.update(span.label for span in wanted & given)
        found.update(span.label for span in given)
        support.update(span.label for span in wanted)
    labels = {
        label: Counts(correct[label], found[label], support[label])
        for label in sorted(found | support)
    }
    accuracy = agreed / max(known, 1)
    return Scores(correct.total(), found.total(), support.total(), accuracy, MODES[scheme], labels)


def _units(tags: Sequence[str], truth: Sequence[str], scheme: Scheme) -> set[Span]:
    """The spans, or for plain tags the words, that the truth can judge."""
    if scheme == "plain":
        return {Span(i, i + 1, tag) for i, tag in enumerate(tags) if truth[i] != UNKNOWN}
    spans = spans_of(tags)
    if UNKNOWN not in truth:
        return set(spans)
    unjudged = {i for i, tag in enumerate(truth) if tag == UNKNOWN}
    for start, end, _ in spans_of(truth):
        if start - 1 in unjudged and truth[start].startswith("I-"):
            unjudged.update(range(start, end))  # Where this entity begins is unknown.
    return {span for span in spans if not unjudged.issuperset(range(span.start, span.end))}
