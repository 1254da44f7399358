"""Storing a batch of fetches: each page with its capture, new entities and done mark."""

import json
import sqlite3
from dataclasses import replace

from vortex_idl.generated.jacomytree import Backlog, PageResult
from vortex_idl.generated.model import ROOT, UrlTable
from vortex_jacomytree import ingestion
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import (
    iterations,
    own_spellings,
    rendered_hosts,
    repetition,
    respelling,
)
from vortex_jacomytree.crawling.bulk_writer import BulkWriter
from vortex_jacomytree.crawling.canonicals import CanonicalWriter
from vortex_jacomytree.crawling.queue import Walk
from vortex_jacomytree.crawling.visits import is_wanted
from vortex_jacomytree.database import IN_LIST, as_json


def targets(result: PageResult) -> list[int]:
    redirect = [] if result.target is None else [result.target]
    return result.links.targets if result.links else redirect


def is_content_erased(corpus: Corpus, row: sqlite3.Row) -> bool:
    """The ban of an alias counts too, so that a new exception or redirect cannot get round it."""
    if not (bans := corpus.bans.contents):
        return False
    aliases = corpus.pages.addresses(corpus.pages.with_aliases(row["page"])[1:]).values()
    return any(map(bans.covers, (row["key"], *(alias.key for alias in aliases))))


def without_content(result: PageResult) -> PageResult:
    fetch = replace(result.fetch, title="", text="", document=None, rendered=None, digest=None)
    return replace(result, fetch=fetch, links=result.links and replace(result.links, sentences=[]))


def _with_own_listed(
    corpus: Corpus, table: UrlTable, page: sqlite3.Row, result: PageResult
) -> PageResult:
    """A feed on another domain counts for the entities that start from it, and for no others."""
    if not result.listed_elsewhere:
        return result
    owner = corpus.prefixes.owner
    entities = {owner(page["key"])} - {ROOT}
    entities.update(corpus.db.column("SELECT entity FROM queue WHERE page = ?", page["page"]))
    entities.update(corpus.db.column("SELECT entity FROM start_pages WHERE page = ?", page["page"]))
    own = [
        row
        for row in result.listed_elsewhere
        if owner(table.keys[table.aliases.get(row, row)]) in entities
    ]
    return replace(result, listed=result.listed + own)


def store(
    corpus: Corpus,
    table: UrlTable,
    results: list[PageResult],
    shorteners: list[str],
    is_whole: bool = True,
) -> Backlog:
    """Store some fetches in one transaction. Unless `is_whole`, the table has others' URLs too.

    A result whose page no longer waits is ignored, with the URLs that only it names. So a batch
    that is delivered twice, or after its visit was stopped, changes nothing. But a page that left
    the queue only because an edit restarted its visit is stored, so that it is fetched once.
    """
    with corpus.crawl_transaction(len(results)):
        if not (iteration := iterations.unfinished(corpus)):
            return Backlog()
        rows = corpus.db.records(
            f"""SELECT q.id, page, key, q.url, cookies, role FROM queue q
            JOIN pages p ON p.id = page WHERE q.id {IN_LIST} AND waiting""",
            as_json(result.fetch.task for result in results),
        )
        rows += _restarted(corpus, results, {row["id"] for row in rows})
        # A page may wait in two visits. One result settles both, so a second is left out.
        by_page = {row["page"]: row for row in rows}
        waiting = {row["id"]: row for row in by_page.values()}
        fresh = [(row, one) for one in results if (row := waiting.pop(one.fetch.task, None))]
        rendered_hosts.store(corpus.db, (one for _, one in fresh))
        walk = Walk(corpus, iteration, shorteners)
        copies, first_new = CanonicalWriter(walk), corpus.page_table.next_id
        fresh = [
            (row, without_content(one) if is_content_erased(corpus, row) else one)
            for row, one in fresh
        ]
        fresh = [
            (row, _with_own_listed(corpus, table, row, one)) for row, one in copies.begin(fresh)
        ]
        is_whole &= len(fresh) == len(results)
        if is_whole and not any(one.listed_elsewhere for one in results):
            ingested = ingestion.ingest(corpus, table, iteration.number)
        else:
            used = {row for _, one in fresh for row in (*targets(one), *one.listed)}
            ingested = ingestion.ingest_rows(corpus, table, used, iteration.number)
        ingestion.note_found_on(
            corpus, ingested, ((row["page"], targets(one)) for row, one in fresh)
        )
        fetched = [row["page"] for row, _ in fresh]
        writer = BulkWriter(walk, ingested.pages, fetched)
        writer.add_all(fresh)
        number, is_recrawl = iteration.number, any(one.recrawl for one in walk.options.values())
        notes = own_spellings.Notes(corpus, number, table, ingested.pages, first_new, is_recrawl)
        walk.hosts |= respelling.retry(corpus, number, fresh, notes.take(fresh))
        backlog = writer.finish()
        backlog.idle += copies.finish(fresh)
        repetition.settle_grown(corpus, [row["key"] for row, _ in fresh])
    for result in results:
        corpus.handed_out.pop(result.fetch.task, None)
    return backlog


def _restarted(corpus: Corpus, results: list[PageResult], waiting: set[int]) -> list[sqlite3.Row]:
    """Stand-ins for the queue rows that have gone while a worker had their pages."""
    owner, missing = corpus.page_table.owner.values, {r.fetch.task for r in results} - waiting
    tasks = {
        task: page
        for task in missing
        if (page := corpus.handed_out.get(task)) and is_wanted(corpus, int(owner[page]))
    }
    if not tasks:
        return []
    return corpus.db.records(
        """SELECT CAST(j.key AS INTEGER) AS id, p.id AS page, p.key AS key, '' AS cookies,
        '' AS url, 'page' AS role FROM json_each(?) j JOIN pages p ON p.id = j.value
        WHERE NOT EXISTS (SELECT 1 FROM queue q WHERE q.id = CAST(j.key AS INTEGER))""",
        json.dumps(tasks),
    )
