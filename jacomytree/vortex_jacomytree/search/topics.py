"""How near each entity is to the corpus's keywords, as a score from 0 to 1.

Most entities that wait for review have not been crawled, so the score also uses what others say of
them. It is a weighted mean of three things: the share of the citing pages whose link to the entity
has a keyword in its anchor, how near those pages are to the keywords, and how near the entity's own
pages are.
"""

import re
import sqlite3
from contextlib import closing, suppress
from functools import partial

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.rpc import work
from vortex_jacomytree import turns
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.arrays import Array, distinct, mask_of, pack, unpack
from vortex_jacomytree.memory.link_sets import read_links
from vortex_jacomytree.memory.page_graph import PageGraph
from vortex_jacomytree.memory.ranks import SMALL_GRAPH, RankCache
from vortex_jacomytree.search import snippets, syntax
from vortex_jacomytree.search.matching import Matcher
from vortex_jacomytree.stored_words import UNKNOWN_PLACE
from vortex_jacomytree.text_index import folding
from vortex_jacomytree.text_index.catalogue import CatalogueSnapshot

# How much each source of evidence counts. The last only does once the entity has text.
ANCHOR_WEIGHT, CITING_PAGE_WEIGHT, OWN_TEXT_WEIGHT = 0.3, 0.1, 0.6
# One use of one keyword brings a page of usual length about half of the way to 1.
STEEPNESS = 3.0


def keywords(text: str) -> list[syntax.Query]:
    """Read the setting `keywords` as queries. With no comma, each word or quoted phrase is one."""
    parts = re.split(r"[,;\n，、；]", text)
    if len(parts) == 1:
        parts = re.findall(r'"[^"]*"|\S+', text)
    queries = []
    for part in dict.fromkeys(part.strip() for part in parts if folding.tokens(part)):
        try:
            query = syntax.parse(part)
        except Refused as error:
            raise Refused(f"The keyword {part[:80]!r} cannot be used. {error}") from None
        # Alone, `the` would be looked for; but here it is a leftover of `the climate`.
        if any("en" not in term.stops_in for term in query.words()):
            queries.append(query)
    return queries


def topics(corpus: Corpus, exact: bool, needed: bool = True) -> Array | None:
    """The scores by entity id, or None if there are no keywords. Call it without the lock.

    Without `exact`, a large corpus gives its last scores at once, and refreshes them in the
    background. If it has none yet, it waits for them only if they are `needed`, or else gives None.
    """
    with corpus.lock:
        if not (text := corpus.settings.keywords):
            return None
        cache = corpus.catalogue.topics_for(text)
        if cache.version == _version(corpus):
            return cache.ranks
        large = corpus.weights.links > SMALL_GRAPH
    if not exact and large and (cache.version or not needed):
        last = cache.ranks if cache.version else None
        cache.refresh_soon(partial(_refresh_quietly, corpus, cache, text), corpus.refreshing_scores)
        return last
    return _refresh(corpus, cache, text)


def _version(corpus: Corpus) -> object:
    return corpus.graph_version(), len(corpus.pool), corpus.catalogue.version


def _refresh(corpus: Corpus, cache: RankCache, text: str) -> Array:
    with corpus.lock:
        version, size = _version(corpus), len(corpus.status.values)
        graph, catalogue, db = (
            corpus.page_graph_later(),
            corpus.catalogue.snapshot(),
            corpus.open_reader(),
        )
    with closing(db), work.stage("Scoring the entities by topic"):
        return cache.compute(version, lambda: _scores(db, graph(), catalogue, keywords(text), size))


def _refresh_quietly(corpus: Corpus, cache: RankCache, text: str) -> None:
    with suppress(sqlite3.Error):  # The corpus may have been closed since.
        _refresh(corpus, cache, text)


