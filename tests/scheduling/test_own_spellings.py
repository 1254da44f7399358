"""A link from another site, to an address that does not answer, hides no page."""

import pytest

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
