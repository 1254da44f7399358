"""What holds for every route."""

import random

from tests.web.routes import corpus_paths

MARKUP = '<img src=x class="injected">"\'><i class="injected">'


def pages(visitor, entity, **query):
    for path in ["/", *corpus_paths(entity)]:
        reply = visitor.get(path, expect=None, **query)
        assert reply.status in (200, 404, 405, 422), f"{path}: {reply.text[-500:]}"
        if reply.headers.get_content_type() == "text/html" and reply.body:
            yield path, reply


def test_an_empty_corpus_breaks_no_screen(blank):
    assert sum(reply.status == 200 for _, reply in pages(blank, 0)) > 20


def test_no_get_changes_anything(site, demo):
    before = demo.status(), list(demo.history())
    wishes = {"id": 1, "status": "OUT", "set_status": "OUT", "name": "x", "confirmed": 1}
    wishes |= {"step": before[1][0].id, "url": "http://new.example/", "what": "recrawl"}
    assert len(list(pages(site, 1, **wishes))) > 12
    assert (demo.status(), list(demo.history())) == before


def test_every_page_has_a_strict_policy_local_assets_and_labelled_controls(site):
    unlabelled = (
        "//*[self::input[not(@type='hidden')] or self::select or self::textarea]"
        "[not(@aria-label or ancestor::label or @id = //label/@for)]"
        "| //*[self::button or self::a][not(normalize-space() or @title or @aria-label)]"
        "[not(ancestor::template)]"
    )
    for path, reply in pages(site, 1):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert reply.texts("//@style | //style | //script[not(@src or @type)]") == [], path
        assert all(url.startswith("/static/") for url in reply.texts("//@src | //link/@href"))
        assert reply.tree.xpath(unlabelled) == [], path


def test_text_from_users_and_from_the_web_never_becomes_markup(blank, corpus, web):
    web.page("http://a.example/", [("http://b.example/", MARKUP)], title=MARKUP, text=MARKUP)
    corpus.crawl("http://a.example/", proxy=web.proxy, delay=0)
    corpus.edit([1, 2], name=MARKUP, notes=MARKUP, tags={MARKUP: MARKUP, "items": MARKUP})
    showing = 0
    for entity, query in ((2, {}), (1, {"url": "http://a.example/", "q": "injected"})):
        for path, reply in pages(blank, entity, **query):
            assert reply.tree.xpath("//*[@class='injected']") == [], path
            showing += MARKUP in reply.tree.text_content()
    assert showing > 20
    for path, reply in pages(blank, 1, text=MARKUP, q=MARKUP, url=MARKUP, tag=MARKUP):
        assert reply.tree.xpath("//*[@class='injected']") == [], path


def test_odd_values_in_any_form_get_an_answer_and_never_a_fault(site, demo):
    names = "id into name value category kind url urls prefix prefixes remove status set_status"
    names += " tagging action argument step source target text q all what order depth confirmed"
    names += " cursor key sort tag around rows iteration start level user role at:a.example"
    values = ["", " ", "0", "1", "-1", "9" * 30, "é\0\n", "=", "IN", "a.example", "x" * 5000, "%s"]
    pick = random.Random(7)
    # These would take the corpus, or its proxy to the demo web, from under the others.
    spared = ("settings/save/", "settings/rename/", "settings/copy/", "history/undo")
    for path in (path for path in corpus_paths(1) if not path.startswith(spared)):
        fields = {name: pick.choice(values) for name in pick.sample(names.split(), 12)}
        reply = site.post(path, fields, expect=None)
        if reply.status == 405:
            reply = site.get(path, expect=None, **fields)
        assert reply.status < 500, (path, {name: value[:40] for name, value in fields.items()})


def test_another_host_name_is_refused(blank):
    assert blank.send("GET", "/", headers={"Host": "rebound.example"}).status == 400
    assert blank.send("GET", "/", headers={"Host": f"localhost:{blank.port}"}).status == 200


def test_a_post_from_another_site_is_refused(blank, corpus):
    blank.get("")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    stolen = {"X-CSRFToken": blank.cookies["vortex_csrf"], "Origin": "http://elsewhere.example"}
    for headers in (form, form | stolen):
        blank.send("POST", "tags/category/", "name=side", headers, expect=403)
    assert corpus.categories() == []
