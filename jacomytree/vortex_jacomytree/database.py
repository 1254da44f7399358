"""Connections to a corpus file: creating one, and refusing one that this version cannot read."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np

from vortex_idl.domain.keys import KEY_VERSION
from vortex_idl.domain.loose_text import loose
from vortex_idl.domain.rule_versions import NEWEST, PIN
from vortex_idl.generated.errors import Refused, Unavailable

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"VRTX", "big")
LOG_BYTES = 64 << 20
LARGE_FILE_BYTES = 100 << 20
ROWS_AT_ONCE = 50

# SQLite limits the number of parameters, so a list of any length travels as one, in JSON:
# db.rows(f"SELECT url FROM pages WHERE id {IN_LIST}", as_json(ids))
IN_LIST = "IN (SELECT value FROM json_each(?))"


def as_json(values: Iterable[Any]) -> str:
    """A list or an array as one SQL parameter, for `json_each(?)` or `IN_LIST`."""
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values))


def one_of(words: Iterable[str]) -> str:
    """An SQL test such as `IN ('start', 'page')`. It is for constants, never for users' text."""
    return "IN (" + ", ".join(f"'{word}'" for word in words) + ")"


class Database(sqlite3.Connection):
    """A connection, with a short form for each usual shape of result."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Entered around each `insert_many`, with the name of its table. The journal sets it.
        self.around_inserts: Callable[[str], AbstractContextManager[object]] = nullcontext

    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.execute(query, parameters)]

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self.execute(query, parameters).fetchall()

    def records(self, query: str, *parameters: Any) -> list[sqlite3.Row]:
        """Rows whose columns can be read by name."""
        cursor = self.cursor()
        cursor.row_factory = sqlite3.Row
        return cursor.execute(query, parameters).fetchall()

    def run(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        return self.execute(statement, parameters)

    def insert_row(self, statement: str, *parameters: Any) -> int:
        """Run an INSERT of one row, and return the id that SQLite gave it."""
        id = self.execute(statement, parameters).lastrowid
        assert id is not None
        return id

    def insert_many(
        self, table: str, columns: tuple[str, ...], rows: Iterable[Any], or_ignore: bool = False
    ) -> None:
        """Insert rows in order, many to a statement, which takes under half the time.

        OR FAIL spares SQLite a copy of each page that a statement changes. So after an error some
        rows may be there, and the caller must roll its transaction back.
        """
        into = f"{table} ({', '.join(columns)})"
        start = f"INSERT OR {'IGNORE' if or_ignore else 'FAIL'} INTO {into} VALUES "
        rest = iter(rows)
        with self.around_inserts(table):
            while some := list(islice(rest, ROWS_AT_ONCE)):
                marks = f"({', '.join('?' * len(some[0]))})"
                if len(some) < ROWS_AT_ONCE:  # Each other size would have to be compiled.
                    self.executemany(start + marks, some)
                else:
                    values = [*chain.from_iterable(some)]
                    self.execute(start + ", ".join([marks] * len(some)), values)


def file_uri(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so the server of a Windows share goes in the path."""
    text = path.as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), '/:')}"


def connect(path: Path | None, mode: str = "rw") -> Database:
    """With no path, an empty corpus in memory."""
    address = f"{file_uri(path)}?mode={mode}" if path else ":memory:"
    db = sqlite3.connect(
        address,
        timeout=30,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
        factory=Database,
    )
    db.create_function("casefold", 1, str.casefold, deterministic=True)
    db.create_function("loose", 1, loose, deterministic=True)
    if not path:
        _create_schema(db)
    return db


def create(path: Path, fill: Callable[[Database], None]) -> None:
    """Make an empty corpus, to which `fill` may add. The file appears whole or not at all."""
    draft = path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    db = connect(draft, "rwc")
    try:
        _create_schema(db)
        fill(db)
        db.close()
        draft.replace(path)
    finally:
        db.close()
        draft.unlink(missing_ok=True)


def _create_schema(db: Database) -> None:
    db.executescript(
        f"""BEGIN;
        PRAGMA application_id = {APPLICATION_ID};
        PRAGMA user_version = {FORMAT_VERSION};
        {files(__package__).joinpath("schema.sql").read_text("utf-8")}
        INSERT INTO meta VALUES ('key_version', {KEY_VERSION});
        INSERT INTO rules VALUES (0, '', '{PIN}', '{PIN}', '["{NEWEST}"]', '*', 0);
        COMMIT;"""
    )


def note_change(db: Database) -> None:
    """Keep the time of the last change. The file's own time also moves when it is merely closed."""
    db.run(
        """INSERT INTO meta VALUES ('changed_at', ?1)
        ON CONFLICT (name) DO UPDATE SET value = ?1 WHERE value != ?1""",
        int(time.time()),
    )


