"""Reading entities: one, a list, the owner of a key, and their nesting."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.errors import Refused, WebEntityNotFound
from vortex_idl.generated.model import (
    ROOT,
    Entity,
    EntityList,
    EntityQuery,
    Family,
    Ownership,
    Prefix,
)
from vortex_jacomytree import ranking, stored_verdicts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.memory.arrays import Array, padded
from vortex_jacomytree.memory.network import Network
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.paging import check_limit, cursor_at, next_page, read_cursor
from vortex_jacomytree.queries import start_pages
from vortex_jacomytree.search.topics import topics
from vortex_jacomytree.wave_sql import url_in
from vortex_jacomytree.wave_views import counting

FIGURES = ("pages", "crawled_pages", "cited", "indegree", "outdegree")
ORDERS = ("id", "name", "status", *FIGURES, "pagerank", "topic", "likely")


@dataclass(frozen=True)
class Figures:
    """A snapshot of what memory knows of the entities, for `describe` to use without the lock."""

    wave: int
    network: Network
    ranks: Array
    most_cited: start_pages.Cited | None
    topics: Array | None = None


@dataclass(frozen=True)
class OwnOrder:
    """What the learned review adds to a list."""

    scores: Array
    """By entity: the values of the order `likely`."""
    narrow: Callable[[Array], Array]
    """It is called with the lock, on the mask of the entities that pass the filter."""


def describe(db: Database, figures: Figures, ids: list[int]) -> list[Entity]:
    among, network = as_json(ids), figures.network
    entities = {
        row["id"]: Entity(
            id=row["id"],
            name=row["name"],
            status=row["status"],
            home_page=row["home_page"],
            created_at=row["created_at"],
            modified_at=row["modified_at"],
            found_in_iteration=row["found_in"],
            found_on=row["url"],
            rule=row["rule"],
            depth=row["depth"],
            max_pages=row["max_pages"],
            render=row["render"],
        )
        for row in db.records(
            f"""SELECT e.*, {url_in(figures.wave)} AS url FROM entities e
            LEFT JOIN pages p ON p.id = found_on WHERE e.id {IN_LIST}""",
            among,
        )
    }
    ordered = [entities[id] for id in ids]
    columns = {name: getattr(network, name) for name in FIGURES} | {"pagerank": figures.ranks}
    if figures.topics is not None:
        columns["topic"] = padded(figures.topics, len(network.status))
    for name, values in columns.items():
        for entity, value in zip(ordered, values[ids].tolist(), strict=True):
            setattr(entity, name, value)
    query = f"SELECT entity, key, page, url, host FROM prefixes WHERE entity {IN_LIST} ORDER BY id"
    for id, key, page, url, host in db.rows(query, among):
        entities[id].prefixes.append(Prefix(key=key, page=bool(page), url=url, host=bool(host)))
    query = f"SELECT entity, category, value FROM tags WHERE entity {IN_LIST} ORDER BY id"
    for id, category, value in db.rows(query, among):
        entities[id].tags.setdefault(category, []).append(value)
    query = f"SELECT entity, source_id FROM source_ids WHERE entity {IN_LIST} ORDER BY -merged, id"
    for id, source_id in db.rows(query, among):
        entities[id].source_id = source_id
    chosen = start_pages.chosen(db, ids)
    cited = figures.most_cited
    implied = (
        start_pages.implied(db, figures.wave, entities.keys() - chosen, cited) if cited else {}
    )
    for id, addresses in (chosen | implied).items():
        entities[id].start_pages = [address.url for address in addresses]
        entities[id].start_pages_chosen = id in chosen
    for row in stored_verdicts.last_visits(db, figures.wave, ids):
        entity = entities[row["entity"]]
        entity.iteration = row["iteration"]
        entity.verdict = stored_verdicts.as_it_stands(row, entity.crawled_pages)
    return ordered


def _ranks(corpus: Corpus, query: EntityQuery) -> Array:
    with corpus.lock:
        rank = ranking.entity_ranks(corpus, query.exact_ranks, needed=query.order == "pagerank")
    return rank()


def _describe_later(
    corpus: Corpus,
    rank: Callable[[], Array],
    topic_scores: Array | None,
    ids: list[int],
    implied: bool = True,
) -> Callable[[], list[Entity]]:
    """Take a snapshot, under the lock, and return a function that describes the entities from it.

    Call that function exactly once, without the lock. It closes the snapshot's connection.
    """
    network = corpus.network()
    most_cited = start_pages.most_cited(corpus, ids) if implied else lambda: None
    db = corpus.open_reader()

    def described() -> list[Entity]:
        with closing(db):
            figures = Figures(
                corpus.wave,
                network,
                padded(rank(), len(network.status)),
                most_cited(),
                topic_scores,
            )
            return describe(db, figures, ids)

    return described


def get(corpus: Corpus, id: int) -> Entity:
    topic_scores = topics(corpus, exact=False)
    with corpus.lock:
        corpus.require(id)
        rank = ranking.entity_ranks(corpus, exact=False)
        described = _describe_later(corpus, rank, topic_scores, [id])
    return described()[0]


def lookup(corpus: Corpus, key: str) -> Entity:
    with corpus.lock:
        entity = lookup_all(corpus, [key])[0].entity
    if not entity:
        raise WebEntityNotFound(f"No entity owns {keys.label(key)}. Add it, or create one on it.")
    return get(corpus, entity.id)


def lookup_all(corpus: Corpus, asked: list[str]) -> list[Ownership]:
    if wrong := next((key for key in asked if key and not keys.is_key(key)), None):
        raise Refused(f"{wrong[:200]!r} is not a key. Look the URL up to get one.")
    pages = corpus.pages.find(asked)
    ends = corpus.pages.canonical.values[pages].tolist()
    targets = corpus.pages.addresses(
        end for page, end in zip(pages, ends, strict=True) if end != page
    )
    aliases = [targets[end] if end != page else None for page, end in zip(pages, ends, strict=True)]
    matches = [
        corpus.prefixes.match(alias.key if alias else key)
        for key, alias in zip(asked, aliases, strict=True)
    ]
    refs = corpus.refs({match[0] for match in matches} - {ROOT})
    stored = corpus.prefixes.on_keys({match[1] for match in matches if match[0]})
    prefixes = {(prefix.key, prefix.page): prefix for prefix in stored}
    shown = np.where(corpus.pages.owner.values[ends] == ABSENT, 0, ends).tolist()
    return [
        Ownership(
            entity=refs.get(m[0]),
            prefix=prefixes.get(m[1:]),
            page_id=end or None,
            alias_of=alias,
            has_routes=_has_routes(corpus, key),
        )
        for key, m, end, alias in zip(asked, matches, shown, aliases, strict=True)
    ]


def _has_routes(corpus: Corpus, key: str) -> bool:
    if (page := keys.without_route(key)) == key:
        return False
    query = "SELECT 1 FROM pages WHERE key >= ? AND key < ?"
    return bool(corpus.db.value(query, *keys.subtree(page + "f:")))


def list_entities(corpus: Corpus, query: EntityQuery, own: OwnOrder | None = None) -> EntityList:
    check_limit(query.limit)
    if query.order not in ORDERS:
        raise Refused(f"{query.order!r} is not an order. Use one of {', '.join(ORDERS)}.")
    topic_scores = topics(corpus, query.exact_ranks, needed=query.order == "topic")
    corpus = counting(corpus, query.links)
    ranks = scores = _ranks(corpus, query)
    if query.order == "topic":
        if topic_scores is None:
            raise Refused("The order topic needs keywords. Set them in the corpus's settings.")
        scores = topic_scores
    elif own and query.order == "likely":
        scores = own.scores
    with corpus.lock:
        mask = matching_entities(corpus, query.filter)
        mask = own.narrow(mask) if own else mask
        ids = np.flatnonzero(mask)
        if query.order == "name":
            page, cursor = _by_name(corpus.db, mask, query)
        else:
            values = _sort_values(corpus, query.order, padded(scores, len(mask)), ids)
            places, cursor = next_page(
                ids, -values if query.descending else values, query.limit, query.cursor
            )
            page = ids[places].tolist()
        described = _describe_later(
            corpus, lambda: ranks, topic_scores, page, query.implied_start_pages
        )
    members = np.packbits(mask, bitorder="little").tobytes() if query.with_members else None
    return EntityList(entities=described(), total=len(ids), cursor=cursor, members=members)


def _sort_values(corpus: Corpus, order: str, scores: Array, ids: Array) -> Array:
    if order == "id":
        return ids
    values: Array = getattr(corpus.network(), order) if order in (*FIGURES, "status") else scores
    return values[ids].astype(float)


def _by_name(db: Database, mask: Array, query: EntityQuery) -> tuple[list[int], str | None]:
    """One page of the entities in a mask, in the order of their names, and the next cursor."""
    beyond, direction = ("<", "DESC") if query.descending else (">", "ASC")
    place = read_cursor(query.cursor, str, int) if query.cursor else ()
    condition = f"WHERE (name, id) {beyond} (? COLLATE NOCASE, ?)" if place else ""
    rows = db.execute(
        f"""SELECT name, id FROM entities {condition}
        ORDER BY name COLLATE NOCASE {direction}, id {direction}""",
        place,
    )
    found: list[tuple[str, int]] = []
    for row in rows:
        if mask[row[1]]:
            if len(found) == query.limit:
                rows.close()
                return [id for _, id in found], cursor_at(*found[-1])
            found.append(row)
    return [id for _, id in found], None


def family(corpus: Corpus, id: int) -> Family:
    """The entities whose prefixes lie directly above and directly below this one's."""
    corpus.require(id)
    prefixes = corpus.prefixes
    own = prefixes.of(id)
    parents = {prefixes.above(prefix) for prefix in own}
    children = {
        prefixes.holder(below)
        for below in prefixes.under_any([""] if id == ROOT else [prefix.key for prefix in own])
        if prefixes.holder(below) != id and prefixes.above(below) == id
    }
    return Family(
        parents=list(corpus.refs(parents - {id, ROOT}).values()),
        children=list(corpus.refs(children - {id}).values()),
    )
