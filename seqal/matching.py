"""Finding a file's sentences in the pool, even where the two split their text differently."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from seqal.corpus import NO_METADATA, Corpus, Source, bounds_of
from seqal.errors import quote
from seqal.formats.spans import Document, documents_of, tag_document
from seqal.formats.writing import without_open_entities
from seqal.questions import Reply
from seqal.store.events import storable
from seqal.tagged import TaggedCorpus
from seqal.tagset import Span


class Match(NamedTuple):
    """A labelled sentence in the pool's words, split or joined only where an entity needs it.

    `covers` is the pool's sentences that have its text. If none has, it is as its file gave it.
    `number` is the sentence of that file in which it starts.
    """

    words: list[str]
    tags: list[str]
    source: Source | None
    covers: range
    number: int

    def fits(self, pool: Corpus) -> bool:
        return len(self.covers) == 1 and pool.sentence(self.covers.start) == self.words


def find_sentences(pool: Corpus, corpus: Corpus) -> list[int | None]:
    """Where each sentence is in the pool. Copies of a sentence are matched one to one."""
    places = defaultdict(list)
    for index, words in enumerate(pool):
        places[tuple(words)].append(index)
    found: list[int | None] = []
    for words in corpus:
        free = places[tuple(words)]
        follower = None if not found or found[-1] is None else found[-1] + 1
        position = free.index(follower) if follower in free else 0
        found.append(free.pop(position) if free else None)
    return found


def new_part(pool: Corpus, parts: Iterable[Corpus], corpus: Corpus) -> Corpus:
    """What a text adds: nothing if the pool holds it all, and its end if it is a file that grew."""
    known = len(corpus) if None not in find_sentences(pool, corpus) else 0
    # The pool may have split the same characters otherwise, to fit the entities of its answers.
    texts = list(map(_squeezed, corpus))
    text, starts = "".join(texts), [0, *accumulate(map(len, texts))]
    for earlier in (_squeezed(part.words) for part in parts):
        end = bisect_left(starts, starts[known] + len(earlier))
        if end < len(starts) and text[starts[known] : starts[end]] == earlier:
            known = end
    return corpus.select(np.arange(known, len(corpus))) if known else corpus


def match(pool: Corpus, tagged: TaggedCorpus) -> list[Match]:
    """Each labelled document is looked for whole, and then a sentence at a time."""
    corpus, search, rows = tagged.corpus, _Search(pool), tagged.sentence_tags()

    def matches(numbers: range, document_id: object) -> list[Match]:
        sentences = list(map(corpus.sentence, numbers))
        for covers in search.places(sentences, document_id):
            if list(map(pool.sentence, covers)) == sentences:
                search.take(covers)
                return [
                    Match(words, rows[number], pool.sources[at], range(at, at + 1), number)
                    for words, number, at in zip(sentences, numbers, covers, strict=True)
                ]
            if tagged.scheme == "spans":
                search.take(covers)
                return list(_carried(pool, covers, tagged, numbers))
        if len(numbers) > 1:
            return [one for n in numbers for one in matches(range(n, n + 1), None)]
        number = numbers.start
        return [Match(sentences[0], rows[number], corpus.sources[number], range(0), number)]

    bounds = pairwise(corpus.document_bounds.tolist())
    return [
        one
        for (first, end), about in zip(bounds, corpus.metadata, strict=True)
        for one in matches(range(first, end), about.id)
    ]


def recut(pool: Corpus, tagged: TaggedCorpus) -> Corpus:
    """A new project's pool, with the words and sentences that the labelled entities need.

    Text that has no id or metadata of its own takes those of the labelled document that it is.
    """
    matches = match(pool, tagged)
    sentences = {at: (words, pool.sources[at]) for at, words in enumerate(pool)}
    documents = dict(zip(pool.document_bounds.tolist(), [*pool.metadata, NO_METADATA], strict=True))
    covered: defaultdict[int, list[int]] = defaultdict(list)
    for one in matches:
        covered[tagged.corpus.document_of_sentence[one.number]] += one.covers or [-1]
        for at in one.covers[1:]:
            del sentences[at]
        if one.covers:
            sentences[one.covers.start] = one.words, one.source
    for number, places in covered.items():
        first, end, about = places[0], places[-1] + 1, tagged.corpus.metadata[number]
        is_whole = first in documents and end in documents and places == list(range(first, end))
        if about and is_whole and not any(map(documents.get, places)):
            for at in places[1:]:
                documents.pop(at, None)
            documents[first] = about
    openers = {n: documents[at] for n, at in enumerate(sentences) if at in documents}
    return replace(
        _corpus_of(list(sentences.values())),
        document_bounds=np.array([*openers, len(sentences)], np.int64),
        metadata=tuple(openers.values()),
        split_by=pool.split_by,
    )


def copies_of(pool: Corpus, matches: Sequence[Match]) -> Corpus:
    """Sentences that are in the pool but do not fit it, each under its document's id."""
    homes = pool.document_of_sentence[[one.covers.start for one in matches]]
    copies = _corpus_of([(one.words, one.source) for one in matches])
    return replace(copies, metadata=tuple(pool.metadata[home] for home in homes))


