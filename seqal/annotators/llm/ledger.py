"""What a project has paid an endpoint, and the replies that it got."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seqal.errors import StoreError

FILE = "llm.sqlite"

_TABLES = """
CREATE TABLE IF NOT EXISTS charges (id INTEGER PRIMARY KEY, tokens INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply TEXT NOT NULL);
"""
_SPENT = "SELECT coalesce(sum(tokens), 0) FROM charges"
_LOCK_WAIT_S = 60


class Ledger:
    """Threads and processes may share it. A request is charged in full before it is sent."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / FILE
        with self._open() as database:
            database.executescript(_TABLES)

    @property
    def spent(self) -> int:
        with self._open() as database:
            return int(database.execute(_SPENT).fetchone()[0])

    def reply_to(self, request: str) -> str | None:
        with self._open() as database:
            query = "SELECT reply FROM replies WHERE request = ?"
            row = database.execute(query, (request,)).fetchone()
        return str(json.loads(row[0])) if row else None

    def charge(self, tokens: int, cap: int) -> int | None:
        """The charge's id, or None if it would pass the cap."""
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute(_SPENT).fetchone()[0] + tokens > cap:
                return None
            return database.execute("INSERT INTO charges (tokens) VALUES (?)", (tokens,)).lastrowid

    def refund(self, charge: int) -> None:
        with self._open() as database:
            database.execute("DELETE FROM charges WHERE id = ?", (charge,))

    def settle(self, charge: int, tokens: int, request: str, reply: str) -> None:
        with self._open() as database:
            database.execute("UPDATE charges SET tokens = ? WHERE id = ?", (tokens, charge))
            # As JSON, since SQLite refuses half a character.
            row = request, json.dumps(reply)
            database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", row)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=_LOCK_WAIT_S)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise StoreError(
                f"{self._path}: {error}; check the disk and the file's permissions, or restore it"
            ) from error
