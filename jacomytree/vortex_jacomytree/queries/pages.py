"""Reading pages: as a list, and as the branches of the URL tree."""

from contextlib import closing
from urllib.parse import unquote

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.crawl import OUTCOMES
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import Branch, BranchList, Page, PageList, PageQuery, Prefix
from vortex_jacomytree import captures, duplicates, main_texts, ranking, texts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.main_texts import DERIVED_COLUMNS, Derived
from vortex_jacomytree.memory.arrays import EMPTY, Array, mask_of, parse_ints, take_or_zero
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.paging import MAX_LIMIT, check_limit, cursor_at, next_page, read_cursor

ORDERS = ("id", "indegree", "pagerank")
MAX_WITH_TEXT = 200
BRANCHES_AT_ONCE = 200


def list_pages(corpus: Corpus, query: PageQuery) -> PageList:
    check_limit(query.limit, MAX_WITH_TEXT if query.with_text else MAX_LIMIT)
    if query.order not in ORDERS:
        raise Refused(f"{query.order!r} is not an order of pages. Use {', '.join(ORDERS)}.")
    if unknown := set(query.outcomes or ()).difference(OUTCOMES):
        raise Refused(f"{unknown.pop()!r} is not an outcome. Use one of {', '.join(OUTCOMES)}.")
    ranks = ranking.page_ranks(corpus, query.exact_ranks, needed=query.order == "pagerank")
    with corpus.lock:
        entities = matching_entities(corpus, query.filter)
        if query.order == "id":
            ids, total, cursor = _by_id(corpus, query, entities)
        else:
            ids = _select(corpus, query, entities, 0, len(corpus.pages))
            values = (
                corpus.link_counts().indegree[ids]
                if query.order == "indegree"
                else take_or_zero(ranks, ids)
            )
            places, cursor = next_page(ids, -values, query.limit, query.cursor)
            ids, total = ids[places], len(ids)
        pages = describe(corpus, ids.tolist(), ranks, query.with_text)
        return PageList(pages=pages, total=total, cursor=cursor)


def _by_id(corpus: Corpus, query: PageQuery, entities: Array) -> tuple[Array, int, str | None]:
    """One page of ids, the total, and the next cursor.

    Ever larger windows of ids are searched until the page is full. The cursor carries the total, so
    only the first call may have to look at every page.
    """
    size, limit = len(corpus.pages), query.limit
    if query.cursor:
        first, total = read_cursor(query.cursor, int, int)
        ids = EMPTY
    elif query.key is None and not query.under and query.outcomes is None:
        ids, first, total = EMPTY, 0, int(corpus.weights.pages[entities].sum())
    else:
        ids, first = _select(corpus, query, entities, 0, size), size
        total = len(ids)
    first, window = max(first, 0), 4 * limit
    while len(ids) <= limit and first < size:
        ids = np.append(ids, _select(corpus, query, entities, first, first + window))
        first, window = first + window, 2 * window
    return ids[:limit], total, cursor_at(int(ids[limit]), total) if len(ids) > limit else None


def _select(corpus: Corpus, query: PageQuery, entities: Array, first: int, end: int) -> Array:
    """The pages that pass a query, among the ids from `first` up to `end`."""
    if query.key is not None:
        page = int(corpus.pages.canonical.values[corpus.pages.find([query.key])[0]])
        first, end = max(first, page), min(end, page + 1)
    ids = corpus.pages.of_entities(entities, first, end)
    if query.under:
        ids = ids[np.isin(ids, _below(corpus.db, query.under), kind="table")]
    if query.outcomes is not None and len(ids):
        # With `not_fetched`, it is the pages with another outcome that are looked for.
        unfetched = "not_fetched" in query.outcomes
        sought = set(OUTCOMES).difference(query.outcomes) if unfetched else set(query.outcomes)
        # An entity's few pages may have ids that lie far apart, with all other fetches between.
        if len(ids) < (ids[-1] - ids[0]) // 100:
            among, bounds = f"page {IN_LIST}", [as_json(ids)]
        else:
            among, bounds = "page BETWEEN ? AND ?", ids[[0, -1]].tolist()
        found = corpus.db.value(
            f"""SELECT group_concat(page) FROM fetches
            WHERE wave = ? AND {among} AND outcome {IN_LIST}""",
            *(corpus.wave, *bounds, as_json(sought)),
        )
        hits = np.isin(ids, parse_ints(found))
        hits[corpus.pages.read_as_alias(ids)] = "ok" in sought
        ids = ids[hits != unfetched]
    return ids


def _below(db: Database, key: str) -> Array:
    query = "SELECT group_concat(id) FROM pages WHERE key >= ? AND key < ?"
    return parse_ints(db.value(query, *keys.subtree(key)))


