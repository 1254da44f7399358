"""Finds the links that belong to a site's template, although no markup says so.

Where one page leaves a link's place in doubt, a worker gives the link a *fingerprint*: a checksum
of its target and the words around it. Those are stored with the capture. A fingerprint that many
pages of a site have is *repeated*, and a content link that has it becomes `menu`.

A site is one host, whoever owns its pages, so no edit of a boundary changes a place. `settle` works
its places out from the captures that the wave has, and from nothing else, so their order does not
matter. To run it after each batch would take quadratic time. It runs whenever a site
has doubled, and at the end of an iteration. The table `sites` says what is left to do,
and is written with each batch, so a kill loses nothing.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import LinkPlace, Outlinks
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, distinct, tally
from vortex_jacomytree.memory.found_links import FoundLinks
from vortex_jacomytree.memory.places import CODES
from vortex_jacomytree.stored_words import CONTENT, CRAWL, MENU

# A fingerprint is repeated on at least `FEWEST` pages, if they are over a third of the site. Fewer
# would take in a post that is also shown on some pages of archives. `MANY` are always enough, since
# one part of a large site may have a template of its own.
FEWEST, MANY = 3, 25
PAGES_AT_ONCE = 1000

# The condition that `key` is on the site ?1 itself, and on none of its subdomains or ports, whose
# next token starts with `h` or `t`.
ON_SITE = "(key >= ?1 AND key < ?1 || 'h' OR key >= ?1 || 'i' AND key < ?1 || 't')"


def pack(links: Outlinks, ids: list[int]) -> bytes | None:
    """The column `fingerprints` of a capture, where `ids` gives the page of each row."""
    if not links.fingerprints:
        return None
    if not len(links.fingerprints) == len(links.places) == len(links.targets):
        raise Refused("fingerprints must be empty, or as long as targets and places.")
    found, sure = dict[int, int](), set[int]()
    for row, place, fingerprint in zip(
        links.targets, links.places, links.fingerprints, strict=True
    ):
        if fingerprint:
            # Two addresses may have one key. Their link is then repeated if both are.
            code = ids[row] * 2 + (place == CONTENT)
            found[code] = (found.get(code, 0) + fingerprint) % 2**32
        elif place == CONTENT:
            sure.add(ids[row])
    pairs = [pair for pair in found.items() if pair[0] >> 1 not in sure]
    return np.array(pairs, "<u4").tobytes() if pairs else None


def unpack(blob: bytes) -> Array:
    """A row for each link: its target times 2, plus 1 if it seems content; and its fingerprint."""
    return np.frombuffer(blob, "<u4").reshape(-1, 2)


class Sites:
    """What one batch of fetches does to the table `sites`."""

    def __init__(self, db: Database, wave: int) -> None:
        self._db = db
        self._wave = wave
        self._changed = Counter[str]()
        self._repeated: dict[str, set[int]] = {}

    def note(self, key: str) -> None:
        """Say that a page's capture may have changed."""
        self._changed[keys.site(key)] += 1

    def apply(self, key: str, links: FoundLinks, fingerprints: bytes | None) -> None:
        """Place a new page's links by what was last found, which spares `settle` a rewrite."""
        if not fingerprints:
            return
        if (site := keys.site(key)) not in self._repeated:
            query = "SELECT repeated FROM sites WHERE wave = ? AND site = ?"
            blob = self._db.value(query, self._wave, site) or b""
            self._repeated[site] = set(np.frombuffer(blob, "<u4").tolist())
        if repeated := self._repeated[site]:
            pairs = unpack(fingerprints).tolist()
            links.set_place({c >> 1 for c, mark in pairs if c & 1 and mark in repeated}, MENU)

    def write(self) -> None:
        self._db.executemany(
            """INSERT INTO sites (wave, site, changed) VALUES (?1, ?2, ?3)
            ON CONFLICT (wave, site) DO UPDATE SET changed = changed + ?3""",
            [(self._wave, *change) for change in self._changed.items()],
        )


def settle_grown(corpus: Corpus, stored: list[str]) -> None:
    """Settle the sites of these keys, where enough has changed since the last time."""
    query = f"""SELECT site FROM sites WHERE wave = ? AND site {IN_LIST}
        AND changed >= pages AND changed + pages >= {FEWEST}"""
    for site in corpus.db.column(query, corpus.wave, as_json(set(map(keys.site, stored)))):
        _settle_site(corpus, site)


def settle(corpus: Corpus) -> None:
    """Settle every site that has changed. Whatever stores captures must call it at its end."""
    query = "SELECT site FROM sites WHERE wave = ? AND changed"
    for site in corpus.db.column(query, corpus.wave):
        _settle_site(corpus, site)


class _Capture(NamedTuple):
    page: int
    digest: int | None
    title: str | None
    fingerprints: bytes | None


def _settle_site(corpus: Corpus, site: str) -> None:
    db, wave = corpus.db, corpus.wave
    rows = db.rows(
        f"""SELECT page, digest, title, fingerprints FROM pages p
        CROSS JOIN fetches ON wave = ?2 AND page = p.id JOIN contents c ON c.id = content
        WHERE {ON_SITE} AND listed IS NULL""",
        *(site, wave),
    )
    captures = list(map(_Capture._make, rows))
    doubtful = [(one.page, one.fingerprints) for one in captures if one.fingerprints]
    repeated = _repeated(captures) if doubtful else set[int]()
    for first in range(0, len(doubtful), PAGES_AT_ONCE):
        some = dict(doubtful[first : first + PAGES_AT_ONCE])
        corpus.links.set_places(wave, dict(_misplaced(db, wave, some, repeated)))
    db.run(
        "UPDATE sites SET pages = ?, changed = 0, repeated = ? WHERE wave = ? AND site = ?",
        *(len(captures), np.array(sorted(repeated), "<u4").tobytes(), wave, site),
    )


def _repeated(captures: list[_Capture]) -> set[int]:
    """The same page at several addresses counts once."""
    versions: dict[object, set[bytes]] = {}
    for page, digest, title, blob in captures:
        versions.setdefault(page if digest is None else (digest, title), set()).add(blob or b"")
    each_page = [distinct(unpack(b"".join(blobs))[:, 1]) for blobs in versions.values()]
    values, counts = tally(np.concatenate(each_page))
    needed = max(FEWEST, min(MANY, len(versions) // 3 + 1))
    return set(values[counts >= needed].tolist())


def _misplaced(
    db: Database, wave: int, pages: dict[int, bytes], repeated: set[int]
) -> Iterator[tuple[int, dict[int, LinkPlace]]]:
    """Each page that has links in the wrong place, with their right places by target."""
    for page, targets, codes in db.rows(
        f"""SELECT source, targets, places FROM json_each(?) j CROSS JOIN links
        ON source = j.value AND wave = ? AND origin = '{CRAWL}'
        JOIN link_sets s ON s.id = link_set WHERE places NOT NULL""",
        *(as_json(pages), wave),
    ):
        right = {
            code >> 1: MENU if fingerprint in repeated else CONTENT
            for code, fingerprint in unpack(pages[page]).tolist()
            if code & 1
        }
        if right:
            stored = zip((np.frombuffer(targets, "<u4") >> 1).tolist(), codes, strict=True)
            if any(end in right and CODES[right[end]] != code for end, code in stored):
                yield page, right
