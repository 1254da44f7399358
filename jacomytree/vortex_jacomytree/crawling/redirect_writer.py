"""The part of `FetchWriter` that stores redirects, and gives a page its state in the wave.

A site that is down often says so through a temporary redirect, to a page that then fails. So such a
redirect is *pending* on a page that has a capture: the row names its target, but keeps the capture.
It takes effect only once the chain has led to a page that was read, or is gone. Within a site, it
also waits for the end of its level, when diversions.py can tell whether it leads to a wall. One
that leads to another entity on the same site stays pending: see `_confirm`.
"""

import sqlite3
import time
from collections import Counter

from vortex_idl.domain import keys
from vortex_idl.domain.outcomes import TEMPORARY_REDIRECTS, is_gone
from vortex_idl.generated.jacomytree import PageResult, QueueRole
from vortex_idl.generated.model import LinkPlace, Outcome
from vortex_jacomytree import captures, texts
from vortex_jacomytree.crawling import diversions, repetition
from vortex_jacomytree.crawling.queue import Walk
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.fact_recording import FetchCounter
from vortex_jacomytree.memory.link_sets import PageLinks
from vortex_jacomytree.memory.links import NewLinks
from vortex_jacomytree.stored_words import (
    CONTENT,
    REDIRECT,
    REDIRECT_LOOP,
    SITEMAP_GUESS,
    WALL,
)


def is_answer(outcome: Outcome, status: int | None) -> bool:
    """Whether a fetch told what is at an address."""
    return outcome == "ok" or is_gone(outcome, status)


