"""All the links between some entities' pages, read slice by slice from a snapshot, as columns."""

from contextlib import closing
from dataclasses import replace
from functools import reduce
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from vortex_idl.generated.model import LINK_ORIGINS, GraphQuery, GraphSlice, LinkColumns
from vortex_jacomytree import page_urls
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database, as_json
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.memory.arrays import Array, pack, run_starts
from vortex_jacomytree.memory.link_sets import StoredLink, joined, unpack_details
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.memory.places import CODES, PLACE_OF, is_counted
from vortex_jacomytree.paging import Slices
from vortex_jacomytree.stored_words import MANUAL
from vortex_jacomytree.wave_sql import EVERY_WAVE
from vortex_jacomytree.wave_views import counting

LINKS_AT_ONCE = 20_000


def link_table(corpus: Corpus, query: GraphQuery) -> GraphSlice:
    cursors = corpus.graph_cursors
    return cursors.resume(query.cursor) if query.cursor else cursors.advance(_slices(corpus, query))


def _slices(corpus: Corpus, query: GraphQuery) -> Slices:
    with corpus.lock:
        entities = matching_entities(counting(corpus, query.links), query.filter)
        graph = counting(corpus, query.links or "all").page_graph()
        rows, db = corpus.pool.rows_of_entities(entities), corpus.open_reader()
    with closing(db):
        # The table says which links are nofollow, so it holds them even if they do not count.
        view = replace(graph.view, count_nofollow=True)
        wanted = graph.nodes() & np.append(entities, False)[graph.owner]
        total = sum(int(wanted[targets].sum()) for _, targets in view.edges(rows))
        blank = GraphSlice(node_count=0, edge_count=total)
        for chunk in view.chunks(rows, LINKS_AT_ONCE):
            columns = _columns(db, graph, view.sources[chunk], wanted)
            yield replace(blank, links=columns, cursor="more")
        yield blank


class _Links(NamedTuple):
    """Columns, with an item for each link. Both ends are pages that are no aliases."""

    sources: Array
    targets: Array
    nofollow: Array
    places: Array
    dates: Array
    origins: Array
    anchors: Array
    sets: Array
    """A number that the links of one stored set share."""

    def link(self, at: int) -> StoredLink:
        return self.anchors[at], self.nofollow[at], self.dates[at], PLACE_OF[self.places[at]], ""

    def where(self, chosen: Array) -> "_Links":
        return _Links(*(column[chosen] for column in self))


def _stored(db: Database, graph: PageGraph, names: Array) -> _Links:
    """The links in all the sets of these pages, page by page, and each's in order of precedence."""
    canonical = graph.view.canonical
    names = names[np.lexsort((names, names != canonical[names], canonical[names]))]
    rows = db.rows(
        f"""SELECT source, origin, targets, date, iif(origin = '{MANUAL}', NULL, places),
            (SELECT details FROM link_details d WHERE d.id = s.id)
        FROM json_each(?) j CROSS JOIN links l ON source = j.value
        CROSS JOIN link_sets s ON s.id = link_set WHERE +l.wave IN ({EVERY_WAVE}, ?)""",
        *(as_json(names), graph.wave),
    )
    rows.sort(key=lambda row: (canonical[row[0]], LINK_ORIGINS.index(row[1])))
    sources, origins, blobs, first_dates, codes, details = zip(*rows, strict=True)
    lengths = [len(blob) // 4 for blob in blobs]
    dates, anchors = np.repeat(first_dates, lengths), list[str]()
    for length, blob in zip(lengths, details, strict=True):
        texts, own_dates, *_ = unpack_details(blob)
        if len(texts) not in (0, length):
            raise ValueError("A page does not have an anchor text for each of its links.")
        if own_dates:
            dates[len(anchors) : len(anchors) + length] = own_dates
        anchors += texts or repeat("", length)
    packed = np.frombuffer(b"".join(blobs), "<u4")
    places = b"".join(some or bytes(length) for some, length in zip(codes, lengths, strict=True))
    return _Links(
        sources=canonical[np.repeat(sources, lengths)],
        targets=canonical[packed >> 1],
        nofollow=(packed & 1).astype(bool),
        places=np.frombuffer(places, np.uint8).copy(),
        dates=dates,
        origins=np.array(origins, object).repeat(lengths),
        anchors=np.array(anchors, object),
        sets=np.arange(len(rows)).repeat(lengths),
    )


def _without_repeats(links: _Links) -> _Links:
    """Links with the same ends become one, at the position and with the origin of the first."""
    pairs = pack(links.sources, links.targets)
    order = np.argsort(pairs, kind="stable")
    starts = run_starts(pairs[order])
    if len(starts) == len(pairs):
        return links
    ends = np.append(starts[1:], len(pairs))
    for start, end in np.column_stack([starts, ends])[ends - starts > 1].tolist():
        first, *_ = same = order[start:end].tolist()
        # Those of each set are joined first, as in every other list of links.
        sets = groupby(same, links.sets.__getitem__)
        link = reduce(joined, (reduce(joined, map(links.link, some)) for _, some in sets))
        links.anchors[first], links.nofollow[first], links.dates[first] = link[:3]
        if links.origins[first] != MANUAL:
            links.places[first] = CODES[link[3]]
    return links.where(np.sort(order[starts]))


def _columns(db: Database, graph: PageGraph, names: Array, wanted: Array) -> LinkColumns:
    """The links that the pages in `names` hold to those in the mask `wanted`."""
    links = _stored(db, graph, names)
    links = _without_repeats(links.where(wanted[links.targets] & (links.sources != links.targets)))
    if not (counted := is_counted(links.places, graph.view.counted)).all():
        links = links.where(counted)
    pages, indexes = np.unique(np.append(links.sources, links.targets), return_inverse=True)
    return LinkColumns(
        urls=page_urls.read(db, graph.wave, pages),
        entities=graph.owner[pages].tolist(),
        sources=indexes[: len(links.sources)].tolist(),
        targets=indexes[len(links.sources) :].tolist(),
        anchors=links.anchors.tolist(),
        nofollow=links.nofollow.tolist(),
        dates=links.dates.tolist(),
        places=np.array(PLACE_OF, object)[links.places].tolist(),
        origins=links.origins.tolist(),
    )
