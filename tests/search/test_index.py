import threading
import time

import pytest

from tests.jacomytree.rig import ALL, DO, NAME, key
from tests.search.desk import page
from tests.support.command import until
from vortex_idl.generated.model import EntityEdit, EntityFilter, Prefix
from vortex_idl.generated.search import Search
from vortex_jacomytree import ranking, texts
from vortex_jacomytree.search import execution
from vortex_jacomytree.search.matching import Matcher

FRENCH = "Nous avons vu une loutre dans la rivière, et elle est partie avec ses petits."


def test_a_recrawl_replaces_the_text_and_a_failed_one_keeps_it(desk):
    desk.read({"one": page("old otter", "First é"), "two": "old beaver", "three": "old heron"})
    desk.read({"one": page("new otter", "Second"), "three": page()})
    assert (desk.found("old"), desk.found("new"), desk.found("first")) == ({"two"}, {"one"}, set())
    assert desk.faults() == []


def test_a_page_that_now_redirects_is_found_once_under_its_new_name(desk):
    desk.read({"old": "otter here"})
    moved = {"outcome": "redirect", "http_status": 301, "location": "https://a.example/new"}
    desk.read({"old": moved, "new": "otter there"})
    assert desk.ranked("otter") == ["new"]
    assert desk.faults() == []


def test_pages_that_a_rule_makes_one_are_one_hit_until_it_is_undone(desk):
    desk.read({"p?s=1": "otter one", "p?s=2": "otter two"})
    desk.core.addRule(NAME, "a.example", "drop-params", ["s"], DO)
    assert desk.search("otter").pages == 1
    desk.read({"q?s=3": "heron"})
    desk.core.removeRule(NAME, "a.example", "drop-params", DO)
    assert desk.found("otter") == {"p?s=1", "p?s=2"}
    assert desk.found("heron") == {"q?s=3"}
    assert desk.faults() == []


def test_a_batch_that_fails_leaves_nothing_in_the_index(desk, monkeypatch):
    desk.read({"one": "otter"})
    assert desk.found("otter") == {"one"}
    with desk.library.using(NAME) as corpus:
        (id,) = corpus.pages.find([key("a.example/one")])
        with pytest.raises(OSError), corpus.transaction():
            texts.write(corpus, {id: texts.Text("", "herons", "fr")})
            raise OSError
    assert (desk.search("otter").hits[0].language, desk.found("herons")) == (None, set())
    desk.read({"two": "herons"})
    assert desk.found("heron") == {"two"}
    assert desk.faults() == []


def test_with_store_text_off_nothing_is_indexed_and_search_says_why(desk):
    desk.read({"one": "otter"})
    desk.read({"one": "otter"}, store_text=False)
    assert desk.found("otter") == set()
    assert desk.search("otter").notes == ["No page has any text yet. Crawl first."]
    assert desk.faults() == []


def test_filters_follow_boundary_edits_at_once(desk):
    desk.read({"lab/x": "otter one", "shop": "otter two", "b.example/": "otter three"})
    lab = EntityEdit(
        add_prefixes=[Prefix(key=key("a.example/lab"))], status="OUT", set_tags={"kind": ["lab"]}
    )
    (id,) = desk.tree.editWebEntities(NAME, [lab], DO).entities
    for fields in ({"ids": [id]}, {"statuses": ["OUT"]}, {"tags": {"kind": ["lab"]}}):
        (hit,) = desk.search("otter", filter=EntityFilter(**fields)).hits
        assert (hit.url, hit.entity_id, hit.entity_status) == ("https://a.example/lab/x", id, "OUT")
    site = EntityFilter(ids=[desk.id("a.example")])
    assert desk.found("otter", filter=site) == {"shop"}
    desk.core.undo(NAME)
    assert desk.found("otter", filter=site) == {"shop", "lab/x"}


def test_a_page_has_the_language_that_it_declares_or_else_that_of_its_words(desk):
    desk.read({"said": page("loutre", language="de"), "guessed": FRENCH, "short": "loutre ici"})
    assert desk.found("loutre", languages=["DE-at"]) == {"said"}
    assert desk.found("loutre", languages=["fr"]) == {"guessed"}
    assert desk.found("loutre", languages=["und", "de"]) == {"short", "said"}


