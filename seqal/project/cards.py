"""What the page shows of a question or a sentence, and what saving it starts from."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from seqal.partial_tags import PartialTags, overlaid, partial_of, spelt, whole_entities, without
from seqal.questions import SECOND_KINDS, Question
from seqal.store.disputes import ruling_question, yes_no_ruling_question
from seqal.store.events import Asked
from seqal.store.history import History
from seqal.store.marks import SentenceText
from seqal.store.resolution import Resolution, resolve

_NEIGHBOURS = 2


@dataclass(frozen=True)
class Card(Question):
    """A question or, with no id, a sentence. `spaced` is whether a space follows each token.

    `known` is the labels that are already recorded, which saving leaves be unless they are changed.
    `prefilled` is how the card opens, and `tags` what a list of cards shows. `open_words` are
    those on which people differ. `has_own` means that the person has an answer here to withdraw.
    """

    known: list[str] = field(default_factory=list)
    prefilled: list[str] = field(default_factory=list)
    open_words: list[int] = field(default_factory=list)
    is_ruling: bool = False
    has_own: bool = False
    ruled_by: list[str] = field(default_factory=list)
    spaced: list[bool] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def is_settled_for(history: History, asked: Asked, annotator: str) -> bool:
    """Whether a ruling, or labels that this person's card would show, leave nothing to ask."""
    if asked.kind == "yes-no":
        return history.verdict(asked).ruling is not None
    if asked.kind in SECOND_KINDS or not history.answers.ever_on(asked.sentence):
        return False
    known = history.resolution(asked.sentence).ruled.union(
        _visible(history, asked, annotator)[0].tags
    )
    return known.issuperset(range(asked.start, asked.end))


def question_card(history: History, asked: Asked, annotator: str) -> Card:
    """For a first answer, which must owe nothing to what others have said since it was asked."""
    question, tagset = history.as_first_asked(asked), history.labels.tagset
    if asked.kind == "yes-no":
        return _card(history, question, {}, {})
    found, seen = _visible(history, asked, annotator)
    question = replace(question, seen=seen, answers=_differing(history, found, question))
    known = found.tags
    if asked.kind in SECOND_KINDS:
        doubted = whole_entities(set(range(asked.start, asked.end)), [known], tagset)
        earlier = {word: tag for word, tag in known.items() if word in doubted}
        question = replace(question, earlier=spelt(earlier, len(question.tokens), tagset))
        offered = overlaid([known, partial_of(question.suggested, tagset)], tagset)
        return _card(
            history, question, without(known, doubted), _filled(history, question, offered)
        )
    offered = overlaid([partial_of(question.suggested, tagset), known], tagset)
    return _card(history, question, known, _filled(history, question, offered))


def editing_card(history: History, subject: str | int, annotator: str) -> Card:
    """The labels in force on a question or a sentence and, where they differ, the person's own."""
    own, tagset = history.answers.to(subject, annotator), history.labels.tagset
    question = _blank(history, subject)
    is_ruling = bool(own) and own[-1].is_ruling
    if question.kind == "yes-no":
        verdict = history.verdict(history.asked[question.id])
        said = verdict.value if verdict.ruling else verdict.said.get(annotator)
        others = {name: one for name, one in verdict.said.items() if name != annotator}
        question = replace(question, verdict=said, verdicts=others, seen=history.last_event)
        card = _card(history, question, {}, {})
        ruled_by = [verdict.ruling.answer.annotator] if verdict.ruling else []
        return replace(card, is_ruling=is_ruling, has_own=bool(own), ruled_by=ruled_by)
    found = history.resolution(question.sentence)
    known = partial_of(history.tags_in_force(question.sentence), tagset)
    if known.keys().isdisjoint(found.disputed):
        known = found.positions.get(annotator, {}) | known
    question = replace(
        question,
        tags=spelt(known, len(question.tokens), tagset),
        answers=_differing(history, found, question),
        seen=history.last_event,
    )
    offered = known
    if {*known, *found.disputed}.isdisjoint(range(question.start, question.end)):
        offered = overlaid([partial_of(question.suggested, tagset), known], tagset)
        offered = _filled(history, question, offered)
    return replace(
        _card(history, question, known, offered),
        open_words=sorted(found.disputed),
        is_ruling=is_ruling,
        has_own=bool(own),
        ruled_by=_rulers(found),
    )


