"""Which calls are reads. A write among them would let Cancel say that nothing has changed."""

from vortex_idl.domain.work_titles import READ_TITLES, READS, TITLES, is_read
from vortex_idl.generated import core, jacomytree

METHODS = core.METHODS | jacomytree.METHODS
READING_VERBS = ("get", "list", "lookup", "search", "diff", "find", "count", "suggest", "preview")


def test_a_new_call_is_a_write_whatever_its_name():
    assert is_read("getStatus") and not any(map(is_read, ("getOrCreateEntity", "checkOut")))


def test_the_tables_name_only_calls_that_exist():
    assert {*READS, *TITLES, *READ_TITLES} - METHODS.keys() == set()
    assert READ_TITLES.keys() <= READS


def test_no_read_takes_an_intent_but_the_one_that_asks_about_a_write():
    arguments = {name: [spec[1] for spec in METHODS[name].arguments.values()] for name in READS}
    assert [name for name in READS if "intent" in arguments[name]] == ["findWrite"]


def test_no_call_that_sounds_like_a_read_is_forgotten():
    forgotten = {name for name in METHODS if name.startswith(READING_VERBS)} - READS
    assert not forgotten, "Add it to READS in work_titles.py, or rename it if it writes."
