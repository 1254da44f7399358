"""What only a very large corpus calls for, tried on small ones with small parts."""

import random

import numpy as np
import pytest

from tests.jacomytree import sites
from tests.jacomytree.rig import ALL, DO, NAME, Rig, key
from vortex_core import rule_changes
from vortex_idl.generated.errors import Unavailable
from vortex_idl.generated.jacomytree import Rereading
from vortex_idl.generated.model import EntityFilter, LinkQuery, PageQuery, Prefix
from vortex_idl.rpc import work
from vortex_jacomytree import corpus as corpus_module
from vortex_jacomytree import file_operations, paging, recount
from vortex_jacomytree.crawling import batches
from vortex_jacomytree.curation import rules
from vortex_jacomytree.memory import link_pool, owner_index, pair_weights, pool_loader, ranks
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.review import evidence, model


def fill(rig):
    chance = random.Random(4)
    hosts = ["a.test", "b.test", "sub.b.test", "c.test", "youtu.be"]
    tails = ["", "?id=1", "?id=2&v=3", "?idea=4", "?ref=5"]
    urls = [
        f"{chance.choice(hosts)}/{chance.choice('xyz') * 11}{chance.choice(tails)}"
        for _ in range(120)
    ]
    rig.link(*zip(urls[::2], urls[1::2], strict=True))


def test_the_index_of_owners_and_a_late_copy_follow_any_changes(monkeypatch):
    monkeypatch.setattr(owner_index, "BLOCK", 16)
    chance, rollback = np.random.default_rng(1), Rollback()
    owner = Column(np.int32, -1, rollback)
    index, copies = owner_index.OwnerIndex(owner), []
    for turn in range(200):
        copies.append((owner.copy_later(), owner.values.copy()))
        owner.grow(len(owner.values) + 2)
        ids = chance.choice(len(owner.values), 2, replace=False)
        owner.set(ids, chance.integers(-1, 6, 2))
        wanted = chance.random(6) < 0.4
        found = [id for id, entity in enumerate(owner.values) if entity >= 0 and wanted[entity]]
        assert index.find(wanted).tolist() == found
        rollback.forget() if turn % 5 else rollback.run()
    assert all(np.array_equal(copy(), then) for copy, then in copies)


def test_an_entity_has_the_same_pages_and_links_with_the_index_as_without(checked, monkeypatch):
    fill(rig := checked)

    def seen(block):
        monkeypatch.setattr(owner_index, "BLOCK", block)
        return [
            (
                rig.tree.getWebEntity(NAME, one.id).start_pages,
                rig.tree.listPages(NAME, PageQuery(filter=EntityFilter(ids=[one.id]))).pages,
                rig.tree.listURLLinks(NAME, LinkQuery(source_entity=one.id)).links,
                rig.tree.listURLLinks(NAME, LinkQuery(target_entity=one.id)).links,
            )
            for one in rig.entities()
        ]

    assert seen(1000) == seen(16)
    rig.tree.createWebEntity(NAME, [Prefix(key=key("sub.b.test"))], "Sub", DO)
    rig.core.addRule(NAME, "a.test", "alias", ["c.test"], DO)
    assert seen(16) == seen(1000)


def test_a_crawl_in_parts_stores_what_it_does_whole(tmp_path, monkeypatch):
    web = {
        "a.test/": sites.page(*(f"a.test/{n}" for n in range(6)), "b.test/?utm_source=a"),
        "a.test/0": sites.moved("https://a.test/new"),
        "a.test/1": sites.page("b.test/", "c.test/x", text="heron"),
        "a.test/2": sites.moved("https://d.test/"),
        "a.test/4": sites.page("c.test/x", "e.test/", "a.test/0"),
        "a.test/new": sites.page("f.test/"),
        "g.test/": sites.page("g.test/1", "a.test/9"),
        "g.test/1": sites.page("g.test/2"),
    }

    def crawled(name):
        (tmp_path / name).mkdir()
        sites.seed(rig := Rig(tmp_path / name), "a.test", "g.test")
        assert rig.links() == []  # It is done only while somebody reads the corpus.
        sites.crawl(rig, web, depth=2)
        assert rig.tree.checkCorpus(NAME) == []
        with rig.library.using(NAME) as corpus:
            commits = corpus.commits
        pages = {(page.url, page.outcome, page.indegree) for page in rig.pages()}
        found = pages, sites.links(rig), {(one.name, one.cited) for one in rig.entities()}
        rig.close()
        return commits, found

    commits, whole = crawled("whole")
    monkeypatch.setattr(corpus_module, "MANY_PAGES", 0)
    monkeypatch.setattr(batches, "PAGES_IN_PART", 2)
    monkeypatch.setattr(batches, "ADMITTED_IN_PART", 1)
    more, in_parts = crawled("parts")
    assert in_parts == whole
    assert more > commits


