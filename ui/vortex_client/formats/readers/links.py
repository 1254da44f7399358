"""Reading a table of links, of any length, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from vortex_client.formats.cells import clean_text, fold_name, unescape_formula
from vortex_client.formats.options import Column, EndOptions, LinkOptions
from vortex_client.formats.readers import delimited
from vortex_client.formats.readers.graph_content import WEIGHT_NAMES
from vortex_client.formats.readers.sheets import read_sheets
from vortex_client.formats.readers.source import Input
from vortex_client.formats.readers.tables import Table, choose_sheet, is_blank, quoted_list
from vortex_client.formats.reports import Ambiguous, Note, Problem
from vortex_idl.generated.errors import Refused

BATCH_CHARACTERS = 32_000_000
# Each URL may be a new page and a new entity, which cost far more to store than a link.
BATCH_URLS = 20_000
CHUNK_ROWS = 500

_SOURCES = ("source", "from", "src", "origin", "origine", "citing", "referringpage", "referrer")
_TARGETS = ("target", "to", "dst", "dest", "destination", "cited", "cible")
_ANCHORS = ("anchor", "anchortext", "linktext", "ancre")


def _spellings(names: tuple[str, ...]) -> list[str]:
    forms = ("{}url", "url{}", "{}page", "{}")
    return [form.format(name) for form in forms for name in names]


SOURCE_NAMES, TARGET_NAMES = _spellings(_SOURCES), _spellings(_TARGETS)
_HEADER_NAMES = {*SOURCE_NAMES, *TARGET_NAMES, *_ANCHORS}


class _Columns(NamedTuple):
    source: int
    target: int
    anchor: int | None


@dataclass
class LinkBatch:
    lines: list[int] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_links(
    file: Input, options: LinkOptions, batch_size: int, notes: list[str]
) -> Iterator[LinkBatch]:
    """`notes` gains a line if the encoding or the columns had to be guessed."""
    table = _open_table(file, options)
    notes += file.notes
    columns = find_columns(table, options, notes, options.get("anchor_column"))
    if (weight := table.find_column(*WEIGHT_NAMES)) is not None and weight not in columns:
        text = (
            f"The column {table.columns[weight]!r} is not read: a link between two pages counts "
            "once. `vortex import network` keeps it, as the weight of a link between entities."
        )
        notes.append(Note("unread_weights", text, table.columns[weight]))
    return _batches(table, columns, batch_size)


def _open_table(file: Input, options: LinkOptions) -> Table:
    header_names = _HEADER_NAMES | {
        fold_name(name) for name in options.values() if isinstance(name, str)
    }
    if sheets := read_sheets(file, header_names, options.get("sheet")):
        return choose_sheet(sheets, lambda table: table.url_columns[1:])
    if file.suffix in (".json", ".jsonl", ".gexf", ".graphml"):
        raise Refused(
            f"{file.name} is not a table. Give links as CSV, TSV or XLSX. "
            "`vortex import network` reads a graph.",
            code="network_file",
            parts={"file": file.name},
        )
    separators = delimited.SEPARATORS + " "
    _, rows = delimited.read_rows(file.lines(), file.name, True, separators)
    return Table(file.name, rows, header_names)


def find_columns(
    table: Table, options: EndOptions, notes: list[str], anchor_column: Column = None
) -> _Columns:
    def find(given: str | int | None, names: list[str]) -> int | None:
        return table.column(given) if given else table.find_column(*names)

    source = find(options.get("source_column"), SOURCE_NAMES)
    target = find(options.get("target_column"), TARGET_NAMES)
    anchor = find(anchor_column, list(_ANCHORS))
    if source is None or target is None:
        wanted = [source, target].count(None)
        candidates = [i for i in table.url_columns if i not in (source, target, anchor)]
        candidates = table.prefer_full_urls(candidates, wanted)
        advice = "Name them (--source-column, --target-column)."
        if len(candidates) < wanted:
            raise Refused(
                f"{table.file} needs a column of source URLs and one of target URLs. "
                f"It has: {quoted_list(table.columns) or 'no column'}."
            )
        if len(candidates) > wanted:
            names = [table.columns[i] for i in candidates]
            message = (
                f"{table.file} has several columns that may be a link's ends: {quoted_list(names)}"
            )
            option = "source_column" if source is None else "target_column"
            raise Ambiguous(
                f"{message}. {advice}",
                option,
                names,
                code="several_link_columns",
                parts={"file": table.file},
            )
        source = candidates.pop(0) if source is None else source
        target = candidates.pop(0) if target is None else target
        notes.append(f"Links go from {table.columns[source]!r} to {table.columns[target]!r}.")
    if source == target:
        raise Refused(f"{table.columns[source]!r} cannot be both the source and the target.")
    if table.sample and not {source, target} & set(table.url_columns):
        raise Refused(
            f"{table.file} has no URL in {table.columns[source]!r} or {table.columns[target]!r}. "
            "Links need the addresses of pages, not the ids of nodes. "
            "`vortex import network` reads those.",
            code="network_file",
            parts={"file": table.file},
        )
    return _Columns(source, target, anchor)


def _batches(table: Table, columns: _Columns, batch_size: int) -> Iterator[LinkBatch]:
    rows = table.raw_rows()
    source, target, anchor = columns
    shortest = max(source, target, anchor or 0) + 1
    longest = len(table.header) or len(table.columns)
    batch, size, urls = LinkBatch(), 0, set[str]()
    while chunk := list(islice(rows, CHUNK_ROWS)):
        # Checking rows one by one is slow, and a file may have millions. Nearly every chunk has
        # only full rows of ASCII URLs, which need no cleaning, so it is copied column by column.
        regular = [cells for _, cells in chunk if shortest <= len(cells) <= longest]
        sources, targets = [c[source] for c in regular], [c[target] for c in regular]
        text = "".join(sources) + "".join(targets)
        if len(regular) == len(chunk) and text.isascii() and all(sources) and all(targets):
            batch.lines += [line for line, _ in chunk]
            batch.sources += sources
            batch.targets += targets
            if anchor is not None:
                batch.anchors += [_anchor(cells[anchor]) for cells in regular]
        else:
            for line, cells in chunk:
                _add_checked_row(batch, table, columns, line, cells)
        size += len(text) + (0 if anchor is None else sum(map(len, batch.anchors[-CHUNK_ROWS:])))
        urls.update(batch.sources[-CHUNK_ROWS:], batch.targets[-CHUNK_ROWS:])
        rows_read = len(batch.lines) + len(batch.problems)
        if rows_read >= batch_size or size >= BATCH_CHARACTERS or len(urls) >= BATCH_URLS:
            yield batch
            batch, size, urls = LinkBatch(), 0, set()
    if batch.lines or batch.problems:
        yield batch


def _anchor(cell: str) -> str:
    return cell and clean_text(unescape_formula(cell))


def _add_checked_row(
    batch: LinkBatch, table: Table, columns: _Columns, line: int, cells: list[str]
) -> None:
    if is_blank(cells):
        return
    cells = cells + [""] * (len(table.columns) - len(cells))
    source, target = clean_text(cells[columns.source]), clean_text(cells[columns.target])
    reason = table.overflow_problem(cells)
    if not (source and target):
        reason = "A link needs both a source and a target."
    elif "\ufffd" in source + target:
        reason = "It is in another encoding than the file's start. Name the encoding."
    if reason:
        batch.problems.append(Problem(line, source or target, reason))
        return
    batch.lines.append(line)
    batch.sources.append(source)
    batch.targets.append(target)
    if columns.anchor is not None:
        batch.anchors.append(_anchor(cells[columns.anchor]))
