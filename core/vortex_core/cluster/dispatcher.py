"""Publishes batches to the broker, answers its workers, and takes back what either has lost.

Several loops run side by side. One leases batches and publishes them, as far as the workers have
room. One keeps the connection open, and with it the collectors, the answers to roll calls, and an
audit that compares the ledger with what the broker really holds. The last hands the batches that
the ledger has given up back to the scheduler. Nothing on the broker is needed to resume a crawl:
the queue in the corpus is the truth.
"""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nats.aio.msg import Msg
from nats.errors import NoRespondersError

from vortex_core.cluster import streams
from vortex_core.cluster.collector import Collector
from vortex_core.cluster.ledger import GRANT_SHARE, Ledger
from vortex_core.scheduling.leases import Leases
from vortex_idl.broker import names
from vortex_idl.broker.connection import LONG_POLL, BrokerConnection, header
from vortex_idl.broker.envelope import Malformed, pack
from vortex_idl.generated.cluster import BrokerAccess, BrokerState, RollCall
from vortex_idl.generated.core import WorkerInfo
from vortex_idl.generated.crawl import Batch, Lease
from vortex_idl.generated.errors import Unavailable
from vortex_idl.rpc.transport import Unreachable
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)

RECONNECT = 0.25
# The seconds between two looks at the ledger, and between two audits of the broker's streams:
# while batches are out, and while none is.
TICK, IDLE_TICK = 0.1, 3.0
AUDIT, IDLE_AUDIT = 1.0, 15.0
# While one group of results is with JacomyTree, Core reads the URLs of the next.
COLLECTORS = 2


