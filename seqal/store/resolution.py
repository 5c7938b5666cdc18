"""What answers mean: the one rule that turns them into labels, disputes and rulings.

- An answer replaces the labels that its author gave or had been shown, and no others.
- Words that someone left as a question offered them do not replace their own newer labels.
- Where two people differ and neither had seen the other's answer, the words are in dispute.
- A ruling stands until someone who has seen it rules again.

Nothing here reads anything but its arguments. Answers on different sentences never bear on each
other, so the rule is applied to one sentence at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from seqal.labels import LabelBook
from seqal.partial_tags import (
    PartialTags,
    carrying_on,
    conflicts,
    overlaid,
    places,
    replaced,
    whole_entities,
    without,
)
from seqal.questions import DEFAULT_ANNOTATOR, SECOND_KINDS
from seqal.store.answers import Logged
from seqal.store.events import Asked
from seqal.store.marks import SentenceText
from seqal.tagset import TagSet

# Between two people, votes cannot show who is right.
FEWEST_VOTERS = 3


@dataclass(eq=False, slots=True)
class Claim:
    """One answer's say on one sentence.

    `opinion` is its tags, less those that its author has since changed or taken back. `said` also
    lacks those that they have ruled on, and `held` is the part that no other answer has replaced.
    `corrected` is the words on which it replaced another person's label, and `yielded` those left
    out for a newer label. `overruled` means that some were left out for a ruling.
    """

    entry: Logged
    opinion: PartialTags
    said: PartialTags
    held: PartialTags
    corrected: frozenset[int] = frozenset()
    yielded: frozenset[int] = frozenset()
    overruled: bool = False

    @property
    def person(self) -> str:
        return self.entry.answer.annotator

    @property
    def was_shown(self) -> bool:
        """Whether its author was shown what it replaces, and is not just taken to know of it."""
        return self.entry.answer.seen is not None


@dataclass(eq=False, slots=True)
class Resolution:
    """What the answers on one sentence add up to.

    `tags` is the labels in force. `disputed` is the words that have none because people differ.
    `overlooked` is the answers that differ from a ruling whose author had not seen them, each with
    those words; the ruling stands, and they are listed for another look. So are the `unsure`.
    `objections` is the answers of yes or no that contradict someone's tags.
    """

    claims: list[Claim]
    tags: PartialTags
    disputed: frozenset[int] = frozenset()
    overlooked: Sequence[tuple[Claim, set[int]]] = ()
    unsure: Sequence[Claim] = ()
    objections: Sequence[Claim] = ()

    @property
    def needs_ruling(self) -> bool:
        return bool(self.disputed or self.overlooked or self.unsure)

    @property
    def rulings(self) -> list[Claim]:
        """Those that stand."""
        return [claim for claim in self.claims if claim.entry.is_ruling and claim.held]

    @property
    def ruled(self) -> set[int]:
        return set(_joined(self.rulings))

    @property
    def positions(self) -> dict[str, PartialTags]:
        """The labels that each person holds, apart from rulings."""
        return _by_person(claim for claim in self.claims if not claim.entry.is_ruling)

    @property
    def opinions(self) -> dict[str, PartialTags]:
        """What each person said of their own accord: not in a ruling, or to correct another."""
        own: defaultdict[str, PartialTags] = defaultdict(dict)
        for claim in self.claims:
            if claim.opinion and not claim.entry.is_ruling:
                own[claim.person] |= without(
                    claim.opinion, set(claim.corrected if claim.was_shown else ())
                )
        return own


def resolve(
    entries: Sequence[Logged], text: SentenceText, labels: LabelBook, asked: Mapping[str, Asked]
) -> Resolution:
    """Apply the rule to the answers on one sentence that are not undone, oldest first."""
    rows = [text.tags(entry.answer.marks, labels) for entry in entries]
    claims = [Claim(entry, row, row, row) for entry, row in zip(entries, rows, strict=True)]
    if len(claims) == 1 and entries[0].answer.origin != "unsure":
        return Resolution(claims, rows[0])
    tagset = labels.tagset
    for number, claim in enumerate(claims):
        _keep_newer_labels(claim, claims[:number], text, tagset)
    _drop_retractions(claims, text)
    state = _State(tagset)
    for claim in claims:
        claim.held = claim.said
        if claim.entry.is_ruling:
            state.take_ruling(claim, _withdrawn(claim, text) if claim.was_shown else set())
        elif claim.held:
            state.take_answer(claim)
    ruled, objections = _joined(state.rulings), _objections(claims, state, labels, asked)
    disputed = state.disputed().union(*objections.values())
    tags = without(_joined(state.answers), disputed) | ruled
    unsure = _unsure(claims, ruled, asked)
    return Resolution(claims, tags, frozenset(disputed), state.overlooked, unsure, list(objections))


def _keep_newer_labels(
    claim: Claim, earlier: Sequence[Claim], text: SentenceText, tagset: TagSet
) -> None:
    """Leave out the untouched words that would undo a label given since the question was shown.

    Those are the person's own labels and, for a card that was on screen, imported ones too.
    """
    answer = claim.entry.answer
    if answer.seen is None:
        return
    newer = [
        one.said
        for one in earlier
        if not one.entry.stood_at(answer.seen)
        and (
            one.person == claim.person
            or (answer.route, one.entry.answer.route) == ("page", "labelled")
        )
    ]
    if not newer:
        return
    kept = overlaid(newer, tagset)
    changed = {w for mark in answer.marks if not mark.untouched for w in text.words(*mark[:2])}
    for place in places(conflicts(kept, claim.said, tagset), [kept, claim.said], tagset):
        if place.isdisjoint(changed):
            claim.said, claim.yielded = without(claim.said, place), claim.yielded | place


def _drop_retractions(claims: Sequence[Claim], text: SentenceText) -> None:
    """What a person changes in an answer, or takes back, is as if they had never said it.

    Their ruling replaces their answer, but the answer is still what they thought before it.
    """
    later: defaultdict[object, set[int]] = defaultdict(set)
    withdrawals: list[tuple[str, int, set[int]]] = []
    for claim in reversed(claims):
        entry, withdrawn = claim.entry, _withdrawn(claim, text)
        same = later[entry.subject, claim.person, entry.is_ruling]
        gone = same.copy()
        same |= withdrawn | (_marked(claim, text) - claim.yielded)
        for person, seen, words in withdrawals:
            if person == claim.person and entry.stood_at(seen) and not entry.is_ruling:
                gone |= words
        if withdrawn and entry.answer.seen is not None:
            withdrawals.append((claim.person, entry.answer.seen, withdrawn))
        claim.said = claim.opinion = without(claim.said, gone)
        if not entry.is_ruling:
            claim.said = without(claim.said, later[entry.subject, claim.person, True])


@dataclass
class _State:
    """The claims so far. `may_differ` is whether any was made without seeing another person's."""

    tagset: TagSet
    answers: list[Claim] = field(default_factory=list)
    rulings: list[Claim] = field(default_factory=list)
    overlooked: list[tuple[Claim, set[int]]] = field(default_factory=list)
    may_differ: bool = False

    def take_answer(self, claim: Claim) -> None:
        self._defer_to(self.rulings, claim)
        seen = [one for one in self.answers if claim.entry.saw(one.entry)]
        claim.corrected = frozenset(self._replace(seen, claim))
        self.may_differ |= len(seen) < len(self.answers)
        self.answers.append(claim)

    def take_ruling(self, claim: Claim, withdrawn: set[int]) -> None:
        seen = [one for one in self.rulings if claim.entry.saw(one.entry)]
        self._defer_to([one for one in self.rulings if one not in seen], claim)
        self.overlooked = [
            (one, words)
            for one, words in self.overlooked
            if not claim.entry.saw(one.entry) or words.isdisjoint(claim.held)
        ]
        for one in self.answers:
            if claim.entry.saw(one.entry):
                seen.append(one)
            elif words := conflicts(one.held, claim.held, self.tagset):
                self.overlooked.append((one, words))
                one.held = without(one.held, words)
        self._replace(seen, claim)
        for one in seen:
            one.held = without(one.held, whole_entities(withdrawn, [one.held], self.tagset))
        self.rulings.append(claim)

    def disputed(self) -> set[int]:
        if not self.may_differ:
            return set()
        rows = list(_by_person(self.answers).values())
        pairs = combinations(rows, 2)
        words = {word for first, second in pairs for word in conflicts(first, second, self.tagset)}
        return whole_entities(words, rows, self.tagset)

    def _defer_to(self, rulings: Sequence[Claim], claim: Claim) -> None:
        if ruled := _joined(rulings):
            words = conflicts(ruled, claim.held, self.tagset)
            words |= carrying_on(claim.held, ruled, self.tagset)
            claim.held, claim.overruled = without(claim.held, words), bool(words)

    def _replace(self, seen: Sequence[Claim], claim: Claim) -> set[int]:
        """Take from these claims what the new one replaces. Returns the words that were others'."""
        if not seen:
            return set()
        words = replaced(_joined(seen), claim.held, self.tagset)
        # Claims that differ do not add up to one set of tags, so each person's are checked too.
        for own in _by_person(seen).values() if self.may_differ else ():
            words |= replaced(own, claim.held, self.tagset)
        others: set[int] = set()
        for one in seen if words else ():
            if one.person != claim.person:
                others |= words & one.held.keys()
            one.held = without(one.held, words)
        return whole_entities(others, [claim.held], self.tagset)


