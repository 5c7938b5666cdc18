"""What the writers share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from seqal.corpus import NO_METADATA, Corpus, Indices, Metadata, bounds_of
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN, to_iob2


@dataclass(frozen=True)
class Place:
    """What holds for a whole file, and where in it the part that is being written stands.

    `sentences` and `documents` are the numbers of its first ones. Its first document `continues`
    one that is already begun, and its last `goes_on` in the next part. With `is_sheet`, the
    file's name is one that spreadsheets open.
    """

    has_documents: bool
    has_ids: bool
    has_sources: bool
    sentences: int
    documents: int
    continues: bool
    goes_on: bool = False
    is_sheet: bool = False

    @classmethod
    def of(
        cls, corpus: Corpus, sentences: int = 0, documents: int = 0, continues: bool = False
    ) -> Place:
        has_ids = any(about.id is not None for about in corpus.metadata)
        return cls(
            corpus.has_documents, has_ids, all(corpus.sources), sentences, documents, continues
        )

    def openers(self, corpus: Corpus) -> set[int]:
        """The sentences that need a document mark before them."""
        starts = corpus.document_bounds[int(self.continues) : -1]
        return set(starts.tolist()) if self.has_documents else set()


def has_tags(tagged: TaggedCorpus) -> bool:
    return any(tag != UNKNOWN for tag in tagged.tags)


def normalized(tagged: TaggedCorpus) -> TaggedCorpus:
    """With a stray `I-` spelt as the `B-` that it is read as."""
    if tagged.scheme == "plain":
        return tagged
    return replace(tagged, tags=tuple(chain.from_iterable(map(to_iob2, tagged.sentence_tags()))))


def without_open_entities(tagged: TaggedCorpus) -> TaggedCorpus:
    """With `? I-LOC` as `? ?`, for formats in which every entity has a start."""
    tags = list(tagged.tags)
    for index in range(1, len(tags)):
        if tags[index - 1] == UNKNOWN and tags[index].startswith("I-"):
            tags[index] = UNKNOWN
    return replace(tagged, tags=tuple(tags))


def sentences_that_fit(tagged: TaggedCorpus, holds: Callable[[Sequence[str]], bool]) -> Indices:
    """The documents that a format `holds`, and of the others the sentences with no `?`."""
    whole = np.array(list(map(holds, tagged.document_tags())))[tagged.corpus.document_of_sentence]
    kept = whole | [UNKNOWN not in tags for tags in tagged.sentence_tags()]
    return np.flatnonzero(kept)


def as_one_document(tagged: TaggedCorpus) -> TaggedCorpus:
    """With a blank line between what were documents."""
    corpus = tagged.corpus
    sources = list(corpus.sources)
    for last in (corpus.document_bounds[1:-1] - 1).tolist():
        if source := sources[last]:
            sources[last] = replace(source, text=source.text + "\n\n")
    joined = replace(
        corpus,
        document_bounds=bounds_of([len(corpus)]),
        sources=tuple(sources),
        metadata=(NO_METADATA,),
    )
    return replace(tagged, corpus=joined)


def lost_metadata(written: Iterable[Metadata], read: Iterable[Metadata]) -> list[str]:
    """What of the documents' ids and metadata did not come back."""
    lost = set()
    for ours, theirs in zip_longest(written, read, fillvalue=NO_METADATA):
        if ours.id is not None and str(ours.id) != str(theirs.id):
            lost.add("ids")
        if ours.fields.keys() - theirs.fields.keys():
            lost.add("metadata")
    return sorted(lost)


def is_same(written: TaggedCorpus, read: TaggedCorpus) -> bool:
    """Whether words, tags, sentences and documents all came back."""
    ours, theirs = written.corpus, read.corpus
    return (
        (ours.words, written.tags) == (theirs.words, read.tags)
        and np.array_equal(ours.sentence_bounds, theirs.sentence_bounds)
        and np.array_equal(ours.document_bounds, theirs.document_bounds)
        and (written.scheme == read.scheme or not has_tags(written))
    )
