"""A large corpus is ranked in the background. Until then, 0 must not pass for a PageRank."""

from dataclasses import replace

import pytest

from tests.jacomytree.rig import ALL, NAME
from vortex_idl.generated.model import EntityQuery
from vortex_jacomytree import ranking
from vortex_jacomytree.memory.ranks import RankCache


@pytest.fixture
def unranked(rig, monkeypatch):
    """It counts as large, and the background never gets to it."""
    rig.link(("a.test/", "c.test/"), ("b.test/", "c.test/"))
    rig.restart()
    monkeypatch.setattr(ranking, "SMALL_GRAPH", -1)
    monkeypatch.setattr(RankCache, "refresh_soon", lambda *_: None)
    return rig


def test_only_the_order_by_pagerank_waits_for_the_first_ranks_of_entities(unranked):
    query = EntityQuery(filter=ALL, exact_ranks=False)
    assert {one.pagerank for one in unranked.tree.listWebEntities(NAME, query).entities} == {0}
    query = replace(query, order="pagerank", descending=True)
    assert unranked.tree.listWebEntities(NAME, query).entities[0].name == "c.test"


def test_only_the_order_by_pagerank_waits_for_the_first_ranks_of_pages(unranked):
    assert {page.pagerank for page in unranked.pages(exact_ranks=False)} == {0}
    assert "c.test" in unranked.pages(exact_ranks=False, order="pagerank")[0].url
