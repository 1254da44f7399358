"""`findUnknownLinks`: for an export of all waves, the absences of edges that prove nothing.

An edge that a wave lacks is judged as a diff would, against the nearest wave on each side that has
it. Whole diffs of those pairs would take the square of the number of waves. Here each wave is
observed once, and each pair of waves looks only at the edges that it has to judge.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.waves import Sightings
from vortex_idl.rpc import work
from vortex_jacomytree.comparison.coverage import SameHost
from vortex_jacomytree.comparison.kept_observations import KeptObservations
from vortex_jacomytree.comparison.links import link_doubts, on_same_host
from vortex_jacomytree.comparison.observation import Observation
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import Array, id_array, mask_of, pack, run_starts


def find_unknown(corpus: Corpus, asked: Sightings) -> list[list[int]]:
    """For each wave, the edges that it lacks and could not have seen."""
    seen = [id_array(edges) for edges in asked.seen]
    size, numbers = len(asked.sources), range(len(seen))
    is_stray = any(((edges < 0) | (edges >= size)).any() for edges in seen)
    if is_stray or len(asked.targets) != size or len(asked.waves) != len(seen):
        raise Refused("Each edge needs two ends, and each wave a list of places among the edges.")
    ends = id_array(asked.sources), id_array(asked.targets)
    if any(((ids < 0) | (ids >= len(corpus.status.values))).any() for ids in ends):
        raise Refused("The ends of an edge must be ids of entities.")
    pairs, waves = pack(*ends), KeptObservations(corpus, asked.waves, asked.links)

    def same_host(sources: Array, targets: Array) -> Array:
        with corpus.lock:
            return on_same_host(corpus.db, sources, targets)

    unknown: list[list[int]] = [[] for _ in seen]
    with closing(waves):
        for side, order in (("earlier", numbers), ("later", numbers[::-1])):
            with work.stage(f"Comparing each wave with {side} ones", len(order)) as report:
                for done, (wave, nearest) in enumerate(_nearest_sightings(seen, size, order)):
                    report(done)
                    nearest[unknown[wave]] = -1
                    unknown[wave] += _judge(waves, wave, pairs, nearest, same_host)
    return unknown


def _nearest_sightings(
    seen: list[Array], size: int, order: Iterable[int]
) -> Iterator[tuple[int, Array]]:
    """Each wave, and the last before it to see each edge: -1 if it saw that too, or none did."""
    last = np.full(size, -1)
    for wave in order:
        yield wave, np.where(mask_of(seen[wave], size), -1, last)
        last[seen[wave]] = wave


def _judge(
    waves: KeptObservations, wave: int, pairs: Array, nearest: Array, same_host: SameHost
) -> list[int]:
    """The edges, of those with a nearest sighting, whose absence from a wave is in doubt."""
    if not len(edges := np.flatnonzero(nearest >= 0)):
        return []
    [lacking] = waves.get(wave)
    edges = edges[np.argsort(pairs[edges])]
    # If the wave read nothing of the source, and has no such link in any place, it does not matter
    # which wave had the edge. All those are judged together, with the wave on both sides.
    is_read = lacking.network.crawled_pages[pairs[edges] >> 32] > 0
    needs_other = is_read | (lacking.all_pairs.weights(pairs[edges]) > 0)
    unread, edges = edges[~needs_other], edges[needs_other]
    found: list[int] = []
    if len(unread):
        found += unread[_in_doubt(pairs[unread], lacking, lacking, same_host)].tolist()
    edges = edges[np.argsort(nearest[edges], kind="stable")]
    for some in np.split(edges, run_starts(nearest[edges]))[1:]:
        having, lacking = waves.get(int(nearest[some[0]]), wave)
        # A crawl or an edit may have taken the edge away, with the pages that would tell of it.
        is_gone = having.network.pairs.weights(pairs[some]) == 0
        found += some[is_gone | _in_doubt(pairs[some], having, lacking, same_host)].tolist()
    return found


def _in_doubt(
    pairs: Array, having: Observation, lacking: Observation, same_host: SameHost
) -> Array:
    """An edge that has come since the caller read the wave is not absent either."""
    has_come = lacking.network.pairs.weights(pairs) > 0
    mask: Array = has_come | (link_doubts(pairs, having, lacking, same_host) > 0)
    return mask
