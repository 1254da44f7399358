"""A page's links as a crawl or an import brings them.

Most pages have no links yet, so theirs go to the file as they are. They stay in columns for that,
and become `PageLinks`, with a tuple for each link, only if they must be merged with others.
"""

from dataclasses import dataclass
from itertools import repeat

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import LinkPlace, Outlinks
from vortex_jacomytree.memory.link_sets import (
    EncodedSet,
    PageLinks,
    by_target,
    encode_columns,
)
from vortex_jacomytree.memory.places import CODES
from vortex_jacomytree.stored_words import CONTENT, UNKNOWN_PLACE


@dataclass(slots=True)
class FoundLinks:
    """Its targets are distinct. Each other list has an item for each target, or else none."""

    targets: list[int]
    date: int
    anchors: list[str]
    nofollow: list[bool]
    places: list[LinkPlace]
    sentences: list[str]

    def __len__(self) -> int:
        return len(self.targets)

    def remove(self, target: int) -> None:
        if target in self.targets:
            at = self.targets.index(target)
            for column in (self.targets, self.anchors, self.nofollow, self.places, self.sentences):
                del column[at : at + 1]

    def set_place(self, targets: set[int], place: LinkPlace) -> None:
        for at, target in enumerate(self.targets):
            if target in targets:
                self.places[at] = place

    def by_target(self) -> PageLinks:
        links = zip(
            self.anchors or repeat(""),
            self.nofollow or repeat(False),
            repeat(self.date, len(self)),
            self.places or repeat(UNKNOWN_PLACE),
            self.sentences or repeat(""),
            strict=False,
        )
        return by_target(self.targets, links)

    def encode(self) -> EncodedSet:
        return encode_columns(
            self.targets, self.anchors, self.nofollow, [self.date], self.places, self.sentences
        )


def links_from(
    links: Outlinks, ids: list[int], now: int, with_sentences: bool = True
) -> FoundLinks:
    """A page's links from Core's form, where `ids` gives the page of each row of the UrlTable."""
    lengths = {len(links.anchors), len(links.nofollow), len(links.places), len(links.sentences)}
    if lengths - {0, len(links.targets)}:
        raise Refused(
            "anchors, nofollow, places and sentences must be empty, or as long as targets."
        )
    if strange := set(links.places).difference(CODES):
        raise Refused(f"{strange.pop()!r} is not a place.")
    targets = [ids[target] for target in links.targets]
    sentences = [
        sentence if place == CONTENT else ""
        for place, sentence in zip(links.places, links.sentences * with_sentences, strict=False)
    ]
    found = FoundLinks(
        targets, now, links.anchors.copy(), links.nofollow.copy(), links.places.copy(), sentences
    )
    if len(set(targets)) == len(targets):
        return found
    joined = found.by_target()
    anchors, nofollow, _, places, sentences = map(list, zip(*joined.values(), strict=True))
    return FoundLinks(list(joined), now, anchors, nofollow, places, sentences)
