"""The part of `vortex check` that needs only the file: it must be whole, and consistent."""

import json
import zlib
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from vortex_idl.generated.model import LINK_ORIGINS, STATUSES
from vortex_idl.rpc import work
from vortex_jacomytree import captures, main_texts, packed_texts
from vortex_jacomytree.curation.codebooks import IS_OUTSIDE, MISFIT_CATEGORIES
from vortex_jacomytree.database import Database, one_of
from vortex_jacomytree.long_work import counted_rows
from vortex_jacomytree.memory import imported, stored_owners
from vortex_jacomytree.search import index_check
from vortex_jacomytree.stored_words import CRAWL, MANUAL
from vortex_jacomytree.wave_sql import EVERY_WAVE

# For each table, the columns that name its rows.
_REFERENCES = {
    "stored_pages": (
        ("links", "source"),
        ("fetches", "page"),
        ("fetches", "redirect"),
        ("fetches", "canonical"),
        ("former_urls", "page"),
        ("spellings", "page"),
        ("texts", "page"),
        ("renames", "page"),
        ("renames", "target"),
        ("start_pages", "page"),
        ("queue", "page"),
    ),
    "entities": (
        ("prefixes", "entity"),
        ("start_pages", "entity"),
        ("tags", "entity"),
        ("codes", "entity"),
        ("samples", "entity"),
        ("removed_links", "source"),
        ("removed_links", "target"),
        ("dismissed_merges", "source"),
        ("dismissed_merges", "target"),
        ("source_ids", "entity"),
        ("network_nodes", "entity"),
        ("queue", "entity"),
    ),
    "steps": (("decisions", "step"), ("cutoffs", "step"), ("seeds", "step")),
    "link_sets": (("links", "link_set"), ("link_details", "id")),
    "networks": (("network_nodes", "network"),),
    "network_edges": (("networks", "id"),),
    "waves": (
        ("networks", "wave"),
        ("network_edges", "wave"),
        ("fetches", "wave"),
        ("links", f"nullif(wave, {EVERY_WAVE})"),
        ("wave_pages", "wave"),
        ("former_urls", "wave"),
        ("sites", "wave"),
        ("iterations", "wave"),
    ),
}
# Tables whose rows exist only for the sake of those that name them.
_SHARED = {
    "link_sets": ("links", "link_set"),
    "contents": ("fetches", "content"),
    "documents": (captures.USED_DOCUMENTS, "document"),
    "texts": ("fetches", "text"),
    "bodies": ("texts", "body"),
    "main_texts": ("texts", "main_text"),
}
# Each fault, with a query for the ids that have it.
_RULES = {
    "Entity {} has no prefix.": """SELECT id FROM entities
        WHERE id AND id NOT IN (SELECT entity FROM prefixes)""",
    "Entity {} has a status that does not exist.": f"""SELECT id FROM entities
        WHERE status NOT {one_of(STATUSES)}""",
    "Entity {} has a tag outside its category's codebook.": f"""SELECT entity FROM tags t
        WHERE {IS_OUTSIDE}""",
    "The category {!r} has a codebook or codes that its kind does not allow.": MISFIT_CATEGORIES,
    "Entity {} is coded or drawn in a round that is not among the rounds.": """SELECT entity FROM (
        SELECT entity, category, round FROM samples
        UNION ALL SELECT entity, category, round FROM codes WHERE round
        ) WHERE (category, round) NOT IN (SELECT category, number FROM rounds)""",
    "Entity {} is coded in a round that did not draw it.": """SELECT entity FROM codes c
        WHERE in_round AND NOT EXISTS (SELECT 1 FROM samples
            WHERE entity = c.entity AND category = c.category AND round = c.round)""",
    "The category {!r} has an open round that is not its latest.": """SELECT category FROM rounds r
        WHERE closed_at IS NULL
        AND number < (SELECT max(number) FROM rounds WHERE category = r.category)""",
    "The current wave, {}, is not among the waves.": """SELECT value FROM meta
        WHERE name = 'current_wave' AND value NOT IN (SELECT id FROM waves)""",
    "Iteration {} has visits, and is not among the iterations.": """SELECT DISTINCT iteration
        FROM visits WHERE iteration NOT IN (SELECT number FROM iterations)""",
    "Iteration {} has files, and is not among the iterations.": """SELECT DISTINCT iteration
        FROM source_files WHERE iteration NOT IN (SELECT number FROM iterations)""",
    "The visit of entity {} has options that are not stored.": """SELECT entity FROM visits
        WHERE options NOT NULL AND options NOT IN (SELECT id FROM own_options)""",
    "Page {} has only part of a capture.": """SELECT page FROM fetches
        WHERE (content IS NULL) != (captured_at IS NULL) OR text NOT NULL AND content IS NULL""",
    "Page {} has the text of another page.": """SELECT f.page FROM fetches f
        JOIN texts t ON t.id = text WHERE t.page != f.page""",
    "Main text {} is listed for other waves than those that have it.": """SELECT main_text FROM (
        SELECT DISTINCT wave, main_text FROM fetches JOIN texts ON id = text WHERE main_text
        UNION ALL SELECT wave, main_text FROM originals
        ) GROUP BY wave, main_text HAVING count(*) = 1""",
    "Main text {} repeats one that is no original of its wave.": """SELECT main_text
        FROM originals o WHERE NOT EXISTS (SELECT 1 FROM originals
            WHERE wave = o.wave AND main_text = o.original AND original = main_text)""",
    "The index of duplicates is wrong about main text {}.": """SELECT main_text FROM (
        SELECT DISTINCT wave, main_text FROM bands
        UNION ALL SELECT wave, main_text FROM originals WHERE original = main_text
        ) GROUP BY wave, main_text HAVING count(*) = 1""",
    "Page {} shares its capture with another page.": """SELECT min(page) FROM fetches
        WHERE content NOT NULL GROUP BY content HAVING min(page) != max(page)""",
    "Page {} shares its links with another page.": """SELECT min(source) FROM links
        GROUP BY link_set HAVING min(source) != max(source)""",
    "Row {} of contents has half a fingerprint.": """SELECT id FROM contents
        WHERE length(fingerprints) % 8""",
    "Row {} of link_sets does not have a place for each link.": """SELECT id FROM link_sets
        WHERE length(places) * 4 != length(targets)""",
    "Page {} has links of an origin that their wave cannot have.": f"""SELECT source FROM links
        WHERE origin NOT {one_of(LINK_ORIGINS)}
        OR (origin = '{MANUAL}') != (wave = {EVERY_WAVE})""",
    "Page {} has crawl links in a wave that did not fetch it.": f"""SELECT source FROM links l
        WHERE origin = '{CRAWL}'
        AND NOT EXISTS (SELECT 1 FROM fetches WHERE wave = l.wave AND page = source)""",
}


