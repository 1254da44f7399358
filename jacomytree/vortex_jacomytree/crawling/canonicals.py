"""Aliases by `rel=canonical`.

A capture's row in `fetches` has the digest of its content, and the page that it names as canonical.
It is a *copy* while that page has a capture with the same digest in the same wave, and one entity
owns both. A copy is an alias, like a page that redirects. But it keeps its own capture, so that it
is a page of its own again as soon as either page changes, or a boundary comes between them.

The named page may be one that no link leads to. It is then queued with the role `canonical`, and
the wave keeps and shows it only if it matches.
"""

import sqlite3
from collections.abc import Collection

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.jacomytree import Candidate, PageResult
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.fetch_writer import NOT_MODIFIED
from vortex_jacomytree.crawling.queue import Walk
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import mask_of, parse_ints
from vortex_jacomytree.memory.columns import original_values
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.stored_words import CANONICAL_CHECK
from vortex_jacomytree.wave_sql import ANY_WAVE, IS_COPY, fetch_of

_CLAIMS = "fetches INDEXED BY fetches_canonical"


class CanonicalWriter:
    """Keeps the copies true while a batch is stored.

    The copies that the batch touches stop being aliases first, so that `FetchWriter` sees ordinary
    pages. `finish` makes aliases of those that match then.
    """

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._corpus = walk.corpus
        self._db, self._wave = walk.corpus.db, walk.corpus.wave
        # The digest and the canonical page of each page that the batch finds unchanged.
        self._unchanged: dict[int, tuple[int | None, int | None]] = {}
        self._touched: set[int] = set()
        self._entities: set[int] = set()

    def begin(
        self, fresh: list[tuple[sqlite3.Row, PageResult]]
    ) -> list[tuple[sqlite3.Row, PageResult]]:
        """Return the results to store: all but those of named pages that do not match."""
        db, pages = self._db, [row["page"] for row, _ in fresh]
        if same := [row["page"] for row, one in fresh if one.fetch.http_status == NOT_MODIFIED]:
            # The last row of each page is that of the capture whose validators were sent.
            query = f"""SELECT page, digest, canonical FROM fetches
                WHERE {ANY_WAVE} AND page {IN_LIST} AND content NOT NULL
                ORDER BY wave = ?, captured_at, wave"""
            self._unchanged = {row[0]: row[1:] for row in db.rows(query, as_json(same), self._wave)}
        for page, is_copy in db.rows(
            f"""SELECT page, {IS_COPY} FROM {_CLAIMS} WHERE wave = ?1
                AND canonical IN (SELECT value FROM json_each(?2))
            UNION SELECT page, {IS_COPY} FROM fetches WHERE wave = ?1
                AND page IN (SELECT value FROM json_each(?2)) AND canonical NOT NULL""",
            *(self._wave, as_json(pages)),
        ):
            self._touched.add(page)
            if is_copy:
                _set_alias(self._corpus, self._wave, page, None)
        return [(row, one) for row, one in fresh if not self._drop_if_unwanted(row, one)]

    def _drop_if_unwanted(self, row: sqlite3.Row, result: PageResult) -> bool:
        """Unqueue a page that was fetched only to be compared, and differs."""
        db, page, pages = self._db, row["page"], self._corpus.pages
        # A page that was being fetched when an edit restarted its visit has lost its role. One that
        # the wave does not show was named by no link.
        is_check = row["role"] == CANONICAL_CHECK or pages.owner.values[page] == ABSENT
        if not is_check or result.again or pages.is_captured(page):
            return False
        queued = db.rows("SELECT entity, role FROM queue WHERE page = ? AND waiting", page)
        digest = self._unchanged.get(page, (result.fetch.digest,))[0]
        query = f"SELECT 1 FROM {_CLAIMS} WHERE wave = ? AND canonical = ? AND digest = ?"
        if any(role != CANONICAL_CHECK for _, role in queued) or (
            result.fetch.outcome == "ok" and db.value(query, self._wave, page, digest)
        ):
            return False
        db.run("DELETE FROM queue WHERE page = ? AND waiting", page)
        self._entities.update(entity for entity, _ in queued)
        return True

    def finish(self, stored: list[tuple[sqlite3.Row, PageResult]]) -> list[int]:
        """Call it once the results are written. Returns the visits that a drop left idle."""
        corpus, rows = self._corpus, []
        for row, result in stored:
            page, named = row["page"], None
            if result.fetch.outcome != "ok" or not corpus.pages.is_captured(page):
                continue
            if address := result.canonical:
                (named,) = corpus.page_table.find_or_add([address.key], [address.url])
            digest, named = self._unchanged.get(page, (result.fetch.digest, named))
            rows.append((digest, named, self._wave, page))
            if named:
                self._touched.add(page)
        query = "UPDATE fetches SET digest = ?, canonical = ? WHERE wave = ? AND page = ?"
        self._db.executemany(query, rows)
        _settle(corpus, self._wave, self._touched)
        return self._walk.idle(self._entities) if self._entities else []


