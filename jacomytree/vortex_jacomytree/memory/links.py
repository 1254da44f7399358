"""Writes links to the file, and to the link pool of each wave that is in memory.

The table `links` gives a page one set of links for each wave and origin. Where a page's links are
the same in two waves, both name one set. A wave's pool holds the union of a page's origins.
"""

from collections.abc import Iterable

import numpy as np
from pybloom_live import ScalableBloomFilter

from vortex_idl.generated.model import LinkOrigin, LinkPlace
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory import import_marks
from vortex_jacomytree.memory.arrays import Array
from vortex_jacomytree.memory.found_links import FoundLinks
from vortex_jacomytree.memory.import_marks import Importing
from vortex_jacomytree.memory.link_pool import LinkPool
from vortex_jacomytree.memory.link_sets import (
    PageLinks,
    PoolRow,
    delete_sets,
    encode,
    insert_sets,
    pool_row,
    read_pool_row,
    read_set,
    without_sentences,
)
from vortex_jacomytree.stored_words import CRAWL, IMPORT
from vortex_jacomytree.wave_sql import EVERY_WAVE

# A crawl stores small batches many times a second, and each holds the lock while it loads these.
LOADED_AT_ONCE = 50

# The id of each of a page's sets, by wave and origin.
Sets = dict[tuple[int, LinkOrigin], int]
NewLinks = FoundLinks | PageLinks


