"""Replaying a project's log, event by event."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from seqal.corpus import Corpus, Indices
from seqal.labels import LabelBook
from seqal.questions import DEFAULT_ANNOTATOR
from seqal.store import events
from seqal.store.answers import AnswerLog, folded
from seqal.store.checkpoints import Checkpoint
from seqal.store.database import Transaction
from seqal.store.events import Asked, LogRow, storable
from seqal.store.hints import MachineLabel
from seqal.store.texts import Row, StoredCorpus
from seqal.store.views import Bookmark
from seqal.tagged import TaggedCorpus


class Replay:
    """The facts in the log, with nothing worked out from them."""

    def __init__(self) -> None:
        self.last_event = 0
        self.project_id = ""
        # Whether the project's answers were already aggregated in an older format.
        self.was_aggregated = False
        self.labels = LabelBook("spans")
        self._texts: list[Row] = []
        # The language whose rules split the first pool, if it was raw text.
        self.split_by: str | None = None
        # For each sentence that was added again with other word bounds, those that it stands for.
        self.copies: dict[int, range] = {}
        # The sentences that a machine wrote.
        self.synthetic: Indices = np.zeros(0, np.int64)
        self._first_labels: LabelBook | None = None
        self._held_out: dict[str, TaggedCorpus] = {}
        self.is_warm = False
        self.rounds = 0
        self.asked: dict[str, Asked] = {}
        # The event in which each question was asked, and the labels that it was spelt in.
        self.asked_at: dict[str, tuple[int, LabelBook]] = {}
        # By event: the questions that were written out again, and the labels at that time.
        self.recalls: dict[int, tuple[events.Recalled, LabelBook]] = {}
        self.released: set[str] = set()
        # The questions that were asked on the page, which may hand them to someone else.
        self.on_page: list[str] = []
        # The questions whose answers are rulings.
        self.for_ruling: set[str] = set()
        # The yes-no questions, grouped by the words and the labels that they are about.
        self._yes_no: dict[tuple[int, ...], list[str]] = {}
        self.scores: list[events.Scored] = []
        self.checkpoints: list[Checkpoint] = []
        self.bookmark = Bookmark()
        # The sentences of the documents that are kept from all training.
        self.holdout: Indices = np.zeros(0, np.int64)
        self.answers = AnswerLog()
        self._people = {DEFAULT_ANNOTATOR: DEFAULT_ANNOTATOR}
        self._asked_before_new_label = 0
        self._machine_labels: list[MachineLabel] = []
        self._label_sets: dict[tuple[int, ...], None] = {}

    def catch_up(self, transaction: Transaction) -> None:
        for row in transaction.events_after(self.last_event):
            self._apply(row, transaction)
            self.last_event = row.number
        if self.answers.has_unplaced:
            self.answers.place(self.pool)

    @cached_property
    def pool(self) -> Corpus:
        return StoredCorpus.of(self._texts)

    @property
    def pool_parts(self) -> Iterator[Corpus]:
        """The texts that were added, in order."""
        if len(self._texts) == 1:
            return iter([self.pool])
        return (StoredCorpus.of([text]) for text in self._texts)

    def person(self, name: str, others: Iterable[str] = ()) -> str:
        """A name as the log, or else `others`, first spelt it: `Ana` and `ana` are one person."""
        tidy = " ".join(storable(name).split())
        key = folded(tidy)
        return self._people.get(key) or next((one for one in others if folded(one) == key), tidy)

    def _apply(self, row: LogRow, transaction: Transaction) -> None:
        match event := row.event:
            case events.Answered():
                self.answers.append(row, event)
                self._label_sets[event.in_force] = None
                self._meet([answer.annotator for answer in event.answers])
            case events.QuestionsAsked():
                self._take_questions(row.number, event)
            case events.Undone() | events.Redone():
                self.answers.set_live(row, event.answers, isinstance(event, events.Redone))
            case events.Created():
                self.project_id = event.id
            case events.Migrated():
                self.project_id, self.was_aggregated = event.id, event.was_aggregated
            case LabelBook():
                if len(event.in_force) > len(self.labels.in_force):
                    self._asked_before_new_label = len(self.asked)
                if len(event.in_force) != len(self.labels.in_force):
                    self.scores = []  # They were scores for another task.
                self.labels, self._first_labels = event, self._first_labels or event
            case events.WarmStarted():
                self.is_warm = True
            case events.TextAdded():
                self._texts.append(transaction.get_text(event.text))
                vars(self).pop("pool", None)
                self.split_by = event.split_by or self.split_by
                self.copies |= {copy: range(first, end) for copy, first, end in event.copies}
            case events.ScoringSetAdded():
                corpus = StoredCorpus.of([transaction.get_text(event.text)])
                self._held_out[event.role] = TaggedCorpus(corpus, event.tags, self.labels.scheme)
            case events.Recalled():
                self.recalls[row.number] = event, self.labels
            case events.Released():
                self.released.update(event.questions)
            case events.Scored():
                self.scores.append(event)
            case events.MachinesLabelled():
                self.synthetic = np.union1d(self.synthetic, np.array(event.written, np.int64))
                self._machine_labels += event.labels
            case events.MachineForgotten():
                kept = (one for one in self._machine_labels if one.labeler != event.labeler)
                self._machine_labels = list(kept)
            case events.HeldOut():
                self.holdout = np.union1d(self.holdout, event.sentences)
            case Checkpoint():
                self.checkpoints.append(event)
            case Bookmark():
                self.bookmark = event

    def _take_questions(self, number: int, event: events.QuestionsAsked) -> None:
        names = [asked.id for asked in event.questions]
        self.asked.update(zip(names, event.questions, strict=True))
        self.asked_at.update(dict.fromkeys(names, (number, self.labels)))
        self.rounds += event.via is None
        if event.via == "page":
            self.on_page += names
        if event.via == "disputes":
            self.for_ruling.update(names)
        for asked in event.questions:
            if asked.kind == "yes-no":
                self._yes_no.setdefault(yes_no_key(asked), []).append(asked.id)
        self._meet([asked.annotator for asked in event.questions if asked.annotator])

    def _meet(self, names: list[str]) -> None:
        for name in dict.fromkeys(names):
            self._people.setdefault(folded(name), name)


def yes_no_key(asked: Asked) -> tuple[int, ...]:
    """Equal for yes-no questions that ask the same of the same words."""
    return asked.sentence, asked.start, asked.end, *asked.options
