"""An import or a rereading that is cut short never looks whole, and a second run finishes it."""

import io
import threading

import pytest

from tests.warc.files import page, response
from vortex_client import Unavailable, watching
from vortex_client.transfers import warc_import
from vortex_core.records.calls import _scope
from vortex_idl.generated.model import EntityFilter
from vortex_idl.generated.records import DocumentQuery

# One site, whose pages link to nothing. Its first page alone would pass for all of it.
SITE = b"".join(response(f"https://a.example/{n or ''}", page(text=f"Page {n}")) for n in range(6))
OTHER = response("https://b.example/", page(text="Elm"))


def methods(corpus):
    corpus.export("methods", stream := io.BytesIO(), format="md")
    return stream.getvalue().decode()


def verdicts(corpus):
    return {one.name: one.verdict and one.verdict.code for one in corpus.entities()}


@pytest.mark.parametrize("stop", [KeyboardInterrupt, Unavailable])
def test_a_cancelled_import_is_finished_by_its_own_files_alone(corpus, monkeypatch, caplog, stop):
    monkeypatch.setattr(warc_import, "BATCH_RECORDS", 1)
    cancel = threading.Event()

    def note(done, total):
        if done > warc_import.SURVEY_STEPS:
            cancel.set()
            if stop is KeyboardInterrupt:
                raise stop

    with pytest.raises(stop) as error, watching(lambda work: None, cancel=cancel):
        corpus.import_warc(SITE, on_progress=note)
    assert f"{error.value}{caplog.text}".count("Cancelled. The first pages are stored") == 1
    assert corpus.status().crawled_pages == 2

    corpus.import_warc(OTHER)
    assert [one.state for one in corpus.iterations()] == ["cancelled", "finished"]
    assert verdicts(corpus) == {"a.example": None, "b.example": "complete"}
    assert "read only in part" in (text := methods(corpus)) and text.count(", in part |") == 1

    assert corpus.import_warc(SITE).pages == 4
    assert {one.state for one in corpus.iterations()} == {"finished"}
    assert verdicts(corpus)["a.example"] == "complete"
    assert "cut short" not in (text := methods(corpus)) and "2 web archive files" in text


def test_a_rereading_is_reported_as_cut_short_until_one_covers_the_same_entities(corpus):
    # A slice ends with its hundredth document.
    pages = (response(f"https://a.example/{n}", b"<p>Oak") for n in range(100))
    corpus.configure(main_text=False)
    corpus.import_warc([OTHER, b"".join(pages)])
    cancel = threading.Event()

    with (
        pytest.raises(Unavailable, match="Some documents may have been read again") as error,
        watching(lambda work: None, cancel=cancel),
    ):
        corpus.reread(on_progress=lambda *_: cancel.set())
    assert error.value.cancelled
    corpus.reread("b.example")
    assert "A rereading of the stored documents was cut short" in methods(corpus)
    corpus.start_wave("second")
    assert "cut short" not in methods(corpus)
    corpus.in_wave("first").reread()
    assert "cut short" not in methods(corpus.in_wave("first"))


def test_the_same_entities_in_another_order_are_the_same_rereading():
    scopes = [_scope(DocumentQuery(filter=EntityFilter(ids=ids))) for ids in ([1, 2], [2, 1], [])]
    assert scopes[0] == scopes[1] != scopes[2] != ""
