"""An edit's line in the history."""

from collections.abc import Iterator

from vortex_idl.domain import keys
from vortex_idl.generated.model import FREE_TAGS, NOTES, ROOT, Address, EntityEdit, Prefix
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation.steps import MAX_SUMMARY, pluralised
from vortex_jacomytree.queries.start_pages import loose_url


def label_or_count(corpus: Corpus, ids: list[int]) -> str:
    alone = len(ids) == 1 and corpus.exists(ids[0])
    return corpus.entity_label(ids[0]) if alone else pluralised(len(ids), "entity", "entities")


def of_edit(
    corpus: Corpus, ids: list[int], one: EntityEdit, implied: dict[int, list[Address]]
) -> str:
    """Call it before the edit is made. A name that stays as it was is not called a rename."""
    if one.ids is None:
        return f'Create "{one.name or keys.label(one.add_prefixes[0].key)}" ({ids[0]})'

    def labels(prefixes: list[Prefix]) -> str:
        """The line is cut at MAX_SUMMARY characters, so further labels would never show."""
        return ", ".join(keys.label(prefix.key) for prefix in prefixes[:MAX_SUMMARY])

    alone = corpus.refs(ids)[ids[0]] if len(ids) == 1 else None
    same_name = alone is not None and alone.name == (one.name or "").strip()
    elsewhere = _elsewhere(corpus, ids[0], one, implied.get(ids[0], [])) if alone else ""
    parts = {
        f'rename to "{one.name}"': one.name is not None and not same_name,
        f"set {one.status}": one.status is not None,
        f"add {labels(one.add_prefixes)}": one.add_prefixes,
        f"remove {labels(one.remove_prefixes)}": one.remove_prefixes,
        "set the home page": one.home_page is not None,
        f"edit start pages{elsewhere}": one.add_start_pages or one.remove_start_pages,
        **dict.fromkeys(_tag_parts(corpus, one), True),
        "set crawl limits": one.reset_limits or (one.depth, one.max_pages) != (None, None),
        f"set render to {one.render or 'that of the crawl'}": one.render is not None,
    }
    done = "; ".join(text for text, is_done in parts.items() if is_done)
    return f"{label_or_count(corpus, ids)}: {done or 'keep the name'}"


def _tag_parts(corpus: Corpus, one: EntityEdit) -> Iterator[str]:
    """A text is too long for the line, so only its category is named."""
    texts = {NOTES, *corpus.db.column("SELECT name FROM categories WHERE kind = 'text'")}
    for verb, tags in (("tag", one.set_tags), ("tag", one.add_tags), ("untag", one.remove_tags)):
        for category, values in tags.items():
            if category in texts or one.kinds.get(category) == "text":
                yield f"edit {category}"
            elif values:
                yield f"{verb} {'' if category == FREE_TAGS else category + '='}{', '.join(values)}"
            elif tags is one.set_tags:
                yield f"clear {category}"


def _elsewhere(corpus: Corpus, entity: int, one: EntityEdit, implied: list[Address]) -> str:
    """A warning about the first new start page that lies outside the entity."""
    known = {loose_url(page.url) for page in implied}
    for page in one.add_start_pages:
        is_new = keys.is_key(page.key) and loose_url(page.url) not in known
        if is_new and (owner := corpus.prefixes.owner(page.key)) != entity:
            whose = "no entity" if owner == ROOT else corpus.entity_label(owner)
            return f" ({page.url} belongs to {whose}, not to this one)"
    return ""
