"""Fingerprints of a local encoder's files, which stand in for a commit on the hub."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_WHOLE = "local-sha256-"


def fingerprint(files: Iterable[Path]) -> str:
    """A hash of the files' names and whole contents."""
    digests = sorted((path.name, _digest(path, _state(path))) for path in files)
    return _WHOLE + hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def matches(recorded: str, weights: Iterable[Path], others: Iterable[Path]) -> bool:
    """Whether these are the files that a project or model recorded."""
    if recorded.startswith(_WHOLE):
        return recorded == fingerprint([*weights, *others])
    # Format 1 models, and their projects, recorded a hash of 1 MiB of each weight file.
    digest = hashlib.sha256()
    for path in weights:
        with path.open("rb") as file:
            file.seek(path.stat().st_size * 3 // 4)
            digest.update(file.read(2**20))
    return recorded == f"local-{digest.hexdigest()[:16]}"


def _state(path: Path) -> tuple[int, ...]:
    about = path.stat()
    return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


@lru_cache(maxsize=256)
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    """A process reads a file again only if its state has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
