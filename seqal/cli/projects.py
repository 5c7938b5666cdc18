"""Making a project, and adding to it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.cli.rounds import show_receipt


@reads
def init(
    read: Reader,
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
) -> None:
    """Make a project from a pool of text.

    Tags in the pool give label names and nothing else.
    """
    read_tagged = replace(read, format=None if read.format == "text" else read.format)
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
    if warm_start:
        from seqal.models.sources import Source

        source = Source.find(warm_start, o.parse_label_map(label_map), project.config, project.pool)
        echo(o.describe_label_map(source.mapping(project.tagset), project.tagset.labels))
    echo(f"Next: seqal query {folder} --budget 10min --out batch.conll")


@reads
def add(
    read: Reader,
    folder: o.ProjectFolder,
    files: Annotated[list[Path] | None, Argument(metavar="FILE...", help="More text.")] = None,
    labelled: o.Labelled = None,
    annotator: o.Annotator = None,
    force: o.ForceImport = False,
) -> None:
    """Add text to the pool, or import a tagged file."""
    if not files and not labelled:
        raise BadParameter("name a file to add, or one to import with --labelled")
    project = seqal.Project.open(folder)
    read = replace(read, lang=read.lang or project.split_by)
    texts = map(read, files or ())
    tagged = read.optional(labelled)
    receipt = project.add(*texts, labelled=tagged, annotator=annotator, force=force)
    if labelled:
        show_receipt(receipt, folder)
    echo(f"The pool has {_size(project)}.")


def encode(folder: o.ProjectFolder, ray: o.Ray = None) -> None:
    """Encode the whole pool now, so that no round waits for it."""
    project = seqal.Project.open(folder)
    with seqal.show_progress():
        words = project.encode(ray=ray)
    if words == len(project.pool.words):
        echo(f"Encoded {_size(project)}.")
        return
    echo(
        f"Encoded {words:,} of {o.counted(len(project.pool.words), 'word')}, and stopped: the "
        f"cache is limited to {project.config.cache.max_gb:g} GB. Rounds use these words first, "
        f"and encode others as they reach them. For more, run: seqal set {folder} cache.max_gb=N"
    )


def configure(
    folder: o.ProjectFolder,
    settings: Annotated[list[str], Argument(metavar="KEY=VALUE...", help="As for --set.")],
) -> None:
    """Change settings that do not bear on the model, such as stopping.target_f1."""
    seqal.Project.open(folder).configure(o.parse_settings(settings))
    echo(f"Changed {o.counted(len(settings), 'setting')}.")


def _size(project: seqal.Project) -> str:
    pool = project.pool
    return f"{o.counted(len(pool), 'sentence')}, {o.counted(len(pool.words), 'word')}"
