"""A corpus with a tag for each word: what files hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path

from seqal.corpus import Corpus, Indices
from seqal.errors import Faults, InputError, quote
from seqal.tagset import OUTSIDE, UNKNOWN, Scheme, TagSet, is_span_tag, label_of, to_iob2


@dataclass(frozen=True, eq=False)
class TaggedCorpus:
    """`tags` has one entry a word: an IOB2 or a plain tag, or `?` where it is unknown.

    `path` is the file that it was read from, if any. `predicted` says that a model gave the tags.
    """

    corpus: Corpus
    tags: tuple[str, ...]
    scheme: Scheme = "spans"
    path: Path | None = None
    predicted: bool = False

    @classmethod
    def untagged(cls, corpus: Corpus) -> TaggedCorpus:
        return cls(corpus, (UNKNOWN,) * len(corpus.words))

    @classmethod
    def from_sentences(
        cls, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]]
    ) -> TaggedCorpus:
        """From lists of words and lists of tags. Span tags may be in any scheme."""
        corpus, rows = Corpus.from_sentences(sentences), list(tags)
        if len(rows) != len(corpus):
            raise InputError(f"{len(rows)} rows of tags for {len(corpus)} sentences; give one each")
        known = set(chain.from_iterable(rows)) - {UNKNOWN, OUTSIDE}
        spans = not known or any(map(is_span_tag, known))
        faults = Faults()
        for index, (words, row) in enumerate(zip(corpus, rows, strict=True)):
            if len(row) != len(words):
                faults.add(f"sentence {index}", f"{len(row)} tags for {len(words)} words")
            for tag in row:
                if spans and tag in known and not is_span_tag(tag):
                    faults.add(f"sentence {index}", f"{quote(tag)} is not O, B-X, I-X or ?")
        faults.raise_if_any()
        flat = tuple(chain.from_iterable(map(to_iob2, rows) if spans else rows))
        return cls(corpus, flat, "spans" if spans else "plain")

    @classmethod
    def join(cls, parts: Sequence[TaggedCorpus]) -> TaggedCorpus:
        """One or more corpora of the same scheme, end to end."""
        tags = tuple(chain.from_iterable(part.tags for part in parts))
        corpus = Corpus.join([part.corpus for part in parts])
        return cls(corpus, tags, parts[0].scheme, predicted=any(part.predicted for part in parts))

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[tuple[list[str], list[str]]]:
        """Each sentence's words and tags."""
        return zip(self.corpus, self.sentence_tags(), strict=True)

    def __repr__(self) -> str:
        return f"<TaggedCorpus of {len(self)} sentences, labels {list(self.tagset.labels)}>"

    def sentence_tags(self) -> list[list[str]]:
        return [list(self.tags[a:b]) for a, b in pairwise(self.corpus.sentence_bounds.tolist())]

    def document_tags(self) -> list[list[str]]:
        bounds = self.corpus.sentence_bounds[self.corpus.document_bounds].tolist()
        return [list(self.tags[a:b]) for a, b in pairwise(bounds)]

    @cached_property
    def tagset(self) -> TagSet:
        """The labels that occur, in alphabetical order."""
        labels = {label_of(tag, self.scheme) for tag in set(self.tags)}
        return TagSet(tuple(sorted(filter(None, labels))), self.scheme)

    def select(self, sentences: Indices, places: Indices | None = None) -> TaggedCorpus:
        tags = tuple(self.tags[word] for word in self.corpus.words_of(sentences).tolist())
        return replace(self, corpus=self.corpus.select(sentences, places), tags=tags, path=None)

    def require_tags(self, scheme: Scheme, name: str) -> None:
        """Refuse a corpus with no known tag, or with tags of the other scheme."""
        name, kinds_of_tag = str(self.path or name), set(self.tags) - {UNKNOWN}
        if not kinds_of_tag:
            raise InputError(f"{name} has no tags; give a tagged file, or name its --tag-column")
        if self.scheme != scheme and kinds_of_tag != {OUTSIDE}:
            kinds = {"spans": "span tags such as B-PER", "plain": "one plain tag a word"}
            raise InputError(
                f"{name} has {kinds[self.scheme]}, where {kinds[scheme]} should be; "
                "give another file, or name its --tag-column"
            )
