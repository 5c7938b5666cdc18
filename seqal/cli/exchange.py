"""Taking answers and models out, and changing a file's format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.files import refuse_overwrite


def export(
    folder: Annotated[
        Path,
        Argument(metavar="DIR", help="A project or, for --spacy and --transformers, a model too."),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the answers here; - is standard output.")
    ] = None,
    whole_pool: Annotated[bool, Option("--all", help="Unanswered sentences too.")] = False,
    holdout: Annotated[bool, Option("--holdout", help="Only the held-out documents.")] = False,
    machine: Annotated[bool, Option("--machine", help="Machines' labels too.")] = False,
    format: o.OutFormat = None,
    spacy: Annotated[
        Path | None, Option(metavar="OUT", help="Write the model here, as a spaCy pipeline.")
    ] = None,
    transformers: Annotated[
        Path | None, Option(metavar="OUT", help="Write a fine-tuned model here, for transformers.")
    ] = None,
    lang: Annotated[
        str | None, Option(metavar="CODE", help="The spaCy pipeline's language and tokenizer.")
    ] = None,
    force: o.Force = False,
) -> None:
    """Write people's answers, with ? for unknown, or the model for spaCy or transformers."""
    if [out, spacy, transformers].count(None) != 2:
        raise BadParameter("give one of --out FILE, --spacy OUT and --transformers OUT")
    if lang and not spacy:
        raise BadParameter("--lang is for --spacy; leave it out")
    if not out and (whole_pool or holdout or format):
        raise BadParameter("--all, --holdout and --format are for --out; leave them out")
    if out:
        with _writing(out, force):
            project = seqal.Project.open(folder)
            answers = project.export(whole_pool=whole_pool, holdout=holdout, machine=machine)
            seqal.write(answers, out, format=format)
        return
    from seqal.integrations.exporting import export_spacy, export_transformers

    with seqal.show_progress():
        if spacy:
            export_spacy(folder, spacy, lang=lang, overwrite=force)
        elif transformers:
            export_transformers(folder, transformers, overwrite=force)
    echo(f"Wrote {spacy or transformers}.")


@reads
def convert(
    read: Reader,
    source: Annotated[Path, Argument(metavar="IN", help="The file to read, or - for a pipe.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write, or - for a pipe.")],
    to: o.ToFormat = None,
    force: o.Force = False,
) -> None:
    """Write a file in another format."""
    with _writing(out, force):
        seqal.convert(source, out, to=to, **vars(read))


@contextmanager
def _writing(out: Path, force: bool) -> Iterator[None]:
    from seqal.formats import PIPE

    refuse_overwrite(out, force or out == PIPE)
    yield
    if out != PIPE:
        echo(f"Wrote {out}.")
