"""Replaying a project's log, event by event."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqal.annotations import Annotations
from seqal.corpus import Corpus, Indices
from seqal.labels import Label, LabelBook
from seqal.questions import Answer, Kind, Mark
from seqal.store.answers import AnswerLog
from seqal.store.checkpoints import Checkpoint
from seqal.store.database import EventKind, Transaction
from seqal.store.hints import Guess, MachineLabel
from seqal.store.texts import Row, StoredCorpus
from seqal.store.views import Bookmark
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN


@dataclass(frozen=True)
class Asked:
    """A question as the log keeps it. `suggested` covers the region alone."""

    sentence: int
    start: int
    end: int
    suggested: list[str]
    kind: Kind
    id: str = ""
    annotator: str | None = None
    # For a yes-no question: what the words may be, and the ids of the labels under that.
    node: str = ""
    options: list[int] = field(default_factory=list)

    @property
    def place(self) -> tuple[int, int]:
        return self.sentence, self.start

    @classmethod
    def about(cls, pool: Corpus, first: int, words: int, kind: Kind) -> Asked:
        """A question with no suggestion, on so many words of the pool from the `first`."""
        sentence = int(pool.sentence_of_word[first])
        start = int(first - pool.sentence_bounds[sentence])
        return cls(sentence, start, start + int(words), [UNKNOWN] * words, kind)


class Replay:
    """An event also clears what `History` has worked out from the state that it changes."""

    def __init__(self) -> None:
        self.last_event = 0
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
        self.released: set[str] = set()
        self.scores: list[dict[str, Any]] = []
        self.checkpoints: list[Checkpoint] = []
        self.bookmark = Bookmark()
        # The sentences of the documents that are kept from all training.
        self.holdout: Indices = np.zeros(0, np.int64)
        self.answers = AnswerLog()
        # The labels that each question's suggestion was spelt in: when asked, and when recalled.
        self._spelt_in: dict[str, list[LabelBook]] = {}
        self._asked_before_new_label = 0
        # The questions that were asked on the page, which may hand them to someone else.
        self.on_page: list[str] = []
        self._machine_labels: list[MachineLabel] = []
        self._guesses: dict[object, Guess] = {}
        self._guessed = 0
        self._label_sets: dict[tuple[int, ...], None] = {}
        self._settled: Annotations | None = None
        self._unsettled: set[int] = set()

    def catch_up(self, transaction: Transaction) -> None:
        for event, kind, body in transaction.events_after(self.last_event):
            self._apply(event, kind, body, transaction)
            self.last_event = event

    @cached_property
    def pool(self) -> Corpus:
        return StoredCorpus.of(self._texts)

    @property
    def pool_parts(self) -> Iterator[Corpus]:
        """The texts that were added, in order."""
        if len(self._texts) == 1:
            return iter([self.pool])
        return (StoredCorpus.of([text]) for text in self._texts)

    def _apply(self, event: int, kind: EventKind, body: Any, transaction: Transaction) -> None:
        if kind in ("labels", "pool", "answers", "undo"):
            vars(self).pop("annotations", None)
        if kind in ("labels", "pool"):
            self._settled = None
        if kind == "labels" or body.get("forget"):
            self._guesses, self._guessed = {}, 0
        if kind not in ("recall", "scores", "checkpoint", "bookmark"):
            for derived in ("trainable", "unaudited", "audited", "touched"):
                vars(self).pop(derived, None)
        match kind:
            case "labels":
                entries = (Label(**entry) for entry in body["entries"])
                labels = LabelBook(
                    body["scheme"],
                    tuple(replace(e, former_names=tuple(e.former_names)) for e in entries),
                )
                if len(labels.in_force) > len(self.labels.in_force):
                    self._asked_before_new_label = len(self.asked)
                if len(labels.in_force) != len(self.labels.in_force):
                    self.scores = []  # They were scores for another task.
                self.labels, self._first_labels = labels, self._first_labels or labels
            case "warm start":
                self.is_warm = True
            case "pool":
                self._texts.append(transaction.get_text(body["text"]))
                vars(self).pop("pool", None)
                self.split_by = body.get("split_by", self.split_by)
                self.copies |= {copy: range(*covers) for copy, *covers in body.get("copies", ())}
            case "test" | "dev":
                corpus = StoredCorpus.of([transaction.get_text(body["text"])])
                self._held_out[kind] = TaggedCorpus(corpus, tuple(body["tags"]), self.labels.scheme)
            case "round":
                self.rounds += "via" not in body
                if body.get("via") == "page":
                    self.on_page += [asked["id"] for asked in body["questions"]]
                self.asked |= {asked["id"]: Asked(**asked) for asked in body["questions"]}
                self._spelt_in |= {asked["id"]: [self.labels] for asked in body["questions"]}
            case "recall":
                for question, cells in body["cells"].items():
                    self.answers.recalled(question, body["file"], cells)
                    self._spelt_in[question].append(self.labels)
            case "answers":
                for fields in body["answers"]:
                    answer = _answer_of(fields)
                    self.answers.append(answer, event, tuple(body["in_force"]))
                    self._unsettled.add(answer.sentence)
                self._label_sets[tuple(body["in_force"])] = None
            case "undo":
                self.answers.undo(body["answers"])
                self._unsettled |= {
                    self.answers.entries[n].answer.sentence for n in body["answers"]
                }
            case "release":
                self.released.update(body["questions"])
            case "scores":
                self.scores.append(body)
            case "machine labels":
                self.synthetic = np.union1d(
                    self.synthetic, np.array(body.get("written", ()), np.int64)
                )
                self._machine_labels = [
                    *(
                        one
                        for one in self._machine_labels
                        if one.answer.annotator != body.get("forget")
                    ),
                    *(
                        MachineLabel(**one | {"answer": _answer_of(one["answer"])})
                        for one in body["labels"]
                    ),
                ]
            case "holdout":
                self.holdout = np.union1d(self.holdout, body["sentences"])
            case "checkpoint":
                self.checkpoints.append(Checkpoint(**body))
            case "bookmark":
                self.bookmark = Bookmark(**body)


def _answer_of(fields: dict[str, Any]) -> Answer:
    marks = tuple(Mark(*mark) for mark in fields["marks"])
    fields = fields | {"marks": marks, "withdrawn": tuple(map(tuple, fields["withdrawn"]))}
    return Answer(**fields)
