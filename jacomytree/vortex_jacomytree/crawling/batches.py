"""How a batch of fetches takes the corpus's lock: whole, or in parts while somebody is reading."""

import time
from contextlib import closing

from vortex_idl.generated.jacomytree import Backlog, PageResult
from vortex_idl.generated.model import UrlTable
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import results
from vortex_jacomytree.database import IN_LIST, as_json

# A part of this many pages holds the lock for some tens of milliseconds.
PAGES_IN_PART = 16


def store(
    corpus: Corpus, table: UrlTable, batch: list[PageResult], shorteners: list[str]
) -> Backlog:
    """Call it without the lock. Each part is stored as if a worker had reported it by itself."""
    # As in `in_bulk`, in service.py.
    with corpus.bulk_turn:
        corpus.checkpoint()
        if not (batch and corpus.is_large() and time.monotonic() < corpus.read_until):
            with corpus.lock:
                return results.store(corpus, table, batch, shorteners)
        _read_ahead(corpus, table)
        hosts, idle = set[str](), set[int]()
        for first in range(0, len(batch), PAGES_IN_PART):
            part = batch[first : first + PAGES_IN_PART]
            corpus.turns.let_users_go_first()
            with corpus.lock:
                backlog = results.store(corpus, table, part, shorteners, len(part) == len(batch))
            hosts.update(backlog.hosts)
            idle.update(backlog.idle)
        backlog.hosts, backlog.idle = sorted(hosts), sorted(idle)
        return backlog


def _read_ahead(corpus: Corpus, table: UrlTable) -> None:
    """Have the system fetch what will be looked up, so that no reader waits for that disk."""
    with closing(corpus.open_reader()) as db:
        db.value(f"SELECT count(*) FROM pages WHERE key {IN_LIST}", as_json(table.keys))
