"""Deriving text and links again from stored documents."""

from contextlib import closing
from dataclasses import replace

from tests.jacomytree.rig import NAME, Rig
from tests.rendering import sites
from tests.rendering.test_crawls import with_browser  # noqa: F401 (a fixture)
from tests.warc.files import findings, links, page, response
from tests.warc.test_export import exported
from vortex_core.records.calls import RecordCalls
from vortex_core.records.readers import Readers
from vortex_idl.generated.crawl import SourceFile
from vortex_idl.generated.model import EntityFilter
from vortex_idl.generated.records import DocumentQuery, Record

PROSE = "The estuary feeds a great many wading birds through the whole winter. " * 8
TWO = b"".join(
    response(f"https://{name}.example/", page(["https://c.example/", "/x"], text=f"{name} {PROSE}"))
    for name in "ab"
)


def main_texts(corpus):
    return {one.url for one in corpus.pages(with_text=True) if one.main_text}


def test_the_same_readers_change_nothing(engine, crawled_demo, corpus):
    copy = engine.corpus(engine.copy_corpus(crawled_demo.name, f"{corpus.name}-copy").name)
    report = copy.reread()
    assert (report.read, report.changed, report.failed) == (len(findings(copy)), 0, 0)
    assert list(copy.links()) == list(crawled_demo.links())
    assert list(copy.pages(with_text=True)) == list(crawled_demo.pages(with_text=True))
    assert copy.check() == []


def test_one_entity_of_an_older_wave_gains_its_main_text(corpus, vortex):
    corpus.configure(main_text=False)
    corpus.import_warc(TWO)
    corpus.start_wave("second")
    corpus.import_warc(TWO)
    corpus.configure(main_text=True)

    done = vortex("reread", "--wave", "first", "--entity", "a.example")

    assert done.stdout.startswith("Read 1 document again: 1 changed.")
    first = corpus.in_wave("first")
    assert (main_texts(first), main_texts(corpus)) == ({"https://a.example/"}, set())
    found = first.capture("a.example").page
    assert (found.via, found.captured_at) == ("warc", 1393675200)
    assert len(list(first.search("estuary"))) == 2
    assert [hit.url for hit in first.search("estuary", main=True)] == ["https://a.example/"]
    assert corpus.search("estuary", main=True).total == 0


def test_links_that_users_added_or_removed_stay_so(corpus):
    corpus.import_warc(TWO)
    corpus.remove_links("https://a.example/", "https://c.example/")
    corpus.add_links("https://a.example/", "https://d.example/")
    before = links(corpus)
    corpus.reread()
    assert links(corpus) == before
    corpus.undo()
    corpus.undo()
    assert ("https://a.example/", "https://c.example/") in links(corpus)


def test_it_runs_during_a_crawl_and_after_a_merge(corpus, web):
    corpus.import_warc(TWO)
    corpus.merge(["b.example"], "a.example")
    web.page("d.example/", delay=60)
    corpus.crawl(["http://d.example/"], proxy=web.proxy, wait=False)
    report = corpus.reread("a.example")
    assert (report.read, report.changed, corpus.status().iteration.state) == (2, 0, "running")


def test_a_capture_with_no_document_stays_as_it_is(corpus):
    corpus.configure(keep_documents="none")
    corpus.import_warc(TWO)
    report = corpus.reread()
    assert (report.read, report.without_document, len(links(corpus))) == (0, 2, 4)


def test_a_main_text_that_cannot_be_extracted_this_time_is_kept(tmp_path, monkeypatch):
    def late(readers, records, settings):
        failed = {"main_text": None, "omitted": {"main_text_failed": 1}}
        return [replace(fetch, **failed) for fetch in read(readers, records, settings)]

    read, body = Readers.read, page(text=PROSE)
    with closing(Rig(tmp_path)) as rig:
        rig.link(("a.example/", "b.example/"))
        calls, file = RecordCalls(rig.tree, rig.core), SourceFile(name="a", size=1, sha256="0")
        record = Record(url="https://a.example/", date=1393675200, status=200, body=body)
        calls.import_records(NAME, "first", file, [record], [])
        monkeypatch.setattr(Readers, "read", late)
        report = calls.reread(NAME, DocumentQuery(filter=EntityFilter()), "").report
    assert (report.read, report.changed, report.failed) == (0, 0, 1)


def test_a_rendered_page_is_reread_and_exported_as_rendered(with_browser):  # noqa: F811
    engine, web = with_browser
    moves = "history.replaceState(null, '', '/en/home'); link('about'); link('/missing')"
    web.answer("moves.example/", sites.shell(moves, '<script src="/absent.js"></script>'))
    corpus, other = engine.corpus("rendered"), engine.corpus("imported")
    corpus.configure(proxy=web.proxy, delay=0)
    corpus.crawl(["https://club.example/", "https://moves.example/"])
    before, pages = findings(corpus), list(corpus.pages())
    assert ("https://club.example/#/team", "https://coach.example/") in links(corpus)
    assert ("https://moves.example/", "https://moves.example/en/about") in links(corpus)

    asked = len(web.requests)
    other.import_warc(exported(corpus, "wacz"))
    for each in (corpus, other):
        assert findings(each) == before
        report = each.reread()
        assert (report.read, report.changed) == (len(before), 0)
        assert each.check() == []
    assert (list(corpus.pages()), len(web.requests)) == (pages, asked)
