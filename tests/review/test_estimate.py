from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.jacomytree.rig import DO, NAME, PREVIEW
from tests.jacomytree.sites import seed
from tests.review.study import host_of
from vortex_idl.generated.model import EntityFilter, Intent
from vortex_jacomytree.curation import decisions, writes
from vortex_jacomytree.memory.statuses import status_code
from vortex_jacomytree.review.estimate import calibrate
from vortex_jacomytree.review.regression import sigmoid


def estimated(number, blind, draws, size=3000, chosen=150):
    """The truth and the estimate, where a share `blind` of all belong whatever their score."""
    random = np.random.default_rng(number)
    scores = random.normal(-4, 2, size)
    belongs = random.random(size) < blind + (1 - blind) * sigmoid(1.5 * scores)
    top, rest = np.split(np.argsort(-scores), [chosen])
    sample, waiting = np.split(random.permutation(rest), [draws])
    unread, drawn = np.zeros(size, bool), np.isin(np.arange(size), sample)
    reviewed = np.append(top, sample)
    known = belongs & np.isin(np.arange(size), reviewed)
    worlds = calibrate(scores, unread, waiting, reviewed, known, drawn, ~drawn[reviewed])
    return belongs[waiting].sum(), worlds.among(scores[waiting], unread[waiting])


@pytest.mark.parametrize(("blind", "draws"), [(0, 8), (0.005, 50), (0.1, 200)])
def test_the_interval_holds_the_truth(blind, draws):
    runs = [estimated(number, blind, draws) for number in range(10)]
    assert sum(found.low <= truth <= found.high for truth, found in runs) >= 8


def test_the_sample_reveals_members_that_the_score_is_blind_to():
    (_, unchecked), (truth, checked) = estimated(0, 0.1, 0), estimated(0, 0.1, 200)
    assert (unchecked.low, unchecked.high) == (0, 2850)
    assert truth / 2 < checked.low <= truth <= checked.high < 2 * truth


def simulated(random, size, share, skill, decided):
    """The truth and the estimate, after some decisions in the learned order.

    Members score `skill` deviations above the rest. As with the model's, the level of the scores
    says nothing of how many there are.
    """
    belongs = random.random(size) < share
    scores = random.normal(size=size) + skill * belongs
    scores = 2 * (scores - scores.mean()) / scores.std() - 3
    by_score, by_lot = iter(np.argsort(-scores)), iter(random.permutation(size))
    waits, drawn, unread = np.ones(size, bool), np.zeros(size, bool), np.zeros(size, bool)
    reviewed = np.zeros(decided, np.int64)
    for place in range(decided):
        is_draw = place % 20 == 19
        entity = next(one for one in (by_lot if is_draw else by_score) if waits[one])
        reviewed[place], waits[entity], drawn[entity] = entity, False, is_draw
    known, in_order = belongs & ~waits, np.ones(decided, bool)
    worlds = calibrate(scores, unread, np.flatnonzero(waits), reviewed, known, drawn, in_order)
    return belongs[waits].sum(), worlds.among(scores[waits], unread[waits])


STAGES = [(100, 22), (100, 60), (1000, 22), (1000, 200), (1000, 700), (10000, 60), (10000, 2000)]


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4, 0.8])
@pytest.mark.parametrize("skill", [4, 1, 0], ids=["good", "poor", "useless"])
def test_the_interval_holds_whatever_the_prevalence_and_the_ranker(monkeypatch, skill, share):
    monkeypatch.setattr("vortex_jacomytree.review.estimate.WORLDS", 500)
    monkeypatch.setattr("vortex_jacomytree.review.estimate.KEPT_WORLDS", 200)
    random = np.random.default_rng([skill, round(100 * share)])
    runs = [simulated(random, size, share, skill, decided) for size, decided in STAGES * 6]
    assert all(found.low <= found.expected <= found.high for _, found in runs)
    assert np.mean([found.low <= truth <= found.high for truth, found in runs]) >= 0.85
    # A hundred draws leave no more than a third of the queue in doubt.
    assert all(found.high - found.low < 8000 / 3 for _, found in runs[6::7])


def test_a_review_that_has_run_dry_can_end():
    truth, found = simulated(np.random.default_rng(0), 1000, 0.2, 6, 500)
    assert truth == found.low == 0 and found.high < 200 / 9


def test_a_larger_sample_narrows_the_interval():
    (_, small), (_, large) = estimated(0, 0, 5), estimated(0, 0, 1500)
    assert large.high - large.low < (small.high - small.low) / 3


