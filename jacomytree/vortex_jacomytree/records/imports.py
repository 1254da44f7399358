"""Storing the records of WARC files.

An import is an iteration that has rows in `source_files`, so that its pages, the entities that it
reveals and its verdicts are recorded as a crawl's are. It gets its row with the first record that
changes something. The row is `cancelled` until `finish` has given the verdicts. So an import that
is killed or cancelled leaves nothing running, and the next import of the same files finishes it.

A file may hold many records of one page, in any order. `_worth` says which of them the wave keeps.
"""

import sqlite3
import time

from vortex_idl.domain import settings
from vortex_idl.generated.crawl import SourceFile
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import PageResult, RecordReading
from vortex_idl.generated.model import Outcome, UrlTable
from vortex_idl.generated.records import RecordFate, RecordResult
from vortex_idl.rpc import work
from vortex_jacomytree import ranking
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import (
    diversions,
    iterations,
    own_options,
    own_spellings,
    repetition,
)
from vortex_jacomytree.crawling.canonicals import CanonicalWriter
from vortex_jacomytree.crawling.fetch_writer import FetchWriter
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.fact_recording import freeze_counts
from vortex_jacomytree.records import verdicts
from vortex_jacomytree.records.writing import NoWalk, store_addresses
from vortex_jacomytree.stored_words import REDIRECT

FAILURE, REDIRECTION, CAPTURE = range(3)
_FATES: tuple[RecordFate, ...] = ("failed", "redirect", "read")
_IS_UNFINISHED = "state = 'cancelled' AND number IN (SELECT iteration FROM source_files)"
# The unfinished imports of a wave that have no file but those in a list.
_UNFINISHED = f"""SELECT number FROM iterations WHERE wave = ? AND {_IS_UNFINISHED}
    AND number NOT IN (SELECT iteration FROM source_files WHERE sha256 NOT {IN_LIST})"""


def _worth(outcome: Outcome, status: int | None, date: int) -> tuple[int, int]:
    """A page that was read beats a redirect, which beats a failure. Of two alike, the later wins.

    A redirect that was judged to lead to a wall still counts as one, or a second import would put
    it back.
    """
    if outcome == "ok":
        return CAPTURE, date
    return REDIRECTION if outcome == REDIRECT or 300 <= (status or 0) < 400 else FAILURE, date


def _stored_worths(corpus: Corpus, keys: list[str]) -> dict[str, tuple[int, int]]:
    pages = dict(zip(corpus.pages.find(keys), keys, strict=True))
    return {
        pages[page]: (CAPTURE, captured_at) if captured_at else _worth(outcome, status, fetched_at)
        for page, outcome, status, fetched_at, captured_at in corpus.db.rows(
            f"""SELECT page, outcome, http_status, fetched_at, captured_at FROM fetches
            WHERE wave = ? AND page {IN_LIST}""",
            *(corpus.wave, as_json(pages)),
        )
    }


def _require_free(corpus: Corpus, wave: str) -> None:
    if corpus.waves.names.find(wave) != corpus.wave:
        raise Refused(f"The wave {wave!r} is no longer the current one. Use it, and import again.")
    # A file's pages have dates of their own, and would pass for the web of that day.
    if date := corpus.db.value("SELECT date FROM waves WHERE id = ?", corpus.wave):
        raise Refused(
            f"The wave {wave!r} holds the web of {date}, as an archive has it. "
            "Start a wave with no date, and import again."
        )
    # An iteration that is unfinished has to be the latest.
    if crawl := iterations.unfinished(corpus):
        raise Refused(f"A crawl is {crawl.state}. Let it finish or cancel it, and import again.")


def capture_dates(corpus: Corpus, wave: str, keys: list[str]) -> list[int]:
    _require_free(corpus, wave)
    worths = _stored_worths(corpus, keys)
    return [worths[key][1] if worths.get(key, (FAILURE,))[0] == CAPTURE else 0 for key in keys]


