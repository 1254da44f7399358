"""The map saved from the screen, and the screens of the matrix of tags."""

import re
from itertools import combinations

import numpy as np
import pypdfium2
import pytest
from lxml import etree
from PIL import Image

from tests.figures.samples import NAMES, fill, holds, squeezed, svg_text
from tests.figures.vision import APART, VISIONS, distance
from vortex_client.formats.maps.shapes import INK

LEGEND_COLOURS = "boxes => boxes.map((box) => box.style.accentColor)"
# The texts of an open SVG that reach out of it, or into another text.
CUT_TEXTS = """() => {
    const { width, height } = document.documentElement.viewBox.baseVal;
    const boxes = [...document.querySelectorAll("#texts text")].map((one) => [one, one.getBBox()]);
    const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width
        && Math.abs(a.y + a.height / 2 - b.y - b.height / 2) < 6;
    return boxes.filter(([one, box]) =>
        box.x < 0 || box.y < 0 || box.x + box.width > width || box.y + box.height > height
        || boxes.some(([other, its]) => other !== one && meet(box, its))
    ).map(([one]) => one.textContent);
}"""


def open_map(page, corpus, query=""):
    page.goto(f"/c/{corpus.name}/map/{query}")
    page.locator("#map[data-layout=settled]").wait_for()


def save(page, path):
    page.get_by_title("Save as an image").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=path.suffix[1:].upper()).click()
    download.value.save_as(path)
    return path


def shapes(path, tag):
    """Without the black lines that tie a label to its node."""
    found = etree.parse(path).iter(f"{{*}}{tag}")
    return [one for one in found if tag != "path" or one.get("stroke") != INK]


def cut_texts(page, path):
    page.goto(path.as_uri())
    return page.evaluate(CUT_TEXTS)


def legend_colours(page):
    found = page.locator("#legend input").evaluate_all(LEGEND_COLOURS)
    return ["#" + bytes(map(int, re.findall(r"\d+", one))).hex() for one in found]


def stay_apart(colours):
    pairs = combinations(colours, 2)
    return min(distance(*pair, vision) for pair in pairs for vision in VISIONS) >= APART


def test_the_map_is_saved_as_it_is_on_screen(page, corpus, tmp_path):
    fill(corpus)
    page.emulate_media(color_scheme="dark")
    open_map(page, corpus, "?weight=targets&status=IN")
    page.locator("#colour").select_option("tag:camp")
    on_screen = legend_colours(page)
    assert len(on_screen) == 12 and stay_apart(on_screen)

    whole = save(page, tmp_path / "whole.svg")
    assert holds(
        svg_text(whole),
        *(f"{name} (2)" for name in NAMES[:4]),
        *("Colour: camp", "“None” (2)", "Other (3)", "None (2)", "Size: citations."),
        *("Entities: status IN. Wave: first.", "A weight is the number of distinct pages"),
    )
    assert "s18.example" in svg_text(whole) or "s19.example" in svg_text(whole)
    discs = shapes(whole, "circle")
    assert [one.get("fill") for one in discs[20:]] == on_screen
    assert len(shapes(whole, "path")) == corpus.entity_graph().edge_count
    assert not shapes(whole, "polygon")

    with Image.open(save(page, tmp_path / "whole.png")) as picture:
        assert picture.width == 2833 and round(picture.info["dpi"][0]) == 400
        pixels, scale = np.asarray(picture.convert("RGB")), picture.width / 510
    x, y = (round(float(discs[-1].get(name)) * scale) for name in ("cx", "cy"))
    assert ("#" + pixels[y, x].tobytes().hex(), pixels[0, 0].min()) == (on_screen[-1], 255)
    pdf = pypdfium2.PdfDocument(save(page, tmp_path / "whole.pdf"))
    assert holds(squeezed(pdf[0].get_textpage().get_text_range()), "Colour: camp", "Other (3)")

    page.locator("#legend label", has_text="Other").click()
    page.get_by_label("Find by name").fill("s0.example")
    page.keyboard.press("Enter")
    page.locator("#evidence article").wait_for()
    page.locator("[data-choose][value=OUT]").click()
    page.locator("[data-choose][value=OUT][aria-pressed=true]").wait_for()
    part = save(page, tmp_path / "part.svg")
    assert holds(svg_text(part), "Statuses changed since the nodes were filtered and measured: 1.")
    assert "Statuses changed" not in svg_text(whole)
    assert holds(svg_text(part), "Hidden: Other (3).", f"Only the links of “{NAMES[0]}”")
    assert len(shapes(part, "circle")) == 17 + 11
    assert len(shapes(part, "polygon")) == len(shapes(part, "path")) > 0
    assert cut_texts(page, whole) == cut_texts(page, part) == []


def test_no_text_of_an_export_is_cut_or_covered(page, corpus, tmp_path):
    fill(corpus).export("entity-graph", tmp_path / "map.svg", color_by="camp")
    for limit in (4, 100):
        corpus.export_matrix(corpus.tag_matrix("camp", limit=limit), tmp_path / f"{limit}.svg")
    assert [cut_texts(page, path) for path in tmp_path.glob("*.svg")] == [[], [], []]


def test_a_comparison_is_saved_with_its_kinds_of_link(page, study, tmp_path):
    open_map(page, study, "?against=first")
    colours = legend_colours(page)
    assert stay_apart(colours[:-4]) and stay_apart(colours[-4:])
    saved = save(page, tmp_path / "map.svg")
    counts = study.diff("first", "later").counts
    entries = (f"{change.capitalize()} ({count:,})" for change, count in counts.items())
    assert holds(svg_text(saved), "Waves: first → later.", *entries)
    assert len(shapes(saved, "polygon")) == counts["gained"] + counts["lost"] > 0


def test_on_a_phone_only_the_matrix_scrolls_and_a_cell_leads_to_its_links(page, expect, corpus):
    fill(corpus)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"/c/{corpus.name}/tags/matrix/?with_untagged=on")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".sideways").evaluate("one => one.scrollWidth") > 1000
    page.locator(".matrix a").last.click()
    expect(page.locator("h1")).to_contain_text("From no value to")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Its links").first.click()
    expect(page.locator("#dialog")).to_contain_text("1 link between their pages")


@pytest.mark.parametrize("asked", [{}, {"links": "content", "weight": "links", "wave": "first"}])
def test_the_matrix_its_cells_and_its_files_follow_the_choices(observer, study, asked):
    links, weight = asked.get("links"), asked.get("weight", "one")
    corpus = study.in_wave(asked.get("wave", "later"))
    graph = corpus.entity_graph(links=links, weight=weight, tag="camp=against")
    within = sum(edge.weight for edge in graph.edges)
    screen = observer.get("tags/matrix/", category="camp", **asked)
    assert screen.texts("//tbody//b")[0] == f"{within:,}"

    def follow(xpath):
        return observer.get(screen.texts(xpath)[0].split(f"/c/{study.name}/")[1])

    weights = follow("//tbody//a/@href").texts("//td[@class='number']")
    assert (len(weights), sum(map(int, weights))) == (graph.edge_count, within)
    assert f'"value","against",4,{within},'.encode() in follow("//a[.='CSV']/@href").body
    assert follow("//a[.='PDF']/@href").body.startswith(b"%PDF")
