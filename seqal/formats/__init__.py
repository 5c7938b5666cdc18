"""Reading and writing corpus files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from seqal.files import StrPath
from seqal.formats import whole, writer
from seqal.formats.pools import corpus_of_texts
from seqal.formats.reading import Reading, ReadOptions, tell
from seqal.formats.registry import FORMATS, Format, known_format
from seqal.formats.source import PIPE, opened, read_text
from seqal.formats.streaming.parts import Part, Parts, joined
from seqal.formats.streaming.reader import read_stream
from seqal.formats.streaming.writer import write_stream
from seqal.formats.tools import brat
from seqal.formats.tools.huggingface import from_dataset, is_dataset, to_dataset
from seqal.tagged import TaggedCorpus

__all__ = [
    "FORMATS",
    "PIPE",
    "Format",
    "Part",
    "convert",
    "corpus_of_texts",
    "from_dataset",
    "is_dataset",
    "read",
    "read_parts",
    "read_text",
    "to_dataset",
    "write",
    "write_parts",
]

# A reader holds some forty times its text's size.
_MOST_BYTES_READ_WHOLE = 12_000_000


def read(
    path: StrPath, *, format: str | None = None, **options: Unpack[ReadOptions]
) -> TaggedCorpus:
    """Read a file, a folder, or `-` for standard input. Span tags come as IOB2, unknown as `?`.

    The extension, then the content, picks the format, unless `format` names it. `lang` names
    the spaCy tokenizer for raw text. Word and tag columns count from 1. `overlaps` is "longest",
    "shortest" or "first". `complete` says that a text with no spans has no entities.
    `predictions` reads a model's spans, in tasks that nobody has answered, as tags.
    """
    path = Path(path)
    if path.is_file() and path.stat().st_size > _MOST_BYTES_READ_WHOLE:
        return replace(joined(read_parts(path, format=format, **options)), path=path)
    reading, name = Reading.start(path, **options), _format_to_read(path, format)
    with whole.without_collection():
        tagged = (
            whole.read_folder(reading, name)
            if path.is_dir()
            else whole.read_file(reading.of(path), name)
        )
    tell(reading.notes.lines(path))
    return replace(tagged, path=path)


def write(tagged: TaggedCorpus, path: StrPath, *, format: str | None = None) -> None:
    """Write a file, whole or not at all, replacing any that is there. `-` is standard output.

    Text is UTF-8. A corpus that would not read back the same is refused.
    """
    path = Path(path)
    tell(writer.write(tagged, path, writer.format_to_write(path, format)))


def read_parts(
    path: StrPath, *, format: str | None = None, **options: Unpack[ReadOptions]
) -> Parts:
    """What `read` gives, as parts that are in memory one at a time, if the format is line-based."""
    path = Path(path)
    if path.is_dir():
        return Parts([Part(read(path, format=format, **options))])
    reading, name = Reading.start(path, **options), _format_to_read(path, format)
    with opened(path) as file:
        parts = read_stream(reading, file, name)
    tell(reading.notes.lines(path))
    return parts


def write_parts(parts: Iterable[Part], path: StrPath, *, format: str | None = None) -> None:
    """As `write`, for a corpus in parts."""
    path = Path(path)
    tell(write_stream(parts, path, writer.format_to_write(path, format)))


def convert(
    source: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    to: str | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Write a file in the format `to`, a part at a time. The other options are those of `read`."""
    name = writer.format_to_write(Path(out), to, "--to")
    write_parts(read_parts(source, format=format, **options), out, format=name)


def _format_to_read(path: Path, format: str | None) -> str | None:
    if format:
        return known_format(format)
    return "brat" if not path.is_dir() and brat.is_annotated(path) else None
