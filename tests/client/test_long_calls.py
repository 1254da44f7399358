"""A long step through real sockets: its progress, cancelling it, and a colleague's decision."""

import io
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.command import until
from vortex_client import Refused, Seed, Unavailable, read_seeds, watching
from vortex_client.connection import session, upgrades
from vortex_core import rule_changes
from vortex_core.service import Service as CoreService
from vortex_idl.generated import core, jacomytree
from vortex_idl.generated.model import EntityEdit, Intent
from vortex_idl.processes.folder import DataFolder
from vortex_idl.rpc import following, transport, work
from vortex_idl.rpc.clients import following_client, tree_client
from vortex_jacomytree import database, shrinking, waves
from vortex_jacomytree.curation import moves
from vortex_jacomytree.library import Library
from vortex_jacomytree.service import Service
from vortex_jacomytree.upgrades import steps

SECRET = b"secret"


def serve(methods, handler, upstream=None):
    server = transport.Server(methods, handler, SECRET, upstream)
    server.start()
    return server, lambda: transport.Endpoint(server.port, SECRET)


@pytest.fixture
def slow(tmp_path, monkeypatch):
    """Both servers, in this process. A step that adds seeds lasts until `finish` is set."""
    library = Library(tmp_path)
    tree_server, tree_at = serve(jacomytree.METHODS, Service(library))
    tree = tree_client(tree_at)
    core_server, core_at = serve(core.METHODS, CoreService(tree, DataFolder(tmp_path)), tree)
    client = following_client(core_at)
    client.addSeeds("c", [Seed(url="oak.example")], Intent())
    began, finish, report = threading.Event(), threading.Event(), moves.report

    def linger(corpus, number, change):
        while change.summary.startswith("Add") and not finish.wait(0.002):
            with work.stage("Counting", 4) as done:
                done(1)
                began.set()
                time.sleep(0.01)
        report(corpus, number, change)

    monkeypatch.setattr(moves, "report", linger)
    monkeypatch.setattr(transport, "LOOK_EVERY", 0.01)
    monkeypatch.setattr(following, "STANDS_BACK", 0.05)
    monkeypatch.setattr(work, "LONG_STEP", 0)
    with closing(client), closing(tree), ThreadPoolExecutor() as threads:
        yield SimpleNamespace(
            core=client,
            began=began,
            finish=finish,
            threads=threads,
            add=lambda: client.addSeeds("c", [Seed(url="elm.example")], Intent(author="ann")),
            decide=lambda: client.editWebEntities(
                "c", [EntityEdit(ids=[1], status="OUT")], Intent(author="bo")
            ),
            authors=lambda: [step.author for step in client.listSteps("c", 0, 9, "").steps][::-1],
        )
        finish.set()
    assert client.checkCorpus("c") == []
    for server in (core_server, tree_server):
        server.shutdown()
    library.release_idle(0)


def test_a_long_step_shows_its_stage_and_can_be_cancelled(slow):
    cancel, seen = threading.Event(), []

    def note(state):
        seen.append(state)
        if state.done:
            cancel.set()

    with pytest.raises(Unavailable) as error, watching(note, cancel=cancel, after=0):
        slow.add()
    last = seen[-1]
    assert error.value.cancelled and last.ended
    assert (following.describe(last), last.done, last.total) == ("Adding seeds: counting", 1, 4)
    assert slow.authors() == [""]


def test_ctrl_c_rolls_the_step_back_and_says_so(slow, caplog):
    def interrupt(state):
        if state.done and not state.ended:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watching(interrupt, after=0):
        slow.add()
    assert caplog.messages == ["Cancelled. This step has changed nothing."]
    assert slow.authors() == [""]


def test_a_long_step_lets_a_decision_through_and_then_goes_on(slow):
    adding = slow.threads.submit(slow.add)
    slow.began.wait()
    assert slow.decide().step == 2 and not adding.done()
    slow.finish.set()
    assert adding.result().change.step == 3
    assert slow.authors() == ["", "bo", "ann"]


