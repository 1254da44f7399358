import pytest


@pytest.fixture
def pair(blank, corpus):
    corpus.add(["a.example", "b.example"])
    corpus.add_links(
        "http://a.example/", [f"http://b.example/{n}" for n in range(30)], anchor="see"
    )
    return corpus.entity("a.example").id, corpus.entity("b.example").id


def test_an_edge_shows_its_weight_and_then_all_its_evidence(blank, pair):
    assert blank.get(f"entities/{pair[1]}/links/").column(2, "in") == ["30 links"]
    first = blank.get("links/{}/{}/".format(*pair))
    assert first.texts("//q") + blank.more(first).texts("//q") == ["see"] * 30


def test_an_edge_is_left_out_of_the_network_and_put_back(blank, corpus, pair):
    blank.post("links/{}/{}/change/".format(*pair))
    assert corpus.entity(pair[1]).cited == 0
    assert "Put it back" in blank.get(f"entities/{pair[0]}/links/").text
    blank.post("links/{}/{}/change/".format(*pair), restore="1")
    assert corpus.entity(pair[1]).cited == 1
