"""The text that stands for each entity: its home page, its name, and what links to it call it.

To read all of it takes seconds on a large corpus, so `Evidence` also tells whose text may have
changed. It keeps a fingerprint of where each entity's text came from, which numpy can work out for
all entities at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from vortex_idl.generated.model import ROOT
from vortex_jacomytree import main_texts, texts
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import (
    EMPTY,
    Array,
    concatenated,
    distinct,
    mask_of,
    pack,
    padded,
    parse_ints,
    run_starts,
    unpack,
)
from vortex_jacomytree.memory.link_sets import read_links
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.queries.start_pages import loose_url
from vortex_jacomytree.review import excerpts
from vortex_jacomytree.text_index.catalogue import findable

T = TypeVar("T")

# In characters. The top of a home page says what the site is about.
HOME_LENGTH, ANCHOR_LENGTH = 5000, 100
# An entity's anchors come from one page of each of this many citing entities.
CITERS = 3
# The citers found in this many chunks of links are sifted together, which bounds their memory.
PARTS_HELD = 100


class EntityText(NamedTuple):
    entity: int
    home: str
    called: str
    """Its name, and the anchors of some links to it."""
    is_captured: bool
    """`home` comes from a crawl, for want of a peek."""


@dataclass(frozen=True)
class Texts:
    """Where each entity's text lies. It never changes, so any thread may read it."""

    captured: dict[int, int]
    """The id of the stored text that stands for an entity's home page."""
    anchors: dict[int, str]

    def read(self, db: Database, ids: list[int]) -> Iterator[EntityText]:
        """Each entity that exists, with what its home page says and what it is called.

        A peek is preferred to a capture. Only accepted entities are crawled, so the model would
        otherwise learn whatever sets a capture apart from a peek.
        """
        for id, name, home in db.rows(
            f"""SELECT id, name, title || ' . ' || description || ' . ' || substr(text, 1, ?)
            FROM entities LEFT JOIN peeks ON entity = id AND outcome = 'ok'
                AND (title != '' OR description != '' OR text != '')
            WHERE id {IN_LIST} ORDER BY id""",
            *(HOME_LENGTH, as_json(ids)),
        ):
            if text := None if home else self.captured.get(id):
                title = db.value("SELECT title FROM texts WHERE id = ?", text) or ""
                home = f"{title} . {(texts.read(db, text) or '')[:HOME_LENGTH]}"
            yield EntityText(id, home or "", f"{self.anchors.get(id, '')} . {name}", bool(text))

    def own_words(self, db: Database, found: EntityText) -> str:
        """Its home page without menus and footers, or all of it if it has no main text."""
        if found.is_captured:
            query = "SELECT title, main_text FROM texts WHERE id = ?"
            for title, main in db.rows(query, self.captured[found.entity]):
                if main:
                    return f"{title} . {(main_texts.read(db, main) or '')[:HOME_LENGTH]}"
            return found.home
        query = "SELECT title, description, text FROM peeks WHERE entity = ? AND outcome = 'ok'"
        return "".join(
            f"{title} . {description} . {excerpts.main_part(text)}"
            for title, description, text in db.rows(query, found.entity)
        )


