"""Reading entity exports: our own and Hyphe's, as tables or as JSON."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from vortex_client.formats.cells import (
    as_text,
    clean_text,
    fold_name,
    join_values,
    split_values,
    unescape_formula,
)
from vortex_client.formats.readers import delimited
from vortex_client.formats.readers.seeds import (
    LRU_NAMES,
    MISSING,
    NAME_NAMES,
    PREFIX_NAMES,
    TAGS_MARK,
    URL_NAMES,
    category_of,
    has_prefixes,
    read_status_cell,
)
from vortex_client.formats.readers.sheets import read_sheets
from vortex_client.formats.readers.source import Input
from vortex_client.formats.readers.tables import (
    Table,
    choose_sheet,
    quoted_list,
    read_json,
    record_rows,
)
from vortex_client.formats.reports import Note, Problem
from vortex_idl.domain.lrus import lru_to_url
from vortex_idl.domain.source_ids import MAX_SOURCE_ID, plain_id
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT, EntityStatus
from vortex_idl.rpc.following import tracked

MAX_ENTITIES = 1_000_000

# Each field, with the folded names of the columns that may hold it.
FIELDS = {
    "id": ("id", "webentityid"),
    "name": NAME_NAMES,
    "status": ("status", "statut"),
    "prefixes": PREFIX_NAMES,
    "lrus": LRU_NAMES,
    "page_prefixes": ("pageprefixes",),
    "home_page": ("homepage",),
    "start_pages": ("startpages",),
    "depth": ("crawldepth",),
    "max_pages": ("crawlmaxpages",),
    "kinds": ("categorykinds",),
}
HEADER_NAMES = {name for names in FIELDS.values() for name in names} | set(URL_NAMES)
# Columns that a corpus works out for itself.
_DERIVED = re.compile(
    r"degree|pages|crawl|indexing|timestamp|date$|technicalinfo|cited|pagerank|^withoutnotes$|^column\d+$"
)
_JOINED = re.compile(r"(?i)[|,;](?=https?://|s:https?\|)")


@dataclass
class EntityRow:
    """What is None was not given, and stays as it is."""

    line: int
    id: int | None
    name: str | None
    status: EntityStatus | None
    prefixes: list[tuple[str, bool]]
    """URLs, each with whether it is a page prefix."""
    home_page: str | None
    start_pages: list[str]
    tags: dict[str, list[str]]
    kinds: dict[str, str]
    limits: tuple[int | None, int | None] | None
    """Its own depth and page cap."""
    source_id: str | None = None
    """Its id as the file spells it, which may be no number."""


@dataclass
class EntityFile:
    rows: list[EntityRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    from_vortex: bool = False
    """Vortex wrote the file, so its text is taken exactly, without the cleaning of typed text."""
    without_notes: bool = False
    """The export left the notes out, so their absence says nothing."""


def open_table(
    file: Input, sheet: str | None, header_names: set[str] = HEADER_NAMES
) -> tuple[Table, bool]:
    """The file's table, and whether it is Vortex's own JSON, which lists every tag."""
    if sheets := read_sheets(file, header_names, sheet, hyperlinks=True):
        exports = list(filter(has_prefixes, sheets))
        return choose_sheet(exports or sheets, lambda table: exports or table.url_columns), False
    text = file.text()
    if re.match(r"\s*<[?!\w]", text):
        raise Refused(
            f"{file.name} is XML or HTML. Import a graph as a network, and add bookmarks and "
            "sitemaps as seeds. Entities come as CSV, XLSX or JSON."
        )
    if (value := read_json(text, file.name, file.suffix)) is None:
        _, rows = delimited.read_rows(io.StringIO(text, newline=""), file.name, is_csv=True)
        return Table(file.name, rows, header_names), False
    if isinstance(value, dict):
        value = value.get("webentities", value.get("nodes", [value]))
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise Refused(f"{file.name} is not a list of entities. Give an export of Vortex or Hyphe.")
    records = [dict(flatten(record)) for record in value] or [{"prefixes": ""}]
    return Table(
        file.name, record_rows(records, file.name), header_names
    ), "page_prefixes" in records[0]


def flatten(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A JSON entity, as the cells of its row in a table."""
    for name, value in record.items():
        if fold_name(name) == "tags" and isinstance(value, dict):
            for category, values in value.items():
                values = values if isinstance(values, list) else [values]
                yield f"{category} (TAGS)", as_text(values)
        elif fold_name(name) == "tags":
            yield from [("tags (TAGS)", as_text(value))] if value else []
        elif isinstance(value, dict):
            yield name, join_values(f"{key}={as_text(kind)}" for key, kind in value.items())
        elif isinstance(value, list) and re.search("prefix|startpages", fold_name(name)):
            yield name, " ".join(map(as_text, value))
        else:
            yield name, as_text(value)


