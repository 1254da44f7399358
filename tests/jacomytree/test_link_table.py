"""The table of links reads whole columns, and must join links just as the list of links does."""

import random

import pytest

from tests.jacomytree.placed import crawl, page
from tests.jacomytree.rig import ALL, DO, NAME, key
from tests.jacomytree.sites import moved, seed
from vortex_idl.generated.core import TypedLink
from vortex_idl.generated.model import GraphQuery, Outlinks, UrlTable

PAGES = ["a.test/", *(f"a.test/{name}" for name in "bcdefg")]
PLACES = "content", "menu", "comment", "share"
FIELDS = "source", "target", "anchor", "place", "origin", "nofollow", "date"


def table(rig):
    found = rig.tree.getLinkTable(NAME, GraphQuery(filter=ALL), "").links
    ends = ([found.urls[at] for at in end] for end in (found.sources, found.targets))
    columns = found.anchors, found.places, found.origins, found.nofollow, found.dates
    return sorted(zip(*ends, *columns, strict=True))


@pytest.mark.parametrize("number", range(6))
def test_links_that_meet_through_aliases_and_origins_are_joined_alike(rig, number):
    draw = random.Random(number)
    seed(rig, "a.test")
    urls = [f"https://{name}" for name in PAGES]
    imported = [
        Outlinks(
            source=source,
            targets=draw.choices(range(len(urls)), k=4),
            anchors=draw.choices(["", "one", "two"], k=4),
            nofollow=draw.choices([True, False], k=4),
            places=draw.choices(PLACES, k=4),
        )
        for source in draw.choices(range(len(urls)), k=8)
    ]
    rig.tree.storeURLLinks(NAME, UrlTable(keys=list(map(key, urls)), urls=urls), imported)
    web = {name: page(*(f"{end} {draw.choice(PLACES)}" for end in PAGES)) for name in PAGES}
    crawl(rig, web | {name: moved(draw.choice(urls[:3])) for name in PAGES[4:]})
    rig.core.addLinks(NAME, [TypedLink(source=urls[0], target=draw.choice(urls[1:3]))], DO)
    listed = sorted(tuple(getattr(link, name) for name in FIELDS) for link in rig.links())
    assert table(rig) == listed and len(listed) == 12