def test_a_step_that_gives_way_no_more_is_named_to_whoever_waits(slow, monkeypatch):
    monkeypatch.setattr(work, "GIVES_WAY_FOR", 0)
    slow.threads.submit(slow.add)
    slow.began.wait()
    seen = []

    def note(state):
        seen.append(following.describe(state))
        if seen.count("Waiting for a step by ann: adding seeds") == 5:
            slow.finish.set()

    with watching(note, after=0):
        slow.decide()
    assert slow.authors() == ["", "ann", "bo"]


def test_a_write_that_is_cancelled_while_it_waits_is_never_made(slow, monkeypatch):
    monkeypatch.setattr(work, "GIVES_WAY_FOR", 0)
    adding, cancel = slow.threads.submit(slow.add), threading.Event()
    slow.began.wait()
    waiting = watching(lambda state: state.waiting and cancel.set(), cancel=cancel, after=0)
    with pytest.raises(Unavailable, match="Cancelled"), waiting:
        slow.decide()
    slow.finish.set()
    adding.result()
    assert slow.authors() == ["", "ann"]


def lingering(slow, function):
    """The function, which Ann's calls leave only to give way, or once `finish` is set."""

    def linger(*arguments):
        while work.current().author != "bo" and not slow.finish.wait(0.002):
            slow.began.set()
            work.stop_if_asked()
        return function(*arguments)

    return linger


@pytest.mark.parametrize("again", [False, True], ids=["undo", "redo"])
@pytest.mark.parametrize("is_rule", [False, True], ids=["entity", "rule"])
def test_reversing_the_latest_step_gives_way_and_still_means_that_step(
    slow, monkeypatch, again, is_rule
):
    core, ann = slow.core, Intent(author="ann")
    if is_rule:
        core.addRule("c", "*", "drop-params", ["id"], Intent(author="ann", summary="Rule"))
    else:
        core.createWebEntity("c", [core.readPrefix("c", "elm.example")], "Elm", ann)
    if again:
        core.undo("c", 0, "ann")
    monkeypatch.setattr(moves, "report", lingering(slow, moves.report))
    reversing = slow.threads.submit(
        core.redoStep if again else core.undo, "c", 0, ann if again else "ann"
    )
    slow.began.wait()
    decision = slow.decide()
    if again:  # The latest undo is now Bo's.
        core.revert("c", decision.step, Intent(author="bo"))
    assert not reversing.done()
    slow.finish.set()
    reversing.result()
    assert [core.getStep("c", step).undone for step in (2, decision.step)] == [not again, again]


def test_an_undo_that_gave_way_is_refused_if_the_decision_builds_on_its_step(slow, monkeypatch):
    slow.core.editWebEntities("c", [EntityEdit(ids=[1], status="UNDECIDED")], Intent(author="ann"))
    monkeypatch.setattr(moves, "report", lingering(slow, moves.report))
    undoing = slow.threads.submit(slow.core.undo, "c", 0, "ann")
    slow.began.wait()
    slow.decide()
    slow.finish.set()
    assert undoing.exception().code == "built_upon"
    assert slow.core.getWebEntity("c", 1).status == "OUT"


def test_a_rule_that_gives_way_does_not_read_the_pages_again(slow, monkeypatch):
    asked, reread = [], rule_changes.reread
    monkeypatch.setattr(rule_changes, "reread", lambda *a: asked.append(a[2]) or reread(*a))
    slow.core.importLinks("c", ["https://oak.example/?id=1"], ["https://oak.example/?id=2"], [])
    adding = slow.threads.submit(slow.core.addRule, "c", "*", "drop-params", ["id"], Intent())
    slow.began.wait()
    slow.decide()
    slow.finish.set()
    assert adding.result().step == 3 and sum(bool(one.older_than) for one in asked) == 1


