"""Stopping work that stores a batch at a time, and whose batches cannot be taken back."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vortex_client.connection.session import Session, reworded
from vortex_idl.generated.errors import Unavailable
from vortex_idl.rpc.following import one_action
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)


@contextmanager
def telling_what_stays(session: Session, stays: Callable[[], str]) -> Iterator[None]:
    """If the block is cancelled or fails, tell the user what `stays`. It is "" if nothing does."""
    try:
        yield
    except (KeyboardInterrupt, VortexError) as error:
        if not (news := stays()):
            raise
        if isinstance(error, VortexError) and not getattr(error, "cancelled", False):
            raise reworded(error, f"{error} {news}") from error
        if isinstance(error, KeyboardInterrupt):
            log.warning("Cancelled. %s", news)
        # The wish to cancel must not stop this too. If it fails, the next crawl or import does it.
        with suppress(VortexError), one_action(has_written=True):
            session.core.settlePlaces(session.name, session.wave)
        if isinstance(error, KeyboardInterrupt):
            raise
        raise Unavailable(f"Cancelled. {news}", cancelled=True) from error
