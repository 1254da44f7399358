"""Runs a worker on Twisted's asyncio reactor."""

import asyncio
import faulthandler
import gc
import signal
import socket
import sys
import threading
from collections.abc import Callable

from twisted.internet import asyncioreactor
from twisted.logger import (
    FilteringLogObserver,
    LogLevel,
    LogLevelFilterPredicate,
    STDLibLogObserver,
    globalLogBeginner,
)

from vortex_crawler.batch import Crawler
from vortex_crawler.rendering.renderer import Renderer
from vortex_crawler.worker import Source, Worker
from vortex_idl.bulk import YOUNG_OBJECTS

STUCK_AFTER = 60.0


def run_worker(
    source: Source, capacity: int, stopping: threading.Event, ready: Callable[[], None]
) -> None:
    """Work until `stopping` is set. A process can call it once."""
    loop = asyncio.SelectorEventLoop()
    asyncio.set_event_loop(loop)
    asyncioreactor.install(loop)
    warnings = LogLevelFilterPredicate(LogLevel.warn)
    observer = FilteringLogObserver(STDLibLogObserver(), [warnings])
    globalLogBeginner.beginLoggingTo([observer], redirectStandardIO=False)

    # These import the reactor, so they have to follow its installation.
    from twisted.internet import reactor

    from vortex_crawler.fetching.client import HttpFetcher, user_agent
    from vortex_crawler.fetching.pool import Pool

    capacity = min(capacity, _sockets_allowed(2 * capacity) // 2)
    live = HttpFetcher(Pool(reactor, capacity, may_send=source.deadline.is_ahead))
    crawler = Crawler(live, renderer=Renderer(live, user_agent))
    worker = Worker(source, crawler, capacity)

    async def work() -> None:
        try:
            ready()
            await worker.run(until=asyncio.to_thread(stopping.wait))
        finally:
            stopping.set()
            crawler.close()

    def watch() -> None:
        # A worker that a page has wedged ends, to be restarted. Core then sets that page aside.
        faulthandler.dump_traceback_later(STUCK_AFTER, exit=True)
        loop.call_later(STUCK_AFTER / 10, watch)

    watch()
    _wake_on_signals(loop)
    gc.freeze()
    # A closed connection is garbage that only the collector can free, and by then it is among the
    # oldest objects. So although collections are rare, every fourth or so must reach those.
    gc.set_threshold(YOUNG_OBJECTS, 1, 1)
    task = loop.create_task(work())
    task.add_done_callback(lambda _: reactor.stop())
    reactor.run(installSignalHandlers=False)  # type: ignore[call-arg]
    task.result()


def _wake_on_signals(loop: asyncio.AbstractEventLoop) -> None:
    """Have a signal end the loop's sleep, so that an idle worker stops at once.

    Python runs a signal's handler only when the main thread is awake. A signal that arrives on
    another thread, or on Windows, does not wake it, but a byte on a socket does.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    loop.add_reader(receiver, receiver.recv, 4096)
    signal.set_wakeup_fd(sender.detach())


def _sockets_allowed(wanted: int) -> int:
    """Raise the limit on open files as far as needed, or allowed."""
    if sys.platform == "win32":
        return min(wanted, 480)  # select() takes 512 sockets.
    import resource

    # Each busy socket may have a file for its body.
    needed = 2 * wanted + 64
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < needed:
        soft = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return max(2, (soft - 64) // 2)
    return wanted
