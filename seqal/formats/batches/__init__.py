"""Batch files: questions going out, and replies coming back."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from seqal.errors import ConfigError, Fault, InputError, quote, suggest
from seqal.files import write_text
from seqal.formats import formulas
from seqal.formats.batches import archive, conll, doccano, jsonl, label_studio, prodigy, sheet
from seqal.formats.batches.jsonl import json_line
from seqal.formats.batches.showing import Finder, Shown, same_word
from seqal.formats.batches.tasks import QUESTION_KEY, TaskReader, Work, works_in
from seqal.formats.reading import Reading
from seqal.formats.records import load
from seqal.formats.tools.recognising import tool_of
from seqal.questions import Reply
from seqal.tagset import Scheme, TagSet, require_printable

__all__ = ["Shown", "batch_format", "json_line", "read_batch", "same_word", "write_batch"]

_TOOLS = {"label-studio": label_studio, "prodigy": prodigy, "doccano": doccano}
BATCH_FORMATS = ("jsonl", "conll", "xlsx", *_TOOLS)
_EXTENSIONS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".conll": "conll",
    ".tsv": "conll",
    ".txt": "conll",
    ".xlsx": "xlsx",
    ".json": "label-studio",
}
_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"


def batch_format(path: Path, format: str | None = None) -> str:
    """The format in which a batch would be written here."""
    if format is None and path.suffix.lower() not in _EXTENSIONS:
        raise ConfigError(
            f"{path}: a batch's name ends in .jsonl, .conll, .xlsx or .json, or --format says which"
        )
    name = _EXTENSIONS[path.suffix.lower()] if format is None else format
    if name not in BATCH_FORMATS:
        raise ConfigError(f"{quote(name)} is not a batch format; {suggest(name, BATCH_FORMATS)}")
    return name


def write_batch(batch: Sequence[Shown], path: Path, format: str, tagset: TagSet) -> None:
    questions = [shown.question for shown in batch]
    if format not in ("jsonl", "conll") and any(one.node for one in questions):
        raise ConfigError(f"{path}: yes-no questions go in a .jsonl or .conll batch, or the page")
    if format in ("xlsx", "label-studio"):  # XML cannot hold one.
        require_printable(tagset.labels, "give it another name with `seqal labels rename`")
    if format == "xlsx":
        from seqal.formats.batches import workbook

        workbook.write(batch, path, tagset)
    elif format == "jsonl":
        write_text(path, "".join(map(json_line, questions)))
    elif format == "conll":
        text = conll.render(questions, tagset.tags)
        write_text(path, formulas.in_rows(formulas.escaped, text, path))
    else:
        write_text(path, _TOOLS[format].render(batch, tagset.scheme))
    if format == "label-studio" and path.is_file():
        write_text(label_studio.config_path(path), label_studio.labeling_config(tagset.labels))


def read_batch(
    reading: Reading, find: Finder, scheme: Scheme, accept_suggestions: bool = False
) -> Iterable[Reply | Fault]:
    """The replies in a batch of any format. A part that cannot be read gives a fault."""
    path = reading.path

    def from_tool(works: Iterable[Work | Fault]) -> list[Reply | Fault]:
        return TaskReader(find, scheme, accept_suggestions).replies(works, reading)

    if reading.data.startswith((archive.SIGNATURE, _OLD_OR_LOCKED_WORKBOOK)):
        files = archive.unpacked(reading) if reading.data.startswith(archive.SIGNATURE) else {}
        if "xl/workbook.xml" in files:
            return sheet.replies(sheet.sheets_of_workbook(reading), find, reading)
        if exports := {name: data for name, data in files.items() if name.endswith(".jsonl")}:
            return from_tool(doccano.works_in_archive(reading, exports))
        raise InputError(
            f"{path}: this cannot be read; save it as .xlsx with no password, or as CSV"
        )

    text = reading.text.strip()
    lines = [(reading.place(number), line) for number, line in enumerate(reading.lines, 1)]
    if conll.recognises(reading.lines):
        plain = [(at, formulas.in_rows(formulas.unescaped, line, path)) for at, line in lines]
        return conll.replies(plain)
    if re.fullmatch(r"\[\s*\]", text):
        return []
    if re.search(rf'"{QUESTION_KEY}"\s*:', text):
        records = load(reading)
        tool = tool_of(records) or "doccano"
        return from_tool(works_in(reading, records, _TOOLS[tool].parse))
    if text.startswith("{") or _EXTENSIONS.get(path.suffix.lower()) == "jsonl":
        if '"tags"' in text.lower() or not re.search(r'"text"\s*:', text):
            return jsonl.replies(lines)
    elif rows := sheet.sheet_of_csv(reading):
        return sheet.replies([rows], find, reading)
    raise InputError(
        f"{path}:1: this is not a batch, as it names no question; give the file that `seqal query` "
        "wrote or a tool's JSON export of it, or import a tagged file with `seqal add --labelled`"
    )
