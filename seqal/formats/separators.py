"""Finding what separates a file's columns, and splitting lines at it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from seqal.formats.cells import resembles_tag
from seqal.tagset import UNKNOWN

DOCUMENT_MARK = "-DOCSTART-"
COMMENT_MARKS = ("#", "%", "//", ";;")

type Splitter = Callable[[str], list[str]]

_SAMPLE_LINES = 1000
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_ESCAPED = re.compile(r'(?m)(^|\t)"(""|,)"(\t|\r?$)')
_UNUSUAL_SPACES = set(filter(str.isspace, map(chr, range(0x3001)))) - set(" \t\r\n")

# Unlike `str.split`, this keeps no-break spaces and their like inside words.
split_at_spaces: Splitter = re.compile(r"[^ \t]+").findall


@dataclass(frozen=True)
class Shape:
    """How a sample of a file's lines falls into cells at one separator."""

    separator: str
    split: Splitter
    sample: Sequence[str]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [row for row in map(self.split, self.sample) if trimmed(row)]

    @cached_property
    def tagged_rows(self) -> list[list[str]]:
        return [row for row in self.rows if len(trimmed(row)) > 1 and any(map(resembles_tag, row))]

    @property
    def _typical_rows(self) -> list[list[str]]:
        """Rows that lost their tags must not set the width, however many they are."""
        split = [row for row in self.rows if len(trimmed(row)) > 1]
        return self.tagged_rows if 2 * len(self.tagged_rows) >= len(split) > 0 else self.rows

    @cached_property
    def filled(self) -> int:
        """The usual number of cells, without empty ones at the end."""
        return _commonest(len(trimmed(row)) for row in self._typical_rows)

    @cached_property
    def width(self) -> int:
        return max(self.filled, _commonest(map(len, self._typical_rows)))

    @property
    def split_share(self) -> float:
        """The share of lines that the separator splits."""
        return sum(len(row) > 1 for row in self.rows) / max(1, len(self.rows))

    @property
    def regular_rows(self) -> list[list[str]]:
        return [row for row in self.rows if self.filled <= len(row) <= self.width]

    @property
    def tag_evidence(self) -> int:
        """How many regular rows have a tag, in the column where most do."""
        places = Counter(
            place
            for row in self.regular_rows
            if len(row) > 1
            for place, cell in enumerate(row)
            if resembles_tag(cell) and (cell != UNKNOWN or self.separator != " " or len(row) == 2)
        )
        return max(places.values(), default=0)


def space_splitter(text: str) -> Splitter:
    """`split_at_spaces`, or a quicker way if it gives the same for this text's lines."""
    return split_at_spaces if any(space in text for space in _UNUSUAL_SPACES) else str.split


def has_escapes(text: str) -> bool:
    """Whether a cell between tabs is a quote or a comma, as a spreadsheet would write it."""
    return ('""""' in text or '","' in text) and _ESCAPED.search(text) is not None


def find_shape(lines: Sequence[str], text: str, escapes: bool | None = None) -> Shape:
    """`escapes` is `has_escapes` of the whole file, where `text` is only a piece of it."""
    sample = sample_of(lines)
    tabs = _tab_shape(sample, has_escapes(text) if escapes is None else escapes)
    spaces = Shape(" ", space_splitter(text), sample)
    sheets = [Shape(mark, partial(_split_sheet, mark), sample) for mark in ",;|"]
    # Tabs go first and spaces last, since the cells of the others may hold spaces.
    shapes = [tabs, *sheets, spaces]
    splitting = [shape for shape in shapes if shape.split_share >= 0.5]
    most = max((shape.tag_evidence for shape in splitting), default=0)
    return next((shape for shape in splitting if 2 * shape.tag_evidence >= most), spaces)


def first_lines(lines: Iterable[str]) -> list[str]:
    """Enough lines to judge a file by, without blank ones and document marks."""
    filled = (line for line in lines if line.strip() and not line.startswith(DOCUMENT_MARK))
    return list(islice(filled, _SAMPLE_LINES))


def sample_of(lines: Iterable[str]) -> list[str]:
    """The first lines that are surely not comments or, failing those, any."""
    head = first_lines(lines)
    return [line for line in head if not line.startswith(COMMENT_MARKS)] or head


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _commonest(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width == 2, width), default=1)


def _tab_shape(sample: list[str], escapes: bool) -> Shape:
    cells = [cell for line in sample for cell in line.split("\t")]
    with_quotes = [cell for cell in cells if '"' in cell]
    # Quotes are words in most corpora; only a spreadsheet's escapes show that they are not.
    if all(map(_QUOTED.fullmatch, with_quotes)) and (escapes or 2 * len(with_quotes) > len(cells)):
        return Shape("\t", partial(_split_sheet, "\t"), sample)
    exact = Shape("\t", _split_tabs, sample)
    aligned = Shape("\t", _split_runs_of_tabs, sample)
    return aligned if aligned.tag_evidence > exact.tag_evidence else exact


def _split_tabs(line: str) -> list[str]:
    cells = line.split("\t")
    return [cell.strip(" ") or cell for cell in cells] if " " in line else cells


def _split_runs_of_tabs(line: str) -> list[str]:
    return [cell for cell in _split_tabs(line) if cell]


def _split_sheet(separator: str, line: str) -> list[str]:
    cells = line.split(separator)
    if '"' in line and len(line) < csv.field_size_limit():
        # A lone quote is a word that was typed as it is.
        with suppress(csv.Error):
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    elif len(cells) == 3 and cells[:2] == ["", ""] and resembles_tag(cells[2].strip()):
        cells = [separator, cells[2]]
    return [cell.strip(" ") for cell in cells]
