"""Reading and writing corpus files."""

import gc
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from seqal.errors import InputError
from seqal.files import StrPath
from seqal.formats import ontonotes, writer
from seqal.formats.detect import detect
from seqal.formats.folders import files_in
from seqal.formats.overlaps import known_rule
from seqal.formats.pools import corpus_of_texts
from seqal.formats.reading import Reading, tell
from seqal.formats.registry import FORMATS, Format, known_format
from seqal.formats.source import PIPE, read_text
from seqal.formats.tools import brat
from seqal.formats.tools.huggingface import from_dataset, is_dataset, to_dataset
from seqal.tagged import TaggedCorpus

__all__ = [
    "FORMATS",
    "PIPE",
    "Format",
    "corpus_of_texts",
    "from_dataset",
    "is_dataset",
    "read",
    "read_text",
    "to_dataset",
    "write",
]


def read(
    path: StrPath,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    lang: str | None = None,
    word_column: int | None = None,
    tag_column: int | None = None,
    text_column: str | None = None,
    overlaps: str | None = None,
    complete: bool = False,
    predictions: bool = False,
) -> TaggedCorpus:
    """Read a file, a folder, or `-` for standard input. Span tags come as IOB2, unknown as `?`.

    The extension, then the content, picks the format, unless `format` names it. `lang` names
    the spaCy tokenizer for raw text. Word and tag columns count from 1. `overlaps` is "longest",
    "shortest" or "first". `complete` says that a text with no spans has no entities.
    `predictions` reads a model's spans, in tasks that nobody has answered, as tags.
    """
    path, name = Path(path), known_format(format) if format else None
    reading = Reading(
        path,
        encoding=encoding,
        lang=lang,
        word_column=word_column,
        tag_column=tag_column,
        text_column=text_column,
        overlaps=known_rule(overlaps),
        complete=complete,
        predictions=predictions,
    )
    with _without_collection():
        tagged = (
            _read_folder(reading, name) if path.is_dir() else _read_file(reading.of(path), name)
        )
    tell(reading.notes.lines(path))
    return replace(tagged, path=path)


def write(tagged: TaggedCorpus, path: StrPath, *, format: str | None = None) -> None:
    """Write a file, whole or not at all, replacing any that is there. `-` is standard output.

    Text is UTF-8. A corpus that would not read back the same is refused.
    """
    path = Path(path)
    tell(writer.write(tagged, path, writer.format_to_write(path, format)))


@contextmanager
def _without_collection() -> Iterator[None]:
    """Looking for cycles among millions of cells takes up to two fifths of a reader's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_file(reading: Reading, name: str | None) -> TaggedCorpus:
    if not reading.data.removeprefix(BOM_UTF8).strip() and reading.path.suffix != brat.FILES.suffix:
        reading.refuse_as_empty()
    if name is None and brat.is_annotated(reading.path):
        name = "brat"
    return FORMATS[name or detect(reading)].read(reading)


def _read_folder(folder: Reading, name: str | None) -> TaggedCorpus:
    if name in (None, "ontonotes") and (files := files_in(folder.path, "*gold_conll")):
        return ontonotes.read_folder(folder, files)
    for key, known in FORMATS.items():
        if name in (None, key) and known.files and known.files.find(folder.path):
            return known.read(folder)
    raise InputError(
        f"{folder.path}: this folder has no OntoNotes files named *gold_conll, brat files named "
        "*.ann or WebAnno files named *.tsv; name a file"
    )
