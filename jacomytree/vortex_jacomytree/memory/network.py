"""The entity graph as users see it: no loops, no removed links, and its degrees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vortex_idl.model import ROOT, STATUSES
from vortex_jacomytree.memory.arrays import Array, unpack

# An entity's status in memory is its index in STATUSES.
NO_ENTITY = -1
IN, UNDECIDED, OUT, DISCOVERED = map(STATUSES.index, ("IN", "UNDECIDED", "OUT", "DISCOVERED"))


@dataclass(frozen=True)
class Edges:
    """Sorted by source, then by target."""

    sources: Array
    targets: Array
    weights: Array

    @classmethod
    def visible(cls, pairs: Array, weights: Array, removed: Array) -> "Edges":
        sources, targets = unpack(pairs)
        keep = sources != targets
        if len(removed):
            keep &= ~np.isin(pairs, removed)
        return cls(sources, targets, weights).where(keep)

    def where(self, keep: Array | slice) -> "Edges":
        return Edges(self.sources[keep], self.targets[keep], self.weights[keep])

    def leaving(self, entity: int) -> "Edges":
        return self.where(slice(*np.searchsorted(self.sources, [entity, entity + 1])))


@dataclass(frozen=True)
class Network:
    """A snapshot, which may be read without the corpus's lock. Arrays are indexed by entity."""

    edges: Edges
    status: Array
    pages: Array
    crawled_pages: Array

    @cached_property
    def present(self) -> Array:
        """The nodes: every entity, and Rest of the world when it holds pages."""
        present: Array = self.status != NO_ENTITY
        present[ROOT] = self.pages[ROOT] > 0
        return present

    def _degree(self, counted: Array, others: Array, ends: Array) -> Array:
        return np.bincount(ends[counted[others]], minlength=len(self.status))

    @cached_property
    def cited(self) -> Array:
        members = (self.status == IN) | (self.status == UNDECIDED)
        return self._degree(members, self.edges.sources, self.edges.targets)

    @cached_property
    def indegree(self) -> Array:
        return self._degree(self.status != OUT, self.edges.sources, self.edges.targets)

    @cached_property
    def outdegree(self) -> Array:
        return self._degree(self.status != OUT, self.edges.targets, self.edges.sources)

    def around(self, entity: int, radius: int) -> Array:
        reached = np.zeros(len(self.status), bool)
        reached[entity] = True
        for _ in range(radius):
            crossing = self.edges.where(reached[self.edges.sources] != reached[self.edges.targets])
            if not len(crossing.sources):
                break
            reached[crossing.sources] = reached[crossing.targets] = True
        return reached
