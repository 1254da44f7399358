"""The crawler's reading processes, which Core starts when it has records for them.

Core never imports the crawler. It runs `vortex_crawler.record_reader`, and the two exchange types
of the IDL through pipes. A page that crashes or wedges a reader so costs that page alone.
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import LifoQueue

from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.errors import Unavailable
from vortex_idl.generated.model import Settings
from vortex_idl.generated.records import Record
from vortex_idl.processes.reading import CRASHED, MAX_DEATHS, PIPE_ERRORS, ReadingProcess, ask

PROCESSES = min(4, os.cpu_count() or 1)
IDLE_SECONDS = 10.0
# Any reader that works can answer this.
_TRIAL = Record(url="http://example.org/", date=1, status=404, body=b"")


def _read(process: ReadingProcess, record: Record, settings: Settings) -> Fetch:
    for _ in range(MAX_DEATHS):
        if fetch := _try(process, record, settings):
            return fetch
    if not _try(process, _TRIAL, settings):
        raise Unavailable("The process that reads pages cannot start. See logs/core.stderr.")
    return Fetch(task=0, outcome="unreadable", detail=CRASHED)


def _try(process: ReadingProcess, record: Record, settings: Settings) -> Fetch | None:
    try:
        fetch: Fetch = ask(process.start(), (record, settings))
    except PIPE_ERRORS:
        process.stop()
        return None
    return fetch


class Readers:
    """Many threads may use it at once. Its processes stop when they have been idle for a while."""

    def __init__(self) -> None:
        self._processes = [ReadingProcess("vortex_crawler.record_reader") for _ in range(PROCESSES)]
        # Last in, first out: another process starts only when the others are busy.
        self._free: LifoQueue[ReadingProcess] = LifoQueue()
        for process in self._processes:
            self._free.put(process)
        self._threads = ThreadPoolExecutor(PROCESSES, "reader")
        self._mutex = threading.Lock()
        self._callers = 0
        self._idle: threading.Timer | None = None

    def read(self, records: list[Record], settings: Settings) -> list[Fetch]:
        with self._mutex:
            self._callers += 1
        try:
            return list(self._threads.map(lambda one: self._read_one(one, settings), records))
        finally:
            with self._mutex:
                self._callers -= 1
                if self._idle:
                    self._idle.cancel()
                self._idle = threading.Timer(IDLE_SECONDS, self.stop)
                self._idle.daemon = True
                self._idle.start()

    def _read_one(self, record: Record, settings: Settings) -> Fetch:
        process = self._free.get()
        try:
            return _read(process, record, settings)
        finally:
            self._free.put(process)

    def stop(self) -> None:
        """Stop the processes, unless they are at work."""
        with self._mutex:
            for process in () if self._callers else self._processes:
                process.stop()
