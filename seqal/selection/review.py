"""Answers that a model disputes when it has not been trained on them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from seqal.config import Config
from seqal.selection.budget import Budget, Costs
from seqal.store.history import Asked, History

if TYPE_CHECKING:
    from seqal.models.learner import Learner

FOLDS = 5


def plan_review(
    history: History, learner: "Learner", config: Config, budget: Budget
) -> list[Asked]:
    """Disputed entities, by how unlikely the answer is. The suggestion is the model's view."""
    pool, annotations, askable = history.pool, history.unaudited, history.askable("review")
    answered = np.unique(pool.sentence_of_word[annotations.known])
    shuffled, tagset = np.random.default_rng(config.seed).permutation(answered), annotations.tagset
    costs, disputes = Costs(pool, config.effort, tagset.scheme), []
    for fold in filter(len, np.array_split(shuffled, FOLDS)):
        others = history.trainable.without(fold)
        if not learner.can_predict(others):
            continue
        posterior = learner.fit(history, others).posterior(learner.features(history), fold)
        words, path = posterior.words, posterior.best_path
        tags, known, rows = annotations.tags[words], annotations.known[words], np.arange(len(words))
        chances = np.log(posterior.marginals.clip(1e-30))
        odds = np.where(known & (tags != path), chances[rows, path] - chances[rows, tags], -np.inf)
        # A region holds the whole of both the answer's entity and the model's.
        starts = np.flatnonzero(~(tagset.continues[path] | (known & tagset.continues[tags])))
        ends, worst = np.append(starts[1:], len(words)), np.maximum.reduceat(odds, starts)
        for start, end, score in zip(starts, ends, worst, strict=True):
            if score > -np.inf and askable[words[start:end]].all():
                asked = Asked.about(pool, words[start], end - start, "review")
                cost = costs.of(
                    budget.unit, words[[start]], words[[end - 1]] + 1, tagset.scheme == "spans"
                )
                suggested = [tagset.tags[tag] for tag in path[start:end]]
                disputes.append((score, cost[0], replace(asked, suggested=suggested)))
    disputes.sort(key=lambda dispute: -dispute[0])
    fitting = np.count_nonzero(np.cumsum([cost for _, cost, _ in disputes]) <= budget.amount)
    return [asked for _, _, asked in disputes[:fitting]]