def ruling_card(history: History, subject: str | int) -> Card:
    """It starts from what people agree on, or from the ruling that stands."""
    asked, tagset = history.asked.get(str(subject)), history.labels.tagset
    if asked and asked.kind == "yes-no":
        ruling = history.verdict(asked).ruling
        card = _card(history, yes_no_ruling_question(history, asked), {}, {})
        return replace(card, is_ruling=True, ruled_by=[ruling.answer.annotator] if ruling else [])
    question = ruling_question(history, asked.sentence if asked else int(subject))
    agreed = partial_of(question.suggested, tagset)
    known = partial_of(question.earlier or (), tagset)
    at_issue = {word for tags in question.answers.values() for word in partial_of(tags, tagset)}
    if named := history.asked.get(question.id):
        at_issue.update(range(named.start, named.end))
    open_words = sorted(at_issue.difference(agreed, known))
    outside = dict.fromkeys(open_words if tagset.scheme == "spans" else (), 0)
    return replace(
        _card(history, replace(question, earlier=None), known, outside | known | agreed),
        open_words=open_words,
        is_ruling=True,
        ruled_by=_rulers(history.resolution(question.sentence)),
    )


def _visible(history: History, asked: Asked, annotator: str) -> tuple[Resolution, int]:
    """What a question's card may show this person, and the point in the log that it has seen."""
    asked_at, entries = history.asked_at[asked.id][0], history.answers.on(asked.sentence)
    shown = [
        entry
        for entry in entries
        if entry.stood_at(asked_at)
        or entry.answer.annotator == annotator
        or entry.answer.route == "labelled"
    ]
    if len(shown) == len(entries):
        return history.resolution(asked.sentence), history.last_event
    text = SentenceText.of(history.pool, asked.sentence)
    return resolve(shown, text, history.labels, history.asked), asked_at


def _blank(history: History, subject: str | int) -> Question:
    if isinstance(subject, str):
        return history.as_first_asked(history.asked[subject])
    return Question.of_sentence(subject, history.pool.sentence(subject))


def _filled(history: History, question: Question, tags: PartialTags) -> PartialTags:
    """With `O` for each word of the region that has no other tag."""
    if history.labels.scheme == "plain":
        return tags
    filled = dict.fromkeys(range(question.start, question.end), 0) | tags
    # An entity whose start is unknown cannot follow an O, so the word before it stays unknown.
    starts = {word - 1 for word, tag in tags.items() if history.labels.tagset.continues[tag]}
    return without(filled, starts - tags.keys())


def _differing(history: History, found: Resolution, question: Question) -> dict[str, list[str]]:
    size, tagset = len(question.tokens), history.labels.tagset
    positions = found.positions if found.disputed else {}
    return {name: spelt(own, size, tagset) for name, own in positions.items()}


def _rulers(found: Resolution) -> list[str]:
    return list(dict.fromkeys(claim.person for claim in found.rulings if not claim.overruled))


def _card(history: History, question: Question, known: PartialTags, prefilled: PartialTags) -> Card:
    pool, tagset, size = history.pool, history.labels.tagset, len(question.tokens)
    sentence, source = question.sentence, pool.source(question.sentence)
    document = pool.document_of_sentence[sentence]
    first, stop = pool.document_bounds[document : document + 2]
    before = range(max(first, sentence - _NEIGHBOURS), sentence)
    after = range(sentence + 1, min(stop, sentence + 1 + _NEIGHBOURS))
    return Card(
        **vars(question),
        known=spelt(known, size, tagset),
        prefilled=spelt(prefilled, size, tagset),
        spaced=[end < start for (_, end), (start, _) in pairwise(source.offsets)],
        before=[pool.source(one).text for one in before],
        after=[pool.source(one).text for one in after],
    )
