"""Reading `EntityColumns`, the form in which the nodes of an entity graph travel.

A block of `records` is a JSON array of five things:

    {"id": [7, 8], "name": ["Oak", "Elm"], ...}      a list for each field in `STORED`
    [[7, "h:org|h:oak|", 0, "https://oak.org/", 0]]  prefixes: entity, key, page, url and host
    [[7, "camp", "for"]]                             tags: entity, category and value
    [[8, "a41f"]]                                    ids from files; an entity's last one counts
    [[7, 2, {"code": "complete", ...}]]              last visits: entity, iteration and verdict

A block of `start_pages` holds a pair for each entity: its addresses, and whether they were chosen.
"""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vortex_idl.domain.documents import zstd
from vortex_idl.generated.model import Entity, EntityColumns, OutcomeCount, Prefix, Verdict

STORED = (
    "id", "name", "status", "home_page", "created_at", "modified_at", "found_in_iteration",
    "found_on", "rule", "depth", "max_pages", "render",
)  # fmt: skip
# A block that was asked for as `brief` may have only these, and no ids from files or visits.
BRIEF = ("id", "name", "status", "home_page")
COUNTS = ("pages", "crawled_pages", "cited", "indegree", "outdegree")


def compressed(text: str) -> bytes:
    return zstd.compress(text.encode(), 1)


def content(block: bytes) -> Any:
    return json.loads(zstd.decompress(block))


def numbers(packed: bytes | None, kind: str = "i") -> tuple[Any, ...]:
    """`kind` is a format character of the module `struct`."""
    packed = packed or b""
    return struct.unpack(f"<{len(packed) // struct.calcsize(f'<{kind}')}{kind}", packed)


@dataclass(frozen=True)
class EntityBlock:
    """Some entities, with no object for each. The lists are as in this module's description."""

    fields: dict[str, Sequence[Any]]
    """Those in `STORED` and `COUNTS`, and `pagerank`."""
    prefixes: list[list[Any]]
    tags: list[list[Any]]
    source_ids: list[list[Any]]
    visits: list[list[Any]]
    start_pages: bytes | None

    def entities(self) -> list[Entity]:
        """New objects each time, so that a caller may change them."""
        rows = zip(*(self.fields[name] for name in (*STORED, *COUNTS, "pagerank")), strict=True)
        made = {row[0]: _entity(*row) for row in rows}
        for id, key, page, url, host in self.prefixes:
            made[id].prefixes.append(Prefix(key=key, page=bool(page), url=url, host=bool(host)))
        for id, category, value in self.tags:
            made[id].tags.setdefault(category, []).append(value)
        for id, source_id in self.source_ids:
            made[id].source_id = source_id
        for id, iteration, verdict in self.visits:
            made[id].iteration, made[id].verdict = iteration, verdict and _verdict(verdict)
        if self.start_pages:
            for entity, row in zip(made.values(), content(self.start_pages), strict=True):
                entity.start_pages, entity.start_pages_chosen = row
        return list(made.values())


def _entity(*row: Any) -> Entity:
    # Spelled out, as keywords from a dictionary take three times as long.
    return Entity(
        id=row[0], name=row[1], status=row[2], home_page=row[3], created_at=row[4],
        modified_at=row[5], found_in_iteration=row[6], found_on=row[7], rule=row[8], depth=row[9],
        max_pages=row[10], render=row[11], pages=row[12], crawled_pages=row[13], cited=row[14],
        indegree=row[15], outdegree=row[16], pagerank=row[17],
    )  # fmt: skip


def _verdict(fields: dict[str, Any]) -> Verdict:
    verdict = Verdict(**fields)
    verdict.counts = [OutcomeCount(**count) for count in fields["counts"]]
    verdict.cause = fields["cause"] and OutcomeCount(**fields["cause"])
    return verdict


def masked(block: bytes, hides: Callable[[str], bool], status: str | None = None) -> bytes:
    """A block of `records` less the tags of some categories. Given a `status`, all have it."""
    fields, prefixes, tags, *rest = content(block)
    if status:
        fields["status"] = [status] * len(fields["id"])
    shown = [row for row in tags if not hides(row[1])]
    return compressed(json.dumps([fields, prefixes, shown, *rest]))


def blocks(columns: EntityColumns) -> Iterator[EntityBlock]:
    figures = {name: numbers(getattr(columns, name)) for name in COUNTS}
    figures["pagerank"] = numbers(columns.pagerank, "d")
    end = 0
    for number, packed in enumerate(columns.records):
        fields, prefixes, tags, source_ids, visits = content(packed)
        start, end = end, end + len(fields["id"])
        fields |= {name: values[start:end] for name, values in figures.items()}
        start_pages = columns.start_pages[number] if columns.start_pages else None
        yield EntityBlock(fields, prefixes, tags, source_ids, visits, start_pages)
