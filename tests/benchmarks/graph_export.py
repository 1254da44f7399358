"""`vortex export entity-graph` of 500,000 entities, through the installed command.

    python -m tests.benchmarks graph_export [FORMAT...] [--entities 500000] [--data FOLDER]

The graph is that of the generated crawl with 200 links for each entity, which at this size has 100
million links. It has the same entities and the same 4.7 million edges, and so the same layout. But
only one link is stored for each edge, between two home pages, so that it builds in about a minute.
Every weight is then 1, every entity has one page, and the file is 0.2 GB where that crawl's is
about 4 GB. An export reads no link, but it looks up the page on which each entity was found, and
that is quicker in a small file.

With `--data`, the corpus stays in that folder for the next run. The exit code is 1 when the target,
which is for GEXF, is missed.
"""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.files import run
from tests.benchmarks.generator import Crawl, table_of, tree_of, url
from tests.benchmarks.measure import Report, agree
from vortex_client import Vortex
from vortex_idl.generated.model import Outlinks
from vortex_jacomytree.memory.arrays import distinct, pack, run_starts, unpack

ENTITIES, LINKS_FOR_ENTITY, SECONDS = 500_000, 200, 20
SITES_IN_BATCH = 500


def _edges(crawl):
    """The sources and targets of the links between sites, by source."""
    parts = [
        distinct(pack(np.repeat(pages >> 32, np.diff([0, *ends])), targets >> 32))
        for pages, targets, ends in crawl.codes()
    ]
    sources, targets = unpack(distinct(np.concatenate(parts)))
    return sources[sources != targets], targets[sources != targets]


def _build(data, entities):
    sources, targets = _edges(Crawl(entities * LINKS_FOR_ENTITY))
    starts = run_starts(sources)
    sites, cited = sources[starts], np.split(targets, starts[1:])
    with Vortex(data) as vortex:
        corpus, tree = vortex.corpus(), tree_of(data)
        for first in range(0, len(sites), SITES_IN_BATCH):
            part = slice(first, first + SITES_IN_BATCH)
            met = distinct(np.concatenate([sites[part], *cited[part]]))
            outlinks = [
                Outlinks(source=int(met.searchsorted(site)), targets=met.searchsorted(own).tolist())
                for site, own in zip(sites[part], cited[part], strict=True)
            ]
            tree.storeURLLinks(corpus.name, table_of(met << 32), outlinks)
        corpus.edit(list(map(url, sites.tolist())), status="IN")
        status = corpus.status()
    agree("the entities and the edges", (status.entities, status.links), (entities, len(sources)))


def _measure(report, data, format):
    """With fresh servers, which have opened the corpus and have read none of its graph."""
    with Vortex(data) as vortex, TemporaryDirectory(dir=data.parent) as name:
        status, path = vortex.corpus().status(), Path(name) / f"graph.{format}"
        seconds, cpu, extra = run(data, "export", "entity-graph", "-o", path)
        size = sum(file.stat().st_size for file in path.parent.iterdir()) / 1e6
        if format == "gexf":
            with path.open("rb") as file:
                starts = [line[:6] for line in file]
            written = starts.count(b"<node "), starts.count(b"<edge ")
            agree("the nodes and the edges", written, (status.entities, status.links))
    report.figure(
        f"{status.entities:,} entities and {status.links:,} edges as {format}, start to exit",
        seconds,
        " s",
        most=SECONDS if format == "gexf" else None,
        beside=f"{cpu:.1f} s of CPU, {extra:,.0f} MB more memory, {size:,.0f} MB written",
    )


def main():
    parser = argparse.ArgumentParser(
        "graph_export", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("formats", nargs="*", metavar="FORMAT", default=["gexf"])
    parser.add_argument("--entities", type=int, default=ENTITIES)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    options, report = parser.parse_args(), Report()
    with TemporaryDirectory(prefix="vortex-bench-") as scratch:
        data = Path(options.data or scratch).resolve() / f"{options.entities}-entities"
        if not data.exists():
            shutil.rmtree(draft := data.with_suffix(".part"), ignore_errors=True)
            _build(draft, options.entities)
            draft.rename(data)
        report.heading("The export of an entity graph")
        for format in options.formats:
            _measure(report, data, format)
    sys.exit(bool(report.missed))


if __name__ == "__main__":
    main()
