"""A page's links as the file holds them, with their places, anchors, dates and sentences.

A row of `link_sets` holds a page's links of one origin. The targets and the places are packed
blobs, which the link pool loads as they are. The rest is compressed in `link_details`, and is read
only on demand.
"""

import json
import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from vortex_idl.generated.model import LINK_ORIGINS, LinkOrigin, LinkPlace
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, run_starts
from vortex_jacomytree.memory.places import CODES, MANUAL_CODE, PLACE_OF, best
from vortex_jacomytree.stored_words import CRAWL, MANUAL, UNKNOWN_PLACE
from vortex_jacomytree.wave_sql import EVERY_WAVE

# A link's anchor text, nofollow flag, date first seen, place and sentence. It is a plain tuple
# because a named one takes several times as long to make, and a crawl makes millions.
StoredLink = tuple[str, bool, int, LinkPlace, str]
# A page's links, by target.
PageLinks = dict[int, StoredLink]
# A page's packed targets and the codes of their places, as the link pool takes them.
PoolRow = tuple[bytes, bytes]
# The columns `targets`, `date`, `details` and `places` of a set.
EncodedSet = tuple[bytes, int, bytes | None, bytes | None]

# For a query on `link_sets s`.
_COLUMNS = "targets, date, (SELECT details FROM link_details d WHERE d.id = s.id), places"
_SMALL_WINDOW_BITS = 12
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def joined(one: StoredLink, other: StoredLink) -> StoredLink:
    """Two links to one target as one.

    It has the better place and the earlier date, and is nofollow only if both are. Its anchor text
    is the first, unless the other comes with a better place.
    """
    place = best(one[3], other[3])
    if one[3] not in (place, UNKNOWN_PLACE):
        one, other = other, one
    return one[0] or other[0], one[1] and other[1], min(one[2], other[2]), place, one[4] or other[4]


def by_target(targets: list[int], links: Iterable[StoredLink]) -> PageLinks:
    """Some links, of which those with the same target are joined."""
    links = list(links)
    row = dict(zip(targets, links, strict=True))
    if len(row) < len(targets):
        row = {}
        for target, link in zip(targets, links, strict=True):
            row[target] = joined(row[target], link) if target in row else link
    return row


def without_sentences(row: PageLinks) -> PageLinks:
    return {target: (*link[:4], "") for target, link in row.items()}


def _compressed(data: bytes) -> bytes:
    """zlib's usual tables take longer to set up than a page's anchors take to compress."""
    if len(data) > 1 << _SMALL_WINDOW_BITS:
        return zlib.compress(data, 1)
    compressor = zlib.compressobj(1, wbits=_SMALL_WINDOW_BITS, memLevel=5)
    return compressor.compress(data) + compressor.flush()


def encode(row: PageLinks) -> EncodedSet:
    return encode_columns(list(row), *zip(*row.values(), strict=True))


def encode_columns(
    targets: list[int],
    anchors: Sequence[str],
    nofollow: Sequence[bool],
    dates: Sequence[int],
    places: Sequence[LinkPlace],
    sentences: Sequence[str],
) -> EncodedSet:
    """One date may stand for all, and the other columns may be empty if they say nothing."""
    packed = np.array(targets, "<u4")
    packed += packed
    if any(nofollow):
        packed |= np.array(nofollow, "<u4")
    details = [anchors if any(anchors) else (), dates if len(set(dates)) > 1 else ()]
    if any(sentences):
        details.append(sentences)
    blob = _compressed(_to_json(details).encode()) if any(details) else None
    is_placed = places.count(UNKNOWN_PLACE) < len(places)
    codes = bytes(map(CODES.__getitem__, places)) if is_placed else None
    return packed.tobytes(), dates[0], blob, codes


def unpack_details(details: bytes | None) -> list[list[Any]]:
    """The anchors, the dates and perhaps the sentences. A list that says nothing is empty."""
    return json.loads(zlib.decompress(details).decode()) if details else [[], []]


def _decode(blob: bytes, date: int, details: bytes | None, codes: bytes | None) -> PageLinks:
    packed = np.frombuffer(blob, "<u4")
    anchors, dates, *more = unpack_details(details)
    values = zip(
        anchors or repeat(""),
        (packed & 1).astype(bool).tolist(),
        dates or repeat(date),
        [PLACE_OF[code] for code in codes] if codes else repeat(UNKNOWN_PLACE),
        more[0] if more else repeat(""),
        strict=False,
    )
    return dict(zip((packed >> 1).tolist(), values, strict=True))


