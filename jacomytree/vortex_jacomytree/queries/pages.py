"""Reading pages: as a list, and as the branches of the URL tree."""

from urllib.parse import unquote

import numpy as np

from vortex_idl import keys
from vortex_idl.crawl import OUTCOMES
from vortex_idl.errors import Refused
from vortex_idl.model import Branch, BranchList, Page, PageList, PageQuery, Prefix
from vortex_jacomytree import texts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import AMONG, listed
from vortex_jacomytree.memory.arrays import NONE, Array, numbers, padded
from vortex_jacomytree.paging import MAX_LIMIT, check_limit, cursor_at, read_cursor, take
from vortex_jacomytree.queries.filters import matching

ORDERS = ("id", "indegree", "pagerank")
MAX_WITH_TEXT = 200
BRANCHES_AT_ONCE = 200


def list_pages(corpus: Corpus, query: PageQuery) -> PageList:
    check_limit(query.limit, MAX_WITH_TEXT if query.with_text else MAX_LIMIT)
    if query.order not in ORDERS:
        raise Refused(f"{query.order!r} is not an order of pages. Use {', '.join(ORDERS)}.")
    if unknown := set(query.outcomes or ()).difference(OUTCOMES):
        raise Refused(f"{unknown.pop()!r} is not an outcome. Use one of {', '.join(OUTCOMES)}.")
    ranks = corpus.page_ranks(query.exact_ranks)
    with corpus.lock:
        entities, ranks = matching(corpus, query.filter), padded(ranks, len(corpus.pages))
        if query.order == "id":
            ids, total, cursor = _by_id(corpus, query, entities)
        else:
            ids = _select(corpus, query, entities, 0, len(corpus.pages))
            values = corpus.weights.indegree if query.order == "indegree" else ranks
            places, cursor = take(ids, -values[ids], query.limit, query.cursor)
            ids, total = ids[places], len(ids)
        pages = describe(corpus, ids.tolist(), ranks, query.with_text)
        return PageList(pages=pages, total=total, cursor=cursor)


def _by_id(corpus: Corpus, query: PageQuery, entities: Array) -> tuple[Array, int, str | None]:
    """The cursor carries the total, so that only the first call looks at every page."""
    size, limit = len(corpus.pages), query.limit
    if query.cursor:
        first, total = read_cursor(query.cursor, int, int)
        ids, first, window = NONE, max(first, 0), 4 * limit
        while len(ids) <= limit and first < size:
            ids = np.append(ids, _select(corpus, query, entities, first, first + window))
            first, window = first + window, 2 * window
    else:
        ids = _select(corpus, query, entities, 0, size)
        total = len(ids)
    return ids[:limit], total, cursor_at(int(ids[limit]), total) if len(ids) > limit else None


def _select(corpus: Corpus, query: PageQuery, entities: Array, first: int, end: int) -> Array:
    if query.key is not None:
        page = int(corpus.pages.canon.values[corpus.pages.find([query.key])[0]])
        first, end = max(first, page), min(end, page + 1)
    ids = corpus.pages.of(entities, first, end)
    if query.under:
        ids = ids[np.isin(ids, _below(corpus, query.under), kind="table")]
    if query.outcomes is not None and len(ids):
        # With `not_fetched`, it is the pages with another outcome that are looked for.
        unfetched = "not_fetched" in query.outcomes
        sought = set(OUTCOMES).difference(query.outcomes) if unfetched else set(query.outcomes)
        found = corpus.db.value(
            f"""SELECT group_concat(page) FROM fetches
            WHERE page >= ? AND page < ? AND outcome {AMONG}""",
            *(int(ids[0]), int(ids[-1]) + 1, listed(sought)),
        )
        hits = np.isin(ids, numbers(found), kind="table")
        hits[corpus.pages.read_as_alias(ids)] = "ok" in sought
        ids = ids[hits != unfetched]
    return ids


def _below(corpus: Corpus, key: str) -> Array:
    query = "SELECT group_concat(id) FROM pages WHERE key >= ? AND key < ?"
    return numbers(corpus.db.value(query, *keys.subtree(key)))


def describe(corpus: Corpus, ids: list[int], ranks: Array, with_text: bool = False) -> list[Page]:
    """The weights must be settled."""
    pages, addresses = corpus.pages, corpus.pages.addresses(ids)
    readings = [pages.reading(id) for id in ids]
    fetches = {
        row[0]: row[1:]
        for row in corpus.db.rows(
            f"""SELECT page, outcome, http_status, title, language, fetched_at, detail
            FROM fetches WHERE page {AMONG}""",
            listed(readings),
        )
    }
    figures = (pages.owner.values[ids], corpus.weights.indegree[ids], ranks[ids])
    found = []
    for id, reading, owner, indegree, rank in zip(
        ids, readings, *(column.tolist() for column in figures), strict=True
    ):
        key, url = addresses[id].key, addresses[id].url
        page = Page(id=id, key=key, url=url, entity_id=owner, indegree=indegree, pagerank=rank)
        if fetch := fetches.get(reading):
            page.outcome, page.http_status, page.title, page.language, page.fetched_at = fetch[:5]
            page.detail = fetch[5] or None
            page.text = texts.read(corpus.db, reading) if with_text else None
        found.append(page)
    return found


def list_branches(corpus: Corpus, key: str, cursor: str) -> BranchList:
    (after,) = read_cursor(cursor, str) if cursor else ("",)
    after, end = max(after, key), keys.subtree(key)[1]
    canon = corpus.pages.canon.values
    branches: list[Branch] = []
    query = "SELECT min(key) FROM pages WHERE key > ? AND key < ?"
    while first := corpus.db.value(query, after, end):
        if len(branches) == BRANCHES_AT_ONCE:
            return BranchList(branches=branches, cursor=cursor_at(after))
        child = first[: first.index("|", len(key)) + 1]
        after, ids = keys.subtree(child)[1], _below(corpus, child)
        owner, owned, _ = corpus.prefixes.match(child)
        if pages := int((canon[ids] == ids).sum()):
            branches.append(
                Branch(
                    prefix=Prefix(key=child, url=keys.url(child)),
                    label=_label(child[len(key) : -1]),
                    pages=pages,
                    has_children=len(ids) > (first == child),
                    owner=corpus.refs([owner])[owner],
                    is_prefix=owned == child,
                )
            )
    return BranchList(branches=branches)


def _label(token: str) -> str:
    kind, text = token[0], unquote(token[2:])
    return {"h": f"{text}.", "t": f":{text}", "p": f"/{text}"}.get(kind, f"?{text}")