@pytest.mark.parametrize("swap", [False, True])
def test_deleting_a_wave_gives_way_and_never_takes_another_wave(slow, monkeypatch, swap):
    def swap_names_and_go_on(state):
        if swap and state.stage == "Letting a decision through" and not slow.finish.is_set():
            slow.core.renameWave("c", "first", "old")
            slow.core.renameWave("c", "second", "first")
            slow.finish.set()

    def delete():
        with watching(swap_names_and_go_on, after=0):
            slow.core.deleteWave("c", "first")

    slow.core.startWave("c", "second")
    monkeypatch.setattr(waves, "_delete_rows", lingering(slow, waves._delete_rows))
    deleting = slow.threads.submit(delete)
    slow.began.wait()
    assert slow.decide().step == 2
    if not swap:
        slow.finish.set()
    assert ("Nothing was deleted" in str(deleting.exception())) == swap
    names = [wave.name for wave in slow.core.listWaves("c")]
    assert names == (["old", "first"] if swap else ["second"])


@pytest.mark.parametrize("writes", [1, 2])
def test_reads_go_on_while_the_file_shrinks_and_a_write_stops_that(slow, monkeypatch, writes):
    run, tries = database.Database.run, []

    def endless_at_first(db, statement, *parameters):
        if statement == "VACUUM":
            tries.append(statement)
            if len(tries) <= writes:
                statement = "WITH n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n"
        return run(db, statement, *parameters)

    monkeypatch.setattr(database.Database, "run", endless_at_first)
    monkeypatch.setattr(shrinking, "TRIES", 2)
    slow.core.startWave("c", "second")
    deleting = slow.threads.submit(slow.core.deleteWave, "c", "first")
    for made in range(writes):
        until(lambda made=made: len(tries) > made)
        assert [wave.name for wave in slow.core.listWaves("c")] == ["second"]
        assert not deleting.done()
        slow.decide()
    deleting.result()
    assert len(tries) == 2 and slow.core.getWebEntity("c", 1).status == "OUT"


@pytest.mark.parametrize("fault", [BrokenPipeError(), Refused("No.")], ids=repr)
def test_a_fault_in_on_progress_cancels_the_step(slow, fault):
    def fail(state):
        if state.done and not state.ended:
            raise fault

    with pytest.raises(type(fault)), watching(fail, after=0):
        slow.add()
    slow.finish.set()
    assert slow.authors() == [""]


def test_a_write_whose_reply_was_lost_is_not_said_to_be_cancelled(slow, monkeypatch):
    """The server that made it may be gone, and the new one knows nothing of its ticket."""
    cancel, exchange, seen = threading.Event(), slow.core.exchange, []

    def lose(request, meanwhile):
        monkeypatch.setattr(slow.core, "exchange", exchange)
        cancel.set()
        raise transport.Unreachable

    def note(state):
        seen.append(state.cancellable)
        if len(seen) == 3:
            slow.finish.set()

    monkeypatch.setattr(slow.core, "exchange", lose)
    with watching(note, cancel=cancel, after=0):
        slow.core.addSeeds("c", [Seed(url="elm.example")], Intent(author="ann", id="once"))
    assert not any(seen) and slow.authors() == ["", "ann"]


def test_an_action_that_has_made_a_write_goes_on_to_its_end(slow):
    cancel = threading.Event()
    with following.one_action():
        slow.decide()
        cancel.set()
        with watching(lambda state: slow.finish.set(), cancel=cancel, after=0):
            slow.add()
    assert slow.authors() == ["", "bo", "ann"]


def test_a_wait_is_not_printed_unasked(slow, monkeypatch, caplog):
    monkeypatch.setattr(work, "GIVES_WAY_FOR", 0)
    monkeypatch.setattr(following._Watcher.__new__, "__defaults__", (None, 0))
    caplog.set_level("INFO", following.log.name)
    slow.threads.submit(slow.add)
    slow.began.wait()
    deciding = slow.threads.submit(slow.decide)
    while "Waiting for a step by ann: adding seeds" not in caplog.messages:
        time.sleep(0.01)
    slow.finish.set()
    deciding.result()
    assert {record.levelname for record in caplog.records} == {"INFO"}


