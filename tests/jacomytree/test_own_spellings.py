"""Which address a page takes, once another site has linked to one that does not answer."""

import pytest

from tests.jacomytree.rig import DO, NAME
from vortex_idl.generated.core import Seed
from vortex_idl.rpc.transport import Unreachable
from vortex_jacomytree.crawling.bulk_writer import BulkWriter

HOME, OWN, FOREIGN = "https://www.oak.test/", "https://www.oak.test/lab/", "https://oak.test/lab"


def crawl(rig, starts, pages, before_answer=lambda url: None):
    """Returns the addresses of the lab that were asked for."""
    asked = []

    def answer(page):
        asked.append(url := page.task.url)
        before_answer(url)
        if url in pages or url == OWN:
            return {"outcome": "ok", "http_status": 200, **pages.get(url, {})}
        return {"outcome": "http_error", "http_status": 404}

    rig.link(("elm.test/", "oak.test/lab"))
    rig.core.addSeeds(NAME, [Seed(url=url) for url in starts], DO)
    rig.crawl(answer, depth=2, sitemaps=True)
    return [url for url in asked if "/lab" in url]


@pytest.mark.parametrize(
    ("listed", "in_home", "in_about", "asked"),
    [
        (OWN, [], [], [OWN]),
        (HOME + "lab", [OWN], [], [OWN]),
        (HOME + "lab", [], [OWN], [HOME + "lab", OWN]),
    ],
)
def test_a_sitemap_spells_a_page_unless_a_link_does(checked, listed, in_home, in_about, asked):
    pages = {
        HOME: {"links": [HOME + "about", *in_home]},
        HOME + "about": {"links": in_about},
        HOME + "sitemap.xml": {"listed": [listed]},
    }
    assert crawl(checked, [HOME], pages) == asked


def test_a_batch_that_could_not_be_stored_loses_no_spelling(checked, monkeypatch):
    def fail_once(_):
        monkeypatch.undo()
        raise Unreachable("The store has gone away.")

    failing = [FOREIGN]

    def before_answer(url):
        if url in failing:
            failing.clear()
            monkeypatch.setattr(BulkWriter, "finish", fail_once)

    asked = crawl(checked, [HOME, FOREIGN], {HOME: {"links": [OWN]}}, before_answer)
    assert asked == [FOREIGN, FOREIGN, OWN]
