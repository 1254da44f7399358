"""Importing WARC, ARC and WACZ files.

The files are surveyed first, and then read again for the records that the plan makes due. The first
round sends each page's latest record. Where that turns out not to be the page, as a wall is not,
later rounds send the older ones.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from vortex_client.connection.cut_short import telling_what_stays
from vortex_client.connection.session import Session
from vortex_client.formats.options import OnTransfer, Source
from vortex_client.formats.readers.warc_files import WarcFile
from vortex_client.formats.readers.warc_records import Headers, WarcRecord
from vortex_client.formats.readers.warc_responses import read_entry, without_chunks
from vortex_client.formats.reports import SkipReason, WarcReport
from vortex_client.transfers.warc_plan import Plan, Planned, Revisit
from vortex_client.transfers.warc_survey import survey
from vortex_idl.domain.documents import FRAMING_HEADERS, headers_of
from vortex_idl.generated.crawl import Document, SourceFile
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.records import Record, RecordResult
from vortex_idl.rpc.following import stop_if_cancelled

# One call holds no more than this. Users' edits wait while it is stored.
BATCH_RECORDS, BATCH_BYTES = 50, 4_000_000
# A sitemap may be this large, whatever `max_bytes` says. Of a larger body, only the start is sent.
LARGEST_SITEMAP, START_BYTES = 50 << 20, 65_536
KEPT_PROBLEMS = 1000
# The shares of the progress bar that go to the survey, and to the whole.
SURVEY_STEPS, STEPS = 100, 1000


@dataclass
class _Batch:
    file: SourceFile
    ids: list[int] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    size: int = 0


def import_warc(
    session: Session,
    sources: list[Source],
    on_problem: Callable[[str], object] | None,
    on_progress: OnTransfer | None,
) -> WarcReport:
    with ExitStack() as cleanup:
        files = [WarcFile(source, cleanup) for source in sources]
        plan = cleanup.enter_context(closing(Plan()))
        # While JacomyTree stores one batch, the readers are at work on the next.
        sender = cleanup.enter_context(ThreadPoolExecutor(2))
        running = _Import(session.pinned(), plan, sender, on_problem, on_progress)
        with telling_what_stays(running.session, running.what_stays):
            return running.run(files)


class _Import:
    def __init__(
        self,
        session: Session,
        plan: Plan,
        sender: ThreadPoolExecutor,
        on_problem: Callable[[str], object] | None,
        on_progress: OnTransfer | None,
    ) -> None:
        self.report = WarcReport(wave=session.wave)
        self.session, self._plan, self._sender = session, plan, sender
        self._on_problem = on_problem or (lambda problem: None)
        self._on_progress = on_progress or (lambda done, total: None)
        self._largest = max(session.core.getSettings(session.name).max_bytes or 0, LARGEST_SITEMAP)
        self._batch: _Batch | None = None
        self._sent: deque[tuple[_Batch, Future[list[RecordResult]]]] = deque()
        self._done = self._total = self._steps = 0
        self._digests: list[str] = []

    def run(self, files: list[WarcFile]) -> WarcReport:
        session, plan = self.session, self._plan
        # If the wave cannot take them, that must be said before the files are read.
        session.core.importRecords(session.name, session.wave, _NO_FILE, [], [])
        self._survey(files)
        self._digests = [file.identify(self._show).sha256 for file in files]
        plan.settle()
        self._count("not_page", plan.count("asset"))
        self._total = plan.count("waiting") + plan.count("revisit")
        for only_best in (True, True, False):
            if not plan.make_due(only_best):
                break
            for index, file in enumerate(files):
                self._send_due(index, file)
            self._drain()
        for revisit in plan.orphans():
            self._send_orphan(revisit, files[revisit.file])
        self._drain()
        if missed := plan.count("due"):
            raise Refused(f"A file changed while it was read, and {missed:,} records were missed.")
        self.report.entities = session.core.finishImport(session.name, session.wave, self._digests)
        return self.report

    def what_stays(self) -> str:
        """It first waits for the batches that are on their way."""
        answers = [future.result() for _, future in self._sent if not future.exception()]
        fates = {result.fate for results in answers for result in results}
        if not (self.report.stored or fates & {"read", "redirect", "failed"}):
            return ""
        return (
            "The first pages are stored, as an unfinished import that has judged no site. "
            "Import the same files again to finish it."
        )

    def _show(self) -> None:
        self._on_progress(self._steps, STEPS)
        stop_if_cancelled()

    def _survey(self, files: list[WarcFile]) -> None:
        before, total = 0, sum(file.size for file in files)
        for index, file in enumerate(files):

            def show(file: WarcFile = file, before: int = before) -> None:
                self._steps = SURVEY_STEPS * (before + file.position) // total
                self._show()

            survey(file, index, self._plan, self._skip, show)
            before += file.size

    def _count(self, reason: SkipReason, records: int = 1) -> None:
        if records:
            self.report.skipped[reason] = self.report.skipped.get(reason, 0) + records

    def _skip(self, reason: SkipReason, place: str, description: str) -> None:
        self._count(reason)
        if place:
            problem = f"{place}: {description[:500]}."
            self._on_problem(problem)
            if len(self.report.problems) < KEPT_PROBLEMS:
                self.report.problems.append(problem)

    # ------------------------------------------------------------ From the files

    def _due(
        self, index: int, file: WarcFile, parts: dict[int, int]
    ) -> Iterator[tuple[Planned, str, Record | None]]:
        """Each due record of a file, with its place. None stands for a body that is cut short."""
        # Responses that wait for their rendering, by the part and the number of its record.
        held: dict[tuple[int, int], tuple[Planned, Record]] = {}

        def read(part: int, record: WarcRecord) -> tuple[int, list[Planned], Record | None]:
            self._show()  # A second import may pass over most of a large file.
            due = self._plan.due_at(index, part, record.number)
            is_wanted = due or (part, record.number) in held
            return record.number, due, self._response(record) if is_wanted else None

        # The survey has reported any damage.
        for part, place, (number, due, response) in file.records(read, lambda *_: None, parts):
            for planned in due:
                if planned.rendered and response:
                    held[part, planned.rendered] = planned, _as_planned(planned, response)
                else:
                    yield planned, place, response and _as_planned(planned, response)
            if response and (part, number) in held:
                planned, served = held.pop((part, number))
                size = served.size or response.size
                yield planned, place, replace(served, rendered=response.body, size=size)
            if part == max(parts) and number >= parts[part]:
                return

    def _response(self, record: WarcRecord) -> Record | None:
        entry = read_entry(record)
        response = Record(url="", date=0, status=entry.status, headers=entry.headers, body=b"")
        response.is_accepted = entry.is_accepted
        is_chunked = "chunked" in entry.header("transfer-encoding").lower()
        if entry.status >= 300 or entry.size > self._largest:
            start = record.read(START_BYTES)
            response.body = without_chunks(start, is_start=True) or b"" if is_chunked else start
            response.size = entry.size if entry.size > self._largest else None
            return response
        body = record.read(entry.size)
        if (whole := without_chunks(body) if is_chunked else body) is None:
            return None
        response.body = whole
        return response

    def _send_due(self, index: int, file: WarcFile) -> None:
        if not (parts := self._plan.due_parts(index)):
            return
        for planned, place, record in self._due(index, file, parts):
            if record:
                self._add(file.identify(), planned.id, record)
            else:
                self._plan.close_record(planned.id)
                self._skip("cut", place, f"the record of {planned.url} holds only part of the page")

    # ------------------------------------------------------------ From the corpus

    def _send_orphan(self, revisit: Revisit, file: WarcFile) -> None:
        """A library's later crawls hold only what has changed, so try what was imported before."""
        session = self.session
        own, original = (one.address for one in session.lookup([revisit.url, revisit.original_url]))
        with suppress(Refused):  # The corpus has no such page.
            page = own and session.core.getCapture(session.name, own.key, False, session.wave).page
            if page and (page.captured_at or 0) >= int(revisit.date):
                fate = "unchanged" if page.captured_at == int(revisit.date) else "superseded"
                return self._note(revisit.id, 0, RecordResult(fate=fate))  # type: ignore[arg-type]
        for wave in reversed(session.core.listWaves(session.name)) if original else ():
            with suppress(Refused):
                assert original
                found = session.core.getCapture(session.name, original.key, True, wave.name)
                if found.document is None or not _is_original(
                    revisit, found.document, found.page.captured_at
                ):
                    continue
                stored = Document(sha256=b"", compressed=b"", size=0, headers=found.headers or "")
                record = Record(
                    url="", date=0, status=200, headers=headers_of(stored), body=found.document
                )
                planned = Planned(revisit.id, revisit.url, revisit.date, revisit.headers, None)
                break
        else:
            description = f"{revisit.url} is a revisit, and its original is in none of the files"
            return self._skip("no_original", revisit.place, description)
        self._add(file.identify(), revisit.id, _as_planned(planned, record))

    # ------------------------------------------------------------ To Core

    def _add(self, file: SourceFile, id: int, record: Record) -> None:
        if self._batch and self._batch.file is not file:
            self._flush()
        batch = self._batch = self._batch or _Batch(file)
        batch.ids.append(id)
        batch.records.append(record)
        batch.size += len(record.body) + len(record.rendered or b"")
        if len(batch.ids) == BATCH_RECORDS or batch.size >= BATCH_BYTES:
            self._flush()

    def _flush(self) -> None:
        if batch := self._batch:
            while len(self._sent) > 1:
                self._receive()
            session, self._batch = self.session, None
            send = partial(session.core.importRecords, session.name, session.wave, batch.file)
            self._sent.append((batch, self._sender.submit(send, batch.records, self._digests)))

    def _drain(self) -> None:
        self._flush()
        while self._sent:
            self._receive()

    def _receive(self) -> None:
        batch, future = self._sent[0]  # After Ctrl-C in this wait, `what_stays` must find it.
        for id, record, result in zip(batch.ids, batch.records, future.result(), strict=True):
            self._note(id, record.date, result)
        self._sent.popleft()
        self._steps = SURVEY_STEPS + (STEPS - SURVEY_STEPS) * self._done // self._total
        self._show()

    def _note(self, id: int, date: int, result: RecordResult) -> None:
        report, dropped = self.report, self._plan.close_record(id, result.captured_at)
        self._count("superseded", dropped)
        self._done += 1 + dropped
        match result.fate:
            case "read":
                report.pages += 1
                report.first_capture = min(report.first_capture or date, date)
                report.last_capture = max(report.last_capture or date, date)
            case "redirect":
                report.redirects += 1
            case "failed":
                outcome = str(result.outcome)
                report.failures[outcome] = report.failures.get(outcome, 0) + 1
            case "unchanged":
                report.unchanged += 1
            case reason:
                self._count(reason)


_NO_FILE = SourceFile(name="", size=0, sha256="")


def _as_planned(planned: Planned, response: Record) -> Record:
    """A revisit has its own address, date and headers, and the body of its original."""
    headers: Headers = response.headers
    if planned.headers:
        own = {n: values for n, values in planned.headers.items() if n not in FRAMING_HEADERS}
        of_body = {n: headers[n] for n in ("content-encoding", "content-type") if n in headers}
        headers = of_body | own
    return replace(
        response,
        url=planned.url,
        date=int(planned.date),
        headers={name: values for name, values in headers.items() if name != "transfer-encoding"},
    )


def _is_original(revisit: Revisit, body: bytes, captured_at: int | None) -> bool:
    """The digest is of the body as it was sent, so that of a gzipped one cannot be checked."""
    if revisit.original_date and int(revisit.original_date) == captured_at:
        return True
    algorithm, _, digest = revisit.digest.partition(":")
    return algorithm in ("sha1", "sha256") and hashlib.new(algorithm, body).hexdigest() == digest
