"""A grid of presets, strategies and seeds, on one pool and one feature cache."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from operator import methodcaller
from pathlib import Path
from typing import Any

from seqal import founding, progress
from seqal.config import ADJUSTABLE, Config, ConfigSource, load_config
from seqal.errors import ConfigError
from seqal.files import StrPath, write_text
from seqal.gold import Gold
from seqal.models.sources import Source
from seqal.selection.budget import Budget
from seqal.selection.finding import find_strategy, fingerprint
from seqal.selection.strategy import Strategy
from seqal.simulation.bench import Bench, Job
from seqal.simulation.journal import Journal, labeler_key
from seqal.simulation.run import Schedule
from seqal.simulation.summary import summarise
from seqal.spread import workers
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
    ray: str | None = None,
    whole_test: bool = False,
) -> dict[str, Any]:
    """Label `train` with an oracle, score on `test` at each budget, and write a report in `out`.

    Returns what results.json holds. What is not given comes from the `simulation` settings. Seeds
    count up from the config's. `out` keeps finished runs and, with no `cache`, the features.
    `ray` is the address of a cluster that shares out the runs. Test sentences that are also in
    `train` are left out, unless `whole_test` keeps them, as published benchmarks do.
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
    if ray is not None and labelers:
        raise ConfigError("labelers keep their accounts on this machine; drop --labeler or --ray")
    train.require_tags(train.scheme, "the training text")
    # Every run is scored on the same sentences, so none that a run could label is among them.
    gold = Gold.checked(test, train.tagset)
    gold = gold if whole_test else gold.without(train.corpus).supported()
    test = gold.tagged
    if dev:
        dev.require_tags(train.scheme, "the dev text")
        dev = Gold.of(dev, train.tagset).without(test.corpus).tagged
        dev = dev if dev.tagset.labels else None
    schedule = Schedule.of(grid, next(iter(points.values())).unit, len(train.tags))
    as_run = {
        "strategies": [one.name for one in chosen[next(iter(named))]],
        "budgets": list(points),
        "seeds": seeds,
    }

    presets, runs = {}, []
    with (
        workers(ray) as spread,
        tempfile.TemporaryDirectory() as scratch,
        progress.task("Simulating", len(named) * (len(given) * seeds + 1)) as advance,
    ):
        for name, own in named.items():
            # Published strategies run as published: there is an audit only if it is asked for.
            share = 0 if own.audit.share == "auto" else own.audit.share
            own = own.updated({"simulation": as_run, "audit.share": share})
            source = founding.find_source(warm_start, label_map, own, train.corpus)
            settled = founding.first_config(own, train.corpus, source, train.tagset)
            mapping = source and source.mapping(train.tagset)
            origin = warm_start and Path(warm_start), source and source.config, label_map
            files = [Path(name) for name in (settled.words.vectors, settled.head.gazetteer) if name]
            files += [path for _, path in settled.training_files]
            journal = Journal(out / "runs", train, test, dev, *files, *origin)
            cells = list(product(chosen[name], range(settled.seed, settled.seed + seeds)))
            keys: list[object] = [(settled.model_dump(exclude=set(ADJUSTABLE)), settled.effort)]
            jobs: list[Job] = [Bench.all_labels]
            for strategy, seed in cells:
                how = settled.model_dump(exclude=_GRID), fingerprint(strategy, settled)
                keys.append((*how, seed, points, [*map(labeler_key, labelers)]))
                jobs.append(methodcaller("run", strategy, seed, points, schedule, labelers))
            missing = [number for number, key in enumerate(keys) if journal.find(key) is None]
            advance(len(keys) - len(missing))
            if missing:
                features, folder = Path(cache or out / "cache"), Path(tempfile.mkdtemp(dir=scratch))
                start = _save_start(source, train, settled, features, folder) if source else None
                bench = Bench(train, test, dev, settled, start, features, folder, out)
                finished = spread(bench, [jobs[number] for number in missing])
                for number, done in zip(missing, finished, strict=True):
                    journal.keep(keys[number], done)
                    advance(1)
            full, *outcomes = (journal.find(key) or {} for key in keys)
            presets[name] = {
                "full": full,
                "model": settled.description,
                "config": settled.model_dump(mode="json"),
            }
            preset = {"preset": name} if name else {}
            runs += [
                {"strategy": strategy.name, "seed": seed} | preset | outcome
                for (strategy, seed), outcome in zip(cells, outcomes, strict=True)
            ]

    results = next(iter(presets.values())) | {"scheme": train.scheme, "runs": runs}
    results["not_scored"] = str(gold.omitted)
    if mapping:
        results["warm_start"] = {"label_map": mapping, "labels": list(train.tagset.labels)}
    if grid.presets:
        results["presets"] = presets
    results["summary"] = summarise(results)
    write_text(out / RESULTS, json.dumps(results, indent=2) + "\n")
    write_text(out / REPORT, render_report(results))
    return results


def _save_start(source: Source, train: TaggedCorpus, config: Config, cache: Path, at: Path) -> Path:
    from seqal.models.transfer import starting_model

    starting_model(source, train.tagset, config, train.corpus, cache).save(at / "start")
    return at / "start"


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
