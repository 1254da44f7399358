"""Hyphe's calls that write. Their parameters have Hyphe's names, in Hyphe's order."""

import re
from typing import cast

from vortex_client import Prefix, Refused, SettingValues
from vortex_idl.domain.lrus import lru_to_url
from vortex_idl.generated.model import NOTES
from vortex_web.api.corpora import delete_corpus
from vortex_web.hyphe.reading import FREETAGS, Record, entity_record, find_entity
from vortex_web.site_corpus import SiteCorpus, vortex

Values = str | list[str]


def _category(namespace: str, name: str) -> str:
    if namespace != "USER":
        raise Refused(f"Vortex keeps only the tags of the namespace USER, not {namespace[:60]!r}.")
    return NOTES if name == FREETAGS else name


def _listed(values: Values | None) -> list[str]:
    """A client that splits an empty cell sends an empty value."""
    return [one for one in ([values] if isinstance(values, str) else values or ()) if one.strip()]


def _free_prefixes(corpus: SiteCorpus, lrus: list[str]) -> tuple[list[Prefix], list[str]]:
    """The prefixes that a new entity can have, and a line for each that it cannot."""
    prefixes: dict[str, Prefix] = {}
    left_out = []
    for lru in lrus:
        if not re.match(r"s:https?\|", lru):
            left_out.append(f"{lru[:200]!r} is not the LRU of a web address.")
            continue
        try:
            prefix = corpus.vortex.core.readPrefix(corpus.name, lru_to_url(lru), False)
        except Refused as refusal:
            left_out.append(str(refusal))
        else:
            prefixes.setdefault(prefix.key, prefix)
    for found in corpus.lookup([prefix.url for prefix in prefixes.values()]):
        held, key = found.prefix, found.address and found.address.key
        if found.entity and held and held.key == key and not held.page and key in prefixes:
            owner = f'"{found.entity.name}" ({found.entity.id})'
            left_out.append(f"{prefixes.pop(held.key).url} belongs to {owner}.")
    return list(prefixes.values()), list(dict.fromkeys(left_out))


def declare_webentity_by_lrus(
    list_lrus: Values,
    name: str | None = None,
    status: str | None = None,
    startpages: list[str] | None = None,
    lruVariations: bool = True,
    tags: dict[str, dict[str, Values]] | None = None,
    *,
    corpus: SiteCorpus,
) -> Record:
    """A key stands for all four variations of a prefix, whatever `lruVariations` says.

    Real tables hold prefixes that no entity can have here, and clients stop at the first failure.
    So the entity is made with the rest, and its notes say what was left out.
    """
    prefixes, left_out = _free_prefixes(corpus, _listed(list_lrus))
    if not prefixes:
        raise Refused(" ".join(["No prefix is left for this entity.", *left_out[:5]]))
    starts = []
    for found in corpus.lookup(_listed(startpages)):
        if found.error:
            left_out.append(f"The start page {found.input[:200]!r}: {found.error}")
        else:
            starts.append(found.input)
    given = {
        _category(namespace, category): _listed(values)
        for namespace, categories in (tags or {}).items()
        for category, values in categories.items()
    }
    notes = given.pop(NOTES, []) + [f"Left out when declared: {line}" for line in left_out]
    change = corpus.create(
        prefixes,
        name=name or None,
        status=status or "DISCOVERED",
        add_start_pages=starts,
        add_tags={category: values for category, values in given.items() if values},
        notes="\n\n".join(notes) or None,
    )
    entity = corpus.entity(change.entities[0])
    return entity_record(corpus, entity) | {"created": True, "left_out": left_out}


def set_webentity_homepage(
    webentity_id: int | str, homepage: str | None = "", *, corpus: SiteCorpus
) -> str:
    entity = find_entity(corpus, webentity_id)
    # Hyphe's tables say `null` where there is none.
    if homepage and homepage != "null":
        found = corpus.lookup(homepage)
        if not (found.entity and found.entity.id == entity.id):
            # Clients pass over a failure that has the word "belong".
            raise Refused(f"{homepage[:200]!r} does not belong to the WebEntity {entity.id}.")
        corpus.edit(entity, home_page=homepage)
    return f"The home page of the WebEntity {entity.id} is {corpus.entity(entity).home_page}"


def add_webentity_tag_value(
    webentity_id: int | str,
    namespace: str,
    category: str,
    value: str | float,
    *,
    corpus: SiteCorpus,
) -> Record:
    entity, name = find_entity(corpus, webentity_id), _category(namespace, category)
    if values := _listed(str(value)):
        # A text, such as the notes, gains a paragraph. Hyphe never replaces one.
        corpus.edit(entity, add_tags={name: values}, append=True)
    return entity_record(corpus, corpus.entity(entity))


def reinitialize(corpus: SiteCorpus) -> str:
    """Its name, its settings, its people's roles and the bans of its erasures stay."""
    settings = vars(corpus.settings())
    corpus.empty()
    vortex().corpus(corpus.name, corpus.author).configure(**cast(SettingValues, settings))
    return f"The corpus {corpus.name} is empty."


def force_destroy_corpus(corpus: SiteCorpus) -> str:
    delete_corpus(corpus)
    return f"The corpus {corpus.name} is deleted."
