"""The streams that Vortex keeps on its broker."""

from contextlib import suppress
from dataclasses import dataclass, field

from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy, StreamConfig
from nats.js.errors import BucketNotFoundError, NotFoundError

from vortex_idl.broker import names

MAX_DELIVERIES = 3
# The broker's notice that a batch has run out of deliveries. It is kept with the results.
EXHAUSTED = f"$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.{names.BATCHES}.{names.CONSUMER}"

DAY = 24 * 3600
ASIDE_BYTES = 32_000_000

_QUEUES = {
    names.BATCHES: ([names.BATCH + "*"], MAX_DELIVERIES),
    names.RESULTS: ([names.RESULT + "*", EXHAUSTED], -1),
}


async def declare(streams: JetStreamContext, silence: float) -> None:
    """Create the streams, or bring them up to date. A batch is redelivered after `silence`."""
    for name, (subjects, _) in _QUEUES.items():
        queue = StreamConfig(
            name=name, subjects=subjects, retention=RetentionPolicy.WORK_QUEUE, max_age=DAY
        )
        await _put(streams, queue)
        await _add_consumer(streams, name, silence)
    aside = StreamConfig(
        name=names.ASIDE, subjects=[names.SET_ASIDE], max_age=7 * DAY, max_bytes=ASIDE_BYTES
    )
    await _put(streams, aside)
    try:
        await streams.object_store(names.LARGE)
    except BucketNotFoundError:
        await streams.create_object_store(names.LARGE, ttl=DAY)


async def _add_consumer(streams: JetStreamContext, name: str, silence: float) -> None:
    consumer = ConsumerConfig(
        durable_name=names.CONSUMER,
        ack_policy=AckPolicy.EXPLICIT,
        ack_wait=silence,
        max_deliver=_QUEUES[name][1],
        # Core bounds what is out.
        max_ack_pending=-1,
        max_waiting=100_000,
    )
    await streams.add_consumer(name, consumer)


async def deliver_afresh(streams: JetStreamContext, name: str, silence: float) -> None:
    """Have a stream forget what it has delivered. The ledger copes with a second delivery."""
    await streams.delete_consumer(name, names.CONSUMER)
    await _add_consumer(streams, name, silence)


async def _put(streams: JetStreamContext, config: StreamConfig) -> None:
    try:
        await streams.update_stream(config)
    except NotFoundError:
        await streams.add_stream(config)


@dataclass
class Contents:
    batches: set[str] = field(default_factory=set)
    """Those that the broker has, or has a result of."""
    stranded: set[tuple[str, int]] = field(default_factory=set)
    """A stream and its oldest message, if its consumer takes that for done and will not deliver it.

    That is so for a moment while a message is being removed. It lasts if a killed broker has gone
    back to lower numbers than it had delivered, or has lost its notice of an exhausted batch.
    """


async def contents(streams: JetStreamContext) -> Contents:
    found = Contents()
    # In this order none slips between the two: a result is published before its batch goes.
    for name, prefix in ((names.BATCHES, names.BATCH), (names.RESULTS, names.RESULT)):
        consumer = await streams.consumer_info(name, names.CONSUMER)
        state = (await streams.stream_info(name, ">")).state
        subjects = set(state.subjects or ())
        found.batches.update(subject.removeprefix(prefix) for subject in subjects - {EXHAUSTED})
        if EXHAUSTED in subjects:
            # Its batch lies there until Core reads the notice, which a busy store may delay.
            found.stranded.clear()
        is_passed = consumer.ack_floor and state.first_seq <= consumer.ack_floor.stream_seq
        if state.messages and (is_passed or not (consumer.num_pending or consumer.num_ack_pending)):
            found.stranded.add((name, state.first_seq))
    return found


async def discard(streams: JetStreamContext, sequence: int) -> None:
    """The broker keeps a batch that has run out of deliveries."""
    with suppress(NotFoundError):
        await streams.get_msg(names.BATCHES, sequence)
        await streams.delete_msg(names.BATCHES, sequence)
