"""Curation: entities, their boundaries and tags, and rules.

Each call is one step, whole or not at all, which `undo` reverses. With `preview=True` it
returns what would happen, and changes nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypedDict, Unpack

from vortex_client.api.base import CorpusBase
from vortex_client.arguments import (
    Choices,
    Entities,
    EntityLike,
    Seeds,
    Strings,
    Tags,
    check_names,
    read_status,
    read_tags,
    string_list,
)
from vortex_client.connection.start_pages import with_implied_start_pages
from vortex_client.transfers.seed_import import add_seeds
from vortex_idl.bulk import no_collection
from vortex_idl.domain import keys
from vortex_idl.domain.settings import check
from vortex_idl.generated.core import SeedReport
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import (
    NOTES,
    Category,
    Change,
    CodebookValue,
    EntityEdit,
    Prefix,
    Rule,
    Settings,
)
from vortex_idl.rpc.following import deciding

Prefixes = str | Prefix | Iterable[str | Prefix]


class Edit(TypedDict, total=False):
    """Changes to an entity. What is absent, or None, stays as it is."""

    name: str | None
    status: str | None
    home_page: str | None
    add_start_pages: Strings | None
    remove_start_pages: Strings | None
    tags: Tags | None
    """Replaces the values of these categories. No value clears one."""
    add_tags: Tags | None
    remove_tags: Tags | None
    notes: str | None
    append: bool | None
    """`notes`, or a tag added to a text field, becomes one more paragraph of the text."""
    depth: int | None
    max_pages: int | None
    """Its own crawl limits, which beat those of any crawl."""
    reset_limits: bool | None
    render: str | None
    """Its own `auto`, `always` or `never`, which beats that of any crawl. "" drops it."""


def _typed_urls(changes: Edit) -> list[list[str]]:
    """Its home page, the start pages that it adds, and those that it removes."""
    check_names(changes, Edit.__annotations__, "a change to an entity")
    home, added = changes.get("home_page"), changes.get("add_start_pages")
    return [string_list(urls or ()) for urls in (home, added, changes.get("remove_start_pages"))]


class Editing(CorpusBase):
    @deciding()
    def add(
        self,
        urls: Seeds,
        *,
        status: str | None = None,
        tags: Tags | None = None,
        overwrite: Choices | None = None,
        preview: bool = False,
    ) -> SeedReport:
        """Seeds: each URL becomes a start page of an IN entity, which the rules choose.

        An invalid URL has `error` set in its result, and does not stop the others. Names,
        statuses and tags that differ from an entity's own are listed in `change.overwrites`, and
        `overwrite` says whether to keep, replace or add.
        """
        return add_seeds(self._session.choosing(overwrite), urls, status, tags, preview)

    @deciding()
    def create(
        self,
        prefixes: Prefixes,
        *,
        page: bool = False,
        move: bool = False,
        preview: bool = False,
        **changes: Unpack[Edit],
    ) -> Change:
        """An entity with exactly these prefixes; IN by default. Its id is `entities[0]`.

        With `page`, each prefix owns one page. With `move`, one that has an owner is taken.
        """
        edit = self._edit(None, changes)
        edit.status = edit.status or "IN"
        edit.add_prefixes, edit.move = self._prefixes(prefixes, page), move
        return self._apply([edit], preview)

    @deciding()
    def split(
        self, url: str, *, page: bool = False, preview: bool = False, **changes: Unpack[Edit]
    ) -> Change:
        """Make a subtree an entity of its own, with the status of the one that it leaves."""
        changes["status"] = (
            changes.get("status")
            or self._core.getWebEntity(self.name, self._session.entity_id(url)).status
        )
        return self.create(url, page=page, preview=preview, **changes)

    @deciding()
    def edit(self, entities: Entities, *, preview: bool = False, **changes: Unpack[Edit]) -> Change:
        """The same changes to one entity, or to thousands."""
        return self._apply([self._edit(self._session.entity_ids(entities), changes)], preview)

    @deciding()
    def edit_each(
        self,
        changes: Mapping[int, Edit] | Mapping[str, Edit] | Iterable[tuple[EntityLike, Edit]],
        *,
        preview: bool = False,
    ) -> Change:
        """Different changes to each entity, as one step: `{12: {"status": "OUT"}, ...}`."""
        pairs = list(changes.items() if isinstance(changes, Mapping) else changes)
        ids = self._session.entity_ids([entity for entity, _ in pairs])
        given = [([id], edit) for id, (_, edit) in zip(ids, pairs, strict=True)]
        return self._apply(self._edits(given), preview)

    @deciding()
    def add_prefix(
        self,
        entity: EntityLike,
        prefixes: Prefixes,
        *,
        page: bool = False,
        move: bool = False,
        preview: bool = False,
    ) -> Change:
        """With `move`, a prefix is taken from its owner, which is merged if it has no other."""
        added = self._prefixes(prefixes, page)
        edit = EntityEdit(ids=[self._session.entity_id(entity)], add_prefixes=added, move=move)
        return self._apply([edit], preview)

    @deciding()
    def move_prefix(self, prefix: str, to: EntityLike, *, preview: bool = False) -> Change:
        """Give a prefix to another entity, as the branch or page prefix that it is."""
        found = self._session.lookup([prefix])[0]
        held = found.prefix
        if not (held and found.address and held.key == found.address.key):
            held = None
        return self.add_prefix(to, held or prefix, move=True, preview=preview)

    @deciding()
    def remove_prefix(
        self, entity: EntityLike, prefixes: Prefixes, *, preview: bool = False
    ) -> Change:
        """Its pages pass to the entity above."""
        owner = self._core.getWebEntity(self.name, self._session.entity_id(entity))
        by_url: dict[str, list[Prefix]] = {}
        by_key: dict[str, list[Prefix]] = {}
        with no_collection():
            for prefix in owner.prefixes:
                by_url.setdefault(prefix.url, []).append(prefix)
        removed = []
        unwanted = [prefixes] if isinstance(prefixes, str | Prefix) else list(prefixes)
        others = [one for one in unwanted if not (isinstance(one, Prefix) or one in by_url)]
        addresses = dict(zip(others, self._session.addresses(others), strict=True))
        for prefix in owner.prefixes if others else ():
            by_key.setdefault(prefix.key, []).append(prefix)
        for given in unwanted:
            if isinstance(given, Prefix):
                removed.append(given)
                continue
            # A URL exception added since the prefix was made may give its address another key.
            # So the stored address is tried first, and the key only after that.
            if not (found := by_url.get(given) or by_key.get(addresses[given].key)):
                held = ", ".join(keys.label(prefix.key) for prefix in owner.prefixes[:10])
                raise Refused(f'{given} is not a prefix of "{owner.name}", which has: {held}.')
            removed += found
        return self._apply([EntityEdit(ids=[owner.id], remove_prefixes=removed)], preview)

    @deciding()
    def merge(
        self,
        entities: Entities,
        into: EntityLike,
        *,
        overwrite: Choices | None = None,
        preview: bool = False,
    ) -> Change:
        """`into` gains their prefixes, start pages and tags, and keeps its name and status.

        Values that differ are listed in `overwrites`, and `overwrite` chooses among them.
        """
        ids, target = self._session.entity_ids(entities), self._session.entity_id(into)
        intent = self._session.choosing(overwrite).intent(preview)
        return self._core.mergeWebEntities(self.name, ids, target, intent)

    @deciding()
    def delete(self, entities: Entities, *, preview: bool = False) -> Change:
        """Their pages pass to the entities above, and no rule makes them again."""
        return self._core.deleteWebEntities(
            self.name, self._session.entity_ids(entities), self._session.intent(preview)
        )

    def categories(self) -> list[Category]:
        """With the number of entities that have each value."""
        return self._core.listCategories(self.name)

    def set_category(
        self, name: str, kind: str = "multi", *, values: Strings | Mapping[str, str] | None = None
    ) -> Change:
        """Create a category, or change its kind: multi, single or text.

        `values` gives it a codebook: the only values that it takes, in order, each with its
        definition if they are a mapping. An empty list removes the codebook.
        """
        if values is None:
            return self._core.setCategory(self.name, name, kind, self._session.intent())
        definitions = values if isinstance(values, Mapping) else {}
        codebook = [
            CodebookValue(value=value, definition=definitions.get(value, ""))
            for value in string_list(values)
        ]
        return self._core.setCodebook(self.name, name, kind, codebook, self._session.intent())

    def rename_category(self, name: str, new_name: str, *, kind: str = "") -> Change:
        """With `kind`, it changes that too, in the same step."""
        return self._core.renameCategory(self.name, name, new_name, self._session.intent(), kind)

    def delete_category(self, name: str) -> Change:
        return self._core.deleteCategory(self.name, name, self._session.intent())

    def rename_tag(self, category: str, value: str, new_value: str) -> Change:
        """On every entity. If the new value exists, the two are merged."""
        return self._core.renameTag(self.name, category, value, new_value, self._session.intent())

    def rules(self) -> list[Rule]:
        """The creation rules and exceptions in force, shipped ones included."""
        return self._core.listRules(self.name)

    def add_rule(self, prefix: str, kind: str, *arguments: str, preview: bool = False) -> Change:
        """Set a rule on a URL, or on `*`. It also applies to the pages already stored."""
        return self._core.addRule(
            self.name, prefix, kind, list(arguments), self._session.intent(preview)
        )

    def remove_rule(
        self,
        prefix: str,
        kind: str = "",
        argument: str = "",
        *,
        untouched: bool = False,
        preview: bool = False,
    ) -> Change:
        """Remove a prefix's rules of one kind, or all of them. Their entities stay.

        Give its first argument to remove one rule among several of a kind. With `untouched`, the
        entities on which nobody has decided anything go too.
        """
        intent = self._session.intent(preview)
        return self._core.removeRule(self.name, prefix, kind, intent, untouched, argument)

    def _prefixes(self, prefixes: Prefixes, page: bool) -> list[Prefix]:
        given = [prefixes] if isinstance(prefixes, str | Prefix) else list(prefixes)
        urls = [one for one in given if not isinstance(one, Prefix)]
        read = iter(self._core.readPrefixes(self.name, urls, page) if urls else ())
        return [one if isinstance(one, Prefix) else next(read) for one in given]

    def _edit(self, ids: list[int] | None, changes: Edit) -> EntityEdit:
        return self._edits([(ids, changes)])[0]

    def _edits(self, given: Sequence[tuple[list[int] | None, Edit]]) -> list[EntityEdit]:
        """Core is asked once about the addresses of them all."""
        session, edits = self._session, []
        categories = cache(lambda: session.core.listCategories(session.name))
        typed = [_typed_urls(changes) for _, changes in given]
        urls = list(dict.fromkeys(url for lists in typed for some in lists for url in some))
        address = dict(zip(urls, session.addresses(urls), strict=True))
        for (ids, changes), (home, added, dropped) in zip(given, typed, strict=True):
            depth, max_pages = changes.get("depth"), changes.get("max_pages")
            if (depth, max_pages) != (None, None):
                check(Settings(depth=depth, max_pages=max_pages))
            status = changes.get("status")
            edit = EntityEdit(
                ids=ids,
                name=changes.get("name"),
                status=None if status is None else read_status(status),
                home_page=address[home[0]].url if home else changes.get("home_page"),
                add_start_pages=[address[url] for url in added],
                remove_start_pages=[address[url].key for url in dropped],
                set_tags=read_tags(changes.get("tags"), categories),
                add_tags=read_tags(changes.get("add_tags"), categories),
                remove_tags=read_tags(changes.get("remove_tags"), categories),
                reset_limits=bool(changes.get("reset_limits")),
                depth=depth,
                max_pages=max_pages,
                render=changes.get("render"),
                append=bool(changes.get("append")),
            )
            if (notes := changes.get("notes")) is not None:
                (edit.add_tags if edit.append else edit.set_tags)[NOTES] = [notes] if notes else []
            edits.append(edit)
        return edits

    def _apply(self, edits: list[EntityEdit], preview: bool) -> Change:
        edits = with_implied_start_pages(self._session, edits)
        return self._core.editWebEntities(self.name, edits, self._session.intent(preview))
