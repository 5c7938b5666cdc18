"""One sentence a line, as a JSON object."""

import json
import re
from collections.abc import Iterator
from typing import Any

from seqal.corpus import Source, length_fault, word_fault
from seqal.errors import quote
from seqal.formats.draft import Draft, Spelling
from seqal.formats.offsets import align
from seqal.formats.reading import Reading
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

_EXAMPLE = '{"tokens": ["Ana"], "tags": ["B-PER"]}'
_SURROGATE = re.compile("[\ud800-\udfff]")
# Other programs split lines at these too, and JSON would leave them as they are.
_LINE_BREAKS = {ord(mark): f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"}
_OTHER_TAG_KEYS = ("ner_tags", "labels", "ner", "spans", "entities")


class _BadRecordError(Exception):
    """What is wrong with one line."""


def read(reading: Reading) -> TaggedCorpus:
    draft = Draft()
    document = None
    spelling: Spelling | None = None
    passed_over = None
    for number, line in enumerate(reading.lines, 1):
        if not line.strip():
            continue
        try:
            record = _record(line)
            words = _words(record)
            tags, source = _tags(record, words), _source(record, words)
        except _BadRecordError as error:
            reading.fault(number, str(error))
            continue
        if record.get("document") is None or record["document"] != document:
            draft.start_document()
        document = record.get("document")
        if record.get("scheme") == "plain":
            spelling = "plain"
        if "tags" not in record:
            passed_over = next((key for key in _OTHER_TAG_KEYS if record.get(key)), passed_over)
        draft.add_sentence(words, tags, [number] * len(words), source)
    if passed_over:
        reading.note(f'"{passed_over}" is not read; tags go under "tags", one for each token')
    return draft.finish(reading, spelling)


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise _BadRecordError(f"{quote(line)} is not a JSON object; write one a line: {_EXAMPLE}")
    used = [record.get(key) for key in ("tokens", "tags", "text")]
    if "\\ud" in line.lower() and (half := _SURROGATE.search(json.dumps(used, ensure_ascii=False))):
        raise _BadRecordError(f"{quote(half[0])} is half a character; complete or remove it")
    return record


def _words(record: dict[str, Any]) -> list[str]:
    words = record.get("tokens")
    if not isinstance(words, list):
        found = quote(words) if "tokens" in record else "missing"
        raise _BadRecordError(f'"tokens" is {found}; give a list of words, as in {_EXAMPLE}')
    if problem := length_fault(len(words)) or next(filter(None, map(word_fault, words)), None):
        raise _BadRecordError(problem)
    return words


def _tags(record: dict[str, Any], words: list[str]) -> list[str] | None:
    tags = record.get("tags")
    if tags is None:
        return None
    if not isinstance(tags, list):
        raise _BadRecordError(f'"tags" is {quote(tags)}; give a list with one tag for each token')
    if len(tags) != len(words):
        raise _BadRecordError(
            f"{len(tags)} tags for {len(words)} tokens; give one each, with ? for unknown"
        )
    for tag in tags:
        if not isinstance(tag, str | None):
            raise _BadRecordError(f'the tag {quote(tag)} is not a string; name it, as in "B-PER"')
    return [UNKNOWN if tag is None else tag for tag in tags]


def _source(record: dict[str, Any], words: list[str]) -> Source | None:
    text, offsets = record.get("text"), record.get("offsets")
    if offsets is None:
        return align(text, words) if isinstance(text, str) else None
    if not isinstance(text, str):
        raise _BadRecordError(f'"text" is {quote(text)}; give the string that "offsets" point into')
    if not isinstance(offsets, list) or len(offsets) != len(words):
        raise _BadRecordError(f'"offsets" is {quote(offsets)}; give [start, end] for each token')
    reached = 0
    for word, pair in zip(words, offsets, strict=True):
        match pair:
            case [int(start), int(end)] if reached <= start < end <= len(text) and (
                text[start:end] == word
            ):
                reached = end
            case _:
                raise _BadRecordError(
                    f"the offsets {quote(pair)} do not mark {quote(word)} in the text of "
                    f"{len(text)} characters; give [start, end] in code points, in order"
                )
    return Source(text, tuple((start, end) for start, end in offsets))


def render(tagged: TaggedCorpus) -> Iterator[str]:
    corpus = tagged.corpus
    lines = []
    for index, (words, tags) in enumerate(tagged):
        record: dict[str, object] = {"tokens": words, "tags": tags}
        if tagged.scheme == "plain":
            record["scheme"] = "plain"
        if corpus.has_documents:
            record["document"] = int(corpus.document_of_sentence[index])
        if source := corpus.sources[index]:
            record |= {"text": source.text, "offsets": source.offsets}
        lines.append(json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n")
    yield "".join(lines)
