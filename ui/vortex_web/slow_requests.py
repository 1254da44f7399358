"""The requests that each browser is waiting for, for the bar that static/js/work.js shows.

Every request is followed, so no view has to ask for it. A view that works through a file itself
passes `counting` as `on_progress`.
"""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from uuid import uuid4

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from vortex_client import Work, watching
from vortex_idl.rpc.following import SHOWN_AFTER, deciding, one_action
from vortex_idl.rpc.work import cancellation

Handler = Callable[[HttpRequest], HttpResponse]


@dataclass(eq=False)
class Pending:
    browser: str
    write: str
    """The id of its write, if it has one. A request that is sent again has the same."""
    id: str = field(default_factory=lambda: uuid4().hex)
    began: float = field(default_factory=time.monotonic)
    cancel: threading.Event = field(default_factory=threading.Event)
    call: Work | None = None
    """The call to Core that it is waiting for."""
    task: Work | None = None
    """What the view is working through."""

    def note(self, work: Work) -> None:
        self.call = None if work.ended else work

    @property
    def work(self) -> Work | None:
        return self.call if self.call and self.call.waiting else self.task or self.call


_pending: list[Pending] = []


def _browser(request: HttpRequest) -> str:
    """This cookie is a secret of one browser, with or without accounts."""
    return request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")


def follow(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        pending = vars(request)["pending"] = Pending(
            _browser(request), request.headers.get("X-Write-Id", "")
        )
        # Only a write has an id. A form's preview has one too, but names no step that it has seen.
        is_write = pending.write and request.headers.get("X-Seen")
        _pending.append(pending)
        try:
            with (
                watching(pending.note, cancel=pending.cancel, after=0),
                one_action(),
                deciding() if is_write else nullcontext(),
            ):
                return respond(request)
        finally:
            _pending.remove(pending)

    return middleware


def counting(request: HttpRequest, title: str) -> Callable[[int, int], None]:
    """An `on_progress` for work that puts things in order when this raises."""
    pending: Pending = vars(request)["pending"]
    pending.task = Work(title=title, cancellable=True)

    def note(done: int, total: int) -> None:
        pending.task = Work(title=title, done=done, total=total or None, cancellable=True)
        if pending.cancel.is_set():
            raise cancellation()

    return note


def cancel(request: HttpRequest, id: str) -> None:
    """After a proxy's time-out, a write may be here twice. Either try would make it."""
    for chosen in slow(request):
        if chosen.id == id:
            for one in _pending[:]:
                is_same = one.write and (one.browser, one.write) == (chosen.browser, chosen.write)
                if one is chosen or is_same:
                    one.cancel.set()


def slow(request: HttpRequest) -> list[Pending]:
    """This browser's other requests that have taken long, oldest first."""
    browser, before = _browser(request), time.monotonic() - SHOWN_AFTER
    return [one for one in _pending[:] if browser and one.browser == browser and one.began < before]
