"""The state of a project: what its log adds up to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Corpus
from seqal.labels import Label, LabelBook
from seqal.questions import Answer, Kind, Mark, Question
from seqal.store.database import EventKind, Transaction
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


@dataclass(frozen=True)
class Logged:
    """An answer, the event that brought it, and the ids of the labels then in force."""

    answer: Answer
    event: int
    in_force: tuple[int, ...]


class History:
    def __init__(self) -> None:
        self.last_event = 0
        self.labels = LabelBook("spans")
        self.pool_parts: list[Corpus] = []
        self.test: TaggedCorpus | None = None
        self.rounds = 0
        self.asked: dict[str, Asked] = {}
        self.released: set[str] = set()
        self.scores: list[dict[str, Any]] = []
        # Every answer ever given, oldest first. Its position is its number.
        self.log: list[Logged] = []
        self.undone: set[int] = set()
        # The numbers of the answers not undone, by subject and annotator. The last one stands.
        self._versions: dict[str | int, dict[str, list[int]]] = {}
        self._asked_before_new_label = 0

    def catch_up(self, transaction: Transaction) -> None:
        for event, kind, body in transaction.events_after(self.last_event):
            self._apply(event, kind, body, transaction)
            self.last_event = event

    @cached_property
    def pool(self) -> Corpus:
        return Corpus.join(self.pool_parts)

    @cached_property
    def annotations(self) -> Annotations:
        unseen = {ids: self._unseen(ids) for ids in {entry.in_force for entry in self.log}}
        answers = (
            (entry.answer.sentence, self.tags_of(entry.answer), unseen[entry.in_force])
            for entry in (self.log[number] for number in self.standing())
        )
        return Annotations.from_answers(self.pool, self.labels.tagset, answers)

    def standing(self) -> list[int]:
        """The numbers of the answers that are neither replaced nor undone, oldest first."""
        by_subject = self._versions.values()
        return sorted(kept[-1] for by_name in by_subject for kept in by_name.values() if kept)

    def versions(self, subject: str | int, annotator: str | None = None) -> list[int]:
        """The numbers of the answers not undone on a subject, by one annotator or by any."""
        by_name = self._versions.get(subject, {})
        return sorted(
            n for name, kept in by_name.items() if annotator in (None, name) for n in kept
        )

    def latest(self, subject: str | int) -> Answer | None:
        numbers = self.versions(subject)
        return self.log[numbers[-1]].answer if numbers else None

    def tags_of(self, answer: Answer) -> list[str]:
        source = self.pool.source(answer.sentence)
        return answer.tags(source, self.labels.scheme, self.labels.name_now)

    def question(self, question_id: str) -> Question:
        asked, answer = self.asked[question_id], self.latest(question_id)
        tokens = self.pool.sentence(asked.sentence)
        before, after = [UNKNOWN] * asked.start, [UNKNOWN] * (len(tokens) - asked.end)
        fields: dict[str, Any] = vars(asked) | {"suggested": [*before, *asked.suggested, *after]}
        return Question(**fields, tokens=tokens, tags=self.tags_of(answer) if answer else None)

    def waiting(self) -> Iterator[Asked]:
        """The questions, not released, that still have words to answer."""
        for asked in self.asked.values():
            unanswered = asked.kind == "second-look" and self.latest(asked.id) is None
            unfinished = unanswered or not self.annotations.known[self.words_of(asked)].all()
            if unfinished and asked.id not in self.released:
                yield asked

    def words_of(self, asked: Asked) -> slice:
        first = int(self.pool.sentence_bounds[asked.sentence])
        return slice(first + asked.start, first + asked.end)

    def askable(self, kind: Kind) -> NDArray[np.bool_]:
        """The words that a new question of this kind may cover."""
        if kind == "label":
            askable, questions = ~self.annotations.known, list(self.asked.values())
        else:
            askable = self.annotations.eras > 0
            questions = list(self.asked.values())[self._asked_before_new_label :]
        for asked in questions:
            if asked.id not in self.released:
                askable[self.words_of(asked)] = False
        return askable

    def all_askable(self, plan: list[Asked]) -> bool:
        askable = {kind: self.askable(kind) for kind in {asked.kind for asked in plan}}
        return all(askable[asked.kind][self.words_of(asked)].all() for asked in plan)

    def numbered(self, plan: list[Asked], annotator: str | None) -> list[Asked]:
        """Planned questions, with the next ids."""
        numbers = enumerate(plan, len(self.asked) + 1)
        return [replace(asked, id=f"q{number}", annotator=annotator) for number, asked in numbers]

    def last_import(self, annotator: str | None) -> list[int]:
        """The numbers of the latest answers, not undone, that came in together."""
        events = {
            number: entry.event
            for number, entry in enumerate(self.log)
            if number not in self.undone and annotator in (None, entry.answer.annotator)
        }
        latest = max(events.values(), default=None)
        return [number for number, event in events.items() if event == latest]

    @property
    def label_just_added(self) -> bool:
        """Whether nothing has been asked since the last label was added."""
        return self._asked_before_new_label == len(self.asked)

    def _unseen(self, in_force: tuple[int, ...]) -> tuple[str, ...]:
        seen = {self.labels.name_now(number) for number in in_force}
        return tuple(name for name in self.labels.in_force if name not in seen)

    def _apply(self, event: int, kind: EventKind, body: Any, transaction: Transaction) -> None:
        if kind in ("labels", "pool", "answers", "undo"):
            vars(self).pop("annotations", None)
        match kind:
            case "labels":
                entries = (Label(**entry) for entry in body["entries"])
                labels = LabelBook(
                    body["scheme"],
                    tuple(replace(e, former_names=tuple(e.former_names)) for e in entries),
                )
                if len(labels.in_force) > len(self.labels.in_force):
                    self._asked_before_new_label = len(self.asked)
                self.labels = labels
            case "pool":
                self.pool_parts.append(transaction.get_text(body["text"]))
                vars(self).pop("pool", None)
            case "test":
                corpus = transaction.get_text(body["text"])
                self.test = TaggedCorpus(corpus, tuple(body["tags"]), self.labels.scheme)
            case "round":
                self.rounds += 1
                self.asked |= {asked["id"]: Asked(**asked) for asked in body["questions"]}
            case "answers":
                in_force = tuple(body["in_force"])
                for fields in body["answers"]:
                    marks = tuple(Mark(*mark) for mark in fields["marks"])
                    answer = Answer(**fields | {"marks": marks})
                    self._versions_of(answer).append(len(self.log))
                    self.log.append(Logged(answer, event, in_force))
            case "undo":
                self.undone.update(body["answers"])
                for number in body["answers"]:
                    self._versions_of(self.log[number].answer).remove(number)
            case "release":
                self.released.update(body["questions"])
            case "scores":
                self.scores.append(body)

    def _versions_of(self, answer: Answer) -> list[int]:
        return self._versions.setdefault(answer.subject, {}).setdefault(answer.annotator, [])
