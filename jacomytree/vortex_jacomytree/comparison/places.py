"""Whether an entity link that counts in one wave alone has only changed its place.

When only some places count, a wave may lack an edge although its pages still carry the link. That
is no loss, and its reverse no gain. The site may have moved the link, but it is as likely that two
readings of the page judged it differently, or that one of them recorded no places at all.
"""

from collections.abc import Callable

import numpy as np

from vortex_jacomytree.comparison.coverage import Doubt
from vortex_jacomytree.comparison.observation import Observation
from vortex_jacomytree.memory.arrays import Array, concatenated, distinct, pack


def place_doubts(pairs: Array, having: Observation, lacking: Observation) -> Array:
    """A `Doubt` for each of some packed pairs of entities, in rising order."""
    found = np.zeros(len(pairs), np.int8)
    if not (elsewhere := lacking.all_pairs.weights(pairs) > 0).any():
        return found
    found[elsewhere & (having.unplaced.weights(pairs) > 0)] = Doubt.PLACE_UNKNOWN
    doubtful = pairs[elsewhere & (found == Doubt.NONE)]

    def name(pages: Array) -> Array:
        """A page may have moved between the waves, so the aliases of both are followed."""
        ends: Array = lacking.graph.view.canonical[having.graph.view.canonical[pages]]
        return ends

    counted, carried = _links_behind(doubtful, having, name, only_counted=True)
    left_out = distinct(_links_behind(doubtful, lacking, name, only_counted=False)[0])
    places = np.searchsorted(left_out, counted).clip(max=len(left_out) - 1)
    found[np.searchsorted(pairs, carried[left_out[places] == counted])] = Doubt.OTHER_PLACE
    return found


def _links_behind(
    pairs: Array, wave: Observation, name: Callable[[Array], Array], only_counted: bool
) -> tuple[Array, Array]:
    """The packed page links that join some pairs of entities, and the pair that each joins."""
    owner, links, joined = wave.graph.owner, [], []
    for sources, targets in wave.links_from(wave.pages_of(pairs >> 32), only_counted):
        carried = pack(owner[sources], owner[targets])
        asked = pairs[np.searchsorted(pairs, carried).clip(max=len(pairs) - 1)] == carried
        links.append(pack(name(sources[asked]), name(targets[asked])))
        joined.append(carried[asked])
    return concatenated(links), concatenated(joined)
