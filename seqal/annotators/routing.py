"""Sharing a round's questions between a person and machine labelers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqal.annotators.job import Job, Labeler
from seqal.corpus import Indices
from seqal.errors import InputError, quote
from seqal.questions import Question
from seqal.selection.picking import directions_of
from seqal.selection.rounds import Round
from seqal.store.events import Asked
from seqal.store.hints import Guess, MachineLabel, Record, records_of
from seqal.store.history import History
from seqal.store.marks import SentenceText
from seqal.tagset import UNKNOWN, label_of, widened

# A labeler is also given the person's questions until it has this many checks, and then a share.
FEWEST_CHECKS = 30
_CHECKED_SHARE = 0.1
# A wrong label does as much harm as so many right ones do good.
_HARM = 3
_LEAST_PRICE = 0.01
_LATEST_CHECKS = 1000
_AXES = 256
_REGULARIZATION = 0.1


@dataclass(frozen=True)
class Offer:
    """`price` is that of a question, where the person's is 1."""

    labeler: Labeler
    price: float | None = None


def worth(record: Record, price: float) -> float:
    """Expected gain for its price (Donmez and Carbonell 2008). The person's is 1."""
    answers = 1 - record.abstained / (record.asked + 1)
    gain = record.reliability - _HARM * (1 - record.reliability)
    return answers * gain / max(price, _LEAST_PRICE)


def safe_to_trust(differs: NDArray[np.float64], missed: float) -> NDArray[np.bool_]:
    """The likeliest to agree, while they hold at most that share of the expected differences."""
    order, trusted = np.argsort(differs, stable=True), np.zeros(len(differs), bool)
    trusted[order[np.cumsum(differs[order]) <= missed * differs.sum()]] = True
    return trusted & (differs < 0.5)