class SourceFilter:
    """A Bloom filter of the keys of the pages that have stored links, in any wave.

    To store a page's links, we must merge them with those that it has. Most pages have none yet,
    and the filter saves the read that would find that out. It answers "certainly new" or "maybe
    seen". After a wrong "maybe" we read the file and find nothing, so a false positive costs a
    read, and never a link.

    To fill the filter at once would slow the opening of a large corpus. Each write loads some more
    keys instead, and until all are in, every answer is "maybe".
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        # A read costs about as much as a few more hashes, so one wrong "maybe" in ten will do.
        # Each time the filter grows it gets slower, so it starts large: 1.2 MB.
        self.filter = ScalableBloomFilter(2_000_000, 0.1, ScalableBloomFilter.LARGE_SET_GROWTH)
        self._loaded_up_to: int | None = 0

    def load_more(self) -> None:
        if self._loaded_up_to is not None:
            rows = self._db.rows(
                """SELECT DISTINCT source, key FROM links JOIN pages ON id = source
                WHERE source > ? ORDER BY source LIMIT ?""",
                *(self._loaded_up_to, LOADED_AT_ONCE),
            )
            for _, key in rows:
                self.filter.add(key)
            self._loaded_up_to = rows[-1][0] if len(rows) == LOADED_AT_ONCE else None

    def add(self, key: str) -> bool:
        """Note a key, and say whether it may have been there before."""
        return bool(self.filter.add(key)) or self._loaded_up_to is not None


def _by_target(links: NewLinks) -> PageLinks:
    return links.by_target() if isinstance(links, FoundLinks) else links


def _others_in(wave: int, origin: LinkOrigin, sets: Sets, seen_in: int) -> list[int]:
    """The sets of a page that count in the wave `seen_in`, but for that of `wave` and `origin`."""
    return [
        id
        for slot, id in sets.items()
        if slot[0] in (EVERY_WAVE, seen_in) and slot != (wave, origin)
    ]


class Links:
    """Manual links are read and written with the wave `EVERY_WAVE`."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.pools: dict[int, LinkPool] = {}
        self.sources = SourceFilter(db)

    def _sets(self, page: int) -> Sets:
        rows = self._db.rows("SELECT wave, origin, link_set FROM links WHERE source = ?", page)
        return {(wave, origin): id for wave, origin, id in rows}

    def read(self, wave: int, origin: LinkOrigin, page: int) -> PageLinks:
        return read_set(self._db, self._sets(page).get((wave, origin)))

    def crawled_targets(self, wave: int, pages: Iterable[int]) -> Array:
        """The packed targets of the links that crawls found on some pages."""
        blobs = self._db.column(
            f"""SELECT targets FROM json_each(?) j CROSS JOIN links
            ON source = j.value AND wave = ? AND origin = '{CRAWL}'
            JOIN link_sets s ON s.id = link_set""",
            *(as_json(pages), wave),
        )
        return np.frombuffer(b"".join(blobs), "<u4")

    def store(
        self,
        wave: int,
        origin: LinkOrigin,
        pages: Iterable[tuple[int, str, NewLinks]],
        replace: bool,
        importing: Importing | None = None,
    ) -> int:
        """Add to the links of some pages, or replace them. Returns how many the wave gains.

        Each page comes as its id, its key and its links. A link that was there keeps its date, and
        so does one that the latest other wave has, unless the new date is earlier, as an archive's
        may be. An unchanged page can then share its set.
        Imported links must come with `importing`.
        """
        db, added = self._db, 0
        self.sources.load_more()
        held: dict[int, Sets] = {}
        changes: dict[int, NewLinks | int] = {}
        for page, key, links in pages:
            if isinstance(links, FoundLinks):
                links.remove(page)
            else:
                links.pop(page, None)
            if page not in held:
                held[page] = self._sets(page) if self.sources.add(key) else {}
            sets, pending = held[page], changes.get(page)
            if not sets and pending is None:
                added += len(links)
                if links:
                    changes[page] = links
                continue
            row = _by_target(links)
            own = sets.get((wave, origin)) if pending is None else pending
            old = read_set(db, own) if own is None or isinstance(own, int) else _by_target(own)
            others = (read_set(db, id) for id in _others_in(wave, origin, sets, wave))
            added += len(set(row).difference(old, *others))
            if importing:
                importing.had.setdefault(page, 0 if pending else len(old))
                if not old.keys().isdisjoint(row):
                    importing.repeated.add(page)
            twin = max((p for p in sets if p[1] == origin and p[0] != wave), default=None)
            elsewhere = read_set(db, sets[twin]) if twin else {}
            known = elsewhere | old if elsewhere else old
            row = {
                t: (*new[:2], min(new[2], known[t][2]), *new[3:]) if t in known else new
                for t, new in row.items()
            }
            if not replace:
                row = old | {target: new for target, new in row.items() if target not in old}
            if row != old:
                # The marks of imports count on new links coming after the old ones.
                is_alike = row == elsewhere and not (importing and old and [*row] != [*elsewhere])
                changes[page] = sets[twin] if twin and is_alike else row
        self._write(wave, origin, changes, held, importing)
        return added

    def put(self, wave: int, origin: LinkOrigin, rows: dict[int, PageLinks]) -> None:
        """Set the links of some pages to exactly these."""
        if origin == IMPORT:
            import_marks.settle(self._db, rows)
        self._note_sources(page for page, row in rows.items() if row)
        self._write(wave, origin, dict(rows), {page: self._sets(page) for page in rows})

    def set_places(self, wave: int, places: dict[int, dict[int, LinkPlace]]) -> None:
        """Give new places to some crawl links, by source page and then by target.

        Targets are as `read` gives them, and one that the page does not link to is ignored. A link
        that leaves the content keeps its sentence, as it may come back. Other waves do not change.
        """
        rows = {}
        for page, new in places.items():
            rows[page] = row = self.read(wave, CRAWL, page)
            for target in new.keys() & row.keys():
                row[target] = *row[target][:3], new[target], row[target][4]
        self._revise(wave, rows)

    def drop_sentences(self, wave: int, pages: Iterable[int]) -> None:
        self._revise(wave, {p: without_sentences(self.read(wave, CRAWL, p)) for p in pages})

    def _revise(self, wave: int, rows: dict[int, PageLinks]) -> None:
        """Rewrite the crawl links that differ, and share a set that another wave has alike."""
        if rows:
            keys = self._db.rows(f"SELECT id, key FROM pages WHERE id {IN_LIST}", as_json(rows))
            self.store(wave, CRAWL, ((id, key, rows[id]) for id, key in keys), replace=True)

    def share_crawled(self, wave: int, donors: dict[int, int]) -> None:
        """Give each page the crawl links that it has in another wave, its donor."""
        held = {page: self._sets(page) for page in donors}
        changes: dict[int, NewLinks | int] = {
            page: held[page].get((donor, CRAWL)) or {} for page, donor in donors.items()
        }
        self._write(wave, CRAWL, changes, held)

    def move_crawled(self, page: int, heir: int) -> None:
        """In every wave, pass a page's crawl links to another, which must have none there."""
        for wave, origin in self._sets(page):
            if origin == CRAWL:
                row = self.read(wave, origin, page)
                row.pop(heir, None)
                self.put(wave, origin, {page: {}, heir: row})

    def mentioned(self, size: int) -> Array:
        """A mask of the pages at either end of a link in the waves that are not in memory."""
        mask = np.zeros(size, bool)
        if self._db.value(f"SELECT 1 FROM waves WHERE id NOT {IN_LIST}", as_json(self.pools)):
            cursor = self._db.execute(
                f"""SELECT source, targets FROM links JOIN link_sets ON id = link_set
                WHERE wave NOT {IN_LIST}""",
                (as_json(self.pools),),
            )
            while rows := cursor.fetchmany(20_000):
                mask[[row[0] for row in rows]] = True
                mask[np.frombuffer(b"".join(row[1] for row in rows), "<u4") >> 1] = True
        return mask

    def _note_sources(self, pages: Iterable[int]) -> None:
        for key in self._db.column(f"SELECT key FROM pages WHERE id {IN_LIST}", as_json(pages)):
            self.sources.add(key)

    def _write(
        self,
        wave: int,
        origin: LinkOrigin,
        changes: dict[int, NewLinks | int],
        held: dict[int, Sets],
        importing: Importing | None = None,
    ) -> None:
        """Give each page its new links, or the id of a set to share. `held` is what it had."""
        if not changes:
            return
        db, slot = self._db, (wave, origin)
        next_id = db.value("SELECT coalesce(max(id), 0) + 1 FROM link_sets")
        new_sets: list[tuple[int, bytes, int, bytes | None, bytes | None]] = []
        named, emptied, unused = [], [], []
        blobs: dict[int, PoolRow] = {}
        for page, links in changes.items():
            if isinstance(links, int):
                named.append((page, *slot, links))
            elif links:
                encoded = links.encode() if isinstance(links, FoundLinks) else encode(links)
                new_sets.append((next_id + len(new_sets), *encoded))
                named.append((page, *slot, new_sets[-1][0]))
                blobs[page] = pool_row(origin, new_sets[-1][1], new_sets[-1][4])
            else:
                emptied.append((page, *slot))
            old = held[page].get(slot)
            if old and old != links and list(held[page].values()).count(old) == 1:
                unused.append(old)
        delete_sets(db, unused)
        insert_sets(db, new_sets)
        if importing:
            importing.has_changed, step, had = True, importing.step, importing.had
            db.executemany(import_marks.NAME_SET, [(*n, step, had.get(n[0], 0)) for n in named])
        else:
            db.executemany("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, NULL)", named)
        db.executemany("DELETE FROM links WHERE source = ? AND wave = ? AND origin = ?", emptied)
        for seen_in, pool in self.pools.items():
            if wave in (EVERY_WAVE, seen_in):
                pool.replace(
                    {
                        page: blobs[page]
                        if page in blobs and not _others_in(*slot, held[page], seen_in)
                        else read_pool_row(db, seen_in, page)
                        for page in changes
                    }
                )
