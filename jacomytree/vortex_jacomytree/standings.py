"""How every entity's last crawl in a wave stands, as arrays, for counts, filters and selection."""

from collections.abc import Collection
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from vortex_idl.domain.verdicts import NO_VERDICT, READ, coverage_text
from vortex_idl.generated.crawl import Coverage
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT, VERDICTS, VerdictCode
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.loaded_waves import WaveMemory
from vortex_jacomytree.memory.arrays import Array, is_among, mask_of, parse_ints
from vortex_jacomytree.memory.statuses import NO_ENTITY, is_crawled_by_default, is_excluded
from vortex_jacomytree.stored_verdicts import outdated_code
from vortex_jacomytree.stored_words import STOPPED
from vortex_jacomytree.wave_sql import visits_of

_NAMES = (*VERDICTS, NO_VERDICT)
_NONE, _STOPPED = _NAMES.index(NO_VERDICT), _NAMES.index(STOPPED)
_READ = [_NAMES.index(code) for code in READ]

# SQLite hands over one number for each visit much sooner than a row. From the highest bits down,
# it holds the entity, the iteration, three flags, and the index of the verdict in `_NAMES`.
_OUTDATED, _TO_RETRY, _HAS_REPORT, _CODE = 128, 64, 32, 31
_CASES = " ".join(f"WHEN '{code}' THEN {index}" for index, code in enumerate(VERDICTS))
_PACKED = f"""(entity << 32) + (iteration << 8) + (outdated_by NOT NULL) * {_OUTDATED}
    + (to_retry > 0) * {_TO_RETRY} + (report NOT NULL) * {_HAS_REPORT}
    + CASE coalesce(counts_as, verdict) {_CASES} ELSE {_NONE} END"""


@dataclass(frozen=True)
class Standings:
    """Each array is by entity, and may be shared: never change one."""

    codes: Array
    iteration: Array
    """That of its last visit, or 0."""
    unvisited: Array
    """The wave has not crawled it to the end, and is not crawling it."""
    failed_for_now: Array
    """Its last visit has pages that failed for a cause that may pass."""
    unfinished: Array
    """That, or its last visit was stopped, or its boundaries have changed since."""

    def having(self, verdicts: Collection[str]) -> Array:
        if unknown := set(verdicts).difference(_NAMES):
            raise Refused(f"{unknown.pop()!r} is not a verdict. Use {', '.join(_NAMES)}.")
        mask: Array = is_among(self.codes, [_NAMES.index(name) for name in verdicts])
        mask[ROOT] = False
        return mask

    def by_entity(self) -> dict[int, VerdictCode]:
        ids = np.flatnonzero(self.codes != _NONE)
        pairs = zip(ids.tolist(), self.codes[ids].tolist(), strict=True)
        return {entity: VERDICTS[code] for entity, code in pairs}

    def coverage(self, status: Array) -> Coverage | None:
        counted = is_crawled_by_default(status) | ((self.codes != _NONE) & ~is_excluded(status))
        *counts, not_crawled = np.bincount(self.codes[counted], minlength=len(_NAMES)).tolist()
        by_verdict = {code: count for code, count in zip(VERDICTS, counts, strict=True) if count}
        if not (entities := sum(counts) + not_crawled):
            return None
        return Coverage(
            entities=entities,
            read=sum(counts[code] for code in _READ),
            by_verdict=by_verdict,
            not_crawled=not_crawled,
            summary=coverage_text(by_verdict, not_crawled),
        )


_kept: WeakKeyDictionary[WaveMemory, tuple[object, Standings]] = WeakKeyDictionary()


def of_wave(corpus: Corpus) -> Standings:
    """Call it with the lock. The answer is kept until the next write."""
    if corpus.db.in_transaction:
        return _read(corpus)
    stamp, kept = (corpus.commits, corpus.db.total_changes), _kept.get(corpus.memory)
    if not kept or kept[0] != stamp:
        kept = _kept[corpus.memory] = stamp, _read(corpus)
    return kept[1]


def _read(corpus: Corpus) -> Standings:
    network = corpus.network()
    size = len(network.status)
    found = corpus.db.value(
        f"""SELECT group_concat({_PACKED}) FROM visits
        WHERE kind = 'full' AND {visits_of(corpus.wave)}"""
    )
    visits = parse_ints(found)
    visits = visits[(visits >> 32) < size]
    visits = visits[network.status[visits >> 32] != NO_ENTITY]
    unvisited = ~mask_of(visits[(visits & _CODE) != _STOPPED] >> 32, size)
    unvisited[ROOT] = False
    # Few entities have been visited, so only those are looked at. Sorted, each one's last is last.
    visits = np.sort(visits)
    visits = visits[np.diff(visits >> 32, append=-1) != 0]
    ids, last = visits >> 32, visits & 0xFFFFFFFF
    codes, has_pages = (last & _CODE).astype(np.int8), network.crawled_pages[ids] > 0
    emptied = ((last & _HAS_REPORT) > 0) & np.isin(codes, _READ) & ~has_pages
    outdated = (codes != _NONE) & (((last & _OUTDATED) > 0) | emptied)
    for read in (False, True):
        codes[outdated & (has_pages == read)] = _NAMES.index(outdated_code(read))
    failed_for_now = (codes != _NONE) & ((last & _TO_RETRY) > 0)
    unfinished = failed_for_now | outdated | (codes == _STOPPED)
    all_codes, iterations = np.full(size, _NONE, np.int8), np.zeros(size, np.int32)
    all_codes[ids], iterations[ids] = codes, last >> 8
    masks = mask_of(ids[failed_for_now], size), mask_of(ids[unfinished], size)
    return Standings(all_codes, iterations, unvisited, *masks)
