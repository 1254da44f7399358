import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vortex_core.creation_rules import boundary
from vortex_core.rulebook import Rulebook
from vortex_core.rules import read_rule
from vortex_core.shipped_rules import shipped_rules
from vortex_core.table import TableBuilder
from vortex_core.url import Url
from vortex_idl.domain import keys
from vortex_idl.generated.errors import Refused

SHIPPED = Rulebook()


def book(*lines):
    return Rulebook(read_rule(p, kind, rest) for p, kind, *rest in map(shlex.split, lines))


def page(rules, text):
    return keys.bare_url(rules.read(Url.typed(text)).url.key)


def entity(rules, text):
    proposal = rules.propose(rules.read(Url.typed(text)).url)
    return proposal and proposal.name


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("* domain", "oak.co.uk"),
        ("* subdomain", "a.b.oak.co.uk"),
        ("* subdomain-1", "b.oak.co.uk"),
        ("* subdomain-5", "a.b.oak.co.uk"),
        ("* path-1", "a.b.oak.co.uk:81/x"),
        ("* path-9", "a.b.oak.co.uk:81/x/y/z"),
        ("oak.co.uk prefix+1", "b.oak.co.uk"),
        ("a.b.oak.co.uk:81/x prefix+0", "a.b.oak.co.uk:81/x"),
        ("a.b.oak.co.uk:81/x prefix+3", "a.b.oak.co.uk:81/x/y/z?i=1"),
        ("* page", "a.b.oak.co.uk:81/x/y/z?i=1&j=2"),
        ("* regex /x/[^/]+/", "a.b.oak.co.uk:81/x/y"),
        ("* regex '(/x)/y'", "a.b.oak.co.uk:81/x"),
        ("* regex i=", "a.b.oak.co.uk:81/x/y/z?i=1"),
        ("* regex oak", "a.b.oak.co.uk:81"),
        ("* regex elm", None),
        ("* none", None),
        ("* prefix+2", None),
    ],
)
def test_each_creation_rule_gives_its_prefix(rule, expected):
    assert entity(book(rule), "a.b.oak.co.uk:81/x/y/z?j=2&i=1") == expected


def test_creation_rule_on_the_longest_prefix_applies():
    rules = book("oak.example subdomain", "oak.example/u path-2", "oak.example/u/admin none")
    urls = ["a.oak.example/u/x", "oak.example/u/ann/1", "oak.example/us", "oak.example/u/admin"]
    assert [entity(rules, url) for url in urls] == [
        "a.oak.example", "oak.example/u/ann", "oak.example", None,
    ]  # fmt: skip


@pytest.mark.parametrize("kind", ["domain", "subdomain", "subdomain-1", "path-1", "page"])
def test_no_rule_makes_an_entity_on_a_public_suffix(kind):
    assert entity(book(f"* {kind}"), "https://github.io/") is None


def test_proposal_keeps_the_scheme_and_www_that_are_known_to_work():
    assert SHIPPED.propose(Url.parse("http://www.oak.example/a")).prefix.url == (
        "http://www.oak.example/"
    )


def test_only_the_page_rule_makes_a_page_prefix():
    url = Url.typed("oak.example/a")
    assert [book(f"* {kind}").propose(url).prefix.page for kind in ("page", "path-1")] == [1, 0]