def replies_of(
    tagged: TaggedCorpus, matches: Sequence[Match], sentences: Sequence[int]
) -> Iterator[Reply]:
    """A reply for each labelled sentence. Its `?` is a blank, not an answer."""
    name = tagged.path or "the labelled text"
    file = storable(tagged.path.name) if tagged.path else None
    for one, sentence in zip(matches, sentences, strict=True):
        place = f"{name}, sentence {one.number + 1} ({quote(' '.join(one.words), 30)})"
        yield Reply(place, one.tags, sentence=sentence, file=file, route="labelled")


class _Search:
    """Finds runs of the pool's sentences by their characters other than white space."""

    def __init__(self, pool: Corpus) -> None:
        self._texts = list(map(_squeezed, pool))
        self._longest = max(map(len, self._texts), default=0)
        # Each text's sentences that are not yet taken, as an ordered set.
        self._free: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for at, text in enumerate(self._texts):
            self._free[text][at] = None
        documents = list(zip(pool.metadata, pool.document_bounds.tolist(), strict=False))
        self._by_id = {str(one.id): at for one, at in reversed(documents) if one.id is not None}
        self._follower = 0

    def places(self, sentences: list[list[str]], document_id: object) -> Iterator[range]:
        """Best first: under the same id, after the last one taken, and then in the pool's order."""
        words = list(chain.from_iterable(sentences))
        text = _squeezed(words)
        ends = (
            end for end in accumulate(len(_squeezed([w])) for w in words) if end <= self._longest
        )
        openings = chain([_squeezed(sentences[0])], (text[:end] for end in ends))
        by_id = [self._by_id[str(document_id)]] if str(document_id) in self._by_id else []
        others = (at for opening in openings for at in self._free.get(opening, ()))
        for first in chain(by_id, [self._follower], others):
            at, reached = first, 0
            while self._is_free(at) and text.startswith(self._texts[at], reached):
                at, reached = at + 1, reached + len(self._texts[at])
                if reached == len(text):
                    yield range(first, at)
                    break

    def take(self, covers: range) -> None:
        for at in covers:
            del self._free[self._texts[at]][at]
        self._follower = covers.stop

    def _is_free(self, at: int) -> bool:
        return at < len(self._texts) and at in self._free[self._texts[at]]


def _squeezed(words: Sequence[str]) -> str:
    return "".join("".join(words).split())


def _carried(pool: Corpus, covers: range, tagged: TaggedCorpus, numbers: range) -> Iterator[Match]:
    """The pool's sentences, with the tags of labelled ones that have the same characters."""
    part = pool.select(np.array(covers))
    part = replace(part, document_bounds=bounds_of([len(part)]), metadata=(NO_METADATA,))
    (ours,) = documents_of(TaggedCorpus.untagged(part))
    (theirs,) = documents_of(without_open_entities(tagged.select(np.array(numbers))))
    here, there = _characters(ours), _characters(theirs)

    def carry(ranges: Sequence[tuple[int, int] | Span]) -> Iterator[Span]:
        for start, end, *label in ranges:
            first, last = bisect_left(there, start), bisect_left(there, end)
            if first < last:
                yield Span(here[first], here[last - 1] + 1, "".join(label))

    ours.spans = list(carry(theirs.spans))
    ours.unknown = [(start, end) for start, end, _ in carry(theirs.unknown)]
    our_ends = [bisect_left(here, words[-1][1]) for words in ours.sentences]
    their_ends = [bisect_left(there, words[-1][1]) for words in theirs.sentences]
    first, reached = covers.start, 0
    for source, tags in tag_document(ours):
        words = [source.text[start:end] for start, end in source.offsets]
        number = numbers.start + bisect_left(their_ends, min(reached + 1, len(there)))
        reached += len(_squeezed(words))
        end = max(first, covers.start + bisect_left(our_ends, reached)) + 1
        yield Match(words, tags, source if all(part.sources) else None, range(first, end), number)
        first = end


def _characters(document: Document) -> list[int]:
    text = document.text
    return [at for start, end in document.words for at in range(start, end) if text[at].strip()]


def _corpus_of(sentences: Sequence[tuple[list[str], Source | None]]) -> Corpus:
    corpus = Corpus.from_sentences(words for words, _ in sentences)
    return replace(corpus, sources=tuple(source for _, source in sentences))