def _objections(
    claims: Sequence[Claim], state: _State, labels: LabelBook, asked: Mapping[str, Asked]
) -> dict[Claim, set[int]]:
    """Each yes or no that another person's tags contradict, unseen, with the words at issue."""
    latest = {(claim.entry.subject, claim.person): claim for claim in claims}
    found: dict[Claim, set[int]] = {}
    for claim in (one for one in latest.values() if one.entry.answer.verdict is not None):
        question = asked[str(claim.entry.subject)]
        region, ruled = range(question.start, question.end), _joined(state.rulings)
        unseen = _by_person(
            one
            for one in state.answers
            if not one.entry.saw(claim.entry) and not claim.entry.saw(one.entry)
        )
        for tags in unseen.values() if ruled.keys().isdisjoint(region) else ():
            if _says_yes(tags, question, labels) not in (None, claim.entry.answer.verdict):
                rows = list(_by_person(state.answers).values())
                found[claim] = whole_entities(tags.keys() & region, rows, labels.tagset)
    return found


def _says_yes(tags: PartialTags, question: Asked, labels: LabelBook) -> bool | None:
    """How these tags answer a yes-no question, or None if they leave it open."""
    firsts = {labels.first_tags[option] for option in question.options}
    row = {word: tags[word] for word in range(question.start, question.end) if word in tags}
    for word, tag in row.items():
        continues = bool(labels.tagset.continues[tag])
        if tag - continues not in firsts or (word > question.start and not continues):
            return False
    return True if len(row) == question.end - question.start else None


