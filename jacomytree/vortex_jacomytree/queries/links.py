"""Reading links: between pages with their evidence, and between entities with their weights."""

from collections.abc import Iterator

import numpy as np

from vortex_idl.jacomytree import Redirect
from vortex_idl.model import (
    ROOT,
    EntityLink,
    EntityLinkList,
    EntityLinkQuery,
    Link,
    LinkList,
    LinkQuery,
)
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import Array, joined, mask_of, pack, unpack
from vortex_jacomytree.memory.links import Row, read_row
from vortex_jacomytree.memory.network import Edges
from vortex_jacomytree.paging import check_limit, cursor_at, read_cursor, take
from vortex_jacomytree.queries.start_pages import loosely


def list_page_links(corpus: Corpus, query: LinkQuery) -> LinkList:
    """The cursor carries the total, so that only the first call counts every link."""
    check_limit(query.limit)
    after, total = read_cursor(query.cursor, int, int) if query.cursor else (-1, 0)
    parts, held = [], 0
    for codes in _matching(corpus, query, after >> 32):
        if held <= query.limit:
            parts.append(np.sort(codes[codes > after]))
            held += len(parts[-1])
        if not query.cursor:
            total += len(codes)
        elif held > query.limit:
            break
    codes = joined(parts)[: query.limit]
    cursor = cursor_at(int(codes[-1]), total) if held > query.limit else None
    return LinkList(links=_evidence(corpus, codes), total=total, cursor=cursor)


def _matching(corpus: Corpus, query: LinkQuery, first: int) -> Iterator[Array]:
    pages, weights = corpus.pages, corpus.weights
    weights.settle()
    owner, canon = pages.owner.values, pages.canon.values
    source, target = (
        None if key is None else int(canon[pages.find([key])[0]])
        for key in (query.source_key, query.target_key)
    )
    corpus.require(*(id for id in (query.source_entity, query.target_entity) if id is not None))
    if 0 in (source, target):
        return
    entities = np.ones(len(weights.pages), bool)
    if query.source_entity is not None:
        entities = mask_of(query.source_entity, len(entities))
    cited = int(owner[target]) if target else query.target_entity
    if cited is not None:
        entities &= weights.citers(mask_of(cited, len(entities)))
        entities[cited] &= not query.external
    view, rows = weights.view(), corpus.pool.rows_in(entities)
    linking = canon[view.sources[rows]]
    rows = rows[linking >= first if source is None else linking == source]
    for sources, targets in view.edges(rows):
        if target:
            sources, targets = sources[targets == target], targets[targets == target]
        keep = np.ones(len(sources), bool)
        if query.target_entity is not None:
            keep &= owner.take(targets) == query.target_entity
        if query.external:
            keep &= owner.take(targets) != owner.take(sources)
        yield pack(sources[keep], targets[keep])


def _row(corpus: Corpus, page: int) -> Row:
    """A page's links, with those of its aliases, by the page that each counts for."""
    canon, merged = corpus.pages.canon.values, Row()
    for name in corpus.pages.names(page):
        for target, details in read_row(corpus.db, name).items():
            merged.setdefault(int(canon[target]), details)
    return merged


def _evidence(corpus: Corpus, codes: Array) -> list[Link]:
    sources, targets = (ends.tolist() for ends in unpack(codes))
    addresses = corpus.pages.addresses({*sources, *targets})
    links, row, current = [], Row(), 0
    for source, target in zip(sources, targets, strict=True):
        if source != current:
            row, current = _row(corpus, source), source
        anchor, nofollow, date = row[target]
        links.append(
            Link(
                source=addresses[source].url,
                target=addresses[target].url,
                source_entity=corpus.pages.entity(source),
                target_entity=corpus.pages.entity(target),
                anchor=anchor,
                nofollow=nofollow,
                date=date,
            )
        )
    return links


def list_entity_links(corpus: Corpus, query: EntityLinkQuery) -> EntityLinkList:
    check_limit(query.limit)
    corpus.require(*(id for id in (query.source, query.target) if id is not None))
    network = corpus.network()
    sources, targets = (
        None if id is None else mask_of(id, len(network.status))
        for id in (query.source, query.target)
    )
    if query.removed:
        edges = Edges(*unpack(network.removed), network.pairs.weights(network.removed))
        if sources is not None:
            edges = edges.where(sources[edges.sources])
        if targets is not None:
            edges = edges.where(targets[edges.targets])
    else:
        edges = network.edges(sources, targets)
    places, cursor = take(
        pack(edges.sources, edges.targets), -edges.weights, query.limit, query.cursor
    )
    chosen = edges.where(places)
    starts, ends = chosen.sources.tolist(), chosen.targets.tolist()
    refs = corpus.refs({*starts, *ends})
    links = [
        EntityLink(source=refs[source], target=refs[target], weight=weight)
        for source, target, weight in zip(starts, ends, chosen.weights.tolist(), strict=True)
    ]
    return EntityLinkList(links=links, total=len(edges.sources), cursor=cursor)


def list_redirects(corpus: Corpus) -> list[Redirect]:
    pages, db, found = corpus.pages, corpus.db, {}
    for page, redirect, target_url in db.rows(
        """SELECT page, redirect, url FROM fetches JOIN pages ON id = redirect
        WHERE redirect IS NOT NULL AND NOT is_alias"""
    ):
        source, target = pages.entity(page), pages.entity(redirect)
        if source == target or ROOT in (source, target) or (source, target) in found:
            continue
        home = loosely(db.value("SELECT home_page FROM entities WHERE id = ?", source))
        for name, address in pages.addresses(pages.names(page)).items():
            if loosely(address.url) == home or db.value(
                "SELECT 1 FROM start_pages WHERE entity = ? AND page = ?", source, name
            ):
                found[source, target] = Redirect(
                    source=source, target=target, source_url=address.url, target_url=target_url
                )
    return list(found.values())
