"""What a project's log adds up to: what to train on, its questions, and what may be asked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Indices
from seqal.labels import LabelBook
from seqal.partial_tags import partial_of, spelt, whole_entities
from seqal.questions import SECOND_KINDS, Kind, Question
from seqal.store import events
from seqal.store.database import Transaction
from seqal.store.events import Asked, LogRow
from seqal.store.hints import Guess, with_guesses, with_verdicts
from seqal.store.in_force import InForce
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN


class History(InForce):
    _derived = "trainable", "unaudited", "audited", "touched"

    def __init__(self) -> None:
        super().__init__()
        self._guesses: dict[object, Guess] = {}
        self._guessed = 0

    def _apply(self, row: LogRow, transaction: Transaction) -> None:
        super()._apply(row, transaction)
        if isinstance(row.event, LabelBook | events.MachineForgotten):
            self._guesses, self._guessed = {}, 0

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
            self._guesses[logged.key] = Guess.of(logged, self.pool, self.labels)
        self._guessed = len(self._machine_labels)
        return list(self._guesses.values())

    @property
    def machine_taught(self) -> Indices:
        """The sentences on which models learn from a machine."""
        used = (one.logged for one in self.guesses if len(one.words) and not one.logged.check)
        return np.unique(np.fromiter((one.sentence for one in used), np.int64))

    @property
    def has_holdout_answers(self) -> bool:
        return bool(self.answered[self.pool.words_of(self.holdout)].any())

    def _verdicts(self) -> Iterator[tuple[slice, list[int], bool]]:
        for asked in self.asked.values():
            if asked.kind == "yes-no" and (verdict := self.verdict(asked).value) is not None:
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
            if one.id not in self.released or self.answered[self.words_of(one)].any()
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

    def is_answered(self, asked: Asked) -> bool:
        return bool(self.answers.to(asked.id))

    def has_answer(self, asked: Asked) -> bool:
        """Whether anyone has said something to a question, other than skip it, and still does."""
        entries = self.answers.to(asked.id)
        if asked.kind == "yes-no":
            return bool(entries) and self.verdict(asked).is_given
        if len(entries) == 1 and self.labels.scheme == "spans":
            return bool(entries[0].answer.marks)
        claims = self.resolution(asked.sentence).claims if entries else ()
        return any(claim.said for claim in claims if claim.entry.subject == asked.id)

    def question(self, question_id: str) -> Question:
        """A question with the labels in force: as its `tags` where it covers them, or `earlier`."""
        asked, tagset = self.asked[question_id], self.labels.tagset
        question = self.as_first_asked(asked)
        if asked.kind == "yes-no":
            verdict = self.verdict(asked)
            said = verdict.said if verdict.needs_ruling else {}
            return replace(question, verdict=verdict.value, verdicts=said)
        found, size = self.resolution(asked.sentence), len(question.tokens)
        if not found.claims:
            return question
        known = partial_of(self.tags_in_force(asked.sentence), tagset)
        own = {w for claim in found.claims if claim.entry.subject == asked.id for w in claim.said}
        own = whole_entities(own, [known], tagset)
        tags = {word: tag for word, tag in known.items() if word in own}
        earlier = {word: tag for word, tag in known.items() if word not in own}
        if asked.kind in SECOND_KINDS:
            others = (one for one in found.claims if one.entry.subject != asked.id)
            earlier = {
                w: tag for one in others for w, tag in one.said.items() if w in own
            } | earlier
        positions = found.positions if found.disputed else {}
        return replace(
            question,
            tags=spelt(tags, size, tagset) if self.is_answered(asked) else None,
            earlier=spelt(earlier, size, tagset) if earlier else None,
            answers={name: spelt(held, size, tagset) for name, held in positions.items()},
        )

    def as_first_asked(self, asked: Asked) -> Question:
        """A question with no answer in it, under the labels' present names."""
        return Question(
            asked.id,
            asked.sentence,
            self.pool.sentence(asked.sentence),
            asked.start,
            asked.end,
            self.suggested(asked, self.labels),
            kind=asked.kind,
            annotator=asked.annotator,
            node=self.labels.renamed(asked.node, self.asked_at[asked.id][1]),
        )

    def waiting(self) -> Iterator[Asked]:
        """The questions, not released, that still have words to answer."""
        answered = self.answered.tobytes()
        for asked in self.asked.values():
            if asked.id in self.released or asked.id in self.for_ruling:
                continue
            unfinished = 0 in answered[self.words_of(asked)]
            if asked.kind in SECOND_KINDS:
                unfinished |= not self.is_answered(asked)
            if unfinished and not (asked.kind == "yes-no" and self.verdict(asked).is_given):
                yield asked

    def words_of(self, asked: Asked) -> slice:
        first = self.pool.sentence_bounds.item(asked.sentence)
        return slice(first + asked.start, first + asked.end)

    def askable(self, kind: Kind) -> NDArray[np.bool_]:
        """The words that a new question of this kind may cover."""
        askable, questions = ~self.answered, list(self.asked.values())
        if kind == "second-look":
            askable = self.annotations.eras > 0
            questions = questions[self._asked_before_new_label :]
        elif kind == "review":
            askable[:], questions = True, [one for one in questions if one.kind == kind]
        if kind in SECOND_KINDS:
            # No answer to such a question could change a ruling.
            for sentence in {one.sentence for one in self.answers.entries if one.is_ruling}:
                first = self.pool.sentence_bounds.item(sentence)
                askable[[first + word for word in self.resolution(sentence).ruled]] = False
        kept = self.pool.words_of(self.blind if kind in SECOND_KINDS else self.holdout)
        if kind == "holdout":
            kept, askable = kept[askable[kept]], np.zeros_like(askable)
        askable[kept] = kind == "holdout"
        for asked in questions:
            is_over = asked.kind == "yes-no" and self.verdict(asked).is_given
            if asked.id not in self.released and not is_over and asked.id not in self.for_ruling:
                askable[self.words_of(asked)] = False
        return askable

    def all_askable(self, plan: list[Asked]) -> bool:
        askable = {kind: self.askable(kind) for kind in {asked.kind for asked in plan}}
        return all(askable[asked.kind][self.words_of(asked)].all() for asked in plan)

    def numbered(
        self, plan: list[Asked], annotator: str | None, spelt_in: LabelBook | None = None
    ) -> list[Asked]:
        """Planned questions, with the next ids. Labels may have changed since `spelt_in`."""
        person = self.person(annotator) if annotator else None
        if spelt_in and spelt_in != self.labels:
            plan = [self._respelt(asked, spelt_in) for asked in plan]
        numbers = enumerate(plan, len(self.asked) + 1)
        return [replace(asked, id=f"q{number}", annotator=person) for number, asked in numbers]

    @property
    def label_just_added(self) -> bool:
        """Whether nothing has been asked since the last label was added."""
        return self._asked_before_new_label == len(self.asked)

    def suggested(self, asked: Asked, labels: LabelBook) -> list[str]:
        """A question's suggestion for each word of its sentence, spelt in these labels."""
        size = self.pool.sentence_bounds.item(asked.sentence + 1) - self.words_of(asked).stop
        region, then = asked.suggested, self.asked_at[asked.id][1]
        if labels is not then:
            region = [labels.respell(tag, then) for tag in region]
        return [UNKNOWN] * asked.start + region + [UNKNOWN] * size

    def _respelt(self, asked: Asked, then: LabelBook) -> Asked:
        suggested = [self.labels.respell(tag, then) for tag in asked.suggested]
        return replace(asked, suggested=suggested, node=self.labels.renamed(asked.node, then))
