"""spaCy's tokens as a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from seqal.corpus import MAX_WORD_LENGTH, Corpus, Indices, bounds_of
from seqal.models.raw import corpus_of, passages_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme, to_iob2

_SENTENCIZER = Sentencizer()


@dataclass(frozen=True)
class Layout:
    """A Doc's words, which are its tokens other than white space.

    `tokens` and `offsets` have each word's token number and first character. The two kinds of
    start are word numbers.
    """

    words: list[str]
    tokens: Indices
    offsets: Indices
    sentence_starts: Indices
    document_starts: Indices

    @classmethod
    def of(cls, doc: Doc) -> "Layout":
        """A Doc with sentences is one document. Any other is split as a plain text file is."""
        table = doc.to_array(["ORTH", "IS_SPACE", "IDX", "SENT_START"]).reshape(-1, 4)
        _, is_space, offsets, opens = table.view(np.int64).T
        tokens = np.flatnonzero(is_space == 0)
        strings, offsets = doc.vocab.strings, offsets[tokens]
        words = [strings[key][:MAX_WORD_LENGTH] for key in table[tokens, 0].tolist()]
        has_sentences = opens[1:].any()
        first_tokens = np.flatnonzero(
            opens == 1 if has_sentences else _SENTENCIZER.predict([doc])[0]
        )
        sentences, documents = np.searchsorted(tokens, first_tokens), np.zeros(1, np.int64)
        # Only white-space tokens can hold line breaks.
        if not has_sentences and 0 < len(tokens) < len(doc):
            passages = passages_of(doc.text)
            lines = np.searchsorted(offsets, [start for start, _ in chain(*passages)])
            sentences = np.union1d(sentences, lines)
            documents = np.searchsorted(offsets, [document[0][0] for document in passages])
        return cls(words, tokens, offsets, sentences, documents)


def word_bounds(layouts: Sequence[Layout]) -> Indices:
    return bounds_of(len(layout.words) for layout in layouts)


def joined(layouts: Sequence[Layout]) -> Corpus:
    shifted = list(zip(layouts, word_bounds(layouts).tolist(), strict=False))
    return corpus_of(
        list(chain.from_iterable(layout.words for layout in layouts)),
        np.concatenate([layout.sentence_starts + first for layout, first in shifted]),
        np.concatenate([layout.document_starts + first for layout, first in shifted]),
    )


def with_tags(corpus: Corpus, tags: Sequence[str], scheme: Scheme) -> TaggedCorpus:
    """An entity that crosses from one sentence to the next starts again there."""
    if scheme == "spans":
        bounds = pairwise(corpus.sentence_bounds.tolist())
        tags = list(chain.from_iterable(to_iob2(tags[a:b]) for a, b in bounds))
    return TaggedCorpus(corpus, tuple(tags), scheme)
