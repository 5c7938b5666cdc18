"""Batches as tasks for Prodigy's manual interface, with suggestions as spans."""

import re
from collections.abc import Iterator, Sequence

from seqal.formats.batches.showing import Shown
from seqal.formats.batches.tasks import Work, suggested_spans, task_data
from seqal.formats.reading import Reading
from seqal.formats.records import Record, json_lines
from seqal.formats.spans import Document
from seqal.formats.tools import prodigy
from seqal.tagset import Scheme

_ASKED_STYLE = {"fontWeight": "bold", "textDecoration": "underline"}
# A session that has no name is called by the time at which it began.
_UNNAMED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")


def render(questions: Sequence[Shown], scheme: Scheme) -> str:
    return json_lines(task_of(shown, scheme) for shown in questions)


def task_of(shown: Shown, scheme: Scheme) -> Record:
    spans = suggested_spans(shown, scheme)
    marked = prodigy.task_of(Document(shown.text, [shown.words], spans))
    for token in marked["tokens"][shown.question.start : shown.question.end]:
        token["style"] = _ASKED_STYLE
    task = {key: marked[key] for key in ("text", "tokens", "spans")}
    # Prodigy hashes "input" with the text, so it does not drop a sentence's second question.
    return task | {"input": shown.question.id, "meta": task_data(shown, spans)}


def parse(reading: Reading, task: Record) -> Iterator[Work]:
    session = str(task.get("_annotator_id") or task.get("_session_id") or "")
    person = None if not session or _UNNAMED.fullmatch(session) else session
    rank = False, str(task.get("_timestamp") or "")
    match prodigy.answer_of(task, None):
        case None:
            marks = prodigy.parse_task(reading, "text", task | {"answer": "accept"}).marks
            yield Work(task, "unsent" if "spans" in task else "open", marks)
        case "accept":
            entry = prodigy.parse_task(reading, "text", task)
            is_whole = entry.unmarked != "unknown"
            yield Work(task, "submitted", entry.marks, person, rank, is_whole)
        case answer:
            reading.count(f"took the answer {answer} for a skip")
            yield Work(task, "skipped", (), person, rank)