def column_of(table: Table, name: str) -> str | None:
    found = table.find_column(*FIELDS[name])
    return None if found is None else table.columns[found]


def tag_columns(table: Table, chosen: list[str]) -> list[str]:
    marked = [
        name
        for name in table.header
        if TAGS_MARK.search(name) or fold_name(name) in ("tags", "notes")
    ]
    return list(dict.fromkeys(marked + [table.columns[table.column(name)] for name in chosen]))


def unread_columns(table: Table, read: list[str]) -> list[Note]:
    """A note, if the table has other columns than these and those that Vortex knows."""
    unused = [
        name
        for name in table.columns
        if not (name in read or fold_name(name) in HEADER_NAMES or _DERIVED.search(fold_name(name)))
    ]
    text = f"Columns not read: {quoted_list(unused)}. --tag-column keeps one as tags."
    return [Note("unread_columns", text, *unused)] if unused else []


def read_rows(table: Table, tagged: list[str], is_json: bool = False) -> EntityFile:
    positions = {
        name: i for name, names in FIELDS.items() if (i := table.find_column(*names)) is not None
    }
    found = EntityFile(from_vortex="page_prefixes" in positions)
    found.without_notes = table.find_column("withoutnotes") is not None
    categories = {table.column(name): category_of(name) for name in tagged}
    found.notes += unread_columns(table, tagged)

    # `NA` may be a name or a tag. But where it stands for a number or an address, R wrote it.
    typed = [i for name, i in positions.items() if name not in ("name", "kinds")]
    from_r = any(cells[i : i + 1] == [MISSING] for _, cells in table.sample for i in typed)
    found.notes += [f"{MISSING} is read as an empty cell, as R writes it."] if from_r else []

    def clean(cell: str) -> str:
        if from_r and cell == MISSING:
            return ""
        cell = cell if is_json else unescape_formula(cell.strip())
        return unicodedata.normalize("NFC", cell).strip() if found.from_vortex else clean_text(cell)

    for line, cells in tracked("Reading the file", table.rows()):
        if len(found.rows) + len(found.problems) == MAX_ENTITIES:
            raise Refused(f"{table.file} holds over {MAX_ENTITIES:,} entities. Split it.")
        given = {name: clean(cells[i]) for name, i in positions.items()}
        try:
            if reason := table.overflow_problem(cells):
                raise Refused(reason)
            row = entity_row(line, given, str.split if found.from_vortex else split_urls)
            if not row.prefixes and row.id != ROOT:
                raise Refused("It has no prefix.")
        except Refused as error:
            label = given.get("name") or next(filter(None, cells))
            found.problems.append(Problem(line, label, str(error)))
            continue
        for i, category in categories.items():
            row.tags.setdefault(category, []).extend(split_values(clean(cells[i])))
        if row.prefixes:
            found.rows.append(row)
    return found


def entity_row(line: int, given: dict[str, str], split: Callable[[str], list[str]]) -> EntityRow:
    branches = split(given.get("prefixes") or given.get("lrus", ""))
    pages = set(split(given.get("page_prefixes", "")))
    prefixes = []
    for url in branches:
        # One address may stand twice: as a page prefix, and as a branch.
        prefixes.append((url, url in pages))
        pages.discard(url)
    prefixes += [(url, True) for url in sorted(pages)]
    home = given.get("home_page", "")
    limits = _number(given.get("depth", "")), _number(given.get("max_pages", ""))
    id = re.fullmatch(r"([0-9]{1,9})([.,]0+)?", given.get("id", ""))
    kinds = (text.rpartition("=") for text in split_values(given.get("kinds", "")))
    return EntityRow(
        line=line,
        id=int(id[1]) if id else None,
        name=given.get("name") or None,
        status=read_status_cell(given.get("status", "")),
        prefixes=prefixes,
        home_page=None if home.lower() in ("", "null", "none", "na") else home,
        start_pages=split(given.get("start_pages", "")),
        tags={},
        kinds={category: kind for category, _, kind in kinds},
        source_id=plain_id(given.get("id", ""))[:MAX_SOURCE_ID] or None,
        limits=limits if "depth" in given and "max_pages" in given else None,
    )


def _number(text: str) -> int | None:
    if text in ("", MISSING):
        return None
    if not (whole := re.fullmatch(r"([0-9]{1,9})([.,]0{1,2})?", text)):
        raise Refused(f"{text[:40]!r} is no crawl limit. Give a whole number, in digits alone.")
    return int(whole[1])


def split_urls(cell: str) -> list[str]:
    """Hyphe joins them by spaces; other tools, by `|` or commas."""
    found = []
    for word in cell.split():
        for part in _JOINED.split(word.rstrip(",;")):
            if re.match(r"s:https?\|", part):
                found.append(lru_to_url(part))
            else:
                found += [part] if "://" in part else re.split(r"[|,;]", part)
    return [url for url in found if url and url != "null"]
