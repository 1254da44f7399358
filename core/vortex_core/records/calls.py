"""`importRecords` and `rereadDocuments`: read each document, judge it as a crawl would, store it.

Reading is the slow part, and needs no rules. So the rules are held only from the judging on, and an
erasure or a new rule does not have to wait for the readers.
"""

import hashlib
from dataclasses import replace

from vortex_core.curation import Curation
from vortex_core.records.readers import Readers
from vortex_core.rulebook import Rulebook
from vortex_core.scheduling.fetches import ResultBuilder
from vortex_core.url import InvalidUrl, Url
from vortex_idl.domain import documents
from vortex_idl.domain.settings import full
from vortex_idl.generated.crawl import Fetch, SourceFile, Task
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree, PageResult, QueuedPage, RecordReading
from vortex_idl.generated.model import EntityFilter
from vortex_idl.generated.records import (
    DocumentQuery,
    Record,
    RecordFate,
    RecordResult,
    RereadReport,
    RereadSlice,
    StoredDocument,
)


class RecordCalls:
    def __init__(self, tree: JacomyTree, curation: Curation) -> None:
        self._tree = tree
        self._curation = curation
        self._readers = Readers()

    def import_records(
        self,
        corpus: str,
        wave: str,
        file: SourceFile,
        records: list[Record],
        files: list[str],
    ) -> list[RecordResult]:
        results: dict[int, RecordResult] = {}
        keys = _page_keys(self._curation.rulebook(corpus), dict(enumerate(records)), results)
        # What cannot replace the wave's capture is not read, so a second import is quick.
        dates = self._tree.getCaptureDates(corpus, wave, list(keys.values()))
        for index, date in zip(keys, dates, strict=True):
            if date >= records[index].date:
                is_same = date == records[index].date and records[index].status < 300
                fate: RecordFate = "unchanged" if is_same else "superseded"
                results[index] = RecordResult(fate=fate, captured_at=date)
        wanted = {i: _without_password(records[i]) for i in keys if i not in results}
        settings = self._tree.getSettings(corpus)
        fetches = dict(zip(wanted, self._readers.read([*wanted.values()], settings), strict=True))

        with self._curation.reading(corpus) as book:
            builder, readings = ResultBuilder(book, full(settings).max_pages), {}
            for index, key in _page_keys(book, wanted, results).items():
                record, fetch = wanted[index], fetches[index]
                if fetch.outcome == "not_text":
                    results[index] = RecordResult(fate="not_page")
                elif result := _judged(builder, key, record, fetch):
                    row = builder.table.add_url(_page_of(book, record))
                    readings[index] = RecordReading(
                        key=key, row=row, date=record.date, result=result
                    )
                else:
                    results[index] = RecordResult(fate="superseded")
            if readings:
                table = builder.table.table()
                stored = self._tree.storeRecords(
                    corpus, wave, file, table, [*readings.values()], files
                )
                results.update(zip(readings, stored, strict=True))
        return [results[index] for index in range(len(records))]

    def reread(self, corpus: str, query: DocumentQuery, wave: str) -> RereadSlice:
        settings = self._tree.getSettings(corpus)
        if not settings.store_text:
            raise Refused("Rereading would drop every text, as store_text is off. Turn it on.")
        listed = self._tree.listDocuments(corpus, replace(query, with_redirects=False), wave)
        report = RereadReport(without_document=listed.without_document)
        stored = [(one, record) for one in listed.documents if (record := _as_record(one))]
        # These were within the limit when they were stored, and are not to be packed again.
        largest = max([full(settings).max_bytes, *(_size(record) for _, record in stored)])
        settings = replace(settings, max_bytes=largest, keep_documents="none")
        fetches = self._readers.read([record for _, record in stored], settings)

        with self._curation.reading(corpus) as book:
            builder, readings = ResultBuilder(book, full(settings).max_pages), []
            for (one, record), fetch in zip(stored, fetches, strict=True):
                if fetch.outcome != "ok" or not one.document:
                    continue
                # On a busy machine, an extraction may miss a deadline that it once met.
                if one.has_main_text and "main_text_failed" in fetch.omitted:
                    continue
                if result := _judged(builder, one.key, record, fetch):
                    sha256 = one.document.sha256
                    readings.append(
                        RecordReading(key=one.key, date=one.date, result=result, sha256=sha256)
                    )
            if readings:
                table = builder.table.table()
                report.changed = self._tree.storeRereadings(
                    corpus, table, readings, wave, _scope(query)
                )
        if not listed.cursor:
            self._tree.finishRereading(corpus, wave, _scope(query))
        report.read, report.failed = len(readings), len(listed.documents) - len(readings)
        return RereadSlice(report=report, progress=listed.progress, cursor=listed.cursor)


def _scope(query: DocumentQuery) -> str:
    """A word for the entities that are read again. It is empty for all of them."""
    if query.filter == EntityFilter():
        return ""
    chosen = replace(query.filter, ids=query.filter.ids and sorted(set(query.filter.ids)))
    return hashlib.sha256(repr(chosen).encode()).hexdigest()[:16]


def _page_of(book: Rulebook, record: Record) -> Url:
    """As in a crawl, a fragment such as `#/team` names a page only where a browser has read it."""
    url = book.without_hashbang(Url.parse(record.url))
    return url.routed() if record.rendered else url


def _page_keys(
    book: Rulebook, records: dict[int, Record], refused: dict[int, RecordResult]
) -> dict[int, str]:
    """The key of each record's page. Those that can have none are added to `refused`."""
    keys = {}
    for index, record in records.items():
        try:
            url = _page_of(book, record)
        except InvalidUrl:
            refused[index] = RecordResult(fate="invalid")
            continue
        reading = book.read(url)
        if book.is_erased(url):
            refused[index] = RecordResult(fate="erased")
        elif any(rule.kind == "redirector" for rule in reading.exceptions):
            # Its address stands for another site's page, which is not what it holds.
            refused[index] = RecordResult(fate="not_page")
        else:
            keys[index] = reading.url.key
    return keys


def _size(record: Record) -> int:
    return max(len(record.body), len(record.rendered or b""))


def _without_password(record: Record) -> Record:
    """Or the page's relative links would all inherit it."""
    return replace(record, url=documents.without_credentials(record.url))


def _judged(builder: ResultBuilder, key: str, record: Record, fetch: Fetch) -> PageResult | None:
    """None for a redirect to another spelling of the same page, as from http to https."""
    url = Url.stored(record.url) if record.rendered else Url.parse(record.url)
    page = QueuedPage(task=Task(id=0, url=url.href), key=key)
    result = builder.read(page, replace(fetch, passing=False))
    if result.again and result.again.detour:
        # A crawl would follow this redirect before believing it. Here its address must tell.
        result = builder.read(result.again, Fetch(task=0, outcome="not_fetched"))
    return None if result.again else replace(result, hop=None)


def _as_record(stored: StoredDocument) -> Record | None:
    """None if a document is damaged."""
    if not stored.document:
        return None
    try:
        return Record(
            url=stored.url,
            date=stored.date,
            status=200,
            headers=documents.headers_of(stored.document),
            body=documents.checked_body(stored.document),
            rendered=documents.checked_body(stored.rendered) if stored.rendered else None,
            is_accepted=True,
        )
    except ValueError:
        return None