def test_the_draws_are_spread_evenly_over_the_ids():
    status, drawn = np.full(5000, status_code("DISCOVERED")), []
    for _ in range(200):
        drawn += (five := decisions.next_draws(status)).tolist()
        status[five] = status_code("OUT")
    assert all(70 <= count <= 130 for count in np.bincount(np.array(drawn) // 500))


@pytest.fixture
def begun(study):
    """Twenty decisions have been made, of both kinds."""
    queue = study.queue()
    study.decide(queue[:5] + queue[-15:], study.members)
    return study


@pytest.mark.parametrize("batch", [1, 7])
def test_one_decision_in_twenty_is_drawn_however_often_the_list_is_read(begun, batch):
    shown = []
    while len(shown) < 21:
        shown += (rows := begun.queue(batch))
        begun.decide(rows, begun.members)

    assert [place for place, one in enumerate(shown) if one.drawn] == [19]
    assert shown[19].why[0] == "drawn at random, for the estimate"


def test_undecided_entities_do_not_bring_the_draws_forward(begun):
    begun.set([one for one in begun.queue(45) if not one.drawn], "UNDECIDED")
    assert [place for place, one in enumerate(begun.queue(45)) if one.drawn] == [19, 39]


@pytest.mark.parametrize("imported", [True, False])
def test_imports_and_bulk_edits_teach_but_are_no_evidence(study, imported):
    others = [one for one in study.queue() if one.name not in study.members]
    study.set(study.queue(1), "IN")
    for part in (others[:30], others[30:60]) if imported else (others[:60],):
        study.set(part, "OUT", imported=imported)

    review = study.review()
    assert review.ranking.message == "Learned from 4 IN and 60 OUT."
    assert (review.reviewed, review.expected_in, review.expected_in_high) == (1, None, 239)
    assert (review.decided, review.imported) == ((1, 60) if imported else (61, 0))


def test_the_plot_follows_changes_of_mind_and_undoing(study):
    first, second, third = study.queue(3)
    for entity, status in ((first, "IN"), (second, "OUT"), (third, "IN")):
        study.set([entity], status, order="likely")
    assert study.review().accepted_at == [1, 3]
    study.set([second], "IN")
    assert study.review().accepted_at == [1, 2, 3]
    study.set([first], "DISCOVERED")
    assert (study.review().accepted_at, study.review().by_order) == ([1, 2], {"likely": 2})
    study.rig.core.undo(NAME)
    assert study.review().accepted_at == [1, 2, 3]


def test_a_cutoff_is_one_step_that_neither_teaches_nor_counts(begun):
    tree, before = begun.rig.tree, begun.review()
    low = {one.id for one in begun.queue() if one.likely < 0.05}
    assert set(tree.putOutBelow(NAME, 0.05, EntityFilter(), PREVIEW).entities) == low
    assert begun.review().cutoffs == []

    change = tree.putOutBelow(NAME, 0.05, EntityFilter(), DO)

    after, left = begun.review(), {host_of(one.home_page) for one in begun.queue()}
    [cutoff] = after.cutoffs
    assert (cutoff.step, cutoff.entities, cutoff.waiting) == (change.step, len(low), 280)
    assert len(low) > 100 and len(left & begun.members) == 45 - len(after.accepted_at)
    assert (after.decided, after.ranking.message) == (20, before.ranking.message)
    assert after.expected_in_low <= len(left & begun.members) <= after.expected_in_high
    assert tree.checkCorpus(NAME) == []
    begun.rig.core.undo(NAME)
    assert begun.review() == before


def test_a_cutoff_that_finds_nothing_is_noted_under_the_lock(begun, monkeypatch):
    """Or the note would fall into a colleague's transaction, or meet a file that is shrinking."""
    record, was_free = writes.record, []

    def try_lock_and_record(corpus, *rest):
        with ThreadPoolExecutor(1) as colleague:
            if colleague.submit(corpus.lock.acquire, blocking=False).result():
                was_free.append(colleague.submit(corpus.lock.release))
        record(corpus, *rest)

    monkeypatch.setattr(writes, "record", try_lock_and_record)
    tree, intent = begun.rig.tree, Intent(id="once")
    assert not tree.putOutBelow(NAME, 0.05, EntityFilter(ids=[]), intent).changed
    assert tree.findWrite(NAME, intent).change and not was_free


def test_a_seed_is_no_reviewed_decision_even_if_it_once_was_one(study):
    [entity] = study.queue(1)
    study.set([entity], "OUT")
    study.set([entity], "DISCOVERED")
    seed(study.rig, entity.home_page)
    assert (study.review().reviewed, study.review().imported) == (0, 1)


def test_a_decision_on_a_deleted_entity_counts_nowhere(study):
    [newest] = study.queue(1, order="id")
    study.set([newest], "OUT")
    study.rig.tree.deleteWebEntities(NAME, [newest.id], DO)
    study.rig.restart()
    assert study.review().decided == 0


@pytest.mark.parametrize(("order", "counted"), [("likely", 1), ("", 1), ("cited", 0)])
def test_a_draw_counts_unless_it_was_met_in_another_order(begun, order, counted):
    before = begun.review().drawn
    begun.set([one for one in begun.queue(20) if one.drawn], "OUT", order=order)
    assert begun.review().drawn - before == counted


def test_a_draw_that_is_met_early_counts_only_in_its_turn(study):
    with study.rig.library.using(NAME) as corpus:
        first, second, third, *_ = decisions.next_draws(corpus.status.values).tolist()
    waiting, counted = {one.id: one for one in study.queue()}, []
    study.set([waiting[max(waiting)]], "OUT", order="cited")
    for entity in (third, first, second):
        study.set([waiting[entity]], "IN", order="likely")
        counted.append(study.review().drawn)
    assert counted == [0, 1, 3]


def test_entities_picked_by_hand_at_the_start_are_no_sample(study):
    with study.rig.library.using(NAME) as corpus:
        next_in_turn = decisions.next_draws(corpus.status.values).tolist()
    study.set([one for one in study.queue() if one.id in next_in_turn], "OUT")
    assert (study.review().reviewed, study.review().drawn) == (5, 0)
