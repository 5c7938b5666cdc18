"""The tables of a project's SQLite file. A change to them, or to an event, needs a migration."""

from seqal.store.texts import Row

FORMAT_VERSION = 3

VERSION = f"PRAGMA user_version = {FORMAT_VERSION}"
TEXTS = f"""CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    {", ".join(f"{column} BLOB NOT NULL" for column in Row._fields)}
)"""
LOG = (
    """CREATE TABLE log (
        id INTEGER PRIMARY KEY,
        at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
        route TEXT,
        person TEXT,
        kind TEXT NOT NULL,
        body TEXT NOT NULL
    )""",
    """CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
    """CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log
        BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END""",
)
