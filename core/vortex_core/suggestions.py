"""Pairs of entities that may be one actor, each with its reason. The user decides.

A large corpus has thousands of pairs, of which few are asked for. So all are ranked by their ids,
and only the first are checked in full, named and given a reason.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from vortex_core.creation_rules import reads_host_only
from vortex_core.outline import Outline
from vortex_core.rulebook import Rulebook
from vortex_core.suffixes import host_key, host_of, is_ip_or_localhost, registrable
from vortex_core.url import InvalidUrl, Url
from vortex_idl.domain import keys
from vortex_idl.generated.core import Suggestion
from vortex_idl.generated.jacomytree import JacomyTree, Redirect
from vortex_idl.generated.model import EntityRef

_MOBILE = re.compile(r"\|h:(?:m|mobile|mobi|touch|wap|amp)\|")
# The share of an account's incoming links that one site must give.
MAIN_SHARE = 2 / 3

_REASONS = {
    "redirect": "{} redirects to {}.",
    "alias": "The rules read {} as {}.",
    "mobile": "{} is the mobile host of {}.",
    "suffix": "{} and {} are one name under two suffixes.",
}


class Pair(NamedTuple):
    """Two entities that look like one. For an account, the second is the site that links to it."""

    first: int
    second: int
    kind: str
    # The two keys that its reason names, or the two URLs of a redirect.
    named: tuple[str, ...] = ()


def suggest(tree: JacomyTree, corpus: str, book: Rulebook, limit: int) -> list[Suggestion]:
    outline = Outline(tree.packOutline(corpus))
    pairs = chain(
        _redirects(book, outline, tree.listRedirects(corpus)),
        _other_forms(book, outline),
        _other_suffixes(outline),
        _mainly_linked(outline),
    )
    best = list(islice(_ranked(book, outline, pairs), limit))
    ids = list({id for pair in best for id in (pair.first, pair.second)})
    refs = {ref.id: ref for ref in tree.nameWebEntities(corpus, ids)}
    found = []
    # One of them may have been merged or deleted since the outline was made.
    for pair in (pair for pair in best if pair.first in refs and pair.second in refs):
        entity, into = _direction(outline, pair)
        reason = _reason(outline, pair, refs)
        found.append(
            Suggestion(entity=refs[entity], into=refs[into], kind=pair.kind, reason=reason)
        )
    return found


def _direction(outline: Outline, pair: Pair) -> tuple[int, int]:
    """The entity to merge, and the one to merge it into, which is thought no less of."""
    if outline.status_rank(pair.first) < outline.status_rank(pair.second):
        return pair.second, pair.first
    return pair.first, pair.second


def _ranked(book: Rulebook, outline: Outline, pairs: Iterator[Pair]) -> Iterator[Pair]:
    """The most cited first. Two entities come once, with the first reason that holds."""

    def rank(pair: Pair) -> tuple[int, int, int, int]:
        entity, into = _direction(outline, pair)
        return -outline.cited[entity] - outline.cited[into], outline.status_rank(into), into, entity

    settled, wanted = set(outline.dismissed), []
    for pair in pairs:
        if len(both := frozenset((pair.first, pair.second))) == 2 and both not in settled:
            wanted.append(pair)
            # Two may link mainly to each other, and either may prove to be the account.
            if pair.kind != "account":
                settled.add(both)
    for pair in sorted(wanted, key=rank):
        if pair.kind != "account" or _is_account_of(book, outline, pair.first, pair.second):
            yield pair


def _reason(outline: Outline, pair: Pair, refs: dict[int, EntityRef]) -> str:
    if pair.kind == "account":
        weight, links = outline.main_links[pair.first], outline.links[pair.first]
        share = f"{weight:,} of the {links:,} links" if weight > 1 else "the link"
        return f"{refs[pair.second].name} gives {share} to {refs[pair.first].name}."
    named = pair.named if pair.kind == "redirect" else map(keys.label, pair.named)
    return _REASONS[pair.kind].format(*named)


def _redirects(book: Rulebook, outline: Outline, redirects: list[Redirect]) -> Iterator[Pair]:
    for one in redirects:
        prefixes = outline.prefixes(one.target)
        if prefixes and outline.prefixes(one.source) and _leads_to_all_of(book, one, prefixes):
            yield Pair(one.source, one.target, "redirect", (one.source_url, one.target_url))


def _leads_to_all_of(book: Rulebook, redirect: Redirect, prefixes: list[str]) -> bool:
    """A club that moves to a folder or a subdomain of its town's site is not the town."""
    try:
        old, new = (
            book.read(Url.parse(url)).url.key for url in (redirect.source_url, redirect.target_url)
        )
    except InvalidUrl:
        return False
    site = keys.site(new)
    prefix = max(filter(new.startswith, prefixes), key=len, default=new)
    if prefix == site:
        return keys.has_home_path(new) or keys.path(old) == keys.path(new)
    return len(prefix) > len(site)


