"""The search index and the table of words, rid of all that no stored text has.

A removed text keeps its words in its segment until that is merged. The table of words may also hold
some from a version of their page that a recrawl has replaced, and nothing tells those apart. So the
index is built again, and each word must be found in a text.
"""

from contextlib import closing

from vortex_idl.rpc import work
from vortex_jacomytree import database
from vortex_jacomytree.database import Database
from vortex_jacomytree.text_index import index

_WORDS = "SELECT token, spelling FROM words"


def rebuild(db: Database) -> None:
    with closing(database.connect(None)) as scratch:
        with work.stage("Indexing the other texts", 1000) as report:
            index.rebuild(db, scratch, lambda done: report(round(1000 * done)))
        unused = [
            word
            for word in db.execute(_WORDS)
            if not scratch.value(f"{_WORDS} WHERE token = ? AND spelling = ?", *word)
        ]
    db.executemany("DELETE FROM words WHERE token = ? AND spelling = ?", unused)
