"""The shipped rules of each version, read with no process."""

import hashlib
import json
from dataclasses import replace
from importlib.resources import files

import pytest

from tests.core.test_rulebook import book, entity, page
from vortex_core.rulebook import Rulebook
from vortex_core.rules import read_rule
from vortex_core.shipped_rules import shipped_rules
from vortex_core.table import TableBuilder
from vortex_core.url import Url
from vortex_crawler.reading.links import Links
from vortex_idl.domain.rule_versions import NEWEST, with_pin
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.errors import Refused

FIRST, LATEST = Rulebook(with_pin([], 1)), Rulebook()


def rows(text):
    """Words, of which an indented line carries on those above."""
    return [line.split() for line in text.strip().replace("\n ", " ").splitlines()]


def test_version_1_is_frozen():
    text = files("vortex_core.shipped_rules").joinpath("version1.toml").read_text("utf-8")
    assert hashlib.sha256(text.encode()).hexdigest() == (
        "8d11bc9e79321ae408c907d38cf642be9ae49308dd12042bb49b2cfb2ba6cbf1"
    )
    for address, expected in rows("""
oak.medium.com/a oak.medium.com
oak.blogspot.gr blogspot.gr
twitter.com/#!/oak twitter.com
x.com/Oak/status/1 twitter.com/oak
facebook.com/r.php facebook.com/r.php
web.archive.org/web/2014/https://ngo.example/ archive.org
"""):
        assert entity(FIRST, address) == expected
    assert page(FIRST, "a.example/?replytocom=1&amp;utm_id=2") == (
        "a.example/?amp;utm_id=2&replytocom=1"
    )


@pytest.mark.parametrize("version", range(1, NEWEST + 1))
def test_each_shipped_rule_is_as_a_user_could_have_typed_it(version):
    for rule in shipped_rules(version):
        assert replace(read_rule(rule.prefix, rule.kind, rule.arguments), shipped=True) == rule


def test_a_rule_that_was_switched_off_has_its_slot_in_every_later_version():
    slots = [{(r.key, r.slot) for r in shipped_rules(v)} for v in range(1, NEWEST + 1)]
    assert slots[-2] - slots[-1] == set()


def test_a_version_from_a_later_vortex_is_refused():
    with pytest.raises(Refused, match=f"version {NEWEST + 1} of the shipped rules.*Upgrade"):
        Rulebook(with_pin([], NEWEST + 1))


def test_the_shared_cases_hold(shared):
    cases = json.loads((shared / "cases" / "platforms.json").read_text("utf-8"))
    for kind, read, alike in (
        ("one_entity", entity, True),
        ("separate_entities", entity, False),
        ("same_key", page, True),
        ("different_keys", page, False),
    ):
        for group in cases[kind]:
            assert len({read(LATEST, url) for url in group}) == (1 if alike else len(group)), group
    for url in cases["no_account"]:
        assert entity(LATEST, url) == Url.parse(url).host


