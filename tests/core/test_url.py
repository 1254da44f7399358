import json
import re

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vortex_core.suffixes import is_public_suffix, registrable
from vortex_core.url import MAX_LENGTH, InvalidUrl, Url, domain_of
from vortex_idl.domain import keys

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def key(text):
    return Url.typed(text).key


def test_key_lists_host_port_path_and_sorted_parameters():
    assert (
        key("https://www.Oak.example:8080/blog/a.html?b=2&a=1#top")
        == "h:example|h:oak|t:8080|p:blog|p:a.html|q:a=1|q:b=2|"
    )


@pytest.mark.parametrize(
    "spellings",
    [
        ("//oak.example", "http://www.oak.example.:80", "https://www.www.oak.example/?"),
        ("oak.example", "oak.example:80", "http://oak.example:443/", "https://me:pw@oak.example//"),
        ("oak.example/a", "oak.example/b/%2e%2E/a/", "oak.example\\a", "oak.example/%61#b"),
        ("oak.example/é è", "oak.example/%c3%a9%20%C3%A8"),
        ("oak.example/a|b^", "oak.example/a%7cb%5e"),
        ("oak.example/100%", "oak.example/100%25"),
        ("oak.example/?u=http://a/b?c=d", "oak.example/?u=http%3A%2F%2Fa%2Fb%3Fc%3Dd"),
        ("oak.example/?q=l'eau", "oak.example/?q=l%27eau&&"),
        ("oak.example/a", "oak.example/a?UTM_Source=x&gclid=1&PHPSESSID=2&utm%5Fterm"),
        ("oak.example/a", "oak.example/a?sid=0123456789abcdef0123456789abcdef"),
        ("oak.example/a/b", "oak.example/a;JSESSIONID=12.node/b"),
        ("oak.example/a.aspx", "oak.example/(S(lit3py55t21z5v55vlm25s55))/a.aspx"),
        ("http://127.0.0.1/", "http://0x7f.1/", "127.0.0.1"),
        ("http://[::1]:81/", "[0:0::1]:81"),
        ("forêt.example", "FORÊT。example", "xn--fort-ipa.example"),
        ("oak.example/a", " <https://oak.example/a>\u00a0", '\ufeff"oak.example/a"\n'),
    ],
)  # fmt: skip
def test_spellings_of_one_page_share_a_key(spellings):
    assert len({key(text) for text in spellings}) == 1


@pytest.mark.parametrize(
    "pages",
    [
        ("oak.example/a/b", "oak.example/a//b", "oak.example/a%2Fb", "oak.example/a%252Fb"),
        ("oak.example/?q=a+b", "oak.example/?q=a%2Bb", "oak.example/?q%3Da+b"),
        ("oak.example/a?b", "oak.example/a%3Fb", "oak.example/a/b"),
        ("oak.example", "oak.example?sid=12", "oak.example?session_id=7", "oak.example?utm=1"),
        ("gov.uk", "www.gov.uk"),
        ("www.example", "www2.example", "a.www.example"),
    ],
)
def test_different_pages_keep_different_keys(pages):
    assert len({key(text) for text in pages}) == len(pages)


