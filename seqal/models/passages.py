"""A corpus cut into the units that are encoded and cached."""

import hashlib
from functools import cached_property

import numpy as np

from seqal.corpus import Corpus, Indices, expand

# Context stops here, so that a whole book given as one document is not encoded in one piece.
MAX_PASSAGE_WORDS = 2000

# A first sample, to fit the projection on and to choose the first questions from.
SAMPLE_WORDS = 20_000

_DOCUMENT_SHARE = 0.2


def comes_in_documents(corpus: Corpus, sentences: int | None = None) -> bool:
    """Whether enough of the first `sentences`, or of all, have neighbours to learn to use them.

    A head that has learned from lone sentences does worse, not better, when given their context.
    """
    sizes = np.diff(corpus.document_bounds)[corpus.document_of_sentence[:sentences]]
    return bool((sizes > 1).mean() >= _DOCUMENT_SHARE)


class Passages:
    """Passage `i` is the sentences from `bounds[i]` up to `bounds[i + 1]`: often a document."""

    def __init__(
        self, corpus: Corpus, in_documents: bool, most_words: int = MAX_PASSAGE_WORDS
    ) -> None:
        self.corpus = corpus
        documents = corpus.document_of_sentence
        document_starts = corpus.sentence_bounds[corpus.document_bounds[documents]]
        part = (corpus.sentence_bounds[:-1] - document_starts) // most_words
        opens = (np.diff(documents, prepend=-1) != 0) | (np.diff(part, prepend=0) != 0)
        opens |= not in_documents
        self.bounds: Indices = np.append(np.flatnonzero(opens), len(corpus))
        self.of_sentence: Indices = np.cumsum(opens) - 1
        self.word_bounds: Indices = corpus.sentence_bounds[self.bounds]
        self.sizes: Indices = np.diff(self.word_bounds)

    def __len__(self) -> int:
        return len(self.sizes)

    def text(self, passage: int) -> list[list[str]]:
        return [self.corpus.sentence(i) for i in range(*self.bounds[passage : passage + 2])]

    def sentences(self, passages: Indices) -> Indices:
        return expand(self.bounds[passages], self.bounds[passages + 1])

    @cached_property
    def keys(self) -> Indices:
        """A hash of each passage's text."""
        places = np.arange(len(self.corpus)) - self.bounds[self.of_sentence]
        # SplitMix64's finalizer, so that the order of the sentences counts.
        mixed = self.corpus.sentence_keys.astype(np.uint64) + places.astype(np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
        return np.add.reduceat(mixed, self.bounds[:-1]).view(np.int64)

    @cached_property
    def key(self) -> str:
        """A hash of the whole text."""
        return hashlib.sha256(self.keys.tobytes()).hexdigest()

    @cached_property
    def order(self) -> Indices:
        """The passages by hash: that is as good as random, and the same in every process."""
        return np.argsort(self.keys, stable=True)

    def unrepeated(self, passages: Indices) -> Indices:
        """The first of these with each text, in the order given."""
        return passages[np.sort(np.unique(self.keys[passages], return_index=True)[1])]

    def stretch(self, start: int, end: int) -> Indices:
        """The passages that hold these words, counting words in `order`."""
        first, last = np.searchsorted(self._words_in_order, [start, end])
        return self.order[first : last + 1]

    @cached_property
    def _words_in_order(self) -> Indices:
        return np.cumsum(self.sizes[self.order])

    def sample(self, words: int, sentences: int | None = None) -> Indices:
        """Passages that hold about this many words, from the first `sentences` or from all.

        They are taken in `order`, so each sample holds every smaller one.
        """
        order = self.order
        if sentences and sentences < len(self.corpus):
            order = order[self.bounds[order] < sentences]
        return self.first(order, words)

    def first(self, order: Indices, words: int) -> Indices:
        """As many of these as it takes to hold this many words, in the corpus's order."""
        order = order[: max(1, words)]
        count = np.searchsorted(np.cumsum(self.sizes[order]), words) + 1
        return np.sort(order[:count])
