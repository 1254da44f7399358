"""What one wave saw and what it missed, as arrays that may be read without the corpus's lock."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vortex_idl.domain.counting import ALL_LINKS, Places
from vortex_idl.domain.outcomes import GONE_OUTCOMES, GONE_STATUSES, TEMPORARY_REDIRECTS
from vortex_idl.generated.model import VerdictCode
from vortex_jacomytree import standings
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import (
    Array,
    distinct,
    mask_of,
    pack,
    parse_ints,
    range_indexes,
    unpack,
)
from vortex_jacomytree.memory.imported import StoredNetwork
from vortex_jacomytree.memory.network import Network
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.memory.pair_weights import PairWeights
from vortex_jacomytree.queries.weighing import weighing
from vortex_jacomytree.stored_words import HTTP_ERROR, IMPORT, NOT_ARCHIVED, NOT_TEXT, STOPPED, WALL
from vortex_jacomytree.wave_dates import archive_of
from vortex_jacomytree.wave_sql import IS_COPY, links_in, visits_of
from vortex_jacomytree.wave_views import counting


class Sight(IntEnum):
    """How much a wave knows of a page's links. Of a page's several names, the highest counts."""

    UNTRIED = 0
    FAILED = 1
    NOT_A_PAGE = 2
    """An image or an archive. It hides no link, but says nothing of what it once was."""
    PARTIAL = 3
    """It was read, but its links were cut at the limit, it lacks scripts' work, or it was empty."""
    WHOLE = 4
    """It was read, is gone, or leads elsewhere: its links are known."""


class LastVisit(NamedTuple):
    verdict: VerdictCode | None
    depth: int
    capped: bool
    start_pages: list[int]

    @property
    def is_whole(self) -> bool:
        return not self.capped and self.verdict not in (None, STOPPED)


class _Groups:
    """Values by key, to find those of a few keys without a look at the others."""

    def __init__(self, keys: Array, values: Array) -> None:
        self._packed = np.sort(pack(keys, values))

    def of(self, keys: Array) -> Array:
        if len(keys) > len(self._packed):  # Then it is quicker to look at all than to search.
            own, all_values = unpack(self._packed)
            found: Array = all_values[np.isin(own, keys, kind="table")]
            return found
        lowest = distinct(keys).astype(np.int64) << 32
        first, end = np.searchsorted(self._packed, [lowest, lowest + (1 << 32)])
        values: Array = self._packed[range_indexes(first, end - first)] & 0xFFFFFFFF
        return values


@dataclass(frozen=True)
class Observation:
    name: str
    graph: PageGraph
    """Of all links, since a crawl follows them whatever their place."""
    network: Network
    """Of the links in the places `counted`."""
    counted: Places
    all_pairs: PairWeights
    unplaced: PairWeights
    """The links of unknown place. Empty if all links count."""
    sight: Array
    """By page. Read it at the page that an alias stands for."""
    captured: Array
    """By page: it was read."""
    diverted: Array
    """By page: it has no capture, as it answered with a temporary redirect."""
    visits: dict[int, LastVisit]
    attempted: Array
    """By entity: a crawl has visited it, or tried one of its pages."""
    imported: Array
    """By page: it has imported links."""
    unarchived: Array
    """By page: the wave's archive has no capture of it."""
    networks: tuple[StoredNetwork, ...]
    """Those that were imported into it."""
    place_in_time: int
    """Among all waves. A dated wave may well come before those that were started earlier."""

    def pages_of(self, entities: Array) -> Array:
        """Without the aliases."""
        return self._pages_by_entity.of(entities)

    def aliases_of(self, pages: Array) -> Array:
        return self._aliases_by_page.of(pages)

    def links_from(self, pages: Array, only_counted: bool = False) -> Iterator[tuple[Array, Array]]:
        """Chunks of the sources and targets of the links out of some pages."""
        view = replace(self.graph.view, counted=self.counted) if only_counted else self.graph.view
        return view.edges(self._rows_by_page.of(pages))

    def bytes_held(self) -> int:
        """Roughly, with all that is worked out below."""
        sizes = len(self.graph.view.targets), len(self.sight), len(self.attempted)
        return 5 * sizes[0] + 25 * sizes[1] + 50 * sizes[2] + 16 * len(self.all_pairs) + 20_000

    def for_storing(self) -> "Observation":
        """A copy with all that is below worked out, and without the link pool's spare room."""
        view, rows = self.graph.view, self.graph.rows.max(initial=0) + 1
        links = view.offsets[rows]
        view = replace(view, offsets=view.offsets[: rows + 1], sources=view.sources[:rows])
        view = replace(view, targets=view.targets[:links], places=view.places[:links])
        copy = replace(self, graph=replace(self.graph, view=view))
        for name, member in vars(Observation).items():
            if isinstance(member, cached_property):
                getattr(copy, name)
        return copy

    # A wave may be compared with many others, so the rest is worked out once, when first needed.

    @cached_property
    def _pages_by_entity(self) -> _Groups:
        pages = np.flatnonzero(self.graph.nodes())
        return _Groups(self.graph.owner[pages], pages)

    @cached_property
    def _aliases_by_page(self) -> _Groups:
        canonical = self.graph.view.canonical
        aliases = np.flatnonzero(canonical != np.arange(len(canonical)))
        return _Groups(canonical[aliases], aliases)

    @cached_property
    def _rows_by_page(self) -> _Groups:
        view, rows = self.graph.view, self.graph.rows
        return _Groups(view.canonical[view.sources[rows]], rows)

    @cached_property
    def partly_unarchived(self) -> Array:
        """By entity: the wave's archive lacks one of its pages."""
        owners = self.graph.owner[self.unarchived]
        return mask_of(owners[owners >= 0], len(self.attempted))

    @cached_property
    def imported_nodes(self) -> Array:
        """By entity: it is at an end of the links of a page that has imported ones."""
        nodes, owner = np.zeros(len(self.attempted), bool), self.graph.owner
        for sources, targets in self.links_from(np.flatnonzero(self.imported)):
            nodes[owner[sources]] = nodes[owner[targets]] = True
        return nodes

    @cached_property
    def loose_ends(self) -> tuple[Array, Array]:
        """Masks of the pages that their own site links to, and of the entities with one unread."""
        owner, sight = self.graph.owner, self.sight
        known = np.zeros(len(owner), bool)
        for sources, targets in self.links_from(np.flatnonzero(sight != Sight.UNTRIED)):
            known[targets[owner[sources] == owner[targets]]] = True
        unread = known & (sight == Sight.UNTRIED)
        unread |= (sight == Sight.FAILED) | (sight == Sight.PARTIAL)
        return known, mask_of(owner[unread], len(self.attempted))

    @cached_property
    def read_in_full(self) -> Array:
        """By entity."""
        size = len(self.attempted)
        finished = [entity for entity, one in self.visits.items() if entity < size and one.is_whole]
        whole: Array = mask_of(finished, size) & ~self.loose_ends[1]
        return whole


