"""Column files: one word a line, and a blank line between sentences."""

import csv
import io
from collections.abc import Iterator
from itertools import pairwise

from seqal.errors import quote
from seqal.formats import conllu, formulas
from seqal.formats.cells import Column, is_tag
from seqal.formats.draft import Draft, Spelling
from seqal.formats.layout import choose_columns
from seqal.formats.reading import Reading
from seqal.formats.schemes import Speller
from seqal.formats.separators import DOCUMENT_MARK
from seqal.formats.table import SENTENCE_NAME, Table, read_table
from seqal.formats.writing import Place
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE, UNKNOWN


def read(reading: Reading, spelling: Spelling | None = None) -> TaggedCorpus:
    if conllu.declares_columns(reading.head):
        return conllu.read(reading)
    table = read_table(reading)
    word, tag = choose_columns(reading, table)
    words = table.columns[word]
    if reading.word_column is None and reading.is_first:
        check_words(reading, words, table.lines[0], has_tags=tag is not None)
    is_cut = bool(reading.ahead) or not reading.is_first
    draft = Draft(
        list(words.cells),
        [UNKNOWN] * len(table.lines) if tag is None else list(table.columns[tag].cells),
        table.lines,
        table.sentence_starts | numbered_starts(table, word, tag, is_cut),
        table.document_starts,
    )
    return draft.finish(reading, spelling)


def check_words(reading: Reading, words: Column, line: int, has_tags: bool) -> None:
    first = quote(words.cells[0])
    if words.share(lambda cell: cell.count(" ") > 3) > 0.5:
        remedy = "put one word on each line, or pass --format text for prose"
        reading.refuse(line, f"{first} looks like a sentence; {remedy}")
    if not has_tags and words.variety > 1 and words.share(is_tag) > 0.8:
        remedy = "add a column of words, or name it with --word-column"
        reading.refuse(line, f"{first} starts a column of tags, and there are no words; {remedy}")


def numbered_starts(table: Table, word: int, tag: int | None, is_cut: bool = False) -> set[int]:
    """Where sentences start, in a table that numbers them instead of leaving blank lines."""
    places = table.named(SENTENCE_NAME)
    if not (places or is_cut) and table.sentence_starts <= {0, len(table.lines)}:
        places = [n for n in range(word) if n != tag and table.columns[n].holds_numbers]
    starts: set[int] = set()
    for place in places:
        column = table.columns[place]
        if table.named(SENTENCE_NAME) or column.repeats_in_runs:
            filled = [(row, cell) for row, cell in enumerate(column.cells) if cell]
            starts.update(row for (_, before), (row, cell) in pairwise(filled) if cell != before)
        elif column.counts_up:
            starts.update(row for row, cell in enumerate(column.cells) if cell == column.cells[0])
    return starts


def render(
    tagged: TaggedCorpus, spell: Speller = list, place: Place | None = None
) -> Iterator[str]:
    """Word, tab, tag; then, in case that would be misread, the same with its columns declared."""
    place = place or Place.of(tagged.corpus)
    openers = place.openers(tagged.corpus)
    if place.is_sheet:
        tagged = formulas.escaped_corpus(tagged)
    yield _rows(tagged, spell, openers, f"{DOCUMENT_MARK}\t{OUTSIDE}\n\n")
    name = conllu.SPAN_COLUMN if tagged.scheme == "spans" else conllu.PLAIN_COLUMN
    heading = "" if place.sentences else f"{conllu.DECLARATION} FORM {name}\n"
    yield heading + _rows(tagged, spell, openers, conllu.DOCUMENT_COMMENT)


def _rows(tagged: TaggedCorpus, spell: Speller, openers: set[int], document_mark: str) -> str:
    return "".join(
        (document_mark if index in openers else "")
        + "".join(f"{word}\t{tag}\n" for word, tag in zip(words, spell(tags), strict=True))
        + "\n"
        for index, (words, tags) in enumerate(tagged)
    )


def render_csv(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[str]:
    place = place or Place.of(tagged.corpus)
    openers = place.openers(tagged.corpus)
    out = io.StringIO()
    sheet = csv.writer(out, lineterminator="\n")
    quoting = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
    if not place.sentences:
        sheet.writerow(["word", "tag"])
    for index, (words, tags) in enumerate(formulas.escaped_corpus(tagged)):
        if index in openers:
            sheet.writerows([[formulas.escaped(DOCUMENT_MARK), OUTSIDE], []])
        # Where semicolons separate cells, a bare `a;=1+1` would be two, and one a formula.
        hides_one = formulas.AFTER_SEPARATOR.search(" ".join(words))
        (quoting if hides_one else sheet).writerows([*zip(words, tags, strict=True), []])
    yield out.getvalue()
