"""The hits of a search: ranked, with copies of one text folded, paged and described."""

import json
from typing import Any

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.search import Copy, Hit, HitList, HitQuery
from vortex_jacomytree import packed_texts, ranking, texts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import Array, id_array, padded
from vortex_jacomytree.paging import check_limit, next_page
from vortex_jacomytree.search import copies, snippets
from vortex_jacomytree.search.execution import SearchResult, run_search
from vortex_jacomytree.stored_words import RUNNING
from vortex_jacomytree.text_index.languages import UNKNOWN
from vortex_jacomytree.wave_sql import url_in

ORDERS = ("relevance", "pagerank", "bm25")
MAX_HITS = 1000
# The most that PageRank can add to a score, as a share of it.
PRIOR = 0.2


def prior(ranks: Array, usual: float) -> Array:
    """The factor by which PageRank raises a score, from 1 to 1 + PRIOR. `usual` is the mean rank.

    It levels off, so that a page which every menu links to gains little more than a good one.
    """
    factor: Array = 1 + PRIOR * ranks / (ranks + (usual or 1))
    return factor


def _page_ranks(corpus: Corpus, order: str) -> Array:
    """The last ranks will do, unless hits are ordered by them and no crawl is changing them."""
    exact = False
    if order == "pagerank":
        with corpus.lock:
            exact = not corpus.db.value("SELECT 1 FROM iterations WHERE state = ?", RUNNING)
    return ranking.page_ranks(corpus, exact, needed=True)


def search_pages(corpus: Corpus, query: HitQuery) -> HitList:
    check_limit(query.limit, MAX_HITS)
    if query.order not in ORDERS:
        raise Refused(f"{query.order!r} is not an order of hits. Use {', '.join(ORDERS)}.")
    if query.start < 0:
        raise Refused(f"start must be 0 or more, not {query.start}.")
    copies.check_fold(query.fold)
    all_ranks = _page_ranks(corpus, query.order)
    with run_search(corpus, query.search) as found:
        catalogue, ids = found.catalogue, np.flatnonzero(found.matches)
        undated = int(np.count_nonzero(found.undated))
        answer = HitList(hits=[], total=0, pages=len(ids), undated=undated, notes=found.notes)
        if not len(ids):
            return answer
        # From here on, arrays have a place for each of `ids`.
        text_ranks = padded(all_ranks, catalogue.page.max() + 1).take(catalogue.page)
        ranks = text_ranks.take(ids)
        boost = prior(ranks, float(text_ranks[catalogue.live].mean()))
        bm25 = found.matcher.bm25(found.applies_to, ids)
        by_rank = query.order == "pagerank" or not found.applies_to
        values = ranks if by_rank else bm25 if query.order == "bm25" else bm25 * boost
        groups = copies.groups_of(catalogue, ids, query.fold)
        kept = copies.best_of_each(groups, values)
        start = 0 if query.cursor else query.start
        page, answer.cursor = next_page(ids[kept], -values[kept], start + query.limit, query.cursor)
        places, answer.total = kept[page[start:]], len(kept)
        folded = copies.copies_of(catalogue, ids, groups, places)
        answer.hits = _describe(found, query, ids[places], [listed for _, listed in folded])
        for hit, place, (count, _) in zip(answer.hits, places.tolist(), folded, strict=True):
            hit.bm25, hit.score = float(bm25[place]), float(bm25[place] * boost[place])
            hit.pagerank, hit.copies = float(ranks[place]), count
        return answer


def _pages(found: SearchResult, ids: Array) -> dict[int, list[Any]]:
    """For each of some texts, its page's address, and its entity's id, name and status."""
    catalogue = found.catalogue
    described = found.db.value(
        f"""SELECT json_group_array(json_array({url_in(catalogue.wave)}, e.id, e.name, e.status))
        FROM json_each(?) j
        CROSS JOIN pages p ON p.id = json_extract(j.value, '$[0]')
        CROSS JOIN entities e ON e.id = json_extract(j.value, '$[1]')""",
        as_json(np.column_stack([catalogue.page[ids], catalogue.entity[ids]])),
    )
    return dict(zip(ids.tolist(), json.loads(described), strict=True))


def _describe(found: SearchResult, query: HitQuery, ids: Array, listed: list[Array]) -> list[Hit]:
    """The hits for some texts, each with the copies that are listed for it. Scores are left 0."""
    catalogue, main = found.catalogue, query.search.main
    rows = found.db.records(
        f"""SELECT t.id, title, published, author, description, detected_language,
        {"m.body" if main else "b.body"} AS searched,
        {"m.body" if query.with_text else "NULL"} AS main_text
        FROM {texts.WITH_BODIES} LEFT JOIN main_texts m ON m.id = main_text WHERE t.id {IN_LIST}""",
        as_json(ids),
    )
    stored, firsts = {row["id"]: row for row in rows}, copies.first_texts(catalogue, ids)
    pages = _pages(found, np.concatenate([ids, *listed, id_array(firsts.values())]))
    patterns = {
        term: snippets.pattern(found.matcher.spellings(term, ids), term.prefix)
        for term, where in found.applies_to.items()
        if where[ids].any()
    }
    hits = []
    for id, others in zip(ids.tolist(), listed, strict=True):
        row, (url, entity, name, status) = stored[id], pages[id]
        terms = [term for term in patterns if found.applies_to[term][id]]
        in_body = [patterns[term] for term in terms if not term.in_title]
        searched = packed_texts.unpack(row["searched"])
        snippet, marks = snippets.snippet(" ".join(searched.split()) if main else searched, in_body)
        language = catalogue.codes[catalogue.language[id]]
        hits.append(
            Hit(
                url=url,
                title=row["title"],
                snippet=snippet,
                entity_id=entity,
                entity_name=name,
                entity_status=status,
                score=0,
                bm25=0,
                pagerank=0,
                language=None if language == UNKNOWN else language,
                title_marks=snippets.marks(row["title"], [patterns[term] for term in terms]),
                snippet_marks=marks,
                published=row["published"],
                author=row["author"],
                description=row["description"],
                detected_language=row["detected_language"],
                duplicate_of=pages[firsts[id]][0] if id in firsts else None,
                copy_pages=[
                    Copy(url=url, entity_id=entity, entity_name=name)
                    for url, entity, name, _ in map(pages.__getitem__, others.tolist())
                ],
                main_text=row["main_text"] and packed_texts.unpack(row["main_text"]),
            )
        )
    return hits
