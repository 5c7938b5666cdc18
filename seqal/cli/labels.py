"""Changing a project's labels midway."""

from typing import Annotated

from typer import Argument, Typer, echo

import seqal
from seqal.cli.options import ProjectFolder

app = Typer(help="Add, rename, merge or remove a label.", no_args_is_help=True)

Label = Annotated[str, Argument(metavar="LABEL")]


@app.command()
def add(folder: ProjectFolder, label: Label) -> None:
    """Add a label. The likeliest earlier answers are offered for a second look."""
    project = seqal.Project.open(folder)
    project.add_label(label)
    echo(f"Added {label}.")
    if project.status().words_labelled:
        echo(
            "The next batches will offer earlier answers that may hold it. For those alone, run: "
            f"seqal query {folder} --strategy second-look --budget 5min --out look.conll"
        )


@app.command()
def rename(
    folder: ProjectFolder, label: Label, new_name: Annotated[str, Argument(metavar="NEW")]
) -> None:
    """Rename a label. Open batches that use the old name still import."""
    seqal.Project.open(folder).rename_label(label, new_name)
    echo(f"Renamed {label} to {new_name}.")


@app.command()
def merge(
    folder: ProjectFolder, label: Label, into: Annotated[str, Argument(metavar="INTO")]
) -> None:
    """Count a label's answers as another's. Adding it again parts them."""
    seqal.Project.open(folder).merge_label(label, into)
    echo(f"Merged {label} into {into}.")


@app.command()
def remove(folder: ProjectFolder, label: Label) -> None:
    """Remove a label; its entities count as O. Adding it again brings them back."""
    seqal.Project.open(folder).remove_label(label)
    echo(f"Removed {label}. Its answers are kept, and `seqal labels add` brings them back.")
