"""Showing control characters in names and text, which a terminal would obey as commands."""

import re
import sys
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cached_property
from typing import Any, BinaryIO, TextIO

from seqal.errors import printable

# How the Hugging Face hub's download bars move the cursor. No message starts like this.
_BAR_MOVE = re.compile(r"\r|(\x1b\[A)+\Z|")


@contextmanager
def escaped_output() -> Iterator[None]:
    """Escape all that is printed, so that no command has to."""
    with redirect_stdout(_Text(sys.stdout)), redirect_stderr(_Text(sys.stderr)):
        yield


class _Wrapper[Stream]:
    def __init__(self, stream: Stream) -> None:
        self.unescaped = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unescaped, name)


class _Text(_Wrapper[TextIO]):
    def write(self, text: str) -> int:
        move = _BAR_MOVE.match(text)
        assert move
        self.unescaped.write(move[0] + printable(text[move.end() :]))
        return len(text)

    def flush(self) -> None:
        self.unescaped.flush()

    @cached_property
    def buffer(self) -> BinaryIO | _Bytes:
        """Corpora and batches are written here. A file or a pipe gets them unchanged."""
        return _Bytes(self.unescaped.buffer) if self.isatty() else self.unescaped.buffer


class _Bytes(_Wrapper[BinaryIO]):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self._decoder = getincrementaldecoder("utf-8")("surrogateescape")

    def write(self, data: bytes) -> int:
        self.unescaped.write(printable(self._decoder.decode(data)).encode())
        return len(data)
