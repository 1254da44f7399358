"""Lookups, seeds, links and suggestions, through the real Core and JacomyTree."""

import pytest

from vortex_client import Prefix, Refused, Seed
from vortex_idl.generated.core import SeedColumns, SeedEdit
from vortex_idl.generated.model import Intent


def import_links(corpus, *links):
    sources, targets, *anchors = map(list, zip(*links, strict=True))
    return corpus._core.importLinks(corpus.name, sources, targets, anchors[0] if anchors else [])


def test_lookup_says_what_decided_and_stores_nothing(corpus):
    corpus.create("twitter.com/oak", name="Oak")
    before = corpus.status()
    account, new, bad = corpus.lookup(["x.com/OAK/status/1", "elm.example/a/b.html", "mailto:a@b"])
    assert (account.entity.name, account.prefix.key) == ("Oak", "h:com|h:twitter|p:oak|")
    assert [rule.kind for rule in (account.rule, *account.exceptions)] == [
        "path-1", "alias", "ignore-case",
    ]  # fmt: skip
    assert (new.entity, new.proposal.name, new.stem) == (
        None,
        "elm.example",
        "h:example|h:elm|p:a|",
    )
    assert "mailto" in bad.error
    assert corpus.status() == before


def test_stem_follows_the_passes_down_to_the_entity_unless_excepted(corpus):
    corpus.configure(stem_passes=3)
    corpus.create("oak.example/lab")
    corpus.add_rule("oak.example/doc", "no-stem")
    urls = ["oak.example/a/b/c/d.html", "oak.example/lab/a", "oak.example/doc/a.html?b"]
    stems = [found.stem.removeprefix("h:example|h:oak|") for found in corpus.lookup(urls)]
    assert stems == ["p:a|", "p:lab|", "p:doc|p:a.html|q:b|"]


def test_prefix_on_a_public_suffix_is_refused(corpus):
    corpus.create("oak.example")
    with pytest.raises(Refused, match=r"public suffix.*example\.co\.uk"):
        corpus.create("co.uk")
    with pytest.raises(Refused, match="public suffix"):
        corpus.add_prefix("oak.example", Prefix(key="h:org|"))
    with pytest.raises(Refused, match="public suffix"):
        corpus._core.createWebEntity(corpus.name, [Prefix(key="h:org|")], "", Intent())
    assert len(list(corpus.history())) == 1


def test_bad_seeds_are_reported_and_the_others_go_on(corpus):
    corpus.add_rule("void.example", "none")
    corpus.set_category("camp", "single")
    seeds = {
        "oak.example/a": None,
        "not a url": "not a valid URL",
        "bit.ly/abc": "the address that it leads to",
        "void.example": "void.example none",
        "http://www.oak.example/b": None,
    }
    odd = [
        (Seed(url="ash.example", tags={"camp": ["a", "b"]}), "one value"),
        (Seed(url="elm.example", status="MAYBE"), "no status"),
        (Seed(url="fir.example/a", prefix=Prefix(key="h:example|h:fir|p:b|")), "lies outside"),
    ]
    cases = [*seeds.items(), *odd]
    report = corpus.add([seed for seed, _ in cases])
    for result, (_, reason) in zip(report.results, cases, strict=True):
        assert reason in result.error if reason else result.error is None
    [oak] = corpus.entities(status="IN")
    assert oak.start_pages == ["https://oak.example/a", "http://www.oak.example/b"]


def test_seeds_as_records_get_the_same_report_as_in_columns(corpus):
    lab = Prefix(key="h:example|h:oak|p:lab|")
    seeds = [
        Seed(url="oak.example/lab/a", prefix=lab),
        Seed(url="oak.example/shop", prefix=lab),
        Seed(url="mailto:a@b"),
        Seed(url="elm.example", name="Elm", status="OUT", tags={"camp": ["for"]}),
    ]
    results = corpus._core.addSeeds(corpus.name, seeds, Intent(preview=True)).results
    assert [bool(one.error) for one in results] == [False, True, True, False]
    assert (results[3].entity.name, results[3].entity.status) == ("Elm", "OUT")
    assert corpus.add(seeds).results == results


@pytest.mark.parametrize(("names", "numbers"), [([], [0]), ([""], []), ([""], [1]), ([""], [-1])])
def test_seed_columns_that_do_not_fit_together_are_refused(corpus, names, numbers):
    seeds = SeedColumns(urls=["oak.example"], names=names, edit_numbers=numbers, edits=[SeedEdit()])
    with pytest.raises(Refused, match="seeds"):
        corpus._core.addSeedColumns(corpus.name, seeds, Intent())


