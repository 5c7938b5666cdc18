"""The bounded part of the pool that a round chooses from.

It has the sentences that the last round found most doubtful, passages that no round has seen, and
as many of those seen before as there is room for, in turn. Only the new ones need encoding.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqal.corpus import Corpus, Indices, distinct
from seqal.models.passages import SAMPLE_WORDS, Passages
from seqal.selection.budget import Budget
from seqal.store.checkpoints import pack
from seqal.store.history import History
from seqal.store.views import Bookmark

CANDIDATE_WORDS = 60_000
DOUBTFUL_SHARE = 1 / 3
# The bound for a search, and for the strategies that need no model.
SEARCHED_WORDS = 300_000

# Rounds reach further into the pool as the project goes on, so that none waits long for encoding.
# The first looks at the sample that is encoded anyway.
WORDS_A_ROUND = 25_000
WORDS_A_LABELLED_WORD = 60
MAX_WORDS_FOR_LABELS = 250_000
_WORDS_A_BUDGET_UNIT = {"words": 4, "seconds": 10, "questions": 100}


@dataclass(frozen=True)
class View:
    """Some sentences, in order, and where the next round is to go on from."""

    sentences: Indices
    bookmark: Bookmark


def next_view(
    history: History,
    passages: Passages,
    askable: NDArray[np.bool_],
    budget: Budget,
    is_search: bool = False,
) -> View:
    """Only askable words count toward the bound, which a very large budget raises."""
    pool, last, order = history.pool, history.bookmark, passages.order
    needed, blocked = _words_for(budget), np.flatnonzero(~askable)
    room = max(SEARCHED_WORDS if is_search else CANDIDATE_WORDS, needed)
    kept = last.doubtful[: 0 if is_search else None]
    words = pool.words_of(kept)
    words = words[askable[words]]
    taken = passages.of_sentence[pool.sentence_of_word[np.concatenate([blocked, words])]]
    free = (passages.sizes - np.bincount(taken, minlength=len(passages)))[order]
    room -= len(words)

    seen, unseen = free[: last.reached], free[last.reached :]
    allowance = last.allowance if is_search else _allowance(history)
    due = room if is_search else allowance - last.allowance
    new = _enough(unseen, min(room, max(due, needed - len(words) - seen.sum())))
    turns = np.roll(np.arange(len(seen)), -last.revisited)
    again = _enough(seen[turns], room - unseen[:new].sum())
    chosen = np.concatenate([turns[:again], last.reached + np.arange(new)])
    return View(
        distinct(np.concatenate([kept, passages.sentences(order[chosen[free[chosen] > 0]])])),
        replace(
            last,
            reached=last.reached + new,
            allowance=allowance,
            revisited=(last.revisited + again) % max(1, len(seen)),
        ),
    )


def with_doubtful(
    bookmark: Bookmark, sentences: Indices, sizes: Indices, doubts: NDArray[np.floating]
) -> Bookmark:
    order = np.argsort(-doubts, stable=True)
    kept = order[np.cumsum(sizes[order]) <= DOUBTFUL_SHARE * CANDIDATE_WORDS]
    return replace(bookmark, packed=pack(np.sort(sentences[kept])))


def drawn(pool: Corpus, sentences: Indices, budget: Budget, random: np.random.Generator) -> Indices:
    """All of these sentences or, if they are too many to search, a uniform sample."""
    sizes, room = pool.sizes_of(sentences), max(SEARCHED_WORDS, _words_for(budget))
    if sizes.sum() <= room:
        return sentences
    count = int(np.ceil(room / sizes.mean()))
    return np.sort(random.choice(sentences, min(count, len(sentences)), replace=False))


def upcoming(history: History, passages: Passages) -> tuple[Indices, Indices]:
    """The passages that the next round may read, and then all, as later rounds will reach them."""
    last, order, sizes = history.bookmark, passages.order, passages.sizes
    seen, unseen = np.roll(order[: last.reached], -last.revisited), order[last.reached :]
    soon = [
        passages.of_sentence[np.concatenate([history.touched, last.doubtful])],
        unseen[: _enough(sizes[unseen], CANDIDATE_WORDS)],
        seen[: _enough(sizes[seen], CANDIDATE_WORDS)],
    ]
    return np.concatenate(soon), np.concatenate([unseen, seen])


def _allowance(history: History) -> int:
    for_labels = WORDS_A_LABELLED_WORD * history.unaudited.words_labelled
    return SAMPLE_WORDS + WORDS_A_ROUND * history.rounds + min(for_labels, MAX_WORDS_FOR_LABELS)


def _words_for(budget: Budget) -> int:
    """Enough words to hold plenty to ask."""
    return int(_WORDS_A_BUDGET_UNIT[budget.unit] * budget.amount)


def _enough(sizes: Indices, words: float) -> int:
    """How many of the first items it takes to have this many words."""
    return min(len(sizes), int(np.searchsorted(np.cumsum(sizes), words)) + 1) if words > 0 else 0
