"""The crawl queue: the pages of each unfinished visit, waiting or done."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import compress, groupby
from typing import assert_never

from vortex_idl.domain import keys
from vortex_idl.generated.crawl import Iteration
from vortex_idl.generated.jacomytree import Backlog, Candidate, QueuedPage, QueueRole
from vortex_idl.generated.model import ROOT, Address, Outcome, PerOutcome
from vortex_idl.generated.settings import FullSettings
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import iterations, own_options, respelling, retries
from vortex_jacomytree.crawling.own_options import Options
from vortex_jacomytree.crawling.visits import UNFINISHED, is_wanted
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, id_array, mask_of
from vortex_jacomytree.stored_words import SHORTENER_LOOKUP
from vortex_jacomytree.wave_sql import IS_COPY

# Whether a page that ended so needs no second fetch, unless in a recrawl.
_IS_FINAL: PerOutcome[bool] = {
    "ok": True,
    "not_fetched": False,
    "redirect": True,
    "redirect_loop": False,
    "bad_redirect": False,
    "robots": False,
    "robots_unavailable": False,
    "http_error": False,
    "dns": False,
    "connection": False,
    "tls": False,
    "timeout": False,
    "proxy": False,
    "private_address": False,
    "host_down": False,
    "too_large": False,
    "not_text": True,
    "unreadable": False,
    "crashed": False,
    "wall": False,
    "soft_404": False,
    "parked": False,
    "not_archived": False,
    "archive_error": False,
}

_INSERT = """INSERT OR IGNORE INTO queue
    (entity, page, depth, role, waiting, host, url, guessed, cookies, notes)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


