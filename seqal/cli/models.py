"""Training and tagging."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.reading import Reader, reads
from seqal.files import refuse_overwrite


@reads
def train(
    read: Reader,
    source: Annotated[Path, Argument(metavar="DIR|FILE", help="A project, or a tagged file.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to write.")],
    config: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A preset or a TOML file.")
    ] = None,
    settings: o.Settings = None,
    force: o.Force = False,
) -> None:
    """Train a model on a project's answers, or on a tagged file."""
    from seqal.models.saving import check_destination

    check_destination(out, force)
    changes = o.parse_settings(settings)
    with seqal.show_progress():
        if seqal.Project.exists(source):
            model = seqal.Project.open(source).train(config, changes)
        else:
            model = seqal.train(read(source), config or "default", changes)
    replace(model, language=read.lang or model.language).save(out, overwrite=force)
    echo(f"Saved the model in {out}.")


@reads
def tag(
    read: Reader,
    model: o.ModelFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="The file to read; - is standard input.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The file to write; by default, standard output.")
    ] = None,
    to: o.ToFormat = None,
    ray: o.Ray = None,
    force: o.Force = False,
) -> None:
    """Tag a file with a model."""
    from seqal.formats import PIPE

    out = out or PIPE
    refuse_overwrite(out, force or out == PIPE)
    with seqal.show_progress():
        words = seqal.tag_file(model, file, out, to=to, ray=ray, **vars(read))
    if out != PIPE:
        echo(f"Tagged {o.counted(words, 'word')} into {out}.")
