"""The visible text of crawled pages, and its index. Both change in the page's transaction.

A row of `texts` is an entry of the index. It belongs to one page, and the waves in which that page
has this text share it. Its body is stored apart, once for all the pages that have it.
"""

import hashlib
from typing import NamedTuple

from vortex_jacomytree import duplicates, main_texts, packed_texts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.main_texts import DERIVED_COLUMNS, Derived
from vortex_jacomytree.text_index import folding, languages, stored_texts
from vortex_jacomytree.text_index.token_stream import Entry
from vortex_jacomytree.wave_sql import ANY_WAVE

WITH_BODIES = "texts t JOIN bodies b ON b.id = t.body"
_COLUMNS = (
    *("id", "page", "digest", "declared", "guessed", "title", "body", "title_length"),
    *("body_length", "main_length", "main_text", *Derived._fields),
)


class Text(NamedTuple):
    title: str
    body: str
    language: str
    main: str | None = None
    derived: Derived = Derived()


def digest(title: str, body: str) -> int:
    """A hash that is equal for equal texts. A page with no body goes by its title."""
    found = hashlib.sha1((body or title).encode(), usedforsecurity=False).digest()
    return int.from_bytes(found[:8]) >> 1


def _code(language: str) -> str:
    return language if language.isalpha() else languages.UNKNOWN


def write(corpus: Corpus, texts: dict[int, Text | int | None]) -> None:
    """Set the texts of some fetched pages in the current wave.

    None drops a page's text, and a number is the id of one that it has in another wave.
    """
    db, wave = corpus.db, corpus.wave
    query = f"SELECT page, text FROM fetches WHERE wave = ? AND page {IN_LIST}"
    had = dict(db.rows(query, wave, as_json(texts)))
    query = f"SELECT page FROM fetches WHERE {ANY_WAVE} AND page {IN_LIST} AND text NOT NULL"
    with_text = set(db.column(query, as_json(texts)))
    last = db.value("SELECT coalesce(max(id), 0) FROM texts")
    now_has: dict[int, int | None] = {}
    leaving: list[int] = []
    coming: dict[int, tuple[int, int, Text]] = {}
    for page, text in texts.items():
        old, new = had[page], None
        id = text if isinstance(text, int) else None
        if isinstance(text, Text) and (text.title or text.body):
            mark = digest(text.title, text.body)
            if page not in with_text or not (id := _stored(db, page, mark, text)):
                new = page, mark, text
        if id == old and not new:
            continue
        if is_freed := old and not is_held_elsewhere(db, wave, page, old):
            leaving.append(old)
        if new:
            last += not is_freed
            id = old if is_freed else last
            coming[id] = new
        now_has[page] = id
    had_main = duplicates.of_texts(db, filter(None, map(had.get, now_has)))
    remove(corpus, leaving)
    _add(corpus, coming)
    db.executemany(
        "UPDATE fetches SET text = ? WHERE wave = ? AND page = ?",
        [(id, wave, page) for page, id in now_has.items()],
    )
    held = [id for id in now_has.values() if id]
    changed_main = duplicates.of_texts(db, held) + had_main
    duplicates.settle(db, wave, changed_main)
    corpus.catalogue.regroup(changed_main)
    corpus.catalogue.hold([had[page] for page in now_has if had[page]], False)
    corpus.catalogue.hold(held, True)
    if db.value("SELECT 1 FROM waves WHERE id > ?", wave):
        # A word that a later wave has had is not new to the index, but may be new to this wave.
        stored = stored_texts.entries(db, held)
        cut = (folding.spaced_chunks(" ".join(parts)) for _, *parts in stored)
        chunks = {chunk for text in cut for chunk in text.split()}
        corpus.text_table.vocabulary.learn(wave, chunks)


def _stored(db: Database, page: int, mark: int, text: Text) -> int | None:
    """The id of this text, if the page has it in any wave. `mark` is its digest."""
    id: int | None = db.value(
        f"""SELECT t.id FROM texts t LEFT JOIN main_texts m ON m.id = main_text
        WHERE t.digest = ? AND page = ? AND declared = ? AND title = ? AND body_length = ?
        AND (m.digest, {DERIVED_COLUMNS}) IS (?{", ?" * len(text.derived)})""",
        *(mark, page, _code(text.language), text.title, len(text.body)),
        *(main_texts.digest(text.main) if text.main else None, *text.derived),
    )
    return id


def is_held_elsewhere(db: Database, wave: int, page: int, id: int) -> bool:
    query = f"SELECT 1 FROM fetches WHERE {ANY_WAVE} AND page = ? AND text = ? AND wave != ?"
    return bool(db.value(query, page, id, wave))


def _add(corpus: Corpus, coming: dict[int, tuple[int, int, Text]]) -> None:
    """Store and index new texts. Each has its id, its page and its digest."""
    if not coming:
        return
    db, table, entries, rows = corpus.db, corpus.text_table, [], []
    table.index.load()
    # Each text's digest and length, with the body that is stored for those, if any.
    wanted = [(mark, len(text.body)) for _, mark, text in coming.values()]
    query = """SELECT (SELECT body FROM texts WHERE digest = json_extract(j.value, '$[0]')
        AND body_length = json_extract(j.value, '$[1]')) FROM json_each(?) j"""
    bodies = dict(zip(wanted, db.column(query, as_json(wanted)), strict=True))
    for id, (page, mark, (title, body, language, main, derived)) in sorted(coming.items()):
        if not (stored := bodies[mark, len(body)]):
            stored = db.insert_row("INSERT INTO bodies (body) VALUES (?)", packed_texts.pack(body))
            bodies[mark, len(body)] = stored
        values = (id, page, mark, _code(language), languages.guess(body), title, stored)
        lengths = len(title), len(body), len(main or "")
        rows.append((*values, *lengths, main_texts.store(db, main), *derived))
        entries.append(Entry(id, title, body, main or ""))
    db.insert_many("texts", _COLUMNS, rows)
    table.note(list(coming))
    table.vocabulary.learn(corpus.wave, table.index.add(entries))


def remove(corpus: Corpus, ids: list[int]) -> None:
    """Delete texts that no wave holds any more. Their main texts are left to duplicates.py."""
    if not ids:
        return
    db, among = corpus.db, as_json(ids)
    bodies = db.rows(f"SELECT DISTINCT body, digest FROM texts WHERE id {IN_LIST}", among)
    corpus.text_table.index.remove(ids)
    db.run(f"DELETE FROM texts WHERE id {IN_LIST}", among)
    db.executemany(
        """DELETE FROM bodies WHERE id = ?1
        AND NOT EXISTS (SELECT 1 FROM texts WHERE digest = ?2 AND body = ?1)""",
        bodies,
    )
    corpus.text_table.note(ids)


def move(corpus: Corpus, ids: list[int], heir: int) -> None:
    """Give some texts to another page."""
    corpus.db.run(f"UPDATE texts SET page = ? WHERE id {IN_LIST}", heir, as_json(ids))
    corpus.text_table.note(ids)


def read(db: Database, id: int | None) -> str | None:
    """The body of the text with this id."""
    body = db.value(f"SELECT b.body FROM {WITH_BODIES} WHERE t.id = ?", id)
    return None if body is None else packed_texts.unpack(body)
