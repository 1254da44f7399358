"""A connection to one corpus, which turns the URLs and entities that callers name into ids."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, TypeVar

from vortex_client.arguments import (
    Choices,
    Entities,
    EntityLike,
    Filters,
    Strings,
    Tags,
    check_names,
    entity_list,
    id_or_url,
    read_choice,
    read_statuses,
    read_tags,
    refusal_message,
    split_commas,
    string_list,
)
from vortex_idl.domain.overwrites import ANY_FIELD, TAG
from vortex_idl.domain.verdicts import NO_VERDICT
from vortex_idl.generated.core import Lookup
from vortex_idl.generated.errors import Refused, Unavailable, WebEntityNotFound
from vortex_idl.generated.model import (
    NOTES,
    OVERWRITE_CHOICES,
    VERDICTS,
    Address,
    EntityFilter,
    EntityStatus,
    Intent,
    OverwriteChoice,
)
from vortex_idl.rpc.clients import CoreClient
from vortex_idl.rpc.following import series
from vortex_idl.wire import VortexError

LOOKUP_BATCH = 5000


class _Paged(Protocol):
    cursor: str | None


Query = TypeVar("Query")
Reply = TypeVar("Reply", bound=_Paged)


def random_id() -> str:
    return os.urandom(16).hex()


def reworded(error: VortexError, message: str) -> VortexError:
    """The same kind of error. It still tells a script whether to send its request again."""
    if isinstance(error, Unavailable):
        return Unavailable(message, unanswered=error.unanswered, cancelled=error.cancelled)
    return type(error)(message)


@dataclass(frozen=True)
class Basis:
    """What writes are based on, and how they are named. See `Intent` in model.thrift."""

    seen: int | None = None
    writer: str = ""
    next_id: Callable[[], str] = random_id
    overwrite: dict[str, OverwriteChoice] | None = None
    previewed: str | None = None
    order: str = ""


@dataclass(frozen=True)
class Session:
    core: CoreClient
    name: str
    """The corpus."""
    author: str
    """Who signs the steps made through it."""
    wave: str = ""
    """The wave that it reads. If empty, whichever is current at each call."""
    basis: Basis = field(default_factory=Basis)

    def pinned(self) -> Self:
        """A session that stays in this wave, even if another becomes the current one."""
        if self.wave:
            return self
        current = next(wave for wave in self.core.listWaves(self.name) if wave.current)
        return replace(self, wave=current.name)

    def paged(self, call: Callable[[str, Query, str], Reply]) -> Callable[[Query], Reply]:
        """Ask for the slices of a list, all in the wave of the first.

        `call` takes the corpus, a query and the wave. Most lists are one slice long, so the name
        of the current wave is asked for only when a second slice is to follow.
        """
        wave = self.wave

        def ask(query: Query) -> Reply:
            nonlocal wave
            reply = call(self.name, query, wave)
            if reply.cursor and not wave:
                waves = self.core.listWaves(self.name)
                wave = next(one.name for one in waves if one.current)
                if len(waves) > 1:  # Another may have become current between the two calls.
                    reply = call(self.name, query, wave)
            return reply

        return ask

    def require_current_wave(self, action: str) -> None:
        """Refuse a write that would land in another wave than the one being read."""
        if self.wave and (current := replace(self, wave="").pinned().wave) != self.wave:
            raise Refused(
                f"{action} changes the current wave, which is {current!r} and not {self.wave!r}. "
                f"Make {self.wave!r} the current wave first."
            )

    def intent(self, preview: bool = False, summary: str = "") -> Intent:
        """For one write: a second call with the same intent is taken for a repeat of the first."""
        return Intent(
            author=self.author,
            preview=preview,
            summary=summary,
            id="" if preview else self.basis.next_id(),
            seen=self.basis.seen,
            writer=self.basis.writer,
            overwrite=self.basis.overwrite,
            previewed=self.basis.previewed,
            order=self.basis.order,
        )

    def choosing(self, overwrite: Choices | None) -> Self:
        """A session whose writes list what they overwrite, and do as `overwrite` says."""
        if isinstance(overwrite, Mapping):
            pairs = list(overwrite.items())
        else:
            pairs = [text.rpartition("=")[::2] for text in string_list(overwrite or ())]
        choices = {
            self._field(name.strip()): read_choice(choice, OVERWRITE_CHOICES, "a choice")
            for name, choice in pairs
        }
        basis = replace(self.basis, overwrite=(self.basis.overwrite or {}) | choices)
        return replace(self, basis=basis)

    def _field(self, name: str) -> str:
        """A mistyped name is refused, or the values that it was to keep would be overwritten."""
        if name in ("", ANY_FIELD):
            return ANY_FIELD
        if name in ("name", "status"):
            return name
        categories = {one.name: TAG + one.name for one in self.core.listCategories(self.name)}
        fields = {"name": "name", "status": "status", NOTES: TAG + NOTES} | categories
        name = name.removeprefix(TAG)
        return categories.get(name) or fields[read_choice(name, fields, "a field")]

    def lookup(self, urls: Iterable[str]) -> list[Lookup]:
        found: list[Lookup] = []
        urls = list(urls)
        with series("Looking up the addresses", len(urls)) as report:
            for first in range(0, len(urls), LOOKUP_BATCH):
                found += self.core.lookup(self.name, urls[first : first + LOOKUP_BATCH])
                report(len(found))
        return found

    def addresses(self, urls: Strings) -> list[Address]:
        addresses = []
        for found in self.lookup(string_list(urls)):
            if found.address is None:
                raise Refused(refusal_message(found.input, found.error))
            addresses.append(found.address)
        return addresses

    def key(self, url: str) -> str:
        return self.addresses(url)[0].key

    def entity_ids(self, entities: Entities) -> list[int]:
        named = [id_or_url(entity) for entity in entity_list(entities)]
        urls = list(dict.fromkeys(url for url in named if isinstance(url, str)))
        owners = {}
        for url, found in zip(urls, self.lookup(urls), strict=True):
            if found.error:
                raise Refused(
                    f"{refusal_message(url, found.error)} Name an entity by its id or a URL."
                )
            if found.entity is None:
                raise WebEntityNotFound(f"No entity owns {url}. Add it, or create one on it.")
            owners[url] = found.entity.id
        return [owners[entity] if isinstance(entity, str) else entity for entity in named]

    def entity_id(self, entity: EntityLike) -> int:
        return self.entity_ids([entity])[0]

    def tags(self, tags: Tags | None) -> dict[str, list[str]]:
        return read_tags(tags, lambda: self.core.listCategories(self.name))

    def entity_filter(
        self, filters: Filters, statuses: list[EntityStatus] | None = None
    ) -> EntityFilter:
        """`statuses` applies when the caller names neither a status nor the entities."""
        check_names(filters, Filters.__annotations__, "a filter")
        query = EntityFilter(
            tags=self.tags(filters.get("tag")),
            and_tags=self.tags(filters.get("and_tag")),
            text=filters.get("text"),
            crawled=filters.get("crawled"),
            min_cited=filters.get("min_cited"),
        )
        for category, values in query.and_tags.items():
            if not values:  # As under `tag`, any value will do.
                query.tags.setdefault(category, [])
        if query.text and "." in query.text and (typed := self.lookup([query.text])[0].address):
            query.text_key = typed.key
        if (entities := filters.get("entities")) is not None:
            query.ids = self.entity_ids(entities)
        if (status := filters.get("status")) is not None:
            query.statuses = read_statuses(status)
        elif entities is None and statuses is not None:
            query.statuses = list(statuses)
        if (untagged := filters.get("untagged")) not in (None, False):
            query.untagged = untagged if isinstance(untagged, str) else ""
        if (around := filters.get("around")) is not None:
            query.around = self.entity_id(around)
        if (radius := filters.get("radius")) is not None:
            query.radius = radius
        if (verdict := filters.get("verdict")) is not None:
            query.verdicts = [
                read_choice(word, (*VERDICTS, NO_VERDICT), "a verdict")
                for word in split_commas(verdict)
            ]
        return query
