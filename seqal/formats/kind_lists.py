"""Reading a gazetteer under its own kinds of phrase, which need not be a project's labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from seqal import formats
from seqal.errors import InputError, counted, listed, quote
from seqal.formats.phrase_lists import (
    LABEL_HEADING,
    PHRASE_HEADING,
    Entry,
    Rows,
    as_heading,
    is_list,
    read_entries,
    rows_of,
)
from seqal.formats.reading import Reading, tell
from seqal.formats.separators import COMMENT_MARKS

MAX_KINDS = 100

_TITLE_LINES = 10
_SHORT_LIST = 20
_COMMENT = re.compile(rf"({'|'.join(COMMENT_MARKS)})+(\s|$)|```")
_CODE = re.compile(r"[^\W\d]{2,}([- ][^\W\d]+)*")
_REMEDY = (
    "put a phrase, a tab and its kind on each line, or name the columns `phrase` and `kind` "
    "in a header; a list with no kinds needs only `phrase`"
)


@dataclass(frozen=True)
class _Table:
    reading: Reading
    separator: str
    rows: Rows

    @classmethod
    def of(cls, reading: Reading, separator: str) -> _Table:
        rows = rows_of(reading, separator).items()
        kept = {line: row for line, row in rows if not _COMMENT.match(reading.lines[line - 1])}
        return cls(reading, separator, kept)

    @property
    def split(self) -> Rows:
        return {line: row for line, row in self.rows.items() if len(row) > 1}

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.split.values() if row[at]]

    def below(self, header: int) -> Rows:
        return {line: row for line, row in self.rows.items() if line > header}

    def by_columns(self, phrase: int, kind: int, header: int = 0) -> list[Entry]:
        rows = self.below(header)
        self._require_phrases(rows, phrase)
        return [(row[phrase], _cell(row, kind)) for row in rows.values()]

    def by_last_cell(self, header: int = 0) -> list[Entry]:
        """Any other separator on a line is part of its phrase."""
        joint = f"{self.separator.strip()} "
        self._require_phrases(self.below(header), 0)
        rows = self.below(header).values()
        return [(joint.join(row[:-1]), row[-1]) if row[1:] else (row[0], "") for row in rows]

    def by_lines(self, header: int = 0) -> list[Entry]:
        lines = self.reading.lines
        return [
            (lines[line - 1].strip() if row[1:] else row[0], "")
            for line, row in self.below(header).items()
        ]

    def _require_phrases(self, rows: Rows, at: int) -> None:
        for line, row in rows.items():
            if not _cell(row, at):
                self.reading.fault(line, f"{self.shown(line)} has no phrase; give one")
        self.reading.raise_faults()

    def shown(self, line: int) -> str:
        return quote(self.reading.lines[line - 1])

    def doubt(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.reading.place(line)}: in {self.shown(line)}, {cause}; {_REMEDY}")


def read_own_entries(path: Path) -> list[Entry]:
    """At least one phrase. Those that are given no kind have the file's name as theirs."""
    reading = Reading(path) if path.is_dir() else Reading(path).of(path)
    if path.is_dir() or not is_list(reading):
        entries = read_entries(path, formats.read(path).tagset)
    else:
        entries = [(phrase, _folded(kind)) for phrase, kind in _listed(reading)]
    if not entries:
        raise InputError(f"{path} has no phrases; put one on each line")
    kinds, bare = sorted({kind for _, kind in entries} - {""}), sum(not kind for _, kind in entries)
    if len(kinds) > MAX_KINDS:
        raise InputError(
            f"{path} has {len(kinds):,} kinds of phrase, over the limit of {MAX_KINDS}; {_REMEDY}"
        )
    told = f"of {counted(len(kinds), 'kind')}: {listed(kinds)}" if kinds else "with no kinds"
    rest = f"; {bare:,} with no kind" if kinds and bare else ""
    reading.note(f"read {counted(len(entries), 'phrase')} {told}{rest}")
    tell(reading.notes.lines(path))
    return [(phrase, kind or path.stem) for phrase, kind in entries]


def _listed(reading: Reading) -> list[Entry]:
    tabs, *sheets, spaces = (_Table.of(reading, separator) for separator in "\t,;| ")
    sheet = max(sheets, key=lambda one: len(one.split))
    table = tabs if tabs.split else sheet
    for one in (tabs, sheet, spaces):
        if (entries := _under_header(one)) is not None:
            return entries
    # A few commas in a list are more likely those of its phrases.
    if table is not tabs and 2 * len(table.split) <= len(table.rows) and _is_prose(table):
        return _at_spaces(spaces)
    return _at_separator(table)


