"""The rules stored in a corpus, and the pages that Core reads again when they change."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.domain.rule_versions import PIN
from vortex_idl.generated.jacomytree import PageMark, Rereading, RuleSet, StoredUrls
from vortex_idl.generated.model import Change, Intent, Prefix, Rule, UrlTable
from vortex_idl.rpc import work
from vortex_idl.rpc.packed_tables import each_unpacked
from vortex_jacomytree import captures, ingestion
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import overruling
from vortex_jacomytree.curation import entities, untouched
from vortex_jacomytree.curation.steps import step
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.journal import Record
from vortex_jacomytree.memory.arrays import Array
from vortex_jacomytree.paging import cursor_at, read_cursor
from vortex_jacomytree.proposals import proposals_of
from vortex_jacomytree.stored_words import CRAWL
from vortex_jacomytree.wave_sql import ANY_WAVE

URLS_AT_ONCE = 50_000


def records(corpus: Corpus) -> dict[int, Record]:
    return {row["id"]: dict(row) for row in corpus.db.records("SELECT * FROM rules ORDER BY id")}


def rule_from(record: Record) -> Rule:
    return Rule(
        key=record["key"],
        kind=record["kind"],
        arguments=json.loads(record["arguments"]),
        prefix=record["prefix"],
        slot=record["slot"],
        disabled=bool(record["disabled"]),
    )


def get(corpus: Corpus) -> RuleSet:
    rules = [rule_from(record) for record in records(corpus).values()]
    version = hashlib.sha256(repr(rules).encode()).hexdigest()
    return RuleSet(rules=rules, version=version, erased=corpus.bans.pages.stored)


def get_committed(corpus: Corpus) -> RuleSet:
    """Call it without the lock. Core asks for the rules before it reads a batch of fetches, and
    must be able to do that while the batch before is being stored.
    """
    if known := corpus.known_rules:
        return known
    with corpus.lock:
        corpus.known_rules = found = get(corpus)
        return found


def list_prefixes(
    corpus: Corpus, under: str, in_parts: bool = False, after: str = ""
) -> list[Prefix]:
    low, high = keys.subtree(under)
    if in_parts:
        low = max(low, after + " ")
        high = _next_keys(corpus, "prefixes", low, high, URLS_AT_ONCE)[1]
    return corpus.prefixes.between(low, high)


def _next_keys(corpus: Corpus, table: str, low: str, high: str, most: int) -> tuple[int, str]:
    """How many of a table's keys lie in a range, up to `most`, and where those end."""
    query = f"SELECT key FROM {table} WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
    [(count, last)] = corpus.db.rows(f"SELECT count(*), max(key) FROM ({query})", low, high, most)
    return count, last + " " if count == most else high


def mark_pages(corpus: Corpus, held: PageMark) -> PageMark:
    return corpus.page_table.mark(held)


def list_urls(corpus: Corpus, rereading: Rereading, cursor: str) -> StoredUrls:
    """The stored URLs that Core must read again, a part at a time.

    Each range of keys comes in turn, and then all renamed pages, so a URL may come twice. The
    cursor holds the number of the part, and the place reached in it.
    """
    if rereading.not_older_than:
        return _list_new_urls(corpus, rereading, cursor)
    under, recent = keys.outermost(rereading.under), keys.outermost(rereading.recent_under)
    ranges = [(key, 0, rereading.marks) for key in under]
    ranges += [(key, rereading.since, []) for key in recent]
    part, after = read_cursor(cursor, int, str) if cursor else (0, "")
    rows: list[tuple[int, str, str]] = []
    seen = 0
    while part < len(ranges) + bool(under) and (room := URLS_AT_ONCE - seen):
        if part < len(ranges):
            top, since, marks = ranges[part]
            low, high = max(top, after), keys.subtree(top)[1]
            count, end = _next_keys(corpus, "stored_pages", low, high, room)
            # A derived page is read by the address that it has borrowed, and not by its key.
            marked = "instr(key, ?) OR " * len(marks) + "id IN derived" if marks else "1"
            found = corpus.db.rows(
                f"""SELECT id, key, url FROM pages WHERE key >= ? AND key < ? AND +id >= ?
                AND ({marked}) ORDER BY key""",
                *(low, end, since, *marks),
            )
            after = end if count == room else ""
        else:
            found = corpus.db.rows(
                """SELECT id, key, url FROM renames JOIN pages ON id = page WHERE page > ?
                ORDER BY page LIMIT ?""",
                *(int(after or 0), room),
            )
            count = len(found)
            after = str(found[-1][0]) if count == room else ""
        rows += found
        seen += count
        part += not after
    end_id = rereading.older_than or corpus.page_table.next_id
    rows = [row for row in dict.fromkeys(rows) if row[0] < end_id]
    more = cursor_at(part, after) if part < len(ranges) + bool(under) else None
    return _stored_urls(corpus, rows, seen, more)


def _list_new_urls(corpus: Corpus, which: Rereading, cursor: str) -> StoredUrls:
    """The same choice of pages, made by going through the newest ids and not through the keys."""
    table, under, recent = corpus.page_table, tuple(which.under), tuple(which.recent_under)

    def is_chosen(page: int, key: str) -> bool:
        is_marked = not which.marks or page in table.derived or any(m in key for m in which.marks)
        return (
            (is_marked and key.startswith(under))
            or (page >= which.since and key.startswith(recent))
            or (bool(under) and page in table.renames)
        )

    (first,) = read_cursor(cursor, int) if cursor else (which.not_older_than,)
    query = "SELECT id, key, url FROM pages WHERE id >= ? ORDER BY id LIMIT ?"
    rows = corpus.db.rows(query, first, URLS_AT_ONCE)
    more = cursor_at(rows[-1][0] + 1) if len(rows) == URLS_AT_ONCE else None
    return _stored_urls(corpus, [row for row in rows if is_chosen(*row[:2])], len(rows), more)


