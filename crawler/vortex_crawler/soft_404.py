"""Soft 404s: telling a site's "not found" page from a real one, when both come with status 200.

Once in a crawl, a site is asked for an address that cannot exist. What it answers is its *probe*. A
page that is the same as the probe does not exist either. Each page is compared with the probe
alone, so the result does not depend on which other pages were read before.

A false alarm loses a real page. So the less clearly the probe says "not found", the more exactly a
page must match it.
"""

import re
from urllib.parse import unquote_plus

from vortex_crawler.fetcher import Target
from vortex_crawler.reading import not_found
from vortex_idl.domain.documents import HTML, without_credentials
from vortex_idl.generated.crawl import Fetch, Probe, Soft404

# One word, so that it is easy to find where a page repeats the address that was asked for.
INVENTED = "vortexprobe7k2q9x"
# Core keeps the probes, so a long one is known by its start and its digest.
MAX_TEXT = 50_000
MAX_LINKS = 1000
# Where nothing says "not found", one word in this many may be a date or a token, and three at most.
WORDS_FOR_A_TOKEN, MAX_TOKENS = 40, 3

# A site that serves its home page for every address still has a home page.
_HOME = re.compile(
    r"/(?:[a-z]{2}(?:[-_][a-z]{2})?(?:/|$))?(?:(?:index|default|home)(?:\.\w+)?/?)?", re.IGNORECASE
).fullmatch
_ERROR_ADDRESS = re.compile(r"(?<![\da-z])404(?![\da-z])|not[-_]?found|(?:error|page)404", re.I)
_CLOCK = re.compile(r"\d:\d\d:\d\d")
_DIGIT = re.compile(r"\d")
_PIECE = re.compile(r"[^\W_]+")


def site_of(target: Target) -> str:
    """What a probe holds for: both schemes of a host, with or without `www.`."""
    return target.origin.partition("//")[2].removeprefix("www.")


def needs_probe(target: Target, fetch: Fetch) -> bool:
    """Whether a probe could show this answer to be a soft 404."""
    if fetch.soft_404 or _HOME(_without_query(target.path)):
        return False
    if fetch.location:
        path = fetch.location.removeprefix(target.origin)
        return path.startswith("/") and bool(_ERROR_ADDRESS.search(_without_query(path)))
    return fetch.outcome == "ok" and fetch.media_type in (HTML, "text/plain") and not fetch.listed


def probe_of(site: str, fetch: Fetch) -> Probe:
    """What to remember of the answer for the invented address."""
    if fetch.outcome != "ok":
        return Probe(site=site, location=fetch.location)
    links = [*fetch.links, *fetch.frames][:MAX_LINKS]
    # A bare menu is too little to know a page by.
    digest = fetch.digest if fetch.title or not_found.own_length(fetch) > 0 else None
    return Probe(
        site=site, text=fetch.text[:MAX_TEXT], title=fetch.title, links=links, digest=digest
    )


def needs_text(url: str, probe: Probe) -> bool:
    """Whether `compare` would look at the text of this page."""
    return probe.text is not None or _without_query(url) == _without_query(probe.location or "")


def compare(url: str, fetch: Fetch, probe: Probe) -> Soft404 | None:
    """The evidence that a fetch is a soft 404, if there is any. The fetch must have its text."""
    if probe.location:
        return _compare_redirect(url, fetch, probe.location)
    if probe.text is None or fetch.location:
        return None
    evidence = f"the invented address /{INVENTED} gives the same page"
    # Such a page may suggest other things to read each time, so its title is enough.
    if not_found.is_error_title(probe.title) and _differences(url, probe.title, fetch.title) == []:
        return Soft404(evidence=evidence)
    shown, expected = f"{fetch.title} {fetch.text}", f"{probe.title} {probe.text}"
    if len(fetch.text) >= MAX_TEXT and fetch.digest and fetch.digest == probe.digest:
        shown = f"{fetch.title} {fetch.text[:MAX_TEXT]}"
    if (changed := _differences(url, expected, shown)) is None:
        return None
    if not_found.says_not_found(expected):
        return Soft404(evidence=evidence)
    if _is_only_alike(url, fetch, probe, changed):
        return Soft404(evidence=evidence, by_likeness=True)
    return None


