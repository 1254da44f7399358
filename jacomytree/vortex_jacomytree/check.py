"""`vortex check`: checks the file, recounts each wave from it, and compares that with memory."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from vortex_idl.domain.counting import ALL_LINKS, Places
from vortex_idl.generated.model import STATUSES
from vortex_jacomytree import file_check, recount, wave_names
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database
from vortex_jacomytree.long_work import interruptible
from vortex_jacomytree.memory.arrays import CHUNK, Array, id_array, pack, padded, tally
from vortex_jacomytree.memory.network import count_degrees
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.memory.pair_weights import PairWeights
from vortex_jacomytree.memory.places import counted_codes
from vortex_jacomytree.memory.statuses import NO_ENTITY, status_code
from vortex_jacomytree.wave_views import WaveView, counting

MAX_FAULTS = 100


@dataclass(frozen=True)
class _Counts:
    """Memory's figures for one wave and one choice of places, as they were under the lock."""

    owner: Callable[[], Array]
    canonical: Callable[[], Array]
    indegree: Array
    pages: Array
    crawled: Array
    degrees: Array
    pairs: PairWeights
    places: Places


def _copy_counts(corpus: Corpus) -> _Counts:
    weights, pages, links = corpus.weights, corpus.pages, corpus.link_counts()
    arrays = links.indegree.copy(), weights.pages.copy(), weights.crawled.copy()
    columns = pages.owner.copy_later(), pages.canonical.copy_later()
    return _Counts(*columns, *arrays, links.degrees.copy(), links.pairs, links.places)


def check(corpus: Corpus) -> list[str]:
    with corpus.lock:
        db, second = corpus.open_reader(), corpus.open_reader()

    def faults() -> list[str]:
        # The file comes first, since a wave that is not in memory is loaded from it.
        with closing(db), interruptible(db):
            found = list(islice(file_check.inconsistencies(db), MAX_FAULTS))
        return found or _memory_faults(corpus)

    with closing(second):
        return file_check.damage_or(faults, second)


def _memory_faults(corpus: Corpus) -> list[str]:
    with corpus.lock:
        names = wave_names.names(corpus.db)
        try:
            held = [
                (wave, _copy_counts(counting(WaveView(corpus, wave), links)))
                for wave in names
                for links in dict.fromkeys((ALL_LINKS, corpus.settings.count_links))
            ]
        except (IndexError, ValueError) as error:
            return [f"The links of a wave cannot be counted: {error}."]
        status, count_nofollow = corpus.status.values.copy(), corpus.settings.count_nofollow
        kept_owners, size = corpus.page_table.owner.copy_later(), len(corpus.page_table)
        db = corpus.open_reader()
    with closing(db), interruptible(db):
        owners = recount.owners(db, size)
        found = chain(
            _differences("The owner of page", owners, kept_owners()),
            (
                f"In the wave {names[wave]!r}: {fault}" if len(names) > 1 else fault
                for wave, counts in held
                for fault in _count_faults(db, wave, owners, counts, status, count_nofollow)
            ),
        )
        return list(islice(found, MAX_FAULTS))


def _differences(what: str, counted: Array, kept: Array) -> Iterator[str]:
    counted = padded(counted, len(kept))
    for id in np.flatnonzero(counted != kept):
        yield f"{what} {id} is {kept[id]} in memory, and {counted[id]} by the file."


class _Weights:
    """The file's weight for each pair of entities that memory has, and for a few that it lacks."""

    def __init__(self, held: PairWeights) -> None:
        self._pairs, self._kept = held.whole()
        self._counted, self._lacking = np.zeros_like(self._kept), Counter[int]()

    def add(self, sources: Array, targets: Array) -> None:
        pairs, counts = tally(pack(sources, targets))
        places = np.searchsorted(self._pairs, pairs)
        known = places < np.searchsorted(self._pairs, pairs, "right")
        self._counted[places[known]] += counts[known]
        for pair, count in zip(pairs[~known].tolist(), counts[~known].tolist(), strict=True):
            if pair in self._lacking or len(self._lacking) < MAX_FAULTS:
                self._lacking[pair] += count

    def degrees(self, status: Array) -> Array:
        degrees = np.zeros((3, len(status)), np.int32)
        pairs = np.append(self._pairs[self._counted > 0], id_array(self._lacking))
        for first in range(0, len(pairs), CHUNK):
            count_degrees(degrees, pairs[first : first + CHUNK], status, 1)
        return degrees

    def faults(self) -> Iterator[str]:
        places = np.flatnonzero(self._counted != self._kept)[:MAX_FAULTS]
        wrong = [(self._pairs[at], self._kept[at], self._counted[at]) for at in places]
        for pair, kept, counted in sorted(wrong + [(p, 0, n) for p, n in self._lacking.items()]):
            yield (
                f"The weight from entity {pair >> 32} to {pair & 0xFFFFFFFF} is "
                f"{kept} in memory, and {counted} by the file."
            )


def _count_faults(
    db: Database, wave: int, all_owners: Array, held: _Counts, status: Array, count_nofollow: bool
) -> Iterator[str]:
    size = len(all_owners)
    owner = np.where(recount.shown(db, wave, size), all_owners, np.int32(ABSENT))
    ends, linking = recount.canonical(db, wave, size), recount.sources(db, wave)
    named = np.append(linking, *recount.numbers(db, "page", f"fetches WHERE wave = {wave}"))
    for page in np.unique(named[owner[named] == ABSENT]):
        yield f"Page {page} has links or a fetch, and is not among the pages."
    indegree, weights = np.zeros(size, np.int32), _Weights(held.pairs)
    for stored in recount.links(db, wave, linking, ends):
        is_stray = (stored.targets >= size) | (owner.take(stored.targets, mode="clip") == ABSENT)
        if is_stray.any():
            for page, target in zip(
                stored.sources[is_stray], stored.targets[is_stray], strict=True
            ):
                yield f"Page {page} links to {target}, which is not among the pages."
            stored = recount.Links(*(column[~is_stray] for column in stored))
        sources, targets, places = recount.edges(stored, ends, count_nofollow)
        counts = np.isin(places, list(counted_codes(held.places)))
        np.add.at(indegree, targets[counts], np.int32(1))
        weights.add(owner[sources[counts]], owner[targets[counts]])
    (captured,) = recount.numbers(db, "page", f"fetches WHERE wave = {wave} AND content NOT NULL")
    read = owner[np.unique(ends[captured])]
    pages = np.zeros(len(status), np.int64)
    np.add.at(pages, owner[(owner != ABSENT) & (ends == np.arange(size, dtype=np.int32))], 1)
    codes = np.full(len(status), NO_ENTITY, np.int8)
    for name in STATUSES:
        codes[recount.numbers(db, "id", f"entities WHERE status = '{name}'")[0]] = status_code(name)
    degrees = weights.degrees(codes)
    yield from _differences("The owner, in the wave, of page", owner, held.owner())
    yield from _differences("The alias of page", ends, held.canonical())
    for what, counted, kept in (
        ("The indegree of page", indegree, held.indegree),
        ("The status of entity", codes, status),
        ("The page count of entity", pages, held.pages),
        ("The crawled page count of entity", np.bincount(read[read != ABSENT]), held.crawled),
        ("The cited count of entity", degrees[0], held.degrees[0]),
        ("The indegree of entity", degrees[1], held.degrees[1]),
        ("The outdegree of entity", degrees[2], held.degrees[2]),
    ):
        yield from _differences(what, counted, kept)
    yield from weights.faults()