class Evidence:
    def __init__(self, pause: Callable[[], None]) -> None:
        self._pause = pause
        self.texts = Texts({}, {})
        self._fingerprints: Array = EMPTY

    def follow(self, db: Database, graph: PageGraph, size: int, stale: Array) -> Array:
        """Take in a crawl or a change of boundaries. Returns the entities that it touched.

        Those in `stale` are read again in any case.
        """
        pages, cited = self._citations(graph)
        own, own_pages, digests = _stored_texts(db, graph)
        owners = graph.owner[own_pages]
        # A page's anchors can change only with its row of links or with its text.
        marks = np.zeros(len(graph.owner), np.int32)
        linking = graph.view.canonical[graph.view.sources[graph.rows]]
        np.add.at(marks, linking, graph.rows.astype(np.int32))
        marks[own_pages] ^= digests.astype(np.int32)
        fingerprints = np.zeros(size, np.int64)
        np.add.at(fingerprints, cited, _mixed(pages, marks[pages]))
        del marks
        np.add.at(fingerprints, owners, _mixed(own, digests))
        changed = (fingerprints != padded(self._fingerprints, size)) | mask_of(stale, size)
        changed[ROOT] = False
        own, owners, wanted = own[changed[owners]], owners[changed[owners]], changed[cited]
        self.texts = Texts(
            _without(self.texts.captured, changed) | self._home_pages(db, own, owners),
            _without(self.texts.anchors, changed)
            | self._anchors(db, graph, pages[wanted], cited[wanted]),
        )
        self._fingerprints = fingerprints
        return np.flatnonzero(changed)

    def _citations(self, graph: PageGraph) -> tuple[Array, Array]:
        """Pairs of a page and an entity that it links to: a few for each entity, oldest first."""
        parts = []
        for sources, targets in graph.edges():
            owners = graph.owner.take(targets)
            outward = np.flatnonzero(graph.owner.take(sources) != owners)
            parts.append(_first_citers(pack(owners[outward], sources[outward]), graph.owner))
            if len(parts) == PARTS_HELD:
                parts = [_first_citers(concatenated(parts), graph.owner)]
            self._pause()
        cited, pages = unpack(_first_citers(concatenated(parts), graph.owner))
        return pages, cited

    def _anchors(
        self, db: Database, graph: PageGraph, pages: Array, cited: Array
    ) -> dict[int, str]:
        pairs, is_met = np.sort(pack(pages, cited)), bytearray(len(pages))
        canonical, names = graph.view.canonical, np.sort(graph.view.sources[graph.rows])
        found: dict[int, str] = {}
        # A page's links may be stored under an alias of it.
        for name in names[mask_of(pages, len(canonical))[canonical[names]]].tolist():
            self._pause()
            page, links = int(canonical[name]), read_links(db, graph.wave, name)
            owners = graph.owner[canonical[list(links)]].tolist()
            first, end = pairs.searchsorted([page << 32, page + 1 << 32]).tolist()
            places = {pairs.item(at) & 0xFFFFFFFF: at for at in range(first, end)}
            for entity, link in zip(owners, links.values(), strict=True):
                if link[0] and entity in places and not is_met[places[entity]]:
                    is_met[places[entity]], anchor = True, link[0][:ANCHOR_LENGTH]
                    found[entity] = f"{found[entity]} . {anchor}" if entity in found else anchor
        return found

    def _home_pages(self, db: Database, ids: Array, entities: Array) -> dict[int, int]:
        """Of these texts, each entity's home page, or else its page nearest the top of the tree."""
        best: dict[int, tuple[bool, int, str, int]] = {}
        for start in range(0, len(ids), 1000):
            self._pause()
            part = ids[start : start + 1000]
            owners = dict(zip(part.tolist(), entities[start : start + 1000].tolist(), strict=True))
            query = f"SELECT id, home_page FROM entities WHERE id {IN_LIST}"
            homes = {id: loose_url(url) for id, url in db.rows(query, as_json({*owners.values()}))}
            query = f"""SELECT t.id, key, url FROM texts t JOIN pages p ON p.id = page
                WHERE t.id {IN_LIST}"""
            for text, key, url in db.rows(query, as_json(part)):
                entity = owners[text]
                rank = loose_url(url) != homes.get(entity), len(key), key, text
                best[entity] = min(best.get(entity, rank), rank)
        return {entity: rank[-1] for entity, rank in best.items()}


def _stored_texts(db: Database, graph: PageGraph) -> tuple[Array, Array, Array]:
    """The text that stands for each page of the wave: their ids, their pages and their digests.

    The catalogue has these too, but to load it holds the corpus's lock for seconds.
    """
    held = parse_ints(db.value("SELECT group_concat(text) FROM fetches WHERE wave = ?", graph.wave))
    query = "SELECT group_concat(id), group_concat(page), group_concat(digest) FROM texts"
    ids, names, digests = map(parse_ints, db.rows(query)[0])
    rows = np.flatnonzero(np.isin(ids, held))
    pages, live = findable(names[rows], graph.view.canonical)
    return ids[rows[live]], pages[live], digests[rows[live]]


def _first_citers(codes: Array, owner: Array) -> Array:
    """Of packed pairs of an entity and a page, keep one page from each of its first citers."""
    codes = distinct(codes)
    pairs = pack(codes >> 32, owner.take(codes & 0xFFFFFFFF))
    order = np.argsort(pairs, kind="stable")
    codes = codes[np.sort(order[run_starts(pairs[order])])]
    starts = run_starts(codes >> 32)
    places = np.arange(len(codes)) - np.repeat(starts, np.diff(starts, append=len(codes)))
    firsts: Array = codes[places < CITERS]
    return firsts


def _mixed(ids: Array, marks: Array) -> Array:
    """A number for each pair, such that other pairs seldom have the same sum. It overflows."""
    mixed: Array = (ids * 0x2545F4914F6CDD1D + marks) * (2 * ids + 1)
    return mixed


def _without(values: dict[int, T], dropped: Array) -> dict[int, T]:
    gone = set(np.flatnonzero(dropped).tolist())
    return {entity: value for entity, value in values.items() if entity not in gone}
