from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from vortex_client import Refused, Seed, WebEntityNotFound


def owner(corpus, url):
    entity = corpus.lookup(url).entity
    return entity and entity.name


def snapshot(corpus):
    entities = [
        (one.id, one.name, one.status, one.prefixes, one.start_pages, one.tags, one.pages)
        for one in corpus.entities()
    ]
    return entities, sorted(corpus.entity_graph(status="all").edges)


@pytest.fixture
def oak(corpus):
    """Oak's lab links twice to Elm, and its home page once."""
    corpus.add([Seed(url="oak.example", name="Oak"), Seed(url="elm.example", name="Elm")])
    corpus.add_links("oak.example", ["oak.example/lab/team", "elm.example"], anchor="Elm")
    corpus.add_links("oak.example/lab/team", ["elm.example", "elm.example/a"])
    return corpus


def weights(corpus):
    return {(one.source.name, one.target.name): one.weight for one in corpus.entity_links()}


def test_a_bad_seed_is_reported_while_the_others_are_added(corpus):
    report = corpus.add(["example.org/a", "not a url", "example.org/b"], tags="topic=air")
    assert [bool(result.error) for result in report.results] == [False, True, False]
    [entity] = corpus.entities()
    assert (entity.status, entity.tags, len(entity.start_pages)) == ("IN", {"topic": ["air"]}, 2)


def test_an_entity_is_named_by_id_url_or_object(oak):
    entity = oak.entity("http://www.oak.example/any/page")
    ref = oak.lookup("oak.example").entity
    for name in (entity.id, str(entity.id), numpy.int64(entity.id), entity, ref):
        assert oak.entity(name).name == "Oak"


def test_a_preview_tells_what_a_split_then_does(oak):
    before = snapshot(oak)
    preview = oak.split("oak.example/lab", name="Lab", preview=True)
    assert snapshot(oak) == before
    change = oak.split("oak.example/lab", name="Lab")
    assert (preview.pages, preview.links) == (change.pages, change.links) == (1, 3)
    assert weights(oak) == {("Oak", "Elm"): 1, ("Oak", "Lab"): 1, ("Lab", "Elm"): 2}
    assert [child.name for child in oak.family("oak.example").children] == ["Lab"]


def test_a_split_keeps_the_status_of_the_entity_that_it_leaves(oak):
    oak.edit("oak.example", status="undecided")
    assert oak.entity(oak.split("oak.example/lab").entities[0]).status == "UNDECIDED"


def test_a_moved_page_prefix_stays_a_page_prefix(oak):
    oak.create("oak.example/lab", page=True)
    oak.move_prefix("oak.example/lab", to="elm.example")
    assert owner(oak, "oak.example/lab?lang=fr") == "Elm"
    assert owner(oak, "oak.example/lab/team") == "Oak"


def test_undo_reverses_every_kind_of_edit_in_turn(oak):
    edits = [
        lambda: oak.add_prefix("elm.example", ["oak.example/lab", "elm.test"]),
        lambda: oak.remove_prefix("elm.example", "http://www.elm.test/"),
        lambda: oak.edit(oak.entities(), status="UNDECIDED", add_tags=["topic=air", "new"]),
        lambda: oak.edit_each({"oak.example": {"name": "O"}, "elm.example": {"notes": "a\nb"}}),
        lambda: oak.edit("oak.example", add_start_pages="oak.example/news"),
        lambda: oak.rename_tag("topic", "air", "sky"),
        lambda: oak.rename_category("topic", "theme"),
        lambda: oak.delete_category("theme"),
        lambda: oak.remove_links("oak.example", "elm.example"),
        lambda: oak.remove_entity_link("oak.example", "elm.example"),
        lambda: oak.merge("elm.example", into="oak.example"),
        lambda: oak.delete("oak.example"),
    ]
    states = []
    for edit in edits:
        states.append(snapshot(oak))
        edit()
        assert snapshot(oak) != states[-1]
    assert {step.author for step in oak.history()} == {"tester"}
    for state in reversed(states):
        oak.undo()
        now = snapshot(oak)
        # A page that an undone step brought in may stay known.
        assert [row[:-1] for row in now[0] if row[0]] == [row[:-1] for row in state[0] if row[0]]
        assert now[1] == state[1]


def test_a_rule_applies_to_stored_pages(oak):
    assert oak.add_rule("oak.example", "path-1", preview=True).created == 1
    assert owner(oak, "oak.example/lab/team") == "Oak"
    oak.add_rule("oak.example", "path-1")
    assert owner(oak, "oak.example/lab/team") != "Oak"
    assert [rule.kind for rule in oak.rules() if not rule.shipped] == ["path-1"]
    oak.remove_rule("oak.example")
    assert all(rule.shipped for rule in oak.rules())


