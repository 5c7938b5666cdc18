"""Disputes as questions for whoever is to rule on them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from seqal.partial_tags import PartialTags, overlaid, spelt, whole_entities
from seqal.questions import Question
from seqal.store.events import Asked
from seqal.store.history import History
from seqal.store.resolution import Claim, Resolution


def disputes_of(history: History) -> Iterator[Question]:
    """One for each sentence that waits for a ruling, and then the yes-no questions that do."""
    yield from (ruling_question(history, one) for one in history.disputed_sentences)
    yield from (yes_no_ruling_question(history, one) for one in history.disputed_yes_no)


def yes_no_ruling_question(history: History, asked: Asked) -> Question:
    verdict = history.verdict(asked)
    return replace(
        history.as_first_asked(asked),
        verdict=verdict.value if verdict.ruling else None,
        verdicts=verdict.said,
        seen=history.last_event,
    )


def ruling_question(history: History, sentence: int) -> Question:
    """Its region takes in all that the answers at issue cover, and it suggests what they share.

    `answers` has what each person said there, and `earlier` the labels in the rest of the sentence.
    """
    found, tagset, tokens = (
        history.resolution(sentence),
        history.labels.tagset,
        history.pool.sentence(sentence),
    )
    parties = _parties(found)
    by_person: defaultdict[str, list[PartialTags]] = defaultdict(list)
    covered: set[int] = set()
    for claim in parties:
        covered.update(claim.said)
        if asked := history.asked.get(claim.entry.answer.question or ""):
            covered.update(range(asked.start, asked.end))
        if not claim.entry.is_ruling:
            by_person[claim.person].append(claim.opinion)
    answers = {name: overlaid(rows, tagset) for name, rows in by_person.items()}
    covered = whole_entities(covered or set(range(len(tokens))), [found.tags], tagset)
    start, end = min(covered), max(covered) + 1
    open_words = _one_sided(found, parties, history) | found.disputed
    inside = range(start, end)
    agreed = {w: tag for w, tag in found.tags.items() if w in inside and w not in open_words}
    outside = {word: tag for word, tag in found.tags.items() if word not in inside}
    named = [claim.entry.answer.question for claim in parties if claim.entry.answer.question]
    return Question(
        named[-1] if named else "",
        sentence,
        tokens,
        start,
        end,
        spelt(agreed, len(tokens), tagset),
        kind="dispute",
        earlier=spelt(outside, len(tokens), tagset) if outside else None,
        answers={name: spelt(tags, len(tokens), tagset) for name, tags in answers.items()},
        verdicts=dict(_objection(history, claim, tokens) for claim in found.objections),
        seen=history.last_event,
    )


def _objection(history: History, claim: Claim, tokens: list[str]) -> tuple[str, bool | None]:
    question = history.as_first_asked(history.asked[str(claim.entry.subject)])
    words = " ".join(tokens[question.start : question.end])
    return f"{claim.person}, on whether [{words}] is {question.node}", claim.entry.answer.verdict


def _parties(found: Resolution) -> list[Claim]:
    """The answers at issue, with every other by the same people to the same questions."""
    words = set(found.disputed).union(*(words for _, words in found.overlooked))
    rulings = found.rulings
    # With nothing open, it is a ruling that is being looked at again.
    if not found.needs_ruling:
        words.update(word for claim in rulings for word in claim.held)
    subjects = {
        claim.entry.subject for claim in found.claims if not words.isdisjoint(claim.opinion)
    }
    subjects.update(claim.entry.subject for claim in found.unsure)
    return [claim for claim in found.claims if claim.entry.subject in subjects]


def _one_sided(found: Resolution, parties: list[Claim], history: History) -> set[int]:
    """The entities that one person marked, and another who answered the same question did not."""
    said: defaultdict[object, defaultdict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for claim in parties:
        if claim.said and claim.entry.answer.question and not claim.entry.is_ruling:
            said[claim.entry.subject][claim.person].update(claim.said)
    words = {
        word
        for people in said.values()
        for word in set.union(*people.values()) - set.intersection(*people.values())
    }
    others = (claim for claim in found.claims if claim not in parties or claim.entry.is_ruling)
    words.difference_update(*(claim.held for claim in others))
    if history.labels.scheme == "plain":
        return set()
    entities = {word for word in words if found.tags.get(word)}
    return whole_entities(entities, [found.tags], history.labels.tagset)
