"""Making a project, looking at it, and taking its answers out."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.rounds import describe_receipt
from seqal.files import refuse_overwrite


def init(
    folder: o.ProjectFolder,
    pool: Annotated[list[Path], Option(metavar="FILE...", help="The text to label.")],
    more: Annotated[list[Path] | None, Argument(metavar="", hidden=True)] = None,
    labels: Annotated[str, Option(metavar="A,B", help="By default, those in the files.")] = "",
    labelled: o.Labelled = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="A tagged file to score on.")] = None,
    dev: o.Dev = None,
    scheme: Annotated[
        Literal["spans", "plain"] | None, Option(help="Entities, or one tag a word.")
    ] = None,
    warm_start: o.WarmStart = None,
    label_map: o.LabelMap = "",
    config: o.Preset = "default",
    settings: o.Settings = None,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    lang: o.Lang = None,
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Make a project from a pool of text.

    Tags in the pool give label names and nothing else.
    """
    read = o.Reader(format, encoding, lang, word_column, tag_column)
    read_tagged = replace(read, format=None if format == "text" else format)
    with seqal.show_progress():
        project = seqal.Project.create(
            folder,
            [read(path) for path in (*pool, *(more or ()))],
            o.comma_separated(labels),
            labelled=read_tagged.optional(labelled),
            test=read_tagged.optional(test),
            dev=read_tagged.optional(dev),
            scheme=scheme,
            warm_start=warm_start,
            label_map=o.parse_label_map(label_map),
            config=config,
            settings=o.parse_settings(settings),
        )
    echo(f"Made {folder}: {_size(project)}.")
    if project.tagset.labels:
        echo(f"Labels: {', '.join(project.tagset.labels)}")
    else:
        echo(f"It has no labels yet. Add each with: seqal labels add {folder} NAME")
    echo(f"Next: seqal query {folder} --budget 10min --out batch.conll")


def add(
    folder: o.ProjectFolder,
    files: Annotated[list[Path] | None, Argument(metavar="FILE...", help="More text.")] = None,
    labelled: o.Labelled = None,
    annotator: o.Annotator = None,
    format: o.InFormat = None,
    encoding: o.Encoding = "utf-8",
    lang: o.Lang = None,
    word_column: o.WordColumn = None,
    tag_column: o.TagColumn = None,
) -> None:
    """Add text to the pool, or import a tagged file."""
    if not files and not labelled:
        raise BadParameter("name a file to add, or one to import with --labelled")
    project = seqal.Project.open(folder)
    read = o.Reader(format, encoding, lang, word_column, tag_column)
    texts = map(read, files or ())
    tagged = read.optional(labelled)
    receipt = project.add(*texts, labelled=tagged, annotator=annotator)
    if labelled:
        echo(describe_receipt(receipt))
    echo(f"The pool has {_size(project)}.")


def encode(folder: o.ProjectFolder) -> None:
    """Encode the whole pool now, so that no round waits for it."""
    project = seqal.Project.open(folder)
    with seqal.show_progress():
        project.encode()
    echo(f"Encoded {_size(project)}.")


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


def export(
    folder: o.ProjectFolder,
    out: o.OutFile,
    whole_pool: Annotated[bool, Option("--all", help="Unanswered sentences too.")] = False,
    format: o.OutFormat = None,
    force: o.Force = False,
) -> None:
    """Write people's answers, with ? for unknown."""
    refuse_overwrite(out, force)
    answers = seqal.Project.open(folder).export(whole_pool=whole_pool)
    seqal.write(answers, out, format=format)
    echo(f"Wrote {out}.")


def _size(project: "seqal.Project") -> str:
    pool = project.pool
    return f"{o.counted(len(pool), 'sentence')}, {o.counted(len(pool.words), 'word')}"
