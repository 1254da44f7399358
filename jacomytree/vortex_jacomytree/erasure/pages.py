"""Removing pages and captures from every wave, and the traces of them in what crawls recorded."""

import json
from urllib.parse import unquote_plus

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.domain.bans import ERASED_TARGET
from vortex_jacomytree import duplicates, page_urls
from vortex_jacomytree.captures import USED_DOCUMENTS
from vortex_jacomytree.crawling.queue import abandon_detours
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.erasure.links import LinkSurvey
from vortex_jacomytree.erasure.mentions import REDACTED, Mentions, Names
from vortex_jacomytree.memory import stored_owners, wave_pages
from vortex_jacomytree.memory.arrays import id_array
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.stored_words import BAD_REDIRECT
from vortex_jacomytree.wave_sql import ANY_WAVE

THEIR_FETCHES = f"fetches WHERE {ANY_WAVE} AND page {IN_LIST}"
MOVED_TO_ERASED = "Moved to an address that was erased."

# Each table whose rows exist only for those of another. One comes after the table that uses it.
_SHARED = (
    ("contents", "fetches", "content"),
    ("documents", USED_DOCUMENTS, "document"),
    ("texts", "fetches", "text"),
    ("bodies", "texts", "body"),
)


def count_captures(db: Database, pages: set[int]) -> int:
    return int(db.value(f"SELECT count(content) FROM {THEIR_FETCHES}", as_json(pages)))


def count_documents(db: Database, pages: set[int]) -> int:
    """How many documents only these pages have."""
    query = f"""WITH theirs AS (SELECT content FROM {THEIR_FETCHES} AND content NOT NULL)
        SELECT count(*) FROM (
            SELECT document FROM contents WHERE id IN theirs
            UNION SELECT rendered FROM contents WHERE id IN theirs
        ) d WHERE document NOT NULL AND NOT EXISTS (SELECT 1 FROM contents
            WHERE (document = d.document OR rendered = d.document) AND id NOT IN theirs)"""
    return int(db.value(query, as_json(pages)))


def share_links(db: Database, links: LinkSurvey, mentions: Mentions, names: Names) -> set[int]:
    """Pages on other sites whose addresses tell of them, and which only their pages led to.

    A "share" button makes such an address, out of the page's own address and its title.
    """
    rows = db.rows(
        f"""SELECT id, url FROM pages p WHERE id {IN_LIST}
        AND NOT EXISTS (SELECT 1 FROM fetches WHERE {ANY_WAVE} AND page = p.id)
        AND id NOT IN (SELECT page FROM start_pages UNION SELECT target FROM renames
            UNION SELECT redirect FROM fetches WHERE redirect NOT NULL)""",
        as_json(page for page in links.outward if not links.cited[page]),
    )
    return {
        page
        for page, url in rows
        if mentions.are_in(url) or names.are_in(unquote_plus(url.partition("?")[2]))
    }


def remove_contents(db: Database, pages: set[int]) -> None:
    """Remove titles, texts and documents, and leave the captures with their links."""
    db.run(
        f"""UPDATE contents SET title = NULL, document = NULL, rendered = NULL, headers = NULL
        WHERE id IN (SELECT content FROM {THEIR_FETCHES})""",
        as_json(pages),
    )
    query = f"UPDATE fetches SET text = NULL, digest = NULL WHERE {ANY_WAVE} AND page {IN_LIST}"
    db.run(query, as_json(pages))
    _remove_unused(db)


def _remove_unused(db: Database) -> None:
    for table, user, column in _SHARED:
        used = f"SELECT {column} FROM {user} WHERE {column} NOT NULL"
        db.run(f"DELETE FROM {table} WHERE id NOT IN ({used})")
    duplicates.settle_all(db)


def unname_files(db: Database, pages: set[int], mentions: Mentions, names: Names) -> None:
    """A WARC file is often named after its site. Its size and its hash still identify it."""
    query = f"SELECT DISTINCT iteration FROM {THEIR_FETCHES}"
    theirs = set(db.column(query, as_json(pages)))
    for iteration, name in db.rows("SELECT iteration, name FROM source_files"):
        words = name.replace("_", " ").replace("-", " ")
        stem = name.lower().partition(".warc")[0].partition(".wacz")[0].partition(".arc")[0]
        if iteration in theirs or mentions.are_in(stem) or names.are_in(words):
            db.run("UPDATE source_files SET name = ? WHERE name = ?", REDACTED, name)


