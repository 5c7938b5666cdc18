"""Making one answer of many."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.files import refuse_overwrite

if TYPE_CHECKING:
    from seqal.annotators.crowd import Reliability

_SCORES = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"}


def aggregate(
    source: Annotated[
        Path,
        Argument(metavar="FILE|DIR", help="The word, then a column for each worker; or a project."),
    ],
    out: o.OutFile,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="bootstrap (the default for a file), sequence, dawid-skene or majority.",
        ),
    ] = None,
    config: o.Preset = "default",
    settings: o.Settings = None,
    format: Annotated[
        str | None, Option("--format", metavar="NAME", help="The input's tags: spans, io or plain.")
    ] = None,
    encoding: o.Encoding = "utf-8",
    to: o.ToFormat = None,
    force: o.Force = False,
    as_json: o.AsJson = False,
) -> None:
    """Combine many workers' tags into one, and show how reliable each worker is."""
    from seqal.annotators.crowd import aggregate_file
    from seqal.formats import PIPE
    from seqal.formats.writer import format_to_write

    refuse_overwrite(out, force or out == PIPE)
    format_to_write(out, to, "--to")
    with seqal.show_progress():
        changes = o.parse_settings(settings)
        if seqal.Project.exists(source):
            found = seqal.Project.open(source).aggregate(method)
        else:
            found = aggregate_file(
                source, method, config, changes, format=format, encoding=encoding
            )
    seqal.write(found.to_tagged(), out, format=to)
    if as_json:
        annotators = [vars(one) for one in found.reliability]
        report = json.dumps({"words": len(found.words), "annotators": annotators}, indent=2)
    else:
        done = f"Aggregated {o.counted(len(found.words), 'word')} into {out}."
        report = f"{reliability_table(found.reliability)}\n{done}"
    echo(report, err=out == PIPE)


def reliability_table(table: list[Reliability]) -> str:
    """Scores that nobody has are left out."""
    shown = [name for name in _SCORES if any(vars(one)[name] is not None for one in table)]
    rows = [["annotator", "words", "compared", *(_SCORES[name] for name in shown)]]
    for one in table:
        scores = (vars(one)[name] for name in shown)
        cells = ("-" if value is None else f"{100 * value:.1f}" for value in scores)
        rows.append([one.annotator, f"{one.words:,}", f"{one.compared:,}", *cells])
    return o.aligned(rows)
