import csv
import io
import json
import shutil
import subprocess
from collections import Counter
from itertools import permutations

import networkx
import numpy as np
import openpyxl
import pytest
from lxml import etree
from matplotlib import colors, image
from scipy import sparse

from tests.files.spellings import as_csv
from vortex_cli.demo import RULES, SEEDS, DemoWeb
from vortex_client import Refused
from vortex_client.formats.maps import layout
from vortex_client.formats.writers import output, xlsx
from vortex_client.transfers import exports
from vortex_idl.domain.colours import PALETTE

ODD = 'R&D <lab>\b "x" $a$'
CAMPS = {"left": "abcd", "right": "wxyz"}
LINKS = [
    (f"https://{a}.example/p/{page}.html", f"https://{b}.example/")
    for camp in CAMPS.values()
    for a, b in permutations(camp, 2)
    for page in range(3 if a in "aw" else 1)
] + [("https://a.example/", f"https://{other}.example/") for other in ("w", "out")]


@pytest.fixture(scope="module")
def linked(engine):
    corpus = engine.corpus("exports")
    corpus.import_links(as_csv(LINKS).encode())
    for camp, members in CAMPS.items():
        corpus.edit([f"{name}.example" for name in members], status="IN", tags={"camp": camp})
    corpus.edit("out.example", status="OUT")
    tags = {name: ["one", "t\bwo"] for name in ("type", "label", "status", "Région")}
    corpus.edit("a.example", name=ODD, tags=tags)
    return corpus


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_back(report, format):
    if format == "csv":
        graph, (nodes, edges) = networkx.DiGraph(), map(read_csv, report.paths)
        graph.add_nodes_from((node["id"], node) for node in nodes)
        graph.add_weighted_edges_from((e["source"], e["target"], int(e["weight"])) for e in edges)
        return graph
    if format == "json":
        return networkx.node_link_graph(json.loads(report.paths[0].read_bytes()), edges="edges")
    return getattr(networkx, f"read_{format}")(report.paths[0])


@pytest.mark.parametrize("format", ["gexf", "graphml", "json", "csv"])
@pytest.mark.parametrize(
    ("what", "level", "name", "group"),
    [
        ("entity-graph", "page", "home_page", lambda url: url.split("/")[2]),
        ("url-graph", "stem", "url", lambda url: url[8:].rpartition("/")[0]),
        ("url-graph", "page", "url", lambda url: url[8:].rstrip("/")),
    ],
)
def test_networkx_reads_back_the_same_nodes_and_weights(
    linked, tmp_path, format, what, level, name, group
):
    report = linked.export(what, tmp_path / f"g.{format}", level=level)
    graph = read_back(report, format)
    names = {node: data[name][8:].rstrip("/") for node, data in graph.nodes(data=True)}
    expected = Counter((group(a), group(b)) for a, b in LINKS if "out" not in b)
    assert graph.is_directed()
    assert {(names[a], names[b]): w for a, b, w in graph.edges(data="weight")} == expected
    assert sorted(names.values()) == sorted({end for pair in expected for end in pair})
    assert (report.rows, report.edges) == (len(graph), len(expected))


def test_graphs_of_several_slices_are_whole(corpus, tmp_path):
    # More entities, and more pages, than the server sends at once.
    pairs = [("https://hub.example/", f"https://s{n % 5001}.example/{n}") for n in range(20_001)]
    corpus.import_links(as_csv(pairs).encode())
    for what, count in (("entity-graph", 5001), ("url-graph", 20_001)):
        nodes, edges = map(read_csv, corpus.export(what, tmp_path / "g.csv").paths)
        assert len({node["id"] for node in nodes}) == len(nodes) == count + 1
        assert (len(edges), sum(int(edge["weight"]) for edge in edges)) == (count, 20_001)


def test_gexf_is_a_map_with_typed_attributes_and_tags(linked, tmp_path):
    graph = read_back(linked.export("entity-graph", tmp_path / "g.gexf", color_by="camp"), "gexf")
    node = graph.nodes[str(linked.entity("a.example").id)]
    assert (node["label"], node["status"], node["cited"]) == ('R&D <lab> "x" $a$', "IN", 3)
    assert node["crawled"] is False
    assert {node[f"tag_{name}"] for name in ("type", "label", "status", "Région")} == {"one|two"}
    looks = [data for _, data in graph.nodes(data=True)]
    assert len({(n["tag_camp"], n["community"], *n["viz"]["color"].values()) for n in looks}) == 2
    assert len({tuple(n["viz"]["position"].values()) for n in looks}) == 8
    assert max(looks, key=lambda n: n["viz"]["size"])["name"] == "w.example"


