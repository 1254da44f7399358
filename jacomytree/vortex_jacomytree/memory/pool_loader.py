"""Reads a wave's links from the file into its link pool.

To fetch a row for each set, and then join their blobs, would take half as long again. So a query
hands each blob to a function that appends it to a buffer, and gives back only lists of numbers.
SQLite's `group_concat` cannot join the blobs themselves: old versions stop at the first zero byte.
"""

from io import BytesIO

import numpy as np

from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.arrays import Array, parse_ints
from vortex_jacomytree.memory.link_pool import LinkPool
from vortex_jacomytree.memory.link_sets import pool_row, read_pool_row
from vortex_jacomytree.stored_words import MANUAL
from vortex_jacomytree.wave_sql import EVERY_WAVE, links_in

# One query reads the sets of this many page ids.
PAGES_AT_ONCE = 30_000
# The size of the pool is guessed once this many sets have been read.
SAMPLE_SETS = 1000

_SETS = "links CROSS JOIN link_sets ON id = link_set"


def _emptied(buffer: BytesIO) -> bytes:
    """Empty a buffer, and return what it held."""
    held = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return held


class PoolLoader:
    """Make only one for a connection, and use it with the corpus's lock."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._targets, self._places = BytesIO(), BytesIO()
        # Each returns the number of bytes that it was given.
        db.create_function("append_targets", 1, self._targets.write)
        db.create_function("append_places", 1, self._places.write)

    def fill(self, wave: int, pool: LinkPool) -> None:
        db, sets = self._db, 0
        last: int = db.value("SELECT coalesce(max(source), 0) FROM links")
        for first in range(0, last + 1, PAGES_AT_ONCE):
            pages, lengths, targets, places = self._read(wave, first, first + PAGES_AT_ONCE)
            if sets < SAMPLE_SETS <= sets + len(pages):
                mean = (len(pool) + len(targets)) / (sets + len(pages))
                pool.make_room(self._expected_links(wave, mean))
            pool.set_rows(pages, lengths, targets, places)
            sets += len(pages)
        query = f"SELECT source, targets FROM {_SETS} WHERE {links_in(EVERY_WAVE)}"
        manual = {page: pool_row(MANUAL, blob, None) for page, blob in db.execute(query)}
        pool.replace(manual)
        # That is right for a page with one set. The few that have several need their union.
        if sets + len(manual) > len(pool.live()):
            each = (f"SELECT source FROM links WHERE {links_in(one)}" for one in (wave, EVERY_WAVE))
            query = f"SELECT * FROM ({' UNION ALL '.join(each)}) GROUP BY 1 HAVING count(*) > 1"
            pool.replace({page: read_pool_row(db, wave, page) for page in db.column(query)})

    def _read(self, wave: int, first: int, end: int) -> tuple[Array, Array, Array, Array]:
        """The sets of a range of pages, as `LinkPool.set_rows` takes them."""
        try:
            # The size of a set's targets is a multiple of 4. One is added if the set has places.
            [lists] = self._db.rows(
                f"""SELECT json_group_array(source), json_group_array(
                    append_targets(targets) + iif(places IS NULL, 0, append_places(places) > 0))
                FROM {_SETS} WHERE {links_in(wave)} AND source >= ? AND source < ?""",
                *(first, end),
            )
        finally:
            targets, known = _emptied(self._targets), _emptied(self._places)
        pages, sizes = (parse_ints(numbers.strip("[]")) for numbers in lists)
        lengths, has_places = np.divmod(sizes, 4)
        places = np.zeros(len(targets) // 4, np.uint8)
        if len(known) == len(places):
            places = np.frombuffer(known, np.uint8)
        elif known:
            places[np.repeat(has_places > 0, lengths)] = np.frombuffer(known, np.uint8)
        return pages, lengths, np.frombuffer(targets, "<u4"), places

    def _expected_links(self, wave: int, mean: float) -> int:
        """A guess from the mean size of a set. To grow step by step would copy the pool often."""
        db = self._db
        sets: int = db.value(f"SELECT count(*) FROM links WHERE {links_in(wave)}")
        file_bytes: int = db.value("PRAGMA page_count") * db.value("PRAGMA page_size")
        return min(int(sets * mean), file_bytes // 4)