@pytest.mark.parametrize(
    "href",
    [
        "http://www.oak.example/list/page:2/",
        "https://oak.example/s?q=th%E9",
        "https://oak.example/s?b=2&a=1&utm_source=x",
        "https://oak.example/%7ea/%c3%a9|;jsessionid=1",
    ],
)
def test_address_to_fetch_stays_as_the_site_wrote_it(href):
    assert Url.parse(href).href == Url.parse(href + "#" + "x" * 20_000).href == href


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" ", "empty"),
        ("Oak Lab", "not a web address"),
        ("ftp://oak.example", "not ftp:"),
        ("htp://oak.example", "not htp:"),
        ("me@oak.example", "e-mail"),
        ("3.14", "a number"),
        ("2024", "a number"),
        ("/index.html", "no host"),
        ("http://gazette./", "no dot"),
        ("http://oak..example", "cannot be a host"),
        ("https://oak.example,", "cannot be a host"),
        ("https://" + "a." * 130 + "example", "cannot be a host"),
        ("https://oak.example:99999", "port"),
        ("https://oak.example/ https://elm.example/", "several"),
        ("oak.example\nelm.example", "several"),
        ("https://oak.example/\ud800", "malformed"),
        ("https://oak.example/" + "a" * MAX_LENGTH, "longer"),
        ("https://oak.example/" + "é" * 2000, "longer"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_invalid_url_is_refused_with_its_reason(text, reason):
    with pytest.raises(InvalidUrl, match=reason):
        Url.typed(text)


def test_only_a_typed_url_may_lack_its_scheme():
    url = Url.typed("localhost:8000/a")
    assert (url.href, url.guessed) == ("https://localhost:8000/a", True)
    assert not Url.typed("http://localhost:8000/a").guessed
    with pytest.raises(InvalidUrl, match="http://"):
        Url.parse("oak.example/a")


def test_relative_url_is_read_against_its_base():
    assert Url.parse("../c?d", "http://oak.example/a/b/").href == "http://oak.example/a/c?d"


@pytest.mark.parametrize(
    ("text", "host", "domain"),
    [
        ("www.news.oak.co.uk:81", "news.oak.co.uk", "oak.co.uk"),
        ("www.gov.uk", "www.gov.uk", "www.gov.uk"),
        ("github.io", "github.io", "github.io"),
        ("192.0.2.7:81", "192.0.2.7", "192.0.2.7"),
        ("http://[::1]/", "[::1]", "[::1]"),
        ("localhost", "localhost", "localhost"),
    ],
)
def test_host_and_domain(text, host, domain):
    assert (Url.typed(text).host, domain_of(host)) == (host, domain)


def test_only_a_bare_suffix_is_a_public_suffix():
    assert all(map(is_public_suffix, ["", "h:org|", key("co.uk"), key("github.io")]))
    assert not any(is_public_suffix(key(t)) for t in ("gov.uk/visas", "localhost", "192.0.2.7"))


pieces = st.sampled_from(
    [*"aZ1/.?&=%|;+:@ é#\\'~[", "%2F", "%2e", "%41", "%25", "%E9", "%3D", "..", "utm_x=1"]
)
origins = st.sampled_from(
    ["http://a.example", "https://www.a.example:443", "http://a.example.:81", "http://1.2.3"]
)
addresses = st.builds(
    lambda o, rest: f"{o}/{''.join(rest)}", origins, st.lists(pieces, max_size=12)
)


@quick
@given(addresses)
def test_key_is_well_formed_and_survives_being_spelled_out(address):
    url = Url.parse(address)
    assert keys.is_key(url.key)
    assert Url.parse(keys.url(url.key)).key == url.key
    assert Url.parse(url.href) == url


@quick
@given(addresses)
def test_shortcut_for_plain_urls_agrees_with_the_parser(address):
    assert Url.parse(address) == Url.parse("HTTP" + address[4:])


@quick
@given(st.sampled_from(["", "http://", "https://a.example"]), st.text(max_size=20))
def test_any_text_is_a_url_or_is_refused_in_one_line(start, text):
    try:
        assert keys.is_key(key(start + text))
    except InvalidUrl as error:
        assert str(error).isprintable()


def test_cases_from_bug_reports(shared):
    cases = json.loads((shared / "cases/urls.json").read_text("utf-8"))
    for group in cases["same_key"]:
        assert len(set(map(key, group))) == 1, group
    for group in cases["different_keys"]:
        assert len(set(map(key, group))) == len(group), group
    for text in cases["refused"]:
        with pytest.raises(InvalidUrl):
            key(text)
    assert {text: keys.stem(key(text)) for text in cases["stem"]} == cases["stem"]


def test_web_platform_urls_parse_as_in_a_browser(shared):
    cases = json.loads((shared / "public/url/urltestdata.json").read_text("utf-8"))
    accepted = 0
    for case in [case for case in cases if isinstance(case, dict)]:
        on_the_web = case.get("protocol") in ("http:", "https:") and re.fullmatch(
            r"localhost|\[.*\]|[\w-]+(\.[\w-]+)+\.?", case["hostname"]
        )
        if on_the_web:
            href = re.sub(r"^(https?://)[^/]*@", r"\1", case["href"].partition("#")[0])
            assert Url.parse(case["input"], case["base"]).href == href
            accepted += 1
        else:
            with pytest.raises(InvalidUrl):
                Url.parse(case["input"], case["base"])
    assert accepted > 150


def test_public_suffix_list_cases(shared):
    lines = (shared / "public/suffixes/tests.txt").read_text("utf-8").splitlines()
    cases = [line.split() for line in lines if line and not line.startswith(("//", "null"))]
    assert len(cases) > 70
    for host, domain in cases:
        expected = None if domain == "null" else ada_url.URL(f"http://{domain}").hostname
        try:
            found = registrable(Url.typed(host).host)
        except InvalidUrl:
            found = None
        assert found == expected, host
