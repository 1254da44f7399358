"""A table as people lay it out: its header found below any title, and its columns by name."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

from vortex_client.formats.cells import as_text, clean_text, fold_name
from vortex_client.formats.readers.delimited import Row
from vortex_client.formats.readers.urls import contains_url, is_only_urls, starts_like_url
from vortex_client.formats.reports import Ambiguous
from vortex_idl.generated.errors import Refused

SAMPLED_ROWS = 200
MAX_COLUMNS = 2000
_JSON = re.compile(r'\s*(?:\[\s*["{\]]|\{\s*["}])')
# A comment, or a line such as `Source: URL`. Above a table, its URL does not start the data.
_PREAMBLE_LINE = re.compile(r"#|[\w ]{1,40}:(\s|$)")
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")


class Table:
    """`header_names` holds the folded column names that mark a row as the header."""

    def __init__(
        self, file: str, rows: Iterable[Row], header_names: Collection[str], sheet: str = ""
    ) -> None:
        self.file, self.sheet = file, sheet
        self._rest: Iterator[Row] = iter(rows)
        head = list(islice((row for row in self._rest if not is_blank(row[1])), SAMPLED_ROWS))
        at = _header_index([cells for _, cells in head], header_names)
        self.header = [] if at is None else [clean_text(cell) for cell in head[at][1]]
        self.sample = head if at is None else head[at + 1 :]
        wider = sum(self._is_wider_than_header(cells) for _, cells in self.sample)
        if len(self.header) == 1 and wider * 2 > len(self.sample):
            self.header = []  # It was a title, above a table with no header.
        width = max([len(self.header), *(len(cells) for _, cells in self.sample)])
        if width > MAX_COLUMNS:
            raise Refused(f"{file} has over {MAX_COLUMNS:,} columns. Remove some.")
        names = self.header + [""] * (width - len(self.header))
        self.columns = [name or f"column {number}" for number, name in enumerate(names, 1)]

    def raw_rows(self) -> Iterator[Row]:
        """The rows below the header, once, with the blank ones still among them."""
        return chain(self.sample, self._rest)

    def rows(self) -> Iterator[Row]:
        """The same without the blank ones, and with a cell for each column."""
        for line, cells in self.raw_rows():
            if not is_blank(cells):
                yield line, cells + [""] * (len(self.columns) - len(cells))

    def overflow_problem(self, cells: list[str]) -> str | None:
        """Why a row's cells cannot be matched with the columns, if so."""
        # In a workbook no cell can shift: one beyond the header is only a remark in the margin.
        if not self.sheet and self._is_wider_than_header(cells):
            return "It has more cells than the header. Quote the cell that holds the separator."
        return None

    def _is_wider_than_header(self, cells: list[str]) -> bool:
        width = len(self.header)
        return 0 < width < len(cells) and any(map(str.strip, cells[width:]))

    def first_filled(self, index: int) -> str:
        """The column's first text, however far down it lies. No row is used up."""
        if filled := self._filled(index):
            return filled[0]
        passed, text = [], ""
        for row in self._rest:
            passed.append(row)
            if text := "".join(row[1][index : index + 1]).strip():
                break
        self._rest = chain(passed, self._rest)
        return text

    def find_column(self, *names: str) -> int | None:
        """The column with the first of these folded names. Of `name` and `NAME`, the latter."""
        for name in names:
            if found := [i for i, title in enumerate(self.header) if fold_name(title) == name]:
                return next((i for i in found if self.header[i].isupper()), found[0])
        return None

    def column(self, given: str | int) -> int:
        """The column that the user means by a name, or by a number from 1."""
        text = clean_text(str(given))
        if text in self.columns and isinstance(given, str):
            return self.columns.index(text)
        if (
            fold_name(text)
            and isinstance(given, str)
            and (found := self.find_column(fold_name(text))) is not None
        ):
            return found
        if re.fullmatch(r"[0-9]{1,5}", text) and 1 <= int(text) <= len(self.columns):
            return int(text) - 1
        raise Refused(f"{self.file} has no column {text!r}. It has: {quoted_list(self.columns)}.")

    def _filled(self, index: int) -> list[str]:
        return [text for _, row in self.sample if index < len(row) and (text := row[index].strip())]

    @cached_property
    def url_columns(self) -> list[int]:
        """Columns mostly of URLs, or failing that, columns with some."""
        shares = [
            sum(map(is_only_urls, cells)) / (len(cells) or 1)
            for cells in map(self._filled, range(len(self.columns)))
        ]
        mostly = [i for i, share in enumerate(shares) if share >= 0.5]
        return mostly or [i for i in range(len(shares)) if any(map(contains_url, self._filled(i)))]

    def prefer_full_urls(self, among: list[int], wanted: int) -> list[int]:
        """Of these columns, those with full URLs, if there are at least `wanted`. Otherwise all.

        A column of names such as `Acrimed.org` looks like one of URLs, and should lose to it.
        """
        explicit = [i for i in among if any(map(starts_like_url, self._filled(i)))]
        return explicit if len(explicit) >= wanted else among


