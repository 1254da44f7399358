"""Creating, editing, merging and deleting entities."""

import time
from dataclasses import replace
from itertools import groupby, islice
from typing import cast

from vortex_idl.domain import keys
from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.domain.source_ids import MAX_SOURCE_ID, name_digest
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import (
    ROOT,
    Change,
    EntityEdit,
    EntityStatus,
    Intent,
    Prefix,
)
from vortex_idl.rpc import work
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import (
    boundaries,
    bulk_conflicts,
    decisions,
    start_page_edits,
    summaries,
    tags,
)
from vortex_jacomytree.curation.boundaries import checked
from vortex_jacomytree.curation.fields import FieldEdits, Fields, checked_fields
from vortex_jacomytree.curation.overwrites import Overwrites
from vortex_jacomytree.curation.steps import step
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.prefixes import address
from vortex_jacomytree.memory.statuses import NO_ENTITY, status_code
from vortex_jacomytree.stored_words import IN
from vortex_jacomytree.wave_views import counting

CREATED_AT_ONCE = 2000


def create(corpus: Corpus, prefixes: list[Prefix], name: str, intent: Intent) -> Change:
    return edit(corpus, [EntityEdit(name=name or None, add_prefixes=prefixes)], intent)


def edit(corpus: Corpus, edits: list[EntityEdit], intent: Intent) -> Change:
    with step(corpus, intent) as change:
        apply_edits(corpus, edits, intent, change)
    return change


def apply_edits(corpus: Corpus, edits: list[EntityEdit], intent: Intent, change: Change) -> None:
    """Call it in a step. `change.entities` gets each edit's entities, new ones too, in order."""
    implied, fields = start_page_edits.implied_by(corpus, edits), FieldEdits(corpus)
    overwrites, corrections = Overwrites(corpus, intent, change), []
    statuses_before = corpus.status.values.copy()
    if intent.overwrite is not None:
        edits = [own for one in edits for own in _for_each_entity(one)]
        corrections = overwrites.of_edits([(one.ids[0], one) for one in edits if one.ids])
    for are_plain, run in groupby(work.counted("Applying the edits", edits), _is_plain_creation):
        if are_plain and len(edits) > 1:
            while some := list(islice(run, CREATED_AT_ONCE)):
                change.entities += _create_all(corpus, some, fields)
            continue
        for one in run:
            ids = [new_entity(corpus, one)] if one.ids is None else list(dict.fromkeys(one.ids))
            _check_edit(corpus, ids, one)
            if len(edits) == 1:
                change.summary = summaries.of_edit(corpus, ids, one, implied)
                bulk_conflicts.check(corpus, intent, ids, one)
            if one.add_prefixes or one.remove_prefixes:
                _edit_prefixes(corpus, ids, one, fields, overwrites)
            if one.add_start_pages or one.remove_start_pages:
                for entity in ids:
                    start_page_edits.edit(corpus, entity, one, implied.get(entity, []))
            fields.add(ids, one)
            _keep_source_ids(corpus, [(entity, one) for entity in ids if one.source_id is not None])
            change.entities += ids
    for entity, correction in corrections:
        if corpus.exists(entity):  # A later edit may have merged it away.
            fields.add([entity], correction)
    fields.write()
    decisions.record(corpus, intent, statuses_before, change.entities)
    change.summary = (
        change.summary or f"Edit {summaries.label_or_count(corpus, list({*change.entities}))}"
    )


def _check_edit(corpus: Corpus, ids: list[int], one: EntityEdit) -> None:
    _require_editable(corpus, ids)
    if len(ids) > 1 and (one.add_prefixes or one.remove_prefixes):
        raise Refused("A prefix has one owner. Edit the prefixes of one entity at a time.")
    for prefix in (*one.add_prefixes, *one.remove_prefixes):
        checked(prefix)


def _is_plain_creation(one: EntityEdit) -> bool:
    return one.ids is None and not (one.move or one.remove_prefixes or one.remove_start_pages)


