"""The table of links between pages, which passes through in columns: rows would be too slow."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from vortex_client.connection.session import Session
from vortex_client.formats.writers.content import Picked, Sheet
from vortex_idl.domain.times import iso_time
from vortex_idl.generated.model import GraphQuery, GraphSlice, LinkColumns

LINK_COLUMNS = (
    "source", "target", "source_entity", "target_entity", "anchor", "place", "origin", "nofollow",
    "date",
)  # fmt: skip


def link_sheet(session: Session, query: GraphQuery, on_rows: Callable[[int], object]) -> Sheet:
    """The links as they stand now. `on_rows` is told the size of each batch, once it is written."""

    def ask(cursor: str) -> GraphSlice:
        return session.core.getLinkTable(session.name, replace(query, cursor=cursor), session.wave)

    part = ask("")

    def batches() -> Iterator[Sequence[Sequence[Any] | Picked]]:
        nonlocal part
        # The server reads the next slice while this process writes the last one.
        with ThreadPoolExecutor(1) as thread:
            while True:
                coming = thread.submit(ask, part.cursor) if part.cursor else None
                if part.links and part.links.sources:
                    yield _columns(part.links)
                    on_rows(len(part.links.sources))
                if not coming:
                    return
                part = coming.result()

    rows = (row for columns in batches() for row in zip(*columns, strict=True))
    records = (dict(zip(LINK_COLUMNS, row, strict=True)) for row in rows)
    return Sheet("links", LINK_COLUMNS, rows, records, part.edge_count, batches())


def _columns(links: LinkColumns) -> list[Sequence[Any] | Picked]:
    times = {date: iso_time(date) for date in set(links.dates)}
    return [
        Picked(links.urls, links.sources),
        Picked(links.urls, links.targets),
        Picked(links.entities, links.sources),
        Picked(links.entities, links.targets),
        *(links.anchors, links.places, links.origins, links.nofollow),
        [times[date] for date in links.dates],
    ]