def test_proposals_from_bug_reports(shared):
    cases = json.loads((shared / "cases/urls.json").read_text("utf-8"))["proposed_prefix"]
    assert {text: SHIPPED.propose(Url.parse(text)).prefix.key for text in cases} == cases


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("o.example keep-params id", "o.example/a?id=1&s=2", "o.example/a?id=1"),
        ("o.example keep-params", "o.example/a?id=1", "o.example/a"),
        ("o.example drop-params 'a, é'", "o.example/?a=1&ab=2&%C3%A9", "o.example/?ab=2"),
        ("o.example/n only-param id", "o.example/n/title?id=1&s=2", "o.example/n?id=1"),
        ("o.example/n only-param id", "o.example/n/title?s=2", "o.example/n/title?s=2"),
        ("o.example only-param id", "a.o.example/title?id=1", "a.o.example/?id=1"),
        ("o.example ignore-case", "o.example/É//B%2F%E9?Q=A", "o.example/%C3%A9//b%2F%E9?Q=A"),
        ("o.example/W ignore-case 1", "o.example/W/A/B", "o.example/W/a/B"),
        ("m.o.example alias o.example", "m.o.example/a?b", "o.example/a?b"),
        ("o.example/old alias n.example/new", "o.example/old/a", "n.example/new/a"),
        ("o.example/old alias n.example/new", "o.example/older", "o.example/older"),
        ("o.example alias o.example/en", "o.example/a", "o.example/en/a"),
        ("o.example alias n.example/o", "a.o.example/b", "a.o.example/b"),
        ("o.example/u redirector q", "o.example/u?q=https%3A%2F%2Fn.example%2F", "n.example"),
        ("o.example/u redirector q", "o.example/u?q=https://", "o.example/u?q=https://"),
        ("o.example/u redirector q", "o.example/u?q=a.html", "o.example/u?q=a.html"),
        ("o.example/u redirector q,to", "o.example/u?to=/caf%E9", "o.example/caf%E9"),
        (r"o.example rewrite '/amp/(\d+)' '/\1'", "o.example/amp/12", "o.example/12"),
        (r"o.example rewrite '/amp/(\d+)' '/$1'", "o.example/amp/12", "o.example/12"),
        ("o.example rewrite '.+' ''", "o.example/a", "o.example/a"),
    ],
)
def test_each_exception_gives_its_key(rule, text, expected):
    assert page(book(rule), text) == expected


def test_branch_parameter_is_a_level_that_an_entity_can_own():
    rules = book("o.example branch-param id", "o.example keep-params p", "o.example path-2")
    url = rules.read(Url.typed("o.example/blog.php?a=0&id=12&p=3")).url
    assert url.key == "h:example|h:o|p:blog.php|b:id=12|q:p=3|"
    assert keys.stem(url.key) == rules.propose(url).prefix.key == url.key.removesuffix("q:p=3|")


@pytest.mark.parametrize(
    ("rule", "href"),
    [
        ("o.example only-param id", "http://m.o.example/A/?z&id=1"),
        ("o.example ignore-case", "http://m.o.example/A/?z&id=1"),
        ("m.o.example alias www.o.example", "http://www.o.example/A/?z&id=1"),
        ("m.o.example/A alias https://n.example/b", "https://n.example/b/?id=1&z"),
        ("m.o.example rewrite A B", "http://m.o.example/B?id=1&z"),
    ],
)
def test_exception_keeps_an_address_that_can_be_fetched(rule, href):
    assert book(rule).read(Url.parse("http://m.o.example/A/?z&id=1")).url.href == href


def test_dropped_parameters_add_up_but_the_nearest_kept_ones_win():
    rules = book("* drop-params a", "o.example drop-params b")
    assert page(rules, "o.example/?a&b&c") == "o.example/?c"
    rules = book("o.example keep-params a", "o.example/x keep-params b")
    assert page(rules, "o.example/x?a&b") == "o.example/x?b"


def test_rule_follows_its_prefix_to_the_key_that_exceptions_give_it():
    rules = book("o.example/Users path-2", "o.example ignore-case")
    assert entity(rules, "o.example/USERS/Ann/1") == "o.example/users/ann"


def test_exceptions_that_never_settle_leave_the_url_as_it_is():
    for rules in (
        book("a.example alias b.example", "b.example alias a.example"),
        book("a.example rewrite /x /xy"),
        book(r"a.example rewrite '/(x+)' '/\1\1'"),
    ):
        reading = rules.read(Url.typed("a.example/x"))
        assert (reading.endless, reading.url.href) == (True, "https://a.example/x")


