"""A link from another site, to an address that does not answer, hides no page."""

import pytest

from vortex_core.rulebook import Rulebook
from vortex_core.scheduling.fetches import ResultBuilder
from vortex_core.table import TableBuilder
from vortex_core.url import Url
from vortex_idl.generated.crawl import Fetch, Task
from vortex_idl.generated.jacomytree import QueuedPage

OWN, FOREIGN = "http://www.oak.example/lab/", "http://oak.example/lab"


@pytest.fixture
def oak(corpus, web):
    web.page("http://elm.example/", [FOREIGN, "http://www.oak.example/dead/"])
    web.redirect("http://oak.example/", "http://www.oak.example/")
    web.page("http://www.oak.example/", ["/about", "/dead"])
    web.page("http://www.oak.example/about", [OWN])
    web.page(OWN, ["/team"])
    web.page("http://www.oak.example/team", ["http://ash.example/"])
    corpus.configure(proxy=web.proxy, delay=0, depth=3, main_text=False)
    corpus.crawl(["http://elm.example/"])


@pytest.mark.parametrize("is_start_page", [False, True])
def test_a_page_is_read_as_its_own_site_spells_it(corpus, web, oak, is_start_page):
    if is_start_page:
        corpus.crawl(entities="oak.example")
    else:
        corpus.crawl(["http://oak.example/"])

    assert corpus.capture(FOREIGN).page.url == OWN
    assert corpus.entity("oak.example").verdict.message.endswith("4 pages read, 1 gone.")
    assert len(corpus.evidence("oak.example", "ash.example")) == 1
    asked = web.requested()
    assert (FOREIGN in asked) == is_start_page and len(asked) == len(set(asked))
    assert corpus.check() == []


@pytest.mark.parametrize("order", [1, -1])
def test_within_one_batch_the_sites_own_spelling_wins_in_any_order(order):
    table = TableBuilder(Rulebook())
    for site, href in [("h:example|h:elm|", FOREIGN), ("h:example|h:oak|", OWN)][::order]:
        table.add(href)
        table.prefer_own_spellings(site, [href])
    assert table.table().urls == [OWN]


@pytest.mark.parametrize("order", [1, -1])
def test_a_rendered_pages_spelling_wins_too(order):
    builder = ResultBuilder(Rulebook(), max_listed=0)
    for url, href in [("http://elm.example/", FOREIGN), ("http://www.oak.example/", OWN)][::order]:
        page = QueuedPage(task=Task(id=1, url=url), key=Url.parse(url).key)
        builder.read(page, Fetch(task=1, outcome="ok", via="browser", links=[href]))
    assert builder.table.table().urls == [OWN]
