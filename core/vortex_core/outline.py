"""The entities among which merges are suggested: all but the OUT ones and Rest of the world.

Few of them turn out to be candidates, so they stay in columns, and are known by their ids.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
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
        self.cited = numbers(packed.cited)
        # For each entity that has a prefix with a path: the page links that it gets, who gives
        # most of them, and how many.
        self.links, self.main_citers, self.main_links = (
            dict(zip(packed.with_paths, column, strict=True))
            for column in (packed.links, packed.main_citers, packed.main_links)
        )
        self.dismissed = set(map(frozenset, packed.dismissed))
        self._text, self._reviewed = packed.keys, packed.reviewed
        # The key and the entity of each prefix, by entity and then by age.
        self.keys, self.holders = packed.keys.split(), numbers(packed.owners)

    def owners(self, wanted: set[str]) -> dict[str, int]:
        """The entity of each key that has one. Of two on one key, the one with the higher id."""
        is_wanted = map(wanted.__contains__, self.keys)
        return dict(compress(zip(self.keys, self.holders, strict=True), is_wanted))

    def prefixes(self, id: int) -> list[str]:
        """Its keys, the oldest first. An entity that is not in the outline has none."""
        return self.keys[bisect_left(self.holders, id) : bisect_right(self.holders, id)]

    def status_rank(self, id: int) -> int:
        return _RANKS[self._statuses[id]]

    def is_reviewed(self, id: int) -> bool:
        return self._statuses[id] != _DISCOVERED

    def reviewed_keys(self) -> Iterable[str]:
        return compress(self.keys, self._reviewed)

    def keys_with(self, pattern: re.Pattern[str]) -> Iterator[str]:
        """The keys that hold a match. One search of them all is far quicker than one of each."""
        text, end = self._text, 0
        while found := pattern.search(text, end):
            if (end := text.find(" ", found.end())) < 0:
                end = len(text)
            yield text[text.rfind(" ", 0, found.start()) + 1 : end]
