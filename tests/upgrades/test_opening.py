"""When an older file is upgraded, what users see meanwhile, and what else can be done with it."""

import sqlite3
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest

from tests.jacomytree.rig import DO, NAME
from tests.jacomytree.test_files import tamper
from tests.support.command import until
from tests.upgrades.format1 import contents, write_sample
from vortex_idl.generated.core import Seed
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.rpc import work
from vortex_jacomytree.database import FORMAT_VERSION
from vortex_jacomytree.upgrades import steps, upgrader


def links(rig, name=NAME):
    return rig.tree.getStatus(name).links


def wait_for_upgrade(rig):
    """Poll as a client does, and return what was seen."""
    seen = []
    while upgrade := rig.tree.upgradeCorpus(NAME).upgrade:
        seen.append(upgrade)
        time.sleep(0.002)
    return seen


@pytest.fixture
def attempts(monkeypatch):
    """Gains an item for each upgrade that begins to write."""
    made, write = [], steps.write_upgraded
    monkeypatch.setattr(steps, "write_upgraded", lambda *given: made.append(1) or write(*given))
    return made


@contextmanager
def held_at_the_check(work):
    """Run `work` in a thread, and keep its upgrade from ending until the block does."""
    reached, released, check = threading.Event(), threading.Event(), steps.require_sound
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            steps, "require_sound", lambda path: (reached.set(), released.wait(), check(path))
        )
        thread = threading.Thread(target=work)
        thread.start()
        try:
            assert reached.wait(60)
            yield
        finally:
            released.set()
            thread.join()


def test_the_first_call_upgrades_the_file_in_its_place(rig, old, attempts):
    old.chmod(0o640)
    assert links(rig) == 60
    rig.restart()
    assert links(rig) == 60
    rig.close()
    assert (contents(old)[0], stat.S_IMODE(old.stat().st_mode)) == (FORMAT_VERSION, 0o640)
    assert (list(rig.folder.iterdir()), len(attempts)) == ([old], 1)


def test_a_linked_file_is_upgraded_where_it_lies(rig, tmp_path):
    rig.library.path(NAME).symlink_to(real := write_sample(tmp_path / "elsewhere"))
    assert links(rig) == 60
    assert (rig.library.path(NAME).is_symlink(), contents(real)[0]) == (True, FORMAT_VERSION)


def test_listing_copying_renaming_and_backing_up_upgrade_nothing(rig, old, tmp_path):
    before = contents(old)
    rig.tree.copyCorpus(NAME, "copy")
    rig.tree.copyCorpus(NAME, "deleted")
    rig.tree.deleteCorpus("deleted")
    rig.tree.backupCorpus(NAME, str(tmp_path / "backup"))
    rig.tree.renameCorpus(NAME, "renamed")
    listed = [(info.name, info.problem) for info in rig.tree.listCorpora()]
    assert listed == [("copy", None), ("renamed", None)]
    for file in (old.with_stem("copy"), old.with_stem("renamed"), tmp_path / "backup"):
        assert contents(file) == before
    assert links(rig, "copy") == links(rig, "renamed") == 60


def test_other_corpora_and_the_list_work_during_an_upgrade(rig, old):
    before = contents(old)
    with held_at_the_check(lambda: links(rig)):
        rig.core.addSeeds("other", [Seed(url="a.test")], DO)
        assert [info.name for info in rig.tree.listCorpora()] == [NAME, "other"]
        assert rig.tree.upgradeCorpus("other").upgrade is None
        assert contents(old) == before
        first = rig.tree.upgradeCorpus(NAME).upgrade
        time.sleep(0.05)
        later = rig.tree.upgradeCorpus(NAME).upgrade
        assert (first.stage, first.from_format) == ("Checking the result", 1)
        assert 0 < first.progress < later.progress < 1
    assert rig.tree.upgradeCorpus(NAME).upgrade is None


def test_the_progress_tells_how_far_the_part_in_hand_has_come(rig, old, monkeypatch):
    seen = []

    def check(corpus):
        with work.stage("Counting the links", 8) as report:
            report(1)
            seen.append(rig.tree.upgradeCorpus(NAME).upgrade.detail)
        return []

    monkeypatch.setattr(steps, "check", check)
    assert links(rig) == 60
    assert seen == ["Counting the links: 12.5%"]


def test_asking_for_progress_starts_one_upgrade_which_only_moves_forward(rig, attempts):
    file = write_sample(rig.library.path(NAME), 3000)
    seen = [upgrade.progress for upgrade in wait_for_upgrade(rig)]
    assert seen == sorted(seen) and seen[0] == 0 and seen[-1] <= 1
    assert (contents(file)[0], len(attempts), links(rig)) == (FORMAT_VERSION, 1, 9000)


