"""Seeds and their results travel as columns, in a fraction of the time of a struct for each."""

from vortex_idl.generated.core import (
    Seed,
    SeedColumns,
    SeedEdit,
    SeedReport,
    SeedReportColumns,
    SeedResult,
)
from vortex_idl.generated.model import EntityRef


def as_columns(seeds: list[Seed]) -> SeedColumns:
    edits: list[SeedEdit] = []
    places: dict[str, int] = {}
    numbers = []
    for seed in seeds:
        number = places.setdefault(f"{seed.status!r}{seed.tags!r}{seed.prefix!r}", len(edits))
        if number == len(edits):
            edits.append(SeedEdit(status=seed.status, tags=seed.tags, prefix=seed.prefix))
        numbers.append(number)
    return SeedColumns(
        urls=[seed.url for seed in seeds],
        names=["" if seed.name is None else seed.name for seed in seeds],
        edit_numbers=numbers,
        edits=edits,
    )


def as_report(seeds: list[Seed], reply: SeedReportColumns) -> SeedReport:
    results = [
        SeedResult(input=seed.url, error=reply.refused.get(index))
        for index, seed in enumerate(seeds)
    ]
    accepted = (result for result in results if result.error is None)
    for result, id, name, status, known in zip(
        accepted, reply.entities, reply.names, reply.statuses, reply.known, strict=True
    ):
        result.entity, result.known = EntityRef(id=id, name=name, status=status), known
    return SeedReport(results=results, change=reply.change)
