"""Seeds: URLs that become start pages. One that is refused does not stop the others."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

from vortex_core import ban_checks
from vortex_core.rulebook import Rulebook
from vortex_core.rules import read_url, rule_text
from vortex_core.suffixes import host_key, is_public_suffix, registrable
from vortex_core.table import TableBuilder
from vortex_core.url import Url, quoted
from vortex_idl.domain import keys
from vortex_idl.domain.refused_items import refusal, refused_items
from vortex_idl.generated.core import SeedColumns, SeedEdit, SeedReportColumns
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree, Planted, PlantingColumns
from vortex_idl.generated.model import (
    ROOT,
    STATUSES,
    EntityEdit,
    EntityStatus,
    Intent,
    Prefix,
    UrlTable,
    is_entity_status,
)
from vortex_idl.rpc import work

# A user and a password before the host, which the record of seeds must not publish.
_CREDENTIALS = re.compile(r"^((?:https?:)?[/\\]*)[^/\\?#]*@", re.IGNORECASE)


@dataclass(slots=True)
class _Accepted:
    index: int
    typed: str
    url: Url
    target: Url
    """With the exceptions applied."""
    name: str
    edit: EntityEdit
    """Its status, tags and boundary. Seeds that have the same ones share this object."""
    row: int


def check_prefix(prefix: Prefix) -> None:
    if not keys.is_key(prefix.key):
        raise Refused(f"{quoted(prefix.key)} is not a key. Read the prefix from a URL.")
    if prefix.host and (prefix.page or not _is_suffix_host(prefix.key)):
        raise Refused(f"{keys.label(prefix.key)} is no public suffix, so it needs no host prefix.")
    if not (prefix.page or prefix.host) and is_public_suffix(prefix.key):
        suffix = keys.label(prefix.key)
        raise Refused(
            f"{suffix} is a public suffix, shared by unrelated sites. "
            f"Name one site under it, such as example.{suffix}."
            + " If a site lives on that very host, add it as a seed."
            * ("." in suffix),
            code="public_suffix",
            parts={"suffix": suffix},
        )


def _is_suffix_host(key: str) -> bool:
    return is_public_suffix(key) and "." in keys.host(key)


def _bound_sites_on_suffixes(
    tree: JacomyTree, corpus: str, book: Rulebook, seeds: list[_Accepted]
) -> None:
    """Give a seed that lives on a public suffix, and that nobody owns, an entity for that host.

    No rule does that, since a stray link to `co.uk` would then make an entity.
    """
    homeless = [
        one
        for one in seeds
        if not one.edit.add_prefixes and registrable(one.target.host) is None
        if _is_suffix_host(host_key(one.target.host)) and book.propose(one.target) is None
        if book.creation_rule(one.target.key).kind != "none"
    ]
    owners = (
        tree.lookupWebEntities(corpus, [one.target.key for one in homeless]) if homeless else []
    )
    for one, owner in zip(homeless, owners, strict=True):
        if owner.entity is None:
            url = f"{one.target.href.partition(':')[0]}://{one.target.host}/"
            prefix = Prefix(key=host_key(one.target.host), url=url, host=True)
            one.edit = replace(one.edit, add_prefixes=[prefix])


def add_seeds(
    tree: JacomyTree, corpus: str, book: Rulebook, seeds: SeedColumns, intent: Intent
) -> SeedReportColumns:
    _check_columns(seeds)
    refused: dict[int, str] = {}
    accepted, table = _read(book, seeds, refused)
    proposed = table.proposed
    unproposed = [one for one in accepted if proposed[table.aliases.get(one.row, one.row)] < 0]
    _bound_sites_on_suffixes(tree, corpus, book, unproposed)

    def send(part: list[_Accepted], intent: Intent) -> Planted:
        builder = TableBuilder(book)
        rows = [builder.add_url(seed.url) for seed in part]
        return tree.plantSeedColumns(corpus, builder.table(), _columns(part, rows), intent)

    def preview(part: list[_Accepted]) -> None:
        if unjudged := [one for one in part if one.index not in refused]:
            send(unjudged, Intent(preview=True))

    try:
        columns = _columns(accepted, [one.row for one in accepted])
        planted = tree.plantSeedColumns(corpus, table, columns, intent)
    except Refused as error:
        if error.code in ("conflict", "preview_outdated"):
            raise
        send([], Intent(preview=True))  # It raises when no seed is to blame.
        planted = send(accepted := _without_refused(accepted, preview, refused), intent)
    if len(planted.known) != len(accepted):
        # This is a repeat, and the first answer was for the seeds that were not refused.
        accepted = _without_refused(accepted, preview, refused)
        if len(planted.known) != len(accepted):
            raise Refused("The id of this write was used for other seeds. Give each write its own.")
    owned = [id != ROOT for id in planted.entities]
    for one, is_owned in zip(accepted, owned, strict=True):
        if not is_owned:
            refused[one.index] = _why_ownerless(book, one.target)
    return SeedReportColumns(
        refused=refused,
        entities=list(compress(planted.entities, owned)),
        names=list(compress(planted.names, owned)),
        statuses=list(compress(planted.statuses, owned)),
        known=list(compress(planted.known, owned)),
        change=planted.change,
    )


def _check_columns(seeds: SeedColumns) -> None:
    if not len(seeds.urls) == len(seeds.names) == len(seeds.edit_numbers):
        raise Refused("The columns of the seeds must be of one length.")
    if not all(0 <= number < len(seeds.edits) for number in set(seeds.edit_numbers)):
        raise Refused("Each of the seeds' edit_numbers must be a place in their edits.")


def _without_refused(
    seeds: list[_Accepted], preview: Callable[[list[_Accepted]], None], refused: dict[int, str]
) -> list[_Accepted]:
    """The seeds that JacomyTree accepts. The others go in `refused`.

    Only JacomyTree can judge names and tags, and it refuses a call as a whole. So the seeds at
    fault are found with previews that store nothing.
    """
    sharing = defaultdict(list)
    for one in seeds:
        sharing[id(one.edit)].append(one)
    for one, error in refused_items(preview, seeds):
        # Tags that are refused are refused on any entity, and a whole list may have the same.
        alike = sharing.pop(id(one.edit), [])
        untagged = replace(one, edit=replace(one.edit, add_tags={}))
        is_for_tags = len(alike) > 2 and not refusal(preview, [untagged])
        for other in alike if is_for_tags else [one]:
            refused[other.index] = error.message
    return [one for one in seeds if one.index not in refused]


def _read(
    book: Rulebook, seeds: SeedColumns, refused: dict[int, str]
) -> tuple[list[_Accepted], UrlTable]:
    """The seeds that the rules accept, and a table of them. The others go in `refused`."""
    accepted, builder, edits = [], TableBuilder(book), dict[int, EntityEdit]()
    has_bans = bool(book.bans)
    for index, typed in enumerate(work.counted("Reading the addresses", seeds.urls)):
        number = seeds.edit_numbers[index]
        try:
            target = url = read_url(typed)
            if has_bans:
                ban_checks.check_url(book, url)
            if book.may_change(url):
                target = book.read(url).url
                _refuse_short_link(book, typed, target)
            # A boundary must be checked against each seed that has it.
            if (edit := edits.get(number)) is None or edit.add_prefixes:
                edit = edits[number] = _edit(book, seeds.edits[number], typed, target)
        except Refused as error:
            refused[index] = error.message
            continue
        name, row = seeds.names[index].strip(), builder.add_url(url)
        accepted.append(_Accepted(index, typed, url, target, name, edit, row))
    return accepted, builder.table()


def _columns(seeds: list[_Accepted], rows: list[int]) -> PlantingColumns:
    edits = {id(one.edit): one.edit for one in seeds}
    numbers = {identity: number for number, identity in enumerate(edits)}
    entered = (one.typed.strip() for one in seeds)
    return PlantingColumns(
        rows=rows,
        guessed=[one.url.guessed for one in seeds],
        entered=[_CREDENTIALS.sub(r"\1", text) if "@" in text else text for text in entered],
        names=[one.name for one in seeds],
        edit_numbers=[numbers[id(one.edit)] for one in seeds],
        edits=list(edits.values()),
    )


def _refuse_short_link(book: Rulebook, typed: str, url: Url) -> None:
    if book.is_shortener(url.key):
        raise Refused(
            f"{quoted(typed)} is a short link. Open it, and add the address that it leads to."
        )


def _edit(book: Rulebook, seed: SeedEdit, typed: str, url: Url) -> EntityEdit:
    status = None if seed.status is None else _read_status(seed.status)
    if seed.prefix:
        check_prefix(seed.prefix)
        ban_checks.check_prefix(book, seed.prefix)
        if not keys.owns(seed.prefix, url.key):
            raise Refused(
                f"{quoted(typed)} lies outside {keys.label(seed.prefix.key)}. "
                "Choose a boundary at or above the seed."
            )
    boundary = [seed.prefix] if seed.prefix else []
    return EntityEdit(status=status, add_tags=seed.tags, add_prefixes=boundary)


def _read_status(text: str) -> EntityStatus:
    if is_entity_status(text):
        return text
    raise Refused(f"{quoted(text)} is no status. Use {', '.join(STATUSES)}.")


def _why_ownerless(book: Rulebook, url: Url) -> str:
    return (
        f"The rule `{rule_text(book.creation_rule(url.key))}` makes no entity there. "
        "Create an entity on it, then add the seed."
    )