@pytest.mark.parametrize("count_nofollow", [True, False])
def test_the_edges_of_one_place_are_those_of_a_pass_over_all(count_nofollow):
    chance = np.random.default_rng(3)
    for _ in range(50):
        canonical, aliases = np.arange(30, dtype=np.int32), np.flatnonzero(chance.random(9) < 0.3)
        canonical[aliases] = chance.integers(10, 14, len(aliases))
        sources = chance.permutation(30)[:12].astype(np.int32)
        ends = [chance.permutation(np.delete(np.arange(30), page))[:8] for page in sources]
        targets = (2 * np.concatenate(ends) + chance.integers(2, size=96)).astype(np.uint32)
        places, offsets = chance.integers(4, size=96, dtype=np.uint8), 8 * np.arange(13)
        view = link_pool.LinkView(targets, places, offsets, sources, canonical, count_nofollow)
        rows = np.flatnonzero(chance.random(12) < 0.8)
        every = np.hstack(list(view.placed_edges(rows))).T.tolist()
        found = np.hstack(list(view.edges_at(1, rows, aliases))).T.tolist()
        assert sorted(found) == sorted(edge[:2] for edge in every if edge[2] == 1) != []


def test_a_corpus_that_is_opened_in_parts_has_the_same_weights(checked, monkeypatch):
    fill(checked)
    checked.core.addRule(NAME, "a.test", "alias", ["c.test"], DO)
    monkeypatch.setattr(pool_loader, "PAGES_AT_ONCE", 3)
    monkeypatch.setattr(pool_loader, "SAMPLE_SETS", 2)
    monkeypatch.setattr("vortex_jacomytree.memory.weights.LINKS_FOR_THREAD", 4)
    weights = checked.weights()
    checked.restart()
    assert checked.weights() == weights


def test_pagerank_is_the_same_in_parts(rig, monkeypatch):
    fill(rig)
    whole = [page.pagerank for page in rig.pages()]
    monkeypatch.setattr(link_pool, "CHUNK", 4)
    monkeypatch.setattr(ranks, "EDGES_IN_PART", 7)
    rig.restart()
    assert [page.pagerank for page in rig.pages()] == pytest.approx(whole)


def test_the_entity_graph_gives_the_same_scores_in_chunks(rig, monkeypatch):
    fill(rig)
    with rig.library.using(NAME) as corpus:
        network = corpus.network()
    promise = np.random.default_rng(2).random(len(network.status))

    def scores():
        found = ranks.pagerank(network.edge_chunks, network.present)
        return np.concatenate([found, *model._link_signs(network, promise)])

    whole = scores()
    monkeypatch.setattr(pair_weights, "CHUNK", 2)
    assert len(list(network.edge_chunks())) > 2
    assert scores() == pytest.approx(whole)


def test_the_chunks_of_the_weights_hold_the_recent_changes(monkeypatch):
    monkeypatch.setattr(pair_weights, "CHUNK", 2)
    older = np.array([1 << 32 | 2, 1 << 32 | 3, 1 << 32 | 4, 3 << 32 | 1, 4 << 32 | 1])
    recent = np.array([5, 2 << 32 | 1, 3 << 32 | 1, 9 << 32 | 1])
    pairs = pair_weights.PairWeights((older, np.ones(5, int)), (recent, np.array([1, 2, -1, 3])))
    assert np.array_equal(np.hstack(list(pairs.chunks())), pairs.whole())