def test_regex_that_would_backtrack_for_ever_gets_an_answer():
    rules = book("* regex '/(a+)+$'", "* rewrite '(a|aa)+$' b")
    assert entity(rules, "o.example/" + "a" * 5000 + "!") is None


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("o.example folder", "Creation rules: domain"),
        ("o.example path-N", "a number for N"),
        ("o.example domain x", "takes no argument"),
        ("o.example drop-params ,", "PREFIX drop-params NAMES"),
        ("o.example rewrite a", "REGEX REPLACEMENT"),
        ("o.example regex '(a'", "missing \\)"),
        ("o.example regex '(?=a)'", "look-around"),
        ("o.example regex '(a{999}){999}'", "not a valid regular"),
        ("o.example regex " + "a" * 1001, "1,000 characters"),
        (r"o.example rewrite a '\1'", "group 1"),
        ("o.example ignore-case yes", "number of path segments"),
        ("o.example alias www.o.example", "same key"),
        ("o.example alias co.uk", "public suffix"),
        ("* alias o.example", "public suffix"),
        ("* redirector", "shortener"),
        ("'not a url' domain", "not a valid URL"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_rule_is_refused_with_the_way_out(rule, message):
    with pytest.raises(Refused, match=message):
        book(rule)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mobile.x.com/OakLab/status/1?s=20", "twitter.com/oaklab"),
        ("twitter.com/@OakLab", "twitter.com/oaklab"),
        ("twitter.com/intent/follow?screen_name=OakLab", "twitter.com/oaklab"),
        ("x.com/intent/tweet?url=https://oak.example", "twitter.com"),
        ("twitter.com/share", "twitter.com"),
        ("fr-fr.facebook.com/Oak.Lab/posts/1", "facebook.com/oak.lab"),
        ("m.facebook.com/groups/Oaks/1", "facebook.com/groups/oaks"),
        ("facebook.com/profile.php?sk=about&id=12", "facebook.com/profile.php?id=12"),
        ("facebook.com/sharer/sharer.php?u=https://oak.example", "facebook.com"),
        ("l.facebook.com/l.php?u=https%3A%2F%2Fyoutu.be%2FAb&h=1", "youtube.com"),
        ("instagram.com/OakLab/?hl=fr", "instagram.com/oaklab"),
        ("instagram.com/p/AbC", "instagram.com"),
        ("fr.linkedin.com/company/Oak-Lab/about", "linkedin.com/company/oak-lab"),
        ("linkedin.com/shareArticle?url=x", "linkedin.com"),
        ("old.reddit.com/u/Oak", "reddit.com/user/oak"),
        ("pinterest.fr/pin/create/button", "pinterest.com"),
        ("t.me/s/OakLab/12", "t.me/oaklab"),
        ("t.me/+AbC", "t.me/joinchat/AbC"),
        ("m.youtube.com/@OakLab/videos", "youtube.com/@oaklab"),
        ("youtube.com/channel/UCaB/videos", "youtube.com/channel/UCaB"),
        ("vimeo.com/12345", "vimeo.com"),
        ("tiktok.com/@Oak/video/1", "tiktok.com/@oak"),
        ("mastodon.social/share?text=x", "mastodon.social"),
        ("github.com/Oak/Acorn", "github.com/oak"),
        ("github.com/orgs/Oak/people", "github.com/oak"),
        ("github.com/login", "github.com"),
        ("www.oak.wordpress.com/2012", "oak.wordpress.com"),
        ("oak.files.wordpress.com/a.pdf", "oak.wordpress.com"),
        ("oak.blogspot.co.uk/?m=1", "oak.blogspot.com"),
        ("red.oak.free.fr/a", "red.oak.free.fr"),
        ("oak.substack.com/p/a", "oak.substack.com"),
        ("medium.com/@Oak/a", "medium.com/@oak"),
        ("oak.medium.com/a", "medium.com/@oak"),
        ("sites.google.com/view/oak/a", "sites.google.com/view/oak"),
        ("google.com/url?sa=t&url=https://oak.example/a", "oak.example"),
        ("bit.ly/AbC", None),
    ],
)
def test_shipped_rules_find_the_actor(text, expected):
    assert entity(SHIPPED, text) == expected


