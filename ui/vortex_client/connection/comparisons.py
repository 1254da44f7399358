"""What changed between two waves, as Core lists it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from vortex_client.connection.listing import Listing, Slice
from vortex_client.connection.session import Session
from vortex_idl.generated.model import Counted, EntityRef
from vortex_idl.generated.waves import (
    LINK_CHANGES,
    DiffQuery,
    LinkChange,
    TextChange,
    VerdictChange,
)

# A screen needs only the first slice. Each slice repeats the entities that it names, and that costs
# more than its links do, so the others are large.
FIRST_SLICE, LATER_SLICES = 2000, 1_000_000


class EdgeChange(NamedTuple):
    """An entity link in two waves."""

    source: EntityRef
    target: EntityRef
    before: int
    after: int
    """Its weight in each wave: 0 where it was not seen."""
    change: LinkChange
    """`gained`, `lost`, `unknown` or `kept`."""
    reason: str
    """For `unknown`, why it cannot be called gained or lost. Otherwise empty."""


# It does what `EdgeChange._make` does, without a call to Python code for each row.
_edge_change = partial(tuple.__new__, EdgeChange)


class Diff(Listing[EdgeChange]):
    """The gained links, then the lost, the unknown and the kept, each from the heaviest down.

    `counts` has the number of each kind, even of those that were not asked for. `counted` says
    what the weights count.
    """

    def __init__(self, session: Session, query: DiffQuery) -> None:
        query = replace(query, limit=FIRST_SLICE)
        first = session.core.diffWELinks(session.name, query)
        self.counts = {change: first.counts.get(change, 0) for change in LINK_CHANGES}
        self.counted = first.counted or Counted()
        asked = LINK_CHANGES if query.changes is None else query.changes
        total = sum(count for change, count in self.counts.items() if change in asked)

        def fetch(cursor: str) -> Slice[EdgeChange]:
            part = first
            if cursor:
                onward = replace(query, cursor=cursor, limit=LATER_SLICES)
                part = session.core.diffWELinks(session.name, onward)
            entities = {entity.id: entity for entity in part.entities}
            sources = map(entities.__getitem__, part.sources)
            targets = map(entities.__getitem__, part.targets)
            columns = (sources, targets, part.before, part.after, part.changes, part.reasons)
            # A million rows kept in a list would cost more in garbage collection than to make.
            rows = map(_edge_change, zip(*columns, strict=True))
            return Slice(rows if cursor else list(rows), part.cursor, total)

        super().__init__(fetch, ("source", "target", "before", "after", "change", "reason"))


def verdict_changes(session: Session, query: DiffQuery) -> Listing[VerdictChange]:
    def fetch(cursor: str) -> Slice[VerdictChange]:
        found = session.core.diffVerdicts(session.name, replace(query, cursor=cursor))
        return Slice(found.entities, found.cursor, found.total)

    return Listing(fetch, ("entity", "before", "after"))


def text_changes(session: Session, query: DiffQuery) -> Listing[TextChange]:
    def fetch(cursor: str) -> Slice[TextChange]:
        found = session.core.diffTexts(session.name, replace(query, cursor=cursor))
        return Slice(found.pages, found.cursor, found.total)

    return Listing(fetch, ("url", "title", "entity"))
