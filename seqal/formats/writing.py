"""What the writers share."""

from dataclasses import replace
from itertools import chain

import numpy as np

from seqal.corpus import Corpus
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN, to_iob2


def document_openers(corpus: Corpus) -> set[int]:
    """The sentences that need a document mark before them."""
    return set(corpus.document_bounds[:-1].tolist()) if corpus.has_documents else set()


def normalized(tagged: TaggedCorpus) -> TaggedCorpus:
    """With a stray `I-` spelt as the `B-` that it is read as."""
    if tagged.scheme == "plain":
        return tagged
    return replace(tagged, tags=tuple(chain.from_iterable(map(to_iob2, tagged.sentence_tags()))))


def complete_sentences(tagged: TaggedCorpus) -> TaggedCorpus:
    """The sentences whose every tag is known. `? I-LOC` and its like go whole."""
    return tagged.select(np.flatnonzero([UNKNOWN not in tags for tags in tagged.sentence_tags()]))


def is_same(written: TaggedCorpus, read: TaggedCorpus) -> bool:
    """Whether words, tags, sentences and documents all came back."""
    ours, theirs = written.corpus, read.corpus
    return (
        (ours.words, written.tags) == (theirs.words, read.tags)
        and np.array_equal(ours.sentence_bounds, theirs.sentence_bounds)
        and np.array_equal(ours.document_bounds, theirs.document_bounds)
        and (written.scheme == read.scheme or set(written.tags) == {UNKNOWN})
    )
