"""The record of how each entity left the review's queue, and the lottery of the random sample.

A status does not tell whether somebody looked at the entity. The estimate of what is left may only
rest on those that somebody did look at, so each step notes its *way* when it is made. An entity
that is IN or OUT with no such record, such as a seed, teaches the model and is no evidence.
"""

from dataclasses import dataclass

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT, Intent
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.arrays import Array, id_array, parse_ints
from vortex_jacomytree.memory.statuses import NO_ENTITY, is_excluded, is_waiting, status_code
from vortex_jacomytree.queries.entities import ORDERS
from vortex_jacomytree.stored_words import DISCOVERED

WAYS = ("review", "bulk", "import", "cutoff")
REVIEW, BULK, IMPORT, CUTOFF = range(len(WAYS))
NO_WAY = -1
LIKELY = "likely"
LIST_ORDERS = ("", *ORDERS)

# A step that decides more entities than this was not made by looking at each.
MOST_REVIEWED = 50
# One row in this many of the learned order is drawn at random, for this many draws ahead.
DRAW_EVERY, DRAWS_AHEAD = 20, 5


def next_draws(status: Array) -> Array:
    """The DISCOVERED entities that the random sample takes next, in their turn.

    Each entity has a ticket for life, which is a hash of its id, and the lowest tickets go first.
    Those that a crawl adds later take their place among the rest by the same rule. So the sample
    stays uniform as the corpus grows, and nothing that a user or the model does can steer it.
    """
    ids = _in_lottery(status)
    tickets = _tickets(ids)
    lowest = np.argpartition(tickets, min(DRAWS_AHEAD, len(ids)) - 1)[:DRAWS_AHEAD]
    draws: Array = ids[lowest[np.argsort(tickets[lowest])]]
    return draws


def _in_lottery(status: Array) -> Array:
    ids = np.flatnonzero(status == status_code(DISCOVERED))
    others: Array = ids[ids != ROOT]
    return others


def _tickets(ids: Array) -> Array:
    """The mixing function of SplitMix64, which gives no two ids the same ticket."""
    tickets: Array = ids.astype(np.uint64)
    tickets *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        tickets ^= tickets >> np.uint64(shift)
        tickets *= np.uint64(factor)
    return tickets


def _out_of_turn(status: Array, reviewed: Array) -> Array:
    """Those of `reviewed` that were decided ahead of a lower ticket which still waits.

    A draw that is met early, through its high score, joins the sample only when its turn has come.
    Otherwise the sample would lean to high scores. Entities found since do not hold it back: ids
    rise, so only those below the highest id that had been reviewed are known to have been there.
    """
    ids = _in_lottery(status[: reviewed.max(initial=0)])
    lowest = np.minimum.accumulate(np.append(~np.uint64(0), _tickets(ids)))
    older = np.searchsorted(ids, np.maximum.accumulate(reviewed))
    early: Array = reviewed[lowest[older] < _tickets(reviewed)]
    return early


def record(
    corpus: Corpus, intent: Intent, before: Array, edited: list[int], way: int | None = None
) -> None:
    """Note the decisions of the open step. `before` holds the status codes that it found."""
    if intent.order not in LIST_ORDERS:
        raise Refused(f"{intent.order!r} is not an order. Use one of {', '.join(LIST_ORDERS[1:])}.")
    ids = id_array(dict.fromkeys(edited))
    # A preview can leave empty places for the entities that it made, which the real step fills.
    is_new = ids >= len(before)
    is_new[~is_new] = before[ids[~is_new]] == NO_ENTITY
    made, ids = ids[is_new], ids[~is_new]
    now = corpus.status.values[ids]
    moved = (now != before[ids]) & (now != NO_ENTITY) & (now != status_code(DISCOVERED))
    # A change of mind between IN and OUT leaves the first decision in its place.
    ids = ids[moved & is_waiting(before[ids])]
    if intent.imported:
        way, ids = IMPORT, np.append(ids, made)
    elif way == IMPORT:  # A list of seeds. The new ones are no decisions, unless it puts them out.
        ids = np.append(ids, made[is_excluded(corpus.status.values[made])])
    elif way is None:
        way = REVIEW if len(ids) <= MOST_REVIEWED else BULK
    if not len(ids):
        return
    drawn = set(np.intersect1d(next_draws(before), ids).tolist()) if way == REVIEW else set()
    if drawn and not _may_have_seen_draws(corpus.db, intent, len(ids)):
        drawn = set()
    corpus.db.insert_many(
        "decisions",
        ("step", "entity", "way", "list_order", "drawn"),
        ((corpus.journal.step, id, WAYS[way], intent.order, id in drawn) for id in ids.tolist()),
    )


def _may_have_seen_draws(db: Database, intent: Intent, decided: int) -> bool:
    """Only the learned order shows them. Met elsewhere, an entity was chosen and not drawn.

    Scripts seldom say which order they read. They are believed once the first draw is due.
    """
    if intent.order:
        return intent.order == LIKELY
    query = """SELECT count(*) FROM decisions CROSS JOIN steps s ON s.id = step
        WHERE way = ? AND NOT undone"""
    return bool(db.value(query, WAYS[REVIEW]) + decided >= DRAW_EVERY)


@dataclass(frozen=True)
class Decisions:
    """The decisions in force on the entities that are now IN or OUT."""

    way: Array
    """By entity: an index in `WAYS`, or `NO_WAY`."""
    drawn: Array
    """By entity: it was in the random sample."""
    reviewed: Array
    """The entities that somebody looked at, in the order of the decisions."""
    orders: Array
    """For each of `reviewed`, an index in `LIST_ORDERS`."""


def _index_in(column: str, words: tuple[str, ...]) -> str:
    cases = " ".join(f"WHEN '{word}' THEN {index}" for index, word in enumerate(words))
    return f"CASE {column} {cases} ELSE 0 END"


def read(db: Database, status: Array) -> Decisions:
    columns = ("d.id", "entity", _index_in("way", WAYS), _index_in("list_order", LIST_ORDERS))
    selected = ", ".join(f"group_concat({column})" for column in (*columns, "drawn"))
    query = f"SELECT {selected} FROM decisions d CROSS JOIN steps s ON s.id = step WHERE NOT undone"
    ids, entities, ways, orders, drawn = map(parse_ints, db.rows(query)[0])
    is_decided = (status != NO_ENTITY) & ~is_waiting(status)
    # An entity that went back to the queue, or through UNDECIDED, has more rows. The last counts.
    last = np.zeros(len(status), np.int64)
    np.maximum.at(last, entities, ids)
    rows = np.flatnonzero((last[entities] == ids) & is_decided[entities])
    rows = rows[np.argsort(ids[rows])]
    way = np.full(len(status), NO_WAY, np.int8)
    way[entities[rows]] = ways[rows]
    was_drawn = np.zeros(len(status), bool)
    was_drawn[entities[drawn > 0]] = True
    rows = rows[ways[rows] == REVIEW]
    if was_drawn.any():
        was_drawn[_out_of_turn(status, entities[rows])] = False
    return Decisions(way, was_drawn & (way == REVIEW), entities[rows], orders[rows])
