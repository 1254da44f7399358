"""Reads documents, in the worker or in a child process.

A worker has one thread for hundreds of hosts, so a slow parse delays them all, and a crash in a
library loses all their batches. A child process can be limited in time and memory, and its death
costs one document. So PDFs and very large pages go there, and so do pages whose main text takes an
extractor. The rest are read in place, which is faster.

A child sends a page's links and text before it extracts from the same tree. If it is the extraction
that hangs or kills it, only the main text is lost.
"""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import partial
from typing import IO

from vortex_crawler.fault import Fault
from vortex_crawler.reading import documents
from vortex_crawler.reading.content_types import kind_of
from vortex_crawler.reading.derivation import NeedsDeadline
from vortex_crawler.reading.documents import Document
from vortex_crawler.reading.rounds import Rounds
from vortex_crawler.result_budget import ResultBudget
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.model import Outcome
from vortex_idl.processes.reading import (
    CRASHED,
    MAX_DEATHS,
    PIPE_ERRORS,
    ReadingProcess,
    ask,
    receive,
)

log = logging.getLogger(__name__)

# A tree can take forty times the room of its source, and its parse holds up every other host.
LARGE_BYTES = 1_500_000
PROCESSES = 2
READ_TIMEOUT = 30.0
EXTRACTION_TIMEOUT = 10.0
IDLE_TIMEOUT = 20.0
# A further process costs memory and time to start. It is used once a document has waited this long.
PATIENCE = 2.0
# A page of this size may well be too short to need an extractor, and is quick to read twice if not.
SMALL_BYTES = 4000
# libxml2 takes quadratic time over the attributes of one tag. A page of this size or more is
# searched for a tag with thousands, and goes to a child process if it has one.
CROWDED_TAG_BYTES = 100_000
_CROWDED_TAG = re.compile(rb"<[a-zA-Z](?:[^<>\s]*+\s++){2000}").search

# A child's answer, and whether it is its last for this document.
_Reply = tuple[Fetch | tuple[Outcome, str], bool]


class _Died(Fault):
    pass


class Reader:
    def __init__(self, budget: ResultBudget) -> None:
        self.timeout = READ_TIMEOUT
        self.extraction_timeout = EXTRACTION_TIMEOUT
        self._budget = budget
        self._rounds = Rounds(budget)
        self._children = [_Child()]
        # Last in, first out: a second process runs only when the first is busy.
        self._free: asyncio.LifoQueue[_Child] = asyncio.LifoQueue()
        self._free.put_nowait(self._children[0])

    async def read(self, document: Document, body: IO[bytes]) -> Fetch:
        if fetch := await self._rounds.run(partial(_read_in_worker, document, body)):
            return fetch
        impatience = asyncio.get_running_loop().call_later(PATIENCE, self._add_child)
        try:
            child = await self._free.get()
        finally:
            impatience.cancel()
        try:
            await self._budget.wait_for_room()
            body.seek(0)
            return await child.read(document, body.read(), self.timeout, self.extraction_timeout)
        finally:
            self._free.put_nowait(child)

    def _add_child(self) -> None:
        if len(self._children) < PROCESSES:
            self._children.append(_Child())
            self._free.put_nowait(self._children[-1])

    def close(self) -> None:
        self._rounds.close()
        for child in self._children:
            child.stop()


def _has_crowded_tag(data: bytes) -> bool:
    # Such a tag is over 4,000 bytes long, so it covers a whole stretch of 2,000 in which no other
    # tag begins. Few pages have one, and looking for it is far quicker than the search.
    stretches = range(0, len(data) - 2000, 2000)
    is_possible = any(data.find(b"<", start, start + 2000) < 0 for start in stretches)
    return is_possible and bool(_CROWDED_TAG(data))


def _read_in_worker(document: Document, body: IO[bytes]) -> Fetch | None:
    """Read a document here, or return None if it needs a child process."""
    most = SMALL_BYTES if document.main_text and document.keep_text else LARGE_BYTES
    raw = body.read(most + 1)
    if len(raw) > most:
        return None
    data = documents.decompress(document, raw)
    if len(data) > most or kind_of(document.content_type, data) == "pdf":
        return None
    if len(data) > CROWDED_TAG_BYTES and _has_crowded_tag(data):
        return None
    try:
        return documents.read(document, data, may_hang=False)
    except NeedsDeadline:
        return None


class _Child:
    """A reading process, started on demand and stopped when idle or in trouble."""

    def __init__(self) -> None:
        self._process = ReadingProcess("vortex_crawler.reading.child")
        self._idle: asyncio.TimerHandle | None = None

    async def read(
        self, document: Document, raw: bytes, timeout: float, extraction_timeout: float
    ) -> Fetch:
        if self._idle:
            self._idle.cancel()
        request = (document, raw, timeout + extraction_timeout)
        answer: Fetch | tuple[Outcome, str] | None = None
        for deaths in range(1, MAX_DEATHS + 1):
            process = self._process.start()
            try:
                answer, is_final = await self._reply(partial(ask, process, request), timeout)
                if not is_final:
                    final, _ = await self._reply(partial(receive, process), extraction_timeout)
                    answer = final if isinstance(final, Fetch) else answer
            except Fault as fault:
                if isinstance(fault, _Died) and deaths < MAX_DEATHS:
                    continue
                if not answer:
                    raise
                log.warning("the main text of a page could not be extracted: %s", fault.detail)
            break
        self._idle = asyncio.get_running_loop().call_later(IDLE_TIMEOUT, self.stop)
        if isinstance(answer, Fetch):
            return answer
        assert answer
        raise Fault(*answer)

    async def _reply(self, wait: Callable[[], _Reply], timeout: float) -> _Reply:
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.to_thread(wait)
        except BaseException as error:
            self.stop()
            if isinstance(error, TimeoutError):
                raise Fault("unreadable", f"reading took more than {timeout:g} s") from error
            if isinstance(error, PIPE_ERRORS):
                raise _Died("unreadable", CRASHED) from error
            raise

    def stop(self) -> None:
        self._process.stop()