def test_a_crawls_write_is_not_called_a_step():
    calls = work.Calls()
    with calls.answering(0, "storeResults", "c", ""), work.holding():
        assert not calls.watch("c", -1).waiting, "That call is still at work in Core."
        with calls.answering(-1, "getStatus", "c", ""):
            assert (
                following.describe(calls.watch("c", -1)) == "Waiting for other work on the corpus"
            )


def test_many_look_ups_show_their_progress_as_one_call(slow, monkeypatch):
    monkeypatch.setattr(session, "LOOKUP_BATCH", 2)
    seen = []
    with watching(seen.append, after=0):
        found = session.Session(slow.core, "c", "").lookup(f"s{n}.example" for n in range(5))
    assert len(found) == 5 and [state.ended for state in seen].index(True) == len(seen) - 1
    assert {(one.done, one.total) for one in seen} - {(0, 5)} == {(2, 5), (4, 5), (5, 5)}


def test_reading_a_long_file_shows_progress_and_can_be_cancelled():
    cancel, seen = threading.Event(), []

    def note(state):
        seen.append((state.title, state.done, state.ended))
        cancel.set()

    text = io.StringIO("".join(f"s{n}.example\n" for n in range(1500)))
    with pytest.raises(Unavailable, match="Cancelled"), watching(note, cancel=cancel, after=0):
        read_seeds(text)
    assert seen == [("Reading the file", 1000, False), ("Reading the file", 1000, True)]


def test_a_write_is_not_sent_once_its_action_is_cancelled(slow):
    (cancel := threading.Event()).set()
    with pytest.raises(Unavailable, match="Cancelled"), watching(print, cancel=cancel):
        slow.decide()
    assert slow.authors() == [""]


@pytest.mark.parametrize("has_written", [False, True])
def test_a_long_read_is_given_up_unless_its_action_has_changed_something(
    slow, monkeypatch, has_written
):
    cancel, looks, answer = threading.Event(), count(), Service.listAuthors

    def note(state):
        cancel.set()
        if next(looks) == 3:
            slow.finish.set()

    monkeypatch.setattr(Service, "listAuthors", lambda *a: slow.finish.wait() and answer(*a))
    with following.one_action():
        if has_written:
            slow.core.startWave("c", "second")
        with (
            nullcontext() if has_written else pytest.raises(Unavailable, match="Cancelled"),
            watching(note, cancel=cancel, after=0),
        ):
            slow.core.listAuthors("c")


@pytest.mark.parametrize("is_older", [False, True])
def test_a_cancelled_restore_leaves_the_corpus_that_it_was_to_replace(
    slow, monkeypatch, tmp_path, tmp_path_factory, is_older
):
    backup, cancel, seen = tmp_path_factory.mktemp("b") / "b.vortex", threading.Event(), []
    if is_older:
        with zipfile.ZipFile(Path(__file__).parents[1] / "release/3c24722/data.zip") as folder:
            backup.write_bytes(folder.read("corpora/recrawled.vortex"))
    else:
        slow.core.backupCorpus("c", str(backup))
    slow.decide()
    check, ended = steps.check, threading.Event()

    def check_once_cancelled(corpus):
        slow.began.set()
        while not work.current().cancelled:
            time.sleep(0.002)
        with pytest.raises(Unavailable):
            check(corpus)
        ended.set()
        return []

    def note(state):
        seen.append(following.describe(state))
        if slow.began.is_set() and state.stage.startswith(("Checking", "Opening")):
            cancel.set()

    monkeypatch.setattr(steps, "check", check_once_cancelled)
    with pytest.raises(Unavailable, match="Cancelled"), watching(note, cancel=cancel, after=0):
        upgrades.restore(SimpleNamespace(core=slow.core), "c", str(backup), True, None)
    assert ended.wait(30)
    until(lambda: not list(tmp_path.glob(".*.draft*")))
    stage = "checking the result" if is_older else "opening the copy"
    assert f"Restoring a backup: {stage}" in seen and slow.authors() == ["", "bo"]
