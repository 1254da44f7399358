import json

LINKS = "source,target\nhttps://a.example/,https://b.example/\nhttps://a.example/,oops\n"


def test_files_go_in_and_out_with_refusals_on_stderr(vortex, corpus, tmp_path):
    done = vortex("import", "links", "-", input=LINKS)
    assert "Added 1 link" in done.stdout and "1 row refused" in done.stdout
    assert done.stderr.startswith("Line 3:")

    (tmp_path / "e.csv").write_text("NAME,PREFIXES,STATUS\nElm,http://b.example,OUT\n")
    assert "1 updated" in vortex("import", "entities", "e.csv", "--dry-run").stdout
    assert corpus.entity("b.example").status == "DISCOVERED"
    vortex("import", "entities", "e.csv")

    done = vortex("export", "entities", "-o", "-", "--format", "json")
    assert [entity["name"] for entity in json.loads(done.stdout)] == ["a.example"]
    assert "1 OUT entity" in done.stderr
    done = vortex("export", "url-graph", "-o", "g.csv", "--status", "all")
    assert done.stdout == "Wrote 2 nodes and 1 edge to g-nodes.csv and g-edges.csv.\n"


def test_an_import_of_which_nothing_goes_in_fails(vortex):
    done = vortex("import", "entities", "-", input="NAME,PREFIXES\nOak,http://oak\n", code=1)
    assert "every row was refused" in done.stderr


def test_restore_verifies_a_backup_and_never_overwrites_unasked(vortex, corpus, tmp_path):
    corpus.add("a.example")
    vortex("backup", "saved.vortex")
    corpus.add("b.example")
    whole = (tmp_path / "saved.vortex").read_bytes()
    (tmp_path / "cut.vortex").write_bytes(whole[: len(whole) // 2])
    assert "--replace" in vortex("restore", "saved.vortex", code=1).stderr
    assert "cut.vortex" in vortex("restore", "cut.vortex", "--replace", code=1).stderr
    assert corpus.status().entities == 2
    assert "1 entity" in vortex("restore", "saved.vortex", "--replace").stdout
    assert [entity.name for entity in corpus.entities()] == ["a.example"]
