import pytest


def test_crawl_returns_the_iterations_that_it_ran(corpus, web):
    web.page("http://api-a.example/", ["http://api-b.example/"])
    web.page("api-b.example/")
    corpus.configure(proxy=web.proxy, delay=0)
    seen = []
    with pytest.warns(UserWarning, match="not a url"):
        ran = corpus.crawl(
            ["http://api-a.example/", "not a url"], iterations=2, depth=0, on_progress=seen.append
        )
    assert [(one.number, one.state, one.outcomes["ok"]) for one in ran] == [
        (1, "finished", 1),
        (2, "finished", 1),
    ]
    assert (ran[0].settings.depth, corpus.settings().depth) == (0, 1)
    assert seen[-1].crawled_pages == 2
    assert [visit.verdict.code for visit in corpus.visits()] == ["complete"]
    assert corpus.crawl() == []


def test_an_interrupt_pauses_and_the_next_call_goes_on(corpus, web):
    web.page("http://api-c.example/", ["/a"])
    web.page("http://api-c.example/a")

    def interrupt(status):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corpus.crawl("http://api-c.example/", proxy=web.proxy, delay=0.3, on_progress=interrupt)
    assert corpus.status().iteration.state == "paused"
    [iteration] = corpus.crawl(delay=0)
    assert (iteration.number, iteration.state, iteration.outcomes) == (1, "finished", {"ok": 2})
