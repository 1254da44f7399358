"""Core's calls that read URLs: lookups, seeds, links and entities."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from weakref import WeakValueDictionary

from vortex_core import ban_checks, routes, rules
from vortex_core.link_import import read_links
from vortex_core.rule_calls import RuleCalls
from vortex_core.rulebook import Reading, Rulebook
from vortex_core.seeds import add_seeds, check_prefix
from vortex_core.suggestions import suggest
from vortex_core.url import ErasedUrl, InvalidUrl, Url
from vortex_idl.domain import keys
from vortex_idl.domain.numbered_links import numbered
from vortex_idl.domain.seed_columns import as_columns, as_report
from vortex_idl.generated.core import (
    LinkReport,
    Lookup,
    NumberedLinks,
    Seed,
    SeedColumns,
    SeedReport,
    SeedReportColumns,
    Suggestion,
    TypedLink,
)
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree
from vortex_idl.generated.model import (
    Address,
    Change,
    EntityEdit,
    Intent,
    Outlinks,
    Ownership,
    Prefix,
    UrlTable,
)
from vortex_idl.generated.networks import NetworkImport, NetworkImported
from vortex_idl.rpc import work


class Curation(RuleCalls):
    """core.thrift says what each call does. They may come from many threads."""

    def __init__(self, tree: JacomyTree) -> None:
        super().__init__(tree)
        self._file_turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    # ------------------------------------------------------------ URLs

    def lookup(self, corpus: str, urls: list[str]) -> list[Lookup]:
        book = self.rulebook(corpus)
        replies = [Lookup(input=text) for text in urls]
        valid, routed = [], routes.typed(self._tree, corpus, book, urls)
        for reply in replies:
            try:
                url = routed.get(reply.input) or Url.typed(reply.input)
                if book.is_erased(url) and not self._names_entity(corpus, url):
                    raise ErasedUrl
                valid.append((reply, book.read(url)))
            except InvalidUrl as error:
                reply.error = str(error)
        owners = self._tree.lookupWebEntities(corpus, [reading.url.key for _, reading in valid])
        passes = self._tree.getSettings(corpus).stem_passes or 1
        for (reply, reading), owner in zip(valid, owners, strict=True):
            _explain(reply, book, reading, owner, passes)
        return replies

    def _names_entity(self, corpus: str, url: Url) -> bool:
        """Whether it is an entity's prefix. That stays when only the page there is erased."""
        prefix = self._tree.lookupWebEntities(corpus, [url.key])[0].prefix
        return prefix is not None and prefix.key == url.key

    def readPrefix(self, corpus: str, url: str, page: bool = False) -> Prefix:
        return self.readPrefixes(corpus, [url], page)[0]

    def readPrefixes(self, corpus: str, urls: list[str], page: bool = False) -> list[Prefix]:
        book, prefixes = self.rulebook(corpus), []
        routed = routes.typed(self._tree, corpus, book, urls)
        for url in work.counted("Reading the addresses", urls):
            typed = routed.get(url) or rules.read_url(url)
            target = book.read(typed).url
            prefixes.append(Prefix(key=target.key, page=page, url=target.href))
            check_prefix(prefixes[-1])
            ban_checks.check_prefix(book, Prefix(key=typed.key, page=page))
        return prefixes

    def addSeeds(self, corpus: str, seeds: list[Seed], intent: Intent) -> SeedReport:
        return as_report(seeds, self.addSeedColumns(corpus, as_columns(seeds), intent))

    def addSeedColumns(self, corpus: str, seeds: SeedColumns, intent: Intent) -> SeedReportColumns:
        with self.reading(corpus, in_bulk=False) as book:
            return add_seeds(self._tree, corpus, book, seeds, intent)

    def _read_links(
        self, corpus: str, book: Rulebook, links: NumberedLinks
    ) -> tuple[UrlTable, list[Outlinks], dict[int, str]]:
        return read_links(book, links, routes.typed(self._tree, corpus, book, links.urls))

    def addLinks(self, corpus: str, links: list[TypedLink], intent: Intent) -> Change:
        sources, targets = [link.source for link in links], [link.target for link in links]
        with self.reading(corpus, in_bulk=False) as book:
            typed = numbered(sources, targets, [link.anchor for link in links])
            table, rows, refused = self._read_links(corpus, book, typed)
            if refused:
                raise Refused(refused[min(refused)])
            return self._tree.addURLLinks(corpus, table, rows, intent)

    def importLinks(
        self, corpus: str, sources: list[str], targets: list[str], anchors: list[str]
    ) -> LinkReport:
        with self.reading(corpus) as book:
            table, rows, refused = self._read_links(
                corpus, book, numbered(sources, targets, anchors)
            )
            added = self._tree.storeURLLinks(corpus, table, rows) if rows else 0
        return LinkReport(added=added, refused=refused)

    def importLinkBatch(
        self, corpus: str, links: NumberedLinks, file: str, intent: Intent
    ) -> LinkReport:
        with self._mutex:
            turn = self._file_turns.setdefault(file, threading.Lock())
        with ExitStack() as stack:
            # A file's batches are keyed one at a time, so that they go on in the order they came.
            with turn:
                book = stack.enter_context(self.reading(corpus))
                table, rows, refused = self._read_links(corpus, book, links)
            if not rows:
                return LinkReport(added=0, refused=refused)
            if intent.preview:
                new = self._tree.findNewLinks(corpus, table, rows)
                return LinkReport(added=len(new), refused=refused, fingerprints=new)
            return replace(
                self._tree.storeLinkBatch(corpus, table, rows, file, intent), refused=refused
            )

    # ------------------------------------------------------------ Entities

    def createWebEntity(
        self, corpus: str, prefixes: list[Prefix], name: str, intent: Intent
    ) -> Change:
        for prefix in prefixes:
            check_prefix(prefix)
        return self._tree.createWebEntity(corpus, prefixes, name, intent)

    def editWebEntities(self, corpus: str, edits: list[EntityEdit], intent: Intent) -> Change:
        with self._checked(corpus, edits):
            return self._tree.editWebEntities(corpus, edits, intent)

    def importNetwork(self, corpus: str, network: NetworkImport, intent: Intent) -> NetworkImported:
        with self._checked(corpus, network.new_entities):
            return self._tree.storeNetwork(corpus, network, intent)

    @contextmanager
    def _checked(self, corpus: str, edits: list[EntityEdit]) -> Iterator[None]:
        for edit in edits:
            for prefix in edit.add_prefixes:
                check_prefix(prefix)
        # JacomyTree refuses an erased prefix or start page by its key. A home page has none.
        homes = [edit.home_page for edit in edits if edit.home_page]
        with self.reading(corpus, in_bulk=False) if homes else nullcontext() as book:
            if book:
                ban_checks.check_home_pages(book, homes)
            yield

    def suggestMerges(self, corpus: str, limit: int = 200) -> list[Suggestion]:
        if limit < 1:
            raise Refused(f"The limit must be 1 or more, not {limit}.")
        return suggest(self._tree, corpus, self.rulebook(corpus), limit)


def _explain(
    reply: Lookup, book: Rulebook, reading: Reading, owner: Ownership, passes: int
) -> None:
    url = reading.url
    reply.address = Address(key=url.key, url=url.href, guessed=url.guessed)
    reply.entity, reply.prefix = owner.entity, owner.prefix
    reply.alias_of = owner.alias_of.url if owner.alias_of else None
    reply.proposal = book.propose(url)
    reply.rule = book.creation_rule(url.key)
    no_stem = book.no_stem(url.key)
    shortener = book.redirector(url.key) if book.is_shortener(url.key) else None
    for rule in (*reading.exceptions, shortener, no_stem):
        if rule and rule not in reply.exceptions:
            reply.exceptions.append(rule)
    floors = [owner.prefix.key] if owner.prefix and keys.owns(owner.prefix, url.key) else []
    if reply.proposal and owner.page_id is None:
        floors.append(reply.proposal.prefix.key)  # The entity that it will have once stored.
    reply.stem = (
        url.key if no_stem else keys.stem(url.key, passes, max(floors, key=len, default=""))
    )
