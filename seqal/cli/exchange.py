"""Taking answers out, and changing a file's format."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.files import refuse_overwrite


def export(
    folder: o.ProjectFolder,
    out: o.OutFile,
    whole_pool: Annotated[bool, Option("--all", help="Unanswered sentences too.")] = False,
    holdout: Annotated[bool, Option("--holdout", help="Only the held-out documents.")] = False,
    format: o.OutFormat = None,
    force: o.Force = False,
) -> None:
    """Write people's answers, with ? for unknown."""
    refuse_overwrite(out, force)
    answers = seqal.Project.open(folder).export(whole_pool=whole_pool, holdout=holdout)
    seqal.write(answers, out, format=format)
    echo(f"Wrote {out}.")


@reads
def convert(
    read: Reader,
    source: Annotated[Path, Argument(metavar="IN", help="The file to read, or - for a pipe.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to write, or - for a pipe.")],
    to: o.ToFormat = None,
    force: o.Force = False,
) -> None:
    """Write a file in another format."""
    from seqal.formats import PIPE

    refuse_overwrite(out, force)
    tagged = read(source)
    seqal.write(tagged, out, format=to)
    if out != PIPE:
        echo(f"Wrote {out}.")
