"""What a colleague does while a rule reads the pages counts as if it had been done before."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from tests.jacomytree.rig import DO, NAME, Rig, key
from vortex_idl.generated.core import Seed, TypedLink
from vortex_idl.generated.evidence import ErasureRequest
from vortex_jacomytree.curation import rules


def add(rig, *urls):
    return rig.core.addSeeds(NAME, [Seed(url=f"https://{url}") for url in urls], DO)


def link(rig, source, target):
    rig.core.addLinks(NAME, [TypedLink(source=source, target=target)], DO)


def erase(rig):
    with rig.core.excluding(NAME):
        rig.tree.erasePages(NAME, ErasureRequest(entities=[1]), DO)


# Each with whether it outdates what was read.
MEANWHILE = {
    "seeds": (lambda rig: add(rig, "a.example/new?id=7", "z.example/z/z?id=8"), False),
    "a seed on a target": (lambda rig: add(rig, "a.example/x/p"), False),
    "a link": (lambda rig: link(rig, "a.example/n?id=1&s=2", "z.example/y/n?id=2"), False),
    "a seed and its undo": (lambda r: (add(r, "z.example/?id=7"), r.core.undo(NAME)), False),
    "a derived page is named": (lambda rig: add(rig, "b.example/y/q?id=2"), True),
    "an undo drops a page": (lambda rig: rig.core.revert(NAME, 3, DO), True),
    "an erasure": (erase, True),
}
CHANGES = {
    "exception": lambda rig: rig.core.addRule(NAME, "*", "drop-params", ["id"], DO),
    "creation": lambda rig: rig.core.addRule(NAME, "*", "path-1", [], DO),
}


def outcome(rig):
    """By key, since pages and entities may get their ids in another order."""
    assert rig.tree.checkCorpus(NAME) == []
    return [
        sorted(rig.rows(query))
        for query in (
            """SELECT key, url, id IN derived, (SELECT key FROM pages WHERE id = target)
            FROM pages LEFT JOIN renames ON page = id""",
            "SELECT key, name, status FROM prefixes JOIN entities e ON e.id = entity",
        )
    ]


@pytest.mark.parametrize(
    ("change", "meanwhile"),
    [*(("exception", one) for one in MEANWHILE), ("creation", "seeds"), ("creation", "a link")],
)
def test_the_result_is_that_of_one_after_the_other(tmp_path, monkeypatch, change, meanwhile):
    (act, outdates), found = MEANWHILE[meanwhile], []
    monkeypatch.setattr(rules, "URLS_AT_ONCE", 3)
    for is_overlapping in (False, True):
        (folder := tmp_path / str(is_overlapping)).mkdir()
        with closing(Rig(folder)) as rig, ThreadPoolExecutor(1) as colleague:
            rig.core.addRule(NAME, "b.example", "drop-params", ["s"], DO)
            add(rig, "a.example/x/p?id=1")
            add(rig, "a.example/gone?id=5")
            rig.link(*((f"b.example/y/q?id={n}&s=1", f"c.example/z/{n}") for n in range(3)))
            starts = overlap(rig, colleague, act) if is_overlapping else act(rig)
            CHANGES[change](rig)
            found.append(outcome(rig))
    assert found[0] == found[1]
    assert len(starts) == 1 + outdates


def overlap(rig, colleague, act):
    """Have a colleague act after the first slice. Returns a list that notes each full reading."""
    listing, starts = rig.tree.listStoredUrls, []

    def list_and_act(corpus, which, cursor):
        stored = listing(corpus, which, cursor)
        if which.older_than and not cursor:
            starts.append(which)
            if len(starts) == 1:
                colleague.submit(act, rig).result(60)
        return stored

    rig.tree.listStoredUrls = list_and_act
    return starts


def test_pages_are_not_read_under_the_bans_from_before_an_erasure(tmp_path):
    """The erasure comes when Core has just taken the rules, and has yet to read a page."""
    with closing(Rig(tmp_path)) as rig:
        rig.link(("old.example/ann", "new.example/ann"))
        erased, mark, calls = key("new.example/ann"), rig.tree.markPages, count(1)

        def erase_and_mark(corpus, held):
            if next(calls) == 2:
                rig.tree.erasePages(NAME, ErasureRequest(pages=[erased]), DO)
            return mark(corpus, held)

        rig.tree.markPages = erase_and_mark
        rig.core.addRule(NAME, "old.example", "alias", ["new.example"], DO)
        assert (erased,) not in rig.rows("SELECT key FROM pages")
