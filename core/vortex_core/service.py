"""The Core service: curation and crawling. The calls that it lacks go on to JacomyTree."""

import threading
from dataclasses import replace

from vortex_core.cluster.optional_broker import OptionalBroker
from vortex_core.curation import Curation
from vortex_core.erasure import Eraser
from vortex_core.records.calls import RecordCalls
from vortex_core.scheduling.leases import Leases
from vortex_core.scheduling.outages import Outages
from vortex_core.scheduling.peeking import Peeking
from vortex_core.scheduling.scheduler import Scheduler
from vortex_idl.generated.cluster import Activity
from vortex_idl.generated.core import CrawlRequest, WorkerInfo
from vortex_idl.generated.crawl import CrawlPreview
from vortex_idl.generated.jacomytree import JacomyTree
from vortex_idl.generated.work import Work
from vortex_idl.processes.folder import DataFolder
from vortex_idl.rpc import work


class Service(Curation):
    def __init__(self, tree: JacomyTree, folder: DataFolder) -> None:
        super().__init__(tree)
        self.calls = work.Calls()
        self._scheduler = Scheduler(tree, self)
        self.leases = Leases(self._scheduler)
        self.lease = self.leases.lease
        self.report = self.leases.report
        self._outages = Outages(self._scheduler, self.leases, lambda: folder.is_running("site"))
        peeking = Peeking(self._scheduler, self)
        self.startPeeks, self.getPeekProgress = peeking.start, peeking.progress
        self._broker = OptionalBroker(folder, self.leases)
        self.useBroker = self._broker.use
        self.erase = Eraser(tree, folder, self, self.leases, self._broker).erase
        self._records = RecordCalls(tree, self)
        self.importRecords = self._records.import_records
        self.rereadDocuments = self._records.reread

    def run(self, stopping: threading.Event) -> None:
        self._scheduler.run(stopping, self._each_turn)

    def _each_turn(self) -> None:
        self.leases.expire()
        self._outages.tend()

    def watchWork(self, corpus: str, ticket: int, decision: bool = False) -> Work:
        own = self.calls.find(ticket)
        here = self.calls.watch(corpus, ticket)
        has_stage = bool(own and own.stage[0])
        # One that has given way is no decision, or two long steps would stop each other in turn.
        decision = decision and not (has_stage or (own and own.has_given_way))
        there = self._tree.watchWork(corpus, ticket, decision)
        # A stage of Core's says more than the short reads that it makes, and less than a wait.
        if there.waiting or there.stage or (there.title and not has_stage):
            return there
        return replace(here, cancellable=there.cancellable)

    def cancelWork(self, ticket: int) -> bool:
        # Only JacomyTree makes changes that last, so it alone can tell whether it is too late.
        return self._tree.cancelWork(ticket) and self.calls.cancel(ticket)

    def listWorkers(self) -> list[WorkerInfo]:
        return sorted(self.leases.workers() + self._broker.workers(), key=lambda one: one.name)

    def getActivity(self) -> Activity:
        return replace(self.leases.activity(), broker=self._broker.state())

    def startCrawl(self, corpus: str, request: CrawlRequest) -> bool:
        return self._scheduler.start(corpus, request)

    def previewCrawl(self, corpus: str, request: CrawlRequest) -> CrawlPreview:
        return self._tree.previewIteration(corpus, request)

    def pauseCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "paused")
        self.leases.revoke(corpus)

    def resumeCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "running")

    def cancelCrawl(self, corpus: str) -> None:
        self._scheduler.set_state(corpus, "cancelled")
        self.leases.revoke(corpus)
