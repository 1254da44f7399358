def names(engine):
    return {info.name for info in engine.corpora()}


def test_a_new_corpus_opens_on_its_overview_and_joins_the_list(blank):
    opened = blank.post("/create/", name=" Été 2030 ").headers["HX-Redirect"]
    assert blank.get(opened).texts("//h1") == ["Été 2030"]
    assert "Été 2030" in blank.get("/").texts("//td/a")
    assert "Été 2030" in blank.refused("/create/", name="Été 2030")


def test_a_stale_tab_does_not_bring_a_deleted_corpus_back(blank, engine):
    assert "type its name" in blank.refused("settings/delete/", name="another")
    assert blank.corpus in names(engine)
    blank.post("settings/delete/", name=blank.corpus)
    blank.post("tags/category/", name="side", expect=404)
    assert blank.corpus not in names(engine)


def test_a_corpus_is_copied_and_renamed_with_its_entities(blank, corpus, engine):
    corpus.add("a.example")
    blank.post("settings/copy/", name="twin")
    blank.post("settings/rename/", name="renamed")
    assert corpus.name not in names(engine)
    assert [engine.corpus(name).status().entities for name in ("twin", "renamed")] == [1, 1]


def test_a_downloaded_backup_restores_but_never_over_a_corpus(site, demo, engine):
    backup = ("saved.vortex", site.post("settings/backup/").body)
    site.post("/restore/", name="restored", file=backup)
    assert engine.corpus("restored").status().links == demo.status().links > 0
    assert "restored" in site.refused("/restore/", name="restored", file=backup)
    site.refused("/restore/", name="junk", file=("junk.vortex", b"not a corpus"))
    assert "junk" not in names(engine)


def test_the_check_reports_a_sound_corpus(site):
    assert site.post("settings/check/").texts("//h2") == ["All is well"]
