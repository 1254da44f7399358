"""An entity graph as the writers take it, with each node's look and its measures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any

import numpy as np

from vortex_client.connection.entity_graph import EntityGraph
from vortex_client.formats.cells import join_values
from vortex_client.formats.maps.appearance import MapNodes, colored, group_of, lay_out
from vortex_client.formats.maps.measures import graph_measures, measure_columns
from vortex_client.formats.writers import records
from vortex_client.formats.writers.content import EDGES_IN_BATCH, Columns, Network
from vortex_idl.domain import keys
from vortex_idl.domain.entity_columns import EntityBlock, numbers
from vortex_idl.generated.model import NOTES


def measures_of(graph: EntityGraph) -> dict[int, records.Record]:
    return graph_measures(numbers(graph.packed("id")), (edge[:2] for edge in graph.edges))


def _tags(block: EntityBlock) -> dict[str, dict[int, list[str]]]:
    """For each category, the values of the entities that have any."""
    found: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for id, category, value in block.tags:
        found[category].setdefault(id, []).append(value)
    return found


def _addresses(ids: Iterable[int], prefixes: list[list[Any]]) -> list[str]:
    found: dict[int, list[str]] = {id: [] for id in ids}
    for id, key, _, url, _ in prefixes:
        found[id].append(url or keys.url(key))
    return list(map(" ".join, found.values()))


def _flat(block: EntityBlock, categories: Iterable[str]) -> Columns:
    """As `records.flat_entity`, for a block at once."""
    ids, tags = block.fields["id"], _tags(block)
    columns = block.fields | {
        "prefixes": _addresses(ids, block.prefixes),
        "page_prefixes": _addresses(ids, [row for row in block.prefixes if row[2]]),
        "crawled": [pages > 0 for pages in block.fields["crawled_pages"]],
    }
    for name in categories:
        cells = {id: join_values(sorted(values)) for id, values in tags[name].items()}
        columns[f"tag_{name}"] = list(map(cells.get, ids))
    return columns


@contextmanager
def _fetching_nodes(graph: EntityGraph) -> Iterator[None]:
    """Have the server read the records during the block, which needs none. A failure stops it."""
    stopping = Event()
    with ThreadPoolExecutor(1) as thread:
        fetching = thread.submit(any, (stopping.is_set() for _ in graph.fetch_nodes()))
        try:
            yield
            fetching.result()
        finally:
            stopping.set()


class EntityNetwork:
    """To make one lays the graph out. `coloring` is what to colour by, and if it is a category."""

    def __init__(
        self,
        graph: EntityGraph,
        coloring: tuple[str, bool],
        on_step: Callable[[float], object] | None = None,
    ) -> None:
        self._graph, (color_by, is_category), nodes = graph, coloring, MapNodes()
        packed = map(graph.packed, ("sources", "targets", "weights"))
        self._edges = np.array([np.frombuffer(column, "<i4") for column in packed])
        with _fetching_nodes(graph):
            picture = lay_out(numbers(graph.packed("id")), self._edges, on_step)
        # How many entities have notes.
        self.with_notes = 0
        self._has_page_prefixes = False
        for block in graph.blocks():
            ids, tags = block.fields["id"], _tags(block)
            first_keys = {row[0]: row[1] for row in reversed(block.prefixes)}
            nodes.names += block.fields["name"]
            nodes.keys += [first_keys.get(id, "") for id in ids]
            if is_category:
                nodes.groups += [group_of(tags[color_by].get(id, ())) for id in ids]
            else:
                nodes.groups += block.fields["status"]
            self.with_notes += len(tags[NOTES])
            self._has_page_prefixes |= any(row[2] for row in block.prefixes)
        self.picture = colored(picture, nodes, *coloring)

    def _blocks(self) -> Iterator[tuple[EntityBlock, dict[str, list[Any]]]]:
        """Each with the look and the measures of its entities."""
        picture, end = self.picture, 0
        measures = measure_columns(len(picture.names), picture.sources, picture.targets)
        for block in self._graph.blocks():
            start, end = end, end + len(block.fields["id"])
            part = slice(start, end)
            yield block, picture.styles(part) | {name: one[part] for name, one in measures.items()}

    def network(self, kinds: records.CategoryKinds, with_notes: bool) -> Network:
        nodes = (
            records.entity_record(one, kinds, with_notes) | dict(zip(more, values, strict=True))
            for block, more in self._blocks()
            for one, *values in zip(block.entities(), *more.values(), strict=True)
        )
        batches = (_flat(block, kinds) | more for block, more in self._blocks())
        edges = (
            list(self._edges[:, first : first + EDGES_IN_BATCH])
            for first in range(0, self._graph.edge_count, EDGES_IN_BATCH)
        )
        attributes = records.ENTITY_ATTRIBUTES | {f"tag_{name}": str for name in kinds}
        if self._has_page_prefixes:
            attributes["page_prefixes"] = str  # Or they would come back as branches.
        attributes |= records.GRAPH_MEASURES
        return Network(nodes, batches, edges, attributes, "name", is_map=True)
