"""The entity, stem and page graphs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, Unpack

from vortex_client.base import CorpusBase
from vortex_client.filters import NOT_OUT, EntityLike, Filters, choice
from vortex_idl import keys
from vortex_idl.model import Entity, GraphQuery, GraphSlice, Prefix, UrlNode

if TYPE_CHECKING:
    import networkx

Node = TypeVar("Node", Entity, UrlNode)


class Edge(NamedTuple):
    source: int
    target: int
    weight: int


class Graph(Generic[Node]):
    """A graph as it stood when it was asked for.

    `nodes` and `edges` stream it, so it need not fit in memory. Core keeps a graph of more than
    one slice for ten minutes: read it within that time, or keep `to_networkx()`.
    """

    def __init__(
        self, fetch: Callable[[str], GraphSlice], nodes_of: Callable[[GraphSlice], list[Node]]
    ) -> None:
        self._fetch = fetch
        self._nodes_of: Callable[[GraphSlice], list[Node]] = nodes_of
        self._first = fetch("")
        # The furthest slice known to have no edge before it.
        self._edges_start = self._first
        self.node_count = self._first.node_count
        self.edge_count = self._first.edge_count

    def _slices(self, part: GraphSlice) -> Iterator[GraphSlice]:
        yield part
        while part.cursor:
            part = self._fetch(part.cursor)
            yield part

    @property
    def nodes(self) -> Iterator[Node]:
        for part in self._slices(self._first):
            yield from self._nodes_of(part)
            self._edges_start = part
            if part.sources:
                return

    @property
    def edges(self) -> Iterator[Edge]:
        for part in self._slices(self._edges_start):
            yield from map(Edge, part.sources, part.targets, part.weights)

    def to_networkx(self) -> "networkx.DiGraph[int]":
        """Nodes are ids, with their fields as attributes. Edges have a `weight`."""
        import networkx

        graph: networkx.DiGraph[int] = networkx.DiGraph()
        graph.add_nodes_from((node.id, _attributes(node)) for node in self.nodes)
        graph.add_weighted_edges_from(self.edges)
        return graph

    def __repr__(self) -> str:
        return f"<Graph: {self.node_count:,} nodes, {self.edge_count:,} edges>"


def prefix_url(prefix: Prefix) -> str:
    return prefix.url or keys.url(prefix.key)


def _attributes(node: Entity | UrlNode) -> dict[str, Any]:
    if isinstance(node, UrlNode):
        names = ["url", "entity_id", "pagerank", "pages"]
        return {name: getattr(node, name) for name in names} | {"title": node.title or ""}
    names = ["name", "status", "home_page", "start_pages", "tags", "pages", "crawled_pages"]
    names += ["cited", "indegree", "outdegree", "pagerank"]
    prefixes = [prefix_url(prefix) for prefix in node.prefixes]
    return {name: getattr(node, name) for name in names} | {"prefixes": prefixes}


class Graphs(CorpusBase):
    def entity_graph(self, *, fold_rest: bool = False, **filters: Unpack[Filters]) -> Graph[Entity]:
        """Entities of every status but OUT, unless filtered. A weight counts page links.

        With `fold_rest`, those filtered out count as Rest of the world.
        """
        query = GraphQuery(filter=self._filter(filters, NOT_OUT), fold_rest=fold_rest)
        return Graph(
            lambda cursor: self._core.getWEGraph(self.name, replace(query, cursor=cursor)),
            lambda part: part.entities,
        )

    def url_graph(self, level: str = "page", **filters: Unpack[Filters]) -> Graph[UrlNode]:
        """The pages, or the stems, of the same entities as `entity_graph`."""
        level = choice(level, ("page", "stem"), "a level")
        query = GraphQuery(filter=self._filter(filters, NOT_OUT), level=level)
        return Graph(
            lambda cursor: self._core.getURLGraph(self.name, replace(query, cursor=cursor)),
            lambda part: part.urls,
        )

    def ego_graph(self, entity: EntityLike, **filters: Unpack[Filters]) -> Graph[Entity]:
        """An entity, and those within `radius` links of it in either direction."""
        filters["around"] = entity
        return self.entity_graph(**filters)