def test_asking_for_progress_creates_nothing_and_refuses_a_newer_file(rig):
    assert rig.tree.upgradeCorpus(NAME).upgrade is None
    assert list(rig.folder.iterdir()) == []
    tamper(write_sample(rig.library.path(NAME)), f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(Refused, match="newer Vortex"):
        rig.tree.upgradeCorpus(NAME)


def test_calls_lists_and_copies_that_race_with_an_upgrade_all_succeed(rig, old, attempts):
    results = []
    works = [lambda: links(rig)] * 3 + [
        lambda: rig.tree.copyCorpus(NAME, "copy") or 60,
        lambda: 60 * all(not one.problem for _ in range(100) for one in rig.tree.listCorpora()),
    ]
    threads = [threading.Thread(target=lambda w=work: results.append(w())) for work in works]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (results, len(attempts), links(rig, "copy")) == ([60] * 5, 1, 60)


def test_a_file_that_another_program_has_open_is_not_replaced(rig, old, monkeypatch):
    monkeypatch.setattr(upgrader, "RETRY_AFTER", 0)
    program = f"""import sqlite3; db = sqlite3.connect({str(old)!r})
print(db.execute("SELECT 1 FROM meta").fetchall(), flush=True); input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(Unavailable, match="Another program, perhaps an earlier Vortex"):
            links(rig)
        other.communicate(b"\n")
    assert links(rig) == 60


def test_what_another_program_writes_during_an_upgrade_is_not_lost(rig, old):
    with held_at_the_check(lambda: rig.tree.upgradeCorpus(NAME)):
        tamper(old, "UPDATE entities SET name = 'Late' WHERE id = 1")
    with pytest.raises(Unavailable, match="Another program"):
        wait_for_upgrade(rig)
    rig.restart()
    assert rig.tree.getWebEntity(NAME, 1).name == "Late"


def test_a_corpus_that_fails_the_check_is_tried_once_and_can_be_replaced(
    rig, old, attempts, monkeypatch, tmp_path
):
    monkeypatch.setattr(upgrader, "RETRY_AFTER", 0)
    tamper(old, "DELETE FROM prefixes WHERE entity = 2")
    tamper(old, "UPDATE iterations SET state = 'running'")
    before = old.read_bytes()
    for call in (links, wait_for_upgrade, links):
        with pytest.raises(Unavailable, match=r"is as it was.*has no prefix.*Restore a backup"):
            call(rig)
    [info] = rig.tree.listCorpora()
    assert ("has no prefix" in info.problem, info.crawling, len(attempts)) == (True, False, 1)
    assert (old.read_bytes(), list(rig.folder.iterdir())) == (before, [old])
    rig.tree.restoreCorpus(NAME, str(write_sample(tmp_path / "backup", 2)), True)
    assert (links(rig), rig.tree.listCorpora()[0].problem) == (6, None)


def test_core_takes_up_a_crawl_that_was_running(rig, old):
    tamper(old, """UPDATE iterations SET state = 'running', ended_at = NULL""")
    with held_at_the_check(lambda: links(rig)):
        rig.scheduler.resume_running_crawls()  # It must not wait for the upgrade.
        assert not (rig.scheduler.crawls or rig.scheduler.is_idle())
    rig.scheduler.resume_running_crawls()
    assert list(rig.scheduler.crawls) == [NAME]
    assert rig.tree.getStatus(NAME).iteration.state == "running"


def test_core_gives_up_a_crawl_whose_upgrade_fails_and_it_opens_paused(rig, old, monkeypatch):
    monkeypatch.setattr(upgrader, "RETRY_AFTER", 0)
    tamper(old, """UPDATE iterations SET state = 'running', ended_at = NULL""")
    with closing(sqlite3.connect(old)) as other:
        other.execute("SELECT 1 FROM meta").fetchall()
        until(lambda: rig.scheduler.resume_running_crawls() or rig.scheduler.is_idle())
    assert rig.tree.getStatus(NAME).iteration.state == "paused"


def test_an_older_backup_shows_progress_and_is_left_as_it_was(rig, tmp_path):
    (tmp_path / "backups").mkdir()
    backup = write_sample(tmp_path / "backups" / "old")
    tamper(backup, "UPDATE iterations SET state = 'running'")
    with closing(sqlite3.connect(backup)) as db:
        db.execute("PRAGMA journal_mode = DELETE")
    before = backup.read_bytes()
    with held_at_the_check(lambda: rig.tree.restoreCorpus(NAME, str(backup), False)):
        assert rig.tree.upgradeCorpus(NAME).upgrade.stage == "Checking the result"
    assert rig.tree.upgradeCorpus(NAME).upgrade is None
    assert (links(rig), rig.tree.getStatus(NAME).iteration.state) == (60, "paused")
    assert (backup.read_bytes(), list(backup.parent.iterdir())) == (before, [backup])


@pytest.mark.parametrize(
    "statement",
    [
        "PRAGMA user_version = 0",
        f"PRAGMA user_version = {FORMAT_VERSION}",
        "DROP TABLE tags",
        "CREATE TRIGGER planted AFTER INSERT ON meta BEGIN DELETE FROM tags; END",
        "ALTER TABLE fetches RENAME COLUMN was_read TO other",
        "DELETE FROM entities WHERE id = 1",
        "UPDATE links SET targets = x'ffffff7f', details = NULL",
        "UPDATE links SET targets = x'0102'",
        "UPDATE links SET details = x'0102'",
        "UPDATE texts SET body = x'0102'",
        "UPDATE journal SET before = NULL",
        "UPDATE journal SET before = '{}'",
        """UPDATE journal SET before = '{"added": [[]], "removed": [1]}'""",
        "UPDATE journal SET before = replace(hex(zeroblob(50000)), '0', '[')",
        "UPDATE fetches SET fetched_at = 'never'",
        "UPDATE pages SET id = 1 << 60 WHERE id = 2",
    ],
)
def test_a_damaged_older_backup_is_refused_and_replaces_nothing(rig, tmp_path, statement):
    rig.link(("a.test/", "b.test/"))
    tamper(backup := write_sample(tmp_path / "backup"), statement)
    with pytest.raises(Refused, match=r"damaged|not a Vortex corpus"):
        rig.tree.restoreCorpus(NAME, str(backup), True)
    assert (links(rig), list(rig.folder.glob(".*"))) == (1, [])
