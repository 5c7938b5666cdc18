"""The labels in force over a whole pool: the rule's result for each sentence, kept up to date."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.corpus import Indices
from seqal.labels import LabelBook
from seqal.partial_tags import PartialTags, conflicts, overlaid, places, spelt
from seqal.store import events
from seqal.store.checkpoints import Checkpoint
from seqal.store.database import Transaction
from seqal.store.events import Asked, LogRow
from seqal.store.marks import SentenceText
from seqal.store.replay import Replay, yes_no_key
from seqal.store.resolution import (
    Resolution,
    Verdict,
    resolve,
    resolve_verdict,
    voted_words,
)
from seqal.store.views import Bookmark

_NO_ANSWERS = Resolution([], {})
_CHANGE_NO_LABEL = (events.Recalled, events.Scored, Checkpoint, Bookmark)
_CHANGE_ANSWERS = (events.Answered, events.Undone, events.Redone, events.TextAdded, LabelBook)


class InForce(Replay):
    """`annotations` is what training, export, status and review all read.

    `aggregator` gives the labels of a crowd by `crowd_method`. A reader that only hands out
    questions sets none, and gets each sentence's own result.
    """

    # The cached properties that are worked out from `annotations` and the questions.
    _derived: tuple[str, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        self.crowd_method = ""
        self._aggregator: Callable[[Annotations], Annotations] | None = None
        self._resolved: dict[int, Resolution] = {}
        # The sentences whose resolution is not yet in `_table`.
        self._unwritten: set[int] = set()
        self._table: Annotations | None = None
        self._disputed: set[int] = set()

    def aggregate_by(
        self, method: str, aggregator: Callable[[Annotations], Annotations] | None
    ) -> None:
        if method != self.crowd_method:
            self._table = None
            self._forget("annotations", "_by_sentence", *self._derived)
        self.crowd_method, self._aggregator = method, aggregator

    def resolution(self, sentence: int) -> Resolution:
        if self.answers.changed:
            self._take_changes()
        if (found := self._resolved.get(sentence)) is None:
            if not (entries := self.answers.on(sentence)):
                return _NO_ANSWERS
            text = SentenceText.of(self.pool, sentence)
            found = self._resolved[sentence] = resolve(entries, text, self.labels, self.asked)
        return found

    def verdict(self, asked: Asked) -> Verdict:
        """What people have said to a yes-no question, or to another that asks the same."""
        names = self._yes_no.get(yes_no_key(asked), ())
        entries = (entry for name in names for entry in self.answers.to(name))
        return resolve_verdict(sorted(entries, key=lambda entry: entry.number))

    @cached_property
    def annotations(self) -> Annotations:
        """People's labels. A disputed word is unknown, but allows only the tags given to it."""
        table = self._by_sentence
        if self._aggregator:
            table = self._aggregator(table)
        if not self._disputed:
            return table
        words, allowed = self._either()
        return table.with_soft(words[~table.known[words]], allowed[~table.known[words]])

    @cached_property
    def answered(self) -> NDArray[np.bool_]:
        """The words that have a label or are in dispute, and so need no first answer."""
        known = self._by_sentence.known
        if not self._disputed:
            return known
        answered = known.copy()
        answered[self._either()[0]] = True
        return answered

    def tags_in_force(self, sentence: int) -> list[str]:
        """One sentence of `annotations`, without working out the rest if it can."""
        resolution, tagset = self.resolution(sentence), self.labels.tagset
        if self._aggregator and self.voted_on(sentence):
            return self.annotations.sentence_tags(sentence)
        start, end = self.pool.sentence_bounds[sentence : sentence + 2].tolist()
        return spelt(self._own_tags(resolution), end - start, tagset)

    def voted_on(self, sentence: int) -> set[int]:
        """The words of a sentence that take the tag that a crowd's votes give them."""
        found = self.resolution(sentence)
        if self.crowd_method == "latest":
            return set()
        if self.crowd_method != "bootstrap" and not self.was_aggregated:
            return voted_words(found, self.labels.tagset) if len(found.claims) > 1 else set()
        # A model may overrule any vote, and an older format counted every answer as one.
        rows = [claim.said for claim in found.claims]
        pairs = combinations(rows, 2)
        is_open = self.crowd_method == "bootstrap" or any(
            conflicts(first, second, self.labels.tagset) for first, second in pairs
        )
        return set().union(*rows) if is_open else set()

    @property
    def disputed_sentences(self) -> list[int]:
        """Those whose tags wait for a ruling."""
        _ = self._by_sentence
        return sorted(one for one, found in self._resolved.items() if found.needs_ruling)

    @property
    def disputed_yes_no(self) -> list[Asked]:
        firsts = (self.asked[names[0]] for names in self._yes_no.values())
        return [asked for asked in firsts if self.verdict(asked).needs_ruling]

    def undecided_places(self, sentences: Indices) -> int:
        """How many entities or words of these sentences have no label because people differ."""
        known, count = self.annotations.known, 0
        for sentence in self._disputed.intersection(sentences.tolist()):
            found, first = self.resolution(sentence), self.pool.sentence_bounds.item(sentence)
            words = {word for word in found.disputed if not known[first + word]}
            count += len(places(words, list(found.positions.values()), self.labels.tagset))
        return count

    def _apply(self, row: LogRow, transaction: Transaction) -> None:
        super()._apply(row, transaction)
        if isinstance(row.event, LabelBook):
            self._resolved = {}
        if isinstance(row.event, LabelBook | events.TextAdded):
            self._table = None
        if isinstance(row.event, _CHANGE_ANSWERS):
            self._forget("_by_sentence", "answered", "annotations")
        if isinstance(row.event, events.HeldOut):
            self._forget("annotations")
        if not isinstance(row.event, _CHANGE_NO_LABEL):
            self._forget(*self._derived)

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def _take_changes(self) -> None:
        for sentence in self.answers.changed:
            self._resolved.pop(sentence, None)
        self._unwritten |= self.answers.changed
        self.answers.changed = set()

    def _own_tags(self, resolution: Resolution) -> PartialTags:
        if resolution.disputed and self.crowd_method == "latest":
            claims = sorted(resolution.claims, key=lambda claim: claim.entry.is_ruling)
            return overlaid((claim.held for claim in claims), self.labels.tagset)
        return resolution.tags

    @cached_property
    def _by_sentence(self) -> Annotations:
        """Only the sentences whose answers have changed are worked out again."""
        self._take_changes()
        pool, unseen = self.pool, {ids: self._unseen(ids) for ids in self._label_sets}
        if self._table is None:
            self._table = Annotations.empty(pool, self.labels.tagset)
            self._unwritten = set(self.answers.sentences)
        eras = {one: n for n, one in enumerate(dict.fromkeys([(), *unseen.values()]))}
        changed = np.array(sorted(self._unwritten), np.int64)
        words, tags, word_eras = list[int](), list[int](), list[int]()
        counts = []
        for sentence in changed.tolist():
            found = self.resolution(sentence)
            own = self._own_tags(found)
            words += own
            tags += own.values()
            counts.append(len(own))
            if len(eras) > 1:
                claims = found.claims
                era = {w: eras[unseen[one.entry.in_force]] for one in claims for w in one.held}
                word_eras += (era[word] for word in own)
            self._note(sentence, found)
        table = self._table.without(changed)
        new_tags, new_eras = table.tags.copy(), table.eras.copy()
        at = np.array(words, np.int64) + np.repeat(pool.sentence_bounds[changed], counts)
        new_tags[at], new_eras[at] = tags, word_eras or 0
        self._table = replace(table, tags=new_tags, eras=new_eras, unseen=tuple(eras))
        self._unwritten = set()
        return self._table

    def _note(self, sentence: int, found: Resolution) -> None:
        if found.disputed and self.crowd_method != "latest":
            self._disputed.add(sentence)
        else:
            self._disputed.discard(sentence)

    def _either(self) -> tuple[Indices, NDArray[np.float32]]:
        """The disputed words, and for each a row with 1 for every tag that someone allows."""
        words, rows = [], []
        for sentence in sorted(self._disputed):
            found, first = self.resolution(sentence), self.pool.sentence_bounds.item(sentence)
            positions = list(found.positions.values())
            for place in places(set(found.disputed), positions, self.labels.tagset):
                sides = [own for own in positions if not place.isdisjoint(own)]
                for word in place:
                    words.append(first + word)
                    rows.append(np.zeros(len(self.labels.tagset), np.float32))
                    for own in sides:
                        # Someone whose entity stops short of a word has left that word open.
                        rows[-1][own.get(word, slice(None))] = 1
        return np.array(words, np.int64), np.array(rows)

    def _unseen(self, in_force: tuple[int, ...]) -> tuple[str, ...]:
        seen = {self.labels.name_now(number) for number in in_force}
        return tuple(name for name in self.labels.in_force if name not in seen)
