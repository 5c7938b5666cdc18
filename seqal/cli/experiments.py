"""Simulations, and the catalogue of what they can use."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.files import refuse_overwrite

OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="Where the report goes.")]


def demo(out: OutFolder = Path("seqal-demo")) -> None:
    """Run the real loop on the sample corpus, auto beside random."""
    from seqal.simulation.demo import demo

    echo("Labelling the sample corpus (model-labelled) with a simulated annotator.", err=True)
    with seqal.show_progress():
        results = demo(out)
    _print(results, out)


@reads
def simulate(
    read: Reader,
    train: Annotated[Path, Argument(metavar="TRAIN", help="A tagged file to use as the pool.")],
    test: Annotated[Path, Option(metavar="FILE", help="A tagged file to score on.")],
    out: OutFolder,
    strategy: Annotated[str, Option(metavar="A,B", help="By default, auto,random.")] = "",
    budget: Annotated[
        str, Option(metavar="B,B,...", help="Running totals, such as 30min,1h,2h.")
    ] = "",
    seeds: Annotated[
        int | None, Option(metavar="N", help="Runs for each strategy; by default 3.")
    ] = None,
    labelers: o.Labelers = None,
    dev: o.Dev = None,
    warm_start: o.WarmStart = None,
    label_map: o.LabelMap = "",
    config: o.Preset = "default",
    settings: o.Settings = None,
    ray: o.Ray = None,
    whole_test: Annotated[
        bool, Option("--whole-test", help="Also score test sentences that are in TRAIN.")
    ] = False,
) -> None:
    """Compare strategies on a tagged corpus, and write a report. It resumes if it is stopped."""
    with seqal.show_progress():
        results = seqal.simulate(
            read(train),
            read(test),
            out,
            strategies=o.comma_separated(strategy) or None,
            budgets=o.comma_separated(budget) or None,
            seeds=seeds,
            labelers=labelers or (),
            dev=read.optional(dev),
            warm_start=warm_start,
            label_map=o.parse_label_map(label_map),
            config=config,
            settings=o.parse_settings(settings),
            ray=ray,
            whole_test=whole_test,
        )
    _print(results, out)


@reads
def policy(
    read: Reader,
    train: Annotated[Path, Argument(metavar="TRAIN", help="A tagged file to simulate on.")],
    out: o.OutFile,
    budget: Annotated[str, Option(metavar="B", help="The length of each run.")] = "1h",
    seeds: Annotated[int, Option(metavar="N", help="The number of runs.")] = 3,
    config: o.Preset = "default",
    settings: o.Settings = None,
    force: o.Force = False,
) -> None:
    """Fit a policy for the learned strategy."""
    refuse_overwrite(out, force)
    changes = o.parse_settings(settings)
    with seqal.show_progress():
        seqal.train_policy(
            read(train), out, budget=budget, seeds=seeds, config=config, settings=changes
        )
    echo(f"Wrote {out}. Use it with: --strategy learned --set selection.policy={out.resolve()}")


def catalogue() -> None:
    """List the strategies, presets and formats."""
    from seqal.config import presets
    from seqal.formats import FORMATS
    from seqal.selection import finding

    sections = {
        "Strategies": finding.catalogue(),
        "Presets": presets(),
        "Formats": {name: format.summary for name, format in FORMATS.items()},
    }
    for title, summaries in sections.items():
        echo(title)
        for name, summary in summaries.items():
            echo(f"  {name:<19} {summary}")


def _print(results: dict[str, Any], out: Path) -> None:
    from seqal.simulation.experiment import REPORT
    from seqal.simulation.summary import measure_name, score_table, stopping_table

    full = results["full"]
    if warm := results.get("warm_start"):
        echo(o.describe_label_map(warm["label_map"], warm["labels"]))
    echo(f"{measure_name(results)}\n{o.aligned(score_table(results))}")
    echo(f"All labels ({full['effort_s'] / 3600:.1f} modelled hours): {100 * full['f1']:.1f}")
    if results["not_scored"]:
        echo(f"Not scored: {results['not_scored']}.")
    if results["config"]["simulation"]["stopping"]:
        stops = stopping_table(results)
        echo(o.aligned(stops) if len(stops) > 1 else "No stopping rule fired.")
    echo(f"Report: {out / REPORT}")