# An entity, and addresses that call for it.
ENTITIES = """
twitter.com/oak x.com/#!/Oak/status/1 mobile.twitter.com/#!oak nitter.net/Oak twitter.com/#!/@oak
 l.facebook.com/l.php?u=https%3A%2F%2Ftwitter.com%2F%23%21%2Foak
twitter.com/i/user/12 twitter.com/intent/user?user_id=12
twitter.com/ap twitter.com/AP/status/1
twitter.com twitter.com/fr/tos ads.twitter.com/oak twitter.com/robots.txt twitter.com/#!/search
 twitter.com/#!/ twitter.com/#oak
facebook.com/oak.lab de.facebook.com/Oak.Lab facebook.com/home.php#!/oak.lab
 facebook.com/plugins/page.php?href=https://facebook.com/oak.lab
facebook.com/profile.php?id=100012 facebook.com/100012 facebook.com/100012/posts/7
 facebook.com/pages/Oak/100012?ref=a facebook.com/p/Oak-Lab-100012/ facebook.com/Oak-100012/photos
 facebook.com/pages/category/Park/Oak-100012/ facebook.com/permalink.php?id=100012&story_fbid=7
facebook.com/groups/100012 facebook.com/groups/100012/posts/100013 facebook.com/group.php?gid=100012
facebook.com/oak-2024 facebook.com/Oak-2024
facebook.com facebook.com/groups facebook.com/profile.php facebook.com/any.php lm.facebook.com/a
 facebook.com/events/100012 facebook.com/v18.0/plugins/like.php?href=https://a.example
 facebook.com/permalink.php?story_fbid=7
instagram.com/oak instagram.com/oak/p/AbC instagram.com/@oak
instagram.com instagram.com/stories/highlights/1 instagram.com/stories
threads.net/@oak threads.com/@Oak/post/AbC
linkedin.com/in/oak uk.linkedin.com/in/Oak/fr linkedin.com/mwlite/in/oak
linkedin.com linkedin.com/company linkedin.com/pulse/a linkedin.com/pub/dir/Oak/Lab/a/b
bsky.app/profile/oak.bsky.social oak.bsky.social bsky.app/profile/@Oak.bsky.social/post/1
mas.to/@oak mas.to/users/Oak mas.to/web/@oak/1 mas.to/@oak.rss mastodon.social/@oak@mas.to/1
mas.to/@oak@own.example mas.to/@oak@own.example/1
mas.to mas.to/tags/oak mas.to/about
reddit.com/user/oak reddit.com/r/u_oak amp.reddit.com/u/Oak reddit.com/user/oak.rss
reddit.com reddit.com/r/all reddit.com/r/oak+elm
t.me/oaks telegram.dog/Oaks/1 oaks.t.me t.me/boost/oaks t.me/@oaks
t.me t.me/c t.me/proxy?server=a t.me/addlist/AbC
vk.com/club12 vk.com/public12 m.vk.com/wall-12_3 vk.com/album-12_3?rev=1
vk.com/id12 vk.com/wall12_3
vk.com/oak vk.com/@oak-acorns
vk.com/public12oak vk.com/public12oak
weibo.com/12 weibo.com/u/12 m.weibo.cn/profile/12 weibo.com/12/AbC weibo.com/p/10050512/home
pinterest.com/oak pinterest.it/Oak/trees
tiktok.com/@oak tiktok.com/embed/@oak
youtube.com/user/oak youtube.com/subscription_center?add_user=Oak
youtube.com/channel/UCaB music.youtube.com/channel/UCaB
youtube.com youtube.com/channel youtube.com/c kids.youtube.com/oak
vimeo.com/oak vimeo.com/Oak/acorns
vimeo.com vimeo.com/12/abc vimeo.com/showcase/1
twitch.tv/oak twitch.tv/popout/oak/chat player.twitch.tv/?channel=oak&parent=a
soundcloud.com/oak w.soundcloud.com/player/?url=https://soundcloud.com/oak/a
flickr.com/photos/oak flickr.com/people/Oak
github.com/oak github.com/users/oak/projects raw.githubusercontent.com/Oak/a/main/b.md
gitlab.com/oak gitlab.com/groups/oak/-/issues gitlab.com/users/oak/projects
gitlab.com gitlab.com/users/sign_in
patreon.com/oak patreon.com/c/Oak/posts patreon.com/join/oak
patreon.com/user?u=12 patreon.com/bePatron?u=12 patreon.com/user?u=12&fan_landing=true
linktr.ee/oak linktr.ee/Oak
linktr.ee linktr.ee/s/about
medium.com/@oak oak.medium.com medium.com/feed/@Oak
medium.com help.medium.com/a miro.medium.com/a.png medium.com/topics
oak.tumblr.com tumblr.com/oak tumblr.com/blog/view/oak/1 tumblr.com/oak/tagged/a
tumblr.com tumblr.com/tagged/oak tumblr.com/dashboard 64.media.tumblr.com/a
substack.com substack.com/home open.substack.com
blog.naver.com/oak blog.naver.com/PostView.naver?blogId=oak&logNo=1 oak.blog.me/1
oak.jimdofree.com oak.jimdo.com/a
oak.livejournal.com community.livejournal.com/oak/1.html
oak.blog.lemonde.fr oak.blog.lemonde.fr/2012
oak.blog.fc2.com oak.blog.fc2.com/a.html
sites.google.com/uni.example/oak sites.google.com/uni.example/oak/team
"""
# A page, and addresses that lead to it.
PAGES = """
my-ngo.example/a?b=1&c=2 web.archive.org/web/2014id_/http:/www.my-ngo.example:80/a/?c=2&b=1
 web.archive.org/web/2014/my-ngo.example/a?b=1&c=2&utm_source=x
 archive.ph/2020.01.02-030405/https://my-ngo.example/a?b=1&c=2
 archive.is/o/AbCdE/https://my-ngo.example/a?b=1&c=2
 wayback.archive-it.org/12/20140126200624/https://my-ngo.example/a?b=1&c=2
 my--ngo-example.translate.goog/a?b=1&c=2&_x_tr_sl=fr
 ngo-example.translate.goog/a?b=1&c=2&_x_tr_hp=my--
 google.co.uk/amp/s/my-ngo.example/a?b=1&c=2
 my--ngo-example.cdn.ampproject.org/v/s/my-ngo.example/a?b=1&c=2&amp_js_v=0.1
 webcache.googleusercontent.com/search?q=cache:AbCdEfGhIjKl:https://my-ngo.example/a%3Fb%3D1%26c%3D2+oak
 bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly9teS1uZ28uZXhhbXBsZS9hP2I9MSZjPTI&ntb=1
 r.search.yahoo.com/_ylt=A/RV=2/RU=https%3a%2f%2fmy-ngo.example%2fa%3fb%3d1%26c%3d2/RK=2/RS=a-
 eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fmy-ngo.example%2Fa%3Fb%3D1%26c%3D2&data=1
 urldefense.proofpoint.com/v2/url?u=https-3A__my-2Dngo.example_a-3Fb-3D1-26c-3D2&d=Dw
 urldefense.com/v3/__https://my-ngo.example/a?c=2&b=1&utm_source=x*top__;Iw!!AbC$
 href.li/?https://my-ngo.example/a?b=1&c=2
 my-ngo.example/a?b=1&c=2&share=facebook&nb=1&amp;amp;fbclid=1
ngo.example/caf%C3%A9 urldefense.com/v3/__https://ngo.example/caf**A__;w6k!!AbC$
youtube.com/watch?v=AbCdEfGhIjK youtube.com/shorts/AbCdEfGhIjK youtube.com/embed/AbCdEfGhIjK?rel=0
commons.wikimedia.org/wiki/Oak commons.m.wikimedia.org/wiki/Oak
oak.tumblr.com/post/1/acorns tumblr.com/oak/1/acorns
a.example/forums/topic/1 a.example/forums/topic/1?s=0123456789abcdef0123456789abcdef
"""


