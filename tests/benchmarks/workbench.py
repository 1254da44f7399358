"""The site on a large corpus, during a crawl: lists, review keystrokes and the map.

    python -m tests.benchmarks.workbench [--links N] [--entities N] [--data DIR]

With --data the corpus is kept, and used again by the next run.
"""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.benchmarks import generator
from tests.support.command import until
from tests.support.web import Web, html
from tests.web.visitor import Visitor, serve
from vortex_client import Refused, Vortex
from vortex_web.site_corpus import SiteCorpus

LIST_MS, KEY_MS = 300, 100
ROUNDS, KEYS = 10, 60
# At the default delay of a second, the crawl stores about this many pages a second.
HOSTS = 50

FRAME = "new Promise(requestAnimationFrame)"
# From a key's press to the frame that shows the next entity's evidence.
TIMED_KEY = """async () => {
  const shown = () => document.querySelector("#evidence article")?.dataset.entity;
  const [before, start] = [shown(), performance.now()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "o", bubbles: true }));
  do await new Promise(requestAnimationFrame); while (!shown() || shown() === before);
  return performance.now() - start;
}"""


def milliseconds(action, *arguments, **named):
    start = time.perf_counter()
    action(*arguments, **named)
    return 1000 * (time.perf_counter() - start)


def report(name, times, target=None):
    median, high = statistics.median(times), sorted(times)[int(0.9 * (len(times) - 1))]
    verdict = f"over {target}" if target and high > target else ""
    print(f"{name:38}{median:9.0f}{high:9.0f}{max(times):9.0f}  {verdict}", flush=True)


def add_look_alikes(corpus, entities):
    """One site in fifty gets a namesake under another suffix, and as many get an account."""
    links = [("source", "target")]
    for site in range(0, entities, 50):
        name = generator.url(site).split(".")[-2].removeprefix("https://")
        links.append((generator.url(site + 1), f"https://{name}.localhost/"))
        links += [(generator.url(site, page), f"https://github.com/{name}") for page in (0, 1)]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "links.csv")).write_text("\n".join(map(",".join, links)))
        corpus.import_links(file)


def start_crawl(corpus, web, entities):
    """Endless sites, each page with 40 links of its own site and 10 to the generated ones."""

    def page(request):
        pick = random.Random(request.url)
        own = [f"/page-{pick.randrange(100_000)}" for _ in range(40)]
        cited = [generator.url(int(entities ** pick.random()) - 1) for _ in range(10)]
        return None if request.path == "/robots.txt" else html(own + cited, "Page", "word " * 400)

    web.handle("", page)
    seeds = [f"http://live{number}-{int(time.time())}.example/" for number in range(HOSTS)]
    corpus.crawl(seeds, entities=[], proxy=web.proxy, depth=9, max_pages=100_000, wait=False)
    until(lambda: corpus.status().iteration.outcomes.get("ok", 0) > 2 * HOSTS)


def time_lists(site, corpus):
    cited = corpus.entity(generator.url(0)).id
    crawled = corpus.entities(order="crawled_pages")[0].id
    screens = {
        "Overview": "",
        "Crawls": "crawls/",
        "Review": "review/",
        "Entities": "entities/",
        "Entities by name": "entities/?sort=name",
        "Entities, filtered by text": "entities/?text=ska",
        "Entities by PageRank": "entities/?sort=-pagerank",
        "One entity": f"entities/{cited}/",
        "Links of the most cited": f"entities/{cited}/links/",
        "Pages of the most cited": f"entities/{cited}/pages/",
        "URL tree": f"entities/{crawled}/tree/",
        "Evidence on the most cited": f"entities/{cited}/evidence/",
        "Tags": "tags/",
        "Quick tagging": "tags/quick/",
        "History": "history/",
    }
    times = {name: [] for name in screens}
    for _ in range(ROUNDS):
        for name, path in screens.items():
            times[name].append(milliseconds(site.get, path))
    for name in screens:
        report(name, times[name], LIST_MS)
    merges = []
    for number in range(ROUNDS):
        corpus.create(f"{generator.url(number)}part-{time.time_ns()}")
        merges.append(milliseconds(site.get, "review/merges/list/"))
    found = len(corpus.suggestions(limit=100_000))
    report(f"{found:,} suggested merges, after an edit", merges, LIST_MS)


