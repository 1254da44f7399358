"""Adding seeds to a corpus, whether they were typed or read from a file."""

from dataclasses import replace

from vortex_client.arguments import Seeds, Tags, read_status
from vortex_client.connection.session import Session
from vortex_client.formats.reports import ImportReport, Problem, SeedList
from vortex_idl.bulk import no_collection
from vortex_idl.domain.seed_columns import as_columns, as_report
from vortex_idl.generated.core import Seed, SeedReport


def add_seeds(
    session: Session,
    urls: Seeds,
    status: str | None = None,
    tags: Tags | None = None,
    preview: bool = False,
) -> SeedReport:
    """A seed's own status and tags come before those that are given for all."""
    common_status, common_tags = read_status(status) if status else None, session.tags(tags)
    seeds = [
        seed if isinstance(seed, Seed) else Seed(url=seed)
        for seed in ([urls] if isinstance(urls, str | Seed) else urls)
    ]
    if common_status or common_tags or any(seed.status == "" for seed in seeds):
        seeds = [
            replace(seed, status=seed.status or common_status, tags=common_tags | seed.tags)
            for seed in seeds
        ]
    reply = session.core.addSeedColumns(session.name, as_columns(seeds), session.intent(preview))
    with no_collection():
        return as_report(seeds, reply)


def import_seeds(
    session: Session,
    found: SeedList,
    status: str | None = None,
    tags: Tags | None = None,
    preview: bool = False,
) -> ImportReport:
    """Add the seeds of a file, and report by line those that Core refuses."""
    seeds = add_seeds(session, found.seeds, status, tags, preview)
    report = ImportReport(notes=list(found.notes), change=seeds.change, seeds=seeds)
    report.problems += found.problems
    for line, result in zip(found.lines, seeds.results, strict=True):
        if result.error:
            report.problems.append(Problem(line, result.input, result.error))
        elif result.known:
            report.unchanged += 1
        else:
            report.added += 1
    report.problems.sort(key=lambda problem: problem.line)
    report.refused = len(report.problems)
    return report