def _stored_urls(
    corpus: Corpus, rows: list[tuple[int, str, str]], seen: int, cursor: str | None
) -> StoredUrls:
    return StoredUrls(
        keys=[row[1] for row in rows],
        urls=[row[2] for row in rows],
        derived=[index for index, row in enumerate(rows) if row[0] in corpus.page_table.derived],
        cursor=cursor,
        seen=seen,
        of_all=len(corpus.page_table) + len(corpus.page_table.renames),
    )


def update(
    corpus: Corpus,
    rules: list[Rule],
    reread: list[UrlTable],
    rekeyed: dict[str, str],
    intent: Intent,
    unmade: str = "",
) -> Change:
    with step(corpus, intent) as change:
        change.summary = "Change the rules"
        write(corpus, rules)
        if corpus.db.value("SELECT 1 FROM journal WHERE step = ?", corpus.journal.step):
            if unmade:
                _remove_untouched(corpus, unmade.splitlines(), reread)
            _rekey(corpus, rekeyed)
            for table in each_unpacked(reread, "Making entities"):
                ingestion.apply_proposals(corpus, table)
            apply_renames(corpus, reread)
            overruling.call_for_retry(corpus)
    return change


def write(corpus: Corpus, rules: list[Rule]) -> None:
    slots = {(rule.key, rule.slot) for rule in rules} | {("", PIN)}
    for id, record in records(corpus).items():
        if (record["key"], record["slot"]) not in slots:
            corpus.db.run("DELETE FROM rules WHERE id = ?", id)
    corpus.db.executemany(
        """INSERT INTO rules (key, slot, kind, arguments, prefix, disabled)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6)
        ON CONFLICT (key, slot) DO UPDATE
        SET kind = ?3, arguments = ?4, prefix = ?5, disabled = ?6""",
        [(r.key, r.slot, r.kind, json.dumps(r.arguments), r.prefix, r.disabled) for r in rules],
    )


def _remove_untouched(corpus: Corpus, rules: list[str], reread: list[UrlTable]) -> None:
    """Remove what these rules made, but for the entities that the remaining rules would make."""
    tables = each_unpacked(reread, "Finding the entities that stay")
    again = {corpus.prefixes.holder(one) for table in tables for one in proposals_of(table)}
    made = untouched.made_by(corpus, rules)
    entities.remove(corpus, sorted(made.difference(again)), tombstone=False)


def _rekey(corpus: Corpus, rekeyed: dict[str, str]) -> None:
    """Where an exception gives a prefix a new key, give its entity that key too, if free."""
    for old, new in rekeyed.items():
        for page in (False, True):
            prefix = Prefix(key=old, page=page)
            entity = corpus.prefixes.holder(prefix)
            if entity and corpus.prefixes.holder(prefix := replace(prefix, key=new)) is None:
                corpus.prefixes.clear_tombstone(prefix)
                corpus.prefixes.assign(prefix, entity)


def apply_renames(corpus: Corpus, reread: list[UrlTable]) -> list[Array]:
    """Give stored pages the renames that the tables say, and no others.

    A derived page that has lost its last alias is dropped. Returns the page ids of each table.
    """
    pages, before, found = corpus.page_table, dict(corpus.page_table.renames), []
    for table in each_unpacked(reread, "Storing the aliases"):
        found.append(np.array(ids := ingestion.store_pages(corpus, table), np.int32))
        own = (page for row, page in enumerate(ids) if row not in table.aliases)
        pages.set_renames({page: None for page in own if page in pages.renames})
    former: dict[int, list[int]] = {}
    for page, target in before.items():
        former.setdefault(target, []).append(page)
    while True:  # A page that goes may have been the last alias of another.
        orphans = work.counted("Dropping pages", pages.derived.keys() - set(pages.renames.values()))
        vacated = [page for page in orphans if _vacate(corpus, page, former.get(page, []))]
        if not vacated:
            return found
        pages.drop(vacated)


def _vacate(corpus: Corpus, page: int, former: list[int]) -> bool:
    """Empty a derived page that no exception leads to any more. False if it has to stay.

    It may have been fetched, at the address of one of its `former` aliases. Its captures in
    all waves then pass to that page.
    """
    db = corpus.db
    if db.value("SELECT 1 FROM start_pages WHERE page = ?", page):
        return False
    if db.value("SELECT 1 FROM links WHERE source = ? AND origin != ?", page, CRAWL):
        return False
    waves = db.column(f"SELECT wave FROM fetches WHERE {ANY_WAVE} AND page = ?", page)
    if not waves:
        return True
    heir = db.value(
        f"""SELECT id FROM pages p WHERE id {IN_LIST} AND url = (SELECT url FROM pages WHERE id = ?)
        AND NOT EXISTS (SELECT 1 FROM fetches WHERE wave {IN_LIST} AND page = p.id)""",
        *(as_json(former), page, as_json(waves)),
    )
    if not heir:
        return False
    captures.move(corpus, page, heir)
    db.run("UPDATE journal SET row = ? WHERE table_name = 'links' AND row = ?", heir, page)
    db.run("UPDATE entities SET found_on = ? WHERE found_on = ?", heir, page)
    return True
