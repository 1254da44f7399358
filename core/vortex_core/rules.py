"""What a rule is: its kinds and its arguments.

A rule is attached to a prefix. A creation rule says which entity a new URL gets, and an exception
changes how URLs are read. Rules that contradict one another share a slot, and a prefix has one rule
in each slot: all creation rules share one, as do `keep-params` and `only-param`.
"""

import re
from dataclasses import replace
from functools import lru_cache

from vortex_core.patterns import pattern
from vortex_core.suffixes import domain_of, host_of, is_public_suffix
from vortex_core.url import InvalidUrl, Url, quoted
from vortex_core.wrappers import ENCODINGS
from vortex_idl.domain import keys
from vortex_idl.domain.outcomes import FINDINGS
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import Rule

WHOLE_WEB = "*"
CREATION = "creation"
MAX_ARGUMENT = 1000

# Each kind as it is typed. An argument in brackets may be left out.
CREATION_KINDS = {
    "domain": "",
    "subdomain": "",
    "subdomain-N": "",
    "path-N": "",
    "prefix+N": "",
    "page": "",
    "regex": "REGEX",
    "account": "REGEX",
    "none": "",
}
EXCEPTION_KINDS = {
    "no-stem": "",
    "branch-param": "NAMES",
    "keep-params": "[NAMES]",
    "drop-params": "NAMES",
    "drop-matching": "START REGEX [WHERE]",
    "only-param": "NAMES",
    "ignore-case": "[SEGMENTS]",
    "alias": "PREFIX",
    "redirector": "[NAMES]",
    "unwrap": "ENCODING REGEX",
    "hashbang": "",
    "rewrite": "REGEX REPLACEMENT",
    "no-rewrite": "",
    "overrule": "[NAMES]",
}
# These say something of the pages below a prefix, and change no key.
MARK_KINDS = ("no-stem", "overrule")
_KINDS = CREATION_KINDS | EXCEPTION_KINDS
_NUMBERED = re.compile(r"(subdomain-|path-|prefix\+)([0-9]{1,2})")
GROUP = re.compile(r"[\\$]([0-9])")


@lru_cache(maxsize=100)
def split_kind(kind: str) -> tuple[str, int]:
    """`path-2` is (`path-N`, 2)."""
    match = _NUMBERED.fullmatch(kind)
    return (match[1] + "N", int(match[2])) if match else (kind, 0)


def rule_text(rule: Rule) -> str:
    """A rule as a user would type it."""
    text = f"{rule.prefix or WHOLE_WEB} {rule.kind}"
    for argument in rule.arguments:
        text += " " + (argument or '""')
    return text


def listing_order(rule: Rule) -> tuple[bool, str, str, str]:
    """A corpus's own rules first, and those of one domain together."""
    return rule.shipped, domain_of(host_of(rule.key)), rule.key, rule.slot


def read_url(text: str) -> Url:
    try:
        return Url.typed(text)
    except InvalidUrl as error:
        raise Refused(f"{quoted(text)} is not a valid URL: {error}.") from None


def read_rule_key(prefix: str) -> str:
    """The plain key that a rule is attached to."""
    return "" if prefix.strip() == WHOLE_WEB else read_url(prefix).key


def with_key(rule: Rule, key: str) -> Rule:
    """The same rule on another prefix."""
    return replace(rule, key=key, prefix=keys.label(key) or WHOLE_WEB)


def read_kind(kind: str) -> str:
    kind = kind.strip().lower().replace("_", "-")
    if split_kind(kind)[0] not in _KINDS:
        raise Refused(
            f"{quoted(kind)} is no kind of rule. Creation rules: {', '.join(CREATION_KINDS)}, "
            f"with a number for N. Exceptions: {', '.join(EXCEPTION_KINDS)}."
        )
    return kind


def read_rule(prefix: str, kind: str, arguments: list[str]) -> Rule:
    """A rule as a user gives it, checked."""
    key, kind = read_rule_key(prefix), read_kind(kind)
    usage = _KINDS[split_kind(kind)[0]]
    if sum(map(len, arguments)) > MAX_ARGUMENT:
        raise Refused(f"A rule's arguments hold {MAX_ARGUMENT:,} characters at most.")
    if "NAMES" in usage:
        names = ",".join(dict.fromkeys(" ".join(arguments).replace(",", " ").split()))
        arguments = [names] if names else []
    wanted = len(usage.split())
    if not wanted - usage.count("[") <= len(arguments) <= wanted:
        form = f"is written: PREFIX {kind} {usage}" if usage else "takes no argument"
        raise Refused(f"The rule {kind} {form}.")
    rule = with_key(Rule(key=key, kind=kind, arguments=arguments), key)
    _check(rule)
    rule.slot = slot_of(kind, arguments)
    return rule


def slot_of(kind: str, arguments: list[str]) -> str:
    if kind not in EXCEPTION_KINDS:
        return CREATION
    # A prefix may hold several rules of these kinds.
    if kind in ("rewrite", "unwrap", "drop-matching"):
        return f"{kind} {arguments[0]}"
    return "keep-params" if kind == "only-param" else kind


def _check(rule: Rule) -> None:
    match rule.kind, rule.arguments:
        case "account", _ if not rule.key:
            raise Refused("Accounts lie on one site, not on the whole web. Name the site's host.")
        case "regex" | "account", [regex]:
            pattern(regex)
        case "drop-matching", ["", *_]:
            raise Refused("drop-matching needs the start of a parameter, such as share=.")
        case "drop-matching", [_, *regexes]:
            for regex in regexes:
                pattern(regex)
        case "unwrap", [encoding, _] if encoding not in ENCODINGS:
            raise Refused(f"{quoted(encoding)} is no encoding. Choose from {', '.join(ENCODINGS)}.")
        case "unwrap", [_, regex] if not pattern(regex).groups:
            raise Refused(f"Put the part of {quoted(regex)} that holds the address in parentheses.")
        case "rewrite", [regex, replacement]:
            groups = pattern(regex).groups
            for number in GROUP.findall(replacement):
                if int(number) > groups:
                    raise Refused(
                        f"The replacement uses group {number}, which {quoted(regex)} lacks. "
                        "Put the part to keep in parentheses."
                    )
        case "ignore-case", [count] if not re.fullmatch("[1-9][0-9]?", count):
            raise Refused(
                f"ignore-case takes a number of path segments, not {quoted(count)}. "
                "Leave it out for the whole path."
            )
        case "alias", [target]:
            other = read_url(target).key
            if is_public_suffix(rule.key) or is_public_suffix(other):
                raise Refused("An alias joins two sites or paths, not * or a public suffix.")
            if other == rule.key:
                raise Refused(f"{rule.prefix} and {quoted(target)} have the same key already.")
        case "overrule", [names] if unknown := set(names.split(",")).difference(FINDINGS):
            raise Refused(
                f"{quoted(min(unknown))} cannot be overruled. Choose from {', '.join(FINDINGS)}."
            )
        case "redirector", [] if not rule.key:
            raise Refused("The whole web cannot be a shortener. Name the shortener's host.")
