"""What goes with an entity or a page, what stays, and what is named as staying."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.erasure.rig import page, redirect
from tests.jacomytree.rig import DO, NAME, key
from tests.release.records import RELEASES
from vortex_idl.generated.core import CrawlRequest, Seed
from vortex_idl.generated.errors import Refused, WebEntityNotFound
from vortex_idl.generated.evidence import ErasureRequest
from vortex_idl.generated.model import Settings

THEM = "quoxilby.example"


def test_the_counts_are_over_all_waves_and_origins(rig):
    web = {
        THEM: page("one", [f"{THEM}/a", "oak.example"]),
        f"{THEM}/a": page("two"),
        "oak.example": page("oak", [THEM, "elm.example"]),
    }
    rig.seed(THEM, "oak.example")
    rig.crawl_web(web)
    rig.link(("ash.example", f"{THEM}/b"), ("oak.example", THEM))
    rig.tree.startWave(NAME, "second")
    rig.crawl_web(web | {f"{THEM}/a": page("two, changed")})
    erasure = rig.erase(THEM)
    assert [entity.name for entity in erasure.entities] == [THEM]
    assert (erasure.pages, erasure.captures, erasure.documents, erasure.links) == (3, 4, 3, 4)
    assert erasure.linking_pages == ["https://oak.example/"]
    for wave in ("first", "second"):
        assert [link.target for link in rig.links(wave)] == ["https://elm.example/"]


def test_short_links_go_with_them_and_a_site_that_moved_there_stays_without_the_address(rig):
    web = {
        "oak.example": page("oak", [("bit.ly/wembrazik", "snerdlequat")]),
        "bit.ly/wembrazik": redirect(THEM),
        "old.example": redirect(f"{THEM}/new"),
    }
    rig.seed("oak.example", "old.example")
    rig.crawl_web(web, keep_documents="none")
    assert rig.traces("quoxilby")["quoxilby"] >= {"fetches", "visits", "stored_pages", "entities"}
    rig.erase(THEM)
    assert rig.traces("quoxilby", "wembrazik", "snerdlequat") == {}
    verdict = rig.tree.getWebEntity(NAME, rig.id("old.example")).verdict
    assert (verdict.code, verdict.moved_to) == ("moved", None)
    assert rig.crawl_web(web, keep_documents="none") == [key("oak.example"), key("old.example")]
    assert rig.traces("quoxilby", "wembrazik", "snerdlequat") == {}
    assert rig.urls() == ["oak.example/", "old.example/"]


def test_a_home_page_that_redirects_to_them_is_not_theirs(rig):
    rig.seed("host.example")
    rig.create("host.example/quoxilby")
    rig.crawl_web({"host.example": redirect("host.example/quoxilby")})
    rig.erase("host.example/quoxilby")
    assert rig.traces("quoxilby") == {}
    rig.crawl_web({"host.example": page("new owner")})
    assert [hit.url for hit in rig.hits("owner")] == ["https://host.example/"]


def test_a_copy_on_another_site_stays_and_is_named(rig):
    rig.seed(THEM, "mirror.example")
    rig.crawl_web({THEM: page("zibbervane"), "mirror.example": page("zibbervane")})
    erasure = rig.erase(THEM)
    assert (erasure.captures, erasure.documents) == (1, 0)
    assert erasure.unreached == [
        "https://mirror.example/ has the same content as an erased page, and keeps it."
    ]
    assert [hit.url for hit in rig.hits("zibbervane")] == ["https://mirror.example/"]
    assert b"zibbervane" in rig.tree.getCapture(NAME, key("mirror.example"), True).document


def test_every_other_page_that_holds_the_address_is_listed(rig):
    archived = f"archive.example/2020/https://{THEM}/"
    web = {
        THEM: page(
            "", [f"share.example/?u=https%3A%2F%2F{THEM}%2F&text=flunderpax", "elm.example"]
        ),
        "oak.example": page("", [*(f"oak.example/{n}" for n in "abcde")]),
        "oak.example/a": page(f"Write to ada@{THEM}."),
        "oak.example/b": page("", [("elm.example", THEM)]),
        "oak.example/c": page("", [archived]),
        "oak.example/d": page(f"Neither not{THEM} nor {THEM}.org is it."),
        "oak.example/e": page("", [f"ash.example/x?utm_source={THEM}"]),
    }
    rig.seed(THEM, "oak.example")
    rig.crawl_web(web)
    listed = [f"https://{archived}", *(f"https://oak.example/{n}" for n in "abce")]
    assert rig.erase(THEM).linking_pages == listed
    assert rig.traces("flunderpax") == {}
    assert {"elm.example/", "ash.example/x"} < set(rig.urls())


def test_no_other_spelling_of_an_unread_page_keeps_their_address(rig):
    web = {
        THEM: page("", [f"{THEM}/zibbervane", f"www.{THEM}/zibbervane/"]),
        "oak.example": page("", ["oak.example/a", f"oak.example/a?utm_source={THEM}/flunderpax"]),
    }
    rig.seed(THEM, "oak.example")
    rig.crawl_web(web, depth=0, keep_documents="none")
    spelled = repr(rig.rows("SELECT url FROM spellings"))
    assert "zibbervane" in spelled and "flunderpax" in spelled
    rig.erase(THEM)
    assert rig.rows("SELECT url FROM spellings") == [("https://oak.example/a",)]


def test_a_nested_entity_stays_is_named_and_is_still_crawled(rig):
    web = {
        THEM: page("zibbervane", [f"{THEM}/lab"]),
        f"{THEM}/lab": page("the lab", [THEM, f"{THEM}/lab/new"]),
    }
    rig.seed(THEM)
    lab = rig.create(f"{THEM}/lab", name="Lab")
    rig.crawl_web(web)
    erasure = rig.erase(THEM)
    assert erasure.unreached == [f'"Lab" ({lab}) is nested in it, and stays, at {THEM}/lab.']
    assert set(rig.crawl_web(web)) == {key(f"{THEM}/lab"), key(f"{THEM}/lab/new")}
    assert rig.traces("zibbervane") == {}
    # Without the lab, the rules would give its pages to the erased entity again.
    rig.undo()
    rig.link(("oak.example", f"{THEM}/lab/more"))
    assert rig.names() == ["oak.example"]


def test_a_page_goes_with_its_queries_and_aliases_and_its_entity_stays(rig):
    below, theirs = "oak.example/wembrazik/cv", "oak.example/wembrazik"
    web = {
        "oak.example": page("oak", [theirs, f"{theirs}?lang=fr", "oak.example/old", below]),
        theirs: page("zibbervane"),
        f"{theirs}?lang=fr": page("grolliwump"),
        "oak.example/old": redirect(theirs),
        below: page("another page"),
    }
    rig.seed("oak.example", theirs)
    rig.crawl_web(web)
    erasure = rig.erase(pages=["oak.example/old"])
    assert ([entity.name for entity in erasure.entities], erasure.pages) == (["oak.example"], 3)
    assert rig.crawl_web(web) == [key("oak.example"), key(below)]
    assert rig.urls() == ["oak.example/", below]
    assert rig.traces("zibbervane", "grolliwump") == {}


def test_an_entity_whose_home_page_is_erased_keeps_its_prefix_and_its_name(rig):
    web = {"oak.example": page("zibbervane"), "oak.example/a": page("", ["oak.example"])}
    rig.seed("oak.example")
    rig.link(("elm.example", "oak.example/a"))
    rig.crawl_web(web)
    (line,) = rig.erase(pages=["oak.example"]).unreached
    assert line.endswith("stays, and keeps oak.example as its prefix.")
    assert rig.core.lookup(NAME, ["oak.example"])[0].entity.name == "oak.example"
    assert rig.crawl_web(web) == [key("oak.example/a")]
    assert rig.traces("zibbervane") == {}


def test_content_only_keeps_the_node_and_its_links_in_every_wave_to_come(rig):
    web = {
        THEM: page("zibbervane", [("oak.example", "Oak")], "Flunderpax"),
        "oak.example": page("x"),
    }
    rig.seed(THEM, "oak.example")
    rig.crawl_web(web)
    rig.tree.startWave(NAME, "second")
    rig.crawl_web(web)
    links = rig.links("first"), rig.links("second")
    erasure = rig.erase(THEM, content_only=True)
    assert (erasure.pages, erasure.captures, erasure.documents, erasure.links) == (1, 2, 1, 0)
    assert (rig.links("first"), rig.links("second")) == links
    assert rig.traces("zibbervane", "flunderpax") == {}
    rig.crawl_web(web)
    rig.tree.startWave(NAME, "third")
    rig.crawl_web(web, store_text=False)
    rig.add_rule(THEM, "alias", "elsewhere.example")
    rig.crawl_web(web | {"elsewhere.example": web[THEM]})
    rig.undo()
    assert [link.anchor for link in rig.links("third")] == ["Oak"]
    assert "erased" in rig.tree.getCapture(NAME, key(THEM), False).no_document
    assert rig.traces("zibbervane", "flunderpax") == {}
    assert rig.tree.checkCorpus(NAME) == []


@pytest.mark.parametrize("scope", ["entity", "web"])
def test_a_crawl_of_them_alone_ends_with_its_queue_empty(rig, scope):
    rig.seed(THEM)
    rig.scheduler.start(NAME, CrawlRequest(settings=Settings(scope=scope)))
    rig.scheduler.tend()
    assert "queue" in rig.traces("quoxilby")["quoxilby"]
    rig.erase(THEM)
    assert rig.tree.getBacklog(NAME).iteration is None
    assert rig.tree.getStatus(NAME).iteration.state == "finished"
    assert rig.traces("quoxilby") == {}


def test_other_corpora_that_hold_them_are_named_and_an_old_one_is_not_upgraded(rig):
    old = rig.folder / "old.vortex"
    shutil.copy(RELEASES[0] / "backup.vortex", old)
    rig.seed(THEM)
    rig.core.addSeeds("second", [Seed(url=f"{THEM}/a")], DO)
    rig.core.addSeeds("third", [Seed(url="oak.example")], DO)
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("INSERT INTO pages (key, url) VALUES (?, ?)", (key(THEM), f"https://{THEM}/"))
    content = old.read_bytes()
    assert rig.erase(THEM).unreached == [
        f'The corpus "{name}" has 1 page of it. Erase it there too.' for name in ("old", "second")
    ]
    assert old.read_bytes() == content


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({}, Refused, "Name the entities"),
        ({"entities": [1, 0]}, Refused, "Rest of the world cannot"),
        ({"entities": [1, 9]}, WebEntityNotFound, "No entity has the id 9"),
        ({"entities": [1], "pages": [key(f"{THEM}/typo")]}, Refused, "has no page"),
        ({"pages": [""]}, Refused, "is not a key"),
    ],
)
def test_a_bad_request_erases_nothing(rig, fields, error, message):
    rig.seed(THEM)
    with pytest.raises(error, match=message):
        rig.tree.erasePages(NAME, ErasureRequest(**fields), DO)
    assert (rig.names(), len(rig.history())) == ([THEM], 1)
