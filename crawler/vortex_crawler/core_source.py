"""Batches from the Core of a data folder, over Thrift."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from vortex_idl.clients import core_client
from vortex_idl.crawl import BatchResult, Lease, LeaseRequest
from vortex_idl.folder import DataFolder

# Core answers within a second, and gives a silent worker's batches away after ten.
LEASE_TIMEOUT = 30.0


class CoreSource:
    def __init__(self, folder: DataFolder, name: str) -> None:
        self._name = name
        self._leases = core_client(lambda: folder.locate("core"), LEASE_TIMEOUT)
        self._reports = core_client(lambda: folder.locate("core"))
        self._threads = ThreadPoolExecutor(2, "core")

    async def lease(self, capacity: int, held: list[str]) -> Lease:
        request = LeaseRequest(worker=self._name, capacity=capacity, held=held)
        return await asyncio.wrap_future(self._threads.submit(self._leases.lease, request))

    async def report(self, results: list[BatchResult]) -> None:
        await asyncio.wrap_future(self._threads.submit(self._reports.report, results))
