"""Messages that are malformed, repeated, of another version, or never finished."""

import asyncio
import random
import subprocess
import sys

import pytest

from tests.cluster.lab import Broker
from tests.support.command import until
from vortex_core.cluster import streams
from vortex_core.cluster.streams import MAX_DELIVERIES
from vortex_idl.broker import connection, envelope, names
from vortex_idl.broker.envelope import Malformed, pack, unpack
from vortex_idl.domain.documents import zstd
from vortex_idl.generated.cluster import RollCall
from vortex_idl.generated.crawl import Batch, BatchResult, Fetch

RESULT = BatchResult(batch="b", fetches=[Fetch(task=1, outcome="ok", text="été " * 1000)])
HEADERS = {names.VERSION_HEADER: names.VERSION, names.DELIVERY_HEADER: "1"}


def test_a_struct_comes_back_from_a_smaller_body_and_only_as_its_own_kind():
    assert unpack(pack(RESULT), BatchResult) == RESULT and len(pack(RESULT)) < 500
    with pytest.raises(Malformed, match="not a Batch"):
        unpack(pack(RESULT), Batch)


def test_a_body_that_is_cut_damaged_or_a_bomb_is_malformed(monkeypatch):
    body, chance = pack(RESULT), random.Random(1)
    frame = zstd.decompress(body)
    bodies = [body[:end] for end in range(len(body))]
    bodies += [zstd.compress(frame[: chance.randrange(len(frame))]) for _ in range(100)]
    for damaged in [*bodies, body[:-1] + bytes([body[-1] ^ 1])]:
        with pytest.raises(Malformed):
            unpack(damaged, BatchResult)
    monkeypatch.setattr(envelope, "MAX_BYTES", 1000)
    with pytest.raises(Malformed, match="over 1,000 bytes"):
        unpack(body, BatchResult)


def test_malformed_messages_are_set_aside_and_logged_and_the_crawl_goes_on(lab, web):
    lopsided = Fetch(task=1, outcome="ok", links=["http://a.test/"], anchors=["one", "two"])
    before = lab.broker.stream(names.ASIDE).messages

    async def send(link):
        await link.streams.publish(names.BATCH + "junk", b"junk", headers=HEADERS)
        await link.streams.publish(names.RESULT + "bare", pack(RESULT))
        await link.streams.publish(names.RESULT + "empty", b"", headers=HEADERS)
        await link.publish(names.RESULT + "c", BatchResult(batch="c", fetches=[lopsided]), 1)
        await link.client.request(names.ROLL_CALL, b"junk", 60, headers=HEADERS)

    lab.broker.run(send)
    until(lambda: lab.broker.stream(names.ASIDE).messages == before + 5)
    assert "'vortex.batch.junk' is set aside" in "".join(map(lab.log, lab.workers))
    for cause in ("from version ''", "cut short", "differ in number", "not compressed"):
        assert cause in lab.log("core")
    web.page("a.test/")
    corpus = lab.corpus()
    corpus.crawl("http://a.test/", proxy=web.proxy, delay=0)
    assert corpus.status().crawled_pages == 1
    until(lambda: not any(lab.broker.stream(s).messages for s in (names.BATCHES, names.RESULTS)))


def test_the_broker_stores_a_repeated_result_once(lab):
    async def send(link):
        return [await link.publish(names.RESULT + "b", RESULT, number) for number in (1, 1, 2)]

    first, repeated, other = lab.broker.run(send)
    assert first == repeated != other


def test_a_worker_of_another_version_ends_with_one_line(lab):
    script = "from vortex_idl.broker import names; names.VERSION = '0.0.1'\n"
    script += "from vortex_crawler.remote import main; main()"
    command = [sys.executable, "-c", script, "--broker", lab.broker.url]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=100)
    [line] = ended.stderr.splitlines()
    assert ended.returncode == 1 and "0.0.1" in line and names.VERSION in line
    assert "A worker of version '0.0.1' is refused" in lab.log("core")


def test_a_page_whose_batches_run_out_of_deliveries_is_set_aside_as_crashed(lab, web):
    """The test plays the only worker. Giving each delivery back spares it the wait of a death."""
    for name in list(lab.workers):
        lab.workers[name].terminate()
        lab.workers.pop(name).wait()
    until(lambda: all(worker.remote for worker in lab.vortex.workers()))
    corpus, deliveries = lab.corpus(), []
    corpus.crawl("http://a.test/", proxy=web.proxy, delay=0, depth=0, wait=False)

    async def fail(link):
        inbox, call = (
            connection.Inbox(link, names.BATCHES),
            RollCall(token="t", worker="w", capacity=1),
        )
        while (await asyncio.to_thread(corpus.status)).iteration.state == "running":
            await link.client.request(names.ROLL_CALL, pack(call), 60, headers=HEADERS)
            await inbox.pull(1)
            for message in inbox.take(1):
                if unpack(message.data, Batch).corpus == corpus.name:
                    deliveries.append(message.metadata.num_delivered)
                await message.nak()

    lab.broker.run(fail)
    assert deliveries == list(range(1, MAX_DELIVERIES + 1)) * 5
    assert [page.outcome for page in corpus.pages()] == ["crashed"]
    assert not lab.broker.stream(names.BATCHES).messages


def test_an_exhausted_batch_is_stranded_only_once_its_notice_is_lost(tmp_path):
    """The notice may wait while the store is busy. That is no reason to deliver all afresh."""

    async def exhaust(link):
        await streams.declare(link.streams, 0.02)
        await link.streams.publish(names.BATCH + "b", b"")
        inbox = connection.Inbox(link, names.BATCHES)
        async with asyncio.timeout(60):
            while not (await link.streams.stream_info(names.RESULTS)).state.messages:
                await inbox.pull(MAX_DELIVERIES + 1, 0.05)
                await asyncio.sleep(0.01)
            # The broker may send the notice before it lets go of the batch.
            while (await link.streams.consumer_info(names.BATCHES, names.CONSUMER)).num_ack_pending:
                await asyncio.sleep(0.01)
        assert (await streams.contents(link.streams)).stranded == set()
        await link.streams.purge_stream(names.RESULTS)
        assert (await streams.contents(link.streams)).stranded == {(names.BATCHES, 1)}

    with Broker(tmp_path) as broker:
        broker.run(exhaust)
