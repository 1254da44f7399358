"""What a fetch means: a page to store, a hop of a redirect chain, or another try.

A worker never follows a redirect, because the target may be on a host that has to wait for its
turn, or outside the crawl. Each hop comes back here instead:

- If the target has the page's own key, as from http to https, the page stays in the queue with its
  new address.
- Otherwise the page is stored as a redirect, and JacomyTree queues the target if it is in scope.
  Within one site, or from a redirector, the page becomes an alias of its target. Any other redirect
  is a link.
- But one that may be a wall, or may come back, is followed before it is stored: see detours.py.

The chain so far travels with the queued page, in its notes, so that a loop is seen whichever
workers fetch its hops.
"""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace

from vortex_core import routes
from vortex_core.rulebook import Rulebook
from vortex_core.scheduling import detours, outlinks, page_claims
from vortex_core.scheduling.detours import Detour
from vortex_core.scheduling.link_table import LinkTable
from vortex_core.scheduling.outcomes import MEANINGS
from vortex_core.url import InvalidUrl, Url
from vortex_core.walls import redirects, responses
from vortex_idl.domain import keys
from vortex_idl.domain.bans import ERASED_TARGET
from vortex_idl.domain.wall_signatures import Finding
from vortex_idl.generated.crawl import Fetch, Task
from vortex_idl.generated.jacomytree import PageResult, QueuedPage
from vortex_idl.generated.model import EntityRef, Outcome

MAX_HOPS = 10
MAX_TRIES = 3
# "Too many requests" is about our pace, and no fault of the page.
MAX_TRIES_WHEN_THROTTLED = 5
MAX_CRASHES = 5
# A host that asks for a longer wait is left for another crawl.
MAX_RETRY_AFTER = 600
# It stands in a chain for the hops of a detour that has given the page its cookies.
_LET_IN = "let in"


@dataclass
class QueueNotes:
    """What Core has learnt of a queued page. It is stored in the queue, and outlasts a restart.

    Corpus files hold these fields as JSON, so they cannot be renamed.
    """

    chain: list[str] = field(default_factory=list)
    """A digest of the address and cookies of each earlier hop of its redirect chain."""
    tries: int = 0
    crashes: int = 0
    detour: Detour | None = None

    @staticmethod
    def of(page: QueuedPage) -> "QueueNotes":
        fields = json.loads(page.notes) if page.notes else {}
        if "detour" in fields:
            fields["detour"] = Detour(**fields["detour"])
        return QueueNotes(**fields)

    def text(self) -> str:
        return json.dumps({name: v for name, v in asdict(self).items() if v is not None})


def _queue_again(page: QueuedPage, notes: QueueNotes) -> PageResult:
    fetch = Fetch(task=page.task.id, outcome="not_fetched")
    return PageResult(fetch=fetch, again=replace(page, notes=notes.text()))


def queue_as(pages: list[QueuedPage]) -> list[PageResult]:
    """Results that only leave these pages waiting, with the addresses that they now have."""
    return [_queue_again(page, QueueNotes.of(page)) for page in pages]


def after_crash(page: QueuedPage) -> PageResult:
    """Count a worker's death against a page that it held. After too many, give the page up."""
    notes = QueueNotes.of(page)
    notes.crashes += 1
    if notes.crashes < MAX_CRASHES:
        return _queue_again(page, notes)
    detail = f"a worker died {MAX_CRASHES} times while fetching it"
    return PageResult(fetch=Fetch(task=page.task.id, outcome="crashed", detail=detail))


def falls_back(page: QueuedPage, fetch: Fetch) -> bool:
    """Whether to try http next, for an address that was typed with no scheme."""
    guessed_https = page.guessed and page.task.url.startswith("https:")
    return guessed_https and MEANINGS[fetch.outcome].may_lack_https


def is_retried(page: QueuedPage, fetch: Fetch) -> bool:
    tries = MAX_TRIES_WHEN_THROTTLED if fetch.http_status == 429 else MAX_TRIES
    patient = (fetch.retry_after or 0) <= MAX_RETRY_AFTER
    return fetch.passing and patient and QueueNotes.of(page).tries + 1 < tries


