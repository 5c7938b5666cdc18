"""Reading a batch from a spreadsheet, saved as .xlsx or as CSV. Ids place the rows."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from seqal.errors import Fault, InputError, ProjectError, quote
from seqal.formats.batches.conll import YES_OR_NO
from seqal.formats.batches.showing import Finder, Shown, point_in_log, same_word
from seqal.formats.pools import Dialect, rows_of
from seqal.formats.reading import Reading
from seqal.formats.records import BadRecordError
from seqal.questions import Question, Reply

_CONTEXT_WORDS = 10
_ROW_ID = re.compile(r"(q\d{1,12})-w(\d{1,5})(?:-s(\d{1,15}))?", re.IGNORECASE)
_NEEDED = ("id", "word", "answer")
_READ = (*_NEEDED, "before", "after", "suggestion", "accept")
# What a spreadsheet takes for a number, a date, a formula or a truth value when it opens a CSV.
_CONVERTIBLE = re.compile(r"\d|^[-=+@']|^(true|false)$", re.IGNORECASE)

# Each row's place and cells.
type Sheet = list[tuple[str, list[str]]]


class _Row(NamedTuple):
    place: str
    suggestion: str
    answer: str | None
    seen: int | None = None


def row_id(question: Question, word: int) -> str:
    return f"{question.id}-w{word + 1}" + (f"-s{question.seen}" if question.seen else "")


def context(shown: Shown, word: int) -> dict[str, str]:
    return {
        "before": shown.part(word - _CONTEXT_WORDS, word)[-500:],
        "word": shown.part(word, word + 1),
        "after": shown.part(word + 1, word + 1 + _CONTEXT_WORDS)[:500],
    }


def sheets_of_workbook(reading: Reading) -> list[Sheet]:
    from openpyxl import load_workbook

    sheets = []
    try:
        # It warns of the features that it would lose in saving, and nothing is saved.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for sheet in load_workbook(io.BytesIO(reading.data), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs record too small a size.
                sheets.append(
                    [
                        (
                            f"{reading.path}, sheet {sheet.title}, row {number}",
                            ["" if cell is None else str(cell) for cell in row],
                        )
                        for number, row in enumerate(sheet.iter_rows(values_only=True), 1)
                        if any(cell is not None for cell in row)
                    ]
                )
    except Exception as error:  # Each part of a workbook has its own parser, and its own errors.
        raise InputError(
            f"{reading.path}: the workbook is damaged ({error}); save it again as .xlsx"
        ) from error
    return sheets


def sheet_of_csv(reading: Reading) -> Sheet | None:
    """None unless a cell holds a row's id. What stands beside that is the separator."""
    cell = rf'"?\b{_ROW_ID.pattern}\b"?'
    found = re.search(rf"(?i)(?P<before>[,;\t|]){cell}|{cell}(?P<after>[,;\t|])", reading.text)
    if not found:
        return None
    rows = rows_of(reading, reading.text, Dialect(found["before"] or found["after"]))
    return [(reading.place(line), cells) for line, cells in rows]


def replies(sheets: Iterable[Sheet], find: Finder, reading: Reading) -> Iterator[Reply | Fault]:
    find = cache(find)
    by_question: defaultdict[str, dict[int, _Row]] = defaultdict(dict)
    tables = [table for table in map(_table, sheets) if table is not None]
    if not tables:
        raise InputError(
            f"{reading.path}: no sheet has the columns id, word and answer; "
            "give the file that `seqal query` wrote"
        )
    for place, cells in (row for table in tables for row in table):
        try:
            question, word, row = _row(place, cells, find)
        except BadRecordError as error:
            yield Fault(place, str(error))
            continue
        rows = by_question[question]
        if (other := rows.get(word)) is None:
            rows[word] = row
        elif other.suggestion != row.suggestion or len({other.answer, row.answer} - {None}) > 1:
            yield Fault(place, f"{cells['id']} is answered otherwise at {other.place}; keep one")
        elif row.answer:
            rows[word] = row
    # In the order of asking, so that sorting cannot change which of two answers to a word holds.
    for question in sorted(by_question, key=lambda name: int(name[1:])):
        rows = by_question[question]
        absent = _Row(next(iter(rows.values())).place, "", None)
        whole = (rows.get(word, absent) for word in range(len(find(question).words)))
        places, suggested, tags, _ = zip(*whole, strict=True)
        yield Reply(
            absent.place,
            tags,
            question,
            suggested=suggested,
            word_places=places,
            seen=min(row.seen or 0 for row in rows.values()) or None,
        )


def _table(sheet: Sheet) -> list[tuple[str, dict[str, str]]] | None:
    """The rows that have an id or an answer, by column name. None for a sheet of something else."""
    headers = [number for number, (_, cells) in enumerate(sheet) if _is_header(cells)]
    if not headers:
        for place, _ in (row for row in sheet if _has_id(row[1])):
            raise InputError(
                f"{place}: no row names the columns id, word and answer; put the header back"
            )
        return None
    header_place, names = sheet[headers[0]][0], _names(sheet[headers[0]][1])
    for name in (name for name in _READ if names.count(name) > 1):
        raise InputError(f"{header_place}: two columns are called {quote(name)}; rename one")
    table = []
    for number, (place, cells) in enumerate(sheet):
        row = dict(zip(names, map(str.strip, cells), strict=False))
        # A title stands above the header, and so may rows that were sorted with it.
        is_below = number > headers[0] and not _is_header(cells)
        if _has_id(cells) or (is_below and any(map(row.get, ("suggestion", "answer", "accept")))):
            table.append((place, row))
    return table


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _is_header(cells: Sequence[str]) -> bool:
    return set(_NEEDED) <= set(_names(cells))


def _has_id(cells: Sequence[str]) -> bool:
    return any(_ROW_ID.fullmatch(cell.strip()) for cell in cells)


def _row(place: str, cells: dict[str, str], find: Finder) -> tuple[str, int, _Row]:
    name = cells.get("id", "")
    if not (match := _ROW_ID.fullmatch(name)):
        raise BadRecordError(f"the id is {quote(name)}; put back the row's id, such as q12-w3")
    question, word = match[1].lower(), int(match[2]) - 1
    try:
        shown = find(question)
    except ProjectError:
        shown = None
    if shown is None or not 0 <= word < len(shown.words):
        raise BadRecordError(f"the project has no row {quote(name)}; is this its batch?")
    sent = context(shown, word)
    kept = {key for key, text in sent.items() if same_word(cells.get(key, ""), text)}
    if "word" not in kept and not (kept and _CONVERTIBLE.search(sent["word"])):
        raise BadRecordError(
            f"the word is {quote(cells.get('word', ''))} where {name} has {quote(sent['word'])}; "
            "put it back, sort whole rows only, and save as .xlsx or as CSV in UTF-8"
        )
    accept, suggestion = cells.get("accept", "").casefold(), cells.get("suggestion", "")
    if accept not in YES_OR_NO:
        raise BadRecordError(f"accept is {quote(cells['accept'])}; write yes, or leave it empty")
    answer = cells.get("answer") or (suggestion if YES_OR_NO[accept] else "")
    return question, word, _Row(place, suggestion, answer or None, point_in_log(match[3]))
