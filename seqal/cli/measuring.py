"""How far a project has come, and how good a model is."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.files import refuse_overwrite

if TYPE_CHECKING:
    from seqal.metrics import Scores

_CURVE_POINTS = 6


def status(
    folder: o.ProjectFolder,
    update: Annotated[
        bool, Option("--update", help="First retrain on the latest answers.")
    ] = False,
    as_json: o.AsJson = False,
) -> None:
    """Show what has been answered, the estimated F1, and whether to go on."""
    now = seqal.Project.open(folder).status(update=update)
    if as_json:
        echo(json.dumps(now.to_dict(), indent=2))
        return
    counts = ", ".join(f"{name} {count:,}" for name, count in now.labels.items())
    lines = now.summary() | {"Labels": counts or "none"}
    if len(now.curve) > 1:
        shown = now.curve[:: -(1 + (len(now.curve) - 1) // _CURVE_POINTS)][::-1]
        lines["Curve"] = "; ".join(f"{100 * p.f1:.1f} at {p.effort_s / 60:,.0f} min" for p in shown)
    lines["Advice"] = now.advice.text
    echo("\n".join(f"{name:<11}{line}" for name, line in lines.items()))
    scored = now.estimate.words_labelled if now.estimate else 0
    if not update and scored != now.words_labelled - now.holdout_words_labelled:
        echo("To score the model for the latest answers, add --update.", err=True)


def report(
    folder: o.ProjectFolder,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, DIR/report.html.")] = None,
    force: o.Force = False,
) -> None:
    """Draw a project's learning curve, with the advice and the counts."""
    if out:
        refuse_overwrite(out, force)
    with seqal.show_progress():
        seqal.write_report(seqal.Project.open(folder), out or folder / "report.html")
    echo(f"Report: {out or folder / 'report.html'}")


def holdout(
    folder: o.ProjectFolder,
    size: Annotated[str, Option(metavar="B", help="As a budget: 2000w, 5% or 30min.")],
) -> None:
    """Keep whole documents from all training, to label blind and score on."""
    words = seqal.Project.open(folder).hold_out(size)
    echo(f"Held out {o.counted(words, 'word')}.")
    echo(f"Next: seqal query {folder} --strategy holdout --budget 20min --out blind.conll")


@reads
def evaluate(
    read: Reader,
    model: Annotated[Path, Argument(metavar="MODEL|DIR", help="A model, or a project.")],
    file: Annotated[
        Path | None, Argument(metavar="[FILE|DIR]", help="A tagged file, or a project.")
    ] = None,
    holdout: Annotated[
        bool, Option("--holdout", help="Use a project's held-out documents.")
    ] = False,
    as_json: o.AsJson = False,
) -> None:
    """Score a model on a file, or on a project's test set, held-out documents or audit."""
    on_project = file is not None and seqal.Project.exists(file)
    truth = None if on_project else read.optional(file)
    if holdout and truth is not None:
        raise BadParameter("--holdout scores on a project; leave out the file")
    with seqal.show_progress():
        if not seqal.Project.exists(model) and not on_project:
            if truth is None:
                raise BadParameter("name the tagged file or the project to score the model on")
            scores = seqal.load(model).evaluate(truth)
        else:
            project, other = seqal.Project.open(file if file and on_project else model), None
            if on_project and project.path.resolve() != model.resolve():
                is_project = seqal.Project.exists(model)
                other = seqal.Project.open(model) if is_project else seqal.load(model)
            scores = project.evaluate_holdout(other) if holdout else project.evaluate(truth, other)
    echo(json.dumps(scores.to_dict(), indent=2) if as_json else _score_table(scores))


def _score_table(scores: Scores) -> str:
    rows = [["label", "precision", "recall", "F1", "90% interval", "support"]]
    for name, one in (*scores.labels.items(), ("all", scores)):
        figures = [f"{100 * x:.1f}" for x in (one.precision, one.recall, one.f1, *one.interval)]
        rows.append([name, *figures[:3], " to ".join(figures[3:]), f"{one.support:,}"])
    lines = [o.aligned(rows), f"Mode: {scores.mode}. Word accuracy: {100 * scores.accuracy:.1f}."]
    if omitted := str(scores.omitted):
        lines.append(f"Not scored: {omitted}.")
    return "\n".join(lines)
