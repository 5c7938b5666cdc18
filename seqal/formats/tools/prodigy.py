"""Prodigy's JSONL: tasks marked in full by hand, and binary answers about single spans."""

from collections.abc import Iterator, Sequence
from functools import partial

from seqal.errors import quote
from seqal.formats.entries import entry_of, gather_records, ranges_in, record_of, text_key, text_of
from seqal.formats.gathering import Entry, Mark, Unmarked
from seqal.formats.reading import Reading
from seqal.formats.records import (
    OWN_KEY,
    BadRecordError,
    Record,
    Records,
    inner,
    json_lines,
    load,
    objects,
)
from seqal.formats.spans import Document, documents_of, touched
from seqal.formats.splitting import group_words
from seqal.formats.tokenizing import Range
from seqal.tagged import TaggedCorpus
from seqal.tagset import OUTSIDE

_ANSWERS = ("accept", "reject", "ignore")
_NOT_ACCEPTED = {"reject": "rejected", "ignore": "ignored", None: "unanswered"}
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "relations", "blocks", "review")
_USED = ("tokens", "spans", "relations", "answer", "_view_id")
_SPAN_KEYS = {"start", "end", "label", "text", "token_start", "token_end", "answer"}


def recognises(record: Record) -> bool:
    match record:
        case {"spans": list()} | {"tokens": [dict(), *_]} | {"_task_hash": _}:
            return True
    return record.get("answer") in _ANSWERS and "text" in record


def holds(tags: Sequence[str]) -> bool:
    """A binary answer says only its spans, so a document may be just entities and `?`."""
    return OUTSIDE not in tags


def read(reading: Reading) -> TaggedCorpus:
    return read_records(reading, load(reading))


def read_records(reading: Reading, records: Records) -> TaggedCorpus:
    return gather_records(
        reading, records, partial(parse_task, reading, text_key(reading, records))
    )


def parse_task(reading: Reading, key: str, task: Record) -> Entry:
    text, spans, answer = text_of(task, key), objects(task, "spans"), answer_of(task, None)
    # Prodigy imports a line with no answer as accepted, but hashes mark one that awaits its answer.
    awaits = "_task_hash" in task or inner(task, OWN_KEY).get("predicted")
    is_predicted = bool(awaits and not answer and "spans" in task) and reading.takes_prediction()
    standing = answer or ("accept" if is_predicted or not awaits else None)
    marks = []
    for span in spans:
        if (verdict := answer_of(span, standing)) == "accept":
            marks.append(
                Mark(span.get("start"), span.get("end"), span.get("label"), span.get("text"))
            )
            reading.leave_out("spans' scores and other keys", bool(span.keys() - _SPAN_KEYS))
        else:
            reading.count(f"read the words of {_NOT_ACCEPTED[verdict]} spans as ?")
    reading.leave_out("relations", len(objects(task, "relations")))
    unmarked = _unmarked(task, spans) if standing == "accept" else "unknown"
    entry = entry_of(task, text, [key, *_USED], marks, unmarked)
    entry.predicted = is_predicted
    entry.sentences = entry.sentences or group_words(text, _words(task, text))
    return entry


def answer_of(record: Record, default: str | None) -> str | None:
    answer = record.get("answer")
    if answer is not None and answer not in _ANSWERS:
        raise BadRecordError(f"the answer is {quote(answer)}; write accept, reject or ignore")
    return answer or default


def _unmarked(task: Record, spans: list[Record]) -> Unmarked:
    """What an accepted task says of the words outside its spans."""
    if task.get("_view_id"):
        is_whole = all(answer_of(span, "accept") == "accept" for span in spans)
        return "outside" if task["_view_id"] in _MANUAL_VIEWS and is_whole else "unknown"
    if any("answer" in span for span in spans):
        return "unknown"
    if "answer" not in task:
        return "outside" if spans else "unsure" if "spans" in task else "unknown"
    # Marking by hand needs tokens, and a binary question does not.
    return "outside" if task.get("tokens") else "unsure"


def _words(task: Record, text: str) -> list[Range]:
    """The task's tokens, without those of white space or, like [CLS], of no text."""
    pairs = [[token.get("start"), token.get("end")] for token in objects(task, "tokens")]
    words = ranges_in(text, [pair for pair in pairs if pair[0] != pair[1]], "tokens")
    return [(start, end) for start, end in words if text[start:end].strip()]


def render(tagged: TaggedCorpus) -> Iterator[str]:
    yield json_lines(map(task_of, documents_of(tagged)))


def task_of(document: Document) -> Record:
    text, words = document.text, document.words
    tokens = [
        {
            "text": text[start:end],
            "start": start,
            "end": end,
            "id": n,
            "ws": text[end : end + 1].isspace(),
        }
        for n, (start, end) in enumerate(words)
    ]
    task: Record = {"text": text, "tokens": tokens}
    if document.spans or not document.unknown:
        task["spans"] = []
        for start, end, label in document.spans:
            first, last = touched(words, start, end)
            task["spans"].append(
                {
                    "start": start,
                    "end": end,
                    "token_start": first,
                    "token_end": last - 1,
                    "label": label,
                }
            )
        task["_view_id"] = "ner" if document.unknown else "ner_manual"
    task |= record_of(document, group_words(text, _words(task, text)), says_annotated=True)
    if "spans" in task and document.predicted:
        task.setdefault(OWN_KEY, {})["predicted"] = True
    elif "spans" in task:
        task["answer"] = "accept"
    return task
