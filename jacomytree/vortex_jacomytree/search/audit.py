"""Does the index agree with the texts?"""

import zlib
from collections import Counter
from collections.abc import Iterator

from vortex_jacomytree import texts
from vortex_jacomytree.database import Database
from vortex_jacomytree.search import folding

# FTS5 cuts a longer token short, in bytes.
LONGEST_TOKEN = 32768


def faults(db: Database) -> Iterator[str]:
    query = "SELECT page FROM texts WHERE id NOT IN (SELECT rowid FROM search)"
    for page in db.column(query):
        yield f"The text of page {page} is not in the search index."
    for id in db.column("SELECT rowid FROM search WHERE rowid NOT IN (SELECT id FROM texts)"):
        yield f"The search index holds text {id}, which is not among the texts."
    counted = Counter[bytes]()
    for page, digest, title, packed in db.execute("SELECT page, digest, title, body FROM texts"):
        try:
            body = texts.unpacked(packed)
        except (zlib.error, UnicodeError):
            yield f"The text of page {page} cannot be read."
            continue
        if digest != texts.digest(title, body):
            yield f"The text of page {page} is not the one that was stored."
        counted.update(folding.cut(f"{folding.fold(title)} {folding.fold(body)}").split())
    for token in [token for token in counted if len(token) > LONGEST_TOKEN]:
        counted[token[:LONGEST_TOKEN]] += counted.pop(token)
    db.run("CREATE VIRTUAL TABLE temp.tokens USING fts5vocab(main, search, row)")
    indexed = Counter(dict(db.rows("SELECT CAST(term AS BLOB), cnt FROM temp.tokens")))
    for token in sorted((indexed - counted) + (counted - indexed)):
        yield (
            f"The word {token[:80].decode(errors='replace')!r} occurs {counted[token]:,} times in "
            f"the texts, and {indexed[token]:,} in the search index."
        )
