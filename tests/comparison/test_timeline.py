"""The absences in an export of all waves are judged as a diff of two would judge them."""

from itertools import combinations
from random import Random

import pytest

from tests.comparison.study import DOWN, page, redirect
from tests.jacomytree.rig import NAME
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.waves import Sightings
from vortex_jacomytree.comparison import timeline

SITES = ["a.test", "b.test", "c.test"]
WAVES = ["first", "second", "third", "fourth", "fifth"]


def random_web(random):
    web = {}
    for site in SITES:
        urls = [site, *(f"{site}/{number}" for number in range(3))]
        for url in urls:
            links = *random.sample(urls[1:], 2), f"cited{random.randrange(5)}.test"
            answers = [page(*links), DOWN, redirect(random.choice(urls[1:]))]
            [web[url]] = random.choices(answers, [8, 1, 1])
    return web


def by_diffs(study, seen):
    unknown = {wave: set() for wave in WAVES}
    for first, last in combinations(range(len(WAVES)), 2):
        query = study.query(WAVES[first], WAVES[last], changes=["unknown"])
        found = study.tree.diffWELinks(NAME, query)
        for *pair, before in zip(found.sources, found.targets, found.before, strict=True):
            if not any(tuple(pair) in seen[wave] for wave in WAVES[first + 1 : last]):
                unknown[WAVES[last if before else first]].add(tuple(pair))
    return unknown


@pytest.mark.parametrize(("seed", "kept_bytes"), [(1, timeline.KEPT_BYTES), (2, 0)])
def test_an_absence_is_unknown_where_the_nearest_diffs_say_so(study, monkeypatch, seed, kept_bytes):
    random = Random(seed)
    study.seed(*SITES)
    for wave in WAVES[:-1]:
        study.observe(wave, random_web(random), depth=random.choice([1, 3]))
    study.tree.startWave(NAME, WAVES[-1])
    study.link(("a.test/9", "cited0.test"), ("b.test/9", "cited1.test"))
    seen = {wave: study.weights(wave) for wave in WAVES}
    expected, pairs = by_diffs(study, seen), list(set().union(*seen.values()))
    absences = sum(len(pairs) - len(edges) for edges in seen.values())
    assert 0 < sum(map(len, expected.values())) < absences

    observed, observe = [], timeline.observe
    monkeypatch.setattr(timeline, "KEPT_BYTES", kept_bytes)
    monkeypatch.setattr(timeline, "observe", lambda view: observed.append(view) or observe(view))
    sources, targets = map(list, zip(*pairs, strict=True))
    places = [list(map(pairs.index, seen[wave])) for wave in WAVES]
    asked = Sightings(waves=WAVES, sources=sources, targets=targets, seen=places)
    found = study.tree.findUnknownLinks(NAME, asked)
    assert [{pairs[at] for at in some} for some in found] == list(expected.values())
    assert (len(observed) == len(WAVES)) == bool(kept_bytes)


def find_unknown(study):
    """For the edge from a.test to b.test, which the export saw in the first wave alone."""
    ends = {"sources": [study.id("a.test")], "targets": [study.id("b.test")]}
    asked = Sightings(waves=["first", "second"], seen=[[0], []], **ends)
    return study.tree.findUnknownLinks(NAME, asked)


@pytest.mark.parametrize("links", [["b.test"], []], ids=["in both", "in neither"])
def test_an_edge_that_has_come_or_gone_since_its_graph_was_read_is_not_absent(study, links):
    study.seed("a.test", "b.test")
    for wave in ("first", "second"):
        study.observe(wave, {"a.test": page(*links)})
    assert find_unknown(study) == [[], [0]]


def test_a_crawl_that_reaches_the_source_meanwhile_proves_no_absence(study, monkeypatch):
    study.seed("a.test", "b.test")
    study.observe("first", {"a.test": page("a.test/links"), "a.test/links": page("b.test")})
    study.tree.startWave(NAME, "second")
    get = timeline._Observations.get

    def get_and_crawl(waves, *places):
        monkeypatch.setattr(timeline._Observations, "get", get)
        found = get(waves, *places)
        study.crawl(lambda queued: page("a.test/links", "a.test/new"), depth=0)
        return found

    monkeypatch.setattr(timeline._Observations, "get", get_and_crawl)
    assert find_unknown(study) == [[], [0]]


@pytest.mark.parametrize(
    "wrong", [{"seen": [[1]]}, {"seen": []}, {"targets": [99]}, {"sources": []}]
)
def test_sightings_that_do_not_fit_together_are_refused(study, wrong):
    study.seed(*SITES)
    right = {"waves": ["first"], "sources": [1], "targets": [2], "seen": [[0]]}
    with pytest.raises(Refused, match="edge"):
        study.tree.findUnknownLinks(NAME, Sightings(**right | wrong))
