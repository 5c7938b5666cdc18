"""Sharing a round's questions between a person and machine labelers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqal.annotators.job import Job, Labeler
from seqal.errors import InputError, quote
from seqal.questions import Answer, Question, marks_of
from seqal.selection.rounds import Round
from seqal.store.hints import Guess, MachineLabel, Record, records_of
from seqal.store.history import History
from seqal.store.replay import Asked
from seqal.tagset import UNKNOWN, label_of, widened

# A labeler is also given the person's questions until it has this many checks, and then a share.
FEWEST_CHECKS = 30
_CHECKED_SHARE = 0.1
# A wrong label does as much harm as so many right ones do good.
_HARM = 3
_LEAST_PRICE = 0.01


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
    return trusted


@dataclass(frozen=True)
class Router:
    """`job` makes a labeler's job from some questions."""

    planned: Round
    job: Callable[[list[Question]], Job]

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

    def ask(self, labeler: Labeler, plan: list[Asked]) -> list[MachineLabel]:
        history = self.planned.history
        whole = (
            Question.of_sentence(one.sentence, history.pool.sentence(one.sentence)) for one in plan
        )
        questions = [
            replace(one, start=asked.start, end=asked.end)
            for one, asked in zip(whole, plan, strict=True)
        ]
        guesses = labeler.label(self.job(questions)) if plan else []
        labels = [
            machine_label(history, labeler.name, *pair) for pair in zip(plan, guesses, strict=True)
        ]
        return [
            replace(one, signals=row)
            for one, row in zip(labels, self._signals(labels), strict=True)
        ]

    def _by_difference(
        self, plan: list[Asked], weak: Labeler
    ) -> tuple[list[Asked], list[MachineLabel]]:
        """Zhang and Chaudhuri 2015: the person is asked where the two may differ."""
        labels = self.ask(weak, plan)
        differs = self._chances_of_differing(weak.name, labels)
        trusted = (
            np.ones(len(plan), bool)
            if differs is None
            else safe_to_trust(differs, self.planned.config.routing.missed)
        )
        trusted &= np.array([bool(one.answer.marks) for one in labels], bool)
        kept = self._affordable([plan[n] for n in np.argsort(trusted, stable=True)])
        places, done = {one.place for one in kept}, self._done(weak.name)
        return kept, [
            replace(label, check=asked.place in places)
            for asked, label, trust in zip(plan, labels, trusted, strict=True)
            if asked.place in places or (trust and asked.place not in done)
        ]

    def _by_price(
        self, plan: list[Asked], offers: Sequence[Offer]
    ) -> tuple[list[Asked], list[MachineLabel]]:
        """The best-value machine gets each question that it has not had, if it beats the person.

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
                done = self._done(name)
                given = self.ask(offer.labeler, [one for one in rest if one.place not in done])
                answered = {(one.answer.sentence, one.start) for one in given if one.answer.marks}
                labels, rest = labels + given, [one for one in rest if one.place not in answered]
        return kept, labels

    def _affordable(self, plan: list[Asked]) -> list[Asked]:
        spent = np.cumsum([self.planned.costs[one.place] for one in plan])
        return plan[: np.count_nonzero(spent <= self.planned.left)]

    def _done(self, name: str) -> set[tuple[int, int]]:
        logged = (guess.logged for guess in self.planned.history.guesses)
        return {(one.answer.sentence, one.start) for one in logged if one.answer.annotator == name}

    def _chances_of_differing(
        self, name: str, labels: list[MachineLabel]
    ) -> NDArray[np.float64] | None:
        """None until there are enough checks, of both outcomes, to learn from."""
        history = self.planned.history
        own = (one for one in history.guesses if one.logged.answer.annotator == name)
        outcomes = ((one.logged.signals, one.agrees(history.annotations)) for one in own)
        rows = np.array(
            [[*signals, not agrees] for signals, agrees in outcomes if agrees is not None]
        )
        if len(rows) < FEWEST_CHECKS or len(set(rows[:, -1])) < 2 or not labels:
            return None
        from sklearn.linear_model import LogisticRegression

        classifier = LogisticRegression().fit(rows[:, :-1], rows[:, -1])
        return np.asarray(classifier.predict_proba([one.signals for one in labels])[:, 1])

    def _signals(self, labels: list[MachineLabel]) -> list[list[float]]:
        """How the round's model sees each label, before any person has answered there."""
        planned, history, rows = self.planned, self.planned.history, []
        sentences = np.unique([one.answer.sentence for one in labels])
        posterior = (
            planned.posterior(sentences).without_evidence()
            if labels and planned.has_learned
            else None
        )
        for label in labels:
            guess, support, doubt = Guess.of(label, history.annotations, history.labels), 0.0, 0.0
            if posterior and len(guess.words):
                chances = posterior.marginals[np.searchsorted(posterior.words, guess.words)]
                support = float(np.log(chances[np.arange(len(chances)), guess.tags].min() + 1e-3))
                doubt = float(1 - chances.max(1).min())
            marked = [mark.label is not None for mark in label.answer.marks]
            rows.append(
                [
                    support,
                    doubt,
                    float(posterior is None),
                    float(any(marked)),
                    float(np.log1p(len(guess.words))),
                ]
            )
        return rows


def machine_label(
    history: History, name: str, asked: Asked, tags: Sequence[str] | None
) -> MachineLabel:
    book, source = history.labels, history.pool.source(asked.sentence)
    tags = tags or [UNKNOWN] * len(source.offsets)
    if len(tags) != len(source.offsets) or not set(tags) <= {UNKNOWN, *book.tagset.tags}:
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
    answer = Answer(
        None, asked.sentence, name, "machine", marks_of(numbered, source, book.scheme), (), [], None
    )
    return MachineLabel(answer, asked.start, asked.end, [], check=False)
