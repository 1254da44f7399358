import pytest


@pytest.fixture
def crawl(corpus, web):
    """Crawls the test web with no delay, and gives each page's outcome by its address."""

    def run(*seeds, **options):
        corpus.crawl(list(seeds) or (), **{"proxy": web.proxy, "delay": 0} | options)
        assert corpus.check() == []
        return {page.url.removeprefix("http://"): page.outcome for page in corpus.pages()}

    return run


@pytest.fixture
def edges(corpus):
    return lambda: {(k.source.name, k.target.name): k.weight for k in corpus.entity_links()}
