"""One round: gather candidates, let a strategy order them, and suggest tags for the chosen."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.config import Config
from seqal.corpus import Indices, bounds_of
from seqal.selection.budget import Budget, Costs
from seqal.selection.candidates import Candidates
from seqal.selection.picking import within_budget
from seqal.selection.strategies import AUTO, LIKELY_SECOND_LOOK, SECOND_LOOK, Strategy
from seqal.store.history import Asked, History
from seqal.tagset import UNKNOWN

if TYPE_CHECKING:
    from seqal.models.learner import Learner

# A round looks at more of the pool as the project goes on, so that none waits long for encoding.
FIRST_WORDS = 20_000
WORDS_A_ROUND = 25_000
WORDS_A_LABELLED_WORD = 60
MAX_WORDS_FOR_LABELS = 250_000
_WORDS_A_BUDGET_UNIT = {"words": 4, "seconds": 10, "questions": 100}

SECOND_LOOK_SHARE = 0.2


def plan_round(
    history: History, learner: "Learner", config: Config, budget: Budget, strategy: Strategy
) -> list[Asked]:
    """The next questions. They depend only on the settings and the log."""
    plan: list[Asked] = []
    if strategy is AUTO:
        looks = SECOND_LOOK if history.label_just_added else LIKELY_SECOND_LOOK
        share = replace(budget, amount=budget.amount * SECOND_LOOK_SHARE)
        plan, spent = _choose(history, learner, config, share, looks)
        budget = replace(budget, amount=budget.amount - spent)
    plan += _choose(history, learner, config, budget, strategy)[0]
    return _with_suggestions(plan, history, learner)


def _choose(
    history: History, learner: "Learner", config: Config, budget: Budget, strategy: Strategy
) -> tuple[list[Asked], float]:
    pool, annotations, askable = history.pool, history.annotations, history.askable(strategy.kind)
    sentences = np.flatnonzero(np.logical_or.reduceat(askable, pool.sentence_bounds[:-1]))
    if not len(sentences):
        return [], 0.0
    posterior = None
    if strategy.uses_model:
        if strategy.kind == "label":
            sentences = np.intersect1d(sentences, _in_view(history, learner, budget, askable))
        if _has_learned(history, learner):
            tagger = learner.tagger(history)
            posterior = tagger.posterior(learner.features(history), sentences, annotations)
        else:
            learner.features(history).encode(sentences)

    def vectors(rows: Indices) -> NDArray[np.float32]:
        return learner.features(history).vectors(candidates.words[rows])

    costs = Costs(pool, config.effort, annotations.tagset.scheme)
    random = np.random.default_rng([config.seed, history.rounds])
    candidates = Candidates(
        sentences, annotations, askable, posterior, vectors, budget, costs, random
    )
    chosen, spent = within_budget(candidates, strategy.order(candidates))
    plan = []
    for start, end in chosen:
        sentence = int(pool.sentence_of_word[candidates.words[start]])
        first = int(candidates.words[start] - pool.sentence_bounds[sentence])
        unknown = [UNKNOWN] * (end - start)
        plan.append(Asked(sentence, first, first + end - start, unknown, strategy.kind))
    return plan, spent


def _in_view(
    history: History, learner: "Learner", budget: Budget, askable: NDArray[np.bool_]
) -> Indices:
    """The sentences of a sample of the pool that holds plenty to ask."""
    passages, labelled = learner.features(history).passages, history.annotations.words_labelled
    words = FIRST_WORDS + WORDS_A_ROUND * history.rounds
    words += min(WORDS_A_LABELLED_WORD * labelled, MAX_WORDS_FOR_LABELS)
    needed = _WORDS_A_BUDGET_UNIT[budget.unit] * budget.amount + np.count_nonzero(~askable)
    return passages.sentences(passages.sample(max(words, int(needed))))


def _has_learned(history: History, learner: "Learner") -> bool:
    """A model that has seen no entity is sure that there are none, which is no guide."""
    annotations = history.annotations
    has_examples = any(annotations.label_counts.values()) or learner.is_warm
    return learner.can_predict(annotations) and has_examples


def _with_suggestions(plan: list[Asked], history: History, learner: "Learner") -> list[Asked]:
    if not plan or not _has_learned(history, learner):
        return plan
    annotations = history.annotations
    sentences = np.array([asked.sentence for asked in plan])
    posterior = learner.tagger(history).posterior(learner.features(history), sentences, annotations)
    firsts = bounds_of(np.diff(history.pool.sentence_bounds)[sentences])[:-1]
    paths = (
        posterior.best_path[first:][asked.start : asked.end]
        for first, asked in zip(firsts, plan, strict=True)
    )
    return [
        replace(asked, suggested=[annotations.tagset.tags[tag] for tag in path])
        for asked, path in zip(plan, paths, strict=True)
    ]
