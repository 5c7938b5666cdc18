"""Raw strings as words for a tagger, and its spans as character offsets in them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from seqal.corpus import (
    MAX_SENTENCE_LENGTH,
    MAX_WORD_LENGTH,
    NO_METADATA,
    Corpus,
    Indices,
    bounds_of,
)
from seqal.errors import InputError, quote
from seqal.formats.splitting import split_plain_text
from seqal.formats.tokenizing import OWN_RULES, Sentence
from seqal.models.beliefs import Beliefs

# Half of a broken emoji, as JSON can hold. No tokenizer takes one.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entity:
    """`text` is `[start:end]` of the string that was given. `confidence` is a probability."""

    start: int
    end: int
    text: str
    label: str
    confidence: float


@dataclass(frozen=True)
class RawTexts:
    """`offsets` has, for each text, the character range of each of its words in `corpus`."""

    texts: list[str]
    offsets: list[Sentence]
    corpus: Corpus

    @classmethod
    def split(cls, texts: Iterable[str], lang: str) -> RawTexts:
        """Split each string as the reader of plain text splits a file."""
        if isinstance(texts, str):
            raise InputError(f"{quote(texts)} is one string; give a list of strings")
        given = list(texts)
        words: list[str] = []
        offsets: list[Sentence] = []
        sentence_starts, document_starts = [], []
        for number, text in enumerate(given):
            if not isinstance(text, str):
                raise InputError(
                    f"text {number}: {quote(text)} is not a string; give lists of words to `tag`"
                )
            readable = _SURROGATE.sub("\ufffd", text)
            offsets.append([])
            for sentences in split_plain_text(readable, lang):
                document_starts.append(len(words))
                for sentence in sentences:
                    sentence_starts.append(len(words))
                    words += [readable[a:b][:MAX_WORD_LENGTH] for a, b in sentence]
                    offsets[-1] += sentence
        return cls(given, offsets, corpus_of(words, sentence_starts, document_starts))

    def entities(self, beliefs: Beliefs) -> list[list[Entity]]:
        found: list[list[Entity]] = []
        parts = beliefs.split(bounds_of(map(len, self.offsets)))
        for text, offsets, part in zip(self.texts, self.offsets, parts, strict=True):
            found.append([])
            for first, stop, label, confidence in part.spans():
                start, end = offsets[first][0], offsets[stop - 1][1]
                found[-1].append(Entity(start, end, text[start:end], label, confidence))
        return found


def corpus_of(
    words: Sequence[str],
    sentence_starts: Sequence[int] | Indices,
    document_starts: Sequence[int] | Indices,
) -> Corpus:
    """Starts are word indices, and may repeat. A sentence over the limit is cut, not refused."""
    documents = np.unique(np.array([0, *document_starts, len(words)], np.int64))
    bounds = np.union1d(np.array(sentence_starts, np.int64), documents)
    for long in np.flatnonzero(np.diff(bounds) > MAX_SENTENCE_LENGTH)[::-1]:
        cuts = np.arange(bounds[long], bounds[long + 1], MAX_SENTENCE_LENGTH)
        bounds = np.union1d(bounds, cuts)
    sources = (None,) * (len(bounds) - 1)
    metadata = (NO_METADATA,) * (len(documents) - 1)
    return Corpus(tuple(words), bounds, np.searchsorted(bounds, documents), sources, metadata)


def tokenizer_language(language: str) -> str:
    """This language if spaCy has rules for it, and otherwise the code for seqal's own."""
    # Importing spaCy takes seconds, and text that comes as words does not need it.
    languages = distribution("spacy").locate_file("spacy/lang")
    return language if Path(str(languages), language).is_dir() else OWN_RULES
