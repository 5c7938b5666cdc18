"""A project's answers as votes."""

import numpy as np

from seqal.annotations import Annotations
from seqal.annotators.crowd.votes import Votes
from seqal.corpus import Indices
from seqal.store.history import History
from seqal.store.resolution import final_tags


def votes_on(history: History, sentences: Indices) -> Votes:
    """What each person says of these sentences. Rulings, reviews and corrections are fixed."""
    pool, tagset = history.pool, history.labels.tagset
    rulings = Annotations.empty(pool, tagset)
    workers: dict[str, int] = {}
    authors, firsts, counts, words, tags = (list[int]() for _ in range(5))
    for sentence, first in zip(
        sentences.tolist(), pool.sentence_bounds[sentences].tolist(), strict=True
    ):
        found = history.resolution(sentence)
        if not any(claim.said for claim in found.claims):
            continue
        for claim in found.claims:
            authors.append(workers.setdefault(claim.person, len(workers)))
            firsts.append(first)
            counts.append(len(claim.said))
            words += claim.said
            tags += claim.said.values()
        final = final_tags(found, history.asked, tagset, not history.was_aggregated)
        for word, tag in final.items():
            rulings.tags[first + word] = tag
    worker, shifts = (np.repeat(np.array(one, np.int64), counts) for one in (authors, firsts))
    voted, given = np.array(words, np.int64) + shifts, np.array(tags, np.int64)
    return Votes.of(pool, tagset, tuple(workers), worker, voted, given, rulings)


def with_rulings_closed(aggregated: Annotations, votes: Votes) -> Annotations:
    """Laid on again, a ruled entity is closed, and cuts off what others had added to it."""
    ruled = votes.rulings
    return aggregated.with_answers(
        (sentence, ruled.sentence_tags(sentence), ()) for sentence in ruled.answered.tolist()
    )
