"""The visible text of crawled pages."""

import zlib

from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database


def store(corpus: Corpus, page: int, title: str, text: str, language: str) -> None:
    body = zlib.compress(text.encode(), 1)
    corpus.db.run("INSERT OR REPLACE INTO texts VALUES (?, ?)", page, body)


def drop(corpus: Corpus, page: int) -> None:
    corpus.db.run("DELETE FROM texts WHERE page = ?", page)


def move(corpus: Corpus, page: int, heir: int) -> None:
    corpus.db.run("UPDATE OR REPLACE texts SET page = ? WHERE page = ?", heir, page)


def read(db: Database, page: int) -> str | None:
    body = db.value("SELECT body FROM texts WHERE page = ?", page)
    return None if body is None else zlib.decompress(body).decode()
