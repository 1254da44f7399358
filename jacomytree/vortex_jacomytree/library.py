"""The corpora of a data folder: opened on demand, and released from memory when idle.

Each method accepts a corpus's name or its slug. The tables inside are keyed by slug, so that one
file is never open twice. A file of an older format is upgraded when it is opened, and only then.
"""

import logging
import sqlite3
import threading
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vortex_idl.domain.corpus_names import slug
from vortex_idl.domain.documents import zstd
from vortex_idl.domain.network_faults import OUTAGE
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.evidence import UpgradeState
from vortex_idl.generated.model import CorpusInfo
from vortex_idl.rpc import work
from vortex_jacomytree import corpus_files, database, scrubbing
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.corpus_files import remove_file, store_name
from vortex_jacomytree.paging import CURSOR_LIFETIME
from vortex_jacomytree.stored_words import RUNNING
from vortex_jacomytree.upgrades.progress import Progress
from vortex_jacomytree.upgrades.upgrader import Upgrader

log = logging.getLogger(__name__)

# Seconds without a call, after which a corpus is closed. This is longer than a graph cursor
# lasts, so that none is cut short.
IDLE = CURSOR_LIFETIME + 300


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a fault of the disk or of a corpus's file into an error that a user can act on."""
    try:
        yield
    except sqlite3.Error as error:
        raise database.explain(error, name) or error from None
    except (zlib.error, zstd.ZstdError) as error:
        raise database.damaged(error, name) from error
    except OSError as error:
        raise Unavailable(f"Cannot use {error.filename or name}: {error.strerror}.") from error


def create_file(path: Path, name: str) -> None:
    database.create(path, lambda db: store_name(db, name))


