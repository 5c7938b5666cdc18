"""Batches as doccano's JSONL, with suggestions as labels. Its editor counts UTF-16 units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from seqal.errors import Fault
from seqal.formats.batches.showing import Shown
from seqal.formats.batches.tasks import Work, suggested_spans, task_data, works_in
from seqal.formats.reading import Reading
from seqal.formats.records import Record, json_lines, load, objects
from seqal.formats.tools.doccano import SPAN_KEYS, marks_in
from seqal.formats.utf16 import units_in
from seqal.tagset import Scheme

# The one file of a project that shares annotations. In any other, each member has a file.
_SHARED = "all"


def render(questions: Sequence[Shown], scheme: Scheme) -> str:
    return json_lines(_example(shown, scheme) for shown in questions)


def _example(shown: Shown, scheme: Scheme) -> Record:
    spans, text = suggested_spans(shown, scheme), shown.text
    labels = [[units_in(text[:a]), units_in(text[:b]), label] for a, b, label in spans]
    return {"text": text, "label": labels} | task_data(shown, spans)


def parse(reading: Reading, example: Record) -> Iterator[Work]:
    keys = [key for key in SPAN_KEYS if example.get(key) is not None]
    marks = [mark for key in keys for mark in marks_in(key, example[key])]
    reading.leave_out("relations", len(objects(example, "relations")))
    reading.leave_out("texts' comments", bool(example.get("Comments")))
    yield Work(example, "unsure" if keys else "open", marks, in_utf16=True)


def works_in_archive(archive: Reading, files: Mapping[str, bytes]) -> Iterator[Work | Fault]:
    """The work in an export as it is downloaded: a file for each member, under their name."""
    for name, data in files.items():
        reading = replace(archive, path=archive.path / name, data=data, faults=[])
        person = None if Path(name).stem == _SHARED else Path(name).stem
        for work in works_in(reading, load(reading), parse) if data.strip() else ():
            if isinstance(work, Work):
                # Only whoever imported the batch has its suggestions, so others removed none.
                work = replace(work, annotator=person, saw_suggestions=len(files) == 1)
            yield work
