"""The entity, page, folder and stem graphs, read slice by slice from a snapshot."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from vortex_idl.domain.counting import places_text
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT, Counted, EntityColumns, GraphQuery, GraphSlice, UrlNode
from vortex_jacomytree import ranking
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.memory.arrays import (
    EMPTY,
    Array,
    as_ints,
    distinct,
    pack,
    padded,
    sum_tallies,
    tally,
    unpack,
)
from vortex_jacomytree.memory.imported import summed
from vortex_jacomytree.memory.network import Edges, Network, count_degrees
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.paging import Slices
from vortex_jacomytree.queries import start_pages, url_groups
from vortex_jacomytree.queries.entities import Figures, describe
from vortex_jacomytree.queries.packed_records import PackedRecords
from vortex_jacomytree.queries.weighing import weighing
from vortex_jacomytree.wave_sql import fetch_of, url_in
from vortex_jacomytree.wave_views import counting

ENTITIES_AT_ONCE, URLS_AT_ONCE, EDGES_AT_ONCE = 5000, 20_000, 250_000
BLOCKS_AT_ONCE = 200


def entity_graph(corpus: Corpus, query: GraphQuery) -> GraphSlice:
    cursors = corpus.graph_cursors
    return (
        cursors.resume(query.cursor) if query.cursor else cursors.advance(_entities(corpus, query))
    )


def entity_columns(corpus: Corpus, query: GraphQuery) -> GraphSlice:
    cursors = corpus.graph_cursors
    return (
        cursors.resume(query.cursor) if query.cursor else cursors.advance(_columns(corpus, query))
    )


def url_graph(corpus: Corpus, query: GraphQuery) -> GraphSlice:
    if query.level not in ("page", "folder", "stem"):
        raise Refused(f"level must be page, folder or stem, not {query.level!r}.")
    cursors = corpus.graph_cursors
    return cursors.resume(query.cursor) if query.cursor else cursors.advance(_urls(corpus, query))


def _parts(size: int, at_once: int) -> Iterator[slice]:
    return (slice(first, first + at_once) for first in range(0, size, at_once))


def _sliced(blank: GraphSlice, nodes: Iterable[GraphSlice], edges: Iterable[Edges]) -> Slices:
    """The slices of a graph: its nodes, then its edges. `blank` holds what every slice repeats.

    One slice is always held back, since only the last goes without a cursor. The last nodes travel
    with the first edges, so that a small graph takes one call.
    """
    held = None
    for piece in nodes:
        if held:
            yield replace(held, cursor="more")
        held = piece
    held = held or blank
    for chunk in edges:
        for part in _parts(len(chunk.sources), EDGES_AT_ONCE):
            if held.sources:
                yield replace(held, cursor="more")
                held = blank
            some = chunk.where(part)
            sources, targets = some.sources.tolist(), some.targets.tolist()
            held = replace(held, sources=sources, targets=targets, weights=some.weights.tolist())
    yield held


@dataclass(frozen=True)
class _EntityGraph:
    figures: Figures
    edges: Edges
    blank: GraphSlice
    """What every slice repeats."""


def _snapshot(corpus: Corpus, query: GraphQuery) -> tuple[Array, Callable[[], _EntityGraph]]:
    """The ids of the nodes, and a function that works out the rest without the lock."""
    scale = weighing(corpus, query.weight)
    mask, network = matching_entities(corpus, query.filter), corpus.network()
    rank = ranking.entity_ranks(corpus, query.exact_ranks) if query.with_nodes else None
    rest = network.present & ~mask
    if folded := query.fold_rest and rest.any():
        rest[ROOT] = mask[ROOT] = True
    ids = np.flatnonzero(mask)

    def finish() -> _EntityGraph:
        figures = Figures(corpus.wave, network, rank() if rank else np.zeros(len(mask)), None)
        if folded:
            group, whole = np.where(rest, ROOT, np.arange(len(rest))), network.edges()
            figures, edges = _merged_into_root(figures, rest, group, whole)
            counted = scale.counted(whole.where(group[whole.sources] != group[whole.targets]))
            edges = scale.weighed(edges, group)
        else:
            edges = network.edges(mask, mask) if rest.any() else network.edges()
            counted, edges = scale.counted(edges), scale.weighed(edges)
        blank = GraphSlice(node_count=len(ids), edge_count=len(edges.sources), counted=counted)
        return _EntityGraph(figures, edges, blank)

    return ids, finish


def _entities(corpus: Corpus, query: GraphQuery) -> Slices:
    corpus = counting(corpus, query.links)
    with corpus.lock:
        ids, finish = _snapshot(corpus, query)
        ids = ids if query.with_nodes else EMPTY
        most_cited, db = start_pages.most_cited(corpus, ids), corpus.open_reader()
    with closing(db):
        graph = finish()
        figures = replace(graph.figures, most_cited=most_cited())
        nodes = (
            replace(graph.blank, entities=describe(db, figures, ids[part].tolist()))
            for part in _parts(len(ids), ENTITIES_AT_ONCE)
        )
        yield from _sliced(graph.blank, nodes, [graph.edges])


def _columns(corpus: Corpus, query: GraphQuery) -> Slices:
    corpus = counting(corpus, query.links)
    with corpus.lock:
        ids, finish = _snapshot(corpus, query)
        records = PackedRecords(corpus, ids if query.with_nodes else EMPTY, query.with_start_pages)
        db = corpus.open_reader()
    with closing(db):
        graph = finish()
        edges = graph.edges if query.with_edges else graph.edges.where(slice(0))
        edge_parts = list(_parts(len(edges.sources), EDGES_AT_ONCE))
        node_parts = list(_parts(len(records), BLOCKS_AT_ONCE))
        # Records come last, so that a client can lay the graph out while they are being read.
        slices = chain(
            [EntityColumns(id=as_ints(ids))],
            (_edge_columns(edges.where(part)) for part in edge_parts),
            (records.columns(db, graph.figures, part, query.brief) for part in node_parts),
        )
        for number, columns in enumerate(slices):
            is_last = number == len(edge_parts) + len(node_parts)
            yield replace(graph.blank, columns=columns, cursor=None if is_last else "more")


def _edge_columns(edges: Edges) -> EntityColumns:
    sources, targets, weights = map(as_ints, (edges.sources, edges.targets, edges.weights))
    return EntityColumns(sources=sources, targets=targets, weights=weights)


def _merged_into_root(
    figures: Figures, rest: Array, group: Array, whole: Edges
) -> tuple[Figures, Edges]:
    """Let Rest of the world take over the links, pages and rank of the entities in a mask."""
    network = figures.network
    codes = pack(group[whole.sources], group[whole.targets])
    edges = Edges.visible(*summed([(codes, whole.weights)]), np.empty(0))

    def gathered(values: Array) -> Array:
        values = values[: len(rest)].copy()
        values[ROOT] = values[rest].sum()
        return values

    pages, crawled = gathered(network.pages), gathered(network.crawled_pages)
    degrees = np.array([network.cited, network.indegree, network.outdegree])
    recounted = np.zeros_like(degrees)
    count_degrees(recounted, pack(edges.sources, edges.targets), network.status, 1)
    degrees[:, ROOT] = recounted[:, ROOT]
    merged = Network(network.pairs, network.removed, network.status, pages, crawled, *degrees)
    return replace(figures, network=merged, ranks=gathered(figures.ranks)), edges


def _urls(corpus: Corpus, query: GraphQuery) -> Slices:
    with corpus.lock:
        entities, graph = matching_entities(corpus, query.filter), corpus.page_graph()
        rows, passes = corpus.pool.rows_of_entities(entities), corpus.settings.stem_passes
        ends = distinct(corpus.pages.canonical.values[corpus.pages.aliases()])
        readings = ends[corpus.pages.read_as_alias(ends)]
        aliases = {page: corpus.pages.fetched_as(page) for page in readings.tolist()}
        read, db = corpus.pages.read.values.copy(), corpus.open_reader()
    with closing(db):
        ranks = (
            ranking.rank_pages(corpus, graph)
            if query.exact_ranks
            else ranking.page_ranks(corpus, False)
        )
        ranks = padded(ranks, len(graph.owner))
        mask = graph.nodes() & np.append(entities, False)[graph.owner]
        ids, counted = np.flatnonzero(mask), Counted(links=places_text(graph.view.counted))

        def edges() -> Iterator[Edges]:
            for sources, targets in graph.edges(rows):
                yield Edges(sources, targets, np.ones(len(sources), np.int8)).where(mask[targets])

        pages = (
            _page_nodes(db, graph, ranks, read, aliases, ids[part])
            for part in _parts(len(ids), URLS_AT_ONCE)
        )
        if query.level == "page":
            links = sum(len(e.sources) for e in edges())
            blank = GraphSlice(node_count=len(ids), edge_count=links, counted=counted)
            nodes = (replace(blank, urls=[node for _, node in part]) for part in pages)
            yield from _sliced(blank, nodes, edges())
        else:
            if query.level == "stem":
                grouping = url_groups.by_stem(db, passes)
            else:
                grouping = url_groups.by_folder(db, _page_keys(db, ids))
            groups, group = url_groups.grouped_nodes(grouping, pages, len(mask))
            pairs = sum_tallies([tally(pack(group[e.sources], group[e.targets])) for e in edges()])
            grouped = Edges(*unpack(pairs[0]), pairs[1])
            grouped = grouped.where(grouped.sources != grouped.targets)
            blank = GraphSlice(
                node_count=len(groups), edge_count=len(grouped.sources), counted=counted
            )
            nodes = (
                replace(blank, urls=groups[part]) for part in _parts(len(groups), URLS_AT_ONCE)
            )
            yield from _sliced(blank, nodes, [grouped])


def _page_keys(db: Database, ids: Array) -> Iterator[str]:
    for part in _parts(len(ids), URLS_AT_ONCE):
        yield from db.column(f"SELECT key FROM pages WHERE id {IN_LIST}", as_json(ids[part]))


def _page_nodes(
    db: Database, graph: PageGraph, ranks: Array, read: Array, aliases: dict[int, int], ids: Array
) -> list[tuple[str, UrlNode]]:
    """The key and the node of each page. `aliases` names the alias that was read in its place."""
    titles = dict(
        db.rows(
            f"""SELECT page, title FROM json_each(?) j CROSS JOIN {fetch_of("j.value", graph.wave)}
            JOIN contents c ON c.id = content""",
            as_json(aliases.get(id, id) for id in ids[read[ids]].tolist()),
        )
    )
    rows = db.rows(
        f"SELECT id, key, {url_in(graph.wave)} FROM pages p WHERE id {IN_LIST} ORDER BY id",
        as_json(ids),
    )
    nodes = []
    for (id, key, url), owner, rank in zip(
        rows, graph.owner[ids].tolist(), ranks[ids].tolist(), strict=True
    ):
        title = titles.get(aliases.get(id, id))
        nodes.append((key, UrlNode(id=id, url=url, entity_id=owner, pagerank=rank, title=title)))
    return nodes
