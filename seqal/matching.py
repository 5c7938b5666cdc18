"""Finding a file's sentences in the pool."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from seqal.corpus import Corpus
from seqal.errors import quote
from seqal.questions import Reply
from seqal.tagged import TaggedCorpus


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


def new_part(pool: Corpus, parts: Sequence[Corpus], corpus: Corpus) -> Corpus:
    """What a text adds: nothing if the pool holds it all, and its end if it is a file that grew."""
    known = len(corpus) if None not in find_sentences(pool, corpus) else 0
    for part in parts:
        first = corpus.sentence_bounds[known]
        bounds = corpus.sentence_bounds[known : known + len(part) + 1] - first
        if np.array_equal(bounds, part.sentence_bounds) and (
            corpus.words[first : first + len(part.words)] == part.words
        ):
            known += len(part)
    return corpus.select(np.arange(known, len(corpus))) if known else corpus


def replies_of(tagged: TaggedCorpus, sentences: Sequence[int]) -> Iterator[Reply]:
    """A reply for each sentence of a tagged corpus. Its `?` is a blank, not an answer."""
    name = tagged.path or "the labelled text"
    for index, (words, tags) in enumerate(tagged):
        place = f"{name}, sentence {index + 1} ({quote(' '.join(words), 30)})"
        yield Reply(place, tags, sentence=sentences[index])
