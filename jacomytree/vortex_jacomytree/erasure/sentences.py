"""What other pages keep of the erased beside their links: sentences, and fingerprints."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.domain.sentences import quotes_any
from vortex_jacomytree.crawling import repetition
from vortex_jacomytree.database import Database
from vortex_jacomytree.erasure.links import SETS, LinkSurvey
from vortex_jacomytree.erasure.mentions import Mentions, Names
from vortex_jacomytree.memory.link_sets import read_set, rewrite_set, unpack_details

# For each page, the anchors and sentences of some of its links.
Words = dict[int, set[tuple[str, str]]]

_EDITS = "SELECT id, row, before FROM journal WHERE table_name = 'links'"


def words_of_links(db: Database, pages: set[int], links: LinkSurvey) -> Words:
    """Of the links to `pages`, those that a user has removed included."""
    words: Words = defaultdict(set)
    for id, source in links.inward.items():
        words[source].update(
            (one[0], one[4]) for to, one in read_set(db, id).items() if to in pages
        )
    for _, source, text in db.execute(_EDITS):
        theirs = (link for link in json.loads(text)["removed"] if link[0] in pages)
        words[source].update((link[1], "".join(link[5:6])) for link in theirs)
    return words


def remove_quoting(db: Database, words: Words, mentions: Mentions, names: Names) -> None:
    """Drop each sentence that holds their address or name, or the words of a link to them."""

    def tells(source: int, text: str) -> bool:
        return (
            mentions.are_in(text) or names.are_in(text) or quotes_any(text, words.get(source, ()))
        )

    suspects = [
        (source, id)
        for source, id, details in db.execute(
            f"SELECT source, id, details FROM {SETS} WHERE places NOT NULL AND details NOT NULL"
        )
        if source in words or tells(source, _all_sentences(details))
    ]
    for source, id in suspects:
        row = read_set(db, id)
        if telling := [to for to, link in row.items() if link[4] and tells(source, link[4])]:
            rewrite_set(db, id, row | {to: (*row[to][:4], "") for to in telling})
    _clean_journal(db, tells)


def _all_sentences(details: bytes) -> str:
    _, _, *more = unpack_details(details)
    return "\n".join(more[0]) if more else ""


def _clean_journal(db: Database, tells: Callable[[int, str], bool]) -> None:
    """A link that a user removed waits there with its sentence, for an undo."""
    for id, source, text in db.rows(_EDITS):
        edit: dict[str, Any] = json.loads(text)
        telling = [link for link in edit["removed"] if link[5:] and tells(source, link[5])]
        for link in telling:
            link[5] = ""
        if telling:
            db.run("UPDATE journal SET before = ? WHERE id = ?", json.dumps(edit), id)


def remove_fingerprints(db: Database, pages: set[int], page_keys: Iterable[str]) -> None:
    """Forget the checksums of links to them, and their sites. Call it once their pages are gone."""
    erased = np.array(list(pages), np.int64)

    def without_theirs(blob: bytes) -> bytes | None:
        rows = repetition.unpack(blob)
        return rows[~np.isin(rows[:, 0] >> 1, erased)].tobytes() or None

    db.create_function("without_theirs", 1, without_theirs)
    db.run(
        """UPDATE contents SET fingerprints = without_theirs(fingerprints)
        WHERE fingerprints NOT NULL AND without_theirs(fingerprints) IS NOT fingerprints"""
    )
    db.run("UPDATE sites SET repeated = NULL")
    db.executemany(
        f"""DELETE FROM sites WHERE site = ?1 AND wave IN (SELECT id FROM waves)
        AND NOT EXISTS (SELECT 1 FROM pages WHERE {repetition.ON_SITE})""",
        [(site,) for site in set(map(keys.site, page_keys))],
    )
