"""Judging sentences as they arrive, with no pool to compare them with."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from seqal.annotations import Annotations
from seqal.config import Config
from seqal.corpus import Corpus
from seqal.errors import ConfigError, listed
from seqal.selection.budget import Budget
from seqal.selection.candidates import Candidates
from seqal.selection.picking import RunningQuantile
from seqal.selection.rounds import Round
from seqal.selection.strategies import STRATEGIES
from seqal.selection.strategy import Strategy
from seqal.store.history import History
from seqal.tagset import UNKNOWN

if TYPE_CHECKING:
    from seqal.models.learner import Learner
    from seqal.models.tagger import Tagger


class Sieve:
    """It remembers the latest scores and the sentences asked, and nothing of what it drops."""

    def __init__(self, learner: Learner, config: Config, strategy: Strategy) -> None:
        if not strategy.local or strategy.extent != "sentences":
            usable = listed([name for name, one in STRATEGIES.items() if one.local])
            raise ConfigError(
                f"{strategy.name} cannot judge one sentence alone; choose from {usable}"
            )
        self._learner, self._config, self._strategy = learner, config, strategy
        self._random = np.random.default_rng(config.seed)
        self._gate = RunningQuantile(config.selection.stream_share, self._random)
        self._tagger: Tagger | None = None
        self._answers: str | None = None
        self._asked: set[tuple[str, ...]] = set()

    def admit(self, history: History, corpus: Corpus) -> list[tuple[int, list[str]]]:
        """The sentences to ask, each with its suggestion."""
        if not len(corpus):
            return []
        if self._answers != history.unaudited.digest:
            self._learn(history)
        candidates, admitted = self._candidates(history, corpus), []
        scores, tags = self._strategy.propose(candidates).scores, history.labels.tagset.tags
        for sentence, words in enumerate(map(tuple, corpus)):
            if words not in self._asked and self._gate.admits(scores[sentence]):
                self._asked.add(words)
                suggested = [UNKNOWN] * len(words)
                if candidates.model:
                    path = candidates.posterior.best_path[candidates.bounds[sentence] :]
                    suggested = [tags[tag] for tag in path[: len(words)]]
                admitted.append((sentence, suggested))
        return admitted

    def _learn(self, history: History) -> None:
        had_model, self._answers = self._tagger is not None, history.unaudited.digest
        has_learned = Round(history, self._learner, self._config).has_learned
        self._tagger = self._learner.tagger(history) if has_learned else None
        if has_learned != had_model:
            self._gate = RunningQuantile(self._config.selection.stream_share, self._random)
        self._asked |= {tuple(history.pool.sentence(one)) for one in history.touched.tolist()}

    def _candidates(self, history: History, corpus: Corpus) -> Candidates:
        blank = Candidates(
            np.arange(len(corpus)),
            Annotations.empty(corpus, history.labels.tagset),
            np.ones(len(corpus.words), bool),
            None,
            lambda words: features.vectors(words),
            Budget(len(corpus), "questions"),
            self._config,
            self._random,
        )
        if (tagger := self._tagger) is None:
            return blank
        features = tagger.featurizer.features(corpus)
        return replace(blank, model=lambda sentences: tagger.posterior(features, sentences))
