"""The one place where a file's bytes become text."""

import sys
from pathlib import Path

from seqal.errors import InputError, quote
from seqal.files import StrPath

# Standard input for reading, and standard output for writing.
PIPE = Path("-")

_REMEDY = "name the file's encoding with --encoding (such as cp1252, latin-1 or utf-16)"


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    """A file's text, without a byte-order mark and with its line ends as they are."""
    return decode(read_bytes(Path(path)), Path(path), encoding)


def read_bytes(file: Path) -> bytes:
    if file == PIPE:
        return sys.stdin.buffer.read()
    if file.is_dir():
        raise InputError(f"{file}: this is a folder; name a file in it")
    try:
        return file.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{file}: there is no such file; check the path") from None
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}); check the path") from None


def decode(data: bytes, path: Path, encoding: str = "utf-8", lines_before: int = 0) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = lines_before + len(
            split_lines(error.object[: error.start].decode(encoding, "replace"))
        )
        byte = f"0x{error.object[error.start]:02x}"
        raise InputError(f"{path}:{line}: the byte {byte} is not {encoding}; {_REMEDY}") from None
    except (LookupError, ValueError):
        raise InputError(f"{path}: {quote(encoding)} is not a text encoding; {_REMEDY}") from None
    # UTF-16 without a byte-order mark is often valid UTF-8, but full of NULs.
    if "\0" in text:
        line = lines_before + len(split_lines(text[: text.index("\0")]))
        raise InputError(f"{path}:{line}: the byte 0x00 is not {encoding} text; {_REMEDY}")
    return text.removeprefix("\ufeff")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves U+2028, U+0085 and their like inside words."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")
