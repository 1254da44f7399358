"""Where the crawl of an entity starts: the pages that users chose, or else its best known."""

import re
from collections.abc import Collection

import numpy as np

from vortex_idl.model import ROOT, Address
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import AMONG, Database, listed
from vortex_jacomytree.memory.arrays import Array, ids_of, mask_of, pack, run_starts

MOST_CITED = 5
# Ties go to the shorter key, and not to the page that happened to be stored first.
MAX_TIES = 1000

Cited = dict[int, list[tuple[int, int]]]

_TRIMMINGS = re.compile(r"^https?://(www\.)?|/$", re.IGNORECASE)


def loosely(url: str) -> str:
    """Enough to tell that a home page, which has no key here, is some stored page."""
    return _TRIMMINGS.sub("", url)


def chosen(db: Database, ids: Collection[int]) -> dict[int, list[Address]]:
    found: dict[int, list[Address]] = {}
    for entity, key, url, guessed in db.rows(
        f"""SELECT entity, key, s.url, guessed FROM start_pages s JOIN pages p ON p.id = page
        WHERE entity {AMONG} ORDER BY s.id""",
        listed(ids),
    ):
        found.setdefault(entity, []).append(Address(key=key, url=url, guessed=bool(guessed)))
    return found


def most_cited(corpus: Corpus, ids: Collection[int]) -> Cited:
    """Each entity's most cited pages and those that tie with the last, with their indegrees."""
    if not len(ids):
        return {}
    corpus.weights.settle()
    entities = mask_of(ids_of(ids), len(corpus.status.values))
    entities[ROOT] = False
    pages = corpus.pages.of(entities)
    pages = pages[corpus.weights.indegree[pages] > 0]
    if not len(pages):
        return {}
    owner, cited = corpus.pages.owner.values[pages], corpus.weights.indegree[pages]
    order = np.argsort(pack(owner, cited.max() - cited), kind="stable")
    pages, owner, cited = pages[order], owner[order], cited[order]
    starts = run_starts(owner)
    first: Array = np.repeat(starts, np.diff(starts, append=len(pages)))
    place = np.arange(len(pages)) - first
    last = cited[np.minimum(first + MOST_CITED - 1, len(pages) - 1)]
    keep = (place < MOST_CITED) | ((place < MAX_TIES) & (cited == last))
    found: Cited = {}
    for entity, page, count in zip(*(a[keep].tolist() for a in (owner, pages, cited)), strict=True):
        found.setdefault(entity, []).append((page, count))
    return found


def implied(db: Database, ids: Collection[int], cited: Cited) -> dict[int, list[Address]]:
    """The most cited pages, then the home page, with no key, if it is not among them."""
    pages = listed(page for entity in ids for page, _ in cited.get(entity, ()))
    rows = db.rows(f"SELECT id, key, url FROM pages WHERE id {AMONG}", pages)
    order = {page: (len(key), key, url) for page, key, url in rows}
    found = {}
    for entity, home in db.rows(
        f"SELECT id, home_page FROM entities WHERE id {AMONG}", listed(ids)
    ):
        best = sorted((-count, *order[page]) for page, count in cited.get(entity, ()))
        found[entity] = starts = [Address(key=key, url=url) for *_, key, url in best[:MOST_CITED]]
        if home and loosely(home) not in [loosely(start.url) for start in starts]:
            starts.append(Address(key="", url=home))
    return found