def _unsure(claims: Sequence[Claim], ruled: PartialTags, asked: Mapping[str, Asked]) -> list[Claim]:
    """The questions that someone passed on for a ruling, and that have had none."""
    latest = {(claim.entry.subject, claim.person): claim for claim in claims}
    decided = {claim.entry.subject for claim in claims if claim.entry.is_ruling}
    return [
        claim
        for claim in latest.values()
        if claim.entry.answer.origin == "unsure"
        and claim.entry.subject not in decided
        and (question := asked.get(claim.entry.answer.question or ""))
        and question.kind != "yes-no"
        and not all(word in ruled for word in range(question.start, question.end))
    ]


def voted_words(resolution: Resolution, tagset: TagSet) -> set[int]:
    """Where votes decide: the places on which three or more people differ.

    Labelled text under a person's name is a vote there. With no name, it is a correction.
    """
    words = set(resolution.disputed)
    for claim in resolution.claims:
        if not claim.was_shown and claim.person != DEFAULT_ANNOTATOR:
            words.update(word for word in claim.corrected if word in claim.held)
    opinions = list(resolution.opinions.values()) if words else []
    if len(opinions) < FEWEST_VOTERS:
        return set()
    return {
        word
        for place in places(words, opinions, tagset)
        if sum(not place.isdisjoint(own) for own in opinions) >= FEWEST_VOTERS
        for word in place
    }