def time_calls(corpus):
    """The engine's calls that the lists are made of, to tell whose time it is."""
    bench = SiteCorpus(corpus.name, corpus.vortex)
    cited = bench.entity(generator.url(0))
    citer = bench.slice_of_edges(1, target=cited.id).links[0].source.id
    calls = {
        "listCorpora": corpus.vortex.corpora,
        "getStatus": bench.status,
        "getWebEntity": partial(bench.entity, cited.id),
        "listWebEntities, by cited": partial(bench.slice_of_entities, {}, order="cited"),
        "listWebEntities, by name": partial(bench.slice_of_entities, {}, order="name"),
        "listWebEntities, by text": partial(bench.slice_of_entities, {"text": "ska"}),
        "listWELinks": partial(bench.slice_of_edges, target=cited.id),
        "listURLLinks": partial(
            bench.slice_of_links, 2, source_entity=citer, target_entity=cited.id
        ),
        "listPages, by indegree": partial(bench.slice_of_pages, cited.id, order="indegree"),
        "listPages, one by its key": partial(bench.page_at, cited.home_page),
    }
    for name, call in calls.items():
        # The pause lets the crawl write in between, as it does between a user's clicks.
        report(f"  {name}", [time.sleep(0.2) or milliseconds(call) for _ in range(ROUNDS)])


def time_decisions(site):
    saves = []
    for id in site.get("review/").texts("//li/@data-id")[:KEYS]:
        saves.append(milliseconds(site.post, "review/decide/", id=id, status="UNDECIDED"))
        time.sleep(0.1)
    report("A decision, until it is on disk", saves, KEY_MS)


def time_browser(site, corpus, path):
    from tests.web.browser import launched, new_tab

    with launched(path) as browser, new_tab(browser, site.port) as page:
        page.goto(f"/c/{corpus.name}/review/")
        page.locator("#evidence article").wait_for()
        keys = []
        for _ in range(KEYS):
            page.wait_for_timeout(500)
            keys.append(page.evaluate(TIMED_KEY))
        report("A key, until the next evidence shows", keys, KEY_MS)
        page.locator("#review[data-saving=false]").wait_for()

        corpus.cancel()
        page.goto(f"/c/{corpus.name}/map/?status=all", wait_until="commit")
        report("Map: first drawing", [milliseconds(page.locator("#canvas canvas").first.wait_for)])
        settled = page.locator("#map[data-layout=settled]")
        report("Map: the layout settles", [milliseconds(settled.wait_for, timeout=600_000)])
        print(page.locator("#caption").inner_text())

        def find():
            page.get_by_label("Find by name").fill(generator.url(40).split("/")[2])
            page.keyboard.press("Enter")
            page.locator("#evidence article").wait_for()
            page.evaluate(f"{FRAME}.then(() => {FRAME})")

        report("Map: find a node, and redraw", [milliseconds(find)])
        assert page.errors == []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=10_000_000)
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--data")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Web() as web,
        Vortex(options.data or scratch) as vortex,
    ):
        corpus = vortex.corpus("workbench")
        with suppress(Refused):
            corpus.cancel()
        if not corpus.status().links:
            generator.fill(corpus, options.links, options.entities)
            add_look_alikes(corpus, options.entities)
        corpus.edit(list(corpus.entities(status="IN"))[::2], tags="side=for")
        site = Visitor(serve(vortex), corpus.name)
        start_crawl(corpus, web, options.entities)
        before, start = corpus.status(), time.monotonic()
        print(f"{before.entities:,} entities, {before.pages:,} pages, {before.links:,} links")
        print(f"{'milliseconds':38}{'median':>9}{'90th':>9}{'worst':>9}")
        time_lists(site, corpus)
        time_calls(corpus)
        time_decisions(site)
        stored = corpus.status().crawled_pages - before.crawled_pages
        print(
            f"Meanwhile, the crawl stored {stored / (time.monotonic() - start):.0f} pages a second."
        )
        if path := shutil.which("chromium"):
            time_browser(site, corpus, path)
        else:
            corpus.cancel()
            print("Chromium is absent, so keys and the map were not timed.")
        print(f"Load average: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
