"""What a crowd's votes add up to."""

from dataclasses import dataclass, replace
from functools import cached_property

from seqal.annotations import Annotations
from seqal.annotators.crowd.candidates import Candidates
from seqal.annotators.crowd.reliability import Reliability, reliability_of
from seqal.corpus import Indices
from seqal.models.kernels import Doubles, Floats
from seqal.tagged import TaggedCorpus


@dataclass(frozen=True, eq=False)
class Aggregate:
    """`path` has a tag for each of `words`, and is legal. `chances` has one for each candidate.

    `compared` is the votes that had a second opinion.
    """

    candidates: Candidates
    chances: Doubles
    path: Indices
    compared: Indices

    @property
    def words(self) -> Indices:
        """The words that have a vote or a ruling, in order."""
        return self.candidates.votes.words

    @cached_property
    def marginals(self) -> Floats:
        """(words, tags)"""
        return self.candidates.spread(self.chances)

    @cached_property
    def reliability(self) -> list[Reliability]:
        return reliability_of(self.candidates.votes, self.path, self.compared)

    def to_annotations(self) -> Annotations:
        """The best path as answers."""
        rulings = self.candidates.votes.rulings
        tags = rulings.tags.copy()
        tags[self.words] = self.path
        return replace(rulings, tags=tags)

    def to_tagged(self) -> TaggedCorpus:
        """With `?` where nobody answered."""
        return self.to_annotations().to_tagged()
