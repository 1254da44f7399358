"""A password in an address is never stored, so no export or screen can show it."""


def test_no_address_keeps_its_password(corpus, web):
    secret = "ann:hunter2@"
    links = [f"http://{secret}b.example/x", f"http://{secret}a.example/in", "/old", "/bad"]
    web.page("http://a.example/", links)
    web.page("http://a.example/in")
    web.redirect("a.example/old", f"http://{secret}c.example/new")
    web.redirect("a.example/bad", f"ftp://{secret}c.example/")
    corpus.crawl([f"http://{secret}a.example/"], proxy=web.proxy, delay=0, main_text=False)
    corpus.edit("b.example", home_page=f"http://{secret}b.example/x")

    shown = repr([list(corpus.pages()), list(corpus.entities()), list(corpus.history())])
    assert "hunter2" not in shown
    for kept in ("http://a.example/in", "to http://c.example/new", "ftp://c.example/"):
        assert kept in shown
    assert corpus.entity("b.example").home_page == "http://b.example/x"


def test_an_export_of_an_earlier_version_brings_no_password_back(corpus, tmp_path):
    path = tmp_path / "entities.json"
    corpus.add(["http://a.example/x"])
    corpus.export("entities", path)
    corpus.undo()
    path.write_text(path.read_text().replace("http://a.", "http://ann:hunter2@a."))
    corpus.import_entities(path)

    entity = corpus.entity("a.example")
    assert entity.start_pages == ["http://a.example/x"] and "hunter2" not in repr(entity)
