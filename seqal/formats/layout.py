"""Which column holds the words, and which the tags."""

from collections.abc import Mapping
from functools import partial

from seqal.errors import listed, quote
from seqal.formats.cells import Column
from seqal.formats.reading import Reading
from seqal.formats.table import SENTENCE_NAME, TAG_NAME, WORD_NAME, Table

# Columns by their place, counted from 0.
type Columns = Mapping[int, Column]

_FEW_ROWS = 20


def choose_columns(reading: Reading, table: Table) -> tuple[int, int | None]:
    """The places of the words and, unless the file has none, of the tags."""
    word, tag = reading.given_columns(len(table.columns), table.lines[0])
    numbering = table.named(SENTENCE_NAME)
    columns = {n: column for n, column in enumerate(table.columns) if n not in numbering}
    if word is None:
        named = [place for place in table.named(WORD_NAME) if place != tag]
        find = partial(_word_column, reading, table, _without(columns, tag))
        word = named[-1] if named else reading.choose("words", find)
    if tag is None:
        others = _without(columns, word)
        tag = choose_span_column(reading, others)
        if tag is None:
            # A column may be empty at the start of a file, so each new one reopens the choice.
            filled = reading.total("filled", {n: 1 for n in others if not others[n].is_blank})
            choice = partial(_plain_column, reading, table, others, word)
            tag = reading.choose(f"tags among {sorted(filled)}", choice)
    return word, reading.agreed("tag column", tag)


def choose_span_column(reading: Reading, columns: Columns) -> int | None:
    """The entity column with most spans. Chunks count only where there is no entity column."""
    seen = reading.total("span columns", {n: 1 for n in columns if columns[n].holds_spans})
    whole = {n: reading.whole(f"spans in {n}", columns[n]) for n in columns if n in seen}
    spans = [place for place, column in whole.items() if column.holds_spans]
    candidates = [place for place in spans if not whole[place].holds_chunks] or spans
    if len(reading.agreed("span columns", candidates)) < 2:
        return candidates[0] if candidates else None
    counts = reading.total("spans", {place: columns[place].span_count for place in candidates})
    best = reading.agreed("most spans", max(candidates, key=counts.__getitem__))
    reading.note(
        f"columns {listed([str(place + 1) for place in candidates])} hold span tags; "
        f"read column {best + 1}, which has most spans ({counts[best]:,}); "
        "pass --tag-column for another"
    )
    return best


def _word_column(reading: Reading, table: Table, columns: Columns) -> int:
    if not columns:
        reading.refuse(table.lines[0], "the only column holds the words; drop --tag-column")
    free = {
        place: column
        for place, column in columns.items()
        if not (column.holds_spans or column.is_side_column or column.is_blank)
    }
    wordy = [
        place
        for place, column in free.items()
        if not (column.holds_numbers or column.holds_parts_of_speech or column.repeats_in_runs)
    ]
    if not wordy:
        # In a very short file the words themselves may look like numbers or tags.
        pool = free or columns
        return min(pool, key=lambda place: (pool[place].counts_up, pool[place].holds_spans))
    first = wordy[0]
    richest = max(wordy, key=lambda place: (free[place].variety, not free[place].is_upper_case))
    if free[richest].variety >= 4 * free[first].variety:
        return richest
    in_capitals = free[first].is_upper_case and not free[richest].is_upper_case
    if in_capitals or free[richest].variety > 2 * free[first].variety:
        reading.refuse(table.lines[0], _either(columns, [first, richest], "word"))
    return first


def _plain_column(reading: Reading, table: Table, columns: Columns, word: int) -> int | None:
    filled = {
        place: column
        for place, column in columns.items()
        if not (
            column.is_blank or (place < word and (column.holds_numbers or column.repeats_in_runs))
        )
    }
    named = [place for place in table.named(TAG_NAME) if place in filled]
    if not filled:
        return None
    rows = len(table.lines)
    likely = named or [
        place
        for place, column in filled.items()
        if (len(filled) == 1 or not column.holds_numbers)
        and (
            column.is_upper_case
            or 2 * column.variety <= rows
            or (len(filled) == 1 and rows < _FEW_ROWS)
        )
    ]
    if not likely and reading.word_column is not None:
        reading.note("no column looks like tags, so all are unknown; pass --tag-column if one is")
        return None
    if len(likely) != 1:
        reading.refuse(table.lines[0], _either(columns, likely or list(filled), "tag"))
    if len(filled) > 1 and not named:
        reading.note(f"read the tags from column {likely[0] + 1}; pass --tag-column for another")
    return likely[0]


def _either(columns: Columns, places: list[int], what: str) -> str:
    shown = [f"{place + 1} ({quote(columns[place].cells[0])})" for place in places]
    return (
        f"cannot tell whether the {what}s are in column {' or '.join(shown[:6])}; "
        f"name it with --{what}-column, or pass --format text for prose"
    )


def _without(columns: Columns, place: int | None) -> Columns:
    return {other: column for other, column in columns.items() if other != place}
