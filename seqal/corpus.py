"""Text split into words, sentences and documents."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqal.errors import Faults, InputError, quote

MAX_WORD_LENGTH = 10_000
MAX_SENTENCE_LENGTH = 10_000

type Indices = NDArray[np.int64]


def bounds_of(lengths: Iterable[int] | Indices) -> Indices:
    """Where each of some consecutive runs starts, followed by where the last one ends."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


def expand(starts: Indices, ends: Indices) -> Indices:
    """Every index of each half-open range, in order."""
    bounds = bounds_of(ends - starts)
    return np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])


def distinct(numbers: Indices) -> Indices:
    """As `np.unique`, which hashes, and is many times slower on indices."""
    ordered = np.sort(numbers)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def types_of(words: Sequence[str]) -> Indices:
    """A number for each word, shared by the words that differ from it in case alone."""
    numbers: dict[str, int] = {}
    types = (numbers.setdefault(word.lower(), len(numbers)) for word in words)
    return np.fromiter(types, np.int64, len(words))


@dataclass(frozen=True)
class Source:
    """A sentence's original text, and each word's character range in it.

    The text takes in the white space around the sentence, so a document's texts, joined, are the
    document as it was written.
    """

    text: str
    offsets: tuple[tuple[int, int], ...]

    @classmethod
    def spaced(cls, words: Sequence[str]) -> Source:
        offsets, start = [], 0
        for word in words:
            offsets.append((start, end := start + len(word)))
            start = end + 1
        return cls(" ".join(words), tuple(offsets))


@dataclass(frozen=True)
class Metadata:
    """A document's id, and whatever else its file said about it, as JSON values."""

    id: Any = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.id is not None or bool(self.fields)


NO_METADATA = Metadata()


