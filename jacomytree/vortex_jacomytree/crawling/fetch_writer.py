"""What each fetch of a batch changes in the current wave.

A page that was read gets a new capture. One that is gone, or that redirects, loses its capture. Any
other failure leaves the capture as it was. redirect_writer.py has the rules for redirects.
"""

import json
import sqlite3
from dataclasses import replace
from typing import assert_never

from vortex_idl.domain.outcomes import is_gone
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import Backlog, PageResult
from vortex_idl.generated.model import Outlinks, is_outcome, is_via
from vortex_jacomytree import captures, texts
from vortex_jacomytree.captures import Content
from vortex_jacomytree.crawling import repetition
from vortex_jacomytree.crawling.redirect_writer import RedirectWriter, is_answer
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.main_texts import Derived
from vortex_jacomytree.memory.found_links import links_from
from vortex_jacomytree.stored_words import CRAWL, LIVE, PARKED, WALL

NOT_MODIFIED = 304


class FetchWriter(RedirectWriter):
    """Writes each fetch as it comes, and the links and texts of the whole batch in `finish`.

    A batch may hold one result for a page at most.
    """

    def add(self, row: sqlite3.Row, result: PageResult) -> None:
        page, fetch = row["page"], result.fetch
        if result.again:
            self._walk.requeue(page, result.again)
            return
        if not is_outcome(fetch.outcome):
            raise Refused(f"{fetch.outcome!r} is not an outcome.")
        if fetch.via and not is_via(fetch.via):
            raise Refused(f"{fetch.via!r} is not a way to read a page.")
        this_page = "WHERE page = ? AND waiting"
        queued = self._db.rows(f"SELECT entity, depth, role FROM queue {this_page}", page)
        self._db.run(f"UPDATE queue SET waiting = 0 {this_page}", page)
        self._entities.update(entry[0] for entry in queued)
        if (
            fetch.outcome == "ok"
            and fetch.http_status == NOT_MODIFIED
            and not self._validated(page)
        ):
            fetch = replace(fetch, outcome="http_error", detail="HTTP 304, with no stored copy")
        self._note_outcome(page, fetch)
        if fetch.via != "warc":  # Else somebody else fetched it.
            entity = queued[0][0] if queued else int(self._corpus.page_table.owner.values[page])
            self._conditions.add(entity, result, self._walk.settings_for(page), fetch.outcome)
        self._sites.note(row["key"])
        if result.target is not None:
            self._redirect(row, result, self._ids[result.target], queued)
            return
        match fetch.outcome:
            case "ok" if fetch.http_status == NOT_MODIFIED:
                self._unchanged(page, self._captures[page][0])
            case "ok":
                self._read(row, result)
            case "http_error" if is_gone(fetch.outcome, fetch.http_status):
                self._gone(row)
            case "soft_404" | "parked":
                self._gone(row)
            case "wall" if fetch.location:
                self._forget_redirect(page, row["key"])
            case "redirect_loop":
                self._break_loop(page, fetch.detail)
            case (
                "not_fetched"
                | "redirect"
                | "bad_redirect"
                | "robots"
                | "robots_unavailable"
                | "http_error"
                | "dns"
                | "connection"
                | "tls"
                | "timeout"
                | "proxy"
                | "private_address"
                | "host_down"
                | "too_large"
                | "not_text"
                | "unreadable"
                | "crashed"
                | "wall"
                | "not_archived"
                | "archive_error"
            ):
                pass  # The wave's capture stays, with its own date.
            case _:
                assert_never(fetch.outcome)
        if is_answer(fetch.outcome, fetch.http_status):
            self._confirm_redirects_to(page)

    def add_parked(self, row: sqlite3.Row, evidence: str) -> None:
        """Take a page as gone with its site, although it was not fetched."""
        self._db.run(
            f"""UPDATE fetches SET outcome = ?, http_status = NULL, detail = ?, fetched_at = ?
            {self._this_page}""",
            *(PARKED, evidence, self._now, row["page"]),
        )
        self._gone(row)

    def _validated(self, page: int) -> bool:
        """Whether there is a capture that the answer "not modified" can be about."""
        return any(
            first["wave"] == self._wave or first["etag"] or first["last_modified"]
            for first in self._captures.get(page, [])[:1]
        )

    def _note_outcome(self, page: int, fetch: Fetch) -> None:
        """Record the attempt. A page that is tried twice in an iteration counts by its last
        outcome.
        """
        number = self._walk.iteration.number
        query = f"SELECT outcome FROM fetches {self._this_page} AND iteration = ?"
        self._outcomes.subtract(self._db.column(query, page, number))
        self._outcomes[fetch.outcome] += 1
        unchanged = fetch.outcome == "ok" and fetch.http_status == NOT_MODIFIED
        self._db.run(
            """INSERT INTO fetches (page, outcome, http_status, detail, fetched_at, iteration, wave)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (wave, page) DO UPDATE
            SET outcome = ?2, http_status = ?3, detail = ?4, fetched_at = ?5, iteration = ?6,
            redirect = iif(outcome = ?8 AND NOT is_alias, NULL, redirect)""",
            *(page, fetch.outcome, 200 if unchanged else fetch.http_status, fetch.detail),
            *(self._now, number, self._wave, WALL),
        )

    def _read(self, row: sqlite3.Row, result: PageResult) -> None:
        """Store a page that was read. Its links and its text replace those that it had."""
        id = self._store_capture(row, result)
        if result.url:
            self._corpus.page_table.set_url(row["page"], self._wave, result.url)
        self._set_state(row["page"], id, captured_at=result.fetch.captured_at)
        self._outdate_aliases(row["page"])

    def _store_capture(self, row: sqlite3.Row, result: PageResult) -> int:
        """All that a read page brings but its address and its fetch. Returns its content."""
        page, fetch, settings = row["page"], result.fetch, self._walk.settings_for(row["page"])
        document = rendered = headers = None
        if fetch.document and captures.wants_document(settings, fetch.media_type):
            document = captures.store_document(self._db, fetch.document)
            headers = captures.pack_headers(fetch.document.headers)
            if document and fetch.rendered:
                rendered = captures.store_document(self._db, fetch.rendered)
        content = Content(
            via=fetch.via or LIVE,
            title=fetch.title or None,
            language=fetch.language or None,
            etag=fetch.etag,
            last_modified=fetch.last_modified,
            needs_javascript=fetch.needs_javascript,
            links_cut=fetch.links_cut,
            listed=as_json(self._ids[row] for row in result.listed) if result.listed else None,
            media_type=fetch.media_type or None,
            document=document,
            rendered=rendered,
            omitted=captures.pack_omitted(fetch),
            fingerprints=repetition.pack(result.links, self._ids) if result.links else None,
        )
        others = self._captures.get(page, [])
        id = captures.store_content(self._db, content, headers, others)
        self._take_text_and_links(row, result, content.fingerprints, settings.store_text)
        return id

    def _take_text_and_links(
        self, row: sqlite3.Row, result: PageResult, fingerprints: bytes | None, store_text: bool
    ) -> None:
        page, fetch, date = row["page"], result.fetch, result.fetch.captured_at or self._now
        text = texts.Text(
            fetch.title, fetch.text, fetch.language, fetch.main_text, Derived.of(fetch, date)
        )
        self._texts[page] = text if store_text else None
        links = links_from(result.links or Outlinks(source=0), self._ids, date, store_text)
        self._sites.apply(row["key"], links, fingerprints)
        self._links.append((page, row["key"], links))

    def _unchanged(self, page: int, capture: sqlite3.Row) -> None:
        """Make a capture, dated now, from the one whose validators the request carried."""
        settings, content = self._walk.settings_for(page), Content.of(capture)._replace(via=LIVE)
        if not captures.wants_document(settings, content.media_type):
            content = content._replace(document=None, rendered=None)
        id = captures.store_content(self._db, content, capture["headers"], self._captures[page])
        self._set_state(page, id, capture["link_edits"])
        self._texts[page] = capture["text"] if settings.store_text else None
        if capture["wave"] != self._wave:
            self._donors[page] = capture["wave"]
            self._corpus.pages.meet(json.loads(content.listed or "[]"))
            self._outdate_aliases(page)

    def _gone(self, row: sqlite3.Row) -> None:
        page, pages = row["page"], self._corpus.pages
        self._set_state(page)
        self._texts[page] = None
        self._links.append((page, row["key"], {}))
        self._outdate_aliases(page)
        self._gone_aliases += filter(pages.is_captured, pages.with_aliases(page)[1:])

    def _outdate_aliases(self, page: int) -> None:
        """Drop the links that were read at the address of one of a page's aliases."""
        pages = self._corpus.pages
        if stale := [
            name
            for name in pages.with_aliases(page)[1:]
            if pages.pool_row.values[name] or pages.is_captured(name)
        ]:
            for name, address in pages.addresses(stale).items():
                self._donors.pop(name, None)
                self._links.append((name, address.key, {}))
                self._db.run(f"UPDATE fetches SET link_edits = 1 {self._this_page}", name)

    def finish(self) -> Backlog:
        corpus, wave = self._corpus, self._wave
        self._settle_levels()
        self._sites.write()
        corpus.links.store(wave, CRAWL, self._links, replace=True)
        if self._donors:
            corpus.links.share_crawled(wave, self._donors)
            corpus.pages.meet(corpus.links.crawled_targets(wave, self._donors) >> 1)
        # A sentence is a piece of the page's text, and is not kept without it.
        textless = (page for page, text in self._texts.items() if text is None)
        corpus.links.drop_sentences(wave, set(textless).difference(p for p, _, _ in self._links))
        texts.write(corpus, self._texts)
        # Only now, since a later page of the batch may have come to use a released document.
        for page, content in self._released:
            captures.release_content(self._db, page, content)
        if self._gone_aliases:
            captures.forget(corpus, wave, self._gone_aliases)
        self._forget_link_edits()
        self._conditions.write()
        self._db.executemany(
            """INSERT INTO outcomes VALUES (?1, ?2, ?3)
            ON CONFLICT (iteration, outcome) DO UPDATE SET pages = pages + ?3""",
            [(self._walk.iteration.number, *count) for count in self._outcomes.items()],
        )
        return self._walk.backlog(self._entities)

    def _forget_link_edits(self) -> None:
        """A new fetch replaces any edit of its crawl links, so an undo must leave them alone."""
        self._db.run(
            f"""DELETE FROM journal WHERE table_name = 'links' AND row {IN_LIST}
            AND json_extract(before, '$.wave') = ? AND json_extract(before, '$.origin') = ?""",
            *(as_json([*self._donors, *(page for page, _, _ in self._links)]), self._wave, CRAWL),
        )
