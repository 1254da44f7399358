import csv
import io
import random

import pytest

from tests.files.spellings import SPELLINGS, as_csv, spelled
from vortex_client import Ambiguous, Refused, Unavailable
from vortex_client.formats.readers import delimited, source
from vortex_client.transfers import link_import
from vortex_idl.generated.core import NumberedLinks
from vortex_idl.generated.model import Intent

A, B, C = "https://a.example/x", "https://b.example/", "https://c.example/y"
TABLE = [["Source", "Target", "Anchor"], [A, B, "Société d’été, etc."], [B, C, ""], [A, B, ""]]


def links(corpus):
    return sorted((link.source, link.target, link.anchor) for link in corpus.links())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_table_gives_the_same_links(corpus, tmp_path, spelling):
    report = corpus.import_links(spelled(tmp_path, spelling, TABLE))
    assert (report.added, report.unchanged, report.problems) == (2, 1, [])
    assert links(corpus) == [(A, B, "Société d’été, etc."), (B, C, "")]


@pytest.mark.parametrize(
    "text",
    [f"{A},{B}", f"# edges\n{A} {B}\n", f"von;nach\n{A};{B}", f"to.url,from.url\n{B},{A}",
     f"source,source_url,target_url\nnews,{A},{B}"],
)  # fmt: skip
def test_the_ends_are_found_by_name_or_else_in_order(corpus, text):
    corpus.import_links(io.StringIO(text))
    assert links(corpus) == [(A, B, "")]


def test_three_url_columns_are_ambiguous_until_named(corpus):
    data = as_csv([["x", "y", "z"], [A, B, C]]).encode()
    with pytest.raises(Ambiguous, match="--source-column"):
        corpus.import_links(data)
    corpus.import_links(data, source_column="z", target_column=1)
    assert links(corpus) == [(C, A, "")]


def test_a_table_of_node_ids_is_refused(corpus):
    with pytest.raises(Refused, match="not the ids of nodes"):
        corpus.import_links(b"source,target,weight\n1,2,5\n")


@pytest.mark.parametrize("preview", [True, False])
def test_bad_rows_keep_their_lines_across_batches(corpus, monkeypatch, preview):
    monkeypatch.setattr(link_import, "BATCH", 500)
    rows = [["source", "target"], *([A, f"{B}{number}"] for number in range(1600))]
    rows[3], rows[700], rows[1500] = [A, "mailto:x@a.example"], [A], [A, B, "2"]
    told = []
    report = corpus.import_links(as_csv(rows).encode(), preview=preview, on_problem=told.append)
    assert [problem.line for problem in told] == [4, 701, 1501]
    assert (report.added, report.refused, report.problems) == (1597, 3, told)
    assert corpus.status().links == (0 if preview else 1597)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stream_is_not_bound_by_the_size_limit(corpus, monkeypatch, encoding):
    monkeypatch.setattr(source, "HEAD", 301)
    monkeypatch.setattr(source, "MAX_BYTES", 400)
    corpus.import_links(as_csv([[A, f"{B}é{number}"] for number in range(50)]).encode(encoding))
    assert {target for _, target, _ in links(corpus)} == {f"{B}%C3%A9{n}" for n in range(50)}


def test_a_late_byte_in_another_encoding_makes_no_false_page(corpus, monkeypatch):
    monkeypatch.setattr(source, "HEAD", 100)
    report = corpus.import_links(as_csv([[A, B]] * 5 + [[A, B + "é"]]).encode("cp1252"))
    assert links(corpus) == [(A, B, "")]
    assert "Line 6" in str(report.problems[0]) and "encoding" in str(report.problems[0])


def test_an_import_that_loses_its_store_midway_says_that_it_may_be_sent_again(corpus, monkeypatch):
    store = corpus.vortex.core.importLinkBatch

    def lose_the_second(name, links, *others):
        if len(links.sources) < 500:
            raise Unavailable("JacomyTree is not answering.", unanswered=True)
        return store(name, links, *others)

    monkeypatch.setattr(link_import, "BATCH", 500)
    monkeypatch.setitem(vars(corpus.vortex.core), "importLinkBatch", lose_the_second)
    with pytest.raises(Unavailable, match="The first links are stored") as error:
        corpus.import_links(as_csv([[A, f"{B}{number}"] for number in range(600)]).encode())
    assert error.value.unanswered


