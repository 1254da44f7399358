"""Lets a new wave, or a visit that an edit restarts, begin at the same pages as before.

An entity with no chosen start pages is crawled from its most cited ones. A new wave has no links
yet, so that would leave the home page alone. The two waves would then read different parts of the
site, and could not be compared.
"""

import json
import sqlite3
from collections.abc import Collection

from vortex_idl.generated.crawl import Iteration
from vortex_idl.generated.jacomytree import Candidate
from vortex_idl.generated.model import Address
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.visits import UNFINISHED
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import parse_ints
from vortex_jacomytree.queries import start_pages
from vortex_jacomytree.stored_words import CRAWL, START_PAGE
from vortex_jacomytree.wave_views import WaveView


def note(corpus: Corpus, admitted: list[Candidate], pages: list[int]) -> None:
    """Record the start pages among those that visits have just taken up."""
    opened: dict[int, list[int]] = {}
    for candidate, page in zip(admitted, pages, strict=True):
        if page and candidate.role == START_PAGE:
            opened.setdefault(candidate.entity, []).append(page)
    corpus.db.executemany(
        f"UPDATE visits SET opened = ? WHERE entity = ? AND {UNFINISHED}",
        [(as_json(ids), entity) for entity, ids in opened.items()],
    )


def implied_and_earlier(corpus: Corpus, ids: Collection[int]) -> dict[int, list[Address]]:
    """Where the crawl of some entities starts, given that users chose no start page for them."""
    return _with_earlier(corpus, _implied(corpus, ids))


def after_edit(
    corpus: Corpus, iteration: Iteration, visits: list[sqlite3.Row], recrawl: bool
) -> dict[int, list[Address]]:
    """The same, for visits that an edit has added or restarted.

    The links that the iteration has found by now would make other pages the most cited, and which
    ones would depend on the moment of the edit. So those links are left out.
    """
    if not visits:
        return {}
    db, ids = corpus.db, [visit["entity"] for visit in visits]
    # In a recrawl, the links of a page that had some before stand for those that they replaced.
    had_links = f"""SELECT 1 FROM links JOIN link_sets s ON s.id = link_set
        WHERE source = f.page AND wave = f.wave AND origin = '{CRAWL}' AND date < ?4"""
    new = db.value(
        f"""SELECT group_concat(page) FROM fetches f
        WHERE wave = ?1 AND iteration = ?2 AND NOT (?3 AND EXISTS ({had_links}))""",
        *(corpus.wave, iteration.number, recrawl, iteration.started_at),
    )
    cited = start_pages.most_cited_without(corpus, ids, parse_ints(new))
    starts = _with_earlier(corpus, start_pages.implied(db, corpus.wave, ids, cited))
    # An entity that this very iteration has found is known by no other links.
    query = f"SELECT id FROM entities WHERE id {IN_LIST} AND found_in = ?"
    unopened = as_json(visit["entity"] for visit in visits if not visit["opened"])
    starts |= _implied(corpus, db.column(query, unopened, iteration.number))
    opened = {visit["entity"]: json.loads(visit["opened"] or "[]") for visit in visits}
    for entity, addresses in _still_owned(corpus, opened).items():
        known = {start_pages.loose_url(page.url) for page in starts[entity]}
        starts[entity] += [a for a in addresses if start_pages.loose_url(a.url) not in known]
    return starts


def _with_earlier(corpus: Corpus, starts: dict[int, list[Address]]) -> dict[int, list[Address]]:
    ids = list(starts)
    if not (last := corpus.db.value("SELECT max(id) FROM waves WHERE id != ?", corpus.wave)):
        return starts
    earlier = _recorded(corpus, ids)
    # A visit of format 1 has no record, and an entity may not have been visited at all. If this
    # wave knows nothing of it, the last wave's links tell which of its pages matter.
    unknown = [e for e in ids if e not in earlier and not any(page.key for page in starts[e])]
    if unknown:
        earlier |= _implied(WaveView(corpus, last), unknown)
    for entity, addresses in earlier.items():
        # Where both have a page, the earlier address wins, since a home page comes with no key.
        both = {start_pages.loose_url(page.url): page for page in (*starts[entity], *addresses)}
        starts[entity] = list(both.values())
    return starts


def _implied(corpus: Corpus, ids: Collection[int]) -> dict[int, list[Address]]:
    return start_pages.implied(corpus.db, corpus.wave, ids, start_pages.most_cited(corpus, ids)())


def _recorded(corpus: Corpus, ids: Collection[int]) -> dict[int, list[Address]]:
    """Each entity's start pages in the latest other wave that visited it, if it still owns them."""
    latest: dict[int, int] = {}
    opened: dict[int, list[int]] = {}
    for entity, wave, pages in corpus.db.rows(
        f"""SELECT entity, wave, opened FROM visits JOIN iterations ON number = iteration
        WHERE entity {IN_LIST} AND kind = 'full' AND opened IS NOT NULL AND wave != ?
        ORDER BY wave DESC, iteration""",
        *(as_json(ids), corpus.wave),
    ):
        if latest.setdefault(entity, wave) == wave:
            opened.setdefault(entity, []).extend(json.loads(pages))
    return _still_owned(corpus, opened)


def _still_owned(corpus: Corpus, opened: dict[int, list[int]]) -> dict[int, list[Address]]:
    addresses = corpus.pages.addresses({page for pages in opened.values() for page in pages})
    owner = corpus.page_table.owner.values
    return {
        entity: [addresses[page] for page in pages if page in addresses and owner[page] == entity]
        for entity, pages in opened.items()
    }
