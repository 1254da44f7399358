"""Records that are kept between readings equal those that are read the plain way."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.jacomytree.rig import ALL, DO, NAME, PREVIEW, key
from tests.jacomytree.sites import crawl, error, moved, page, seed
from vortex_idl.domain.entity_columns import BRIEF, blocks
from vortex_idl.generated.errors import Refused, WebEntityNotFound
from vortex_idl.generated.evidence import ErasureRequest
from vortex_idl.generated.model import Address, EntityEdit, EntityFilter, GraphQuery, Prefix
from vortex_jacomytree import record_cache
from vortex_jacomytree.queries import graphs, packed_records

URLS = [f"{host}.test/{path}" for host in "abcdef" for path in ("", "x", "x/y", "z")]
ODD = 'é "q" \\ %s \u2028 🦦'


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(record_cache, "BLOCK", 2)
    monkeypatch.setattr(record_cache, "FEW_ENTITIES", 0)
    monkeypatch.setattr(graphs, "BLOCKS_AT_ONCE", 2)


def plain(rig, wave="", **query):
    graph = rig.tree.getWEGraph(NAME, GraphQuery(**{"filter": ALL} | query), wave)
    return graph.entities, list(zip(graph.sources, graph.targets, graph.weights, strict=True))


def agrees(rig, wave="", **query):
    assert rig.graph_from_columns(wave, **query) == plain(rig, wave, **query)


def moves(rig, chance):
    """Every kind of write that can change a record."""
    tree = rig.tree

    def some():
        return chance.choice([one.id for one in rig.entities() if one.id] or [1])

    def url():
        return chance.choice(URLS)

    def edit(**fields):
        intent = chance.choice([DO, DO, DO, PREVIEW])
        tree.editWebEntities(NAME, [EntityEdit(ids=[some()], **fields)], intent)

    def fetch():
        web = {one: page(*chance.sample(URLS, 3)) for one in URLS}
        web |= {url(): error(503), url(): moved(f"https://{url()}")}
        # The same page under another spelling changes its address in this wave.
        web |= {one: moved(f"https://www.{one}") for one in chance.sample(URLS, 6)}
        crawl(
            rig, web | {f"www.{one}": page(url()) for one in URLS}, entities=[some()], recrawl=True
        )

    def start_page():
        one = url()
        owner = tree.lookupWebEntity(NAME, key(one)).id
        added = [Address(key=key(one), url=f"http://{one}")]
        tree.editWebEntities(NAME, [EntityEdit(ids=[owner], add_start_pages=added)], DO)

    return [
        *[fetch] * 3,
        start_page,
        lambda: rig.link((url(), url()), (url(), url())),
        lambda: edit(name=f"{ODD} {chance.random()}"),
        lambda: edit(status=chance.choice(["IN", "OUT", "UNDECIDED"]), depth=chance.randrange(3)),
        lambda: edit(home_page=f"https://{url()}"),
        lambda: edit(add_tags={"camp": [chance.choice(["for", ODD])]}),
        lambda: edit(source_id=str(chance.random()), source_name="a name"),
        lambda: edit(add_prefixes=[Prefix(key=key(url()), page=chance.random() < 0.5)], move=True),
        lambda: tree.createWebEntity(NAME, [Prefix(key=key(url()))], "", DO),
        lambda: tree.mergeWebEntities(NAME, [some()], some(), DO),
        lambda: tree.deleteWebEntities(NAME, [some()], DO),
        *[lambda: rig.core.undo(NAME)] * 2,
        lambda: tree.startWave(NAME, chance.choice(["may", "june"])),
        lambda: tree.useWave(NAME, chance.choice(tree.getStatus(NAME).waves)),
        lambda: tree.deleteWave(NAME, chance.choice(tree.getStatus(NAME).waves)),
    ]


@pytest.mark.parametrize("number", range(2))
def test_kept_records_follow_any_run_of_writes(rig, number):
    chance = random.Random(number)
    seed(rig, "a.test", "b.test")
    choices = moves(rig, chance)
    for move in [choices[0], *chance.choices(choices, k=50)]:
        with suppress(Refused, WebEntityNotFound):
            move()
        for wave in rig.tree.getStatus(NAME).waves:
            agrees(rig, wave)
        if chance.random() < 0.1:
            agrees(rig, filter=EntityFilter(statuses=["IN"]), fold_rest=True, weight="targets")


@pytest.fixture
def read_once(rig):
    seed(rig, "a.test")
    crawl(rig, {"a.test/": page(*URLS[4:])})
    agrees(rig)
    return rig


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE stored_pages SET written = 'http://x', form = NULL WHERE key = 'h:test|h:a|'",
        "UPDATE stored_pages SET written = 'http://x', form = NULL WHERE key = 'h:test|h:f|p:z|'",
        "INSERT INTO former_urls SELECT id, 1, url || '#a' FROM pages",
        "UPDATE visits SET message = 'Another.'",
        "DELETE FROM start_pages",
        "UPDATE prefixes SET url = 'http://elsewhere.test/' WHERE entity = 5",
        "REPLACE INTO prefixes SELECT NULL, key, page, 2, url, 0 FROM prefixes WHERE id = 6",
        "INSERT INTO tags VALUES (NULL, 4, 'camp', 'for')",
        "INSERT INTO source_ids VALUES (NULL, 4, 'n1', '', 0)",
    ],
)
@pytest.mark.parametrize("most_pages", [0, 100])
def test_no_statement_gets_past_the_cache(read_once, monkeypatch, statement, most_pages):
    monkeypatch.setattr(record_cache, "MAX_CHANGED_PAGES", most_pages)
    before = plain(read_once)
    with read_once.library.using(NAME, False) as corpus, corpus.transaction():
        corpus.db.run(statement)
    assert plain(read_once) != before
    agrees(read_once)


def test_an_edit_has_only_its_own_block_read_again(read_once, monkeypatch):
    read, pack = [], packed_records._pack_records
    monkeypatch.setattr(packed_records, "_pack_records", lambda *a: read.append(a[-1]) or pack(*a))
    read_once.tree.editWebEntities(NAME, [EntityEdit(ids=[4], name="Elm")], DO)
    agrees(read_once)
    assert read == [[4, 5]]


def test_a_slow_reader_keeps_its_snapshot_and_gives_it_to_nobody_else(rig):
    rig.link(*(("a.test/", url) for url in URLS[4:]))
    before, query = plain(rig)[0], GraphQuery(filter=ALL)
    parts = [rig.tree.getWEColumns(NAME, query)]
    rig.tree.editWebEntities(NAME, [EntityEdit(ids=[6], name="Elm")], DO)
    rig.link(("a.test/", "e.test/new"))
    agrees(rig)
    while cursor := parts[-1].cursor:
        parts.append(rig.tree.getWEColumns(NAME, replace(query, cursor=cursor)))
    assert [e for part in parts for one in blocks(part.columns) for e in one.entities()] == before
    assert plain(rig)[0] != before
    agrees(rig)


def test_brief_records_agree_with_whole_ones_and_never_stand_in_for_them(read_once):
    def read(brief):
        query = GraphQuery(filter=ALL, brief=brief)
        parts = [read_once.tree.getWEColumns(NAME, query)]
        while cursor := parts[-1].cursor:
            parts.append(read_once.tree.getWEColumns(NAME, replace(query, cursor=cursor)))
        found = (one for part in parts for one in blocks(part.columns))
        return [([one.fields[name] for name in BRIEF], one.prefixes, one.tags) for one in found]

    edit = EntityEdit(ids=[4], name=ODD, add_tags={"camp": ["for"]})
    read_once.tree.editWebEntities(NAME, [edit], DO)
    assert read(brief=True) == read(brief=False)
    agrees(read_once)


def test_an_erased_entity_leaves_the_cache(read_once):
    read_once.tree.erasePages(NAME, ErasureRequest(entities=[1]), DO)
    assert "a.test" not in repr(read_once.graph_from_columns())
    agrees(read_once)


def test_a_graph_may_be_empty_or_leave_parts_out(read_once):
    nodes, edges = plain(read_once)
    assert read_once.graph_from_columns(filter=EntityFilter(ids=[])) == ([], [])
    assert read_once.graph_from_columns(with_nodes=False) == ([], edges)
    assert read_once.graph_from_columns(with_edges=False) == (nodes, [])
