"""Records: the JSON objects of a file, and the ids and metadata in them."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from seqal.corpus import Metadata
from seqal.errors import quote
from seqal.formats.reading import Reading

type Record = dict[str, Any]
# Records by their line or other place.
type Records = Mapping[int, Record]

WORD_KEYS = ("tokens", "words")
TAG_KEYS = ("ner_tags", "labels", "ner", "label", "spans", "entities", "upos", "pos_tags", "pos")
# What seqal needs to say, and a format has no place for, goes under this key.
OWN_KEY = "seqal"
# Metadata under these names would be read as something else, so it goes under `OWN_KEY` too.
RESERVED = frozenset(
    {"id", "text", "tokens", "words", "tags", "offsets", "document", "scheme", OWN_KEY}
    | {"label", "labels", "entities", "relations", "spans", "answer", "_view_id"}
    | {"data", "annotations", "annotation_id"}
)

_WHOLE_FILE = re.compile(r"\s*(\[|\{[ \t]*[\r\n])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD]")
# Other programs split lines at these too, and JSON would leave them as they are.
_LINE_BREAKS = {ord(mark): f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"}


class BadRecordError(Exception):
    """What is wrong with one record."""


def load(reading: Reading) -> Records:
    """The objects of a file that has one a line, or a list of them. There is at least one."""
    values = _listed(reading) if is_one_value(reading.head) else _lines(reading)
    may_have_halves = _ESCAPED_SURROGATE.search(reading.text)
    records = {}
    for number, value in values:
        if not isinstance(value, dict):
            reading.fault(number, f'{quote(value)} is not a JSON object; write {{"text": "..."}}')
        elif may_have_halves and (half := _SURROGATE.search(json.dumps(value, ensure_ascii=False))):
            reading.fault(number, f"{quote(half[0])} is half a character; complete or remove it")
        else:
            records[number] = value
    if not records:
        reading.refuse_as_empty()
    return records


def is_one_value(reading: Reading) -> bool:
    return _WHOLE_FILE.match(reading.text) is not None


def _listed(reading: Reading) -> Iterable[tuple[int, Any]]:
    try:
        whole = json.loads(reading.text)
    except json.JSONDecodeError as error:
        reading.refuse(error.lineno, _json_fault(error))
    except ValueError, RecursionError:
        reading.refuse(1, "this JSON is too deep or has too long a number; export it again")
    reading.unit = "item"
    return enumerate(whole if isinstance(whole, list) else [whole], 1)


def _lines(reading: Reading) -> Iterable[tuple[int, Any]]:
    for number, line in enumerate(reading.lines, 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except ValueError, RecursionError:
                reading.fault(number, f"{quote(line)} is not a JSON object; write one on each line")


def _json_fault(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos :]
    where = f"at column {error.colno}, {quote(found, 20)}" if found.strip() else "at its end"
    return f"the JSON breaks {where} ({error.msg}); correct it, or export it again"


def json_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS)


def json_lines(records: Iterable[Record]) -> str:
    return "".join(json_line(record) + "\n" for record in records)


def is_sentence(record: Record) -> bool:
    """Whether a record has a list of words, as strings."""
    lists = (record.get(key) for key in WORD_KEYS)
    return any(isinstance(words, list) and words and isinstance(words[0], str) for words in lists)


def objects(record: Record, key: str) -> list[Record]:
    """The list of objects under a key, which may be absent."""
    found = record.get(key) or []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise BadRecordError(f'"{key}" is {quote(found)}; give a list of objects')
    return found


def inner(record: Record, key: str) -> Record:
    """The object under a key, which may be absent."""
    found = record.get(key) or {}
    if not isinstance(found, dict):
        raise BadRecordError(f'"{key}" is {quote(found)}; give an object')
    return found


def metadata_of(record: Record, used: Collection[str]) -> Metadata:
    """A record's id, and every other key that its format has not `used`."""
    fields = {key: record[key] for key in record if key not in used and key not in ("id", OWN_KEY)}
    own = inner(record, OWN_KEY)
    return Metadata(own.get("id", record.get("id")), fields | inner(own, "fields"))


def packed(metadata: Metadata, reserved: Collection[str] = RESERVED, **own: object) -> Record:
    """The keys that `metadata_of` reads, with any of `own` that say something."""
    record = {} if metadata.id is None else {"id": metadata.id}
    record |= {key: value for key, value in metadata.fields.items() if key not in reserved}
    own["fields"] = {key: value for key, value in metadata.fields.items() if key in reserved}
    said = {key: value for key, value in own.items() if value}
    return record | ({OWN_KEY: said} if said else {})
