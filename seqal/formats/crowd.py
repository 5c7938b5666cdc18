"""Column files with the word, and then one column of tags for each worker."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from seqal.corpus import Corpus
from seqal.errors import ConfigError, quote, suggest
from seqal.files import StrPath
from seqal.formats.cells import Column, resembles_tag
from seqal.formats.columns import check_words, numbered_starts
from seqal.formats.draft import Draft, Spelling
from seqal.formats.reading import Reading, tell
from seqal.formats.table import SENTENCE_NAME, WORD_NAME, Table, read_table
from seqal.tagset import UNKNOWN, TagSet

# A worker, a sentence, and a tag or `?` for each of its words.
type WorkerAnswer = tuple[str, int, list[str]]

_SPELLINGS: dict[str, Spelling] = {"spans": "spans", "io": "io", "plain": "plain"}


@dataclass(frozen=True)
class CrowdFile:
    """`answers` go column by column, from the left."""

    corpus: Corpus
    tagset: TagSet
    workers: tuple[str, ...]
    answers: list[WorkerAnswer]


def read_crowd(path: StrPath, *, format: str | None = None, encoding: str = "utf-8") -> CrowdFile:
    """`format` is "spans", "io" or "plain", for tags that do not show which they are."""
    if format and format not in _SPELLINGS:
        raise ConfigError(f"{quote(format)} is not a kind of tags; {suggest(format, _SPELLINGS)}")
    reading = Reading(Path(path), encoding=encoding).of(Path(path))
    reading, table = _with_header(reading, read_table(reading))
    word = next((n for n, name in enumerate(table.names) if _names_words(name)), 0)
    check_words(reading, table.columns[word], table.lines[0], has_tags=False)
    starts = table.sentence_starts | numbered_starts(table, word, None)
    bounds = sorted({len(table.lines), *starts, *table.document_starts})
    workers = _workers(reading, table, word)

    # All the answers are read as one text, so that every column is taken in the same scheme.
    said, given = Draft(), []
    for name, cells in workers.items():
        for sentence, (start, end) in enumerate(pairwise(bounds)):
            if cells[start:end].count(UNKNOWN) < end - start:
                said.add_sentence([name] * (end - start), cells[start:end], table.lines[start:end])
                given.append((name, sentence))
    if not given:
        remedy = "after each word, give one column of tags for each worker"
        reading.refuse(table.lines[0], f"the file has no answers; {remedy}")
    tagged = said.finish(reading, _SPELLINGS.get(format or ""))
    words = list(table.columns[word].cells)
    text = Draft(words, [UNKNOWN] * len(words), table.lines, starts, table.document_starts)
    corpus = text.finish(reading).corpus
    tell(reading.notes.lines(reading.path))
    answers = [(*who, tags) for who, tags in zip(given, tagged.sentence_tags(), strict=True)]
    return CrowdFile(corpus, tagged.tagset, tuple(workers), answers)


def _names_words(name: str) -> bool:
    return WORD_NAME.fullmatch(name.casefold()) is not None


def _with_header(reading: Reading, table: Table) -> tuple[Reading, Table]:
    """Workers have any names, so a header is known by holding nothing that is a tag below it."""
    first = [column.cells[0].strip() for column in table.columns]
    if table.names or len(first) < 2 or any(map(resembles_tag, first[1:])):
        return reading, table
    header = reading.lines[table.lines[0] - 1]
    rows = [row for row, line in enumerate(table.lines) if reading.lines[line - 1] != header]
    below = Column([column.cells[row] for column in table.columns[1:] for row in rows])
    is_titled = not first[0] or any(map(_names_words, first))
    if any(name in below.counts for name in first[1:] if name) or not any(first[1:]):
        return reading, table
    if not is_titled and (below.scheme == "plain" or len(set(first)) < len(first)):
        return reading, table
    if not is_titled:
        reading.note(f"read line {table.lines[0]}, {quote(header)}, as the workers' names")
    # The lines stay, so that faults keep their numbers. Joined files repeat their header.
    reading = replace(reading, faults=[])
    reading.lines[: table.lines[0]] = [""] * table.lines[0]
    reading.lines[:] = ["" if line == header else line for line in reading.lines]
    return reading, replace(read_table(reading), names=first)


def _workers(reading: Reading, table: Table, word: int) -> dict[str, list[str]]:
    """Each worker's name and cells."""
    workers: dict[str, list[str]] = {}
    for place, column in enumerate(table.columns):
        numbers_rows = place in table.named(SENTENCE_NAME) or (
            place < word and column.holds_numbers
        )
        if place == word or numbers_rows:
            continue
        name = table.names[place] if place < len(table.names) else ""
        empty = sum(count for cell, count in column.counts.items() if not cell.strip())
        if empty == len(column.cells) and not name:
            continue
        if empty:
            reading.notes.counts["empty cells are read as no answer"] += empty
        name = name or f"worker {len(workers) + 1}"
        if name in workers:
            remedy = "give each worker's column its own name in the header"
            reading.refuse(table.lines[0] - 1, f"two columns are named {quote(name)}; {remedy}")
        workers[name] = [cell.strip() or UNKNOWN for cell in column.cells]
    return workers
