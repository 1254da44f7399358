"""The absences in an export of all waves are judged as a diff of two would judge them."""

from itertools import combinations, count
from pathlib import Path
from random import Random

import pytest

from tests.comparison.study import DOWN, page, redirect
from tests.jacomytree.rig import DO, NAME, key
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.model import Prefix
from vortex_idl.generated.waves import Sightings
from vortex_jacomytree.comparison import kept_observations
from vortex_jacomytree.comparison.kept_observations import KEPT_BYTES, KeptObservations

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


def after_each_comparison(monkeypatch, work):
    """Returns a list that gets the name of each wave as it is observed."""
    observed, observe, get = [], kept_observations.observe, KeptObservations.get

    def note_and_observe(view):
        observed.append((found := observe(view)).name)
        return found

    def get_and_work(waves, *places):
        found = get(waves, *places)
        work()
        return found

    monkeypatch.setattr(kept_observations, "observe", note_and_observe)
    monkeypatch.setattr(KeptObservations, "get", get_and_work)
    return observed


@pytest.mark.parametrize(("seed", "kept_bytes"), [(1, KEPT_BYTES), (2, 0)])
def test_an_absence_is_unknown_where_the_nearest_diffs_say_so(study, monkeypatch, seed, kept_bytes):
    """Meanwhile the current wave gains pages, entities and steps, and no wave is read twice."""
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

    new = (f"new{number}.test" for number in count())
    observed = after_each_comparison(monkeypatch, lambda: study.link((next(new), next(new))))
    monkeypatch.setattr(kept_observations, "KEPT_BYTES", kept_bytes)
    sources, targets = map(list, zip(*pairs, strict=True))
    places = [list(map(pairs.index, seen[wave])) for wave in WAVES]
    asked = Sightings(waves=WAVES, sources=sources, targets=targets, seen=places)
    found = study.tree.findUnknownLinks(NAME, asked)
    assert [{pairs[at] for at in some} for some in found] == list(expected.values())
    assert sorted(observed) == sorted(WAVES)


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
    crawls = [lambda: study.crawl(lambda queued: page("a.test/links", "a.test/new"), depth=0)]
    after_each_comparison(monkeypatch, lambda: crawls and crawls.pop()())
    assert find_unknown(study) == [[], [0]]


def test_an_alias_that_comes_between_two_observations_changes_nothing(study, monkeypatch):
    study.seed("a.test", "b.test")
    study.core.addRule(NAME, "a.test", "drop-params", ["from"], DO)
    study.observe("first", {"a.test": page("a.test/links"), "a.test/links": page("b.test")})
    study.observe("second", {"a.test": page("a.test/links")}, depth=0)
    assert find_unknown(study) == [[], [0]]
    link = "c.test", "a.test/links?from=c"
    observed = after_each_comparison(monkeypatch, lambda: study.link(link))
    assert find_unknown(study) == [[], [0]]
    assert sorted(observed) == ["first", "second"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_a_disk_with_no_room_for_the_waves_is_named(study, monkeypatch):
    study.seed("a.test", "b.test")
    study.observe("first", {"a.test": page("b.test")})
    study.observe("second", {"a.test": page()})
    monkeypatch.setattr(kept_observations, "KEPT_BYTES", 0)
    with Path("/dev/full").open("wb") as full, pytest.raises(Unavailable, match="No space left"):
        monkeypatch.setattr(kept_observations, "TemporaryFile", lambda dir: full)
        find_unknown(study)


def split_the_target(study):
    study.tree.createWebEntity(NAME, [Prefix(key=key("b.test/lab"))], "Lab", DO)


def crawl_the_first_wave_again(study):
    study.tree.useWave(NAME, "first")
    study.crawl(lambda queued: page("a.test/new", "b.test/lab"), recrawl=True)


@pytest.mark.parametrize("change", [split_the_target, crawl_the_first_wave_again])
def test_waves_are_observed_again_if_they_can_no_longer_be_compared(study, monkeypatch, change):
    study.seed("a.test", "b.test")
    study.observe("first", {"a.test": page("b.test/lab")})
    study.observe("second", {"a.test": page()})
    assert find_unknown(study) == [[], []]
    changes = [change]
    observed = after_each_comparison(monkeypatch, lambda: changes and changes.pop()(study))
    assert find_unknown(study) == [[], [0]]
    assert sorted(observed) == ["first", "second", "second"]


@pytest.mark.parametrize(
    "wrong", [{"seen": [[1]]}, {"seen": []}, {"targets": [99]}, {"sources": []}]
)
def test_sightings_that_do_not_fit_together_are_refused(study, wrong):
    study.seed(*SITES)
    right = {"waves": ["first"], "sources": [1], "targets": [2], "seen": [[0]]}
    with pytest.raises(Refused, match="edge"):
        study.tree.findUnknownLinks(NAME, Sightings(**right | wrong))
