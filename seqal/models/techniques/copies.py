"""Noisy copies of sentences. A sentence's copies stay the same, so that they are encoded once."""

import bisect
import hashlib
import random
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from seqal.annotations import Annotations
from seqal.config import AugmentationConfig
from seqal.corpus import MAX_SENTENCE_LENGTH, MAX_WORD_LENGTH, Corpus, Indices

_RECASINGS = (str.lower, str.lower, str.upper, str.capitalize)
_SHORTEST_MISSPELT = 4

# For each tag that begins an entity: each entity's hash and words, in order of hash.
type Entities = dict[int, list[tuple[int, tuple[int, ...]]]]


@dataclass(frozen=True)
class Copies:
    """Each copy is a document of its own. `origins` is the word that each word was made from."""

    corpus: Corpus
    origins: Indices

    @classmethod
    def of(
        cls, annotations: Annotations, sentences: Indices, settings: AugmentationConfig, seed: int
    ) -> Copies:
        corpus, texts, origins = annotations.corpus, [], []
        spans = _answered_entities(annotations) if settings.swap else {}
        entities = _by_label(annotations, spans)
        for sentence in sentences.tolist():
            own = range(*corpus.sentence_bounds[sentence : sentence + 2])
            for copy in range(settings.copies):
                chance = random.Random(_hash(seed, copy, corpus.sentence(sentence)))
                recase = chance.choice(_RECASINGS) if chance.random() < settings.case else str
                kept = _rearranged(own, annotations, spans, entities, settings, chance)
                words = (recase(corpus.words[word])[:MAX_WORD_LENGTH] for word in kept)
                texts.append([_misspelt(word, settings.misspell, chance) for word in words])
                origins += kept
        return cls(Corpus.from_sentences(texts), np.array(origins, np.int64))

    @classmethod
    def exact(cls, corpus: Corpus, sentences: Indices) -> Copies:
        texts = map(corpus.sentence, sentences.tolist())
        return cls(Corpus.from_sentences(texts), corpus.words_of(sentences))

    def annotated(self, annotations: Annotations) -> Annotations:
        """The answers, carried over."""
        tags, eras = annotations.tags[self.origins], annotations.eras[self.origins]
        return Annotations(self.corpus, annotations.tagset, tags, eras, annotations.unseen)


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest())


def _answered_entities(annotations: Annotations) -> dict[int, int]:
    """Where each one ends, by where it starts."""
    starts = np.flatnonzero(annotations.begins)
    continues = annotations.known & annotations.tagset.continues[annotations.tags]
    stops = np.append(np.flatnonzero(~continues), len(continues))
    return dict(
        zip(starts.tolist(), stops[np.searchsorted(stops, starts, "right")].tolist(), strict=True)
    )


def _by_label(annotations: Annotations, spans: dict[int, int]) -> Entities:
    found: defaultdict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
    for start, end in spans.items():
        name = _hash(annotations.corpus.words[start:end])
        found[int(annotations.tags[start])].setdefault(name, tuple(range(start, end)))
    return {tag: sorted(named.items()) for tag, named in found.items()}


def _rearranged(
    own: range,
    annotations: Annotations,
    spans: dict[int, int],
    entities: Entities,
    settings: AugmentationConfig,
    chance: random.Random,
) -> list[int]:
    """The sentence's words, with entities swapped for others of their label, and some dropped."""
    kept: list[int] = []
    word, tags = own.start, annotations.tags
    while word < own.stop:
        if word in spans and chance.random() < settings.swap:
            # The next one on a ring of hashes, which a few new answers seldom change.
            ring = entities[int(tags[word])]
            kept += ring[bisect.bisect(ring, (chance.getrandbits(64),)) % len(ring)][1]
            word = spans[word]
            continue
        # To drop a word of an entity, or one beside it, could make another entity.
        is_spare = (tags[max(word - 1, own.start) : min(word + 2, own.stop)] <= 0).all()
        if not (
            chance.random() < settings.drop and (is_spare or annotations.tagset.scheme == "plain")
        ):
            kept.append(word)
        word += 1
    return kept[:MAX_SENTENCE_LENGTH] or list(own)


def _misspelt(word: str, rate: float, chance: random.Random) -> str:
    """Two letters change places, or one is lost."""
    if chance.random() >= rate or len(word) < _SHORTEST_MISSPELT:
        return word
    at = chance.randrange(1, len(word) - 1)
    return word[:at] + word[at + 1] + chance.choice((word[at], "")) + word[at + 2 :]
