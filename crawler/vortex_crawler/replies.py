"""What an HTTP reply means for its task."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses
from urllib.parse import quote_from_bytes

from vortex_crawler.fault import Fault
from vortex_crawler.fetcher import Reply
from vortex_crawler.reading import documents
from vortex_crawler.reading.clues import header_lines
from vortex_crawler.reading.compression import unpack
from vortex_crawler.reading.content_types import kind_of
from vortex_crawler.reading.documents import Document
from vortex_crawler.reading.links import MAX_URL, resolve
from vortex_crawler.reading.reader import Reader
from vortex_idl.domain.documents import is_kept, without_credentials
from vortex_idl.generated.crawl import Clues, Fetch, Task
from vortex_idl.generated.settings import FullSettings

REDIRECTS = {300, 301, 302, 303, 307, 308}
# From 520, they are Cloudflare's words for an origin that is down.
PASSING = {408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}
MAX_RETRY_AFTER = 86_400.0
MAX_VALIDATOR = 500
ERROR_BYTES = 64 * 1024
_ASCII = bytes(range(128))


async def interpret(
    task: Task, reply: Reply, settings: FullSettings, reader: Reader, captured_at: int | None = None
) -> Fetch:
    """`captured_at` is when the site gave the reply, unless that was just now."""
    if location := redirect_target(reply):
        # A short link may lead to `twitter.com/#!/oak`. Core knows where that names a page.
        location += "".join(_escaped(reply, "location").partition("#!")[1:])[:MAX_URL]
        fetch = Fetch(task=task.id, outcome="redirect", location=location)
    elif reply.status in REDIRECTS and (reply.status != 300 or reply.header("location")):
        detail = f"the target is {without_credentials(reply.header('location') or 'missing')}"
        raise Fault("bad_redirect", detail, status=reply.status, clues=_clues_of_error(reply))
    elif reply.status == 304 and (task.etag or task.last_modified):
        fetch = Fetch(task=task.id, outcome="ok", etag=task.etag, last_modified=task.last_modified)
    elif 200 <= reply.status < 300:
        document = document_of(reply, settings, captured_at)
        try:
            fetch = await reader.read(document, reply.body)
        except Fault as fault:
            fault.status, fault.clues = reply.status, Clues(headers=header_lines(reply.headers))
            raise
    else:
        raise error_of(reply)
    fetch.task, fetch.http_status = task.id, reply.status
    fetch.clues = fetch.clues or Clues()
    fetch.clues.headers = header_lines(reply.headers)
    if fetch.location:
        fetch.cookies = reply.cookies
    else:
        fetch.etag = _validator(reply.header("etag")) or fetch.etag
        fetch.last_modified = _validator(reply.header("last-modified")) or fetch.last_modified
    return fetch


def document_of(reply: Reply, settings: FullSettings, captured_at: int | None = None) -> Document:
    return Document(
        url=reply.url,
        content_type=reply.header("content-type"),
        codings=reply.codings,
        limit=settings.max_bytes,
        language=reply.header("content-language"),
        refresh=_escaped(reply, "refresh"),
        robots_tags=reply.all_headers("x-robots-tag"),
        link_headers=reply.all_headers("link"),
        keep_text=settings.store_text,
        main_text=settings.main_text,
        headers=head_of(reply),
        is_kept=partial(is_kept, settings),
        captured_at=captured_at,
    )


def head_of(reply: Reply) -> str:
    """The status and the headers, one to a line."""
    lines = [f"HTTP/1.1 {reply.status} {responses.get(reply.status, '')}".strip()]
    lines += [f"{name}: {value}" for name, values in reply.headers.items() for value in values]
    return "\n".join(lines)


def redirect_target(reply: Reply) -> str | None:
    if reply.status in REDIRECTS and "location" in reply.headers:
        return resolve(reply.url, _escaped(reply, "location"))
    return None


def error_of(reply: Reply) -> Fault:
    detail = f"{reply.status} {responses.get(reply.status, '')}".strip()
    passing = reply.status in PASSING
    wait = retry_after(reply.header("retry-after"), reply.header("date")) if passing else None
    return Fault("http_error", detail, passing, reply.status, wait, _clues_of_error(reply))


def _clues_of_error(reply: Reply) -> Clues:
    """The body of an error may be cut short, or missing."""
    found, content_type = None, reply.header("content-type")
    with suppress(Fault):
        data = unpack(reply.body.read(ERROR_BYTES), reply.codings, ERROR_BYTES, partial=True)
        if kind_of(content_type, data) == "html":
            found = documents.read(Document(reply.url, content_type), data[:ERROR_BYTES]).clues
    return replace(found or Clues(), headers=header_lines(reply.headers))


def retry_after(value: str, date: str = "") -> float | None:
    """Seconds to wait. A date is set against the server's own clock, where it gave one."""
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), MAX_RETRY_AFTER)
    if (moment := _timestamp(value)) is None:
        return None
    return min(max(0.0, moment - (_timestamp(date) or time.time())), MAX_RETRY_AFTER)


def _timestamp(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _escaped(reply: Reply, name: str) -> str:
    """Raw bytes in an address go back to the server as the same bytes, whatever their encoding."""
    return quote_from_bytes(reply.header(name).encode("latin-1"), _ASCII)


def _validator(value: str) -> str | None:
    fit = 0 < len(value) <= MAX_VALIDATOR and value.isascii() and value.isprintable()
    return value if fit else None
