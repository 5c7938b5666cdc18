"""The one place where a file's bytes become text."""

import codecs
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from seqal.errors import InputError, quote
from seqal.files import StrPath

# Standard input for reading, and standard output for writing.
PIPE = Path("-")

ENCODING_REMEDY = "name the file's encoding with --encoding (such as cp1252, latin-1 or utf-16)"


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    """A file's text, without a byte-order mark and with its line ends as they are."""
    return decode(read_bytes(Path(path)), Path(path), encoding)


def read_bytes(file: Path) -> bytes:
    with _open(file) as stream:
        return stream.read()


@contextmanager
def opened(file: Path) -> Iterator[IO[bytes]]:
    """A file that can be read more than once. What comes through a pipe is copied to disk."""
    with _open(file) as stream:
        if stream.seekable() and not stream.tell():
            yield stream
            return
        with TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def _open(file: Path) -> AbstractContextManager[IO[bytes]]:
    if file == PIPE:
        return nullcontext(sys.stdin.buffer)
    if file.is_dir():
        raise InputError(f"{file}: this is a folder; name a file in it")
    try:
        return file.open("rb")
    except FileNotFoundError:
        raise InputError(f"{file}: there is no such file; check the path") from None
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}); check the path") from None


def decode(data: bytes, path: Path, encoding: str = "utf-8", lines_before: int = 0) -> str:
    _require_text_encoding(path, encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _bad_byte(error, path, encoding, lines_before) from None
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is not {encoding} ({error}); {ENCODING_REMEDY}"
        ) from None
    _refuse_nul(text, path, encoding, lines_before)
    return text.removeprefix("\ufeff")


def decoded_blocks(file: IO[bytes], path: Path, encoding: str, size: int) -> Iterator[str]:
    """What `decode` gives, from about `size` bytes at a time."""
    _require_text_encoding(path, encoding)
    decoder, lines, before = codecs.getincrementaldecoder(encoding)(), 0, None
    # Given bytes in pieces, Python's UTF-16 and UTF-32 insist on a byte-order mark.
    mark = "".encode(encoding)
    while True:
        data = file.read(size)
        if before is None and not data.startswith((mark, mark[::-1])):
            decoder.decode(mark)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            raise _bad_byte(error, path, encoding, lines) from None
        lines -= before == "\r" and text[:1] == "\n"
        _refuse_nul(text, path, encoding, lines)
        yield text.removeprefix("\ufeff") if before is None else text
        lines, before = lines + line_ends(text), text[-1:]
        if not data:
            return


def _require_text_encoding(path: Path, encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError, ValueError:
        raise InputError(
            f"{path}: {quote(encoding)} is not a text encoding; {ENCODING_REMEDY}"
        ) from None


def _bad_byte(error: UnicodeDecodeError, path: Path, encoding: str, before: int) -> InputError:
    line = before + line_ends(error.object[: error.start].decode(encoding, "replace")) + 1
    byte = f"0x{error.object[error.start]:02x}"
    return InputError(f"{path}:{line}: the byte {byte} is not {encoding}; {ENCODING_REMEDY}")


def _refuse_nul(text: str, path: Path, encoding: str, lines_before: int) -> None:
    """UTF-16 without a byte-order mark is often valid UTF-8, but full of NULs."""
    if "\0" in text:
        line = lines_before + line_ends(text[: text.index("\0")]) + 1
        raise InputError(f"{path}:{line}: the byte 0x00 is not {encoding} text; {ENCODING_REMEDY}")


def line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves U+2028, U+0085 and their like inside words."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")
