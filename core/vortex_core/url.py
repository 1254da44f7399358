"""URLs: parsed by the WHATWG rules, and tokenised into keys. docs/urls.md has the equivalences."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import ada_url

from vortex_core.suffixes import domain_of, host_key, is_ip_or_localhost, registrable
from vortex_core.tokens import path_tokens, query_tokens, route_token
from vortex_idl.domain import keys
from vortex_idl.domain.quoting import quoted

__all__ = ["MAX_LENGTH", "ErasedUrl", "InvalidUrl", "Site", "Url", "domain_of", "quoted"]

MAX_LENGTH = 8192
MAX_HOST_LENGTH = 253

# Most URLs are already as a parser would write them, and their paths as a key would.
_PLAIN = re.compile(
    r"(https?://[a-z0-9.:-]++)((?:/(?!\.)[\w.~,:@=+!-]*+)++)(?:\?([\w.~,:@=+!&%/;-]*+))?", re.ASCII
).fullmatch
# A parser leaves it as it is: it has no port, and its last label cannot be read as a number.
_PLAIN_ORIGIN = re.compile(r"https?://(?:[a-z0-9-]++\.)++[a-z]++").fullmatch
_SERIALISED = re.compile(r"(https?://)(?:[^/@]*@)?([^/]*)([^?]*)\??(.*)").fullmatch
_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*").fullmatch
# In `example.org:8080`, what looks like a scheme is a host.
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d+(?:[/?#]|$))|[a-z][a-z0-9+.-]*://", re.I).match
_SEVERAL = re.compile(r"[\t\r\n]|\s(?:https?://|www\.)", re.I).search
_HOST_AND_DOT = re.compile(r"\s*+(?:https?://)?+[^/?#:\s]++(?<=\w\.)", re.I).match
_BLANKS = " \t\r\n\f\v\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff"
_WRAPPERS = {"<>", '""', "''", "“”", "«»"}


class InvalidUrl(ValueError):
    """The message is the reason."""


class ErasedUrl(InvalidUrl):
    """It is well formed, but the corpus may not store it. A crawl leaves it out like a bad one."""

    def __init__(self) -> None:
        super().__init__("it was erased from this corpus, and cannot be stored again")


@dataclass(slots=True, unsafe_hash=True)
class Site:
    """URLs share it, so never change one. Frozen, it would take three times as long to make."""

    origin: str
    """The scheme, host and port as they were written: `http://www.example.org:8080`."""
    host: str
    key: str


@dataclass(slots=True)
class Url:
    href: str
    """The address to fetch: as the site wrote it, less credentials and any fragment but a route."""
    key: str
    site: Site
    guessed: bool = False
    """It was typed with no scheme."""
    hashbang: str = field(default="", compare=False)
    """What followed `#!`. It is no part of the key, and only the rule `hashbang` reads it."""
    route: str = field(default="", compare=False)
    """The fragment, if it starts with `/` or `!`. Only `routed` puts it in the key."""

    @property
    def host(self) -> str:
        """The host name, less `www.`."""
        return self.site.host

    @property
    def tail(self) -> str:
        """The path and query of `href`."""
        return self.href[self.href.index("/", len("https://")) :]

    def routed(self) -> "Url":
        """The page that its route names, if it has one. routes.py says where that holds."""
        if not self.route or "#" in self.href or len(self.href + self.route) > MAX_LENGTH:
            return self
        try:
            fragment = _serialised(f"{self.site.origin}/#{self.route}").partition("#")[2]
        except InvalidUrl:
            return self
        if not (token := route_token(fragment)):
            return self
        href = f"{self.href}#{fragment}"
        return Url(href, self.key + token, self.site, self.guessed, route=fragment)

    def unrouted(self) -> "Url":
        """The page that a route is on."""
        href = self.href.partition("#")[0]
        return Url(href, keys.without_route(self.key), self.site, self.guessed)

    @staticmethod
    def stored(text: str) -> "Url":
        """The address of a stored or queued page. It has a fragment only if it is a route."""
        return Url.parse(text).routed()

    @staticmethod
    def parse(text: str, base: str | None = None) -> "Url":
        """A URL as the web gives it: absolute, or relative to `base`."""
        return _plain(text) or _parsed(text, base)

    @staticmethod
    def typed(text: str) -> "Url":
        """A URL as people type or paste it. With no scheme, https is guessed."""
        # A dot after the host is a sentence's full stop, and many servers refuse it.
        if dotted := _HOST_AND_DOT(text):
            text = dotted[0][:-1] + text[dotted.end() :]
        if url := _plain(text):
            return url
        text = text.strip(_BLANKS)
        if text[:1] + text[-1:] in _WRAPPERS:
            text = text[1:-1].strip(_BLANKS)
        if not text:
            raise InvalidUrl("it is empty")
        if _SEVERAL(text):
            raise InvalidUrl("it holds several addresses or lines; give one at a time")
        return _parsed(text, None) if _SCHEME(text) else _guessed(text.removeprefix("//"))


def _plain(text: str) -> Url | None:
    """The fast path, for a URL that needs no normalising. None sends it to the full parser."""
    if len(text) > MAX_LENGTH or not (match := _PLAIN(text)):
        return None
    origin, path, query = match.groups()
    site = _site(origin)
    if site.origin != origin:
        return None
    path = path.rstrip("/")
    key = f"{site.key}{path.replace('/', '|p:')[1:]}|" if path else site.key
    return Url(text, key + query_tokens(query) if query else key, site)


def _parsed(text: str, base: str | None) -> Url:
    # A fragment may be of any length. Its mark stays, or spaces before it would be trimmed.
    address, mark, fragment = text.partition("#")
    href = _serialised(address + mark, base).partition("#")[0]
    if len(href) > MAX_LENGTH:
        raise InvalidUrl(f"it is longer than {MAX_LENGTH:,} characters")
    if not (match := _SERIALISED(href)):
        raise InvalidUrl(f"only http and https are accepted, not {href.partition(':')[0][:40]}:")
    scheme, authority, path, query = match.groups()
    # A user name and password are never sent, and exports would publish them.
    href = scheme + href[match.start(2) :]
    site = _site(scheme + authority)
    key = site.key + path_tokens(path) + query_tokens(query)
    hashbang = fragment[1:] if fragment.startswith("!") else ""
    route = fragment if fragment.startswith(("/", "!")) else ""
    return Url(href, key, site, hashbang=hashbang, route=route)


def _guessed(text: str) -> Url:
    """Read an address that was typed with no scheme."""
    authority = re.split(r"[/\\?#]", text, maxsplit=1)[0]
    if not authority:
        raise InvalidUrl("it has no host")
    if "@" in authority:
        raise InvalidUrl("it looks like an e-mail address")
    if " " in authority:
        raise InvalidUrl("it is not a web address")
    url = Url.parse(("http://" if authority.endswith(":80") else "https://") + text)
    # To a browser, 3.14 and 2024 are IPv4 addresses. In a list of sites, they are numbers.
    if (
        url.host[-1].isdigit()
        and is_ip_or_localhost(url.host)
        and not authority.startswith(url.host)
    ):
        raise InvalidUrl("it is a number, not a web address")
    url.guessed = True
    return url


def _serialised(text: str, base: str | None = None) -> str:
    if len(text) > 2 * MAX_LENGTH:
        raise InvalidUrl(f"it is longer than {MAX_LENGTH:,} characters")
    try:
        return ada_url.normalize_url(text) if base is None else ada_url.join_url(base, text)
    except ValueError:
        if base is None and not _SCHEME(text.strip()):
            raise InvalidUrl("it does not start with http:// or https://") from None
        raise InvalidUrl("its host or port is missing or malformed") from None


@lru_cache(maxsize=1 << 16)
def _site(origin: str) -> Site:
    if not _PLAIN_ORIGIN(origin) or "xn--" in origin:
        origin = _serialised(origin).removesuffix("/")
    host, port = origin.partition("://")[2], ""
    if ":" in host and not host.endswith("]"):
        host, _, port = host.rpartition(":")
    host = host.removesuffix(".")
    if not host.startswith("["):
        if len(host) > MAX_HOST_LENGTH or not _HOST_NAME(host):
            raise InvalidUrl(f"{quoted(host)} cannot be a host name")
        if "." not in host and host != "localhost":
            raise InvalidUrl(f"the host {quoted(host)} has no dot")
    while host.startswith("www.") and registrable(host[4:]):
        host = host[4:]
    # The scheme is not in the key, so neither scheme's default port is.
    return Site(origin, host, host_key(host) + ("" if port in ("", "80", "443") else f"t:{port}|"))
