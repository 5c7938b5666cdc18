"""Training, tagging and scoring, and converting the files that they use."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, echo

import seqal
from seqal.cli import options as o
from seqal.files import refuse_overwrite

if TYPE_CHECKING:
    from seqal.metrics import Scores

InFile = Annotated[Path, Argument(metavar="FILE", help="The file to read.")]


def train(
    source: Annotated[Path, Argument(metavar="DIR|FILE", help="A project, or a tagged file.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to write.")],
    config: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A preset or a TOML file.")
    ] = None,
    settings: o.Settings = None,
    force: o.Force = False,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Train a model on a project's answers, or on a tagged file."""
    from seqal.models.saving import check_destination

    check_destination(out, force)
    changes = o.parse_settings(settings)
    with seqal.show_progress():
        if seqal.Project.exists(source):
            model = seqal.Project.open(source).train(config, changes)
        else:
            tagged = o.Reader(format, encoding, None, word_column, tag_column)(source)
            model = seqal.train(tagged, config or "default", changes)
    model.save(out, overwrite=force)
    echo(f"Saved the model in {out}.")


def tag(
    model: o.ModelFolder,
    file: InFile,
    out: o.OutFile,
    to: o.ToFormat = None,
    force: o.Force = False,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    lang: o.Lang = None,
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Tag a file with a model."""
    from seqal.formats.writer import format_to_write

    refuse_overwrite(out, force)
    format_to_write(out, to)
    corpus = o.Reader(format, encoding, lang, word_column, tag_column)(file).corpus
    with seqal.show_progress():
        tagged = seqal.load(model).tag_corpus(corpus)
    seqal.write(tagged, out, format=to)
    echo(f"Tagged {o.counted(len(corpus.words), 'word')} into {out}.")


def evaluate(
    model: Annotated[Path, Argument(metavar="MODEL|DIR", help="A model, or a project.")],
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="By default, the project's test set.")
    ] = None,
    as_json: o.AsJson = False,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Score a model against a tagged file."""
    truth = o.Reader(format, encoding, None, word_column, tag_column).optional(file)
    with seqal.show_progress():
        if seqal.Project.exists(model):
            scores = seqal.Project.open(model).evaluate(truth)
        elif truth is None:
            raise BadParameter("name the tagged file to score the model on")
        else:
            scores = seqal.load(model).evaluate(truth)
    echo(json.dumps(scores.to_dict(), indent=2) if as_json else _score_table(scores))


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="The file to read.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")],
    to: o.ToFormat = None,
    force: o.Force = False,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    lang: o.Lang = None,
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Write a file in another format."""
    refuse_overwrite(out, force)
    tagged = o.Reader(format, encoding, lang, word_column, tag_column)(source)
    seqal.write(tagged, out, format=to)
    echo(f"Wrote {out}.")


def _score_table(scores: "Scores") -> str:
    rows = [
        [name, *(f"{100 * x:.1f}" for x in (one.precision, one.recall, one.f1)), f"{one.support:,}"]
        for name, one in (*scores.labels.items(), ("all", scores))
    ]
    table = o.aligned([["label", "precision", "recall", "F1", "support"], *rows])
    return f"{table}\nMode: {scores.mode}. Word accuracy: {100 * scores.accuracy:.1f}."
