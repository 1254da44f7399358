"""How a crawl's calls take the corpus's lock. Call these functions without it.

Each usually takes it once. But while somebody reads a large corpus, a call does its work in parts,
each as if Core had asked for it alone, and lets users' calls go between them. See turns.py.
"""

import time
from contextlib import closing

from vortex_idl.generated.jacomytree import Advance, Backlog, Frontier, PageResult
from vortex_idl.generated.model import UrlTable
from vortex_idl.rpc import work
from vortex_jacomytree import turns
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import advances, frontiers, results
from vortex_jacomytree.database import IN_LIST, as_json

# A part holds the lock for some tens of milliseconds, if it stores or admits this many pages.
PAGES_IN_PART, ADMITTED_IN_PART = 16, 2000


def _has_reader(corpus: Corpus) -> bool:
    return corpus.is_large() and time.monotonic() < corpus.read_until


def _joined(parts: list[Backlog]) -> Backlog:
    parts[-1].hosts = sorted({host for part in parts for host in part.hosts})
    parts[-1].idle = sorted({entity for part in parts for entity in part.idle})
    return parts[-1]


def store(
    corpus: Corpus, table: UrlTable, batch: list[PageResult], shorteners: list[str]
) -> Backlog:
    with corpus.bulk_turn():
        if not (batch and _has_reader(corpus)):
            with corpus.lock:
                return results.store(corpus, table, batch, shorteners)
        _read_ahead(corpus, table)
        stored = []
        for first in range(0, len(batch), PAGES_IN_PART):
            part = batch[first : first + PAGES_IN_PART]
            corpus.turns.let_users_go_first()
            with corpus.lock:
                is_whole = len(part) == len(batch)
                stored.append(results.store(corpus, table, part, shorteners, is_whole))
        return _joined(stored)


def _read_ahead(corpus: Corpus, table: UrlTable) -> None:
    """Have the system fetch what will be looked up, so that no reader waits for that disk."""
    with closing(corpus.open_reader()) as db:
        db.value(f"SELECT count(*) FROM pages WHERE key {IN_LIST}", as_json(table.keys))


def get_frontiers(
    corpus: Corpus, entities: list[int], shorteners: list[str], as_columns: bool = False
) -> list[Frontier]:
    found = _read_frontiers(corpus, entities, shorteners)
    return found if as_columns else list(map(frontiers.without_columns, found))


def _read_frontiers(corpus: Corpus, entities: list[int], shorteners: list[str]) -> list[Frontier]:
    with corpus.lock, work.holding():
        if not (_has_reader(corpus) and frontiers.are_apart(corpus, entities)):
            return frontiers.get(corpus, entities, shorteners)
    found = []
    with corpus.turns.in_background():
        for entity in sorted(set(entities)):
            turns.pause()
            with corpus.lock, work.holding():
                own = frontiers.get(corpus, [entity], shorteners)
            # A walk of scope web that has begun meanwhile is left to the next call.
            found += [one for one in own if [visit.entity.id for visit in one.visits] == [entity]]
    return found


def advance(
    corpus: Corpus, table: UrlTable, decisions: list[Advance], shorteners: list[str]
) -> Backlog:
    # Only the start of visits brings a table, and that is one decision for them all.
    if table.keys or not _has_reader(corpus):
        return advances.advance(corpus, table, decisions, shorteners)
    parts, admitted, stored = [list[Advance]()], 0, []
    for decision in decisions:
        if admitted >= ADMITTED_IN_PART:
            parts.append([])
            admitted = 0
        parts[-1].append(decision)
        admitted += len(decision.admitted)
    for part in parts:
        corpus.turns.let_users_go_first()
        stored.append(advances.advance(corpus, table, part, shorteners))
    return _joined(stored)
