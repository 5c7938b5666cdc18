"""Batches as Label Studio's tasks, with suggestions as predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from seqal.errors import quote
from seqal.formats.batches.showing import Shown
from seqal.formats.batches.tasks import State, Work, suggested_spans, task_data
from seqal.formats.reading import Reading
from seqal.formats.records import BadRecordError, Record, inner, json_line, objects
from seqal.formats.tools.label_studio import (
    holds_regions,
    is_copied,
    is_copied_row,
    is_full,
    marks_in,
)
from seqal.tagset import UNKNOWN, Scheme, Span

_CONFIG = """\
<View>
  <Header value="In the text below, mark the words that are between [[ and ]] here:" size="5"/>
  <Header value="$asked" size="4"/>
  <Labels name="label" toName="text">
{labels}
  </Labels>
  <Text name="text" value="$text"/>
</View>
"""


def config_path(batch: Path) -> Path:
    return batch.with_suffix(".seqal.xml")


def labeling_config(labels: Sequence[str]) -> str:
    rows = (f"    <Label value={quoteattr(label)}/>" for label in labels)
    return _CONFIG.format(labels="\n".join(rows))


def render(questions: Sequence[Shown], scheme: Scheme) -> str:
    return "[\n" + ",\n".join(json_line(_task(shown, scheme)) for shown in questions) + "\n]\n"


def _task(shown: Shown, scheme: Scheme) -> Record:
    spans = suggested_spans(shown, scheme)
    task: Record = {"data": {"text": shown.text} | task_data(shown, spans)}
    if spans or set(shown.question.suggested) != {UNKNOWN}:
        result = [region(shown.text, span) for span in spans]
        task["predictions"] = [{"model_version": "seqal", "result": result}]
    return task


def region(text: str, span: Span, from_name: str = "label", to_name: str = "text") -> Record:
    start, end, label = span
    return {
        "id": f"seqal-{start}-{end}",
        "from_name": from_name,
        "to_name": to_name,
        "type": "labels",
        "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
    }


def parse(reading: Reading, task: Record) -> Iterator[Work]:
    if not is_full(task):
        yield _flat_work(task)
        return
    annotations = objects(task, "annotations")
    if isinstance(task.get("drafts"), list):
        reading.leave_out("drafts that were not submitted", len(task["drafts"]))
    if not annotations:
        yield Work(task["data"], place=_place(task))
    for annotation in annotations:
        yield work_of(reading, task, annotation)


def work_of(reading: Reading, task: Record, annotation: Record) -> Work:
    state: State = "submitted"
    if annotation.get("was_cancelled"):
        state = "skipped"
    elif is_copied(annotation):
        state = "copied"
    results = [] if state == "skipped" else objects(annotation, "result")
    spans = [result for result in results if result.get("type", "labels") == "labels"]
    marks = [mark for result in spans for mark in marks_in(inner(result, "value"))]
    for result in (result for result in results if result not in spans):
        kind, value = quote(result["type"]), inner(result, "value")
        if "start" in value and all(mark.start != value["start"] for mark in marks):
            raise BadRecordError(f"a span has the type {kind}; mark it with a <Labels> tag")
        reading.leave_out(f"results of the type {kind}")
    rank = bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")
    person = _person(annotation.get("completed_by"))
    return Work(inner(task, "data"), state, marks, person, rank, place=_place(task))


def _flat_work(task: Record) -> Work:
    """JSON-MIN has a row for each annotation, and none for a task that was skipped."""
    keys = [name for name, value in task.items() if holds_regions(value)]
    marks = [mark for name in keys for one in objects(task, name) for mark in marks_in(one)]
    state: State = "unsure" if marks else "open"
    if task.get("annotation_id"):
        state = "copied" if is_copied_row(task) else "submitted"
    rank = False, str(task.get("updated_at") or "")
    return Work(task, state, marks, _person(task.get("annotator")), rank, place=_place(task))


def _person(user: Any) -> str | None:
    """An export gives a user's number, or their address, or an object with both."""
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return f"label-studio-{user}" if isinstance(user, int) else str(user) if user else None


def _place(task: Record) -> str:
    return f", task {task['id']}" if isinstance(task.get("id"), int) else ""
