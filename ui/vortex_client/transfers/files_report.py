"""The methods report's section on the pages that came from WARC files."""

from collections.abc import Iterator

from vortex_client.connection import queries
from vortex_client.connection.session import Session
from vortex_client.formats.markdown import day, period, table
from vortex_idl.generated.crawl import OUTCOMES, Iteration
from vortex_idl.generated.model import EntityFilter, PageQuery

LISTED_FILES = 1000


def section(session: Session, imports: list[Iteration]) -> Iterator[str]:
    if not imports:
        return
    query = PageQuery(filter=EntityFilter(), order="id", exact_ranks=False)
    query.outcomes = [outcome for outcome in OUTCOMES if outcome != "not_fetched"]
    captures, dates, entities = 0, list[int](), set[int]()
    for page in queries.pages(session, query):
        captures += page.captured_at is not None
        if page.via == "warc" and page.captured_at:
            dates.append(page.captured_at)
            entities.add(page.entity_id)
    yield "## Pages from files"
    if dates:
        yield (
            f"Of the wave's {captures:,} captures, {len(dates):,} came from WARC, ARC or WACZ "
            f"files. Entities that have some: {len(entities):,}. They were captured "
            f"{period(min(dates), max(dates))}, by whoever made the files, and the settings of "
            "Vortex's own crawls do not describe them. Of a page's records, the latest that was "
            "read is kept. Such an entity counts as read only if the wave has a start page, and "
            "nine in ten of the pages that the entity itself links to."
        )
    else:
        yield "Files were imported, but none of the wave's captures now comes from them."
    if any(one.state != "finished" for one in imports):
        yield "An import was cut short, so the wave may lack some pages of the files so marked."
    rows = [
        (
            file.name,
            file.size,
            file.sha256,
            day(one.started_at) + ", in part" * (one.state != "finished"),
        )
        for one in imports
        for file in one.files
    ]
    if len(rows) > LISTED_FILES:
        yield f"These are the first {LISTED_FILES:,} of {len(rows):,} files."
    yield table(("File", "Bytes", "SHA-256", "Imported"), rows[:LISTED_FILES])
