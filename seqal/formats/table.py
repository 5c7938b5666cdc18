"""Sorting a column file's lines into rows, breaks, comments, marks, a title and a header."""

import re
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter

from seqal.corpus import NO_METADATA, Metadata
from seqal.errors import quote
from seqal.formats import formulas
from seqal.formats.cells import Column, is_tag, resembles_tag
from seqal.formats.reading import Reading
from seqal.formats.separators import (
    COMMENT_MARKS,
    DOCUMENT_MARK,
    Shape,
    find_shape,
    has_escapes,
    split_at_spaces,
    trimmed,
)

WORD_NAME = re.compile(r"(word|token|form|text|wort|mot|palabra)s?")
TAG_NAME = re.compile(
    r"((ner?|bio|iob2?|entity|gold|[ux]?pos|chunk)(tag|label)?|tag|label|class|nec?oarse\w*)s?"
)
SENTENCE_NAME = re.compile(r"sent(ence)?(id|idx|no|num|number)?")

_NEW_DOCUMENT = re.compile(r"#\s*(?:newdoc|begin document)\b(?: id *= *([^\t]*[^\s]))?")
_METADATA = re.compile(r"#+ *\w[\w.:-]*( \w+)? ?=|# (newdoc|newpar)\b|#(begin|end) document")
_OTHER_NAME = re.compile(r"id|idx|index|lemma")
_HASHTAG = re.compile(r"[#%]\w+")
_MAX_TITLE_LINES = 5
_SPECIAL_STARTS = (*COMMENT_MARKS, DOCUMENT_MARK, " ", "\t", ",", ";", "|", '"')


@dataclass
class Table:
    """`lines` has one entry a row. The starts are row indices."""

    columns: list[Column] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sentence_starts: set[int] = field(default_factory=lambda: {0})
    document_starts: dict[int, Metadata] = field(default_factory=dict)

    def named(self, name: re.Pattern[str]) -> list[int]:
        """The columns whose header cell is such a name."""
        return [place for place, cell in enumerate(self.names) if name.fullmatch(cell)]


def new_document(comment: str) -> Metadata | None:
    """The document that a comment opens, if it opens one."""
    match = _NEW_DOCUMENT.match(comment)
    return Metadata(match[1]) if match else None


def read_table(reading: Reading) -> Table:
    head, escapes = reading.head, reading.anywhere("escapes", has_escapes(reading.text))
    shape = find_shape(head.lines, reading.text, escapes)
    skipped, names = _skip_heading(head, shape)
    if skipped:
        shape = find_shape(head.lines[skipped:], reading.text, escapes)
    table = Table(names=names)
    width = max(shape.width, len(names))
    # Files that were joined end to end repeat their header.
    header = head.lines[skipped - 1] if len(names) > 1 else None
    skipped *= reading.is_first
    comments = _Comments(shape)
    split, lines = shape.split, table.lines
    if formulas.is_sheet(reading.path) or shape.separator in ",;":
        split = formulas.unescaping(split, reading.text)
    rows: list[tuple[str, ...]] = []
    for number, line in enumerate(reading.lines[skipped:], skipped + 1):
        cells = split(line)
        if len(cells) != width or line.startswith(_SPECIAL_STARTS) or not line.strip():
            filled = trimmed(cells)
            opens_sentence = len(rows) in table.sentence_starts
            if not filled:
                table.sentence_starts.add(len(rows))
                continue
            if filled[0].startswith(DOCUMENT_MARK):
                table.document_starts[len(rows)] = NO_METADATA
                table.sentence_starts.add(len(rows))
                continue
            if comments.include(line, filled, opens_sentence):
                if (metadata := new_document(line)) is not None:
                    table.document_starts[len(rows)] = metadata
                continue
            if not (cells := _fit(reading, number, cells, shape, width)):
                continue
        if DOCUMENT_MARK in cells:
            table.document_starts[len(rows)] = NO_METADATA
        elif line != header:
            rows.append(tuple(cells))
            lines.append(number)
    if not rows:
        reading.refuse_as_empty()
    table.columns = [Column(list(map(itemgetter(place), rows))) for place in range(width)]
    table.names = names[:width]
    return table


