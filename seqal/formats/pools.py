"""Raw texts with no annotation: a list of strings, or a column of a sheet or of records."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from seqal.corpus import Corpus, Metadata
from seqal.errors import InputError, quote
from seqal.formats import formulas
from seqal.formats.cells import Column, is_tag
from seqal.formats.entries import entry_of, gather_records, is_prose, text_key, text_of
from seqal.formats.gathering import Entry, gather
from seqal.formats.reading import Reading
from seqal.formats.records import Records
from seqal.formats.table import WORD_NAME
from seqal.formats.tokenizing import SENTENCE_END, is_unspaced
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 200_000

# Rows by the line on which they start.
_Rows = dict[int, list[str]]


class Dialect(NamedTuple):
    separator: str
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL


_DIALECTS = (*map(Dialect, "\t,;|"), Dialect("\t", csv.QUOTE_NONE))


def corpus_of_texts(texts: Iterable[str], lang: str | None = None) -> Corpus:
    """A document for each string, with its text and offsets, and its index as its id.

    A string with no words has no document.
    """
    if isinstance(texts, str):
        raise InputError(f"{quote(texts)} is one string; give a list of them")
    entries = [Entry(text, metadata=Metadata(n), line=n) for n, text in enumerate(texts)]
    for entry in entries:
        if not isinstance(entry.text, str):
            raise InputError(f"text {entry.line}: {quote(entry.text)} is not a string; give one")
    if not any(entry.text.strip() for entry in entries):
        return Corpus.from_documents([])
    return gather(Reading(Path("texts"), lang=lang, unit="index"), entries).corpus


def read_records(reading: Reading, records: Records) -> TaggedCorpus:
    key = reading.choose("text", lambda: text_key(reading, records))
    return gather_records(reading, records, lambda one: entry_of(one, text_of(one, key), [key]))


def is_sheet_of_texts(reading: Reading) -> bool:
    """Whether a file is a table of texts, and not one of words or a text itself."""
    if reading.text_column or reading.word_column or reading.tag_column:
        return bool(reading.text_column)
    is_sheet = formulas.is_sheet(reading.path)
    if not is_sheet and "text" not in reading.text[:1000].casefold():
        return False
    dialect, sample = _sample(reading)
    if not sample:
        return False
    width = _width(sample)
    header, *body = [row for row in _at_width(sample, dialect, width).values() if len(row) == width]
    names = [cell.strip().casefold() for cell in header]
    columns = [Column([row[place] for row in body or [header]]) for place in range(width)]
    has_tags = any(column.share(_ends_in_tag) > 0.5 for column in columns)
    if not is_sheet:
        is_regular = width > 1 and len(body) + 1 >= 0.9 * len(sample) and not has_tags
        return is_regular and "text" in names and is_prose(columns[names.index("text")].cells)
    if "text" in names:
        texts = columns[names.index("text")]
        return is_prose(texts.cells) or (not has_tags and texts.share(lambda c: " " in c) > 0.3)
    is_words = has_tags or any(map(WORD_NAME.fullmatch, names))
    return not is_words and any(is_prose(column.cells) for column in columns)


def _ends_in_tag(cell: str) -> bool:
    """Whether a cell is a tag, or the row of a column file that has spaces between its columns."""
    return is_tag(cell) or any(last != UNKNOWN and is_tag(last) for last in cell.split()[-1:])


def _at_width(rows: _Rows, dialect: Dialect, width: int) -> _Rows:
    """With one column, a spreadsheet that separates by semicolons does not quote commas."""
    if width > 1:
        return rows
    return {line: [dialect.separator.join(row)] for line, row in rows.items()}


def read_sheet(reading: Reading) -> TaggedCorpus:
    dialect, sample = _sample(reading)
    rows = dict(rows_of(reading, reading.text, dialect))
    if not rows:
        reading.refuse_as_empty()
    width = _width(sample or rows)
    rows = _at_width(rows, dialect, width)
    names = _take_header(reading, rows, width)
    records = {}
    for line, row in rows.items():
        if len(row) < len(names) or "".join(row[len(names) :]).strip():
            reading.fault(
                line,
                f"the row has {len(row)} of {len(names)} cells; give each row one for each column, "
                f"with double quotes around any that holds {quote(dialect.separator)}",
            )
        else:
            cells = zip(names, row, strict=False)
            records[line] = {name: cell for name, cell in cells if cell or not name.isdecimal()}
    if not records:
        reading.refuse_as_empty()
    return read_records(reading, records)


def _take_header(reading: Reading, rows: _Rows, width: int) -> list[str]:
    """Remove the header and any title from the rows. A column with no name gets its number."""
    head = list(islice(rows.items(), 6))
    named = [line for line, row in head if _is_header_with(row, reading.text_column or "text")]
    full = [line for line, row in head if sum(map(bool, row)) >= min(2, width)]
    if width == 1:
        # Any row could be a text, so only a title that is marked or stands apart is one.
        full = [
            line
            for before, (line, (cell,)) in pairwise(head)
            if cell.isidentifier() and _is_title(*before, next_line=line)
        ]
    first = (named or full or [head[0][0]])[0]
    cells = [cell.strip() for cell in rows[first]]
    wanted = (reading.text_column or "text").casefold()
    if wanted not in map(str.casefold, cells) and _has_prose(cells):
        reading.note("the first row does not name the columns, so it is read as a text")
        return [str(place + 1) for place in range(width)]
    if first != head[0][0]:
        reading.note(f"skipped {quote(head[0][1][0])}, down to line {first - 1}, as a title")
    if width == 1 and not named and " " in cells[0]:
        reading.note(f"read {quote(cells[0])} as the name of the column, and not as a text")
    for line, _ in head:
        if line <= first:
            del rows[line]
    names = [cell or str(place + 1) for place, cell in enumerate(cells)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        reading.refuse(first, f"two columns are called {quote(twice[0])}; rename one")
    return ["id" if name.casefold() == "id" and "id" not in names else name for name in names]


def _is_header_with(row: list[str], name: str) -> bool:
    others = [cell for cell in row if cell.strip().casefold() != name.casefold()]
    return len(others) < len(row) and not _has_prose(others)


def _has_prose(row: list[str]) -> bool:
    return any(
        len(cell.split()) > 3 or SENTENCE_END.search(cell[-20:]) or is_unspaced([cell])
        for cell in row
    )


def _is_title(line: int, row: list[str], next_line: int) -> bool:
    return row[0].startswith(("# ", "sep=")) or next_line > line + row[0].count("\n") + 1


def _sample(reading: Reading) -> tuple[Dialect, _Rows]:
    """The dialect in which the first rows are most alike, and those rows."""
    samples: dict[Dialect, _Rows] = {}
    for dialect in _DIALECTS:
        rows = rows_of(reading, reading.text[:_SAMPLE_CHARACTERS], dialect)
        samples[dialect] = {}
        with suppress(InputError):
            samples[dialect].update(islice(rows, _SAMPLE_ROWS))

    def evidence(dialect: Dialect) -> tuple[int, bool]:
        rows = samples[dialect]
        width = _width(rows) if rows else 1
        return sum(len(row) == width > 1 for row in rows.values()), dialect.separator in "\t,"

    best = max(samples, key=evidence)
    if not evidence(best)[0]:
        best = Dialect("\t" if reading.path.suffix.lower() == ".tsv" else ",")
    return best, samples[best]


def _width(rows: _Rows) -> int:
    """That of the row that names a `text` column, or else the commonest."""
    for row in islice(rows.values(), 6):
        if _is_header_with(row, "text"):
            return len(row)
    widths = Counter(map(len, rows.values()))
    return max(widths, key=lambda width: (widths[width], width))


def rows_of(reading: Reading, text: str, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="")
    sheet = csv.reader(lines, delimiter=dialect.separator, quoting=dialect.quoting, strict=True)
    line = 1
    try:
        for row in sheet:
            if "".join(row).strip():
                yield line, row
            line = sheet.line_num + 1
    except csv.Error:
        remedy = 'close it at the end of its cell, and write a quote inside a cell as ""'
        reading.refuse(line, f"a double quote is out of place; {remedy}")
