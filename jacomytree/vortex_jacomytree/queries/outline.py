"""All entities at a glance, with the one that links most to each."""

from contextlib import closing

import numpy as np

from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.generated.jacomytree import Outline, PackedOutline
from vortex_idl.generated.model import EntityRef
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database, one_of
from vortex_jacomytree.memory.arrays import Array, as_ints, parse_ints, unpack
from vortex_jacomytree.memory.network import Network
from vortex_jacomytree.memory.statuses import WANTED, is_excluded
from vortex_jacomytree.wave_views import counting


def _snapshot(corpus: Corpus) -> tuple[Network, Database]:
    with corpus.lock:
        return counting(corpus, ALL_LINKS).network(), corpus.open_reader()


def _dismissed(db: Database) -> list[list[int]]:
    return [list(row) for row in db.rows("SELECT source, target FROM dismissed_merges")]


def _figures(network: Network) -> dict[str, Array]:
    """The four lists of numbers that an outline has, by entity."""
    edges, size = network.edges(), len(network.status)
    weights = edges.weights.astype(np.int64) * ~is_excluded(network.status)[edges.sources]
    # With the weight in the high half of a number and the source in the low half, one maximum
    # gives both the heaviest weight and its source.
    heaviest = np.zeros(size, np.int64)
    np.maximum.at(heaviest, edges.targets, weights << 32 | edges.sources)
    main_links, main_citers = unpack(heaviest)
    return {
        "cited": network.cited,
        "links": np.bincount(edges.targets, weights, size).astype(np.int64),
        "main_citers": main_citers * (main_links > 0),
        "main_links": main_links,
    }


def outline(corpus: Corpus) -> Outline:
    network, db = _snapshot(corpus)
    with closing(db):
        rows = db.rows(
            f"""SELECT id, name, status,
                (SELECT group_concat(key, ' ') FROM prefixes WHERE entity = e.id)
            FROM entities e WHERE id AND status {one_of(WANTED)}"""
        )
        dismissed = _dismissed(db)
    ids, names, statuses, prefixes = ([row[column] for row in rows] for column in range(4))
    figures = {name: values[ids].tolist() for name, values in _figures(network).items()}
    return Outline(
        ids=ids, names=names, statuses=statuses, prefixes=prefixes, dismissed=dismissed, **figures
    )


def packed_outline(corpus: Corpus) -> PackedOutline:
    network, db = _snapshot(corpus)
    with closing(db):
        # SQLite would take three times as long if it also chose and sorted them.
        keys, listed = db.rows(
            """SELECT group_concat(key, ' '), group_concat(entity)
            FROM (SELECT key, entity FROM prefixes ORDER BY id)"""
        )[0]
        dismissed = _dismissed(db)
    owners = parse_ints(listed)
    places = np.argsort(owners, kind="stable")
    places = places[~is_excluded(network.status)[owners[places]]]
    return PackedOutline(
        keys=keys or "",
        places=as_ints(places),
        owners=as_ints(owners[places]),
        statuses=network.status.tobytes(),
        dismissed=dismissed,
        **{name: values.astype("<i8").tobytes() for name, values in _figures(network).items()},
    )


def name_entities(corpus: Corpus, ids: list[int]) -> list[EntityRef]:
    return list(corpus.refs(ids).values())
