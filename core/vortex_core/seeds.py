"""Seeds: URLs that become start pages, each with its own verdict."""

from vortex_core.rulebook import Rulebook
from vortex_core.rules import read_url, spelled
from vortex_core.suffixes import is_public_suffix, registrable
from vortex_core.table import TableBuilder
from vortex_core.url import Url, shown
from vortex_idl import keys
from vortex_idl.core import Seed, SeedReport, SeedResult
from vortex_idl.errors import Refused
from vortex_idl.jacomytree import JacomyTree, Planting
from vortex_idl.model import STATUSES, Change, EntityEdit, Intent, Prefix


def check_prefix(prefix: Prefix) -> None:
    if not keys.is_key(prefix.key):
        raise Refused(f"{shown(prefix.key)} is not a key. Read the prefix from a URL.")
    if not prefix.page and is_public_suffix(prefix.key):
        suffix = keys.label(prefix.key)
        raise Refused(
            f"{suffix} is a public suffix, shared by unrelated sites. "
            f"Name one site under it, such as example.{suffix}."
        )


def plant(
    tree: JacomyTree, corpus: str, book: Rulebook, seeds: list[Seed], intent: Intent
) -> SeedReport:
    builder = TableBuilder(book)
    results = [SeedResult(input=seed.url) for seed in seeds]
    plantings, accepted = [], []
    for seed, result in zip(seeds, results, strict=True):
        try:
            url = read_url(seed.url)
            target = book.read(url).url
            edit = _edit(book, seed, target)
        except Refused as error:
            result.error = error.message
            continue
        plantings.append(Planting(row=builder.add_url(url), guessed=target.guessed, edit=edit))
        accepted.append((result, target))
    if not plantings:
        return SeedReport(results=results, change=Change(summary="No seed to add"))
    planted = tree.plantSeeds(corpus, builder.table(), plantings, intent)
    for (result, target), owner, known in zip(accepted, planted.owners, planted.known, strict=True):
        result.entity, result.known = owner.entity, known
        if owner.entity is None:
            result.error = _why_ownerless(book, target)
    return SeedReport(results=results, change=planted.change)


def _edit(book: Rulebook, seed: Seed, url: Url) -> EntityEdit:
    if book.is_shortener(url.key):
        raise Refused(
            f"{shown(seed.url)} is a short link. Open it, and add the address that it leads to."
        )
    if seed.status is not None and seed.status not in STATUSES:
        raise Refused(f"{shown(seed.status)} is no status. Use {', '.join(STATUSES)}.")
    if seed.prefix:
        check_prefix(seed.prefix)
        if not keys.owns(seed.prefix, url.key):
            raise Refused(
                f"{shown(seed.url)} lies outside {keys.label(seed.prefix.key)}. "
                "Choose a boundary at or above the seed."
            )
    boundary = [seed.prefix] if seed.prefix else []
    return EntityEdit(name=seed.name, status=seed.status, add_tags=seed.tags, add_prefixes=boundary)


def _why_ownerless(book: Rulebook, url: Url) -> str:
    if registrable(url.host) is None:
        return (
            f"{url.host} is a public suffix, shared by unrelated sites. "
            f"Name one site under it, such as www.{url.host}."
        )
    if proposal := book.propose(url):
        cause = f"The entity on {proposal.name} was deleted, so no rule makes it again"
    else:
        cause = f"The rule `{spelled(book.creation_rule(url.key))}` makes no entity there"
    return f"{cause}. Create one with `vortex entity create`, then add the seed."
