"""A process that reads records for Core, just as a worker reads the replies that it fetches.

It makes no request. Core writes a pickled `Record` and `Settings` to its standard input, and gets
a pickled `Fetch` back. All three are types of the IDL.
"""

import asyncio
import faulthandler
import io
from contextlib import closing

from vortex_crawler.archive.addresses import ArchiveAddresses
from vortex_crawler.fault import Fault, too_large
from vortex_crawler.fetcher import Reply, Target
from vortex_crawler.reading.content_types import check_type, sniff
from vortex_crawler.reading.reader import Reader
from vortex_crawler.rendering import snapshots
from vortex_crawler.rendering.need import has_gained
from vortex_crawler.replies import interpret
from vortex_crawler.result_budget import ResultBudget
from vortex_idl.domain.documents import ARCHIVE_HEADER
from vortex_idl.domain.settings import full
from vortex_idl.generated.crawl import Archive, Fetch, Task
from vortex_idl.generated.model import Settings
from vortex_idl.generated.records import Record
from vortex_idl.generated.settings import FullSettings
from vortex_idl.processes.reading import Send, serve

# A read that takes this many seconds ends the process, and Core sets that record aside.
STUCK_AFTER = 150.0
# Longer than a worker's, since no site is kept waiting.
EXTRACTION_TIMEOUT = 30.0


async def read(record: Record, settings: FullSettings, reader: Reader) -> Fetch:
    try:
        url = Target.parse(record.url).url
        headers = {name: tuple(values) for name, values in record.headers.items()}
        reply = Reply(url, io.BytesIO(record.body), record.status, headers)
        if 200 <= reply.status < 300:
            _check_type_and_size(reply, record, settings.max_bytes)
        fetch = await interpret(Task(id=0, url=url), reply, settings, reader, record.date)
        if record.rendered and fetch.outcome == "ok":
            html, served = record.rendered, fetch
            fetch = await snapshots.read(html, record.url, reply, settings, reader, record.date)
            fetch.via, fetch.rendered, fetch.document = "browser", fetch.document, served.document
            fetch.http_status = served.http_status
            fetch.needs_javascript &= not has_gained(served, fetch)
        if address := reply.header(ARCHIVE_HEADER):
            archive = Archive(date="", address=address, window=0)
            ArchiveAddresses(archive).restore_links(fetch, url, url)
        if record.is_accepted:
            fetch.clues = None
        return fetch
    except Fault as fault:
        return fault.fetch(0)
    except BaseException as error:  # A panic in a library's Rust code is no Exception.
        return Fault("unreadable", repr(error)).fetch(0)


def _check_type_and_size(reply: Reply, record: Record, max_bytes: int) -> None:
    """What a fetcher checks while a body arrives."""
    content_type, size = reply.header("content-type"), record.size or len(record.body)
    check_type(content_type)
    if record.size or size > max_bytes:
        limit = sniff(content_type, reply.codings, record.body[:65_536], max_bytes)
        if record.size or size > limit:
            raise too_large(limit, size)


def main() -> None:
    reader, runner = Reader(ResultBudget()), asyncio.Runner()
    reader.extraction_timeout = EXTRACTION_TIMEOUT

    def handle(request: tuple[Record, Settings], send: Send) -> None:
        record, settings = request
        faulthandler.dump_traceback_later(STUCK_AFTER, exit=True)
        send(runner.run(read(record, full(settings), reader)))
        faulthandler.cancel_dump_traceback_later()

    with runner, closing(reader):
        serve(handle)


if __name__ == "__main__":
    main()
