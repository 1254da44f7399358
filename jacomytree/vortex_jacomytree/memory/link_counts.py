"""The weights and degrees that the links of some places give. weights.py keeps them up to date."""

import threading
import time
from collections.abc import Iterable

import numpy as np

from vortex_idl.domain.counting import Places
from vortex_jacomytree.memory.arrays import (
    Array,
    Runs,
    concatenated,
    distinct,
    pack,
    sum_tallies,
    tally,
    unpack,
)
from vortex_jacomytree.memory.columns import lengthened
from vortex_jacomytree.memory.network import Network, count_degrees
from vortex_jacomytree.memory.pair_weights import PairWeights, Tally
from vortex_jacomytree.memory.ranks import RankCache


def grouped(edges: Runs, owner: Array) -> list[Tally]:
    """The pairs of entities that some edges join, and the edges between each, for `sum_tallies`."""
    # Most of a page's links stay in its entity, and need only be counted, not sorted.
    entities, ends = owner.take(edges.pages), owner.take(edges.targets)
    crossing = np.flatnonzero(np.repeat(entities, edges.lengths) != ends)
    leaving = np.diff(np.searchsorted(crossing, np.cumsum(edges.lengths)), prepend=0)
    pairs = np.repeat(entities.astype(np.int64) << 32, leaving)
    pairs |= ends.take(crossing)
    return [tally(pairs), sum_tallies([(pack(entities, entities), edges.lengths - leaving)])]


def distinct_targets(edges: Iterable[tuple[Array, Array]], owner: Array) -> Tally:
    """For each pair of different entities, how many pages of the second the first links to."""
    cited = []
    for sources, targets in edges:
        starts = owner.take(sources)
        crossing = np.flatnonzero(starts != owner.take(targets))
        cited.append(distinct(pack(starts[crossing], targets[crossing])))
    entities, pages = unpack(distinct(concatenated(cited)))
    return tally(pack(entities, owner.take(pages)))


class LinkCounts:
    """Few readers need each page's indegree, so it is counted only with `by_page`."""

    def __init__(self, places: Places, by_page: bool) -> None:
        self.places = places
        self.by_page = by_page
        self.asked_at = time.monotonic()
        self.pairs = PairWeights()
        # The three rows of `count_degrees`, with removed links still counted.
        self.degrees: Array = np.empty((3, 0), np.int32)
        # The number of page links, and for each page the number that lead to it.
        self.links = 0
        self.indegree: Array = np.empty(0, np.int32)
        # Changes to the weights that `apply` has yet to make.
        self._waiting: list[Tally] = []
        # Two threads may count at once.
        self._adding = threading.Lock()
        # What readers have worked out from these counts, each with the version that it is of.
        self.network: tuple[object, Network] | None = None
        self.entity_ranks, self.target_weights = RankCache(), RankCache()

    def make_room(self, pages: int, entities: int) -> None:
        if self.by_page:
            self.indegree = lengthened(self.indegree, pages)
        self.degrees = lengthened(self.degrees, entities)

    def copy_from(self, other: "LinkCounts") -> None:
        self.pairs, self.links, self.degrees = other.pairs, other.links, other.degrees.copy()
        if self.by_page:
            self.indegree[:] = other.indegree

    def count(self, sources: Array, targets: Array, owner: Array, sign: int) -> None:
        """Add some edges, or with a `sign` of -1 take them away. `apply` must follow."""
        self.count_runs(Runs.of(sources, targets), owner, sign)

    def count_runs(self, edges: Runs, owner: Array, sign: int) -> None:
        parts = grouped(edges, owner)
        with self._adding:
            self.links += sign * len(edges.targets)
            if self.by_page:
                np.add.at(self.indegree, edges.targets, np.int32(sign))
            self._waiting += [(pairs, sign * counts) for pairs, counts in parts]

    def apply(self, status: Array) -> None:
        """Change the weights, and the degrees where a pair appears or disappears."""
        pairs, changes = sum_tallies(self._waiting)
        self._waiting = []
        held = self.pairs.weights(pairs)
        count_degrees(self.degrees, pairs[held == 0], status, 1)
        count_degrees(self.degrees, pairs[held + changes == 0], status, -1)
        self.pairs = self.pairs.plus((pairs, changes))

    def follow_statuses(self, old: Array, new: Array, changed: Array, flipped: Array) -> None:
        """Recount the degrees around some entities. `flipped` became OUT, or ceased to be."""
        pairs = self.pairs.among(sources=changed)[0]
        if flipped.any():
            pairs = distinct(np.append(pairs, self.pairs.among(targets=flipped)[0]))
        count_degrees(self.degrees, pairs, old, -1)
        count_degrees(self.degrees, pairs, new, 1)
