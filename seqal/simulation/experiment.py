"""A grid of presets, strategies and seeds, on one pool and one feature cache."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

from seqal import founding, progress
from seqal.config import ADJUSTABLE, Config, ConfigSource, load_config
from seqal.errors import ConfigError
from seqal.files import StrPath, write_text
from seqal.models.sources import Source
from seqal.project import Project
from seqal.selection.budget import Budget, Costs
from seqal.selection.finding import find_strategy, fingerprint
from seqal.selection.strategy import Strategy
from seqal.simulation.journal import Journal, labeler_key
from seqal.simulation.oracle import Crowd, Oracle
from seqal.simulation.run import Run, Schedule
from seqal.simulation.summary import summarise
from seqal.tagged import TaggedCorpus

RESULTS = "results.json"
REPORT = "report.html"

_GRID: dict[str, Any] = {"simulation": {"strategies", "presets", "budgets", "seeds"}, "seed": True}


def simulate(
    train: founding.Text,
    test: founding.Text,
    out: StrPath,
    *,
    strategies: Sequence[object] | None = None,
    budgets: Sequence[str] | None = None,
    seeds: int | None = None,
    dev: founding.Text | None = None,
    warm_start: StrPath | None = None,
    label_map: Mapping[str, str] | None = None,
    config: ConfigSource = "default",
    settings: Mapping[str, Any] | None = None,
    cache: StrPath | None = None,
    labelers: Sequence[object] = (),
) -> dict[str, Any]:
    """Label `train` with an oracle, score on `test` at each budget, and write a report in `out`.

    Returns what results.json holds. What is not given comes from the `simulation` settings. Seeds
    count up from the config's. `out` keeps finished runs and, with no `cache`, the features.
    """
    from seqal.simulation.report import render_report

    train, test, dev = (
        founding.as_tagged(train),
        founding.as_tagged(test),
        founding.as_optional(dev),
    )
    loaded, out = load_config(config, settings), Path(out)
    grid = loaded.simulation
    named = {name: load_config(config, settings, load_config(name)) for name in grid.presets}
    named = named or {"": loaded}
    given = grid.strategies if strategies is None else _listed(strategies)
    chosen = {name: _find_all(given, one, train) for name, one in named.items()}
    points = _points(grid.budgets if budgets is None else _listed(budgets), len(train.tags))
    seeds = grid.seeds if seeds is None else seeds
    if seeds < 1 or not given:
        raise ConfigError("a simulation needs at least one strategy and one seed")
    if grid.answers_each > max(grid.workers, 1):
        raise ConfigError("simulation.answers_each is more than simulation.workers; add workers")
    train.require_tags(train.scheme, "the training text")
    test.require_tags(train.scheme, "the test text")
    schedule = Schedule.of(grid, next(iter(points.values())).unit, len(train.tags))
    as_run = {
        "strategies": [one.name for one in chosen[next(iter(named))]],
        "budgets": list(points),
        "seeds": seeds,
    }

    presets, runs = {}, []
    with (
        tempfile.TemporaryDirectory() as scratch,
        progress.task("Simulating", len(named) * len(given) * seeds) as advance,
    ):
        for name, own in named.items():
            # Published strategies run as published: there is an audit only if it is asked for.
            share = 0 if own.audit.share == "auto" else own.audit.share
            own = own.updated({"simulation": as_run, "audit.share": share})
            settled, source = founding.first_config(own, train.corpus, warm_start, label_map)
            bench = _Bench(
                train,
                test,
                dev,
                settled,
                source,
                Path(cache or out / "cache"),
                Path(tempfile.mkdtemp(dir=scratch)),
                out,
            )
            origin = warm_start and Path(warm_start), source and source.config, label_map
            journal = Journal(out / "runs", train, test, dev, Path(settled.words.vectors), *origin)
            full = journal.once(
                (settled.model_dump(exclude=set(ADJUSTABLE)), settled.effort), bench.all_labels
            )
            presets[name] = {
                "full": full,
                "model": settled.description,
                "config": settled.model_dump(mode="json"),
            }
            for strategy, seed in product(chosen[name], range(settled.seed, settled.seed + seeds)):
                key = (
                    settled.model_dump(exclude=_GRID),
                    fingerprint(strategy, settled),
                    seed,
                    points,
                    [*map(labeler_key, labelers)],
                )
                done = journal.once(
                    key, partial(bench.run, strategy, seed, points, schedule, labelers)
                )
                runs.append(
                    {"strategy": strategy.name, "seed": seed}
                    | ({"preset": name} if name else {})
                    | done
                )
                advance(1)

    results = next(iter(presets.values())) | {"scheme": train.scheme, "runs": runs}
    if grid.presets:
        results["presets"] = presets
    results["summary"] = summarise(results)
    write_text(out / RESULTS, json.dumps(results, indent=2) + "\n")
    write_text(out / REPORT, render_report(results))
    return results


@dataclass(frozen=True)
class _Bench:
    """What the runs of one preset share."""

    train: TaggedCorpus
    test: TaggedCorpus
    dev: TaggedCorpus | None
    config: Config
    source: Source | None
    cache: Path
    scratch: Path
    out: Path

    def all_labels(self) -> dict[str, Any]:
        costs = Costs(self.train.corpus, self.config.effort, self.train.scheme)
        rows = enumerate(self.train.sentence_tags())
        with self._project(self.config.seed, labelled=self.train) as project:
            project.configure({"crowd.method": "latest"})
            scores = project.evaluate(self.test)
            return {
                "f1": scores.f1,
                "words_labelled": project.status().words_labelled,
                "effort_s": round(sum(costs.of_answer("seconds", *row) for row in rows), 1),
                "labels": {label: one.f1 for label, one in scores.labels.items()},
            }

    def run(
        self,
        strategy: Strategy,
        seed: int,
        points: Mapping[str, Budget],
        schedule: Schedule,
        labelers: Sequence[object],
    ) -> dict[str, Any]:
        # The stopping rules see the audit if there is one, and the test set if not.
        sees_test = self.config.simulation.stopping and not self.config.audit.share
        with self._project(seed, test=self.test if sees_test else None) as project:
            has_crowd = self.config.simulation.workers
            oracle = (
                Crowd(self.train, project.config)
                if has_crowd
                else Oracle(self.train, self.config.tree)
            )
            run = Run(project, strategy, oracle, schedule, labelers)
            return {"points": list(run.points(points, self.test)), "stops": run.stops}

    @contextmanager
    def _project(self, seed: int, **tagged: Any) -> Iterator[Project]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            project = Project.create(
                folder,
                self.train.corpus,
                self.train.tagset.labels,
                scheme=self.train.scheme,
                dev=self.dev,
                warm_start=self._start,
                config=self.config,
                settings={"seed": seed},
                cache=self.cache,
                **tagged,
            )
            project.accounts = self.out
            project.encode()
            yield project

    @cached_property
    def _start(self) -> Path | None:
        from seqal.models.transfer import starting_model

        if self.source is None:
            return None
        model = starting_model(
            self.source, self.train.tagset, self.config, self.train.corpus, self.cache
        )
        model.save(self.scratch / "start")
        return self.scratch / "start"


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _find_all(given: Sequence[object], config: Config, train: TaggedCorpus) -> list[Strategy]:
    found: dict[str, Strategy] = {}
    for strategy in (find_strategy(one, config, train.tagset) for one in given):
        if strategy.kind not in ("label", "yes-no"):
            raise ConfigError(f"{strategy.name} is for a live project, and cannot be simulated")
        if found.setdefault(strategy.name, strategy) != strategy:
            raise ConfigError(f"two strategies are called {strategy.name}; give each its own name")
    return list(found.values())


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
