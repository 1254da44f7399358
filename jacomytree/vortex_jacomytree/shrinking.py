"""Rewriting a corpus's file without its free space, while the corpus stays in use.

VACUUM runs on a connection of its own, without the corpus's lock, so reads go on. SQLite has one
writer, so a transaction that wants to begin stops it, and it starts again after a pause. Only its
last part, in which SQLite copies the result back, cannot be stopped.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vortex_idl.generated.errors import Unavailable
from vortex_idl.rpc import following, work
from vortex_jacomytree import database
from vortex_jacomytree.database import Database

TRIES = 10
# Seconds between two requests to stop. One that comes before the statement has begun is lost.
ASK_EVERY = 0.02


class Shrinker:
    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._turn = threading.Lock()
        # The connection that has the turn. It is set and closed only with the corpus's lock.
        self._db: Database | None = None

    def make_way(self) -> None:
        """Call it with the corpus's lock, before a write. A small file is left to finish."""
        patience = work.LONG_STEP
        while not self._turn.acquire(timeout=patience):
            assert self._db
            self._db.interrupt()
            patience = ASK_EVERY
        self._turn.release()

    def shrink(self, path: Path | None, release_file: Callable[[], None]) -> None:
        """Call it without the lock. `release_file` ends the reads that hold the old pages."""
        db, stays = database.connect(path), "The space is free for the corpus to use again, but"
        try:
            # The copy of the whole corpus that VACUUM makes may not fit in memory.
            db.executescript(
                """PRAGMA synchronous = FULL; PRAGMA temp_store = FILE;
                PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = 1000;"""
            )
            with work.stage("Making the file smaller"):
                for _ in range(TRIES):
                    if self._vacuum(db, release_file):
                        # This leaves little to the checkpoint below, which has the lock.
                        if path:
                            with suppress(sqlite3.OperationalError):
                                database.checkpoint_beside_writer(path)
                        return
                    time.sleep(following.STANDS_BACK)
            raise Unavailable(
                f"{stays} its file was not made smaller, since others kept writing to it. "
                "The next deletion of documents or of a wave will try again."
            )
        except sqlite3.OperationalError as error:
            raise Unavailable(
                f"{stays} its file could not be made smaller ({error}). "
                "That needs room on the disk for two more copies of it."
            ) from error
        finally:
            with self._lock:
                try:
                    db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    db.close()

    def _vacuum(self, db: Database, release_file: Callable[[], None]) -> bool:
        """False if it has to be tried again."""
        with self._lock:
            release_file()
            if not self._turn.acquire(blocking=False):
                return False
            self._db = db
        try:
            db.run("VACUUM")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_BUSY):
                raise
            return False
        finally:
            self._turn.release()
        return True
