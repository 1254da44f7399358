"""All entities at a glance, with the one that links most to each."""

from contextlib import closing

import numpy as np

from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.generated.jacomytree import Outline, PackedOutline
from vortex_idl.generated.model import EntityRef
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database, one_of
from vortex_jacomytree.memory.arrays import Array, as_ints, distinct, id_array, mask_of, unpack
from vortex_jacomytree.memory.network import Network
from vortex_jacomytree.memory.statuses import WANTED, is_excluded, is_member
from vortex_jacomytree.wave_views import counting


def _dismissed(db: Database) -> list[list[int]]:
    return [list(row) for row in db.rows("SELECT source, target FROM dismissed_merges")]


def _incoming(network: Network, ids: Array) -> dict[str, list[int]]:
    """The page links that each of some entities gets, who gives most of them, and how many."""
    size = len(network.status)
    edges = network.edges(targets=mask_of(ids, size))
    weights = edges.weights.astype(np.int64) * ~is_excluded(network.status)[edges.sources]
    # With the weight in the high half of a number and the source in the low half, one maximum
    # gives both the heaviest weight and its source.
    heaviest = np.zeros(size, np.int64)
    np.maximum.at(heaviest, edges.targets, weights << 32 | edges.sources)
    main_links, main_citers = unpack(heaviest[ids])
    return {
        "links": np.bincount(edges.targets, weights, size)[ids].astype(np.int64).tolist(),
        "main_citers": (main_citers * (main_links > 0)).tolist(),
        "main_links": main_links.tolist(),
    }


def outline(corpus: Corpus) -> Outline:
    with corpus.lock:
        network, db = counting(corpus, ALL_LINKS).network(), corpus.open_reader()
    with closing(db):
        rows = db.rows(
            f"""SELECT id, name, status,
                (SELECT group_concat(key, ' ') FROM prefixes WHERE entity = e.id)
            FROM entities e WHERE id AND status {one_of(WANTED)}"""
        )
        dismissed = _dismissed(db)
    ids, names, statuses, prefixes = ([row[column] for row in rows] for column in range(4))
    figures = {"cited": network.cited[ids].tolist(), **_incoming(network, id_array(ids))}
    return Outline(
        ids=ids, names=names, statuses=statuses, prefixes=prefixes, dismissed=dismissed, **figures
    )


def packed_outline(corpus: Corpus) -> PackedOutline:
    with corpus.lock:
        network, dismissed = counting(corpus, ALL_LINKS).network(), _dismissed(corpus.db)
        all_keys, owners = corpus.prefixes.by_entity()
    wanted = ~is_excluded(network.status)[owners]
    keys, owners = all_keys[wanted].tolist(), owners[wanted]
    with_paths = distinct(owners[[place for place, key in enumerate(keys) if "|p:" in key]])
    return PackedOutline(
        keys=" ".join(keys),
        owners=as_ints(owners),
        reviewed=is_member(network.status)[owners].tobytes(),
        statuses=network.status.tobytes(),
        cited=as_ints(network.cited),
        with_paths=with_paths.tolist(),
        dismissed=dismissed,
        **_incoming(network, with_paths),
    )


def name_entities(corpus: Corpus, ids: list[int]) -> list[EntityRef]:
    return list(corpus.refs(ids).values())
