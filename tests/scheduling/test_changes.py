"""Seeds, limits and edits that come after a crawl, or in the middle of one."""

import threading

import pytest

from tests.jacomytree.rig import DO, NAME, Rig
from tests.support.command import until
from tests.support.web import html
from vortex_core.scheduling import breadth_first
from vortex_core.table import TableBuilder
from vortex_idl.generated.core import CrawlRequest, Seed
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import EntityEdit, Settings


@pytest.fixture
def paused_at(corpus, web):
    """Starts a crawl, and pauses it as it asks for a page."""

    def start(url, *seeds, links=(), **options):
        gate = threading.Event()
        web.answer(url, lambda _: gate.wait(60) and html(links))
        corpus.crawl(list(seeds) or (), proxy=web.proxy, delay=0, wait=False, **options)
        until(lambda: f"http://{url}" in web.requested())
        corpus.pause()
        gate.set()

    return start


def test_a_shortener_set_out_is_left_alone_and_the_crawl_ends(crawl, corpus, web):
    web.page("a.test/", links=["http://short.test/x", "/1"])
    web.page("a.test/1")
    corpus.add_rule("short.test", "redirector")
    corpus.create("short.test", status="OUT")
    corpus.crawl("http://a.test/", proxy=web.proxy, delay=0, wait=False)
    until(lambda: corpus.status().iteration.state == "finished")
    assert web.requested() == ["http://a.test/", "http://a.test/1"]


def test_a_seed_that_was_already_fetched_is_walked_from_once(crawl, corpus, web):
    web.page("a.test/", links=["/1"])
    web.page("a.test/1", links=["/2"])
    web.page("a.test/2")
    assert crawl("http://a.test/")["a.test/2"] == "not_fetched"
    assert crawl("http://a.test/1")["a.test/2"] == "ok"
    assert len(web.requested()) == 3
    assert corpus.crawl(proxy=web.proxy) == []


def test_seeds_past_the_cap_are_not_taken_up_for_ever(crawl, corpus, web):
    web.page("a.test/1")
    crawl("http://a.test/1", "http://a.test/2", max_pages=1)
    assert corpus.crawl(proxy=web.proxy) == []


def test_a_seed_given_during_its_entitys_visit_is_fetched(crawl, paused_at, web):
    web.page("a.test/", links=["/1"])
    web.page("a.test/island")
    paused_at("a.test/1", "http://a.test/")
    assert crawl("http://a.test/island") == dict.fromkeys(
        ["a.test/", "a.test/1", "a.test/island"], "ok"
    )
    assert web.requested().count("http://a.test/") == 1


def test_a_cap_raised_on_resuming_lets_in_what_it_had_left_out(crawl, paused_at, corpus, web):
    web.handle("a.test/", lambda _: html())
    web.page("a.test/", links=["/1", "/2", "/3"])
    paused_at("a.test/1", "http://a.test/", max_pages=2)
    assert set(crawl(max_pages=10).values()) == {"ok"}
    assert corpus.entity("a.test").verdict.code == "complete"


def test_a_seed_that_joins_a_crawl_of_scope_web_gets_its_whole_depth(crawl, paused_at, web):
    web.page("a.test/", links=["http://b.test/"])
    web.page("c.test/", links=["http://d.test/"])
    web.page("d.test/")
    web.page("e.test/", links=["http://c.test/"])
    web.page("b.test/", links=["http://c.test/", "/slow"])
    paused_at("b.test/slow", "http://a.test/", scope="web", depth=2)
    assert crawl("http://e.test/")["d.test/"] == "ok"


def test_a_recrawl_that_joins_a_crawl_fetches_its_stored_pages_too(crawl, paused_at, web):
    web.page("a.test/", links=["/1"])
    crawl("http://a.test/", depth=0)
    paused_at("a.test/1", "http://a.test/", depth=1)
    crawl(recrawl=True)
    assert web.requested().count("http://a.test/") == 2


