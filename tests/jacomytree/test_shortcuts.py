"""What is done to stay quick on a large corpus gives the answers of the plain way."""

import random
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from tests.jacomytree.rig import ALL, DO, NAME, key
from vortex_idl.generated.model import EntityQuery, GraphQuery, LinkQuery, Prefix
from vortex_jacomytree import database
from vortex_jacomytree.memory import arrays, page_table, wave_pages
from vortex_jacomytree.memory.pair_weights import PairWeights
from vortex_jacomytree.queries import links, start_pages


@pytest.fixture
def linked(rig, monkeypatch):
    monkeypatch.setattr(page_table, "BLOCK", 7)
    monkeypatch.setattr(wave_pages, "BLOCK", 16)
    monkeypatch.setattr(arrays, "CHUNK", 11)
    chance = random.Random(2)
    urls = [f"s{chance.randrange(6)}.test/{'ab'[n % 2]}/{chance.randrange(14)}" for n in range(300)]
    chance.shuffle(urls)
    rig.link(*zip(urls[::2], urls[1::2], strict=True))
    return rig


def listed(tally):
    return list(zip(*(column.tolist() for column in tally), strict=True))


def test_pairs_are_the_sum_of_their_changes_whether_or_not_these_are_folded_in():
    chance, pairs, model, held_apart = random.Random(3), PairWeights(), Counter(), 0
    for _ in range(400):
        codes = sorted({chance.randrange(15) << 32 | chance.randrange(15) for _ in range(3)})
        changes = [-model[c] if model[c] and chance.random() < 0.4 else 2 for c in codes]
        model.update(dict(zip(codes, changes, strict=True)))
        pairs = pairs.plus((np.array(codes), np.array(changes)))
        held_apart += len(pairs.recent[0]) > 0
        whole = sorted((+model).items())
        sources, targets = (np.array([chance.random() < 0.3 for _ in range(15)]) for _ in "st")
        assert listed(pairs.whole()) == whole
        assert pairs.weights(np.array(codes)).tolist() == [model[code] for code in codes]
        assert listed(pairs.leaving(4)) == [pair for pair in whole if pair[0] >> 32 == 4]
        assert listed(pairs.among(sources, targets)) == [
            (code, n) for code, n in whole if sources[code >> 32] and targets[code & 0xFF]
        ]
    assert 0 < held_apart < 400


@pytest.mark.parametrize("few", [0, 10**6])
def test_implied_start_pages_are_the_most_cited_and_then_the_shortest(linked, monkeypatch, few):
    monkeypatch.setattr(start_pages, "FEW_PAGES", few)
    cited = [page for page in linked.pages() if page.indegree]
    cited.sort(key=lambda page: (-page.indegree, len(page.key), page.key))
    for entity in linked.entities():
        best = [page.url for page in cited if page.entity_id == entity.id][:5]
        assert entity.start_pages == [*best, entity.home_page]


def test_a_list_can_do_without_implied_start_pages(linked):
    found = linked.tree.listWebEntities(NAME, EntityQuery(filter=ALL, implied_start_pages=False))
    assert [entity.start_pages for entity in found.entities] == [[]] * 6


def test_a_graph_without_nodes_has_the_same_edges(linked):
    whole = linked.tree.getWEGraph(NAME, GraphQuery(filter=ALL))
    assert whole.entities and whole.sources
    whole.entities = []
    assert linked.tree.getWEGraph(NAME, GraphQuery(filter=ALL, with_nodes=False)) == whole


@pytest.mark.parametrize("few", [0, 10**6])
@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize(("source", "target"), [(None, None), (1, None), (None, 2), (1, 2), (2, 2)])
def test_links_and_their_total_hold_outside_the_lock(
    linked, monkeypatch, few, external, source, target
):
    expected = [
        link
        for link in linked.links()
        if source in (None, link.source_entity)
        and target in (None, link.target_entity)
        and not (external and link.source_entity == link.target_entity)
    ]
    monkeypatch.setattr(links, "FEW_LINKS", few)
    query = LinkQuery(source_entity=source, target_entity=target, external=external, limit=3)
    found = linked.tree.listURLLinks(NAME, query)
    assert (found.links, found.total) == (expected[:3], len(expected))


def test_owners_are_worked_out_again_when_their_table_is_emptied(linked, tmp_path):
    def split(url):
        linked.tree.createWebEntity(NAME, [Prefix(key=key(url))], "", DO)
        before = linked.pages()
        linked.restart()
        assert linked.pages() == before
        assert linked.tree.checkCorpus(NAME) == []

    split("s1.test/a")
    with closing(sqlite3.connect(next(tmp_path.glob("corpora/*.vortex")))) as db, db:
        assert db.execute("DELETE FROM owners").rowcount > 1
    linked.restart()
    split("s2.test/b/1")


def test_the_log_stays_short_while_links_pour_in(rig, monkeypatch, tmp_path):
    monkeypatch.setattr(database, "LOG_BYTES", 200_000)
    sizes = []
    for batch in range(60):
        rig.link(*((f"a.test/{batch}", f"s{batch}-{n}.test/{'x' * 50}") for n in range(20)))
        sizes.append(next(tmp_path.glob("corpora/*-wal")).stat().st_size)
    # SQLite would fold it by itself at twice the size, while the corpus waits.
    assert 200_000 < max(sizes) < 380_000
    assert rig.tree.getStatus(NAME).links == 1200


def test_the_log_cannot_start_afresh_while_a_checkpoint_runs_beside_the_writer(rig, monkeypatch):
    rig.link(("a.test/", "b.test/"))
    path, connect, busy = rig.library.path(NAME), database.connect, []

    def try_to_restart(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(path, timeout=0)) as other:
                busy.append(other.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0])

    def traced(*arguments):
        db = connect(*arguments)
        db.set_trace_callback(try_to_restart)
        return db

    monkeypatch.setattr(database, "connect", traced)
    database.checkpoint_beside_writer(path)
    assert busy == [1]


def test_a_batch_does_not_overtake_one_that_is_shortening_the_log(rig, monkeypatch):
    rig.link(("a.test/", "a.test/more"))
    second = threading.Thread(target=rig.link, args=[("a.test/", "second.test/")])

    def checkpoint(path):
        if threading.current_thread() is not second:
            second.start()
            second.join(0.2)

    monkeypatch.setattr(database, "checkpoint", checkpoint)
    rig.link(("a.test/", "first.test/"))
    second.join()
    names = rig.rows("SELECT name FROM entities WHERE id > 1 ORDER BY id")
    assert names == [("first.test",), ("second.test",)]


@pytest.mark.parametrize("restart", [False, True])
def test_new_pages_find_the_prefixes_on_their_sites_paths(rig, restart):
    rig.link(("a.test/", "b.test/"))
    for prefix in (Prefix(key=key("a.test/lab")), Prefix(key=key("b.test/cv"), page=True)):
        rig.tree.createWebEntity(NAME, [prefix], "", DO)
    if restart:
        rig.restart()
    owners = {"a.test/lab/x": 3, "a.test/label": 1, "b.test/cv?v=1": 4, "b.test/cv/x": 2}
    rig.link(*(("a.test/", url) for url in owners))
    found = {page.key: page.entity_id for page in rig.pages()}
    assert {url: found[key(url)] for url in owners} == owners