class RedirectWriter:
    """It gathers what `FetchWriter.finish` writes for the whole batch."""

    def __init__(self, walk: Walk, ids: list[int], fetched: list[int]) -> None:
        """`ids` has the page of each row of the batch's table, and `fetched` of each result."""
        self._walk = walk
        self._corpus = walk.corpus
        self._db = walk.corpus.db
        self._wave = walk.corpus.wave
        self._this_page = f"WHERE wave = {self._wave} AND page = ?"
        self._ids = ids
        self._now = int(time.time())
        self._captures = captures.of_pages(self._db, self._wave, fetched)
        self._links: list[tuple[int, str, NewLinks]] = []
        # For each page that has not changed since another wave, that wave.
        self._donors: dict[int, int] = {}
        self._texts: dict[int, texts.Text | int | None] = {}
        # Each page that has lost a content, with the content's id.
        self._released: list[tuple[int, int]] = []
        # Aliases that were read, of pages that are now gone.
        self._gone_aliases: list[int] = []
        self._outcomes: Counter[Outcome] = Counter()
        self._conditions = FetchCounter(self._db, walk.iteration.number)
        self._entities: set[int] = set()
        self._sites = repetition.Sites(self._db, self._wave)
        self._corpus.pages.meet(fetched)

    def _set_state(
        self,
        page: int,
        content: int | None = None,
        link_edits: int = 0,
        redirect: int | None = None,
        is_alias: bool = False,
        captured_at: int | None = None,
    ) -> None:
        """Give a page a capture, a redirect or neither, in place of what it had in this wave."""
        self._db.run(
            f"""UPDATE fetches SET content = ?, captured_at = ?, link_edits = ?, redirect = ?,
            is_alias = ? {self._this_page}""",
            *(
                content,
                content and (captured_at or self._now),
                link_edits,
                redirect,
                is_alias,
                page,
            ),
        )
        self._corpus.pages.set_fetched(page, bool(content), redirect if is_alias else None)
        for old in self._captures.get(page, [])[:1]:
            if old["wave"] == self._wave and old["content"] != content:
                self._released.append((page, old["content"]))

    def _forget_redirect(self, page: int, key: str) -> None:
        """Undo the alias or the link that a redirect to a wall was taken for. A capture stays."""
        if self._corpus.pages.is_captured(page):
            self._db.run(f"UPDATE fetches SET redirect = NULL {self._this_page}", page)
        else:
            self._set_state(page)
            self._links.append((page, key, {}))

    def _redirect(
        self,
        row: sqlite3.Row,
        result: PageResult,
        target: int,
        queued: list[tuple[int, int, QueueRole]],
    ) -> None:
        """Store a redirect as an alias or as a link, and queue its target for each visit in
        `queued`.
        """
        page, pages = row["page"], self._corpus.pages
        if (
            result.fetch.http_status in TEMPORARY_REDIRECTS
            and pages.is_captured(page)
            and (self._is_on_site(target, row["key"]) or not self._is_answered(target, page))
        ):
            self._db.run(f"UPDATE fetches SET redirect = ? {self._this_page}", target, page)
        else:
            self._replace_by_redirect(
                page, row["key"], target, result.is_alias, result.place, result.fetch.captured_at
            )
            if queued and all(role == SITEMAP_GUESS for _, _, role in queued):
                # Vortex made this address up, so the site has cited nobody there.
                self._links[-1] = page, row["key"], {}
        for entity, depth, role in queued:
            self._walk.follow_redirect(entity, target, depth, role, result.hop)
        # A chain that comes back is fetched again: with its cookies it may now end, or it loops.
        if result.hop and self._leads_to(pages.renamed(target), page):
            self._walk.requeue(pages.renamed(target), result.hop)

    def _is_on_site(self, page: int, key: str) -> bool:
        return keys.site(self._corpus.pages.addresses([page])[page].key) == keys.site(key)

    def _replace_by_redirect(
        self,
        page: int,
        key: str,
        target: int,
        is_alias: bool,
        place: LinkPlace = CONTENT,
        date: int | None = None,
    ) -> None:
        self._set_state(page, redirect=target, is_alias=is_alias)
        self._texts[page] = None
        links: PageLinks = {} if is_alias else {target: ("", False, date or self._now, place, "")}
        self._links.append((page, key, links))

    def _is_answered(self, page: int, origin: int) -> bool:
        """Whether this iteration has already followed the chain from `page` to an answer."""
        seen, number = {origin}, self._walk.iteration.number
        query = f"SELECT outcome, http_status, redirect FROM fetches {self._this_page}"
        while (page := self._corpus.pages.renamed(page)) not in seen:
            seen.add(page)
            if not (rows := self._db.rows(f"{query} AND iteration = ?", page, number)):
                return False
            outcome, status, page = rows[0]
            if outcome != REDIRECT:
                return is_answer(outcome, status)
        return False

    def _confirm_redirects_to(self, end: int) -> None:
        """Let the pending redirects that lead to a page take effect."""
        pages = self._corpus.pages
        chain = pages.with_aliases(end)
        for hop in chain:
            for page, content in self._db.rows(
                """SELECT page, content FROM fetches INDEXED BY fetches_redirect
                WHERE wave = ? AND redirect = ? AND NOT is_alias AND outcome = ?""",
                *(self._wave, hop, REDIRECT),
            ):
                if page in chain:
                    continue
                chain += pages.with_aliases(page)
                if content:
                    key = pages.addresses([page])[page].key
                    is_alias = self._is_on_site(hop, key)
                    unsettled = "SELECT 1 FROM queue WHERE page = ? AND NOT followed"
                    if not (is_alias and self._db.value(unsettled, page)):
                        self._confirm(page, key, hop, is_alias)

    def _confirm(self, page: int, key: str, target: int, is_alias: bool) -> None:
        # A platform may send all its accounts to one page. That shows only with the second of them,
        # which may come much later, and the first one's capture could not be brought back.
        owner = self._corpus.page_table.owner.values
        if is_alias and owner[page] != owner[target]:
            return
        self._captures |= captures.of_pages(self._db, self._wave, [page])
        self._sites.note(key)
        self._replace_by_redirect(page, key, target, is_alias)

    def _settle_levels(self) -> None:
        """Judge the redirects within a site, for the visits that have no page left waiting."""
        if not (idle := self._walk.idle(self._entities)):
            return
        redirects = diversions.of_level(self._corpus, idle)
        diverted = {one.redirect.page: one for one in diversions.find(self._corpus, redirects)}
        for one in diverted.values():
            self._divert(one)
        for page, key, target, _, _, has_capture in redirects:
            if has_capture and page not in diverted and self._is_answered(target, page):
                self._confirm(page, key, target, is_alias=True)
        number = self._walk.iteration.number
        self._entities |= diversions.reopen_moved(self._corpus, number, list(diverted))

    def _divert(self, diversion: diversions.Diversion) -> None:
        """Undo an alias. A capture stays behind a wall, and goes with a page that is gone."""
        page, key, target, *_, has_capture = diversion.redirect
        this_iteration = f"SELECT 1 FROM fetches {self._this_page} AND iteration = ?"
        if self._db.value(this_iteration, page, self._walk.iteration.number):
            self._outcomes.update({REDIRECT: -1, diversion.outcome: 1})
        if diversion.outcome != WALL or not has_capture:
            self._captures |= captures.of_pages(self._db, self._wave, [page])
            self._set_state(page)
            self._texts[page] = None
            self._links.append((page, key, {}))
        self._db.run(
            f"UPDATE fetches SET outcome = ?, detail = ?, redirect = ? {self._this_page}",
            *(diversion.outcome, diversion.evidence),
            *(target if diversion.is_one_of_many else None, page),
        )

    def _leads_to(self, page: int, end: int) -> bool:
        """Whether the stored redirects from `page` arrive at `end`."""
        seen = set()
        while page and page != end and page not in seen:
            seen.add(page)
            redirect = self._db.value(f"SELECT redirect FROM fetches {self._this_page}", page)
            page = self._corpus.pages.renamed(redirect or 0)
        return page == end

    def _break_loop(self, page: int, detail: str) -> None:
        """Give every page of a looping chain the outcome `redirect_loop`, and undo its aliases."""
        chain, number = [page], self._walk.iteration.number
        for hop in chain:
            self._db.run(f"UPDATE fetches SET redirect = NULL, is_alias = 0 {self._this_page}", hop)
            self._corpus.pages.set_fetched(hop, self._corpus.pages.is_captured(hop), None)
            earlier_hops = self._db.column(
                """SELECT page FROM fetches INDEXED BY fetches_redirect
                WHERE wave = ? AND redirect = ? AND is_alias AND outcome = ? AND iteration = ?""",
                *(self._wave, hop, REDIRECT, number),
            )
            query = f"UPDATE fetches SET outcome = ?, detail = ? WHERE wave = ? AND page {IN_LIST}"
            self._db.run(query, REDIRECT_LOOP, detail, self._wave, as_json(earlier_hops))
            chain += earlier_hops
        self._outcomes.update({REDIRECT: 1 - len(chain), REDIRECT_LOOP: len(chain) - 1})
