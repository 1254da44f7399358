"""What a writer is given. It streams through, so it need not fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vortex_client.formats.writers.records import Record

EDGES_IN_BATCH = 20_000


@dataclass
class Picked:
    """A column whose values repeat: each row has the value at its position."""

    values: Sequence[Any]
    positions: Sequence[int]

    def __iter__(self) -> Iterator[Any]:
        return map(self.values.__getitem__, self.positions)


@dataclass
class Sheet:
    """A list of things, in two or three forms. A writer reads one of them, once."""

    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    """Flat: a number or a text under each name of the header."""
    records: Iterable[Record]
    """For formats that can hold lists and objects."""
    expected_rows: int = 0
    """If known, so that a format with a limit can refuse at once."""
    batches: Iterable[Sequence[Sequence[Any] | Picked]] | None = None
    """A third form, for a very long table: some rows at a time, as a list for each column."""


Columns = dict[str, Sequence[Any]]
"""Some nodes, as a list for each field. A value is a number, a text, or None if there is none."""


@dataclass
class Network:
    """Its nodes come in two forms. A writer reads one of them, once, and then the edges."""

    nodes: Iterable[Record]
    """For formats that can hold lists and objects."""
    batches: Iterable[Columns]
    """Each node has an `id` and the attributes; and on a map, `x`, `y`, `size` and `color`."""
    edges: Iterable[Sequence[Sequence[int]]]
    """Some at a time, one at least, as three lists or arrays: sources, targets and weights."""
    attributes: dict[str, type]
    label: str
    """The attribute that names a node."""
    is_map: bool = False
    description: str = ""
    """Which wave it is of and what it counts, for formats that have a place to say so."""
