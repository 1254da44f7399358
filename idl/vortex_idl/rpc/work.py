"""The calls that a server is answering: how far each has come, and whether it should stop.

Any code that runs for a call can use the functions here, with nothing passed down to it:

    for row in work.counted("Reading the rows", rows):  # Progress, and a place to stop.
        ...
    work.point_of_no_return()  # Just before the first change that lasts.

To stop is to raise `Unavailable`, so the code must leave things as it would on a full disk. Work
that nobody follows, such as a crawl's, has no ticket (see work.thrift) and is never stopped.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from vortex_idl.domain.corpus_names import slug
from vortex_idl.domain.work_titles import title_of
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.work import Work

T = TypeVar("T")

# A step that has run for fewer seconds than this may be a decision itself, and is left to finish.
LONG_STEP = 0.5
# A step gives way to decisions for this many seconds from its first try. After that it runs to its
# end, or a busy reviewer could keep it from ever ending, and minutes of work could be thrown away.
GIVES_WAY_FOR = 30.0
# How many ended calls are remembered, for a cancellation or a second try that comes after them.
REMEMBERED = 10_000
# How many things `counted` hands out between two looks at whether to stop.
STRIDE = 200


@dataclass(eq=False)
class Call:
    ticket: int = 0
    method: str = ""
    corpus: str = ""
    author: str = ""
    began: float = 0.0
    """When it was first tried."""
    stage: tuple[str, int, int | None] = ("", 0, None)
    """Its name, and how many things are done of how many. One value, so readers need no lock."""
    holding: int = 0
    """How many locks it has that make other calls on its corpus wait."""
    step_began: float | None = None
    """When it began the step that it is making, if that can give way."""
    asked_to_give_way: bool = False
    has_given_way: bool = False
    subject: object = None
    """What its first try was to delete. See `require_same`."""
    cancelled: bool = False
    lasting: bool = False
    """It has begun a change that cannot be taken back."""

    def should_stop(self) -> bool:
        return not self.lasting and (self.cancelled or self.asked_to_give_way)

    def can_give_way(self) -> bool:
        if self.step_began is None:
            return False
        now = time.monotonic()
        return now - self.step_began >= LONG_STEP and now - self.began < GIVES_WAY_FOR

    def state(self) -> Work:
        stage, done, total = self.stage
        title = title_of(self.method)
        return Work(title=title, stage=stage, done=done, total=total, author=self.author)


_current: ContextVar[Call | None] = ContextVar("call", default=None)
# Makes a cancellation come wholly before a point of no return, or wholly after it.
_mutex = threading.Lock()


def current() -> Call:
    return _current.get() or Call()


@contextmanager
def apart() -> Iterator[None]:
    """The block is a piece of work of its own, which has stages and is never stopped."""
    token = _current.set(Call())
    try:
        yield
    finally:
        _current.reset(token)


def cancellation() -> Unavailable:
    return Unavailable("Cancelled. This step has changed nothing.", cancelled=True)


def stop_if_asked() -> None:
    if (call := current()).should_stop():
        if call.cancelled:
            raise cancellation()
        call.has_given_way = True
        raise Unavailable("This step gave way to a decision. Send it again.", gave_way=True)


def point_of_no_return() -> None:
    with _mutex:
        current().asked_to_give_way = False  # To finish is now the quickest way to let it through.
        stop_if_asked()
        current().lasting = True


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Name the work of a block. It gets a function to which it can tell how much is done."""
    call = current()
    outer = call.stage

    def report(done: int) -> None:
        call.stage = name, done, total
        stop_if_asked()

    try:
        report(0)
        yield report
    finally:
        call.stage = outer


def counted(name: str, things: Collection[T], stride: int = STRIDE) -> Iterator[T]:
    """The things one by one, as a stage."""
    rest = iter(things)
    with stage(name, len(things)) as report:
        for done in range(0, len(things), stride):
            report(done)
            yield from islice(rest, stride)


@contextmanager
def holding() -> Iterator[None]:
    """Say that other calls on the corpus must wait for this block."""
    call = current()
    call.holding += 1
    try:
        yield
    finally:
        call.holding -= 1


@contextmanager
def giving_way() -> Iterator[None]:
    """Let a waiting decision stop this block. It must leave nothing behind, as it is run again."""
    call = current()
    call.step_began = time.monotonic() if call.ticket else None
    try:
        yield
    finally:
        with _mutex:
            call.step_began, call.asked_to_give_way = None, False


def require_same(subject: object, words: str) -> None:
    """Refuse a deletion that has given way, if it would now take something else than at first."""
    call = current()
    if call.has_given_way and call.subject not in (None, subject):
        raise Refused(f"Nothing was deleted, as somebody has just changed {words}. Look again.")
    call.subject = subject


class Calls:
    """Those of one server."""

    def __init__(self) -> None:
        self._running: list[Call] = []
        self._remembered: dict[int, Call] = {}

    @contextmanager
    def answering(self, ticket: int, method: str, corpus: str, author: str) -> Iterator[None]:
        with _mutex:
            call = self._remembered.pop(ticket, None) or Call(ticket, began=time.monotonic())
            call.method, call.corpus, call.author = method, corpus, author
            self._running.append(call)
        token = _current.set(call)
        try:
            stop_if_asked()
            yield
        except Unavailable as error:
            call.has_given_way |= error.gave_way
            raise
        finally:
            _current.reset(token)
            with _mutex:
                self._running.remove(call)
                if ticket and (call.lasting or call.cancelled or call.has_given_way):
                    self._remember(call)

    def _remember(self, call: Call) -> None:
        self._remembered[call.ticket] = call
        if len(self._remembered) > REMEMBERED:
            del self._remembered[next(iter(self._remembered))]

    def find(self, ticket: int) -> Call | None:
        """The call with this ticket, if it is being answered."""
        followed = (call for call in self._running[:] if call.ticket)
        return next((call for call in followed if call.ticket == ticket), None)

    def watch(self, corpus: str, ticket: int, decision: bool = False) -> Work:
        """`watchWork` of store.thrift. The title is empty if there is nothing to tell."""
        with _mutex:
            own = self.find(ticket)
            is_at_work = own and (own.holding or own.stage[0])
            ahead = None if is_at_work else self._holder(corpus, own is not None)
            shown, known = ahead or own, own or self._remembered.get(ticket)
            # A caller that has yet to hear that its step gave way still calls it a decision.
            if ahead and decision and not (known and known.has_given_way) and ahead.can_give_way():
                ahead.asked_to_give_way = True
            state = shown.state() if shown else Work()
            state.waiting, state.cancellable = bool(ahead), not (known and known.lasting)
            return state

    def _holder(self, corpus: str, has_arrived: bool) -> Call | None:
        """A call that has not come this far may be waiting for a user's step, but for no crawl."""
        holders = (call for call in self._running if call.holding and (has_arrived or call.ticket))
        on_corpus = (call for call in holders if call.corpus and slug(call.corpus) == slug(corpus))
        return next(on_corpus, None)

    def cancel(self, ticket: int) -> bool:
        """`cancelWork` of store.thrift. The call may have yet to arrive."""
        if ticket >= 0:
            return False
        with _mutex:
            if not (call := self.find(ticket) or self._remembered.get(ticket)):
                self._remember(call := Call(ticket))
            call.cancelled = not call.lasting
            return call.cancelled
