"""`Corpus`'s imports and exports. Each loads its readers or writers when it is called."""

import os
from collections.abc import Callable
from typing import IO, Any, TypedDict, Unpack

from vortex_client.crawling import Crawling
from vortex_client.files.reports import ExportReport, ImportReport, Problem, SeedList
from vortex_client.filters import Filters, Strings, Tags, check_names
from vortex_client.graphs import Graphs
from vortex_client.links import Links
from vortex_client.reading import Reading

Source = str | os.PathLike[str] | bytes | IO[Any]
"""A path, a file's bytes, or an open file. Pasted text is `io.StringIO(text)`."""
Target = str | os.PathLike[str] | IO[bytes]
Column = str | int | None
"""A column's name in any letter case, or its number from 1."""
OnTransfer = Callable[[int, int], object]
"""Called with how much is done, and the total; 0 when that is unknown."""

_GRAPH_FORMATS = ("gexf", "graphml", "json", "csv")
EXPORT_FORMATS = {
    "entities": ("csv", "tsv", "xlsx", "json", "jsonl"),
    "pages": ("csv", "tsv", "xlsx", "json", "jsonl"),
    "entity-graph": (*_GRAPH_FORMATS, "png", "svg"),
    "url-graph": _GRAPH_FORMATS,
    "methods": ("md",),
}


class FileOptions(TypedDict, total=False):
    """What is absent, or None, is found from the file."""

    sheet: str | None
    encoding: str | None


class SeedOptions(FileOptions, total=False):
    url_column: Column
    name_column: Column
    status_column: Column
    tag_columns: Strings | None
    """Each fills the category of its name. `|` separates a cell's values."""


class LinkOptions(FileOptions, total=False):
    source_column: Column
    target_column: Column
    anchor_column: Column


def read_seeds(source: Source, **options: Unpack[SeedOptions]) -> SeedList:
    """The seeds in a list, a table, prose, HTML, bookmarks or a sitemap. It needs no corpus."""
    from vortex_client.files import seeds
    from vortex_client.files.source import opened

    check_names(options, SeedOptions.__annotations__, "an option")
    with opened(source, options.get("encoding")) as file:
        return seeds.read(file, options)


class Transfers(Reading, Crawling, Links, Graphs):
    def import_seeds(
        self,
        source: Source | SeedList,
        *,
        status: str | None = None,
        tags: Tags | None = None,
        preview: bool = False,
        **options: Unpack[SeedOptions],
    ) -> ImportReport:
        """`add` the seeds of a file, as one step. Refused rows are reported, by line."""
        found = source if isinstance(source, SeedList) else read_seeds(source, **options)
        seeds = self.add(found.seeds, status=status, tags=tags, preview=preview)
        report = ImportReport(notes=list(found.notes), change=seeds.change, seeds=seeds)
        report.problems += found.problems
        for line, result in zip(found.lines, seeds.results, strict=True):
            if result.error:
                report.problems.append(Problem(line, result.input, result.error))
            elif result.known:
                report.unchanged += 1
            else:
                report.added += 1
        report.problems.sort(key=lambda problem: problem.line)
        report.refused = len(report.problems)
        return report

    def import_entities(
        self,
        source: Source,
        *,
        tag_columns: Strings = (),
        preview: bool = False,
        **options: Unpack[FileOptions],
    ) -> ImportReport:
        """An entity export of Vortex or Hyphe, as one step. Known entities are updated."""
        from vortex_client.files.entity_import import import_entities

        check_names(options, FileOptions.__annotations__, "an option")
        return import_entities(self, source, tag_columns, preview, options)

    def import_links(
        self,
        source: Source,
        *,
        preview: bool = False,
        on_problem: Callable[[Problem], object] | None = None,
        on_progress: OnTransfer | None = None,
        **options: Unpack[LinkOptions],
    ) -> ImportReport:
        """Stream a table of source and target URLs, of any length, outside the history.

        The report keeps the first thousand problems; `on_problem` is given them all.
        """
        from vortex_client.files.link_import import import_links

        check_names(options, LinkOptions.__annotations__, "an option")
        return import_links(self, source, preview, on_problem, on_progress, options)

    def export(
        self,
        what: str,
        target: Target,
        *,
        format: str | None = None,
        level: str = "page",
        fold_rest: bool = False,
        with_text: bool = False,
        color_by: str | None = None,
        on_progress: OnTransfer | None = None,
        **filters: Unpack[Filters],
    ) -> ExportReport:
        """Write `entities`, `pages`, `entity-graph`, `url-graph` or `methods` to a file.

        It holds every status but OUT, unless filtered, and appears whole or not at all. The
        format follows the extension. `level` is for the URL graph, and `with_text` for pages.
        `fold_rest` and `color_by` (a category, `status` or `community`) are for the entity graph.
        """
        from vortex_client.files.exports import Request, export

        request = Request(what, format, level, fold_rest, with_text, color_by, filters)
        return export(self, request, target, on_progress)
