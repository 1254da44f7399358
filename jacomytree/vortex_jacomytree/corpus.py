"""One open corpus: its file, what memory holds of it, and the transactions that change both.

One lock guards a corpus. An export or a search can take seconds, and a crawl must not wait that
long, so long reads work on a *snapshot*. They take the lock for a moment, to collect two things:

- memory's state, as an object that no write will change: `network()`, `page_graph()` or
  `catalogue.snapshot()`;
- a connection from `open_reader()`, to which SQLite goes on showing the file as it was then.

No commit can fall between the two, so they agree, and the lock can be released:

    with corpus.lock:
        network, db = corpus.network(), corpus.open_reader()
    with closing(db):
        ...  # The long work, while writes go on.

A `Corpus` is read and written in its current wave. wave_views.py gives it as another wave saw it.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from vortex_idl.domain import settings
from vortex_idl.domain.counting import read_places
from vortex_idl.generated.errors import WebEntityNotFound
from vortex_idl.generated.jacomytree import RuleSet
from vortex_idl.generated.model import STATUSES, EntityRef, Settings
from vortex_idl.rpc import work
from vortex_jacomytree import database
from vortex_jacomytree.bans import StoredBans
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.journal import Journal
from vortex_jacomytree.loaded_waves import LoadedWaves, WaveMemory
from vortex_jacomytree.long_work import interruptible
from vortex_jacomytree.memory.arrays import Array, id_array, parse_ints
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.imported import ImportedNetworks
from vortex_jacomytree.memory.link_counts import LinkCounts
from vortex_jacomytree.memory.link_pool import LinkPool
from vortex_jacomytree.memory.network import Network, count_degrees
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.memory.page_table import PageTable
from vortex_jacomytree.memory.pages import Pages
from vortex_jacomytree.memory.pair_weights import PairWeights
from vortex_jacomytree.memory.pool_loader import PoolLoader
from vortex_jacomytree.memory.prefixes import Prefixes
from vortex_jacomytree.memory.statuses import NO_ENTITY, status_code
from vortex_jacomytree.memory.weights import Weights
from vortex_jacomytree.paging import GraphCursors
from vortex_jacomytree.record_cache import RecordCache
from vortex_jacomytree.shrinking import Shrinker
from vortex_jacomytree.text_index.catalogue import Catalogue
from vortex_jacomytree.text_index.pre_write import PreWriteGate, PreWriteSnapshot
from vortex_jacomytree.turns import Turns

# A write offers searches a snapshot only if that is cheap beside the write itself. To copy the
# catalogue of this many texts takes under a tenth of the time of storing one page.
TEXTS_PER_PAGE = 5000
# With more pages than this, a corpus is large: see turns.py.
MANY_PAGES = 1_000_000
# A call that changes more rows than this, its journal's included, adds megabytes to SQLite's log.
MANY_ROWS = 20_000


class BackgroundWork(Protocol):
    def stop(self) -> None:
        """Return once it no longer reads the corpus. Call it without the lock."""


class Corpus:
    """Hold `lock` for every use, unless a method or a snapshot says otherwise.

    With no path, the corpus is empty and lives in memory. That is how a missing one is read.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._bulk_turn = threading.Lock()
        # Scores are refreshed one kind at a time, which leaves memory and a core for the calls.
        self.background_turn = threading.Lock()
        self.turns = Turns(self.lock, self.is_large)
        self.db = database.open_for_writing(path) if path else database.connect(None)
        self.shrinker = Shrinker(self.lock)
        self.rollback = Rollback()
        self.journal = Journal(self.db)
        self.record_cache = RecordCache(self.db)
        self._pool_loader = PoolLoader(self.db)
        self.pre_write = PreWriteGate()
        self.graph_cursors = GraphCursors()
        # By wave: what keeps the learned order up to date, once somebody has asked for it.
        self.rankers: dict[int, BackgroundWork] = {}
        self.commits = 0
        # Until this time of `time.monotonic`, somebody is taken to be reading the corpus.
        self.read_until = 0.0
        # Why the crawl is paused, if that could not be written to the file, as on a full disk.
        self.pause_reason: str | None = None
        # The page of each queue row that Core was given, until its result comes. An edit may empty
        # the queue while a worker has these, and what it brings back must still be stored.
        self.handed_out: dict[int, int] = {}
        self._removed_version = 0
        # The packed pairs of entities whose links a user has left out of the graph.
        self.removed_links: Array = np.empty(0, np.int64)
        with database.reading_ahead(path, "link_sets", "links", "entities", "owners", "fetches"):
            self.reload()

    def reload(self) -> None:
        """Build all that memory holds from the file. Call it between transactions."""
        self.bans = StoredBans(self.db)
        # The rules as Core last read them, until a transaction begins that may change them.
        self.known_rules: RuleSet | None = None
        self.prefixes = Prefixes(self.db, self.rollback)
        self.page_table = PageTable(self.db, self.prefixes, self.rollback)
        # A hash of each page's address in its entity's last link to it, or 0: see own_spellings.py.
        self.last_own_link = Column(np.uint32, 0, self.rollback, counted=False)
        # The status code of each entity.
        self.status = Column(np.int8, NO_ENTITY, self.rollback, counted=False)
        self.status.grow(self.next_entity())
        each = ", ".join(f"group_concat(iif(status = '{name}', id, NULL))" for name in STATUSES)
        for name, ids in zip(
            STATUSES, self.db.rows(f"SELECT {each} FROM entities")[0], strict=True
        ):
            self.status.values[parse_ints(ids)] = status_code(name)
        self.waves = LoadedWaves(
            self.db, self.lock, self.rollback, self.page_table, self.status, self._pool_loader
        )
        self.links, self.text_table = self.waves.links, self.waves.text_table
        self.imported = ImportedNetworks(self.db)
        self.reload_settings_and_removed_links()
        self.waves.ask_for(self.waves.current)

    @property
    def wave(self) -> int:
        """The id of the wave that the attributes below are of."""
        return self.waves.current

    @property
    def memory(self) -> WaveMemory:
        return self.waves.get(self.wave)

    @property
    def pages(self) -> Pages:
        return self.memory.pages

    @property
    def pool(self) -> LinkPool:
        return self.memory.pool

    @property
    def weights(self) -> Weights:
        return self.memory.weights

    @property
    def catalogue(self) -> Catalogue:
        return self.memory.catalogue

    def is_large(self) -> bool:
        """It needs no lock."""
        return len(self.page_table) > MANY_PAGES

    @contextmanager
    def refreshing_scores(self) -> Iterator[None]:
        """A block for a background thread, which does not hold the lock."""
        with self.background_turn, self.turns.in_background():
            yield

    def close(self) -> None:
        for ranker in list(self.rankers.values()):
            ranker.stop()
        with self.lock:
            self.graph_cursors.close()
            self.db.close()

    def open_reader(self) -> Database:
        """A new connection, which sees the file as it is now until it is closed."""
        db = database.connect(self.path, "ro")
        db.executescript("PRAGMA cache_size = -32768; BEGIN;")
        # SQLite fixes what a transaction sees at its first read, not at BEGIN.
        db.value("SELECT count(*) FROM meta")
        return db

    def flush_index(self) -> None:
        """Write out the texts that a crawl has left in the index's memory, if they are many.

        If that fails, as on a full disk, the next search reads them from the file.
        """
        with self.lock, suppress(sqlite3.Error):
            if self.text_table.index.needs_flush:
                with self.transaction():
                    self.text_table.index.flush()

    @contextmanager
    def call_turn(self) -> Iterator[None]:
        """Hold the lock for a call. One that wrote much then copies SQLite's log into the file.

        Otherwise the logs of several large steps would pile up, and one later commit, perhaps a
        colleague's decision, would copy them all while it has the lock.
        """
        with self.lock, work.holding():
            commits, changes = self.commits, self.db.total_changes
            yield
            wrote_much = self.commits > commits and self.db.total_changes > changes + MANY_ROWS
        if wrote_much and self.path:
            # The write is safe in the log, so a fault here must not be reported as its failure.
            with suppress(sqlite3.OperationalError):
                database.checkpoint_beside_writer(self.path)

    @contextmanager
    def bulk_turn(self) -> Iterator[None]:
        """A block for a large write, which first shortens SQLite's log. Enter it without the lock.

        The calls that fill the log then wait for that work, and no other call does. They take
        turns, so that a file's next batch does not overtake the one that is shortening the log.
        """
        with self._bulk_turn:
            if self.path:
                database.checkpoint(self.path)
            yield

    @contextmanager
    def transaction(self, keeps_rules: bool = False) -> Iterator[None]:
        """The file and the memory change together, or neither does.

        Until the commit, the call can be cancelled at any statement. See long_work.py.
        """
        with self.lock, work.holding():
            if not keeps_rules:
                self.known_rules = None
            committed, changes = False, self.db.total_changes
            self.shrinker.make_way()
            self.db.execute("BEGIN IMMEDIATE")
            try:
                with interruptible(self.db):
                    yield
                work.point_of_no_return()
                if self.db.total_changes != changes:
                    database.note_change(self.db)
                self.page_table.save_owners()
                self.db.execute("COMMIT")
                committed = True
                self.commits += 1
            finally:
                if not committed:
                    self.rollback.run()
                    self.db.rollback()
                    self.reload_settings_and_removed_links()
                self.rollback.forget()
            for memory in self.waves.loaded.values():
                memory.weights.catch_up_if_behind()

    @contextmanager
    def crawl_transaction(self, pages: int) -> Iterator[None]:
        """A transaction that stores this many fetched pages. See text_index/pre_write.py."""
        with self.transaction(keeps_rules=True):
            worthwhile = 0 < self.text_table.loaded() <= pages * TEXTS_PER_PAGE
            state = (
                PreWriteSnapshot(self.catalogue.snapshot(), self.status.values.copy())
                if worthwhile
                else None
            )
            with self.pre_write.offering(state):
                yield

    def reload_settings_and_removed_links(self) -> None:
        """Read the two small tables that memory mirrors: settings and removed links."""
        self.imported.may_have_changed()
        rows = self.db.rows("SELECT name, value FROM settings")
        self.stored_settings = Settings(**{name: json.loads(value) for name, value in rows})
        self.settings = settings.full(self.stored_settings)
        self.waves.set_count_nofollow(self.settings.count_nofollow)
        # The places whose links the graphs count.
        self.counted_places = read_places(self.settings.count_links)
        self.waves.set_own_places(self.counted_places)
        query = "SELECT source << 32 | target FROM removed_links ORDER BY source, target"
        removed = id_array(self.db.column(query))
        if not np.array_equal(removed, self.removed_links):
            self.removed_links = removed
            self._removed_version += 1

    def follow_decisions(self) -> None:
        """Bring every wave up to date, once a user has changed start pages, links or rules."""
        self.page_table.follow_decisions()
        self.waves.forget_totals()

    # ------------------------------------------------------------ Entities

    def next_entity(self) -> int:
        """The id that the next new entity will get. Ids are never used twice."""
        return int(self.db.value("SELECT seq + 1 FROM sqlite_sequence WHERE name = 'entities'"))

    def exists(self, entity: int) -> bool:
        return 0 <= entity < len(self.status.values) and self.status.values[entity] != NO_ENTITY

    def require(self, *entities: int) -> None:
        for entity in entities:
            if not self.exists(entity):
                raise WebEntityNotFound(
                    f"No entity has the id {entity}. It may have been merged or deleted: "
                    "give one of its URLs, or list the entities.",
                    entity=entity,
                )

    def refs(self, ids: Any) -> dict[int, EntityRef]:
        """The id, name and status of each of these entities that exists."""
        rows = self.db.rows(
            f"SELECT id, name, status FROM entities WHERE id {IN_LIST}", as_json(ids)
        )
        return {row[0]: EntityRef(id=row[0], name=row[1], status=row[2]) for row in rows}

    def entity_label(self, entity: int) -> str:
        """An entity as messages name it."""
        return f'"{self.db.value("SELECT name FROM entities WHERE id = ?", entity)}" ({entity})'

    # ------------------------------------------------------------ Graphs

    def graph_version(self) -> object:
        """Bring the weights up to date, and return a value that changes whenever the graph does."""
        self.weights.catch_up()
        imported = self.imported.of(self.wave).version
        return self.weights.version, self._removed_version, self.counted_places, imported

    def link_counts(self) -> LinkCounts:
        """The weights and degrees of the links that count. They change with the corpus."""
        return self.weights.of(self.counted_places)[0]

    def network(self) -> Network:
        """A snapshot of the entity graph. It is shared by all readers until something changes."""
        version, weights = self.graph_version(), self.weights
        stamp = version, self.status.version, len(self.status.values)
        links = self.link_counts()
        if not links.network or links.network[0] != stamp:
            status, degrees = self.status.values.copy(), links.degrees.copy()
            imported = self.imported.of(self.wave).in_force(weights.crawled)
            pairs = links.pairs.plus(imported) if len(imported[0]) else links.pairs
            count_degrees(degrees, imported[0][links.pairs.weights(imported[0]) == 0], status, 1)
            # The weights count removed links too, so their part in the degrees is taken out.
            count_degrees(
                degrees,
                self.removed_links[pairs.weights(self.removed_links) > 0],
                status,
                -1,
            )
            counts = weights.pages.copy(), weights.crawled.copy(), *degrees
            network = Network(pairs, self.removed_links, status, *counts)
            links.network = stamp, replace(network, imported=PairWeights(imported))
        return links.network[1]

    def page_graph(self) -> PageGraph:
        return self.page_graph_later()()

    def page_graph_later(self) -> Callable[[], PageGraph]:
        """Return a function that gives the page graph as it is now, and that needs no lock."""
        version, rows, removed = self.graph_version(), self.pool.live(), self.removed_links
        owner, canonical = self.pages.owner.copy_later(), self.pages.canonical.copy_later()
        view, wave = replace(self.weights.view(), counted=self.counted_places), self.wave
        return lambda: PageGraph(
            version, replace(view, canonical=canonical()), rows, owner(), removed, wave
        )