def store(
    corpus: Corpus,
    wave: str,
    file: SourceFile,
    table: UrlTable,
    readings: list[RecordReading],
    files: list[str],
) -> list[RecordResult]:
    with corpus.crawl_transaction(len(readings)):
        _require_free(corpus, wave)
        best = _stored_worths(corpus, [one.key for one in readings])
        winners: dict[str, int] = {}
        results = []
        for index, one in enumerate(readings):
            worth = _worth(one.result.fetch.outcome, one.result.fetch.http_status, one.date)
            is_known = worth == best.get(one.key) and one.key not in winners
            results.append(RecordResult(fate="unchanged" if is_known else "superseded"))
            if one.key not in best or worth > best[one.key]:
                best[one.key], winners[one.key] = worth, index
        if winners:
            number = _iteration(corpus, file, files)
            _write(corpus, number, table, [readings[i] for i in winners.values()])
    for index in winners.values():
        outcome = readings[index].result.fetch.outcome
        results[index].fate = _FATES[_worth(outcome, None, 0)[0]]
        results[index].outcome = outcome if results[index].fate == "failed" else None
    for one, result in zip(readings, results, strict=True):
        kind, date = best[one.key]
        result.captured_at = date if kind == CAPTURE else None
    return results


def _iteration(corpus: Corpus, file: SourceFile, files: list[str]) -> int:
    """The number of the import that is under way. It is begun if there is none."""
    db, now = corpus.db, int(time.time())
    # An entity's verdict is that of its latest iteration, so none that has verdicts may be later.
    latest = f"SELECT coalesce(max(number), 0) FROM iterations WHERE NOT ({_IS_UNFINISHED})"
    query = f"{_UNFINISHED} AND number > ({latest}) ORDER BY number DESC"
    if not (number := db.value(query, corpus.wave, as_json([file.sha256, *files]))):
        number = db.insert_row(
            """INSERT INTO iterations (state, settings, corpus_settings, recrawl, revealed, peek,
            round, remaining, started_at, ended_at, wave, named)
            VALUES ('cancelled', ?1, ?1, 0, 0, 0, 1, 0, ?2, ?2, ?3, 1)""",
            *(own_options.stored_form(settings.layered(corpus.stored_settings)), now, corpus.wave),
        )
    db.run(
        "INSERT OR IGNORE INTO source_files VALUES (?, ?, ?, ?)",
        *(number, file.sha256, file.name, file.size),
    )
    return int(number)


class _Writer(FetchWriter):
    def add(self, row: sqlite3.Row, result: PageResult) -> None:
        # The attempt was made when the record was, and not now.
        self._now = result.fetch.captured_at or self._now
        result.fetch.via = "warc"
        super().add(row, result)
        if result.target is not None:
            target = self._corpus.pages.renamed(self._ids[result.target])
            if result.is_alias and self._leads_to(target, row["page"]):
                self._end_loop(row["page"])

    def _end_loop(self, page: int) -> None:
        detail = "its redirects come back to it"
        query = f"UPDATE fetches SET outcome = 'redirect_loop', detail = ? {self._this_page}"
        self._db.run(query, detail, page)
        self._outcomes.update({"redirect": -1, "redirect_loop": 1})
        self._break_loop(page, detail)

    def divert(self, redirects: list[diversions.Redirect]) -> None:
        for diversion in diversions.find(self._corpus, redirects):
            self._divert(diversion)


def _write(corpus: Corpus, number: int, table: UrlTable, readings: list[RecordReading]) -> None:
    first_new = corpus.page_table.next_id
    ids, entries = store_addresses(corpus, table, readings, number)
    walk = NoWalk(corpus, number)
    corpus.pages.meet(pages := [row["page"] for row, _ in entries])
    copies = CanonicalWriter(walk)
    entries = copies.begin(entries)
    writer = _Writer(walk, ids, pages)
    for row, result in entries:
        writer.add(row, result)
    own_spellings.Notes(corpus, number, table, ids, first_new).take(entries)
    writer.finish()
    copies.finish(entries)
    repetition.settle_grown(corpus, [one.key for one in readings])


def finish(corpus: Corpus, wave: str, files: list[str]) -> int:
    db = corpus.db
    _require_free(corpus, wave)
    if not (numbers := db.column(_UNFINISHED, corpus.wave, as_json(files))):
        return 0
    with work.giving_way(), corpus.transaction():
        for number in numbers:
            writer = _Writer(NoWalk(corpus, number), [], [])
            writer.divert(diversions.of_iteration(corpus, number))
            writer.finish()
        repetition.settle(corpus)
        corpus.text_table.index.flush()
        verdicts.give(corpus, numbers)
        for number in numbers:
            freeze_counts(db, number)
        query = f"UPDATE iterations SET state = 'finished', ended_at = ? WHERE number {IN_LIST}"
        db.run(query, int(time.time()), as_json(numbers))
    ranking.refresh_page_ranks(corpus)
    return int(
        db.value(f"SELECT count(*) FROM entities WHERE found_in {IN_LIST}", as_json(numbers))
    )
