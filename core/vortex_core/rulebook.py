"""The rules in force in a corpus, and how they read a URL."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from vortex_core import creation_rules, url_exceptions
from vortex_core.former_addresses import is_banned_under_former_address
from vortex_core.rules import CREATION, MARK_KINDS, WHOLE_WEB
from vortex_core.shipped_rules import shipped_rules
from vortex_core.url import InvalidUrl, Url
from vortex_idl.domain import keys, rule_versions
from vortex_idl.domain.bans import NO_BANS, Bans
from vortex_idl.generated.model import Outcome, Proposal, Rule

MAX_STEPS = 20
CACHED = 50_000

_DEFAULT = Rule(key="", kind="domain", prefix=WHOLE_WEB, slot=CREATION, shipped=True)


@dataclass(frozen=True, slots=True)
class Reading:
    url: Url
    """With the exceptions applied."""
    exceptions: tuple[Rule, ...] = ()
    endless: bool = False
    """The exceptions never settle on a key, so the URL is left as it is."""
    passed: tuple[Url, ...] = ()
    """What the URL was before each exception changed it."""


class SiteRules(NamedTuple):
    """What the rules say of all the URLs of one site at once."""

    has_exceptions: bool
    """Those that drop a parameter on the whole web do not count: see `Rulebook.may_change`."""
    has_one_proposal: bool
    """All its URLs call for the same entity, which is `proposal`."""
    proposal: Proposal | None


def _as_keyed(key: str, address: str) -> Url:
    url = Url.parse(address or keys.url(key))
    return url if keys.without_route(key) == key else url.routed()


class Rulebook:
    """The shipped rules, overridden by a corpus's own. It never changes, so threads may share it.

    A crawl reads millions of URLs, and most sites have no rule of their own. So what holds for a
    whole site is worked out once, in `site_rules`, and only the other sites' URLs are read one by
    one.
    """

    def __init__(self, rules: Iterable[Rule] = (), bans: Bans = NO_BANS) -> None:
        self.stored = list(rules)
        self.bans = bans
        self.version = rule_versions.pinned(self.stored)
        own = [rule for rule in self.stored if not rule_versions.is_pin(rule)]
        slots = {(rule.key, rule.slot): rule for rule in (*shipped_rules(self.version), *own)}
        self._slots = {place: rule for place, rule in slots.items() if not rule.disabled}
        self.rules = list(self._slots.values())
        self._index(self.rules)
        # A rule follows its prefix to the key that exceptions give it, unless one is set there.
        followers = {}
        for rule in own:
            if not rule.disabled and rule.kind not in (
                *url_exceptions.ADDRESS_CHANGING_KINDS,
                "no-stem",
            ):
                key = self.rekeyed(rule.key)
                if slots.get((key, rule.slot), _DEFAULT).shipped:
                    slots[key, rule.slot] = followers[key, rule.slot] = replace(rule, key=key)
        if followers:
            self._slots |= followers
            self._index(self._slots.values())
        self.shorteners = [
            rule.key for rule in self.rules if rule.kind == "redirector" and not rule.arguments
        ]
        self._site_rules: dict[str, SiteRules] = {}
        self._proposals: dict[tuple[str, str, str], Proposal | None] = {}

    def _index(self, rules: Iterable[Rule]) -> None:
        self._creation: dict[str, Rule] = {}
        self._exceptions: dict[str, list[Rule]] = {}
        self._marks: dict[tuple[str, str], Rule] = {}
        # The sites with an exception anywhere in them, and those that a rule on one of their
        # paths may divide among entities.
        self._sites_with_exceptions: set[str] = set()
        self._divided_sites: set[str] = set()
        self._whole_web_drops: list[Rule] = []
        for rule in rules:
            if not rule.key and rule.kind == "drop-matching":
                self._whole_web_drops.append(rule)
                continue
            # This is `keys.site`, which is too slow for thousands of rules at each start.
            site = rule.key.partition("|q:")[0].partition("|p:")[0].partition("|b:")[0]
            site = rule.key if len(site) == len(rule.key) else site + "|"
            if rule.kind in MARK_KINDS:
                self._marks[rule.key, rule.kind] = rule
                continue
            if rule.slot == CREATION:
                self._creation[rule.key] = rule
            else:
                self._exceptions.setdefault(rule.key, []).append(rule)
                self._sites_with_exceptions.add(site)
            if site != rule.key and (rule.slot == CREATION or rule.kind == "redirector"):
                self._divided_sites.add(site)
        # Each key on the way down to a rule, and whether it holds one. A walk down a URL's key
        # can stop as soon as it leaves these, which is usually at its domain.
        held = {*self._creation, *self._exceptions, *(key for key, _ in self._marks)}
        self._paths_to_rules = paths = dict.fromkeys(held, True)
        for key in held:
            while key and (key := keys.parent(key)) not in paths:
                paths[key] = False
        starts = "|".join(re.escape(rule.arguments[0]) for rule in self._whole_web_drops)
        self._may_drop = re.compile(rf"\|q:(?:{starts or '(?!)'})").search

    def _ruled_ancestors(self, key: str) -> list[str]:
        """The ancestors of a key that hold a rule, longest first, and then the root."""
        found, end = [""], 0
        while (end := key.find("|", end) + 1) and (above := key[:end]) in self._paths_to_rules:
            if self._paths_to_rules[above]:
                found.append(above)
        return found[::-1]

    def differences(self, other: "Rulebook") -> list[Rule]:
        """The rules that only one of the two has."""
        return [
            rule
            for one, two in ((self, other), (other, self))
            for place, rule in one._slots.items()
            if two._slots.get(place) != rule
        ]

    # ------------------------------------------------------------ Exceptions

    def _exceptions_on(self, key: str) -> list[Rule]:
        """The exceptions that apply to a key.

        In each slot, the rule on the longest prefix wins. But all `drop-params` rules apply
        together. `no-rewrite` hides the rewrites on shorter prefixes.
        """
        found: dict[str, Rule] = {}
        site = keys.site(key)
        for place in self._ruled_ancestors(key if site in self._sites_with_exceptions else site):
            hidden = "rewrite" if "no-rewrite" in found else ""
            for rule in self._exceptions.get(place, ()):
                if rule.kind != hidden:
                    found.setdefault(place if rule.kind == "drop-params" else rule.slot, rule)
        if "|q:" in key and self._may_drop(key):
            for rule in self._whole_web_drops:
                found.setdefault(rule.slot, rule)
        return list(found.values())

    def may_change(self, url: Url) -> bool:
        """Whether an exception may apply to a URL. For most, this says no at little cost.

        Rules on the whole web would give every site an exception. Those that ship only drop a few
        parameters, so one search of the key tells whether they matter.
        """
        return self.site_rules(url).has_exceptions or self.has_droppable_parameter(url.key)

    def has_exceptions_on(self, key: str) -> bool:
        return bool(self._exceptions_on(key))

    def has_droppable_parameter(self, key: str) -> bool:
        return self._may_drop(key) is not None

    def without_hashbang(self, url: Url) -> Url:
        """The URL to store. `/#!/oak` has the key of `/`, so it cannot be made an alias."""
        if not url.hashbang:
            return url
        if any(rule.kind == "hashbang" for rule in self._exceptions_on(url.key)):
            url = url_exceptions.behind_hashbang(url)
        return replace(url, hashbang="")

    def read(self, url: Url) -> Reading:
        """Apply the exceptions again and again, until none changes the key."""
        if url.route and keys.without_route(url.key) != url.key:
            return self._read_route(url)
        current = url
        applied: list[Rule] = []
        passed: tuple[Url, ...] = ()
        with suppress(InvalidUrl):
            for _ in range(MAX_STEPS):
                if not (rules := self._exceptions_on(current.key)):
                    return Reading(current, tuple(applied), passed=passed)
                if not (change := url_exceptions.apply_first(rules, current, applied)):
                    current, rule = url_exceptions.apply_branch_param(rules, current) or (
                        current,
                        None,
                    )
                    applied += [rule] if rule else []
                    return Reading(current, tuple(applied), passed=passed)
                passed, current = (*passed, current), change[0]
                applied.append(change[1])
        return Reading(url, endless=True)

    def _read_route(self, url: Url) -> Reading:
        """Exceptions apply to the page that a route is on, and the route goes where that goes."""
        reading = self.read(url.unrouted())
        return replace(reading, url=replace(reading.url, route=url.route).routed())

    def is_erased(self, url: Url) -> bool:
        """Whether a ban covers a URL: as it is written, or as these or earlier rules read it."""
        if not self.bans:
            return False
        if self.bans.covers(url.key):
            return True
        if not self.may_change(url):
            return self.was_erased_in_another_form(url.key)
        reading = self.read(url)
        return (
            self.bans.covers(reading.url.key)
            or self.was_erased_in_another_form(reading.url.key)
            or (self.version > 1 and any(map(self._earlier.is_erased, reading.passed)))
        )

    @cached_property
    def _earlier(self) -> "Rulebook":
        return Rulebook(rule_versions.with_pin(self.stored, self.version - 1), self.bans)

    def was_erased_in_another_form(self, key: str) -> bool:
        return is_banned_under_former_address(self.bans, self.version, key)

    def rekeyed(self, key: str, address: str = "") -> str:
        """The key that exceptions give a prefix. One that leads to a redirector keeps its own."""
        with suppress(InvalidUrl):
            reading = self.read(_as_keyed(key, address))
            if all(rule.kind != "redirector" for rule in reading.exceptions):
                return reading.url.key
        return key

    def _marks_on(self, key: str, kind: str) -> list[Rule]:
        """The rules of one kind above a key, the one on the longest prefix first."""
        places = ((place, kind) for place in self._ruled_ancestors(key))
        return [self._marks[place] for place in places if place in self._marks]

    def no_stem(self, key: str) -> Rule | None:
        return next(iter(self._marks_on(key, "no-stem")), None)

    def is_overruled(self, key: str, finding: Outcome) -> bool:
        """Whether a user has said that this finding is wrong for the page with this key."""
        return any(
            not rule.arguments or finding in rule.arguments[0].split(",")
            for rule in self._marks_on(key, "overrule")
        )

    def redirector(self, key: str) -> Rule | None:
        for rule in self._exceptions_on(key):
            # A shortener's home page is a page like any other.
            if rule.kind == "redirector" and key != keys.site(key):
                return rule
        return None

    def is_redirector(self, key: str) -> bool:
        return self.redirector(key) is not None

    def is_shortener(self, key: str) -> bool:
        """Whether it is a short link: a redirector whose target only a fetch can tell."""
        rule = self.redirector(key)
        return rule is not None and not rule.arguments

    # ------------------------------------------------------------ Creation rules

    def creation_rule(self, key: str) -> Rule:
        return next(
            (self._creation[p] for p in self._ruled_ancestors(key) if p in self._creation), _DEFAULT
        )

    def propose(self, url: Url) -> Proposal | None:
        """The entity for a URL whose exceptions are applied. A short link is nobody's page."""
        summary = self.site_rules(url)
        if summary.has_one_proposal:
            return summary.proposal
        return None if summary.has_exceptions and self.is_shortener(url.key) else self._propose(url)

    def _propose(self, url: Url) -> Proposal | None:
        rule = self.creation_rule(url.key)
        # A route is on a page, and calls for the same entity.
        key = creation_rules.boundary(rule, url.unrouted() if url.route else url)
        name = url.site.origin, rule.key, key
        try:
            return self._proposals[name]
        except KeyError:
            if len(self._proposals) >= CACHED:
                self._proposals = {}
            found = creation_rules.proposal(rule, url, key)
            # A page of an entity that was nested in an erased one may call for the erased one.
            if found and self.bans.covers_prefix(found.prefix):
                found = None
            self._proposals[name] = found
            return found

    def site_rules(self, url: Url) -> SiteRules:
        if summary := self._site_rules.get(url.site.origin):
            return summary
        if len(self._site_rules) >= CACHED:
            self._site_rules = {}
        summary = self._site_rules[url.site.origin] = self._plain_site(url) or self._any_site(url)
        return summary

    def _plain_site(self, url: Url) -> SiteRules | None:
        """Most new sites fall under the whole web's rule and no other, so none need be sought."""
        site, rule = url.site.key, self._plain_rule
        if not rule or site in self._paths_to_rules or len(self._ruled_ancestors(site)) > 1:
            return None
        key = creation_rules.boundary(rule, url)
        return SiteRules(False, True, creation_rules.proposal(rule, url, key))

    @cached_property
    def _plain_rule(self) -> Rule | None:
        """The whole web's rule, if it reads only the host and nothing else bears on a site."""
        rule = self._creation.get("", _DEFAULT)
        is_alone = not (self.bans or "" in self._exceptions)
        return rule if is_alone and creation_rules.reads_host_only(rule) else None

    def _any_site(self, url: Url) -> SiteRules:
        site = url.site.key
        above = self._exceptions_on(site)
        has_one_proposal = (
            site not in self._divided_sites
            and creation_rules.reads_host_only(self.creation_rule(site))
            and all(rule.kind != "redirector" for rule in above)
        )
        has_exceptions = bool(above) or site in self._sites_with_exceptions
        return SiteRules(
            has_exceptions, has_one_proposal, self._propose(url) if has_one_proposal else None
        )
