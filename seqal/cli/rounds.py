"""Asking and answering."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, BadParameter, FileBinaryRead, Option, echo

import seqal
from seqal.cli import options as o
from seqal.errors import listed

if TYPE_CHECKING:
    from seqal.answering import Receipt

_STANDARD_INPUT = cast(FileBinaryRead, "-")

Batch = Annotated[
    Path,
    Option(metavar="FILE", help="The batch: .jsonl, .conll, .xlsx, or .json for Label Studio."),
]
BatchFormat = Annotated[
    str | None,
    Option(
        "--format", metavar="NAME", help="jsonl, conll, xlsx, label-studio, prodigy or doccano."
    ),
]


def query(
    folder: o.ProjectFolder,
    out: Batch,
    budget: Annotated[str | None, Option(metavar="B", help="500w, 2%, 50q, 20min or 2h.")] = None,
    strategy: Annotated[str, Option(metavar="NAME", help="See `seqal list`.")] = "auto",
    annotator: o.Annotator = None,
    recall: Annotated[
        bool, Option("--recall", help="Write the open and skipped questions, not new ones.")
    ] = False,
    labelers: o.Labelers = None,
    format: BatchFormat = None,
) -> None:
    """Retrain if there are new answers, and write a batch of questions."""
    if recall == (budget is not None):
        raise BadParameter("give either --budget, as in --budget 20min, or --recall")
    project = seqal.Project.open(folder)
    earlier = project.count_waiting()
    with seqal.show_progress():
        questions = seqal.write_batch(
            project, out, budget, strategy, annotator, format=format, labelers=labelers or ()
        )
    words = sum(question.end - question.start for question in questions)
    echo(f"Wrote {o.counted(len(questions), 'question')} ({o.counted(words, 'word')}) to {out}.")
    if questions:
        echo(next_step(project, out, format, "Fill it in"))
    elif not recall:
        echo("Nothing is left to ask that fits this budget.", err=True)
    if earlier and not recall:
        echo(
            f"Still waiting from before: {o.counted(earlier, 'question')}. `seqal query --recall` "
            "writes them again, and `seqal release` frees their words.",
            err=True,
        )
    if (advice := project.advice()).rules:
        echo(advice.text, err=True)


def review(
    folder: o.ProjectFolder,
    out: Annotated[Path, Option(metavar="FILE", help="The batch.")] = Path("review.conll"),
    budget: Annotated[str, Option(metavar="B", help="As for query.")] = "50q",
    annotator: o.Annotator = None,
    format: BatchFormat = None,
) -> None:
    """Write the answers that a model disputes, likeliest mistakes first."""
    project = seqal.Project.open(folder)
    with seqal.show_progress():
        questions = seqal.write_review(project, out, budget, annotator, format=format)
    echo(f"Wrote {o.counted(len(questions), 'disputed answer')} to {out}.")
    if questions:
        echo(next_step(project, out, format, "Answer each again"))


def find(
    folder: o.ProjectFolder,
    label: Annotated[str | None, Option(metavar="X", help="The label to find examples of.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Only sentences with this.")] = None,
    like: Annotated[
        str | None,
        Option(metavar="WORDS", help="An example: a phrase, or a sentence with it in [ ]."),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The batch.")] = Path("found.conll"),
    budget: Annotated[str, Option(metavar="B", help="As for query.")] = "20q",
    annotator: o.Annotator = None,
    format: BatchFormat = None,
) -> None:
    """Write a batch of the likeliest examples of a rare label."""
    from seqal.batching import write_asked

    project = seqal.Project.open(folder)
    ask = partial(project.find, label, text=text, like=like, budget=budget, annotator=annotator)
    with seqal.show_progress():
        questions = write_asked(project, out, ask, format=format)
    echo(f"Wrote {o.counted(len(questions), 'question')} to {out}.")
    if questions:
        echo(next_step(project, out, format, "Fill it in"))


def stream(
    folder: o.ProjectFolder,
    file: Annotated[
        FileBinaryRead, Argument(metavar="[FILE]", help="Text, a line at a time.")
    ] = _STANDARD_INPUT,
    strategy: Annotated[str, Option(metavar="NAME", help="The score.")] = "mnlp",
    share: Annotated[
        float | None, Option(metavar="X", help="The share to ask, from 0 to 1.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop at this many questions.")
    ] = None,
    annotator: o.Annotator = None,
    encoding: o.Encoding = "utf-8",
    lang: Annotated[str | None, Option(metavar="CODE", help="The spaCy tokenizer to use.")] = None,
) -> None:
    """Ask or drop each sentence of an endless input, and print a .jsonl batch."""
    from seqal.formats.arriving import arriving_text
    from seqal.formats.batches import json_line

    project = seqal.Project.open(folder)
    texts = arriving_text(file, encoding, lang or project.split_by)
    questions = project.stream(texts, strategy, annotator, share=share)
    for question in islice(questions, limit):
        echo(json_line(question).encode(), nl=False)


def answer(
    folder: o.ProjectFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="A batch or a tool's export of it.")],
    annotator: o.Annotator = None,
    accept_suggestions: Annotated[
        bool,
        Option(
            "--accept-suggestions",
            help="Take the suggestions of reviewed questions, and all that doccano exported.",
        ),
    ] = False,
    encoding: o.Encoding = "utf-8",
    force: o.ForceImport = False,
) -> None:
    """Import a batch's new and changed answers: all of them, or none."""
    project = seqal.Project.open(folder)
    receipt = seqal.read_batch(
        project,
        file,
        annotator,
        accept_suggestions=accept_suggestions,
        encoding=encoding,
        force=force,
    )
    show_receipt(receipt, folder)
    if receipt.unaccepted:
        echo(
            f"Marked as reviewed: {o.counted(receipt.unaccepted, 'question')}. To take their "
            "suggestions, run this again with --accept-suggestions.",
            err=True,
        )
    elif accept_suggestions and receipt.unanswered:
        echo(
            'Suggestions are taken only where a question is marked: "reviewed": true in .jsonl, '
            "# reviewed = yes in .conll, yes under accept in a sheet, or submitted in a tool.",
            err=True,
        )


