"""The entities among which merges are suggested: all but the OUT ones and Rest of the world.

Few of them turn out to be candidates, so they stay in columns, and are known by their ids.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import compress

from vortex_idl.domain.entity_columns import numbers
from vortex_idl.domain.statuses import STATUS_RANKS
from vortex_idl.generated.jacomytree import PackedOutline
from vortex_idl.generated.model import STATUSES

_DISCOVERED = STATUSES.index("DISCOVERED")
_RANKS = [STATUS_RANKS[status] for status in STATUSES]


class Outline:
    def __init__(self, packed: PackedOutline) -> None:
        self._statuses = packed.statuses
        # By id: its citers, the page links that it gets, who gives most of them, and how many.
        self.cited, self.links, self.main_citers, self.main_links = (
            numbers(column, "q")
            for column in (packed.cited, packed.links, packed.main_citers, packed.main_links)
        )
        self.dismissed = set(map(frozenset, packed.dismissed))
        # The prefixes, by entity and then by age.
        self._keys = list(map(packed.keys.split().__getitem__, numbers(packed.places)))
        self._holders = numbers(packed.owners)
        # The entity of each key. Of two with a page and a branch on one key, it is the later.
        self.owners: dict[str, int] = dict(zip(self._keys, self._holders, strict=True))

    def prefixes(self, id: int) -> list[str]:
        """Its keys, the oldest first. An entity that is not in the outline has none."""
        return self._keys[bisect_left(self._holders, id) : bisect_right(self._holders, id)]

    def status_rank(self, id: int) -> int:
        return _RANKS[self._statuses[id]]

    def reviewed_keys(self) -> list[str]:
        return [key for key, id in self.owners.items() if self._statuses[id] != _DISCOVERED]

    def with_paths(self) -> Iterable[int]:
        """The ids of those with a prefix that has a path."""
        return dict.fromkeys(compress(self._holders, ["|p:" in key for key in self._keys]))