def _set_alias(corpus: Corpus, wave: int, page: int, target: int | None) -> None:
    query = "UPDATE fetches SET redirect = ?, is_alias = ? WHERE wave = ? AND page = ?"
    corpus.db.run(query, target, target is not None, wave, page)
    if memory := corpus.waves.loaded.get(wave):
        memory.pages.set_fetched(page, True, target)


def _settle(corpus: Corpus, wave: int, pages: Collection[int]) -> None:
    """Make each of these captures an alias if it is a copy, and a page of its own if not."""
    if not pages:
        return
    owner = corpus.page_table.owner.values
    # A redirect on a capture that is no alias is pending: see fetch_writer.py.
    for page, named, is_alias, matches, has_same_title, key in corpus.db.rows(
        f"""SELECT a.page, a.canonical, a.is_alias,
            f.content NOT NULL AND f.digest = a.digest AND (f.redirect IS NULL OR f.is_alias)
                AND f.canonical IS NOT a.page,
            (SELECT title FROM contents WHERE id = a.content)
                IS (SELECT title FROM contents WHERE id = f.content),
            (SELECT key FROM pages WHERE id = a.canonical)
        FROM fetches a LEFT JOIN {fetch_of("a.canonical", wave)}
        WHERE a.wave = ? AND a.page {IN_LIST} AND a.canonical NOT NULL AND a.content NOT NULL
        AND (a.redirect IS NULL OR a.is_alias)""",
        *(wave, as_json(pages)),
    ):
        # Many sites name their home page everywhere. Their pages of pictures have its words too.
        is_copy = bool(matches and (has_same_title or key != keys.site(key)))
        is_copy = is_copy and bool(owner[page] == owner[named])
        if is_copy != bool(is_alias):
            _set_alias(corpus, wave, page, named if is_copy else None)


def follow_boundaries(corpus: Corpus) -> None:
    """In every wave, judge again the copies whose pages this transaction gave to other entities."""
    table, db = corpus.page_table, corpus.db
    if not (changes := corpus.rollback.log(table.owner)):
        return
    ids, former = original_values(changes)
    if not len(ids := ids[former != ABSENT]):
        return
    moved = mask_of(ids, len(table))
    query = f"""SELECT group_concat(page), group_concat(canonical) FROM {_CLAIMS}
        WHERE wave = ? AND canonical NOT NULL"""
    for wave in db.column("SELECT id FROM waves"):
        pages, named = map(parse_ints, db.rows(query, wave)[0])
        if len(concerned := np.flatnonzero(moved[pages] | moved[named])):
            _settle(corpus, wave, pages[concerned].tolist())
            corpus.waves.forget_totals()


def checks(walk: Walk, visits: list[sqlite3.Row], coming: list[str]) -> list[Candidate]:
    """The pages that the visits' latest level names as canonical, but for the keys `coming`."""
    entities = [visit["entity"] for visit in visits if visit["kind"] != "peek"]
    found = [candidate for entity in entities for candidate in _named(walk, entity)]
    linked = set(coming) if found else set()
    return [candidate for candidate in found if candidate.address.key not in linked]


def _named(walk: Walk, entity: int) -> list[Candidate]:
    corpus = walk.corpus
    # Only in a recrawl is there anything to learn from a page that was tried and did not match.
    depths = dict(
        corpus.db.rows(
            f"""SELECT canonical, min(depth) FROM queue q
            CROSS JOIN {fetch_of("q.page", corpus.wave)}
            WHERE entity = ?1 AND waiting = 0 AND followed = 0 AND role != ?2
            AND canonical NOT NULL AND content NOT NULL
            AND NOT EXISTS (SELECT 1 FROM queue WHERE page = f.canonical AND entity = ?1)
            AND (?3 OR is_alias OR NOT EXISTS (
                SELECT 1 FROM fetches WHERE wave = f.wave AND page = f.canonical
            )) GROUP BY canonical""",
            *(entity, CANONICAL_CHECK, walk.options_of(entity).recrawl),
        )
    )
    if not depths:
        return []
    found = [
        Candidate(entity=entity, address=address, depth=depths[page], role=CANONICAL_CHECK)
        for page, address in corpus.pages.addresses(depths).items()
        if corpus.page_table.owner.values[page] == entity
    ]
    return sorted(found, key=lambda candidate: candidate.address.key)
