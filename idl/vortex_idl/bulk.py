"""Work that makes very many objects, which it needs until it ends."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# New objects between two collections: in any process, and in one that handles whole batches.
YOUNG_OBJECTS, YOUNG_OBJECTS_IN_BULK = 20_000, 100_000


def collect_rarely(bulk: bool = False) -> None:
    """A large call makes many objects and no cycles. By default, the garbage collector would scan
    them after every 700 new ones, and find nothing."""
    gc.set_threshold(YOUNG_OBJECTS_IN_BULK if bulk else YOUNG_OBJECTS)


@contextmanager
def no_collection() -> Iterator[None]:
    """Rest Python's garbage collector, which would scan them again and again, and free none.

    It only finds cycles. Every other object is still freed as soon as it is unused.
    """
    # Another thread may be about to turn it back on. Turned off again after that, it would stay so.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
