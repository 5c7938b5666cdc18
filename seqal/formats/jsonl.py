"""One sentence a record: a line of JSON, or a row of a data set."""

from collections.abc import Iterator
from dataclasses import replace

from seqal.corpus import Metadata, Source, length_fault, word_fault
from seqal.errors import quote
from seqal.formats import pools
from seqal.formats.draft import Draft
from seqal.formats.offsets import align
from seqal.formats.reading import Reading
from seqal.formats.records import (
    TAG_KEYS,
    WORD_KEYS,
    BadRecordError,
    Record,
    Records,
    json_lines,
    load,
    metadata_of,
    packed,
)
from seqal.formats.writing import Place
from seqal.tagged import TaggedCorpus
from seqal.tagset import UNKNOWN

_EXAMPLE = '{"tokens": ["Ana"], "tags": ["B-PER"]}'
_OWN_KEYS = ("document", "scheme", "text", "offsets")


def read(reading: Reading) -> TaggedCorpus:
    return read_records(reading, load(reading))


def read_records(reading: Reading, records: Records) -> TaggedCorpus:
    """Sentences or, if the records have no list of words, raw texts."""
    word_key, tag_key = reading.agreed("keys", _choose_keys(reading, records))
    if word_key is None or reading.text_column:
        return pools.read_records(reading, records)
    used = (word_key, tag_key, *_OWN_KEYS)
    draft = Draft()
    document, first, before = reading.carried.get("document", (None, Metadata(), 0))
    is_plain = False
    for number, record in records.items():
        try:
            words = _words(record, word_key)
            tags, source = _tags(record, tag_key, words), _source(record, words)
            metadata = metadata_of(record, used)
        except BadRecordError as error:
            reading.fault(number, str(error))
            continue
        if record.get("document") is None or record["document"] != document:
            document, first = record.get("document"), metadata
            if metadata.id is None and document not in (None, before + len(draft.document_starts)):
                metadata = replace(metadata, id=document)
            draft.start_document(metadata)
        elif metadata and metadata != first:
            reading.leave_out("ids and other keys of a document's later sentences")
        is_plain |= record.get("scheme") == "plain"
        if source is None and record.get("text"):
            reading.leave_out('"text" that the tokens do not spell')
        draft.add_sentence(words, tags, [number] * len(words), source)
    reading.carried["document"] = document, first, before + len(draft.document_starts)
    return draft.finish(reading, "plain" if reading.anywhere("plain", is_plain) else None)


def _choose_keys(reading: Reading, records: Records) -> tuple[str | None, str]:
    """The keys of the words, if there are any, and of the tags."""
    line, first = reading.choose("first record", lambda: next(iter(records.items())))
    keys = list(first)
    word, tag = (n if n is None else keys[n] for n in reading.given_columns(len(keys), line))
    lists = (key for key in WORD_KEYS if isinstance(first.get(key), list))
    word = word or next(lists, None if "text" in first or "tokens" not in first else "tokens")
    if (
        tag
        or word is None
        or reading.anywhere("has tags", any("tags" in r for r in records.values()))
    ):
        return word, tag or "tags"
    found = {key: record[key] for record in records.values() for key in TAG_KEYS if record.get(key)}
    kinds = reading.total("tag keys", {(key, _is_tag_list(found[key])): 1 for key in found})
    for key in TAG_KEYS:
        if kinds[key, True]:
            return word, key
        if kinds[key, False]:
            reading.note(f'"{key}" is not read as tags; give each token the name of its tag')
            break
    return word, "tags"


def _is_tag_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(tag, str | None) for tag in value)


def _words(record: Record, key: str) -> list[str]:
    words = record.get(key)
    if not isinstance(words, list):
        found = quote(words) if key in record else "missing"
        raise BadRecordError(f'"{key}" is {found}; give a list of words, as in {_EXAMPLE}')
    if problem := length_fault(len(words)) or next(filter(None, map(word_fault, words)), None):
        raise BadRecordError(problem)
    return words


def _tags(record: Record, key: str, words: list[str]) -> list[str] | None:
    tags = record.get(key)
    if tags is None:
        return None
    if not isinstance(tags, list):
        raise BadRecordError(f'"{key}" is {quote(tags)}; give a list with one tag for each token')
    if len(tags) != len(words):
        raise BadRecordError(
            f"{len(tags)} tags for {len(words)} tokens; give one each, with ? for unknown"
        )
    for tag in tags:
        if not isinstance(tag, str | None):
            raise BadRecordError(f'the tag {quote(tag)} is not a string; name it, as in "B-PER"')
    return [UNKNOWN if tag is None else tag for tag in tags]


def _source(record: Record, words: list[str]) -> Source | None:
    text, offsets = record.get("text"), record.get("offsets")
    if offsets is None:
        return align(text, words) if isinstance(text, str) else None
    if not isinstance(text, str):
        raise BadRecordError(f'"text" is {quote(text)}; give the string that "offsets" point into')
    if not isinstance(offsets, list) or len(offsets) != len(words):
        raise BadRecordError(f'"offsets" is {quote(offsets)}; give [start, end] for each token')
    reached = 0
    for word, pair in zip(words, offsets, strict=True):
        match pair:
            case [int(start), int(end)] if reached <= start < end <= len(text) and (
                text[start:end] == word
            ):
                reached = end
            case _:
                raise BadRecordError(
                    f"the offsets {quote(pair)} do not mark {quote(word)} in the text of "
                    f"{len(text)} characters; give [start, end] in code points, in order"
                )
    return Source(text, tuple((start, end) for start, end in offsets))


def render(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[str]:
    yield json_lines(records_of(tagged, place))


def records_of(tagged: TaggedCorpus, place: Place | None = None) -> Iterator[Record]:
    corpus = tagged.corpus
    place = place or Place.of(corpus)
    for index, (words, tags) in enumerate(tagged):
        record: Record = {"tokens": words, "tags": tags}
        document = int(corpus.document_of_sentence[index])
        if tagged.scheme == "plain":
            record["scheme"] = "plain"
        if place.has_documents:
            record["document"] = place.documents + document
        if source := corpus.sources[index]:
            record |= {"text": source.text, "offsets": list(map(list, source.offsets))}
        if index == corpus.document_bounds[document] and (index or not place.continues):
            record |= packed(corpus.metadata[document])
        yield record
