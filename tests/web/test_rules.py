def test_a_rule_is_previewed_added_tried_and_removed(blank, corpus):
    preview = blank.post("rules/add/", prefix="host.example", kind="path-N", argument="2")
    assert all(rule.shipped for rule in corpus.rules())
    blank.confirm(preview)
    tried = blank.get("rules/", url="https://www.host.example/u/ann/post?utm_source=x")
    assert tried.texts("//*[@id='own']//code") == ["path-2"]
    read, _owner, made = tried.texts("//*[@id='tried']//dd")[:3]
    assert read == "host.example/u/ann/post" and made.startswith("host.example/u/ann ")
    blank.confirm(blank.post("rules/remove/", prefix="host.example", kind="path-2"))
    assert all(rule.shipped for rule in corpus.rules())


def test_an_invalid_url_gets_its_reason_in_the_box(blank, corpus):
    shown = blank.get("rules/", url="ftp://a.example").texts("//*[@id='tried']")
    assert shown == [corpus.lookup("ftp://a.example").error]


def test_a_rule_that_lacks_its_argument_is_refused(blank):
    assert "alias" in blank.refused("rules/add/", prefix="a.example", kind="alias")
    assert "whole number" in blank.refused("rules/add/", prefix="*", kind="path-N", argument="x")