class Dispatcher:
    """It runs in a thread of its own, for as long as `is_wanted()`. `_lock` guards the ledger."""

    def __init__(
        self,
        access: BrokerAccess,
        leases: Leases,
        is_wanted: Callable[[], bool],
        on_grant: Callable[[float], None],
    ) -> None:
        self.access = access
        self.problem: str | None = f"Core is connecting to the broker at {access.url}."
        self.tried = threading.Event()
        self.stopping = threading.Event()
        self._leases = leases
        self._is_wanted = is_wanted
        self._on_grant = on_grant
        self._lock = threading.Lock()
        self._ledger = Ledger(leases.silence)
        self._collector = Collector(leases, self._ledger, self._lock)
        self._connection: BrokerConnection | None = None
        self._connected_at = math.inf
        self._has_workers = asyncio.Event()
        self._has_batches = asyncio.Event()
        self._refused_versions: set[str] = set()
        threading.Thread(target=lambda: asyncio.run(self._run()), daemon=True).start()

    def workers(self) -> list[WorkerInfo]:
        with self._lock:
            return self._ledger.workers(time.monotonic())

    def state(self) -> BrokerState:
        with self._lock:
            return BrokerState(
                url=self.access.url,
                problem=self.problem,
                waiting=self._ledger.waiting(),
                set_aside=self._collector.set_aside,
            )

    async def _run(self) -> None:
        with self._leases.relay() as relay:
            connecting = asyncio.create_task(self._stay_connected())
            publishing = asyncio.create_task(self._keep_publishing(relay))
            try:
                while not (self.stopping.is_set() or publishing.done()) and self._is_wanted():
                    await self._expire()
            finally:
                self.stopping.set()
                connecting.cancel()
                self._has_workers.set()
                (outcome,) = await asyncio.gather(publishing, return_exceptions=True)
                if outcome:
                    log.error("Publishing has failed.", exc_info=outcome)
                with self._lock:
                    self._ledger.end()
                while len(self._ledger):
                    await self._expire()
        log.info("The broker at %s is no longer used.", self.access.url)

    async def _sleep(self, busy: float, idle: float) -> None:
        """Sleep for `busy` seconds. With no batch out, first wait up to `idle` seconds for one."""
        with self._lock:
            is_idle = not len(self._ledger)
        if is_idle:
            self._has_batches.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(idle):
                    await self._has_batches.wait()
        await asyncio.sleep(busy)

    async def _expire(self) -> None:
        await self._sleep(TICK, IDLE_TICK)
        now = time.monotonic()
        with self._lock:
            # While the broker is away, a worker's silence is no fault of its pages.
            gone = self._ledger.expire(now, blame=now - self._connected_at > self._leases.silence)
            ended = self._ledger.ended(now)
        for name in gone:
            log.info("worker %s has gone", name)
        if ended:
            await asyncio.to_thread(self._leases.give_back, ended)

    # ------------------------------------------------------------ Publishing

    async def _keep_publishing(self, relay: Callable[[int], Lease]) -> None:
        while not self.stopping.is_set():
            with self._lock:
                limit, idle = self._ledger.limit(), not len(self._ledger)
            if idle and not (self._connection and limit):
                self._has_workers.clear()
                await self._has_workers.wait()
                continue
            lease = await asyncio.to_thread(relay, limit if self._connection else 0)
            with self._lock:
                for batch in lease.batches:
                    self._ledger.add(batch.id)
                    self._has_batches.set()
                self._ledger.end(lease.revoked)
            await asyncio.gather(*map(self._publish, lease.batches))

    async def _publish(self, batch: Batch) -> None:
        sequence = 0
        if connection := self._connection:
            with suppress(Unreachable), connection.translating_errors():
                sequence = await connection.publish(names.BATCH + batch.id, batch)
        with self._lock:
            self._ledger.sent(batch.id, sequence)

    # ------------------------------------------------------------ The connection

    async def _stay_connected(self) -> None:
        while not self.stopping.is_set():
            connection = BrokerConnection(self.access)
            try:
                await self._serve(await connection.open("vortex core"))
            except* Exception as failures:
                self._connection, self._connected_at = None, math.inf
                error = failures.exceptions[0]
                foreseen = isinstance(error, VortexError)
                problem = str(error) if foreseen else f"Core met a fault ({error!r}). See its log."
                if problem != self.problem:
                    log.warning("%s", problem, exc_info=None if foreseen else error)
                self.problem = problem
                self.tried.set()
            finally:
                self._connection = None
                await connection.close()
            await asyncio.sleep(RECONNECT)

    async def _serve(self, connection: BrokerConnection) -> None:
        with connection.translating_errors():
            # If anyone answers a roll call before this Core listens, it is another Core.
            with suppress(NoRespondersError, TimeoutError):
                await connection.client.request(names.ROLL_CALL, timeout=LONG_POLL)
                raise Unavailable(
                    f"Another Vortex uses the broker at {self.access.url}. "
                    "Give each data folder a broker, or a NATS account, of its own."
                )
            await streams.declare(connection.streams, self._leases.silence)
            await connection.client.subscribe(names.ROLL_CALL, cb=partial(self._answer, connection))
            await connection.client.flush()
        log.info("Connected to the broker at %s.", self.access.url)
        self._connection, self._connected_at, self.problem = connection, time.monotonic(), None
        self.tried.set()
        async with asyncio.TaskGroup() as group:
            for _ in range(COLLECTORS):
                group.create_task(self._collector.run(connection))
            group.create_task(self._keep_auditing(connection))
            await connection.closed.wait()
            raise Unreachable(f"The connection to the broker at {self.access.url} is lost.")

    async def _keep_auditing(self, connection: BrokerConnection) -> None:
        """What the broker has lost goes back to the scheduler, which hands it out anew.

        A message that two audits in a row find stranded would keep its host waiting for ever.
        """
        stranded: set[tuple[str, int]] = set()
        while True:
            with self._lock:
                lost = self._ledger.published()
            with connection.translating_errors():
                found = await streams.contents(connection.streams)
                for name, _ in stranded & found.stranded:
                    log.warning("The broker has passed over messages in %s. It starts again.", name)
                    await streams.deliver_afresh(connection.streams, name, self._leases.silence)
            lost, stranded = lost - found.batches, found.stranded - stranded
            with self._lock:
                # A batch whose result was stored during the audit is not lost.
                lost &= self._ledger.published()
                self._ledger.end(lost)
            if lost:
                log.warning("The broker has lost %d batches. They are published again.", len(lost))
            await self._sleep(AUDIT, IDLE_AUDIT)

    async def _answer(self, connection: BrokerConnection, message: Msg) -> None:
        """Answer a roll call. A worker of another version gets only this Core's version back."""
        if not message.reply or self.stopping.is_set():
            return
        reply, theirs = b"", header(message, names.VERSION_HEADER)[:40]
        try:
            if theirs == names.VERSION:
                reply = pack(self._record_roll_call(await connection.read(message, RollCall)))
            elif theirs and theirs not in self._refused_versions:
                self._refused_versions.add(theirs)
                log.warning("A worker of version %r is refused: this is %s.", theirs, names.VERSION)
        except Malformed as fault:
            self._collector.set_aside += 1
            await connection.set_aside(message, fault)
        headers = {names.VERSION_HEADER: names.VERSION}
        await connection.client.publish(message.reply, reply, headers=headers)

    def _record_roll_call(self, call: RollCall) -> Lease:
        if call.capacity < 0 or not (call.worker.isprintable() and 0 < len(call.worker) <= 200):
            raise Malformed("its name or its capacity is out of bounds")
        with self._lock:
            if not self._ledger.knows(call.token):
                log.info("worker %s has joined, with %d connections", call.worker, call.capacity)
            revoked = self._ledger.answer(call, time.monotonic())
        if len(call.held) > len(revoked):
            self._on_grant(GRANT_SHARE * self._leases.silence)
        self._has_workers.set()
        return Lease(revoked=revoked, silence=self._leases.silence)