def _compare_redirect(url: str, fetch: Fetch, location: str) -> Soft404 | None:
    """Many sites send unknown addresses to their home page, or to a log-in. Those are real."""
    location = _without_query(location)
    if _without_query(fetch.location or url) != location:
        return None
    is_short = not_found.own_length(fetch) <= not_found.MAX_OWN_TEXT
    if (
        _ERROR_ADDRESS.search(location.split("/", 3)[3])
        or not_found.is_error_title(fetch.title)
        or (is_short and not_found.says_not_found(f"{fetch.title} {fetch.text}"))
    ):
        shown = without_credentials(location)
        where = f"to {shown}, as this page does" if fetch.location else "to this page"
        return Soft404(evidence=f"the invented address /{INVENTED} redirects {where}")
    return None


def _is_only_alike(url: str, fetch: Fetch, probe: Probe, changed: list[str]) -> bool:
    """Whether a page is the probe's twin, given the dates and tokens in which they differ."""
    expected = f"{probe.title} {probe.text}".lower()
    # A script's shell is the same at every address, the real ones too.
    if _has_other_links(url, fetch, probe) or fetch.needs_javascript:
        return False
    # A calendar's pages differ in a date, which is the one in their address.
    tokens = [word for word in changed if not _CLOCK.search(word)]
    if any(_pieces(word) <= _address_pieces(url) for word in tokens):
        return False
    if not_found.apologises(expected) and "javascript" not in expected:
        return True
    allowed = min(MAX_TOKENS, len(expected.split()) // WORDS_FOR_A_TOKEN)
    return probe.digest is not None and INVENTED not in expected and len(tokens) <= allowed


def _differences(url: str, expected: str, shown: str) -> list[str] | None:
    """The dates and tokens in which a page's words differ from the probe's. None if others do.

    Where the probe repeats its own address, the page may repeat its own.
    """
    wanted, words = expected.split(), shown.split()
    changed, at = [], 0
    for number, word in enumerate(wanted):
        if INVENTED in word.lower():
            echo = _address_pieces(url) | _pieces(word.lower().replace(INVENTED, " "))
            following, first = wanted[number + 1 : number + 2], at
            while at < len(words) and _pieces(words[at]) <= echo:
                if at > first and [words[at]] == following:
                    break
                at += 1
            continue
        if at == len(words):
            return None
        if words[at] != word:
            if not _are_tokens(word, words[at]):
                return None
            changed.append(words[at])
        at += 1
    return changed if at == len(words) else None


def _are_tokens(one: str, other: str) -> bool:
    """Whether two words could be a time, a counter or an id that is new with each answer."""
    return all(
        _DIGIT.search(word) or (len(word) == len(one) >= 8 and not word[1:].islower())
        for word in (one, other)
    )


def _has_other_links(url: str, fetch: Fetch, probe: Probe) -> bool:
    """A relative link leads elsewhere from each address, so links are compared by their ends."""
    known = set(map(_ending, probe.links))
    links = [*fetch.links, *fetch.frames][:MAX_LINKS]
    others = [link for link in links if _ending(link) not in known and not url.startswith(link)]
    return len(others) > sum(INVENTED in link for link in probe.links)


def _ending(url: str) -> str:
    return url.rstrip("/").rpartition("/")[2]


def _without_query(url: str) -> str:
    return url.partition("?")[0]


def _pieces(text: str) -> set[str]:
    return set(_PIECE.findall(text.lower()))


def _address_pieces(url: str) -> set[str]:
    return _pieces(f"{url} {unquote_plus(url)}")