def test_each_form_of_an_account_calls_for_one_entity():
    found = {
        text: (entity(LATEST, text), name) for name, *texts in rows(ENTITIES) for text in texts
    }
    assert {text: pair for text, pair in found.items() if pair[0] != pair[1]} == {}


def test_wrappers_caches_and_mirrors_lead_to_the_page_that_they_hold():
    found = {text: (page(LATEST, text), name) for name, *texts in rows(PAGES) for text in texts}
    assert {text: pair for text, pair in found.items() if pair[0] != pair[1]} == {}


def test_what_only_looks_like_noise_or_a_wrapper_keeps_its_key():
    for text in """
        a.example/?share=12 a.example/files?share=AbC a.example/?share=twitter2 a.example/?nb=1
        a.example/?s=0123456789abcdef0123456789abcdef a.example/showthread.php?s=oak
        a.example/?a=1&amp;page=2 a.example/?replytocom=all archive.ph/AbCdE
        web.archive.org/web/2014*/ngo.example bing.com/ck/a?u=a1L2ltYWdlcw bing.com/ck/a?u=a1_
        urldefense.com/v3/__https://ngo.example/a*__; youtube.com/embed/videoseries?list=1
        google.com/amp/s translate.goog/a
    """.split():  # noqa: SIM905
        assert LATEST.read(Url.typed(text)).url.key == Url.typed(text).key, text


def test_a_site_can_say_that_a_dropped_parameter_is_its_own():
    own = book("a.example keep-params share", "b.example drop-matching share= never")
    for text in ("a.example/?share=twitter", "b.example/?share=twitter"):
        assert page(own, text) == text


def test_a_post_is_not_fetched_through_its_share_button():
    url = Url.parse("http://www.a.example/post/?z=1&share=twitter&a=2")
    assert LATEST.read(url).url.href == "http://www.a.example/post/?z=1&a=2"


def test_rules_on_the_whole_web_leave_ordinary_sites_on_the_fast_path():
    assert not LATEST.may_change(Url.parse("https://a.example/b?shared=1"))
    assert LATEST.may_change(Url.parse("https://a.example/b?share=1"))


def test_a_crawled_hashbang_link_reaches_the_account_only_under_the_newer_rules():
    fetch = Fetch(task=1, outcome="ok")
    links = Links(fetch, "https://a.example/", "https://a.example/")
    for reference in ("#!/x", "https://a.example/#!/x", "//b.example/#!/x", "//twitter.com/#!/oak"):
        links.add(reference)
    for rules, account in ((FIRST, "twitter.com"), (LATEST, "twitter.com/oak")):
        builder = TableBuilder(rules)
        assert list(map(builder.add, fetch.links)) == [0, 1]
        table = builder.table()
        assert table.urls == ["https://b.example/", f"https://{account}{'/' * (rules is FIRST)}"]
        assert (table.proposal_columns.names, table.aliases) == (
            ["b.example", account],
            {},
        )
