"""All page links in memory, laid out so that numpy can go through millions at once.

The targets of one page make a *row*, and all rows lie end to end in one array, as in a CSR sparse
matrix. If page 5 links to pages 8 and 9, and page 6 has a nofollow link to page 8:

    sources = [0, 5, 6]       the page of each row; row 0 is empty, and means "no links"
    offsets = [0, 0, 2, 3]    row r is targets[offsets[r] : offsets[r + 1]]
    targets = [16, 18, 17]    page id * 2, plus 1 if nofollow
    places  = [4, 3, 2]       where each link lies in its page: see places.py

A row is never changed. When a page's links change, a new row is appended, and `Pages.pool_row`
points to it. That gives three things for free: a reader can keep using the old rows without the
lock, a rollback only has to restore the pointer, and the weights can still read the old row in
order to subtract it. `compact` frees the replaced rows from time to time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vortex_idl.domain.counting import ALL_PLACES, Places
from vortex_jacomytree.memory.arrays import (
    CHUNK,
    EMPTY,
    Array,
    Runs,
    concatenated,
    distinct,
    id_array,
    mask_of,
    pack,
    positions_in_mask,
    range_indexes,
    run_starts,
    unpack,
)
from vortex_jacomytree.memory.columns import with_capacity
from vortex_jacomytree.memory.link_sets import PoolRow
from vortex_jacomytree.memory.pages import Pages
from vortex_jacomytree.memory.places import MANUAL_CODE, is_counted


@dataclass(frozen=True)
class LinkView:
    """Rows of the pool, read as edges: distinct pairs of pages, once aliases are followed."""

    targets: Array
    places: Array
    offsets: Array
    sources: Array
    canonical: Array
    count_nofollow: bool
    counted: Places = ALL_PLACES
    """The places whose links `edges` gives."""
    may_have_aliases: bool = True

    def chunks(self, rows: Array, size: int | None = None) -> Iterator[Array]:
        """Split rows into chunks of about `size` or `CHUNK` links, in the order of their pages.

        The rows of a page and of its aliases stay in one chunk, so that a link which several of
        them hold can be counted once.
        """
        if not len(rows):
            return
        pages = self.canonical[self.sources[rows]]
        order = np.argsort(pages, kind="stable")
        rows, starts = rows[order], run_starts(pages[order])
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        before = (np.cumsum(lengths) - lengths)[starts]
        yield from np.split(rows, starts[run_starts(before // (size or CHUNK))][1:])

    def _span(self, rows: Array) -> tuple[Array, Array | slice]:
        """The length of each row, and where all their links lie."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        if len(rows) and (np.diff(rows) == 1).all():
            return lengths, slice(starts[0], starts[-1] + lengths[-1])
        return lengths, range_indexes(starts, lengths)

    def stored(self, rows: Array) -> tuple[Array, Array]:
        """The length of each row, and all their packed targets."""
        lengths, span = self._span(rows)
        return lengths, self.targets[span]

    def stored_places(self, rows: Array) -> Array:
        return self.places[self._span(rows)[1]]

    def edges(self, rows: Array, owner: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """Chunks of sources, in rising order, and of their targets.

        `rows` must hold all the rows that count for a page, those of its aliases too, or none.
        Given each page's `owner`, it may save time by leaving out edges inside an entity.
        """
        if self.counted != ALL_PLACES:
            for sources, targets, codes in self.placed_edges(rows, owner):
                keep = np.flatnonzero(is_counted(codes, self.counted))
                yield sources[keep], targets[keep]
            return
        for pages, lengths, targets in self.runs(rows):
            yield np.repeat(pages, lengths), targets

    def runs(self, rows: Array) -> Iterator[Runs]:
        """The edges of every place, in chunks as for `edges`."""
        for chunk in self.chunks(rows):
            lengths, packed = self.stored(chunk)
            # numpy would convert any other type of index at each use.
            named = np.right_shift(packed, 1, dtype=np.intp)
            pages, targets, aliased = self.canonical[self.sources[chunk]], named, False
            if self.may_have_aliases:
                targets = self.canonical.take(named)
                aliased = (pages != self.sources[chunk]).any() or (targets != named).any()
            if not aliased and self.count_nofollow:
                yield Runs(pages, lengths, named)
                continue
            sources = np.repeat(pages, lengths)
            keep = sources != targets
            if not self.count_nofollow:
                keep &= (packed & 1) == 0
            yield Runs.of(*unpack(distinct(pack(sources[keep], targets[keep]))))

    def placed_edges(
        self, rows: Array, owner: Array | None = None
    ) -> Iterator[tuple[Array, Array, Array]]:
        """As `edges`, but of every place, and with the code of each edge's place."""
        for chunk in self.chunks(rows):
            lengths, span = self._span(chunk)
            packed, codes = self.targets[span], self.places[span]
            named = (packed >> 1).view(np.int32)
            pages, targets = self.canonical[self.sources[chunk]], self.canonical.take(named)
            aliased = (pages != self.sources[chunk]).any() or (targets != named).any()
            if not aliased and self.count_nofollow:
                yield np.repeat(pages, lengths), targets, codes
                continue
            # Several links may be one edge. Each becomes one number, made of its page's position
            # in the chunk, its target, its place and its nofollow flag, from the high bits down.
            # Once those are sorted, the last link of each edge has the best place.
            positions = np.repeat(np.searchsorted(pages, pages), lengths)
            if owner is not None:
                some = np.flatnonzero(np.repeat(owner[pages], lengths) != owner.take(targets))
                if not len(some):
                    continue
                positions, targets = positions[some], targets[some]
                packed, codes = packed[some], codes[some]
            links = np.sort(pack(positions, targets) << 4 | codes << 1 | packed & 1)
            starts = run_starts(links >> 4)
            last = links[np.append(starts[1:], len(links)) - 1]
            positions, targets = unpack(last >> 4)
            keep = pages[positions] != targets
            if not self.count_nofollow:
                keep &= np.minimum.reduceat(links & 1, starts) == 0
            yield pages[positions[keep]], targets[keep], (last[keep] >> 1 & 7).astype(np.uint8)

    def edges_at(self, code: int, rows: Array, aliases: Array) -> Iterator[tuple[Array, Array]]:
        """The edges whose place has a code that few links have. Other links are seldom read.

        A link is an edge by itself unless one of its ends is an alias, or has one. Only the pages
        with such a link need `placed_edges`, which finds the best place among several.
        """
        offsets = self.offsets[: rows.max(initial=0) + 2]
        held = self.places[: offsets[-1]]
        starts = range(0, len(held), CHUNK)
        links = concatenated([np.flatnonzero(held[at : at + CHUNK] == code) + at for at in starts])
        holders = np.searchsorted(offsets, links, "right") - 1
        is_wanted = mask_of(rows, len(self.sources))[holders]
        sources, packed = self.sources[holders[is_wanted]], self.targets[links[is_wanted]]
        targets = (packed >> 1).view(np.int32)
        aliased = mask_of(np.append(aliases, self.canonical[aliases]), len(self.canonical))
        doubtful = self.canonical[sources[aliased[sources] | aliased[targets]]]
        is_doubtful = mask_of(doubtful, len(self.canonical))
        keep = ~is_doubtful[self.canonical[sources]]
        if not self.count_nofollow:
            keep &= (packed & 1) == 0
        yield sources[keep], targets[keep]
        if len(doubtful):
            rows = rows[is_doubtful[self.canonical[self.sources[rows]]]]
            for sources, targets, codes in self.placed_edges(rows):
                yield sources[codes == code], targets[codes == code]

    def citing(self, rows: Array, wanted: Array) -> Array:
        """Those of the rows that link to a page in the mask `wanted`."""
        found, end = [], int(rows.max(initial=0)) + 1
        if 2 * len(rows) > end:
            # To go straight through the pool is quicker than to pick out most of it.
            # Each page is doubled in the mask, for links with and without nofollow.
            links = positions_in_mask(wanted.repeat(2), self.targets[: self.offsets[end]])
            holders = np.searchsorted(self.offsets[: end + 1], links, "right") - 1
            return rows[np.flatnonzero(mask_of(holders, end)[rows])]
        for chunk in self.chunks(rows):
            lengths, packed = self.stored(chunk)
            hits = np.flatnonzero(wanted.take(packed >> 1))
            found.append(chunk[distinct(np.searchsorted(np.cumsum(lengths), hits, "right"))])
        return concatenated(found)


class LinkPool:
    """The rows, and which of them are current."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._clear()

    def _clear(self) -> None:
        self._targets: Array = np.empty(0, np.uint32)
        self._places: Array = np.empty(0, np.uint8)
        self._offsets: Array = np.zeros(2, np.int64)
        self._sources: Array = np.zeros(1, np.int32)
        self._rows = 1

    def __len__(self) -> int:
        """Links held, those of replaced rows included."""
        return int(self._offsets[self._rows])

    def replace(self, rows: dict[int, PoolRow]) -> None:
        """Set some pages' packed targets, and their places."""
        blobs, codes = [row[0] for row in rows.values()], [row[1] for row in rows.values()]
        targets = np.frombuffer(b"".join(blobs), "<u4")
        places = np.frombuffer(b"".join(codes), np.uint8)
        self.set_rows(id_array(rows), id_array(map(len, blobs)) // 4, targets, places)

    def set_rows(self, pages: Array, lengths: Array, targets: Array, places: Array) -> None:
        """The same, where each page has the next so many of the targets and places."""
        self._pages.pool_row.set(pages[lengths == 0], 0)
        pages, lengths = pages[lengths > 0], lengths[lengths > 0]
        self._pages.pool_row.set(pages, self._append(pages, lengths, targets, places))

    def make_room(self, links: int) -> None:
        """Be ready to hold this many links in all. Room takes no memory until it is used."""
        self._targets = with_capacity(self._targets, len(self), links)
        self._places = with_capacity(self._places, len(self), links)

    def _append(self, sources: Array, lengths: Array, targets: Array, places: Array) -> Array:
        first, used = self._rows, len(self)
        self.make_room(used + len(targets))
        self._rows += len(sources)
        self._offsets = with_capacity(self._offsets, first + 1, self._rows + 1)
        self._sources = with_capacity(self._sources, first, self._rows)
        self._targets[used : used + len(targets)] = targets
        self._places[used : used + len(targets)] = places
        self._offsets[first + 1 : self._rows + 1] = used + np.cumsum(lengths)
        self._sources[first : self._rows] = sources
        return np.arange(first, self._rows)

    def view(self, count_nofollow: bool = True) -> LinkView:
        """To use it after a write, give it a copy of `canonical`. Nothing else of it changes."""
        pages, rows = self._pages, (self._targets, self._places, self._offsets, self._sources)
        return LinkView(
            *rows, pages.canonical.values, count_nofollow, may_have_aliases=pages.has_had_aliases
        )

    def codes(self) -> set[int]:
        """The codes of the places that its links have, those of replaced rows included."""
        held = self._places[: len(self)]
        starts = range(0, len(held), CHUNK)
        return {
            code
            for code in range(MANUAL_CODE + 1)
            if any((held[at : at + CHUNK] == code).any() for at in starts)
        }

    def _current(self, rows: Array) -> Array:
        """Those of some rows that no later one has replaced."""
        current: Array = rows[
            (self._pages.pool_row.values.take(self._sources[rows]) == rows) & (rows > 0)
        ]
        return current

    def live(self) -> Array:
        """The current row of every page that has links."""
        return self._current(np.arange(self._rows))

    def rows_of(self, pages: Array) -> Array:
        """The current rows of exactly these pages, without those of their aliases."""
        rows = self._pages.pool_row.values[pages].astype(np.int64)
        return rows[rows > 0] if len(rows) else EMPTY

    def rows_of_page_mask(self, wanted: Array) -> Array:
        """The current rows of the pages in a mask, and of their aliases."""
        pages = self._pages.canonical.values.take(self._sources[: self._rows])
        return self._current(np.flatnonzero(wanted.take(pages)))

    def rows_of_entities(self, entities: Array) -> Array:
        """The current rows that count for the entities in a mask."""
        if self._pages.by_owner.helps(entities, len(self._pages)):
            aliases = self._pages.aliases()
            aliases = aliases[self._pages.pool_row.values[aliases] > 0]
            theirs = entities[self._pages.owner.values[self._pages.canonical.values[aliases]]]
            names = np.append(self._pages.of_entities(entities), aliases[theirs])
            return np.sort(self.rows_of(names))
        pages = self._pages.canonical.values.take(self._sources[: self._rows])
        return self._current(positions_in_mask(entities, self._pages.owner.values.take(pages)))

    def mentions(self) -> Array:
        """For each page, the stored links that name it, whether they count or not."""
        view, counts = self.view(), np.zeros(len(self._pages), np.int32)
        for chunk in view.chunks(self.live()):
            np.add.at(counts, view.stored(chunk)[1] >> 1, np.int32(1))
        return counts

    def compact(self) -> None:
        """Free the replaced rows, once they fill half the pool.

        The weights must have caught up first, since they read replaced rows. New arrays are made,
        so the views that readers hold stay valid.
        """
        rows, view = self.live(), self.view()
        if len(self) <= 2 * (view.offsets[rows + 1] - view.offsets[rows]).sum() + CHUNK:
            return
        self._clear()
        for chunk in view.chunks(rows):
            sources = view.sources[chunk]
            moved = self._append(sources, *view.stored(chunk), view.stored_places(chunk))
            self._pages.pool_row.values[sources] = moved
