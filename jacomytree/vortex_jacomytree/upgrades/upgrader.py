"""Upgrades the files of a data folder, and knows which upgrades are under way or have failed."""

import logging
import math
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path

from vortex_idl.domain.corpus_names import slug
from vortex_idl.generated.errors import Unavailable
from vortex_idl.rpc import work
from vortex_jacomytree import corpus_files, database
from vortex_jacomytree.upgrades import steps
from vortex_jacomytree.upgrades.progress import Progress

log = logging.getLogger(__name__)

# Core and the site call again and again, and each attempt may fill the disk or take a minute. So
# a failure is given as the answer for this many seconds, before a call may cause another attempt.
RETRY_AFTER = 60.0

_DISK_FAULTS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)


def space_needed(path: Path) -> int:
    """The free bytes that the upgrade of a file takes: a copy, and room for that to grow."""
    return path.stat().st_size * 5 // 4 + 1_000_000


def describe_space(path: Path, folder: Path) -> str:
    needed, free = math.ceil(space_needed(path) / 1e6), shutil.disk_usage(folder).free // 10**6
    return f"It needs about {needed:,} MB in {folder}, where {free:,} MB are free."


def is_disk_fault(error: BaseException) -> bool:
    return isinstance(error, OSError) or _code(error) in _DISK_FAULTS


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _stamp(path: Path) -> tuple[int, int, int]:
    """A value that changes when a file is written to or replaced."""
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def _format_of(path: Path) -> int:
    try:
        with closing(database.open_checked(path)) as db:
            return database.format_of(db)
    except sqlite3.OperationalError as error:
        # On a disk with no room at all, SQLite cannot make its side files, and so cannot open the
        # corpus. The header alone still tells whether the user needs room for an upgrade.
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as header:
            version: int = header.execute("PRAGMA user_version").fetchone()[0]
        if is_disk_fault(error) and 0 < version < database.FORMAT_VERSION:
            return version
        raise


class _InUse(Exception):
    """Another program has written to the old file during its upgrade."""


@dataclass(frozen=True)
class Failure:
    message: str
    stamp: tuple[int, int, int]
    retry_at: float

    def stands(self) -> bool:
        return time.monotonic() < self.retry_at


class Upgrader:
    def __init__(self, peeking: threading.RLock) -> None:
        self._peeking = peeking
        # Both are by slug. The restores of older backups are among the upgrades under way.
        self._under_way: dict[str, list[Progress]] = {}
        self._failures: dict[str, Failure] = {}
        self._lock = threading.Lock()

    def progress(self, name: str) -> Progress | None:
        with self._lock:
            return next(iter(self._under_way.get(slug(name), ())), None)

    @contextmanager
    def showing(self, name: str, from_format: int) -> Iterator[Progress]:
        """Show the progress of an upgrade under a corpus's name, for the length of the block."""
        progress = Progress(from_format)
        with self._lock:
            self._under_way.setdefault(slug(name), []).append(progress)
        try:
            yield progress
        finally:
            with self._lock:
                self._under_way[slug(name)].remove(progress)

    def failure(self, name: str, path: Path) -> Failure | None:
        """How the last upgrade of this file failed, unless the file has changed since."""
        failure = self._failures.get(slug(name))
        return failure if failure and failure.stamp == _stamp(path) else None

    def format_to_upgrade(self, name: str, path: Path) -> int | None:
        """The format of a file, or None if it is the latest. Raises a failure that still stands."""
        with self._peeking:
            version = _format_of(path)
        if version == database.FORMAT_VERSION:
            return None
        if (failure := self.failure(name, path)) and failure.stands():
            raise Unavailable(failure.message)
        return version

    def upgrade(self, name: str, path: Path) -> None:
        """Bring a file to this format, if need be. The caller keeps the corpus closed."""
        if not (version := self.format_to_upgrade(name, path)):
            return
        log.info("corpus %s: upgrading from format %d", slug(name), version)
        # If the corpus is a link to a file on another disk, the new file belongs there too.
        path = path.resolve()
        with self.showing(name, version) as progress:
            try:
                # It is no part of the call that happened to start it, and is not cancelled with it.
                Context().run(self._replace, path, progress, bool(self.failure(name, path)))
            except Exception as error:
                log.exception("corpus %s: the upgrade has failed", slug(name))
                failure = self._failures[slug(name)] = _explain(error, name, path)
                raise Unavailable(failure.message) from error
        self._failures.pop(slug(name), None)
        log.info("corpus %s: upgraded", slug(name))

    @work.apart()
    def _replace(self, path: Path, progress: Progress, pause: bool) -> None:
        with self._peeking:
            corpus_files.absorb_log(path)
        before = _stamp(path)
        # Better not to start than to fill the disk under the other corpora.
        if shutil.disk_usage(path.parent).free < space_needed(path):
            raise OSError("the disk is too full")
        with corpus_files.draft_beside(path) as draft:
            draft.touch()
            shutil.copymode(path, draft)
            steps.write_upgraded(path, draft, progress)
            if pause:
                # Core gave up on the crawl when the upgrade failed, so it must not look alive.
                corpus_files.pause_crawl(draft)
            corpus_files.absorb_log(draft)
            # This sync is the long one, and keeps no listing waiting.
            corpus_files.sync(draft)
            with self._peeking:
                corpus_files.absorb_log(path)
                if _stamp(path) != before:
                    raise _InUse
                corpus_files.publish(draft, path)


def _explain(error: Exception, name: str, path: Path) -> Failure:
    again, wait = "then open it again in a minute, or restart Vortex.", RETRY_AFTER
    if isinstance(error, _InUse) or _code(error) == sqlite3.SQLITE_BUSY:
        advice = f"Another program, perhaps an earlier Vortex, is using {path}. Close it, {again}"
    elif isinstance(error, PermissionError) or _code(error) == sqlite3.SQLITE_READONLY:
        # This is also how Windows refuses to replace a file that another program has open.
        advice = (
            f"{path} cannot be replaced. Check that it and its folder can be written to, and that "
            f"no other program has it open, {again}"
        )
    elif is_disk_fault(error):
        advice = (
            f"The new file could not be written ({getattr(error, 'strerror', None) or error}). "
            f"{describe_space(path, path.parent)} Make room, {again}"
        )
    elif isinstance(error, MemoryError):
        advice = f"There is not enough memory. Close other programs, {again}"
    else:
        # The same file would fail in the same way.
        wait = math.inf
        advice = (
            f"It does not pass the check ({error}). Restore a backup over it. If you have none, "
            "the Vortex that wrote it still opens it: check the corpus there, and export what "
            "you need. If that check finds nothing, the fault is in the upgrade: please report it."
        )
    message = f'Corpus "{name}" could not be upgraded, and is as it was. {advice}'
    return Failure(message, _stamp(path), time.monotonic() + wait)
