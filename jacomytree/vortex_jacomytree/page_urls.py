"""A page's address, which the file mostly spells from the page's key.

`https://www.oak.org/lab/` says little that `h:org|h:oak|p:lab|` does not. So `stored_pages` keeps
only its *form*, a number that tells the scheme, the `www.` and the final slash. Any address that no
form gives back letter for letter is kept as it was written.

The view `pages` in schema.sql spells addresses for queries and for other programs. `_bare` must
agree with it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from vortex_jacomytree.database import IN_LIST, Database, as_json

# What comes before the host and after the path, in each form.
_AFFIXES = [
    (scheme + www, slash)
    for slash in ("", "/")
    for scheme in ("https://", "http://")
    for www in ("", "www.")
]
_FORMS = {affixes: form for form, affixes in enumerate(_AFFIXES)}
_SHORT_HOST = re.compile(r"h:[a-z0-9_-]+(?:\|h:[a-z0-9_-]+){0,3}").fullmatch


@lru_cache(maxsize=1 << 16)
def _host(site: str) -> str:
    return ".".join(site[2:].split("|h:")[::-1]) if _SHORT_HOST(site) else ""


def _bare(keys: Iterable[str]) -> list[str]:
    """The host, path and query that the view makes of each key, or "" if it cannot be spelled."""
    found = []
    for key in keys:
        site, has_path, path = key[:-1].partition("|p:")
        bare = _host(site) if key[-1:] == "|" else ""
        if bare and has_path:
            bare = f"{bare}/{path.replace('|p:', '/').replace('|q:', '?')}"
        found.append(bare)
    return found


def columns(keys: Sequence[str], urls: Sequence[str]) -> tuple[list[str], list[int | None]]:
    """The values of `written` and `form` for some pages."""
    forms = [
        _FORMS.get(url.partition(bare)[::2]) if bare and bare in url else None
        for bare, url in zip(_bare(keys), urls, strict=True)
    ]
    return [url if form is None else "" for url, form in zip(urls, forms, strict=True)], forms


def write(db: Database, page: int, url: str) -> None:
    key = db.value("SELECT key FROM stored_pages WHERE id = ?", page)
    [written], [form] = columns([key], [url])
    db.run("UPDATE stored_pages SET written = ?, form = ? WHERE id = ?", written, form, page)


def read(db: Database, wave: int, pages: Iterable[int]) -> list[str]:
    """The addresses of many pages in a wave, in the order of their ids, quicker than the view."""
    return _read(db, wave, pages)[2]


def with_keys(db: Database, wave: int, pages: Iterable[int]) -> Iterator[tuple[int, str, str]]:
    """The same, each after its page's id and key."""
    return zip(*_read(db, wave, pages), strict=True)


def _read(db: Database, wave: int, pages: Iterable[int]) -> tuple[list[int], list[str], list[str]]:
    among = as_json(pages)
    # Three long texts pass from SQLite to Python in half the time of a row for each page.
    query = f"""SELECT json_group_array(id), json_group_array(key),
        json_group_array(coalesce(form, written))
        FROM (SELECT * FROM stored_pages WHERE id {IN_LIST} ORDER BY id)"""
    ids, keys, spellings = map(json.loads, db.rows(query, among)[0])
    urls = [
        bare.join(_AFFIXES[spelling]) if isinstance(spelling, int) else spelling
        for bare, spelling in zip(_bare(keys), spellings, strict=True)
    ]
    if db.value("SELECT 1 FROM former_urls"):
        query = f"SELECT page, url FROM former_urls WHERE +wave = ? AND page {IN_LIST}"
        urls = list(map(dict(db.rows(query, wave, among)).get, ids, urls))
    return ids, keys, urls
