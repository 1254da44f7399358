"""The requests of one page that is being rendered: which are made, when, and within what limits.

Only scripts, style sheets and data are fetched. The page itself was fetched before, and the browser
is given that very answer. Each request obeys its host's robots.txt, and waits for its host's pause.
"""

import asyncio
import re
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from vortex_crawler import robots
from vortex_crawler.fault import Fault, too_large
from vortex_crawler.fetcher import Reply, Target
from vortex_crawler.reading.compression import unpack
from vortex_crawler.rendering import caches
from vortex_crawler.rendering.caches import Cache, Scripts
from vortex_crawler.rendering.hosts import AfterPause, Pause, in_turn, robots_text
from vortex_crawler.rendering.proxy import NOTHING, REFUSED, Request, Response
from vortex_crawler.replies import error_of
from vortex_idl.domain.documents import without_credentials
from vortex_idl.generated.model import Settings
from vortex_idl.generated.settings import FullSettings

if TYPE_CHECKING:
    from vortex_crawler.rendering.access import Access

MAX_REQUESTS = 300
# All that one page loads may come to this many times `max_bytes`.
PAGE_SIZES = 5
# A page's time stands still while so many of its requests wait for a pause, but not for ever.
EXCUSED = {"code": MAX_REQUESTS, "data": 15}
MAX_EXCUSED_SECONDS = 180.0
# A request that is made more often than this is a poll, and gets its last answer again.
MAX_REPEATS = 2

_READING_METHODS = ("GET", "HEAD", "OPTIONS", "POST")
_WANTED = ("script", "style", "empty", "json", "worker", "sharedworker")
_is_code = re.compile(r"[^?]*\.(?:m?js|css|wasm)(?:\?|$)", re.IGNORECASE).match
_is_media = re.compile(
    r"[^?]*\.(?:png|jpe?g|gif|webp|avif|ico|woff2?|ttf|otf|eot|mp[34]|m4[avs]|webm|og[gv]|wav|m3u8)"
    r"(?:\?|$)",
    re.IGNORECASE,
).match
# Polls add the time or a random number to their address, to get past caches.
_STAMP = re.compile(r"(?<=[?&=])(?:[12]\d{12}|0\.\d{8,})(?=&|$)")
# They describe one connection, or a body that is since decompressed, or ask for more connections.
_NOT_PASSED_ON = {
    *("connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate"),
    *("host", "te", "transfer-encoding", "content-length", "content-encoding", "accept-encoding"),
    *("alt-svc", "link", "refresh", "nel", "report-to", "reporting-endpoints"),
    *("content-disposition", "content-security-policy-report-only"),
}


class LiveFetcher(Protocol):
    """The calls of `HttpFetcher` that rendering needs. No other source of documents has them."""

    async def first_bytes(
        self, target: Target, cookies: str, settings: FullSettings, size: int, agent: str = ""
    ) -> Reply: ...

    async def resource(
        self,
        target: Target,
        method: str,
        headers: dict[str, str],
        body: bytes,
        settings: FullSettings,
    ) -> Reply: ...


class Manners(NamedTuple):
    """How the batch treats its own host."""

    is_allowed: Callable[[Target], Awaitable[bool]]
    after_pause: AfterPause


@dataclass
class Shared:
    """What a worker keeps between pages."""

    fetcher: LiveFetcher
    scripts: Scripts = field(default_factory=Scripts)
    robots: Cache[str] = field(default_factory=lambda: Cache(4_000_000))
    pauses: Cache[Pause] = field(default_factory=lambda: Cache(2_000_000))


def response_of(reply: Reply, body: bytes) -> Response:
    headers = reply.headers.items()
    kept = [(name, one) for name, all in headers if name not in _NOT_PASSED_ON for one in all]
    return Response(reply.status, kept, body)


def _is_navigation(request: Request) -> bool:
    return "upgrade-insecure-requests" in request.headers


