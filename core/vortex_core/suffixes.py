"""Registrable domains, by the Public Suffix List with its private section."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from vortex_idl.domain import keys


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@cache
def list_version() -> str:
    """The release of the package that holds the list. Its last part is the list's date."""
    # Imported here, since it is slow to load and few commands need it.
    from importlib.metadata import version

    return version("publicsuffixlist")


def is_ip_or_localhost(host: str) -> bool:
    """An IP address or `localhost`. A name never ends in a number: WHATWG reads that as IPv4."""
    if host[-1:].isalpha():
        return host == "localhost"
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=1 << 16)
def registrable(host: str) -> str | None:
    """None for a public suffix. The list would split an IP address, so that comes first."""
    domain: str | None = host if is_ip_or_localhost(host) else _suffixes().privatesuffix(host)
    return domain


def domain_of(host: str) -> str:
    """The registrable domain; the host itself for an IP address, `localhost` or a public suffix."""
    return registrable(host) or host


def host_key(host: str) -> str:
    labels = host if is_ip_or_localhost(host) else "|h:".join(host.split(".")[::-1])
    return f"h:{labels}|"


def host_of(key: str) -> str:
    return ".".join(token[2:] for token in reversed(keys.tokens(keys.site(key))) if token[0] == "h")


def is_public_suffix(key: str, host: str = "") -> bool:
    """The key holds every site under a suffix. `gov.uk/visas` does not: it is one site's path.

    A caller that knows the key's host may give it.
    """
    if "|p:" in key:
        return False
    host = host or host_of(key)
    return not key or (registrable(host) is None and key == host_key(host))
