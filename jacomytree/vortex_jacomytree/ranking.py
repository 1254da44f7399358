"""The PageRank of a corpus's pages and entities: kept, made at once, or made in the background."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import Array, padded
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.memory.ranks import SMALL_GRAPH, pagerank


def rank_pages(corpus: Corpus, graph: PageGraph) -> Array:
    return corpus.memory.page_ranks.compute(
        graph.version, lambda: pagerank(graph.edges, graph.nodes())
    )


def page_ranks(corpus: Corpus, exact: bool = True, needed: bool = False) -> Array:
    """PageRank by page id. Call it without the lock.

    Without `exact`, a large corpus gives its last ranks at once and refreshes them in the
    background. The array then has no place for the pages that were stored since. If there are no
    ranks yet, it is empty, unless they are `needed`, as they are for an order.
    """
    cache = corpus.memory.page_ranks
    exact = exact or (needed and not len(cache.ranks))
    if not exact and corpus.weights.links > SMALL_GRAPH:
        cache.refresh_soon(partial(page_ranks, corpus), corpus.refreshing_scores)
        return cache.ranks
    with corpus.lock:
        if cache.version == corpus.graph_version():
            return cache.ranks
        # Only now is the count of links up to date.
        if not exact and corpus.weights.links > SMALL_GRAPH:
            cache.refresh_soon(partial(page_ranks, corpus), corpus.refreshing_scores)
            return cache.ranks
        graph = corpus.page_graph_later()
    return rank_pages(corpus, graph())


def refresh_page_ranks(corpus: Corpus) -> None:
    """Start to rank the pages in the background, so that the next search need not.

    It waits half a second first, which spares the work in a process that is about to end.
    """

    def rank() -> None:
        with corpus.refreshing_scores():
            page_ranks(corpus)

    if corpus.weights.links > SMALL_GRAPH:
        timer = threading.Timer(0.5, rank)
        timer.daemon = True
        timer.start()


def entity_ranks(corpus: Corpus, exact: bool = True, needed: bool = False) -> Callable[[], Array]:
    """Return a function that gives the PageRank of each entity, for the network as it is now.

    Call this with the lock, and that function, which does the long work, without it.
    `exact` and `needed` are as for `page_ranks`. An entity that has no rank yet gets 0.
    """
    cache, network = corpus.link_counts().entity_ranks, corpus.network()
    exact = exact or (needed and not len(cache.ranks))
    size = len(network.status)
    # A status does not move the ranks, but an entity that comes or goes does.
    version = corpus.graph_version(), np.packbits(network.present).tobytes()

    compute = partial(
        cache.compute, version, lambda: pagerank(network.edge_chunks, network.present)
    )
    if not exact and len(network.pairs) > SMALL_GRAPH and cache.version != version:
        cache.refresh_soon(compute, corpus.refreshing_scores)
        return lambda: padded(cache.ranks, size)
    return lambda: padded(compute(), size)
