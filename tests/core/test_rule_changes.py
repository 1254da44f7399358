"""Rules applied to stored pages, previewed and undone, through the real Core and JacomyTree."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.test_curation import import_links
from vortex_client import Refused


def state(corpus):
    """All that rules decide, free of ids."""
    names = {entity.id: entity.name for entity in corpus.entities()}
    return {
        "entities": sorted(names.values()),
        "pages": {page.key: names[page.entity_id] for page in corpus.pages()},
        "edges": {(k.source.name, k.target.name): k.weight for k in corpus.entity_links()},
        "rules": [rule for rule in corpus.rules() if not rule.shipped],
        "faults": corpus.check(),
    }


def cite(corpus, *urls):
    import_links(corpus, *(("hub.example", url) for url in urls))


def weights(corpus):
    return {target: weight for (_, target), weight in state(corpus)["edges"].items()}


def test_creation_rule_regroups_stored_pages_as_its_preview_said(corpus):
    cite(corpus, "uni.example", "a.uni.example/1", "a.uni.example/2", "b.uni.example")
    before = state(corpus)
    preview = corpus.add_rule("uni.example", "subdomain", preview=True)
    assert state(corpus) == before
    change = corpus.add_rule("uni.example", "subdomain")
    assert (preview.created, preview.pages) == (change.created, change.pages) == (2, 3)
    assert weights(corpus) == {"uni.example": 1, "a.uni.example": 2, "b.uni.example": 1}
    assert corpus.undo().summary == "Add the rule uni.example subdomain"
    assert state(corpus) == before


def test_removing_a_creation_rule_keeps_its_entities(corpus):
    corpus.add_rule("uni.example", "subdomain")
    cite(corpus, "a.uni.example")
    corpus.remove_rule("uni.example")
    cite(corpus, "b.uni.example")
    assert weights(corpus) == {"a.uni.example": 1, "uni.example": 1}


def test_exception_joins_stored_pages_and_its_removal_parts_them(corpus):
    cite(corpus, "shop.example/a?sort=1", "shop.example/a?sort=2", "shop.example/b")
    before = state(corpus)
    assert corpus.add_rule("shop.example", "drop-params", "sort").aliased == 2
    assert weights(corpus) == {"shop.example": 2}
    corpus.remove_rule("shop.example", "drop-params")
    assert state(corpus) == before


def test_page_named_after_an_exception_made_it_gets_its_own_address(corpus):
    corpus.add_rule("wiki.example", "ignore-case")
    cite(corpus, "wiki.example/Oak")
    cite(corpus, "wiki.example/oak")
    corpus.undo()
    assert {link.target for link in corpus.links()} == {
        "https://wiki.example/Oak", "https://wiki.example/oak",
    }  # fmt: skip


def test_entity_keeps_its_pages_when_an_exception_changes_their_keys(corpus):
    cite(corpus, "wiki.example/Oak/a", "wiki.example/OAK/b", "wiki.example/Elm")
    corpus.create("wiki.example/Oak", name="Oak")
    corpus.add_rule("wiki.example", "ignore-case")
    assert weights(corpus) == {"Oak": 2, "wiki.example": 1}


def test_entity_made_under_an_exception_keeps_its_pages_when_that_goes(corpus):
    corpus.add_rule("host.example", "branch-param", "id")
    cite(corpus, "host.example/blog?id=1&p=2", "host.example/blog?id=2")
    corpus.create("host.example/blog?id=1", name="One")
    corpus.remove_rule("host.example")
    assert weights(corpus) == {"One": 1, "host.example": 1}


def test_shipped_rule_can_be_overridden_switched_off_and_brought_back(corpus):
    def entity():
        return corpus.lookup("github.com/oak/acorn").proposal.name

    shipped = corpus.rules()
    corpus.add_rule("github.com", "path-2")
    assert entity() == "github.com/oak/acorn"
    corpus.remove_rule("github.com")
    assert entity() == "github.com/oak"
    corpus.remove_rule("github.com", "path-1")
    assert entity() == "github.com"
    corpus.add_rule("github.com", "path-1")
    assert corpus.rules() == shipped


def test_rule_on_another_name_of_a_site_is_a_rule_on_that_site(corpus):
    corpus.add_rule("x.com", "domain")
    assert corpus.lookup("twitter.com/oak").proposal.name == "twitter.com"
    corpus.remove_rule("x.com", "domain")
    assert corpus.lookup("twitter.com/oak").proposal.name == "twitter.com/oak"


def test_same_rule_twice_is_one_step(corpus):
    assert [corpus.add_rule("oak.example", "page").changed for _ in range(2)] == [True, False]


def test_refused_change_names_the_way_out_and_changes_nothing(corpus):
    cite(corpus, "a.example/x")
    corpus.add_rule("b.example", "alias", "a.example")
    before = state(corpus)
    for call, arguments, message in [
        (corpus.add_rule, ("a.example", "alias", "b.example"), "without end"),
        (corpus.add_rule, ("a.example", "rewrite", "/x", "/xx"), "without end"),
        (corpus.add_rule, ("a.example", "regex", "("), "regular expression"),
        (corpus.remove_rule, ("a.example",), "vortex rule list"),
        (corpus.remove_rule, ("b.example", "page"), "It has: alias"),
        (corpus.remove_rule, ("*",), "set `none`"),
    ]:
        with pytest.raises(Refused, match=message):
            call(*arguments)
    assert state(corpus) == before


def test_undoing_a_seed_leaves_an_entity_for_pages_met_since_under_other_names(corpus):
    corpus.add("twitter.com/oak")
    cite(corpus, "x.com/Oak/status/1")
    corpus.undo()
    assert weights(corpus) == {"twitter.com/oak": 1}


def test_undone_alias_leaves_no_entity_on_its_target(corpus):
    corpus.add_rule("old.example", "alias", "new.example")
    cite(corpus, "old.example/a")
    corpus.undo()
    assert state(corpus)["entities"] == ["hub.example", "old.example"]


def test_target_that_a_later_exception_bypasses_leaves_no_page(corpus):
    cite(corpus, "go.example/a?u=http://oak.example/a")
    corpus.add_rule("go.example", "rewrite", "/a", "/b")
    corpus.add_rule("go.example", "redirector", "u")
    assert {page.url for page in corpus.pages()} == {"https://hub.example/", "http://oak.example/a"}


def test_rules_do_not_outlive_their_corpus(engine, corpus):
    corpus.add_rule("*", "none")
    assert corpus.lookup("oak.example").proposal is None
    corpus._core.deleteCorpus(corpus.name)
    assert corpus.lookup("oak.example").proposal.name == "oak.example"


RULES = [
    ("a.example", "path-1"), ("*", "subdomain"), ("b.example/x", "page"), ("b.example", "none"),
    ("m.a.example", "alias", "a.example"), ("a.example/x", "alias", "c.example"),
    ("a.example", "ignore-case"), ("a.example", "branch-param", "i"), ("*", "drop-params", "j"),
    ("b.example", "only-param", "i"), ("b.example", "redirector", "u"),
    ("b.example/y", "redirector"), ("b.example", "rewrite", "/X", "/y"),
]  # fmt: skip


def random_links(chance):
    def url():
        host = chance.choice(["a.example", "m.a.example", "b.example", "x.com"])
        path = "/".join(chance.choices("xXy", k=chance.randrange(3)))
        query = chance.sample(["i=1", "j=2", "u=http://d.example/X"], chance.randrange(3))
        return f"http://{host}/{path}?{'&'.join(query)}"

    return [(url(), url()) for _ in range(12)]


@pytest.mark.parametrize("seed", range(4))
def test_undone_rules_leave_what_the_links_alone_would_give(engine, corpus, seed):
    chance, control = random.Random(seed), engine.corpus(f"{corpus.name}-control")
    rules = chance.sample(RULES, 4)
    for rule in [None, *rules]:
        if rule:
            corpus.add_rule(*rule)
        links = random_links(chance)
        import_links(corpus, *links)
        import_links(control, *links)
    for _ in corpus.history():
        corpus.undo()
    assert state(corpus) == state(control)


@pytest.mark.parametrize("seed", range(4))
def test_exceptions_give_the_same_pages_before_and_after_the_links(engine, corpus, seed):
    chance, control = random.Random(seed), engine.corpus(f"{corpus.name}-control")
    links = random_links(chance) + random_links(chance)
    import_links(corpus, *links)
    for rule in chance.sample(RULES[4:], 4):
        corpus.add_rule(*rule)
        control.add_rule(*rule)
    import_links(control, *links)
    assert state(corpus)["pages"].keys() == state(control)["pages"].keys()
    assert corpus.status().links == control.status().links


def test_links_that_come_in_while_a_rule_changes_all_obey_it(corpus):
    with ThreadPoolExecutor(3) as pool:
        urls = [[f"shop.example/{n}?sort={batch}" for n in range(50)] for batch in range(30)]
        imports = [pool.submit(cite, corpus, *batch) for batch in urls]
        imports[3].result()
        corpus.add_rule("shop.example", "drop-params", "sort")
    assert [one.exception() for one in imports] == [None] * 30
    assert weights(corpus) == {"shop.example": 50}