def release(
    folder: o.ProjectFolder,
    questions: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="By default, all that are waiting.")
    ] = None,
) -> None:
    """Free the words of unanswered questions, so that they can be asked again."""
    freed = seqal.Project.open(folder).release(questions or None)
    echo(f"Released {o.counted(freed, 'question')}.")


def next_step(project: seqal.Project, batch: Path, format: str | None, by_hand: str) -> str:
    from seqal.formats.batches import batch_format, label_studio

    labels = ",".join(project.tagset.labels)
    in_tool = {
        "label-studio": "Import it into a Label Studio project whose labeling config is "
        f"{label_studio.config_path(batch)}, and export the answers as JSON",
        "prodigy": f"Run `prodigy ner.manual DATASET blank:xx {batch} --label {labels}`, "
        "and export the answers with `prodigy db-out`",
        "doccano": f"Import it as JSONL into a doccano project with the labels {labels}, "
        "and export the answers",
    }.get(batch_format(batch, format))
    return (
        f"{in_tool or by_hand}, then run: "
        f"seqal answer {project.path} {'EXPORT' if in_tool else batch}"
    )


def show_receipt(receipt: Receipt, folder: Path) -> None:
    from seqal.questions import DEFAULT_ANNOTATOR

    others = {
        "corrected": receipt.corrected,
        "already imported": receipt.unchanged,
        "not answered": receipt.unanswered,
    }
    rest = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    echo(f"Saved {o.counted(receipt.new, 'new answer')}{rest}.")
    if set(receipt.annotators) - {DEFAULT_ANNOTATOR}:
        echo(f"Answered by: {listed(receipt.annotators)}.")
    if receipt.disputed:
        echo(
            f"Another person differs on {o.counted(receipt.disputed, 'answer')}. "
            f"To see where, run: seqal disputes {folder}",
            err=True,
        )
    if receipt.overruled:
        echo(
            f"A ruling stands against {o.counted(receipt.overruled, 'answer')}. "
            "To rule again, find the sentence in the page.",
            err=True,
        )
