"""Fitting the `learned` strategy's weights in a simulation."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqal.config import ConfigSource, load_config
from seqal.errors import InputError
from seqal.files import StrPath, write_text
from seqal.project import Project
from seqal.selection.budget import Budget
from seqal.selection.candidates import Candidates, Scores
from seqal.selection.policy import SIGNALS, signals
from seqal.selection.strategies import AUTO
from seqal.simulation.oracle import Oracle
from seqal.simulation.run import Run
from seqal.tagged import TaggedCorpus

_RIDGE = 0.01


def train_policy(
    train: TaggedCorpus,
    out: StrPath,
    *,
    budget: str = "1h",
    seeds: int = 3,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """In each round of some runs, regress each word's true benefit on its scores."""
    train.require_tags(train.scheme, "the training text")
    loaded, oracle = load_config(config, settings), Oracle(train)
    limit, seen = Budget.parse(budget, len(train.tags)), []

    def watch(candidates: Candidates) -> Any:
        if candidates.model:
            rows = np.column_stack([signals(candidates), _benefit(candidates, oracle)])
            seen.append(rows[candidates.askable].T @ rows[candidates.askable] / len(rows))
        return AUTO.score(candidates)

    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(loaded.seed, loaded.seed + seeds):
            project = Project.create(
                Path(scratch) / str(seed),
                train.corpus,
                train.tagset.labels,
                scheme=train.scheme,
                config=loaded,
                settings={"seed": seed, "audit.share": 0},
                cache=Path(scratch) / "cache",
            )
            Run(project, replace(AUTO, score=watch, tends_labels=False), oracle).spend(limit)
    if not seen:
        raise InputError("no round had a model to learn from; give more text, budget or seeds")
    moments = np.mean(seen, 0)
    fitted = np.linalg.solve(moments[:-1, :-1] + _RIDGE * np.eye(len(SIGNALS)), moments[:-1, -1])
    weights = dict(zip(SIGNALS, fitted.round(5).tolist(), strict=True))
    write_text(Path(out), json.dumps({"weights": weights}, indent=2) + "\n")
    return weights


def _benefit(candidates: Candidates, oracle: Oracle) -> Scores:
    """How far one whitened gradient step on a word's true tag would lower the pool's true loss."""
    hidden, errors = candidates.posterior.hidden, -candidates.posterior.marginals
    index = candidates.annotations.tagset.index
    truth = np.array([index.get(tag, -1) for tag in oracle.tags_of(candidates.words)])
    errors[np.arange(len(truth)), truth] += 1
    errors[truth < 0] = 0
    spread = hidden.T @ hidden
    spread += _RIDGE * spread.diagonal().mean() * np.eye(len(spread))
    benefit = (errors * (hidden @ np.linalg.solve(spread, hidden.T @ errors))).sum(1)
    return np.asarray(benefit / max(np.sqrt(np.square(benefit).mean()), 1e-30), float)
