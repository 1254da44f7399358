"""What a corpus of format 1 becomes."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.jacomytree.rig import NAME
from tests.release import records
from tests.release.running import unpack
from tests.upgrades.format1 import SCHEMA, OldFile, contents
from vortex_jacomytree.database import FORMAT_VERSION
from vortex_jacomytree.upgrades.steps import STEPS


@pytest.fixture
def file(rig):
    return OldFile(rig.library.path(NAME))


def origins(rig):
    assert rig.tree.checkCorpus(NAME) == []
    return {link.target.removeprefix("https://"): link.origin for link in rig.links()}


def page(rig, url):
    return next(one for one in rig.pages(with_text=True, limit=100) if one.url == f"https://{url}")


def recrawl(rig, **answer):
    """Crawl a.test again, which has the entity 1."""
    rig.crawl(lambda _: answer, [1], recrawl=True, depth=0)


def definitions(db):
    """The statement that made each table and index, without comments, quotes or spaces."""
    rows = db.execute("SELECT name, sql FROM sqlite_master")
    return {name: re.sub(r'--.*|["\s]', "", sql or "") for name, sql in rows}


def test_every_format_has_its_step():
    assert list(STEPS) == list(range(2, FORMAT_VERSION + 1))


def test_an_upgraded_corpus_keeps_the_first_shipped_rules(rig, old):
    assert rig.core.getRulesVersion(NAME).version == 1
    assert rig.core.lookup(NAME, ["oak.medium.com"])[0].proposal.name == "oak.medium.com"


def test_no_address_keeps_its_password(rig, file):
    wrapped = "https://a.test/to/https://ann@c.test"
    with file:
        file.page(wrapped, "h:test|h:a|p:to|p:https:|p:|p:ann@c.test|")
        page = file.page("https://ann:hunter2@a.test/x", "h:test|h:a|p:x|")
        file.crawl(90, 110)
        file.fetch(page, "bad_redirect", 301)
        start = {"id": 1, "entity": 1, "page": page, "url": "http://ann:hunter2@a.test/x"}
        file.db.execute("UPDATE fetches SET detail = 'the target is ftp://ann:hunter2@b.test/'")
        file.db.execute("INSERT INTO steps VALUES (1, 5, '', 'Remove ' || :url, 0, 0, 0, 9)", start)
        query = "INSERT INTO journal VALUES (1, 1, 'start_pages', 1, ?)"
        file.db.execute(query, [json.dumps(start | {"guessed": 0})])
    assert {one.url for one in rig.pages()} == {"https://a.test/x", wrapped}
    rig.close()
    rows = repr(contents(rig.library.path(NAME)))
    assert "hunter2" not in rows and "the target is ftp://b.test/" in rows


def test_an_upgraded_file_has_the_schema_of_a_new_one(rig, old):
    rig.tree.getStatus(NAME)
    rig.tree.createCorpus("new")
    rig.close()
    with closing(sqlite3.connect(old)) as db, closing(sqlite3.connect(old.with_stem("new"))) as new:
        assert definitions(db) == definitions(new)
    (version, rows), (new_version, new_rows) = contents(old), contents(old.with_stem("new"))
    assert version == new_version
    assert rows["meta"] == [*new_rows["meta"], ("last_unrecorded_entity", 3)]


def test_the_steps_start_from_the_schema_that_was_released(tmp_path):
    file = unpack(records.HERE / "3c24722", tmp_path) / "corpora" / "empty.vortex"
    with closing(sqlite3.connect(file)) as released, closing(sqlite3.connect(":memory:")) as ours:
        ours.executescript(SCHEMA)
        assert definitions(ours) == definitions(released)


def test_the_corpus_becomes_the_wave_first(rig, old):
    status = rig.tree.getStatus(NAME)
    assert (status.waves, status.current_wave) == (["first"], "first")
    assert (status.pages, status.crawled_pages, status.links) == (42, 20, 60)
    assert [one.wave for one in rig.tree.listIterations(NAME)] == ["first"]
    assert contents(old)[1]["waves"] == [(1, "first", 50, None, None, None)]


def test_a_page_keeps_its_date_and_has_no_document(rig, old):
    read, linked = page(rig, "a.test/1"), page(rig, "b.test/1")
    assert (read.fetched_at, read.captured_at, read.via, read.sha256) == (100, 100, "live", None)
    assert (linked.captured_at, linked.via) == (None, None)
    assert "before Vortex kept documents" in rig.tree.getCapture(NAME, read.key).no_document


def test_equal_texts_are_stored_once(rig, file):
    with file:
        for number in range(1200):
            file.fetch(file.page(f"a.test/{number}"), text=f"oak {number % 700}")
    assert rig.tree.checkCorpus(NAME) == []
    assert page(rig, "a.test/7").text == "oak 7"
    assert len(contents(rig.library.path(NAME))[1]["bodies"]) == 700


def test_a_link_has_the_origin_of_its_page_unless_a_user_added_it(rig, file):
    with file:
        file.links("a.test/", "b.test/read", "b.test/typed")
        file.fetch(file.page("a.test/"), text="")
        file.edit("a.test/", added=["b.test/typed"])
        file.links("a.test/unread", "b.test/unread", "b.test/typed-too")
        file.edit("a.test/unread", added=["b.test/typed-too"])
        file.links("a.test/down", "b.test/down")
        file.fetch(file.page("a.test/down"), "timeout", None)
        file.links("a.test/moved", "b.test/moved", "b.test/after-the-move")
        file.fetch(file.page("a.test/moved"), "redirect", 301, redirect=file.page("b.test/moved"))
        file.links("a.test/loop", "b.test/loop", "b.test/after-the-loop", dates=[100, 200])
        file.fetch(file.page("a.test/loop"), "redirect_loop", 301)
    assert origins(rig) == {
        "b.test/read": "crawl",
        "b.test/typed": "manual",
        "b.test/unread": "import",
        "b.test/typed-too": "manual",
        "b.test/down": "import",
        "b.test/moved": "crawl",
        "b.test/after-the-move": "import",
        "b.test/loop": "crawl",
        "b.test/after-the-loop": "import",
    }


def test_links_that_are_split_by_origin_keep_their_details(rig, file):
    targets, anchors, dates = ["b.test/", "c.test/", "d.test/"], ["é", "", "d"], [100, 200, 300]
    with file:
        file.links("a.test/", *targets, anchors=anchors, dates=dates, nofollow=["d.test/"])
        file.edit("a.test/", added=["c.test/"])
    assert sorted((link.date, link.anchor, link.nofollow) for link in rig.links()) == [
        (100, "é", False),
        (200, "", False),
        (300, "d", True),
    ]


@pytest.mark.parametrize(("text", "origin"), [("read", "crawl"), (None, "import")])
def test_each_undo_gives_links_the_origins_that_they_had(rig, file, text, origin):
    b, c, d = "b.test/", "c.test/", "d.test/"
    with file:
        file.links("a.test/", b, d)
        file.fetch(file.page("a.test/"), "ok" if text else "dns", text=text)
        file.edit("a.test/", added=[c])
        file.edit("a.test/", removed=[b, c])
        file.edit("a.test/", added=[b, c])
        file.edit("a.test/", removed=[c])
    assert origins(rig) == {b: "manual", d: origin}
    for earlier in ({b: "manual", c: "manual"}, {}, {b: origin, c: "manual"}, {b: origin}):
        rig.core.undo(NAME)
        assert origins(rig) == earlier | {d: origin}


def test_a_link_that_was_imported_after_it_was_added_outlasts_the_undo(rig, file):
    with file:
        file.links("a.test/", "b.test/")
        # The import took the link out of the step's entry.
        file.edit("a.test/", added=[])
    assert origins(rig) == {"b.test/": "import"}
    rig.core.undo(NAME)
    assert origins(rig) == {"b.test/": "import"}


def test_a_recrawl_leaves_the_manual_links(rig, file):
    with file:
        file.crawl(90, 110)
        file.links("a.test/", "b.test/", "c.test/")
        file.fetch(file.page("a.test/"), text="oak")
        file.edit("a.test/", added=["c.test/"])
    recrawl(rig, outcome="ok", links=["https://d.test/"])
    assert origins(rig) == {"c.test/": "manual", "d.test/": "crawl"}


@pytest.mark.parametrize(
    ("dates", "captured_at"),
    [
        pytest.param([100, 305], 305, id="its newest link"),
        pytest.param([100, 400], 100, id="not a link imported between crawls"),
        pytest.param([100, 905], 100, id="not a link imported after the failure"),
        pytest.param([], 90, id="with no link, the first crawl"),
    ],
)
def test_a_failure_does_not_date_the_capture_before_it(rig, file, dates, captured_at):
    with file:
        for start in (90, 300, 890):
            file.crawl(start, start + 20)
        file.fetch(file.page("a.test/"), "timeout", None, at=900, text="oak")
        if dates:
            file.links("a.test/", "b.test/", "c.test/", "d.test/", dates=[*dates, 895])
            file.edit("a.test/", added=["d.test/"])
    found = page(rig, "a.test/")
    assert (found.outcome, found.fetched_at, found.captured_at) == ("timeout", 900, captured_at)


def test_a_page_that_answered_404_counts_until_a_crawl_finds_it_gone(rig, file):
    with file:
        file.crawl(90, 110)
        file.links("a.test/", "b.test/")
        file.fetch(file.page("a.test/"), "http_error", 404, at=900, text="oak")
    assert (rig.weights(), page(rig, "a.test/").text) == ({(1, 2): 1}, "oak")
    recrawl(rig, outcome="http_error", http_status=404)
    assert (rig.weights(), page(rig, "a.test/").text, origins(rig)) == ({}, None, {})


def test_finished_crawls_are_not_said_to_have_kept_documents(rig, file):
    with file:
        file.crawl(90, 110)
    assert [one.settings.keep_documents for one in rig.tree.listIterations(NAME)] == ["none"]
