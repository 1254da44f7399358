"""Links that users add, import or remove, between pages and between entities.

An edit of a page's links leaves an entry in the journal for each origin that it changes. Its `row`
is the page, and its `before` is such as:

    {"wave": 2, "origin": "crawl", "added": [], "removed": [[target, anchor, nofollow, date]]}

A removed link that has a place also has that and its sentence, after the date.
"""

import time
from collections import defaultdict
from itertools import product
from typing import Any

from vortex_idl.domain import keys
from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import LINK_ORIGINS, Change, Intent, LinkOrigin, Outlinks, UrlTable
from vortex_jacomytree import ingestion
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation.steps import pluralised, step
from vortex_jacomytree.memory.arrays import Array
from vortex_jacomytree.memory.found_links import FoundLinks, links_from
from vortex_jacomytree.memory.import_marks import Importing
from vortex_jacomytree.memory.link_sets import PageLinks, StoredLink
from vortex_jacomytree.stored_words import CRAWL, IMPORT, MANUAL, UNKNOWN_PLACE
from vortex_jacomytree.wave_sql import EVERY_WAVE
from vortex_jacomytree.wave_views import counting

PAGES_AT_ONCE = 2000


def ingest(
    corpus: Corpus, table: UrlTable, links: list[Outlinks]
) -> list[tuple[int, str, FoundLinks]]:
    ingested, now = ingestion.ingest(corpus, table), int(time.time())
    pages = ingested.pages
    ingestion.note_found_on(corpus, ingested, ((pages[one.source], one.targets) for one in links))
    return [
        (pages[one.source], table.keys[one.source], links_from(one, pages, now)) for one in links
    ]


def store(corpus: Corpus, table: UrlTable, links: list[Outlinks]) -> int:
    """Import links into the current wave. This is no step: link_imports.py makes one."""
    with corpus.transaction(keeps_rules=True):
        return corpus.links.store(
            corpus.wave, IMPORT, ingest(corpus, table, links), False, Importing()
        )


def add(corpus: Corpus, table: UrlTable, links: list[Outlinks], intent: Intent) -> Change:
    """Add manual links. One that was only crawled or imported becomes manual as well."""
    with step(corpus, intent) as change:
        total = 0
        for page, key, row in ingest(corpus, table, links):
            had = corpus.links.read(EVERY_WAVE, MANUAL, page)
            if added := set(row.targets).difference(had, [page]):
                edit = {"wave": EVERY_WAVE, "origin": MANUAL, "added": list(added), "removed": []}
                corpus.journal.note("links", page, edit)
                corpus.links.store(EVERY_WAVE, MANUAL, [(page, key, row)], replace=False)
                total += len(added)
        change.summary = f"Add {pluralised(total, 'link')}"
    return change


def _to_journal(target: int, link: StoredLink) -> tuple[Any, ...]:
    return target, *(link[:3] if link[3] == UNKNOWN_PLACE else link)


def _from_journal(entry: list[Any]) -> StoredLink:
    _, anchor, nofollow, date, *more = entry
    place, sentence = more or (UNKNOWN_PLACE, "")
    return anchor, nofollow, date, place, sentence


def _count_edit(corpus: Corpus, wave: int, origin: LinkOrigin, page: int, edits: int) -> None:
    """A capture that lacks some of its links must not stand in for the page after a 304."""
    if origin == CRAWL:
        query = "UPDATE fetches SET link_edits = max(0, link_edits + ?) WHERE wave = ? AND page = ?"
        corpus.db.run(query, edits, wave, page)


def remove(corpus: Corpus, source: str, targets: list[str], intent: Intent) -> Change:
    """Take links from the current wave, and from the manual ones."""
    with step(corpus, intent) as change:
        canonical = corpus.pages.canonical.values
        page, *ends = (int(canonical[id]) for id in corpus.pages.find([source, *targets]))
        unwanted, found = set(ends), set[int]()
        for name, origin in product(corpus.pages.with_aliases(page), LINK_ORIGINS):
            wave = EVERY_WAVE if origin == MANUAL else corpus.wave
            row = corpus.links.read(wave, origin, name)
            going = [id for id in row if canonical[id] in unwanted]
            removed = [_to_journal(id, row.pop(id)) for id in going]
            if removed:
                edit = {"wave": wave, "origin": origin, "added": [], "removed": removed}
                corpus.journal.note("links", name, edit)
                corpus.links.put(wave, origin, {name: row})
                _count_edit(corpus, wave, origin, name, 1)
                found.update(int(canonical[link[0]]) for link in removed)
        for key, end in zip(targets, ends, strict=True):
            if end not in found:
                raise Refused(
                    f"{keys.label(source)} does not link to {keys.label(key)}. List its links."
                )
        change.summary = f"Remove {pluralised(len(found), 'link')} from {keys.label(source)}"
    return change


def reverse(corpus: Corpus, number: int, ids: Array) -> set[int]:
    """Reverse a step's edits of page links. `ids` gives the present id of each page, or 0.

    Returns the pages that had one of the links to be put back already.
    """
    repeated = set()
    waiting: dict[tuple[int, LinkOrigin], dict[int, PageLinks]] = defaultdict(dict)
    for source, edit in corpus.journal.link_edits(number):
        if not (page := int(ids[source])):
            continue
        wave, origin = edit["wave"], edit["origin"]
        rows = waiting[wave, origin]
        row = rows[page] if page in rows else corpus.links.read(wave, origin, page)
        removed = [_to_journal(id, row.pop(id)) for id in ids[edit["added"]].tolist() if id in row]
        targets = ids[[link[0] for link in edit["removed"]]].tolist()
        back = dict(zip(targets, map(_from_journal, edit["removed"]), strict=True))
        added = [id for id in back if id and id not in row]
        if not row.keys().isdisjoint(back):
            repeated.add(page)
        if added or removed:
            corpus.journal.note("links", page, edit | {"added": added, "removed": removed})
            rows[page] = row | {id: back[id] for id in added}
            _count_edit(corpus, wave, origin, page, bool(removed) - bool(added))
        if len(rows) == PAGES_AT_ONCE:
            corpus.links.put(wave, origin, waiting.pop((wave, origin)))
    for (wave, origin), rows in waiting.items():
        corpus.links.put(wave, origin, rows)
    return repeated


def remove_entity_link(corpus: Corpus, source: int, target: int, intent: Intent) -> Change:
    with step(corpus, intent) as change:
        corpus.require(source, target)
        ends = f"{corpus.entity_label(source)} to {corpus.entity_label(target)}"
        if (source << 32 | target) not in corpus.removed_links:
            if target not in counting(corpus, ALL_LINKS).network().leaving(source).targets:
                raise Refused(f"There is no link from {ends}. List the entity's links.")
            corpus.db.run(
                "INSERT INTO removed_links (source, target) VALUES (?, ?)", source, target
            )
        change.summary, change.entities = f"Remove the link from {ends}", [source, target]
    return change


def restore_entity_link(corpus: Corpus, source: int, target: int, intent: Intent) -> Change:
    with step(corpus, intent) as change:
        corpus.require(source, target)
        ends = f"{corpus.entity_label(source)} to {corpus.entity_label(target)}"
        query = "DELETE FROM removed_links WHERE source = ? AND target = ?"
        if not corpus.db.run(query, source, target).rowcount:
            raise Refused(f"No link from {ends} was removed. List the removed links.")
        change.summary, change.entities = f"Restore the link from {ends}", [source, target]
    return change
