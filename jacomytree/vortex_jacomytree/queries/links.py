"""Reading links: between pages with their evidence, and between entities with their weights."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from vortex_idl.generated.jacomytree import Redirect
from vortex_idl.generated.model import (
    ROOT,
    EntityLink,
    EntityLinkList,
    EntityLinkQuery,
    Link,
    LinkList,
    LinkQuery,
)
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import Array, concatenated, mask_of, pack, unpack
from vortex_jacomytree.memory.link_pool import LinkView
from vortex_jacomytree.memory.link_sets import (
    LinkSet,
    PageLinks,
    by_precedence,
    merged,
    read_sets,
    resolved,
)
from vortex_jacomytree.memory.network import Edges
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.paging import check_limit, cursor_at, next_page, read_cursor
from vortex_jacomytree.queries.start_pages import loose_url
from vortex_jacomytree.queries.weighing import weighing
from vortex_jacomytree.stored_words import MENU, REDIRECT
from vortex_jacomytree.wave_sql import url_in
from vortex_jacomytree.wave_views import counting

# A scan of more links than this runs on a copy, so that it need not hold the corpus's lock.
FEW_LINKS = 2_000_000
SOURCES_AT_ONCE = 50


@dataclass(frozen=True)
class _Scan:
    """The rows that may hold the links of a query, and all that is needed to read them."""

    query: LinkQuery
    view: LinkView
    rows: Array
    owner: Array
    target: int | None

    def size(self) -> int:
        return int((self.view.offsets[self.rows + 1] - self.view.offsets[self.rows]).sum())

    def _matching(self) -> Iterator[Array]:
        query, owner, target = self.query, self.owner, self.target
        for sources, targets in self.view.edges(self.rows):
            if target:
                sources, targets = sources[targets == target], targets[targets == target]
            keep = np.ones(len(sources), bool)
            if query.target_entity is not None:
                keep &= owner.take(targets) == query.target_entity
            if query.external:
                keep &= owner.take(targets) != owner.take(sources)
            yield pack(sources[keep], targets[keep])

    def run(self, after: int, total: int | None) -> tuple[Array, int]:
        """The packed links that come after `after`, and the total, which is counted if unknown.

        It gives more links than the limit if there are more, so that the caller knows to go on.
        """
        parts, held, seen = [], 0, 0
        for codes in self._matching():
            seen += len(codes)
            if held <= self.query.limit:
                parts.append(np.sort(codes[codes > after]))
                held += len(parts[-1])
            # A later page's total comes from its cursor, and more links may have come since.
            if total is not None and (held > self.query.limit or (after < 0 and seen == total)):
                break
        return concatenated(parts), seen if total is None else total


def list_page_links(corpus: Corpus, query: LinkQuery) -> LinkList:
    """One page of links. The cursor carries the total, so only the first call has to count it."""
    check_limit(query.limit)
    after, total = read_cursor(query.cursor, int, int) if query.cursor else (-1, None)
    corpus = counting(corpus, query.links)
    with ExitStack() as held:
        held.enter_context(corpus.lock)
        if not (scan := _plan(corpus, query, after >> 32)):
            return LinkList(links=[], total=0)
        total = _known_total(corpus, query) if total is None else total
        if scan.size() > FEW_LINKS:
            owner, canonical = corpus.pages.owner.copy_later(), corpus.pages.canonical.copy_later()
            held.close()
            scan = replace(scan, view=replace(scan.view, canonical=canonical()), owner=owner())
        codes, total = scan.run(after, total)
        with corpus.lock:
            links = _evidence(corpus, codes[: query.limit])
    more = len(codes) > query.limit
    cursor = cursor_at(int(codes[query.limit - 1]), total) if more else None
    return LinkList(links=links, total=total, cursor=cursor)


def _one(entity: int | None, size: int) -> Array | None:
    return None if entity is None else mask_of(entity, size)


def _known_total(corpus: Corpus, query: LinkQuery) -> int | None:
    """The number of links if the weights tell it, which they do unless the query names a page."""
    if query.source_key is not None or query.target_key is not None:
        return None
    ends = (
        _one(id, len(corpus.status.values)) for id in (query.source_entity, query.target_entity)
    )
    pairs, weights = corpus.link_counts().pairs.among(*ends)
    return int((weights[np.not_equal(*unpack(pairs))] if query.external else weights).sum())


def _plan(corpus: Corpus, query: LinkQuery, first: int) -> _Scan | None:
    """Choose the rows to scan, from the source page `first` on. None if a page is not there."""
    pages, weights = corpus.pages, corpus.weights
    weights.catch_up()
    owner, canonical = pages.owner.values, pages.canonical.values
    source, target = (
        None if key is None else int(canonical[pages.find([key])[0]])
        for key in (query.source_key, query.target_key)
    )
    corpus.require(*(id for id in (query.source_entity, query.target_entity) if id is not None))
    if any(page is not None and owner[page] == ABSENT for page in (source, target)):
        return None
    cited, size = int(owner[target]) if target else query.target_entity, len(weights.pages)
    if query.source_entity is not None:
        entities = mask_of(query.source_entity, size)
    else:
        entities = (
            np.ones(size, bool)
            if cited is None
            else weights.with_citing_entities(mask_of(cited, size))
        )
    if query.external and cited is not None:
        entities[cited] = False
    view = replace(weights.view(), counted=corpus.counted_places)
    rows = corpus.pool.rows_of_entities(entities)
    linking = canonical[view.sources[rows]]
    rows = rows[linking >= first if source is None else linking == source]
    return _Scan(query, view, rows, owner, target)


def _sets_of(corpus: Corpus, sources: list[int]) -> Iterator[list[LinkSet]]:
    """Each page's sets of links, with those of its aliases, by the page that a link counts for."""
    pages = corpus.pages
    canonical, has_aliases = pages.canonical.values, pages.renames or pages.redirects

    for first in range(0, len(sources), SOURCES_AT_ONCE):
        groups = [pages.with_aliases(page) for page in sources[first : first + SOURCES_AT_ONCE]]
        stored = read_sets(corpus.db, corpus.wave, [name for names in groups for name in names])
        for names in groups:
            sets = by_precedence([one for name in names for one in stored[name]])
            yield [resolved(one, canonical) for one in sets] if has_aliases else sets


