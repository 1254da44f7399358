"""Entities' records in the form that `EntityColumns` carries.

They say what `describe`, in entities.py, says. A field that is added there belongs here too, and
in vortex_idl/domain/entity_columns.py. record_cache.py must watch each table that is read.
"""

import json
from functools import cache

import numpy as np

from vortex_idl.domain import entity_columns
from vortex_idl.generated.model import EntityColumns
from vortex_jacomytree import stored_verdicts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database, as_json
from vortex_jacomytree.memory.arrays import Array, as_ints, concatenated
from vortex_jacomytree.queries import start_pages
from vortex_jacomytree.queries.entities import FIGURES, Figures
from vortex_jacomytree.record_cache import Block
from vortex_jacomytree.wave_sql import url_in


@cache
def _block_query(wave: int, names: tuple[str, ...]) -> str:
    """SQLite writes the JSON. That is quicker than Python, and leaves other threads free to run."""
    found_on = f"(SELECT {url_in(wave)} FROM pages p WHERE p.id = e.found_on)"
    sources = {"found_in_iteration": "found_in", "found_on": found_on}
    fields = ", ".join(
        f"'{name}', json_group_array({sources.get(name, f'e.{name}')})" for name in names
    )

    def rows(table: str, columns: str, order: str = "id") -> str:
        return f"""(SELECT json_group_array(json_array(entity, {columns}))
            FROM (SELECT * FROM {table} WHERE entity IN (SELECT value FROM json_each(?1))
            ORDER BY entity, {order}))"""

    return f"""SELECT (SELECT json_object({fields}) FROM json_each(?1) j
            CROSS JOIN entities e ON e.id = j.value),
        {rows("prefixes", "key, page, url, host")}, {rows("tags", "category, value")},
        {rows("source_ids", "source_id", "-merged, id")}"""


def _pack_records(db: Database, wave: int, crawled: Array, ids: list[int]) -> bytes:
    parts = db.rows(_block_query(wave, entity_columns.STORED), as_json(ids))[0]
    visits = []
    for row in stored_verdicts.last_visits(db, wave, ids):
        verdict = stored_verdicts.as_it_stands(row, int(crawled[row["entity"]]))
        visits.append((row["entity"], row["iteration"], verdict))
    return entity_columns.compressed(f"[{','.join(parts)},{json.dumps(visits, default=vars)}]")


def _pack_briefly(db: Database, wave: int, ids: Array) -> bytes:
    fields, prefixes, tags, _ = db.rows(_block_query(wave, entity_columns.BRIEF), as_json(ids))[0]
    return entity_columns.compressed(f"[{fields},{prefixes},{tags},[],[]]")


def _unfilled(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.packed is None]


def _outdated(blocks: list[Block]) -> Array:
    return concatenated([np.intersect1d(one.ids, one.outdated, True) for one in blocks])


class PackedRecords:
    """The records of some entities, as they are now. Make it with the lock; read it without."""

    def __init__(self, corpus: Corpus, ids: Array, with_start_pages: bool) -> None:
        corpus.weights.catch_up()
        kept, memory = corpus.record_cache, corpus.memory
        self._records = kept.records(memory, ids)
        self._starts = kept.start_pages(memory, ids) if with_start_pages else []
        # That of the graph will not do for verdicts: Rest of the world may stand for many there.
        self._crawled = corpus.weights.crawled.copy()
        self._most_cited = cache(start_pages.most_cited(corpus, _outdated(_unfilled(self._starts))))

    def __len__(self) -> int:
        """In blocks."""
        return len(self._records)

    def columns(self, db: Database, figures: Figures, part: slice, brief: bool) -> EntityColumns:
        """Of some blocks. `db` must be a snapshot from when this was made.

        Brief records are not kept, since the next reader may need whole ones.
        """
        records, starts = self._records[part], self._starts[part]
        for block in [] if brief else _unfilled(records):
            block.packed = _pack_records(db, figures.wave, self._crawled, block.ids.tolist())
        if unfilled := _unfilled(starts):
            self._pack_start_pages(db, figures.wave, unfilled)
        ids = concatenated([block.ids for block in records])
        columns = EntityColumns(
            pagerank=figures.ranks[ids].astype("<f8").tobytes(),
            records=[one.packed or _pack_briefly(db, figures.wave, one.ids) for one in records],
            start_pages=[block.packed for block in starts if block.packed],
        )
        for name in FIGURES:
            setattr(columns, name, as_ints(getattr(figures.network, name)[ids]))
        return columns

    def _pack_start_pages(self, db: Database, wave: int, blocks: list[Block]) -> None:
        """Implied ones are dear to find, so those that still hold are carried over."""
        ids = _outdated(blocks).tolist()
        chosen = start_pages.chosen(db, ids)
        implied = start_pages.implied_pairs(db, wave, {*ids} - {*chosen}, self._most_cited())
        found = {id: ([url for url, _ in pairs], False) for id, pairs in implied.items()}
        found |= {id: ([one.url for one in addresses], True) for id, addresses in chosen.items()}
        for block in blocks:
            earlier = entity_columns.content(block.earlier) if block.earlier else []
            rows = [found.get(id) or earlier[at] for at, id in enumerate(block.ids.tolist())]
            block.packed = entity_columns.compressed(json.dumps(rows))
