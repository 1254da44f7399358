"""Whose home pages a request to peek stands for."""

import time

import numpy as np

from vortex_idl.domain.outcomes import may_pass
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import HomePage
from vortex_idl.generated.model import ROOT, Address
from vortex_idl.generated.peeks import PeekRequest
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.visits import is_wanted
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import Array, id_array, padded
from vortex_jacomytree.review.orders import Order
from vortex_jacomytree.review.ranker import ranker_of
from vortex_jacomytree.wave_views import in_wave

# Seconds after which the background tries a failure again, if its cause may pass.
REST = 3600


def choose(corpus: Corpus, request: PeekRequest) -> list[HomePage]:
    """Call it without the lock."""
    if request.min_cited < 0 or (request.limit or 0) < 0:
        raise Refused("The least number of citations, and the limit, must be 0 or more.")
    order = None
    if request.entities is None:
        ranker = ranker_of(in_wave(corpus, ""))
        order = ranker.latest() if request.in_background else ranker.fresh()
    with corpus.lock:
        if order:
            ids = _most_promising_first(_never_read(corpus, request.in_background), order)
        else:
            named = dict.fromkeys(request.entities or ())
            corpus.require(*named)
            ids = id_array([id for id in named if id != ROOT and is_wanted(corpus, id)])
        ids = ids[corpus.network().cited[ids] >= request.min_cited][: request.limit]
        query = f"SELECT id, home_page FROM entities WHERE id {IN_LIST} AND home_page != ''"
        homes = dict(corpus.db.rows(query, as_json(ids)))
    return [
        HomePage(entity=id, address=Address(key="", url=homes[id]))
        for id in ids.tolist()
        if id in homes
    ]


def _most_promising_first(ids: Array, order: Order) -> Array:
    """Those that were found since the order was made come last, as they were given."""
    ranks = padded(order.ranks(), int(ids.max(initial=0)) + 1)
    ranked: Array = ids[np.argsort(-ranks[ids], kind="stable")]
    return ranked


def _never_read(corpus: Corpus, in_background: bool) -> Array:
    db, network = corpus.db, corpus.network()
    query = "SELECT id FROM entities WHERE status = 'DISCOVERED' AND id != ? AND home_page != ''"
    ids = id_array(db.column(query, ROOT))
    rested = time.time() - REST
    settled = [
        entity
        for entity, outcome, status, at in db.rows(
            "SELECT entity, outcome, http_status, peeked_at FROM peeks"
        )
        if outcome == "ok" or (in_background and not (at < rested and may_pass(outcome, status)))
    ]
    ids = ids[(network.crawled_pages[ids] == 0) & ~np.isin(ids, settled)]
    most_cited_first: Array = ids[np.lexsort((ids, -network.indegree[ids], -network.cited[ids]))]
    return most_cited_first
