"""Label Studio's JSON export, and its flat form, JSON-MIN."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from seqal.errors import quote
from seqal.formats.entries import entry_of, gather_records, record_of, text_key, text_of
from seqal.formats.gathering import Entry, Mark
from seqal.formats.reading import Reading
from seqal.formats.records import (
    OWN_KEY,
    BadRecordError,
    Record,
    Records,
    inner,
    json_line,
    load,
    objects,
)
from seqal.formats.spans import Document, documents_of
from seqal.formats.splitting import split_text
from seqal.tagged import TaggedCorpus

_FLAT_LOG_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_LOG = "records of who annotated and when"


def recognises(record: Record) -> bool:
    is_task = isinstance(record.get("data"), dict) and "text" not in record
    return is_task or "annotation_id" in record or any(map(holds_regions, record.values()))


def holds_regions(value: Any) -> bool:
    match value:
        case [{"start": _, "labels": _}, *_]:
            return True
    return False


def read(reading: Reading) -> TaggedCorpus:
    return read_records(reading, load(reading))


def read_records(reading: Reading, tasks: Records) -> TaggedCorpus:
    data = {n: task["data"] if is_full(task) else task for n, task in tasks.items()}
    return gather_records(reading, tasks, partial(_entry, reading, text_key(reading, data)))


def is_full(task: Record) -> bool:
    return isinstance(task.get("data"), dict)


def is_copied(annotation: Record) -> bool:
    """Whether "Create Annotations From Predictions" made it, and nobody has submitted it since."""
    return bool(annotation.get("parent_prediction")) and annotation.get("lead_time", 0) is None


def is_copied_row(row: Record) -> bool:
    """The same for JSON-MIN. It names no parent, so the lack of any time spent has to do."""
    return bool(row.get("annotation_id")) and row.get("lead_time", 0) is None


def _entry(reading: Reading, key: str, task: Record) -> Entry:
    if not is_full(task):
        return _flat_entry(reading, key, task)
    done = [one for one in objects(task, "annotations") if not one.get("was_cancelled")]
    annotation = _chosen_annotation(reading, [one for one in done if not is_copied(one)])
    predictions = task["predictions"] if isinstance(task.get("predictions"), list) else []
    predictions = [*predictions, *filter(is_copied, done)]
    # An export may give only the numbers of the predictions.
    latest = next((one for one in reversed(predictions) if isinstance(one, dict)), None)
    is_predicted = annotation is None and latest is not None and reading.takes_prediction()
    if is_predicted:
        annotation = latest
    marks: list[Mark] = []
    others = False
    for result in objects(annotation or {}, "result"):
        if result.get("type", "labels") == "labels":
            marks += marks_in(inner(result, "value"))
        else:
            others = True
            reading.leave_out(f"results of the type {quote(result['type'])}")
    reading.leave_out("predictions", len(predictions) - is_predicted)
    reading.leave_out("drafts", len(task["drafts"]) if isinstance(task.get("drafts"), list) else 0)
    data = task["data"] | ({"meta": task["meta"]} if task.get("meta") else {})
    # An annotation with only choices, say, may be from a project that never asked for spans.
    is_sure = marks or not others
    entry = entry_of(
        data,
        text_of(data, key),
        [key],
        marks,
        "unknown" if annotation is None else "outside" if is_sure else "unsure",
    )
    entry.predicted = is_predicted
    # Label Studio numbers tasks anew on import, so an id in the data is the lasting one.
    if entry.metadata.id is None:
        entry.metadata = replace(entry.metadata, id=task.get("id"))
    elif task.get("id") not in (None, entry.metadata.id):
        reading.leave_out("task numbers, where the data has an id")
    return entry


def _chosen_annotation(reading: Reading, done: list[Record]) -> Record | None:
    """The ground truth, or else the latest."""
    if not done:
        return None
    reading.leave_out("annotations other than a task's ground truth or latest", len(done) - 1)
    reading.leave_out(_LOG, any("completed_by" in one for one in done))
    return max(
        reversed(done), key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at")))
    )


def _flat_entry(reading: Reading, key: str, task: Record) -> Entry:
    keys = [name for name, value in task.items() if holds_regions(value)]
    marks = [mark for name in keys for region in objects(task, name) for mark in marks_in(region)]
    is_annotated = bool(task.get("annotation_id"))
    reading.leave_out(_LOG, is_annotated)
    used = [key, *keys, *(_FLAT_LOG_KEYS if "annotation_id" in task else ())]
    is_predicted = is_copied_row(task)
    if is_predicted and not reading.takes_prediction():
        return entry_of(task, text_of(task, key), used)
    # JSON-MIN does not tell a skipped task from one that has no entities.
    entry = entry_of(
        task,
        text_of(task, key),
        used,
        marks,
        "outside" if marks else "unsure" if is_annotated else "unknown",
    )
    return replace(entry, predicted=is_predicted)


def marks_in(region: Record) -> list[Mark]:
    labels = region.get("labels")
    if not isinstance(labels, list):
        raise BadRecordError(f'a region\'s "labels" is {quote(labels)}; give a list of names')
    start, end, quoted = map(region.get, ("start", "end", "text"))
    return [Mark(start, end, label, quoted) for label in labels or [None]]


def render(tagged: TaggedCorpus) -> Iterator[str]:
    tasks = (json_line(_task(document)) for document in documents_of(tagged))
    yield "[\n" + ",\n".join(tasks) + "\n]\n"


def _task(document: Document) -> Record:
    text = document.text
    reserved = ("text", "id", OWN_KEY)
    data = {"text": text} | record_of(document, split_text(text), reserved, says_annotated=True)
    task: Record = {"id": data["id"]} if type(data.get("id")) is int else {}
    task["data"] = data
    if data.get("meta") and isinstance(data["meta"], dict):
        task["meta"] = data.pop("meta")
    result = [
        {
            "id": f"r{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for number, (start, end, label) in enumerate(document.spans, 1)
    ]
    if document.predicted and not document.unknown:
        return task | {"predictions": [{"model_version": "seqal", "result": result}]}
    return task | {"annotations": [] if document.unknown else [{"result": result}]}
