"""An entity that a large corpus has yet to rank."""

from io import BytesIO
from itertools import permutations

import pytest

from vortex_client import Entity
from vortex_jacomytree.memory.ranks import SMALL_GRAPH
from vortex_web import markup

SITES = 318


def test_the_api_waits_for_the_first_rank_of_an_entity(engine):
    corpus = engine.corpus("unranked")
    pairs = [f"s{a}.example,s{b}.example\n" for a, b in permutations(range(SITES), 2)]
    assert len(pairs) > SMALL_GRAPH
    corpus.import_network(BytesIO(("source,target\n" + "".join(pairs)).encode()))
    assert corpus.entity("s0.example").pagerank == pytest.approx(1 / SITES)
    corpus.add("new.example")
    assert corpus.entity("new.example").pagerank > 0


def test_the_site_tells_no_rank_from_a_low_one(monkeypatch):
    monkeypatch.setattr(markup, "_", str)  # Django is not set up in this process.
    entity = Entity(id=1, name="Oak", status="IN")
    assert markup.score(entity, "pagerank") == "not yet"
    entity.pagerank = 1e-7
    assert markup.score(entity, "pagerank") == "<0.01%"