def test_seed_behind_a_link_wrapper_is_its_target(corpus):
    [result] = corpus.add("https://www.google.com/url?q=https://oak.example/a").results
    assert (result.entity.name, result.entity.status) == ("oak.example", "IN")


def test_imported_links_are_distinct_and_a_refused_one_leaves_no_page(corpus):
    report = import_links(
        corpus,
        ("oak.example", "elm.example/a", ""),
        ("ash.example", "javascript:void(0)", "bad"),
        ("http://www.oak.example/", "https://elm.example/a/#b", "Elm"),
        ("oak.example", "oak.example/#top", "self"),
    )
    assert (report.added, list(report.refused)) == (1, [1])
    assert [(link.target, link.anchor) for link in corpus.links()] == [
        ("https://elm.example/a", "Elm")
    ]
    assert corpus.status().pages == 2


def test_added_links_are_refused_whole_when_one_is_invalid(corpus):
    with pytest.raises(Refused, match="no dot"):
        corpus.add_links("oak.example", ["elm.example", "http://gazette"])
    assert corpus.status().pages == 0


def suggested(corpus):
    return {(s.entity.name, s.into.name, s.kind) for s in corpus.suggestions()}


def test_namesakes_and_mobile_hosts_are_suggested_into_the_entity_that_is_in(corpus):
    corpus.add_rule("elm.example", "subdomain")
    hosts = ["oak.test", "oak.example", "oak.invalid", "m.elm.example", "elm.example", "m.example"]
    import_links(corpus, *(("hub.example", host) for host in [*hosts, "fr.elm.example"]))
    corpus.edit("oak.example", status="IN")
    corpus.edit("oak.invalid", status="OUT")
    assert suggested(corpus) == {
        ("oak.test", "oak.example", "suffix"),
        ("m.elm.example", "elm.example", "mobile"),
    }
    corpus.merge("oak.test", into="oak.example")
    assert len(corpus.suggestions()) == 1


def test_account_is_suggested_to_the_site_that_mainly_links_to_it(corpus):
    import_links(
        corpus,
        *((f"oak.example/{n}", "x.com/acorns") for n in range(4)),
        *((f"{site}.example/{n}", "x.com/news") for site in ("oak", "elm") for n in range(3)),
        ("elm.example", "x.com/acorns"),
        ("elm.example", "github.com/ElmLab"),
        ("elm.example", "github.com/stranger"),
    )
    assert suggested(corpus) == {
        ("twitter.com/acorns", "oak.example", "account"),
        ("github.com/elmlab", "elm.example", "account"),
    }
    assert any("4 of the 5 links" in one.reason for one in corpus.suggestions())


def test_oldest_prefix_speaks_for_an_entity_with_several(corpus):
    import_links(corpus, ("elm.example", "github.com/elmlab"), ("fir.example", "github.com/zed"))
    corpus.add_prefix("github.com/elmlab", "github.com/aaa", page=True)
    corpus.add_prefix("github.com/zed", "github.com/firlab")
    # A preview that is rolled back must not make the oldest prefix the newest.
    corpus.remove_prefix("github.com/zed", "github.com/zed", preview=True)
    assert suggested(corpus) == {("github.com/elmlab", "elm.example", "account")}


def test_site_that_moved_is_suggested_with_its_new_address(corpus, web):
    web.redirect("http://old.example/", "http://new.example/")
    web.page("http://new.example/")
    corpus.crawl("http://old.example/", proxy=web.proxy, delay=0, allow_private=True)
    [one] = corpus.suggestions()
    assert (one.entity.name, one.into.name, one.kind) == ("new.example", "old.example", "redirect")
    assert one.reason == "http://old.example/ redirects to http://new.example/."


def test_limit_keeps_the_first_suggestions_however_many_look_alikes_fail_the_check(corpus):
    # A folder that is an entity of its own is no account, and these are the most cited.
    for name in ("a", "b", "c"):
        corpus.create(f"town.example/{name}", status="DISCOVERED")
    import_links(
        corpus,
        *((f"oak.example/{n}", f"town.example/{name}") for n in range(2) for name in "abc"),
        *((f"elm.example/{n}", "x.com/elms") for n in range(2)),
        *(("hub.example", f"{name}.{end}") for name in ("ash", "fir") for end in ("test", "org")),
    )
    corpus.edit("oak.example", status="IN")
    every = corpus.suggestions()
    assert sorted(one.kind for one in every) == ["account", "suffix", "suffix"]
    assert [corpus.suggestions(limit) for limit in (1, 2)] == [every[:1], every[:2]]
