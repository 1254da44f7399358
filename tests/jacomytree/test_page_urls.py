"""An address that is spelled from its key must come back letter for letter."""

import random
from contextlib import closing

import pytest

from tests.jacomytree.rig import key
from vortex_jacomytree import database, page_urls


def stored(pairs):
    """The addresses that the view gives back, those that Python does, and how many are written."""
    with closing(database.connect(None)) as db:
        keys, urls = zip(*pairs, strict=True)
        rows = list(zip(keys, *page_urls.columns(keys, urls), strict=True))
        db.executemany("INSERT INTO stored_pages VALUES (NULL, ?, ?, ?)", rows)
        return (
            db.column("SELECT url FROM pages ORDER BY id"),
            page_urls.read(db, 1, range(1, len(rows) + 1)),
            db.value("SELECT count(*) FROM stored_pages WHERE written != ''"),
        )


@pytest.mark.parametrize(
    ("url", "is_written"),
    [
        ("https://oak.example/", False),
        ("http://www.oak.example/lab/", False),
        ("https://null.lun.oak.example/a/b.php?id=1", False),
        ("https://www.gov.uk/caf%C3%A9", False),
        ("http://localhost/a//b", False),
        ("https://a.b.c.oak.example/", True),
        ("https://oak.example:8080/", True),
        ("https://oak.example/a?b=2&a=1", True),
        ("https://oak.example/a?utm_source=x", True),
        ("https://oak.example/caf%c3%a9", True),
        ("https://ann@oak.example/", True),
        ("http://[::1]/", True),
    ],
)
def test_only_an_unusual_address_is_stored_beside_its_key(url, is_written):
    assert stored([(key(url), url)]) == ([url], [url], is_written)


def test_the_view_and_python_agree_on_any_key():
    draw = random.Random(1)
    labels = "null", "l", "www", "a-b", "0", '"', "", "é"
    pieces = "|p:", "|p:", "|q:", "|h:", "|f:", "|t:8", "|", "p:", "a", "/", "?", '"', "\\", "é"
    pairs = {}
    for _ in range(5000):
        site = "h:" + "|h:".join(draw.choices(labels, k=draw.randint(1, 5)))
        made = site + "".join(draw.choices(pieces, k=draw.randint(0, 4))) + draw.choice("||x")
        before = draw.choice(("https://", "http://", "https://www.", "http://www.", ""))
        pairs[made] = before + page_urls._bare([made])[0] + draw.choice(("", "/", "//"))
    in_sql, in_python, written = stored(pairs.items())
    assert in_sql == in_python == list(pairs.values())
    assert len(pairs) - written > 100
