"""How far a project has come, and how good a model is."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads

if TYPE_CHECKING:
    from seqal.metrics import Scores


def status(folder: o.ProjectFolder, as_json: o.AsJson = False) -> None:
    """Show what has been asked and answered."""
    now = seqal.Project.open(folder).status()
    if as_json:
        echo(json.dumps(now.to_dict(), indent=2))
        return
    share = now.words_labelled / now.words
    lines = {
        "Pool": f"{o.counted(now.sentences, 'sentence')}, {o.counted(now.words, 'word')}",
        "Labelled": f"{o.counted(now.words_labelled, 'word')} ({share:.1%})",
        "Questions": f"{now.questions_asked:,} in {o.counted(now.rounds, 'round')}: "
        f"{now.questions_answered:,} answered, {now.questions_waiting:,} waiting",
        "Effort": f"{now.effort_s / 60:,.0f} modelled minutes",
        "Labels": ", ".join(f"{name} {count:,}" for name, count in now.labels.items()) or "none",
        "Model": now.model,
    }
    if now.test_scores:
        points = (f"{100 * p['f1']:.1f} at {p['words_labelled']:,} words" for p in now.test_scores)
        lines["Test F1"] = "; ".join(points)
    echo("\n".join(f"{name:<11}{line}" for name, line in lines.items()))


@reads
def evaluate(
    read: Reader,
    model: Annotated[Path, Argument(metavar="MODEL|DIR", help="A model, or a project.")],
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="By default, the project's test set.")
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Score a model against a tagged file."""
    truth = read.optional(file)
    with seqal.show_progress():
        if seqal.Project.exists(model):
            scores = seqal.Project.open(model).evaluate(truth)
        elif truth is None:
            raise BadParameter("name the tagged file to score the model on")
        else:
            scores = seqal.load(model).evaluate(truth)
    echo(json.dumps(scores.to_dict(), indent=2) if as_json else _score_table(scores))


def _score_table(scores: "Scores") -> str:
    rows = [
        [name, *(f"{100 * x:.1f}" for x in (one.precision, one.recall, one.f1)), f"{one.support:,}"]
        for name, one in (*scores.labels.items(), ("all", scores))
    ]
    table = o.aligned([["label", "precision", "recall", "F1", "support"], *rows])
    return f"{table}\nMode: {scores.mode}. Word accuracy: {100 * scores.accuracy:.1f}."
