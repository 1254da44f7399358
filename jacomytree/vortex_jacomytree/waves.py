"""Listing, starting, using, renaming and deleting waves. None of these is a step in the history."""

import json
import time
from contextlib import suppress

import numpy as np

from vortex_idl.domain.archives import DEFAULT_WINDOW, read_archive
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.waves import Wave
from vortex_idl.rpc import work
from vortex_jacomytree import disk, duplicates, texts, wave_names
from vortex_jacomytree.captures import IS_UNUSED_DOCUMENT
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import iterations
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.fact_recording import FOUND_ENTITIES
from vortex_jacomytree.memory import wave_pages
from vortex_jacomytree.memory.arrays import mask_of
from vortex_jacomytree.memory.page_table import ABSENT
from vortex_jacomytree.wave_sql import UNFINISHED_REREADINGS, visited_in


def list_waves(corpus: Corpus) -> list[Wave]:
    found = []
    for id, name, started_at, date, archive, window in corpus.db.rows(
        "SELECT id, name, started_at, date, archive, window_days FROM waves ORDER BY id"
    ):
        wave = Wave(name=name, current=id == corpus.wave, started_at=started_at)
        wave.date, wave.archive, wave.window = date, archive, window
        query = "SELECT min(captured_at), max(captured_at) FROM fetches WHERE wave = ?"
        wave.first_capture, wave.last_capture = corpus.db.rows(query, id)[0]
        wave.crawled_pages, wave.links = corpus.waves.totals(id)
        wave.imported_edges = len(corpus.imported.of(id).edges[0])
        found.append(wave)
    return found


def _require_no_crawl(corpus: Corpus) -> None:
    iterations.close_if_done(corpus)
    if crawl := iterations.unfinished(corpus):
        raise Refused(
            f"A crawl is {crawl.state} in the wave {crawl.wave!r}. Let it finish, or cancel it."
        )


def _make_current(corpus: Corpus, wave: int) -> None:
    corpus.db.run("UPDATE meta SET value = ? WHERE name = 'current_wave'", wave)
    corpus.waves.make_current(wave)


def start(
    corpus: Corpus, name: str, date: str = "", archive: str = "", window: int = DEFAULT_WINDOW
) -> None:
    source: tuple[object, ...] = (None, None, None)
    if date:
        found = read_archive(date, archive or corpus.settings.archive, window)
        source = (found.date, found.address, found.window)
    elif archive:
        raise Refused("A wave that is read from an archive needs a date.")
    with corpus.transaction():
        name = corpus.waves.names.checked(name)
        _require_no_crawl(corpus)
        query = """INSERT INTO waves (name, started_at, date, archive, window_days)
            VALUES (?, ?, ?, ?, ?)"""
        wave = corpus.db.insert_row(query, name, int(time.time()), *source)
        corpus.waves.names.added(wave, name)
        _make_current(corpus, wave)


def use(corpus: Corpus, name: str) -> None:
    if (wave := corpus.waves.names.find(name)) != corpus.wave:
        with corpus.transaction():
            _require_no_crawl(corpus)
            _make_current(corpus, wave)


def rename(corpus: Corpus, name: str, new_name: str) -> None:
    with corpus.transaction():
        wave = corpus.waves.names.find(name)
        new_name = corpus.waves.names.checked(new_name, wave)
        corpus.db.run("UPDATE waves SET name = ? WHERE id = ?", new_name, wave)
        corpus.waves.names.changed()


def delete(corpus: Corpus, name: str) -> None:
    """Delete a wave with all that only it used. The entities that it revealed stay."""
    db = corpus.db
    with corpus.lock, work.giving_way(), corpus.transaction():
        wave = corpus.waves.names.find(name)
        work.require_same(wave, "the names of the waves")
        if not (newest := db.value("SELECT max(id) FROM waves WHERE id != ?", wave)):
            raise Refused(f"{name!r} is the only wave. Start another first, or delete the corpus.")
        _require_no_crawl(corpus)
        if wave == corpus.wave:
            _make_current(corpus, newest)
        corpus.waves.unload(wave)
        with work.stage("Removing its captures and links"):
            _delete_rows(corpus, wave)
        with work.stage("Removing what no other wave uses"):
            _delete_unused_content(corpus)
            _drop_pages_of_no_wave(corpus)
    # If the file cannot be made smaller, the space is still free for the corpus to use again.
    with suppress(Unavailable):
        disk.shrink(corpus)


