"""Answers that a model disputes when it has not been trained on them."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Indices
from seqal.selection.budget import Budget, Costs
from seqal.store.events import Asked
from seqal.store.history import History

if TYPE_CHECKING:
    from seqal.models.learner import Learner

FOLDS = 5
# In log odds. People miss entities far more often than they invent them.
_INVENTION_PENALTY = 3


def plan_review(history: History, learner: Learner, config: Config, budget: Budget) -> list[Asked]:
    """Disputed entities, by how sure the model is. The suggestion is the model's view."""
    pool, annotations, askable = history.pool, history.unaudited, history.askable("review")
    answered = annotations.answered
    shuffled, tagset = np.random.default_rng(config.seed).permutation(answered), annotations.tagset
    costs, disputes = Costs(pool, config.effort, tagset.scheme), []
    for fold in filter(len, np.array_split(shuffled, FOLDS)):
        others = history.trainable.without(fold)
        if not learner.can_predict(others):
            continue
        posterior = learner.fit_fold(history, others).posterior(learner.features(history), fold)
        words, path = posterior.words, posterior.best_path
        tags, known, rows = annotations.tags[words], annotations.known[words], np.arange(len(words))
        # A region holds the whole of both the answer's entity and the model's.
        starts = np.flatnonzero(~(tagset.continues[path] | (known & tagset.continues[tags])))
        ends, chances = (
            np.append(starts[1:], len(words)),
            posterior.marginals[rows, path].astype(float),
        )
        suspicion = np.minimum.reduceat(np.log((chances + 1e-7) / (1 - chances + 1e-7)), starts)
        suspicion += np.add.reduceat(_precedent(annotations, words, path), starts) / (ends - starts)
        if tagset.scheme == "spans":
            suspicion -= _INVENTION_PENALTY * ~np.logical_or.reduceat(path > 0, starts)
        suspicion[~np.logical_or.reduceat(known & (tags != path), starts)] = -np.inf
        for start, end, score in zip(starts, ends, suspicion, strict=True):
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


def _precedent(annotations: Annotations, words: Indices, path: Indices) -> NDArray[np.float64]:
    """Log odds of the model's label against the answer's, among other answers on the same word."""
    known, types = annotations.known, annotations.corpus.word_types
    per_label = 2 if annotations.tagset.scheme == "spans" else 1
    said, ours = ((tags + per_label - 1) // per_label for tags in (annotations.tags, path))
    counts = Counter(zip(types[known].tolist(), said[known].tolist(), strict=True))
    cases = zip(
        types[words].tolist(), ours.tolist(), said[words].tolist(), known[words], strict=True
    )
    return np.log(
        [
            (counts[word, one] + 0.5) / (counts[word, other] - 0.5)
            if is_known and one != other
            else 1
            for word, one, other, is_known in cases
        ]
    )
