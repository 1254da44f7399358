"""What the open transaction has changed of the things that decide a crawl.

No edit has to report this itself. Memory's rollback log has the old owners, aliases and statuses,
and a second connection still sees the file as it was.
"""

from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.generated.model import ROOT, STATUSES, Prefix
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.visits import is_wanted
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, distinct, mask_of, pack, unpack
from vortex_jacomytree.memory.columns import Column, original_values
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.memory.statuses import MEANINGS, NO_ENTITY
from vortex_jacomytree.wave_views import counting

_STARTS = f"SELECT entity, page, url FROM start_pages WHERE entity {IN_LIST}"
_HOMES = f"SELECT id, home_page FROM entities WHERE id {IN_LIST}"
_LIMITS = f"""SELECT id, depth, max_pages FROM entities
    WHERE id {IN_LIST} AND coalesce(depth, max_pages) NOT NULL"""
_RULES = "SELECT key, arguments, disabled FROM rules WHERE kind = ?"


@dataclass
class Effects:
    """Each set holds entities."""

    gained: set[int] = field(default_factory=set)
    """Pages have come to them, or have become other names of theirs."""
    lost: set[int] = field(default_factory=set)
    new_status: set[int] = field(default_factory=set)
    back: set[int] = field(default_factory=set)
    """They may be fetched, and were OUT or did not exist."""
    new_starts: set[int] = field(default_factory=set)
    """Their start pages or their home page differ."""
    new_limits: set[int] = field(default_factory=set)
    citing: set[int] = field(default_factory=set)
    """They link to what may have become, or ceased to be, a short link to resolve."""
    overruled: set[int] = field(default_factory=set)
    """What was taken for a wall, or the like, may now be taken for their page."""
    takers: dict[int, set[int]] = field(default_factory=dict)
    """For each entity that has given pages away, those that have them now."""
    merged_into: dict[int, int] = field(default_factory=dict)

    def on_walks(self) -> set[int]:
        """The entities whose walks may now take other pages."""
        own = self.gained | self.lost | self.back | self.new_starts | self.new_limits
        return own | self.citing | self.overruled


def of_transaction(corpus: Corpus, touched: set[int]) -> Effects:
    found = Effects()
    _note_pages(corpus, found)
    ids, old = _changes(corpus, corpus.status)
    was = dict(zip(ids.tolist(), old.tolist(), strict=True))
    found.new_status = set(was)
    was_out = {e for e, code in was.items() if code != NO_ENTITY and _is_out(code)}
    found.back = {
        e for e, code in was.items() if (code == NO_ENTITY or e in was_out) and is_wanted(corpus, e)
    }
    with closing(corpus.open_reader()) as before:
        among = as_json(touched)
        found.new_starts = _differing(corpus, before, _STARTS, among)
        found.new_starts |= _differing(corpus, before, _HOMES, among)
        found.new_limits = _differing(corpus, before, _LIMITS, among)
        found.overruled = _under_changed_rules(corpus, before, "overrule")
        shorteners = _under_changed_rules(corpus, before, "redirector") | (was_out & found.back)
        query = f"SELECT entity, key, page FROM prefixes WHERE entity {IN_LIST}"
        for entity, key, page in before.rows(
            query, as_json(e for e in was if not corpus.exists(e))
        ):
            heir = corpus.prefixes.holder(Prefix(key=key, page=bool(page)))
            if heir and was.get(heir) != NO_ENTITY:
                found.merged_into[entity] = heir
    if shorteners:
        network = counting(corpus, ALL_LINKS).network()
        cited = mask_of(list(shorteners), len(network.status))
        found.citing = set(network.edges(targets=cited).sources.tolist())
    return found


def _is_out(code: int) -> bool:
    return MEANINGS[STATUSES[code]].excluded


def _changes(corpus: Corpus, column: Column) -> tuple[Array, Array]:
    """The ids at which a column differs from what it was, and its old values there."""
    ids, old = original_values(corpus.rollback.log(column))
    differs = old != column.values[ids]
    return ids[differs], old[differs]


def _note_pages(corpus: Corpus, found: Effects) -> None:
    owner, canonical = corpus.page_table.owner, corpus.pages.canonical
    moved, old_owners = _changes(corpus, owner)
    existed = old_owners != ABSENT
    aliases, old_ends = _changes(corpus, canonical)
    gained = owner.values[np.concatenate([moved[existed], canonical.values[aliases]])]
    lost = np.concatenate([old_owners, owner.values[aliases], owner.values[old_ends]])
    found.gained = set(distinct(gained).tolist()) - {ABSENT, ROOT}
    kept = existed & (owner.values[moved] != ABSENT)
    givers, takers = unpack(distinct(pack(old_owners[kept], owner.values[moved[kept]])))
    for giver, taker in zip(givers.tolist(), takers.tolist(), strict=True):
        found.takers.setdefault(giver, set()).add(taker)
    found.lost = set(distinct(lost).tolist()) - {ABSENT, ROOT}


def _differing(corpus: Corpus, before: Database, query: str, among: str) -> set[int]:
    """The first column of the rows that a query gives only before the edit, or only after it."""
    return {row[0] for row in set(before.rows(query, among)) ^ set(corpus.db.rows(query, among))}


def _under_changed_rules(corpus: Corpus, before: Database, kind: str) -> set[int]:
    """The entities that have pages where a rule of this kind has come, gone or changed."""
    found = set()
    for key, *_ in set(before.rows(_RULES, kind)) ^ set(corpus.db.rows(_RULES, kind)):
        query = "SELECT entity FROM prefixes WHERE key >= ? AND key < ?"
        found |= {corpus.prefixes.owner(key), *corpus.db.column(query, *keys.subtree(key))}
    return found
