def test_an_entity_export_is_previewed_and_then_imported_whole(site, demo, blank, corpus):
    file = ("entities.csv", site.get("export/download/", what="entities", status="IN").body)
    assert blank.post("add/entities/preview/", file=file).texts("//dd") == ["12", "0", "0", "0"]
    assert corpus.status().entities == 0
    blank.post("add/entities/save/", file=file)
    assert [(one.name, one.tags) for one in corpus.entities()] == [
        (one.name, one.tags) for one in demo.entities(status="IN")
    ]


def test_a_table_of_links_goes_in_and_a_bad_row_is_named_by_its_line(blank, corpus):
    rows = b"source,target\nhttp://a.example/,http://b.example/\nhttp://a.example/,http://[x\n"
    preview = blank.post("add/links/preview/", file=("links.csv", rows))
    assert preview.texts("//tbody//td[1]") == ["Line 3"]
    assert corpus.status().links == 0
    blank.post("add/links/save/", file=("links.csv", rows))
    assert corpus.status().links == 1


def test_an_unreadable_file_is_named_with_the_cause(blank):
    (message,) = blank.post("add/entities/preview/", file=("a.pdf", b"%PDF-1.7")).texts(
        "//*[@role]"
    )
    assert "a.pdf is a PDF" in message
