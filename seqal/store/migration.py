"""Rewriting a project of format 2 as format 3, so that its labels stay as they were."""

import json
import re
import sqlite3
import uuid
from collections import defaultdict
from copy import replace
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from seqal.corpus import Corpus
from seqal.questions import SECOND_KINDS
from seqal.routes import Route
from seqal.store import events, schema
from seqal.store.answers import folded
from seqal.store.events import Answer, Asked, Event
from seqal.store.hints import MachineLabel
from seqal.store.marks import Mark, SentenceText
from seqal.store.texts import Row, StoredCorpus

type Old = dict[str, Any]

# Format 2 aggregated a project's answers once this many people had given any.
_FEWEST_VOTERS = 3
# What it called an annotation that came by Label Studio's webhook, in place of a file's path.
_ANNOTATION_NAME = re.compile(r"label-studio:[^/\\]*:[^/\\]*")
_INSERT = "INSERT INTO log (id, at, kind, body) VALUES (?, ?, ?, ?)"


def from_format_2(connection: sqlite3.Connection, crowd_method: str) -> None:
    """The caller holds the transaction. Events keep their numbers and their times."""
    texts = _add_text_sizes(connection)
    old = connection.execute("SELECT id, at, kind, body FROM log ORDER BY id").fetchall()
    log = [(kind, json.loads(body)) for _, _, kind, body in old]
    pool = StoredCorpus.of([texts[body["text"]] for kind, body in log if kind == "pool"])
    converter = _Converter(pool, log, crowd_method)
    connection.execute("DROP TABLE log")
    for statement in (*schema.LOG, schema.VERSION):
        connection.execute(statement)
    rows = zip(old, log, strict=True)
    connection.executemany(
        _INSERT, ((*row[:2], *events.encoded(converter.event(*one))) for row, one in rows)
    )
    done = events.Migrated(uuid.uuid4().hex, 2, converter.was_aggregated)
    connection.execute("INSERT INTO log (kind, body) VALUES (?, ?)", events.encoded(done))


def _add_text_sizes(connection: sqlite3.Connection) -> dict[int, Row]:
    connection.execute("ALTER TABLE texts ADD COLUMN text_sizes BLOB NOT NULL DEFAULT x''")
    texts = {}
    for number, *columns in connection.execute("SELECT * FROM texts").fetchall():
        row = Row(*columns)
        sizes = Row.sizes_between(StoredCorpus.of([row]).measure_texts())
        connection.execute("UPDATE texts SET text_sizes = ? WHERE id = ?", (sizes, number))
        texts[number] = row._replace(text_sizes=sizes)
    return texts


class _Converter:
    def __init__(self, pool: Corpus, log: list[tuple[str, Old]], crowd_method: str) -> None:
        self._pool = pool
        answers = [one for kind, body in log if kind == "answers" for one in body["answers"]]
        undone = {number for kind, body in log if kind == "undo" for number in body["answers"]}
        live = [one for number, one in enumerate(answers) if number not in undone]
        voters = {one["annotator"] for one in live if one["marks"]}
        self.was_aggregated = len(voters) >= _FEWEST_VOTERS
        self._spellings: dict[str, str] = {}
        by_votes = crowd_method == "bootstrap" or (self.was_aggregated and crowd_method != "latest")
        rounds = (body["questions"] for kind, body in log if kind == "round")
        reviews = {one["id"] for asked in rounds for one in asked if one["kind"] in SECOND_KINDS}
        _keep_what_followed_rulings(live, reviews, by_votes)

    def event(self, kind: str, body: Old) -> Event:
        match kind:
            case "test" | "dev":
                return events.ScoringSetAdded(kind, body["text"], tuple(body["tags"]))
            case "round":
                questions = list(map(self._asked, body["questions"]))
                return events.QuestionsAsked(body["strategy"], questions, body.get("via"))
            case "recall":
                return events.Recalled(body["cells"], _file_name(body["file"]))
            case "answers":
                answers = list(map(self._answer, body["answers"]))
                return events.Answered(tuple(body["in_force"]), answers)
            case "machine labels" if body.get("forget"):
                return events.MachineForgotten(body["forget"])
            case "machine labels":
                labels = list(map(self._machine_label, body["labels"]))
                return events.MachinesLabelled(labels, tuple(body.get("written", ())))
        return msgspec.convert(body, events.KINDS[kind])

    def _person(self, name: str) -> str:
        """Spellings of one name are joined, unless that would change how votes are counted."""
        name = events.storable(name)
        return name if self.was_aggregated else self._spellings.setdefault(folded(name), name)

    def _asked(self, old: Old) -> Asked:
        asked = msgspec.convert(old | {"annotator": None}, Asked)
        annotator = old["annotator"] and self._person(old["annotator"])
        # Format 2 exported a span that was answered yes with the bounds that were shown.
        return replace(asked, annotator=annotator, is_whole=asked.kind == "yes-no")

    def _answer(self, old: Old) -> Answer:
        text = SentenceText.of(self._pool, old["sentence"])
        route = _route_of(old)
        answer = Answer(
            *text[:3],
            self._person(old["annotator"]),
            route,
            marks=_marks(old, text),
            withdrawn=tuple((a + text.start, b + text.start) for a, b in old["withdrawn"]),
            file=old["file"] if route == "label-studio" else _file_name(old["file"]),
        )
        kept = ("origin", "question", "verdict", "cells", "seconds", "key")
        return replace(answer, **{name: old[name] for name in kept})

    def _machine_label(self, old: Old) -> MachineLabel:
        answer = old.pop("answer")
        marks = _marks(answer, SentenceText.of(self._pool, answer["sentence"]))
        return MachineLabel(answer["annotator"], answer["sentence"], marks=marks, **old)


def _marks(old: Old, text: SentenceText) -> tuple[Mark, ...]:
    return tuple(Mark(a + text.start, b + text.start, *rest) for a, b, *rest in old["marks"])


def _route_of(old: Old) -> Route:
    if old["key"]:
        return "page"
    if old["file"]:
        return "label-studio" if _ANNOTATION_NAME.fullmatch(old["file"]) else "batch"
    return "python" if old["question"] else "labelled"


def _file_name(path: str | None) -> str | None:
    # A Windows path may use either kind of slash, so this reads the paths of any system.
    return path and events.storable(PureWindowsPath(path).name)


def _keep_what_followed_rulings(live: list[Old], reviews: set[str], by_votes: bool) -> None:
    """In format 2, some later answers replaced a ruling. They must go on doing so.

    Where the latest answer won, such a ruling becomes a plain answer. Where votes were counted,
    only a review or the same person could replace one, and those answers become rulings.
    """
    rulings: defaultdict[int, list[Old]] = defaultdict(list)
    for answer in live:
        earlier = rulings[answer["sentence"]]
        is_ruling = answer["origin"] == "adjudicated"
        for ruling in [one for one in earlier if _bears_on(answer, one, by_votes)]:
            is_final = answer["question"] in reviews or answer["annotator"] == ruling["annotator"]
            if by_votes and is_final:
                answer["origin"] = "adjudicated"
            elif not by_votes and not is_ruling:
                ruling["origin"] = "typed"
        if answer["origin"] == "adjudicated" and answer["marks"]:
            earlier.append(answer)


def _bears_on(answer: Old, ruling: Old, by_votes: bool) -> bool:
    new = [mark for mark in answer["marks"] if by_votes or mark not in ruling["marks"]]
    return (not by_votes and any(continued for *_, continued in new)) or any(
        start < ruled[1] and ruled[0] < end
        for start, end, *_ in (*new, *answer["withdrawn"])
        for ruled in ruling["marks"]
    )
