"""The frontier of an idle visit: the pages that it could take up next.

`__init__.py` shows where this step lies in the walk of a visit.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from vortex_idl.generated.crawl import Visit
from vortex_idl.generated.jacomytree import Candidate, CandidateColumns, Frontier, StartPage
from vortex_idl.generated.model import Address
from vortex_idl.generated.settings import FullSettings
from vortex_jacomytree import page_urls
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import (
    canonicals,
    earlier_starts,
    iterations,
    restarts,
    short_links,
    visits,
)
from vortex_jacomytree.crawling.queue import Walk, in_walk
from vortex_jacomytree.crawling.visits import UNFINISHED
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.queries import start_pages
from vortex_jacomytree.stored_words import HOST_DOWN, START_PAGE
from vortex_jacomytree.wave_sql import IS_COPY, fetch_of

# A frontier holds this many candidates beyond the page cap, so that Core can leave out traps
# and still reach the cap.
SPARE_CANDIDATES = 5000
MAX_HOPS = 30


class _Cited(NamedTuple):
    """The pages that one level of a visit links to."""

    entity: int
    depth: int | None
    """The depth that they would have. None if that is too deep to follow."""
    counts: Counter[int]
    """The number of links to each page."""


def get(corpus: Corpus, entities: list[int], shorteners: list[str]) -> list[Frontier]:
    """One frontier for all the visits that have yet to start, if any; else one for each visit.

    With scope `web`, visits make one walk, and so share one frontier. Visits whose options differ
    never share one.
    """
    if not (iteration := iterations.running(corpus)):
        return []
    walk = Walk(corpus, iteration, shorteners)
    query = f"SELECT * FROM visits WHERE entity {IN_LIST} AND {UNFINISHED} ORDER BY entity"
    rows = corpus.db.records(query, as_json(walk.idle(entities)))
    new = [row for row in rows if row["level"] < 0]
    alike: dict[int | None, list[sqlite3.Row]] = {}
    for row in new or rows:
        alike.setdefault(row["options"], []).append(row)
    found = []
    for id, group in alike.items():
        if new:
            found.append(_first_frontier(walk, group))
        elif walk.options[id].is_web:
            found.append(_next_frontier(walk, group))
        else:
            found += [_next_frontier(walk, [row]) for row in group]
    revision = restarts.revision(corpus, iteration.number)
    for frontier in found:
        frontier.revision = revision
    return found


def without_columns(frontier: Frontier) -> Frontier:
    """The same frontier, with a record for each of its candidates."""
    if not (pages := frontier.pages):
        return frontier
    rows = zip(pages.entities, pages.depths, pages.keys, pages.urls, strict=True)
    records = [
        Candidate(entity=entity, address=Address(key=key, url=url), depth=depth, role="page")
        for entity, depth, key, url in rows
    ]
    return replace(frontier, candidates=records + frontier.candidates, pages=None)


def are_apart(corpus: Corpus, entities: list[int]) -> bool:
    """Whether `get` would give each of these visits a frontier of its own."""
    if not (iteration := iterations.running(corpus)):
        return False
    if any(options.is_web for options in Walk(corpus, iteration, []).options.values()):
        return False
    query = f"SELECT 1 FROM visits WHERE entity {IN_LIST} AND {UNFINISHED} AND level < 0"
    return not corpus.db.value(query, as_json(entities))


def _settings(walk: Walk, rows: list[sqlite3.Row]) -> FullSettings:
    """The visits of a frontier share their options."""
    return walk.options[rows[0]["options"]].full


def _first_frontier(walk: Walk, rows: list[sqlite3.Row]) -> Frontier:
    """The start pages of some new visits."""
    corpus = walk.corpus
    db, pages, ids = corpus.db, corpus.pages, [row["entity"] for row in rows]
    peeks = [row["entity"] for row in rows if row["kind"] == "peek"]
    chosen = start_pages.chosen(db, ids)
    others = set(ids).difference(chosen, peeks)
    edited = [row for row in rows if row["edited"] and row["entity"] in others]
    others -= {row["entity"] for row in edited}
    starts = chosen | earlier_starts.implied_and_earlier(corpus, others)
    recrawl = walk.options[rows[0]["options"]].recrawl
    starts |= earlier_starts.after_edit(corpus, walk.iteration, edited, recrawl)
    homes = start_pages.implied(db, corpus.wave, peeks, start_pages.NOT_CITED)
    starts |= {entity: home for entity, home in homes.items() if home}
    candidates = [
        Candidate(entity=entity, address=address, depth=0, role="start")
        for entity in ids
        for address in starts.get(entity, ())
    ]
    stored = pages.find([candidate.address.key for candidate in candidates])
    renamed = pages.addresses(pages.renames[page] for page in stored if page in pages.renames)
    for candidate, page in zip(candidates, stored, strict=True):
        if page in pages.renames:
            target = renamed[pages.renames[page]]
            candidate.address.key, candidate.address.url = target.key, target.url
    described, sitemaps = visits.describe(corpus, rows), _settings(walk, rows).sitemaps
    return Frontier(visits=described, candidates=candidates, sitemaps=sitemaps)


def _next_frontier(walk: Walk, rows: list[sqlite3.Row]) -> Frontier:
    """The short links that some visits must resolve first, or else their next level of pages."""
    corpus = walk.corpus
    frontier = Frontier(visits=visits.describe(corpus, rows), candidates=[])
    cited = [group for row in rows for group in _citations(walk, row)]
    shortened = walk.short_links_among(set().union(*(group.counts for group in cited)))
    # Short links are resolved first, even at the last depth. Until then, such a link counts for
    # the shortener and not for the site that it leads to.
    owner = corpus.page_table.owner.values
    allowed = {page for page in shortened if visits.is_wanted(corpus, owner[page])}
    lookups = {(group.entity, page) for group in cited for page in group.counts.keys() & allowed}
    frontier.candidates = short_links.lookups(walk, rows, lookups, shortened)
    if not frontier.candidates:
        frontier.follows_links = True
        for visit in frontier.visits:
            short_links.count_unresolved(walk, visit)
        ranks = _ranked_pages(walk, cited, shortened)
        crossed = {rank[0] for rank in ranks.values()} - {row["entity"] for row in rows}
        if crossed:
            frontier.visits += _crossed_visits(walk, crossed, _settings(walk, rows))
            # An entity whose visit has ended is not taken up again.
            visitors = {visit.entity.id for visit in frontier.visits}
            ranks = {page: rank for page, rank in ranks.items() if rank[0] in visitors}
        frontier.pages = _page_candidates(walk, rows, ranks)
        frontier.candidates = canonicals.checks(walk, rows, frontier.pages.keys)
        frontier.starts = [
            start for row in rows for start in _start_page_outcomes(walk, row["entity"])
        ]
    return frontier


def _crossed_visits(walk: Walk, new: set[int], limits: FullSettings) -> list[Visit]:
    """Visits for the entities that a crawl of scope web now comes to, if they have had none."""
    db, number = walk.corpus.db, walk.iteration.number
    rows = db.rows(
        f"""SELECT id, coalesce(depth, ?), coalesce(max_pages, ?) FROM entities WHERE id {IN_LIST}
        AND NOT EXISTS (SELECT 1 FROM visits WHERE entity = id AND iteration = ?)""",
        *(limits.depth, limits.max_pages, as_json(new), number),
    )
    refs = walk.corpus.refs(new)
    return [
        Visit(entity=refs[id], iteration=number, depth=depth, max_pages=cap)
        for id, depth, cap in rows
    ]


def _citations(walk: Walk, visit: sqlite3.Row) -> Iterator[_Cited]:
    """The links of a visit's pages that are done and not yet followed.

    What a sitemap or a feed lists at depth 0 is at depth 0 too, like a start page. Imported and
    manual links are not followed, since nobody could click on them.
    """
    corpus, entity = walk.corpus, visit["entity"]
    pages = corpus.pages
    done = corpus.db.rows(
        f"""SELECT depth, q.page, listed FROM queue q LEFT JOIN {fetch_of("q.page", corpus.wave)}
        LEFT JOIN contents c ON c.id = content
        WHERE entity = ? AND waiting = 0 AND followed = 0 AND (redirect IS NULL OR {IS_COPY})
        ORDER BY depth""",
        entity,
    )
    for depth, group in groupby(done, lambda row: row[0]):
        names = []
        for _, page, found in group:
            names += pages.with_aliases(page)
            if found and not depth and visit["kind"] != "peek":
                yield _Cited(entity, 0, Counter(map(pages.renamed, json.loads(found))))
        packed = corpus.links.crawled_targets(corpus.wave, names)
        if not _settings(walk, [visit]).count_nofollow:
            packed = packed[(packed & 1) == 0]
        onward = depth + 1 if depth < visit["depth"] else None
        yield _Cited(entity, onward, _redirected(Counter((packed >> 1).tolist()), pages.renames))


def _redirected(counts: Counter[int], ends: dict[int, int]) -> Counter[int]:
    """Pass the counts of some pages to others, in place."""
    moved = [(ends[page], counts.pop(page)) for page in counts.keys() & ends.keys()]
    for end, count in moved:
        counts[end] += count
    return counts


def _ranked_pages(
    walk: Walk, cited: list[_Cited], shortened: Iterable[int]
) -> dict[int, tuple[int, int, int]]:
    """The cited pages that are in scope and not yet queued.

    Each has the entity whose visit would take it, its least depth, and its number of links. That
    number is negative, so that the best page of a visit sorts first.
    """
    corpus = walk.corpus
    ends = {page: int(corpus.pages.canonical.values[page]) for page in shortened}
    ranks: dict[int, tuple[int, int, int]] = {}
    for entity, depth, counts in cited:
        if depth is None:
            continue
        counts = _redirected(counts, ends)
        for visitor, page in walk.visiting_entities(entity, list(counts)):
            if earlier := ranks.get(page):
                ranks[page] = visitor, min(earlier[1], depth), earlier[2] - counts[page]
            else:
                ranks[page] = visitor, depth, -counts[page]
    for page in walk.short_links_among(ends.values()):
        ranks.pop(page, None)
    for entity, page in in_walk(corpus, {rank[0] for rank in ranks.values()}):
        if page in ranks and ranks[page][0] == entity:
            del ranks[page]
    return ranks


def _page_candidates(
    walk: Walk, rows: list[sqlite3.Row], ranks: dict[int, tuple[int, int, int]]
) -> CandidateColumns:
    """The best of some ranked pages for each visit: shallowest first, then most cited."""
    corpus = walk.corpus
    # Page ids follow the timing of the crawl, so keys decide between pages of the same rank.
    by_key = sorted(page_urls.with_keys(corpus.db, corpus.wave, ranks), key=itemgetter(1))
    by_visit: defaultdict[int, list[tuple[int, str, str]]] = defaultdict(list)
    for page, key, url in sorted(by_key, key=lambda row: ranks[row[0]]):
        entity, depth, _ = ranks[page]
        by_visit[entity].append((depth, key, url))
    found, usual_cap = CandidateColumns(), _settings(walk, rows).max_pages
    caps = {row["entity"]: row["max_pages"] for row in rows}
    for entity, own in by_visit.items():
        cap = caps.get(entity) or corpus.db.value(
            "SELECT max_pages FROM entities WHERE id = ?", entity
        )
        depths, keys, urls = zip(*own[: (cap or usual_cap) + SPARE_CANDIDATES], strict=True)
        found.entities += [entity] * len(keys)
        found.depths += depths
        found.keys += keys
        found.urls += urls
    return found


def _start_page_outcomes(walk: Walk, entity: int) -> list[StartPage]:
    """How each start page ended, once its redirects are followed. Core's verdict needs this."""
    corpus, found = walk.corpus, []
    down = corpus.db.column(
        f"""SELECT DISTINCT host FROM queue q CROSS JOIN {fetch_of("q.page", corpus.wave)}
        WHERE entity = ? AND outcome = ?""",
        *(entity, HOST_DOWN),
    )
    query = "SELECT page, url, host FROM queue WHERE entity = ? AND role = ? ORDER BY id"
    for page, url, host in corpus.db.rows(query, entity, START_PAGE):
        start = StartPage(entity=entity, url=url, outcome="not_fetched", host_down=host in down)
        for _ in range(MAX_HOPS):
            fetches = corpus.db.rows(
                """SELECT outcome, http_status, detail, needs_javascript, redirect
                FROM fetches LEFT JOIN contents ON id = content WHERE wave = ? AND page = ?""",
                *(corpus.wave, corpus.pages.fetched_as(page)),
            )
            if not fetches:
                break
            start.outcome, start.http_status, start.detail, scripted, redirect = fetches[0]
            start.needs_javascript = bool(scripted)
            if start.outcome != "redirect":
                break
            page = corpus.pages.renamed(redirect)
            if corpus.page_table.owner.values[page] != entity:
                end = int(corpus.pages.canonical.values[page])
                start.moved_to = corpus.pages.addresses([end])[end].url
                break
        found.append(start)
    return found
