"""A page that was never read takes the address by which its own entity links to it.

A page is stored as its first link spelled it. Another site may have written `http://oak.org/lab`,
where only `https://www.oak.org/lab/` answers. The page would then seem gone, and whether it did
would depend on which site was read first.

So the first link from inside the entity is compared with what is stored. If they differ, the page
takes the new address, and is asked for again if the old one has failed. Until there is such a link,
the entity's sitemaps and feeds count as one. They are more often out of date, so a link overrules
them.
"""

import sqlite3
from itertools import chain

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.domain.outcomes import is_gone
from vortex_idl.generated.jacomytree import PageResult
from vortex_idl.generated.model import Outcome
from vortex_jacomytree import page_urls
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.queue import Walk
from vortex_jacomytree.memory.arrays import EMPTY, Array, distinct, id_array

_ANSWERED: tuple[Outcome, ...] = ("ok", "redirect", "not_text")
# Besides a page that is gone, these may be the fault of the scheme or of the `www.`.
_WRONG_ORIGIN: tuple[Outcome, ...] = ("tls", "connection")


def adopt(
    walk: Walk,
    urls: list[str],
    ids: list[int],
    first_new: int,
    fetched: list[tuple[sqlite3.Row, PageResult]],
) -> None:
    """Call it once a batch's fetches are written.

    `urls` and `ids` are by row of the batch's table. The pages from `first_new` came with it.
    """
    corpus = walk.corpus
    waiting = corpus.own_spellings
    due = {row["page"]: waiting[row["page"]] for row, _ in fetched if row["page"] in waiting}
    for page in due:
        corpus.rollback.put(waiting, page, None)
    for page, url in (due | _differing(corpus, urls, ids, first_new, fetched)).items():
        if corpus.db.value("SELECT 1 FROM queue WHERE page = ? AND waiting", page):
            # A worker may be asking for the old address right now.
            corpus.rollback.put(waiting, page, url)
        elif _may_be_misspelled(corpus, page):
            _respell(walk, page, url)


def _differing(
    corpus: Corpus,
    urls: list[str],
    ids: list[int],
    first_new: int,
    fetched: list[tuple[sqlite3.Row, PageResult]],
) -> dict[int, str]:
    """The older pages that their entity now links to for the first time, by another address."""
    links = {row["page"]: one.links.targets for row, one in fetched if one.links}
    lists = {row["page"]: one.listed for row, one in fetched if one.listed}
    pages = id_array(ids)
    corpus.linked_from_inside.grow(corpus.page_table.next_id)
    linked = _first_from_inside(corpus, pages, links)
    corpus.linked_from_inside.set(pages[linked], True)
    rows = np.append(linked, _first_from_inside(corpus, pages, lists))
    rows = rows[(pages[rows] < first_new) & (corpus.pages.read.values[pages[rows]] == 0)]
    if not (written := {ids[row]: urls[row] for row in rows.tolist()}):
        return {}
    stored = page_urls.with_keys(corpus.db, corpus.wave, written)
    return {page: written[page] for page, _, url in stored if url != written[page]}


def _first_from_inside(corpus: Corpus, pages: Array, named: dict[int, list[int]]) -> Array:
    """Of the rows that some pages name, those of their own entities that no link has spelled."""
    if not named:
        return EMPTY
    owner, rows = corpus.page_table.owner.values, id_array(chain.from_iterable(named.values()))
    naming = np.repeat(owner[list(named)], [len(some) for some in named.values()])
    is_first = ~corpus.linked_from_inside.values[pages[rows]]
    return distinct(rows[is_first & (owner[pages[rows]] == naming)])


def _may_be_misspelled(corpus: Corpus, page: int) -> bool:
    """Not if its address has answered in any wave, or has failed as any spelling would."""
    attempts = corpus.db.rows(
        """SELECT wave, outcome, http_status, content FROM waves w
        CROSS JOIN fetches f ON f.wave = w.id AND f.page = ?""",
        page,
    )
    return all(
        not (content or outcome in _ANSWERED)
        and (wave != corpus.wave or outcome in _WRONG_ORIGIN or is_gone(outcome, status))
        for wave, outcome, status, content in attempts
    )


def _respell(walk: Walk, page: int, url: str) -> None:
    corpus = walk.corpus
    corpus.page_table.set_url(page, corpus.wave, url)
    host = keys.host(corpus.db.value("SELECT key FROM stored_pages WHERE id = ?", page))
    if corpus.db.run(
        """UPDATE queue SET waiting = 1, followed = 0, host = ?1, url = ?2, guessed = 0,
        cookies = '', notes = '', detour = ''
        WHERE page = ?3 AND url != ?2 AND role IN ('start', 'page')""",
        *(host, url, page),
    ).rowcount:
        walk.hosts.add(host)
