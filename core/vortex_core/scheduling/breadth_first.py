"""The decision on a frontier: which pages each visit takes up next, or that it is over.

A frontier holds the pages that an idle visit could fetch next, best first. A level is chosen only
when the one before it is all fetched, so the same site gives the same pages whatever the order in
which the workers reported.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from vortex_core.rulebook import Rulebook
from vortex_core.scheduling.traps import Traps
from vortex_core.scheduling.verdicts import verdict
from vortex_core.table import TableBuilder
from vortex_core.url import InvalidUrl, Url
from vortex_idl.generated.crawl import Visit
from vortex_idl.generated.jacomytree import (
    Advance,
    Candidate,
    Frontier,
    PerQueueRole,
    QueueRole,
    StartPage,
)
from vortex_idl.generated.model import Address

SITEMAP_PATHS = ("/robots.txt", "/sitemap.xml")

# A sitemap and a short link (`errand`) are fetched only to find pages, so the cap leaves them out.
COUNTS_FOR_CAP: PerQueueRole[bool] = {
    "start": True,
    "page": True,
    "sitemap": False,
    "errand": False,
    "canonical": False,
}
# Only an address that was found by following links can come from an endless series.
MAY_BE_TRAP: PerQueueRole[bool] = {
    "start": False,
    "page": True,
    "sitemap": False,
    "errand": False,
    "canonical": False,
}


def max_forbidden(cap: int) -> int:
    """How many pages of a visit robots.txt may forbid before they begin to count for its cap.

    Without a limit, a site with a million forbidden links would be tried link by link.
    """
    return 1000 + 2 * cap


def _room(visit: Visit) -> int:
    forbidden = min(visit.outcomes.get("robots", 0), max_forbidden(visit.max_pages))
    return visit.max_pages - visit.admitted + forbidden


@dataclass
class _Choice:
    admitted: list[Candidate] = field(default_factory=list)
    traps: Counter[int] = field(default_factory=Counter)
    capped: set[int] = field(default_factory=set)


def _choose(frontier: Frontier, year: int) -> _Choice:
    room = {visit.entity.id: _room(visit) for visit in frontier.visits}
    traps, choice = {entity: Traps(year) for entity in room}, _Choice()

    def admit(entity: int, key: str, role: QueueRole) -> bool:
        """Give a candidate its place, or else note why it has none."""
        if MAY_BE_TRAP[role] and traps[entity].is_trap(key):
            choice.traps[entity] += 1
            return False
        if COUNTS_FOR_CAP[role] and room[entity] <= 0:
            choice.capped.add(entity)
            return False
        room[entity] -= COUNTS_FOR_CAP[role]
        return True

    if pages := frontier.pages:
        rows = zip(pages.entities, pages.depths, pages.keys, pages.urls, strict=True)
        choice.admitted = [
            Candidate(entity=entity, address=Address(key=key, url=url), depth=depth, role="page")
            for entity, depth, key, url in rows
            if admit(entity, key, "page")
        ]
    choice.admitted += [c for c in frontier.candidates if admit(c.entity, c.address.key, c.role)]
    return choice


def advance(frontier: Frontier, year: int) -> Advance:
    """Admit the candidates that are no traps, up to the cap. With none left, give the verdict.

    A page that robots.txt forbids gives its place under the cap back, but only a worker can tell.
    So while admitted pages may yet make room, the frontier stays *open*: its other candidates are
    offered again, and only then counted as traps or as left out by the cap.
    """
    visits = {visit.entity.id: visit for visit in frontier.visits}
    choice = _choose(frontier, year)
    pages = [candidate for candidate in choice.admitted if COUNTS_FOR_CAP[candidate.role]]
    is_open = frontier.follows_links and any(page.entity in choice.capped for page in pages)
    if frontier.follows_links and any(visit.outcomes.get("robots") for visit in visits.values()):
        # Places that came free are filled before the walk goes any deeper.
        shallowest = min((page.depth for page in pages), default=0)
        is_open |= any(page.depth > shallowest for page in pages)
        pages = [page for page in pages if page.depth == shallowest]
    admitted = pages if is_open else choice.admitted
    for candidate in admitted:
        visit = visits[candidate.entity]
        visit.admitted += COUNTS_FOR_CAP[candidate.role]
        visit.level = max(visit.level, candidate.depth)
    starts: dict[int, list[StartPage]] = {}
    for start in frontier.starts:
        starts.setdefault(start.entity, []).append(start)
    for entity, visit in visits.items():
        visit.level = max(visit.level, 0)
        if not is_open:
            visit.traps += choice.traps[entity]
            visit.capped |= entity in choice.capped
        if frontier.follows_links and not admitted:
            visit.verdict = verdict(visit, starts.get(entity, []))
    return Advance(
        visits=frontier.visits,
        admitted=admitted,
        follows_links=frontier.follows_links and not is_open,
        revision=frontier.revision,
    )


def _looks_like_account(book: Rulebook, url: Url) -> bool:
    """On a platform, the rules would make an entity of `/sitemap.xml`."""
    proposal = book.propose(url)
    return bool(proposal and proposal.prefix.key == url.key)


def complete_starts(
    frontier: Frontier, book: Rulebook, table: TableBuilder, sitemaps: bool
) -> None:
    """Give home pages their keys, and add the places where each site lists its pages."""
    found: dict[tuple[int, str], Candidate] = {}
    counts = Counter(candidate.entity for candidate in frontier.candidates)
    deep = {visit.entity.id for visit in frontier.visits if visit.depth}

    def add(entity: int, href: str, role: QueueRole, guessed: bool) -> None:
        with suppress(InvalidUrl):
            url = Url.parse(href)
            if role == "sitemap" and _looks_like_account(book, url):
                table.add_derived(url.key, url, propose=False)
            else:
                table.add_url(url)
            url = book.read(url).url
            address = Address(key=url.key, url=url.href, guessed=guessed)
            found.setdefault(
                (entity, url.key), Candidate(entity=entity, address=address, depth=0, role=role)
            )

    for candidate in frontier.candidates:
        entity, address = candidate.entity, candidate.address
        if address.key:
            found.setdefault((entity, address.key), candidate)
        else:
            # A home page. If it is the only start page, no link shows that its scheme works.
            add(entity, address.url, candidate.role, guessed=counts[entity] == 1)
    for start in list(found.values()) if sitemaps else ():
        origin = "/".join(start.address.url.split("/", 3)[:3])
        for path in SITEMAP_PATHS if start.entity in deep else ():
            add(start.entity, origin + path, "sitemap", start.address.guessed)
    frontier.candidates = list(found.values())
