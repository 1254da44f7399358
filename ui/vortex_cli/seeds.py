"""`vortex add`: seeds from the command line and from files."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Unpack

import typer

from vortex_cli.options import (
    Choices,
    Encoding,
    File,
    Preview,
    Sheet,
    UrlColumn,
    Urls,
    file_or_stdin,
    open_corpus,
    typed_url,
)
from vortex_cli.output import count, entity_text, say, shell_words, warn, warn_of_overwrites
from vortex_client import (
    Corpus,
    Refused,
    Seed,
    SeedList,
    SeedOptions,
    SeedReport,
    file_kind,
    read_seeds,
)
from vortex_idl.bulk import no_collection

SHOWN_SEEDS = 20


# What a file may be that is more than seeds, and the command for it. The readers themselves point
# on from an export of entities, a WARC and a backup.
_OTHER_KINDS = {
    "network": ("a network", "import network"),
    "links": ("a table of links", "import links"),
    "codes": ("a table of codes", "import codes"),
}


def _better_command(file: Path, options: SeedOptions) -> str:
    if not file.is_file():
        return ""  # A pipe can be read only once.
    kind = file_kind(file, sheet=options.get("sheet"), encoding=options.get("encoding"))
    if kind not in _OTHER_KINDS:
        return ""
    what, command = _OTHER_KINDS[kind]
    return f"It looks like {what}: `vortex {command} {shell_words(str(file))}` keeps all of it."


def _read_file(file: Path, options: SeedOptions) -> SeedList:
    try:
        found = read_seeds(file_or_stdin(file), **options)
    except Refused as error:
        if "`vortex import" not in str(error) and (advice := _better_command(file, options)):
            raise Refused(f"{error} {advice}") from error
        raise
    if advice := _better_command(file, options):
        found.notes.append(f"Only its addresses are taken, as seeds. {advice}")
    return found


def collect_seeds(
    urls: list[str] | None, file: Path | None, **options: Unpack[SeedOptions]
) -> SeedList:
    """The seeds of the command line, whose line number is 0, and then those of the file."""
    if not file and any(options.values()):
        raise typer.BadParameter("columns, a sheet and an encoding go with --file.")
    found = _read_file(file, options) if file else SeedList("")
    found.seeds[:0] = [Seed(url=typed_url(url)) for url in urls or ()]
    found.lines[:0] = [0 for _ in urls or ()]
    return found


def add_seeds(
    corpus: Corpus,
    seeds: SeedList,
    tell: Callable[[str], None],
    status: str | None = None,
    tags: list[str] | None = None,
    preview: bool = False,
    overwrite: list[str] | None = None,
) -> SeedReport:
    """Add seeds as one step, warn of each one refused, and `tell` what came of the others."""
    report = corpus.import_seeds(
        seeds, status=status, tags=tags, overwrite=overwrite, preview=preview
    )
    for note in report.notes:
        warn(note)
    for problem in report.problems:
        warn(problem if problem.line else f"Refused: {problem}")
    if not (report.seeds and report.added + report.unchanged):
        raise Refused("No seed was added. Give URLs such as example.org or https://example.org/a.")
    warn_of_overwrites(report.change, preview)
    taken = [(result.input, result.entity) for result in report.seeds.results if result.entity]
    if len(taken) <= SHOWN_SEEDS:
        for url, entity in taken:
            tell(f"{url} -> {entity_text(entity)}, {entity.status}")
    entities = count(len({entity.id for _, entity in taken}), "entity")
    tell(
        f"{'Would add' if preview else 'Added'} {count(report.added, 'seed')} ({entities}); "
        f"{report.unchanged:,} already there, {report.refused:,} refused."
    )
    return report.seeds


@no_collection()
def add(
    urls: Urls = None,
    file: File = None,
    status: Annotated[
        str | None, typer.Option("--status", metavar="STATUS", help="Their status, if not IN.")
    ] = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="CATEGORY=VALUE", help="A tag for them all. Repeatable."),
    ] = None,
    url_column: UrlColumn = None,
    name_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of names.")
    ] = None,
    status_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of statuses.")
    ] = None,
    tag_column: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column that fills a category. Repeatable."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    overwrite: Choices = None,
    preview: Preview = False,
) -> None:
    """Add seeds: each becomes a start page of an IN entity."""
    if not (urls or file):
        raise typer.BadParameter("give a URL, or --file.")
    seeds = collect_seeds(
        urls,
        file,
        url_column=url_column,
        name_column=name_column,
        status_column=status_column,
        tag_columns=tag_column,
        sheet=sheet,
        encoding=encoding,
    )
    with open_corpus() as corpus:
        add_seeds(corpus, seeds, say, status, tag, preview, overwrite)
