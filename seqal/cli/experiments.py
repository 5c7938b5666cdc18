"""Simulations, and the catalogue of what they can use."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads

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
    strategy: Annotated[str, Option(metavar="A,B", help="See `seqal list`.")] = "auto,random",
    budget: Annotated[str, Option(metavar="B,B,...", help="Running totals.")] = "30min,1h,2h",
    seeds: Annotated[int, Option(metavar="N", help="Runs for each strategy.")] = 3,
    dev: o.Dev = None,
    warm_start: o.WarmStart = None,
    label_map: o.LabelMap = "",
    config: o.Preset = "default",
    settings: o.Settings = None,
) -> None:
    """Compare strategies on a tagged corpus, and write a report."""
    with seqal.show_progress():
        results = seqal.simulate(
            read(train),
            read(test),
            out,
            strategies=o.comma_separated(strategy),
            budgets=o.comma_separated(budget),
            seeds=seeds,
            dev=read.optional(dev),
            warm_start=warm_start,
            label_map=o.parse_label_map(label_map),
            config=config,
            settings=o.parse_settings(settings),
        )
    _print(results, out)


def catalogue() -> None:
    """List the strategies, presets and formats."""
    from seqal.config import presets
    from seqal.formats import FORMATS
    from seqal.selection.strategies import STRATEGIES

    sections = {
        "Strategies": {name: strategy.summary for name, strategy in STRATEGIES.items()},
        "Presets": presets(),
        "Formats": {name: format.summary for name, format in FORMATS.items()},
    }
    for title, summaries in sections.items():
        echo(title)
        for name, summary in summaries.items():
            echo(f"  {name:<14}{summary}")


def _print(results: dict[str, Any], out: Path) -> None:
    from seqal.simulation.experiment import REPORT
    from seqal.simulation.summary import measure_name, score_table

    full = results["full"]
    echo(f"{measure_name(results)}\n{o.aligned(score_table(results))}")
    echo(f"All labels ({full['effort_s'] / 3600:.1f} modelled hours): {100 * full['f1']:.1f}")
    echo(f"Report: {out / REPORT}")
