"""Disputes, the log, and taking answers back."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

import seqal
from seqal.cli import options as o
from seqal.cli.rounds import BatchFormat, next_step

if TYPE_CHECKING:
    from seqal.store.events import Answer

OfQuestion = Annotated[str | None, Option(metavar="ID", help="Only this question's.")]
OfPerson = Annotated[str | None, Option(metavar="NAME", help="Only this person's.")]


def disputes(
    folder: o.ProjectFolder,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a batch whose answers are rulings.")
    ] = None,
    annotator: Annotated[str | None, Option(metavar="NAME", help="Who rules.")] = None,
    format: BatchFormat = None,
) -> None:
    """List the places where people differ, or write them out to be ruled on."""
    from seqal.formats.batches.showing import one_line, remarks

    project = seqal.Project.open(folder)
    if out:
        questions = seqal.write_disputes(project, out, annotator, format=format)
        echo(f"Wrote {o.counted(len(questions), 'dispute')} to {out}.")
        if questions:
            echo(next_step(project, out, format, "Give the right answer to each"))
        return
    found = project.disputes()
    for one in found:
        words = " ".join(map(one_line, one.tokens[one.start : one.end]))
        asked = f"Is [{words}] in one {one.node}?" if one.node else words
        echo("\n  ".join([f"Sentence {one.sentence}: {asked}", *remarks(one)]))
    echo(f"Waiting for a ruling: {len(found):,}.")
    if found:
        echo(f"Rule in the page, or run: seqal disputes {folder} --out disputes.conll", err=True)


def undo(folder: o.ProjectFolder, question: OfQuestion = None, annotator: OfPerson = None) -> None:
    """Take back the latest import, or one question's latest answer."""
    undone = seqal.Project.open(folder).undo(question, annotator)
    _show("Took back", undone)
    echo(f"If that was a mistake, run: seqal redo {folder}", err=True)


def redo(folder: o.ProjectFolder, question: OfQuestion = None, annotator: OfPerson = None) -> None:
    """Put back what the latest undo took back."""
    _show("Put back", seqal.Project.open(folder).redo(question, annotator))


def _show(done: str, answers: list[Answer]) -> None:
    from seqal.store.journal import describe_answers

    echo("\n  ".join([f"{done} {o.counted(len(answers), 'answer')}.", *describe_answers(answers)]))


def log(folder: o.ProjectFolder, as_json: o.AsJson = False) -> None:
    """Show who did what, when, and by which route."""
    from seqal.store.journal import local_time

    entries = seqal.Project.open(folder).log()
    if as_json:
        echo(json.dumps([vars(entry) for entry in entries], indent=2))
        return
    rows = [(local_time(one.at), one.who or "-", one.route or "-", one.what) for one in entries]
    who, route = (max(len(row[column]) for row in rows) for column in (1, 2))
    echo("\n".join(f"{row[0]}  {row[1]:<{who}}  {row[2]:<{route}}  {row[3]}" for row in rows))