def final_tags(
    resolution: Resolution, asked: Mapping[str, Asked], tagset: TagSet, imports_correct: bool
) -> PartialTags:
    """The labels that no vote can overturn: rulings, second looks, reviews and corrections.

    With `imports_correct`, so is labelled text that has no person's name, or replaces one of these.
    """
    rows: list[PartialTags] = []
    own: defaultdict[str, set[int]] = defaultdict(set)
    for claim in (claim for claim in resolution.claims if not claim.entry.is_ruling):
        question = asked.get(claim.entry.answer.question or "")
        is_over_final = any(not claim.corrected.isdisjoint(row) for row in rows)
        is_correction = claim.was_shown or (
            imports_correct and (is_over_final or claim.person == DEFAULT_ANNOTATOR)
        )
        if question and question.kind in SECOND_KINDS:
            rows.append(claim.said)
            own[claim.person].update(claim.said)
        elif not own[claim.person].isdisjoint(claim.said):
            rows.append(claim.said)
        elif claim.corrected and is_correction:
            rows.append({word: tag for word, tag in claim.said.items() if word in claim.corrected})
            own[claim.person].update(claim.corrected)
    return overlaid([*rows, _joined(resolution.rulings)], tagset)


@dataclass(frozen=True)
class Verdict:
    """What the answers to a yes-no question add up to. `said` has each person's latest."""

    value: bool | None
    said: dict[str, bool | None]
    ruling: Logged | None = None
    is_disputed: bool = False
    is_unsure: bool = False

    @property
    def needs_ruling(self) -> bool:
        return self.is_disputed or self.is_unsure

    @property
    def is_given(self) -> bool:
        return self.value is not None or self.is_disputed


def resolve_verdict(entries: Sequence[Logged]) -> Verdict:
    """The same rule for yes and no. Most people decide, and a tie that nobody saw has no answer."""
    ruling: Logged | None = None
    latest: dict[str, Logged] = {}
    for entry in entries:
        if not entry.is_ruling:
            latest.pop(entry.answer.annotator, None)
            latest[entry.answer.annotator] = entry
        elif entry.answer.verdict is not None and (ruling is None or entry.saw(ruling)):
            ruling = entry
    said = {name: entry.answer.verdict for name, entry in latest.items()}
    if ruling:
        return Verdict(ruling.answer.verdict, said, ruling)
    votes = [entry for entry in latest.values() if entry.answer.verdict is not None]
    is_disputed = any(
        first.answer.verdict != second.answer.verdict and not second.saw(first)
        for first, second in combinations(votes, 2)
    )
    values = [entry.answer.verdict for entry in reversed(votes)]
    is_tie = 2 * values.count(True) == len(values)
    value = None if is_tie and is_disputed else max(values, key=values.count, default=None)
    is_unsure = any(entry.answer.origin == "unsure" for entry in latest.values())
    return Verdict(value, said, None, is_disputed, is_unsure)


def _marked(claim: Claim, text: SentenceText) -> set[int]:
    return {word for mark in claim.entry.answer.marks for word in text.words(*mark[:2])}


def _withdrawn(claim: Claim, text: SentenceText) -> set[int]:
    return {word for start, end in claim.entry.answer.withdrawn for word in text.words(start, end)}


def _joined(claims: Iterable[Claim]) -> PartialTags:
    tags: PartialTags = {}
    for claim in claims:
        tags |= claim.held
    return tags


def _by_person(claims: Iterable[Claim]) -> dict[str, PartialTags]:
    own: dict[str, PartialTags] = {}
    for claim in claims:
        if claim.held:
            own.setdefault(claim.person, {}).update(claim.held)
    return own
