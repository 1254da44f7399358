"""Waves: each keeps what it saw, and all are read through today's decisions."""

import pytest

from tests.jacomytree.rig import ALL, DO, NAME, key
from tests.jacomytree.sites import (
    capture,
    count,
    crawl,
    error,
    links,
    moved,
    page,
    seed,
    short,
    urls,
)
from vortex_idl.generated.core import CrawlRequest, TypedLink
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import (
    EntityEdit,
    EntityFilter,
    EntityQuery,
    GraphQuery,
    Prefix,
    Settings,
)
from vortex_jacomytree import loaded_waves
from vortex_jacomytree.wave_views import in_wave

MARCH = {
    "a.test/": page("a.test/old", "b.test/", text="otters swim", title="March"),
    "a.test/old": page("c.test/x", text="an otter and a heron"),
}
JUNE = {
    "a.test/": page("a.test/new", "b.test/", text="otters dive", title="June"),
    "a.test/new": page("d.test/", text="otter otter beaver"),
}
SHARED = "pages", "link_sets", "contents", "documents", "texts", "bodies"


@pytest.fixture
def march(checked, clock):
    seed(checked, "a.test")
    crawl(checked, MARCH)
    clock.now = 2000
    return checked


@pytest.fixture(params=["in memory", "on disk"])
def both(march, request):
    march.tree.startWave(NAME, "june")
    crawl(march, JUNE)
    if request.param == "on disk":
        march.restart()
    return march


def entity(rig, url, wave=""):
    return rig.tree.lookupWebEntity(NAME, key(url), wave)


def test_a_new_wave_holds_only_what_users_named(march):
    march.core.addLinks(NAME, [TypedLink(source="b.test", target="c.test/x")], DO)
    march.tree.startWave(NAME, "june")
    assert urls(march) == {"a.test/", "b.test/", "c.test/x"}
    assert links(march) == {("b.test/", "c.test/x"): "manual"}
    status = march.tree.getStatus(NAME)
    assert (status.wave, status.current_wave, status.waves) == ("june", "june", ["first", "june"])
    assert (status.crawled_pages, status.uncrawled, status.iteration) == (0, 1, None)
    assert (entity(march, "a.test").verdict, march.hits("otter")) == (None, [])
    march.core.undo(NAME)
    assert urls(march) == {"a.test/"}


def test_a_later_wave_changes_nothing_that_an_earlier_one_shows(march):
    march.tree.setSettings(NAME, Settings(keywords="heron, beaver"), DO)

    def seen():
        topics = [entity(march, url, "first").topic for url in ("a.test", "c.test")]
        graph = march.tree.getURLGraph(NAME, GraphQuery(filter=ALL), "first")
        branches = march.tree.listBranches(NAME, key("a.test"), "", "first")
        return march.seen_in("first")[1:], march.hits("otter", "first"), topics, graph, branches

    before = seen()
    march.tree.startWave(NAME, "june")
    crawl(march, JUNE)
    assert seen() == before
    assert urls(march) == {"a.test/", "a.test/new", "b.test/", "d.test/"}
    assert [short(hit.url) for hit in march.hits("beaver")] == ["a.test/new"]
    assert (march.hits("heron"), march.hits("beaver", "first")) == ([], [])


def test_a_wave_scores_its_hits_as_a_corpus_that_had_no_other(both):
    before = both.hits("otter beaver")
    both.tree.deleteWave(NAME, "first")
    assert len(before) == 1
    assert both.hits("otter beaver") == before


def test_a_word_that_only_a_later_wave_has_is_no_form_of_a_keyword_in_an_earlier_one(checked):
    seed(checked, "a.test")
    checked.tree.setSettings(NAME, Settings(keywords="river"), DO)
    checked.core.importLinks(NAME, ["https://b.test/"], ["https://c.test/"], ["rivers"])
    crawl(checked, {"a.test/": page()})
    checked.tree.startWave(NAME, "june")
    crawl(checked, {"a.test/": page(text="rivers")})
    checked.restart()
    assert entity(checked, "c.test", "first").topic == 0
    checked.tree.useWave(NAME, "first")
    assert crawl(checked, {"a.test/": page(text="rivers")}, recrawl=True) == {"a.test/": 200}
    assert len(checked.hits("river")) == 1


def test_an_earlier_wave_keeps_the_address_that_answered_then(checked):
    seed(checked, "http://a.test/")
    crawl(checked, {"a.test/": page()})
    checked.tree.startWave(NAME, "june")
    crawl(checked, {"a.test/": moved("https://www.a.test/"), "www.a.test/": page(text="otter 2")})
    for wave, url in (("first", "http://a.test/"), ("june", "https://www.a.test/")):
        assert [one.url for one in (*checked.pages(wave), *checked.hits("otter", wave))] == [
            url
        ] * 2


