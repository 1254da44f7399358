"""A large step copies SQLite's log into the file, and leaves no such work to a later one."""

import sqlite3
from contextlib import closing

import pytest

from tests.jacomytree.rig import NAME
from vortex_idl.generated.core import Seed
from vortex_idl.generated.model import EntityEdit, Intent
from vortex_jacomytree import corpus, database

SEEDS = [Seed(url=f"site{number}.example") for number in range(50)]


@pytest.fixture(autouse=True)
def few_rows_are_many(monkeypatch):
    monkeypatch.setattr(corpus, "MANY_ROWS", 100)


def test_large_step_is_in_the_file_itself_and_a_small_one_only_in_the_log(rig):
    rig.core.addSeeds(NAME, SEEDS, Intent())
    rig.core.editWebEntities(NAME, [EntityEdit(ids=[1], status="OUT")], Intent())
    # An immutable file is read without its log.
    address = f"{database.file_uri(rig.library.path(NAME))}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as db:
        assert db.execute("SELECT count(*) FROM entities WHERE status = 'IN'").fetchone() == (50,)


def test_step_stands_and_is_confirmed_if_its_log_cannot_be_copied(rig, monkeypatch):
    def full(path):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(database, "checkpoint_beside_writer", full)
    assert rig.core.addSeeds(NAME, SEEDS, Intent()).change.created == 50
    assert rig.tree.listCorpora()[0].last_step == 1
