"""The pages of one wave: which they are, their owners, and which are aliases of which.

A wave shows the pages that its crawls and imports have *met*, those that users' decisions name, and
all that those are renamed to. Any other page of the corpus has the owner ABSENT here, just like an
id that no page has, so code that counts or lists pages need not know about waves.

A page is an *alias* of another in one of two ways. A *rename* comes from a URL exception, such as
one that drops a parameter. A *redirect* comes from a fetch. Aliases may form a chain, whose end is
the *canonical* page. If `/old` redirects to `/new?ref=1`, and an exception renames that to `/new`,
then `/new` is the canonical page of all three.

Links stay stored as the site wrote them, and are read through `canonical`. So to add or undo an
alias rewrites no link.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from vortex_idl.generated.model import Address
from vortex_jacomytree import page_urls
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory import wave_pages
from vortex_jacomytree.memory.arrays import (
    EMPTY,
    Array,
    distinct,
    id_array,
    mask_of,
    parse_ints,
    positions_in_mask,
)
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.owner_index import OwnerIndex
from vortex_jacomytree.memory.page_table import ABSENT as ABSENT
from vortex_jacomytree.memory.page_table import PageTable


def pages_of(
    entities: Array, owner: Array, canonical: Array, first: int = 0, end: int | None = None
) -> Array:
    """The canonical pages of the entities in a mask, among the ids from `first` up to `end`."""
    # ABSENT is -1, and so reads the False that is appended to the mask.
    ids = positions_in_mask(np.append(entities, False), owner[first:end])
    ids += first
    own: Array = ids[canonical[ids] == ids]
    return own


class Pages:
    def __init__(self, db: Database, table: PageTable, wave: int, rollback: Rollback) -> None:
        self._db = db
        self._table = table
        self._wave = wave
        self._rollback = rollback
        # The entity that owns a page's own key, or ABSENT if the wave does not show the page.
        self.owner = Column(np.int32, ABSENT, rollback)
        # The page at the end of its chain of aliases, or itself.
        self.canonical = Column(np.int32, None, rollback)
        # Its row in the link pool.
        self.pool_row = Column(np.int32, 0, rollback)
        # Whether a canonical page was read, at its own address or at that of an alias.
        self.read = Column(bool, False, rollback)
        # Whether the wave has a capture of a page at its own address.
        self._captured = Column(bool, False, rollback, counted=False)
        self._met = Column(bool, False, rollback, counted=False)
        self.by_owner = OwnerIndex(self.owner)
        self._aliases, self._realiased = EMPTY, self.canonical.watch(2**31)
        self.renames = table.renames
        self.redirects: dict[int, int] = dict(
            db.rows(
                """SELECT page, redirect FROM fetches INDEXED BY fetches_redirect
                WHERE wave = ? AND redirect IS NOT NULL AND is_alias""",
                wave,
            )
        )
        # For each page, those that are or once were its direct aliases. Nothing is removed, so
        # it needs no rollback; `with_aliases` checks each entry.
        self._aliases_of = defaultdict[int, set[int]](set)
        self.grow(len(table))
        self._met.values[:] = wave_pages.read(db, wave, len(table))
        self.owner.values[:] = self._owners_to_show()
        query = "SELECT group_concat(page) FROM fetches WHERE wave = ? AND content IS NOT NULL"
        captured = parse_ints(db.value(query, wave))
        self._captured.values[captured] = self.read.values[captured] = True
        for page, target in (*self.renames.items(), *self.redirects.items()):
            self._aliases_of[target].add(page)
        self._resolve({*self.renames, *self.redirects})

    def __len__(self) -> int:
        return len(self.owner.values)

    def grow(self, size: int) -> None:
        counted = self.owner, self.canonical, self.pool_row, self.read
        for column in (*counted, self._captured, self._met):
            column.grow(size)

    def find(self, keys: Sequence[str]) -> list[int]:
        """The id of each key, or 0 where no wave has it."""
        return self._table.find(keys)

    def addresses(self, ids: Iterable[int]) -> dict[int, Address]:
        rows = page_urls.with_keys(self._db, self._wave, ids)
        return {page: Address(key=key, url=url) for page, key, url in rows}

    # ------------------------------------------------------------ Which pages, and whose

    def meet(self, pages: Iterable[int] | Array) -> None:
        """Make some pages part of the wave for good."""
        ids = pages.astype(np.int64) if isinstance(pages, np.ndarray) else id_array(pages)
        ids = ids[~self._met.values[ids] & (self._table.owner.values[ids] != ABSENT)]
        if len(ids):
            self._met.set(ids, True)
            wave_pages.write(self._db, self._wave, ids, True)
            self._show(ids)

    def unmeet(self, ids: Array) -> None:
        """Follow the taking of pages out of this wave in the file."""
        self._met.set(ids, False)
        self.show_what_it_should()

    def _show(self, ids: Array) -> None:
        """Show some pages, and all that they are renamed to."""
        while len(ids := ids[self.owner.values[ids] != self._table.owner.values[ids]]):
            self.owner.set(ids, self._table.owner.values[ids])
            ids = id_array(filter(None, map(self.renames.get, ids.tolist())))

    def _owners_to_show(self) -> Array:
        table = self._table
        shown = table.with_rename_targets(self._met.values | mask_of(table.pinned, len(self)))
        return np.where(shown, table.owner.values, np.int32(ABSENT))

    def show_what_it_should(self) -> None:
        owners = self._owners_to_show()
        changed = np.flatnonzero(owners != self.owner.values)
        self.owner.set(changed, owners[changed])

    def forget(self, ids: list[int]) -> None:
        """Follow the dropping of pages from the table."""
        self._met.set(ids, False)
        self.owner.set(ids, ABSENT)

    def follow_owner(self, ids: Array, owners: Array) -> None:
        shown = self.owner.values[ids] != ABSENT
        self.owner.set(ids[shown], owners[shown])

    def entity(self, page: int) -> int:
        """The entity that a page counts for, even if the wave does not show it."""
        return int(self._table.owner.values[self.canonical.values[page]])

    def of_entities(self, entities: Array, first: int = 0, end: int | None = None) -> Array:
        """The pages of the entities in a mask, aliases aside, within a range of ids."""
        end = len(self) if end is None else min(end, len(self))
        if not self.by_owner.helps(entities, end - first):
            return pages_of(entities, self.owner.values, self.canonical.values, first, end)
        ids = self.by_owner.find(entities)
        ids = ids[slice(*np.searchsorted(ids, [first, end]))]
        own: Array = ids[self.canonical.values[ids] == ids]
        return own

    # ------------------------------------------------------------ Aliases

    def aliases(self) -> Array:
        """The pages that count for another."""
        if self._realiased.log:
            ids = distinct(np.append(self._aliases, self._realiased.take_ids()))
            self._aliases = ids[self.canonical.values[ids] != ids]
        return self._aliases

    @property
    def has_had_aliases(self) -> bool:
        return bool(self._aliases_of)

    def renamed(self, page: int) -> int:
        """The page that an exception renames this one to, or else itself. Redirects are not
        followed.
        """
        return self.renames.get(page, page)

    def leading_to(self, pages: Iterable[int]) -> set[int]:
        """Some pages, and all their aliases."""
        found = set(pages)
        return found.union(*map(self.with_aliases, self._aliases_of.keys() & found))

    def follow_renames(self, changed: list[int], affected: set[int]) -> None:
        """`affected` is what `leading_to(changed)` gave before the renames changed."""
        self._follow_aliases(self.renames, changed, affected)
        ids = id_array(changed)
        shown = ids[self.owner.values[ids] != ABSENT].tolist()
        self._show(id_array(filter(None, map(self.renames.get, shown))))

    def set_fetched(self, page: int, captured: bool, alias_of: int | None) -> None:
        """Mirror a page's row in `fetches`."""
        self._captured.set([page], captured)
        former_end = int(self.canonical.values[page])
        if self.redirects.get(page) != alias_of:
            affected = self.leading_to([page])
            self._rollback.put(self.redirects, page, alias_of)
            self._follow_aliases(self.redirects, [page], affected)
        self._mark_read({former_end, int(self.canonical.values[page]), page})

    def set_first_captured(self, ids: list[int]) -> None:
        """`set_fetched` for the first captures of some pages that are no aliases, and have none."""
        self._captured.set(ids, True)
        self.read.set(ids, True)

    def _follow_aliases(self, table: dict[int, int], changed: list[int], before: set[int]) -> None:
        """Update `canonical` after some entries of `renames` or `redirects` have changed.

        Breaking a loop changes the pages that were in it, so those that led to the changed pages
        before count as well as those that do now.
        """
        for page, target in zip(changed, map(table.get, changed), strict=True):
            if target:
                self._aliases_of[target].add(page)
        self._resolve(before | self.leading_to(changed))

    def _next(self, page: int) -> int | None:
        return self.renames.get(page) or self.redirects.get(page)

    def with_aliases(self, page: int) -> list[int]:
        """A page, then all the aliases that lead to it."""
        names = [page]
        for name in names:
            names += [
                p for p in self._aliases_of.get(name, ()) if self._next(p) == name and p != page
            ]
        return names

    def _end(self, page: int) -> int:
        """Where aliases lead. A page that is in a loop of them counts for itself."""
        seen = set()
        while page not in seen and (target := self._next(page)):
            seen.add(page)
            page = target
        return page

    def _resolve(self, pages: set[int]) -> None:
        """Work out `canonical` and `read` again for some pages."""
        if not pages:
            return
        # A rule on `*` makes millions of aliases, and nearly all lead straight to their end.
        renamed, redirected = self.renames.get, self.redirects.get
        steps = [renamed(page) or redirected(page) or page for page in pages]
        chained = {step for step in set(steps) if self._next(step)}
        if chained:
            pairs = zip(pages, steps, strict=True)
            steps = [self._end(page) if step in chained else step for page, step in pairs]
        ids, ends = id_array(pages), id_array(steps)
        # Only a captured page makes another count as read.
        captured = self._captured.values[ids]
        touched = {*ends[captured].tolist(), *self.canonical.values[ids[captured]].tolist()}
        self.canonical.set(ids, ends)
        self._mark_read(touched)

    def _mark_read(self, pages: set[int]) -> None:
        captured, canonical = self._captured.values, self.canonical.values
        flags = [
            canonical[page] == page
            and (
                captured[page]
                or any(captured[n] and canonical[n] == page for n in self.with_aliases(page))
            )
            for page in pages
        ]
        self.read.set(id_array(pages), flags)

    def is_captured(self, page: int) -> bool:
        return bool(self._captured.values[page])

    def read_as_alias(self, ids: Array) -> Array:
        """For each of these pages, whether it was read only under the address of an alias."""
        mask: Array = self.read.values[ids] & ~self._captured.values[ids]
        return mask

    def fetched_as(self, page: int) -> int:
        """The page whose fetch stands for this one: itself, unless only an alias was read."""
        if self.read.values[page] and not self._captured.values[page]:
            return min(name for name in self.with_aliases(page) if self._captured.values[name])
        return page