def quoted_list(names: list[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names[:30]) + (", ..." if names[30:] else "")


def is_blank(cells: list[str]) -> bool:
    """Nothing but a Markdown table's rule, a code fence or a comment."""
    rest = cells[1:] if cells and cells[0].startswith(("#", "```")) else cells
    if rest and rest[0][:1].isalnum():
        return False
    return not any(cell.strip().strip("-:\0\x1a\ufeff") for cell in rest)


def _header_index(rows: list[list[str]], header_names: Collection[str]) -> int | None:
    """Which row is the header, if any.

    People put titles and notes above a table, so the header need not be the first row. Each row
    with no URL scores 1 for a filled cell, and 0.9 more for a cell that is one of `header_names`.
    The best score wins. `widest` is the width of the widest row of data seen so far.
    """
    best, score, widest = None, 0.0, 0
    for index, cells in enumerate(rows[:50]):
        filled = [cell.strip() for cell in cells if cell.strip()]
        known_names = sum(fold_name(cell) in header_names for cell in filled if len(cell) < 100)
        # R writes `HOME PAGE` as `HOME.PAGE`, which looks like a host but is a column's name.
        is_dotted_header = known_names > 2 or (
            known_names == len(filled) and not any(map(starts_like_url, filled))
        )
        if is_dotted_header or not any(contains_url(cell) or ":/" in cell for cell in filled):
            # Below a URL, only a wider row of known names can still be the header.
            eligible = not widest or (
                known_names and len(filled) + known_names > widest + 1 and index < 10
            )
            if eligible and len(filled) + 0.9 * known_names > score:
                best, score = index, len(filled) + 0.9 * known_names
        elif not _PREAMBLE_LINE.match(filled[0]):
            widest = max(widest, len(filled))
            if best is not None and score >= max(widest, 2.5):
                break
    return best


def choose_sheet(tables: list[Table], usable: Callable[[Table], object]) -> Table:
    """The one sheet that has what is needed. With none, the first, to say what it lacks."""
    found = [table for table in tables if usable(table)]
    if len(found) > 1:
        names = [table.sheet for table in found]
        message = f"{found[0].file} has data in several sheets: {quoted_list(names)}. Choose one"
        raise Ambiguous(
            f"{message} (--sheet).",
            "sheet",
            names,
            code="several_sheets",
            parts={"file": found[0].file, "sheets": quoted_list(names)},
        )
    return (found or tables)[0]


def read_json(text: str, file: str, suffix: str) -> Any:
    """The value in a JSON or JSON Lines file; None for any other text."""
    if "```" in text:
        text = _FENCE.sub("", text.strip())
    if not _JSON.match(text) and suffix not in (".json", ".jsonl"):
        return None
    decoder, values, end = json.JSONDecoder(), [], 0
    space = re.compile(r"\S")
    try:
        while start := space.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"{file} is not valid JSON: {error.msg} ({where}). Mend it.") from error
    except (RecursionError, ValueError) as error:
        raise Refused(f"{file} is nested too deeply, or holds an endless number.") from error
    return values[0] if len(values) == 1 and suffix != ".jsonl" else values


def record_rows(records: list[dict[str, Any]], file: str) -> Iterator[Row]:
    """JSON objects as a header and rows, numbered from 1."""
    names = list(dict.fromkeys(name for record in records for name in record))
    if len(names) > MAX_COLUMNS:
        raise Refused(f"{file} has over {MAX_COLUMNS:,} different keys. Remove some.")
    yield 0, [as_text(name) for name in names]
    for number, record in enumerate(records, 1):
        yield number, [as_text(record.get(name)) for name in names]
