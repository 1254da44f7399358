"""Work that makes very many objects, which it needs until it ends."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """Rest Python's garbage collector, which would scan them again and again, and free none.

    It only finds cycles. Every other object is still freed as soon as it is unused.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
