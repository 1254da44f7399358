"""Stores a `UrlTable` from Core: its rows become pages, and its proposals entities.

Core sends each distinct URL of a call once, as a row of the table, and the rest of the call refers
to rows by number. With each row it may send a *proposal*: the entity that the creation rules would
make for that URL.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import EntityStatus, UrlTable
from vortex_jacomytree import stop_entries
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import id_array
from vortex_jacomytree.memory.prefixes import address
from vortex_jacomytree.memory.statuses import status_code
from vortex_jacomytree.proposals import proposals_of
from vortex_jacomytree.stored_words import DISCOVERED, OUT


@dataclass(frozen=True)
class Ingested:
    pages: list[int]
    """The page id of each row."""
    created: dict[int, int]
    """Each new entity, by the rows that revealed it."""


@dataclass(slots=True)
class NewEntity:
    name: str
    status: EntityStatus
    home_page: str
    rule: str


@dataclass(frozen=True)
class Claimed:
    """New entities that have their prefixes, and whose rows have yet to be written."""

    records: dict[int, NewEntity]
    created: dict[int, int]
    """Each one's id, by the row that made it."""
    stopped: list[int]


def ingest(corpus: Corpus, table: UrlTable, iteration: int | None = None) -> Ingested:
    # Entities first, so that new pages get the right owner at once.
    created = apply_proposals(corpus, table, iteration)
    pages = store_pages(corpus, table)
    # A step must not add old pages to the wave, since its undo could not take them out again.
    # The wave shows them for as long as a start page or a manual link names them.
    if not corpus.journal.step:
        corpus.pages.meet(np.delete(id_array(pages), table.derived))
    created |= {row: created[target] for row, target in table.aliases.items() if target in created}
    return Ingested(pages, created)


def store_pages(corpus: Corpus, table: UrlTable) -> list[int]:
    """Find or add the page of each row, with the aliases that exceptions give. Returns their ids.

    A row in `table.derived` is a URL that nobody wrote: an exception made it out of another.
    """
    if len(table.keys) != len(table.urls):
        raise Refused("A table needs as many urls as keys.")
    corpus.bans.check_pages(table.keys)
    pages = corpus.page_table
    first = pages.next_id
    ids = pages.find_or_add(table.keys, table.urls)
    if table.aliases:
        pages.set_renames({ids[row]: ids[target] for row, target in table.aliases.items()})
    unnamed = {ids[row] for row in table.derived}
    if pages.derived and (named := (pages.derived.keys() & ids) - unnamed):
        pages.set_derived(named, False)
        # A derived page borrows the address of one of its aliases, and an undo may end that
        # alias. Now that somebody has written the page's own address, it takes that.
        for url, page in zip(table.urls, ids, strict=True):
            if page in named:
                pages.set_url(page, corpus.wave, url)
    pages.set_derived([page for page in unnamed if page >= first], True)
    return ids


def apply_proposals(
    corpus: Corpus,
    table: UrlTable,
    iteration: int | None = None,
    wanted: Callable[[int], bool] | None = None,
) -> dict[int, int]:
    """Create the proposed entities, and return each one's id by the row that made it."""
    claimed = claim_proposals(corpus, table, wanted)
    store_entities(corpus, claimed, iteration)
    return claimed.created


def claim_proposals(
    corpus: Corpus,
    table: UrlTable,
    wanted: Callable[[int], bool] | None = None,
    are_seeds: bool = False,
) -> Claimed:
    """Give the proposed entities their ids and prefixes. `store_entities` must follow.

    A proposal is dropped if an equal or longer prefix owns its URL already, or if a user deleted
    that prefix. With `wanted`, only the rows that pass it are considered.

    An entity on the stop list starts as OUT, unless a user has asked for it as a seed.
    """
    prefixes = corpus.prefixes
    free = {
        index: proposal
        for index, proposal in enumerate(proposals_of(table))
        if prefixes.holder(proposal) is None
    }
    claimed = Claimed({}, {}, [])
    if not free:
        return claimed
    tombstoned = prefixes.tombstoned(proposal.key for proposal in free.values())
    places = [] if are_seeds else [proposal.key for proposal in free.values()]
    listed, first = stop_entries.covering(corpus.db, places), corpus.next_entity()
    with prefixes.claiming() as claim:
        for row, index in enumerate(table.proposed):
            if index not in free or (wanted and not wanted(row)):
                continue
            one = free[index]
            if prefixes.would_own(one, table.keys[row]) and (one.key, one.page) not in tombstoned:
                del free[index]
                claimed.created[row] = entity = first + len(claimed.records)
                claim(one, entity)
                status = OUT if one.key in listed else DISCOVERED
                if status == OUT:
                    claimed.stopped.append(entity)
                claimed.records[entity] = NewEntity(one.name, status, address(one), one.rule)
    return claimed


def store_entities(corpus: Corpus, claimed: Claimed, iteration: int | None = None) -> None:
    if not (records := claimed.records):
        return
    now = int(time.time())
    corpus.db.insert_many(
        "entities",
        ("id", "name", "status", "home_page", "created_at", "modified_at", "found_in", "rule"),
        (
            (id, one.name, one.status, one.home_page, now, now, iteration, one.rule)
            for id, one in records.items()
        ),
    )
    corpus.status.grow(max(records) + 1)
    corpus.status.set(list(records), [status_code(one.status) for one in records.values()])
    if claimed.stopped:
        stop_entries.mark(corpus.db, claimed.stopped)
    corpus.page_table.regroup()


def note_found_on(
    corpus: Corpus, ingested: Ingested, links: Iterable[tuple[int, list[int]]]
) -> None:
    """Note the page on which each new entity was found, given the rows that pages link to."""
    revealing, found_on = set(ingested.created), dict[int, int]()
    for page, rows in links if revealing else ():
        for row in revealing.intersection(rows):
            found_on.setdefault(ingested.created[row], page)
    corpus.db.executemany("UPDATE entities SET found_on = ?2 WHERE id = ?1", list(found_on.items()))


def ingest_rows(corpus: Corpus, table: UrlTable, rows: set[int], iteration: int | None) -> Ingested:
    """`ingest` for some rows alone. The others get the page id 0."""
    kept = sorted(rows | {table.aliases[row] for row in rows & table.aliases.keys()})
    place = {row: index for index, row in enumerate(kept)}
    part = UrlTable(
        keys=[table.keys[row] for row in kept],
        urls=[table.urls[row] for row in kept],
        proposed=[table.proposed[row] for row in kept],
        proposals=table.proposals,
        proposal_columns=table.proposal_columns,
        aliases={place[row]: place[table.aliases[row]] for row in rows & table.aliases.keys()},
        derived=[place[row] for row in kept if row not in rows],
    )
    ingested = ingest(corpus, part, iteration)
    pages = [ingested.pages[place[row]] if row in place else 0 for row in range(len(table.keys))]
    return Ingested(pages, {kept[row]: entity for row, entity in ingested.created.items()})
