"""What a project's log adds up to: annotations, questions, and what may still be asked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations, combine
from seqal.corpus import Indices
from seqal.labels import LabelBook
from seqal.questions import SECOND_KINDS, Kind, Question
from seqal.store.answers import Logged, still_said
from seqal.store.hints import Guess, with_guesses, with_verdicts
from seqal.store.replay import Asked, Replay
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN


class History(Replay):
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
            for entry, tags in self.said_about(sentence)
        )
        self._settled = self._settled.without(np.array(changed, np.int64)).with_answers(said)
        return self._settled

    @cached_property
    def trainable(self) -> Annotations:
        """What a final model learns from."""
        hinted = with_guesses(self.annotations, self.guesses, self.labels)
        hinted = with_verdicts(hinted, self._verdicts(), self.labels)
        return replace(hinted.without(self.holdout), held_out=self.holdout)

    @property
    def guesses(self) -> list[Guess]:
        """The latest label of each machine on each region."""
        for logged in self._machine_labels[self._guessed :]:
            self._guesses[logged.key] = Guess.of(logged, self.annotations, self.labels)
        self._guessed = len(self._machine_labels)
        return list(self._guesses.values())

    @property
    def machine_taught(self) -> Indices:
        """The sentences on which models learn from a machine."""
        used = (one.logged for one in self.guesses if len(one.words) and not one.logged.check)
        return np.unique(np.fromiter((one.answer.sentence for one in used), np.int64))

    @property
    def has_holdout_answers(self) -> bool:
        return bool(self.annotations.known[self.pool.words_of(self.holdout)].any())

    def verdict(self, asked: Asked, annotator: str | None = None) -> bool | None:
        """What most people last said to a yes-no question, or a ruling. Ties go to the latest."""
        answers = [one.answer for one in self.answers.about(asked.sentence, asked.id, annotator)]
        if rulings := [one for one in answers if one.origin == "adjudicated"]:
            return rulings[-1].verdict
        latest = {one.annotator: (number, one.verdict) for number, one in enumerate(answers)}
        said = [
            verdict for _, verdict in sorted(latest.values(), reverse=True) if verdict is not None
        ]
        return max(said, key=said.count, default=None)

    def _verdicts(self) -> Iterator[tuple[slice, list[int], bool]]:
        for asked in self.asked.values():
            if asked.kind == "yes-no" and (verdict := self.verdict(asked)) is not None:
                yield self.words_of(asked), asked.options, verdict

    @cached_property
    def unaudited(self) -> Annotations:
        """What a round's model learns from. The audit is kept from it, to score it on."""
        return replace(self.trainable.without(self.audited), audited=self.audited)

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

    @cached_property
    def touched(self) -> Indices:
        """The sentences that have ever had an answer or a machine's label, or that wait for one."""
        waiting = (one.sentence for one in self.asked.values() if one.id not in self.released)
        return np.unique(
            np.array([*self.answers.sentences, *waiting, *self.machine_taught], np.int64)
        )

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

    def said_about(self, sentence: int) -> Iterator[tuple[Logged, list[str]]]:
        """Each answer on a sentence, oldest first, with what its author still says."""
        entries = self.answers.about(sentence)
        return zip(entries, self._still_said(sentence, entries), strict=True)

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

    def has_tags(self, asked: Asked) -> bool:
        """Whether the answers to a question leave any word known."""
        entries = self.answers.about(asked.sentence, asked.id)
        if len(entries) == 1 and self.labels.scheme == "spans":
            return bool(entries[0].answer.marks)
        return bool(entries) and set(self.tags_in_force(asked.sentence, asked.id)) != {UNKNOWN}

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
            unfinished = unanswered or not all(
                self.annotations.known[self.words_of(asked)].tolist()
            )
            if asked.kind == "yes-no":
                unfinished &= self.verdict(asked) is None
            if unfinished and asked.id not in self.released:
                yield asked

    def words_of(self, asked: Asked) -> slice:
        first = self.pool.sentence_bounds.item(asked.sentence)
        return slice(first + asked.start, first + asked.end)

    def askable(self, kind: Kind) -> NDArray[np.bool_]:
        """The words that a new question of this kind may cover."""
        askable, questions = ~self.annotations.known, list(self.asked.values())
        if kind == "second-look":
            askable = self.annotations.eras > 0
            questions = questions[self._asked_before_new_label :]
        elif kind == "review":
            askable[:], questions = True, [one for one in questions if one.kind == kind]
        kept = self.pool.words_of(self.blind if kind in SECOND_KINDS else self.holdout)
        if kind == "holdout":
            kept, askable = kept[askable[kept]], np.zeros_like(askable)
        askable[kept] = kind == "holdout"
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
