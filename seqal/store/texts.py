"""Text as the database keeps it: flat arrays, unpacked only where they are read."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import NO_METADATA, Corpus, Indices, Metadata, Source, bounds_of, types_of

_UNPACKED_AT_ONCE = 10_000


class Row(NamedTuple):
    """The columns of the `texts` table. Sources and metadata are JSON values, end to end."""

    vocabulary: bytes
    words: bytes
    sentence_sizes: bytes
    sentence_keys: bytes
    document_sizes: bytes
    sources: bytes
    source_sizes: bytes
    metadata: bytes
    metadata_sizes: bytes
    text_sizes: bytes

    @classmethod
    def of(cls, corpus: Corpus) -> Row:
        numbers = {word: number for number, word in enumerate(dict.fromkeys(corpus.words))}
        return cls(
            json.dumps(list(numbers)).encode(),
            np.fromiter(map(numbers.__getitem__, corpus.words), "<i4", len(corpus.words)).tobytes(),
            cls.sizes_between(corpus.sentence_bounds),
            corpus.sentence_keys.astype("<i8").tobytes(),
            cls.sizes_between(corpus.document_bounds),
            *_end_to_end(one and (one.text, one.offsets) for one in corpus.sources),
            *_end_to_end((one.id, one.fields) if one else None for one in corpus.metadata),
            cls.sizes_between(corpus.text_bounds),
        )

    @staticmethod
    def sizes_between(bounds: Indices) -> bytes:
        return _packed(np.diff(bounds))


class _Lazy[Item](Sequence[Item]):
    """It stands in for a tuple."""

    def _unpack(self, places: range) -> tuple[Item, ...]:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        places = range(len(self))[index]
        if isinstance(places, range):
            return self._unpack(places)
        return self._unpack(range(places, places + 1))[0]

    def __iter__(self) -> Iterator[Item]:
        firsts = range(0, len(self), _UNPACKED_AT_ONCE)
        return chain.from_iterable(self[first : first + _UNPACKED_AT_ONCE] for first in firsts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | _Lazy) and tuple(self) == tuple(other)


class _Words(_Lazy[str]):
    """`vocabulary` may hold a word twice."""

    def __init__(self, vocabulary: list[str], numbers: NDArray[np.int32]) -> None:
        self.vocabulary, self.numbers = vocabulary, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def at(self, places: Indices | slice) -> list[str]:
        return list(map(self.vocabulary.__getitem__, self.numbers[places].tolist()))

    def _unpack(self, places: range) -> tuple[str, ...]:
        return tuple(self.at(np.arange(places.start, places.stop, places.step)))


class _Values[Item](_Lazy[Item]):
    def __init__(self, data: bytes, sizes: bytes, build: Callable[[Any], Item]) -> None:
        self._data, self._bounds, self._build = data, _bounds(sizes), build

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def _unpack(self, places: range) -> tuple[Item, ...]:
        parts = (self._data[self._bounds[at] : self._bounds[at + 1]] for at in places)
        return tuple(self._build(json.loads(part) if part else None) for part in parts)


@dataclass(frozen=True, eq=False, repr=False)
class StoredCorpus(Corpus):
    """Opening one makes no Python object for a word or a sentence, and hashes nothing."""

    words: _Words
    stored_keys: bytes = b""
    stored_text_sizes: bytes = b""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> StoredCorpus:
        """One or more texts, end to end."""
        vocabulary: list[str] = []
        numbers = []
        for row in rows:
            numbers.append(np.frombuffer(row.words, "<i4") + len(vocabulary))
            vocabulary += json.loads(row.vocabulary)

        def joined(column: str) -> bytes:
            return b"".join(getattr(row, column) for row in rows)

        return cls(
            _Words(vocabulary, numbers[0] if len(rows) == 1 else np.concatenate(numbers)),
            _bounds(joined("sentence_sizes")),
            _bounds(joined("document_sizes")),
            _Values(joined("sources"), joined("source_sizes"), _source),
            _Values(joined("metadata"), joined("metadata_sizes"), _metadata),
            stored_keys=joined("sentence_keys"),
            stored_text_sizes=joined("text_sizes"),
        )

    def words_at(self, places: Indices | slice) -> list[str]:
        return self.words.at(places)

    def words_where(self, test: Callable[[str], bool]) -> Indices:
        return np.flatnonzero(np.array(list(map(test, self.words.vocabulary)))[self.words.numbers])

    @cached_property
    def sentence_keys(self) -> Indices:
        return np.frombuffer(self.stored_keys, "<i8")

    @cached_property
    def text_bounds(self) -> Indices:
        return _bounds(self.stored_text_sizes)

    @cached_property
    def word_types(self) -> Indices:
        return types_of(self.words.vocabulary)[self.words.numbers]


def _source(value: Any) -> Source | None:
    return Source(value[0], tuple(map(tuple, value[1]))) if value else None


def _metadata(value: Any) -> Metadata:
    return Metadata(*value) if value else NO_METADATA


def _end_to_end(values: Iterable[object]) -> tuple[bytes, bytes]:
    parts = [json.dumps(one, separators=(",", ":")).encode() if one else b"" for one in values]
    return b"".join(parts), _packed(np.fromiter(map(len, parts), np.int64, len(parts)))


def _packed(sizes: Indices) -> bytes:
    return sizes.astype("<i4").tobytes()


def _bounds(sizes: bytes) -> Indices:
    return bounds_of(np.frombuffer(sizes, "<i4").astype(np.int64))
