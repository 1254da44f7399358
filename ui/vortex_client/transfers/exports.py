"""An export, from its request to its files."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

from vortex_client.arguments import NOT_OUT, URL_LEVELS, read_choice
from vortex_client.connection import queries
from vortex_client.connection.session import Session
from vortex_client.formats.options import OnTransfer, Target
from vortex_client.formats.reports import ExportReport
from vortex_client.formats.writers import output, records
from vortex_client.formats.writers.content import EDGES_IN_BATCH, Network, Sheet
from vortex_client.formats.writers.registry import (
    EXPORT_FORMATS,
    GRAPH_FORMATS,
    GRAPH_PARTS,
    PICTURE_FORMATS,
    TABLE_FORMATS,
    load_writer,
)
from vortex_client.transfers.export_request import Request
from vortex_client.transfers.link_export import link_sheet
from vortex_client.transfers.selection import describe_selection
from vortex_idl.domain.counting import describe, describe_links
from vortex_idl.generated.coding import CodeQuery
from vortex_idl.generated.crawl import OUTCOMES
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import (
    NOTES,
    Counted,
    Entity,
    EntityFilter,
    GraphQuery,
    PageQuery,
    UrlNode,
)

if TYPE_CHECKING:
    from vortex_client.formats.maps.appearance import Map

T = TypeVar("T")

CODE_COLUMNS = ("entity", "coder", "category", "value", "round", "in_round", "entity_name", "url")
# From this many nodes and edges on, to read a graph and lay it out takes long enough to be shown
# as progress. It takes about this share of the time.
LARGE_EXPORT, PREPARING = 50_000, 0.5


def export(
    session: Session, request: Request, target: Target, on_progress: OnTransfer | None
) -> ExportReport:
    path = Path(target).expanduser() if isinstance(target, str | os.PathLike) else None
    request = _checked(request, path)
    session = session.pinned()
    paths = [path] if path else []
    if request.what.endswith("graph") and (parts := GRAPH_PARTS.get(request.format or "")):
        if path is None:
            raise Refused(
                f"A graph as {str(request.format).upper()} is two files. "
                "Give a path, or choose another format."
            )
        names = [f"{path.stem}-{part}.{request.format}" for part in parts]
        paths = [path.with_name(name) for name in names]
    if isinstance(target, str | os.PathLike):
        opening = output.atomic_files(paths)
    else:
        opening = nullcontext([target])  # type: ignore[assignment]
    with opening as streams:
        running = _Export(session, request, streams, on_progress)
        getattr(running, "timeline" if request.all_waves else request.what.replace("-", "_"))()
    wave = queries.ALL_WAVES if request.all_waves else session.wave
    return replace(running.report, paths=paths, wave=wave)


def _extension(path: Path) -> str:
    return ".warc.gz" if path.name.lower().endswith(".warc.gz") else path.suffix


def _checked(request: Request, path: Path | None) -> Request:
    what = read_choice(request.what.replace("_", "-"), EXPORT_FORMATS, "something to export")
    formats = EXPORT_FORMATS[what]
    given = request.format or (_extension(path) if path else formats[0])
    if (format := given.lower().lstrip(".")) not in formats:
        cause = f"cannot be exported as {format}" if format else "needs a format"
        raise Refused(f"{what} {cause}. Use one of these extensions: {', '.join(formats)}.")
    for option, value, *owners in (
        ("A level", request.level != "page", "url-graph"),
        ("Folding the rest", request.fold_rest, "entity-graph"),
        ("Colour", request.color_by, "entity-graph", "package"),
        ("A choice of links", request.links, "entity-graph", "links", "package"),
        ("A weight", request.weight != "links", "entity-graph", "package"),
        ("Text", request.with_text, "pages", "package"),
        ("Adding notes", request.with_notes, "entities", "texts", "entity-graph", "package"),
        ("Naming the coders", request.with_coders, "package"),
        ("Adding documents", request.with_documents, "package"),
    ):
        if value and what not in owners:
            raise Refused(f"{option} applies to {' or '.join(owners)}, not to {what}.")
    if request.all_waves and (what, format) != ("entity-graph", "gexf"):
        raise Refused(queries.ONLY_GEXF_HOLDS_ALL)
    if request.all_waves and request.fold_rest:
        raise Refused("The rest cannot be folded in a graph of all waves. Name one wave.")
    if what == "methods" and any(request.filters.values()):
        raise Refused("The methods report describes the whole corpus. Leave out the filters.")
    if what == "codes" and any(request.filters.values()):
        raise Refused("The table of codes holds them all. Leave out the filters.")
    if format in PICTURE_FORMATS and (what, format) != ("entity-graph", "svg"):
        from vortex_client.formats.maps.figures import require_matplotlib

        require_matplotlib()
    filters = request.filters.copy()
    if filters.get("status") is None and filters.get("entities") is None:
        filters["status"] = NOT_OUT
    with_notes = what != "package" if request.with_notes is None else request.with_notes
    return replace(request, what=what, format=format, filters=filters, with_notes=with_notes)


class _Export:
    """Has a method for each thing to export."""

    def __init__(
        self,
        session: Session,
        request: Request,
        streams: list[IO[bytes]],
        on_progress: OnTransfer | None,
    ) -> None:
        self.report = ExportReport([])
        self._session, self._request, self._streams = session, request, streams
        self._format = request.format or ""
        self._on_progress = on_progress
        self._with_notes = bool(request.with_notes)
        self._done = self._prepared = 0

    def _with_progress(self, items: Iterable[T]) -> Iterator[T]:
        rest = iter(items)
        has_texts = self._request.with_text or self._request.what == "texts"
        while part := list(islice(rest, 200 if has_texts else 2000)):
            yield from part
            self._advance(len(part))

    def _advance(self, items: int) -> None:
        self._done += items
        if self._on_progress:
            total = max(self.report.rows + (self.report.edges or 0), self._done)
            self._on_progress(
                self._prepared + self._done * (total - self._prepared) // max(total, 1), total
            )

    def _prepare(self, share: float) -> None:
        """Show that this share is done of the work that comes before the writing."""
        total = self.report.rows + (self.report.edges or 0)
        if self._on_progress and total >= LARGE_EXPORT:
            self._prepared = int(PREPARING * share * total)
            self._on_progress(self._prepared, total)

    def _count_notes(self, entities: Iterable[Entity]) -> None:
        if self._with_notes:
            self.report.notes += sum(NOTES in one.tags for one in entities)

    def _kinds(self) -> records.CategoryKinds:
        categories = self._session.core.listCategories(self._session.name)
        return {one.name: one.kind for one in categories if self._with_notes or one.name != NOTES}

    def _filter(self) -> EntityFilter:
        return self._session.entity_filter(self._request.filters)

    def entities(self) -> None:
        query = GraphQuery(filter=self._filter(), with_edges=False)
        graph, kinds = queries.begin_entity_graph(self._session, query), self._kinds()
        self.report.rows = graph.node_count
        for share in graph.fetch_nodes():
            self._prepare(share)

        def noted() -> Iterator[Entity]:
            for entity in self._with_progress(graph.nodes):
                self._count_notes([entity])
                yield entity

        entities = noted()
        columns = records.entity_columns(kinds)
        if self._format == "xlsx":
            # Only scripts read this column, and it is the likeliest to be too long for a cell.
            del columns["PREFIXES AS LRU"]
        self._table(
            list(columns),
            ([cell(entity) for cell in columns.values()] for entity in entities),
            (records.entity_record(entity, kinds, self._with_notes) for entity in entities),
        )

    def pages(self) -> None:
        with_text = self._request.with_text
        query = PageQuery(filter=self._filter(), order="id", with_text=with_text)
        listing = queries.pages(self._session, query)
        self.report.rows = len(listing)
        header = records.page_columns(with_text)
        pages = (records.page_record(page, header) for page in self._with_progress(listing))
        self._table(header, (list(page.values()) for page in pages), pages)

    def links(self) -> None:
        query = GraphQuery(filter=self._filter(), links=self._request.links)
        sheet = link_sheet(self._session, query, self._advance)
        self.report.rows = sheet.expected_rows
        self.report.counted = Counted(links=self._request.links or "all")
        load_writer(TABLE_FORMATS[self._format])(sheet, self._streams[0])

    def texts(self) -> None:
        """A row for each page that has a main text, with what is known of its entity."""
        session, chosen, kinds = self._session, self._filter(), self._kinds()
        tried: list[str] = [outcome for outcome in OUTCOMES if outcome != "not_fetched"]
        query = PageQuery(filter=chosen, outcomes=tried, with_text=True, exact_ranks=False)
        listing, header = queries.pages(session, query), records.text_columns(kinds)
        self.report.rows = len(listing)
        written = 0

        @cache  # Few of a corpus's entities have texts, and a crawl may add some meanwhile.
        def fields_of(id: int) -> records.Record:
            entity = session.core.getWebEntity(session.name, id, session.wave)
            self._count_notes([entity])
            return records.text_fields(entity, kinds)

        def texts() -> Iterator[records.Record]:
            nonlocal written
            for page in self._with_progress(listing):
                if page.main_text:
                    written += 1
                    yield records.text_record(page, fields_of(page.entity_id), header)

        rows = texts()
        self._table(header, (list(row.values()) for row in rows), rows)
        self.report.rows = written

    def codes(self) -> None:
        listing = queries.codes(self._session, CodeQuery())
        self.report.rows = len(listing)
        codes = (
            {name: getattr(code, name) for name in CODE_COLUMNS}
            for code in self._with_progress(listing)
        )
        self._table(list(CODE_COLUMNS), (list(code.values()) for code in codes), codes)

    def _table(
        self, header: list[str], rows: Iterable[list[object]], items: Iterable[records.Record]
    ) -> None:
        sheet = Sheet(self._request.what, header, rows, items, self.report.rows)
        load_writer(TABLE_FORMATS[self._format])(sheet, self._streams[0])
        self.report.rows = self._done  # A crawl may have added some meanwhile.

    def _coloring(self, kinds: records.CategoryKinds) -> tuple[str, bool]:
        """What to colour by, and whether that is a category."""
        color_by = self._request.color_by or "community"
        if color_by not in kinds:
            color_by = read_choice(
                color_by, ["community", "status", *kinds], "something to colour by"
            )
        return color_by, bool(self._request.color_by) and color_by in kinds

    def _entity_query(self) -> GraphQuery:
        request = self._request
        return GraphQuery(
            filter=self._filter(),
            fold_rest=request.fold_rest,
            links=request.links,
            weight=request.weight,
        )

    def entity_graph(self) -> None:
        # It loads numpy, scipy and networkx, which the other exports do not need.
        from vortex_client.transfers.entity_network import EntityNetwork

        kinds = self._kinds()
        coloring = self._coloring(kinds)
        is_whole = self._format == "json"
        query = replace(self._entity_query(), with_start_pages=is_whole, brief=not is_whole)
        graph = queries.begin_entity_graph(self._session, query)
        self.report.counted, counted = graph.counted, describe(graph.counted)
        self.report.rows, self.report.edges = graph.node_count, graph.edge_count
        mapped = EntityNetwork(graph, coloring, self._prepare)
        if self._format in PICTURE_FORMATS:
            return self._draw(mapped.picture, counted)
        self.report.notes = self._with_notes * mapped.with_notes
        self._graph(mapped.network(kinds, self._with_notes), counted)

    def _draw(self, picture: "Map", counted: str) -> None:
        from vortex_client.formats.maps.exported_scene import exported_scene
        from vortex_client.formats.maps.figures import write_figure
        from vortex_client.formats.maps.map_figure import compose_map

        session = self._session
        selection = describe_selection(session, self._filter())
        if self._request.fold_rest:
            selection += " The others are folded into Rest of the world."
        notes = [f"{selection} Wave: {session.wave}.", counted]
        compose = partial(
            compose_map, exported_scene(picture, queries.corpus_title(session), notes)
        )
        self.report.unspelt = write_figure(compose, self._streams[0], self._format)

    def timeline(self) -> None:
        """The entity graph of all waves."""
        # These load numpy, scipy and networkx too.
        from vortex_client.formats.writers.dynamic_gexf import write_dynamic_gexf
        from vortex_client.transfers.timeline import dynamic_network, read_timeline

        kinds = self._kinds()
        coloring = self._coloring(kinds)
        timeline = read_timeline(self._session, self._entity_query())
        self.report.counted = timeline.counted
        self.report.rows, self.report.edges = len(timeline.entities), len(timeline.weights)
        self._count_notes(next(iter(seen.values())) for seen in timeline.entities.values())
        network = dynamic_network(timeline, kinds, *coloring, self._with_notes)
        network.nodes, network.edges = (
            self._with_progress(network.nodes),
            self._with_progress(network.edges),
        )
        write_dynamic_gexf(network, self._streams[0])

    def url_graph(self) -> None:
        """It reads Core's slices itself, because a `Graph` would keep a copy of them on disk."""
        session, level = (
            self._session,
            read_choice(self._request.level, URL_LEVELS, "a level"),
        )
        query = GraphQuery(filter=self._filter(), level=level)
        part = session.core.getURLGraph(session.name, query, session.wave)
        self.report.rows, self.report.edges = part.node_count, part.edge_count
        self.report.counted = counted = part.counted or Counted()

        def advance() -> bool:
            nonlocal part
            if cursor := part.cursor:
                later = replace(query, cursor=cursor)
                part = session.core.getURLGraph(session.name, later, session.wave)
            return bool(cursor)

        def slices() -> Iterator[list[UrlNode]]:
            yield part.urls
            while not part.sources and advance():
                yield part.urls

        def edges() -> Iterator[tuple[list[int], ...]]:
            while True:
                for first in range(0, len(part.sources), EDGES_IN_BATCH):
                    columns = part.sources, part.targets, part.weights
                    yield tuple(column[first : first + EDGES_IN_BATCH] for column in columns)
                if not advance():
                    return

        nodes = (records.url_record(node) for some in slices() for node in some)
        batches = map(records.url_columns, filter(None, slices()))
        network = Network(nodes, batches, edges(), records.URL_ATTRIBUTES, "url")
        self._graph(network, describe_links(counted.links))

    def _in_batches(self, batches: Iterable[T], size: Callable[[T], int]) -> Iterator[T]:
        for batch in batches:
            yield batch
            self._advance(size(batch))

    def _graph(self, network: Network, counted: str) -> None:
        network.nodes = self._with_progress(network.nodes)
        network.batches = self._in_batches(network.batches, lambda nodes: len(nodes["id"]))
        network.edges = self._in_batches(network.edges, lambda edges: len(edges[0]))
        network.description = f'The wave "{self._session.wave}". {counted}'
        load_writer(GRAPH_FORMATS[self._format])(network, *self._streams)

    def warc(self) -> None:
        # It loads warcio and zstd, which the other exports do not need.
        from vortex_client.transfers.warc_export import export_warc

        stream, report = self._streams[0], self.report
        export_warc(self._session, self._filter(), self._format, stream, report, self._on_progress)

    def package(self) -> None:
        # It loads all that the graph and the methods report do.
        from vortex_client.transfers.package_export import export_package

        asked = self._request, self._entity_query(), self._coloring(self._kinds())
        export_package(self._session, *asked, self._streams[0], self.report, self._on_progress)

    def methods(self) -> None:
        # It loads importlib.metadata, which the other exports do not need.
        from vortex_client.transfers import methods_report

        if self._format == "md":
            self._streams[0].write(methods_report.report(self._session).encode())
        else:
            methods_report.write_figure(self._session, self._streams[0], self._format)
