"""A stand-in for the person who answers. Nothing else in a simulation sees the pool's tags."""

from seqal.corpus import Indices
from seqal.questions import Question
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN


class Oracle:
    def __init__(self, truth: TaggedCorpus) -> None:
        self._truth = truth

    def tags_of(self, words: Indices) -> list[str]:
        return [self._truth.tags[word] for word in words.tolist()]

    def answer(self, question: Question) -> list[str]:
        """The true tags of the region, and of the whole of any entity that crosses its edge."""
        first, stop = self._truth.corpus.sentence_bounds[question.sentence : question.sentence + 2]
        tags, start, end = self._truth.tags[first:stop], question.start, question.end
        if self._truth.scheme == "spans":
            while start > 0 and tags[start].startswith("I-"):
                start -= 1
            while end < len(tags) and tags[end].startswith("I-"):
                end += 1
        return [UNKNOWN] * start + list(tags[start:end]) + [UNKNOWN] * (len(tags) - end)
