"""A generated crawl of any size, shaped like a real one, and a corpus filled with it.

A page has about 50 distinct links. Four fifths stay on its site: the menu, new pages further
down, and related ones. The others are the site's footer, the sites that it likes to cite, and a
long tail. There is about one distinct URL for five links. The same size gives the same crawl.

    python -m tests.benchmarks.generator DATA_FOLDER CORPUS LINKS [ENTITIES]
"""

import csv
import sys
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from vortex_client import Vortex
from vortex_idl.generated.model import Outlinks, ProposalColumns, UrlTable
from vortex_idl.processes.folder import DataFolder
from vortex_idl.rpc.clients import tree_client
from vortex_jacomytree.memory.arrays import pack

MENU = 25
FAVOURITES = 30
# A crawl works on many sites at once, and takes a few pages from each in turn.
SITES_AT_ONCE, PAGES_IN_TURN, PAGES_IN_BATCH = 100, 10, 200

_WORDS = [
    "".join(parts) for parts in product("bcdfglmnprstv", "aeiou", ("l", "nt", "ri", "sk"), "aeo")
]
_SECTIONS = ("news", "blog", "about", "topics", "events", "archive", "publications")
_ENDINGS = ("example", "test", "invalid")


@lru_cache(maxsize=1 << 16)
def _site(site):
    """Its origin and its key. Keys sort in no relation to the order of the crawl."""
    name = f"{_WORDS[site * 7919 % len(_WORDS)]}-{_WORDS[site * 104729 % 773]}{site}"
    ending = _ENDINGS[site % 3]
    return f"https://{'www.' * (site % 2)}{name}.{ending}", f"h:{ending}|h:{name}|"


def _address(site, page):
    origin, key = _site(site)
    if not page:
        return origin + "/", key
    mixed = (page + site) * 2654435761
    section, word = _SECTIONS[mixed % 7], _WORDS[mixed % 769]
    if page < MENU:
        return f"{origin}/{section}/{word}-{page}", f"{key}p:{section}|p:{word}-{page}|"
    if page % 10 == 0:
        query = f"id={page}"
        return f"{origin}/{section}/view.php?{query}", f"{key}p:{section}|p:view.php|q:{query}|"
    year, slug = 2010 + mixed % 13, f"{word}-{_WORDS[mixed % 761]}-{_WORDS[mixed % 757]}-{page}"
    return f"{origin}/{section}/{year}/{slug}", f"{key}p:{section}|p:{year}|p:{slug}|"


def url(site, page=0):
    return _address(site, page)[0]


def _proposals(sites):
    """An entity for each site, in the form in which Core sends them."""
    found = list(map(_site, sites))
    return ProposalColumns(
        keys=[key for _, key in found],
        pages=[False] * len(found),
        urls=[origin + "/" for origin, _ in found],
        names=[origin.removeprefix("https://").removeprefix("www.") for origin, _ in found],
        rules=["* domain"] * len(found),
    )


def addresses_of(codes):
    """The URL and the key of each packed pair of a site and a page number."""
    return list(map(_address, (codes >> 32).tolist(), (codes & 0xFFFFFFFF).tolist()))


def table_of(codes):
    sites, proposed = np.unique(codes >> 32, return_inverse=True)
    addresses = addresses_of(codes)
    return UrlTable(
        keys=[key for _, key in addresses],
        urls=[url for url, _ in addresses],
        proposed=proposed.tolist(),
        proposal_columns=_proposals(sites.tolist()),
    )


@dataclass
class Batch:
    """Some crawled pages, as JacomyTree's `storeURLLinks` takes them."""

    table: UrlTable
    outlinks: list[Outlinks]

    def __len__(self):
        return sum(len(links.targets) for links in self.outlinks)

    def pairs(self):
        urls = self.table.urls
        return ((urls[one.source], urls[end]) for one in self.outlinks for end in one.targets)


class Shape(NamedTuple):
    """A page's links of each kind, and bounds on the mean number that are distinct."""

    menu: int = MENU
    children: int = 7
    related: int = 10
    footer: int = 4
    cited: int = 6
    least: int = 45
    most: int = 55


