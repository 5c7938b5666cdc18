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


def first_difference(written: TaggedCorpus, read: TaggedCorpus) -> int | None:
    """The first sentence that did not come back with its words, tags and document."""
    ours = zip(written, written.corpus.document_of_sentence.tolist(), strict=True)
    theirs = zip(read, read.corpus.document_of_sentence.tolist(), strict=True)
    for index, sentence in enumerate(ours):
        if sentence != next(theirs, None):
            return index
    same_scheme = written.scheme == read.scheme or set(written.tags) == {UNKNOWN}
    return None if same_scheme and len(written) == len(read) else len(written) - 1
