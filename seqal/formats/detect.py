"""Choosing a format from a file's extension, and then from its content."""

import re
from pathlib import Path

from seqal.formats import conllu, ontonotes
from seqal.formats.cells import Column
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS
from seqal.formats.separators import DOCUMENT_MARK, Shape, find_shape, sample_of
from seqal.formats.table import header_names
from seqal.formats.tokenizing import is_unspaced

# Files with these formats' extensions are never anything else; `.conll` and `.txt` may be.
DECIDED_BY_EXTENSION = ("conllu", "jsonl", "text")

_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_DOCUMENT_MARK = re.compile(rf"\s*{DOCUMENT_MARK}")


def format_of_name(path: Path) -> str | None:
    name = path.name.lower()
    return next((key for key, known in FORMATS.items() if name.endswith(known.extensions)), None)


def detect(reading: Reading) -> str:
    by_name = format_of_name(reading.path)
    if by_name in DECIDED_BY_EXTENSION:
        return by_name
    if _JSON_OBJECT.match(reading.text):
        return "jsonl"
    sample = sample_of(reading.lines)
    if conllu.declares_columns(reading) or _most(list(map(_is_conllu_row, sample))):
        return "conllu"
    if _most(list(map(ontonotes.is_row, sample))):
        return "ontonotes"
    if by_name == "ontonotes" and reading.text.lstrip().startswith("#begin"):
        return by_name
    names_columns = reading.word_column is not None or reading.tag_column is not None
    if by_name or names_columns or _DOCUMENT_MARK.match(reading.text):
        return "conll"
    return "conll" if _is_table(find_shape(reading.lines, reading.text)) else "text"


def _most(tests: list[bool]) -> bool:
    return 2 * sum(tests) > len(tests)


def _is_conllu_row(line: str) -> bool:
    cells = line.rstrip().split("\t")
    if len(cells) < len(conllu.STANDARD_COLUMNS) or not conllu.WORD_ID.fullmatch(cells[0]):
        return False
    head = cells[conllu.STANDARD_COLUMNS.index("HEAD")]
    return not cells[1].isdecimal() * cells[2].isdecimal() and (head == "_" or head.isdecimal())


def _is_table(shape: Shape) -> bool:
    rows, regular = shape.rows, shape.regular_rows
    if any(header_names(row) and len(row) == shape.width for row in rows[:1]) and len(rows) > 1:
        return len(regular) >= 0.8 * len(rows)
    if _has_span_tags(shape):
        return True
    if sum(len(line.split()) == 1 for line in shape.sample) >= 0.75 * len(shape.sample):
        return not is_unspaced(shape.sample)
    if len(regular) < (0.5 if shape.separator == "\t" else 0.75) * len(rows) or shape.filled < 2:
        return False
    columns = [Column([row[place] for row in regular]) for place in range(shape.filled)]
    if any(column.share(lambda cell: " " in cell) > 0.5 for column in columns):
        return False
    return shape.separator == "\t" or _has_plain_tags(columns)


def _has_span_tags(shape: Shape) -> bool:
    split_rows = sum(len(row) > 1 for row in shape.rows)
    if not shape.tag_evidence or 2 * shape.tag_evidence < split_rows:
        return False
    if shape.separator != " " or shape.filled == 2:
        return True
    # `O` opens many Portuguese sentences, and one line may just mention vitamin B-12.
    return shape.tag_evidence > 1 and any(
        cell[1:2] == "-" or cell == "O"
        for row in shape.tagged_rows
        for cell in row[1:] + row[:1] * (row[0] != "O")
    )


def _has_plain_tags(columns: list[Column]) -> bool:
    first, last = columns[0], columns[-1]
    rows = len(first.cells)
    if rows < 2 or len(columns) > 6:
        return False
    if first.counts_up and len(columns) == 2:
        return True
    if any(column.holds_parts_of_speech for column in columns):
        return not all(column.is_upper_case for column in columns[:2])
    repeats = 1 < last.variety <= rows / 2 and last.variety < first.variety
    if len(columns) == 2:
        return repeats or (last.is_upper_case != first.is_upper_case and rows > 2)
    return last.variety > 1 and last.is_upper_case and (repeats or first.counts_up)