def _other_forms(book: Rulebook, outline: Outline) -> Iterator[Pair]:
    """The pairs in which one has a prefix that is an alias or the mobile host of the other's."""
    aliases = _aliases(book, outline)
    mobiles = {key: _MOBILE.sub("|", key, count=1) for key in outline.keys_with(_MOBILE)}
    owners = outline.owners({*aliases, *aliases.values(), *mobiles, *mobiles.values()})
    for key, id in owners.items():
        if (other := aliases.get(key, "")) in owners and outline.is_reviewed(id):
            yield Pair(id, owners[other], "alias", (key, other))
    for key, plain in mobiles.items():
        if plain in owners and registrable(host_of(key)) == registrable(host_of(plain)):
            yield Pair(owners[key], owners[plain], "mobile", (key, plain))


def _aliases(book: Rulebook, outline: Outline) -> dict[str, str]:
    """Only reviewed entities are read, since to read every prefix would take seconds."""
    ruled = filter(book.has_exceptions_on, outline.reviewed_keys())
    return {key: other for key in ruled if (other := book.rekeyed(key)) != key}


@lru_cache(maxsize=1 << 15)
def _is_domain(key: str) -> bool:
    host = host_of(key)
    return host_key(host) == key and not is_ip_or_localhost(host) and registrable(host) == host


def _namesakes(outline: Outline) -> list[dict[str, int]]:
    """The groups of keys that are alike from their last host label on, each with its entity."""
    firsts: dict[str, int] = {}
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for place, key in enumerate(outline.keys):
        if (first := firsts.setdefault(key.rpartition("|h:")[2], place)) != place:
            groups[first].append(place)
    groups.pop(firsts.get("www|", -1), None)
    return [
        {outline.keys[place]: outline.holders[place] for place in (first, *others)}
        for first, others in sorted(groups.items())
    ]


def _other_suffixes(outline: Outline) -> Iterator[Pair]:
    def standing(domain: tuple[str, int]) -> tuple[int, int, str]:
        key, id = domain
        return outline.status_rank(id), -outline.cited[id], key

    for group in _namesakes(outline):
        if len(domains := [one for one in group.items() if _is_domain(one[0])]) > 1:
            # Each is paired with the foremost, so a large group gives few pairs.
            main, into = min(domains, key=standing)
            yield from (Pair(id, into, "suffix", (key, main)) for key, id in domains if key != main)


def _mainly_linked(outline: Outline) -> Iterator[Pair]:
    """Each entity that could be an account, with the one that gives most of its links."""
    for id, links in outline.links.items():
        if 0 < MAIN_SHARE * links <= outline.main_links[id]:
            yield Pair(id, outline.main_citers[id], "account")


def _is_account_of(book: Rulebook, outline: Outline, account: int, site: int) -> bool:
    own, sites = outline.prefixes(account), outline.prefixes(site)
    if not _is_account(book, own) or not sites or _is_account(book, sites):
        return False
    # One link alone is most often a mere citation.
    return outline.main_links[account] > 1 or _have_similar_names(own[0], sites)


def _is_account(book: Rulebook, prefixes: list[str]) -> bool:
    """All its prefixes are paths on sites that a rule divides by path."""
    return all(
        "|p:" in key and (rule := book.creation_rule(key)).key and not reads_host_only(rule)
        for key in prefixes
    )


def _have_similar_names(account: str, sites: list[str]) -> bool:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    handle = letters(keys.tokens(account)[-1][2:])
    names = [letters(host_of(key).partition(".")[0]) for key in sites]
    return any(min(len(n), len(handle)) > 2 and (n in handle or handle in n) for n in names)
