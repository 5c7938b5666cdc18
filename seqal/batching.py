"""Rounds through files: a batch goes out, and comes back answered."""

from pathlib import Path

from seqal.answering import Receipt
from seqal.errors import InputError, ProjectError
from seqal.files import StrPath, is_occupied
from seqal.formats import batches
from seqal.project import Project
from seqal.questions import Question


def write_batch(
    project: Project,
    path: StrPath,
    budget: str | None,
    strategy: str = "auto",
    annotator: str | None = None,
    *,
    format: str | None = None,
) -> list[Question]:
    """Ask new questions, or with no budget recall the waiting ones, and write them to a file.

    Only a batch of this project with nothing left to import is ever replaced.
    """
    path = Path(path)
    format = batches.batch_format(path, format)
    _refuse_to_lose_work(project, path)
    if budget is None:
        questions = [one for one in project.recall() if annotator in (None, one.annotator)]
    else:
        questions = project.ask(budget, strategy, annotator)
    try:
        _refuse_to_lose_work(project, path)  # Someone may have saved it during the round.
        batches.write_batch(questions, path, format, project.tagset.tags)
    except (OSError, ProjectError):
        if budget is not None:
            project.release(questions)
        raise
    if budget is None:
        project.note_recalled(questions, str(path.resolve()))
    return questions


def read_batch(
    project: Project,
    path: StrPath,
    annotator: str | None = None,
    *,
    accept_suggestions: bool = False,
    encoding: str = "utf-8",
) -> Receipt:
    """Import what is new in a batch or, if anything in it is at fault, nothing."""
    replies = batches.read_batch(Path(path), encoding)
    return project.answer_all(replies, annotator, accept_suggestions=accept_suggestions)


def _refuse_to_lose_work(project: Project, path: Path) -> None:
    if path.is_dir():
        raise ProjectError(f"{path} is a folder; name a file for the batch")
    if not is_occupied(path):
        return
    try:
        is_imported = project.holds(batches.read_batch(path))
    except InputError:
        raise ProjectError(
            f"{path} already exists, and may hold work that is not in the project; "
            "import it with `seqal answer`, or choose another name"
        ) from None
    if not is_imported:
        raise ProjectError(
            f"{path} has answers or reviewed questions that are not yet imported; "
            f"run `seqal answer {project.path} {path}` first, or choose another name"
        )
