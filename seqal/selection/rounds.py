"""One round: gather candidates, let a strategy order them, and suggest tags for the chosen."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.config import Config
from seqal.corpus import Indices, bounds_of
from seqal.models.passages import SAMPLE_WORDS
from seqal.selection.blind import plan_audit
from seqal.selection.budget import Budget
from seqal.selection.candidates import Candidates, Vectors
from seqal.selection.pace import Pace
from seqal.selection.picking import within_budget
from seqal.selection.strategies import AUTO, LIKELY_SECOND_LOOK, SECOND_LOOK
from seqal.selection.strategy import Strategy
from seqal.store.history import Asked, History

if TYPE_CHECKING:
    from seqal.models.features import Features
    from seqal.models.learner import Learner
    from seqal.models.posterior import Posterior

# A round looks at more of the pool as the project goes on, so that none waits long for encoding.
# The first looks at the sample that is encoded anyway.
WORDS_A_ROUND = 25_000
WORDS_A_LABELLED_WORD = 60
MAX_WORDS_FOR_LABELS = 250_000
_WORDS_A_BUDGET_UNIT = {"words": 4, "seconds": 10, "questions": 100}

SECOND_LOOK_SHARE = 0.2


@dataclass
class Round:
    """Its questions depend only on the settings and the log. `seen` is what the model ranked.

    `view` is the sentences to choose from, in place of the usual sample. With no `learner`,
    nothing is trained or encoded. Rounds that have the same model may share their `posteriors`.
    """

    history: History
    learner: "Learner | None"
    config: Config
    pace: Pace | None = None
    view: Indices | None = None
    posteriors: dict[bytes, "Posterior"] = field(default_factory=dict)
    questions: list[Asked] = field(default_factory=list)
    _afresh: set[int] = field(default_factory=set)
    seen: Indices = field(default_factory=lambda: np.zeros(0, np.int64))

    def plan(self, budget: Budget, strategy: Strategy) -> "Round":
        audits: list[Asked] = []
        if self.pace:
            self.config = self.config.model_copy(update={"effort": self.pace.effort})
        if strategy.kind == "label":
            audits, spent = plan_audit(self.history, self.config, budget)
            budget = replace(budget, amount=budget.amount - spent)
        self.questions = list(audits)
        if strategy is AUTO:
            looks = SECOND_LOOK if self.history.label_just_added else LIKELY_SECOND_LOOK
            spent = self._choose(replace(budget, amount=budget.amount * SECOND_LOOK_SHARE), looks)
            budget = replace(budget, amount=budget.amount - spent)
        self._choose(budget, strategy)
        chosen = self.questions[len(audits) :]
        if chosen and strategy.kind != "holdout" and self.has_learned:
            chosen = self._with_suggestions(chosen)
        # Spread out, so that a batch left half done has its share, and a tired hand no more.
        places = [(n + 0.5) / len(part) for part in (chosen, audits) for n in range(len(part))]
        self.questions = [[*chosen, *audits][n] for n in np.argsort(places, stable=True)]
        return self

    @property
    def has_learned(self) -> bool:
        """A model that has seen no entity is sure that there are none, which is no guide."""
        if self.learner is None:
            return False
        annotations = self.history.unaudited
        has_examples = any(annotations.label_counts.values()) or self.learner.is_warm
        return self.learner.can_predict(annotations) and has_examples

    def candidates(self, budget: Budget, strategy: Strategy) -> Candidates | None:
        history, pool, askable = (
            self.history,
            self.history.pool,
            self.history.askable(strategy.kind),
        )
        for asked in self.questions:
            askable[history.words_of(asked)] = False
        sentences = np.flatnonzero(np.logical_or.reduceat(askable, pool.sentence_bounds[:-1]))
        if not len(sentences) or budget.amount < 1:
            return None
        turn = [] if self.view is None else [len(history.asked)]
        has_model = strategy.uses_model and self.has_learned
        if strategy.uses_model and strategy.kind == "label":
            sentences = self.seen = np.intersect1d(sentences, self._in_view(budget, askable))
        if not len(sentences):
            return None
        if self.learner and strategy.uses_model and not has_model:
            self._features.encode(sentences)
        return Candidates(
            sentences,
            history.unaudited,
            askable,
            self._posterior if has_model else None,
            self._vectors,
            budget,
            self.config,
            np.random.default_rng([self.config.seed, history.rounds, *turn]),
            self.pace,
        )

    def _choose(self, budget: Budget, strategy: Strategy) -> float:
        candidates = self.candidates(budget, strategy)
        if candidates is None:
            return 0.0
        chosen, spent = within_budget(candidates, strategy.order(candidates))
        for start, end in chosen:
            first = candidates.words[start]
            if self.pace and candidates.is_quicker_afresh(start, end):
                self._afresh.add(int(first))
            self.questions.append(Asked.about(self.history.pool, first, end - start, strategy.kind))
        return spent

    @property
    def _features(self) -> "Features":
        assert self.learner
        return self.learner.features(self.history)

    def _vectors(self, words: Indices) -> Vectors:
        return (
            self._features.vectors(words) if self.learner else np.zeros((len(words), 1), np.float32)
        )

    def _posterior(self, sentences: Indices) -> "Posterior":
        assert self.learner
        if (key := sentences.tobytes()) not in self.posteriors:
            tagger, known = self.learner.tagger(self.history), self.history.unaudited
            self.posteriors[key] = tagger.posterior(self._features, sentences, known)
        return self.posteriors[key]

    def _in_view(self, budget: Budget, askable: NDArray[np.bool_]) -> Indices:
        """The sentences of a sample of the pool that holds plenty to ask."""
        if self.view is not None:
            return self.view
        history, passages = self.history, self._features.passages
        words = SAMPLE_WORDS + WORDS_A_ROUND * history.rounds
        words += min(WORDS_A_LABELLED_WORD * history.unaudited.words_labelled, MAX_WORDS_FOR_LABELS)
        needed = _WORDS_A_BUDGET_UNIT[budget.unit] * budget.amount + np.count_nonzero(~askable)
        return passages.sentences(passages.sample(max(words, int(needed))))

    def _with_suggestions(self, plan: list[Asked]) -> list[Asked]:
        sentences, tags = np.array([one.sentence for one in plan]), self.history.labels.tagset.tags
        path = self._posterior(sentences).best_path
        firsts = bounds_of(np.diff(self.history.pool.sentence_bounds)[sentences])[:-1]
        return [
            one
            if self.history.words_of(one).start in self._afresh
            else replace(one, suggested=[tags[tag] for tag in path[first:][one.start : one.end]])
            for first, one in zip(firsts, plan, strict=True)
        ]