class ResultBuilder:
    """Turns fetches into results, whose URLs are the rows of one table."""

    def __init__(
        self,
        book: Rulebook,
        max_listed: int,
        owner: Callable[[str], EntityRef | None] = lambda key: None,
    ) -> None:
        """`owner` gives the entity of a key. It is asked only about suspect redirects."""
        self._owner = owner
        self.table = LinkTable(book)
        self._book = book
        self._max_listed = max_listed

    def read(self, page: QueuedPage, fetch: Fetch) -> PageResult:
        # Before any retry: a challenge that comes with 429 or 503 would only come again.
        findings = list(_findings(page, fetch))
        if walled := self._as_finding(page, fetch, findings):
            return walled
        if falls_back(page, fetch):
            task = replace(page.task, url="http" + page.task.url.removeprefix("https"))
            return _queue_again(replace(page, task=task, guessed=False), QueueNotes.of(page))
        if is_retried(page, fetch):
            notes = QueueNotes.of(page)
            return _queue_again(page, replace(notes, tries=notes.tries + 1))
        # Whoever overrules a wall says that the page is real, though every address may give it.
        if fetch.soft_404 and not findings:
            may_be_home = _is_from_home(page) or bool(page.detour)
            fetch = page_claims.as_soft_404(self._book, page, fetch, may_be_home)
        fetch = page_claims.with_frames(self._book, page, fetch)
        if fetch.outcome == "redirect":
            return self._redirect(page, fetch)
        if (detour := _detour_away(page)) is not None:
            return self._end_detour(page, detour, Url.parse(page.task.url), fetch)
        result = PageResult(fetch=_without_links(fetch))
        if fetch.outcome == "ok":
            result.url = page.task.url if Url.stored(page.task.url).key == page.key else ""
            result.links = outlinks.links(self.table, fetch, self._row_of_link(page, fetch))
            result.fetch.rejected_links += len(fetch.links) - len(result.links.targets)
            if fetch.listed and not page.depth:
                result.listed, result.listed_elsewhere = outlinks.listed_rows(
                    self.table, self._book, page, self._max_listed, fetch.listed
                )
            named = itertools.chain(result.links.targets, result.listed, result.listed_elsewhere)
            result.spellings = self.table.take_spellings(named)
            result.canonical = page_claims.canonical(self._book, page, fetch)
        return result

    def _row_of_link(self, page: QueuedPage, fetch: Fetch) -> Callable[[str], int]:
        if fetch.via != "browser":
            return self.table.add
        here = Url.parse(page.task.url)
        return lambda href: self.table.add_url(routes.linked_from(self._book, here, href))

    def _as_finding(
        self, page: QueuedPage, fetch: Fetch, findings: Iterable[Finding]
    ) -> PageResult | None:
        """The first finding that no user has overruled. Nothing else of the fetch is kept."""
        for outcome, evidence in findings:
            if not self._book.is_overruled(page.key, outcome):
                found = Fetch(task=page.task.id, outcome=outcome, detail=evidence)
                # These two tell how the page's own address answered.
                found.http_status, found.location = fetch.http_status, fetch.location
                if detour := _detour_away(page):
                    found.http_status, found.location = detour.status, detour.location
                return PageResult(fetch=found)
        return None

    def _redirect(self, page: QueuedPage, fetch: Fetch) -> PageResult:
        try:
            target = self._book.without_hashbang(Url.parse(fetch.location or ""))
        except InvalidUrl as error:
            return _failed(fetch, "bad_redirect", f"invalid target: {error}")
        if self._book.is_erased(target):
            return _failed(fetch, "bad_redirect", ERASED_TARGET)
        detour, here = _detour_away(page), Url.parse(page.task.url)
        origin = Url.parse(detour.origin) if detour else here
        if here.route and target.site.key == here.site.key:
            # As in a browser, the fragment goes with a redirect, such as that from http to https.
            target = replace(target, route=here.route).routed()
        # A short link may well name a log-in page, or a domain that is for sale.
        is_judged = not self._book.is_redirector(page.key)
        known = redirects.findings(origin, target) if is_judged else ()
        if walled := self._as_finding(page, fetch, known):
            return walled
        # Many sites set a cookie and redirect to the same address. So a chain is a loop only
        # when an address comes back with the same cookies.
        notes = QueueNotes(
            chain=[*QueueNotes.of(page).chain, _hop_digest(page.task.url, page.task.cookies)]
        )
        if _hop_digest(target.href, fetch.cookies) in notes.chain or len(notes.chain) > MAX_HOPS:
            return _failed(
                fetch, "redirect_loop", f"still redirecting after {len(notes.chain)} hops"
            )
        task = Task(id=page.task.id, url=target.href, cookies=fetch.cookies)
        again = replace(page, task=task, guessed=False, detour="")
        if page.key in (target.key, key := self._book.read(target).url.key):
            return _queue_again(again, notes)
        if not detour and is_judged and self._is_suspect(page, here, target, fetch):
            detour = Detour(
                here.routed().href, target.href, fetch.http_status, fetch.cookies, fetch.captured_at
            )
        if not detour:
            stored = self._stored_redirect(page, fetch.http_status, task, notes)
            stored.fetch.captured_at = fetch.captured_at
            return stored
        if (owner := self._owner(key)) and owner.status == "OUT":
            return self._end_detour(page, detour, target, replace(fetch, clues=None))
        return _queue_again(replace(again, detour=key), replace(notes, detour=detour))

    def _is_suspect(self, page: QueuedPage, here: Url, target: Url, fetch: Fetch) -> bool:
        def leaves_entity() -> bool:
            return self._owner(page.key) != self._owner(target.key)

        # A redirector's own address says where it leads, and that has been read already.
        return not self._book.is_redirector(target.key) and detours.is_suspect(
            here, target, fetch.http_status, not page.depth, leaves_entity
        )

    def _end_detour(self, page: QueuedPage, detour: Detour, last: Url, fetch: Fetch) -> PageResult:
        """The result for a page whose detour stops at `last`, which is another page.

        If `last` may not be fetched, `fetch` is the redirect to it, without its clues.
        """
        task = Task(id=page.task.id, url=detour.location, cookies=detour.cookies)
        findings = detours.findings(detour, last, fetch)
        if detours.is_let_in(detour, last, fetch):
            if again := _after_letting_in(page, detour, last):
                return again
            task, findings = page.task, iter(())
        notes = QueueNotes(chain=QueueNotes.of(page).chain[:1])
        walled = self._as_finding(page, fetch, findings)
        stored = walled or self._stored_redirect(page, detour.status, task, notes)
        stored.fetch.captured_at = detour.captured_at
        return stored

    def _stored_redirect(
        self, page: QueuedPage, status: int | None, hop: Task, notes: QueueNotes
    ) -> PageResult:
        target = Url.stored(hop.url)
        fetch = Fetch(task=hop.id, outcome="redirect", http_status=status, location=target.href)
        row = self.table.add_url(target)
        return PageResult(
            fetch=replace(fetch, detail=f"to {target.href}"),
            target=row,
            spellings=self.table.take_spellings([row]),
            place="share" if outlinks.is_share(self.table, target.href, row) else "content",
            is_alias=target.site.key == keys.site(page.key) or self._book.is_redirector(page.key),
            hop=QueuedPage(task=hop, key=target.key, notes=notes.text()),
        )


