"""Strategies by seeds, on one pool and one feature cache."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from seqal import founding, progress
from seqal.config import ConfigSource, load_config
from seqal.errors import ConfigError
from seqal.files import StrPath, write_text
from seqal.project import Project
from seqal.selection.budget import Budget, Costs
from seqal.selection.strategies import find_strategy
from seqal.simulation.oracle import Oracle
from seqal.simulation.run import Run, Schedule
from seqal.tagged import TaggedCorpus

RESULTS = "results.json"
REPORT = "report.html"


def simulate(
    train: TaggedCorpus,
    test: TaggedCorpus,
    out: StrPath,
    *,
    strategies: Sequence[str] = ("auto", "random"),
    budgets: Sequence[str] = ("30min", "1h", "2h"),
    seeds: int = 3,
    dev: TaggedCorpus | None = None,
    warm_start: StrPath | None = None,
    label_map: Mapping[str, str] | None = None,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    cache: StrPath | None = None,
) -> dict[str, Any]:
    """Label `train` with an oracle, score on `test` at each budget, and write a report in `out`.

    Returns what results.json holds. Seeds count up from the config's. Features are kept in `cache`,
    or else in `out`, for the next simulation.
    """
    from seqal.simulation.report import render_report

    loaded = load_config(config, settings)
    chosen = [find_strategy(name, loaded) for name in dict.fromkeys(strategies)]
    points = _points(budgets, len(train.corpus.words))
    if seeds < 1 or not chosen:
        raise ConfigError("a simulation needs at least one strategy and one seed")
    train.require_tags(train.scheme, "the training text")
    test.require_tags(train.scheme, "the test text")
    schedule = Schedule.of(loaded.simulation, next(iter(points.values())).unit, len(train.tags))
    settled, source = founding.first_config(loaded, train.corpus, warm_start, label_map)
    cache = Path(cache or Path(out) / "cache")
    Path(out).mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        start = Path(scratch) / "start" if source else None
        if source and start:
            from seqal.models.transfer import starting_model

            starting_model(source, train.tagset, settled, train.corpus, cache).save(start)

        def new_project(name: str, seed: int, labelled: TaggedCorpus | None = None) -> Project:
            return Project.create(
                Path(scratch) / name,
                train.corpus,
                train.tagset.labels,
                labelled=labelled,
                scheme=train.scheme,
                dev=dev,
                warm_start=start,
                config=settled,
                settings={"seed": seed},
                cache=cache,
            )

        full = new_project("full", settled.seed, train)
        full.encode()
        results: dict[str, Any] = {"full": _all_labels(full, train, test), "runs": []}
        grid = list(product(chosen, range(settled.seed, settled.seed + seeds)))
        with progress.task("Simulating", len(grid) * len(points)) as advance:
            for number, (strategy, seed) in enumerate(grid):
                run = Run(new_project(f"run-{number}", seed), strategy, Oracle(train), schedule)
                reached = []
                for point in run.points(points, test):
                    reached.append(asdict(point))
                    advance(1)
                results["runs"].append({"strategy": strategy.name, "seed": seed, "points": reached})

    results |= {
        "scheme": train.scheme,
        "model": settled.description,
        "config": settled.model_dump(mode="json"),
    }
    write_text(Path(out) / RESULTS, json.dumps(results, indent=2) + "\n")
    write_text(Path(out) / REPORT, render_report(results))
    return results


def _points(budgets: Sequence[str], pool_words: int) -> dict[str, Budget]:
    points = {name: Budget.parse(name, pool_words) for name in budgets}
    if len({budget.unit for budget in points.values()}) != 1:
        raise ConfigError(
            f"the budgets {', '.join(points)} are not in one unit; "
            "give words and shares, or questions, or times"
        )
    for (earlier, low), (later, high) in pairwise(points.items()):
        if high.amount < low.amount:
            raise ConfigError(f"{later} is less than {earlier}; list the budgets in rising order")
    return points


def _all_labels(project: Project, train: TaggedCorpus, test: TaggedCorpus) -> dict[str, Any]:
    costs = Costs(train.corpus, project.config.effort, train.scheme)
    rows = enumerate(train.sentence_tags())
    return {
        "f1": project.evaluate(test).f1,
        "words_labelled": project.status().words_labelled,
        "effort_s": round(sum(costs.of_answer("seconds", *row) for row in rows), 1),
    }
