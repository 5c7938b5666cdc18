"""doccano's JSONL: spans as triples under "label", or as objects under "entities"."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from seqal.errors import quote
from seqal.formats.entries import entry_of, gather_records, record_of, text_key, text_of
from seqal.formats.gathering import Entry, Mark
from seqal.formats.reading import Reading
from seqal.formats.records import (
    BadRecordError,
    Record,
    Records,
    json_lines,
    load,
    objects,
)
from seqal.formats.spans import documents_of
from seqal.formats.splitting import split_text
from seqal.formats.utf16 import in_code_points
from seqal.tagged import TaggedCorpus
from seqal.tagset import Span

# Older releases wrote "labels" or "annotations".
SPAN_KEYS = ("entities", "label", "labels", "annotations")


def recognises(record: Record) -> bool:
    is_bare = record.keys().isdisjoint(("spans", "answer", "tokens"))
    return any(
        _holds_spans(record.get(key)) or (is_bare and record.get(key) == []) for key in SPAN_KEYS
    )


def _holds_spans(value: Any) -> bool:
    """Lists of strings are the labels of whole texts."""
    match value:
        case [[int(), *_] | [_, _, str()] | {"start_offset": _} | {"start": _, "label": _}, *_]:
            return True
    return False


def read(reading: Reading) -> TaggedCorpus:
    return read_records(reading, load(reading))


def read_records(reading: Reading, records: Records) -> TaggedCorpus:
    keys = [key for key in SPAN_KEYS if any(_holds_spans(r.get(key)) for r in records.values())]
    parse = partial(_entry, reading, text_key(reading, records), keys)
    return gather_records(reading, records, parse)


def _entry(reading: Reading, key: str, span_keys: list[str], record: Record) -> Entry:
    present = [name for name in SPAN_KEYS if record.get(name) == [] or name in span_keys]
    marks = [mark for name in present for mark in marks_in(name, record.get(name) or [])]
    marks = _as_meant(text_of(record, key), marks)
    reading.leave_out("relations", len(objects(record, "relations")))
    return entry_of(
        record,
        text_of(record, key),
        [key, "relations", *present],
        marks,
        # doccano exports a text that nobody has opened just like one that has no entities.
        "outside" if marks else "unsure" if record.keys() & present else "unknown",
    )


def _as_meant(text: str, marks: list[Mark]) -> list[Mark]:
    """doccano's editor counts an emoji as two, and programs as one. Word bounds tell which did."""
    if max(text, default="") <= "\uffff" or any(
        type(end) is not int for one in marks for end in one[:2]
    ):
        return marks
    starts, ends = ({word[side] for words in split_text(text) for word in words} for side in (0, 1))
    shifted = [in_code_points(text, one) for one in marks]
    fits = [
        sum((one.start in starts) + (one.end in ends) for one in row) for row in (marks, shifted)
    ]
    return shifted if fits[0] < fits[1] == 2 * len(marks) else marks


def marks_in(key: str, spans: Any) -> Iterator[Mark]:
    for span in spans if isinstance(spans, list) else [spans]:
        match span:
            case (
                [start, end, label]
                | {"start_offset": start, "end_offset": end, "label": label}
                | {"start": start, "end": end, "label": label}
            ):
                yield Mark(start, end, label)
            case _:
                raise BadRecordError(f'"{key}" has {quote(span)}; give [start, end, "LABEL"]')


def render(tagged: TaggedCorpus) -> Iterator[str]:
    yield _lines(tagged, lambda spans: {"label": spans})


def render_entities(tagged: TaggedCorpus) -> Iterator[str]:
    def spell(spans: list[Span]) -> Record:
        entities = [
            {"id": number, "start_offset": start, "end_offset": end, "label": label}
            for number, (start, end, label) in enumerate(spans)
        ]
        return {"entities": entities, "relations": []}

    yield _lines(tagged, spell)


def _lines(tagged: TaggedCorpus, spell: Callable[[list[Span]], Record]) -> str:
    return json_lines(
        {"text": document.text}
        | ({} if document.unknown else spell(document.spans))
        | record_of(document, split_text(document.text))
        for document in documents_of(tagged)
    )