def test_a_visit_that_starts_over_keeps_its_report_of_links(crawl, paused_at, corpus, web):
    web.page("a.test/", links=["http://old.test/"])
    crawl("http://a.test/")
    web.page("a.test/", links=["http://new.test/", "/1"])
    paused_at("a.test/1", recrawl=True)
    crawl("http://a.test/island")
    [visit] = corpus.visits()
    assert [one.name for one in visit.gained + visit.lost] == ["new.test", "old.test"]


def test_higher_limits_alone_take_a_finished_crawl_further(crawl, corpus, web):
    web.handle("a.test/", lambda request: html([request.url + "1", request.url + "2"]))
    crawl("http://a.test/", max_pages=2)
    assert corpus.crawl(proxy=web.proxy, depth=1) == []
    crawl(max_pages=50)
    assert len(web.requested()) == 3
    crawl(depth=2)
    assert len(web.requested()) == 7
    corpus.edit("a.test", depth=3)
    crawl()
    assert len(web.requested()) == 15
    assert corpus.crawl(proxy=web.proxy) == []


def test_a_crawl_refused_for_its_iterations_adds_no_seed(corpus, web):
    with pytest.raises(Refused, match="between 1 and 100, not 500"):
        corpus.crawl("http://a.test/", iterations=500, proxy=web.proxy)
    assert corpus.status().entities == 0


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.close()


def at_the_first_level(rig, links):
    """A crawl of a.test whose home page is stored, and whose next level is not yet chosen."""
    rig.core.addSeeds(NAME, [Seed(url="http://a.test/")], DO)
    rig.scheduler.start(NAME, CrawlRequest(settings=Settings(max_pages=100)))
    rig.scheduler.tend()
    [page] = rig.tree.listQueued(NAME, ["a.test"], 10)
    fetch = Fetch(task=page.task.id, outcome="ok", http_status=200, links=links)
    rig.scheduler.store(rig.scheduler.crawls[NAME], lambda reader: [reader.read(page, fetch)])


def test_a_frontier_gives_one_decision_as_records_and_as_columns(rig):
    paths = ["/b", "/calendar/2099/01", "/a"]
    at_the_first_level(rig, [f"http://a.test{path}" for path in paths])
    [records], [columns] = (rig.tree.getFrontiers(NAME, [1], [], flag) for flag in (False, True))
    urls = [f"http://a.test{path}" for path in sorted(paths)]
    assert ([one.address.url for one in records.candidates], records.pages) == (urls, None)
    assert (columns.pages.urls, columns.candidates) == (urls, [])
    decision = breadth_first.advance(columns, 2026)
    assert (len(decision.admitted), decision.visits[0].traps) == (2, 1)
    assert decision == breadth_first.advance(records, 2026)


def test_a_decision_made_before_a_visit_started_over_is_dropped(rig):
    at_the_first_level(rig, [])
    [frontier] = rig.tree.getFrontiers(NAME, [1], [])
    late = breadth_first.advance(frontier, 2026)
    assert late.visits[0].verdict
    rig.core.addSeeds(NAME, [Seed(url="http://a.test/island")], DO)
    rig.scheduler.start(NAME, CrawlRequest(settings=Settings()))
    rig.tree.advanceVisits(NAME, TableBuilder(rig.core.rulebook(NAME)).table(), [late], [])
    rig.scheduler.tend()
    [page] = rig.tree.listQueued(NAME, ["a.test"], 10)
    assert page.task.url == "http://a.test/island"


def test_pages_set_out_while_they_wait_do_not_hold_up_their_host(rig):
    at_the_first_level(rig, [*(f"http://a.test/out/{n}" for n in range(50)), "http://a.test/z"])
    rig.scheduler.tend()
    part = EntityEdit(add_prefixes=[rig.core.readPrefix(NAME, "a.test/out")], status="OUT")
    rig.core.editWebEntities(NAME, [part], DO)
    rig.scheduler.crawls[NAME].poll_at = 0
    rig.scheduler.tend()
    assert [p.task.url for p in rig.tree.listQueued(NAME, ["a.test"], 4)] == ["http://a.test/z"]
