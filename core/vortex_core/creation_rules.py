"""Creation rules: the entity that a URL calls for."""

from vortex_core.patterns import pattern
from vortex_core.rules import rule_text, split_kind
from vortex_core.suffixes import (
    domain_of,
    host_key,
    is_ip_or_localhost,
    is_public_suffix,
    registrable,
)
from vortex_core.url import Url
from vortex_idl.domain import keys
from vortex_idl.generated.model import Prefix, Proposal, Rule


def reads_host_only(rule: Rule) -> bool:
    """Whether the rule gives all the URLs of a site the same proposal."""
    return split_kind(rule.kind)[0] in ("domain", "subdomain", "subdomain-N", "none")


def boundary(rule: Rule, url: Url) -> str:
    """The key of the prefix that a rule gives a URL. Empty when it gives none."""
    kind, count = split_kind(rule.kind)
    site, host = url.site.key, url.site.host
    match kind:
        case "domain" | "subdomain" | "subdomain-N" if is_ip_or_localhost(host):
            return site
        case "domain" | "subdomain-N":
            domain = registrable(host)
            if domain == host:
                return site if "|t:" not in site else host_key(host)
            return _extended(host_key(domain), host_key(host), count) if domain else ""
        case "subdomain":
            return host_key(host)
        case "path-N":
            return _extended(site, keys.without_query(url.key), count)
        case "prefix+N":
            return _extended(rule.key, url.key, count)
        case "page":
            return url.key
        case "regex":
            return _matched(rule, url)
        case "account":
            return _account(rule, url) or _platform(url)
    return ""


def proposal(rule: Rule, url: Url, key: str) -> Proposal | None:
    """The entity to create on the prefix `key`. None if that is a public suffix."""
    site = url.site
    if is_public_suffix(key, site.host if key == site.key else ""):
        return None
    if key == site.key or keys.site(key) == site.key:
        # The scheme and the `www.` that are known to work.
        origin = site.origin
    else:
        origin = f"{url.href.partition(':')[0]}://{keys.bare_url(keys.site(key))}"
    address = f"{origin}/{'' if key == site.key else keys.bare_url(key).partition('/')[2]}"
    prefix = Prefix(key=key, page=rule.kind == "page", url=address)
    return Proposal(prefix=prefix, name=keys.label(key), rule=rule_text(rule))


def _extended(start: str, key: str, count: int) -> str:
    """`start` and the next tokens of `key`: `count` of them, or as many as there are."""
    end = len(start)
    for _ in range(count):
        end = key.find("|", end) + 1 or end
    return key[:end]


def _matched(rule: Rule, url: Url) -> str:
    """The address up to the end of the match, or of its first group, in whole tokens."""
    address = keys.url(url.key)
    match = pattern(rule.arguments[0]).search(address)
    end = match.end(1 if match.re.groups else 0) if match else -1
    if end < 0:
        return ""
    # A match that stops inside a token takes the rest of it.
    taken = address[:end].rstrip("/?&").removeprefix(keys.url(url.site.key))
    if not taken.startswith(("/", "?")):
        return url.site.key
    path, mark, query = taken.partition("?")
    segments = path.rstrip("/").count("/")
    return _extended(url.site.key, url.key, segments + (query.count("&") + 1 if mark else 0))


def _account(rule: Rule, url: Url) -> str:
    """The start of the path, if it matches in whole tokens. A script is nobody's account."""
    site = url.site.key
    if site != keys.site(rule.key):
        return ""
    tail = keys.bare_url(url.key).removeprefix(keys.bare_url(site))
    match = pattern(f"({rule.arguments[0]})(?:[/?&]|$)").match(tail)
    if not match or (taken := match[1].rstrip("/")).endswith(".php"):
        return ""
    path, mark, query = taken.partition("?")
    count = path.rstrip("/").count("/") + (query.count("&") + 1 if mark else 0)
    return _extended(site, url.key, count)


def _platform(url: Url) -> str:
    return url.site.key if is_ip_or_localhost(url.host) else host_key(domain_of(url.host))