def describe(corpus: Corpus, ids: list[int], ranks: Array, with_text: bool = False) -> list[Page]:
    """Some pages as the API gives them. The weights must have caught up."""
    pages, addresses = corpus.pages, corpus.pages.addresses(ids)
    readings = [pages.fetched_as(id) for id in ids]
    fetches = {
        row[0]: row[1:]
        for row in corpus.db.rows(
            f"""SELECT page, outcome, http_status, title, language, fetched_at, detail,
                captured_at, via, sha256, text, links_cut, omitted
            FROM fetches LEFT JOIN contents c ON c.id = content
            LEFT JOIN documents d ON d.id = document WHERE wave = ? AND page {IN_LIST}""",
            *(corpus.wave, as_json(readings)),
        )
    }
    owners = corpus.page_table.owner.values[ids]
    figures = (owners, corpus.link_counts().indegree[ids], take_or_zero(ranks, ids))
    found = []
    by_text: dict[int, list[Page]] = {}
    for id, reading, owner, indegree, rank in zip(
        ids, readings, *(column.tolist() for column in figures), strict=True
    ):
        key, url = addresses[id].key, addresses[id].url
        page = Page(id=id, key=key, url=url, entity_id=owner, indegree=indegree, pagerank=rank)
        if fetch := fetches.get(reading):
            page.outcome, page.http_status, page.title, page.language, page.fetched_at = fetch[:5]
            detail, page.captured_at, page.via, sha256, text = fetch[5:10]
            page.omitted = captures.unpack_omitted(*fetch[10:])
            page.detail, page.sha256 = detail or None, sha256 and sha256.hex()
            page.text = texts.read(corpus.db, text) if with_text else None
            if text:
                by_text.setdefault(text, []).append(page)
        found.append(page)
    _add_derived(corpus, by_text, with_text)
    return found


def _add_derived(corpus: Corpus, by_text: dict[int, list[Page]], with_text: bool) -> None:
    """Give some pages what is stored with their texts, and say which are duplicates."""
    rows = corpus.db.rows(
        f"SELECT id, main_text, {DERIVED_COLUMNS} FROM texts WHERE id {IN_LIST}",
        as_json(by_text),
    )
    firsts = duplicates.first_pages(corpus, (row[1] for row in rows))
    addresses = corpus.pages.addresses(set(firsts.values()))
    for text, main, *fields in rows:
        for page in by_text[text]:
            for name, value in zip(Derived._fields, fields, strict=True):
                setattr(page, name, value)
            page.main_text = main_texts.read(corpus.db, main) if with_text else None
            if (first := firsts.get(main, page.id)) != page.id:
                page.duplicate_of = addresses[first].url


def list_branches(corpus: Corpus, key: str, cursor: str) -> BranchList:
    """The children of a key in the URL tree, with the number of pages below each.

    Near the root that counts most of the corpus, so it is done without the lock.
    """
    (after,) = read_cursor(cursor, str) if cursor else ("",)
    after, end = max(after, key), keys.subtree(key)[1]
    with corpus.lock:
        shown, db = corpus.pages.owner.values != ABSENT, corpus.open_reader()
        aliases = mask_of(corpus.pages.aliases(), len(corpus.pages))
    children: list[tuple[str, int, bool]] = []
    query = "SELECT min(key) FROM pages WHERE key > ? AND key < ?"
    key_of = "SELECT key FROM pages WHERE id = ?"
    with closing(db):
        while (first := db.value(query, after, end)) and len(children) < BRANCHES_AT_ONCE:
            child = first[: first.index("|", len(key)) + 1]
            after, ids = keys.subtree(child)[1], _below(db, child)
            ids = ids[shown[ids]]
            if pages := len(ids) - int(aliases[ids].sum()):
                is_leaf = len(ids) == 1 and child == db.value(key_of, int(ids[0]))
                children.append((child, pages, not is_leaf))
    with corpus.lock:
        matches = [corpus.prefixes.match(child[0]) for child in children]
        owners = corpus.refs({match[0] for match in matches})
    branches = [
        Branch(
            prefix=Prefix(key=child, url=keys.url(child)),
            label=_label(child[len(key) : -1]),
            pages=pages,
            has_children=has_children,
            owner=owners[owner],
            is_prefix=owned == child,
        )
        for (child, pages, has_children), (owner, owned, _) in zip(children, matches, strict=True)
    ]
    return BranchList(branches=branches, cursor=cursor_at(after) if first else None)


def _label(token: str) -> str:
    kind, text = token[0], unquote(token[2:])
    return {"h": "{}.", "t": ":{}", "p": "/{}", "f": "#{}"}.get(kind, "?{}").format(text)
