"""What memory holds of each wave.

The current wave is always there. Another is loaded when it is first read, and then follows every
edit just as the current one does, until more recently read waves push it out.
"""

import threading
from functools import partial

from vortex_idl.domain.counting import ALL_PLACES, Places
from vortex_idl.generated.errors import Refused
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.link_pool import LinkPool
from vortex_jacomytree.memory.links import Links
from vortex_jacomytree.memory.page_table import PageTable
from vortex_jacomytree.memory.pages import Pages
from vortex_jacomytree.memory.pool_loader import PoolLoader
from vortex_jacomytree.memory.ranks import RankCache
from vortex_jacomytree.memory.weights import Weights
from vortex_jacomytree.text_index.catalogue import Catalogue, TextTable
from vortex_jacomytree.wave_names import WaveNames

# How many waves stay in memory beside the current one. A comparison needs two.
OTHER_WAVES = 3


class WaveMemory:
    def __init__(self, pages: Pages, pool: LinkPool, weights: Weights, texts: Catalogue) -> None:
        self.pages = pages
        self.pool = pool
        self.weights = weights
        self.catalogue = texts
        self.page_ranks = RankCache()


class LoadedWaves:
    """The waves in memory, by id, and what they share."""

    def __init__(
        self,
        db: Database,
        lock: threading.RLock,
        rollback: Rollback,
        page_table: PageTable,
        status: Column,
        pool_loader: PoolLoader,
    ) -> None:
        self._db = db
        self._lock = lock
        self._rollback = rollback
        self._page_table = page_table
        self._status = status
        self._pool_loader = pool_loader
        self._count_nofollow = True
        self._own_places = ALL_PLACES
        self.names = WaveNames(db, rollback)
        self.links = Links(db)
        self.text_table = TextTable(db, rollback)
        self.current: int = db.value("SELECT value FROM meta WHERE name = 'current_wave'")
        # The one that was asked for longest ago comes first.
        self.loaded: dict[int, WaveMemory] = {}
        self._totals: dict[int, tuple[int, int]] = {}

    def get(self, wave: int) -> WaveMemory:
        return self.loaded.get(wave) or self.ask_for(wave)

    def ask_for(self, wave: int) -> WaveMemory:
        """Load a wave if need be, and make it the last to be pushed out."""
        with self._lock:
            memory = self.loaded.pop(wave) if wave in self.loaded else self._load(wave)
            self.loaded[wave] = memory
            for other in [id for id in self.loaded if id != self.current][:-OTHER_WAVES]:
                self.unload(other)
            return memory

    def _load(self, wave: int) -> WaveMemory:
        db, rollback = self._db, self._rollback
        if not db.value("SELECT 1 FROM waves WHERE id = ?", wave):
            raise Refused("That wave has just been deleted. List the waves.")
        try:
            pages = Pages(db, self._page_table, wave, rollback)
            pool = LinkPool(pages)
            self._pool_loader.fill(wave, pool)
        finally:
            # Loading writes to columns. A later rollback must not take that for a change to undo.
            if not db.in_transaction:
                rollback.forget()
        if db.in_transaction:
            # It was built from changes that may not last.
            rollback.add(partial(self.unload, wave))
        self._page_table.followers[wave], self.links.pools[wave] = pages, pool
        weights = Weights(pages, pool, self._status, self._count_nofollow)
        weights.set_own_places(self._own_places)
        return WaveMemory(
            pages, pool, weights, Catalogue(db, self.text_table, wave, pages, rollback)
        )

    def make_current(self, wave: int) -> None:
        self._rollback.add(partial(setattr, self, "current", self.current))
        self.current = wave
        self._totals.pop(wave, None)
        self.ask_for(wave)

    def totals(self, wave: int) -> tuple[int, int]:
        """How many pages a wave has read, and how many page links it has.

        To count a wave means to load it. So the totals of the others are kept for as long as they
        hold, and a list of many waves is slow only once.
        """
        if wave in self._totals:
            return self._totals[wave]
        weights = self.get(wave).weights
        weights.catch_up()
        totals = int(weights.crawled.sum()), weights.links
        if wave != self.current:
            self._totals[wave] = totals
        return totals

    def forget_totals(self) -> None:
        """Call this when links or renames have changed outside the current wave."""
        self._totals.clear()

    def unload(self, wave: int) -> None:
        self.loaded.pop(wave, None)
        self._page_table.followers.pop(wave, None)
        self.links.pools.pop(wave, None)

    def set_own_places(self, places: Places) -> None:
        self._own_places = places
        for memory in self.loaded.values():
            memory.weights.set_own_places(places)

    def set_count_nofollow(self, count_nofollow: bool) -> None:
        if count_nofollow != self._count_nofollow:
            self._count_nofollow = count_nofollow
            self.forget_totals()
            for memory in self.loaded.values():
                memory.weights.reset(count_nofollow)
