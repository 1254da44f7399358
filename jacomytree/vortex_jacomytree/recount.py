"""Works out, from the file alone, what memory should hold. check.py compares the two.

Memory is kept up to date by increments, in which a mistake would otherwise go unseen. So the code
here counts everything afresh, and shares as little as it can with `memory/`. It reads the file a
part at a time, and keeps nothing but arrays.
"""

import json
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.model import ROOT
from vortex_idl.rpc import work
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory import wave_pages
from vortex_jacomytree.memory.arrays import Array, parse_ints
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.memory.places import MANUAL_CODE
from vortex_jacomytree.stored_words import MANUAL
from vortex_jacomytree.wave_sql import EVERY_WAVE, links_in

KEYS_AT_ONCE, SOURCES_AT_ONCE = 50_000, 1000

_SETS = "links CROSS JOIN link_sets ON id = link_set"


def numbers(db: Database, columns: str, rest: str) -> list[Array]:
    """Some columns of integers. `rest` is what follows FROM."""
    selected = ", ".join(f"group_concat({column})" for column in columns.split())
    return list(map(parse_ints, db.rows(f"SELECT {selected} FROM {rest}")[0]))


def owners(db: Database, size: int) -> Array:
    """The entity of each page. The keys are read in order, so those of a prefix lie together."""
    owner, start, done = np.full(size, ABSENT, np.int32), "", 0
    query = """SELECT group_concat(id), json_group_array(key)
        FROM (SELECT id, key FROM stored_pages WHERE key >= ? ORDER BY key LIMIT ?)"""
    with work.stage("Finding the owner of each page", size) as report:
        while (row := db.rows(query, start, KEYS_AT_ONCE)[0])[0]:
            ordered = json.loads(row[1])
            owner[parse_ints(row[0])] = _owners_of(db, ordered)
            start, done = ordered[-1] + "\x01", done + len(ordered)
            report(done)
    return owner


def _owners_of(db: Database, ordered: list[str]) -> Array:
    """A prefix comes after those that it lies in, and so has the last word on its pages."""
    found = np.full(len(ordered), ROOT, np.int32)

    def give(low: str, high: str, entity: int) -> None:
        found[bisect_left(ordered, low) : bisect_left(ordered, high)] = entity

    for key, is_page, is_host, entity in db.rows(
        f"""SELECT key, page, host, entity FROM prefixes
        WHERE key {IN_LIST} OR key BETWEEN ? AND ? ORDER BY key, page""",
        *(as_json(keys.ancestors(ordered[0])), ordered[0], ordered[-1]),
    ):
        # `;` is the character after `:`, and no key has one as high as \x7f.
        if is_page:
            give(key, key + "\x01", entity)
            give(key + "f:", key + "f;", entity)
            give(key + "q:", key + "q;", entity)
        elif is_host:
            give(key, key + "h:", entity)
            give(key + "h;", key + "\x7f", entity)
        else:
            give(key, key + "\x7f", entity)
    return found


def shown(db: Database, wave: int, size: int) -> Array:
    """A mask of the pages that a wave shows."""
    mask = wave_pages.read(db, wave, size)
    mask[db.column("SELECT page FROM start_pages")] = True
    for source, blob in db.rows(f"SELECT source, targets FROM {_SETS} WHERE wave = {EVERY_WAVE}"):
        targets = np.frombuffer(blob, "<u4") >> 1
        mask[source] = mask[targets[targets < size]] = True
    pages, targets = numbers(db, "page target", "renames")
    while len(more := targets[mask[pages] & ~mask[targets]]):
        mask[more] = True
    return mask


def canonical(db: Database, wave: int, size: int) -> Array:
    """For each page, the one at the end of its chain of aliases."""
    step, ends = np.zeros(size, np.int32), np.arange(size, dtype=np.int32)
    for pages, targets in (
        numbers(db, "page redirect", f"fetches WHERE wave = {wave} AND is_alias AND redirect"),
        numbers(db, "page target", "renames"),
    ):
        step[pages] = ends[pages] = targets
    aliases = np.flatnonzero(step)
    for page in aliases[step[step[aliases]] > 0].tolist():
        end, seen = page, set()
        while step[end] and end not in seen:
            seen.add(end)
            end = int(step[end])
        ends[page] = end
    return ends


class Links(NamedTuple):
    """Links as they are stored, with a line for each."""

    sources: Array
    targets: Array
    nofollow: Array
    places: Array


def sources(db: Database, wave: int) -> Array:
    each = (f"SELECT source FROM links WHERE {links_in(one)}" for one in (EVERY_WAVE, wave))
    rest = f"({' UNION '.join(each)})"
    return numbers(db, "source", rest)[0]


def links(db: Database, wave: int, linking: Array, ends: Array) -> Iterator[Links]:
    """The links of some pages, in parts. Those of a page and of its aliases are in one part."""
    linking = linking[np.argsort(ends[linking], kind="stable")]
    cuts = np.unique(np.searchsorted(ends[linking], ends[linking[::SOURCES_AT_ONCE]])).tolist()
    query = f"""SELECT source, origin, targets, places FROM {_SETS}
        WHERE source {IN_LIST} AND wave IN ({EVERY_WAVE}, {wave})"""
    with work.stage("Counting the links", len(linking)) as report:
        for first, end in pairwise([*cuts, len(linking)]):
            report(first)
            rows = db.rows(query, as_json(linking[first:end]))
            counts = [len(row[2]) // 4 for row in rows]
            places = b"".join(
                bytes([MANUAL_CODE]) * count if origin == MANUAL else codes or bytes(count)
                for (_, origin, _, codes), count in zip(rows, counts, strict=True)
            )
            packed = np.frombuffer(b"".join(row[2] for row in rows), "<u4").astype(np.int64)
            pages = np.repeat([row[0] for row in rows], counts)
            yield Links(pages, packed >> 1, packed & 1, np.frombuffer(places, np.uint8))


def edges(stored: Links, ends: Array, count_nofollow: bool) -> tuple[Array, Array, Array]:
    """The distinct pairs of different pages, with aliases followed, and the best place of each."""
    pairs = ends[stored.sources].astype(np.int64) << 32 | ends[stored.targets]
    order = np.argsort(pairs)
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    starts, targets = np.divmod(pairs[order[firsts]], 1 << 32)
    keep = starts != targets
    if not count_nofollow:
        keep &= np.minimum.reduceat(stored.nofollow[order], firsts) == 0
    return starts[keep], targets[keep], np.maximum.reduceat(stored.places[order], firsts)[keep]
