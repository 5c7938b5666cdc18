"""Who gave which tag to which word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqal.annotations import NOT_KNOWN, Annotations
from seqal.corpus import Corpus, Indices
from seqal.errors import InputError, quote, suggest
from seqal.tagset import UNKNOWN, TagSet, to_iob2


@dataclass(frozen=True, eq=False)
class Votes:
    """Vote `i` is `workers[worker[i]]` giving `tag[i]` to `word[i]`. Later votes come later.

    A worker has at most one vote on a word. The known words of `rulings` are fixed.
    """

    corpus: Corpus
    tagset: TagSet
    workers: tuple[str, ...]
    worker: Indices
    word: Indices
    tag: Indices
    rulings: Annotations

    @classmethod
    def from_answers(
        cls,
        corpus: Corpus,
        tagset: TagSet,
        answers: Iterable[tuple[str, int, Sequence[str]]],
        rulings: Annotations | None = None,
        workers: Sequence[str] = (),
    ) -> Votes:
        """From `(worker, sentence, tags)`, oldest first, with `?` for no answer.

        A worker's later vote on a word replaces their earlier. `workers` come first in the table
        of reliability, even if they answered nothing.
        """
        numbers = {name: number for number, name in enumerate(workers)}
        index, lengths = tagset.index | {UNKNOWN: NOT_KNOWN}, np.diff(corpus.sentence_bounds)
        authors, sentences, said = [], [], []
        for name, sentence, tags in answers:
            place = f"{name}'s answer on sentence {sentence}"
            if not 0 <= sentence < len(corpus):
                raise InputError(f"{place}: no such sentence; give 0 to {len(corpus) - 1}")
            if len(tags) != lengths[sentence]:
                raise InputError(
                    f"{place}: {len(tags)} tags for {lengths[sentence]} words; "
                    "give one each, with ? for no answer"
                )
            try:
                said += [
                    index[tag] for tag in (tags if tagset.scheme == "plain" else to_iob2(tags))
                ]
            except KeyError as error:
                remedy = suggest(error.args[0], tagset.tags)
                raise InputError(f"{place}: no tag is {quote(error.args[0])}; {remedy}") from None
            authors.append(numbers.setdefault(name, len(numbers)))
            sentences.append(sentence)
        answered, tag = np.array(sentences, np.int64), np.array(said, np.int64)
        worker = np.repeat(np.array(authors, np.int64), lengths[answered])
        return cls.of(
            corpus, tagset, tuple(numbers), worker, corpus.words_of(answered), tag, rulings
        )

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        tagset: TagSet,
        workers: tuple[str, ...],
        worker: Indices,
        word: Indices,
        tag: Indices,
        rulings: Annotations | None = None,
    ) -> Votes:
        """From votes, oldest first, of which only each worker's last on a word is kept."""
        newest_first = np.flatnonzero(tag != NOT_KNOWN)[::-1]
        keys = (worker * len(corpus.words) + word)[newest_first]
        kept = np.sort(newest_first[np.unique(keys, return_index=True)[1]])
        rulings = rulings or Annotations.empty(corpus, tagset)
        return cls(corpus, tagset, workers, worker[kept], word[kept], tag[kept], rulings)

    @cached_property
    def words(self) -> Indices:
        """The words that have a vote or a ruling, in order. Rows count these."""
        has_vote = self.rulings.known.copy()
        has_vote[self.word] = True
        return np.flatnonzero(has_vote)

    @cached_property
    def row(self) -> Indices:
        return np.searchsorted(self.words, self.word)

    @cached_property
    def by_worker(self) -> Indices:
        """The votes in order of worker, and then of word."""
        return np.lexsort((self.word, self.worker))

    @cached_property
    def checked(self) -> Indices:
        """The votes on words that another worker, or a ruling, has also answered."""
        shared = np.bincount(self.row)[self.row] > 1
        return np.flatnonzero(shared | self.rulings.known[self.word])

    @cached_property
    def previous_tag(self) -> Indices:
        """Each voter's tag for the word before in the sentence, or the number of tags for none."""
        before, after = self.by_worker[:-1], self.by_worker[1:]
        sentence = self.corpus.sentence_of_word[self.word]
        follows = (
            (self.worker[before] == self.worker[after])
            & (self.word[before] + 1 == self.word[after])
            & (sentence[before] == sentence[after])
        )
        previous = np.full(len(self.tag), len(self.tagset))
        previous[after[follows]] = self.tag[before[follows]]
        return previous
