"""Tables as CSV and TSV, and a graph as two CSV files."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from vortex_client.formats.cells import escape_formula
from vortex_client.formats.writers.content import Network, Picked, Sheet
from vortex_client.formats.writers.output import filled, filled_with_numbers, text_stream
from vortex_client.formats.writers.records import GRAPH_MEASURES


def write_csv(sheet: Sheet, stream: IO[bytes]) -> None:
    _write_sheet(sheet, stream, ",")


def write_tsv(sheet: Sheet, stream: IO[bytes]) -> None:
    _write_sheet(sheet, stream, "\t")


def _write_sheet(sheet: Sheet, stream: IO[bytes], separator: str) -> None:
    if sheet.batches is None:
        return _write_rows(stream, sheet.header, sheet.rows, separator)
    _write_rows(stream, sheet.header, (), separator)
    with text_stream(stream) as text:
        for columns in sheet.batches:
            rows = zip(*_spelled_columns(columns), strict=True)
            text.write("\r\n".join(map(separator.join, rows)))
            text.write("\r\n")


def _spelled_columns(columns: Iterable[Sequence[Any] | Picked]) -> Iterator[Iterable[str]]:
    """Columns may pick from the same list, which is then spelled once for all."""
    shared: dict[int, list[str]] = {}
    for column in columns:
        if not isinstance(column, Picked):
            yield _spelled(column)
            continue
        if id(column.values) not in shared:
            shared[id(column.values)] = list(_spelled(column.values))
        yield Picked(shared[id(column.values)], column.positions)


def _spelled(column: Sequence[Any]) -> Iterable[str]:
    """The cells as `_write_rows` spells them. Values repeat, so each is worked out only once."""
    spellings: dict[Any, str] = dict.fromkeys(column, "")
    for value in spellings:
        if isinstance(value, str):
            # No formula starts with a letter or a digit, and to look for one takes long.
            safe = value if value[:1].isalnum() else escape_formula(value)
            spellings[value] = '"' + safe.replace('"', '""') + '"'
        elif value is None or isinstance(value, bool):
            spellings[value] = f'"{_csv_cell(value) or ""}"'
        else:
            spellings[value] = str(value)
    if len(spellings) == 1:
        return [*spellings.values()] * len(column)
    return (
        spellings.values() if len(spellings) == len(column) else map(spellings.__getitem__, column)
    )


def write_graph(network: Network, nodes: IO[bytes], edges: IO[bytes]) -> None:
    names = [*network.attributes, *(("x", "y", "size", "color") if network.is_map else ())]
    names.sort(key=GRAPH_MEASURES.__contains__)  # Last, so that older columns keep their places.
    _write_rows(nodes, ["id", "label", *names], ())
    with text_stream(nodes) as text:
        for batch in network.batches:
            columns = [list(_spelled(batch[name])) for name in ("id", network.label, *names)]
            text.write(filled(",".join(["%s"] * len(columns)) + "\r\n", columns))
    with text_stream(edges) as text:
        text.write("source,target,weight\r\n")
        text.writelines(filled_with_numbers("%d,%d,%d\r\n", some) for some in network.edges)


def _write_rows(
    stream: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ","
) -> None:
    # All text is quoted, so that no other separator can cut a formula out of it.
    with text_stream(stream) as text:
        writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(escape_formula, header))
        writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return escape_formula(value) if isinstance(value, str) else value
