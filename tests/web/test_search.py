import csv
import io

import pytest

TITLES = "//ol[contains(@class, 'hits')]//h2"


def test_hits_are_highlighted_counted_and_paged(site, demo):
    hits = demo.search("barrage", order="pagerank")
    first = site.get("search/", q="barrage", order="pagerank")
    second = site.get("search/" + first.texts("//a[@rel='next']/@href")[0])
    assert first.texts(TITLES) + second.texts(TITLES) == [hit.title for hit in hits[:40]]
    assert first.texts("//*[@id='total']") == [f"1 to 20 of {hits.total}"]
    assert "barrage" in first.texts("//mark")


def test_all_the_entities_that_talk_about_a_subject_are_tagged_at_once(site, demo):
    talking = [share.entity for share in demo.search_entities("salmon").entities]
    shown = site.get("search/", q="salmon", view="entities")
    assert shown.column(2) == [entity.name for entity in talking] != []
    assert shown.column(1, "tags")[0].startswith("camp: ")
    site.post("entities/edit/", all="q=salmon", tagging="add", value="fish")
    assert {one.id for one in demo.entities(tag="fish")} == {one.id for one in talking}
    assert set(site.get("search/entities/", q="salmon").json()["entities"]) == {
        one.id for one in talking
    }


def test_the_export_holds_every_hit(site, demo):
    rows = csv.DictReader(
        io.StringIO(site.get("search/download/", q="barrage").body.decode("utf-8-sig"))
    )
    assert [row["url"] for row in rows] == [hit.url for hit in demo.search("barrage")]


@pytest.mark.parametrize("query", ["l'eau", "C++", '"', "NEAR(", " ", "word " * 1000])
def test_an_odd_query_gets_results_or_a_message_and_stays_in_the_field(blank, query):
    assert blank.get("search/", q=query).form("//form[@role='search']")["q"] == query


def test_keywords_put_the_entities_on_topic_first_in_the_review(blank, corpus):
    corpus.add(["a.example", "b.example"])
    for source in ("a.example", "b.example"):
        corpus.add_links(source, "popular.example", anchor="site builder")
    corpus.add_links("a.example", "niche.example", anchor="salmon counts")
    sorted_by_topic = blank.post("review/keywords/", keywords="salmon\r\neel").headers[
        "HX-Redirect"
    ]
    names = "//ol[@id='queue']//*[contains(@class, 'name')]"
    assert blank.get("review/").texts(names) == ["popular.example", "niche.example"]
    assert blank.get(sorted_by_topic).texts(names) == ["niche.example", "popular.example"]
