"""Finding the phrases, and their kinds, in a list that someone typed or saved."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from seqal.errors import InputError, quote
from seqal.formats.reading import Reading
from seqal.formats.separators import COMMENT_MARKS, trimmed
from seqal.formats.table import TAG_NAME, WORD_NAME

# A phrase, and its kind or "".
type Entry = tuple[str, str]
# These two go by the number of the line.
type Entries = dict[int, Entry]
type _Rows = dict[int, list[str]]

MAX_KINDS = 100
REMEDY = (
    "put a phrase, a tab and its kind on each line, or name the columns `phrase` and `kind` "
    "in a header; a list with no kinds needs only `phrase`"
)

_TITLE_LINES = 10
_SHORT_LIST = 20
_LAST = -1
_KIND_HEADING = re.compile(rf"{TAG_NAME.pattern}|(entity|ner?)?(types?|category|kind)")
_PHRASE_HEADING = re.compile(rf"{WORD_NAME.pattern}|(phrase|name|term|entity|mention|pattern)s?")
_COMMENT = re.compile(rf"({'|'.join(COMMENT_MARKS)})+(\s|$)|```|sep=.$")
_CODE = re.compile(r"[^\W\d]{2,}([- ][^\W\d]+)*")
_USUAL_LABEL = re.compile(
    r"PER(SON)?|LOC(ATION)?|ORG(ANI[SZ]ATION)?|MISC|GPE|NORP|FAC|PRODUCT|EVENT"
    r"|CHEMICAL|DISEASE|DRUG|GENE"
)


@dataclass(frozen=True)
class _Table:
    reading: Reading
    separator: str
    rows: _Rows
    is_label: Callable[[str], bool]

    @classmethod
    def of(cls, reading: Reading, separator: str, labels: Sequence[str]) -> _Table:
        known = set(map(folded, labels))

        def is_label(cell: str) -> bool:
            # Between spaces, `Gene` or `Event` is more likely part of a name.
            usual = _USUAL_LABEL.fullmatch(cell if separator == " " else cell.upper())
            return bool(usual) or folded(cell) in known

        rows = {}
        for number, line in enumerate(reading.lines, 1):
            row = _cells(line, separator)
            is_sign = separator != " " and row[1:] and row[0] in COMMENT_MARKS and is_label(row[-1])
            if row and (is_sign or not _COMMENT.match(line)):
                rows[number] = row
        return cls(reading, separator, rows, is_label)

    @property
    def split(self) -> _Rows:
        return {line: row for line, row in self.rows.items() if len(row) > 1}

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.split.values() if _cell(row, at)]

    def below(self, header: int) -> _Table:
        rows = {line: row for line, row in self.rows.items() if line > header}
        return _Table(self.reading, self.separator, rows, self.is_label)

    def by_columns(self, phrase: int, kind: int) -> Entries:
        return {line: (_cell(row, phrase), _cell(row, kind)) for line, row in self.rows.items()}

    def by_kind(self, kind: int) -> Entries:
        """The phrase is in the first other column that has words, and not numbers or ids."""
        apart = {line: _apart(row, kind) for line, row in self.rows.items()}
        others = [rest for line, (_, rest) in apart.items() if self.rows[line][1:]]
        width = 1 if self.separator == " " else min(map(len, others), default=1)
        is_numbered = all(any(map(str.isdecimal, rest)) for rest in others)
        if (width == 1 and self.separator != "\t") or (_is_prose(self) and not is_numbered):
            return self.by_joining(kind)
        at = max(range(width), key=lambda at: _wordiness([_cell(rest, at) for rest in others]))
        return {line: (_cell(rest, at), name) for line, (name, rest) in apart.items()}

    def by_joining(self, kind: int) -> Entries:
        """Any other separator on a line is part of its phrase."""
        joint = f"{self.separator.strip()} "
        apart = ((line, *_apart(row, kind)) for line, row in self.rows.items())
        return {line: (joint.join(rest), name) for line, name, rest in apart}

    def by_lines(self) -> Entries:
        lines = self.reading.lines
        return {
            line: (lines[line - 1].strip() if row[1:] else row[0], "")
            for line, row in self.rows.items()
        }

    def doubt(self, line: int, cause: str) -> InputError:
        shown = quote(self.reading.lines[line - 1])
        return InputError(f"{self.reading.place(line)}: in {shown}, {cause}; {REMEDY}")


def entries_of(reading: Reading, labels: Sequence[str]) -> Entries:
    """A header says where the kinds are. Else a column of labels does, or the cells' looks."""
    tabs, *sheets, spaces = (_Table.of(reading, separator, labels) for separator in "\t,;| ")
    sheet = max(sheets, key=lambda one: len(one.split))
    for way in (_under_header, partial(_under_header, names_both=False), _beside_labels):
        for one in (tabs, sheet, *(other for other in sheets if other is not sheet), spaces):
            if (entries := way(one)) is not None:
                return entries
    table = tabs if tabs.split else sheet
    # A few commas in a list are more likely those of its phrases.
    if table is not tabs and 2 * len(table.split) <= len(table.rows) and _is_prose(table):
        return _at_spaces(spaces)
    return _at_separator(table)


def folded(kind: str) -> str:
    return unicodedata.normalize("NFKC", kind).casefold()


