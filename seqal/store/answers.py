"""The answers in the log. Each says only what changed, so correcting one word leaves the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from seqal.corpus import Source
from seqal.labels import LabelBook
from seqal.questions import Answer, Cells
from seqal.tagset import UNKNOWN


@dataclass(frozen=True)
class Logged:
    """An answer, its number, the event that brought it, and the ids of the labels then in force."""

    answer: Answer
    number: int
    event: int
    in_force: tuple[int, ...]


class AnswerLog:
    def __init__(self) -> None:
        self.entries: list[Logged] = []
        self.by_key: dict[str, Logged] = {}
        self._undone: set[int] = set()
        # For each person, how many answers with tags stand.
        self._votes = Counter[str]()
        self._by_sentence: defaultdict[int, list[Logged]] = defaultdict(list)
        self._by_question: defaultdict[str | None, list[Logged]] = defaultdict(list)
        # For a question recalled to a file: how many answers there were then, and what was written.
        self._recalled: dict[tuple[str | int, str | None], tuple[int, Cells]] = {}

    def append(self, answer: Answer, event: int, in_force: tuple[int, ...]) -> None:
        self.entries.append(Logged(answer, len(self.entries), event, in_force))
        self._by_sentence[answer.sentence].append(self.entries[-1])
        self._by_question[answer.question].append(self.entries[-1])
        self._votes[answer.annotator] += bool(answer.marks)
        if answer.key:
            self.by_key[answer.key] = self.entries[-1]

    def undo(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            answer = self.entries[number].answer
            self._votes[answer.annotator] -= bool(answer.marks) and number not in self._undone
            self._undone.add(number)
            # A recalled file may hold the undone tags, and must be able to give them again.
            subject = answer.subject
            self._recalled = {
                key: kept for key, kept in self._recalled.items() if key[0] != subject
            }

    def recalled(self, question: str, file: str, cells: Cells) -> None:
        self._recalled[question, file] = len(self.entries), cells

    @property
    def version(self) -> tuple[int, int]:
        """It changes with each answer and each undo."""
        return len(self.entries), len(self._undone)

    @property
    def voters(self) -> int:
        return len(+self._votes)

    @property
    def sentences(self) -> list[int]:
        return sorted(self._by_sentence)

    def about(
        self,
        sentence: int,
        subject: str | int | None = None,
        annotator: str | None = None,
        with_undone: bool = False,
    ) -> list[Logged]:
        """The answers on a sentence, oldest first: all, or those of one subject or person."""
        if isinstance(subject, str):
            entries = self._by_question.get(subject, ())
        else:
            entries = self._by_sentence.get(sentence, ())
        return [
            entry
            for entry in entries
            if (with_undone or entry.number not in self._undone)
            and entry.answer.sentence == sentence
            and (subject is None or subject == entry.answer.subject)
            and annotator in (None, entry.answer.annotator)
        ]

    def last_seen_in(self, file: str, subject: str | int, versions: list[Logged]) -> Cells | None:
        """What a file held for a subject, when it was last written or imported."""
        since, cells = self._recalled.get((subject, file), (0, None))
        imports = (one.answer for one in reversed(versions) if one.number >= since)
        return next((answer.cells for answer in imports if answer.file == file), cells)

    @property
    def live(self) -> list[Logged]:
        """The answers that are not undone, oldest first."""
        return [entry for entry in self.entries if entry.number not in self._undone]

    def last_import(self, annotator: str | None) -> list[Logged]:
        """The latest answers, not undone, that came in together."""
        live = [entry for entry in self.live if annotator in (None, entry.answer.annotator)]
        return [entry for entry in live if entry.event == live[-1].event]


def still_said(entries: list[Logged], source: Source, labels: LabelBook) -> list[list[str]]:
    """Each answer's tags, less the words that its own author has since changed or taken back."""
    rows = []
    later: defaultdict[tuple[str | int, str], list[Answer]] = defaultdict(list)
    for answer in (entry.answer for entry in reversed(entries)):
        rows.append(answer.tags(source, labels.scheme, labels.name_now))
        corrections = later[answer.subject, answer.annotator]
        for word in (word for one in corrections for word in one.words(source)):
            rows[-1][word] = UNKNOWN
        corrections.append(answer)
    return rows[::-1]
