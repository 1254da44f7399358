"""The call `getProvenance`."""

import json

import numpy as np

from vortex_idl.domain.provenance import LISTED_SEEDS
from vortex_idl.generated.model import ROOT, STATUSES, VERDICTS, Settings
from vortex_idl.generated.provenance import (
    EnteredSeed,
    EntityGroup,
    FetchCount,
    Provenance,
    SeedGroup,
)
from vortex_jacomytree import standings, stop_entries
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import decisions
from vortex_jacomytree.fact_recording import FOUND_ENTITIES
from vortex_jacomytree.memory.arrays import Array, parse_ints
from vortex_jacomytree.memory.statuses import NO_ENTITY, is_waiting, status_code
from vortex_jacomytree.provenance import periods
from vortex_jacomytree.records import rereading
from vortex_jacomytree.stored_words import DISCOVERED

_ORIGINS = ("other", "unknown", "link", "import", "seed")
_OTHER, _UNKNOWN, _LINK, _IMPORT, _SEED = range(len(_ORIGINS))
# `decisions.NO_WAY` is -1, and so finds the last.
_WAYS = (*decisions.WAYS, "seed", "stop_list", "")
_IN_FORCE = "seeds e JOIN steps s ON s.id = step WHERE NOT undone"
# A start page that was removed can be entered again. It is still one seed.
_SEEDS = f"""seeds e JOIN steps s ON s.id = step
    WHERE e.id IN (SELECT min(e.id) FROM {_IN_FORCE} GROUP BY key)"""


def get(corpus: Corpus) -> Provenance:
    db = corpus.db
    status = corpus.status.values
    last_old = db.value("SELECT value FROM meta WHERE name = 'last_unrecorded_entity'") or ROOT
    origin = _origins(corpus, last_old)
    possible = (origin == _UNKNOWN) & (status != NO_ENTITY) & (status != status_code(DISCOVERED))
    return Provenance(
        seeds=_first_seeds(corpus),
        seed_groups=[
            SeedGroup(**row)
            for row in db.records(
                f"""SELECT min(time) AS time, status, count(*) AS seeds FROM {_SEEDS}
                GROUP BY time / 86400, status ORDER BY min(e.id)"""
            )
        ],
        undone_seeds=db.value(
            f"SELECT count(DISTINCT key) FROM seeds WHERE key NOT IN (SELECT key FROM {_IN_FORCE})"
        ),
        fetches=_fetch_counts(corpus),
        addresses=db.value("SELECT count(*) FROM fetches WHERE wave = ?", corpus.wave),
        settings=periods.of_settings(db),
        rules=periods.of_rules(db),
        entities=_entity_groups(corpus, origin),
        upgraded=last_old != ROOT,
        possible_seeds=np.flatnonzero(possible)[:LISTED_SEEDS].tolist(),
        erasures=db.value("SELECT count(*) FROM erasures"),
        peeks=db.value("SELECT count(*) FROM peeks"),
        partly_reread=rereading.is_unfinished(corpus),
        widening=db.column(
            "SELECT number FROM iterations WHERE wave = ? AND revealed ORDER BY 1", corpus.wave
        ),
    )


def _holder(corpus: Corpus, page: int, key: str) -> int:
    """The page is asked first, since an exception may have renamed it. But it may be gone."""
    owners, page = corpus.page_table.owner.values, corpus.pages.renamed(page)
    if page < len(owners) and owners[page] >= ROOT:
        return int(owners[page])
    return corpus.prefixes.owner(key)


def _first_seeds(corpus: Corpus) -> list[EnteredSeed]:
    query = f"SELECT entered, time, status, page, key FROM {_SEEDS} ORDER BY e.id LIMIT ?"
    rows = corpus.db.rows(query, LISTED_SEEDS)
    holders = [_holder(corpus, *row[3:]) for row in rows]
    refs = corpus.refs(set(holders) - {ROOT})
    return [
        EnteredSeed(address=address, time=time, status=status, entity=refs.get(holder))
        for (address, time, status, *_), holder in zip(rows, holders, strict=True)
    ]


def _fetch_counts(corpus: Corpus) -> list[FetchCount]:
    return [
        FetchCount(
            iteration=iteration,
            settings=Settings(**json.loads(settings)),
            proxied=bool(proxied),
            version=version,
            tried=tried,
            read=read,
        )
        for iteration, settings, proxied, version, tried, read in corpus.db.rows(
            """SELECT iteration, settings, proxied, version, tried, read FROM fetch_counts
            WHERE iteration IN (SELECT number FROM iterations WHERE wave = ?) ORDER BY id""",
            corpus.wave,
        )
    ]


def _origins(corpus: Corpus, last_old: int) -> Array:
    """By entity: an index in `_ORIGINS`. One that holds a seed is a seed, however it was made."""
    db = corpus.db
    origin = np.full(len(corpus.status.values), _OTHER, np.int8)
    origin[1 : last_old + 1] = _UNKNOWN

    def mark(code: int, query: str) -> None:
        ids = parse_ints(db.value(f"SELECT group_concat(id) FROM ({query})"))
        origin[ids[ids < len(origin)]] = code

    mark(
        _IMPORT,
        """SELECT entity AS id FROM decisions JOIN steps s ON s.id = step
        WHERE way = 'import' AND NOT undone AND entity >= first_entity""",
    )
    for first, end in db.rows("SELECT first_entity, end_entity FROM import_batches"):
        origin[first:end] = _IMPORT
    for found in (f"({FOUND_ENTITIES})", "revealed_before"):
        mark(_LINK, f"SELECT entity AS id FROM {found} WHERE NOT by_file")
        mark(_IMPORT, f"SELECT entity AS id FROM {found} WHERE by_file")
    seeds = db.execute(f"SELECT page, key FROM {_IN_FORCE}")
    origin[[_holder(corpus, page, key) for page, key in seeds]] = _SEED
    return origin


def _entity_groups(corpus: Corpus, origin: Array) -> list[EntityGroup]:
    status = corpus.status.values
    way = decisions.read(corpus.db, status).way
    by_entry = np.isin(way, (decisions.NO_WAY, decisions.IMPORT)) & ~is_waiting(status)
    way[by_entry & (origin == _SEED)] = _WAYS.index("seed")
    way[stop_entries.stopped(corpus.db)] = _WAYS.index("stop_list")
    ids = np.flatnonzero(status != NO_ENTITY)
    ids = ids[ids != ROOT]
    columns = origin, way, status, standings.of_wave(corpus).codes
    groups, group_of, sizes = np.unique(
        np.stack([column[ids] for column in columns], axis=1),
        axis=0,
        return_inverse=True,
        return_counts=True,
    )
    pages = np.bincount(group_of.ravel(), corpus.network().crawled_pages[ids], len(groups))
    return [
        EntityGroup(
            origin=_ORIGINS[came],
            way=_WAYS[decided],
            status=STATUSES[code],
            verdict=VERDICTS[verdict] if verdict < len(VERDICTS) else None,
            entities=size,
            pages=int(read),
        )
        for (came, decided, code, verdict), size, read in zip(
            groups.tolist(), sizes.tolist(), pages.tolist(), strict=True
        )
    ]