def test_a_file_that_breaks_midway_says_that_its_start_is_stored(corpus, monkeypatch):
    monkeypatch.setattr(link_import, "BATCH", 500)
    data = as_csv([[A, f"{B}{number}"] for number in range(600)]) + f'"{A},{B}\n'
    with pytest.raises(Refused, match=r"Line 601 .* The first links are stored"):
        corpus.import_links(data.encode())
    assert corpus.status().links == 500


def test_a_batch_ends_early_if_it_names_many_urls(corpus, monkeypatch):
    monkeypatch.setattr("vortex_client.formats.readers.links.BATCH_URLS", 400)
    rows, batches = [[A, B]] * 1000 + [[A, f"{C}{number}"] for number in range(600)], []
    store = corpus.vortex.core.importLinkBatch

    def count_rows(name, links, *others):
        batches.append(len(links.sources))
        return store(name, links, *others)

    monkeypatch.setitem(vars(corpus.vortex.core), "importLinkBatch", count_rows)
    assert corpus.import_links(as_csv(rows).encode()).added == 601
    assert batches == [1500, 100]


def test_a_file_is_one_step_and_its_preview_counts_exactly(corpus, monkeypatch):
    monkeypatch.setattr(link_import, "BATCH", 500)
    corpus.import_links(as_csv([[A, B]]).encode())
    data = as_csv([[A, B], [B, A], *([A, f"{C}{n % 700}"] for n in range(1200))]).encode()
    preview, report = (corpus.import_links(data, preview=flag) for flag in (True, False))
    assert (preview.added, preview.unchanged) == (report.added, report.unchanged) == (701, 501)
    assert corpus.import_links(data).change is None
    assert [step.summary for step in corpus.history(everything=True)] == [
        "Import 701 links",
        "Import 1 link",
    ]
    corpus.revert(report.change.step)
    assert (links(corpus), corpus.status().entities) == ([(A, B, "")], 2)
    corpus.redo()
    assert (corpus.status().links, corpus.check()) == (702, [])
    # A program written for the first release lists the steps, and undoes each in turn.
    assert list(corpus.history()) == []


@pytest.mark.parametrize("target", [-1, 2])
def test_a_link_must_name_one_of_the_urls_sent_with_it(corpus, target):
    batch = NumberedLinks(urls=[A, B], sources=[0], targets=[target])
    with pytest.raises(Refused, match="a place in `urls`"):
        corpus.vortex.core.importLinkBatch(corpus.name, batch, "file", Intent())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_wherever_a_block_ends(monkeypatch, end):
    text = end.join([f"{A},{B}", "", 'a\x0c,"b', 'c"', "last"])
    for size in range(1, 12):
        monkeypatch.setattr(source, "BLOCK", size)
        with source.open_input(text.encode()) as file:
            assert list(file.lines()) == io.StringIO(text, newline="").readlines()


def test_rows_that_are_merely_split_are_what_csv_would_read():
    draw = random.Random(1)
    for _ in range(500):
        text = "".join(draw.choices(["a", ",", " ", "\t", "\n", "\r\n", ',"b,\n",'], k=12))
        lines = io.StringIO(text, newline="").readlines()
        expected = list(csv.reader(lines, skipinitialspace=True))
        assert [cells for _, cells in delimited._rows(lines, ",", "file")] == expected


def test_an_interrupted_import_is_undone(corpus):
    def interrupt(done, total):
        raise KeyboardInterrupt

    corpus.add("oak.example")
    with pytest.raises(KeyboardInterrupt):
        corpus.import_links(io.StringIO("oak.example/a,elm.example/b\n"), on_progress=interrupt)
    assert [step.kind for step in corpus.history(everything=True)] == ["undo", "import", "edit"]
    assert (corpus.status().links, corpus.lookup("elm.example").entity) == (0, None)


def test_an_interrupted_import_that_cannot_be_undone_says_that_its_links_stay(corpus):
    row = "oak.example/a,elm.example/b\n"

    def build_on_it_and_interrupt(done, total):
        corpus.import_links(io.StringIO(row + "oak.example/a,ash.example/c\n"))
        raise KeyboardInterrupt

    with pytest.raises(Refused, match="cancelled, but its first links are still stored, as step 1"):
        corpus.import_links(io.StringIO(row), on_progress=build_on_it_and_interrupt)
    assert corpus.status().links == 2
