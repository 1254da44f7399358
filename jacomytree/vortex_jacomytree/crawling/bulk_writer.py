"""Stores the usual fetch with a few statements for a whole batch, and not a dozen for each page.

The usual fetch is a *first attempt*: the page was read or passed over, the wave has never tried it
before, and no redirect or alias leads to it or from it. It has nothing to replace, release or
confirm, so first attempts do not depend on each other. Every other fetch goes through
`FetchWriter.add`, in its turn.
"""

import sqlite3
from itertools import groupby

from vortex_idl.generated.jacomytree import PageResult
from vortex_idl.generated.model import Outcome, is_via
from vortex_jacomytree.crawling.fetch_writer import NOT_MODIFIED, FetchWriter
from vortex_jacomytree.database import IN_LIST, as_json

# A page's row in the queue, and its result.
Entry = tuple[sqlite3.Row, PageResult]
# The outcomes that come by the thousand. All but the first only leave a row in `fetches`.
_USUAL: set[Outcome] = {"ok", "robots", "host_down", "not_text"}
_COLUMNS = (
    *("wave", "iteration", "fetched_at", "page", "outcome", "http_status", "detail"),
    *("content", "captured_at"),
)


def _is_usual(entry: Entry) -> bool:
    result, fetch = entry[1], entry[1].fetch
    is_usual = fetch.outcome in _USUAL and fetch.http_status != NOT_MODIFIED
    is_crawled = not fetch.via or (is_via(fetch.via) and fetch.via != "warc")
    return is_usual and is_crawled and not result.again and result.target is None


class BulkWriter(FetchWriter):
    def add_all(self, entries: list[Entry]) -> None:
        """The same as `add` for each."""
        for are_usual, group in groupby(entries, _is_usual):
            run = list(group)
            untouched = self._untouched([row["page"] for row, _ in run]) if are_usual else set()
            if untouched:
                self._add_first_attempts([one for one in run if one[0]["page"] in untouched])
            for row, result in run:
                if row["page"] not in untouched:
                    self.add(row, result)

    def _untouched(self, ids: list[int]) -> set[int]:
        pages = self._corpus.pages
        known = self._db.column(
            """SELECT page FROM fetches
            WHERE wave = ?1 AND page IN (SELECT value FROM json_each(?2))
            UNION ALL SELECT redirect FROM fetches INDEXED BY fetches_redirect
            WHERE wave = ?1 AND redirect IN (SELECT value FROM json_each(?2))""",
            *(self._wave, as_json(ids)),
        )
        alone = (p for p in ids if pages.renamed(p) == p and len(pages.with_aliases(p)) == 1)
        return set(alone).difference(known)

    def _add_first_attempts(self, entries: list[Entry]) -> None:
        db, walk, ids = self._db, self._walk, [row["page"] for row, _ in entries]
        these, among = f"WHERE page {IN_LIST} AND +waiting", as_json(ids)
        queued = db.rows(f"SELECT page, entity FROM queue {these}", among)
        db.run(f"UPDATE queue SET waiting = 0 {these}", among)
        self._entities.update(entity for _, entity in queued)
        visitors, owner = dict(reversed(queued)), self._corpus.page_table.owner
        attempt, rows, read = (self._wave, walk.iteration.number, self._now), [], []
        for page, (row, result) in zip(ids, entries, strict=True):
            fetch, entity = result.fetch, visitors.get(page) or int(owner.values[page])
            self._outcomes[fetch.outcome] += 1
            self._conditions.add(entity, result, walk.settings_for(page), fetch.outcome)
            self._sites.note(row["key"])
            content = date = None
            if fetch.outcome == "ok":
                content, date = self._store_capture(row, result), fetch.captured_at or self._now
                read.append(page)
            answer = fetch.outcome, fetch.http_status, fetch.detail
            rows.append((*attempt, page, *answer, content, date))
        db.insert_many("fetches", _COLUMNS, rows)
        urls = {
            row["page"]: one.url for row, one in entries if one.url and one.fetch.outcome == "ok"
        }
        self._corpus.page_table.set_urls(self._wave, urls)
        self._corpus.pages.set_first_captured(read)
