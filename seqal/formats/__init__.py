"""Reading and writing corpus files."""

import logging
from dataclasses import replace
from pathlib import Path

from seqal.files import StrPath, write_text
from seqal.formats import ontonotes, writer
from seqal.formats.detect import detect
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS, Format, known_format
from seqal.formats.source import read_text
from seqal.tagged import TaggedCorpus

__all__ = ["FORMATS", "Format", "read", "read_text", "write"]


def read(
    path: StrPath,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    lang: str | None = None,
    word_column: int | None = None,
    tag_column: int | None = None,
) -> TaggedCorpus:
    """Read a file, or a folder of OntoNotes files. Span tags come back as IOB2, unknown as `?`.

    The extension, then the content, picks the format, unless `format` names it. `lang` names
    the spaCy tokenizer for plain text. Columns count from 1.
    """
    path, name = Path(path), known_format(format) if format else None
    is_folder = path.is_dir() and name in (None, "ontonotes")
    text = "" if is_folder else read_text(path, encoding)
    reading = Reading(path, text, lang, word_column, tag_column)
    if is_folder:
        tagged = ontonotes.read_folder(reading, encoding)
    else:
        tagged = FORMATS[name or detect(reading)].read(reading)
    _tell(reading.notes)
    return replace(tagged, path=path)


def write(tagged: TaggedCorpus, path: StrPath, *, format: str | None = None) -> None:
    """Write a UTF-8 file, whole or not at all, replacing any that is there.

    A corpus that would not read back the same is refused.
    """
    path = Path(path)
    text, notes = writer.render(tagged, path, writer.format_to_write(path, format))
    write_text(path, text)
    _tell(notes)


def _tell(notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("seqal").warning("%s", note)
