"""Storing what the readers find when they read a stored document again.

Only what is derived from the document changes. The capture keeps its date, its way, its headers and
its outcome, and each of its links the date on which it was first seen.

From its first batch to its end, a rereading has a row in `meta`. So one cut short is known.
"""

import json
import sqlite3

from vortex_idl.generated.jacomytree import PageResult, RecordReading
from vortex_idl.generated.model import Omission, UrlTable
from vortex_idl.rpc import work
from vortex_jacomytree import captures
from vortex_jacomytree.captures import Content
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import repetition
from vortex_jacomytree.crawling.canonicals import CanonicalWriter
from vortex_jacomytree.crawling.fetch_writer import FetchWriter
from vortex_jacomytree.database import as_json
from vortex_jacomytree.memory.found_links import FoundLinks
from vortex_jacomytree.records.writing import NoWalk, store_addresses
from vortex_jacomytree.stored_words import CRAWL
from vortex_jacomytree.wave_sql import UNFINISHED_REREADINGS
from vortex_jacomytree.wave_views import in_wave

_OF_THE_FETCH: tuple[Omission, ...] = ("not_rendered", "requests_failed")


def store(
    corpus: Corpus, table: UrlTable, readings: list[RecordReading], wave: str = "", scope: str = ""
) -> int:
    view = in_wave(corpus, wave)
    with corpus.crawl_transaction(len(readings)):
        pages = view.pages.find([one.key for one in readings])
        # A crawl may have read the page anew since its document was listed, or it may be erased.
        fresh = {p: one for p, one in zip(pages, readings, strict=True) if _has(view, p, one)}
        before = {page: _findings(view, page) for page in fresh}
        ids, entries = store_addresses(view, table, [*fresh.values()], None)
        walk = NoWalk(view, 0)
        copies = CanonicalWriter(walk)
        entries = copies.begin(entries)
        writer = _Writer(walk, ids, [*fresh])
        for row, result in entries:
            writer.add(row, result)
        writer.finish()
        copies.finish(entries)
        _count(corpus)
        corpus.db.run("INSERT OR IGNORE INTO meta VALUES (?, ?)", _mark(view, scope), view.wave)
        return sum(_findings(view, page) != found for page, found in before.items())


def _mark(corpus: Corpus, scope: str) -> str:
    return f"rereading {corpus.wave} {scope}"


def is_unfinished(corpus: Corpus) -> bool:
    return bool(corpus.db.value(f"SELECT 1 FROM {UNFINISHED_REREADINGS}", corpus.wave))


def finish(corpus: Corpus, wave: str = "", scope: str = "") -> None:
    """A rereading of all entities also finishes those of some."""
    view = in_wave(corpus, wave)
    with corpus.transaction():
        _settle(view)
        query = f"DELETE FROM {UNFINISHED_REREADINGS} AND (name = ? OR ?)"
        corpus.db.run(query, view.wave, _mark(view, scope), not scope)


def settle_places(corpus: Corpus, wave: str) -> None:
    view = in_wave(corpus, wave)
    with work.giving_way(), corpus.transaction():
        _settle(view)


def _settle(corpus: Corpus) -> None:
    """A link's place also depends on the other pages of its site, so this comes after the last."""
    repetition.settle(corpus)
    corpus.text_table.index.flush()
    _count(corpus)


def _count(corpus: Corpus) -> None:
    corpus.db.run(
        """INSERT INTO meta VALUES ('rereadings', 1)
        ON CONFLICT (name) DO UPDATE SET value = value + 1"""
    )


def _has(corpus: Corpus, page: int, reading: RecordReading) -> bool:
    query = """SELECT 1 FROM fetches JOIN contents c ON c.id = content JOIN documents d
        ON d.id = document WHERE wave = ? AND page = ? AND captured_at = ? AND sha256 = ?"""
    return bool(corpus.db.value(query, corpus.wave, page, reading.date, reading.sha256))


def _findings(corpus: Corpus, page: int) -> object:
    """What users see of a capture. A new version of an extractor is no change by itself."""
    texts = corpus.db.rows(
        """SELECT c.title, language, needs_javascript, t.digest, m.digest, published, author,
            description, detected_language
        FROM fetches JOIN contents c ON c.id = content LEFT JOIN texts t ON t.id = text
        LEFT JOIN main_texts m ON m.id = main_text WHERE wave = ? AND fetches.page = ?""",
        *(corpus.wave, page),
    )
    return texts, corpus.links.read(corpus.wave, CRAWL, page)


class _Writer(FetchWriter):
    def add(self, row: sqlite3.Row, result: PageResult) -> None:
        page, fetch = row["page"], result.fetch
        old = self._captures[page][0]
        # These tell how the page was fetched, which its documents do not show.
        noted = captures.unpack_omitted(None, old["omitted"])
        fetch.omitted |= {kind: noted[kind] for kind in _OF_THE_FETCH if kind in noted}
        if old["rendered"]:
            fetch.needs_javascript = bool(old["needs_javascript"])
        content = Content.of(old)._replace(
            title=fetch.title or None,
            language=fetch.language or None,
            needs_javascript=fetch.needs_javascript,
            links_cut=fetch.links_cut,
            listed=as_json(self._ids[row] for row in result.listed) if result.listed else None,
            omitted=captures.pack_omitted(fetch),
            fingerprints=repetition.pack(result.links, self._ids) if result.links else None,
        )
        if content.fingerprints != old["fingerprints"]:
            self._sites.note(row["key"])
        id = captures.store_content(self._db, content, old["headers"], self._captures[page])
        if id != old["content"]:
            self._db.run(f"UPDATE fetches SET content = ? {self._this_page}", id, page)
            self._released.append((page, old["content"]))
        self._take_text_and_links(row, result, content.fingerprints, store_text=True)
        if old["link_edits"]:
            links = self._links[-1][2]
            assert isinstance(links, FoundLinks)
            had = self._corpus.links.read(self._wave, CRAWL, page).keys()
            # Where the history does not tell which links were taken away, none is added.
            for target in (self._removed_from(page) or set(links.targets)) - had:
                links.remove(target)

    def _removed_from(self, page: int) -> set[int]:
        """The targets of the links that users have taken from a page's capture."""
        query = "SELECT before FROM journal WHERE table_name = 'links' AND row = ?"
        edits = map(json.loads, self._db.column(query, page))
        return {
            link[0]
            for edit in edits
            if (edit["wave"], edit["origin"]) == (self._wave, CRAWL)
            for link in edit["removed"]
        }

    def _forget_link_edits(self) -> None:
        """The captures are the same, so those edits stand, and can still be undone."""
