"""A user's side of a long call: its progress, cancelling it, and taking turns with decisions.

While a call waits for its reply, the client asks the server how it stands (work.thrift). That
question also serves a *decision*, which is a small write that somebody is waiting for. It asks the
step that holds the corpus to give way. That step is rolled back, and its own client sends it again
after a pause. So each write is still one transaction, and is answered only once it is on the disk.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from vortex_idl.domain.work_titles import READ_TITLES, TITLES, UNTITLED, is_read, title_of
from vortex_idl.generated.errors import Unavailable
from vortex_idl.generated.work import Work
from vortex_idl.rpc import transport, work
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)

T = TypeVar("T")

# Seconds after which a call's progress is shown.
SHOWN_AFTER = 2.0
# Seconds for which a step that gave way leaves the corpus to others.
STANDS_BACK = 1.5
# A larger request is no decision. This is an edit of some thousands of entities by their ids.
DECISION_BYTES = 20_000
# How many things `tracked` hands out between two reports.
STRIDE = 1000


class _Watcher(NamedTuple):
    on_progress: Callable[[Work], object]
    cancel: threading.Event | None = None
    after: float = SHOWN_AFTER


@dataclass
class _Action:
    has_written: bool = False


class _WatcherFault(Exception):
    """Carries a fault of `on_progress` past the code that would take it for the call's own."""


_watcher: ContextVar[_Watcher | None] = ContextVar("watcher", default=None)
_action: ContextVar[_Action | None] = ContextVar("action", default=None)
_deciding = ContextVar("deciding", default=False)


@contextmanager
def watching(
    on_progress: Callable[[Work], object],
    *,
    cancel: threading.Event | None = None,
    after: float = SHOWN_AFTER,
) -> Iterator[None]:
    """Follow each call that this thread makes in the block, once it has taken `after` seconds.

    `on_progress` gets a `Work` a few times a second, and a last one whose `ended` is true. Once
    `cancel` is set, work that is `cancellable` raises `Unavailable`, with `cancelled`.
    """
    with _set(_watcher, _Watcher(on_progress, cancel, after)):
        yield


@contextmanager
def adding_to_progress(amend: Callable[[Work], Work | None]) -> Iterator[None]:
    """`amend` sees the block's progress from the start, and gives what the watcher is told."""
    outer, began = _watcher.get() or _Watcher(lambda state: None), time.monotonic()

    def tell(state: Work) -> None:
        if (amended := amend(state)) and time.monotonic() >= began + outer.after:
            outer.on_progress(amended)

    with watching(tell, cancel=outer.cancel, after=0):
        yield


@contextmanager
def deciding() -> Iterator[None]:
    """The reads of this block lead up to a decision, so a long step gives way to them too."""
    with _set(_deciding, True):
        yield


@contextmanager
def one_action(has_written: bool = False) -> Iterator[None]:
    """To its user the block is one action, so after its first write no call can be cancelled."""
    with _set(_action, _Action(has_written)):
        yield


def note_write() -> None:
    """Say that this action has written through another thread."""
    if action := _action.get():
        action.has_written = True


def _has_written() -> bool:
    return (_action.get() or _Action()).has_written


def stop_if_cancelled() -> None:
    """For work that the client does itself, between its calls."""
    watcher = _watcher.get()
    if watcher and watcher.cancel and watcher.cancel.is_set() and not _has_written():
        raise work.cancellation()


def tracked(title: str, things: Iterable[T]) -> Iterator[T]:
    """The things one by one, with progress and cancelling, for a long loop before any write."""
    if not (watcher := _watcher.get()):
        yield from things
        return
    total = len(things) if isinstance(things, Sized) else None
    state = Work(title=title, total=total, cancellable=not _has_written())
    rest, shown_from, is_shown = iter(things), time.monotonic() + watcher.after, False
    try:
        for first in rest:
            if state.done and time.monotonic() >= shown_from:
                is_shown = True
                with _set(_watcher, None):
                    watcher.on_progress(state)
            stop_if_cancelled()
            yield first
            yield from islice(rest, STRIDE - 1)
            state = replace(state, done=state.done + STRIDE)
    finally:
        if is_shown:
            watcher.on_progress(replace(state, ended=True, cancellable=False))


