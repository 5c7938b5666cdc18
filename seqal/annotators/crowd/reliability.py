"""How well each worker agrees with the aggregate."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seqal.annotators.crowd.votes import Votes
from seqal.corpus import Indices
from seqal.metrics import score
from seqal.runs import Runs


@dataclass(frozen=True)
class Reliability:
    """Scores are on the `compared` words alone: those that had a second opinion.

    With none, they are None. So are the scores of spans for plain tags, or if there was no entity.
    """

    annotator: str
    words: int
    compared: int
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None


def reliability_of(votes: Votes, path: Indices, compared: Indices) -> list[Reliability]:
    """`path` has each row's tag, and `compared` is the votes to score."""
    names, table = np.array(votes.tagset.tags, object), []
    compared = votes.by_worker[np.isin(votes.by_worker, compared)]
    bounds = np.searchsorted(votes.worker[compared], np.arange(len(votes.workers) + 1))
    answered = np.bincount(votes.worker, minlength=len(votes.workers)).tolist()
    for name, words, (start, end) in zip(votes.workers, answered, pairwise(bounds), strict=True):
        own = compared[start:end]
        runs = list(pairwise(Runs.of_words(votes.corpus, votes.word[own]).bounds.tolist()))
        agreed, said = names[path[votes.row[own]]].tolist(), names[votes.tag[own]].tolist()
        scheme = votes.tagset.scheme
        found = score([agreed[a:b] for a, b in runs], [said[a:b] for a, b in runs], scheme)
        predicted, support = (found.predicted, found.support) if scheme == "spans" else (0, 0)
        table.append(
            Reliability(
                name,
                words,
                len(own),
                found.accuracy if len(own) else None,
                found.precision if predicted else None,
                found.recall if support else None,
                found.f1 if predicted or support else None,
            )
        )
    return table
