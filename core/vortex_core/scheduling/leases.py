"""Batches out with workers: handing them out, taking results in, and taking them back."""

import logging
import secrets
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from vortex_core.scheduling.crawls import Crawl
from vortex_core.scheduling.fetches import Notes, Reader, after_crash
from vortex_core.scheduling.scheduler import Scheduler
from vortex_idl import keys
from vortex_idl.core import WorkerInfo
from vortex_idl.crawl import OUTCOMES, Batch, BatchResult, Lease, LeaseRequest
from vortex_idl.jacomytree import PageResult, QueuedPage
from vortex_idl.rpc import Unreachable

log = logging.getLogger(__name__)

LONG_POLL = 1.0
SILENCE = 10.0
HOSTS_AT_ONCE = 200
# After this many crashes, a page shares its worker with no other such page.
SUSPECT = 2


@dataclass
class _Out:
    worker: str
    crawl: Crawl
    host: str
    pages: dict[int, QueuedPage]
    suspect: bool
    revoked: bool = False


@dataclass
class _Worker:
    heard_at: float
    calls: int = 0
    batches: dict[str, _Out] = field(default_factory=dict)


class Leases:
    """core.thrift says what the calls do. The scheduler's `changed` guards all state here."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._changed = scheduler.changed
        self._workers: dict[str, _Worker] = {}

    def workers(self) -> list[WorkerInfo]:
        with self._changed:
            return [
                WorkerInfo(name=name, batches=len(w.batches)) for name, w in self._workers.items()
            ]

    def revoke(self, corpus: str) -> None:
        """Their hosts stay busy until the workers have let go."""
        with self._changed:
            for worker in self._workers.values():
                for out in worker.batches.values():
                    out.revoked |= out.crawl.corpus == corpus
            self._changed.notify_all()

    # ------------------------------------------------------------ Handing out

    def lease(self, request: LeaseRequest) -> Lease:
        deadline = time.monotonic() + LONG_POLL
        with self._changed:
            worker = self._workers.setdefault(request.worker, _Worker(time.monotonic()))
            worker.calls += 1
            lost = [worker.batches.pop(id) for id in worker.batches.keys() - request.held]
            revoked = [id for id in request.held if id not in worker.batches]
        try:
            self._take_back(lost)
            with suppress(Unreachable):
                self._scheduler.adopt()
            batches: list[Batch] = []
            # Batches that it reports meanwhile make room for more.
            room = request.capacity + len(worker.batches)
            while not batches and (turns := self._await_turns(worker, room, deadline)):
                batches = self._fill(request.worker, worker, turns)
            with self._changed:
                revoked += [id for id, out in worker.batches.items() if out.revoked]
            return Lease(batches=batches, revoked=revoked)
        finally:
            with self._changed:
                worker.calls, worker.heard_at = worker.calls - 1, time.monotonic()

    def _await_turns(self, worker: _Worker, room: int, deadline: float) -> list[tuple[str, str]]:
        hosts = self._scheduler.hosts
        with self._changed:
            while (now := time.monotonic()) < deadline:
                if any(out.revoked for out in worker.batches.values()):
                    break
                # No more than its share of what is out, so that the first to ask leaves some.
                held = sum(len(other.batches) for other in self._workers.values())
                share = (
                    HOSTS_AT_ONCE
                    if len(self._workers) == 1
                    else 1 + held // len(self._workers) // 4
                )
                if turns := hosts.take(now, min(room - len(worker.batches), share)):
                    return turns
                self._changed.wait(min(deadline, hosts.next_wake()) - now)
        return []

    def _fill(self, name: str, worker: _Worker, turns: list[tuple[str, str]]) -> list[Batch]:
        scheduler, batches = self._scheduler, []
        for corpus in dict.fromkeys(corpus for corpus, _ in turns):
            queued: dict[str, list[QueuedPage]] = {host: [] for c, host in turns if c == corpus}
            if (crawl := scheduler.crawls.get(corpus)) and crawl.number:
                with scheduler.guarded(crawl):
                    for page in scheduler.tree.listQueued(corpus, list(queued), crawl.batch_size()):
                        queued[keys.host(page.key)].append(page)
            with self._changed:
                for host, pages in queued.items():
                    if crawl and crawl.number and pages and host not in crawl.down:
                        batches += self._hand_out(name, worker, crawl, host, pages)
                    else:
                        scheduler.hosts.release(host, 0.0)
        return batches

    def _hand_out(
        self, name: str, worker: _Worker, crawl: Crawl, host: str, pages: list[QueuedPage]
    ) -> list[Batch]:
        crashes = [Notes.of(page).crashes for page in pages]
        # A page that was there at a crash goes alone, to single out the cause.
        alone = next((index for index, count in enumerate(crashes) if count), len(pages))
        pages, suspect, now = pages[: alone or 1], crashes[0] >= SUSPECT, time.monotonic()
        out = _Out(name, crawl, host, {page.task.id: page for page in pages}, suspect)
        if suspect and any(other.suspect for other in worker.batches.values()):
            self._release(out, LONG_POLL / 4)
            return []
        worker.batches[id := secrets.token_hex(8)] = out
        tasks, robots = [page.task for page in pages], crawl.robots.get(host, now)
        return [Batch(id=id, host=host, tasks=tasks, settings=crawl.settings, robots=robots)]

    def _release(self, out: _Out, pause: float, since: float | None = None) -> None:
        self._scheduler.hosts.release(out.host, (since or time.monotonic()) + pause)
        self._scheduler.want(out.crawl, [out.host])

    # ------------------------------------------------------------ Taking in

    def report(self, results: list[BatchResult]) -> None:
        now, ended = time.monotonic(), []
        with self._changed:
            for result in results:
                for worker in self._workers.values():
                    if out := worker.batches.pop(result.batch, None):
                        result.fetches = [
                            fetch
                            for fetch in result.fetches
                            if fetch.task in out.pages and fetch.outcome in OUTCOMES
                        ]
                        out.crawl.robots.add(out.host, result.robots, now)
                        ended.append(
                            (out, result, out.crawl.pause_after(out.host, out.pages, result))
                        )
        # A host stays busy until its pages are stored, so a store that lags slows the crawl.
        try:
            for crawl in {id(out.crawl): out.crawl for out, _, _ in ended}.values():
                own = [(out, result) for out, result, _ in ended if out.crawl is crawl]
                self._scheduler.store(crawl, partial(_read, own))
        finally:
            with self._changed:
                for out, _, pause in ended:
                    self._release(out, pause, now)

    # ------------------------------------------------------------ Taking back

    def expire(self) -> None:
        lost: list[_Out] = []
        with self._changed:
            for name, worker in list(self._workers.items()):
                if not worker.calls and time.monotonic() - worker.heard_at > SILENCE:
                    lost += self._workers.pop(name).batches.values()
        self._take_back(lost)

    def _take_back(self, lost: list[_Out]) -> None:
        crashed = [out for out in lost if not out.revoked]
        for (corpus, name), count in Counter((o.crawl.corpus, o.worker) for o in crashed).items():
            log.warning("corpus %s: %s lost %d batches", corpus, name, count)
        for crawl in {id(out.crawl): out.crawl for out in crashed}.values():
            pages = [page for out in crashed if out.crawl is crawl for page in out.pages.values()]
            self._scheduler.store(crawl, partial(_blame, pages))
        with self._changed:
            for out in lost:
                self._release(out, out.crawl.limits.delay)


def _read(batches: list[tuple[_Out, BatchResult]], reader: Reader) -> list[PageResult]:
    return [
        reader.read(out.pages[fetch.task], fetch)
        for out, result in batches
        for fetch in result.fetches
    ]


def _blame(pages: list[QueuedPage], _: Reader) -> list[PageResult]:
    return [after_crash(page) for page in pages]