@pytest.mark.parametrize(("fields", "status"), [({}, 304), ({"etag": None}, 200)])
def test_an_unchanged_wave_shares_all_that_it_read(checked, clock, fields, status):
    web = {url: served | fields for url, served in MARCH.items()}
    seed(checked, "a.test")
    crawl(checked, web)
    before, clock.now = count(checked, *SHARED), 2000
    checked.tree.startWave(NAME, "june")
    assert crawl(checked, web) == dict.fromkeys(web, status)
    assert count(checked, *SHARED) == before
    assert (links(checked), urls(checked)) == (links(checked, "first"), urls(checked, "first"))
    assert checked.hits("otter") == checked.hits("otter", "first")
    assert [
        (w.name, w.current, w.first_capture, w.crawled_pages, w.links) for w in waves(checked)
    ] == [
        ("first", False, 1000, 2, 3),
        ("june", True, 2000, 2, 3),
    ]


def waves(rig):
    return rig.tree.listWaves(NAME)


def test_a_failure_does_not_borrow_the_capture_of_an_earlier_wave(march):
    march.tree.startWave(NAME, "june")
    crawl(march, {"a.test/": error(403)})
    assert (capture(march, "a.test").page.captured_at, march.links()) == (None, [])
    assert [entity(march, "a.test", w).verdict.code for w in ("first", "")] == [
        "complete",
        "blocked",
    ]
    blocked = EntityQuery(filter=EntityFilter(verdicts=["blocked"]))
    assert [march.tree.listWebEntities(NAME, blocked, w).total for w in ("first", "")] == [0, 1]


def test_a_redirect_makes_an_alias_in_its_own_wave_alone(march):
    march.tree.startWave(NAME, "june")
    crawl(march, MARCH | {"a.test/old": moved("https://a.test/new"), "a.test/new": page()})
    found = [short(capture(march, "a.test/old", wave).page.url) for wave in ("first", "june")]
    assert found == ["a.test/old", "a.test/new"]


def test_iterations_and_what_is_revealed_belong_to_a_wave(both):
    listed = [both.tree.listIterations(NAME, wave) for wave in ("first", "")]
    assert [[(one.number, one.wave) for one in each] for each in listed] == [
        [(1, "first")],
        [(2, "june")],
    ]
    both.tree.openIteration(NAME, CrawlRequest(settings=Settings(), revealed=True))
    visits = both.tree.listVisits(NAME, 3, 10, "").visits
    assert [visit.entity.name for visit in visits] == ["b.test", "d.test"]
    assert both.tree.getStatus(NAME, "first").next_entities == 2


@pytest.mark.parametrize("recorded", [True, False])
def test_a_new_wave_starts_an_entity_where_the_last_one_did(march, recorded):
    web = {"c.test/": page(), "c.test/x": page()}
    march.tree.editWebEntities(
        NAME, [EntityEdit(ids=[entity(march, "c.test").id], status="IN")], DO
    )
    if recorded:
        assert set(crawl(march, web)) == set(web)
    march.tree.startWave(NAME, "june")
    assert set(crawl(march, web)) == {"a.test/", *web}


def test_a_merge_a_split_and_their_undoing_regroup_every_wave(both):
    a, b, c, d = (entity(both, f"{name}.test").id for name in "abcd")
    both.tree.mergeWebEntities(NAME, [c, d], b, DO)
    assert both.weights("first") == both.weights() == {(a, b): 2}
    (old,) = both.tree.createWebEntity(NAME, [Prefix(key=key("a.test/old"))], "", DO).entities
    assert both.weights("first") == {(a, b): 1, (a, old): 1, (old, b): 1}
    assert both.weights() == {(a, b): 2}
    both.core.undo(NAME)
    both.core.undo(NAME)
    assert both.weights("first") == {(a, b): 1, (a, c): 1}


@pytest.mark.parametrize("others", [1, 3])
def test_what_was_fetched_under_an_undone_exception_stays_in_each_wave(
    checked, monkeypatch, others
):
    monkeypatch.setattr(loaded_waves, "OTHER_WAVES", others)
    seed(checked, "a.test")
    checked.core.addRule(NAME, "a.test", "drop-params", ["s"], DO)
    for name in ("first", "b", "c"):
        if name != "first":
            checked.tree.startWave(NAME, name)
        inner = page(f"{name}.test/", text=name)
        crawl(checked, {"a.test/": page("a.test/p?s=1"), "a.test/p?s=1": inner, "a.test/p": inner})
    checked.core.undo(NAME)
    for name in ("first", "b", "c"):
        assert capture(checked, "a.test/p?s=1", name).page.text == name
        assert set(links(checked, name)) == {
            ("a.test/", "a.test/p?s=1"),
            ("a.test/p?s=1", f"{name}.test/"),
        }