def _evidence(corpus: Corpus, codes: Array) -> list[Link]:
    """Packed pairs of pages as Links, with their addresses, anchors, dates and origins."""
    pages, ends = corpus.pages, unpack(codes)
    sources, targets = (each.tolist() for each in ends)
    owners = (corpus.page_table.owner.values[pages.canonical.values[e]].tolist() for e in ends)
    addresses = pages.addresses({*sources, *targets})
    each_source = _sets_of(corpus, list(dict.fromkeys(sources)))
    links, sets, row, current = [], list[LinkSet](), PageLinks(), 0
    for source, target, source_entity, target_entity in zip(sources, targets, *owners, strict=True):
        if source != current:
            sets, current = next(each_source), source
            row = merged(sets)
        if target not in row:
            continue  # It has gone since a long scan began.
        origin, captured_at, _ = sets[0]
        if len(sets) > 1:
            having = [one for one in sets if target in one.links]
            origin = having[0].origin
            captured_at = next((one.captured_at for one in having if one.captured_at), None)
        anchor, nofollow, date, place, sentence = row[target]
        links.append(
            Link(
                source=addresses[source].url,
                target=addresses[target].url,
                source_entity=source_entity,
                target_entity=target_entity,
                anchor=anchor,
                nofollow=nofollow,
                date=date,
                origin=origin,
                captured_at=captured_at,
                place=place,
                # One that repetition moved to the menu keeps its sentence, in case it moves back.
                sentence="" if place == MENU else sentence,
            )
        )
    return links


def list_entity_links(corpus: Corpus, query: EntityLinkQuery) -> EntityLinkList:
    check_limit(query.limit)
    corpus.require(*(id for id in (query.source, query.target) if id is not None))
    corpus = counting(corpus, query.links)
    scale, network = weighing(corpus, query.weight), corpus.network()
    sources, targets = (_one(id, len(network.status)) for id in (query.source, query.target))
    if query.removed:
        edges = Edges(*unpack(network.removed), network.pairs.weights(network.removed))
        if sources is not None:
            edges = edges.where(sources[edges.sources])
        if targets is not None:
            edges = edges.where(targets[edges.targets])
    else:
        edges = network.edges(sources, targets)
    counted, edges = scale.counted(edges), scale.weighed(edges)
    places, cursor = next_page(
        pack(edges.sources, edges.targets), -edges.weights, query.limit, query.cursor
    )
    chosen = edges.where(places)
    starts, ends = chosen.sources.tolist(), chosen.targets.tolist()
    refs = corpus.refs({*starts, *ends})
    imported = network.imported.weights(pack(chosen.sources, chosen.targets)).tolist()
    rows = zip(starts, ends, chosen.weights.tolist(), imported, strict=True)
    links = [
        EntityLink(source=refs[source], target=refs[target], weight=weight, imported=given)
        for source, target, weight, given in rows
    ]
    return EntityLinkList(links=links, total=len(edges.sources), cursor=cursor, counted=counted)


def list_redirects(corpus: Corpus) -> list[Redirect]:
    pages, db, found = corpus.pages, corpus.db, {}
    for page, redirect, target_url in db.rows(
        f"""SELECT page, redirect, {url_in(corpus.wave)}
        FROM fetches INDEXED BY fetches_redirect JOIN pages p ON id = redirect
        WHERE wave = ? AND redirect IS NOT NULL AND NOT is_alias AND outcome = ?""",
        # A page that is diverted to a wall keeps its target too: see crawling/diversions.py.
        *(corpus.wave, REDIRECT),
    ):
        source, target = pages.entity(page), pages.entity(redirect)
        if source == target or ROOT in (source, target) or (source, target) in found:
            continue
        home = loose_url(db.value("SELECT home_page FROM entities WHERE id = ?", source))
        for name, address in pages.addresses(pages.with_aliases(page)).items():
            if loose_url(address.url) == home or db.value(
                "SELECT 1 FROM start_pages WHERE entity = ? AND page = ?", source, name
            ):
                found[source, target] = Redirect(
                    source=source, target=target, source_url=address.url, target_url=target_url
                )
    return list(found.values())
