"""Files that travel with the work, as a worker may share no disk with whoever sends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any

_node_folder: ContextVar[Path] = ContextVar("node_folder")


class Carried:
    """A file or a folder as it is now. It is unpickled as the `Path` of a copy."""

    def __init__(self, path: Path) -> None:
        files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
        self._name = path.name
        self._files = {one.relative_to(path.parent).as_posix(): one.read_bytes() for one in files}

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._name, self._files)


def _unpack(name: str, files: dict[str, bytes]) -> Path:
    folder = scratch_folder()
    for relative, data in files.items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_bytes(data)
    return folder / name


@contextmanager
def unpacking_into(name: str) -> Iterator[None]:
    """Whoever sent the work removes the temporary folder of this name when it is done."""
    folder = Path(gettempdir(), name)
    folder.mkdir(mode=0o700, exist_ok=True)
    token = _node_folder.set(folder)
    try:
        yield
    finally:
        _node_folder.reset(token)


def node_folder() -> Path:
    """While work is unpickled: a folder that a node's workers share for as long as it lasts."""
    return _node_folder.get()


def scratch_folder() -> Path:
    return Path(mkdtemp(dir=node_folder()))