def test_evidence_lists_the_page_links_behind_an_edge(oak):
    evidence = oak.evidence("oak.example", "elm.example")
    assert sorted(link.anchor for link in evidence) == ["", "", "Elm"]
    assert len(oak.links("oak.example")) == 2
    assert len(oak.links("oak.example", external=True)) == 1
    oak.remove_entity_link("oak.example", "elm.example")
    assert (weights(oak), len(oak.entity_links(removed=True))) == ({}, 1)
    oak.restore_entity_link("oak.example", "elm.example")
    assert weights(oak) == {("Oak", "Elm"): 3}


def test_filters_choose_entities(oak):
    oak.edit("oak.example", tags={"topic": ["air", "soil, water"]}, status="OUT")

    def names(**filters):
        return [entity.name for entity in oak.entities(order="name", **filters)]

    assert names() == names(status="all") == ["Elm", "Oak"]
    assert names(tag="topic=soil, water") == names(status="out") == names(text="OAK") == ["Oak"]
    assert names(untagged=True) == names(untagged="topic") == ["Elm"]
    assert names(entities=[]) == []


def test_pages_and_branches_walk_the_tree(oak):
    assert len(oak.pages("oak.example")) == 2
    assert [page.url for page in oak.pages(under="oak.example/lab")] == [
        "https://oak.example/lab/team"
    ]
    [lab] = oak.branches("oak.example")
    assert [branch.label for branch in oak.branches(lab)] == ["/team"]


@pytest.mark.parametrize(
    ("mistake", "error", "hint"),
    [
        (lambda c: c.create("elm.example"), Refused, "Elm"),
        (lambda c: c.create("co.uk"), Refused, "suffix"),
        (lambda c: c.merge("oak.example", into="oak.example/lab"), Refused, "itself"),
        (lambda c: c.edit(["oak.example", 999], status="OUT"), WebEntityNotFound, "999"),
        (lambda c: c.edit("ash.example", status="OUT"), WebEntityNotFound, "ash.example"),
        (lambda c: c.edit("Oak", status="OUT"), Refused, "its id or a URL"),
        (lambda c: c.edit("oak.example", status="maybe"), Refused, "UNDECIDED"),
        (lambda c: c.edit("oak.example", stauts="IN"), TypeError, "status"),
        (lambda c: c.entity(2**40), Refused, "too large"),
        (lambda c: c.remove_prefix("oak.example", "oak.example/lab"), Refused, "not a prefix"),
        (lambda c: c.add_rule("oak.example", "regex", "("), Refused, r"\("),
        (lambda c: c.crawl("ash.example", depth=-1), Refused, "depth"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(oak, mistake, error, hint):
    before = snapshot(oak), len(oak.history())
    with pytest.raises(error, match=hint):
        mistake(oak)
    assert (snapshot(oak), len(oak.history())) == before


def test_threads_that_share_a_corpus_get_their_own_answers(corpus):
    corpus.add("example.org")
    urls = [f"https://site{number}.example/" for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert [found.address.url for found in pool.map(corpus.lookup, urls)] == urls


def test_a_notebook_shows_names_as_text(corpus):
    corpus.create("oak.example", name="<script>alert(1)</script>")
    shown = corpus.entities()._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown
    assert "<td>1</td>" in corpus._repr_html_()


def test_a_listing_longer_than_one_slice_reads_like_a_list(corpus):
    corpus.add(f"site{number:04}.example" for number in range(1100))
    listing = corpus.entities(order="name")
    names = [entity.name for entity in listing]
    assert len(listing) == len(set(names)) == 1100 and names == sorted(names)
    assert [listing[index].name for index in (0, 1050, -1)] == [names[0], names[1050], names[-1]]
    assert [entity.name for entity in listing[998:1002]] == names[998:1002]
    with pytest.raises(IndexError):
        listing[1100]


def test_corpora_are_copied_renamed_and_deleted_apart(engine, oak):
    oak.configure(depth=3)
    copy = engine.copy_corpus(oak.name, f"{oak.name}-copy")
    copy.configure(depth=4)
    renamed = engine.rename_corpus(copy.name, f"{oak.name}-renamed")
    assert snapshot(renamed) == snapshot(oak)
    assert (oak.settings().depth, renamed.settings().depth) == (3, 4)
    engine.delete_corpus(renamed.name)
    assert {copy.name, renamed.name}.isdisjoint(info.name for info in engine.corpora())