def _create_all(corpus: Corpus, edits: list[EntityEdit], fields: FieldEdits) -> list[int]:
    """Many new entities, as an import has them, with a few statements for them all."""
    ids = _insert(corpus, [_first_fields(one) | checked_fields(one) for one in edits])
    made = list(zip(ids, edits, strict=True))
    boundaries.take(corpus, [(id, prefix) for id, one in made for prefix in one.add_prefixes])
    start_page_edits.add_addresses(
        corpus, [(id, page) for id, one in made for page in one.add_start_pages]
    )
    _keep_source_ids(corpus, [(id, one) for id, one in made if one.source_id is not None])
    for id, one in made:
        fields.tags.add([id], one)
    return ids


def _keep_source_ids(corpus: Corpus, edits: list[tuple[int, EntityEdit]]) -> None:
    if not edits:
        return
    if not all(0 < len(one.source_id or "") <= MAX_SOURCE_ID for _, one in edits):
        raise Refused(f"An id from a file needs between 1 and {MAX_SOURCE_ID} characters.")
    rows = ((entity, one.source_id, name_digest(one.source_name)) for entity, one in edits)
    columns = "entity", "source_id", "name_digest"
    corpus.db.insert_many("source_ids", columns, rows, or_ignore=True)


def _for_each_entity(one: EntityEdit) -> list[EntityEdit]:
    return [replace(one, ids=[id]) for id in one.ids] if one.ids and one.ids[1:] else [one]


def merge(corpus: Corpus, ids: list[int], into: int, intent: Intent) -> Change:
    with step(corpus, intent) as change:
        _require_editable(corpus, [*ids, into])
        others = [entity for entity in dict.fromkeys(ids) if entity != into]
        if not others:
            raise Refused(
                f"{corpus.entity_label(into)} cannot be merged into itself. Name another entity."
            )
        change.summary = (
            f"Merge {summaries.label_or_count(corpus, others)} into {corpus.entity_label(into)}"
        )
        change.entities = [into]
        _merge_as_chosen(corpus, others, into, Overwrites(corpus, intent, change))
    return change


def _merge_as_chosen(corpus: Corpus, others: list[int], into: int, overwrites: Overwrites) -> None:
    corrections = overwrites.of_merge(others, into)
    absorb(corpus, others, into)
    fields = FieldEdits(corpus)
    for correction in corrections:
        fields.add([into], correction)
    fields.write()


def delete(corpus: Corpus, ids: list[int], intent: Intent) -> Change:
    with step(corpus, intent) as change:
        change.entities = list(dict.fromkeys(ids))
        _require_editable(corpus, change.entities)
        change.summary = f"Delete {summaries.label_or_count(corpus, change.entities)}"
        remove(corpus, change.entities, tombstone=True)
    return change


def new_entity(corpus: Corpus, one: EntityEdit) -> int:
    """An entity that has yet to be given its prefixes."""
    return _insert(corpus, [_first_fields(one)])[0]


def _first_fields(one: EntityEdit) -> Fields:
    if not one.add_prefixes:
        raise Refused("A new entity needs at least one prefix.")
    first = checked(one.add_prefixes[0])
    return {"name": keys.label(first.key), "status": IN, "home_page": address(first)}


def _insert(corpus: Corpus, records: list[Fields]) -> list[int]:
    columns = "name", "status", "home_page", "depth", "max_pages", "render"
    first, now = corpus.next_entity(), int(time.time())
    corpus.db.insert_many(
        "entities",
        ("id", "created_at", "modified_at", *columns),
        ((id, now, now, *map(fields.get, columns)) for id, fields in enumerate(records, first)),
    )
    ids = list(range(first, first + len(records)))
    corpus.status.grow(first + len(records))
    corpus.status.set(ids, [status_code(cast(EntityStatus, one["status"])) for one in records])
    return ids


