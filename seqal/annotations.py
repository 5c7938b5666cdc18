"""What is known of each word's tag."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus, Indices, distinct
from seqal.partial_tags import overlaid, partial_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN, TagSet

NOT_KNOWN = -1

# A sentence, its tags in one answer, and the labels that did not yet exist.
type Said = tuple[int, Sequence[str], tuple[str, ...]]

# How much an answer given before a label existed leaves that label possible, from 0 to 1.
UNSEEN_LABEL_EVIDENCE = 0.3
# A model's guess never rules a tag out, so it cannot contradict an answer.
_LEAST_SOFT_CHANCE = 1e-6
# Entities a word in news and in scientific abstracts, and how many words of answers it counts as.
_USUAL_ENTITY_RATE = 0.1
_USUAL_RATE_WORDS = 200


@dataclass(frozen=True, eq=False)
class Annotations:
    """`tags` has each word's tag number, or `NOT_KNOWN`.

    `unseen[eras[word]]` is the labels that did not yet exist when the word was answered. `soft`
    is some words, in order, and a weight for each of their tags: a model's or a machine's view, or
    what yes-no answers leave. `spans` has, for each range of words that such answers are about, the
    labels that it may still be in, and last whether it may be in none.

    Nothing may learn from the `held_out` sentences, even from their text. The `audited` ones are
    to score this model on, so it must not learn from its own guesses about them.
    """

    corpus: Corpus
    tagset: TagSet
    tags: NDArray[np.int16]
    eras: NDArray[np.int16]
    unseen: tuple[tuple[str, ...], ...] = ((),)
    soft: tuple[Indices, NDArray[np.float32]] | None = None
    spans: Mapping[tuple[int, int], NDArray[np.bool_]] = field(default_factory=dict)
    held_out: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    audited: Indices = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def empty(cls, corpus: Corpus, tagset: TagSet) -> Annotations:
        return cls.from_answers(corpus, tagset, ())

    @classmethod
    def from_tagged(cls, tagged: TaggedCorpus, tagset: TagSet | None = None) -> Annotations:
        tagset = tagged.tagset if tagset is None else tagset
        tags = _numbered(tagged.tags, tagset)
        return cls(tagged.corpus, tagset, tags, np.zeros_like(tags))

    @classmethod
    def from_answers(cls, corpus: Corpus, tagset: TagSet, answers: Iterable[Said]) -> Annotations:
        blank = np.full(len(corpus.words), NOT_KNOWN, np.int16)
        return cls(corpus, tagset, blank, np.zeros_like(blank)).with_answers(answers)

    def with_answers(self, answers: Iterable[Said]) -> Annotations:
        """In a conflict, the later holds."""
        corpus, tagset, tags, eras = self.corpus, self.tagset, self.tags.copy(), self.eras.copy()
        era_of = {unseen: era for era, unseen in enumerate(self.unseen)}
        for sentence, said, unseen in answers:
            first, era = (
                corpus.sentence_bounds.item(sentence),
                era_of.setdefault(unseen, len(era_of)),
            )
            words = slice(first, first + len(said))
            old = {word: tag for word, tag in enumerate(tags[words].tolist()) if tag != NOT_KNOWN}
            now = overlaid([old, partial_of(said, tagset)], tagset)
            tags[words] = [now.get(word, NOT_KNOWN) for word in range(len(said))]
            if len(era_of) > 1:
                eras[words][np.not_equal(said, UNKNOWN)] = era
                eras[words][tags[words] == NOT_KNOWN] = 0
        return replace(self, tags=tags, eras=eras, unseen=tuple(era_of))

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(self.tags != NOT_KNOWN)

    @cached_property
    def known_words(self) -> Indices:
        return np.flatnonzero(self.known)

    @cached_property
    def answered(self) -> Indices:
        """The sentences that have a known word."""
        return distinct(self.corpus.sentence_of_word[self.known_words])

    @property
    def blind(self) -> Indices:
        return np.union1d(self.held_out, self.audited)

    def has_example_of(self, label: str) -> bool:
        """Whether an answer has the label, or a hint leans to it."""
        leanings = self.soft[1].argmax(1) if self.soft else ()
        return bool(
            self.label_counts.get(label) or np.isin(self.tagset.tags_of(label), leanings).any()
        )

    @cached_property
    def has_examples(self) -> bool:
        return any(map(self.has_example_of, self.tagset.labels))

    @cached_property
    def denials(self) -> dict[int, list[tuple[int, NDArray[np.bool_]]]]:
        """By first word: the end of several words that are not one entity of these labels."""
        found: dict[int, list[tuple[int, NDArray[np.bool_]]]] = {}
        for (start, end), possible in self.spans.items():
            if end - start > 1 and possible[-1] and not self.known[start:end].any():
                found.setdefault(start, []).append((end, ~possible[:-1]))
        return found

    @property
    def taught(self) -> NDArray[np.bool_]:
        """The words that have an answer or a soft label."""
        if not self.soft and not self.spans:
            return self.known
        taught = self.known.copy()
        if self.soft:
            taught[self.soft[0]] = True
        for start, end in self.spans:
            taught[start:end] = True
        return taught

    @cached_property
    def words_labelled(self) -> int:
        return len(self.known_words)

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """The entities, or for plain tags the words, that have each label."""
        counts = np.bincount(self.tags[self.known_words], minlength=len(self.tagset))
        firsts = counts[1::2] if self.tagset.scheme == "spans" else counts
        return dict(zip(self.tagset.labels, firsts.tolist(), strict=True))

    @cached_property
    def begins(self) -> NDArray[np.bool_]:
        """The words that are answered as the start of an entity."""
        begins, words = np.zeros(len(self.tags), bool), self.known_words
        begins[words] = (self.tags[words] % 2 == 1) & (self.tagset.scheme == "spans")
        return begins

    @cached_property
    def complete(self) -> Indices:
        """The sentences that are answered whole."""
        return self.corpus.filled_by(self.known_words)

    @cached_property
    def entity_rate(self) -> float:
        """Entities a word in sentences answered whole. Regions are chosen for their entities."""
        complete = self.corpus.words_of(self.complete)
        usual = _USUAL_ENTITY_RATE * _USUAL_RATE_WORDS * (self.tagset.scheme == "spans")
        return float((self.begins[complete].sum() + usual) / (len(complete) + _USUAL_RATE_WORDS))

    @cached_property
    def digest(self) -> str:
        """Equal for annotations that say the same of each word."""
        words = self.known_words
        hints = [*(self.soft or ()), *self.spans.values()]
        parts: list[Any] = [words, self.tags[words], self.eras[words], *hints]
        header = repr((self.tagset, self.unseen, *self.spans)).encode()
        return hashlib.sha256(header + b"".join(part.tobytes() for part in parts)).hexdigest()

    def without(self, sentences: Indices) -> Annotations:
        """The same, as if these sentences had no answers."""
        words = self.corpus.words_of(sentences)
        if not len(words) or not self.taught[words].any():
            return self
        tags, eras = self.tags.copy(), self.eras.copy()
        tags[words], eras[words] = NOT_KNOWN, 0
        soft, gone = self.soft, set(words.tolist()) if self.spans else ()
        if soft:
            kept = ~np.isin(soft[0], words)
            soft = (soft[0][kept], soft[1][kept]) if kept.any() else None
        spans = {span: possible for span, possible in self.spans.items() if span[0] not in gone}
        return replace(self, tags=tags, eras=eras, soft=soft, spans=spans)

    def with_soft(self, words: Indices, weights: NDArray[np.floating]) -> Annotations:
        """More weights for some words' tags. A word's rows are multiplied."""
        if not len(words):
            return self
        if self.soft:
            words, weights = np.append(self.soft[0], words), np.vstack([self.soft[1], weights])
        order = np.argsort(words, stable=True)
        distinct, firsts = np.unique(words[order], return_index=True)
        products = np.multiply.reduceat(weights[order], firsts, dtype=np.float32)
        return replace(self, soft=(distinct, products))

    def evidence(self, words: Indices) -> NDArray[np.float32]:
        """(words, tags): 1 for a tag still allowed, 0 for one ruled out, between for a weak no."""
        tags, known = self.tags[words], self.known[words]
        evidence = np.ones((len(words), len(self.tagset)), np.float32)
        if self.soft:
            rows = np.searchsorted(self.soft[0], words).clip(max=len(self.soft[0]) - 1)
            has_soft = self.soft[0][rows] == words
            chances = self.soft[1][rows[has_soft]].clip(_LEAST_SOFT_CHANCE)
            evidence[has_soft] = chances / chances.max(1, keepdims=True)
        evidence[known] = 0
        for era, labels in enumerate(self.unseen):
            weak = (self.eras[words] == era) & ((tags == 0) | (self.tagset.scheme == "plain"))
            for label in labels:
                evidence[np.ix_(weak, self.tagset.tags_of(label))] = UNSEEN_LABEL_EVIDENCE
        evidence[known, tags[known]] = 1
        # An answered entity is closed: the unknown word after it does not continue it.
        after_entity = ~known & (self.tags[words - 1] > 0)
        evidence[np.ix_(after_entity, self.tagset.continues)] = 0
        return evidence

    def sentence_tags(self, sentence: int) -> list[str]:
        start, end = self.corpus.sentence_bounds[sentence : sentence + 2]
        return _spelt(self.tags[start:end], self.tagset)

    def to_tagged(self) -> TaggedCorpus:
        return TaggedCorpus(self.corpus, tuple(_spelt(self.tags, self.tagset)), self.tagset.scheme)


def _numbered(tags: Sequence[str], tagset: TagSet) -> NDArray[np.int16]:
    return np.array([NOT_KNOWN if tag == UNKNOWN else tagset.index[tag] for tag in tags], np.int16)


def _spelt(tags: NDArray[np.int16], tagset: TagSet) -> list[str]:
    return [UNKNOWN if tag == NOT_KNOWN else tagset.tags[tag] for tag in tags.tolist()]