def test_an_undo_keeps_a_page_that_only_another_wave_has_come_to_use(march):
    march.core.addLinks(NAME, [TypedLink(source="a.test", target="d.test")], DO)
    march.tree.startWave(NAME, "june")
    crawl(march, JUNE)
    march.tree.useWave(NAME, "first")
    march.restart()
    march.core.undo(NAME)
    assert ("a.test/new", "d.test/") in links(march, "june")


def test_deleting_a_wave_frees_what_only_it_used(march):
    before, seen = count(march, *SHARED), march.seen_in("")[1:]
    march.tree.startWave(NAME, "june")
    crawl(march, MARCH | {"a.test/old": page("d.test/", text="beaver")})
    march.tree.deleteWave(NAME, "june")
    assert (count(march, *SHARED), march.seen_in("")[1:]) == (before, seen)
    assert entity(march, "d.test").pages == 0
    crawl(march, MARCH, recrawl=True)
    assert [one.number for one in march.tree.listIterations(NAME)] == [1, 3]


def test_the_history_still_undoes_once_its_wave_is_deleted(march):
    march.core.addLinks(NAME, [TypedLink(source="a.test/old", target="c.test/x")], DO)
    march.tree.removeURLLinks(NAME, key("a.test/old"), [key("c.test/x")], DO)
    march.tree.startWave(NAME, "june")
    march.tree.deleteWave(NAME, "first")
    march.core.undo(NAME)
    assert links(march) == {("a.test/old", "c.test/x"): "manual"}


def test_a_read_stays_on_its_wave_until_that_is_deleted(both):
    with both.library.using(NAME) as corpus:
        view = in_wave(corpus, "")
        both.tree.useWave(NAME, "first")
        assert view.wave != corpus.wave
        both.tree.deleteWave(NAME, "june")
        with pytest.raises(Refused, match="just been deleted"):
            view.network()


def test_a_list_of_waves_follows_edits_to_those_that_are_not_current(both):
    assert [wave.links for wave in waves(both)] == [3, 3]
    both.core.addLinks(NAME, [TypedLink(source="b.test", target="c.test")], DO)
    assert [wave.links for wave in waves(both)] == [4, 4]


@pytest.mark.parametrize("name", ["", "  ", "ALL", "First ", "a\nb", "a\u2028b", "a\0", "x" * 61])
def test_a_name_that_is_taken_reserved_or_not_one_short_line_is_refused(both, name):
    with pytest.raises(Refused, match="name"):
        both.tree.startWave(NAME, name)
    with pytest.raises(Refused, match="name"):
        both.tree.renameWave(NAME, "june", name)


def test_a_wave_is_found_by_its_name_in_any_case(both):
    both.tree.renameWave(NAME, "JUNE", " e\u0301te\u0301 ")
    both.tree.renameWave(NAME, "été", "Été")
    assert both.tree.getStatus(NAME, "ÉTÉ").iteration.wave == "Été"
    with pytest.raises(Refused, match=r"no wave 'june'\. The corpus has 'first', 'Été'"):
        both.pages("june")


def test_the_only_wave_cannot_be_deleted(march):
    with pytest.raises(Refused, match="only wave"):
        march.tree.deleteWave(NAME, "first")


@pytest.mark.parametrize("state", ["running", "paused"])
def test_waves_stay_as_they_are_while_a_crawl_is_unfinished(both, state):
    both.tree.openIteration(NAME, CrawlRequest(settings=Settings(), recrawl=True))
    both.tree.setIterationState(NAME, state, "")
    for call, name in (("startWave", "x"), ("useWave", "first"), ("deleteWave", "first")):
        with pytest.raises(Refused, match=f"crawl is {state} in the wave 'june'"):
            getattr(both.tree, call)(NAME, name)
    assert [wave.current for wave in waves(both)] == [False, True]


def test_a_wave_beyond_the_limit_is_refused_until_one_is_deleted(rig, monkeypatch):
    monkeypatch.setattr("vortex_jacomytree.wave_names.MAX_WAVES", 2)
    rig.link(("a.test", "b.test"))
    rig.tree.startWave(NAME, "second")
    with pytest.raises(Refused, match="at most 2 waves"):
        rig.tree.startWave(NAME, "third")
    rig.tree.renameWave(NAME, "SECOND", "other")
    rig.tree.deleteWave(NAME, "Other")
    rig.tree.startWave(NAME, "second")
    assert rig.tree.getStatus(NAME).waves == ["first", "second"]
