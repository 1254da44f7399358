"""Corpora and backups that the last release wrote."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.command import until
from tests.web.visitor import Visitor

RELEASE = Path(__file__).parents[1] / "release" / "3c24722"


@pytest.fixture
def old_file(engine, corpus):
    path = engine.data / "corpora" / f"{corpus.name}.vortex"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(RELEASE / "data.zip") as folder:
        path.write_bytes(folder.read("corpora/recrawled.vortex"))
    return path


@pytest.fixture
def visitor(served, corpus):
    visitor = Visitor(served[1], corpus.name)
    visitor.headers["Accept"] = "text/html"
    return visitor


def test_the_list_of_corpora_upgrades_nothing(visitor, corpus, old_file):
    assert corpus.name in visitor.get("/").text
    with closing(sqlite3.connect(old_file)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    visitor.get("entities/", expect=202)


def test_an_upgraded_page_keeps_its_date_and_says_why_it_has_no_document(visitor, corpus, old_file):
    assert visitor.get("", expect=202).texts("//progress/@value")
    until(lambda: visitor.get("", expect=None).status == 200)
    page = corpus.pages(outcome="ok")[0]
    shown = visitor.get("page/", url=page.url)
    assert shown.texts("//*[@id='read']/time") and not shown.texts("//*[@id='document']//a")
    assert corpus.capture(page.url).no_document in shown.texts("//*[@id='document']")[0]


def test_the_screen_of_an_upgrade_goes_on_by_itself(page, expect, corpus, old_file):
    assert page.goto(f"/c/{corpus.name}/entities/?status=IN").status == 202
    expect(page.locator("h1")).to_have_text("Entities")
    assert page.url.endswith("?status=IN")


def test_a_program_waits_for_the_upgrade_and_gets_what_it_asked_for(visitor, old_file):
    visitor.headers["Accept"] = "*/*"
    assert visitor.get("entities/").column(2)


def test_a_failed_upgrade_says_why(visitor, old_file):
    with closing(sqlite3.connect(old_file)) as db, db:
        db.execute("DELETE FROM entities WHERE id > 0")
    until(lambda: visitor.get("", expect=None).status != 202)
    assert "could not be upgraded, and is as it was" in visitor.get("", expect=500).text


def test_an_old_backup_is_restored(visitor, corpus):
    backup = ("old.vortex", (RELEASE / "backup.vortex").read_bytes())
    restored = visitor.post("/restore/", name=corpus.name, file=backup)
    assert visitor.get(restored.headers["HX-Redirect"] + "entities/").column(2)
    assert [wave.name for wave in corpus.waves()] == ["first"]
