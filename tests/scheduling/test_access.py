import io
import json
import time

import pytest

from tests.erasure.traces import traces
from tests.support.web import Answer, html
from vortex_client import Refused
from vortex_client.formats.readers.cookies import read_cookies

SECRET = "zq7sesame"
FILE = f"""# Netscape HTTP Cookie File

#HttpOnly_.club.example\tTRUE\t/\tFALSE\t0\tsession\t{SECRET}
club.example\tFALSE\t/inner\tFALSE\t4102444800\tinner\t
club.example\tFALSE\t/\tTRUE\t0\tsafe\t1
club.example\tFALSE\t/\tFALSE\t1000\told\t1
.bank.example\tTRUE\t/\tFALSE\t0\tbank\tzq7savings
"""


@pytest.fixture
def club(corpus, web):
    def answer(request):
        if SECRET not in request.headers.get("cookie", ""):
            return Answer(403)
        links = ["/inner", "/away", "/logout", "http://sub.club.example/", "/guest/"]
        return html(links, request.path, headers={"Set-Cookie": f"session={SECRET}2"})

    for path in ("/", "/inner"):
        web.answer(f"club.example{path}", answer)
    web.redirect("club.example/away", "http://other.example/")
    for page in (
        "club.example/logout",
        "sub.club.example/",
        "club.example/guest/",
        "other.example/",
    ):
        web.page(page)
    corpus.configure(proxy=web.proxy, delay=0)
    corpus.add(["http://club.example/", "http://other.example/"])
    corpus.create("http://club.example/guest/", status="IN")


def sent(web, header):
    return {one.url.removeprefix("http://"): one.headers.get(header) for one in web.requests}


def test_cookies_go_to_their_own_hosts_and_paths_alone(corpus, web, club, vortex, tmp_path):
    (tmp_path / "cookies.txt").write_text(FILE)
    [given] = vortex.json("entity", "access", "club.example", "--cookies", "cookies.txt")
    corpus.crawl()

    cookies = sent(web, "cookie")
    assert given["cookies"] == 3
    assert corpus.entity("club.example").verdict.code == "complete"
    assert cookies["club.example/"] == cookies["sub.club.example/"] == f"session={SECRET}"
    assert cookies["club.example/inner"] == f"inner=; session={SECRET}"
    for page in ("club.example/logout", "club.example/guest/", "other.example/"):
        assert cookies[page] is None


def test_cookies_stay_out_of_all_that_is_passed_on(corpus, web, club, vortex, tmp_path):
    assert "## Access" not in vortex("export", "methods", "-o", "-").stdout
    vortex(
        "entity", "access", "club.example", "--cookies", "-", input=f"Cookie: session={SECRET}\n"
    )
    assert "## Access" not in vortex("export", "methods", "-o", "-").stdout
    corpus.crawl()

    assert sent(web, "cookie")["sub.club.example/"] is None
    report = vortex("export", "methods", "-o", "-").stdout
    assert "| club.example | Vortex's own | used |" in report
    (out := tmp_path / "out").mkdir()
    corpus.backup(out / "backup.vortex")
    (out / "said").write_text(report + vortex("history", "--json").stdout)
    assert not traces(out, [SECRET])
    assert not any(SECRET in log.read_text() for log in corpus.vortex.data.rglob("*.log"))
    copy = corpus.vortex.copy_corpus(corpus.name, f"{corpus.name}-copy")
    assert copy.access("club.example") == [] and copy.check() == []


def test_a_user_agent_is_for_one_entity_and_does_not_spread_in_a_merge(corpus, web, club):
    corpus.set_access("other.example", user_agent=" Reader/1 ")
    corpus.merge("other.example", into="club.example")
    corpus.crawl()

    agents = sent(web, "user-agent")
    assert agents["other.example/"] == agents["other.example/robots.txt"] == "Reader/1"
    assert agents["club.example/"].startswith("Vortex/")
    assert corpus.set_access("club.example", user_agent="") == []


def test_they_are_forgotten_with_their_prefix_and_no_undo_brings_them_back(corpus, club):
    def give(*entities):
        for entity in entities:
            corpus.set_access(entity, cookies="a=1", user_agent="Reader/1")

    give("club.example", "other.example")
    assert "forget its cookies" in corpus.delete("other.example", preview=True).summary
    assert "forget" not in corpus.merge("other.example", into="club.example").summary
    corpus.undo()
    assert corpus.access("other.example")

    assert "forget its cookies" in corpus.delete("other.example").summary
    corpus.undo()
    assert corpus.access("other.example") == []

    corpus.add_prefix("other.example", "second.example")
    give("other.example")
    corpus.remove_prefix("other.example", "second.example")
    corpus.add(["http://second.example/"])
    assert corpus.access("second.example") == []

    give("second.example")
    corpus.undo()
    corpus.add(["http://second.example/"])
    assert corpus.access("second.example") == []
    assert corpus.access("club.example") and corpus.access("other.example")


def test_an_erasure_takes_them_away(corpus, club):
    corpus.set_access("other.example", cookies="a=zq7erased")
    corpus.erase("other.example")
    files = corpus.vortex.data.rglob(f"{corpus.name}.*")
    assert not any(b"zq7erased" in path.read_bytes() for path in files if path.is_file())


def test_what_cannot_be_sent_is_refused_without_being_repeated(corpus, club):
    corpus.set_access("club.example", cookies="kept=1")
    for wrong in (
        {"user_agent": "A\r\nX-Evil: zq7"},
        {"cookies": "a=zq7\nb=2"},
        {"cookies": "a=zq7é"},
        {"cookies": "a=zq7…"},
        {"cookies": "zq7"},
        {"cookies": "a=zq7" + "x" * 16_000},
        {"cookies": json.dumps([{"name": "a", "value": "zq7=="}])},
        {"cookies": FILE + "zq7\n"},
        {"cookies": ".example\tTRUE\t/\tFALSE\t0\ta\tzq7"},
        {"cookies": "notclub.example\tTRUE\t/\tFALSE\t0\ta\tzq7"},
        {"cookies": f"club.example\tTRUE\t/\tFALSE\t{int(time.time()) - 5}\ta\tzq7"},
    ):
        with pytest.raises(Refused) as refusal:
            corpus.set_access("club.example", **wrong)
        assert "zq7" not in str(refusal.value)
    assert corpus.access("club.example")[0].cookies == 1
    assert (
        corpus.set_access("club.example", cookies=io.BytesIO(FILE.encode("utf-16")))[0].cookies == 3
    )


@pytest.mark.parametrize(
    "saved",
    [
        FILE.replace("\n", "\r\n"),
        FILE.replace("\t", "    "),
        FILE.replace("TRUE", "true"),
        FILE[28:],
    ],
)
def test_a_file_as_editors_save_it_gives_the_same_cookies(saved):
    assert read_cookies(saved, "") == read_cookies(FILE, "")


def test_a_header_of_an_https_site_never_travels_in_clear():
    pasted = "GET / HTTP/1.1\nHost: www.a.example\ncookie: a=1; b=x=y;\nAccept: */*"
    cookies = read_cookies(pasted, "https://www.a.example/")
    assert {(one.name, one.value, one.domain, one.secure) for one in cookies} == {
        (name, value, host, True)
        for name, value in (("a", "1"), ("b", "x=y"))
        for host in ("a.example", "www.a.example")
    }