def _after_letting_in(page: QueuedPage, detour: Detour, last: Url) -> PageResult | None:
    """Ask once more for an inner page, if its gate gave a cookie and led to the home page.

    A browser keeps that cookie, and the next click works. Here each page starts with none.
    """
    chain, origin = QueueNotes.of(page).chain, Url.parse(detour.origin)
    if _LET_IN in chain or not page.task.cookies:
        return None
    if keys.has_home_path(origin.key) or not keys.has_home_path(last.key):
        return None
    task = Task(id=page.task.id, url=detour.origin, cookies=page.task.cookies)
    return _queue_again(replace(page, task=task, detour=""), QueueNotes([*chain[:1], _LET_IN]))


def _without_links(fetch: Fetch) -> Fetch:
    # On a struct with so many fields, `replace` and `copy` take several times as long.
    bare = Fetch(task=fetch.task, outcome=fetch.outcome)
    vars(bare).update(vars(fetch))
    bare.links, bare.anchors, bare.nofollow, bare.listed = [], [], [], []
    bare.places, bare.sentences, bare.fingerprints, bare.clues = [], [], [], None
    return bare


def _failed(fetch: Fetch, outcome: Outcome, detail: str) -> PageResult:
    return PageResult(fetch=replace(fetch, outcome=outcome, detail=detail, clues=None))


def _detour_away(page: QueuedPage) -> Detour | None:
    """The page's detour, unless that has come back to it."""
    detour = QueueNotes.of(page).detour if page.detour else None
    if detour and detours.is_back(Url.parse(detour.origin), Url.parse(page.task.url)):
        return None
    return detour


def _findings(page: QueuedPage, fetch: Fetch) -> Iterator[Finding]:
    """What a response seems to be, whether it came from the page's address or from a detour's."""
    if fetch.clues:
        detour, here = _detour_away(page), Url.parse(page.task.url)
        origin = Url.parse(detour.origin) if detour else here
        for outcome, evidence in responses.findings(origin, fetch.http_status, fetch.clues):
            if detour:
                evidence = f"it redirects to {redirects.shown(here)}, which is {evidence}"
            yield Finding(outcome, evidence)


def _is_from_home(page: QueuedPage) -> bool:
    """Whether the page's chain of redirects began at its site's home page."""
    site = page.task.url.split("/")[2].removeprefix("www.")
    homes = (f"{scheme}://{www}{site}/" for scheme in ("http", "https") for www in ("", "www."))
    return any(QueueNotes.of(page).chain[:1] == [_hop_digest(home, "")] for home in homes)


def _hop_digest(url: str, cookies: str) -> str:
    return hashlib.blake2s(f"{url} {cookies}".encode(), digest_size=6).hexdigest()