class Library:
    def __init__(self, folder: Path, clear_traces: Callable[[], None] = lambda: None) -> None:
        self.folder = folder
        self._clear_traces = clear_traces
        self._changed = threading.Condition()
        self._open: dict[str, Corpus] = {}
        # How many calls are using each open corpus.
        self._users: Counter[str] = Counter()
        self._last_used: dict[str, float] = {}
        # The corpora that are being opened, renamed or removed, for which everyone else waits.
        # These slugs are case-folded: on some disks, `Oak` and `oak` would compete for one file.
        self._busy: set[str] = set()
        # The files made for a first write that has yet to succeed. If it fails, they are removed.
        self._provisional: dict[str, Path] = {}
        # Held for a brief look into a file whose corpus need not be open, and while a file is
        # replaced. Windows cannot replace an open file, and elsewhere SQLite would mix up the
        # logs of the old file and the new.
        self.peeking = threading.RLock()
        self.upgrader = Upgrader(self.peeking)
        # The corpora that a thread is opening for `start_upgrade`.
        self._opening_in_background: set[str] = set()
        # The slug of each corpus that a backup is being restored to.
        self.restoring: list[str] = []
        corpus_files.clear_drafts(folder)

    def path(self, name: str) -> Path:
        return corpus_files.file_of(self.folder, name)

    def existing(self, name: str) -> Path:
        if not (path := self.path(name)).exists():
            raise Refused(f"There is no corpus {name!r}. List the corpora to see their names.")
        return path

    @contextmanager
    def using(self, name: str, create: bool = False) -> Iterator[Corpus]:
        """Keep a corpus open for one call. Without `create`, one that does not exist is empty."""
        key = slug(name)
        with explained(name):
            if not (corpus := self._acquire(key, name, create)):
                with closing(Corpus(None)) as empty:
                    yield empty
                return
            try:
                yield corpus
            finally:
                self._release(key, corpus)

    def _acquire(self, key: str, name: str, create: bool) -> Corpus | None:
        with self._changed:
            self._changed.wait_for(lambda: key.casefold() not in self._busy)
            if key in self._open:
                self._users[key] += 1
                return self._open[key]
            path = self.path(name)
            if not (create or path.exists()):
                return None
            self._busy.add(key.casefold())
        try:
            with work.holding(), work.stage("Opening the corpus"):
                if not path.exists():
                    remove_file(path)
                    create_file(path, name)
                    self._provisional[key] = path
                self.prepare(name, path)
                corpus = Corpus(path)
            with self._changed:
                self._open[key], self._users[key] = corpus, 1
            log.info("corpus %s: opened", key)
            return corpus
        finally:
            with self._changed:
                self._busy.discard(key.casefold())
                self._changed.notify_all()

    def prepare(self, name: str, path: Path) -> None:
        """Do what a file needs before it is opened. The caller keeps the corpus closed."""
        self.upgrader.upgrade(name, path)
        scrubbing.finish(name, path, self._clear_traces)

    def _release(self, key: str, corpus: Corpus) -> None:
        with self._changed:
            self._users[key] -= 1
            self._last_used[key] = time.monotonic()
            if key in self._provisional and not self._users[key]:
                path = self._provisional.pop(key)
                if not corpus.commits:
                    self._open.pop(key).close()
                    remove_file(path)
            self._changed.notify_all()

    def start_upgrade(self, name: str) -> UpgradeState:
        """Start to upgrade a corpus if it needs that, and say at once how far it has come."""
        if progress := self.upgrader.progress(name):
            return UpgradeState(upgrade=progress.state())
        if slug(name) in self.restoring or not (version := self._format_to_upgrade(name)):
            return UpgradeState()
        with self._changed:
            if slug(name) not in self._opening_in_background:
                self._opening_in_background.add(slug(name))
                threading.Thread(target=self._open_in_background, args=(name,), daemon=True).start()
        return UpgradeState(upgrade=Progress(version).state())

    def _format_to_upgrade(self, name: str) -> int | None:
        """The older format that a corpus is in, if it is. Raises if its upgrade has just failed."""
        with explained(name), self.peeking:
            if slug(name) in self._open or not (path := self.path(name)).exists():
                return None
            return self.upgrader.format_to_upgrade(name, path)

    def _open_in_background(self, name: str) -> None:
        try:
            # The next call meets the same error, and can tell it to somebody.
            with suppress(Refused, Unavailable), self.using(name):
                pass
        finally:
            with self._changed:
                self._opening_in_background.discard(slug(name))

    @contextmanager
    def closed(self, *names: str, can_stop: bool = False) -> Iterator[None]:
        """Wait until no call uses these corpora, close them, and keep them closed for the block.

        The call can no longer be cancelled, unless the block `can_stop` and says itself until when.
        """
        if not can_stop:
            work.point_of_no_return()
        keys = [slug(name) for name in names]
        folded = [key.casefold() for key in keys]
        with self._changed:
            self._changed.wait_for(lambda: self._busy.isdisjoint(folded))
            self._busy.update(folded)
            self._changed.wait_for(lambda: not any(self._users[key] for key in keys))
            corpora = [self._open.pop(key) for key in keys if key in self._open]
        try:
            with explained(names[0]), work.holding():
                for corpus in corpora:
                    corpus.close()
                yield
        finally:
            with self._changed:
                self._busy.difference_update(folded)
                self._changed.notify_all()

    def release_idle(self, idle: float = IDLE) -> None:
        with self._changed:
            corpora = list(self._open.items())
        for key, corpus in corpora:
            corpus.graph_cursors.expire()
            if not self._users[key] and time.monotonic() - self._last_used.get(key, 0) >= idle:
                corpus.flush_index()
                with self.closed(key):
                    log.info("corpus %s: released from memory", key)

    def list_corpora(self) -> list[CorpusInfo]:
        found = filter(None, map(self.describe, corpus_files.all_files(self.folder)))
        return sorted(found, key=lambda info: info.name.casefold())

    def describe(self, path: Path) -> CorpusInfo | None:
        """What a list says of a file, read without loading the corpus. None if it has gone."""
        try:
            stats = [file.stat() for file in (path, Path(f"{path}-wal")) if file.exists()]
        except FileNotFoundError:
            return self.describe(path)  # It was closed, renamed or deleted just now.
        if not stats:
            return None
        size = sum(stat.st_size for stat in stats)
        changed = max(int(stat.st_mtime) for stat in stats if stat.st_size or not size)
        name = corpus_files.name_of(path)
        info = CorpusInfo(name=name, slug=name, bytes=size, modified_at=changed)
        try:
            info.slug = corpus_files.slug_of(path)
            if slug(name) != path.stem and (other := self.path(name)).name != path.name:
                raise Refused(
                    f"{path} has the same name as {other}. Rename one of the files.",
                    code="same_file_name",
                    parts={"path": str(path), "other": str(other)},
                )
            with explained(name), self.peeking, closing(database.open_checked(path)) as db:
                info.name = corpus_files.name_of(path, db)
                info.crawling = bool(db.value("SELECT 1 FROM iterations WHERE state = ?", RUNNING))
                info.last_step = db.value("SELECT max(id) FROM steps") or 0
                info.rereadings = db.value("SELECT value FROM meta WHERE name = 'rereadings'") or 0
                info.modified_at = database.last_change(db) or changed
                query = "SELECT 1 FROM iterations WHERE instr(message, ?) = 1"
                info.awaits_network = bool(db.value(query, OUTAGE))
                if db.value("SELECT 1 FROM sqlite_master WHERE name = 'codes'"):  # Not in format 1.
                    info.coded = bool(
                        db.value("SELECT 1 FROM rounds UNION ALL SELECT 1 FROM codes")
                    )
                if failure := self.upgrader.failure(name, path):
                    # Its crawl cannot go on. Core must not keep trying to take it up, and the
                    # user must be free to delete the corpus or to restore a backup over it.
                    info.crawling, info.problem = False, failure.message
        except (Refused, Unavailable) as error:
            info.problem = error.message
        return info