def _under_header(table: _Table, names_both: bool = True) -> Entries | None:
    """None if there is no header. Only one that names both columns may come after a title."""
    for number, (line, row) in enumerate(islice(table.rows.items(), _TITLE_LINES)):
        names = [re.sub(r"[\W_]", "", cell).casefold() for cell in row]
        phrases = [at for at, name in enumerate(names) if _PHRASE_HEADING.fullmatch(name)]
        kinds = [at for at, name in enumerate(names) if _KIND_HEADING.fullmatch(name)]
        # `entity` may head either column, or be a kind.
        phrase = min(phrases, key=kinds.__contains__, default=None)
        kind = min(set(kinds) - {phrase}, key=lambda at: (at in phrases, at), default=None)
        is_named = phrase is not None and kind is not None
        if not is_named and (names_both or number or any(map(table.is_label, row))):
            continue
        body = table.below(line)
        if phrase is None or kind is None:
            if table.separator == " " and row[1:]:
                continue
            if phrase == 0 and not row[1:]:
                table.reading.note(f"took line {line} for a header")
                return body.by_lines()
            if phrase == 0 and phrase not in kinds:
                kind = _label_column(body) or 1
            elif kind is None or not row[1:]:
                continue
            if any(row[at] in body.column(at) for at in (phrase, kind) if at is not None):
                continue
        if table.separator == " " and len(row) != 2:
            continue
        table.reading.note(f"took line {line} for a header" + ", after a title" * bool(number))
        if len(row) == 2 and table.separator != "\t":
            return body.by_joining(_LAST if kind else 0)
        return body.by_kind(kind) if phrase is None else body.by_columns(phrase, kind)
    return None


def _label_column(table: _Table) -> int | None:
    """The column in which half the rows have a label or, between spaces, every row."""
    rows = table.split.values()
    is_spaced = table.separator == " "
    places = (_LAST, 0) if is_spaced else (_LAST, *range(max(map(len, rows), default=0)))
    counts = Counter({at: sum(table.is_label(_cell(row, at)) for row in rows) for at in places})
    ((place, count),) = counts.most_common(1)
    enough = len(table.rows) if is_spaced or _is_prose(table) else len(rows) / 2
    return place if count >= max(enough, 1) else None


def _beside_labels(table: _Table) -> Entries | None:
    return None if (place := _label_column(table)) is None else table.by_kind(place)


def _at_separator(table: _Table) -> Entries:
    firsts, seconds = table.column(0), table.column(1)
    widths = {len(row) for row in table.split.values()}
    if _kind_is_first(table):
        return table.by_kind(0)
    if min(widths, default=0) > 2 and _wordiness(firsts) < 2 and _are_kinds(table.column(2)):
        return table.by_kind(2)  # The rows are numbered.
    if (table.separator == "\t" or len(widths) == 1) and _are_kinds(seconds):
        return table.by_columns(0, 1)
    may_join = _is_prose(table) or (table.separator != "\t" and len(widths) > 1)
    if may_join and _are_kinds(table.column(_LAST)):
        return table.by_joining(_LAST)
    if _is_prose(table):
        if len(set(firsts)) < len(set(seconds)) and _are_kinds(firsts):
            raise table.doubt(next(iter(table.split)), "the kind may come first, or be no kind")
        return table.by_lines()
    # A short list has no room to repeat its kinds.
    is_short = len(seconds) <= _SHORT_LIST and not any(map(str.isdigit, "".join(seconds)))
    if widths == {2} and is_short:
        return table.by_columns(0, 1)
    for at in range(2, min(widths)):
        if _are_kinds(cells := table.column(at)) and _wordiness(cells):
            return table.by_kind(at)
    raise table.doubt(next(iter(table.split)), "column 2 is too varied to be a kind")


def _kind_is_first(table: _Table) -> bool:
    firsts, seconds = table.column(0), table.column(1)
    kinds = len(set(map(folded, firsts)))
    if not 0 < kinds <= MAX_KINDS or not _wordiness(firsts):
        return False
    if kinds < len(set(map(folded, seconds))):
        return _are_codes(firsts) or not (_is_prose(table) or _are_kinds(seconds))
    # With nothing repeated: `SHIP` beside `Mary Rose`.
    has_names = any(" " in cell and cell.istitle() for cell in seconds) and not _repeats(seconds)
    is_coded = _are_codes(firsts) and all(map(str.isupper, firsts))
    return has_names and is_coded and not _is_prose(table)


def _at_spaces(table: _Table) -> Entries:
    """A last word in capitals is a kind, if every line has one."""
    ends = {line: row for line, row in table.split.items() if _stands_out(row)}
    words = [row[-1] for row in ends.values()]
    if 2 * len(ends) <= len(table.rows) or len(set(words)) > MAX_KINDS:
        return table.by_lines()
    if len(ends) == len(table.rows) and all(map(str.isupper, words)):
        return table.by_joining(_LAST)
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
    return len(set(map(folded, cells))) <= MAX_KINDS and (_repeats(cells) or _are_codes(cells))


def _are_codes(cells: Sequence[str]) -> bool:
    return all(_CODE.fullmatch(cell) and (cell.isupper() or cell.islower()) for cell in cells)


def _repeats(cells: Sequence[str]) -> bool:
    return 2 * len(set(map(folded, cells))) <= len(cells)


def _wordiness(cells: Sequence[str]) -> int:
    """0 for numbers, 1 for ids such as `Q42`, and 2 for words."""
    has_letters = any(map(str.isalpha, "".join(cells)))
    return has_letters and 2 - all(any(map(str.isdigit, cell)) for cell in cells)


def _cells(line: str, separator: str) -> list[str]:
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    except csv.Error:
        cells = line.split(separator)  # A lone quote was typed as it is.
    return trimmed([cell.strip() for cell in cells])


def _apart(row: list[str], kind: int) -> tuple[str, list[str]]:
    """A row's kind, and its other cells. A lone cell is a phrase."""
    rest = list(row)
    return rest.pop(kind) if row[1:] and kind < len(row) else "", rest


def _cell(row: list[str], at: int) -> str:
    return row[at] if at < len(row) else ""
