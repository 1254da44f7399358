"""Reading a corpus: URLs, entities and pages."""

from typing import Unpack, overload

from vortex_client.api.base import CorpusBase
from vortex_client.arguments import EntityLike, Filters, Strings, read_choice, split_commas
from vortex_client.connection import queries
from vortex_client.connection.listing import Listing, Slice
from vortex_idl.generated.core import Lookup, Suggestion
from vortex_idl.generated.crawl import OUTCOMES
from vortex_idl.generated.model import (
    Branch,
    BranchList,
    Entity,
    EntityFilter,
    EntityQuery,
    Family,
    Page,
    PageQuery,
)


class Reading(CorpusBase):
    @overload
    def lookup(self, urls: str) -> Lookup: ...  # type: ignore[overload-overlap]
    @overload
    def lookup(self, urls: Strings) -> list[Lookup]: ...
    def lookup(self, urls: Strings) -> Lookup | list[Lookup]:
        """How each URL is read, who owns it and why. An invalid one has its `error` set."""
        return (
            self._session.lookup([urls])[0] if isinstance(urls, str) else self._session.lookup(urls)
        )

    def entity(self, entity: EntityLike) -> Entity:
        """In a large corpus, its PageRank may date from before the latest changes."""
        found = self._core.getWebEntity(self.name, self._session.entity_id(entity), self._wave)
        if found.pagerank:
            return found
        # It has no rank yet, and 0 would pass for one. A list waits for the ranks.
        query = EntityQuery(filter=EntityFilter(ids=[found.id]), limit=1)
        listed = self._core.listWebEntities(self.name, query, self._wave).entities
        return listed[0] if listed else found

    def entities(
        self,
        *,
        order: str = "id",
        descending: bool | None = None,
        likely_below: float | None = None,
        **filters: Unpack[Filters],
    ) -> Listing[Entity]:
        """Entities of every status, unless filtered.

        `order` is id, name or status, or from the highest down: pages, crawled_pages, cited,
        indegree, outdegree, pagerank, topic, likely.

        The order `likely` is learned from the decisions so far, and gives the waiting entities
        `likely` and `why`. So does `likely_below`, which keeps only those below that chance.
        """
        if descending is None:
            descending = order not in ("id", "name", "status")
        query = EntityQuery(
            filter=self._session.entity_filter(filters), order=order, descending=descending
        )
        query.likely_below = likely_below
        return queries.entities(self._session, query)

    def entity_filter(self, **filters: Unpack[Filters]) -> EntityFilter:
        """The filters in the form that the queries of `Vortex.core` take."""
        return self._session.entity_filter(filters)

    def family(self, entity: EntityLike) -> Family:
        """The entities just above and just below one in the URL tree."""
        return self._core.getFamily(self.name, self._session.entity_id(entity))

    def pages(
        self,
        entity: EntityLike | None = None,
        *,
        under: str | None = None,
        outcome: Strings | None = None,
        order: str = "id",
        with_text: bool = False,
        **filters: Unpack[Filters],
    ) -> Listing[Page]:
        """The pages of one entity, or of all that pass the filters.

        `under` is a URL. `order` is id, or from the highest down: indegree, pagerank.
        """
        if entity is not None:
            filters["entities"] = [entity]
        query = PageQuery(
            filter=self._session.entity_filter(filters),
            under=None if under is None else self._session.key(under),
            order=order,
            with_text=with_text,
        )
        if outcome is not None:
            query.outcomes = [
                read_choice(word, OUTCOMES, "an outcome") for word in split_commas(outcome)
            ]
        return queries.pages(self._session, query)

    def branches(self, under: str | Branch | None = None) -> Listing[Branch]:
        """The children of a URL or of a branch in the URL tree; by default, of its root."""
        key = (
            under.prefix.key
            if isinstance(under, Branch)
            else self._session.key(under)
            if under
            else ""
        )

        def list_branches(corpus: str, cursor: str, wave: str) -> BranchList:
            return self._core.listBranches(corpus, key, cursor, wave)

        ask = self._session.paged(list_branches)

        def fetch(cursor: str) -> Slice[Branch]:
            found = ask(cursor)
            return Slice(found.branches, found.cursor)

        return Listing(fetch, ("label", "pages", "owner", "is_prefix"))

    def suggestions(self, limit: int = 200) -> list[Suggestion]:
        """Pairs of entities that may be one actor, each with its reason. Nothing is merged."""
        return self._core.suggestMerges(self.name, limit)
