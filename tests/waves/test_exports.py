"""Exports of one wave, and the dynamic graph of them all."""

import io
import shutil
import subprocess

import networkx
import pytest

from tests.waves.story import short, url
from vortex_client import EXPORT_FORMATS, Refused

THIRD = 'R&D <"3">'


@pytest.fixture
def three(story):
    """Elm is blocked in the second wave. Oak drops Ash then, and in the third finds Fir."""
    story.page("oak/news", ["elm"])
    story.fail("elm", 403)
    story.observe_again()
    story.page("oak/news", ["fir"])
    story.page("elm", ["oak"])
    story.observe_again(THIRD)
    return story


def timeline(corpus, **filters):
    stream = io.BytesIO()
    corpus.export("entity-graph", stream, format="gexf", wave="all", **filters)
    graph = networkx.read_gexf(io.BytesIO(stream.getvalue()))
    return networkx.relabel_nodes(
        graph, {id: short(name) for id, name in graph.nodes(data="label")}
    )


def by_wave(values):
    return {int(start): value for value, start, _ in values}


def test_the_dynamic_graph_holds_what_each_wave_saw(three):
    graph = timeline(three.corpus)
    assert {(a, b): by_wave(weights) for a, b, weights in graph.edges(data="page_links")} == {
        ("oak", "elm"): {1: 1, 2: 2, 3: 1},
        ("oak", "ash"): {1: 1},
        ("oak", "fir"): {3: 1},
        ("elm", "oak"): {1: 1, 3: 1},
    }
    for _, _, edge in graph.edges(data=True):
        assert edge["spells"] == [(start, end) for _, start, end in edge["page_links"]]
        assert edge["weight"] == edge["page_links"][-1][0]
    assert by_wave(graph.nodes["oak"]["wave"]) == {1: "first", 2: "second", 3: THIRD}
    assert graph.nodes["fir"]["spells"] == [(3, 3.999)]


def test_the_dynamic_graph_tells_not_seen_from_gone(three):
    graph = timeline(three.corpus)
    blocked, dropped = graph.edges["elm", "oak"], graph.edges["oak", "ash"]
    assert by_wave(blocked["observation"]) == {1: "seen", 2: "unknown", 3: "seen"}
    assert by_wave(dropped["observation"]) == {1: "seen", 2: "absent", 3: "absent"}
    assert (blocked["unknown_in"], dropped.get("unknown_in")) == ("second", None)
    elm = graph.nodes["elm"]
    assert by_wave(elm["verdict"]) == {1: "complete", 2: "blocked", 3: "complete"}
    assert by_wave(elm["crawled"]) == {1: True, 2: False, 3: True}
    assert by_wave(elm["unknown_links"]) == {1: 0, 2: 1, 3: 0}


def test_a_filter_that_depends_on_the_wave_does_not_make_edges_come_and_go(three):
    graph = timeline(three.corpus, crawled=True)
    assert set(graph) == {"oak", "elm", "ash"}
    assert by_wave(graph.edges["oak", "elm"]["page_links"]) == {1: 1, 2: 2, 3: 1}
    assert len(timeline(three.corpus, tag="no=such")) == 0
    # Nobody cites Oak in the second wave, in which Elm is blocked.
    graph = timeline(three.corpus, min_cited=1)
    assert by_wave(graph.edges["oak", "elm"]["page_links"]) == {1: 1, 2: 2, 3: 1}


def test_the_dynamic_graph_is_valid_gexf(three, vortex, shared, tmp_path):
    if not shutil.which("jing"):
        pytest.skip("jing is not installed")
    three.corpus.edit(url("oak"), add_tags={"weight": "heavy & <old>"})
    told = vortex("export", "entity-graph", "--wave", "all", "-o", "all.gexf").stdout
    assert "4 nodes and 4 edges of 3 waves" in told
    vortex("export", "entity-graph", "--wave", "all", "-o", "none.gexf", "--tag", "no=such")
    command = ["jing", shared / "public/gexf/gexf.rng", *tmp_path.glob("*.gexf")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_only_gexf_holds_all_waves(story, vortex, tmp_path):
    for what, formats in EXPORT_FORMATS.items():
        for format in formats:
            if (what, format) != ("entity-graph", "gexf"):
                with pytest.raises(Refused, match="as GEXF"):
                    story.corpus.export(what, tmp_path / f"out.{format}", wave="all")
    assert "as GEXF" in vortex("entity", "list", "--wave", "all", code=1).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("what", ["entities", "pages", "entity-graph", "url-graph"])
def test_an_export_is_of_the_wave_that_it_names(three, vortex, tmp_path, what):
    assert "of the wave 'first'" in vortex("export", what, "--wave", "first", "-o", "a.json").stdout
    assert three.corpus.export(what, tmp_path / "latest.json").wave == THIRD
    three.corpus.use_wave("first")
    three.corpus.export(what, tmp_path / "b.json")
    a, b, latest = ((tmp_path / f"{name}.json").read_text() for name in ("a", "b", "latest"))
    assert a == b != latest


def test_the_methods_report_counts_one_wave_and_lists_them_all(three, vortex):
    report = vortex("export", "methods", "--wave", "second", "-o", "-").stdout
    sections = {part.partition("\n")[0]: part for part in report.split("## ")}
    assert "describes the wave “second”" in report and "in 1 iteration." in report
    assert sections["Waves"].count("\n| ") == 2 + 3
    assert r'| R\&D \<"3"\> | 20' in sections["Waves"]
    assert "| read | 3 | 75.0% |" in sections["Crawl outcomes"]
    assert "| blocked | 1 |" in sections["How each entity's last crawl ended"]
    assert "capture of 3 pages" in sections["What is kept"]
    assert "is kept for 3 of them" in sections["What is kept"]
    three.corpus.configure(keep_documents="none")
    three.corpus.prune_documents()
    assert "is kept for 0 of them" in vortex("export", "methods", "-o", "-").stdout
