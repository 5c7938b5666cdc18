"""Choosing a format from a file's extension, and then from its content."""

import re
from functools import cache
from pathlib import Path

from seqal.formats import conllu, ontonotes, pools, records
from seqal.formats.cells import Column
from seqal.formats.reading import Reading
from seqal.formats.registry import FORMATS
from seqal.formats.separators import DOCUMENT_MARK, Shape, find_shape, first_lines, sample_of
from seqal.formats.table import header_names
from seqal.formats.tokenizing import UNSPACED_LANGUAGES, is_unspaced
from seqal.formats.tools import webanno
from seqal.formats.tools.recognising import tool_of
from seqal.tagset import OUTSIDE, is_span_tag

# Files with these formats' extensions are never anything else; `.conll` and `.txt` may be.
DECIDED_BY_EXTENSION = ("conllu", "text", "brat", "spacy", "parquet", "arrow")
JSON_FORMATS = ("jsonl", "label-studio", "prodigy", "doccano", "doccano-rel")

# How binary files start. A DocBin is a zlib stream.
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff" * 4: "arrow",
    b"x\x9c": "spacy",
}
_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_BLANK_LINES = re.compile(r"\n\s*\n")
_DOCUMENT_MARK = re.compile(rf"\s*{DOCUMENT_MARK}")


def format_of_name(path: Path) -> str | None:
    name = path.name.lower()
    return next((key for key, known in FORMATS.items() if name.endswith(known.extensions)), None)


def format_of_bytes(path: Path, start: bytes) -> str | None:
    """The format, if the name or the first bytes decide it with no look at the text."""
    if (by_name := format_of_name(path)) in DECIDED_BY_EXTENSION:
        return by_name
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)


def detect(reading: Reading) -> str:
    if decided := format_of_bytes(reading.path, reading.data):
        return decided
    by_name = format_of_name(reading.path)
    if by_name in JSON_FORMATS or _JSON_OBJECT.match(reading.text):
        return json_format(reading)
    if webanno.has_header(reading.text):
        return "webanno"
    if pools.is_sheet_of_texts(reading):
        return "csv"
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
    return "conll" if _is_table(reading) else "text"


def json_format(reading: Reading) -> str:
    @cache
    def loaded() -> records.Records:
        # The reader will find the same faults, and report them.
        return records.load(reading.with_text(reading.text, reading.piece))

    if reading.choose("sentences", lambda: records.is_sentence(next(iter(loaded().values())))):
        return "jsonl"
    return tool_of(loaded()) or "jsonl"


def _most(tests: list[bool]) -> bool:
    return 2 * sum(tests) > len(tests)


def _is_conllu_row(line: str) -> bool:
    cells = line.rstrip().split("\t")
    if len(cells) < len(conllu.STANDARD_COLUMNS) or not conllu.WORD_ID.fullmatch(cells[0]):
        return False
    head = cells[conllu.STANDARD_COLUMNS.index("HEAD")]
    return (head == "_" or head.isdecimal()) and not ontonotes.is_row(line)


def _is_table(reading: Reading) -> bool:
    shape = find_shape(reading.lines, reading.text)
    rows, regular = shape.rows, shape.regular_rows
    if len(rows) > 1 and len(rows[0]) == shape.width and header_names(reading, rows[0]):
        return len(regular) >= 0.8 * len(rows)
    if _has_span_tags(shape):
        return True
    if sum(len(line.split()) == 1 for line in shape.sample) >= 0.75 * len(shape.sample):
        return _is_word_list(reading, shape)
    if len(regular) < (0.5 if shape.separator == "\t" else 0.75) * len(rows) or shape.filled < 2:
        return False
    columns = [Column([row[place] for row in regular]) for place in range(shape.filled)]
    if any(column.share(lambda cell: " " in cell) > 0.5 for column in columns):
        return False
    return shape.separator == "\t" or _has_plain_tags(columns)


def _is_word_list(reading: Reading, shape: Shape) -> bool:
    """Whether lines with no spaces are the words of sentences, and not sentences themselves."""
    # In text, lines that start with # are headings or hashtags, and may well be most lines.
    if is_unspaced(shape.sample) or 2 * len(shape.sample) <= len(first_lines(reading.lines)):
        return False
    blocks = _BLANK_LINES.split(reading.text.strip())
    return (
        reading.lang not in UNSPACED_LANGUAGES or 1 < len(blocks) <= len(reading.text.split()) / 2
    )


def _has_span_tags(shape: Shape) -> bool:
    rows = [row for row in shape.rows if len(row) > 1]
    if shape.tag_evidence and (shape.separator != " " or shape.filled == 2):
        return 2 * shape.tag_evidence >= len(rows)
    # Longer lines need more: `O` opens Portuguese sentences, and one may mention vitamin B-12.
    counts = [sum(map(_is_clear_tag, row[1:])) + is_span_tag(row[0]) for row in rows]
    in_one_column = 2 * shape.tag_evidence >= len(rows) and any(counts)
    at_line_ends = 2 * sum(_is_clear_tag(row[-1]) for row in rows) >= len(rows)
    return (in_one_column or at_line_ends) and max(shape.tag_evidence, sum(counts)) > 1


def _is_clear_tag(cell: str) -> bool:
    return cell == OUTSIDE or (is_span_tag(cell) and cell[0].isupper())


def _has_plain_tags(columns: list[Column]) -> bool:
    first = columns[0]
    last = next((column for column in reversed(columns) if not column.is_blank), first)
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
    return last.variety > 1 and last.is_upper_case and (rows > 4 or first.counts_up)
