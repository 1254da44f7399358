"""Gives each link of format 1 an origin, and each edit of links in the history its wave and origin.

Format 1 had one row of links for a page, which any reading or redirect of the page replaced. That
also deleted the page's edits from the journal. So the edits that remain are all later than the
page's last reading, and to play them in order tells which of its links a user added.
"""

import json
import zlib
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

MANUAL, CRAWL, IMPORT = "manual", "crawl", "import"
WAVE_OF = {MANUAL: 0, CRAWL: 1, IMPORT: 1}
SETS_AT_ONCE = 5000


class Link(NamedTuple):
    """The fields are in the order that the journal gives them."""

    target: int
    anchor: str
    nofollow: bool
    date: int


class _Fetch(NamedTuple):
    """A page's last attempt. The defaults are for a page that was never tried."""

    was_read: bool = False
    redirect: int | None = None
    is_alias: bool = False
    outcome: str = ""
    fetched_at: int = 0

    def origin(self, link: Link) -> str:
        """The origin of one of the page's links that no user added."""
        # A redirect to another site is stored as one link. Any other was imported since.
        redirects = link.target == self.redirect and not self.is_alias
        # A redirect that turned out to loop is forgotten, but its link stays.
        looped = self.outcome == "redirect_loop" and link.date <= self.fetched_at
        return CRAWL if self.was_read or redirects or looped else IMPORT


def list_sets(db: Connection) -> Iterator[float]:
    """Fill `links` as if each page had links of one origin, and date the wave by the oldest.

    The sets are most of the file, so they are read once, and a few at a time.
    """
    (end,) = db.execute("SELECT max(id) FROM link_sets").fetchone()
    batch = f"SELECT id, date FROM link_sets WHERE id > ? ORDER BY id LIMIT {SETS_AT_ONCE}"
    after = -1
    while sets := db.execute(batch, (after,)).fetchall():
        last = sets[-1][0]
        db.execute(
            f"""INSERT INTO links SELECT id, 1, iif(was_read, '{CRAWL}', '{IMPORT}'), id, NULL
            FROM link_sets LEFT JOIN old_fetches ON page = id WHERE id > ? AND id <= ?""",
            (after, last),
        )
        oldest = min(date for _, date in sets)
        db.execute("UPDATE waves SET started_at = min(started_at, ?)", (oldest,))
        yield last / end
        after = last


def sort_by_origin(db: Connection) -> Iterator[float]:
    """Divide the sets that have several origins. All others stay as they are, undecoded."""
    mixed = db.execute(
        """SELECT row FROM journal WHERE table_name = 'links'
        UNION SELECT page FROM old_fetches JOIN link_sets ON id = page
        WHERE redirect IS NOT NULL OR outcome = 'redirect_loop'"""
    ).fetchall()
    (last_set,) = db.execute("SELECT coalesce(max(id), 0) FROM link_sets").fetchone()
    for done, (page,) in enumerate(mixed):
        yield done / len(mixed)
        query = """SELECT was_read, redirect, is_alias, outcome, fetched_at
            FROM old_fetches WHERE page = ?"""
        fetch = _Fetch(*db.execute(query, (page,)).fetchone() or ())
        manual = _rewrite_edits(db, page, fetch)
        if not db.execute("SELECT 1 FROM links WHERE source = ?", (page,)).fetchone():
            continue
        groups = _by_origin(read_set(db, page), manual, fetch)
        db.execute("DELETE FROM links WHERE source = ?", (page,))
        db.execute("DELETE FROM link_sets WHERE id = ?", (page,))
        for origin, links in groups.items():
            last_set += 1
            _write_set(db, last_set, links)
            values = page, WAVE_OF[origin], origin, last_set
            db.execute("INSERT INTO links VALUES (?, ?, ?, ?, NULL)", values)


