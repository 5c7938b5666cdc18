"""The state of a project: what its log adds up to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations, combine
from seqal.corpus import Corpus, Indices
from seqal.labels import Label, LabelBook
from seqal.questions import SECOND_KINDS, Answer, Kind, Mark, Question
from seqal.store.answers import AnswerLog, Logged, still_said
from seqal.store.checkpoints import Checkpoint
from seqal.store.database import EventKind, Transaction
from seqal.store.hints import Guess, MachineLabel, with_guesses, with_verdicts
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

# The metadata field that names the machine which wrote a document.
SYNTHETIC = "synthetic"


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
    def about(cls, pool: Corpus, first: int, words: int, kind: Kind) -> "Asked":
        """A question with no suggestion, on so many words of the pool from the `first`."""
        sentence = int(pool.sentence_of_word[first])
        start = int(first - pool.sentence_bounds[sentence])
        return cls(sentence, start, start + int(words), [UNKNOWN] * words, kind)


class History:
    def __init__(self) -> None:
        self.last_event = 0
        self.labels = LabelBook("spans")
        self.pool_parts: list[Corpus] = []
        # The language whose rules split the first pool, if it was raw text.
        self.split_by: str | None = None
        # For each sentence that was added again with other word bounds, those that it stands for.
        self.copies: dict[int, range] = {}
        self._first_labels: LabelBook | None = None
        self._held_out: dict[str, TaggedCorpus] = {}
        self.is_warm = False
        self.rounds = 0
        self.asked: dict[str, Asked] = {}
        self.released: set[str] = set()
        self.scores: list[dict[str, Any]] = []
        self.checkpoints: list[Checkpoint] = []
        # The sentences of the documents that are kept from all training.
        self.holdout: Indices = np.zeros(0, np.int64)
        self.answers = AnswerLog()
        # The labels that each question's suggestion was spelt in: when asked, and when recalled.
        self._spelt_in: dict[str, list[LabelBook]] = {}
        self._asked_before_new_label = 0
        # The questions that were asked on the page, which may hand them to someone else.
        self.on_page: list[str] = []
        self._machine_labels: list[MachineLabel] = []
        self._guesses: list[Guess] = []
        self._label_sets: dict[tuple[int, ...], None] = {}
        self._settled: Annotations | None = None
        self._unsettled: set[int] = set()

    def catch_up(self, transaction: Transaction) -> None:
        for event, kind, body in transaction.events_after(self.last_event):
            self._apply(event, kind, body, transaction)
            self.last_event = event

    @cached_property
    def pool(self) -> Corpus:
        return Corpus.join(self.pool_parts)

    @cached_property
    def annotations(self) -> Annotations:
        """Only the sentences whose answers have changed are worked out again."""
        unseen = {ids: self._unseen(ids) for ids in self._label_sets}
        if self._settled is None:
            eras = tuple(dict.fromkeys([(), *unseen.values()]))
            self._settled = replace(Annotations.empty(self.pool, self.labels.tagset), unseen=eras)
            self._unsettled = set(self.answers.sentences)
        changed, self._unsettled = sorted(self._unsettled), set()
        said = (
            (sentence, tags, unseen[entry.in_force])
            for sentence in changed
            for entries in [self.answers.about(sentence)]
            for entry, tags in zip(entries, self._still_said(sentence, entries), strict=True)
        )
        self._settled = self._settled.without(np.array(changed, np.int64)).with_answers(said)
        return self._settled

    @cached_property
    def trainable(self) -> Annotations:
        """What a final model learns from."""
        hinted = with_verdicts(with_guesses(self.annotations, self.guesses), self._verdicts())
        return hinted.without(self.holdout)

    @property
    def guesses(self) -> list[Guess]:
        new = self._machine_labels[len(self._guesses) :]
        self._guesses += [Guess.of(one, self.annotations, self.labels) for one in new]
        return self._guesses

    @property
    def has_holdout_answers(self) -> bool:
        return bool(self.annotations.known[self.pool.words_of(self.holdout)].any())

    def verdict(self, asked: Asked, annotator: str | None = None) -> bool | None:
        """What most people last said to a yes-no question, or a ruling. Ties go to the latest."""
        answers = [one.answer for one in self.answers.about(asked.sentence, asked.id, annotator)]
        if answers and answers[-1].origin == "adjudicated":
            return answers[-1].verdict
        latest = {one.annotator: (number, one.verdict) for number, one in enumerate(answers)}
        said = [
            verdict for _, verdict in sorted(latest.values(), reverse=True) if verdict is not None
        ]
        return max(said, key=said.count, default=None)

    def _verdicts(self) -> Iterator[tuple[slice, NDArray[np.bool_], bool]]:
        for asked in self.asked.values():
            if asked.kind == "yes-no" and (verdict := self.verdict(asked)) is not None:
                names = {self.labels.name_now(number) for number in asked.options}
                yield (
                    self.words_of(asked),
                    np.array([one in names for one in self.labels.in_force], bool),
                    verdict,
                )

    @cached_property
    def unaudited(self) -> Annotations:
        """What a round's model learns from. The audit is kept from it, to score it on."""
        return self.trainable.without(self.audited)

    @cached_property
    def audited(self) -> Indices:
        audits = (one for one in self.asked.values() if one.kind == "audit")
        kept = (
            one
            for one in audits
            if one.id not in self.released or self.annotations.known[self.words_of(one)].any()
        )
        return np.unique(np.fromiter((one.sentence for one in kept), np.int64))

    @property
    def blind(self) -> Indices:
        """The sentences whose answers must owe nothing to a model."""
        return np.union1d(self.audited, self.holdout)

    @property
    def touched(self) -> Indices:
        """The sentences that have ever had an answer, or that wait for one."""
        waiting = (one.sentence for one in self.asked.values() if one.id not in self.released)
        return np.unique(np.array([*self.answers.sentences, *waiting], np.int64))

    @property
    def synthetic(self) -> Indices:
        """The sentences that a machine wrote."""
        marks = [SYNTHETIC in one.fields for one in self.pool.metadata]
        return np.flatnonzero(np.array(marks, bool)[self.pool.document_of_sentence])

    @property
    def new_and_unseen(self) -> list[str]:
        """The labels added midway that have no example yet."""
        first = self.names_now((self._first_labels or self.labels).in_force).values()
        counts = self.annotations.label_counts.items()
        return [label for label, count in counts if not count and label not in first]

    def names_now(self, labels: Iterable[str]) -> dict[str, str]:
        """What some of the project's first labels are now called. Removed ones are left out."""
        first = (self._first_labels or self.labels).in_force
        names = {label: self.labels.name_now(first[label]) for label in labels if label in first}
        return {label: name for label, name in names.items() if name}

    def held_out(self, kind: str) -> TaggedCorpus | None:
        """The test or dev set, with its tags following the label changes since it was given."""
        tagged, first = self._held_out.get(kind), self._first_labels
        if tagged is None or first is None or first is self.labels:
            return tagged
        now = {tag: self.labels.respell(tag, first) for tag in first.tagset.tags}
        return replace(tagged, tags=tuple(now.get(tag, tag) for tag in tagged.tags))

    def tags_in_force(self, sentence: int, subject: str | None = None) -> list[str]:
        """What all the answers on a sentence add up to, or those to one question."""
        rows = self._still_said(sentence, self.answers.about(sentence, subject))
        start, end = self.pool.sentence_bounds[sentence : sentence + 2]
        return combine(rows, self.labels.tagset) if rows else [UNKNOWN] * (end - start)

    def tags_by_annotator(
        self, sentence: int, subject: str | int, rulings: bool = False
    ) -> dict[str, list[str]]:
        """What each person says of a question or a sentence, with or without their rulings."""
        entries: dict[str, list[Logged]] = {}
        for entry in self.answers.about(sentence, subject):
            if rulings or entry.answer.origin != "adjudicated":
                entries.setdefault(entry.answer.annotator, []).append(entry)
        tagset = self.labels.tagset
        return {
            name: combine(self._still_said(sentence, own), tagset) for name, own in entries.items()
        }

    def is_answered(self, asked: Asked) -> bool:
        return bool(self.answers.about(asked.sentence, asked.id))

    def question(self, question_id: str) -> Question:
        asked = self.asked[question_id]
        fields: dict[str, Any] = vars(asked) | {"suggested": self._suggested(asked, self.labels)}
        tags = self.tags_in_force(asked.sentence, asked.id) if self.is_answered(asked) else None
        del fields["options"]
        if asked.kind == "yes-no":
            fields["verdict"], tags = self.verdict(asked), None
        if asked.kind in SECOND_KINDS:
            others = (
                one for one in self.answers.about(asked.sentence) if one.answer.question != asked.id
            )
            rows = self._still_said(asked.sentence, list(others))
            fields["earlier"] = combine(rows, self.labels.tagset) if rows else None
        return Question(**fields, tokens=self.pool.sentence(asked.sentence), tags=tags)

    def suggestions_shown(self, question_id: str) -> list[list[str]]:
        """Each spelling of a question's suggestion that a file may hold."""
        books = [*self._spelt_in[question_id], self.labels] if question_id else []
        return [self._suggested(self.asked[question_id], book) for book in books]

    def waiting(self) -> Iterator[Asked]:
        """The questions, not released, that still have words to answer."""
        for asked in self.asked.values():
            unanswered = asked.kind in SECOND_KINDS and not self.is_answered(asked)
            unfinished = unanswered or not self.annotations.known[self.words_of(asked)].all()
            if asked.kind == "yes-no":
                unfinished &= self.verdict(asked) is None
            if unfinished and asked.id not in self.released:
                yield asked

    def words_of(self, asked: Asked) -> slice:
        first = int(self.pool.sentence_bounds[asked.sentence])
        return slice(first + asked.start, first + asked.end)

    def askable(self, kind: Kind) -> NDArray[np.bool_]:
        """The words that a new question of this kind may cover."""
        askable, questions = ~self.annotations.known, list(self.asked.values())
        if kind == "second-look":
            askable = self.annotations.eras > 0
            questions = questions[self._asked_before_new_label :]
        elif kind == "review":
            askable[:], questions = True, [one for one in questions if one.kind == kind]
        kept = np.zeros(len(self.pool), bool)
        kept[self.blind if kind in SECOND_KINDS else self.holdout] = True
        askable &= kept[self.pool.sentence_of_word] == (kind == "holdout")
        for asked in questions:
            is_over = asked.kind == "yes-no" and self.verdict(asked) is not None
            if asked.id not in self.released and not is_over:
                askable[self.words_of(asked)] = False
        return askable

    def all_askable(self, plan: list[Asked]) -> bool:
        askable = {kind: self.askable(kind) for kind in {asked.kind for asked in plan}}
        return all(askable[asked.kind][self.words_of(asked)].all() for asked in plan)

    def numbered(self, plan: list[Asked], annotator: str | None) -> list[Asked]:
        """Planned questions, with the next ids."""
        numbers = enumerate(plan, len(self.asked) + 1)
        return [replace(asked, id=f"q{number}", annotator=annotator) for number, asked in numbers]

    @property
    def label_just_added(self) -> bool:
        """Whether nothing has been asked since the last label was added."""
        return self._asked_before_new_label == len(self.asked)

    def _still_said(self, sentence: int, entries: list[Logged]) -> list[list[str]]:
        return still_said(entries, self.pool.source(sentence), self.labels) if entries else []

    def _suggested(self, asked: Asked, labels: LabelBook) -> list[str]:
        start, end = self.pool.sentence_bounds[asked.sentence : asked.sentence + 2]
        then = self._spelt_in[asked.id][0]
        region = [labels.respell(tag, then) for tag in asked.suggested]
        return [UNKNOWN] * asked.start + region + [UNKNOWN] * (end - start - asked.end)

    def _unseen(self, in_force: tuple[int, ...]) -> tuple[str, ...]:
        seen = {self.labels.name_now(number) for number in in_force}
        return tuple(name for name in self.labels.in_force if name not in seen)

    def _apply(self, event: int, kind: EventKind, body: Any, transaction: Transaction) -> None:
        if kind in ("labels", "pool", "answers", "undo"):
            vars(self).pop("annotations", None)
        if kind in ("labels", "pool"):
            self._settled = None
        if kind == "labels" or body.get("forget"):
            self._guesses = []
        if kind not in ("recall", "scores", "checkpoint"):
            for derived in ("trainable", "unaudited", "audited"):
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
                self.pool_parts.append(transaction.get_text(body["text"]))
                vars(self).pop("pool", None)
                self.split_by = body.get("split_by", self.split_by)
                self.copies |= {copy: range(*covers) for copy, *covers in body.get("copies", ())}
            case "test" | "dev":
                corpus = transaction.get_text(body["text"])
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


def _answer_of(fields: dict[str, Any]) -> Answer:
    marks = tuple(Mark(*mark) for mark in fields["marks"])
    return replace(Answer(**fields), marks=marks, withdrawn=tuple(map(tuple, fields["withdrawn"])))