def test_a_language_s_forms_apply_to_its_pages_even_when_they_declare_another(desk):
    wrong = page(f"{FRENCH} chevaux", language="en")
    desk.read({"wrong": wrong, "english": page("chevaux", language="en"), "unknown": "chevaux !"})
    assert desk.found("cheval") == {"wrong", "unknown"}


def test_shares_count_pages_by_entity_and_by_tag(desk):
    pages = {"one": "otter", "two": "otter", "three": "fish", "four": "reed"}
    desk.read(pages | {"b.example/": "an otter", "c.example/": "boat"})
    a, b, c = (desk.id(f"{letter}.example") for letter in "abc")
    edits = [
        EntityEdit(ids=[a, c], set_tags={"kind": ["club"], "notes": ["free text"]}),
        EntityEdit(ids=[c], set_tags={"place": ["coast"]}),
    ]
    desk.tree.editWebEntities(NAME, edits, DO)
    shares = desk.tree.searchWebEntities(NAME, Search(query="otter", filter=ALL))
    assert [(one.entity.id, one.pages, one.searched, one.share) for one in shares.entities] == [
        (a, 2, 4, 0.5),
        (b, 1, 1, 1),
    ]
    assert [tuple(vars(one).values()) for one in shares.tags] == [
        ("kind", "club", 1, 2, 5, 0.4),
        ("place", "coast", 0, 0, 1, 0),
    ]
    assert (shares.pages, shares.searched) == (3, 6)


def test_a_search_under_way_lets_a_crawl_write_and_keeps_its_own_view(desk, monkeypatch):
    desk.read({"one": "otter"})
    having, crawler = (
        Matcher.texts_with,
        threading.Thread(target=desk.read, args=[{"two": "otter 2"}]),
    )

    def slowly(*arguments):
        if crawler.ident is None:
            crawler.start()
            crawler.join(60)
            assert not crawler.is_alive()
        return having(*arguments)

    monkeypatch.setattr(Matcher, "texts_with", slowly)
    assert desk.found("otter") == {"one"}
    assert desk.found("otter") == {"one", "two"}


def test_pagerank_is_refreshed_after_an_iteration_without_being_asked(desk, monkeypatch):
    monkeypatch.setattr(ranking, "SMALL_GRAPH", 0)
    desk.read({"one": page("otter", links=["a.example/two"])})
    with desk.library.using(NAME) as corpus:
        until(lambda: corpus.memory.page_ranks.ranks.sum() == pytest.approx(1))


def test_a_search_beside_a_write_sees_the_state_before_it(desk, monkeypatch):
    desk.read({"one": "old otter", "b.example/": "old beaver"})
    monkeypatch.setattr(ranking, "SMALL_GRAPH", -1)
    desk.tree.editWebEntities(NAME, [EntityEdit(ids=[desk.id("b.example")], status="OUT")], DO)
    assert desk.found("old") == {"one", "b.example/"}
    write, seen = texts.write, []

    def look():
        inside = EntityFilter(statuses=["IN"])
        seen.append((desk.found("old"), desk.found("old", filter=inside), desk.found("new")))

    def write_then_look(corpus, changed):
        write(corpus, changed)
        (searcher := threading.Thread(target=look)).start()
        searcher.join(30)

    monkeypatch.setattr(texts, "write", write_then_look)
    desk.read({"one": "new otter", "two": "new heron"})
    assert seen[0] == ({"one", "b.example/"}, {"one"}, set())
    assert (desk.found("old"), desk.found("new")) == ({"b.example/"}, {"one", "two"})


def test_a_search_that_waits_for_the_lock_takes_a_snapshot_that_is_offered_later(desk, monkeypatch):
    desk.read({"one": "otter"})
    monkeypatch.setattr(ranking, "SMALL_GRAPH", -1)
    monkeypatch.setattr(execution, "LOCK_WAITS", (0.01,) * 3000 + (-1,))
    seen = [desk.found("otter")]
    searcher = threading.Thread(target=lambda: seen.append(desk.found("otter")))
    with desk.library.using(NAME) as corpus, corpus.lock:
        searcher.start()
        time.sleep(0.1)
        with corpus.crawl_transaction(1):
            searcher.join(20)
            assert seen == [{"one"}, {"one"}]
