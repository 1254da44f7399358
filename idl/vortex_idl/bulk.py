"""Work that makes very many objects, which it needs until it ends."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
