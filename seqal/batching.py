"""Rounds through files: a batch goes out, and comes back answered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from seqal.answering import Receipt
from seqal.errors import Fault, InputError, ProjectError, SeqalError
from seqal.files import StrPath, is_occupied
from seqal.formats import batches
from seqal.formats.batches.showing import Finder, Shown
from seqal.formats.reading import Reading, tell
from seqal.project import Project
from seqal.questions import Question, Reply
from seqal.store.events import storable


def write_batch(
    project: Project,
    path: StrPath,
    budget: str | None,
    strategy: object = "auto",
    annotator: str | None = None,
    *,
    format: str | None = None,
    labelers: Sequence[object] = (),
) -> list[Question]:
    """Ask new questions, or with no budget recall the waiting ones, and write them to a file.

    Only a batch of this project with nothing left to import is ever replaced.
    """
    if budget is not None:
        ask = partial(project.ask, budget, strategy, annotator, labelers=labelers)
        return write_asked(project, path, ask, format=format)
    recall = partial(project.recall_to, storable(Path(path).name), annotator)
    return write_asked(project, path, recall, format=format, are_new=False)


def write_review(
    project: Project,
    path: StrPath,
    budget: str = "50q",
    annotator: str | None = None,
    *,
    format: str | None = None,
) -> list[Question]:
    """Write the answers that a model disputes, as a batch to answer again."""
    return write_asked(project, path, lambda: project.review(budget, annotator), format=format)


def write_disputes(
    project: Project, path: StrPath, annotator: str | None = None, *, format: str | None = None
) -> list[Question]:
    """Write what waits for a ruling, as a batch whose answers are rulings."""
    return write_asked(project, path, lambda: project.ask_disputes(annotator), format=format)


def read_batch(
    project: Project,
    path: StrPath,
    annotator: str | None = None,
    *,
    accept_suggestions: bool = False,
    encoding: str = "utf-8",
    force: bool = False,
) -> Receipt:
    """Import what is new in a batch or, if anything in it is at fault, nothing.

    A file that goes back to an answer that was since corrected is taken only with `force`.
    """
    reading = Reading(Path(path), encoding=encoding).of(Path(path))
    replies = _replies(project, reading, accept_suggestions)
    receipt = project.answer_all(
        replies, annotator, accept_suggestions=accept_suggestions, force=force
    )
    tell(reading.notes.lines(reading.path))
    return receipt


def finder(project: Project) -> Finder:
    def find(question: str) -> Shown:
        return Shown.of(project.question(question), project.pool)

    return find


def _replies(project: Project, reading: Reading, accept: bool = False) -> list[Reply | Fault]:
    found = batches.read_batch(reading, finder(project), project.tagset.scheme, accept)
    file = storable(reading.path.name)
    return [
        one if isinstance(one, Fault) else replace(one, file=file, route="batch") for one in found
    ]


def write_asked(
    project: Project,
    path: StrPath,
    ask: Callable[[], list[Question]],
    *,
    format: str | None = None,
    are_new: bool = True,
) -> list[Question]:
    """Write what `ask` gives. If it cannot be written, new questions are released."""
    path = Path(path)
    format = batches.batch_format(path, format)
    _refuse_to_lose_work(project, path)
    questions = ask()
    try:
        _refuse_to_lose_work(project, path)  # Someone may have saved it during the round.
        pool = project.pool
        shown = [Shown.of(question, pool) for question in questions]
        batches.write_batch(shown, path, format, project.tagset)
    except OSError, SeqalError:
        if are_new:
            project.release(questions)
        raise
    return questions


def _refuse_to_lose_work(project: Project, path: Path) -> None:
    if path.is_dir():
        raise ProjectError(f"{path} is a folder; name a file for the batch")
    if not is_occupied(path):
        return
    try:
        replies = _replies(project, Reading(path).of(path))
        # They may have been imported under a name other than the one that the tool gives.
        is_imported = project.holds(replies) or project.holds(
            replace(one, annotator=None) if isinstance(one, Reply) else one for one in replies
        )
    except InputError:
        raise ProjectError(
            f"{path} already exists, and may hold work that is not in the project; "
            "import it with `seqal answer`, or choose another name"
        ) from None
    if not is_imported:
        raise ProjectError(
            f"{path} has answers or reviewed questions that are not yet imported, or were undone; "
            f"run `seqal answer {project.path} {path}` first, or choose another name"
        )