def damage_or(other_faults: Callable[[], list[str]], db: Database) -> list[str]:
    """What SQLite's own check finds or, if that is nothing, the other faults.

    That check needs no Python. It runs meanwhile in a thread, and so on another core.
    """
    found, ticks = [], list[None]()
    # SQLite cannot tell how far it has come, only that it is still at work.
    db.set_progress_handler(lambda: ticks.append(None), 1_000_000)
    with ThreadPoolExecutor(1) as thread:
        damage, failure = thread.submit(db.rows, "PRAGMA integrity_check(10)"), None
        try:
            try:
                found = other_faults()
            except Exception as error:
                # Reading a damaged file can fail in any way, and the damage is the thing to tell.
                failure = error
            with work.stage("Checking the file's structure") as report:
                while not wait([damage], 0.2).done:
                    report(len(ticks))
        finally:
            while not damage.done():
                db.interrupt()
                wait([damage], 0.01)
    lines = [" ".join(line.split()) for (line,) in damage.result() if line != "ok"]
    if failure and not lines:
        raise failure
    return [f"The file is damaged: {line}." for line in lines] or found


def inconsistencies(db: Database) -> Iterator[str]:
    yield from _reference_faults(db)
    for fault, query in work.counted("Checking the tables", _RULES.items(), stride=1):
        yield from map(fault.format, db.column(f"{query} LIMIT 5"))
    for id, name in db.rows(
        """SELECT entity, category FROM tags LEFT JOIN categories ON name = category
        GROUP BY entity, category HAVING kind IS NULL OR (kind != 'multi' AND count(*) > 1)"""
    ):
        yield f"Entity {id} has values that the category {name!r} does not allow."
    yield from _link_detail_faults(db)
    yield from _document_faults(db)
    yield from _main_text_faults(db)
    yield from _network_faults(db)
    yield from _owner_faults(db)
    yield from index_check.faults(db)


