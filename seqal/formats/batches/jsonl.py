"""The batch for programs: one question a line, answered in its `tags`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from seqal.errors import Fault, quote
from seqal.formats.batches.showing import point_in_log
from seqal.questions import Question, Reply
from seqal.tagset import UNKNOWN


def json_line(question: Question) -> str:
    names = ("id", "sentence", "tokens", "start", "end", "suggested", "tags")
    record = {name: getattr(question, name) for name in names}
    if question.tags:
        record["tags"] = [None if tag == UNKNOWN else tag for tag in question.tags]
    if question.kind != "label":
        record["kind"] = question.kind
    for name in ("earlier", "answers", "verdicts", "seen"):
        if value := getattr(question, name):
            record[name] = value
    if question.node:
        del record["tags"], record["suggested"]
        record |= {"node": question.node, "answer": question.verdict}
    line = json.dumps(record, ensure_ascii=False)
    # Many programs split lines at these, and JSON would leave them as they are.
    return re.sub("[\x85\u2028\u2029]", lambda mark: json.dumps(mark[0])[1:-1], line) + "\n"


def _is_strings(value: Any, blanks: bool = False) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) or (blanks and item is None) for item in value
    )


_JSON_FIELDS = {
    "id": (lambda value: isinstance(value, str), 'a string such as "q12"'),
    "sentence": (lambda value: type(value) is int, "a whole number"),
    "tokens": (_is_strings, "a list of strings"),
    "suggested": (_is_strings, "a list of strings"),
    "tags": (lambda value: _is_strings(value, blanks=True), "a list with a tag for each token"),
    "reviewed": (lambda value: isinstance(value, bool), "true or false"),
    "answer": (lambda value: isinstance(value, bool), "true or false"),
}


def replies(lines: list[tuple[str, str]]) -> Iterator[Reply | Fault]:
    for place, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            near = quote(line[max(0, error.pos - 15) : error.pos + 15])
            yield Fault(place, f"bad JSON near {near} ({error.msg}); write one object a line")
            continue
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            yield Fault(place, f"{quote(line)} is not a JSON object; write one object a line")
            continue
        record = {key.lower(): value for key, value in record.items()}
        problems = [
            f'"{name}" is {quote(record[name])}; make it {wanted}'
            for name, (fits, wanted) in _JSON_FIELDS.items()
            if record.get(name) is not None and not fits(record[name])
        ]
        if "tags" not in record and "node" not in record:
            problems.append('"tags" is missing; put the answer there, or null for none')
        for problem in problems:
            yield Fault(place, problem)
        if not problems:
            yield Reply(
                place,
                record.get("tags"),
                record.get("id"),
                record.get("sentence"),
                record.get("tokens"),
                record.get("suggested"),
                bool(record.get("reviewed")),
                seen=point_in_log(record.get("seen")),
                verdict=record.get("answer"),
            )
