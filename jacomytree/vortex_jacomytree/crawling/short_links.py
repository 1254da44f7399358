"""The short links that a visit resolves. It may resolve as many as it may fetch pages."""

import sqlite3
from itertools import groupby, islice

from vortex_idl.generated.crawl import Visit
from vortex_idl.generated.jacomytree import Candidate
from vortex_idl.generated.model import Address
from vortex_jacomytree.crawling import visits
from vortex_jacomytree.crawling.queue import Walk, in_walk
from vortex_jacomytree.stored_words import SHORTENER_LOOKUP


def _room(walk: Walk, entity: int, cap: int) -> int:
    query = "SELECT count(*) FROM queue WHERE entity = ? AND role = ?"
    return max(0, cap - int(walk.corpus.db.value(query, entity, SHORTENER_LOOKUP)))


def lookups(
    walk: Walk, rows: list[sqlite3.Row], wanted: set[tuple[int, int]], addresses: dict[int, Address]
) -> list[Candidate]:
    """The short links to resolve next. `wanted` has the entity and the page of each."""
    caps = {row["entity"]: row["max_pages"] for row in rows}
    new = wanted - in_walk(walk.corpus, {entity for entity, _ in wanted})
    ordered = sorted((entity, addresses[page].key, page) for entity, page in new)
    return [
        Candidate(entity=entity, address=addresses[page], depth=0, role=SHORTENER_LOOKUP)
        for entity, group in groupby(ordered, lambda lookup: lookup[0])
        for _, _, page in islice(group, _room(walk, entity, caps[entity]))
    ]


def count_unresolved(walk: Walk, visit: Visit) -> None:
    """Add to a visit's tally the short links for which it had no room."""
    corpus, entity, pages = walk.corpus, visit.entity.id, walk.corpus.pages
    if not visit.tally or _room(walk, entity, visit.max_pages):
        return
    queued = {page for _, page in in_walk(corpus, {entity})}
    names = [name for page in queued for name in pages.with_aliases(page)]
    packed = corpus.links.crawled_targets(corpus.wave, names)
    if not walk.options_of(entity).full.count_nofollow:
        packed = packed[(packed & 1) == 0]
    # One that any other visit has resolved is an alias by now.
    ends = set(pages.canonical.values[packed >> 1].tolist()) - queued
    owner = corpus.page_table.owner.values
    if left := sum(visits.is_wanted(corpus, owner[page]) for page in walk.short_links_among(ends)):
        visit.tally.omitted["short_links"] = visit.tally.omitted.get("short_links", 0) + left