def _is_wanted(request: Request) -> bool:
    """Over http, a browser does not say what a request is for, so there are other signs too."""

    def header(name: str) -> str:
        return request.headers.get(name, "")

    is_beacon = request.method == "POST" and header("sec-fetch-mode") == "no-cors"
    return (
        request.method in _READING_METHODS
        and (header("sec-fetch-dest") or "empty") in _WANTED
        and not header("accept").startswith(("image/", "audio/", "video/", "text/event-stream"))
        and not (is_beacon or _is_navigation(request) or _is_media(request.url))
        and not any(map(header, ("upgrade", "range", "ping-to", "sec-purpose", "service-worker")))
    )


class Traffic:
    """It lives on the worker's loop. The browser's thread only reads its numbers."""

    def __init__(
        self,
        shared: Shared,
        site: str,
        page: Target,
        document: Response,
        manners: Manners,
        access: "Access",
        settings: FullSettings,
    ) -> None:
        self.was_loaded = False
        """The browser has asked for the page, and so does use the proxy."""
        self.failures: list[str] = []
        """A line for each request whose answer the page had to do without."""
        self.refusal: Fault | None = None
        """The page's own host has asked to be left alone."""
        self._shared, self._site, self._page, self._document = shared, site, page, document
        self._manners, self._access = manners, access
        # A script that never comes holds up the whole page, which needs time after it.
        halved = replace(cast(Settings, settings), timeout=settings.timeout / 2)
        self._settings = cast(FullSettings, halved)
        self._common = caches.common_key(settings)
        self._room = PAGE_SIZES * settings.max_bytes
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._delays: defaultdict[str, float] = defaultdict(lambda: settings.delay)
        self._robots: dict[str, asyncio.Task[str]] = {}
        self._open: dict[asyncio.Task[Response], str] = {}
        self._last: dict[tuple[str, str, bytes], asyncio.Task[Response]] = {}
        self._counts: Counter[object] = Counter()
        self._is_over = False
        self._pausing, self._paused_since, self._paused = 0, 0.0, 0.0

    @property
    def open_requests(self) -> int:
        return len(self._open)

    def clock(self) -> float:
        """Seconds that stand still during pauses: our politeness is not the page's slowness."""
        now = time.monotonic()
        paused = self._paused + (now - self._paused_since if self._pausing else 0.0)
        return now - min(paused, MAX_EXCUSED_SECONDS)

    async def end(self) -> None:
        """Drop the requests that are still open, and make no other."""
        self._is_over = True
        self.failures += [f"{url}: no answer in time" for url in self._open.values() if url]
        if tasks := [*self._open, *self._robots.values()]:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def answer(self, request: Request) -> Response:
        if _is_navigation(request) and not self.was_loaded:
            self.was_loaded = True
            return self._document
        if self._is_over or not _is_wanted(request):
            return NOTHING
        kept = self._shared.scripts.get(self._site, self._common, request.url)
        if kept and request.method == "GET":
            return kept
        same = request.method, _STAMP.sub("", request.url), request.body
        self._counts[same] += 1
        if self._counts[same] <= MAX_REPEATS:
            self._last[same] = task = asyncio.create_task(self._fetch(request))
            self._open[task] = shown(request.url) if self._counts[same] == 1 else ""
            task.add_done_callback(self._open.pop)
        await asyncio.wait([task := self._last[same]])
        return REFUSED if task.cancelled() else task.result()

    async def _fetch(self, request: Request) -> Response:
        try:
            target = Target.parse(request.url)
            self._counts["all"] += 1
            if self._counts["all"] > MAX_REQUESTS:
                raise Fault("too_large", f"the page made over {MAX_REQUESTS} requests")
            if not await self._is_allowed(target):
                raise Fault("robots", "forbidden by robots.txt")
            headers = {n: v for n, v in request.headers.items() if n not in _NOT_PASSED_ON}
            request = replace(request, headers=self._access.request_headers(target, headers))
            kind = "code" if _is_code(target.path) else "data"
            with (reply := await self._in_turn(target, kind, self._sender(target, request))).body:
                response = self._read(target, reply)
        except Fault as fault:
            self.failures.append(f"{shown(request.url)}: {fault.detail}")
            return Response(502)
        if request.method == "GET" and caches.is_script(reply, kind == "code"):
            is_common = caches.is_for_everyone(request.headers, reply) and not self._is_own(target)
            scope = self._common if is_common else self._site
            self._shared.scripts.put(scope, request.url, response)
        return response

    def _sender(self, target: Target, request: Request) -> Callable[[], Awaitable[Reply]]:
        async def send() -> Reply:
            if self._room <= 0:
                raise too_large(PAGE_SIZES * self._settings.max_bytes)
            if self.refusal and self._is_own(target):
                raise replace(self.refusal)
            if not self._is_own(target) and self._pause_of(target).is_resting:
                raise Fault("http_error", "its host has asked to be left alone (HTTP 429)")
            fetcher, method, headers = self._shared.fetcher, request.method, request.headers
            reply = await fetcher.resource(target, method, headers, request.body, self._settings)
            if reply.status == 429 and self._is_own(target):
                self.refusal = replace(error_of(reply), clues=None)
            elif reply.status == 429:
                self._pause_of(target).rest(error_of(reply).retry_after)
            return reply

        return send

    def _read(self, target: Target, reply: Reply) -> Response:
        is_whole, limit = 200 <= reply.status < 300, self._settings.max_bytes
        body = unpack(reply.body.read(), reply.codings, limit, partial=not is_whole)
        self._room -= len(body)
        if len(body) > limit:
            raise too_large(limit)
        # An application expects some answers such as 401 and 404 from its data, but not for code.
        if reply.status >= (400 if _is_code(target.path) else 500) or reply.status in (403, 429):
            self.failures.append(f"{shown(target.url)}: HTTP {reply.status}")
        return self._access.for_browser(target, response_of(reply, body))

    # ------------------------------------------------------------ Manners

    def _is_own(self, target: Target) -> bool:
        return _host(target) == _host(self._page)

    async def _is_allowed(self, target: Target) -> bool:
        if not self._settings.obey_robots:
            return True
        if target.origin == self._page.origin:
            return await self._manners.is_allowed(target)
        key = self._common, self._access.agent_for(target), target.origin
        if (text := self._shared.robots.get(key)) is None:
            if target.origin not in self._robots:
                asking = robots_text(target.origin, self._get_robots)
                self._robots[target.origin] = asyncio.create_task(asking)
            text = await self._robots[target.origin]
            self._shared.robots.put(key, text, len(text))
        rules, host = robots.parse(text), _host(target)
        self._delays[host] = max(self._delays[host], rules.delay)
        return rules.allow(target.url)

    async def _get_robots(self, target: Target) -> Reply:
        get, agent = self._shared.fetcher.first_bytes, self._access.agent_for(target)
        request = partial(get, target, "", self._settings, robots.MAX_BYTES, agent)
        return await self._in_turn(target, "code", request)

    def _pause_of(self, target: Target) -> Pause:
        if not (pause := self._shared.pauses.get(host := _host(target))):
            self._shared.pauses.put(host, pause := Pause())
        return pause

    async def _in_turn(
        self, target: Target, kind: str, request: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        after = self._manners.after_pause
        if not self._is_own(target):
            after = partial(self._pause_of(target).after, self._delays[_host(target)])
        self._counts[kind] += 1
        if self._counts[kind] <= EXCUSED[kind]:
            after = partial(self._with_clock_stopped, after)
        return await in_turn(self._turns[_host(target)], after, request)

    @asynccontextmanager
    async def _with_clock_stopped(self, after_pause: AfterPause) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if not self._pausing:
                self._paused_since = time.monotonic()
            self._pausing += 1
            try:
                await stack.enter_async_context(after_pause())
            finally:
                self._pausing -= 1
                if not self._pausing:
                    self._paused += time.monotonic() - self._paused_since
            yield


def _host(target: Target) -> str:
    return target.host.removeprefix("www.")


def shown(url: str) -> str:
    """A query may hold a visitor's token, and is of no use in a message."""
    address = without_credentials(url).partition("?")[0]
    return address.partition("//")[2].replace(":443/", "/", 1)[:100]
