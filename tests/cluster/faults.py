"""One crawl, the faults that it must survive, and what must hold after each."""

import random
from collections import defaultdict
from itertools import pairwise

from tests.support.command import until
from tests.support.web import Answer, html

HOSTS = [f"site{number}.test" for number in range(14)]
SEEDS = [f"http://{host}/" for host in HOSTS[:12]]
DELAY = 0.04
OPTIONS = {"depth": 2, "max_pages": 9, "iterations": 2, "delay": DELAY}


def tangled(request):
    chance = random.Random(request.url)
    if request.path == "/robots.txt":
        return None
    if request.path != "/" and chance.random() < 0.1:
        return Answer(301, headers={"Location": f"/moved{request.path}"})
    inner = [f"/{chance.randrange(30)}" for _ in range(6)]
    return html([*inner, f"http://{chance.choice(HOSTS)}/{chance.randrange(4)}"])


def graph(corpus):
    assert corpus.check() == []
    pages = {page.url: page.outcome for page in corpus.pages()}
    weights = {(k.source.name, k.target.name): k.weight for k in corpus.entity_links()}
    return pages, weights, {(link.source, link.target) for link in corpus.links()}


def pauses(web):
    """The seconds between two requests to one host, each with the URL of the second."""
    by_host = defaultdict(list)
    for request in web.requests:
        by_host[request.host].append(request)
    pairs = (pair for requests in by_host.values() for pair in pairwise(requests))
    return [(second.start - (first.end or first.start), second.url) for first, second in pairs]


def assert_polite(web, delay):
    assert [pause for pause in pauses(web) if pause[0] < delay] == []


def kill_a_worker(lab, corpus):
    lab.kill(until(lab.busy)[0])


def freeze_a_worker(lab, corpus):
    lab.freeze(name := until(lab.busy)[0])
    until(lambda: name not in lab.heard())
    lab.thaw(name)


def restart_the_broker(lab, corpus):
    lab.broker.restart()


def wipe_the_broker(lab, corpus):
    lab.broker.restart(wipe="*")


def rewind_the_broker(lab, corpus):
    """Its streams count from 1 again, while its consumers remember how far they had come."""
    lab.broker.restart(wipe="**/msgs")


def kill_core(lab, corpus):
    lab.service("core").kill()


FAULTS = [
    freeze_a_worker,
    restart_the_broker,
    wipe_the_broker,
    rewind_the_broker,
    kill_core,
    kill_a_worker,
]


def crawl_through(fault, lab, web):
    """Returns the graph."""
    web.handle("", tangled)
    corpus = lab.corpus()
    corpus.crawl(SEEDS, proxy=web.proxy, wait=False, **OPTIONS)
    until(lambda: len(web.requests) > 3 * len(SEEDS))
    fault(lab, corpus)
    before = len(web.requests)
    assert corpus.wait().iteration.state == "finished"
    assert len(web.requests) > before, "the fault came after the crawl"
    assert_polite(web, DELAY)
    return graph(corpus)