def last_change(db: Database) -> int:
    """When the corpus last changed, or 0. A file of an earlier release has only its records."""
    latest: int | None = db.value(
        """SELECT max(time) FROM (SELECT value AS time FROM meta WHERE name = 'changed_at'
        UNION ALL SELECT time FROM steps WHERE id = (SELECT max(id) FROM steps)
        UNION ALL SELECT coalesce(ended_at, started_at) FROM iterations)"""
    )
    if not latest and format_of(db) > 1:
        latest = db.value("SELECT min(started_at) FROM waves")  # That is when it was made.
    return latest or 0


def format_of(db: Database) -> int:
    return int(db.value("PRAGMA user_version"))


def open_checked(path: Path, mode: str = "rw") -> Database:
    """Connect to a file, unless it is no corpus or is of a newer format. It may be older."""
    db = connect(path, mode)
    try:
        version = format_of(db)
        if db.value("PRAGMA application_id") != APPLICATION_ID or version < 1:
            raise Refused(
                f"{path} is not a Vortex corpus.", code="not_a_corpus", parts={"path": str(path)}
            )
        if version > FORMAT_VERSION or db.value(
            "SELECT value > ? FROM meta WHERE name = 'key_version'", KEY_VERSION
        ):
            raise Refused(
                f"{path} was written by a newer Vortex (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade Vortex to open it.",
                code="newer_corpus",
                parts={"path": str(path)},
            )
    except (sqlite3.DatabaseError, Refused) as error:
        db.close()
        if isinstance(error, Refused | sqlite3.OperationalError):
            raise
        raise Refused(
            f"{path} is damaged, or is not a Vortex corpus: {error}.",
            code="not_a_corpus",
            parts={"path": str(path)},
        ) from error
    return db


def open_for_writing(path: Path) -> Database:
    db = open_checked(path)
    # FULL syncs each commit, so that what was acknowledged also survives a power cut.
    db.executescript(
        f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -131072;
        PRAGMA wal_autocheckpoint = {2 * LOG_BYTES // 4096};
        PRAGMA journal_size_limit = {LOG_BYTES}; PRAGMA temp_store = MEMORY;"""
    )
    return db


@contextmanager
def reading_ahead(path: Path | None, *tables: str) -> Iterator[None]:
    """During the block, have the system fetch tables of a large file from the disk, side by side.

    The block can do other work meanwhile, and then read the rows in any order without waiting.
    """

    def read(path: Path, table: str) -> None:
        with closing(connect(path, "ro")) as db:
            db.value(f"SELECT count(*) FROM {table} NOT INDEXED")

    with ThreadPoolExecutor(len(tables)) as threads:
        if path and path.stat().st_size > LARGE_FILE_BYTES:
            for table in tables:
                threads.submit(read, path, table)  # If it fails, the block meets the same fault.
        yield


def checkpoint(path: Path) -> None:
    """Copy SQLite's write-ahead log into the file, if the log has grown long.

    SQLite would do this by itself inside a commit, while every other call waits for the corpus's
    lock. A second connection can do it beside the writer, whose next commit then shortens the log.
    """
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size > LOG_BYTES:
        checkpoint_beside_writer(path)


def checkpoint_beside_writer(path: Path) -> None:
    """Every checkpoint that is made without the corpus's lock must be this one.

    Before 3.51.3, SQLite can lose commits if a writer starts the log afresh just as a checkpoint
    begins (the "WAL-reset bug"). An open read rules that out. If it uses the log, the log cannot
    start afresh. If it uses only the file, the checkpoint cannot write there, and does nothing.
    """
    with closing(connect(path, "ro")) as reader, closing(connect(path)) as db:
        reader.run("BEGIN")
        reader.value("SELECT count(*) FROM meta")
        db.executescript("PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(PASSIVE);")


def damaged(error: Exception, name: str) -> Unavailable:
    return Unavailable(f'The file of corpus "{name}" is damaged ({error}). Restore a backup.')


def explain(error: sqlite3.Error, name: str) -> Unavailable | None:
    """Put a fault of the disk or of the file in a user's words. None if it is a bug in Vortex."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return Unavailable(f'The disk is full. Corpus "{name}" is intact: free some space.')
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return Unavailable(
            f'Cannot use the file of corpus "{name}" ({error}). '
            "Check that the disk is not full, and that the folder can be written to."
        )
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return damaged(error, name)
    if code == sqlite3.SQLITE_BUSY:
        return Unavailable(f'Another program is writing to the file of corpus "{name}". Close it.')
    return None