def test_gexf_validates_against_the_official_schema(linked, corpus, shared, tmp_path):
    if not shutil.which("jing"):
        pytest.skip("jing is not installed")
    paths = [
        one.export(what, tmp_path / f"{one.name}-{what}.gexf").paths[0]
        for one in (linked, corpus)
        for what in ("entity-graph", "url-graph")
    ]
    command = ["jing", shared / "public/gexf/gexf.rng", *paths]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [({}, "abcdwxyz"), ({"status": "all"}, "abcdowxyz"), ({"tag": "camp=right"}, "wxyz"),
     ({"around": "x.example"}, "wxyz"), ({"entities": ["out.example"]}, "o")],
)  # fmt: skip
def test_every_export_takes_the_same_filters(linked, filters, expected):
    ids = {e.id for e in linked.entities() if e.home_page[8] in expected}
    for what in ("entities", "pages", "entity-graph", "url-graph"):
        linked.export(what, stream := io.BytesIO(), format="json", **filters)
        value = json.loads(stream.getvalue())
        rows = value["nodes"] if "graph" in what else value
        assert {row.get("entity_id", row["id"]) for row in rows} == ids, what


def test_folding_keeps_the_links_to_what_is_filtered_out(linked, tmp_path):
    report = linked.export("entity-graph", tmp_path / "g.json", tag="camp=left", fold_rest=True)
    assert read_back(report, "json").edges[linked.entity("a.example").id, 0]["weight"] == 2


def test_json_has_the_documented_fields(linked):
    def first(what):
        linked.export(what, stream := io.BytesIO(), format="json")
        value = json.loads(stream.getvalue())
        return set((value["nodes"] if "graph" in what else value)[0])

    entity = {"id", "name", "status", "prefixes", "start_pages", "tags", "pages", "crawled_pages"}
    entity |= {"cited", "indegree", "outdegree", "pagerank"}
    assert first("entities") >= entity and first("entity-graph") >= entity
    assert first("pages") >= {"url", "entity_id", "outcome", "http_status", "title", "pagerank"}
    assert first("url-graph") >= {"id", "url", "entity_id", "pagerank"}


def test_a_map_is_drawn_with_its_labels_colours_and_legend(linked, tmp_path):
    linked.export("entity-graph", tmp_path / "m.svg", color_by="camp")
    texts = {text.text for text in etree.parse(tmp_path / "m.svg").iter("{*}text")}
    assert texts >= {'R&D <lab> "x" $a$', "z.example", "Colour: camp", "left (4)", "right (4)"}
    linked.export("entity-graph", tmp_path / "m.png")
    pixels = image.imread(tmp_path / "m.png")[::4, ::4, :3]
    drawn = [(abs(pixels - colors.to_rgb(c)).max(axis=2) < 0.01).sum() for c in PALETTE[:3]]
    assert min(drawn[:2]) > 100 > drawn[2]


def test_an_empty_corpus_is_drawn_too(corpus, tmp_path):
    corpus.export("entity-graph", tmp_path / "m.svg")
    assert "0 entities" in (tmp_path / "m.svg").read_text("utf-8")


@pytest.mark.parametrize("count", [100, 700])
def test_the_layout_finds_camps_and_sets_them_apart(count, monkeypatch):
    monkeypatch.setattr(layout, "LOUVAIN_NODES", 400)
    monkeypatch.setattr(layout, "GRID", 64)
    sources, targets = np.random.default_rng(0).integers(0, count, (2, count * 30))
    kept = (sources != targets) & ((sources % 2 == targets % 2) | (sources < 3))
    ties = layout.undirected(count, sources[kept], targets[kept])
    groups = layout.communities(ties)
    points = layout.positions(ties, groups)
    even, odd = points[4::2], points[5::2]
    assert {*groups[4::2]}.isdisjoint(groups[5::2]) and groups.all()
    assert abs(even.mean() - odd.mean()) > 2 * max(even.std(), odd.std()) > 0.1


def test_a_layout_is_the_same_however_its_nodes_are_parted(monkeypatch):
    ties = layout.undirected(20, *np.random.default_rng(0).integers(0, 20, (2, 60)))
    groups = np.arange(20) % 3
    whole = layout.positions(ties, groups)
    monkeypatch.setattr(layout, "CHUNK", 7)
    assert layout.positions(ties, groups).tolist() == whole.tolist()


def test_numbers_of_any_length_are_written_as_python_writes_them():
    numbers = [0, 1, 9, 10, 100, 101, 99_999, 2**31 - 1]
    columns = [range(95, 103), np.array(numbers, np.int32), [0] * 8, [2**40, *numbers[:7]]]
    template = '%d%d é "%d",%d\r\n'
    expected = "".join(template % row for row in zip(*columns, strict=True))
    assert output.filled_with_numbers(template, columns) == expected


