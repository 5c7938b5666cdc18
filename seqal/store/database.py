"""The SQLite file: texts, and an append-only log of events."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from seqal.corpus import Corpus
from seqal.errors import ProjectError, StoreError
from seqal.routes import CALLER, Route
from seqal.store import schema
from seqal.store.events import Event, LogRow, decoded, encoded
from seqal.store.texts import Row

LOCK_WAIT_S = 60

_REMEDIES = {
    "SQLITE_FULL": "nothing was changed; free some disk space and try again",
    "SQLITE_IOERR": "nothing was changed; check that the disk has space and try again",
    "SQLITE_BUSY": "another process is writing to the project; try again",
    "SQLITE_TOOBIG": "split the text into files, and add them one by one with `seqal add`",
    "SQLITE_READONLY": "make the project's folder writable",
    "SQLITE_CANTOPEN": "check that the file is there, and that the disk has space",
}


class Transaction:
    def __init__(self, connection: sqlite3.Connection, route: Route | None) -> None:
        self._connection, self._route = connection, route

    def events_after(self, event: int) -> list[LogRow]:
        query = "SELECT id, at, route, person, kind, body FROM log WHERE id > ? ORDER BY id"
        return [
            LogRow(number, at, route, person, decoded(kind, body))
            for number, at, route, person, kind, body in self._connection.execute(query, (event,))
        ]

    def append(self, event: Event, person: str | None = None) -> None:
        row = self._route or CALLER.get(), person, *encoded(event)
        self._connection.execute(
            "INSERT INTO log (route, person, kind, body) VALUES (?, ?, ?, ?)", row
        )

    def put_text(self, corpus: Corpus) -> int:
        query = f"INSERT INTO texts VALUES (NULL{', ?' * len(Row._fields)})"
        return self._connection.execute(query, Row.of(corpus)).lastrowid or 0

    def get_text(self, number: int) -> Row:
        row = self._connection.execute("SELECT * FROM texts WHERE id = ?", (number,)).fetchone()
        return Row(*row[1:])

    def count_sentences(self, text: int) -> int:
        query = "SELECT length(sentence_sizes) / 4 FROM texts WHERE id = ?"
        return int(self._connection.execute(query, (text,)).fetchone()[0])


class Database:
    """No connection outlives a transaction, so threads and processes can share a project."""

    def __init__(self, path: Path, route: Route | None = None) -> None:
        self.path, self._route = path, route

    @classmethod
    def create(cls, path: Path) -> Database:
        database = cls(path)
        with database._connect("rwc") as connection:
            connection.execute("BEGIN")
            for statement in (schema.TEXTS, *schema.LOG, schema.VERSION):
                connection.execute(statement)
            connection.execute("COMMIT")
        return database

    def upgrade(self, crowd_method: str) -> None:
        """Bring a file of an older format up to date, in one transaction."""
        with self._connect("rw") as connection:
            if _version(connection) != 2:
                return
            from seqal.store.migration import from_format_2

            # The older log holds paths, which must not stay behind in the file's free pages.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE")
            if _version(connection) == 2:  # Another process may have done it meanwhile.
                from_format_2(connection, crowd_method)
            connection.execute("COMMIT")

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk once the block ends. Writers take turns."""
        with self._connect("rw") as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if (version := _version(connection)) != schema.FORMAT_VERSION:
                raise ProjectError(
                    f"{self.path} has format version {version}, and this seqal reads version "
                    f"{schema.FORMAT_VERSION}; {_version_remedy(version)}"
                )
            yield Transaction(connection, self._route)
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
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            remedy = _REMEDIES.get(kind, "the file is damaged; restore it from a copy")
            raise StoreError(f"{self.path}: {error}; {remedy}") from error


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _version_remedy(version: int) -> str:
    if version > schema.FORMAT_VERSION:
        return "upgrade seqal"
    return "the file is damaged or not seqal's, so restore it from a copy"
