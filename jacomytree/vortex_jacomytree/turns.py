"""Who goes first in a large corpus: a user's short calls, before a crawl and background work.

A screen makes up to twenty calls, one after another, with a millisecond or two between them. If a
crawl took the corpus's lock in each of those gaps, the screen would wait for twenty batches. And a
thread that computes PageRank takes a core, and Python's global lock, from whoever has the corpus's.

So both wait until the calls have stopped for a moment. No wait is long, or a script that never
stops calling would stop them for good. What a call sees is still decided by the lock alone.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from vortex_idl.rpc import work

# All of these are seconds. A shorter gap between two calls is taken to lie inside one screen.
GAP = 0.015
# A call that has run for longer, such as an export, is no longer waited for.
SHORT_CALL = 0.5
# The longest that a crawl waits before a transaction, or background work between two pieces.
PATIENCE = 0.15
# After so long a wait, background work goes on for this long, however small its pieces are.
LEAST_RUN = 0.015

_pause: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def pause() -> None:
    """Call it between two pieces of long work, without the lock. Only background work waits."""
    if wait := _pause.get():
        wait()


def pause_or_stop() -> None:
    """The same, for work that a user's call may also do, and that it may cancel."""
    pause()
    work.stop_if_asked()


class Turns:
    """Those of one corpus. In a small one, where all work is short, nobody waits."""

    def __init__(self, lock: threading.RLock, is_large: Callable[[], bool]) -> None:
        self._lock = lock
        self._is_large = is_large
        # When each user's call that is being answered began, by thread.
        self._began: dict[int, float] = {}
        self._last_ended = -GAP

    @contextmanager
    def answering(self) -> Iterator[None]:
        """A block for each call. Only a user's call has a ticket."""
        if not work.current().ticket:
            yield
            return
        self._began[thread := threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            self._last_ended = time.monotonic()
            del self._began[thread]

    def _has_users(self) -> bool:
        now, began = time.monotonic(), self._began.copy().values()
        return now < self._last_ended + GAP or any(now < one + SHORT_CALL for one in began)

    def let_users_go_first(self) -> None:
        """Call it without the lock."""
        deadline = time.monotonic() + PATIENCE
        while self._is_large() and self._has_users() and time.monotonic() < deadline:
            time.sleep(GAP / 3)

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """In this block, `pause` waits for users' calls, and then for whoever has the lock."""
        runs_until = 0.0

        def wait() -> None:
            nonlocal runs_until
            if self._is_large() and time.monotonic() >= runs_until:
                began = time.monotonic()
                self.let_users_go_first()
                if self._lock.acquire(timeout=PATIENCE):
                    self._lock.release()
                if time.monotonic() - began >= PATIENCE:
                    runs_until = time.monotonic() + LEAST_RUN

        token = _pause.set(wait)
        try:
            yield
        finally:
            _pause.reset(token)
