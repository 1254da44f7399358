import pytest

from tests.jacomytree.rig import ALL, DO, NAME
from tests.search.desk import page
from tests.support.command import until
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import EntityQuery, Settings
from vortex_jacomytree.search import topics

PAGES = {
    "study": page(
        "Otters and river pollution. Otter survey, partner, share",
        language="en",
        links=[("named.example", "Otter survey"), ("near.example", "partner"), "social.example"],
    ),
    "shop": page("Buy mugs", links=[("far.example", "mugs"), "social.example"]),
    "b.example/": page("Fish prices", links=["social.example"]),
}


def set_keywords(desk, keywords):
    desk.tree.setSettings(NAME, Settings(keywords=keywords), DO)


def scores(desk, **more):
    query = EntityQuery(filter=ALL, order="topic", descending=True, **more)
    found = desk.tree.listWebEntities(NAME, query).entities
    return {one.name.split(".")[0]: one.topic for one in found if one.status == "DISCOVERED"}


def test_anchors_and_citing_pages_outrank_mere_popularity(desk):
    desk.read(PAGES)
    set_keywords(desk, "otters, river pollution")
    found = scores(desk)
    assert list(found) == ["named", "near", "social", "far"]
    assert 1 > found["named"] > found["near"] > found["social"] > found["far"] == 0
    assert desk.tree.getWebEntity(NAME, desk.id("named.example")).topic == found["named"]


def test_an_entity_s_own_text_counts_once_it_is_crawled(desk):
    desk.read(PAGES)
    set_keywords(desk, "otter")
    before = scores(desk)
    desk.read({"far.example/": "All about otters", "near.example/": "Mugs"})
    after = {one.name: one.topic for one in desk.entities()}
    assert after["far.example"] > before["near"] > after["near.example"] > before["far"]


def test_the_words_of_one_keyword_go_together_and_scores_follow_the_setting(desk):
    desk.read(PAGES)
    set_keywords(desk, "river mugs, unheard")
    assert set(scores(desk).values()) == {0}
    set_keywords(desk, "the unheard mugs")
    assert next(iter(scores(desk))) == "far"
    desk.core.undo(NAME)
    assert set(scores(desk).values()) == {0}


def test_the_anchors_of_imported_links_count(desk):
    sources, targets = ["https://a.example/"] * 2, ["https://b.example/", "https://c.example/"]
    desk.core.importLinks(NAME, sources, targets, ["shop", "Loutre à l’ÉTANG"])
    set_keywords(desk, "etang")
    assert [name for name, score in scores(desk).items() if score] == ["c"]


def test_a_large_corpus_answers_with_the_last_scores_while_it_refreshes_them(desk, monkeypatch):
    monkeypatch.setattr(topics, "SMALL_GRAPH", 0)
    desk.read(PAGES)
    set_keywords(desk, "otter")
    assert scores(desk, exact_ranks=False)["far"] == 0
    desk.read({"more": page("An otter", links=["far.example"])})
    assert scores(desk, exact_ranks=False)["far"] == 0
    until(lambda: scores(desk, exact_ranks=False)["far"])


def test_only_the_order_by_topic_waits_for_the_first_scores_of_a_large_corpus(desk, monkeypatch):
    monkeypatch.setattr(topics, "SMALL_GRAPH", 0)
    desk.read(PAGES)
    set_keywords(desk, "otter")
    query = EntityQuery(filter=ALL, exact_ranks=False)
    assert {one.topic for one in desk.tree.listWebEntities(NAME, query).entities} == {None}
    until(lambda: any(one.topic for one in desk.tree.listWebEntities(NAME, query).entities))


def test_without_keywords_there_is_no_score_and_no_such_order(desk):
    desk.read(PAGES)
    assert {one.topic for one in desk.entities()} == {None}
    with pytest.raises(Refused, match="needs keywords"):
        scores(desk)


@pytest.mark.parametrize("keywords", ["otter, w*", "otter, -fish", "otter " * 400])
def test_keywords_that_cannot_be_used_are_refused_when_set(desk, keywords):
    with pytest.raises(Refused, match="keyword"):
        set_keywords(desk, keywords)
