"""What a wave could have seen, where one of the two waves holds an imported network."""

import numpy as np

from vortex_jacomytree.comparison.coverage import Doubt
from vortex_jacomytree.comparison.observation import Observation
from vortex_jacomytree.memory.arrays import Array, mask_of, unpack


def with_imports(found: Array, pairs: Array, having: Observation, lacking: Observation) -> Array:
    """Correct the `Doubt` that pages give for each of some packed pairs of entities."""
    sources, targets = unpack(pairs)
    size, was_read = len(lacking.network.status), lacking.network.crawled_pages[sources] > 0
    if (pageless := was_read & (having.network.imported.weights(pairs) > 0)).any():
        # Nothing tells which page carried an imported edge, so every page must have been read.
        partly = pageless & ~lacking.read_in_full[sources]
        found[partly] = np.maximum(found[partly], Doubt.NOT_READ_IN_FULL)
    for network in lacking.networks:
        members = mask_of(network.members, size)
        looked = ~was_read & members[sources] & ~mask_of(network.uncrawled, size)[sources]
        found[looked & (found != Doubt.NONE)] = Doubt.TARGET_NOT_A_NODE
        found[looked & members[targets]] = Doubt.NONE
    return found
