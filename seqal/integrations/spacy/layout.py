"""spaCy's tokens as a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from spacy.tokens import Doc

from seqal.corpus import MAX_WORD_LENGTH, Corpus, Indices, bounds_of
from seqal.formats.splitting import group_plain_text
from seqal.formats.tokenizing import is_tokenised
from seqal.models.raw import corpus_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme, to_iob2

_COLUMNS = ("ORTH", "IS_SPACE", "IDX", "LENGTH", "SPACY", "SENT_START", "ENT_IOB", "TAG", "POS")


@dataclass(frozen=True)
class Layout:
    """A Doc's words, which are its tokens other than white space.

    Word `i` is the tokens from `tokens[i]` up to `ends[i]`: one, unless the Doc's text was already
    split and spaCy split it further. `offsets` has each token's first character. The two kinds of
    start are word numbers.
    """

    words: list[str]
    tokens: Indices
    ends: Indices
    offsets: Indices
    sentence_starts: Indices
    document_starts: Indices

    @classmethod
    def of(cls, doc: Doc) -> "Layout":
        """A Doc with sentences is one document. Any other is split as a plain text file is."""
        table = doc.to_array([*_COLUMNS]).reshape(-1, len(_COLUMNS))
        _, is_space, offsets, lengths, spaced, opens, *annotation = table.view(np.int64).T
        strings = doc.vocab.strings
        texts = [strings[key] for key in table[:, 0].tolist()]
        tokens = np.flatnonzero(is_space == 0)
        if opens[1:].any():
            words = [texts[at][:MAX_WORD_LENGTH] for at in tokens.tolist()]
            sentences = np.searchsorted(tokens, np.flatnonzero(opens == 1))
            return cls(words, tokens, tokens + 1, offsets, sentences, np.zeros(1, np.int64))
        text = "".join([one + " " * gap for one, gap in zip(texts, spaced.tolist(), strict=True)])
        starts, stops, ends = offsets[tokens], (offsets + lengths)[tokens], tokens + 1
        # What is already marked may start or end at any token.
        if is_tokenised(text) and not (np.any(annotation) or doc.spans):
            is_first = starts != np.roll(stops, 1)
            is_last = np.roll(is_first, -1)
            tokens, starts, ends, stops = (
                tokens[is_first],
                starts[is_first],
                ends[is_last],
                stops[is_last],
            )
        ranges = list(zip(starts.tolist(), stops.tolist(), strict=True))
        documents = list(group_plain_text(text, ranges))
        sentences = bounds_of(map(len, chain.from_iterable(documents)))
        words = [text[start:stop][:MAX_WORD_LENGTH] for start, stop in ranges]
        return cls(
            words, tokens, ends, offsets, sentences, sentences[bounds_of(map(len, documents))]
        )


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