def _scores(
    db: Database,
    graph: PageGraph,
    catalogue: CatalogueSnapshot,
    queries: list[syntax.Query],
    size: int,
) -> Array:
    matcher, total = Matcher(catalogue, db), np.zeros(len(catalogue.live))
    for query in queries:
        applies_to = matcher.applies_to(query)
        ids = np.flatnonzero(matcher.matches(query, applies_to))
        uses = [matcher.saturation(term, ids) * where[ids] for term, where in applies_to.items()]
        total[ids] += sum(uses) / np.maximum(sum(where[ids] for where in applies_to.values()), 1)
    # By page: from 0 to 1, with more keywords and more uses of each.
    nearness = np.zeros(len(graph.owner))
    nearness[catalogue.page[catalogue.live]] = 1 - np.exp(-STEEPNESS * total[catalogue.live])

    def mean(entities: Array, values: Array) -> Array:
        """Drawn towards 0 by one more case, so that one mention weighs less than ten."""
        return np.bincount(entities, values, size) / (np.bincount(entities, minlength=size) + 1)

    citing = [np.empty(0, np.int64)]
    for sources, targets in graph.edges():
        turns.pause_or_stop()
        outward = graph.owner[sources] != graph.owner[targets]
        citing.append(distinct(pack(sources[outward], graph.owner[targets[outward]])))
    pairs = np.concatenate(citing)
    pages, cited = unpack(pairs)
    # An anchor is part of its page's text. If the text has no keyword, no anchor has one, and the
    # page's links need not be read from the file.
    without_keyword = mask_of(catalogue.page[catalogue.live & (total == 0)], len(graph.owner))
    worth_reading = mask_of(pages[~without_keyword[pages]], len(graph.owner))
    named = np.isin(pairs, _anchored(db, graph, worth_reading, _patterns(matcher, queries)))
    own = catalogue.entity[catalogue.live]
    evidence = (
        ANCHOR_WEIGHT * mean(cited, named)
        + CITING_PAGE_WEIGHT * mean(cited, nearness[pages])
        + OWN_TEXT_WEIGHT * mean(own, nearness[catalogue.page[catalogue.live]])
    )
    scores: Array = evidence / (
        ANCHOR_WEIGHT + CITING_PAGE_WEIGHT + OWN_TEXT_WEIGHT * mask_of(own, size)
    )
    return scores


def _patterns(matcher: Matcher, queries: list[syntax.Query]) -> list[list[re.Pattern[str]]]:
    """For each keyword, the patterns that an anchor must all match."""

    def pattern(terms: list[syntax.Term]) -> re.Pattern[str]:
        each = (snippets.pattern(matcher.spellings(term), term.prefix) for term in terms)
        return re.compile("|".join(one.regex.pattern for one in each))

    found = []
    for query in queries:
        clauses = [clause for clause in query.clauses if all(term.tokens for term in clause)]
        significant = [clause for clause in clauses if not all(term.stops_in for term in clause)]
        found.append([pattern(clause) for clause in significant or clauses])
    return [keyword for keyword in found if keyword]


def _anchored(
    db: Database, graph: PageGraph, pages: Array, keywords: list[list[re.Pattern[str]]]
) -> list[int]:
    """Packed pairs of a page in the mask and another entity that it links to with a keyword."""
    canonical, owner, pairs = graph.view.canonical, graph.owner, []
    counted = {*graph.view.counted, UNKNOWN_PLACE}
    has_keyword: dict[str, bool] = {}
    names = graph.view.sources[graph.rows]
    for name in work.counted("Reading the anchor texts", names[pages[canonical[names]]].tolist()):
        turns.pause()
        page, row = int(canonical[name]), read_links(db, graph.wave, name)
        for entity, (anchor, nofollow, _, place, _) in zip(
            owner[canonical[list(row)]].tolist(), row.values(), strict=True
        ):
            counts = place in counted and (graph.view.count_nofollow or not nofollow)
            if anchor and counts and entity != owner[page]:
                if anchor not in has_keyword:
                    text = folding.spaced(anchor)
                    has_keyword[anchor] = any(
                        all(p.search(text) for p in each) for each in keywords
                    )
                if has_keyword[anchor]:
                    pairs.append(page << 32 | entity)
    return pairs
