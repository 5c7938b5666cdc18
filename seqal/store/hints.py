"""What is said short of a person's tags: machines' labels, and answers of yes or no."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Indices
from seqal.labels import LabelBook
from seqal.questions import Answer

# Until it is checked, a labeler counts as having agreed so many times out of so many.
_PRIOR_AGREED, _PRIOR_CHECKED = 3, 4
# The weight left to each tag that a labeler did not give: a share of its odds of being wrong.
_OTHER_TAGS_SHARE = 0.25
_OTHER_TAGS_RANGE = 0.02, 0.9


@dataclass(frozen=True, eq=False)
class MachineLabel:
    """`answer` has no marks if the labeler abstained. `signals` are for the difference classifier.

    One that is a `check` was also put to a person, and only measures the labeler.
    """

    answer: Answer
    start: int
    end: int
    signals: list[float]
    check: bool


@dataclass(frozen=True)
class Guess:
    """A machine's label under today's names: words of the pool, and their tags' numbers."""

    logged: MachineLabel
    words: Indices
    tags: Indices

    @classmethod
    def of(cls, logged: MachineLabel, blank: Annotations, labels: LabelBook) -> "Guess":
        pool, answer = blank.corpus, logged.answer
        tags = answer.tags(pool.source(answer.sentence), labels.scheme, labels.name_now)
        numbers = np.array([labels.tagset.index.get(tag, -1) for tag in tags])
        said = np.flatnonzero(numbers >= 0)
        return cls(logged, pool.sentence_bounds[answer.sentence] + said, numbers[said])

    def agrees(self, people: Annotations) -> bool | None:
        """None until people have answered most of its words."""
        known = people.known[self.words]
        if 2 * known.sum() <= len(known):
            return None
        return bool((people.tags[self.words] == self.tags)[known].all())


@dataclass
class Record:
    """How a labeler has done. `checked` counts its labels that people have answered too."""

    asked: int = 0
    abstained: int = 0
    checked: int = 0
    agreed: int = 0

    @property
    def reliability(self) -> float:
        return (self.agreed + _PRIOR_AGREED) / (self.checked + _PRIOR_CHECKED)


def records_of(guesses: Iterable[Guess], people: Annotations) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for guess in guesses:
        record, agrees = (
            records.setdefault(guess.logged.answer.annotator, Record()),
            guess.agrees(people),
        )
        record.asked += 1
        record.abstained += not len(guess.words)
        record.checked += agrees is not None
        record.agreed += bool(agrees)
    return records


def with_guesses(people: Annotations, guesses: list[Guess]) -> Annotations:
    """A machine's tag is only likelier than the others, so it weighs less than a person's."""
    used = [guess for guess in guesses if not guess.logged.check]
    if not used:
        return people
    odds = {name: 1 / one.reliability - 1 for name, one in records_of(guesses, people).items()}
    others = np.clip(
        [_OTHER_TAGS_SHARE * odds[one.logged.answer.annotator] for one in used], *_OTHER_TAGS_RANGE
    )
    words, tags = np.hstack([(one.words, one.tags) for one in used])
    weights = np.repeat(others, [len(one.words) for one in used])[:, None].repeat(
        len(people.tagset), 1
    )
    weights[np.arange(len(tags)), tags] = 1
    return people.with_soft(words, weights)


def with_verdicts(
    annotations: Annotations, verdicts: Iterable[tuple[slice, NDArray[np.bool_], bool]]
) -> Annotations:
    """From (words, labels asked about, yes), oldest first. In a conflict, the later holds."""
    tagset, spans = annotations.tagset, dict(annotations.spans)
    anything = np.append(np.ones(len(tagset.labels), bool), tagset.scheme == "spans")
    for words, labels, is_yes in verdicts:
        said = anything & (np.append(labels, False) == is_yes)
        left = spans.get((words.start, words.stop), anything) & said
        if said.any():
            spans[words.start, words.stop] = left if left.any() else said
    limited, rows = [], []
    for (start, end), possible in spans.items():
        if end - start == 1 or not possible[-1]:
            limited.append(np.arange(start, end))
            rows.append(tagset.inside(possible[:-1], end - start))
            rows[-1][:, 0] += possible[-1]
    hinted = (
        annotations.with_soft(np.concatenate(limited), np.vstack(rows)) if rows else annotations
    )
    return replace(hinted, spans=spans) if spans else hinted
