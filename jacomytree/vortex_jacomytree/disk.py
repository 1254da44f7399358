"""The space that a corpus takes on disk, and the freeing of documents that are not wanted."""

from contextlib import closing

from vortex_idl.generated.evidence import DiskUse, Pruning
from vortex_idl.generated.settings import FullSettings
from vortex_idl.rpc import work
from vortex_jacomytree import captures
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.main_texts import Derived

# A larger table is measured by about this many of its rows.
SAMPLE = 1000
MAX_ROUNDS = 50
# About what SQLite adds to a row of a table or an index, with the row's integers.
ROW = 16


def _bytes(*columns: str) -> str:
    return " + ".join(f"coalesce(length(CAST({column} AS BLOB)), 0)" for column in columns)


def _measured(db: Database, table: str, size: str) -> int:
    """The bytes in a table whose rows have an id. `size` is an expression for those of one row.

    Even to count the rows would read the whole table. So we take every nth id, and do that again
    from another start for as long as gaps among the ids leave too few rows.
    """
    first, last = (db.value(f"SELECT {end}(id) FROM {table}") or 0 for end in ("min", "max"))
    step = (last - first) // SAMPLE + 1
    query = f"SELECT count(*), total({size} + {ROW}) FROM {table} WHERE id {IN_LIST}"
    rounds, rows, total = 0, 0, 0.0
    while rows < SAMPLE and rounds < min(step, MAX_ROUNDS):
        found = db.rows(query, as_json(range(first + rounds, last + 1, step)))[0]
        rounds, rows, total = rounds + 1, rows + found[0], total + found[1]
    return int(total * step / rounds)


def _unwanted_types(db: Database, settings: FullSettings) -> list[str]:
    """The media types, of those that have documents, that the settings do not ask to keep."""
    query = "SELECT DISTINCT coalesce(media_type, '') FROM contents WHERE document IS NOT NULL"
    return [kind for kind in db.column(query) if not captures.wants_document(settings, kind)]


def _prunable(db: Database, settings: FullSettings) -> Pruning:
    if not (unwanted := _unwanted_types(db, settings)):
        return Pruning(documents=0, size=0)
    # The same bytes may have been served as two types, and stay if either is wanted.
    count, size = db.rows(
        f"""SELECT count(*), total(stored_size) FROM documents d INDEXED BY documents_sizes
        WHERE NOT EXISTS (
            SELECT 1 FROM contents WHERE (document = d.id OR rendered = d.id)
            AND coalesce(media_type, '') NOT {IN_LIST}
        )""",
        as_json(unwanted),
    )[0]
    return Pruning(documents=count, size=int(size))


def disk_use(corpus: Corpus) -> DiskUse:
    """Documents are counted exactly. To read the rest would take seconds, so it is sampled."""
    if not corpus.path:
        return DiskUse()
    with corpus.lock:
        settings, db = corpus.settings, corpus.open_reader()
    with closing(db):
        # SQLite's log is left out. It is gone once the corpus is closed, and in a small corpus it
        # would outweigh all the rest.
        total = db.value("PRAGMA page_count") * db.value("PRAGMA page_size")
        counts = {t: db.value(f"SELECT count(*) FROM {t}") for t in ("links", "fetches", "words")}
        query = "SELECT total(stored_size) FROM documents INDEXED BY documents_sizes"
        parts = {
            "text": _measured(db, "bodies", "length(body)")
            + _measured(db, "texts", f"{_bytes('title', *Derived._fields)} + 4 * {ROW}")
            # With its rows in `originals` and `bands`.
            + _measured(db, "main_texts", f"length(body) + 20 * {ROW}")
            + _index_size(db)
            + counts["words"] * ROW,
            "links": _measured(db, "link_sets", f"length(targets) + {_bytes('places')}")
            + _measured(db, "link_details", "length(details)")
            + _measured(db, "contents", _bytes("fingerprints"))
            + _measured(db, "network_edges", "length(edges) + length(replaces)")
            + _measured(db, "network_nodes", f"{ROW}")
            + counts["links"] * ROW,
            # A key is stored twice: in the table, and in the index that finds it.
            "pages": _measured(db, "stored_pages", f"{_bytes('key', 'key', 'written')} + {ROW}")
            + _measured(
                db, "contents", _bytes("title", "etag", "last_modified", "listed", "headers")
            )
            + counts["fetches"] * 3 * ROW,
        }
        documents, prunable = int(db.value(query)), _prunable(db, settings).size
    room, estimated = total - documents, sum(parts.values())
    if estimated > room:
        parts = {kind: size * room // estimated for kind, size in parts.items()}
    other = room - sum(parts.values())
    return DiskUse(documents=documents, other=other, prunable=prunable, **parts)


def _index_size(db: Database) -> int:
    """A segment's blocks have ids in a row, and those of the next segment are far above them."""
    blocks = db.value("SELECT count(*) FROM index_blocks")
    size = "length(words) + length(offsets) + length(postings) + length(occurrences)"
    query = f"SELECT avg({size}) FROM (SELECT * FROM index_blocks LIMIT ?)"
    return int(blocks * ((db.value(query, SAMPLE) or 0) + ROW))


def prune_documents(corpus: Corpus, preview: bool = False) -> Pruning:
    db = corpus.db
    with corpus.lock, work.holding():
        pruning = _prunable(db, corpus.settings)
        if preview or not (unwanted := _unwanted_types(db, corpus.settings)):
            return pruning
        work.require_same(set(unwanted), "the documents that the settings keep")
        with work.giving_way(), corpus.transaction():
            db.run(
                f"""UPDATE contents SET document = NULL, rendered = NULL, headers = NULL
                WHERE document IS NOT NULL AND coalesce(media_type, '') {IN_LIST}""",
                as_json(unwanted),
            )
            db.run(f"DELETE FROM documents WHERE {captures.IS_UNUSED_DOCUMENT}")
    shrink(corpus)
    return pruning


def shrink(corpus: Corpus) -> None:
    """Rewrite the file without its free space. Call it without the lock."""
    # A graph that is half read holds on to the file as it was, which would keep it from shrinking.
    corpus.shrinker.shrink(corpus.path, corpus.graph_cursors.close)
