"""`diffWELinks`: each entity link of either wave, and what became of it."""

import secrets
import threading
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import Counted, EntityRef, VerdictCode
from vortex_idl.generated.waves import LINK_CHANGES, DiffQuery, LinkChange, LinkDiff
from vortex_jacomytree.comparison.coverage import Doubt, SameHost, doubts
from vortex_jacomytree.comparison.imported import with_imports
from vortex_jacomytree.comparison.observation import Observation, observe
from vortex_jacomytree.comparison.places import place_doubts
from vortex_jacomytree.comparison.waves_compared import read_query
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, distinct, pack, unpack
from vortex_jacomytree.memory.network import Edges
from vortex_jacomytree.paging import check_limit, cursor_at, read_cursor
from vortex_jacomytree.queries.weighing import weighing

MAX_LINKS = 1_000_000
# Comparisons of one corpus whose later slices can still be asked for.
KEPT_COMPARISONS = 8

_GAINED, _LOST, _UNKNOWN, _KEPT = (
    LINK_CHANGES.index(change) for change in ("gained", "lost", "unknown", "kept")
)
_REASONS = {
    Doubt.SOURCE_NOT_READ: "The source was not read in {wave}{verdict}.",
    Doubt.SOURCE_NOT_ARCHIVED: "The source is not archived in {wave}.",
    Doubt.PAGE_NOT_ARCHIVED: "A page that carries the link is not archived in {wave}.",
    Doubt.PAGE_FAILED: "A page that carries the link failed in {wave}.",
    Doubt.PARTLY_READ: "A page that carries the link was only partly read in {wave}.",
    Doubt.NOT_REACHED: "The visit in {wave} did not reach a page that carries the link{verdict}.",
    Doubt.PLACE_UNKNOWN: (
        "In {wave} the source links to it in a place that does not count, and in the other wave "
        "the place is unknown."
    ),
    Doubt.OTHER_PLACE: "In {wave} the same link lies in a place that does not count.",
    Doubt.NOT_READ_IN_FULL: (
        "The link was imported with no page, and the visit in {wave} did not read all of its "
        "source{verdict}."
    ),
    Doubt.TARGET_NOT_A_NODE: "The target is not in the network that was imported into {wave}.",
}


@dataclass(frozen=True)
class _Comparison:
    """The rows of a diff, in their order. It holds numbers alone, and no one's name or address."""

    counts: dict[LinkChange, int]
    counted: Counted
    pairs: Array
    weights: Array
    """A line for each wave."""
    changes: Array
    doubts: Array
    names: tuple[str, ...]
    verdicts: tuple[dict[int, VerdictCode | None], ...]


_kept: WeakKeyDictionary[Corpus, dict[str, _Comparison]] = WeakKeyDictionary()
_kept_lock = threading.Lock()


def diff(corpus: Corpus, query: DiffQuery) -> LinkDiff:
    """A cursor names a comparison that is kept, so a crawl cannot shift rows between slices."""
    check_limit(query.limit, MAX_LINKS)
    if query.cursor:
        token, start = read_cursor(query.cursor, str, int)
        with _kept_lock:
            comparison = _kept.get(corpus, {}).get(token)
        if not comparison or start < 0:
            raise Refused("That comparison has expired. Read it again from its start.")
    else:
        token, start, comparison = secrets.token_hex(8), 0, _compare(corpus, query)
    found = _slice(corpus, comparison, slice(start, start + query.limit))
    if start + query.limit < len(comparison.pairs):
        found.cursor = cursor_at(token, start + query.limit)
        with _kept_lock:
            kept = _kept.setdefault(corpus, {})
            kept.pop(token, None)
            kept[token] = comparison
            if len(kept) > KEPT_COMPARISONS:
                del kept[next(iter(kept))]
    return found


