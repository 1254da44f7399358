import pytest


@pytest.fixture
def tree(blank, corpus):
    corpus.add(["http://uni.example/", "http://other.example/"])
    paths = ["labs/oak/a", "labs/oak/b", "labs/elm/a", "news"]
    corpus.add_links("http://uni.example/", [f"http://uni.example/{path}" for path in paths])
    return blank


def test_branches_show_their_page_counts(tree, corpus):
    path = f"entities/{corpus.entity('uni.example').id}/"
    root = tree.get(path + "tree/")
    assert root.texts("//summary") == ["uni.example 5"]
    children = tree.get(root.texts("//details/@hx-get")[0])
    assert children.texts("//*[@class='branch']") == ["/labs 3", "/news 1"]


def test_a_branch_is_split_off_only_after_its_preview(tree, corpus):
    corpus.edit("uni.example", status="UNDECIDED")
    preview = tree.post("branch/", url="http://uni.example/labs/oak", action="split", name="Oak")
    assert preview.texts("//tbody//td[position() > 1]") == ["Oak", "2"]
    assert corpus.status().entities == 2
    tree.confirm(preview)
    oak = corpus.entity("uni.example/labs/oak/a")
    assert (oak.name, oak.status, oak.pages) == ("Oak", "UNDECIDED", 2)


def test_a_branch_is_given_to_another_entity(tree, corpus):
    url = "http://uni.example/labs"
    tree.confirm(tree.post("branch/", url=url, action="give", into="other.example"))
    assert corpus.entity("other.example").pages == 4


def test_a_rule_on_a_branch_makes_an_entity_of_each_child(tree, corpus):
    rule = {"action": "rule", "kind": "prefix+N", "argument": "1"}
    tree.confirm(tree.post("branch/", rule, url="http://uni.example/labs"))
    assert [corpus.entity(f"uni.example/labs/{lab}").pages for lab in ("oak", "elm")] == [2, 1]
