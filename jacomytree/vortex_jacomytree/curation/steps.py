"""A curation step: one transaction, journalled for undo, with a report of what it moved."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from vortex_idl.generated.errors import Refused, WebEntityNotFound
from vortex_idl.generated.model import ROOT, Change, Intent
from vortex_idl.rpc import work
from vortex_jacomytree import access
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling.edits import follow_edit
from vortex_jacomytree.curation import (
    codebooks,
    conflicts,
    left_out_links,
    moves,
    stale_verdicts,
    writes,
)
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.arrays import parse_ints

MAX_SUMMARY = 300

# Each table of the journal, with its columns that name an entity.
_ENTITY_COLUMNS = (
    ("entities", "id"),
    ("prefixes", "entity"),
    ("start_pages", "entity"),
    ("tags", "entity"),
    ("codes", "entity"),
    ("removed_links", "source"),
    ("removed_links", "target"),
    ("dismissed_merges", "source"),
    ("dismissed_merges", "target"),
    ("source_ids", "entity"),
    ("network_nodes", "entity"),
)


class _Discarded(Exception):
    """Rolls back a preview, or a step that changed nothing."""


def pluralised(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@contextmanager
def step(
    corpus: Corpus,
    intent: Intent,
    answer: writes.Answer | None = None,
    reversal: bool = False,
) -> Iterator[Change]:
    """Run the block as one curation step: a transaction that is journalled and can be undone.

    Call it with the lock. The block makes its changes, and sets `summary` and `entities` on the
    Change. This then gives pages to their new owners, and fills in the rest of the Change.

    A preview does all the same work and is rolled back at the end, so it reports exactly what the
    real step would do. A step that changed nothing is rolled back too, and leaves no history.

    The block does not run for a write that was made before (writes.py), and is rolled back if it
    overwrites what its author has not seen (conflicts.py). A call that replies with more than the
    Change passes that reply as `answer`, and fills it in inside the block.

    A `reversal` is an undo or a redo. It puts back start pages and dates as they were, and is
    recorded even if a later crawl has left it nothing to change.
    """
    if first := writes.first_answer(corpus, intent):
        raise writes.Repeated(first)
    answer = answer or Change(summary="")
    db, change, now = corpus.db, writes.change_in(answer), int(time.time())
    with suppress(_Discarded), work.giving_way(), corpus.transaction(), ExitStack() as stages:
        first_page = corpus.page_table.next_id
        number = db.insert_row(
            """INSERT INTO steps (time, author, summary, first_page, end_page, first_entity)
            VALUES (?, ?, '', ?, 0, ?)""",
            *(now, intent.author, first_page, corpus.next_entity()),
        )
        corpus.journal.step = number
        try:
            yield change
            stages.enter_context(work.stage("Regrouping the pages"))
            corpus.page_table.regroup()
            if not reversal:
                moves.carry_start_pages(corpus)
                left_out_links.carry(corpus)
                new_pages = set(range(first_page, corpus.page_table.next_id))
                corpus.pages.meet(new_pages.difference(corpus.page_table.derived))
            if _names_pages(corpus, number):
                corpus.follow_decisions()
            touched = touched_entities(corpus, number)
            codebooks.enforce(corpus.db, number)
            _hold_to_preview(intent, change)
            conflicts.check(corpus, intent, number, touched)
            query = f"UPDATE entities SET modified_at = ? WHERE modified_at < ?1 AND id {IN_LIST}"
            db.run(query, now, as_json(() if reversal else touched - {ROOT}))
        except WebEntityNotFound as missing:
            conflicts.check_gone(corpus, intent, number, missing.entity)
            raise
        finally:
            corpus.journal.step = 0
        change.summary = " ".join((intent.summary or change.summary).split())[:MAX_SUMMARY]
        change.changed = reversal or bool(db.value("SELECT 1 FROM journal WHERE step = ?", number))
        if not change.changed:
            raise _Discarded
        if access.forget_unowned(corpus):
            change.summary += ", and forget its cookies and User-Agent for good"
        corpus.reload_settings_and_removed_links()
        moves.report(corpus, number, change)
        if intent.preview:
            raise _Discarded
        (stale_verdicts.after_reversal if reversal else stale_verdicts.after_step)(corpus, number)
        follow_edit(corpus, touched)
        db.run(
            "INSERT INTO step_entities SELECT value, ? FROM json_each(?)", number, as_json(touched)
        )
        query = "UPDATE steps SET summary = ?, end_page = ? WHERE id = ?"
        db.run(query, change.summary, corpus.page_table.next_id, number)
        change.step = number
        writes.record(corpus, intent, number, answer)
    if not change.changed:
        writes.record(corpus, intent, None, answer)


def _hold_to_preview(intent: Intent, change: Change) -> None:
    """Refuse a step that overwrites other values than its preview showed.

    A conflict would not always stop it: after a colleague's merge, a seed may fall to another
    entity, whose fields nobody has changed.
    """
    if not intent.preview and intent.previewed is None:
        return
    shown = [(one.entity, one.field, one.old_values, one.new_values) for one in change.overwrites]
    fingerprint = hashlib.blake2b(repr(shown).encode(), digest_size=16).hexdigest()
    if intent.preview:
        change.fingerprint = fingerprint
    elif intent.previewed != fingerprint:
        raise Refused(
            "This would now overwrite other values than its preview showed. Nothing was written. "
            "Preview it again.",
            code="preview_outdated",
        )


def _names_pages(corpus: Corpus, number: int) -> bool:
    """Whether a step has changed something that decides which pages the waves show."""
    query = (
        "SELECT 1 FROM journal WHERE step = ? AND table_name IN ('start_pages', 'links', 'rules')"
    )
    return bool(corpus.db.value(query, number))


def touched_entities(corpus: Corpus, number: int) -> set[int]:
    """The entities that a step's changed rows refer to, before the step or now."""
    touched: set[int] = set()
    for table, column in _ENTITY_COLUMNS:
        [lists] = corpus.db.rows(
            f"""SELECT group_concat(json_extract(j.before, '$.{column}')), group_concat(t.{column})
            FROM journal j LEFT JOIN {table} t ON t.id = j.row
            WHERE j.step = ? AND j.table_name = '{table}'""",
            number,
        )
        touched.update(*(parse_ints(text).tolist() for text in lists))
    return touched
