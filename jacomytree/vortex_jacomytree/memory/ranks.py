"""PageRank, and a cache that lets it be computed while the corpus goes on working."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from vortex_idl.rpc import work
from vortex_jacomytree import turns
from vortex_jacomytree.memory.arrays import Array, concatenated, run_starts

DAMPING = 0.85
TOLERANCE = 1e-10

# A graph with fewer edges is ranked on the spot, even when a stale answer would do.
SMALL_GRAPH = 100_000
# The edges in one part of the matrix. A block of over 32 MiB goes back to the system once freed.
EDGES_IN_PART = 8_500_000


@work.stage("Working out PageRank")
def pagerank(edges: Callable[[], Iterable[tuple[Array, Array]]], nodes: Array) -> Array:
    """The PageRank of the nodes in a mask. `edges()` gives chunks of distinct edges, by source.

    Most pages of a crawl were never fetched, and so have no links out. Their rank is spread evenly
    over all nodes, just as the random jumps are, so it changes only the scale of the result. The
    ranks are therefore proportional to the solution of x = 1 + DAMPING * (what flows in).

    Only nodes with links out feed that sum. We iterate on those few until they converge, make one
    pass over all edges to rank the rest, and scale the total to 1.
    """
    linking, degrees = [], []
    for sources, _ in edges():
        turns.pause_or_stop()
        starts = run_starts(sources)
        linking.append(sources[starts])
        degrees.append(np.diff(starts, append=len(sources)))
    linking_nodes, share = concatenated(linking), DAMPING / concatenated(degrees)
    x = np.ones(len(linking_nodes))
    if len(linking_nodes):
        parts = _matrix(_inner_edges(edges(), degrees, linking_nodes, len(nodes)), len(x))
        change, size = np.inf, int(nodes.sum())
        while change > TOLERANCE * max(size, x.sum()):
            flow = x * share
            previous, x = x, np.ones(len(x))
            for columns, part in parts:
                turns.pause_or_stop()
                x += part @ flow[columns]
            change = np.abs(x - previous).sum()
        del parts, part
    ranks, flow, done = nodes.astype(float), x * share, 0
    for (_, targets), lengths in zip(edges(), degrees, strict=True):
        turns.pause_or_stop()
        np.add.at(ranks, targets, np.repeat(flow[done : done + len(lengths)], lengths))
        done += len(lengths)
    ranks /= ranks.sum() or 1
    return ranks


def _inner_edges(
    edges: Iterable[tuple[Array, Array]], degrees: list[Array], linking: Array, size: int
) -> Iterator[tuple[Array, Array]]:
    """The edges between linking nodes, in parts: their targets, and how many each source has."""
    place = np.full(size, -1, np.int32)
    place[linking] = np.arange(len(linking))
    inner, counts, held = [], [], 0
    for (_, targets), lengths in zip(edges, degrees, strict=True):
        turns.pause_or_stop()
        if len(targets):
            places = place.take(targets)
            inner.append(places[places >= 0])
            counts.append(np.add.reduceat(places >= 0, np.cumsum(lengths) - lengths, dtype=int))
            if (held := held + len(inner[-1])) >= EDGES_IN_PART:
                yield concatenated(inner), concatenated(counts)
                inner, counts, held = [], [], 0
    if inner:
        yield concatenated(inner), concatenated(counts)


def _matrix(inner: Iterable[tuple[Array, Array]], size: int) -> list[tuple[slice, Any]]:
    """A sparse matrix of ones, cut by columns.

    The ones would take two thirds of the memory of a whole matrix. Its parts can share theirs.
    """
    from scipy.sparse import csc_matrix  # It takes half a second, which most commands never need.

    pieces, parts, first = list(inner), [], 0
    ones = np.ones(max(len(rows) for rows, _ in pieces))
    for rows, counts in pieces:
        offsets = np.append(0, np.cumsum(counts)).astype(np.int32)
        part = csc_matrix((ones[: len(rows)], rows, offsets), shape=(size, len(counts)))
        parts.append((slice(first, first + len(counts)), part))
        first += len(counts)
    return parts


class RankCache:
    """The last scores computed, with the version of the data that they were computed from."""

    def __init__(self) -> None:
        self.version: object = None
        self.ranks: Array = np.empty(0)
        self._computing = threading.Lock()
        self._refreshing = threading.Lock()
        self._rest_until = 0.0

    def compute(self, version: object, rank: Callable[[], Array]) -> Array:
        with self._computing:
            if version != self.version:
                start = time.monotonic()
                self.ranks, self.version = rank(), version
                # During a crawl the ranks are always stale: spend a tenth of the time on them.
                self._rest_until = start + 10 * (time.monotonic() - start)
            return self.ranks

    def refresh_soon(
        self, refresh: Callable[[], object], turn: Callable[[], AbstractContextManager[None]]
    ) -> None:
        """Run `refresh` in a thread, unless one is under way or ended too short a time ago.

        It runs inside `turn()`.
        """

        def run() -> None:
            # It may wait long before it computes, and each thread would hold its own snapshot.
            if self._refreshing.acquire(blocking=False):
                try:
                    with turn():
                        refresh()
                finally:
                    self._refreshing.release()

        if not self._computing.locked() and time.monotonic() >= self._rest_until:
            self._rest_until = time.monotonic() + 1
            threading.Thread(target=run, daemon=True).start()
