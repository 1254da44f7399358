"""Nodes and edges from GEXF and GraphML, of any version and whoever wrote them."""

import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from vortex_client.formats.cells import join_values
from vortex_client.formats.readers.graph_content import EdgeList, NodeList, NodeRecord
from vortex_idl.generated.errors import Refused
from vortex_idl.rpc.following import tracked

_TIMES = {"start", "end", "timestamp", "timestamps", "intervals"}


def read_xml_graph(
    text: str, file: str, is_gexf: bool, weight: str | int | None
) -> tuple[NodeList, EdgeList]:
    reader = (_Gexf if is_gexf else _GraphMl)(file, weight)
    start = text.index("<")
    # Blank lines stand in for what came before, which keeps the numbers of the lines.
    body = re.sub(r"\A<\?xml[^>]*>", "", text[start:].rstrip().rstrip("`\x1a"), count=1)
    data = io.BytesIO(("\n" * text.count("\n", 0, start) + body).encode())
    try:
        reader.read(data)
    except etree.XMLSyntaxError as error:
        raise Refused(
            f"{file} is not valid XML: {error.msg}. If it was cut short, get it again."
        ) from error
    reader.nodes.columns = list(
        dict.fromkeys(name for one in reader.nodes.records for name in one.cells)
    )
    return reader.nodes, reader.edges


def _elements(data: io.BytesIO, *names: str) -> Iterator[tuple[str, Any]]:
    """Each element with one of these names, once it is whole. Nodes and edges are then freed."""
    tags = [f"{{*}}{name}" for name in names]
    element: Any
    parsed = etree.iterparse(data, tag=tags, encoding="utf-8", resolve_entities=False)
    for _, element in tracked("Reading the network", parsed):
        name = element.tag.rpartition("}")[2]
        yield name, element
        if name in ("node", "edge"):
            element.clear()
            if (before := element.getprevious()) is not None and before.tag == element.tag:
                element.getparent().remove(before)


class _Reader:
    def __init__(self, file: str, weight: str | int | None) -> None:
        self.nodes, self.edges = NodeList(file, is_table=False), EdgeList(file)
        self._chosen_weight = weight
        # For nodes and for edges: each attribute's name by its id, and its default by its name.
        self._names: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._graph: Any = None
        self._has_edges = False
        self._weight_key: str | None = None
        self._default_weight = ""

    def _declare(self, kind: str, key: str, name: str, element: Any) -> None:
        if kind in self._names:
            self._names[kind][key] = name
            if default := element.findtext("{*}default"):
                self._defaults[kind][name] = default

    def _start_edges(self, edge: Any, built_in: list[str]) -> None:
        self._has_edges = True
        self._graph = next(edge.iterancestors("{*}graph"), edge)
        keys = {name: key for key, name in self._names["edge"].items()}
        weight = self.edges.choose_weight([*keys, *built_in], self._chosen_weight)
        self._weight_key = keys.get(weight or "")
        self._default_weight = self._defaults["edge"].get(weight or "", "")


class _Gexf(_Reader):
    def __init__(self, file: str, weight: str | int | None) -> None:
        super().__init__(file, weight)
        self._lists: set[str] = set()
        self._direction, self._is_dynamic = "", False

    def read(self, data: io.BytesIO) -> None:
        for name, element in _elements(data, "attribute", "node", "edge"):
            if name == "edge":
                self._edge(element)
            elif name == "node":
                self._node(element)
            else:
                key = element.get("id", "")
                title = element.get("title", key)
                self._declare(element.getparent().get("class", "node"), key, title, element)
                if element.get("type", "").startswith("list"):
                    self._lists.add(title)

    def _node(self, node: Any) -> None:
        cells = {"label": node.get("label", "")} | self._defaults["node"]
        for one in node.iterfind("{*}attvalues/{*}attvalue"):
            key = one.get("for") or one.get("id", "")  # GEXF 1.0 says `id`.
            name, value = self._names["node"].get(key, key), one.get("value", "")
            if name in self._lists and value.startswith("["):
                value = join_values(item.strip(" \"'") for item in value.strip("[]").split(","))
            cells[name] = value
        self.nodes.add(NodeRecord(node.sourceline, node.get("id", ""), cells))

    def _edge(self, edge: Any) -> None:
        get = edge.get
        if not self._has_edges:
            # The attribute `weight` is named only where it is a choice that the user may make.
            has_own = get("weight") or self._chosen_weight
            self._start_edges(edge, ["weight"] if has_own else [])
            # The standard's default is `undirected`, but files that leave it out mean links.
            self._direction = self._graph.get("defaultedgetype", "directed")
            self._is_dynamic = self._graph.get("mode") == "dynamic"
        if self._is_dynamic and any(_TIMES.intersection(part.attrib) for part in edge.iter("*")):
            raise Refused(
                f"{self.edges.file} is a dynamic graph, whose edges come and go. "
                "Export each of its times as a file, and import each into a wave of its own."
            )
        weight = None
        if self._weight_key is not None:
            for one in edge.iter("{*}attvalue"):
                if (one.get("for") or one.get("id")) == self._weight_key:
                    weight = one.get("value")
        self.edges.add(
            edge.sourceline,
            get("source", ""),
            get("target", ""),
            weight or self._default_weight or get("weight", ""),
            get("type", self._direction) != "directed",
        )


class _GraphMl(_Reader):
    def read(self, data: io.BytesIO) -> None:
        for name, element in _elements(data, "key", "node", "edge", "hyperedge"):
            if name == "edge":
                self._edge(element)
            elif name == "node":
                self._node(element)
            elif name == "hyperedge":
                raise Refused(f"{self.edges.file} has hyperedges. A link has two ends.")
            else:
                key, kind = element.get("id", ""), element.get("for", "all")
                for one in ("node", "edge") if kind == "all" else (kind,):
                    self._declare(one, key, element.get("attr.name", key), element)

    def _node(self, node: Any) -> None:
        cells = dict(self._defaults["node"])
        for one in node.iterchildren("{*}data"):
            key = one.get("key", "")
            if len(one):  # yEd keeps a node's label within its drawing.
                cells.setdefault("label", one.findtext(".//{*}NodeLabel") or "")
            else:
                cells[self._names["node"].get(key, key)] = one.text or ""
        self.nodes.add(NodeRecord(node.sourceline, node.get("id", ""), cells))

    def _edge(self, edge: Any) -> None:
        if not self._has_edges:
            self._start_edges(edge, [])
        weight = None
        for one in edge:
            if self._weight_key is not None and one.get("key") == self._weight_key:
                weight = one.text
        directed = edge.get("directed") or self._graph.get("edgedefault")
        self.edges.add(
            edge.sourceline,
            edge.get("source", ""),
            edge.get("target", ""),
            weight or self._default_weight,
            directed in ("false", "undirected"),
        )
