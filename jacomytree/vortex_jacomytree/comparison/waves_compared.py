"""What the three comparisons share: the two waves of a query, and the entities that it is about."""

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT
from vortex_idl.generated.waves import DiffQuery
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.memory.arrays import Array
from vortex_jacomytree.wave_views import counting, in_wave


def read_query(corpus: Corpus, query: DiffQuery) -> tuple[Corpus, Corpus, Array]:
    """The corpus in each wave, and a mask of the entities that pass. Call it with the lock."""
    before, after = (
        counting(in_wave(corpus, name), query.links) for name in (query.before, query.after)
    )
    if before.wave == after.wave:
        raise Refused("A wave cannot be compared with itself. Name two different waves.")
    chosen = matching_entities(after, query.filter)
    # Rest of the world counts as an entity only in a wave where it holds pages.
    if before.network().present[ROOT] and not after.network().present[ROOT]:
        chosen[ROOT] = matching_entities(before, query.filter)[ROOT]
    return before, after, chosen
