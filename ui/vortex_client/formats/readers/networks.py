"""Opening a network: a graph file, a table of edges, a table of nodes, or a zip that has both."""

import io
import re
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import Any

from vortex_client.formats.cells import as_text, clean_text, fold_name, unescape_formula
from vortex_client.formats.options import NetworkOptions
from vortex_client.formats.readers import delimited, entities, links
from vortex_client.formats.readers.graph_content import WEIGHT_NAMES, EdgeList, NodeList, NodeRecord
from vortex_client.formats.readers.sheets import read_sheets
from vortex_client.formats.readers.source import MAX_BYTES, Input
from vortex_client.formats.readers.tables import (
    Table,
    choose_sheet,
    is_blank,
    quoted_list,
    read_json,
    record_rows,
)
from vortex_client.formats.reports import Problem
from vortex_idl.generated.errors import Refused
from vortex_idl.rpc.following import tracked

ID_NAMES = ("id", "webentityid", "nodeid", "entityid", "node", "key")
XML_GRAPH = re.compile(r"(?s)\s*(?:```\w*\s*)?(?:<[?!].*?)?<(?:\w+:)?(gexf|graphml)[\s>]")

_SOURCES = ("sourceid", "fromid", *links.SOURCE_NAMES, "sourceentity")
_TARGETS = ("targetid", "toid", *links.TARGET_NAMES, "targetentity")
EDGE_NAMES = {*_SOURCES, *_TARGETS, *WEIGHT_NAMES}
_NODE_NAMES = {*ID_NAMES, *entities.HEADER_NAMES}
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")


def read_network(file: Input, options: NetworkOptions) -> tuple[NodeList | None, EdgeList]:
    """The edges, and the nodes if the file has them too."""
    names = EDGE_NAMES | {fold_name(name) for name in options.values() if isinstance(name, str)}
    if file.is_zip and not is_workbook(file):
        return _from_zip(file, options)
    if sheets := read_sheets(file, names | _NODE_NAMES, options.get("sheet")):
        table = choose_sheet(sheets, has_ends)
        others = [one for one in sheets if one is not table and _has_nodes(one)]
        nodes = _nodes(choose_sheet(others, _has_nodes)) if others else None
        return nodes, _edges(table, options)
    text = file.text()
    if root := XML_GRAPH.match(text[:8192]):
        # It loads lxml, which tables do not need.
        from vortex_client.formats.readers.xml_graphs import read_xml_graph

        return read_xml_graph(text, file.name, root[1] == "gexf", options.get("weight_column"))
    if re.match(r"\s*<[?!\w]+[\s>]", text):
        raise Refused(f"{file.name} is XML or HTML, but no graph. Give GEXF or GraphML.")
    if (value := read_json(text, file.name, file.suffix)) is not None:
        return _from_json(value, file.name, options)
    lines = io.StringIO(text, newline="")
    rows = delimited.read_rows(lines, file.name, True, delimited.SEPARATORS + " ")[1]
    return None, _edges(Table(file.name, rows, names), options)


def read_nodes(file: Input) -> NodeList:
    """A table of nodes, such as Gephi's, or an export of entities."""
    if XML_GRAPH.match(file.start()):
        raise Refused(f"{file.name} is a graph. Import it as the network, and give a table here.")
    if sheets := read_sheets(file, _NODE_NAMES, None, hyperlinks=True):
        table = choose_sheet(sheets, _has_nodes)
    else:
        table = entities.open_table(file, None, _NODE_NAMES)[0]
    if has_ends(table) and not _has_nodes(table):
        raise Refused(f"{file.name} is a table of edges. Import it as the network.")
    return _nodes(table)


def is_workbook(file: Input) -> bool:
    return file.suffix in (".xlsx", ".xlsm") or b"[Content_Types].xml" in file.head


def named_ends(table: Table) -> tuple[int | None, int | None]:
    return table.find_column(*_SOURCES), table.find_column(*_TARGETS)


def has_ends(table: Table) -> bool:
    return None not in named_ends(table)


def _has_nodes(table: Table) -> bool:
    has_ids = table.find_column(*ID_NAMES) is not None
    return has_ids and (not has_ends(table) or entities.column_of(table, "prefixes") is not None)


def _nodes(table: Table) -> NodeList:
    if not table.header:
        raise Refused(f"{table.file} needs a header, with columns such as id, name and url.")
    found, id = NodeList(table.file, True, table.columns), table.find_column(*ID_NAMES)
    for line, cells in tracked("Reading the nodes", table.rows()):
        if reason := table.overflow_problem(cells):
            found.problems.append(Problem(line, f"{table.file}: {cells[id or 0]}", reason))
        else:
            named = dict(zip(table.columns, map(unescape_formula, cells), strict=False))
            found.add(NodeRecord(line, "" if id is None else cells[id], named))
    return found


def _ends(table: Table, options: NetworkOptions, notes: list[str]) -> tuple[int, int]:
    source, target = (
        table.column(given) if given else table.find_column(*names)
        for given, names in (
            (options.get("source_column"), _SOURCES),
            (options.get("target_column"), _TARGETS),
        )
    )
    if source is None or target is None:
        if table.url_columns[1:] and not _has_nodes(table):
            return links.find_columns(table, options, notes)[:2]
        if _has_nodes(table):
            raise Refused(
                f"{table.file} is a table of nodes. Import the network's edges, with this file "
                "beside them as its nodes."
            )
        raise Refused(
            f"{table.file} needs a header with a column for the sources and one for the targets. "
            f"It has: {quoted_list(table.columns) or 'no column'}."
        )
    if source == target:
        raise Refused(f"{table.columns[source]!r} cannot be both the source and the target.")
    if table.columns[source].isdigit() and table.columns[target].isdigit():
        raise Refused(f"{table.file} starts with an edge. Put a header above it: source, target.")
    return source, target