@contextmanager
def series(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show many short calls as one long one. The block gets a function to tell how much is done."""
    if not (watcher := _watcher.get()):
        yield lambda done: None
        return
    progress = Work(title=title, total=total, cancellable=not _has_written())
    shown_from, is_shown = time.monotonic() + watcher.after, False

    def show(state: Work) -> None:
        nonlocal is_shown
        if time.monotonic() >= shown_from:
            is_shown = True
            watcher.on_progress(state if state.waiting and not state.ended else replace(progress))

    def report(done: int) -> None:
        progress.done = done
        if done < total:
            with _set(_watcher, None):
                show(progress)
            with _set(_watcher, watcher):
                stop_if_cancelled()

    try:
        with watching(show, after=0):
            yield report
    finally:
        if is_shown:
            watcher.on_progress(replace(progress, ended=True))


@contextmanager
def _set(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def describe(state: Work) -> str:
    """One line, with no figures."""
    if state.waiting:
        whose = f" by {state.author}" if state.author else ""
        if state.title == UNTITLED:  # Such as a crawl's write, or a read.
            return f"Waiting for other work on the corpus{whose}"
        return f"Waiting for a step{whose}: {state.title.lower()}"
    return f"{state.title}: {state.stage.lower()}" if state.stage else state.title


class _Follower:
    """One call, from its first try to its answer."""

    def __init__(self, client: "FollowingClient", name: str, values: dict[str, Any]) -> None:
        self._client, self._corpus = client, values.get("corpus")
        # Not from `random`: a script that seeds it would get the same tickets at each run.
        self.ticket = -1 - (int.from_bytes(os.urandom(4), "big") >> 1)
        intent = values.get("intent")
        self._title = title_of(name) + " (preview)" * bool(intent and intent.preview)
        self.is_write = name == "undo" or bool(
            intent and not intent.preview and name != "findWrite"
        )
        self._writes = not (is_read(name) or (intent and intent.preview))
        self.may_change = self.is_write or (self._writes and name in TITLES)
        self._action = _action.get() or _Action()
        self._is_titled = bool(intent) or name in TITLES
        # Any other read may follow a write that stands. Only within an action is that known.
        is_safe_read = name in READ_TITLES or (is_read(name) and _action.get() is not None)
        self.can_be_cancelled = (self._is_titled or is_safe_read) and not self._action.has_written
        self.is_decision = False
        self._watcher = _watcher.get() or _Watcher(self._log)
        self._shown_from = time.monotonic() + self._watcher.after
        self._shown: Work | None = None

    def look(self) -> None:
        state = Work()
        if self._corpus:
            with suppress(VortexError):  # The call itself will meet the fault.
                state = self._client.watchWork(self._corpus, self.ticket, self.is_decision)
        if not state.waiting:
            state.title = self._title
        # A screen's read may wait for its user's own step, which is what Cancel must then mean.
        is_offered = self.can_be_cancelled and (self._is_titled or not state.waiting)
        self._show(replace(state, cancellable=state.cancellable and is_offered))

    def note_answer(self) -> None:
        self._action.has_written |= self._writes

    def stand_back(self) -> None:
        self.is_decision = False  # Or two long steps would stop each other in turn.
        end, stage = time.monotonic() + STANDS_BACK, "Letting a decision through"
        while (left := end - time.monotonic()) > 0:
            self._show(Work(title=self._title, stage=stage, cancellable=True))
            time.sleep(min(left, transport.LOOK_EVERY))

    def _show(self, state: Work) -> None:
        if time.monotonic() >= self._shown_from:
            try:
                self._tell(state)
            except (OSError, VortexError) as fault:
                raise _WatcherFault from fault
            self._shown = state
        is_unwanted = self._watcher.cancel and self._watcher.cancel.is_set()
        if is_unwanted and state.cancellable and self._cancel():
            raise work.cancellation()

    def _tell(self, state: Work) -> None:
        with _set(_watcher, None):  # It may make calls of its own.
            self._watcher.on_progress(state)

    def _cancel(self) -> bool:
        with suppress(VortexError):
            return self.can_be_cancelled and bool(self._client.cancelWork(self.ticket))
        return False

    def _log(self, state: Work) -> None:
        if not (state.ended or (self._shown and describe(self._shown) == describe(state))):
            log.info("%s", describe(state))

    def abandon(self) -> None:
        """Cancel the call, whose answer nobody will read, and tell its user what came of that."""
        is_cancelled = self._cancel()
        self.end()
        if self.is_write and is_cancelled:
            log.warning(work.cancellation().message)
        elif self.is_write:
            log.warning("It was too late to cancel. See the history for whether the step was made.")
        elif self.may_change and not is_cancelled:
            log.warning("It was too late to cancel, so the work may have gone on to its end.")

    def end(self) -> None:
        if shown := self._shown:
            self._shown = None
            self._tell(replace(shown, ended=True, cancellable=False))


class FollowingClient(transport.Client):
    def _make(self, name: str, values: dict[str, Any]) -> Any:
        if name in ("watchWork", "cancelWork"):
            return super()._make(name, values)
        follower = _Follower(self, name, values)
        if follower.may_change:
            stop_if_cancelled()
        request = self._encoded(name, values, follower.ticket)
        is_small = len(request) <= DECISION_BYTES
        follower.is_decision = is_small and (follower.is_write or _deciding.get())

        def ask() -> Any:
            while True:
                try:
                    return self._ask(name, request, follower.look)
                except Unavailable as error:
                    # With no answer, it may have been made by a server that has since gone.
                    follower.can_be_cancelled &= not error.unanswered
                    if not error.gave_way:
                        raise
                follower.stand_back()

        try:
            answer = self._deliver(values, ask)
            follower.note_answer()
            return answer
        except VortexError:
            raise
        except _WatcherFault as fault:
            follower.abandon()
            raise fault.__cause__ or fault from None
        except BaseException:  # Ctrl-C, or another fault of `on_progress`.
            follower.abandon()
            raise
        finally:
            follower.end()
