"""Undo and redo: a new step that reverses the changes of an earlier one.

chains.py finds the step to reverse, dependence.py what stands in its way, and journal.py puts the
rows back. That is enough right after a step, but a crawl may have built on it. Suppose that a user
adds the seed oak.org, crawls it, and undoes the seed. The entity goes, and the pages stay, since
the web gave them. They now need the entity that the creation rules would have made for them.

Only Core can apply rules, so it takes two calls. `plan` tells Core what the rules will be, and
which pages to read under them. Core passes the result to `revert`.
"""

import numpy as np

from vortex_idl.bulk import no_collection
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import Rereading, UndoPlan
from vortex_idl.generated.model import Change, Intent, Prefix, UrlTable
from vortex_idl.rpc.packed_tables import each_unpacked
from vortex_jacomytree import ingestion
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import (
    chains,
    dependence,
    dropped_pages,
    entities,
    history,
    import_undo,
    links,
    rules,
    stop_list,
)
from vortex_jacomytree.curation.chains import Chain
from vortex_jacomytree.curation.restoring import restore_rows
from vortex_jacomytree.curation.steps import step
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.journal import ENTITY_COLUMNS, RowChange
from vortex_jacomytree.memory.pages import ABSENT

_OVERTAKEN = "Another step came first. Look at the history, and try again."

# ---------------------------------------------------------------- The first call


def plan_undo(corpus: Corpus) -> UndoPlan:
    return _plan(corpus, chains.latest_edit(corpus.db))


def plan_revert(corpus: Corpus, step: int, again: bool) -> UndoPlan:
    return _plan(corpus, (chains.to_redo if again else chains.to_revert)(corpus.db, step))


def _changes(corpus: Corpus, chain: Chain, *tables: str) -> list[RowChange]:
    """Those to be reversed exactly. An import has none: see import_undo.py."""
    return [] if chain.is_import else corpus.journal.changes(chain.last, *tables)


@no_collection()
def _plan(corpus: Corpus, chain: Chain) -> UndoPlan:
    """What Core needs in order to prepare the reversal. It changes nothing."""
    changes = _changes(corpus, chain, "rules", "prefixes", "tombstones")
    records = {(row["key"], row["slot"]): row for row in rules.records(corpus).values()}
    rereading = Rereading(since=chain.first_page)
    for change in changes:
        key = change.row["key"]
        if change.table == "rules":
            rereading.under.append(key)
            records.pop((key, change.row["slot"]), None)
            if change.before:
                records[key, change.row["slot"]] = change.before
        elif not change.before:
            # A prefix or a tombstone that the step added has kept the rules from making entities
            # below it. The pages that were stored there since must now get theirs.
            rereading.recent_under.append(key)
    if rereading.under:
        # Core could not read pages under a mix of rules that never held together.
        _require_free(corpus, chain, corpus.journal.changes(chain.last))
    return UndoPlan(
        step=history.get_step(corpus, chain.original),
        last=chain.last,
        rules=[rules.rule_from(row) for row in sorted(records.values(), key=lambda r: r["id"])],
        rereading=rereading,
        returning=dropped_pages.returning(corpus, chain.last),
    )


# ---------------------------------------------------------------- The second call


def undo(corpus: Corpus, number: int, reread: list[UrlTable]) -> None:
    """`revert` for the latest edit alone, by nobody."""
    chain = chains.latest_edit(corpus.db)
    if chain.original != number:
        raise Refused(_OVERTAKEN)
    revert(corpus, chain.last, reread, UrlTable(), Intent())


@no_collection()
def revert(
    corpus: Corpus,
    last: int,
    reread: list[UrlTable],
    returning: UrlTable,
    intent: Intent,
) -> Change:
    """Reverse the last step of a chain. The tables are Core's reading of the plan's pages."""
    with step(corpus, intent, reversal=True) as change:
        db, chain = corpus.db, chains.chain_of(corpus.db, last)
        if chain.last != last:
            raise Refused(_OVERTAKEN)
        changes = _changes(corpus, chain)
        _require_free(corpus, chain, changes)
        if not chain.is_import:
            _reverse_edit(corpus, chain, changes, reread, returning)
        elif chain.is_undone:
            import_undo.redo(corpus, chain, returning)
        else:
            import_undo.undo(corpus, chain)
        chains.extend(db, chain, corpus.journal.step)
        verb = "Redo" if chain.is_undone else "Undo"
        change.summary = f"{verb} step {chain.original}: {chain.summary}"
        change.entities = sorted(filter(corpus.exists, _entities_of(changes)))
    return change


def _entities_of(changes: list[RowChange]) -> set[int]:
    return {
        row[column]
        for change in changes
        for row in filter(None, (change.before, change.after))
        for column in (("id",) if change.table == "entities" else ENTITY_COLUMNS)
        if column in row
    }