class Crawl:
    """Exactly `links` distinct links, among `entities` sites (by default, one for 200 links).

    Sites are numbered from the most cited down. `crawled` lists those that have links out,
    which are others in iterations 1 and 2.
    """

    shape = Shape()

    def __init__(self, links, entities=None, anchors=False, iteration=0, seed=1):
        self.links, self.anchors, self._seed = links, anchors, seed + iteration
        self.entities = entities or max(20, links // 200)
        if not 20 <= self.entities <= links // 10:
            raise ValueError("A crawl needs 20 entities at least, and ten links for each.")
        # There are pages to spare, since repeated links are dropped.
        self._pages = links // self.shape.least + 1
        count = int(np.clip(self._pages // 200, 4, self.entities // 4))
        shares = np.random.default_rng(0).lognormal(0, 1, count).clip(0.05, 8)
        self.sizes = np.ceil(shares / shares.sum() * self._pages).astype(int)
        self.crawled = 5 + iteration + 3 * np.arange(count)

    def _turns(self):
        """The sites and the page numbers of each batch."""
        for first in range(0, len(self.crawled), SITES_AT_ONCE):
            sizes = self.sizes[first : first + SITES_AT_ONCE]
            sites = np.repeat(self.crawled[first : first + SITES_AT_ONCE], sizes)
            pages = np.concatenate([np.arange(size) for size in sizes])
            order = np.argsort(pages // PAGES_IN_TURN, kind="stable")
            for start in range(0, len(order), PAGES_IN_BATCH):
                part = order[start : start + PAGES_IN_BATCH]
                yield sites[part], pages[part]

    def _popular(self, evenly):
        """Zipf's law: numbers that are spread evenly from 0 to 1 become sites."""
        return (self.entities**evenly).astype(int) - 1

    def _targets(self, random, sites, pages, done):
        """A line for each page: its targets, as packed pairs of a site and a page number."""
        site, page, count, each = sites[:, None], pages[:, None], len(sites), self.shape

        def liked(choices):
            return self._popular((site * 7 + choices * 131) ** 2 % 10007 / 10007)

        menu = np.tile(np.arange(each.menu), (count, 1))
        children = each.menu + each.children * page + np.arange(each.children)
        related = each.menu + (each.children * page * random.random((count, each.related))).astype(
            int
        )
        cited = np.where(
            random.random((count, each.cited)) < 0.5,
            liked(random.integers(FAVOURITES, size=(count, each.cited))),
            self._popular(random.random((count, each.cited))),
        )
        # Every site is cited once at least, well before the crawl ends.
        slots = np.arange(done * each.cited, (done + count) * each.cited + 1)
        met = np.minimum(
            slots * self.entities // (self.links // each.most * each.cited), self.entities
        )
        cited.flat[np.diff(met) > 0] = met[:-1][np.diff(met) > 0]
        deep = random.integers(each.menu, 1_000_000, cited.shape) * (
            random.random(cited.shape) < 0.5
        )
        own = np.hstack([menu, children, related])
        footer = liked(FAVOURITES + np.arange(each.footer))
        return np.hstack([site << 32 | own, footer << 32, cited << 32 | deep])

    def batches(self):
        return (self._batch(*codes) for codes in self.codes())

    def codes(self):
        """Each batch as numbers: its pages, all their targets, and where those of each end."""
        random, done, left = np.random.default_rng(self._seed), 0, self.links
        for sites, pages in self._turns():
            sources = pack(sites, pages)
            targets = np.sort(self._targets(random, sites, pages, done))
            keep = (np.diff(targets, prepend=-1) > 0) & (targets != sources[:, None])
            ends = np.minimum(np.cumsum(keep.sum(axis=1)), left)
            ends = ends[: np.searchsorted(ends, left) + 1]
            yield sources[: len(ends)], targets[keep][:left], ends.tolist()
            done, left = done + len(sites), left - ends[-1]
            if not left:
                return

    def _batch(self, sources, targets, ends):
        codes, rows = np.unique(np.concatenate([sources, targets]), return_inverse=True)
        table = table_of(codes)
        starts, linked = rows[: len(sources)].tolist(), rows[len(sources) :].tolist()
        outlinks = [
            Outlinks(source=start, targets=linked[first:end])
            for start, (first, end) in zip(starts, pairwise([0, *ends]), strict=True)
        ]
        if self.anchors:
            words = [url.rpartition("/")[2].replace("-", " ") or "Home" for url in table.urls]
            for links in outlinks:
                links.anchors = [words[row] for row in links.targets]
        return Batch(table, outlinks)

    def write_csv(self, path):
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["source", "target"])
            for batch in self.batches():
                writer.writerows(batch.pairs())


def tree_of(data):
    """A client of the JacomyTree that is serving a data folder."""
    return tree_client(partial(DataFolder(data).locate, "jacomytree"))


def fill(corpus, links, entities=None, anchors=True):
    """Store a generated crawl in a `Corpus`, and set the crawled sites IN. Returns the crawl."""
    crawl, tree = Crawl(links, entities, anchors), tree_of(corpus._vortex.data)
    for batch in crawl.batches():
        tree.storeURLLinks(corpus.name, batch.table, batch.outlinks)
    corpus.edit([url(site) for site in crawl.crawled.tolist()], status="IN")
    return crawl


if __name__ == "__main__":
    with Vortex(sys.argv[1]) as vortex:
        fill(filled := vortex.corpus(sys.argv[2]), *map(int, sys.argv[3:]))
        print(filled.status())
