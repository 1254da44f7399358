"""A page is not given up until it was asked for as its own entity spells it.

When a fetch fails in a way that may be the fault of its address, the page is queued again under the
next of those that own_spellings.py has noted.
"""

import sqlite3

from vortex_idl.domain import keys
from vortex_idl.domain.outcomes import is_gone
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.jacomytree import PageResult
from vortex_idl.generated.model import Address, Outcome
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.stored_words import REDIRECT, START_PAGE

# These may be the fault of the scheme or of the `www.`, and of no other part of an address.
_WRONG_ORIGIN: tuple[Outcome, ...] = ("tls", "connection", "timeout")

Fetched = list[tuple[sqlite3.Row, PageResult]]


def origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def respell(corpus: Corpus, page: int, url: str, through_exception: bool) -> None:
    # A stored address must give its page's key with no exception, unless the page is derived.
    if not through_exception or page in corpus.page_table.derived:
        corpus.page_table.set_url(page, corpus.wave, url)


def retry(corpus: Corpus, iteration: int, fetched: Fetched, gained: set[int]) -> set[str]:
    """Queue again what has failed and has an address left, of a batch's pages and of `gained`.

    Returns the hosts that now have pages waiting.
    """
    db, hosts = corpus.db, set[str]()
    for row, one in fetched:
        if row["role"] == START_PAGE and one.fetch.outcome != "ok":
            _add_stored_address(corpus, row["page"], one.fetch)
    query = f"SELECT DISTINCT page FROM spellings WHERE page {IN_LIST}"
    spelled = set(db.column(query, as_json(row["page"] for row, _ in fetched)))
    if asked := [(row, one) for row, one in fetched if row["page"] in spelled]:
        mark_asked(corpus, iteration, [(row["page"], row["url"]) for row, _ in asked])
        # These have taken the address that answered.
        read = as_json(row["page"] for row, one in asked if one.url)
        db.run(f"DELETE FROM spellings WHERE page {IN_LIST}", read)
    if not (pages := spelled | gained):
        return hosts
    for page, key, failed in db.rows(
        f"""SELECT page, key, url FROM queue JOIN stored_pages p ON p.id = page
        WHERE page {IN_LIST} AND role IN ('start', 'page')
        GROUP BY page HAVING NOT max(waiting)""",
        as_json(pages),
    ):
        if url := take_next(corpus, page, Address(key=key, url=failed), iteration):
            hosts.add(host := keys.host(key))
            db.run(
                """UPDATE queue SET waiting = 1, followed = 0, host = ?, url = ?, guessed = 0,
                cookies = '', notes = '', detour = ''
                WHERE page = ? AND role IN ('start', 'page')""",
                *(host, url, page),
            )
    return hosts


def take_next(corpus: Corpus, page: int, last: Address, since: int = 1) -> str | None:
    """The next address for a page, if its fetch in this wave may have failed through the last.

    It is one that no iteration from `since` on has asked for.
    """
    for url, through_exception, outcome, status, target in corpus.db.rows(
        """SELECT url, through_exception, outcome, http_status,
            (SELECT key FROM stored_pages WHERE id = redirect)
        FROM spellings s CROSS JOIN fetches f ON f.wave = ? AND f.page = s.page
        WHERE s.page = ? AND url != ? AND asked_in < ? ORDER BY url DESC""",
        *(corpus.wave, page, last.url, since),
    ):
        # Many a server sends all that is asked of its other name to its home page.
        is_sent_home = outcome == REDIRECT and target and keys.has_home_path(target)
        if (
            is_gone(outcome, status)
            or (is_sent_home and not keys.has_home_path(last.key))
            or (outcome in _WRONG_ORIGIN and origin(url) != origin(last.url))
        ):
            respell(corpus, page, url, through_exception)
            return str(url)
    return None


def mark_asked(corpus: Corpus, iteration: int, addresses: list[tuple[int, str]]) -> None:
    query = f"UPDATE spellings SET asked_in = {iteration:d} WHERE page = ? AND url = ?"
    corpus.db.executemany(query, addresses)


def _add_stored_address(corpus: Corpus, page: int, fetch: Fetch) -> None:
    """A chosen start page has an address of its own, with which no link was compared.

    The stored one may be another site's. That is no reason to leave the scheme that a user typed,
    unless the page was read there.
    """
    db = corpus.db
    was_read = """SELECT 1 FROM waves w CROSS JOIN fetches f ON f.wave = w.id AND page = ?
        WHERE content NOT NULL"""
    if (
        is_gone(fetch.outcome, fetch.http_status)
        or fetch.outcome == REDIRECT
        or (fetch.outcome in _WRONG_ORIGIN and db.value(was_read, page))
    ):
        db.run(
            """INSERT OR IGNORE INTO spellings (page, url, through_exception)
            SELECT page, p.url, ? FROM start_pages s JOIN pages p ON p.id = page
            WHERE page = ? AND s.url != p.url""",
            *(page in corpus.page_table.derived, page),
        )