def _require_free(corpus: Corpus, chain: Chain, changes: list[RowChange]) -> None:
    if not chains.changed_since(corpus.db, chain):
        return
    own = dependence.footprint(corpus.db, changes)
    going = _made_by_rules(corpus, chain, changes) | _displaced(corpus, changes)
    own.writes.update(("entities", entity) for entity in going)
    if others := list(dependence.in_the_way(corpus, chain, own)):
        raise dependence.refusal(corpus, chain, others)


def _first_entity(corpus: Corpus, chain: Chain) -> int:
    return int(corpus.db.value("SELECT first_entity FROM steps WHERE id = ?", chain.last))


def _made_by_rules(corpus: Corpus, chain: Chain, changes: list[RowChange]) -> set[int]:
    """The entities that were made, since the step, by a creation rule that it added or changed."""
    return {
        entity
        for change in changes
        if change.table == "rules" and (rule := change.after)
        for entity in corpus.db.column(
            "SELECT id FROM entities WHERE id >= ? AND instr(rule || ' ', ?) = 1",
            *(_first_entity(corpus, chain), f"{rule['prefix']} {rule['kind']} "),
        )
    }


def _displaced(corpus: Corpus, changes: list[RowChange]) -> set[int]:
    """The entities that a crawl has since made on prefixes that are to go back to their owners."""
    freed = (change.row for change in changes if change.table == "prefixes" and not change.after)
    holders = (corpus.prefixes.holder(Prefix(key=r["key"], page=bool(r["page"]))) for r in freed)
    return set(filter(None, holders))


def _reverse_edit(
    corpus: Corpus,
    chain: Chain,
    changes: list[RowChange],
    reread: list[UrlTable],
    returning: UrlTable,
) -> None:
    db, table = corpus.db, corpus.page_table
    made_by_rules, displaced = _made_by_rules(corpus, chain, changes), _displaced(corpus, changes)
    named = dropped_pages.named_by(corpus, chain.last)
    # These may go with an exception, and come back with it under other ids.
    dropped_pages.remember(db, table.derived.keys() & named.tolist())
    returned = ingestion.store_pages(corpus, returning)
    corpus.pages.meet(set(returned).difference(table.derived))
    if len(named) or any(change.table == "entities" and not change.after for change in changes):
        ids = dropped_pages.present_ids(corpus)
        changes = dropped_pages.with_present_ids(changes, ids)
        links.reverse(corpus, chain.last, ids)
    restore_rows(corpus, _with_later_dates(corpus, chain, changes))
    _remove_hollow(corpus, _entities_of(changes) | displaced)
    entities.remove(corpus, list(filter(corpus.exists, made_by_rules)), False)
    table.regroup()
    pages = rules.apply_renames(corpus, reread)
    whose = chain.last if chain.is_undone else chain.original
    query = "SELECT first_page, end_page FROM steps WHERE id = ?1 OR original = ?1"
    dropped_pages.drop_unused(corpus, db.rows(query, whose))
    for read, ids_read in zip(each_unpacked(reread, "Making entities"), pages, strict=True):
        recent = {
            read.aliases.get(row, row)
            for row, page in enumerate(ids_read.tolist())
            if page >= chain.first_page and table.owner.values[page] != ABSENT
        }
        ingestion.apply_proposals(corpus, read, wanted=recent.__contains__)
    if entries := [change for change in changes if change.table == "stop_list"]:
        stop_list.follow_reversal(corpus, {one.row["key"] for one in entries if one.before})
    if any(change.table == "rules" for change in changes):
        # An undone exception takes its derived pages away. The entities that were made for
        # those pages are now empty, and go too.
        later = db.column("SELECT id FROM entities WHERE id >= ?", _first_entity(corpus, chain))
        emptied = np.setdiff1d(later, table.owner.values).tolist()
        edited = chains.edited_entities(db, emptied, but=chain)
        entities.remove(corpus, [entity for entity in emptied if entity not in edited], False)


def _with_later_dates(corpus: Corpus, chain: Chain, changes: list[RowChange]) -> list[RowChange]:
    """An entity gets its old date of last change back, unless a later step has changed it too."""
    later = [other.last for other in chains.changed_since(corpus.db, chain)]
    ids = [change.row["id"] for change in changes if change.table == "entities"]
    query = f"SELECT entity FROM step_entities WHERE entity {IN_LIST} AND +step {IN_LIST}"
    changed = set(corpus.db.column(query, as_json(ids), as_json(later))) if later else set()
    for change in changes:
        is_changed = change.table == "entities" and change.row["id"] in changed
        if is_changed and change.before and change.after:
            change.before["modified_at"] = change.after["modified_at"]
    return changes


def _remove_hollow(corpus: Corpus, touched: set[int]) -> None:
    """Remove the entities that are left with no prefix, and the rows of those that are gone.

    One may have lost its prefix to its earlier owner, or have gone back to a time when all its
    prefixes were erased ones. An earlier step may then put back some rows of such an entity.
    """
    hollow = corpus.db.column(
        """SELECT value FROM json_each(?) WHERE value AND NOT EXISTS
        (SELECT 1 FROM prefixes JOIN entities e ON e.id = entity WHERE entity = value)""",
        as_json(touched),
    )
    entities.remove(corpus, hollow, False)
