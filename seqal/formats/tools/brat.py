"""brat standoff: a text in NAME.txt, and its annotations in NAME.ann."""

import re
from itertools import pairwise
from pathlib import Path

from seqal.errors import quote
from seqal.formats.gathering import Entry, Mark, is_as_quoted
from seqal.formats.reading import Reading
from seqal.formats.source import read_text
from seqal.formats.spans import Document
from seqal.formats.tokenizing import Range
from seqal.formats.tools.filesets import FileSet, beside

_TEXT, _ANNOTATIONS = ".txt", ".ann"
_ENTITY = re.compile(
    r"T\S*\s+([^\t]+?) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:(?:\t| +)(.*))?"
)
_OTHER = re.compile(r"([REAMN#]\S*\d|\*|#)\s")
_KINDS = {
    "R": "relations",
    "*": "relations",
    "E": "events",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
    "#": "notes",
}
# An annotation is one line, so a span is given in pieces that have no line break.
_PIECE = re.compile(r"[^\t-\r\x1c-\x1e\x85\u2028\u2029]+")

# A span from its first piece to its last, and those pieces.
_Entity = tuple[Mark, list[Range]]


def is_annotated(path: Path) -> bool:
    """Whether a path is the text of a pair."""
    return path.suffix.lower() == _TEXT and beside(path, _ANNOTATIONS).is_file()


def _parse(reading: Reading) -> Entry:
    entities: list[_Entity] = []
    for number, line in enumerate(reading.lines, 1):
        if entity := _ENTITY.fullmatch(line):
            edges = list(map(int, re.split("[ ;]", entity[2])))
            pieces = list(zip(edges[::2], edges[1::2], strict=True))
            quoted = entity[3] if entity[3] and entity[3].strip() else None
            entities.append(
                (Mark(min(pieces)[0], max(pieces)[1], entity[1], quoted, number), pieces)
            )
        elif _OTHER.match(line):
            reading.leave_out(_KINDS[line[0]])
        elif line.strip():
            reading.fault(
                number,
                f"{quote(line)} is not an annotation; write an id, a tab, the label with its start "
                "and end, a tab and the text",
            )
    text = _annotated_text(reading, entities)
    # brat makes an empty .ann for a text that nobody has annotated.
    entry = Entry(text, unmarked="outside" if entities else "unsure")
    for mark, pieces in entities:
        has_gap = any(text[a:b].strip() for (_, a), (b, _) in pairwise(sorted(pieces)))
        if has_gap and mark.end <= len(text) and _fits(text, [(mark, pieces)]):
            reading.count(
                "read the words of discontinuous entities as ?", reading.place(mark.line or 1)
            )
            entry.unknown += pieces
        else:
            entry.marks.append(mark)
    return entry


def _annotated_text(reading: Reading, entities: list[_Entity]) -> str:
    text = read_text(beside(reading.path, _TEXT), reading.encoding)
    if not _fits(text, entities) and _fits(shorter := text.replace("\r\n", "\n"), entities):
        reading.count("read CRLF as LF in texts whose offsets count it as one character")
        return shorter
    return text


def _fits(text: str, entities: list[_Entity]) -> bool:
    return all(
        is_as_quoted("".join(text[start:end] for start, end in pieces), mark.quoted)
        for mark, pieces in entities
    )


def _spell(document: Document) -> dict[str, str]:
    lines = []
    for number, (start, end, label) in enumerate(document.spans, 1):
        pieces = list(_PIECE.finditer(document.text, start, end))
        ranges = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        lines.append(f"T{number}\t{label} {ranges}\t{' '.join(piece[0] for piece in pieces)}\n")
    return {_TEXT: document.text, _ANNOTATIONS: "".join(lines)}


FILES = FileSet(_ANNOTATIONS, _parse, _spell, _TEXT)
