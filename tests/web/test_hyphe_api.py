"""/hyphe-api/, as minet's unmodified commands use it, and call by call."""

import csv
import gzip
import os
import subprocess

import networkx
import pytest

from tests.web.script import Script
from vortex_client import Refused

DECLARED = """NAME,STATUS,HOME PAGE,START PAGES,PREFIXES AS LRU,camp (TAGS),FREETAGS (TAGS)
Café,IN,http://www.a.example/home,http://a.example/go,{a},for|against,Ask them
Lab,OUT,http://elsewhere.example/,,s:https|h:co.uk|h:b|p:lab| s:http|h:example|h:a|,,
""".format(
    a=" ".join(f"s:{s}|h:example|h:a|{www}" for s in ("http", "https") for www in ("", "h:www|"))
)


@pytest.fixture
def minet(served, tmp_path):
    def run(command, corpus, *arguments, variable="MINET"):
        if not (program := os.environ.get(variable)):
            pytest.skip(f"{variable} is not set, so no real client of Hyphe was tried")
        address = f"http://127.0.0.1:{served[1]}/hyphe-api/"
        line = [program, "hyphe", command, address, corpus.name, *arguments]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=170)
        assert done.returncode == 0, done.stderr[-2000:]

    return run


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_minet_dumps_every_entity_page_and_body(minet, demo, tmp_path):
    demo.edit(2, status="OUT")
    minet("dump", demo, "-O", "dump", "--body", "--page-count", "7")
    entities, pages = (table(tmp_path / f"dump/{name}.csv") for name in ("webentities", "pages"))
    assert {(int(row["id"]), row["name"], row["status"]) for row in entities} == {
        (one.id, one.name, one.status) for one in demo.entities()
    }
    graph = demo.entity_graph().to_networkx()
    degrees = {int(row["id"]): int(row["undirected_degree"]) for row in entities}
    del degrees[2]
    assert degrees == dict(networkx.Graph(graph).degree)
    assert sorted(row["url"] for row in pages) == sorted(page.url for page in demo.pages())
    bodies = [row for row in pages if row["filename"]]
    assert len(bodies) == sum(1 for page in demo.pages() if page.sha256) > 10
    for row in bodies:
        content = (tmp_path / "dump/content" / row["filename"]).read_bytes()
        assert gzip.decompress(content) == demo.document(row["url"])


def test_minet_declares_entities_and_what_is_left_out_is_noted(minet, blank, corpus, tmp_path):
    (tmp_path / "entities.csv").write_text(DECLARED, encoding="utf-8")
    minet("declare", corpus, "entities.csv", variable="OLDER_MINET")
    cafe, lab = corpus.entities()
    assert (cafe.name, cafe.status, cafe.home_page) == ("Café", "IN", "http://www.a.example/home")
    assert [prefix.key for prefix in cafe.prefixes] == ["h:example|h:a|"]
    assert "http://a.example/go" in cafe.start_pages
    assert (set(cafe.tags["camp"]), cafe.tags["notes"]) == ({"for", "against"}, ["Ask them"])
    assert (lab.status, lab.home_page) == ("OUT", "https://b.co.uk/lab")
    assert 'belongs to "Café"' in lab.tags["notes"][0]


def test_minet_tags_entities_and_passes_over_unknown_ids(minet, demo, tmp_path):
    (tmp_path / "tags.csv").write_text("id,size\n9999,big\n0f3a-uuid,big\n1,big|old\n2,\n")
    minet("tag", demo, "id", "size", "tags.csv")
    assert [(one.id, sorted(one.tags["size"])) for one in demo.entities(tag="size=")] == [
        (1, ["big", "old"])
    ]


def test_pages_of_entities_hold_the_first_selection_whatever_is_edited(served, demo):
    script, seen = Script(served[1], demo.name), []
    waiting = [one.id for one in demo.entities(status="DISCOVERED")]
    page = script.hyphe("store.get_webentities_by_status", ["discovered", 4, demo.name])["result"]
    while True:
        seen += (ids := [one["id"] for one in page["webentities"]])
        demo.edit(ids, status="OUT")
        if page["next_page"] is None:
            break
        asked = [page["token"], page["next_page"], demo.name]
        page = script.hyphe("store.get_webentities_page", asked)["result"]
    assert len(waiting) > 8 and seen == waiting


def test_reinitialize_keeps_the_bans_of_erasures(served, blank, corpus):
    corpus.add(["ada.example", "oak.example"])
    corpus.erase("ada.example")
    assert Script(served[1], corpus.name).hyphe("reinitialize")["code"] == "success"

    assert list(corpus.entities()) == []
    with pytest.raises(Refused, match="erased"):
        corpus.create("ada.example/about")
    corpus.create("oak.example")
    corpus.undo()
    assert list(corpus.entities()) == [] and corpus.check() == []


def test_a_failure_says_what_is_not_served_or_is_wrong(served, blank, corpus):
    script = Script(served[1], corpus.name)
    for method, params, words in [
        ("store.merge_webentity_into_another", {}, "not serve the call store.merge_webentity_into"),
        ("store.get_webentities_by_status", {"status": "IN", "sort": "name"}, "parameter sort"),
        ("store.get_webentities_by_status", {}, "status is required"),
        ("store.get_webentities_page", {"pagination_token": "x", "n_page": 1}, "not of a list"),
        ("store.declare_webentity_by_lrus", {"list_lrus": ["s:http|h:co.uk|"]}, "public suffix"),
        ("store.declare_webentity_by_lrus", {"list_lrus": ["a.example"]}, "not the LRU"),
        ("ping", {"corpus": "no-such"}, "no corpus named"),
    ]:
        answer = script.hyphe(method, **params)
        assert answer["code"] == "fail" and words in answer["message"], answer
    assert script.hyphe("force_destroy_corpus")["code"] == "success"
    assert not served[0].find_corpus(corpus.name)