@dataclass(frozen=True)
class Router:
    """`job` makes a labeler's job from some questions."""

    planned: Round
    job: Callable[[list[Question]], Job]
    kept_for_audit: Indices

    def share_out(self, offers: Sequence[Offer]) -> tuple[list[Asked], list[MachineLabel]]:
        """The person's questions, within their budget, and what the machines said."""
        planned, (first, *others) = self.planned, offers
        own = [one for one in planned.questions if one.place in planned.costs]
        if others or first.price is not None:
            kept, labels = self._by_price(own, offers)
        else:
            kept, labels = self._by_difference(own, first.labeler)
        places = {one.place for one in kept}
        return [
            one
            for one in planned.questions
            if one.place in places or one.place not in planned.costs
        ], labels

    def barred(self, name: str) -> list[Indices]:
        """The words that a labeler has had, or must not have."""
        history = self.planned.history
        own = (one.logged for one in history.guesses if one.logged.labeler == name)
        had = (
            np.arange(one.start, one.end) + history.pool.sentence_bounds[one.sentence]
            for one in own
            if one.labels == len(history.labels.entries)
        )
        return [*had, history.pool.words_of(self.kept_for_audit)]

    def ask(self, labeler: Labeler, plan: list[Asked]) -> list[MachineLabel]:
        """What it has said before is not asked again. Questions that it never got are left out."""
        history, name = self.planned.history, labeler.name
        said = {
            one.logged.key: one.logged
            for one in history.guesses
            if one.logged.labels == len(history.labels.entries)
        }
        plan = [one for one in plan if one.sentence not in self.kept_for_audit]
        if new := [one for one in plan if (name, *one.place, one.end) not in said]:
            whole = (
                Question.of_sentence(one.sentence, history.pool.sentence(one.sentence))
                for one in new
            )
            questions = [
                replace(one, start=at.start, end=at.end) for one, at in zip(whole, new, strict=True)
            ]
            for asked, guess in zip(new, labeler.label(self.job(questions)), strict=True):
                if guess != []:
                    said[name, *asked.place, asked.end] = machine_label(history, name, asked, guess)
        keys = ((name, *one.place, one.end) for one in plan)
        return [replace(said[key], check=False) for key in keys if key in said]

    def _by_difference(
        self, plan: list[Asked], weak: Labeler
    ) -> tuple[list[Asked], list[MachineLabel]]:
        """Zhang and Chaudhuri 2015: the person is asked where the two may differ."""
        labels = self.ask(weak, plan)
        differs = self._chances_of_differing(weak.name, labels)
        safe = np.ones(len(labels), bool)
        if differs is not None:
            safe = safe_to_trust(differs, self.planned.config.routing.missed)
        trusted = {
            one.key[1:3] for one, is_safe in zip(labels, safe, strict=True) if is_safe and one.marks
        }
        kept = self._affordable(
            sorted(plan, key=lambda one: differs is not None and one.place in trusted)
        )
        trusted -= {one.place for one in kept}
        return kept, [replace(one, check=one.key[1:3] not in trusted) for one in labels]

    def _by_price(
        self, plan: list[Asked], offers: Sequence[Offer]
    ) -> tuple[list[Asked], list[MachineLabel]]:
        """The best-value machine gets each question, if it beats the person.

        What it abstains on goes to the next best. The person's budget is spent on the rest, and
        first on the most valuable, which also check the machines.
        """
        history, labels = self.planned.history, list[MachineLabel]()
        records, kept = records_of(history.guesses, history.annotations), self._affordable(plan)
        worths = {
            one.labeler.name: worth(records.get(one.labeler.name, Record()), one.price or 0)
            for one in offers
        }
        rest = [one for one in plan if one not in kept]
        for offer in sorted(offers, key=lambda one: -worths[one.labeler.name]):
            name = offer.labeler.name
            wanted = max(
                FEWEST_CHECKS - records.get(name, Record()).checked,
                round(_CHECKED_SHARE * len(kept)),
            )
            labels += [replace(one, check=True) for one in self.ask(offer.labeler, kept[:wanted])]
            if worths[name] > 1 and records.get(name, Record()).checked:
                given = self.ask(offer.labeler, rest)
                answered = {(one.sentence, one.start) for one in given if one.marks}
                labels, rest = labels + given, [one for one in rest if one.place not in answered]
        return kept, labels

    def _affordable(self, plan: list[Asked]) -> list[Asked]:
        kept, left = [], self.planned.left
        for asked in plan:
            if self.planned.costs[asked.place] <= left:
                kept.append(asked)
                left -= self.planned.costs[asked.place]
        return kept

    def _chances_of_differing(
        self, name: str, labels: list[MachineLabel]
    ) -> NDArray[np.float64] | None:
        """From a classifier of words, or None until there are enough checks to learn from."""
        history, people = self.planned.history, self.planned.history.unaudited
        own = (one for one in history.guesses if one.logged.labeler == name)
        checked = [one for one in own if one.agrees(people) is not None]
        guesses = [Guess.of(one, history.pool, history.labels) for one in labels]
        if len(checked) < FEWEST_CHECKS or not any(len(one.words) for one in guesses):
            return None
        words, tags = np.hstack([(one.words, one.tags) for one in checked[-_LATEST_CHECKS:]])
        words, tags = words[people.known[words]], tags[people.known[words]]
        differs = people.tags[words] != tags
        if differs.all() or not differs.any():
            return np.full(len(labels), float(differs[0]))
        from sklearn.linear_model import LogisticRegression

        classifier = LogisticRegression(alpha=_REGULARIZATION, max_iter=300).fit(
            self._inputs(words, tags), differs
        )
        inputs = self._inputs(*np.hstack([(one.words, one.tags) for one in guesses]))
        owners = np.repeat(np.arange(len(guesses)), [len(one.words) for one in guesses])
        agreeing = np.bincount(owners, classifier.predict_log_proba(inputs)[:, 0], len(guesses))
        return -np.expm1(agreeing)

    def _inputs(self, words: Indices, tags: Indices) -> NDArray[np.float32]:
        """The labeler's tag, and the word's vector: in one place under `O`, else in another."""
        vectors = directions_of(self.planned.vectors(words)[:, :_AXES])
        is_outside, size = (tags == 0)[:, None], len(self.planned.history.labels.tagset)
        return np.hstack(
            [np.eye(size, dtype=np.float32)[tags], vectors * is_outside, vectors * ~is_outside]
        )


def machine_label(
    history: History, name: str, asked: Asked, tags: Sequence[str] | None
) -> MachineLabel:
    book, text = history.labels, SentenceText.of(history.pool, asked.sentence)
    tags = tags or [UNKNOWN] * len(text.starts)
    if len(tags) != len(text.starts) or not set(tags) <= {UNKNOWN, *book.tagset.tags}:
        raise InputError(
            f"{name} gave {quote(tags)} for sentence {asked.sentence}; "
            "give one of the project's tags for each word"
        )
    numbered = [
        tag.removesuffix(label) + str(book.in_force[label])
        if (label := label_of(tag, book.scheme))
        else tag
        for tag in widened(tags, asked.start, asked.end, book.scheme)
    ]
    marks = text.marks(numbered, book.scheme)
    return MachineLabel(name, *asked.place, asked.end, marks, False, len(book.entries))
