"""A long corpus as a run of short ones."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from seqal.runs import chunks
from seqal.tagged import TaggedCorpus

# A document with no place to cut it in this many words is cut wherever its part ends.
_MOST_WORDS_HELD = 500_000


class Part(NamedTuple):
    """With `continues`, its first document is the rest of the last one of the part before."""

    tagged: TaggedCorpus
    continues: bool = False


class Parts:
    """Parts that wait in a nameless temporary file, and can be gone through many times."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self.words = 0
        for part in parts:
            self._starts.append(self._file.tell())
            self.words += len(part.tagged.tags)
            pickle.dump(part, self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Part]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)


def joined(parts: Iterable[Part]) -> TaggedCorpus:
    given = list(parts)
    whole = TaggedCorpus.join([part.tagged for part in given])
    opens = np.concatenate(
        [np.arange(len(tagged.corpus.metadata)) >= continues for tagged, continues in given]
    )
    opens[0] = True
    corpus = replace(
        whole.corpus,
        document_bounds=whole.corpus.document_bounds[np.append(opens, True)],
        metadata=tuple(whole.corpus.metadata[n] for n in np.flatnonzero(opens).tolist()),
    )
    return replace(whole, corpus=corpus)


def divided(parts: Iterable[Part], words: int) -> Iterator[Part]:
    """With any part of twice this many words, such as a file that was read whole, cut smaller."""
    for part in parts:
        corpus = part.tagged.corpus
        if len(corpus.words) < 2 * words:
            yield part
            continue
        for sentences in chunks(np.diff(corpus.sentence_bounds), words):
            first = sentences[0]
            continues = first not in corpus.document_bounds if first else part.continues
            yield Part(part.tagged.select(sentences), continues)


def in_documents(parts: Iterable[Part], step: int = 1) -> Iterator[Part]:
    """The same text, cut between documents.

    One that outlasts a part is cut before a sentence that starts a multiple of `step` words in.
    """
    held: Part | None = None
    for part in parts:
        if held and part.continues:
            tagged = joined([held, part])
            cut = _last_cut(tagged, step)
            before, after = map(tagged.select, np.split(np.arange(len(tagged)), [cut]))
            if cut:
                yield Part(before, held.continues)
            held = Part(after, cut not in tagged.corpus.document_bounds if cut else held.continues)
        else:
            if held:
                yield held
            held = part
    if held:
        yield held


def _last_cut(tagged: TaggedCorpus, step: int) -> int:
    corpus = tagged.corpus
    if last_opener := int(corpus.document_bounds[-2]):
        return last_opener
    in_step = int(np.flatnonzero(corpus.sentence_bounds[:-1] % step == 0)[-1])
    return in_step or (len(corpus) - 1 if len(corpus.words) > _MOST_WORDS_HELD else 0)