@pytest.mark.parametrize(
    "text", ["instagram.com/p/AbC", "github.com/oak/acorn/blob/main/README.md", "t.co/AbC"]
)
def test_shipped_rules_keep_letter_case_where_it_matters(text):
    assert page(SHIPPED, text) == text


def test_shipped_rules_each_have_a_slot_and_none_is_no_stem():
    rules = shipped_rules()
    assert len({(rule.key, rule.slot) for rule in rules}) == len(rules)
    assert "no-stem" not in {rule.kind for rule in rules}


def test_shortener_is_a_redirector_that_must_be_fetched():
    short, home, wrapper = (Url.typed(t).key for t in ("t.co/a", "t.co", "google.com/url?q=a"))
    assert home in SHIPPED.shorteners
    assert [SHIPPED.is_shortener(key) for key in (short, home, wrapper)] == [True, False, False]
    assert [SHIPPED.is_redirector(key) for key in (short, home, wrapper)] == [True, False, True]


def test_table_stores_the_plain_key_and_proposes_on_the_target():
    builder = TableBuilder(SHIPPED)
    hrefs = ["https://x.com/Oak", "http://oak.example/a", "https://www.oak.example/a/"]
    assert [builder.add(href) for href in hrefs] == [0, 2, 2]
    table = builder.table()
    assert table.keys[:2] == ["h:com|h:x|p:Oak|", "h:com|h:twitter|p:oak|"]
    assert (table.aliases, table.derived, table.proposed) == ({0: 1}, [1], [-1, 0, 1])
    assert builder.add("https://twitter.com/oak/") == 1
    assert (builder.table().derived, builder.table().urls[1]) == ([], "https://twitter.com/oak/")


RULES = [
    "a.example path-1", "a.example/X page", "m.a.example alias a.example", "* subdomain",
    "a.example/x alias b.example", "b.example alias a.example/y", "a.example ignore-case",
    "a.example/y branch-param i", "* drop-params j", "b.example/x only-param i",
    "a.example/y redirector", "b.example redirector u", "b.example rewrite X y",
]  # fmt: skip
hrefs = st.builds(
    "http://{}/{}?{}".format,
    st.sampled_from(["a.example", "m.a.example", "www.b.example"]),
    st.lists(st.sampled_from("xXy"), max_size=3).map("/".join),
    st.lists(st.sampled_from(["i=1", "j=2", "u=http://a.example/X"]), max_size=2).map("&".join),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(RULES), unique=True), st.lists(hrefs, min_size=1, max_size=12))
def test_table_agrees_with_each_url_read_alone_and_its_aliases_end_at_once(lines, hrefs):
    rules = book(*lines)
    builder = TableBuilder(rules)
    rows = [builder.add(href) for href in hrefs]
    table = builder.table()
    assert all(map(keys.is_key, table.keys))
    assert not set(table.aliases) & set(table.aliases.values())
    assert set(table.derived) == set(range(len(table.keys))) - set(rows)
    for href, row in zip(hrefs, rows, strict=True):
        target, end = rules.read(Url.parse(href)).url, table.aliases.get(row, row)
        assert (table.keys[row], table.keys[end]) == (Url.parse(href).key, target.key)
        number = table.proposed[end]
        rule = rules.creation_rule(target.key)
        expected = "" if rules.is_shortener(target.key) else boundary(rule, target)
        assert (table.proposal_columns.keys[number] if number >= 0 else "") == expected
