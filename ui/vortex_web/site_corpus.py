"""The Python API as the site uses it: a screenful at a time, and never waiting for scores."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any, Self

from django.conf import settings
from django.core.exceptions import PermissionDenied

from vortex_client import (
    Change,
    EdgeChange,
    Filters,
    Graph,
    Page,
    Refused,
    Status,
    Step,
    Vortex,
    WebEntityNotFound,
)
from vortex_idl.domain import keys
from vortex_idl.generated.crawl import VisitList
from vortex_idl.generated.model import (
    ROOT,
    BranchList,
    Entity,
    EntityFilter,
    EntityLinkList,
    EntityLinkQuery,
    EntityList,
    EntityQuery,
    EntityRef,
    GraphQuery,
    Intent,
    LinkList,
    LinkQuery,
    OverwriteChoice,
    PageList,
    PageQuery,
    StepList,
)
from vortex_idl.generated.peeks import PeekRequest
from vortex_idl.generated.waves import DiffQuery, LinkDiff, TextChangeList, VerdictChangeList
from vortex_web.coding_corpus import CodingCorpus
from vortex_web.step_rights import StepRights

ROWS = 100
AT_ONCE = 1000


@cache
def vortex() -> Vortex:
    return Vortex.attach(settings.VORTEX_DATA)


class SiteCorpus(CodingCorpus):
    """A corpus whose `name` is its slug, and so is safe in an address or a file's name.

    A `slice_of_` method gives one screenful and a cursor. Its other keywords are the fields of
    the IDL's queries.
    """

    rights = StepRights()

    def in_wave(self, name: str | None) -> Self:
        """Unlike the API's, this keeps the class, and leaves checking the name to `TabWave`."""
        other = copy(self)
        other._wave = name or ""  # noqa: SLF001 (it is of this very class)
        return other

    def empty(self) -> None:
        """For good. Only its name and the bans of its erasures stay."""
        self._core.emptyCorpus(self.name)

    def based_on(self, seen: int | None, writer: str, next_id: Callable[[], str]) -> Self:
        """`as_seen` for a tab, which names itself and its writes."""
        other, basis = copy(self), replace(self._basis, seen=seen, writer=writer, next_id=next_id)
        other._basis = basis  # noqa: SLF001 (it is of this very class)
        return other

    def as_answered(self, fingerprint: str | None, choices: dict[str, OverwriteChoice]) -> Self:
        """`as_previewed` for a form, with its answers on what the preview would overwrite."""
        other = copy(self)
        basis = replace(self._basis, previewed=fingerprint, overwrite=choices or None)
        other._basis = basis  # noqa: SLF001 (it is of this very class)
        return other

    def in_order(self, order: str) -> Self:
        """Unlike the API's, this keeps the class."""
        other = copy(self)
        other._basis = replace(self._basis, order=order)  # noqa: SLF001 (it is of this very class)
        return other

    def start_peeks(self, entities: list[int] | None, limit: int | None = None) -> list[int]:
        """As `peek` in the background, but it says whose home pages it has asked for."""
        request = PeekRequest(entities=entities, limit=limit, in_background=True)
        if started := self.vortex.core.startPeeks(self.name, request):
            self._engine.need_workers()
        return started

    def cancel_peeks(self, entities: list[int]) -> None:
        self.vortex.core.cancelPeeks(self.name, entities)

    def find_write(self, id: str) -> Change | None:
        return self.vortex.core.findWrite(self.name, Intent(author=self.author, id=id)).change

    def has_observed(self, status: Status) -> bool:
        """Whether the wave holds anything that a later one could be compared with."""
        if status.crawled_pages or not status.links:
            return bool(status.crawled_pages)
        return any(link.origin == "import" for link in self.slice_of_links(1000).links)

    def entity(self, entity: int | str | Entity | EntityRef) -> Entity:
        """Unlike the API's, this does not wait for a large corpus's first ranks and scores."""
        one = EntityFilter(ids=[self._session.entity_id(entity)])
        query = EntityQuery(filter=one, limit=1, exact_ranks=False)
        found = self.vortex.core.listWebEntities(self.name, query, self.wave).entities
        return found[0] if found else super().entity(entity)

    def slice_of_entities(self, filters: Filters, limit: int = ROWS, **query: Any) -> EntityList:
        asked = EntityQuery(
            filter=self.entity_filter(**filters), limit=limit, exact_ranks=False, **query
        )
        asked.implied_start_pages = False
        return self.vortex.core.listWebEntities(self.name, asked, self.wave)

    def count(self, filters: Filters) -> int:
        return self.slice_of_entities(filters, 1).total

    def exists(self, entity: int) -> bool:
        try:
            self.entity(entity)
        except WebEntityNotFound:
            return False
        return True

    def graph_among(self, entities: list[int], links: str, weight: str) -> Graph[Entity]:
        """Its edges alone."""
        whose = EntityFilter(ids=entities)
        query = GraphQuery(filter=whose, with_nodes=False, links=links, weight=weight)
        return self._entity_graph(query)

    def can_be_owned(self, key: str) -> bool:
        """Whether an entity may have this prefix. None may have a public suffix."""
        try:
            self.vortex.core.readPrefix(self.name, keys.url(key), False)
        except Refused:
            return False
        return True

    def slice_of_pages(self, entity: int | None, limit: int = ROWS, **query: Any) -> PageList:
        whose = self.entity_filter(entities=entity)
        asked = PageQuery(filter=whose, limit=limit, exact_ranks=False, **query)
        return self.vortex.core.listPages(self.name, asked, self.wave)

    def page_at(self, url: str) -> Page | None:
        """With its text. For an alias, the page that it stands for."""
        found = self.lookup(url)
        if not found.address:
            return None
        pages = self.slice_of_pages(None, 1, key=found.address.key, with_text=True).pages
        return pages[0] if pages else None

    def slice_of_links(self, limit: int = ROWS, **query: Any) -> LinkList:
        return self.vortex.core.listURLLinks(self.name, LinkQuery(limit=limit, **query), self.wave)

    def slice_of_edges(self, limit: int = ROWS, **query: Any) -> EntityLinkList:
        asked = EntityLinkQuery(limit=limit, **query)
        return self.vortex.core.listWELinks(self.name, asked, self.wave)

    def slice_of_branches(self, key: str, cursor: str) -> BranchList:
        return self.vortex.core.listBranches(self.name, key, cursor, self.wave)

    def entities_among(self, ids: list[int]) -> list[Entity]:
        """Up to 1,000, with none of the figures that are slow to work out."""
        query = EntityQuery(
            filter=EntityFilter(ids=ids), exact_ranks=False, implied_start_pages=False
        )
        return self.vortex.core.listWebEntities(self.name, query, self.wave).entities

    def existing_among(self, ids: list[int]) -> Iterator[Entity]:
        """`entities_among` for any number, of which some may have been merged or deleted."""
        for start in range(0, len(ids), AT_ONCE):
            part = set(ids[start : start + AT_ONCE])
            while part:
                try:
                    yield from self.entities_among(list(part))
                    break
                except WebEntityNotFound as missing:
                    if missing.entity not in part:
                        raise
                    part.remove(missing.entity)

    def edited_since(self, step: int, ids: list[int]) -> list[int]:
        return self.vortex.core.listEditedEntities(self.name, ids, step)

    def slice_of_visits(self, iteration: int, cursor: str) -> VisitList:
        return self.vortex.core.listVisits(self.name, iteration, ROWS, cursor)

    def slice_of_steps(
        self, entity: int = ROOT, limit: int = ROWS, cursor: str = "", author: str = ""
    ) -> StepList:
        found = self.vortex.core.listSteps(self.name, entity, limit, cursor, author, True)
        return replace(found, steps=list(map(self.rights.shown, found.steps)))

    def step(self, id: int) -> Step:
        return self.rights.shown(self.vortex.core.getStep(self.name, id))

    def authors(self) -> list[str]:
        return self.vortex.core.listAuthors(self.name)

    def comparison(self, before: str, after: str, filters: Filters, limit: int = ROWS) -> DiffQuery:
        """The query that the next three methods take."""
        whose = self.entity_filter(**filters)
        return DiffQuery(before=before, after=after, filter=whose, limit=limit)

    def slice_of_diff(self, query: DiffQuery) -> tuple[LinkDiff, list[EdgeChange]]:
        found = self.vortex.core.diffWELinks(self.name, query)
        entities = {entity.id: entity for entity in found.entities}
        sources, targets = ([entities[id] for id in ids] for ids in (found.sources, found.targets))
        columns = (sources, targets, found.before, found.after, found.changes, found.reasons)
        return found, list(map(EdgeChange, *columns))

    def slice_of_verdict_changes(self, query: DiffQuery) -> VerdictChangeList:
        return self.vortex.core.diffVerdicts(self.name, query)

    def slice_of_text_changes(self, query: DiffQuery) -> TextChangeList:
        return self.vortex.core.diffTexts(self.name, query)

    def undoable(self) -> Step | None:
        """The step that `undo` would reverse."""
        for step in self.history(everything=True):
            if not (step.undone or step.permanent or step.kind == "undo"):
                original = self.step(step.original or step.id)
                if original.kind == "edit":
                    return original
        return None

    # The roles are checked here, so that they hold for every view that reverses a step.

    def undo(self, step: int | None = None) -> Step:
        return super().undo(self.reversible(step).id)

    def revert(self, step: int, *, preview: bool = False) -> Change:
        return super().revert(self.reversible(step).id, preview=preview)

    def redo(self, step: int | None = None, *, preview: bool = False) -> Change:
        return super().redo(self.reversible(step).id, preview=preview)

    def reversible(self, id: int | None) -> Step:
        """The step, if this user may reverse it. It must be named: the latest may be anybody's."""
        step = self.step(id or 0)
        if objection := self.rights.objection(step):
            raise PermissionDenied(objection)
        return step