def _edges(table: Table, options: NetworkOptions) -> EdgeList:
    found = EdgeList(table.file)
    source, target = _ends(table, options, found.notes)
    others = [name for i, name in enumerate(table.columns) if i not in (source, target)]
    if given := options.get("weight_column"):
        weight: int | None = table.column(given)
    elif name := found.choose_weight(others, None):
        weight = table.column(name)
    elif not table.header and len(others) == 1 and _holds_numbers(table, others[0]):
        weight = table.column(others[0])
        found.notes.append(f"Weights come from {others[0]}.")
    else:
        weight = None
        unread = f" Columns not read: {quoted_list(others)}." if others else ""
        found.notes.append(f"No column gives weights, so each row counts 1.{unread}")
    direction, width = table.find_column("type"), len(table.header) or len(table.columns)
    for line, cells in tracked("Reading the edges", table.raw_rows()):
        if len(cells) != width or not (cells[source] and cells[target]) or cells[0][:1] in "#-:`":
            if is_blank(cells):
                continue
            cells = cells + [""] * (width - len(cells))
            if reason := table.overflow_problem(cells):
                found.problems.append(Problem(line, cells[source], reason))
                continue
        undirected = direction is not None and cells[direction].strip().lower() == "undirected"
        number = "" if weight is None else cells[weight]
        found.add(line, cells[source], cells[target], number, undirected)
    return found


def _holds_numbers(table: Table, name: str) -> bool:
    at = table.column(name)
    return all(clean_text("".join(cells[at : at + 1]))[:1].isdigit() for _, cells in table.sample)


def _from_json(value: Any, file: str, options: NetworkOptions) -> tuple[NodeList | None, EdgeList]:
    """A list of edges, or the node-link form that networkx, d3 and graphology write."""
    graph = value if isinstance(value, dict) and "source" not in value else {"edges": value}
    nodes, edges = graph.get("nodes", []), graph.get("edges", graph.get("links"))
    edges = [edges] if isinstance(edges, dict) else edges
    for part in (nodes, edges):
        if not (isinstance(part, list) and all(isinstance(item, dict) for item in part)):
            raise Refused(f"{file} is not a network. It needs a list of nodes and one of edges.")
    found = EdgeList(file)
    if edges:
        flat = [_with_attributes(edge) for edge in edges]
        found = _edges(Table(file, record_rows(flat, file), EDGE_NAMES), options)
    if graph.get("directed") is False:
        found.undirected = list(range(len(found.lines)))
    listed = NodeList(file, is_table=False)
    for place, node in enumerate(nodes):
        cells = dict(entities.flatten(_with_attributes(node)))
        # Where nodes have no id, d3's edges give their places in the list.
        listed.add(NodeRecord(place + 1, as_text(node.get("id", node.get("key", place))), cells))
    listed.columns = list(dict.fromkeys(name for one in listed.records for name in one.cells))
    return listed if nodes else None, found


def _with_attributes(item: dict[str, Any]) -> dict[str, Any]:
    inner = item.get("attributes")
    if not isinstance(inner, dict):
        return item
    return inner | {name: value for name, value in item.items() if name != "attributes"}


def zip_tables(names: list[str]) -> tuple[list[str], list[str]]:
    """The members of a zip that are named as tables of edges, and those named as nodes."""

    def named(words: str) -> list[str]:
        return [
            name
            for name in names
            if (path := PurePosixPath(name.lower())).suffix in _TABLE_SUFFIXES
            and not path.name.startswith(".")
            and re.search(rf"(?<![a-z])({words})\W?$", path.stem)
        ]

    graphs = [n for n in names if n.lower().endswith((".gexf", ".graphml")) and "/._" not in n]
    return named("edges") or graphs, named("nodes") or named("entities|webentities")


def _from_zip(file: Input, options: NetworkOptions) -> tuple[NodeList | None, EdgeList]:
    """Such as the site's download of a graph as CSV, or a package."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data()))
        edges, nodes = zip_tables(archive.namelist())
        if len(edges) != 1 or len(nodes) > 1:
            raise Refused(
                f"{file.name} is a zip, and has {'several networks' if edges else 'no network'} "
                "in it. Unpack it, and import the graph or the table of edges."
            )

        def member(name: str) -> Input:
            # zipfile never expands a member beyond the size that it declares.
            if archive.getinfo(name).file_size > MAX_BYTES:
                raise Refused(f"{name} in {file.name} is over {MAX_BYTES >> 20} MB. Filter it.")
            opened = Input(io.BytesIO(archive.read(name)), name, options.get("encoding"))
            if opened.is_zip:
                raise Refused(f"{name} in {file.name} is another zip. Unpack it.")
            opened.notes = file.notes
            return opened

        own, found = read_network(member(edges[0]), options)
        return read_nodes(member(nodes[0])) if nodes else own, found
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise Refused(f"{file.name} cannot be unpacked: {error}. Unpack it yourself.") from error
