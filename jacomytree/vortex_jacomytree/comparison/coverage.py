"""Whether a wave could have seen an entity link that it does not have.

Not seen is not the same as gone. Call the wave that has the link `having`, and the other `lacking`.
The link is a real change only if `lacking` read the source, and knows the links of *every* page
that carries the link in `having`. Otherwise there is a doubt, and the change is unknown.

The hard case is a page that `lacking` never tried. Either it was not there, or the crawl stopped
short of it. We take it as not there only if all of this holds:

- The visit finished, and reached no cap.
- `lacking` knew no link to the page.
- In `having`, the page lies within that visit's depth, on a path that `lacking` could have walked.
- The page from which that path leaves what `lacking` read has some link in both waves. With none,
  `lacking` may have read a holding page in its place.
- If `lacking` is the later wave, its visit also left nothing of the site unread. An article that
  is new cannot have been seen before, but an old one may only have slid out of reach.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from vortex_jacomytree.comparison.observation import Observation, Sight
from vortex_jacomytree.memory.arrays import (
    Array,
    concatenated,
    distinct,
    id_array,
    mask_of,
    pack,
    tally,
)

# Says of each pair of pages whether the two are on one host.
SameHost = Callable[[Array, Array], Array]


class Doubt(IntEnum):
    """Why a wave could not have seen a link. Where there are several, the highest is given."""

    NONE = 0
    NOT_REACHED = 1
    PARTLY_READ = 2
    PAGE_NOT_ARCHIVED = 3
    PAGE_FAILED = 4
    SOURCE_NOT_READ = 5
    SOURCE_NOT_ARCHIVED = 6
    # For these two, see places.py.
    PLACE_UNKNOWN = 7
    OTHER_PLACE = 8
    # And for these, imported.py.
    NOT_READ_IN_FULL = 9
    TARGET_NOT_A_NODE = 10


_DOUBT_OF_SIGHT = {
    Sight.UNTRIED: Doubt.NOT_REACHED,
    Sight.FAILED: Doubt.PAGE_FAILED,
    Sight.NOT_A_PAGE: Doubt.PAGE_FAILED,
    Sight.PARTIAL: Doubt.PARTLY_READ,
    Sight.WHOLE: Doubt.NONE,
}
_BY_SIGHT = np.array([_DOUBT_OF_SIGHT[each] for each in Sight], np.int8)


def doubts(pairs: Array, having: Observation, lacking: Observation, same_host: SameHost) -> Array:
    """A `Doubt` for each of some packed pairs of entities, which must be in rising order."""
    sources, targets = pairs >> 32, pairs & 0xFFFFFFFF
    was_read = lacking.network.crawled_pages[sources] > 0
    found = np.where(was_read, Doubt.NONE, Doubt.SOURCE_NOT_READ).astype(np.int8)
    found[~was_read & lacking.partly_unarchived[sources]] = Doubt.SOURCE_NOT_ARCHIVED
    if was_read.any():
        entities = distinct(sources[was_read])
        np.maximum(found, _page_doubts(pairs, entities, having, lacking, same_host), out=found)
    # Imported links come with no record of what was looked at, so their nodes stand for it.
    nodes = lacking.imported_nodes
    found[~lacking.attempted[sources] & nodes[sources] & nodes[targets]] = Doubt.NONE
    return found


def _page_doubts(
    pairs: Array, entities: Array, having: Observation, lacking: Observation, same_host: SameHost
) -> Array:
    """For each pair, the highest doubt over the pages that carry its link.

    Arrays by page are filled in only for the pages of `entities`, which may be very few of all.
    """
    pages, owner = having.pages_of(entities), having.graph.owner
    sight, doubt = _sight_of(pages, having, lacking), np.zeros(len(owner), np.int8)
    doubt[pages] = _BY_SIGHT[sight[pages]]
    failed = pages[sight[pages] == Sight.FAILED]
    doubt[failed[lacking.unarchived[lacking.graph.view.canonical[failed]]]] = (
        Doubt.PAGE_NOT_ARCHIVED
    )
    if len(untried := pages[sight[pages] == Sight.UNTRIED]):
        doubt[_not_there(untried, sight, having, lacking, same_host)] = Doubt.NONE
    found = np.zeros(len(pairs), np.int8)
    for sources, targets in having.links_from(pages[doubt[pages] > 0], only_counted=True):
        carried = pack(owner[sources], owner[targets])
        places = np.searchsorted(pairs, carried).clip(max=len(pairs) - 1)
        asked = pairs[places] == carried
        np.maximum.at(found, places[asked], doubt[sources[asked]])
    return found


def _sight_of(pages: Array, having: Observation, lacking: Observation) -> Array:
    """By page, what `lacking` knows of these pages of `having`. One may have moved meanwhile."""
    ours, theirs = having.graph.view.canonical, lacking.graph.view.canonical
    sight = np.zeros(len(ours), np.int8)
    sight[pages] = lacking.sight[theirs[pages]]
    aliases = having.aliases_of(pages[sight[pages] == Sight.UNTRIED])
    # If `lacking` was observed first, a crawl may have added an alias since.
    aliases = aliases[aliases < len(theirs)]
    # Where `lacking` has read only the old address, that was the page. An old address that was
    # merely gone by then tells nothing of the new one.
    aliases = aliases[lacking.captured[theirs[aliases]]]
    np.maximum.at(sight, ours[aliases], lacking.sight[theirs[aliases]])
    # A temporary redirect, as to a log-in or a maintenance page, hides a page that is still there.
    sight[pages[lacking.diverted[pages] & having.captured[pages]]] = Sight.FAILED
    return sight


def _not_there(
    untried: Array, sight: Array, having: Observation, lacking: Observation, same_host: SameHost
) -> Array:
    """The untried pages that `lacking` would have reached. It walks its visits on `having`."""
    owner, canonical = having.graph.owner, having.graph.view.canonical
    known, unfinished = lacking.loose_ends
    new_pages = untried[~known[lacking.graph.view.canonical[untried]]]
    depth, starts = np.zeros(len(unfinished), np.int64), []
    for entity in distinct(owner[new_pages]).tolist():
        visit = lacking.visits.get(entity)
        is_earlier = lacking.place_in_time < having.place_in_time
        if visit and visit.is_whole and (is_earlier or not unfinished[entity]):
            depth[entity] = visit.depth
            named = (canonical[page] for page in visit.start_pages if page < len(canonical))
            starts += [page for page in named if owner[page] == entity]
    is_new, level = mask_of(new_pages, len(owner)), distinct(id_array(starts))
    level = level[sight[level] == Sight.WHOLE]
    reached, clicks = mask_of(level, len(owner)), 0
    while len(level := level[depth[owner[level]] > clicks]):
        steps = []
        for sources, targets in having.links_from(level):
            onward = (owner[sources] == owner[targets]) & ~reached[targets]
            steps.append(targets[onward & (sight[targets] == Sight.WHOLE)])
            # Another host may have been another entity when that visit was made.
            new = onward & is_new[targets]
            if len(leaving := sources[new & ~is_new[sources]]):
                theirs = mask_of(leaving, len(owner))[sources]
                sharing = _share_a_link(sources[theirs], targets[theirs], lacking)
                new &= is_new[sources] | sharing[sources]
            steps.append(targets[new][same_host(sources[new], targets[new])])
        level, clicks = distinct(concatenated(steps)), clicks + 1
        reached[level] = True
    absent: Array = new_pages[reached[new_pages]]
    return absent


def _share_a_link(sources: Array, targets: Array, wave: Observation) -> Array:
    """A mask of the sources of which `wave` has at least one of these links too."""
    canonical = wave.graph.view.canonical
    links = wave.links_from(canonical[sources])
    theirs = concatenated([pack(*ends) for ends in links])
    # `edges` gives each link once, so a link that comes twice is in both waves.
    ours = pack(canonical[sources], canonical[targets])
    values, counts = tally(np.append(distinct(ours), theirs))
    in_both = mask_of(values[counts > 1] >> 32, len(canonical))
    return mask_of(sources[in_both[canonical[sources]]], len(canonical))