def read_set(db: Database, id: int | None) -> PageLinks:
    if id is None:
        return {}
    return _decode(*db.rows(f"SELECT {_COLUMNS} FROM link_sets s WHERE id = ?", id)[0])


def insert_sets(
    db: Database, sets: list[tuple[int, bytes, int, bytes | None, bytes | None]]
) -> None:
    """Each is an id, and what `encode` gives."""
    db.insert_many("link_sets", ("id", "targets", "date", "places"), [(*s[:3], s[4]) for s in sets])
    db.insert_many("link_details", ("id", "details"), [(s[0], s[3]) for s in sets if s[3]])


def delete_sets(db: Database, ids: list[int]) -> None:
    for table in ("link_sets", "link_details"):
        db.run(f"DELETE FROM {table} WHERE id {IN_LIST}", as_json(ids))


def rewrite_set(db: Database, id: int, row: PageLinks) -> None:
    delete_sets(db, [id])
    insert_sets(db, [(id, *encode(row))])


class LinkSet(NamedTuple):
    origin: LinkOrigin
    captured_at: int | None
    """The date of the capture that these links came with, if they did."""
    links: PageLinks


def read_sets(db: Database, wave: int, pages: list[int]) -> dict[int, list[LinkSet]]:
    """The sets of some pages that count in a wave."""
    found: dict[int, list[LinkSet]] = {page: [] for page in pages}
    for page, origin, captured_at, *columns in db.rows(
        f"""SELECT source, origin, captured_at, {_COLUMNS}
        FROM json_each(?1) j CROSS JOIN links l ON source = j.value
        CROSS JOIN link_sets s ON s.id = link_set
        LEFT JOIN fetches f ON origin = '{CRAWL}' AND f.wave = ?2 AND page = source
        WHERE +l.wave IN ({EVERY_WAVE}, ?2)""",
        *(as_json(found), wave),
    ):
        found[page].append(LinkSet(origin, captured_at, _decode(*columns)))
    return found


def resolved(one: LinkSet, canonical: Array) -> LinkSet:
    """The same set, with each link under the page that its target counts for."""
    named = list(one.links)
    if (ends := canonical[named].tolist()) == named:
        return one
    return one._replace(links=by_target(ends, one.links.values()))


def by_precedence(sets: list[LinkSet]) -> list[LinkSet]:
    return sorted(sets, key=lambda one: LINK_ORIGINS.index(one.origin))


def merged(sets: list[LinkSet]) -> PageLinks:
    """Several sets, in their order of precedence, as one. See `joined`."""
    whole = sets[0].links if sets else {}
    for one in sets[1:]:
        row = one.links
        shared = {end: joined(whole[end], row[end]) for end in whole.keys() & row.keys()}
        whole = whole | row | shared
    if len(sets) > 1:
        for target in (end for one in sets if one.origin == MANUAL for end in one.links):
            whole[target] = *whole[target][:3], UNKNOWN_PLACE, whole[target][4]
    return whole


def read_links(db: Database, wave: int, page: int) -> PageLinks:
    """All the links of a page that count in a wave."""
    return merged(by_precedence(read_sets(db, wave, [page])[page]))


def pool_row(origin: LinkOrigin, targets: bytes, places: bytes | None) -> PoolRow:
    if origin == MANUAL:
        return targets, bytes([MANUAL_CODE]) * (len(targets) // 4)
    return targets, places or bytes(len(targets) // 4)


def read_pool_row(db: Database, wave: int, page: int) -> PoolRow:
    """The targets and places of `read_links`."""
    sets = db.rows(
        f"""SELECT origin, targets, places FROM links JOIN link_sets ON id = link_set
        WHERE source = ? AND wave IN ({EVERY_WAVE}, ?)""",
        *(page, wave),
    )
    if len(sets) < 2:
        return pool_row(*sets[0]) if sets else (b"", b"")
    targets, places = map(b"".join, zip(*(pool_row(*one) for one in sets), strict=True))
    packed = np.frombuffer(targets, "<u4")
    # Sorted, a link that may be followed comes before its nofollow twin, and so is the one kept.
    order = np.argsort(packed)
    starts = run_starts(packed[order] >> 1)
    codes = np.maximum.reduceat(np.frombuffer(places, np.uint8)[order], starts)
    return packed[order[starts]].tobytes(), codes.tobytes()


def read_targets(db: Database, wave: int, page: int) -> bytes:
    """The packed targets of `read_links`."""
    return read_pool_row(db, wave, page)[0]