def remove(db: Database, pages: set[int]) -> None:
    among = as_json(pages)
    db.run(f"DELETE FROM {THEIR_FETCHES}", among)
    _remove_unused(db)
    db.run(
        f"""UPDATE fetches SET outcome = ?, detail = ?, redirect = NULL, is_alias = 0
        WHERE {ANY_WAVE} AND redirect {IN_LIST}""",
        *(BAD_REDIRECT, ERASED_TARGET, among),
    )
    db.run(f"UPDATE fetches SET canonical = NULL WHERE {ANY_WAVE} AND canonical {IN_LIST}", among)
    for table, column in (
        ("queue", "page"),
        ("renames", "page"),
        ("renames", "target"),
        ("derived", "page"),
        ("former_urls", "page"),
        ("spellings", "page"),
        ("stored_pages", "id"),
    ):
        db.run(f"DELETE FROM {table} WHERE {column} {IN_LIST}", among)
    for table, column in (("contents", "listed"), ("visits", "starts"), ("visits", "opened")):
        _remove_from_lists(db, table, column, pages)
    ids = np.sort(id_array(pages))
    for wave in db.column("SELECT id FROM waves"):
        wave_pages.write(db, wave, ids, False)
    blocks, places = np.divmod(ids, stored_owners.BLOCK)
    touched = set(blocks.tolist())
    changed = {block: held.copy() for block, held in stored_owners.read(db) if block in touched}
    for block, owners in changed.items():
        owners[places[blocks == block]] = ABSENT
    stored_owners.write(db, changed.items())


def _remove_from_lists(db: Database, table: str, column: str, ids: set[int]) -> None:
    """Take some ids out of a column of JSON arrays."""
    changes = {
        text: as_json(id for id in listed if id not in ids)
        for text in db.column(f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL")
        if not ids.isdisjoint(listed := json.loads(text))
    }
    if changes:
        db.create_function("shortened", 1, changes.get)
        db.run(
            f"UPDATE {table} SET {column} = shortened({column}) WHERE shortened({column}) NOT NULL"
        )


def remove_visits(db: Database, entities: set[int]) -> None:
    for table in ("visits", "queue"):
        db.run(f"DELETE FROM {table} WHERE entity {IN_LIST}", as_json(entities))
    for column in ("cited_before", "gained", "lost"):
        _remove_from_lists(db, "visits", column, entities)


def plain_url(key: str, url: str, mentions: Mentions) -> str:
    """Another page's address, spelled from its key, with the origin that is known to work.

    The address as stored may hold theirs where the key does not: in a tracking parameter, or
    because the page has borrowed the address of an alias.
    """
    if mentions.is_one(url):
        return keys.url(key)
    return "/".join([*url.split("/")[:3], keys.bare_url(key).partition("/")[2]])


def redact(db: Database, mentions: Mentions, addresses: Mentions) -> None:
    """Take their addresses out of the rows that stay. `addresses` is as in `Scope`."""
    db.create_function("mentions", 1, mentions.are_in)
    db.create_function("redacted", 1, mentions.redacted)
    db.create_function("is_erased", 1, addresses.are_in)
    db.create_function("plain_url", 2, lambda key, url: plain_url(key, url, mentions))
    # The host, the address and the notes of a detour may all be theirs.
    abandon_detours(db, db.column("SELECT page FROM queue WHERE detour != ''"))
    for page, url in db.rows("SELECT id, plain_url(key, url) FROM pages WHERE mentions(url)"):
        page_urls.write(db, page, url)
    for table in ("former_urls", "start_pages", "queue"):
        key = f"(SELECT key FROM pages WHERE id = {table}.page)"
        db.run(f"UPDATE {table} SET url = plain_url({key}, url) WHERE mentions(url)")
    db.run("DELETE FROM spellings WHERE mentions(url)")
    query = "UPDATE visits SET moved_to = NULL, message = ? WHERE is_erased(moved_to)"
    db.run(query, MOVED_TO_ERASED)
    for table, column in (("fetches", "detail"), ("visits", "message"), ("iterations", "message")):
        db.run(f"UPDATE {table} SET {column} = redacted({column}) WHERE mentions({column})")