def observe(wave: Corpus) -> Observation:
    """Call it with the lock."""
    unplaced = weighing(wave, "links").unknown
    graph, network, db = counting(wave, ALL_LINKS).page_graph(), wave.network(), wave.db
    sight, visits = _sights(wave, graph), _last_visits(wave)
    attempted = mask_of(graph.owner[sight != Sight.UNTRIED], len(network.status))
    attempted[[entity for entity in visits if entity < len(attempted)]] = True
    query = f"SELECT group_concat(source) FROM links WHERE {links_in(wave.wave)} AND origin = ?"
    sources = graph.view.canonical[parse_ints(db.value(query, IMPORT))]
    name = db.value("SELECT name FROM waves WHERE id = ?", wave.wave)
    captured, imported = wave.pages.read.values.copy(), mask_of(sources, len(sight))
    query = f"""SELECT group_concat(page) FROM fetches INDEXED BY fetches_redirect WHERE wave = ?
        AND redirect IS NOT NULL AND content IS NULL AND http_status IN {TEMPORARY_REDIRECTS}"""
    diverted = mask_of(parse_ints(db.value(query, wave.wave)), len(sight))
    query = "SELECT group_concat(page) FROM fetches WHERE wave = ? AND outcome = ?"
    missing = db.value(query, wave.wave, NOT_ARCHIVED) if archive_of(db, wave.wave) else None
    return Observation(
        name,
        graph,
        network,
        wave.counted_places,
        wave.weights.pairs,
        unplaced,
        sight,
        captured,
        diverted,
        visits,
        attempted,
        imported,
        unarchived=mask_of(graph.view.canonical[parse_ints(missing)], len(sight)),
        networks=wave.imported.of(wave.wave).networks,
        place_in_time=wave.waves.names.place_in_time(wave.wave),
    )


def _sights(wave: Corpus, graph: PageGraph) -> Array:
    canonical, owner = graph.view.canonical, graph.owner
    pages, sights, redirects = map(
        parse_ints,
        wave.db.rows(
            f"""SELECT group_concat(page), group_concat(CASE
                WHEN needs_javascript OR links_cut OR size = 0 THEN {Sight.PARTIAL}
                WHEN instr(omitted, 'not_rendered') OR instr(omitted, 'requests_failed')
                    THEN {Sight.PARTIAL}
                WHEN content OR (redirect AND outcome != '{WALL}') OR outcome
                    IN {GONE_OUTCOMES}
                    OR (outcome = ? AND http_status IN {GONE_STATUSES}) THEN {Sight.WHOLE}
                WHEN outcome = ? THEN {Sight.NOT_A_PAGE} ELSE {Sight.FAILED} END),
                group_concat(iif(content, 0, coalesce(redirect, 0)))
            FROM fetches LEFT JOIN contents c ON c.id = content
            LEFT JOIN documents d ON d.id = document
            WHERE wave = ? AND (NOT is_alias OR {IS_COPY})""",
            *(HTTP_ERROR, NOT_TEXT, wave.wave),
        )[0],
    )
    pages, targets = canonical[pages], canonical[redirects]
    # A page that moved to another host of its entity is known only as well as its new address.
    moved = (redirects > 0) & (owner[pages] == owner[targets])
    sight = np.zeros(len(owner), np.int8)
    np.maximum.at(sight, pages[~moved], sights[~moved].astype(np.int8))
    pages, targets = pages[moved], targets[moved]
    while (behind := sight[pages] < sight[targets]).any():
        np.maximum.at(sight, pages[behind], sight[targets[behind]])
    return sight


def _last_visits(wave: Corpus) -> dict[int, LastVisit]:
    # Format 1 recorded only the start pages that users had chosen. A sitemap that was cut, or that
    # failed, leaves pages out just as the cap does.
    rows = wave.db.rows(
        f"""SELECT entity, depth, capped OR json_extract(report, '$.omitted.list_cut')
                OR json_extract(report, '$.omitted.list_failed'),
            coalesce(opened, starts, '[]'), max(iteration)
        FROM visits WHERE kind = 'full' AND {visits_of(wave.wave)} GROUP BY entity"""
    )
    verdicts = standings.of_wave(wave).by_entity()
    return {
        entity: LastVisit(verdicts.get(entity), depth, bool(capped), json.loads(starts))
        for entity, depth, capped, starts, _ in rows
    }
