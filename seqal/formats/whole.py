"""Reading a file or a folder all at once."""

import gc
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager

from seqal.errors import InputError
from seqal.formats import ontonotes
from seqal.formats.detect import detect
from seqal.formats.folders import files_in
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS
from seqal.formats.tools import brat
from seqal.tagged import TaggedCorpus


@contextmanager
def without_collection() -> Iterator[None]:
    """Looking for cycles among millions of cells takes up to two fifths of a reader's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_file(reading: Reading, name: str | None) -> TaggedCorpus:
    if not reading.data.removeprefix(BOM_UTF8).strip() and reading.path.suffix != brat.FILES.suffix:
        reading.refuse_as_empty()
    return FORMATS[name or detect(reading)].read(reading)


def read_folder(folder: Reading, name: str | None) -> TaggedCorpus:
    if name in (None, "ontonotes") and (files := files_in(folder.path, "*gold_conll")):
        return ontonotes.read_folder(folder, files)
    for key, known in FORMATS.items():
        if name in (None, key) and known.files and known.files.find(folder.path):
            return known.read(folder)
    raise InputError(
        f"{folder.path}: this folder has no OntoNotes files named *gold_conll, brat files named "
        "*.ann or WebAnno files named *.tsv; name a file"
    )
