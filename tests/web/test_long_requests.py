"""The bar of a request that takes long, and lists that are shown a part at a time."""

import sqlite3
from contextlib import closing

import pytest

from vortex_web.long_lists import AT_ONCE


@pytest.mark.parametrize("is_repeat", [False, True])
def test_a_slow_write_shows_a_bar_whose_button_cancels_it(page, expect, engine, corpus, is_repeat):
    corpus.add("oak.example")
    page.goto(f"/c/{corpus.name}/entities/1/")
    page.locator("#start-pages header button").click()
    page.locator("dialog textarea").fill("oak.example/lab")
    if is_repeat:
        page.route("**/start-pages/*", lambda route: route.fulfill(status=504), times=1)
        page.locator("dialog .primary").click()
        expect(page.locator("dialog .error")).to_contain_text("did not answer")
    # While another program holds the file, the step cannot end.
    with closing(sqlite3.connect(engine.data / "corpora" / f"{corpus.name}.vortex")) as db:
        db.execute("BEGIN IMMEDIATE")
        page.locator("dialog .primary").click()
        expect(page.locator("#work")).to_contain_text("Editing entities")
        page.locator("#work button").click()
        expect(page.locator("dialog .error")).to_have_text(
            "Cancelled, but an earlier try may have gone through. See the history."
            if is_repeat
            else "Cancelled. This step has changed nothing."
        )
    # It looks like an error only where its user has something to find out.
    expect(page.locator("dialog .cancelled")).to_have_count(0 if is_repeat else 1)
    expect(page.locator("#work")).to_be_hidden()
    assert len(corpus.history()) == 1
    page.errors[:] = [error for error in page.errors if "409" not in error and "504" not in error]


def test_every_prefix_of_a_large_entity_can_be_reached(blank, corpus):
    hosts = [f"site{number}.example" for number in range(AT_ONCE + 3)]
    corpus.create(hosts)
    first = blank.get("entities/1/")
    [address] = first.texts("//*[@id='prefixes']/footer/a/@href")
    second = blank.get("entities/1/" + address.partition("#")[0])
    shown = [one.texts("//*[@id='prefixes']//li/a") for one in (first, second)]
    assert shown == [hosts[:AT_ONCE], hosts[AT_ONCE:]]