def _under_header(table: _Table) -> list[Entry] | None:
    """None if there is no header. Only one that names both columns may come after a title."""
    for number, (line, row) in enumerate(islice(table.rows.items(), _TITLE_LINES)):
        names = [as_heading(cell) for cell in row]
        phrases = [at for at, name in enumerate(names) if PHRASE_HEADING.fullmatch(name)]
        kinds = [at for at, name in enumerate(names) if LABEL_HEADING.fullmatch(name)]
        # `entity` may head either column, or be a kind.
        phrase = min(phrases, key=kinds.__contains__, default=None)
        kind = min(set(kinds) - {phrase}, key=lambda at: (at in phrases, at), default=None)
        if phrase is None or kind is None:
            if number or (table.separator == " " and row[1:]):
                continue
            if phrase == 0 and not row[1:]:
                table.reading.note(f"took line {line} for a header")
                return table.by_lines(line)
            if phrase == 0 and phrase not in kinds:
                kind = 1
            elif kind is None or not row[1:]:
                continue
            else:
                phrase = int(kind == 0)
            if sum(_cell(other, kind) == row[kind] for other in table.rows.values()) > 1:
                continue
        if table.separator == " " and (phrase, kind, len(row)) != (0, 1, 2):
            continue
        table.reading.note(f"took line {line} for a header" + ", after a title" * bool(number))
        if table.separator == " ":
            return table.by_last_cell(line)
        if (phrase, kind, len(row)) == (0, 1, 2) and table.separator != "\t":
            return table.by_last_cell(line)
        return table.by_columns(phrase, kind, line)
    return None


def _at_separator(table: _Table) -> list[Entry]:
    firsts, seconds = table.column(0), table.column(1)
    widths = {len(row) for row in table.split.values()}
    if (table.separator == "\t" or len(widths) == 1) and _are_kinds(seconds):
        return table.by_columns(0, 1)
    may_join = _is_prose(table) or (table.separator != "\t" and len(widths) > 1)
    if may_join and _are_kinds(table.column(-1)):
        return table.by_last_cell()
    is_swapped = len(set(firsts)) < len(set(seconds)) and _are_kinds(firsts)
    if _is_prose(table) and not is_swapped:
        return table.by_lines()
    # A short list has no room to repeat its kinds.
    is_short = len(seconds) <= _SHORT_LIST and not any(map(str.isdigit, "".join(seconds)))
    if widths == {2} and is_short and not is_swapped:
        return table.by_columns(0, 1)
    cause = "the kind seems to come first" if is_swapped else "column 2 is too varied to be a kind"
    raise table.doubt(next(iter(table.split)), cause)


def _at_spaces(table: _Table) -> list[Entry]:
    """A last word in capitals is a kind, if every line has one."""
    ends = {line: row for line, row in table.split.items() if _stands_out(row)}
    words = [row[-1] for row in ends.values()]
    if 2 * len(ends) <= len(table.rows) or len(set(words)) > MAX_KINDS:
        return table.by_lines()
    if len(ends) == len(table.rows) and all(map(str.isupper, words)):
        return table.by_last_cell()
    if not all(map(str.isupper, words)) and not _repeats(words):
        return table.by_lines()
    raise table.doubt(next(iter(ends)), "the last word may be a kind, or part of the phrase")


def _stands_out(row: list[str]) -> bool:
    """Whether the last word is in one letter case, and the phrase is not in that."""
    last, rest = row[-1], "".join(row[:-1])
    cases = str.isupper, str.islower
    return bool(_CODE.fullmatch(last)) and any(case(last) and not case(rest) for case in cases)


def _is_prose(table: _Table) -> bool:
    """Whether the separators are typed as in `Smith, John`."""
    lines = table.reading.lines
    typed = (f"{table.separator} " in lines[line - 1] for line in table.split)
    return table.separator != "\t" and all(typed)


def _are_kinds(cells: Sequence[str]) -> bool:
    if len(set(map(_folded, cells))) > MAX_KINDS:
        return False
    return _repeats(cells) or all(
        _CODE.fullmatch(cell) and (cell.isupper() or cell.islower()) for cell in cells
    )


def _repeats(cells: Sequence[str]) -> bool:
    return 2 * len(set(map(_folded, cells))) <= len(cells)


def _folded(kind: str) -> str:
    return unicodedata.normalize("NFKC", kind).casefold()


def _cell(row: list[str], at: int) -> str:
    return row[at] if at < len(row) else ""
