import gc

from vortex_idl.bulk import no_collection


def test_the_collector_comes_back_when_one_thread_ends_its_work_as_another_begins(monkeypatch):
    def ask_and_let_the_first_end():
        monkeypatch.undo()
        was_on = gc.isenabled()
        first.__exit__(None, None, None)
        return was_on

    (first := no_collection()).__enter__()
    monkeypatch.setattr(gc, "isenabled", ask_and_let_the_first_end)
    with no_collection():
        pass
    is_on = gc.isenabled()
    gc.enable()
    assert is_on
