"""Notes the addresses by which an entity names its own pages.

A page is stored as its first link spelled it. That may be `http://oak.org/lab`, where only
`https://www.oak.org/lab/` answers. The page would then seem gone, and whether it did would depend
on which link was read first.

So each address by which an entity names one of its own pages is compared with the stored one, and
goes into the table `spellings` if it differs. respelling.py asks for these if the page fails.

One more rule saves requests. A page that was never queued takes the address of the first link from
its own entity at once, or until there is such a link, that of the entity's sitemap or feed.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from vortex_idl.generated.jacomytree import PageResult
from vortex_idl.generated.model import UrlTable
from vortex_jacomytree import page_urls
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.respelling import Fetched, mark_asked, origin, respell
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import Array, distinct, id_array
from vortex_jacomytree.stored_words import START_PAGE

# A site that puts a session's id in its links spells a page anew each time.
MAX_SPELLINGS = 4
_INSERT = "INSERT OR IGNORE INTO spellings (page, url, through_exception) VALUES (?, ?, ?)"


class _Spelling(NamedTuple):
    page: int
    url: str
    is_first: bool
    """No link from the page's entity is known to have come before it."""
    through_exception: bool = False


@dataclass
class Notes:
    """Notes the addresses of one batch, once its fetches are written.

    Few need a look at the file, since `Corpus.last_own_link` has a hash of the address by which
    each page's entity last linked to it. A restart loses those, which costs reads and no address.
    """

    corpus: Corpus
    iteration: int
    table: UrlTable
    ids: list[int]
    """The page of each row of the table."""
    first_new: int
    """The pages from this one on came with the table."""
    is_recrawl: bool = False

    def take(self, fetched: Fetched) -> set[int]:
        """Returns the pages that have gained a spelling."""
        corpus = self.corpus
        corpus.last_own_link.grow(corpus.page_table.next_id)
        found = self._named(fetched, are_links=True) + self._named(fetched, are_links=False)
        if not found:
            return set()
        db, among = corpus.db, as_json(pages := {one.page for one in found})
        stored = {page: url for page, _, url in page_urls.with_keys(db, corpus.wave, pages)}
        # A start page is asked for as its user typed it, whatever is stored.
        query = f"SELECT page, url FROM queue WHERE page {IN_LIST} AND role = ?"
        asked = stored | dict(db.rows(query, among, START_PAGE))
        known = defaultdict[int, set[str]](set)
        for page, url in db.rows(f"SELECT page, url FROM spellings WHERE page {IN_LIST}", among):
            known[page].add(url)
        # The stored address need not be noted while it is the only one. But one that an exception
        # has lent to a page must be, since it goes when any link names that page.
        found = [
            one
            for one in found
            if one.through_exception
            or one.page in known
            or not one.url == stored[one.page] == asked[one.page]
        ]
        return self._store(found, stored, asked, known, fetched) if found else set()

    def _named(self, fetched: Fetched, are_links: bool) -> list[_Spelling]:
        """How these pages spell those of their own entities, in links or else in lists."""
        corpus, table, owner = self.corpus, self.table, self.corpus.page_table.owner.values
        usual: dict[int, list[int]] = {}
        unusual: list[tuple[int, str, bool]] = []
        for source, result in fetched:
            if not (rows := _linked(result) if are_links else result.listed):
                continue
            if own := {
                row: page
                for row in result.spellings
                if owner[page := self.ids[table.aliases.get(row, row)]] == owner[source["page"]]
            }:
                for row in sorted(own.keys() & rows):
                    unusual += [(own[row], u, row in table.aliases) for u in result.spellings[row]]
                rows = [row for row in rows if row not in own]
            usual[source["page"]] = rows
        found = self._usual(usual, are_links) if usual else []
        for page, url, through_exception in dict.fromkeys(unusual):
            if self.is_recrawl or not corpus.pages.read.values[page]:
                last, now = corpus.last_own_link.values[page], self._hashes([url])
                if last != now[0]:
                    found.append(_Spelling(page, url, not last, through_exception))
                    if are_links:
                        corpus.last_own_link.set([page], now)
        return found

    def _usual(self, named: dict[int, list[int]], are_links: bool) -> list[_Spelling]:
        """The same for rows that are spelled as in the table. This runs for every link."""
        corpus, urls, owner = self.corpus, self.table.urls, self.corpus.page_table.owner.values
        pages, rows = id_array(self.ids), id_array(chain.from_iterable(named.values()))
        naming = np.repeat(owner[list(named)], [len(some) for some in named.values()])
        rows = distinct(rows[owner[pages[rows]] == naming])
        if not self.is_recrawl:
            rows = rows[~corpus.pages.read.values[pages[rows]]]
        pages, now = pages[rows], self._hashes([urls[row] for row in rows.tolist()])
        last = corpus.last_own_link.values[pages]
        if are_links:
            corpus.last_own_link.set(pages, now)
        unsure = (last != now) & (pages < self.first_new)
        return [
            _Spelling(self.ids[row], urls[row], not known)
            for row, known in zip(rows[unsure].tolist(), last[unsure].tolist(), strict=True)
            if row not in self.table.aliases
        ]

    def _hashes(self, urls: list[str]) -> Array:
        """Never 0. They change with the iteration, since the stored addresses may have too."""
        hashes = np.fromiter(map(hash, urls), np.int64, len(urls)) + 2 * self.iteration
        return hashes.astype(np.uint32) | 1

    def _store(
        self,
        found: list[_Spelling],
        stored: dict[int, str],
        asked: dict[int, str],
        known: defaultdict[int, set[str]],
        fetched: Fetched,
    ) -> set[int]:
        """`asked` has the address by which a crawl first asks for each page."""
        corpus, db, among = self.corpus, self.corpus.db, as_json({one.page for one in found})
        gained = set[int]()
        tried = f"""SELECT page, max(content NOT NULL), max(iteration = ?) FROM waves w
            CROSS JOIN fetches f ON f.wave = w.id AND page {IN_LIST} GROUP BY page"""
        attempts = {page: rest for page, *rest in db.rows(tried, self.iteration, among)}
        queued = set(db.column(f"SELECT page FROM queue WHERE page {IN_LIST}", among))
        working = {origin(one.url) for _, one in fetched if one.url}
        for page, url, is_first, through_exception in found:
            was_read, is_current = attempts.get(page, (False, False))
            if is_current and corpus.pages.read.values[page]:
                continue
            if url in known[page] or len(known[page]) >= MAX_SPELLINGS:
                continue
            # The stored address stays among them, unless it seems to be only another site's.
            old, is_only = stored[page], not known[page]
            if is_only and old != url and (was_read or not is_first or origin(old) in working):
                db.run(_INSERT, page, old, page in corpus.page_table.derived)
                known[page].add(old)
            db.run(_INSERT, page, url, through_exception)
            known[page].add(url)
            if (is_only or asked[page] != old) and (is_current or page in queued):
                mark_asked(corpus, self.iteration, [(page, asked[page])])
            gained.add(page)
            if is_first and page not in attempts and page not in queued:
                respell(corpus, page, url, through_exception)
        return gained


def _linked(result: PageResult) -> list[int]:
    if result.links:
        return result.links.targets
    return [] if result.target is None else [result.target]
