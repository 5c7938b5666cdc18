"""Writes that leave either the whole result or nothing."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
def staged(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, and move it to `path` once it is whole.

    Whatever it replaces keeps its permissions. A `private` result is open to its owner alone.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A pipe or a device is written to, never replaced.
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    hidden = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    draft = hidden
    try:
        if private or target.exists():
            # Nobody else may read the draft before it has its permissions.
            hidden.mkdir(stat.S_IRWXU)
            draft = hidden / hidden.name
        yield draft
        for file in draft.iterdir() if draft.is_dir() else [draft]:
            if file.is_file():
                with file.open("rb+") as handle:
                    os.fsync(handle.fileno())
        _keep_permissions(target, draft)
        if private:
            _make_private(draft, target, *draft.rglob("*"))
        _move(draft, target, hidden)
    except OSError as error:
        if error.filename is None or draft.name in str(error.filename):
            error.filename = str(path)
        raise
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
        hidden.unlink(missing_ok=True)


def _keep_permissions(old: Path, new: Path) -> None:
    """Give `new`, and all that is in it, the owner, group and mode of what it will replace."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    for one in new.iterdir() if new.is_dir() else ():
        _keep_permissions(old / one.name, one)
    before = old.stat()
    if hasattr(os, "chown"):
        for owner in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(new, *owner)
    with suppress(OSError):  # Some file systems, such as FAT, have no permissions.
        shutil.copystat(old, new)  # This takes access control lists along, and the old times too.
        if new.stat().st_gid != before.st_gid:
            new.chmod(before.st_mode & ~stat.S_IRWXG)
    os.utime(new)


def _make_private(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # It may not exist yet, or be a folder that someone else owns.
            path.chmod(path.stat().st_mode & stat.S_IRWXU)


def _move(draft: Path, target: Path, spare: Path) -> None:
    if draft.is_dir() and target.is_dir():
        # The folder stays, as it may be someone's working directory or hold files of theirs.
        for file in sorted(draft.iterdir()):
            if file.is_dir() and (target / file.name).is_dir():
                # A folder cannot be moved onto one that has files.
                (target / file.name).replace(spare / file.name)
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
