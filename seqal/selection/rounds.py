"""One round: gather candidates, let a strategy order them, and suggest tags for the chosen."""

from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqal.config import Config
from seqal.corpus import Indices, distinct
from seqal.selection.blind import plan_audit
from seqal.selection.budget import Budget
from seqal.selection.candidates import Candidates, Vectors
from seqal.selection.pace import Pace
from seqal.selection.picking import within_budget
from seqal.selection.rare import scarce_labels
from seqal.selection.scores import least_confidence
from seqal.selection.strategies import LIKELY_SECOND_LOOK, SECOND_LOOK, seeking
from seqal.selection.strategy import Strategy
from seqal.selection.views import View, drawn, next_view, with_doubtful
from seqal.selection.yesno import Quiz, nodes_of
from seqal.store.events import Asked
from seqal.store.history import History
from seqal.store.views import Bookmark

if TYPE_CHECKING:
    from seqal.models.features import Features
    from seqal.models.learner import Learner
    from seqal.models.posterior import Posterior

SECOND_LOOK_SHARE = 0.2
SCARCE_LABEL_SHARE = 0.1
# The kinds of question that may be about any word with no answer.
_OPEN_KINDS = ("label", "yes-no")


@dataclass
class Round:
    """Its questions depend only on the settings and the log. `seen` is what the model ranked.

    `view` is the sentences to choose from, in place of the usual sample. With no `learner`,
    nothing is trained or encoded. Rounds that have the same model may share their `posteriors`.
    """

    history: History
    learner: Learner | None
    config: Config
    pace: Pace | None = None
    view: Indices | None = None
    posteriors: dict[bytes, Posterior] = field(default_factory=dict)
    questions: list[Asked] = field(default_factory=list)
    # The expected cost of each of the strategy's own questions, and the budget that is for them.
    costs: dict[tuple[int, int], float] = field(default_factory=dict)
    left: float = 0
    # Words that are not to be asked, beside those that the log rules out.
    barred: list[Indices] = field(default_factory=list)
    _afresh: set[tuple[int, int]] = field(default_factory=set)
    seen: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    # Where the next round is to go on from, if this one took its turn through the pool.
    bookmark: Bookmark | None = None
    _whole_budget: Budget | None = None
    _view: View | None = None
    _ranked: Candidates | None = None

    def plan(self, budget: Budget, strategy: Strategy, breadth: float = 1) -> Round:
        """With `breadth`, the strategy's own part is that many times what is `left` for it."""
        history, effort = self.history, self.pace.effort if self.pace else self.config.effort
        if strategy.kind == "yes-no":
            self.pace, effort = None, effort.model_copy(update={"entity_s": 0})
        self.config, self.left = self.config.model_copy(update={"effort": effort}), budget.amount
        self._whole_budget = replace(budget, amount=budget.amount * breadth)
        if strategy.kind == "label" and not strategy.whole_pool:
            audits, spent = plan_audit(history, self.config, budget)
            self.questions, self.left = audits, budget.amount - spent
        parts = [list(self.questions)]

        def part(share: float, chooser: Strategy) -> list[Asked]:
            return self._choose(replace(budget, amount=self.left * share), chooser)

        if strategy.tends_labels:
            looks = SECOND_LOOK if history.label_just_added else LIKELY_SECOND_LOOK
            extras = [(SECOND_LOOK_SHARE, looks)]
            if self.learner and (scarce := scarce_labels(history.unaudited)):
                extras.append((SCARCE_LABEL_SHARE, replace(seeking(scarce), whole_pool=False)))
            for share, chooser in extras:
                parts.append(part(share, chooser))
                self.left -= sum(self.costs.pop(one.place) for one in parts[-1])
        parts.append(part(breadth, strategy))
        self.questions = _interleaved(parts, np.random.default_rng(len(history.asked)))
        if strategy.kind not in ("holdout", "yes-no") and self.has_learned:
            self._suggest()
        if not strategy.whole_pool:
            self._keep_doubtful()
        return self

    @property
    def has_learned(self) -> bool:
        """A model that has seen no entity is sure that there are none, which is no guide."""
        if self.learner is None:
            return False
        annotations = self.history.unaudited
        has_examples = annotations.has_examples or self.learner.is_warm
        return self.learner.can_predict(annotations) and has_examples

    def candidates(self, budget: Budget, strategy: Strategy) -> Candidates | None:
        history, pool = self.history, self.history.pool
        if strategy.kind == "second-look" and len(history.annotations.unseen) == 1:
            return None
        askable = history.askable(strategy.kind)
        # Taken before this round's own questions, so that its parts share one posterior.
        is_open = np.ones(len(pool), bool)
        if strategy.kind in _OPEN_KINDS:
            is_open[pool.filled_by(np.flatnonzero(~askable))] = False
        else:
            is_open[:] = False
            is_open[pool.sentence_of_word[askable]] = True
        for asked in self.questions:
            askable[history.words_of(asked)] = False
        for words in self.barred:
            askable[words] = False
        if not askable.any() or budget.amount < 1:
            return None
        turn = [] if self.view is None else [len(history.asked)]
        has_model = strategy.uses_model and self.has_learned
        if strategy.kind in _OPEN_KINDS:
            sentences = self._in_view(self._whole_budget or budget, strategy, askable, is_open)
        else:
            sentences = np.flatnonzero(is_open)
        if not askable[pool.words_of(sentences)].any():
            return None
        if self.learner and strategy.uses_model and not has_model:
            self._features.encode(sentences)
        return Candidates(
            sentences,
            history.unaudited,
            askable,
            self.posterior if has_model else None,
            self.vectors,
            budget,
            self.config,
            np.random.default_rng([self.config.seed, history.rounds, *turn]),
            self.pace,
        )

    def _choose(self, budget: Budget, strategy: Strategy) -> list[Asked]:
        candidates = self.candidates(budget, strategy)
        pool, book = self.history.pool, self.history.labels
        if candidates is None:
            return []
        if candidates.sentences is self.seen:
            self._ranked = candidates
        nodes, posed = nodes_of(self.config.tree, book) if strategy.criterion else {}, {}
        if strategy.criterion:
            posed = dict(Quiz(candidates, nodes, strategy.criterion).questions())
        ordered, chosen = posed if strategy.criterion else strategy.order(candidates), []
        for (start, end), cost in within_budget(candidates, ordered):
            asked = Asked.about(pool, candidates.words[start], end - start, strategy.kind)
            if node := posed.get((start, end)):
                options = book.ids_of(compress(book.in_force, nodes[node]))
                asked = replace(asked, node=node, options=options)
            if self.pace and candidates.is_quicker_afresh(start, end):
                self._afresh.add(asked.place)
            self.costs[asked.place] = cost
            chosen.append(asked)
        self.questions = [*self.questions, *chosen]
        return chosen

    @property
    def _features(self) -> Features:
        assert self.learner
        return self.learner.features(self.history)

    def vectors(self, words: Indices) -> Vectors:
        if self.learner is None:
            return np.zeros((len(words), 1), np.float32)
        return self._features.vectors(words)

    def posterior(self, sentences: Indices) -> Posterior:
        assert self.learner
        if (key := sentences.tobytes()) not in self.posteriors:
            tagger, known = self.learner.tagger(self.history), self.history.unaudited
            self.posteriors[key] = tagger.posterior(self._features, sentences, known)
        return self.posteriors[key]

    @property
    def scored(self) -> Posterior | None:
        """That of the sentences `seen`, if the strategy has read it."""
        return self.posteriors.get(self.seen.tobytes())

    def _in_view(
        self,
        budget: Budget,
        strategy: Strategy,
        askable: NDArray[np.bool_],
        is_open: NDArray[np.bool_],
    ) -> Indices:
        """The open sentences of a bounded part of the pool that holds plenty to ask."""
        history, pool, given = self.history, self.history.pool, self.view
        random = np.random.default_rng([self.config.seed, history.rounds, 2])
        if given is not None:
            sentences = drawn(pool, given[is_open[given]], budget, random)
        elif not strategy.uses_model:
            return drawn(pool, np.flatnonzero(is_open), budget, random)
        else:
            self._view = self._view or next_view(
                history, self._features.passages, askable, budget, strategy.whole_pool
            )
            sentences, self.bookmark = self._view.sentences, self._view.bookmark
        begun = pool.sentence_of_word[[start for start, _ in history.unaudited.spans]]
        sentences = distinct(np.concatenate([sentences, begun]))
        self.seen = sentences[is_open[sentences]]
        return self.seen

    def _keep_doubtful(self) -> None:
        if self.bookmark and (ranked := self._ranked) and self.scored:
            doubts = least_confidence(ranked) * ranked.askable
            for asked in self.questions:
                words = self.history.words_of(asked)
                doubts[slice(*np.searchsorted(ranked.words, [words.start, words.stop]))] = 0
            self.bookmark = with_doubtful(
                self.bookmark,
                ranked.sentences,
                np.diff(ranked.bounds),
                np.maximum.reduceat(doubts, ranked.bounds[:-1]),
            )

    def _suggest(self) -> None:
        blind = self._afresh | {one.place for one in self.questions if one.kind == "audit"}
        shown = {n: one for n, one in enumerate(self.questions) if one.place not in blind}
        if not shown:
            return
        sentences = distinct(np.array([one.sentence for one in shown.values()]))
        if (scored := self.scored) and np.isin(sentences, self.seen).all():
            posterior = scored.take(np.searchsorted(self.seen, sentences))[0]
        else:
            posterior = self.posterior(sentences)
        tags = self.history.labels.tagset.tags
        for number, asked in shown.items():
            first = np.searchsorted(posterior.words, self.history.words_of(asked).start)
            path = posterior.best_path[first : first + asked.end - asked.start]
            self.questions[number] = replace(asked, suggested=[tags[tag] for tag in path])


def _interleaved(parts: list[list[Asked]], random: np.random.Generator) -> list[Asked]:
    """Each part is spread evenly, so that a batch left half done has its share of each."""
    places = [(np.arange(len(part)) + random.random()) / max(len(part), 1) for part in parts]
    questions = list(chain(*parts))
    return [questions[n] for n in np.argsort(np.concatenate(places), stable=True)]
