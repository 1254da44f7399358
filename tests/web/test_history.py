import json


def undo_button(reply):
    (values,) = reply.texts("//main//button[contains(@hx-post, 'undo')]/@hx-vals")
    return json.loads(values)


def test_steps_are_undone_from_the_latest_back(blank, corpus):
    corpus.add("a.example")
    corpus.edit("a.example", status="OUT")
    blank.post("history/undo/", undo_button(blank.get("history/")))
    assert corpus.entity("a.example").status == "IN"
    blank.post("history/undo/", undo_button(blank.get("history/")))
    assert corpus.status().entities == 0
    assert blank.get("history/").column(4) == ["Undone", "Undone"]
    assert blank.refused("history/undo/") == "There is nothing to undo."


def test_an_old_button_never_undoes_a_step_that_came_since(blank, corpus):
    corpus.add("a.example")
    old = undo_button(blank.get("history/"))
    corpus.add("b.example")
    blank.post("history/undo/", old, expect=409)
    assert corpus.status().entities == 2


def test_undoing_an_entitys_creation_leaves_its_screen(blank, corpus):
    made = corpus.create("a.example")
    reply = blank.post("history/undo/", step=made.step, entity=made.entities[0])
    assert reply.headers["HX-Redirect"] == f"/c/{corpus.name}/entities/"
