"""A step that is stopped, wherever that happens, leaves the file and the memory as they were."""

from itertools import count

import pytest

from tests.jacomytree.rig import DO, NAME
from tests.jacomytree.sites import crawl, page, seed
from vortex_idl.generated.core import Seed
from vortex_idl.generated.errors import Unavailable
from vortex_idl.generated.evidence import ErasureRequest
from vortex_idl.rpc import work
from vortex_jacomytree import long_work

STEPS = {
    "seeds": lambda rig: rig.core.addSeeds(
        NAME, [Seed(url=f"new{n}.example", name="New", tags={"a": ["b"]}) for n in range(3)], DO
    ),
    "merge": lambda rig: rig.tree.mergeWebEntities(NAME, [2, 3], 1, DO),
    "rule": lambda rig: rig.core.addRule(NAME, "*", "path-1", [], DO),
    "undo": lambda rig: rig.core.undo(NAME),
    "wave": lambda rig: rig.tree.deleteWave(NAME, "second"),
    "erasure": lambda rig: rig.tree.erasePages(NAME, ErasureRequest(entities=[1]), DO),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_step_cancelled_at_any_point_changes_nothing(checked, monkeypatch, step):
    rig = checked
    if step is STEPS["wave"]:
        rig.tree.startWave(NAME, "second")
    rig.link(*((f"s{n}.example/a/b", f"s{(n + 1) % 4}.example/c/d") for n in range(4)))
    rig.tree.deleteWebEntities(NAME, [4], DO)
    before, should_stop = rig.everything(), work.Call.should_stop
    monkeypatch.setattr(long_work, "INSTRUCTIONS", 10)

    def cancel_late(call):
        if next(looks) == round(1.8**-ticket):
            call.cancelled = True
        return should_stop(call)

    for ticket in count(-1, -1):
        looks = count(1)
        try:
            with monkeypatch.context() as patch, rig.tree.calls.answering(ticket, "", NAME, ""):
                patch.setattr(work.Call, "should_stop", cancel_late)
                step(rig)
            break
        except Unavailable as error:
            assert error.cancelled
        assert rig.everything() == before
    assert ticket < -4 and rig.everything() != before
    assert not rig.tree.cancelWork(ticket)


def test_a_write_cancelled_while_it_loads_a_waves_texts_hides_none_from_searches(rig, monkeypatch):
    seed(rig, "a.test")
    crawl(rig, {"a.test/": page()})
    rig.tree.startWave(NAME, "second")
    rig.tree.useWave(NAME, "first")
    rig.restart()
    rig.hits("otter", "second")
    monkeypatch.setattr(long_work, "INSTRUCTIONS", 1)

    def cancel_there(statement):
        work.current().cancelled |= "group_concat(text)" in statement

    with rig.library.using(NAME) as corpus:
        corpus.db.set_trace_callback(cancel_there)
        with (
            pytest.raises(Unavailable, match="Cancelled"),
            rig.tree.calls.answering(-1, "", NAME, ""),
            corpus.crawl_transaction(1),
        ):
            pass
    assert len(rig.hits("otter")) == 1
