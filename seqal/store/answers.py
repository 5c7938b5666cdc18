"""The answers in the log, found by sentence, question or key, and which of them are undone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from seqal.corpus import Corpus
from seqal.store.events import Answer, Answered, LogRow


@dataclass(eq=False, slots=True)
class Logged:
    """An answer, its number, the event that brought it, and the ids of the labels then in force.

    `sentence` is the first that it is about. `toggles` has the events that undid and redid it.
    """

    answer: Answer
    number: int
    event: int
    at: str
    in_force: tuple[int, ...]
    sentence: int = 0
    last_sentence: int = 0
    toggles: tuple[int, ...] = ()

    @property
    def subject(self) -> str | int:
        """What it answers: a question or, failing that, a sentence."""
        return self.answer.question or self.sentence

    @property
    def is_live(self) -> bool:
        return not len(self.toggles) % 2

    @property
    def is_ruling(self) -> bool:
        return self.answer.origin == "adjudicated"

    def stood_at(self, event: int) -> bool:
        """Whether it had been given, and was not undone, at this point in the log."""
        return self.event <= event and not sum(one <= event for one in self.toggles) % 2

    def saw(self, earlier: Logged) -> bool:
        """Whether its author gave the earlier answer, or had been shown it."""
        if self.answer.annotator == earlier.answer.annotator:
            return True
        return earlier.stood_at(self.event if self.answer.seen is None else self.answer.seen)


def folded(name: str) -> str:
    """Equal for the ways in which one person may type their name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class AnswerLog:
    def __init__(self) -> None:
        self.entries: list[Logged] = []
        self.by_key: dict[str, Logged] = {}
        # Each undo, oldest first, with the answers that it took back.
        self.undos: list[tuple[LogRow, list[Logged]]] = []
        # The sentences whose answers have changed, until a reader takes them.
        self.changed: set[int] = set()
        self._toggled = 0
        self._placed = 0
        self._by_sentence: defaultdict[int, list[Logged]] = defaultdict(list)
        self._by_question: defaultdict[str | None, list[Logged]] = defaultdict(list)

    def append(self, row: LogRow, event: Answered) -> None:
        for answer in event.answers:
            entry = Logged(answer, len(self.entries), row.number, row.at, event.in_force)
            self.entries.append(entry)
            self._by_question[answer.question].append(entry)
            if answer.key:
                self.by_key[answer.key] = entry

    def set_live(self, row: LogRow, numbers: Iterable[int], is_live: bool) -> None:
        entries = [self.entries[n] for n in numbers if self.entries[n].is_live != is_live]
        for entry in entries:
            entry.toggles += (row.number,)
            if entry.number < self._placed:
                self.changed.update(range(entry.sentence, entry.last_sentence + 1))
        self._toggled += 1
        if not is_live:
            self.undos.append((row, entries))

    @property
    def has_unplaced(self) -> bool:
        return self._placed < len(self.entries)

    def place(self, pool: Corpus) -> None:
        """Find the sentences that the new answers' characters are in."""
        new, self._placed = self.entries[self._placed :], len(self.entries)
        ranges = np.array([(one.answer.start, one.answer.end - 1) for one in new])
        shifts = pool.text_bounds[pool.document_bounds[[one.answer.document for one in new]]]
        found = pool.text_bounds.searchsorted(ranges + shifts[:, None], "right") - 1
        for entry, (first, last) in zip(new, found.tolist(), strict=True):
            entry.sentence, entry.last_sentence = first, last
            for sentence in range(first, last + 1):
                self._by_sentence[sentence].append(entry)
                self.changed.add(sentence)

    @property
    def version(self) -> tuple[int, int]:
        """It changes with each answer, undo and redo."""
        return len(self.entries), self._toggled

    @property
    def sentences(self) -> list[int]:
        """Those that have ever had an answer."""
        return sorted(self._by_sentence)

    @property
    def live(self) -> list[Logged]:
        """The answers that are not undone, oldest first."""
        return [entry for entry in self.entries if entry.is_live]

    def ever_on(self, sentence: int) -> list[Logged]:
        """All the answers on a sentence, oldest first, with those that are undone."""
        return self._by_sentence.get(sentence, [])

    def on(self, sentence: int) -> list[Logged]:
        return [entry for entry in self.ever_on(sentence) if entry.is_live]

    def to(self, subject: str | int, annotator: str | None = None) -> list[Logged]:
        """The answers to a question, or those to a sentence that name none, oldest first."""
        if isinstance(subject, str):
            entries = self._by_question.get(subject, [])
        else:
            entries = [one for one in self.ever_on(subject) if one.answer.question is None]
        return [one for one in entries if one.is_live and annotator in (None, one.answer.annotator)]
