"""Labels from machines."""

from typing import Annotated

from typer import Argument, Option, echo

import seqal
from seqal.cli import options as o


def label(
    folder: o.ProjectFolder,
    labeler: Annotated[
        str,
        Option(
            metavar="SPEC", help="gazetteer:FILE, patterns:FILE, model:DIR, FILE.py:NAME or llm."
        ),
    ],
    budget: Annotated[str, Option(metavar="B", help="As for query.")],
    strategy: Annotated[str, Option(metavar="NAME", help="See `seqal list`.")] = "auto",
) -> None:
    """Have a machine answer a round. Its labels weigh less than people's, and are kept apart."""
    with seqal.show_progress():
        record = seqal.Project.open(folder).label_with(labeler, budget, strategy)
    echo(
        f"It answered {record.asked - record.abstained:,} of {o.counted(record.asked, 'question')}."
    )


def synthesize(
    folder: o.ProjectFolder,
    label: Annotated[str, Option(metavar="NAME", help="The label that they should have.")],
    count: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many to ask for.")] = 20,
) -> None:
    """Have the LLM write sentences for a rare label."""
    with seqal.show_progress():
        added = seqal.Project.open(folder).synthesize(label, count)
    echo(f"Added {o.counted(added, 'synthetic sentence')}.")


def forget(
    folder: o.ProjectFolder,
    labeler: Annotated[str, Argument(metavar="NAME", help="As `seqal status` shows it.")],
) -> None:
    """Stop using all that one machine has said."""
    seqal.Project.open(folder).forget(labeler)
    echo(f"The labels of {labeler} are no longer used.")
