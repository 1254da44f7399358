"""Keeps each corpus's crawl moving: stores what was fetched, and takes visits a level further.

A visit is one entity's part in an iteration. It is idle when it is unfinished and has no page
waiting: its next level must then be chosen, or its verdict given. JacomyTree names the idle visits
and the hosts with waiting pages each time that it stores something. The scheduler's thread advances
the former, and asks for turns on the latter.

It also asks JacomyTree for the whole backlog now and then while a crawl runs. That is how it
recovers from any failure, its own restart included.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial

from vortex_core.curation import Curation
from vortex_core.scheduling import breadth_first
from vortex_core.scheduling.archive_hosts import ArchiveHost
from vortex_core.scheduling.crawls import Crawl
from vortex_core.scheduling.fetches import ResultBuilder
from vortex_core.scheduling.network_check import NetworkCheck
from vortex_core.scheduling.peek_runs import PeekRun
from vortex_core.scheduling.politeness import HostQueue
from vortex_core.table import TableBuilder
from vortex_idl.domain import archives
from vortex_idl.domain.corpus_names import slug
from vortex_idl.domain.network_faults import awaits_network
from vortex_idl.generated.core import CrawlRequest
from vortex_idl.generated.crawl import Fetch, IterationState
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.jacomytree import Backlog, JacomyTree, PageResult
from vortex_idl.generated.model import EntityRef
from vortex_idl.rpc.transport import Unreachable
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)

# The least time between two requests for a running crawl's whole backlog. They are needed because
# an edit, such as setting an entity OUT, changes the queue without Core's knowledge.
POLL = 1.0
PEEK_POLL = 3.0
# With no crawl running, the thread sleeps this long unless a user's call wakes it.
IDLE_SLEEP = 10.0
VISITS_AT_ONCE = 200
SKIPPED_AT_ONCE = 1000


class Scheduler:
    """`changed` guards `hosts` and `crawls`. It is never held during a call to JacomyTree."""

    def __init__(self, tree: JacomyTree, curation: Curation) -> None:
        self.tree = tree
        self.changed = threading.Condition()
        self.hosts = HostQueue()
        # By lane. A corpus may have two: its crawl, and its `PeekRun`.
        self.crawls: dict[str, Crawl] = {}
        self.archives: dict[str, ArchiveHost] = {}
        # When its thread must wake, even if no crawl is running.
        self.alarm = math.inf
        self._curation = curation
        self._wake_up = threading.Event()
        self._has_resumed = False

    # ------------------------------------------------------------ Users' calls

    def start(self, corpus: str, request: CrawlRequest) -> bool:
        latest = self.tree.listIterations(corpus)[-1:]
        was_left_running = slug(corpus) not in self.crawls and any(
            one.state == "running" for one in latest
        )
        started = self.tree.openIteration(corpus, request)
        at = self._after_delay(corpus) if was_left_running else 0.0
        self._reload(corpus, at, after_outage=any(map(awaits_network, latest)))
        return started

    def set_state(self, corpus: str, state: IterationState, message: str = "") -> None:
        after_outage = state == "running" and self._awaits_network(corpus)
        self.tree.setIterationState(corpus, state, message)
        self._reload(corpus, after_outage=after_outage)

    def set_outage(self, corpus: str, message: str) -> None:
        self.tree.setOutage(corpus, message)
        self._reload(corpus)

    def _awaits_network(self, corpus: str) -> bool:
        return any(map(awaits_network, self.tree.listIterations(corpus)[-1:]))

    def wake(self) -> None:
        self._wake_up.set()

    def _reload(self, corpus: str, at: float = 0.0, after_outage: bool = False) -> None:
        """Lease nothing more until JacomyTree has said how things now stand."""
        with self.changed:
            # By slug, so that a corpus is one crawl under its name and under its slug.
            crawl = self.crawls.setdefault(slug(corpus), Crawl(slug(corpus)))
            crawl.number, crawl.poll_at, crawl.generation = 0, at, crawl.generation + 1
            crawl.archive_rests, crawl.archive_failure = 0, ""
            if after_outage or crawl.awaits_network:
                crawl.network, crawl.awaits_network = NetworkCheck(after_outage), ""
            self.changed.notify_all()
        self._wake_up.set()

    def resume_running_crawls(self) -> None:
        """Take up the crawls that an earlier Core left running.

        Only a worker's call leads here, so a Core that was started for an export resumes nothing.
        """
        if self._has_resumed:
            return
        is_upgrading = False
        for info in self.tree.listCorpora():
            if not info.crawling or slug(info.name) in self.crawls:
                continue
            # To open an older corpus can take a minute, for which other crawls must not wait.
            if self.tree.upgradeCorpus(info.name).upgrade:
                is_upgrading = True
            else:
                self._reload(info.name, self._after_delay(info.name))
        self._has_resumed = not is_upgrading

    def _after_delay(self, corpus: str) -> float:
        """When an earlier Core's crawl may go on. Any host may have been asked a moment ago."""
        return time.monotonic() + (self.tree.listIterations(corpus)[-1].settings.delay or 0)

    def is_idle(self) -> bool:
        """No crawl is running, and only a user's call can start one. A paused crawl is dropped."""
        return self._has_resumed and not self.crawls

    # ------------------------------------------------------------ Results

    def store(self, crawl: Crawl, read: Callable[[ResultBuilder], list[PageResult]]) -> bool:
        """Store the results that `read` builds, under rules that stay fixed. False if it failed."""
        with self.handling_errors(crawl), self._curation.reading(crawl.corpus) as book:
            builder = ResultBuilder(
                book, crawl.full_settings.max_pages, partial(self._owner, crawl)
            )
            results = read(builder)
            if isinstance(crawl, PeekRun):
                backlog = Backlog(hosts=self.tree.storePeeks(crawl.corpus, results))
            else:
                table = builder.table.table()
                backlog = self.tree.storeResults(crawl.corpus, table, results, book.shorteners)
            self._record_backlog(crawl, backlog)
            return True
        return False

    def _owner(self, crawl: Crawl, key: str) -> EntityRef | None:
        return self.tree.lookupWebEntities(crawl.corpus, [key], "")[0].entity

    @contextmanager
    def handling_errors(self, crawl: Crawl) -> Iterator[None]:
        """Keep an error from ending the thread. The work is still in the queue, so none is lost.

        If JacomyTree cannot be reached, the backlog is asked for again soon. Any other error pauses
        the crawl, with its cause.
        """
        try:
            yield
        except Unreachable:
            with self.changed:
                crawl.poll_at = time.monotonic() + POLL / 4
        except Exception as error:
            if isinstance(crawl, PeekRun):
                log.exception("corpus %s: the reading of home pages has stopped", crawl.corpus)
                crawl.number, crawl.error = 0, error
                return
            log.exception("corpus %s: the crawl is paused", crawl.corpus)
            cause = error.message if isinstance(error, VortexError) else f"{error!r}."
            with suppress(VortexError):
                self.set_state(crawl.corpus, "paused", f"The crawl is paused. {cause}")

    def _record_backlog(self, crawl: Crawl, backlog: Backlog) -> None:
        with self.changed:
            crawl.idle_visits.update(backlog.idle)
            self.request_turns(crawl, backlog.hosts)
        if backlog.idle:
            self._wake_up.set()

    def request_turns(self, crawl: Crawl, hosts: list[str]) -> None:
        """Ask for a turn on each host, or skip it if it is down. Call it with `changed` held."""
        if crawl.archive:
            crawl.waiting_sites.update(dict.fromkeys(hosts))
            hosts = [archives.host_of(crawl.archive.address)] if crawl.waiting_sites else []
        if down := crawl.down_hosts.intersection(hosts):
            crawl.to_skip |= down
            self._wake_up.set()
        doubted = crawl.network.doubts
        free = (host for host in hosts if host not in down and host not in doubted)
        self.hosts.request_turns(crawl.lane, free)
        self.changed.notify_all()

    # ------------------------------------------------------------ The scheduler's own thread

    def run(self, stopping: threading.Event, each_turn: Callable[[], None]) -> None:
        while not stopping.is_set():
            longest = POLL / 4 if self.crawls else IDLE_SLEEP
            self._wake_up.wait(min(longest, self.alarm - time.monotonic()))
            self._wake_up.clear()
            each_turn()
            self.tend()

    def tend(self) -> None:
        """Do all that is due for each running crawl."""
        for crawl in list(self.crawls.values()):
            with self.handling_errors(crawl):
                self._tend(crawl)

    def _tend(self, crawl: Crawl) -> None:
        if crawl.archive_failure:
            self._stop_for_archive(crawl)
        hosts: list[str] = []
        if time.monotonic() >= crawl.poll_at:
            hosts = self._poll_peeks(crawl) if isinstance(crawl, PeekRun) else self._poll(crawl)
        hosts += self._advance_idle(crawl)
        with self.changed:
            self.request_turns(crawl, hosts)
            skipped, crawl.to_skip = sorted(crawl.to_skip), set()
        while skipped and crawl.number and self._skip(crawl, skipped):
            pass

    def _stop_for_archive(self, crawl: Crawl) -> None:
        log.warning("corpus %s: %s", crawl.corpus, cause := crawl.archive_failure)
        if isinstance(crawl, PeekRun):
            crawl.number, crawl.error = 0, Unavailable(cause)
        else:
            with suppress(Refused):  # A user has cancelled it just now.
                self.set_state(crawl.corpus, "paused", f"The crawl is paused. {cause}")
        crawl.archive_rests, crawl.archive_failure = 0, ""

    def _poll(self, crawl: Crawl) -> list[str]:
        """Bring a crawl up to date with JacomyTree. Return the hosts that have pages waiting."""
        generation, began = crawl.generation, time.monotonic()
        backlog = self.tree.getBacklog(crawl.corpus)
        with self.changed:
            if crawl.generation != generation:
                # A user started or stopped the crawl meanwhile, so this answer is out of date.
                return []
            if not backlog.iteration:
                crawl.number = 0
                del self.crawls[crawl.corpus]
                return []
            if crawl.number != backlog.iteration.number:
                log.info("corpus %s: iteration %d runs", crawl.corpus, backlog.iteration.number)
                crawl.forget_failures()
            crawl.number, crawl.settings = backlog.iteration.number, backlog.iteration.settings
            if backlog.iteration.archive != crawl.archive:
                # The doubts of another wave's crawl must not lead to pings in this one.
                crawl.archive, crawl.network = backlog.iteration.archive, NetworkCheck()
            crawl.idle_visits = set(backlog.idle) | crawl.idle_visits
            now = time.monotonic()
            # A large backlog is slow to list. Listing it takes about a twentieth of the time.
            crawl.poll_at = now + max(POLL, 20 * min(now - began, 1))
        return backlog.hosts

    def _poll_peeks(self, run: PeekRun) -> list[str]:
        generation = run.generation
        backlog = None if run.error else self.tree.getPeekBacklog(run.corpus)
        with self.changed:
            run.poll_at = time.monotonic() + PEEK_POLL
            if backlog and backlog.hosts:
                run.number, run.settings, run.archive = 1, backlog.settings, backlog.archive
                return backlog.hosts
            if run.generation == generation:
                run.number = 0
                del self.crawls[run.lane]
        return []

    def _advance_idle(self, crawl: Crawl) -> list[str]:
        """Advance the visits that are idle now. Return the hosts of the pages admitted.

        They get no turn until all are done, so start pages are all chosen before any is fetched:
        a fetch changes who is most cited. Visits that results leave idle meanwhile wait for the
        next round. A busy crawl always has some, and would keep the thread from all other work.
        """
        with self.changed:
            idle, crawl.idle_visits = crawl.idle_visits, set()
        hosts: list[str] = []
        while crawl.number and idle:
            at_once = len(idle) if crawl.full_settings.scope == "web" else VISITS_AT_ONCE
            backlog = self._advance(crawl, [idle.pop() for _ in range(min(at_once, len(idle)))])
            idle.update(backlog.idle)
            hosts += backlog.hosts
        return hosts

    def _advance(self, crawl: Crawl, entities: list[int]) -> Backlog:
        """Take some idle visits one level further."""
        corpus, year = crawl.corpus, date.today().year
        with self._curation.reading(corpus) as book:
            table, advances = TableBuilder(book), []
            for frontier in self.tree.getFrontiers(corpus, entities, book.shorteners, True):
                if frontier.visits[0].level < 0:
                    breadth_first.complete_starts(frontier, book, table, frontier.sitemaps)
                advances.append(breadth_first.advance(frontier, year))
            if not advances:
                return Backlog()
            backlog = self.tree.advanceVisits(corpus, table.table(), advances, book.shorteners)
        if backlog.done:
            with self.changed:
                crawl.poll_at = 0.0
            self._wake_up.set()
        return backlog

    def _skip(self, crawl: Crawl, hosts: list[str]) -> bool:
        """Mark some waiting pages of these hosts `host_down`. False once there are none left."""
        pages = crawl.list_queued(self.tree, hosts, SKIPPED_AT_ONCE)
        results = [
            PageResult(fetch=Fetch(task=page.task.id, outcome="host_down")) for page in pages
        ]
        if results:
            self.store(crawl, lambda _: results)
        return bool(results)
