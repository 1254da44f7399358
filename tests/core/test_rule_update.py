"""Updating the shipped rules, and other changes that regroup entities, in one process."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.jacomytree.rig import DO, NAME, PREVIEW, Rig
from vortex_idl.domain.rule_versions import NEWEST, with_pin
from vortex_idl.generated.core import Seed
from vortex_idl.generated.errors import Refused, WebEntityNotFound
from vortex_idl.generated.evidence import ErasureRequest
from vortex_idl.generated.model import EntityEdit
from vortex_idl.generated.review import StopEntry


@pytest.fixture
def rig(tmp_path):
    """A corpus on version 1."""
    rig = Rig(tmp_path)
    rig.tree.setRules(NAME, with_pin([], 1), [], {}, DO)
    yield rig
    assert rig.tree.checkCorpus(NAME) == []
    rig.close()


def cite(rig, *urls):
    rig.link(*(("hub.example", url) for url in urls))


def owner(rig, url):
    return rig.core.lookup(NAME, [url])[0].entity


def edit(rig, url, **changes):
    rig.core.editWebEntities(NAME, [EntityEdit(ids=[owner(rig, url).id], **changes)], DO)


def cited(rig, wave=""):
    names = {one.id: one.name for one in rig.entities(wave)}
    return {names[target]: weight for (_, target), weight in rig.weights(wave).items()}


def decisions(rig):
    return {
        one.name: (one.status, one.tags, one.start_pages if one.start_pages_chosen else [])
        for one in rig.entities()
        if one.status != "DISCOVERED"
    }


def notes(update):
    return {(one.kind, one.entity.name, one.other and one.other.name) for one in update.notes}


def state(rig):
    entities = [(e.id, e.name, e.status, e.prefixes, e.tags, e.pages) for e in rig.entities()]
    pages = {page.key: page.entity_id for page in rig.pages()}
    return entities, decisions(rig), pages, rig.weights(), rig.tree.getRules(NAME)


LINKS = """oak.medium.com/a medium.com/@oak/b facebook.com/recover/initiate t.me/c/1001/5
t.me/c/1002/5 web.archive.org/web/2014/https://ngo.example/a ngo.example/a?replytocom=1
oak.blogspot.gr/a oak.blogspot.com/b facebook.com/v2.0/dialog/share m.facebook.com/people/Oak/100012
facebook.com/100012 pinterest.it/oak x.com/Oak""".split()  # noqa: SIM905


def test_an_update_gives_the_graph_of_a_new_corpus_as_previewed_and_is_undone(rig, tmp_path):
    cite(rig, *LINKS)
    before = state(rig)
    preview = rig.core.updateRules(NAME, PREVIEW)
    assert state(rig) == before
    done = rig.core.updateRules(NAME, DO)
    assert (done.change.moves, done.examples) == (preview.change.moves, preview.examples)
    assert ("https://oak.blogspot.gr/a", "oak.blogspot.com/a") in {
        (one.url, one.read_as) for one in done.examples
    }
    (tmp_path / "new").mkdir()
    fresh = Rig(tmp_path / "new")
    assert fresh.core.getRulesVersion(NAME).version == NEWEST
    cite(fresh, *LINKS)

    def graph(one):
        weights = {target: weight for (_, target), weight in one.weights().items()}
        return len(one.entities()), [weights[owner(one, url).id] for url in LINKS]

    assert graph(rig) == graph(fresh)
    fresh.close()
    assert not rig.core.updateRules(NAME, DO).change.changed
    updated = cited(rig)
    rig.core.undo(NAME)
    assert state(rig) == before
    rig.core.redoStep(NAME, done.change.step, DO)
    assert (cited(rig), rig.core.getRulesVersion(NAME).version) == (updated, NEWEST)


def test_an_update_regroups_the_waves_that_are_not_current(rig):
    cite(rig, "oak.overblog.com/a", "elm.overblog.com/a")
    rig.tree.startWave(NAME, "later")
    rig.core.updateRules(NAME, DO)
    assert cited(rig, "first") == {"oak.overblog.com": 1, "elm.overblog.com": 1}


def test_an_update_loses_no_decision(rig):
    seeds = ["oak.overblog.com", "oak.webnode.fr", "elm.webnode.fr", "ash.medium.com"]
    rig.core.addSeeds(NAME, [Seed(url=f"https://{u}/", tags={"c": ["x"]}) for u in seeds], DO)
    cite(rig, "fir.overblog.com", "overblog.com/help", "medium.com/@ash/a", "oak.medium.com")
    cite(rig, "medium.com/@oak", "facebook.com/r.php", "oak.blogspot.gr", "fir.medium.com")
    edit(rig, "overblog.com", name="Oak's blog")
    for url, status in (("oak.medium.com", "UNDECIDED"), ("medium.com/@oak", "IN")):
        edit(rig, url, status=status)
    for url in ("facebook.com/r.php", "blogspot.gr"):
        edit(rig, url, status="OUT")
    rig.tree.deleteWebEntities(NAME, [owner(rig, "fir.medium.com").id], DO)
    before, had = state(rig), decisions(rig)
    assert notes(rig.core.updateRules(NAME, DO)) == {
        ("moved", "Oak's blog", None),
        ("split", "oak.webnode.fr", "webnode.fr"),
        ("split", "elm.webnode.fr", "webnode.fr"),
        ("emptied", "webnode.fr", None),
        ("emptied", "blogspot.gr", None),
        ("merged", "ash.medium.com", "medium.com/@ash"),
        ("conflict", "oak.medium.com", "medium.com/@oak"),
    }
    assert decisions(rig) == had | {
        "webnode.fr": ("IN", {"c": ["x"]}, []),
        "oak.webnode.fr": ("IN", {"c": ["x"]}, ["https://oak.webnode.fr/"]),
        "elm.webnode.fr": ("IN", {"c": ["x"]}, ["https://elm.webnode.fr/"]),
    }
    names = [owner(rig, f"{name}overblog.com").name for name in ("oak.", "fir.", "")]
    assert names == ["Oak's blog", "fir.overblog.com", "overblog.com"]
    assert owner(rig, "medium.com/@fir") is None
    assert ("alias", "oak.medium.com") in {
        (one.kind, one.entity.name) for one in rig.core.suggestMerges(NAME)
    }
    rig.core.undo(NAME)
    assert state(rig) == before


def test_own_rules_and_rules_that_were_switched_off_outlast_an_update(rig):
    rig.core.addRule(NAME, "github.com", "path-2", [], DO)
    rig.core.removeRule(NAME, "x.com", "alias", DO)
    rig.core.addRule(NAME, "medium.com/@oak", "alias", ["oak.medium.com"], DO)
    with pytest.raises(Refused, match=r"medium\.com/@oak alias.*remove it"):
        rig.core.updateRules(NAME, DO)
    rig.core.undo(NAME)
    cite(rig, "github.com/oak/a", "x.com/oak")
    rig.core.updateRules(NAME, DO)
    assert cited(rig) == {"github.com/oak/a": 1, "x.com": 1}
    assert rig.core.removeRule(NAME, "instagram.com", "path-1", DO).changed
    rig.core.removeRule(NAME, "*", "drop-matching", DO)
    assert rig.core.lookup(NAME, ["a.example/?share=email"])[0].exceptions == []


def test_an_erased_account_stays_erased_under_its_new_key(rig):
    erased = ["oak.medium.com", "youtube.com/c/Oak", "facebook.com/people/Oak/100012"]
    cite(rig, *erased, "elm.blogspot.gr", "medium.com/@oak/kept")
    ids = [owner(rig, url).id for url in (*erased, "blogspot.gr")]
    rig.tree.erasePages(NAME, ErasureRequest(entities=ids), DO)
    assert notes(rig.core.updateRules(NAME, DO)) == {("erased", "medium.com/@oak", None)}
    banned = ["medium.com/@Oak/a", "youtube.com/oak/videos", "de.facebook.com/people/Oak/100012"]
    banned.append("web.archive.org/web/2014/https://oak.medium.com/a")
    free = ["medium.com/@elm", "youtube.com/@oak", "fir.blogspot.com"]
    assert [one.input for one in rig.core.lookup(NAME, banned + free) if one.error] == banned


def test_stored_pages_are_searched_for_erased_accounts_while_seeds_can_be_added(rig):
    cite(rig, "oak.medium.com", "medium.com/@oak/early")
    rig.tree.erasePages(NAME, ErasureRequest(entities=[owner(rig, "oak.medium.com").id]), DO)
    listing, late = rig.tree.listStoredUrls, []

    def add_and_list(corpus, which, cursor):
        """Each reading of all the pages lets a seed in, which it could not under the lock."""
        if not which.not_older_than:
            late.append(Seed(url=f"https://medium.com/@oak/late{len(late)}"))
            colleague.submit(rig.core.addSeeds, NAME, late[-1:], DO).result(60)
        return listing(corpus, which, cursor)

    rig.tree.listStoredUrls = add_and_list
    with ThreadPoolExecutor(1) as colleague:
        update = rig.core.updateRules(NAME, DO)
    assert len(late) == 2 and ("erased", "medium.com/@oak", None) in notes(update)


def test_an_account_erased_under_a_listing_of_users_stays_erased(rig):
    cite(rig, "gitlab.com/users/oak", "gitlab.com/users/elm")
    rig.core.addRule(NAME, "gitlab.com/users", "path-2", [], DO)
    rig.tree.erasePages(NAME, ErasureRequest(entities=[owner(rig, "gitlab.com/users/oak").id]), DO)
    rig.core.updateRules(NAME, DO)
    found = rig.core.lookup(NAME, ["gitlab.com/oak/notes", "gitlab.com/elm"])
    assert [bool(one.error) for one in found] == [True, False]


def test_one_rule_among_several_of_a_kind_is_removed_alone(rig):
    for name in "ab":
        rig.core.addRule(NAME, "uni.example", "rewrite", [f"/{name}$", "/c"], DO)
    with pytest.raises(Refused, match="no rewrite rule with"):
        rig.core.removeRule(NAME, "uni.example", "rewrite", DO, False, "/z$")
    rig.core.removeRule(NAME, "uni.example", "rewrite", DO, False, "/a$")
    stored = rig.core.rulebook(NAME).stored
    assert [rule.arguments for rule in stored if rule.kind == "rewrite"] == [["/b$", "/c"]]


def test_a_rule_is_removed_with_only_its_untouched_entities(rig):
    rig.core.addRule(NAME, "uni.example", "subdomain", [], DO)
    cite(rig, *(f"{name}.uni.example" for name in "abcd"))
    edit(rig, "a.uni.example", name="A")
    edit(rig, "b.uni.example", add_tags={"c": ["x"]})
    before = state(rig)
    assert rig.core.removeRule(NAME, "uni.example", "", PREVIEW).deleted == 0
    assert rig.core.removeRule(NAME, "uni.example", "", DO, True).deleted == 2
    assert cited(rig) == {"A": 1, "b.uni.example": 1, "uni.example": 2}
    rig.core.undo(NAME)
    assert state(rig) == before


def test_a_suggestion_follows_a_merge_and_so_does_its_dismissal(rig):
    cite(rig, "oak.org", "oak.fr", "oak.de", "oak.it", "elm.org", "fir.org")
    org, fr, de, it, elm, fir = (
        owner(rig, url).id
        for url in ("oak.org", "oak.fr", "oak.de", "oak.it", "elm.org", "fir.org")
    )
    edit(rig, "oak.org", status="IN")

    def suggested():
        return {one.entity.id for one in rig.core.suggestMerges(NAME)}

    rig.tree.dismissMerge(NAME, it, org, DO)
    assert suggested() == {fr, de}
    rig.core.undo(NAME)
    assert suggested() == {fr, de, it}
    rig.tree.dismissMerge(NAME, org, it, DO)
    edit(rig, "elm.org", status="IN")
    rig.tree.mergeWebEntities(NAME, [org], elm, DO)
    assert suggested() == {fr, de}
    assert rig.tree.acceptMerge(NAME, fr, org, DO).entities == [elm]
    assert rig.tree.acceptMerge(NAME, fr, de, DO).entities == [elm]
    assert not rig.tree.acceptMerge(NAME, de, org, DO).changed
    rig.tree.deleteWebEntities(NAME, [fir], DO)
    with pytest.raises(WebEntityNotFound):
        rig.tree.acceptMerge(NAME, fir, elm, DO)


def test_an_update_during_a_crawl_leaves_no_page_of_an_account_unread(rig):
    web = {
        "https://oak.overblog.com/": ["https://oak.overblog.com/a", "https://elm.medium.com/"],
        "https://oak.overblog.com/a": ["https://oak.overblog.com/b?replytocom=1"],
        "https://oak.overblog.com/b": ["https://medium.com/@elm/a", "https://x.com/#!/fir"],
    }
    asked = []

    def answer(page):
        asked.append(page.task.url)
        if len(asked) == 2:
            rig.core.updateRules(NAME, DO)
        return {"outcome": "ok", "links": web[page.task.url]}

    rig.core.addSeeds(NAME, [Seed(url="https://oak.overblog.com/")], DO)
    rig.crawl(answer, depth=3, sitemaps=False)
    assert asked == list(web)
    assert [cited(rig)[owner(rig, url).name] for url in ("elm.medium.com", "x.com/fir")] == [2, 1]


def test_a_seed_in_an_archive_is_read_on_the_live_web(rig):
    rig.core.updateRules(NAME, DO)
    rig.core.addSeeds(NAME, [Seed(url="web.archive.org/web/2014/http://ngo.example/a")], DO)
    asked = []
    rig.crawl(lambda page: asked.append(page.task.url) or {"outcome": "ok"}, sitemaps=False)
    assert asked == ["http://ngo.example/a"]


@pytest.mark.parametrize("cited_before", [[], ["oak.blogspot.gr/a"], ["oak.blogspot.com/a"]])
def test_an_entry_of_the_stop_list_follows_its_site_to_the_new_key(rig, cited_before):
    def listed():
        return [entry.prefix for entry in rig.tree.listStopEntries(NAME)]

    key = rig.core.lookup(NAME, ["oak.blogspot.gr"])[0].address.key
    rig.tree.addStopEntries(NAME, [StopEntry(key=key)], DO)
    cite(rig, "elm.blogspot.gr/a", *cited_before)
    before = state(rig)
    done = rig.core.updateRules(NAME, DO)
    rig.core.undo(NAME)
    assert (state(rig), listed()) == (before, ["oak.blogspot.gr"])
    rig.core.redoStep(NAME, done.change.step, DO)
    cite(rig, "oak.blogspot.gr/b")
    assert (listed(), notes(done)) == (["oak.blogspot.com", "oak.blogspot.gr"], set())
    assert owner(rig, "oak.blogspot.gr/b").status == "OUT"
    assert owner(rig, "elm.blogspot.gr/a").status == "DISCOVERED"


def stop(rig, *urls):
    entries = [StopEntry(key=found.address.key) for found in rig.core.lookup(NAME, list(urls))]
    rig.tree.addStopEntries(NAME, entries, DO)


def test_what_the_stop_list_put_out_is_regrouped_like_any_undecided_entity(rig):
    stop(rig, "medium.com")
    cite(rig, "oak.medium.com/a", "medium.com/@oak/b")
    assert notes(rig.core.updateRules(NAME, DO)) == set()
    assert list(cited(rig).values()) == [2]
    assert owner(rig, "oak.medium.com/a").status == "OUT"


def test_a_seed_stays_in_when_its_account_leaves_a_listed_platform(rig):
    stop(rig, "t.me")
    rig.core.addSeeds(NAME, [Seed(url="t.me/c/1001/5")], DO)
    cite(rig, "t.me/c/1002/5")
    rig.core.updateRules(NAME, DO)
    assert [owner(rig, f"t.me/c/{n}/5").status for n in (1001, 1002)] == ["IN", "OUT"]