@dataclass(frozen=True, eq=False)
class Corpus:
    """Immutable words with no labels. Its length is its number of sentences.

    Sentence `i` is `words[sentence_bounds[i]:sentence_bounds[i + 1]]`, and document `d` is the
    sentences from `document_bounds[d]` up to `document_bounds[d + 1]`. Neither is ever empty.
    `sources` has an entry for each sentence: None where it came already split into words.
    `metadata` has an entry for each document. `split_by` is the language whose rules made the
    words, if seqal split them from raw text.
    """

    words: Sequence[str]
    sentence_bounds: Indices
    document_bounds: Indices
    sources: Sequence[Source | None]
    metadata: Sequence[Metadata]
    split_by: str | None = None

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[str]]) -> Corpus:
        """Each sentence becomes a document of its own."""
        return cls.from_documents([sentence] for sentence in sentences)

    @classmethod
    def from_documents(cls, documents: Iterable[Sequence[Sequence[str]]]) -> Corpus:
        kept = [document for document in documents if len(document)]
        sentences = list(chain.from_iterable(kept))
        _check_sentences(sentences)
        return cls(
            tuple(chain.from_iterable(sentences)),
            bounds_of(map(len, sentences)),
            bounds_of(map(len, kept)),
            (None,) * len(sentences),
            (NO_METADATA,) * len(kept),
        )

    @classmethod
    def join(cls, parts: Sequence[Corpus]) -> Corpus:
        if len(parts) == 1:
            return parts[0]
        return cls(
            tuple(chain.from_iterable(part.words for part in parts)),
            bounds_of(np.concatenate([np.diff(part.sentence_bounds) for part in parts])),
            bounds_of(np.concatenate([np.diff(part.document_bounds) for part in parts])),
            tuple(chain.from_iterable(part.sources for part in parts)),
            tuple(chain.from_iterable(part.metadata for part in parts)),
            max(parts, key=lambda part: len(part.words)).split_by,
        )

    def __len__(self) -> int:
        return len(self.sentence_bounds) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return (self.words_at(slice(a, b)) for a, b in pairwise(self.sentence_bounds.tolist()))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} sentences, {len(self.words)} words>"

    def sentence(self, index: int) -> list[str]:
        return self.words_at(slice(self.sentence_bounds[index], self.sentence_bounds[index + 1]))

    def words_at(self, places: Indices | slice) -> list[str]:
        if isinstance(places, slice):
            return list(self.words[places])
        return list(map(self.words.__getitem__, places.tolist()))

    def source(self, index: int) -> Source:
        """The sentence's original text or, if it has none, its words with spaces between."""
        return self.sources[index] or Source.spaced(self.sentence(index))

    @property
    def has_documents(self) -> bool:
        """Whether any document holds more than one sentence."""
        return len(self.document_bounds) != len(self.sentence_bounds)

    @cached_property
    def sentence_of_word(self) -> Indices:
        return np.repeat(np.arange(len(self)), np.diff(self.sentence_bounds))

    @cached_property
    def document_of_sentence(self) -> Indices:
        sizes = np.diff(self.document_bounds)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def text_bounds(self) -> Indices:
        """Where each sentence's text starts, in characters, with all the documents end to end.

        A sentence with no original text counts as its words with spaces between, and a line break.
        """
        return self.measure_texts()

    def measure_texts(self) -> Indices:
        spaced = bounds_of(np.fromiter(map(len, self.words), np.int64, len(self.words)) + 1)
        sizes = np.diff(spaced[self.sentence_bounds]).tolist()
        pairs = zip(self.sources, sizes, strict=True)
        return bounds_of(len(source.text) if source else size for source, size in pairs)

    @cached_property
    def word_types(self) -> Indices:
        return types_of(self.words)

    @cached_property
    def sentence_keys(self) -> Indices:
        """A hash of each sentence's words."""
        lines = ("\x1f".join(words).encode(errors="surrogatepass") for words in self)
        digests = (hashlib.blake2b(line, digest_size=8).digest() for line in lines)
        return np.frombuffer(b"".join(digests), "<i8")

    def words_where(self, test: Callable[[str], bool]) -> Indices:
        passed = set(filter(test, set(self.words)))
        return np.flatnonzero([word in passed for word in self.words])

    def sizes_of(self, sentences: Indices) -> Indices:
        return np.asarray(self.sentence_bounds[sentences + 1] - self.sentence_bounds[sentences])

    def filled_by(self, words: Indices) -> Indices:
        """The sentences that have no words but some of these, which are distinct."""
        sentences, counts = np.unique(self.sentence_of_word[words], return_counts=True)
        return np.asarray(sentences[counts == self.sizes_of(sentences)])

    def words_of(self, sentences: Indices) -> Indices:
        return expand(self.sentence_bounds[sentences], self.sentence_bounds[sentences + 1])

    def select(self, sentences: Indices, places: Indices | None = None) -> Corpus:
        """The given sentences, in ascending order, grouped in their documents.

        With `places`, it is those that ascend, and each sentence joins the document of its place.
        """
        homes = self.document_of_sentence[sentences if places is None else places]
        documents, sizes = np.unique(homes, return_counts=True)
        return Corpus(
            tuple(self.words_at(self.words_of(sentences))),
            bounds_of(self.sizes_of(sentences)),
            bounds_of(sizes),
            tuple(self.sources[sentence] for sentence in sentences.tolist()),
            tuple(self.metadata[document] for document in documents.tolist()),
            self.split_by,
        )


def word_fault(word: object) -> str | None:
    """Why a word cannot be taken, if it cannot."""
    if not isinstance(word, str) or not word:
        return f"{quote(word)} is not a word; give each word as a string that is not empty"
    if len(word) > MAX_WORD_LENGTH:
        return (
            f"the word {quote(word)} has {len(word):,} characters, over the limit of "
            f"{MAX_WORD_LENGTH:,}; split or remove it"
        )
    return None


def length_fault(words: int) -> str | None:
    """Why a sentence of this many words cannot be taken, if it cannot."""
    if words == 0:
        return "the sentence has no words; remove it"
    if words > MAX_SENTENCE_LENGTH:
        return (
            f"the sentence has {words:,} words, over the limit of {MAX_SENTENCE_LENGTH:,}; "
            "put a blank line between sentences"
        )
    return None


def _check_sentences(sentences: Sequence[Sequence[str]]) -> None:
    faults = Faults()
    for index, words in enumerate(sentences):
        if isinstance(words, str):
            raise InputError(
                f"sentence {index}: {quote(words)} is a string; give a list of words for each"
            )
        for problem in filter(None, (length_fault(len(words)), *map(word_fault, words))):
            faults.add(f"sentence {index}", problem)
    faults.raise_if_any()
