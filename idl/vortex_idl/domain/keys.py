"""The key format: a URL as its path in the tree. Core makes keys; all processes read them.

    h:org|h:example|t:8080|p:blog|p:a.php|b:id=12|q:a=1|

Tokens are host labels from the right (`h`), a port (`t`), path segments (`p`), parameters that
act as segments (`b`), sorted parameters (`q`) and at most one route (`f`), as in `/#/team`. A key
is ASCII, and each token ends with `|`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from vortex_idl.generated.model import Prefix

KEY_VERSION = 1

_KEY = re.compile(
    r"(h:[!-{}~]*\|)+(t:\d+\|)?(p:[!-{}~]*\|)*(b:[!-{}~]*\|)*(q:[!-{}~]*\|)*(f:[/!][!-{}~]+\|)?"
)
_FILE = re.compile(r"p:[^|]+\.[A-Za-z][A-Za-z0-9]{0,5}\|$")
_SITE = re.compile(r"(?:h:[^|]*\|)*(?:t:\d+\|)?")
_ASCII_HOST = re.compile(r"(?:h:(?!xn--)[\w-]++\|)++", re.ASCII).fullmatch
_HOME_NAME = r"(?:index|default|home|main|start|accueil|[a-z]{2}(?:[-_][a-z]{2})?)(?:\.\w+)?"
_HOME_PATH = re.compile(rf"(?:p:{_HOME_NAME}\|)*", re.IGNORECASE)


def is_key(text: str) -> bool:
    return _KEY.fullmatch(text) is not None


def tokens(key: str) -> list[str]:
    return key.split("|")[:-1]


def parent(key: str) -> str:
    return key[: key.rfind("|", 0, -1) + 1]


def ancestors(key: str) -> Iterator[str]:
    """The key itself, then each shorter one, down to the empty key of the root."""
    while key:
        yield key
        key = parent(key)
    yield ""


def outermost(among: Iterable[str]) -> list[str]:
    """The keys that do not lie below another of them."""
    tops: list[str] = []
    for key in sorted(among):
        if not (tops and key.startswith(tops[-1])):
            tops.append(key)
    return tops


def subtree(key: str) -> tuple[str, str]:
    """The half-open range that holds a key and all below it."""
    return key, key + "\x7f"


def site(key: str) -> str:
    """The host and port tokens."""
    match = _SITE.match(key)
    return match[0] if match else ""


def host(key: str) -> str:
    """The host name, less `www.`."""
    return _host_of_site(site(key))


@lru_cache(maxsize=10_000)
def _host_of_site(key: str) -> str:
    return ".".join(token[2:] for token in reversed(tokens(key)) if token[0] == "h")


def without_route(key: str) -> str:
    end = key.find("|f:")
    return key if end < 0 else key[: end + 1]


def without_query(key: str) -> str:
    """Without its route too. Like a query, a route is a variant of the page before it."""
    end = key.find("|q:")
    return without_route(key) if end < 0 else key[: end + 1]


def path(key: str) -> str:
    """The tokens between the site and the query."""
    return without_query(key).removeprefix(site(key))


def has_home_path(key: str) -> bool:
    """Whether the path is empty, or is one that home pages have, such as /en/index.html."""
    return bool(_HOME_PATH.fullmatch(path(key)))


def is_on_subdomain(key: str, above: str) -> bool:
    """Whether a key that lies below another is on a subdomain of it."""
    return key.startswith("h:", len(above))


def owns(prefix: Prefix, key: str) -> bool:
    if prefix.page:
        return key == prefix.key or key.startswith((prefix.key + "q:", prefix.key + "f:"))
    return key.startswith(prefix.key) and not (prefix.host and is_on_subdomain(key, prefix.key))


def stem(key: str, passes: int = 1, floor: str = "") -> str:
    """Drop the query and the file level, then a segment for each further pass, down to `floor`."""
    cut = without_query(key)
    if _FILE.match(cut, len(parent(cut))):
        cut = parent(cut)
    for _ in range(passes - 1):
        if cut.startswith(("p:", "b:"), len(parent(cut))):
            cut = parent(cut)
    return max(cut, floor, key=len)


def bare_url(key: str) -> str:
    """The key as an address with no scheme: `example.org:8080/blog?a=1`."""
    host = path = query = route = ""
    for token in key.split("|")[:-1]:
        kind = token[0]
        if kind == "p":
            path += "/" + token[2:]
        elif kind == "h":
            host = f"{token[2:]}.{host}" if host else token[2:]
        elif kind == "t":
            host += token[1:]
        elif kind == "f":
            route = "#" + token[2:]
        else:
            query += ("&" if query else "?") + token[2:]
    return f"{host}{path or '/'}{query}{route}" if query or route else host + path


def url(key: str) -> str:
    return "https://" + bare_url(key)


def label(key: str) -> str:
    """The key for people to read, with the host and escapes decoded: `café.example/été`."""
    if _ASCII_HOST(key):
        return ".".join(key[2:-1].split("|h:")[::-1])
    host, slash, rest = bare_url(key).partition("/")
    if "xn--" in host:
        with suppress(UnicodeError):
            host = host.encode().decode("idna")
    readable = unquote(rest)
    intact = readable.isprintable() and "\ufffd" not in readable
    return host + slash + (readable if intact else rest)
