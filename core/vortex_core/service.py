"""The Core service: curation and crawling. The calls that it lacks go on to JacomyTree."""

import threading

from vortex_core.curation import Curation
from vortex_core.scheduling.leases import Leases
from vortex_core.scheduling.scheduler import Scheduler
from vortex_idl.core import CrawlRequest
from vortex_idl.jacomytree import JacomyTree


class Service(Curation):
    def __init__(self, tree: JacomyTree) -> None:
        super().__init__(tree)
        self._scheduler = Scheduler(tree, self)
        self.leases = Leases(self._scheduler)
        self.lease = self.leases.lease
        self.report = self.leases.report
        self.listWorkers = self.leases.workers

    def run(self, stopping: threading.Event) -> None:
        self._scheduler.run(stopping, self.leases.expire)

    def startCrawl(self, corpus: str, request: CrawlRequest) -> bool:
        return self._scheduler.start(corpus, request)

    def pauseCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "paused")
        self.leases.revoke(corpus)

    def resumeCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "running")

    def cancelCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "cancelled")
        self.leases.revoke(corpus)
