"""A document as a record: what the formats that keep raw text in JSON have in common."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from seqal.errors import listed, quote, suggest
from seqal.formats.gathering import Entry, Mark, Unmarked, gather
from seqal.formats.reading import Reading
from seqal.formats.records import (
    OWN_KEY,
    RESERVED,
    BadRecordError,
    Record,
    Records,
    inner,
    metadata_of,
    packed,
)
from seqal.formats.spans import Document
from seqal.formats.tokenizing import Range, Sentence, is_unspaced
from seqal.tagged import TaggedCorpus

_SAMPLE = 200


def gather_records(
    reading: Reading, records: Records, parse: Callable[[Record], Entry]
) -> TaggedCorpus:
    def entries() -> Iterator[Entry]:
        for number, record in records.items():
            try:
                yield replace(parse(record), line=number)
            except BadRecordError as error:
                reading.fault(number, str(error))

    return gather(reading, entries())


def text_key(reading: Reading, records: Records) -> str:
    """The key that the user named, or `text`, or the only one that holds prose."""
    line = next(iter(records))
    columns: dict[str, list[str]] = {}
    for record in list(records.values())[:_SAMPLE]:
        for key, value in record.items():
            if isinstance(value, str):
                columns.setdefault(key, []).append(value)
    if not columns:
        reading.refuse(line, 'there is no text; give a string as "text", or a list as "tokens"')
    name = reading.text_column or "text"
    if name in columns:
        return name
    if named := [key for key in columns if key.casefold() == name.casefold()]:
        return named[0]
    if reading.text_column:
        reading.refuse(line, f"there is no --text-column {quote(name)}; {suggest(name, columns)}")
    likely = [key for key, cells in columns.items() if is_prose(cells)] or list(columns)
    if len(likely) > 1:
        choices = listed(list(map(quote, likely)))
        reading.refuse(line, f"the text may be in any of {choices}; name one with --text-column")
    return likely[0]


def is_prose(cells: Sequence[str]) -> bool:
    """Whether most cells have several words. Names and dates have two, or few letters."""
    filled = [cell for cell in cells if cell.strip()]
    wordy = sum(sum(any(map(str.isalpha, word)) for word in cell.split()) > 2 for cell in filled)
    return 2 * wordy >= len(filled) > 0 or is_unspaced(filled)


def text_of(record: Record, key: str) -> str:
    text = record.get(key)
    if key not in record or not isinstance(text, str | None):
        found = quote(text) if key in record else "missing"
        raise BadRecordError(f'"{key}" is {found}; give the text as a string')
    return text or ""


def entry_of(
    record: Record,
    text: str,
    used: Collection[str],
    marks: Sequence[Mark] = (),
    unmarked: Unmarked = "unknown",
) -> Entry:
    """An entry, with what `record_of` kept in its record."""
    own = inner(record, OWN_KEY)
    if unmarked == "unsure" and own.get("annotated"):
        unmarked = "outside"
    sentences = _sentences(own["sentences"], text) if "sentences" in own else None
    return Entry(text, list(marks), unmarked, metadata_of(record, used), sentences)


def record_of(
    document: Document,
    found: list[Sentence],
    reserved: Collection[str] = RESERVED,
    *,
    says_annotated: bool = False,
) -> Record:
    """A document's id and metadata, and what a reader could not tell from its format.

    That is its words, if they are not those that would be `found`, and that it has no entities.
    """
    return packed(
        document.metadata,
        reserved,
        sentences=document.sentences != found and document.sentences,
        annotated=not (says_annotated or document.spans or document.unknown),
    )


def ranges_in(text: str, pairs: Sequence[Any], key: str) -> list[Range]:
    """Words given as pairs of offsets, checked."""
    words = [(0, 0)]
    for pair in pairs:
        match pair:
            case [int(start), int(end)] if words[-1][1] <= start < end <= len(text):
                words.append((start, end))
            case _:
                raise BadRecordError(
                    f"{quote(pair)} does not mark the next word in the text of {len(text)} "
                    f'characters; count code points, or remove "{key}"'
                )
    return words[1:]


def _sentences(given: Any, text: str) -> list[Sentence]:
    if not isinstance(given, list) or not all(isinstance(one, list) and one for one in given):
        raise BadRecordError(f'the sentences are {quote(given)}; remove "{OWN_KEY}"')
    words = iter(ranges_in(text, [pair for sentence in given for pair in sentence], OWN_KEY))
    return [[next(words) for _ in sentence] for sentence in given]