@pytest.mark.parametrize("limit", [1, 3, 40, 600])
@pytest.mark.parametrize("distinct", [1, 4, 10_000])
def test_the_first_page_of_a_long_list_is_that_of_a_full_sort(limit, distinct):
    chance = np.random.default_rng(limit)
    ids, values = chance.permutation(600), chance.integers(distinct, size=600)
    places, cursor = paging.next_page(ids, values, limit, "")
    assert places.tolist() == np.lexsort((ids, values))[:limit].tolist()
    assert bool(cursor) == (limit < 600)


def test_the_review_takes_the_same_citers_from_many_chunks_as_from_one(rig, monkeypatch):
    fill(rig)
    with rig.library.using(NAME) as corpus:
        graph, citations = corpus.page_graph(), evidence.Evidence(lambda: None)._citations
    first = {}
    for sources, targets in graph.edges():
        for page, entity in zip(sources.tolist(), graph.owner[targets].tolist(), strict=True):
            if graph.owner[page] != entity:
                first.setdefault(entity, {}).setdefault(graph.owner[page], page)
    monkeypatch.setattr(link_pool, "CHUNK", 4)
    monkeypatch.setattr(evidence, "PARTS_HELD", 3)
    monkeypatch.setattr(evidence, "CITERS", 2)
    expected = [(page, id) for id in sorted(first) for page in [*first[id].values()][:2]]
    assert list(zip(*citations(graph), strict=True)) == expected != []


def test_a_rule_on_parameters_does_what_a_reading_of_every_page_does(tmp_path, monkeypatch):
    def history(name):
        (tmp_path / name).mkdir()
        fill(rig := Rig(tmp_path / name))
        rig.tree.createWebEntity(NAME, [Prefix(key=key("c.test/blog?id=7"))], "Blog", DO)
        seen = []
        for step in (
            lambda: rig.core.addRule(NAME, "*", "drop-params", ["id,v"], DO),
            lambda: rig.link(("d.test/?id=1", "e.test/?ref=2&id=3")),
            lambda: rig.core.undo(NAME),
            lambda: rig.core.addRule(NAME, "*", "branch-param", ["id"], DO),
            lambda: rig.core.addRule(NAME, "*", "drop-params", ["ref"], DO),
            lambda: rig.core.removeRule(NAME, "*", "branch-param", DO),
        ):
            step()
            assert rig.tree.checkCorpus(NAME) == []
            pages = {(page.key, page.entity_id, page.indegree) for page in rig.pages()}
            seen.append((pages, rig.weights(), rig.tree.listPrefixes(NAME, "")))
        rig.close()
        return seen

    with monkeypatch.context() as patch:
        patch.setattr(rule_changes, "narrowed", lambda under, *_: Rereading(under=under))
        expected = history("whole")
    monkeypatch.setattr(rules, "URLS_AT_ONCE", 4)
    monkeypatch.setattr(recount, "KEYS_AT_ONCE", 5)
    monkeypatch.setattr(recount, "SOURCES_AT_ONCE", 3)
    assert history("narrowed") == expected


@pytest.mark.parametrize(
    ("method", "stage"),
    [("checkCorpus", "Counting the links"), ("backupCorpus", "Copying the file")],
)
def test_a_check_or_a_backup_tells_its_progress_and_stops(rig, monkeypatch, method, stage):
    fill(rig)
    monkeypatch.setattr(recount, "SOURCES_AT_ONCE", 3)
    monkeypatch.setattr(file_operations, "INSTRUCTIONS", 10)
    reports, backup = [], rig.folder.parent / "backup"

    def should_stop(call):
        reports.extend([call.stage] * (call.stage[0] == stage))
        call.cancelled |= call.method == method and len(reports) > 3
        return call.cancelled

    monkeypatch.setattr(work.Call, "should_stop", should_stop)
    with (
        pytest.raises(Unavailable, match="Cancelled"),
        work.Calls().answering(-1, method, NAME, ""),
    ):
        getattr(rig.tree, method)(NAME, *[str(backup)] * (method == "backupCorpus"))
    assert [path.name for path in backup.parent.iterdir()] == ["corpora"]
    assert rig.tree.listPages(NAME, PageQuery(filter=ALL)).total
