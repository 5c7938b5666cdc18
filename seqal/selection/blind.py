"""Whole sentences that are asked with no suggestion: the audit, and held-out documents."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from seqal.config import Config
from seqal.corpus import Indices, bounds_of, expand
from seqal.duplicates import Lookalikes
from seqal.errors import ProjectError
from seqal.metrics import FEWEST_FOR_ESTIMATE
from seqal.selection.budget import Budget, Costs
from seqal.store.events import Asked
from seqal.store.history import History

DEFAULT_AUDIT_SHARE = 0.15
AUDITS_AHEAD = 600
# A round makes up for earlier ones by at most this many times its own share.
_CATCH_UP = 2


def audit_share(history: History, config: Config) -> float:
    if config.audit.share == "auto":
        is_used_up = history.scores and history.scores[-1].support < FEWEST_FOR_ESTIMATE
        return 0 if history.held_out("test") and not is_used_up else DEFAULT_AUDIT_SHARE
    return config.audit.share


def audit_order(history: History, config: Config) -> Indices:
    """The pool's sentences in a random order, which more text only adds to."""
    return _shuffled(config.seed, len(history.pool))


@lru_cache(1)
def _shuffled(seed: int, sentences: int) -> Indices:
    return np.argsort(np.random.default_rng([seed, 1, 1]).random(sentences))


def kept_for_audit(history: History, config: Config) -> Indices:
    """The sentences that the audit may come to, which machines are kept from."""
    if not audit_share(history, config):
        return np.zeros(0, np.int64)
    ahead = min(AUDITS_AHEAD, round(DEFAULT_AUDIT_SHARE * len(history.pool)))
    return audit_order(history, config)[: len(history.audited) + ahead]


def plan_audit(
    history: History, config: Config, budget: Budget, early: bool = False
) -> tuple[list[Asked], float]:
    """The next untouched sentences in that order, and their cost: those due, unless `early`.

    One that does not fit waits for a later round: to pass it over would favour short sentences.
    """
    share, pool = audit_share(history, config), history.pool
    if not share:
        return [], 0.0
    asked = [
        one
        for one in history.asked.values()
        if (one.id not in history.released or history.is_answered(one))
        and one.id not in history.for_ruling
    ]
    ranges = np.array([(at.start, at.stop) for at in map(history.words_of, asked)], np.int64)
    costs = _costs(history, config, budget, *ranges.reshape(-1, 2).T)
    owed = (
        share * (costs.sum() + budget.amount) - costs[[one.kind == "audit" for one in asked]].sum()
    )
    order, touched = audit_order(history, config), history.touched
    trained, spent = Lookalikes(pool, np.setdiff1d(touched, history.blind)), 0.0
    plan: list[Asked] = []
    used = set(np.concatenate([touched, history.holdout, history.synthetic]).tolist())
    for sentence in (one for one in map(int, order) if one not in used):
        start, end = pool.sentence_bounds[sentence : sentence + 2]
        (cost,) = _costs(history, config, budget, np.array([start]), np.array([end]))
        if cost > budget.amount or sentence in trained:
            continue
        limit = min(1, _CATCH_UP * share) * budget.amount if plan else budget.amount
        if spent + cost > (limit if early else min(owed, limit)):
            break
        plan.append(Asked.about(pool, start, end - start, "audit"))
        spent += cost
    return plan, spent


def choose_holdout(history: History, config: Config, size: Budget) -> Indices:
    """The sentences of random untouched documents, as many as first reach the size."""
    pool = history.pool
    free = np.ones(len(pool.document_bounds) - 1, bool)
    free[
        pool.document_of_sentence[
            np.concatenate([history.touched, history.holdout, history.synthetic])
        ]
    ] = False
    documents = np.random.default_rng([config.seed, 1, 2]).permutation(np.flatnonzero(free))
    costs = _costs(history, config, size, pool.sentence_bounds[:-1], pool.sentence_bounds[1:])
    totals = np.cumsum(np.bincount(pool.document_of_sentence, costs)[documents])
    count = np.searchsorted(totals, size.amount) + 1
    if count > len(documents) or count == len(free):
        raise ProjectError(
            f"only {len(documents):,} of the pool's {len(free):,} documents have no question or "
            "answer, and some must be left to train on; hold out less, or add more documents"
        )
    return np.flatnonzero(np.isin(pool.document_of_sentence, documents[:count]))


def _costs(
    history: History, config: Config, budget: Budget, starts: Indices, ends: Indices
) -> NDArray[np.float64]:
    annotations, words, firsts = (
        history.annotations,
        expand(starts, ends),
        bounds_of(ends - starts)[:-1],
    )
    known = np.logical_and.reduceat(annotations.known[words], firsts)
    marked = np.add.reduceat(annotations.begins[words], firsts, dtype=np.int64)
    entities = np.where(known, marked, annotations.entity_rate * (ends - starts))
    return Costs(history.pool, config.effort, history.labels.scheme).of(
        budget.unit, starts, ends, entities
    )