def test_a_failed_export_leaves_the_old_file_and_nothing_else(linked, tmp_path):
    (path := tmp_path / "g.gexf").write_text("old")

    def interrupt(done, total):
        raise KeyboardInterrupt

    for target in (path, tmp_path / "g.csv"):
        with pytest.raises(KeyboardInterrupt):
            linked.export("url-graph", target, on_progress=interrupt)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_xlsx_refuses_what_it_would_cut(linked, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "XLSX_CELL", 25)
    with pytest.raises(Refused, match=r"Row \d+ has a cell of"):
        linked.export("pages", tmp_path / "p.xlsx")
    monkeypatch.setattr(xlsx, "XLSX_ROWS", 3)
    with pytest.raises(Refused, match="XLSX holds 3 rows"):
        linked.export("pages", tmp_path / "p.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("what", "name", "options", "cause"),
    [
        ("entities", "e.gexf", {}, "cannot be exported as gexf. Use .*csv"),
        ("pages", "p", {}, "needs a format"),
        ("pages", "absent/p.csv", {}, "its folder does not exist"),
        ("pages", "p.csv", {"fold_rest": True}, "applies to entity-graph"),
        ("entity-graph", "g.png", {"color_by": "size"}, "community, status, camp"),
        ("methods", "m.md", {"status": "IN"}, "whole corpus"),
    ],
)
def test_a_wrong_request_names_the_way_out(linked, tmp_path, what, name, options, cause):
    with pytest.raises(Refused, match=cause):
        linked.export(what, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def crawled(engine):
    corpus = engine.corpus("exports-crawled")
    corpus.add_rule(*RULES[0])
    with DemoWeb() as web:
        proxy = web.proxy.replace("//", "//me:hunter2@")
        corpus.crawl([SEEDS[0].url, "http://barrage2010.example"], proxy=proxy, delay=0, depth=0)
        corpus.crawl(SEEDS[1].url, proxy=proxy, delay=0, depth=1)
    return corpus


def test_pages_export_with_their_outcomes_and_text(crawled, tmp_path):
    crawled.export("pages", tmp_path / "p.jsonl", with_text=True)
    lines = (tmp_path / "p.jsonl").read_text("utf-8").splitlines()
    pages = {page["url"]: page for page in map(json.loads, lines)}
    assert "96 turbines" in pages[SEEDS[0].url]["text"]
    assert pages["http://barrage2010.example/"]["http_status"] == 410
    crawled.export("pages", tmp_path / "p.csv")
    crawled.export("pages", tmp_path / "p.xlsx")
    expected = [(url, page["outcome"]) for url, page in pages.items()]
    assert [(row["url"], row["outcome"]) for row in read_csv(tmp_path / "p.csv")] == expected
    rows = list(openpyxl.load_workbook(tmp_path / "p.xlsx").active.values)
    assert [(row[0], row[2]) for row in rows[1:]] == expected


def test_a_crawled_corpus_is_unchanged_by_its_own_export(crawled, tmp_path):
    crawled.export("entities", tmp_path / "e.csv")
    assert not crawled.import_entities(tmp_path / "e.csv").change.changed


def test_the_methods_report_tells_how_the_corpus_was_built(crawled, tmp_path):
    crawled.edit(SEEDS[0].url, name="A | <b>")
    crawled.export("methods", tmp_path / "m.md")
    report = (tmp_path / "m.md").read_text("utf-8")
    for line in (
        "in 2 iterations",
        "| IN | 3 |",
        "| depth | 0 (iteration 1: ",
        "| inkwell.example | subdomain |",
        "| the server answered with an error | ",
        "| dead | 1 |",
        "Seeds entered: 3.",
        r"| IN | A \| \<b\> | IN |",
    ):
        assert line in report, report
    assert "hunter2" not in report


def test_progress_begins_with_the_layout_and_only_rises(linked, monkeypatch):
    monkeypatch.setattr(exports, "LARGE_EXPORT", 0)
    stream, shown = io.BytesIO(), []
    report = linked.export(
        "entity-graph", stream, on_progress=lambda *told: shown.append((*told, stream.tell()))
    )
    assert shown == sorted(shown)
    assert any(done and not written for done, _, written in shown)
    assert shown[-1][:2] == (report.rows + report.edges,) * 2


def test_a_vote_between_communities_ends_as_scipy_would_have_it():
    votes = np.random.default_rng(1).integers(-5, 3, (200, 6)).clip(0).astype(float)
    assert layout._largest_columns(sparse.csr_array(votes)).tolist() == votes.argmax(1).tolist()
