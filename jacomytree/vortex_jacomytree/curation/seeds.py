"""Seeds: start pages, with the entities that the rules or the user give them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sized
from dataclasses import replace

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import Planted, Planting, PlantingColumns
from vortex_idl.generated.model import (
    ROOT,
    Change,
    EntityEdit,
    EntityRef,
    Intent,
    Ownership,
    UrlTable,
    is_entity_status,
)
from vortex_idl.rpc import work
from vortex_jacomytree import ingestion
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import decisions, entities, start_page_edits, writes
from vortex_jacomytree.curation.fields import MAX_NAME, FieldEdits
from vortex_jacomytree.curation.overwrites import Overwrites
from vortex_jacomytree.curation.steps import pluralised, step
from vortex_jacomytree.fact_recording import note_seeds
from vortex_jacomytree.memory.arrays import id_array
from vortex_jacomytree.proposals import proposals_of
from vortex_jacomytree.stored_words import IN

# Progress is counted in these parts, each of which stores something for all the seeds at once:
# prefixes, pages, entities, start pages, tags, and the record for the methods report.
PARTS = 6


def plant(corpus: Corpus, table: UrlTable, plantings: list[Planting], intent: Intent) -> Planted:
    """`plant_columns`, with a record for each seed in the call and in the reply."""
    seeds = PlantingColumns(
        rows=[one.row for one in plantings],
        guessed=[one.guessed for one in plantings],
        entered=[one.entered for one in plantings],
        names=["" for _ in plantings],
        edits=[one.edit for one in plantings],
        edit_numbers=list(range(len(plantings))),
    )
    try:
        planted = plant_columns(corpus, table, seeds, intent)
    except writes.Repeated as repeated:
        if not isinstance(repeated.answer, Planted):
            raise
        planted = repeated.answer
    planted.owners = [
        Ownership(entity=EntityRef(id=id, name=name, status=status) if id != ROOT else None)
        for id, name, status in zip(planted.entities, planted.names, planted.statuses, strict=True)
    ]
    return planted


def plant_columns(
    corpus: Corpus, table: UrlTable, seeds: PlantingColumns, intent: Intent
) -> Planted:
    """Make each seed a start page of its entity, which becomes IN if the seed is new."""
    columns: list[Sized] = [seeds.guessed, seeds.entered, seeds.names, seeds.edit_numbers]
    if any(len(column) != len(seeds.rows) for column in columns):
        raise Refused("The columns of the seeds must be of one length.")
    planted = Planted(owners=[], known=[], change=Change(summary=""))
    with step(corpus, intent, planted) as change, work.stage("Storing them", PARTS) as report:
        overwrites, fields = Overwrites(corpus, intent, change), FieldEdits(corpus)
        statuses_before = corpus.status.values.copy()
        pages, owners, settled = _make_entities(corpus, table, seeds, report)
        report(3)
        starts = [
            (entity, pages[row], table.urls[row], int(guessed))
            for entity, row, guessed in zip(owners, seeds.rows, seeds.guessed, strict=True)
            if entity != ROOT
        ]
        added = iter(start_page_edits.add(corpus, starts))
        known = [entity != ROOT and not next(added) for entity in owners]
        report(4)
        _edit_fields(fields, overwrites, seeds, owners, known, settled)
        report(5)
        new = [
            (entered or table.urls[row], row, entity)
            for entered, row, entity, old in zip(
                seeds.entered, seeds.rows, owners, known, strict=True
            )
            if entity != ROOT and not old
        ]
        note_seeds(corpus, ((text, table.keys[row], pages[row], id) for text, row, id in new))
        change.entities = [entity for entity in dict.fromkeys(owners) if entity != ROOT]
        decisions.record(corpus, intent, statuses_before, change.entities, decisions.IMPORT)
        what = table.urls[new[0][1]] if len(new) == 1 else pluralised(len(new), "seed")
        change.summary = f"Add {what}" if new else f"Edit {pluralised(len(owners), 'seed')}"
        planted.entities, planted.known = owners, known
        described = settled | corpus.refs(set(owners).difference(settled))
        planted.names = [described[id].name for id in owners]
        planted.statuses = [described[id].status for id in owners]
    return planted


def _make_entities(
    corpus: Corpus, table: UrlTable, seeds: PlantingColumns, report: Callable[[int], None]
) -> tuple[list[int], list[int], dict[int, ingestion.NewEntity]]:
    """Gives each row's page, each seed's entity, and those whose name and status are *settled*.

    Most seeds of a long list are alone in a new entity, and so overwrite nothing. That entity's
    row is written once, with the seed's name and status in it.
    """
    rows = [table.aliases.get(row, row) for row in seeds.rows]
    edits = [seeds.edits[number] for number in seeds.edit_numbers]
    _prepare_boundaries(corpus, table, rows, edits)
    made = ingestion.claim_proposals(corpus, table, are_seeds=True)
    corpus.page_table.regroup()
    report(1)
    pages = ingestion.store_pages(corpus, table)
    report(2)
    owners = corpus.page_table.owner.values[id_array(pages)[rows]].tolist()
    for index, edit in enumerate(edits):
        if edit.add_prefixes:
            owners[index] = corpus.prefixes.holder(edit.add_prefixes[0]) or owners[index]
    counts, settled = Counter(owners), {}
    for entity, name, edit in zip(owners, seeds.names, edits, strict=True):
        if counts[entity] == 1 and (record := made.records.get(entity)):
            name, status = name.strip(), edit.status or IN
            if len(name) <= MAX_NAME and is_entity_status(status):
                record.name, record.status = name or record.name, status
                settled[entity] = record
    ingestion.store_entities(corpus, made)
    return pages, owners, settled


def _prepare_boundaries(
    corpus: Corpus, table: UrlTable, rows: list[int], edits: list[EntityEdit]
) -> None:
    """Create the entities whose boundaries the user chose, and let the rules create the others."""
    prefixes = corpus.prefixes
    proposals = proposals_of(table) if corpus.db.value("SELECT 1 FROM tombstones") else []
    deleted = prefixes.tombstoned(proposal.key for proposal in proposals)
    for row, edit in zip(rows, edits, strict=True):
        if boundary := edit.add_prefixes:
            table.proposed[row] = -1
            if prefixes.holder(boundary[0]) is None:
                entities.take_prefix(corpus, entities.new_entity(corpus, edit), boundary[0])
        elif deleted and table.proposed[row] >= 0 and prefixes.owner(table.keys[row]) == ROOT:
            # To add a seed where one deleted an entity is to ask for it back.
            prefixes.clear_tombstone(proposals[table.proposed[row]])


def _edit_fields(
    fields: FieldEdits,
    overwrites: Overwrites,
    seeds: PlantingColumns,
    owners: list[int],
    known: list[bool],
    settled: Container[int],
) -> None:
    """Give the entities their seeds' tags, and the names and statuses that are not settled."""
    alike: dict[int, list[int]] = defaultdict(list)
    edits = []
    for entity, old, name, number in zip(
        owners, known, seeds.names, seeds.edit_numbers, strict=True
    ):
        if entity in settled:
            alike[number].append(entity)
        elif entity != ROOT:
            edit = seeds.edits[number]
            status = edit.status or (None if old else IN)
            edits.append((entity, replace(edit, name=name or edit.name, status=status)))
    for number, ids in work.counted("Setting names and tags", alike.items()):
        edit = seeds.edits[number]
        fields.add(ids, replace(edit, status=None) if edit.status else edit)
    for entity, edit in work.counted("Setting names and tags", edits + overwrites.of_edits(edits)):
        fields.add([entity], edit)
    fields.write()
