"""The SQLite file: texts, and an append-only log of events."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from seqal.corpus import Corpus
from seqal.errors import ProjectError, StoreError
from seqal.store.texts import Row

FORMAT_VERSION = 2
LOCK_WAIT_S = 60

type EventKind = Literal[
    "labels",
    "pool",
    "test",
    "dev",
    "warm start",
    "round",
    "recall",
    "answers",
    "undo",
    "release",
    "scores",
    "holdout",
    "checkpoint",
    "bookmark",
    "machine labels",
]

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    {", ".join(f"{column} BLOB NOT NULL" for column in Row._fields)}
);
CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
"""

_REMEDIES = {
    "SQLITE_FULL": "nothing was changed; free some disk space and try again",
    "SQLITE_IOERR": "nothing was changed; check that the disk has space and try again",
    "SQLITE_BUSY": "another process is writing to the project; try again",
    "SQLITE_TOOBIG": "split the text into files, and add them one by one with `seqal add`",
    "SQLITE_READONLY": "make the project's folder writable",
    "SQLITE_CANTOPEN": "check that the file is there, and that the disk has space",
}


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def events_after(self, event: int) -> list[tuple[int, EventKind, Any]]:
        query = "SELECT id, kind, body FROM log WHERE id > ? ORDER BY id"
        rows = self._connection.execute(query, (event,))
        return [(number, kind, json.loads(body)) for number, kind, body in rows]

    def append(self, kind: EventKind, body: dict[str, Any]) -> None:
        row = (kind, json.dumps(body, default=vars))
        self._connection.execute("INSERT INTO log (kind, body) VALUES (?, ?)", row)

    def put_text(self, corpus: Corpus) -> int | None:
        query = f"INSERT INTO texts VALUES (NULL{', ?' * len(Row._fields)})"
        return self._connection.execute(query, Row.of(corpus)).lastrowid

    def get_text(self, number: int) -> Row:
        row = self._connection.execute("SELECT * FROM texts WHERE id = ?", (number,)).fetchone()
        return Row(*row[1:])


class Database:
    """No connection outlives a transaction, so threads and processes can share a project."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, path: Path) -> Database:
        database = cls(path)
        with database._connect("rwc") as connection:
            connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        return database

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk once the block ends. Writers take turns."""
        with self._connect("rw") as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version != FORMAT_VERSION:
                raise ProjectError(
                    f"{self.path} has format version {version}, and this seqal reads version "
                    f"{FORMAT_VERSION}; {_version_remedy(version)}"
                )
            yield Transaction(connection)
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        try:
            connection = sqlite3.connect(
                address, timeout=LOCK_WAIT_S, isolation_level=None, uri=True
            )
            with closing(connection):
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA fullfsync = ON")
                yield connection
        except sqlite3.DatabaseError as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            remedy = _REMEDIES.get(kind, "the file is damaged; restore it from a copy")
            raise StoreError(f"{self.path}: {error}; {remedy}") from error


def _version_remedy(version: int) -> str:
    if version > FORMAT_VERSION:
        return "upgrade seqal"
    if version < 1:
        return "the file is damaged or not seqal's, so restore it from a copy"
    return (
        "run `seqal export` with the older seqal that made it, "
        "and give the answers to a new project with `seqal init --labelled`"
    )