def _by_origin(links: list[Link], manual: set[int], fetch: _Fetch) -> dict[str, list[Link]]:
    groups: dict[str, list[Link]] = {}
    for link in links:
        groups.setdefault(MANUAL if link.target in manual else fetch.origin(link), []).append(link)
    return groups


def _rewrite_edits(db: Connection, page: int, fetch: _Fetch) -> set[int]:
    """Rewrite a page's entries in the journal, and return the targets that are manual at the end.

    An entry of format 2 has one origin, so a removal of links of several becomes several entries.
    """
    manual: set[int] = set()
    query = (
        "SELECT id, step, before FROM journal WHERE table_name = 'links' AND row = ? ORDER BY id"
    )
    for id, step, before in db.execute(query, (page,)).fetchall():
        old = json.loads(before)
        removed = [Link(*link) for link in old["removed"]]
        edits: list[dict[str, Any]] = [
            {"added": [], "removed": links, "wave": WAVE_OF[origin], "origin": origin}
            for origin, links in _by_origin(removed, manual, fetch).items()
        ]
        # An entry's additions are empty if they were all imported later. Such links outlast an
        # undo, so they are not manual.
        if old["added"]:
            edits.append({"added": old["added"], "removed": [], "wave": 0, "origin": MANUAL})
        manual.difference_update(link.target for link in removed)
        manual.update(old["added"])
        db.execute("DELETE FROM journal WHERE id = ?", (id,))
        db.executemany(
            "INSERT INTO journal VALUES (?, ?, 'links', ?, ?)",
            [(None if n else id, step, page, json.dumps(edit)) for n, edit in enumerate(edits)],
        )
    return manual


def set_details_apart(db: Connection) -> Iterator[float]:
    """A few sets at a time, so that the new rows take the space that the old ones leave."""
    db.execute("ALTER TABLE link_sets RENAME TO old_sets")
    db.execute(
        """CREATE TABLE link_sets (
        id INTEGER PRIMARY KEY, targets BLOB NOT NULL, date INTEGER NOT NULL, places BLOB)"""
    )
    (count,) = db.execute("SELECT count(*) FROM links").fetchone()
    batch, done = (
        f"SELECT max(id) FROM (SELECT id FROM old_sets ORDER BY id LIMIT {SETS_AT_ONCE})",
        0,
    )
    while (last := db.execute(batch).fetchone()[0]) is not None:
        yield done / count
        these = f"FROM old_sets WHERE id <= {last:d}"
        db.execute(f"INSERT INTO link_sets SELECT id, targets, date, NULL {these}")
        db.execute(f"INSERT INTO link_details SELECT id, details {these} AND details NOT NULL")
        done += db.execute(f"DELETE {these}").rowcount
    db.execute("DROP TABLE old_sets")


def read_set(db: Connection, id: int) -> list[Link]:
    query = "SELECT targets, date, details FROM link_sets WHERE id = ?"
    blob, date, details = db.execute(query, (id,)).fetchone()
    packed = np.frombuffer(blob, "<u4").tolist()
    anchors, dates = json.loads(zlib.decompress(details)) if details else ((), ())
    columns = packed, anchors or [""] * len(packed), dates or [date] * len(packed)
    return [
        Link(code >> 1, anchor, bool(code & 1), first_seen)
        for code, anchor, first_seen in zip(*columns, strict=True)
    ]


def _write_set(db: Connection, id: int, links: list[Link]) -> None:
    packed = np.array([link.target << 1 | link.nofollow for link in links], "<u4").tobytes()
    anchors, dates = [link.anchor for link in links], [link.date for link in links]
    details = [anchors if any(anchors) else [], dates if len(set(dates)) > 1 else []]
    text = json.dumps(details, ensure_ascii=False, separators=(",", ":"))
    blob = zlib.compress(text.encode(), 1) if any(details) else None
    db.execute("INSERT INTO link_sets VALUES (?, ?, ?, ?)", (id, packed, dates[0], blob))
