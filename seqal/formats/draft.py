"""What a reader has gathered, and the checks that make it a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from seqal.corpus import (
    MAX_WORD_LENGTH,
    NO_METADATA,
    Corpus,
    Metadata,
    Source,
    length_fault,
    word_fault,
)
from seqal.errors import MAX_FAULTS, InputError, quote
from seqal.formats.cells import BARE_PREFIXES, FILLERS, Column, is_tag, resembles_tag
from seqal.formats.reading import Reading
from seqal.formats.tokenizing import OWN_RULES
from seqal.tagged import TaggedCorpus
from seqal.tagset import (
    MAX_LABELS,
    OUTSIDE,
    UNKNOWN,
    Scheme,
    TagSet,
    is_span_tag,
    label_of,
    require_printable,
    to_iob2,
)

# "io" is spans whose tags are labels with no prefix.
type Spelling = Scheme | Literal["io"]

UNNAMED_LABEL = "ENT"


@dataclass
class Draft:
    """`words`, `tags` and `lines` have one entry a word; the other fields go by word index.

    With no `document_starts`, each sentence is a document. `is_raw` says that the reader split
    the words itself, and `predicted` that some tags are a model's.
    """

    words: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sentence_starts: set[int] = field(default_factory=set)
    document_starts: dict[int, Metadata] = field(default_factory=dict)
    sources: dict[int, Source] = field(default_factory=dict)
    is_raw: bool = False
    predicted: bool = False

    def start_document(self, metadata: Metadata = NO_METADATA) -> None:
        self.document_starts[len(self.words)] = metadata

    def add_sentence(
        self,
        words: Sequence[str],
        tags: Sequence[str] | None,
        lines: Iterable[int],
        source: Source | None = None,
    ) -> None:
        self.sentence_starts.add(len(self.words))
        if source:
            self.sources[len(self.words)] = source
        self.words += words
        self.tags += tags or [UNKNOWN] * len(words)
        self.lines += lines

    def finish(self, reading: Reading, spelling: Spelling | None = None) -> TaggedCorpus:
        """Raise every fault of the file, or return its corpus."""
        if not self.words:
            reading.refuse_as_empty()
        bounds = sorted({0, len(self.words), *self.sentence_starts, *self.document_starts})
        is_marked = reading.anywhere("documents", bool(self.document_starts))
        self._check_limits(reading, bounds)
        column = reading.whole("tags", Column(self.tags))
        spelling = reading.agreed("spelling", spelling or column.scheme)
        scheme: Scheme = "plain" if spelling == "plain" else "spans"
        respelt = _respell(reading, column, spelling)
        for written, tag in respelt.items():
            reading.agreed(f"tag {written}", tag)
        self._check_tags(reading, respelt, scheme)
        reading.raise_faults()

        tags = list(map(respelt.__getitem__, self.tags))
        if scheme == "spans" and not _is_iob2(tags, bounds):
            tags = list(chain.from_iterable(to_iob2(tags[a:b]) for a, b in pairwise(bounds)))
        documents = sorted({0, len(self.words), *(self.document_starts if is_marked else bounds)})
        if reading.piece and not reading.is_first:
            reading.piece.continues = is_marked and 0 not in self.document_starts
        corpus = Corpus(
            tuple(self.words),
            np.array(bounds, np.int64),
            np.searchsorted(bounds, documents).astype(np.int64),
            tuple(map(self.sources.get, bounds[:-1])),
            tuple(self.document_starts.get(start, NO_METADATA) for start in documents[:-1]),
            (reading.lang or OWN_RULES) if self.is_raw else None,
        )
        return TaggedCorpus(corpus, tuple(tags), scheme, predicted=self.predicted)

    def _check_limits(self, reading: Reading, bounds: list[int]) -> None:
        if not all(self.words) or max(map(len, self.words)) > MAX_WORD_LENGTH:
            for word, line in zip(self.words, self.lines, strict=True):
                if not word:
                    reading.fault(line, "the word is empty (''); write the word, or remove it")
                elif problem := word_fault(word):
                    reading.fault(line, problem)
        for start, end in pairwise(bounds):
            if problem := length_fault(end - start):
                reading.fault(self.lines[start], problem)

    def _check_tags(self, reading: Reading, respelt: dict[str, str], scheme: Scheme) -> None:
        problems: dict[str, str] = {}
        labels: set[str] = set()
        for written, tag in respelt.items():
            if problem := _tag_fault(tag, scheme, reading.is_read_back):
                problems[written] = problem
            elif (label := label_of(tag, scheme)) and label not in labels:
                labels.add(label)
                if len(labels) > MAX_LABELS and written in self.tags:
                    reading.refuse(
                        self.lines[self.tags.index(written)],
                        f"{quote(label)} takes the labels over the limit of {MAX_LABELS}; "
                        "merge some, or name the column of tags with --tag-column",
                    )
        if problems:
            for word, tag, line in zip(self.words, self.tags, self.lines, strict=True):
                if tag in problems:
                    lacking = f"{quote(word)} has no tag; add one, or ? if it is unknown"
                    reading.fault(line, problems[tag] if tag.strip() else lacking)


def _is_iob2(tags: list[str], bounds: list[int]) -> bool:
    """A file has few distinct pairs of neighbours, so this is quicker than converting it."""
    pairs = {*pairwise(tags), *((OUTSIDE, tags[start]) for start in bounds[:-1])}
    return all(to_iob2(pair)[1] == pair[1] for pair in pairs)


def _respell(reading: Reading, column: Column, spelling: Spelling) -> dict[str, str]:
    """Each distinct tag as written, in the file's order, and the tag that it stands for."""
    tags = {written: written.strip() for written in column.counts}
    if spelling == "plain":
        return tags
    if spelling == "spans" and column.has_bare_prefixes:
        reading.note(f"the tags name no label, so the entities are called {UNNAMED_LABEL}")
        return {
            w: f"{tag}-{UNNAMED_LABEL}" if tag in BARE_PREFIXES else tag for w, tag in tags.items()
        }
    bare = {tag for tag in tags.values() if not resembles_tag(tag) and tag not in FILLERS}
    # A few bare labels are slips; many, with no prefix anywhere, are the file's way.
    if (
        spelling == "spans"
        and sum(column.counts[tag] for tag in bare) > 2 * MAX_FAULTS
        and all(tag in bare or tag in (OUTSIDE, UNKNOWN) for tag in tags.values())
    ):
        reading.note(
            "the tags have no B- or I-, so each run of one label is read as an entity; "
            "pass --format plain for one tag a word"
        )
        spelling = "io"
    if spelling == "io":
        tags = {written: f"I-{tag}" if tag in bare else tag for written, tag in tags.items()}
    return {written: OUTSIDE if tag == "o" else tag for written, tag in tags.items()}


def _tag_fault(tag: str, scheme: Scheme, is_read_back: bool) -> str | None:
    if scheme == "spans" and not is_tag(tag):
        return (
            f"{quote(tag)} is not a span tag; write O, B-LABEL, I-LABEL or ? "
            "(if no tag has a prefix, pass --format io or --format plain)"
        )
    if tag != UNKNOWN and (scheme == "plain" or is_span_tag(tag)):
        try:
            labels = TagSet((label_of(tag, scheme) or "",), scheme).labels
            if not is_read_back:
                require_printable(labels)
        except InputError as error:
            return str(error)
    return None