def _fit(reading: Reading, number: int, cells: list[str], shape: Shape, width: int) -> list[str]:
    """The row at the table's width, or nothing if that is a fault."""
    line = reading.lines[number - 1]
    if shape.separator == "\t" and "\t" not in line:
        spaced = split_at_spaces(line)
        if len(spaced) == shape.filled and any(map(is_tag, spaced)):
            cells = spaced
    # Once the user has named both columns, the others do not matter.
    named = reading.word_column and reading.tag_column
    if named or (len(cells) >= shape.filled and len(trimmed(cells)) <= width):
        return (cells + [""] * width)[:width]
    count = len(trimmed(cells))
    remedy = (
        "fill in what is missing, with ? for an unknown tag"
        if count < shape.filled
        else "put tabs between columns if words hold spaces, or pass --format text for prose"
    )
    columns = "1 column" if count == 1 else f"{count} columns"
    reading.fault(number, f"{quote(line)} has {columns}, not {shape.filled}; {remedy}")
    return []


class _Comments:
    """Tells comments from rows whose word starts with a comment mark."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        first = Column([row[0] for row in shape.rows])
        self._words_come_first = shape.filled < 3 or not first.holds_numbers or len(first.cells) < 3
        self._last_cells = {row[-1] for row in shape.rows if not row[0].startswith(COMMENT_MARKS)}

    def include(self, line: str, cells: list[str], opens_sentence: bool) -> bool:
        if not line.lstrip('" ').startswith(COMMENT_MARKS):
            return False
        shape = self._shape
        fits = shape.filled <= len(cells) <= shape.width
        tagged = any(map(resembles_tag, cells[1:]))
        if _METADATA.match(line):
            is_one_word = "=" in cells[0] and " " not in cells[0] and "=" not in cells[-1]
            return not (fits and (is_one_word or (tagged and shape.separator != " ")))
        if not self._words_come_first:
            return not (fits and tagged)
        if fits and (tagged or cells[-1] in self._last_cells):
            return False
        if fits and shape.separator == " " and len(cells) > 1:
            # `# SYM` and `#Paris PER` are rows, and `# note` is not.
            return cells[0] in COMMENT_MARKS and any(map(str.islower, cells[-1])) and opens_sentence
        if fits:
            return " " in cells[0]
        pieces = split_at_spaces(line)
        if len(pieces) == 1:
            return opens_sentence and not _HASHTAG.fullmatch(cells[0]) and line != "%"
        if len(pieces) <= shape.filled + 1 and is_tag(pieces[-1]):
            return False
        return opens_sentence or (pieces[0] in COMMENT_MARKS and len(pieces) >= shape.filled)


def _skip_heading(reading: Reading, shape: Shape) -> tuple[int, list[str]]:
    """How many lines the title and the header row take, and the header's names."""
    rows = (
        (number, cells)
        for number, line in enumerate(reading.lines, 1)
        if not line.startswith(COMMENT_MARKS) and (cells := trimmed(shape.split(line)))
    )
    title_end = 0
    may_be_title = True
    for number, cells in islice(rows, _MAX_TITLE_LINES + 1):
        pieces = split_at_spaces(" ".join(cells))
        if any(map(resembles_tag, pieces)) or DOCUMENT_MARK in pieces:
            break
        if names := header_names(reading, cells):
            _note_title(reading, number - 1 if title_end or not may_be_title else 0)
            return number, names
        if shape.filled <= len(cells) <= shape.width and shape.filled > 1:
            may_be_title = False
        stands_apart = not any(trimmed(shape.split(x)) for x in reading.lines[number : number + 1])
        may_be_title &= len(pieces) > (1 if stands_apart else shape.filled + 1) and shape.filled > 1
        if may_be_title:
            title_end = number
    _note_title(reading, title_end)
    return title_end, []


def _note_title(reading: Reading, last_line: int) -> None:
    if last_line:
        title = next(line for line in reading.lines if line.strip())
        reading.note(f"skipped {quote(title)}, down to line {last_line}, as a title")


def header_names(reading: Reading, cells: list[str]) -> list[str]:
    """A header row's cells, in lower case and with only their letters and digits."""
    names = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    if len(names) == 1:
        # A lone `word` is a word, except at the top of a spreadsheet.
        has_company = formulas.is_sheet(reading.path) and reading.lines[0].strip('" ') == cells[0]
    else:
        kinds = (TAG_NAME, SENTENCE_NAME, _OTHER_NAME)
        has_company = any(kind.fullmatch(name) for kind in kinds for name in names)
    return names if has_company and any(map(WORD_NAME.fullmatch, names)) else []
