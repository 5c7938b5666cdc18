"""Writes that leave either the whole result or nothing."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqal.errors import SeqalError

type StrPath = str | os.PathLike[str]

# What `staged` calls its work until it is whole.
DRAFT_NAME = re.compile(r"\.[0-9a-f]{12}\.partial")


def is_occupied(path: Path) -> bool:
    """Whether writing here would replace something. Empty files and folders hold no work."""
    if path.is_dir():
        return any(path.iterdir())
    return path.is_file() and path.stat().st_size > 0


def state_of(path: Path) -> tuple[tuple[int, int], ...]:
    """It changes when a file, or any in a folder, is edited."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return tuple((about.st_size, about.st_mtime_ns) for about in map(Path.stat, files))


def refuse_overwrite(path: Path, overwrite: bool) -> None:
    if not overwrite and is_occupied(path):
        raise SeqalError(
            f"{path} already exists; choose another name, or pass --force (Python: overwrite=True)"
        )


def require_writable(path: Path) -> None:
    """For output that comes after long work, which a bad path would throw away."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        return  # A pipe or a device.
    above = path.resolve().parent
    folder = next(one for one in (above, *above.parents) if one.exists())
    if not folder.is_dir():
        raise SeqalError(f"cannot write {path}, as {folder} is a file; choose another path")
    if not os.access(folder, os.W_OK):
        raise SeqalError(f"cannot write {path}, as {folder} is read-only; choose another path")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, and move it to `path` once it is whole."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A pipe or a device is written to, never replaced.
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield draft
        for file in draft.iterdir() if draft.is_dir() else [draft]:
            if file.is_file():
                with file.open("rb+") as handle:
                    os.fsync(handle.fileno())
        _move(draft, target)
    except OSError as error:
        if error.filename is None or draft.name in str(error.filename):
            error.filename = str(path)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)


def _move(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        # The folder stays, as it may be someone's working directory or hold files of theirs.
        for file in sorted(draft.iterdir()):
            file.replace(target / file.name)
    else:
        draft.replace(target)


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def shipped(folder: str) -> Path:
    """`configs` or `data`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