def _reference_faults(db: Database) -> Iterator[str]:
    shared: dict[str, tuple[tuple[str, str], ...]] = {
        table: (user,) for table, user in _SHARED.items()
    }
    shared["documents"] = ("contents", "document"), ("contents", "rendered")
    named = (shared | _REFERENCES).items()
    for parent, references in work.counted("Checking the references", named, stride=1):
        for table, column in references:
            query = f"""SELECT {column} FROM {table}
                WHERE {column} NOT NULL AND {column} NOT IN (SELECT id FROM {parent})"""
            for id in db.column(f"{query} LIMIT 5"):
                things = parent.removeprefix("stored_")
                yield f"{table}.{column} names {id}, which is not among the {things}."
    for table, (user, column) in work.counted("Looking for unused rows", _SHARED.items(), 1):
        used = f"SELECT {column} FROM {user} WHERE {column} NOT NULL"
        for id in db.column(f"SELECT id FROM {table} WHERE id NOT IN ({used}) LIMIT 5"):
            yield f"Nothing uses row {id} of {table}."


def _link_detail_faults(db: Database) -> Iterator[str]:
    """Anchors, dates and sentences are unpacked only when somebody lists or exports the links."""
    query = """SELECT id, length(targets) / 4, details
        FROM link_details CROSS JOIN link_sets USING (id)"""
    total = db.value("SELECT count(*) FROM link_sets")
    for id, links, details in counted_rows("Reading the anchor texts", db, query, total):
        if not _are_details_of(links, details):
            yield f"The anchor texts, dates or sentences in row {id} of link_details are damaged."


def _are_details_of(links: int, details: bytes) -> bool:
    """Whether they unpack, and each of their lists is empty or has an item for each link."""
    try:
        lists = json.loads(zlib.decompress(details).decode())
        anchors, dates, sentences = lists if len(lists) == 3 else (*lists, [])
        # These raise TypeError for an item of the wrong type, and are quicker than a loop.
        "".join(anchors + sentences)
        array("q", dates)
    except (zlib.error, ValueError, TypeError, OverflowError, RecursionError):
        return False
    return all(type(some) is list and len(some) in (0, links) for some in lists)


def _document_faults(db: Database) -> Iterator[str]:
    query = "SELECT id, sha256, size, stored_size, body FROM documents"
    for id, sha256, size, stored_size, body in counted_rows("Reading the documents", db, query):
        try:
            captures.unpack_document(body, size, sha256)
            if stored_size != len(body):
                raise ValueError("its size on disk is recorded wrongly")
        except ValueError as error:
            yield f"Document {id} is damaged: {error}."
    query = "SELECT id, headers FROM contents WHERE headers NOT NULL"
    for id, headers in counted_rows("Reading the headers", db, query):
        try:
            captures.unpack_headers(headers)
        except (zlib.error, UnicodeError):
            yield f"The headers in row {id} of contents cannot be read."


def _network_faults(db: Database) -> Iterator[str]:
    for id, edges, replaces in db.execute("SELECT id, edges, replaces FROM network_edges"):
        try:
            is_whole = bool((imported.unpacked(edges, 3) > 0).all())
            imported.unpacked(replaces, 2)
        except (zlib.error, ValueError):
            is_whole = False
        if not is_whole:
            yield f"The edges of imported network {id} are damaged."


def _owner_faults(db: Database) -> Iterator[str]:
    """Only the opening of a corpus reads these blocks, and by then it is too late for a backup."""
    for block, blob in db.execute("SELECT block, entities FROM owners"):
        try:
            stored_owners.unpack(blob)
        except (zlib.error, ValueError):
            yield f"Block {block} of owners is damaged."


def _main_text_faults(db: Database) -> Iterator[str]:
    query = "SELECT id, digest FROM main_texts"
    for id, digest in counted_rows("Reading the main texts", db, query):
        try:
            is_whole = main_texts.digest(main_texts.read(db, id) or "") == digest
        except packed_texts.DAMAGE:
            is_whole = False
        if not is_whole:
            yield f"Main text {id} is damaged."
