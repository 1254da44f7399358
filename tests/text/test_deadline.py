"""An extraction that hangs, crashes or fails costs a page its main text, and nothing else."""

import asyncio
import io
import signal

import psutil
import pytest

from tests.text.layouts import H1, TEXT, document, tagged
from vortex_crawler.reading import documents, main_text, reader
from vortex_crawler.result_budget import ResultBudget
from vortex_idl.processes import reading

PAGE = documents.Document("https://a.example/", main_text=True)
END = '<p>The <a href="https://b.example/">last</a> words</p>'
HARD = {
    "many paragraphs": tagged(f"word{number}" for number in range(50_000)) + END,
    "nested tables": "<table><tr><td>cell " * 5000 + END,
}
PLAIN = document(f"<article>{H1}{tagged(TEXT)}</article>{END}")


def is_whole_but_for_its_main_text(fetch):
    assert (fetch.outcome, fetch.links) == ("ok", ["https://b.example/"])
    assert fetch.text.endswith("The last words")
    return (fetch.main_text, fetch.extractor, fetch.omitted) == (
        None,
        None,
        {"main_text_failed": 1},
    )


@pytest.mark.parametrize("name", HARD)
def test_a_page_that_is_hard_to_extract_keeps_its_links_and_text(name):
    async def scenario():
        pages = reader.Reader(ResultBudget())
        pages.extraction_timeout = 0.01
        try:
            return await pages.read(PAGE, io.BytesIO(HARD[name].encode()))
        finally:
            pages.close()

    assert is_whole_but_for_its_main_text(asyncio.run(scenario()))


@pytest.mark.parametrize("blow", [signal.SIGSEGV, signal.SIGSTOP], ids=["crash", "hang"])
def test_the_next_page_is_extracted_after_a_crash_or_a_hang(monkeypatch, blow):
    receive, others, struck = reading.receive, set(psutil.Process().children()), []

    def strike_once_the_links_are_sent(process):
        reply = receive(process)
        if not struck:
            struck.append(process.send_signal(blow))
        return reply

    async def scenario():
        pages = reader.Reader(ResultBudget())
        pages.extraction_timeout = 0.2 if blow == signal.SIGSTOP else 60
        lost = await pages.read(PAGE, io.BytesIO(HARD["many paragraphs"].encode()))
        assert set(psutil.Process().children()) <= others
        pages.extraction_timeout = 60
        following = await pages.read(PAGE, io.BytesIO(PLAIN.encode()))
        pages.close()
        return lost, following

    monkeypatch.setattr(reading, "receive", strike_once_the_links_are_sent)
    monkeypatch.setattr(reader, "MAX_DEATHS", 1)
    lost, following = asyncio.run(scenario())
    assert is_whole_but_for_its_main_text(lost)
    assert following.main_text.startswith("\n\n".join(TEXT)) and not following.omitted


def test_readers_that_are_killed_before_and_after_the_links_cost_the_page_nothing(monkeypatch):
    receive, waits = reading.receive, []

    def kill_the_first_two(process):
        waits.append(process)
        # The second reader is waited for twice: for the links, and then for the main text.
        if len(waits) in (1, 3):
            process.kill()
            process.stdout.read()
        return receive(process)

    monkeypatch.setattr(reading, "receive", kill_the_first_two)
    monkeypatch.setattr(reader, "receive", kill_the_first_two)
    pages = reader.Reader(ResultBudget())
    pages.extraction_timeout = 60
    fetch = asyncio.run(pages.read(PAGE, io.BytesIO(PLAIN.encode())))
    pages.close()
    assert len(set(waits)) == 3
    assert fetch.main_text.startswith("\n\n".join(TEXT)) and not fetch.omitted


@pytest.mark.parametrize("error", [RecursionError, MemoryError, ValueError])
def test_an_error_in_the_extractor_is_counted(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(main_text, "of_long_page", fail)
    assert is_whole_but_for_its_main_text(documents.read(PAGE, PLAIN.encode()))
