"""Between a text with character spans, and sentences of tagged words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from seqal.corpus import NO_METADATA, Metadata, Source
from seqal.formats.offsets import sources_of
from seqal.formats.tokenizing import Range, Sentence
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN, Span, spans_of


@dataclass
class Document:
    """A text, with everything else as ranges of its code points.

    `spans` are in order and do not overlap. Outside them a word is `O`, unless it lies in one of
    the `unknown` ranges.
    """

    text: str
    sentences: list[Sentence]
    spans: list[Span] = field(default_factory=list)
    unknown: list[Range] = field(default_factory=list)
    metadata: Metadata = NO_METADATA
    predicted: bool = False

    @property
    def words(self) -> list[Range]:
        return list(chain.from_iterable(self.sentences))


def tag_document(document: Document) -> list[tuple[Source, list[str]]]:
    """Each sentence and its tags. A span splits a word that it cuts, and joins sentences."""
    cuts = sorted({edge for span in document.spans for edge in span[:2]})
    words = [piece for word in document.words for piece in _cut(document.text, word, cuts)]
    starts = [start for start, _ in words]
    tags = [OUTSIDE] * len(words)
    for start, end in document.unknown:
        first, last = touched(words, start, end)
        tags[first:last] = [UNKNOWN] * (last - first)
    for start, end, label in document.spans:
        first, last = touched(words, start, end)
        tags[first:last] = [f"{'I' if n > first else 'B'}-{label}" for n in range(first, last)]
    openers = (bisect_left(starts, sentence[0][0]) for sentence in document.sentences)
    bounds = list(pairwise([*(n for n in openers if not tags[n].startswith("I-")), len(words)]))
    sources = sources_of(document.text, [words[a:b] for a, b in bounds])
    return [(source, tags[a:b]) for source, (a, b) in zip(sources, bounds, strict=True)]


def touched(words: Sequence[Range], start: int, end: int) -> tuple[int, int]:
    """The half-open range of the words that have any of these characters."""
    return (
        bisect_right(words, start, key=lambda word: word[1]),
        bisect_left(words, end, key=lambda word: word[0]),
    )


def _cut(text: str, word: Range, cuts: list[int]) -> Iterator[Range]:
    inner = cuts[bisect_right(cuts, word[0]) : bisect_left(cuts, word[1])]
    if not inner:
        yield word
        return
    for start, end in pairwise([word[0], *inner, word[1]]):
        if piece := text[start:end].strip():
            first = text.index(piece, start)
            yield first, first + len(piece)


def documents_of(tagged: TaggedCorpus) -> Iterator[Document]:
    """Each document of a corpus with span tags. A sentence with no original text gets a line."""
    corpus = tagged.corpus
    sentence_tags = tagged.sentence_tags()
    bounds = pairwise(corpus.document_bounds.tolist())
    for metadata, (first, end) in zip(corpus.metadata, bounds, strict=True):
        document = Document("", [], metadata=metadata, predicted=tagged.predicted)
        texts, shift = [], 0
        for index in range(first, end):
            source, tags = corpus.source(index), sentence_tags[index]
            words = [(a + shift, b + shift) for a, b in source.offsets]
            document.sentences.append(words)
            document.spans += [
                Span(words[a][0], words[b - 1][1], label) for a, b, label in spans_of(tags)
            ]
            document.unknown += [w for w, tag in zip(words, tags, strict=True) if tag == UNKNOWN]
            texts.append(source.text + ("" if corpus.sources[index] or index + 1 == end else "\n"))
            shift += len(texts[-1])
        document.text = "".join(texts)
        yield document
