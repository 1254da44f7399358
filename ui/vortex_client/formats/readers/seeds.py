"""Seeds from whatever holds URLs: a table, a list, notes, prose, markup, references or JSON."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from vortex_client.arguments import read_status, string_list
from vortex_client.formats.cells import (
    as_text,
    clean_text,
    fold_name,
    split_values,
    unescape_formula,
)
from vortex_client.formats.options import SeedOptions
from vortex_client.formats.readers import delimited, notes
from vortex_client.formats.readers.delimited import Row
from vortex_client.formats.readers.references import REFERENCE_HEADER, read_references
from vortex_client.formats.readers.sheets import read_sheets
from vortex_client.formats.readers.source import Input
from vortex_client.formats.readers.tables import (
    Table,
    choose_sheet,
    quoted_list,
    read_json,
    record_rows,
)
from vortex_client.formats.readers.urls import find_urls, is_only_urls, is_url
from vortex_client.formats.reports import Ambiguous, Note, Problem, SeedList
from vortex_idl.generated.core import Seed
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import FREE_TAGS, NOTES, EntityStatus, is_entity_status
from vortex_idl.rpc.following import tracked

MAX_SEEDS = 1_000_000
SHOWN_ROWS = 10
# What R writes in an empty cell.
MISSING = "NA"
# The URL column is found by what it holds. These names only help to find the header, and to
# choose between several columns of URLs.
URL_NAMES = (
    "url", "urls", "seed", "seeds", "homepage", "website", "websites", "siteweb", "site", "sites",
    "link", "links", "lien", "domain", "domains", "address", "adresse", "href", "uri",
)  # fmt: skip
NAME_NAMES = ("name", "nom", "nombre", "label", "title", "titre")
PREFIX_NAMES = ("prefixesasurl", "prefixes", "prefix")
LRU_NAMES = ("prefixesaslru",)
# R turns `topic (TAGS)` into `topic..TAGS.`
TAGS_MARK = re.compile(r"(?i)(?<=.)(?:[(（]TAGS[)）]|\.\.TAGS\.)$")
_HEADER_NAMES = {*URL_NAMES, *NAME_NAMES, "status"}
_MARKUP = re.compile(r"\s*(?:```\w*\s*)?<(?:[!?]|[A-Za-z][\w-]*(?::\w+)?(?:\s|/?>))")
_ANCHOR = re.compile(r"(?i)<a\s[^<>]*href")
_COLUMN_OPTIONS = ("url_column", "name_column", "status_column", "tag_columns")


def read(file: Input, options: SeedOptions) -> SeedList:
    found = SeedList(file.name, notes=file.notes)
    chosen = [options.get("url_column"), options.get("name_column")]
    header_names = _HEADER_NAMES | {fold_name(name) for name in chosen if isinstance(name, str)}
    if sheets := read_sheets(file, header_names, options.get("sheet"), hyperlinks=True):
        from_table(found, choose_sheet(sheets, lambda table: table.url_columns), options)
    else:
        _from_text(found, file.text(), file.suffix, header_names, options)
    if not found.seeds and not found.problems:
        raise Refused(f"{file.name} holds no URL. Give a list, a table, bookmarks or a sitemap.")
    return found


def _from_text(
    found: SeedList, text: str, suffix: str, header_names: set[str], options: SeedOptions
) -> None:
    if _MARKUP.match(text):
        return _from_markup(found, text, options)
    if (references := read_references(text, found.file)) is not None:
        return _from_records(found, [(0, REFERENCE_HEADER), *references], options)
    if (value := read_json(text, found.file, suffix)) is not None:
        _check_count(found, len(value) if isinstance(value, list) else 0)
        rows = record_rows(list(_records(value)), found.file)
        return from_table(found, Table(found.file, rows, header_names), options)
    is_csv = suffix in (".csv", ".tsv")

    def read_rows() -> tuple[str | None, Iterator[Row]]:
        return delimited.read_rows(io.StringIO(text, newline=""), found.file, is_csv)

    if max(text.count("\n"), text.count("\r")) >= MAX_SEEDS:
        # Counting is ten times quicker than reading the seeds until there are too many.
        _check_count(found, sum("." in "".join(cells) for _, cells in read_rows()[1]))
    separator, rows = read_rows()
    table = Table(found.file, rows, header_names) if separator else None
    if table and (is_csv or _looks_like_table(table)):
        return from_table(found, table, options)
    chosen = [given for name in _COLUMN_OPTIONS if (given := options.get(name))]
    has_names = table is not None and table.find_column("name") is not None
    # Notes have the columns `url` and `name`. To choose any other says that it is a table.
    if not chosen or (all(one in ("url", "name") for one in chosen) and not has_names):
        if _ANCHOR.search(text) and not is_csv:
            return _from_markup(found, text, options)
        lines = notes.lines_below_header(text, header_names)
        if notes.are_notes(lines):
            return _from_notes(found, lines, options)
        if not (is_csv or chosen):
            return _from_lines(found, lines)
    from_table(found, table or Table(found.file, rows, header_names), options)


def _looks_like_table(table: Table) -> bool:
    """A table, and not sentences with commas or several URLs to a line."""
    fitting = sum(len(cells) == len(table.header) for _, cells in table.sample)
    if table.find_column("url") is not None and fitting * 2 > len(table.sample):
        return True
    with_urls = [
        {i for i, cell in enumerate(cells) if find_urls(cell.strip())} for _, cells in table.sample
    ]
    whole = [cells for _, cells in table.sample if any(map(is_only_urls, cells))]
    if table.header and all(len(cells) <= len(table.header) for cells in whole):
        return len(whole) * 2 > sum(map(bool, with_urls))
    return len(whole) * 2 > len(table.sample) and len(set().union(*with_urls)) == 1


def _records(value: Any) -> Iterator[dict[str, Any]]:
    """A list's objects or strings; in a browser's tree of bookmarks, those with a URL."""
    stack = [(value, True)]
    while stack:
        item, top = stack.pop()
        if isinstance(item, list):
            stack += [(child, top) for child in reversed(item)]
        elif isinstance(item, str) and (top or is_url(item)):
            yield {"url": item}
        elif isinstance(item, dict):
            if (top and item is not value) or any(fold_name(key) in URL_NAMES[:5] for key in item):
                yield item
            elif is_url(as_text(item.get("uri"))):
                yield {"url": item["uri"], "title": item.get("title")}
            else:
                children = [child for child in item.values() if isinstance(child, list | dict)]
                stack += [(child, False) for child in reversed(children)]


def _from_markup(found: SeedList, text: str, options: SeedOptions) -> None:
    # It loads lxml, which lists and tables do not need.
    from vortex_client.formats.readers.markup import read_markup

    links, remarks = read_markup(text, found.file)
    found.notes += remarks
    rows: list[Row] = [(0, ["url", "title", "folder", "tags"])]
    rows += [(link.line, [link.url, link.title, link.folder, link.tags]) for link in links]
    _from_records(found, rows, options)


def _from_records(found: SeedList, rows: list[Row], options: SeedOptions) -> None:
    """Rows that a reader has made, below a header whose first column is `url`."""
    options = options | {"url_column": options.get("url_column") or "url"}
    from_table(found, Table(found.file, rows, _HEADER_NAMES), options, whole=True)


def _from_notes(found: SeedList, lines: list[notes.Line], options: SeedOptions) -> None:
    rows: list[Row] = [(0, ["url", "name"])]
    rows += [(line.number, [url, notes.name_in(line)]) for line in lines for url in line.urls]
    _from_records(found, rows, options)
    found.problems += [
        Problem(line.number, line.text, "It holds no web address.")
        for line in lines
        if not line.urls
    ]


def _from_lines(found: SeedList, lines: list[notes.Line]) -> None:
    # In a list, a line with no URL is a mistake to report. In prose, it is only prose.
    with_urls = [line.text for line in lines if line.urls and not line.is_bare]
    is_list = sum(map(is_only_urls, with_urls)) * 2 >= len(with_urls)
    passed = []
    for number, text, urls, is_bare in tracked("Reading the file", lines):
        if is_list or not is_bare:
            for url in [text] if is_bare else urls:
                _add(found, number, Seed(url=url))
        elif urls or ":/" in text:
            reason = "In a sentence, an address must start with http://, https:// or www."
            found.problems.append(Problem(number, text, reason))
        else:
            passed.append(number)
    if passed:
        shown = ", ".join(map(str, passed[:20])) + (", ..." if passed[20:] else "")
        found.notes.append(f"Lines of prose that hold no address: {len(passed):,} ({shown}).")


def _check_count(found: SeedList, count: int) -> None:
    if count > MAX_SEEDS:
        raise Refused(f"{found.file} holds over {MAX_SEEDS:,} seeds. Split it.")


def _add(found: SeedList, line: int, seed: Seed) -> None:
    _check_count(found, len(found.seeds) + 1)
    found.seeds.append(seed)
    found.lines.append(line)


def _url_column(table: Table) -> int:
    # In a bibliography, hundreds of books may come before the first web page.
    if (named := table.find_column("url")) is not None and is_url(table.first_filled(named)):
        return named
    columns = table.url_columns or ([0] if len(table.columns) == 1 else [])
    find_column = [i for name in URL_NAMES if (i := table.find_column(name)) is not None]
    if not columns:
        if find_column:
            return find_column[0]
        raise Refused(f"{table.file} has no column of URLs. It has: {quoted_list(table.columns)}.")
    if preferred := [i for i in find_column if i in columns]:
        return preferred[0]
    columns = [i for i in columns if i != table.find_column(*NAME_NAMES)] or columns
    if len(columns := table.prefer_full_urls(columns, 1)) > 1:
        names = [table.columns[i] for i in columns]
        message = f"{table.file} has URLs in several columns: {quoted_list(names)}. Choose one"
        raise Ambiguous(
            f"{message} (--url-column).",
            "url_column",
            names,
            code="several_url_columns",
            parts={"file": table.file},
        )
    return columns[0]


def has_prefixes(table: Table) -> bool:
    return table.find_column(*PREFIX_NAMES, *LRU_NAMES) is not None


def category_of(column: str) -> str:
    """The category that a column fills. Hyphe keeps notes under FREETAGS."""
    name = TAGS_MARK.sub("", unescape_formula(column)).strip()
    if name.lower() == "freetags":
        return NOTES
    return column.lower() if column.lower() in (NOTES, FREE_TAGS) else name


def read_status_cell(cell: str) -> EntityStatus | None:
    word = "" if cell == MISSING else fold_name(cell).upper()
    return word if is_entity_status(word) else read_status(cell[:60]) if word else None


@lru_cache(maxsize=1000)
def _tag_values(cell: str) -> tuple[str, ...]:
    """Most columns of tags repeat a few cells."""
    return tuple(split_values(clean_text(unescape_formula(cell))))


def from_table(found: SeedList, table: Table, options: SeedOptions, whole: bool = False) -> None:
    """Add a table's seeds to `found`. With `whole`, a cell is one URL, and is never split."""
    if not table.sample:
        return

    def column(given: str | int | None) -> int | None:
        return None if given in (None, "") else table.column(given or 0)

    if has_prefixes(table):
        advice = (
            f"{table.file} is an export of entities. As seeds, it loses its prefixes, and the "
            "names, statuses and tags of columns that you do not name. "
            "`vortex import entities` keeps them all."
        )
        found.notes.append(Note("entity_export", advice))
    url = column(options.get("url_column"))
    if url is None:
        url = _url_column(table)
        if others := [
            table.columns[i] for i in table.prefer_full_urls(table.url_columns, 1) if i != url
        ]:
            found.notes.append(f"URLs come from {table.columns[url]!r}, not {quoted_list(others)}.")
        elif table.header and fold_name(table.columns[url]) not in URL_NAMES:
            # With no known name, the header could also be a first row that is wrong.
            found.notes.append(f"URLs come from the column headed {table.columns[url]!r}.")
    name, status = column(options.get("name_column")), column(options.get("status_column"))
    tagged = map(table.column, string_list(options.get("tag_columns") or ()))
    categories = {i: category_of(table.columns[i]) for i in tagged}
    found.columns, found.url_column = table.columns, table.columns[url]
    for line, cells in tracked("Reading the file", table.rows()):
        if len(found.sample) < SHOWN_ROWS:
            found.sample.append(cells[: len(table.columns)])
        if len(found.problems) > MAX_SEEDS:
            raise Refused(f"{found.file} has over {MAX_SEEDS:,} rows. Split it.")
        text = clean_text(cells[url])
        try:
            if reason := table.overflow_problem(cells):
                raise Refused(reason)
            if not text:
                raise Refused(f"It has nothing in {table.columns[url]!r}.")
            chosen = None if status is None else read_status_cell(cells[status])
        except Refused as error:
            found.problems.append(Problem(line, text or next(filter(None, cells)), str(error)))
            continue
        title = None if name is None else clean_text(unescape_formula(cells[name])) or None
        tags = {
            category: list(values)
            for i, category in categories.items()
            if (values := _tag_values(cells[i]))
        }
        for address in [text] if whole else find_urls(text) or [text]:
            _add(found, line, Seed(url=address, name=title, status=chosen, tags=tags))
