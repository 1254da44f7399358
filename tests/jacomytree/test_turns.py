"""Who waits for a user's calls, and for how long, by a clock that only sleeping moves."""

import threading
from contextlib import contextmanager

import pytest

from vortex_idl.rpc import work
from vortex_jacomytree import turns
from vortex_jacomytree.turns import GAP, LEAST_RUN, PATIENCE, SHORT_CALL, Turns


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def waited(monkeypatch):
    monkeypatch.setattr(turns, "time", clock := Clock())

    def waited(action):
        start = clock.now
        action()
        return pytest.approx(clock.now - start, abs=GAP / 2)

    return waited


def large(is_large=True):
    return Turns(threading.RLock(), lambda: is_large)


@contextmanager
def call(corpus, ticket=-1):
    with work.Calls().answering(ticket, "getStatus", "c", ""), corpus.answering():
        yield


def test_a_crawl_waits_for_a_call_and_for_the_next_of_its_screen(waited):
    with call(corpus := large()):
        assert waited(corpus.let_users_go_first) == PATIENCE
    assert waited(corpus.let_users_go_first) == GAP
    assert waited(corpus.let_users_go_first) == 0


def test_nobody_waits_for_a_long_call_or_for_cores_or_in_a_small_corpus(waited):
    with call(corpus := large()):
        turns.time.sleep(SHORT_CALL)
        assert waited(corpus.let_users_go_first) == 0
    with call(corpus := large(), ticket=0):
        assert waited(corpus.let_users_go_first) == 0
    with call(corpus := large(False)):
        assert waited(corpus.let_users_go_first) == 0


def test_only_background_work_pauses_and_it_always_gets_on(waited):
    with call(corpus := large()):
        with corpus.in_background():
            assert waited(turns.pause) == PATIENCE
            assert waited(turns.pause) == 0
            turns.time.sleep(LEAST_RUN)
            assert waited(turns.pause) == PATIENCE
        turns.time.sleep(LEAST_RUN)
        assert waited(turns.pause) == 0