class Walk:
    """Adds pages to the visits of an iteration. One is made for each call."""

    def __init__(self, corpus: Corpus, iteration: Iteration, shorteners: list[str]) -> None:
        self.corpus = corpus
        self.iteration = iteration
        self.options = own_options.in_use(corpus, iteration)
        self._visits: dict[int, tuple[Options, int]] = {}
        self._shorteners = shorteners
        # The hosts that have gained waiting pages, of which Core must be told.
        self.hosts: set[str] = set()

    def _terms(self, entity: int) -> tuple[Options, int]:
        """A visit's options, and the time up to which it tries this iteration's failures again."""
        if entity not in self._visits:
            query = "SELECT options, retry_until FROM visits WHERE entity = ? AND iteration = ?"
            if not (rows := self.corpus.db.rows(query, entity, self.iteration.number)):
                return self.options[None], 0
            self._visits[entity] = self.options[rows[0][0]], rows[0][1]
        return self._visits[entity]

    def options_of(self, entity: int) -> Options:
        return self._terms(entity)[0]

    def settings_for(self, page: int) -> FullSettings:
        """The settings with which a page was fetched."""
        if len(self.options) == 1:
            return self.options[None].full
        entity = self.corpus.db.value("SELECT entity FROM queue WHERE page = ? ORDER BY id", page)
        return self.options_of(entity or int(self.corpus.page_table.owner.values[page])).full

    @cached_property
    def _outermost_shorteners(self) -> list[str]:
        return keys.outermost(self._shorteners)

    def is_shortened(self, key: str) -> bool:
        """Whether a key is a short link. A shortener's own home page is a page like any other."""
        # In this order, the only one that can be above a key is the last that sorts before it.
        ordered = self._outermost_shorteners
        place = bisect_right(ordered, key)
        return place > 0 and key.startswith(ordered[place - 1]) and key != keys.site(key)

    @cached_property
    def _may_own_short_links(self) -> Array:
        """A mask of entities."""
        entities = self.corpus.prefixes.possible_owners(self._outermost_shorteners)
        return mask_of(entities, len(self.corpus.status.values))

    def short_links_among(self, pages: Iterable[int]) -> dict[int, Address]:
        """Most pages are ruled out by their owners, so that their keys need not be read."""
        ids = id_array(pages)
        ids = ids[self._may_own_short_links[self.corpus.page_table.owner.values[ids]]]
        addresses = self.corpus.pages.addresses(ids) if len(ids) else {}
        return {page: one for page, one in addresses.items() if self.is_shortened(one.key)}

    def visiting_entity(self, entity: int, page: int) -> int | None:
        """The entity whose visit takes a page that `entity` leads to. None if out of scope."""
        owner = int(self.corpus.page_table.owner.values[page])
        if owner == entity:
            return entity
        if self.options_of(entity).is_web and owner != ROOT and is_wanted(self.corpus, owner):
            return owner
        return None

    def visiting_entities(self, entity: int, pages: list[int]) -> list[tuple[int, int]]:
        """Those of some pages that are in scope, each after its `visiting_entity`."""
        if self.options_of(entity).is_web:
            return [(one, page) for page in pages if (one := self.visiting_entity(entity, page))]
        owners = self.corpus.page_table.owner.values[pages].tolist()
        return [(entity, page) for page, its in zip(pages, owners, strict=True) if its == entity]

    def add_crossed_visit(self, entity: int, origin: int) -> bool:
        """Give a visit to an entity that a crawl of scope web reaches from `origin`. False if its
        visit has ended.
        """
        db, (options, retry_until) = self.corpus.db, self._terms(origin)
        db.run(
            """INSERT OR IGNORE INTO visits
            (entity, iteration, depth, max_pages, kind, level, options, retry_until)
            SELECT id, ?, coalesce(depth, ?), coalesce(max_pages, ?), 'crossed', 0, ?, ?
            FROM entities WHERE id = ?""",
            *(self.iteration.number, options.settings.depth, options.settings.max_pages),
            *(options.id, retry_until, entity),
        )
        return bool(db.value(f"SELECT 1 FROM visits WHERE entity = ? AND {UNFINISHED}", entity))

    def add_page(
        self,
        entity: int,
        page: int,
        address: Address,
        depth: int,
        role: QueueRole,
        hop: QueuedPage | None = None,
    ) -> None:
        """Queue a page for a visit. If it need not be fetched, mark it done and follow its
        redirect.

        `hop` carries the cookies and Core's notes from the redirect that led here.
        """
        db, host = self.corpus.db, keys.host(address.key)
        is_stored, redirect = self._stored(entity, page)
        if not is_stored and retries.keeps_failure(self.corpus, entity, page):
            is_stored, redirect = True, None
        url, guessed = address.url, address.guessed
        may_respell = is_stored and role in ("start", "page")
        if may_respell and (other := respelling.take_next(self.corpus, page, address)):
            is_stored, url, guessed, hop = False, other, False, None
        cookies, notes = (hop.task.cookies, hop.notes) if hop else ("", "")
        added = db.run(
            _INSERT, *(entity, page, depth, role, not is_stored, host, url, guessed, cookies, notes)
        ).rowcount
        if not is_stored:
            self.hosts.add(host)
        elif added and redirect:
            self.follow_redirect(entity, redirect, depth, role)

    def add_pages(self, pages: list[tuple[int, Candidate]]) -> None:
        """`add_page` for each. Most have never been tried, and so need only their row."""
        db, ids = self.corpus.db, [page for page, _ in pages]
        query = f"SELECT page FROM fetches WHERE wave = ? AND page {IN_LIST}"
        known = set(db.column(query, self.corpus.wave, as_json(ids)))
        known.update(compress(ids, self.corpus.pages.read.values[ids]))
        for are_known, group in groupby(pages, lambda pair: pair[0] in known):
            rows = []
            for page, one in group:
                if are_known:
                    self.add_page(one.entity, page, one.address, one.depth, one.role)
                else:
                    self.hosts.add(host := keys.host(one.address.key))
                    place = host, one.address.url, one.address.guessed
                    rows.append((one.entity, page, one.depth, one.role, True, *place, "", ""))
            db.executemany(_INSERT, rows)

    def follow_redirect(
        self, entity: int, target: int, depth: int, role: QueueRole, hop: QueuedPage | None = None
    ) -> None:
        """Queue the target of a redirect at the same depth, if it is in scope."""
        pages = self.corpus.pages
        page = pages.renamed(target)
        address = pages.addresses([page])[page]
        if hop and page == target:
            address.url = hop.task.url
        if self.is_shortened(address.key):
            self.add_page(entity, page, address, depth, SHORTENER_LOOKUP, hop)
            return
        match role:
            case "errand":
                pass  # A shortener's target is a link like any other, and waits for its turn.
            case "canonical":
                pass  # A page that redirects has no content to compare.
            case "sitemap":
                if self.visiting_entity(entity, page) == entity:
                    self.add_page(entity, page, address, depth, role, hop)
            case "start" | "page":
                visitor = self.visiting_entity(entity, page)
                if visitor and (visitor == entity or self.add_crossed_visit(visitor, entity)):
                    self.add_page(visitor, page, address, depth, "page", hop)
            case _:
                assert_never(role)

    def requeue(self, page: int, again: QueuedPage) -> None:
        """Set a page waiting again, for a retry or because a chain of redirects came back to it."""
        db = self.corpus.db
        db.run(
            """UPDATE queue SET waiting = 1, url = ?, guessed = ?, cookies = ?, notes = ?,
            detour = ?, host = ? WHERE page = ?""",
            *(again.task.url, again.guessed, again.task.cookies, again.notes),
            *(again.detour, keys.host(again.detour or again.key), page),
        )
        self.hosts.update(db.column("SELECT host FROM queue WHERE page = ?", page))

    def _stored(self, entity: int, page: int) -> tuple[bool, int | None]:
        """Whether what the wave has of a page makes a fetch needless, and where it redirects to."""
        (options, retry_until), pages = self._terms(entity), self.corpus.pages
        query = f"""SELECT outcome, iteration, fetched_at, iif({IS_COPY}, NULL, redirect)
            FROM fetches WHERE wave = ? AND page = ?"""
        rows = self.corpus.db.rows(query, self.corpus.wave, page)
        if not rows and pages.read.values[page]:
            rows = self.corpus.db.rows(query, self.corpus.wave, pages.fetched_as(page))
            if not options.recrawl:
                return True, None
        outcome: Outcome
        for outcome, iteration, fetched_at, redirect in rows:
            is_current = iteration == self.iteration.number
            if not _IS_FINAL[outcome]:
                # A walk that starts over does not ask again for what has just failed.
                return is_current and fetched_at > retry_until, None
            if redirect and is_current and self._comes_back(page, redirect):
                return False, None
            is_fresh = is_current and fetched_at > options.recrawl_until
            return is_fresh or not options.recrawl, redirect
        return False, None

    def _comes_back(self, page: int, redirect: int | None) -> bool:
        """Whether stored redirects lead back to a page. Such a chain was cut short: with the
        cookies that it gathers on the way, it would have ended.
        """
        seen, query = set[int](), "SELECT redirect FROM fetches WHERE wave = ? AND page = ?"
        while redirect and (target := self.corpus.pages.renamed(redirect)) not in seen:
            if target == page:
                return bool(seen)
            seen.add(target)
            redirect = self.corpus.db.value(query, self.corpus.wave, target)
        return False

    def backlog(self, entities: Iterable[int] | None) -> Backlog:
        hosts, iteration = sorted(self.hosts), self.iteration
        running = iteration if iteration.state == "running" else None
        done = not iterations.has_work(self.corpus)
        return Backlog(hosts=hosts, idle=self.idle(entities), iteration=running, done=done)

    def idle(self, entities: Iterable[int] | None) -> list[int]:
        """Those of these entities, or of all, whose visit is unfinished and has no page waiting.

        With scope web, a level is over only when no visit of the walk has a page waiting.
        """
        db, found = self.corpus.db, []
        query = f"SELECT entity FROM visits v WHERE {UNFINISHED} AND NOT held"
        webs = [options.id for options in self.options.values() if options.is_web]
        for id in webs:
            if not db.value(
                f"""SELECT 1 FROM queue q INDEXED BY queue_host CROSS JOIN visits v
                WHERE waiting AND v.entity = q.entity AND {UNFINISHED} AND options IS ?""",
                id,
            ):
                found += db.column(f"{query} AND options IS ?", id)
        if len(webs) == len(self.options):
            return found
        query += f""" AND NOT coalesce(options, 0) {IN_LIST}
            AND NOT EXISTS (SELECT 1 FROM queue WHERE entity = v.entity AND waiting = 1)"""
        others = as_json(id or 0 for id in webs)
        if entities is None:
            return found + db.column(query, others)
        return found + db.column(f"{query} AND entity {IN_LIST}", others, as_json(entities))


def in_walk(corpus: Corpus, entities: set[int]) -> set[tuple[int, int]]:
    """The entity and the page of each row that these entities have in the queue."""
    return set(
        corpus.db.rows(f"SELECT entity, page FROM queue WHERE entity {IN_LIST}", as_json(entities))
    )


def abandon_detours(db: Database, pages: list[int]) -> None:
    """Let those of some pages that are on a detour start again, from their own address."""
    query = f"SELECT page, key, p.url FROM queue JOIN pages p ON p.id = page WHERE page {IN_LIST}"
    db.executemany(
        """UPDATE queue SET host = ?, url = ?, cookies = '', notes = '', detour = ''
        WHERE page = ? AND length(detour)""",
        [(keys.host(key), url, page) for page, key, url in db.rows(query, as_json(pages))],
    )
