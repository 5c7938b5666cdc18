"""What is said short of a person's tags: machines' labels, and answers of yes or no."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Corpus, Indices
from seqal.labels import LabelBook
from seqal.store.marks import Mark, SentenceText
from seqal.tagset import label_of

# Until it is checked, a labeler counts as having agreed so many times out of so many.
_PRIOR_AGREED, _PRIOR_CHECKED = 3, 4
# The least and most weight left to a tag that a labeler did not give.
_OTHER_TAGS_RANGE = 0.02, 0.9


@dataclass(frozen=True, eq=False)
class MachineLabel:
    """What a labeler said of the words `start` to `end`. It has no `marks` if it abstained.

    One that is a `check` teaches nothing: it only measures the labeler, if a person answers there.
    """

    labeler: str
    sentence: int
    start: int
    end: int
    marks: tuple[Mark, ...]
    check: bool
    # How many labels the project had ever had.
    labels: int

    @property
    def key(self) -> tuple[str, int, int, int]:
        return self.labeler, self.sentence, self.start, self.end


@dataclass(frozen=True)
class Guess:
    """A machine's label under today's names: words of the pool, and their tags' numbers."""

    logged: MachineLabel
    words: Indices
    tags: Indices

    @classmethod
    def of(cls, logged: MachineLabel, pool: Corpus, labels: LabelBook) -> Guess:
        said = SentenceText.of(pool, logged.sentence).tags(logged.marks, labels)
        words, tags = (np.fromiter(part, np.int64) for part in (said, said.values()))
        return cls(logged, pool.sentence_bounds[logged.sentence] + words, tags)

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
            records.setdefault(guess.logged.labeler, Record()),
            guess.agrees(people),
        )
        record.asked += 1
        record.abstained += not len(guess.words)
        record.checked += agrees is not None
        record.agreed += bool(agrees)
    return records


def with_guesses(people: Annotations, guesses: list[Guess], book: LabelBook) -> Annotations:
    """A machine's tag is only likelier than the others, so it weighs less than a person's."""
    hinted, tagset = people, people.tagset
    ids = np.array(
        [book.in_force.get(label_of(tag, tagset.scheme) or "", -1) for tag in tagset.tags]
    )
    for name in dict.fromkeys(one.logged.labeler for one in guesses):
        own = [one for one in reversed(guesses) if one.logged.labeler == name]
        if used := [one for one in own if not one.logged.check]:
            words, tags, known_labels = _latest(used)
            weights = _likelihoods(own, people)[tags]
            # It says nothing against a label that came later.
            weights[ids >= known_labels[:, None]] = _OTHER_TAGS_RANGE[1]
            hinted = hinted.with_soft(words, weights)
    return hinted


def _latest(guesses: list[Guess]) -> Indices:
    """(3, words): each word once, with its first tag here and the number of labels at that time."""
    rows = np.hstack(
        [(one.words, one.tags, np.full_like(one.tags, one.logged.labels)) for one in guesses]
    )
    return rows[:, np.unique(rows[0], return_index=True)[1]]


def _likelihoods(guesses: list[Guess], people: Annotations) -> NDArray[np.float32]:
    """[given, true]: how likely the labeler is to give a tag, against when that tag is true."""
    words, tags, _ = _latest(guesses)
    size, known = len(people.tagset), people.known[words]
    counts = _PRIOR_AGREED * np.eye(size) + (_PRIOR_CHECKED - _PRIOR_AGREED) / size
    np.add.at(counts, (tags[known], people.tags[words[known]]), 1)
    chances = counts / counts.sum(0)
    ratios = (chances / chances.diagonal()[:, None]).clip(*_OTHER_TAGS_RANGE)
    return np.asarray(np.maximum(ratios, np.eye(size)), np.float32)


def with_verdicts(
    annotations: Annotations, verdicts: Iterable[tuple[slice, list[int], bool]], book: LabelBook
) -> Annotations:
    """From (words, ids of the labels asked about, yes), oldest first. The later wins a conflict.

    What is left is worked out by id, so that it follows later merges and removals.
    """
    tagset, left = annotations.tagset, dict[tuple[int, int], set[int | None]]()
    anything: set[int | None] = {*range(len(book.entries)), *[None] * (tagset.scheme == "spans")}
    for words, options, is_yes in verdicts:
        said = anything.intersection(options) if is_yes else anything.difference(options)
        left[words.start, words.stop] = (left.get((words.start, words.stop), said) & said) or said
    spans, limited, rows = {}, [], []
    for (start, end), numbers in left.items():
        names = {None if number is None else book.name_now(number) for number in numbers}
        possible = np.array(
            [*(one in names for one in tagset.labels), None in names and None in anything]
        )
        if possible.any():
            spans[start, end] = possible
        if possible.any() and (end - start == 1 or not possible[-1]):
            limited.append(np.arange(start, end))
            rows.append(tagset.inside(possible[:-1], end - start))
            rows[-1][:, 0] += possible[-1]
    hinted = (
        annotations.with_soft(np.concatenate(limited), np.vstack(rows)) if rows else annotations
    )
    return replace(hinted, spans=spans) if spans else hinted
