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

MAX_KINDS = 100

Entry = tuple[str, str]
# Cells, by the number of their line.
Rows = dict[int, list[str]]

# Spaces go last, since the cells of the others hold spaces.
_SEPARATORS = "\t,;| "
_LIST_FORMATS = ("conll", "csv", "text")
_LABEL_HEADING = re.compile(rf"{TAG_NAME.pattern}|(entity|ner?)?(types?|category|kind)")
_PHRASE_HEADING = re.compile(rf"{WORD_NAME.pattern}|(phrase|name|term|entity|mention|pattern)s?")


def read_entries(path: Path, tagset: TagSet) -> list[Entry]:
    """At least one phrase, each with one of the project's labels."""
    reading = None if path.is_dir() else Reading(path).of(path)
    entries = _listed(reading, tagset) if reading and _is_list(reading) else _tagged(path, tagset)
    if not entries:
        raise InputError(f"{path} has no phrases; put a phrase, a tab and a label on each line")
    return entries


def read_own_entries(path: Path) -> list[Entry]:
    """The same under the file's own kinds of phrase, which need not be labels. It may have none."""
    reading = None if path.is_dir() else Reading(path).of(path)
    if not (reading and _is_list(reading)):
        return read_entries(path, formats.read(path).tagset)
    tables = [
        [row for row in _rows(reading, separator).values() if not row[0].startswith(COMMENT_MARKS)]
        for separator in _SEPARATORS.strip(" ")
    ]
    rows = max(tables, key=lambda rows: sum(len(row) > 1 for row in rows))
    split = [row for row in rows if len(row) > 1]
    if rows and 2 * len(split) <= len(rows):
        return [(line.strip(), path.stem) for line in reading.lines if line.strip()]
    # The kinds are the column that varies least.
    columns = (
        {row[at].casefold() for row in split}
        for at in range(-1, min(map(len, split), default=0) - 1)
    )
    kinds = sorted(
        kind
        for kind in min(columns, key=len, default=set())
        if kind and not _LABEL_HEADING.fullmatch(re.sub(r"[\W_]", "", kind))
    )
    if len(kinds) > MAX_KINDS:
        raise InputError(
            f"{path} has {len(kinds):,} kinds of phrase, over the limit of {MAX_KINDS}; "
            "put a phrase, a tab and its kind on each line"
        )
    return read_entries(path, TagSet(tuple(kinds), "plain"))


def _is_list(reading: Reading) -> bool:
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

    tables = {separator: _rows(reading, separator) for separator in _SEPARATORS}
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


def _rows(reading: Reading, separator: str) -> Rows:
    rows = {}
    for number, line in enumerate(reading.lines, 1):
        try:
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
        except csv.Error:
            cells = line.split(separator)  # A lone quote was typed as it is.
        if filled := trimmed([cell.strip() for cell in cells]):
            rows[number] = filled
    return rows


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
        name, rest = _apart([re.sub(r"[\W_]", "", cell).casefold() for cell in row], place)
        if rest and _LABEL_HEADING.fullmatch(name):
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
    headed = [at for at, name in enumerate(header) if _PHRASE_HEADING.fullmatch(name)]
    worded = (
        at for at in range(width) if any(map(str.isalpha, "".join(r[at] for r in others if r[at:])))
    )
    return headed[0] if headed else next(worded, 0)
