"""Reading a gazetteer's phrases and labels, from a list or from a tagged corpus."""

import csv
import re
from collections import Counter
from functools import cache
from pathlib import Path

from seqal import formats
from seqal.errors import InputError, quote
from seqal.formats.detect import detect
from seqal.formats.reading import Reading, tell
from seqal.formats.separators import COMMENT_MARKS, find_shape, trimmed
from seqal.formats.table import TAG_NAME, WORD_NAME
from seqal.tagset import UNKNOWN, Span, TagSet, label_named, no_such_label, spans_of

type Entry = tuple[str, str]
# Cells, by the number of their line.
type Rows = dict[int, list[str]]

# Spaces go last, since the cells of the others hold spaces.
_SEPARATORS = "\t,;| "
_LIST_FORMATS = ("conll", "csv", "text")
LABEL_HEADING = re.compile(rf"{TAG_NAME.pattern}|(entity|ner?)?(types?|category|kind)")
PHRASE_HEADING = re.compile(rf"{WORD_NAME.pattern}|(phrase|name|term|entity|mention|pattern)s?")


def read_entries(path: Path, tagset: TagSet) -> list[Entry]:
    """At least one phrase, each with one of the project's labels."""
    reading = None if path.is_dir() else Reading(path).of(path)
    entries = _listed(reading, tagset) if reading and is_list(reading) else _tagged(path, tagset)
    if not entries:
        raise InputError(f"{path} has no phrases; put a phrase, a tab and a label on each line")
    return entries


def is_list(reading: Reading) -> bool:
    if detect(reading) not in _LIST_FORMATS:
        return False
    shape = find_shape(reading.lines, reading.text)
    return 2 * shape.tag_evidence <= len(shape.rows)


def _tagged(path: Path, tagset: TagSet) -> list[Entry]:
    tagged = formats.read(path)
    tagged.require_tags(tagset.scheme, str(path))
    entries, names = [], {}
    for name in tagged.tagset.labels:
        if not (label := label_named(name, tagset)):
            raise InputError(f"{path}: {no_such_label(name, tagset)}")
        names[name] = label
    for words, tags in tagged:
        singles = (Span(at, at + 1, tag) for at, tag in enumerate(tags) if tag != UNKNOWN)
        spans = spans_of(tags) if tagset.scheme == "spans" else singles
        entries += [(" ".join(words[start:end]), names[name]) for start, end, name in spans]
    return entries


def _listed(reading: Reading, tagset: TagSet) -> list[Entry]:
    named = cache(lambda cell: label_named(cell, tagset))

    def evidence(separator: str) -> tuple[int, int]:
        split = [row for row in tables[separator].values() if len(row) > 1]
        return sum(any(map(named, row)) for row in split), len(split) * (separator != " ")

    tables = {separator: rows_of(reading, separator) for separator in _SEPARATORS}
    separator = max(tables, key=evidence)
    rows = {
        line: row
        for line, row in tables[separator].items()
        if not row[0].startswith(COMMENT_MARKS) or any(map(named, row[1:]))
    }
    if not rows:
        return []
    # The label is the last cell, wherever that falls, unless some column has more labels.
    places = Counter({-1: sum(bool(named(row[-1])) for row in rows.values())})
    places.update(at for row in rows.values() for at, cell in enumerate(row) if named(cell))
    place = places.most_common(1)[0][0]
    header = _drop_heading(reading, rows, place, tagset)
    column = None if separator == " " else _phrase_column(rows, header, place)
    entries = []
    for line, row in rows.items():
        name, rest = _apart(row, place)
        # In two columns, any further separator is part of the phrase.
        phrase = f"{separator} ".join(rest if column is None else rest[column : column + 1])
        if not (name and phrase.strip()):
            shown = quote(reading.lines[line - 1])
            reading.fault(
                line, f"{shown} is not a phrase and a label; give both, with a tab between"
            )
        elif label := named(name):
            entries.append((phrase, label))
        else:
            reading.fault(line, no_such_label(name, tagset))
    reading.raise_faults()
    tell(reading.notes.lines(reading.path))
    return entries


def rows_of(reading: Reading, separator: str) -> Rows:
    rows = {}
    for number, line in enumerate(reading.lines, 1):
        try:
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
        except csv.Error:
            cells = line.split(separator)  # A lone quote was typed as it is.
        if filled := trimmed([cell.strip() for cell in cells]):
            rows[number] = filled
    return rows


def as_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).casefold()


def _apart(row: list[str], place: int) -> tuple[str, list[str]]:
    """A row's label, and its other cells."""
    rest = list(row)
    return rest.pop(place) if place < len(rest) else "", rest


def _drop_heading(reading: Reading, rows: Rows, place: int, tagset: TagSet) -> list[str]:
    """Remove a header and any title above it, and give the names of the other columns."""
    above = []
    for line, row in rows.items():
        if label_named(_apart(row, place)[0], tagset):
            break
        above.append(line)
        name, rest = _apart([as_heading(cell) for cell in row], place)
        if rest and LABEL_HEADING.fullmatch(name):
            if len(above) > 1:
                reading.note(f"skipped what is above the header on line {line}, as a title")
            for skipped in above:
                del rows[skipped]
            return rest
    return []


def _phrase_column(rows: Rows, header: list[str], place: int) -> int | None:
    """Which of the cells beside the label is the phrase, if rows have more than one."""
    others = [_apart(row, place)[1] for row in rows.values()]
    width = len(header) or min((len(row) for row in others if row), default=1)
    if width == 1:
        return None
    headed = [at for at, name in enumerate(header) if PHRASE_HEADING.fullmatch(name)]
    worded = (
        at for at in range(width) if any(map(str.isalpha, "".join(r[at] for r in others if r[at:])))
    )
    return headed[0] if headed else next(worded, 0)
