"""The corpus file: its version, its copies, and the check."""

import sqlite3
import zlib
from contextlib import closing

import pytest

from tests.jacomytree.rig import DO, NAME, PREVIEW
from tests.jacomytree.sites import capture, crawl, page, seed
from vortex_idl.generated.core import Seed
from vortex_idl.generated.errors import Refused, Unavailable, WebEntityNotFound
from vortex_idl.generated.jacomytree import METHODS
from vortex_jacomytree.database import FORMAT_VERSION


def tamper(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.fixture
def file(rig):
    rig.link(("a.test/", "b.test/"), ("a.test/", "b.test/x"), ("b.test/", "c.test/"))
    return rig.library.path(NAME)


def test_a_newer_file_is_refused_and_left_alone(rig, file):
    rig.close()
    tamper(file, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = file.read_bytes()
    with pytest.raises(Refused, match="newer Vortex"):
        rig.tree.getStatus(NAME)
    assert "newer Vortex" in rig.tree.listCorpora()[0].problem
    assert file.read_bytes() == before


def test_only_a_write_that_succeeds_creates_a_corpus(rig):
    assert rig.tree.getStatus(NAME).entities == 0
    assert rig.core.addSeeds(NAME, [Seed(url="a.test")], PREVIEW).change.created == 1
    with pytest.raises(Refused):
        rig.tree.createWebEntity(NAME, [], "nothing", DO)
    with pytest.raises(WebEntityNotFound):
        rig.tree.lookupWebEntity(NAME, "h:test|h:a|")
    assert list(rig.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE prefixes SET key = 'h:test|h:z|' WHERE key = 'h:test|h:c|'", "owner of page"),
        ("UPDATE link_sets SET targets = substr(targets, 1, 4)", "weight from entity"),
        ("DELETE FROM stored_pages WHERE key = 'h:test|h:c|'", "not among the pages"),
        ("INSERT INTO link_details VALUES (99, x'00')", "link_details.id names 99"),
        ("DELETE FROM prefixes WHERE entity = 2", "has no prefix"),
        ("UPDATE entities SET status = 'OUT' WHERE id = 1", "status of entity 1"),
        ("UPDATE owners SET entities = substr(entities, 1, 9)", "Block 0 of owners is damaged"),
    ],
)
def test_the_check_finds_where_file_and_memory_part(rig, file, statement, fault):
    assert rig.tree.checkCorpus(NAME) == []
    tamper(file, statement)
    assert fault in " ".join(rig.tree.checkCorpus(NAME))


def test_the_check_unpacks_the_details_of_links(rig, file):
    def faults(details):
        tamper(file, f"INSERT OR REPLACE INTO link_details VALUES (1, x'{details.hex()}')")
        return rig.tree.checkCorpus(NAME)

    whole = b'[["one","two"],[5,6],["","A sentence."]]'
    for text in (whole, b'[["one","two"],[]]', b"[[],[5,6]]"):
        assert faults(zlib.compress(text)) == []
    damaged = [b'[["one"],[]]', b"[[],[5,6,7]]", b'[[],[],["x"]]', b'[["a",2],[]]', b'[[],[5,"6"]]']
    damaged += [b"[[]]", b"[[],[],[],[]]", b'["ab",[],"cd"]', b"7", b"[", b'[["\xff","b"],[]]']
    for details in (zlib.compress(whole)[:-1], *map(zlib.compress, damaged)):
        assert faults(details) == [
            "The anchor texts, dates or sentences in row 1 of link_details are damaged."
        ]


@pytest.mark.parametrize(
    ("table", "column", "read"),
    [
        ("bodies", "body", lambda rig: rig.hits("otter")),
        ("main_texts", "body", lambda rig: capture(rig, "a.test")),
        ("owners", "entities", lambda rig: rig.pages()),
    ],
)
def test_bytes_that_do_not_unpack_are_told_as_damage(rig, tmp_path, table, column, read):
    seed(rig, "a.test")
    crawl(rig, {"a.test/": page(main_text="otter")})
    rig.tree.backupCorpus(NAME, backup := str(tmp_path / "backup"))
    for path in (rig.library.path(NAME), backup):
        tamper(path, f"UPDATE {table} SET {column} = substr({column}, 1, 9)")
    assert rig.tree.checkCorpus(NAME)
    with pytest.raises(Refused, match="is damaged"):
        rig.tree.restoreCorpus("other", backup, False)
    rig.restart()
    with pytest.raises(Unavailable, match=r"is damaged .* Restore a backup"):
        read(rig)


def test_a_backup_restores_whole_with_its_history(rig, file, tmp_path):
    before = rig.everything()
    rig.tree.deleteWebEntities(NAME, [2], DO)
    rig.tree.backupCorpus(NAME, backup := str(tmp_path / "backup"))
    rig.link(("d.test/", "e.test/"))
    with pytest.raises(Refused, match="already a corpus"):
        rig.tree.restoreCorpus(NAME, backup, False)
    rig.tree.restoreCorpus(NAME, backup, True)
    rig.core.undo(NAME)
    assert rig.everything() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:50_000]),
        lambda path: path.write_text("name,url\n" * 100),
        lambda path: path.write_bytes(b""),
        lambda path: tamper(path, "DROP TABLE tags"),
        lambda path: tamper(path, "DELETE FROM entities WHERE id = 1"),
        lambda path: tamper(path, "UPDATE entities SET status = 'MAYBE' WHERE id = 1"),
        lambda path: tamper(path, "UPDATE link_sets SET targets = x'ffffff7f'"),
    ],
)
def test_a_bad_backup_replaces_nothing(rig, file, tmp_path, spoil):
    before, backup = rig.everything(), tmp_path / "backup"
    rig.tree.backupCorpus(NAME, str(backup))
    spoil(backup)
    with pytest.raises(Refused, match=r"damaged|not a Vortex corpus"):
        rig.tree.restoreCorpus(NAME, str(backup), True)
    assert rig.everything() == before
    assert not list(rig.folder.glob(".*"))


def test_every_call_of_the_idl_has_an_answer(rig):
    assert [name for name in METHODS if not hasattr(rig.tree, name)] == []


def test_a_backup_replaces_an_earlier_one_and_no_other_file(rig, file, tmp_path):
    for _ in range(2):
        rig.tree.backupCorpus(NAME, str(tmp_path / "backup"))
    (notes := tmp_path / "notes.txt").write_text("A year of work")
    with pytest.raises(Refused, match="not a backup"):
        rig.tree.backupCorpus(NAME, str(notes))
    assert notes.read_text() == "A year of work"