def _compare(corpus: Corpus, query: DiffQuery) -> _Comparison:
    wanted = LINK_CHANGES if query.changes is None else query.changes
    if strange := set(wanted).difference(LINK_CHANGES):
        raise Refused(f"{strange.pop()!r} is not a change. Use {', '.join(LINK_CHANGES)}.")
    with corpus.lock:
        *views, chosen = read_query(corpus, query)
        scales = [weighing(view, query.weight) for view in views]
        waves = [observe(view) for view in views]
        db = corpus.open_reader()
    with closing(db):
        edges = [wave.network.edges(chosen, chosen) for wave in waves]
        pairs, weights = _side_by_side([scales[0].weighed(edges[0]), scales[1].weighed(edges[1])])
        changes = np.select([weights[0] == 0, weights[1] == 0], [_GAINED, _LOST], _KEPT)
        doubt = np.zeros(len(pairs), np.int8)
        for change, side in ((_LOST, 0), (_GAINED, 1)):
            these, having, lacking = changes == change, waves[side], waves[1 - side]
            doubt[these] = link_doubts(pairs[these], having, lacking, partial(on_same_host, db))
    before, after = scales[0].counted(edges[0]), scales[1].counted(edges[1])
    imported = scales[0].imported.weights(pairs) + scales[1].imported.weights(pairs)
    changes[doubt != Doubt.NONE] = _UNKNOWN
    counts = np.bincount(changes, minlength=len(LINK_CHANGES)).tolist()
    order = np.lexsort((-weights.max(axis=0), changes))
    order = order[np.array([change in wanted for change in LINK_CHANGES])[changes[order]]]
    return _Comparison(
        dict(zip(LINK_CHANGES, counts, strict=True)),
        replace(
            after, unknown=before.unknown + after.unknown, imported=int(np.count_nonzero(imported))
        ),
        *(pairs[order], weights[:, order], changes[order], doubt[order]),
        names=tuple(wave.name for wave in waves),
        verdicts=tuple({e: visit.verdict for e, visit in wave.visits.items()} for wave in waves),
    )


def link_doubts(
    pairs: Array, having: Observation, lacking: Observation, same_host: SameHost
) -> Array:
    """A `Doubt` for each of some packed pairs, in rising order, that only `having` links."""
    by_pages = with_imports(doubts(pairs, having, lacking, same_host), pairs, having, lacking)
    highest: Array = np.maximum(by_pages, place_doubts(pairs, having, lacking))
    return highest


def _side_by_side(edges: list[Edges]) -> tuple[Array, Array]:
    """The pairs of entities that either wave links, in rising order, and their weights in each."""
    packed = [pack(each.sources, each.targets) for each in edges]
    pairs = distinct(np.concatenate(packed))
    weights = np.zeros((len(edges), len(pairs)), np.int64)
    for line, each, own in zip(weights, edges, packed, strict=True):
        line[np.searchsorted(pairs, own)] = each.weights
    return pairs, weights


def on_same_host(db: Database, sources: Array, targets: Array) -> Array:
    if not len(sources):
        return np.zeros(0, bool)
    pages = as_json(distinct(np.append(sources, targets)))
    rows = db.rows(f"SELECT id, key FROM pages WHERE id {IN_LIST}", pages)
    host = {page: keys.site(key) for page, key in rows}
    ends = zip(sources.tolist(), targets.tolist(), strict=True)
    # An undo may have dropped a page since its wave was observed.
    return np.array([one in host and host[one] == host.get(other) for one, other in ends], bool)


def _slice(corpus: Corpus, comparison: _Comparison, part: slice) -> LinkDiff:
    @cache
    def reason(doubt: int, lacking: int, source: int) -> str:
        verdict = comparison.verdicts[lacking].get(source)
        return _REASONS[Doubt(doubt)].format(
            wave=f'"{comparison.names[lacking]}"',
            verdict=f" ({verdict})" if verdict and verdict != "complete" else "",
        )

    sources, targets = unpack(comparison.pairs[part])
    ids = distinct(np.append(sources, targets)).tolist()
    with corpus.lock:
        refs = corpus.refs(ids)
    before, after = comparison.weights[:, part].tolist()
    rows = zip(comparison.doubts[part].tolist(), after, sources.tolist(), strict=True)
    return LinkDiff(
        counts=comparison.counts,
        counted=comparison.counted,
        sources=sources.tolist(),
        targets=targets.tolist(),
        before=before,
        after=after,
        changes=[LINK_CHANGES[code] for code in comparison.changes[part].tolist()],
        reasons=[
            reason(doubt, int(not now), source) if doubt else "" for doubt, now, source in rows
        ],
        entities=[refs.get(id) or EntityRef(id=id, name="(deleted)", status="OUT") for id in ids],
    )
