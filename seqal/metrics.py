"""Scores of predicted tags against true ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.errors import counted, listed
from seqal.tagset import UNKNOWN, Scheme, Span, spans_of

MODES = {"spans": "exact spans, as conlleval reads them", "plain": "accuracy by word"}

# On fewer entities than this, a score says too little to be a project's estimate.
FEWEST_FOR_ESTIMATE = 10

_DRAWS = 2000
_MOST_GROUPS = 1000
_FEWEST_DOCUMENTS = 10


@dataclass(frozen=True)
class Counts:
    correct: int
    predicted: int
    support: int
    # (groups, 3): the same three counts in each group of sentences, such as a document.
    parts: NDArray[np.int64] = field(repr=False, compare=False)

    @classmethod
    def of(cls, parts: NDArray[np.int64]) -> Counts:
        correct, predicted, support = parts.sum(0).tolist()
        return Counts(correct, predicted, support, parts)

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.support, 1)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Where F1 on more text of the kind lies, with 90% confidence."""
        low, high = np.quantile(plausible_f1(self.parts), [0.05, 0.95]).tolist()
        return min(low, self.f1), max(high, self.f1)

    def to_dict(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "support")
        return {name: getattr(self, name) for name in names} | {"interval": list(self.interval)}


def plausible_f1(parts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Draws by the Bayesian bootstrap (Rubin 1981). Models scored on the same groups are paired.

    Half a right answer and half a wrong one are added, so that no errors does not mean no doubt.
    """
    priors = np.array([[1, 1, 1], [0, 1, 1]])
    correct, predicted, support = (_weights(len(parts)) @ np.concatenate([parts, priors])).T
    return np.asarray(2 * correct / (predicted + support))


@lru_cache(4)
def _weights(groups: int) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    return np.hstack([random.exponential(1, (_DRAWS, groups)), random.gamma(0.5, 1, (_DRAWS, 2))])


@dataclass(frozen=True)
class Omitted:
    """What a score leaves out: `sentences` that were trained on, and labels that one side lacks.

    Only the gold text has the `other_labels`, and only the model or project the `absent_labels`.
    """

    sentences: int = 0
    other_labels: tuple[str, ...] = ()
    absent_labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = {
            f"{counted(self.sentences, 'sentence')} seen in training": self.sentences,
            f"{listed(self.other_labels)}, which only the test text has": self.other_labels,
            f"{listed(self.absent_labels)}, which the test text never uses": self.absent_labels,
        }
        return "; ".join(part for part, applies in parts.items() if applies)


@dataclass(frozen=True)
class Scores(Counts):
    """Micro-averaged scores. For plain tags, precision, recall and F1 all equal the accuracy."""

    accuracy: float
    mode: str
    labels: dict[str, Counts]
    omitted: Omitted = field(default_factory=Omitted)

    def to_dict(self) -> dict[str, Any]:
        labels = {label: counts.to_dict() for label, counts in self.labels.items()}
        own = {"accuracy": self.accuracy, "mode": self.mode, "omitted": asdict(self.omitted)}
        return super().to_dict() | own | {"labels": labels}


def score(
    truth: Sequence[Sequence[str]],
    predicted: Sequence[Sequence[str]],
    scheme: Scheme = "spans",
    documents: Sequence[int] | None = None,
) -> Scores:
    """Compare sentences of tags. What the truth leaves unknown is neither right nor wrong.

    Errors in one of the `documents` go together, so intervals resample those, if there are enough.
    """
    groups = np.unique(documents or (), return_inverse=True)[1]
    if groups.max(initial=-1) + 1 < _FEWEST_DOCUMENTS:
        groups = np.arange(len(truth))
    shape = min(int(groups.max(initial=0)) + 1, _MOST_GROUPS), 3
    cells: defaultdict[str, list[int]] = defaultdict(list)
    known = agreed = 0
    for true_tags, tags, group in zip(truth, predicted, groups.tolist(), strict=True):
        known += sum(tag != UNKNOWN for tag in true_tags)
        agreed += sum(a == b != UNKNOWN for a, b in zip(true_tags, tags, strict=True))
        wanted, given = _units(true_tags, true_tags, scheme), _units(tags, true_tags, scheme)
        for cell, spans in enumerate((wanted & given, given, wanted), group % _MOST_GROUPS * 3):
            for span in spans:
                cells[span.label].append(cell)
    labels = {
        label: Counts.of(np.bincount(cells[label], minlength=3 * shape[0]).reshape(shape))
        for label in sorted(cells)
    }
    total = Counts.of(sum((one.parts for one in labels.values()), np.zeros(shape, np.int64)))
    return Scores(**vars(total), accuracy=agreed / max(known, 1), mode=MODES[scheme], labels=labels)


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
