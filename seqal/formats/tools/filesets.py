"""Formats that have files of their own for each document, alone or in a folder.

What such a format cannot say of a document goes in a JSON file beside it.
"""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from seqal.errors import InputError
from seqal.files import is_occupied, staged
from seqal.formats.entries import entry_of, record_of, text_of
from seqal.formats.folders import files_in, read_files
from seqal.formats.gathering import Entry, gather
from seqal.formats.reading import Reading
from seqal.formats.records import BadRecordError, json_lines, load
from seqal.formats.source import PIPE
from seqal.formats.spans import Document, documents_of
from seqal.formats.splitting import split_text
from seqal.tagged import TaggedCorpus

SIDE_SUFFIX = ".seqal.json"

_SAFE_NAME = re.compile(r"\w[\w.-]{0,60}")


def is_folder(path: Path) -> bool:
    return path != PIPE and (path.is_dir() or not path.suffix)


def beside(path: Path, suffix: str) -> Path:
    """The file of the same name with another suffix, in capitals if this one's is."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


@dataclass(frozen=True)
class Files:
    """Each document's texts by their suffix, under its name. `main` holds the annotations."""

    main: str
    documents: dict[str, dict[str, str]]

    def write_into(self, folder: Path) -> None:
        for name, texts in self.documents.items():
            for suffix, text in texts.items():
                (folder / (name + suffix)).write_bytes(text.encode())

    def save(self, path: Path) -> None:
        if is_folder(path):
            self._save_folder(path)
        else:
            self._save_document(path)
        for name, texts in self.documents.items():
            if SIDE_SUFFIX not in texts:
                folder = path if is_folder(path) else path.parent
                (folder / (name + SIDE_SUFFIX)).unlink(missing_ok=True)

    def _save_folder(self, path: Path) -> None:
        for file in files_in(path, f"*{self.main}"):
            if file.parent != path or file.stem not in self.documents:
                raise InputError(f"{file} would be read as part of the corpus; name a new folder")
        with staged(path) as draft:
            draft.mkdir()
            self.write_into(draft)

    def _save_document(self, path: Path) -> None:
        (texts,) = self.documents.values()
        files = {
            path.with_suffix(suffix)
            if suffix == SIDE_SUFFIX
            else beside(path, suffix): text.encode()
            for suffix, text in texts.items()
        }
        if path.suffix.lower() not in texts:
            files[path] = files.pop(beside(path, self.main))
        # Whoever names a new file has not agreed to replace the one beside it.
        for file, data in files.items():
            if not is_occupied(path) and is_occupied(file) and file.read_bytes() != data:
                raise InputError(f"{file} already exists, and belongs with {path}; name another")
        with ExitStack() as stack:
            for file, data in files.items():
                stack.enter_context(staged(file)).write_bytes(data)


@dataclass(frozen=True)
class FileSet:
    """`parse` reads the file that ends in `suffix`, and `spell` gives each file by its suffix.

    A format has either a file of raw text, with `text_suffix`, or words and sentences of its own.
    `respaced` is a document's text as it comes back from the files.
    """

    suffix: str
    parse: Callable[[Reading], Entry]
    spell: Callable[[Document], dict[str, str]]
    text_suffix: str | None = None
    respaced: Callable[[Document], str] = lambda document: document.text

    def find(self, folder: Path) -> list[Path]:
        return files_in(folder, f"*{self.suffix}")

    def read(self, reading: Reading) -> TaggedCorpus:
        path = reading.path
        if path.is_dir():
            return read_files(reading, self.find(path), lambda one: self._read_one(one, path))
        if self.text_suffix and path == PIPE:
            raise InputError(f"{path}: this format needs two files, so it cannot come from a pipe")
        if path.suffix.lower() == self.text_suffix:
            reading = reading.of(beside(path, self.suffix))
        return self._read_one(reading, path.parent) or reading.refuse_as_empty()

    def _read_one(self, reading: Reading, folder: Path) -> TaggedCorpus | None:
        entry = self.parse(reading)
        if not entry.text.strip():
            reading.raise_faults()
            reading.leave_out("empty texts")
            return None
        if reading.path != PIPE:
            if (side := reading.path.with_suffix(SIDE_SUFFIX)).is_file():
                entry = _with_side_file(entry, replace(reading.of(side), encoding="utf-8"))
            if entry.metadata.id is None:
                name = reading.path.relative_to(folder).with_suffix("").as_posix()
                entry.metadata = replace(entry.metadata, id=name)
        return gather(reading, [entry])

    def render(self, tagged: TaggedCorpus, path: Path) -> Files | str:
        documents = list(documents_of(tagged))
        if path == PIPE:
            if self.text_suffix:
                raise InputError(f"{path}: this format needs two files; name one, or a folder")
            return self.spell(documents[0])[self.suffix]
        names = _names(documents, self.suffix) if is_folder(path) else [path.stem]
        has_text = any(tagged.corpus.sources)
        files = {}
        for name, document in zip(names, documents, strict=True):
            found = split_text(document.text) if self.text_suffix else document.sentences
            side = record_of(document, found)
            if side.get("id") == name:
                del side["id"]
            if has_text and self.respaced(document) != document.text:
                side["text"] = document.text
            files[name] = self.spell(document) | ({SIDE_SUFFIX: json_lines([side])} if side else {})
        return Files(self.suffix, files)


def _with_side_file(entry: Entry, side: Reading) -> Entry:
    line, record = next(iter(load(side).items()))
    try:
        text = text_of(record, "text") if "text" in record else entry.text
        kept = entry_of(record, text, ["text"], entry.marks, entry.unmarked)
    except BadRecordError as error:
        side.refuse(line, str(error))
    words = (word for sentence in entry.sentences or () for word in sentence)
    if any(text[start:end] != entry.text[start:end] for start, end in words):
        side.refuse(line, "this is not the text that the annotations have; remove this file")
    return replace(kept, sentences=kept.sentences or entry.sentences, unknown=entry.unknown)


def _names(documents: list[Document], suffix: str) -> list[str]:
    """The documents' ids, if they can name files that sort in this order, or else numbers."""
    ids = [str(one.metadata.id) for one in documents if one.metadata.id is not None]
    if (
        len({name.casefold() for name in ids}) == len(documents)
        and all(map(_SAFE_NAME.fullmatch, ids))
        and ids == sorted(ids, key=lambda name: name + suffix)
    ):
        return ids
    return [f"doc{number:0{len(str(len(documents)))}}" for number in range(1, len(documents) + 1)]