def remove(corpus: Corpus, ids: list[int], tombstone: bool) -> None:
    """Delete entities. With `tombstone`, no creation rule can make them again."""
    corpus.prefixes.release_all(ids, tombstone)
    for table, column in (
        ("tags", "entity"),
        ("codes", "entity"),
        ("samples", "entity"),
        ("start_pages", "entity"),
        ("removed_links", "source"),
        ("removed_links", "target"),
        ("dismissed_merges", "source"),
        ("dismissed_merges", "target"),
        ("source_ids", "entity"),
        ("network_nodes", "entity"),
        ("entities", "id"),
    ):
        corpus.db.run(f"DELETE FROM {table} WHERE {column} {IN_LIST}", as_json(ids))
    corpus.status.set(ids, NO_ENTITY)


def take_prefix(corpus: Corpus, entity: int, prefix: Prefix) -> None:
    corpus.bans.check_prefix(checked(prefix))
    corpus.prefixes.clear_tombstone(prefix)
    corpus.prefixes.assign(prefix, entity)


def _require_editable(corpus: Corpus, ids: list[int]) -> None:
    corpus.require(*ids)
    if ROOT in ids:
        raise Refused(
            "Rest of the world cannot be edited, merged or deleted. "
            "Create an entity on the pages that you want out of it."
        )


def _edit_prefixes(
    corpus: Corpus, ids: list[int], one: EntityEdit, fields: FieldEdits, overwrites: Overwrites
) -> None:
    for entity in ids:
        if one.move:
            # It may merge another entity into this one, and both must have their values by then.
            fields.add(ids, EntityEdit(name=one.name, status=one.status))
            fields.write()
            one.name = one.status = None
        wanted = [(entity, prefix) for prefix in one.add_prefixes]
        if emptied := boundaries.take(corpus, wanted, one.move):
            _merge_as_chosen(corpus, emptied, entity, overwrites)
        if one.remove_prefixes:
            boundaries.give_up(corpus, entity, one.remove_prefixes)


def absorb(corpus: Corpus, others: list[int], into: int) -> None:
    """Merge some entities into another, which gains their prefixes, start pages and tags."""
    _carry_removed_links(corpus, others, into)
    corpus.db.run(
        f"""INSERT OR IGNORE INTO dismissed_merges (source, target)
        SELECT min(?1, other), max(?1, other) FROM (
            SELECT target AS other FROM dismissed_merges WHERE source {IN_LIST}
            UNION SELECT source FROM dismissed_merges WHERE target {IN_LIST}
        ) WHERE other != ?1""",
        *(into, as_json(others), as_json(others)),
    )
    corpus.prefixes.pass_on(others, into)
    # Where two rows cannot both stay, such as one coder's codes, that of the first entity does.
    for table, also in (
        ("start_pages", ""),
        ("network_nodes", ""),
        ("source_ids", ", merged = 1"),
        ("samples", ""),
        ("codes", ""),
    ):
        query = f"SELECT entity FROM {table} WHERE entity {IN_LIST}"
        having = set(corpus.db.column(query, as_json(others)))
        corpus.db.executemany(
            f"UPDATE OR IGNORE {table} SET entity = ?{also} WHERE entity = ?",
            [(into, entity) for entity in others if entity in having],
        )
    tags.absorb(corpus, others, into)
    remove(corpus, others, tombstone=False)


def _carry_removed_links(corpus: Corpus, others: list[int], into: int) -> None:
    """Pass removed links on to the merged entity, unless that would hide a link that was kept."""
    merged = {*others, into}
    for source, target in corpus.db.rows("SELECT source, target FROM removed_links"):
        if (source in merged) != (target in merged) and into not in (source, target):
            source, target = (into, target) if source in merged else (source, into)
            if target not in counting(corpus, ALL_LINKS).network().leaving(source).targets:
                query = "INSERT OR IGNORE INTO removed_links (source, target) VALUES (?, ?)"
                corpus.db.run(query, source, target)