def _delete_rows(corpus: Corpus, wave: int) -> None:
    db, its = corpus.db, "IN (SELECT number FROM iterations WHERE wave = ?)"
    db.run(f"INSERT OR IGNORE INTO revealed_before {FOUND_ENTITIES} AND found_in {its}", wave)
    db.run(f"DELETE FROM visits WHERE {visited_in(wave)}")
    for table in ("outcomes", "own_options", "source_files", "fetch_counts", "final_counts"):
        db.run(f"DELETE FROM {table} WHERE iteration {its}", wave)
    db.run(f"UPDATE spellings SET asked_in = 0 WHERE asked_in {its}", wave)
    db.run(f"UPDATE entities SET found_in = NULL WHERE found_in {its}", wave)
    tables = ("iterations", "fetches", "links", "wave_pages", "former_urls", "sites", "access_uses")
    for table in tables:
        db.run(f"DELETE FROM {table} WHERE wave = ?", wave)
    for table in ("networks", "network_nodes", "network_edges"):
        db.run(f"DELETE FROM {table} WHERE wave = ?", wave)
    corpus.imported.forget(wave)
    db.run(
        """DELETE FROM journal WHERE table_name IN ('links', 'networks', 'network_nodes')
        AND json_extract(before, '$.wave') = ?""",
        wave,
    )
    db.run(f"DELETE FROM {UNFINISHED_REREADINGS}", wave)
    db.run("DELETE FROM waves WHERE id = ?", wave)
    corpus.waves.names.changed()


def _delete_unused_content(corpus: Corpus) -> None:
    def unused(table: str, user: str, column: str) -> str:
        return f"FROM {table} WHERE id NOT IN (SELECT {column} FROM {user} WHERE {column} NOT NULL)"

    db = corpus.db
    db.run(f"DELETE {unused('link_sets', 'links', 'link_set')}")
    db.run("DELETE FROM link_details WHERE id NOT IN (SELECT id FROM link_sets)")
    db.run(f"DELETE {unused('contents', 'fetches', 'content')}")
    db.run(f"DELETE FROM documents WHERE {IS_UNUSED_DOCUMENT}")
    if ids := db.column(f"SELECT id {unused('texts', 'fetches', 'text')}"):
        texts.remove(corpus, ids)
        corpus.text_table.index.compact()
    duplicates.settle_all(db)


def _drop_pages_of_no_wave(corpus: Corpus) -> None:
    db, table = corpus.db, corpus.page_table
    kept = mask_of(table.pinned, len(table))
    for wave in wave_names.names(db):
        kept |= wave_pages.read(db, wave, len(table))
    in_history = _pages_in_history(corpus)
    kept[[page for page in in_history if page < len(kept)]] = True
    db.run(f"DELETE FROM dropped_pages WHERE id NOT {IN_LIST}", as_json(in_history))
    dropped = np.flatnonzero(~table.with_rename_targets(kept) & (table.owner.values != ABSENT))
    query = f"INSERT OR IGNORE INTO revealed_before {FOUND_ENTITIES} AND found_on {IN_LIST}"
    db.run(query, as_json(dropped))
    db.run(f"UPDATE entities SET found_on = NULL WHERE found_on {IN_LIST}", as_json(dropped))
    table.drop(dropped.tolist())


def _pages_in_history(corpus: Corpus) -> list[int]:
    """The pages that an undo could bring back into use."""
    db = corpus.db
    pages = db.column(
        """SELECT json_extract(before, iif(table_name = 'entities', '$.found_on', '$.page')) AS page
        FROM journal WHERE table_name IN ('start_pages', 'entities') AND page NOT NULL"""
    )
    for page, before in db.rows("SELECT row, before FROM journal WHERE table_name = 'links'"):
        pages += [page, *(link[0] for link in json.loads(before)["removed"])]
    return pages
