"""A lock that many may share, or one may hold alone."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    """One who waits to be alone goes before new sharers, so that a crawl cannot starve an edit."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sharers: Counter[int] = Counter()
        self._claims = 0
        self._turn = threading.Lock()

    @contextmanager
    def shared(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # A thread that shares it already must not wait for one that waits for it.
            self._changed.wait_for(lambda: thread in self._sharers or not self._claims)
            self._sharers[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharers -= Counter([thread])
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._claims += 1
            self._changed.wait_for(lambda: not self._sharers)
        try:
            with self._turn:
                yield
        finally:
            with self._changed:
                self._claims -= 1
                self._changed.notify_all()
