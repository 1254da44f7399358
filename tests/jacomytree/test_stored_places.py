"""A link's place and sentence: stored, joined, revised, restored and erased."""

import json
import zlib

import pytest

from tests.jacomytree.placed import crawl, page, shown
from tests.jacomytree.rig import DO, NAME, key
from tests.jacomytree.sites import count, moved, seed
from vortex_idl.generated.core import TypedLink
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.evidence import ErasureRequest
from vortex_idl.generated.model import Outlinks, UrlTable
from vortex_jacomytree.wave_views import counting

WEB = {"a.test/": page("b.test/ content", "c.test/ menu", "d.test/ share")}
FOUND = {
    "b.test/": ("content", "See b.test/ too."),
    "c.test/": ("menu", ""),
    "d.test/": ("share", ""),
}
BARE = FOUND | {"b.test/": ("content", "")}


@pytest.fixture
def site(checked):
    seed(checked, "a.test")
    crawl(checked, WEB)
    return checked


def set_places(rig, source, places):
    with rig.library.using(NAME) as corpus, corpus.transaction():
        ids = corpus.pages.find([key(url) for url in (source, *places)])
        new = dict(zip(ids[1:], places.values(), strict=True))
        corpus.links.set_places(corpus.wave, {ids[0]: new})


def test_only_a_link_in_the_content_keeps_its_sentence(site):
    assert shown(site) == FOUND


def test_a_target_in_the_menu_and_in_the_text_is_content(checked):
    seed(checked, "a.test")
    twice = page("b.test/ menu", "b.test/ content", "a.test/old menu", "a.test/new content")
    crawl(
        checked, {"a.test/": twice, "a.test/old": moved("https://a.test/new"), "a.test/new": page()}
    )
    assert {(one.place, one.anchor) for one in checked.links()} == {("content", "content")}


def test_without_shares_a_link_that_is_also_in_the_text_still_counts(checked):
    seed(checked, "a.test")
    home = page("a.test/old share", "a.test/new content", "b.test/ share", "c.test/ menu")
    new = page("b.test/ share", "c.test/ share", "c.test/x content")
    crawl(checked, {"a.test/": home, "a.test/old": moved("https://a.test/new"), "a.test/new": new})
    assert sorted(checked.weights().values()) == [2, 3]
    assert list(checked.weights(links="content,menu,comment").values()) == [2]
    with checked.library.using(NAME) as corpus:
        assert counting(corpus, "content,menu,comment").link_counts().links == 3


def test_a_crawl_places_an_imported_link_but_not_a_manual_one(site):
    site.link(("a.test/", "c.test/"), ("a.test/", "e.test/"))
    site.core.addLinks(NAME, [TypedLink(source="a.test", target="d.test")], DO)
    assert shown(site) == FOUND | dict.fromkeys(("d.test/", "e.test/"), ("unknown", ""))


def test_an_undo_brings_a_link_back_with_its_place(site):
    site.tree.removeURLLinks(NAME, key("a.test"), [key("b.test"), key("c.test")], DO)
    site.core.undo(NAME)
    assert shown(site) == FOUND


def test_revised_places_leave_other_waves_alone_and_are_shared_when_alike(site):
    site.tree.startWave(NAME, "second")
    crawl(site, WEB)
    set_places(site, "a.test", {"b.test": "menu"})
    assert (shown(site, "first"), shown(site)) == (FOUND, FOUND | {"b.test/": ("menu", "")})
    site.tree.useWave(NAME, "first")
    set_places(site, "a.test", {"b.test": "menu"})
    assert count(site, "link_sets") == [1]


@pytest.mark.parametrize("etag", ["changed", WEB["a.test/"]["etag"]])
def test_no_sentence_is_kept_without_the_text(site, etag):
    crawl(site, {"a.test/": WEB["a.test/"] | {"etag": etag}}, recrawl=True, store_text=False)
    assert shown(site) == BARE


def test_erasing_a_pages_content_takes_its_sentences_for_good(site):
    site.tree.startWave(NAME, "second")
    crawl(site, WEB)
    site.tree.removeURLLinks(NAME, key("a.test"), [key("b.test")], DO)
    site.tree.erasePages(NAME, ErasureRequest(pages=[key("a.test")], content_only=True), DO)
    assert "See" not in str(site.rows("SELECT before FROM journal"))
    for (details,) in site.rows("SELECT details FROM link_details"):
        assert len(json.loads(zlib.decompress(details))) == 2
    crawl(site, {"a.test/": WEB["a.test/"] | {"etag": "changed"}}, recrawl=True)
    assert shown(site) == shown(site, "first") == BARE


@pytest.mark.parametrize("places", [["footer"], ["menu", "menu"]])
def test_wrong_places_are_refused(site, places):
    table = UrlTable(keys=[key("a.test"), key("b.test")], urls=["a.test", "b.test"])
    with pytest.raises(Refused, match="place"):
        site.tree.storeURLLinks(NAME, table, [Outlinks(source=0, targets=[1], places=places)])
