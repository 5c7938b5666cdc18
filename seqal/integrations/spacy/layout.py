"""spaCy's tokens as a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from spacy.tokens import Doc

from seqal.corpus import MAX_WORD_LENGTH, Corpus, Indices, bounds_of, expand
from seqal.formats.splitting import group_plain_text
from seqal.formats.tokenizing import is_tokenised
from seqal.models.raw import corpus_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import Scheme, to_iob2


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
    def of(cls, doc: Doc) -> Layout:
        """A Doc with sentences is one document. Any other is split as a plain text file is."""
        table = doc.to_array(["ORTH", "IS_SPACE", "IDX", "SENT_START"]).reshape(-1, 4)
        _, is_space, offsets, opens = table.view(np.int64).T
        tokens, strings = (is_space == 0).nonzero()[0], doc.vocab.strings
        if not opens[1:].any():
            return cls._of_plain_text(
                doc, [strings[key] for key in table[:, 0].tolist()], tokens, offsets
            )
        words = [strings[key][:MAX_WORD_LENGTH] for key in table[tokens, 0].tolist()]
        sentences = tokens.searchsorted((opens == 1).nonzero()[0])
        return cls(words, tokens, tokens + 1, offsets, sentences, np.zeros(1, np.int64))

    @classmethod
    def _of_plain_text(
        cls, doc: Doc, texts: list[str], tokens: Indices, offsets: Indices
    ) -> Layout:
        table = doc.to_array(["LENGTH", "SPACY", "ENT_IOB", "TAG", "POS"]).reshape(-1, 5)
        lengths, spaced = table.view(np.int64).T[:2]
        # `doc.text` would make an object of each token.
        text = "".join([one + " " * gap for one, gap in zip(texts, spaced.tolist(), strict=True)])
        starts, stops, ends = offsets[tokens], (offsets + lengths)[tokens], tokens + 1
        # What is already marked may start or end at any token, so then none are put together.
        if is_tokenised(text) and not (table[:, 2:].any() or doc.spans):
            apart = starts[1:] != stops[:-1]
            first, last = np.append(True, apart), np.append(apart, True)
            tokens, starts, ends, stops = tokens[first], starts[first], ends[last], stops[last]
        ranges = list(zip(starts.tolist(), stops.tolist(), strict=True))
        documents = list(group_plain_text(text, ranges))
        sentences = bounds_of(map(len, chain.from_iterable(documents)))
        words = [text[start:stop][:MAX_WORD_LENGTH] for start, stop in ranges]
        return cls(
            words, tokens, ends, offsets, sentences, sentences[bounds_of(map(len, documents))]
        )

    def tokens_and_words(self) -> tuple[Indices, Indices]:
        """Each token that is not white space, and the word that it is in."""
        words, sizes = np.arange(len(self.words)), self.ends - self.tokens
        if sizes.sum() == len(words):
            return self.tokens, words
        return expand(self.tokens, self.ends), words.repeat(sizes)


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
