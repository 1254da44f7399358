"""The page graph grouped by entity: weights, degrees, page counts and each page's indegree.

To count these from all links takes seconds on a large corpus, so they are kept up to date by
increments. Four columns of `Pages` decide them: each page's owner, its canonical page, its row in
the link pool, and whether it was read. A write only changes the columns, which remember their old
values. The next read calls `catch_up`, which does this:

1. It finds the pages whose links may now count differently: those with new links, those that have
   moved to another entity or become aliases, and those that link to a moved one.
2. It puts the old values back for a moment, and subtracts what those pages contributed.
3. It adds what they contribute with the new values.

Suppose that page p of entity A links to pages q and r of entity B, so A -> B weighs 2. A user
splits r off as entity C. Page p links to a moved page, so it is recounted: 2 is subtracted from A
-> B, then 1 is added to A -> B and 1 to A -> C.

A rollback is one more change to the columns, so the weights need no undo of their own.

A reader may count only the links of some places. The first to ask for a choice of places pays for a
pass over all links. From then on, that choice's counts follow the same increments as the others.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import attrgetter

import numpy as np

from vortex_idl.domain.counting import ALL_PLACES, Places
from vortex_jacomytree.memory.arrays import (
    CHUNK,
    EMPTY,
    Array,
    distinct,
    mask_of,
)
from vortex_jacomytree.memory.columns import Column, lengthened, original_values
from vortex_jacomytree.memory.link_counts import LinkCounts
from vortex_jacomytree.memory.link_pool import LinkPool, LinkView
from vortex_jacomytree.memory.pages import ABSENT, Pages
from vortex_jacomytree.memory.pair_weights import PairWeights
from vortex_jacomytree.memory.places import CODES, counted_codes, is_counted
from vortex_jacomytree.memory.statuses import NO_ENTITY, is_excluded, is_member

# Past this many new links a write catches up itself, so that no read inherits a long backlog.
MAX_UNCOUNTED_LINKS = 250_000
# A pass over more links than this is shared between two threads, this many at a time.
LINKS_FOR_THREAD = 5_000_000


# Beside the counts of all links and of the corpus's own choice, this many others are kept up to
# date. Each makes edits a little slower, so it is dropped once nobody has asked for it for a while.
OTHER_CHOICES, IDLE_SECONDS = 3, 600


class Weights:
    """The counts. Call `catch_up` before reading any of them."""

    def __init__(self, pages: Pages, pool: LinkPool, status: Column, count_nofollow: bool) -> None:
        self._pages = pages
        self._pool = pool
        self._status = status
        self._columns = (pages.owner, pages.canonical, pages.pool_row, pages.read)
        self.version = 0
        self._own_places = ALL_PLACES
        self.reset(count_nofollow)

    def reset(self, count_nofollow: bool) -> None:
        """Count everything afresh at the next `catch_up`."""
        self.count_nofollow = count_nofollow
        self._counted = False
        self._pool_size = 0
        self._all = LinkCounts(ALL_PLACES, by_page=True)
        self._choices = {ALL_PLACES: self._all}
        # The status codes that the degrees were counted with.
        self._counted_status: Array = np.empty(0, np.int8)
        # For each entity, the number of its pages, and of those that were read.
        self.pages: Array = np.empty(0, np.int64)
        self.crawled: Array = np.empty(0, np.int64)

    # These three count the links of every place. See `LinkCounts`.

    @property
    def pairs(self) -> PairWeights:
        return self._all.pairs

    @property
    def links(self) -> int:
        return self._all.links

    @property
    def indegree(self) -> Array:
        return self._all.indegree

    def set_own_places(self, places: Places) -> None:
        """Name the corpus's own choice, which is never dropped and has each page's indegree."""
        self._own_places = places
        if places in self._choices and not self._choices[places].by_page:
            del self._choices[places]

    def of(self, *choices: Places) -> list[LinkCounts]:
        """The counts for some choices of places, up to date. New ones take one pass together."""
        for places in self._choices.keys() & choices:
            self._choices[places].asked_at = time.monotonic()
        self.catch_up()
        if new := set(choices).difference(self._choices):
            self._start_counting(new)
        found = [self._choices[places] for places in choices]
        for counts in self._others()[:-OTHER_CHOICES]:
            del self._choices[counts.places]
        return found

    def _others(self) -> list[LinkCounts]:
        """The counts that may be dropped, the one that was asked for longest ago first."""
        others = self._choices.keys() - {ALL_PLACES, self._own_places}
        return sorted((self._choices[places] for places in others), key=attrgetter("asked_at"))

    def _start_counting(self, choices: set[Places]) -> None:
        held, uncounted, reduced = self._pool.codes(), [], []
        started = {places: LinkCounts(places, places == self._own_places) for places in choices}
        for places, counts in started.items():
            counts.make_room(len(self._pages), len(self._status.values))
            if held <= counted_codes(places):
                counts.copy_from(self._all)
            elif held - counted_codes(places) == {CODES["share"]}:
                # Share links are few, so it is quicker to take them away than to count the rest.
                counts.copy_from(self._all)
                reduced.append(counts)
            elif held & counted_codes(places):
                uncounted.append(counts)
        if uncounted:
            self._count_all_links(uncounted)
        for counts in reduced:
            rows, aliases = self._pool.live(), self._pages.aliases()
            for sources, targets in self.view().edges_at(CODES["share"], rows, aliases):
                counts.count(sources, targets, self._pages.owner.values, -1)
        for counts in uncounted + reduced:
            counts.apply(self._counted_status)
        self._choices |= started

    def view(self) -> LinkView:
        return self._pool.view(self.count_nofollow)

    def catch_up_if_behind(self) -> None:
        """Catch up, and compact the pool, if many changes have piled up. Call it between
        transactions.
        """
        pending = sum(len(column.uncounted) for column in self._columns)
        if len(self._pool) - self._pool_size > MAX_UNCOUNTED_LINKS or pending > 20_000:
            self.catch_up()
            self._pool.compact()
            self._pool_size = len(self._pool)

    def catch_up(self) -> None:
        self._make_room()
        self._follow_statuses()
        if not self._counted:
            for first in range(0, len(self._pages), CHUNK):
                self._count_pages(slice(first, first + CHUNK), 1)
            self._count_all_links(list(self._choices.values()))
            self._apply()
            self._counted = True
        elif any(column.uncounted for column in self._columns):
            self._count_changes()
        for column in self._columns:
            column.uncounted.clear()

    def _make_room(self) -> None:
        """Lengthen the arrays for the pages and entities that are new."""
        for counts in self._choices.values():
            counts.make_room(len(self._pages), len(self._status.values))
        self.pages = lengthened(self.pages, len(self._status.values))
        self.crawled = lengthened(self.crawled, len(self._status.values))
        if more := len(self._status.values) - len(self._counted_status):
            self._counted_status = np.pad(
                self._counted_status, (0, more), constant_values=NO_ENTITY
            )

    def _follow_statuses(self) -> None:
        """Recount the degrees around the entities whose new status counts differently."""
        old, new = self._counted_status, self._status.values
        if np.array_equal(old, new):
            return
        flipped = is_excluded(old) != is_excluded(new)
        if (changed := flipped | (is_member(old) != is_member(new))).any():
            for counts in self._choices.values():
                counts.follow_statuses(old, new, changed, flipped)
        self._counted_status = new.copy()

    def _count_changes(self) -> None:
        for counts in self._others():
            if counts.asked_at < time.monotonic() - IDLE_SECONDS:
                del self._choices[counts.places]
        pages = self._pages
        changes = [original_values(column.uncounted) for column in self._columns]
        (reowned, old_owners), (realiased, old_canons), (relinked, _), (reread, _) = changes
        stayed = old_owners == pages.owner.values[reowned]
        touched = distinct(np.concatenate([reowned, realiased, reread]))
        moved = np.concatenate([reowned[(old_owners != ABSENT) & ~stayed], realiased])
        with self._as_last_counted(changes):
            ends = pages.canonical.values[moved]
            ends, left = ends[pages.owner.values[ends] != ABSENT], pages.owner.values[ends]
        left, sources, choices = left[left != ABSENT], EMPTY, list(self._choices.values())

        def subtract(more: Array) -> Array:
            """Take away the links of some pages, unless that is done. Returns all that are done."""
            more = self._with_aliases(distinct(more), realiased, old_canons)
            more = np.setdiff1d(more, sources, assume_unique=True)
            with self._as_last_counted(changes):
                self._count_links(choices, self._pool.rows_of(more), -1)
            return np.append(sources, more)

        # There is no index of links by target. But most moved pages, such as those that a crawl
        # finds to redirect, are cited from their own entity alone, and then have no indegree left.
        # Otherwise the weights tell which entities link to theirs, and only those are scanned.
        sources = subtract(np.concatenate([relinked, moved, self._citing(moved, left)]))
        if len(cited := left[(self.indegree[ends] > 0) | (not self.count_nofollow)]):
            others = self.with_citing_entities(mask_of(cited, len(self.pages)))
            others[left] = False
            sources = subtract(self._citing(moved, np.flatnonzero(others)))
        with self._as_last_counted(changes):
            self._count_pages(touched, -1)
        self._count_pages(touched, 1)
        self._count_links(choices, self._pool.rows_of(sources), 1)
        self._apply()

    @contextmanager
    def _as_last_counted(self, changes: list[tuple[Array, Array]]) -> Iterator[None]:
        """Within the block, the columns have the values that they had at the last `catch_up`."""
        current = []
        for column, (ids, old) in zip(self._columns, changes, strict=True):
            current.append((column, ids, column.values[ids]))
            column.values[ids] = old
        try:
            yield
        finally:
            for column, ids, values in current:
                column.values[ids] = values

    def _citing(self, moved: Array, entities: Array) -> Array:
        """The pages of some entities that link to moved ones."""
        if not len(entities):
            return EMPTY
        view, rows = self.view(), self._pool.rows_of_entities(mask_of(entities, len(self.pages)))
        wanted, aliases = mask_of(moved, len(self._pages)), self._pages.aliases()
        wanted[aliases[wanted[view.canonical[aliases]]]] = True
        found: Array = view.sources[view.citing(rows, wanted)]
        return found

    def with_citing_entities(self, entities: Array) -> Array:
        """The entities in a mask, with all that link to one of them."""
        return entities | mask_of(self.pairs.among(targets=entities)[0] >> 32, len(entities))

    def _with_aliases(self, sources: Array, realiased: Array, old_canons: Array) -> Array:
        """Some pages, with all that share a canonical page with one of them, or did before.

        A link that a page and its alias both hold counts once, so they must be recounted together.
        """
        canonical, aliases = self._pages.canonical.values, self._pages.aliases()
        aliases = aliases[(self._pages.pool_row.values[aliases] > 0) | np.isin(aliases, sources)]
        if not (len(aliases) or len(realiased)):
            return sources
        left = np.concatenate([aliases, realiased])
        right = np.concatenate([canonical[aliases], old_canons])
        while (crossing := np.isin(left, sources) != np.isin(right, sources)).any():
            sources = distinct(np.concatenate([sources, left[crossing], right[crossing]]))
        return sources

    def _count_pages(self, ids: Array | slice, sign: int) -> None:
        """Add some pages to the counts of their entities, or take them away."""
        pages = self._pages
        owners = pages.owner.values[ids]
        counted = owners != ABSENT
        if pages.has_had_aliases:
            own = np.arange(*ids.indices(len(pages))) if isinstance(ids, slice) else ids
            counted &= pages.canonical.values[ids] == own
        np.add.at(self.pages, owners[counted], sign)
        np.add.at(self.crawled, owners[counted & pages.read.values[ids]], sign)

    def _count_all_links(self, choices: list[LinkCounts]) -> None:
        """Most of the work is numpy's, which lets go of Python's global lock."""
        rows = self._pool.live()
        if len(self._pool) <= LINKS_FOR_THREAD:
            return self._count_links(choices, rows, 1)
        with ThreadPoolExecutor(2) as threads:
            parts = self.view().chunks(rows, LINKS_FOR_THREAD)
            list(threads.map(lambda part: self._count_links(choices, part, 1), parts))

    def _count_links(self, choices: list[LinkCounts], rows: Array, sign: int) -> None:
        """Add or take away what some rows contribute. `_apply` must follow."""
        view, owner = self.view(), self._pages.owner.values
        if choices == [self._all]:
            for edges in view.runs(rows):
                self._all.count_runs(edges, owner, sign)
            return
        for sources, targets, codes in view.placed_edges(rows):
            for counts in choices:
                keep = is_counted(codes, counts.places)
                some = slice(None) if keep.all() else np.flatnonzero(keep)
                counts.count(sources[some], targets[some], owner, sign)

    def _apply(self) -> None:
        self.version += 1
        for counts in self._choices.values():
            counts.apply(self._counted_status)
