"""`vortex add`: seeds from the command line and from files."""

from collections.abc import Callable
from pathlib import Path

import typer

from vortex_cli.options import File, Preview, Urls, open_corpus, typed_url
from vortex_cli.output import count, named, say, warn
from vortex_client import Corpus, Refused, SeedReport
from vortex_client.base import complaint

SHOWN_SEEDS = 20


def plant(
    corpus: Corpus,
    urls: list[str] | None,
    file: Path | None,
    tell: Callable[[str], None],
    preview: bool = False,
) -> SeedReport:
    """Add seeds, warn of each one refused, and `tell` what came of the others."""
    seeds = [typed_url(url) for url in urls or ()]
    if file:
        seeds += file.read_text("utf-8-sig").split()
    report = corpus.add(seeds, preview=preview)
    for result in report.results:
        if result.error:
            warn(f"Refused: {complaint(result.input, result.error)}")
    taken = [(result, result.entity) for result in report.results if result.entity]
    if not taken:
        raise Refused("No seed was added. Give URLs such as example.org or https://example.org/a.")
    if len(taken) <= SHOWN_SEEDS:
        for result, entity in taken:
            tell(f"{result.input} -> {named(entity)}, {entity.status}")
    known = sum(result.known for result, _ in taken)
    entities = count(len({entity.id for _, entity in taken}), "entity")
    tell(
        f"{'Would add' if preview else 'Added'} {count(len(taken) - known, 'seed')} ({entities}); "
        f"{known:,} already there, {len(report.results) - len(taken):,} refused."
    )
    return report


def add(urls: Urls = None, file: File = None, preview: Preview = False) -> None:
    """Add seeds: each becomes a start page of an IN entity."""
    if not (urls or file):
        raise typer.BadParameter("give a URL, or --file.")
    with open_corpus() as corpus:
        plant(corpus, urls, file, say, preview)
