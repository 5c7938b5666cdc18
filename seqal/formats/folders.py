"""Reading a folder's files as one corpus."""

from collections.abc import Callable
from pathlib import Path

from seqal.errors import MAX_FAULTS, InputError
from seqal.formats.reading import Reading
from seqal.tagged import TaggedCorpus


def files_in(folder: Path, pattern: str) -> list[Path]:
    """At any depth, in the order of their paths, and without hidden ones."""
    return sorted(file for file in folder.rglob(pattern) if file.is_file() and file.name[0] != ".")


def read_files(
    folder: Reading, files: list[Path], read: Callable[[Reading], TaggedCorpus | None]
) -> TaggedCorpus:
    """`read` gives None for a file that has no words."""
    parts: list[TaggedCorpus] = []
    faults: list[str] = []
    for file in files:
        try:
            parts += filter(None, [read(folder.of(file))])
        except InputError as error:
            faults += error.faults
            if len(faults) >= MAX_FAULTS:
                break
    if faults:
        raise InputError(*faults[:MAX_FAULTS])
    if not parts:
        folder.refuse_as_empty()
    whole = TaggedCorpus.join(parts)
    try:
        _ = whole.tagset
    except InputError as error:
        raise InputError(f"{folder.path}: {error}") from None
    return whole
