"""Turning a corpus into files that are proven to read back."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np

from seqal.errors import ConfigError, InputError, listed, quote
from seqal.files import staged
from seqal.formats import formulas, text
from seqal.formats.detect import DECIDED_BY_EXTENSION, JSON_FORMATS, detect, format_of_name
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS, known_format
from seqal.formats.source import PIPE
from seqal.formats.tools.filesets import Files, is_folder
from seqal.formats.writing import (
    Place,
    as_one_document,
    has_tags,
    is_same,
    lost_metadata,
    normalized,
    sentences_that_fit,
    without_open_entities,
)
from seqal.tagged import TaggedCorpus

_NEUTRAL_EXTENSIONS = (
    "",
    ".txt",
    ".dat",
    ".out",
    ".tab",
    ".train",
    ".dev",
    ".test",
    ".testa",
    ".testb",
)
_REMEDY = "write a .jsonl file, which can hold any corpus"
TEXT_LOSES_MARKS = "plain text cannot mark every word, sentence and document as they were"

type Output = str | bytes | Files


def format_to_write(path: Path, format: str | None, option: str = "--format") -> str:
    writable = [name for name, known in FORMATS.items() if known.render or known.files]
    name = known_format(format, option) if format else format_of_name(path)
    if name is None and path.suffix.lower() in _NEUTRAL_EXTENSIONS:
        name = "conll"
    if name is None or name not in writable:
        what = f"as {name}" if name else f"{path.suffix} files"
        raise ConfigError(f"{path}: cannot write {what}; set {option} to one of {listed(writable)}")
    if path.is_dir() and path != PIPE and not FORMATS[name].files:
        raise InputError(f"{path} is a folder, and {name} is written as one file; name a file")
    return name


def write(tagged: TaggedCorpus, path: Path, name: str) -> list[str]:
    """Write a corpus, and return notes on what the format leaves out."""
    if not len(tagged):
        raise InputError(f"{path}: there are no sentences to write, so nothing was written")
    kept, notes = _what_fits(normalized(tagged), path, name)
    found = _faithful(kept, path, name)
    if found is None and name == "text" and (found := _same_words(kept, path)):
        notes.append(TEXT_LOSES_MARKS)
    if found is None:
        raise unwritable(kept, path, name)
    output, back = found
    notes += notes_on_lost(lost_metadata(kept.corpus.metadata, back.corpus.metadata), name)
    if isinstance(output, Files):
        output.save(path)
    else:
        save(BytesIO(encoded(output)), path)
    return [f"{path}: {note}" for note in notes]


def unwritable(tagged: TaggedCorpus, path: Path, name: str) -> InputError:
    words, tags = next(iter(_first_unwritable(tagged, path, name)))
    odd = next((word for word in words if word.split() != [word]), None)
    what = f"the word {quote(odd)}" if odd else f"{quote(words)}, tagged {quote(tags)},"
    return InputError(f"{path}: {what} would not read back from {name}; {_REMEDY}")


def notes_on_lost(lost: list[str], name: str) -> list[str]:
    note = f"{name} does not keep the documents' {' or '.join(lost)}; .jsonl does"
    return [note] if lost else []


def notes_on_left_out(sentences: int, kept: int, path: Path, name: str) -> list[str]:
    if not kept:
        raise InputError(f"{path}: {name} cannot say ?, which every sentence has; {_REMEDY}")
    share = f"{sentences - kept:,} of {sentences:,}"
    note = f"left out {share} sentences, as {name} cannot say unknown (?)"
    return [note] if kept < sentences else []


def save(output: IO[bytes], path: Path) -> None:
    output.seek(0)
    if path == PIPE:
        sys.stdout.flush()
        shutil.copyfileobj(output, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with staged(path) as draft, draft.open("wb") as file:
            shutil.copyfileobj(output, file)


def encoded(output: str | bytes) -> bytes:
    return output.encode() if isinstance(output, str) else output


def in_scheme(tagged: TaggedCorpus, path: Path, name: str) -> tuple[TaggedCorpus, list[str]]:
    """The corpus without its tags, if the format holds none. Tags of another kind are refused."""
    schemes = FORMATS[name].schemes
    if not schemes:
        notes = [f"{name} holds no tags, so only the words were written"]
        return TaggedCorpus.untagged(tagged.corpus), notes if has_tags(tagged) else []
    if tagged.scheme not in schemes and has_tags(tagged):
        raise InputError(f"{path}: {name} holds only span tags; write plain ones as conll")
    return tagged, []


def _what_fits(tagged: TaggedCorpus, path: Path, name: str) -> tuple[TaggedCorpus, list[str]]:
    target = FORMATS[name]
    tagged, notes = in_scheme(tagged, path, name)
    if target.files and not is_folder(path) and (documents := len(tagged.corpus.metadata)) > 1:
        tagged = as_one_document(tagged)
        notes.append(
            f"joined {documents:,} documents, as a {name} file holds one; "
            "name a folder to keep them apart, with their ids and metadata"
        )
    if target.needs_starts and (closed := without_open_entities(tagged)).tags != tagged.tags:
        tagged = closed
        notes.append("entities whose start is unknown were written as unknown")
    kept = sentences_that_fit(tagged, target.holds)
    notes += notes_on_left_out(len(tagged), len(kept), path, name)
    return tagged if len(kept) == len(tagged) else tagged.select(kept), notes


def _outputs(tagged: TaggedCorpus, path: Path, name: str) -> Iterator[Output]:
    target = FORMATS[name]
    if target.files:
        yield target.files.render(tagged, path)
    elif target.render and target.cuts:
        place = replace(Place.of(tagged.corpus), is_sheet=formulas.is_sheet(path))
        yield from target.render(tagged, place=place)
    elif target.render:
        yield from target.render(tagged)


def _faithful(tagged: TaggedCorpus, path: Path, name: str) -> tuple[Output, TaggedCorpus] | None:
    """The first output that reads back as the corpus, and what was read."""
    with suppress(UnicodeEncodeError):
        for output in _outputs(tagged, path, name):
            back = _read_back(output, path, name)
            if back is not None and is_same(tagged, back):
                return output, back
    return None


def _same_words(tagged: TaggedCorpus, path: Path) -> tuple[Output, TaggedCorpus] | None:
    """The words with white space between, even if a reader would split some further."""
    *_, output = text.render(tagged)
    back = _read_back(output, path, "text")
    return (output, back) if back and has_plain_words(tagged) else None


def has_plain_words(tagged: TaggedCorpus) -> bool:
    """Whether no word holds white space."""
    return tuple(" ".join(tagged.corpus.words).split()) == tagged.corpus.words


def fits(tagged: TaggedCorpus, path: Path, name: str) -> bool:
    return bool(_same_words(tagged, path) if name == "text" else _faithful(tagged, path, name))


def overrides_extension(path: Path, name: str) -> bool:
    """Where --format overrode the extension for writing, it has to for reading too."""
    by_name = format_of_name(path)
    return (
        by_name in DECIDED_BY_EXTENSION
        or (by_name in JSON_FORMATS and name not in JSON_FORMATS)
        or (by_name is not None and name == "text")
    )


def _read_back(output: Output, path: Path, name: str) -> TaggedCorpus | None:
    target = FORMATS[name]
    try:
        if isinstance(output, Files):
            with TemporaryDirectory() as folder:
                output.write_into(Path(folder))
                return target.read(Reading(Path(folder), is_read_back=True))
        reading = Reading(path, encoded(output), predictions=True, is_read_back=True)
        return FORMATS[name if overrides_extension(path, name) else detect(reading)].read(reading)
    except InputError, UnicodeEncodeError:
        return None


def _first_unwritable(tagged: TaggedCorpus, path: Path, name: str) -> TaggedCorpus:
    """The sentence to blame, found by halving."""
    while len(tagged) > 1:
        first, second = map(tagged.select, np.array_split(np.arange(len(tagged)), 2))
        tagged = second if fits(first, path, name) else first
    return tagged
