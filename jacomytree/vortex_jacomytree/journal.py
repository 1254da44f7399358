"""Records each row that a curation step changes, so that the step can be undone.

While a step is open, triggers copy into the table `journal` the old form of each row that changes
in `TABLES`. Suppose that step 7 sets entity 12 to OUT and gives it a tag:

    step  table_name  row  before
    7     tags        40   NULL                              the step made this row
    7     entities    12   {"id": 12, "status": "IN", ...}   the row as it was

The form that a step gave a row is the `before` of the row's next entry, or else the row as it is
now. `changes` pairs the two forms, and `restore` goes back from the second to the first, in only
the columns that differ. SQLite gives a deleted row's id to the next new one, so both know a row by
its *identity*: the columns of its table's UNIQUE constraint, or its id if there is none.

So a new kind of edit needs no code of its own to be undone and redone, as long as its table is in
`TABLES`, is not mirrored in memory, and has an `id` column, which is AUTOINCREMENT unless the table
has a UNIQUE constraint. curation/undo.py sees to what has been crawled since the step.

Crawls and link imports write with no step open, and leave no entry (see curation/link_imports.py).
Page links are packed in blobs that a crawl may rewrite, so curation/links.py records only the
difference, through `note`.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from vortex_idl.rpc import work
from vortex_jacomytree.database import IN_LIST, Database, as_json, one_of

TABLES = (
    "entities",
    "prefixes",
    "tombstones",
    "start_pages",
    "categories",
    "tags",
    "codebook",
    "rounds",
    "samples",
    "codes",
    "removed_links",
    "dismissed_merges",
    "stop_list",
    "source_ids",
    "networks",
    "network_nodes",
    "rules",
    "settings",
)

# The names that a column has if it refers to an entity.
ENTITY_COLUMNS = ("entity", "source", "target")
# Columns that Vortex keeps up by itself. A change to one is nobody's decision.
BOOKKEEPING = ("id", "modified_at", "found_in", "found_on")

# Undo deletes the entities that a step has made, so their edits in that step need no record.
_FIRST_NEW_ENTITY = "(SELECT first_entity FROM steps WHERE id = recorded_step())"

_ANY_ID = 2**62

Record = dict[str, Any]


@dataclass(slots=True)
class RowChange:
    """What a whole step did to one row. None stands for no row."""

    table: str
    key: tuple[str, ...]
    """The columns of the table's identity."""
    before: Record | None
    after: Record | None

    @property
    def row(self) -> Record:
        row = self.before or self.after
        assert row
        return row

    @property
    def identity(self) -> tuple[Any, ...]:
        return tuple(map(self.row.__getitem__, self.key))

    def columns(self) -> list[str]:
        """Those that differ, for a row that was there before and after."""
        assert self.before and self.after
        after = self.after
        return [name for name, old in self.before.items() if after.get(name, old) != old]

    def decided_columns(self) -> list[str]:
        return [name for name in self.columns() if name not in BOOKKEEPING]


def _as_json(columns: list[str], row: str) -> str:
    return "json_object(" + ", ".join(f"'{name}', {row}.{name}" for name in columns) + ")"


def _equal(columns: Iterable[str], between: str) -> str:
    return between.join(f"{name} = ?" for name in columns)


def _identity(db: Database, table: str) -> tuple[str, ...]:
    query = """SELECT name FROM pragma_index_info(
        (SELECT name FROM pragma_index_list(?) WHERE origin = 'u')) ORDER BY seqno"""
    return tuple(db.column(query, table)) or ("id",)


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db
        # The step being recorded, or 0.
        self.step = 0
        db.create_function("recorded_step", 0, lambda: self.step)
        # New rows above this id are left to `_recording_together`.
        self._last_id_triggered = _ANY_ID
        db.create_function(
            "last_id_triggered", 0, lambda: self._last_id_triggered if self.step else -1
        )
        db.around_inserts = self._recording_together
        self._columns = {
            table: db.column("SELECT name FROM pragma_table_info(?)", table) for table in TABLES
        }
        self._identities = {table: _identity(db, table) for table in TABLES}
        present = " ".join(
            f"WHEN '{table}' THEN (SELECT {_as_json(columns, 't')} FROM {table} t WHERE id = j.row)"
            for table, columns in self._columns.items()
        )
        # Each row of a step, once, with its form before the step and after it. coalesce() must
        # tell a next entry that says "no row" from no next entry, hence the text 'null'.
        self._forms = f"""SELECT table_name, before, coalesce(
                (SELECT coalesce(n.before, 'null') FROM journal n WHERE n.table_name = j.table_name
                 AND n.row = j.row AND n.id > j.id AND n.step != j.step ORDER BY n.id),
                CASE table_name {present} END) AS after
            FROM journal j INDEXED BY journal_step WHERE step = ?1 AND step IS NOT
                (SELECT e.step FROM journal e INDEXED BY journal_row WHERE e.row = j.row
                 AND e.table_name = j.table_name AND e.id < j.id ORDER BY e.id DESC)"""
        # Triggers see every write, whichever code makes it. They are temporary, since they call a
        # Python function that other programs which open the file do not have.
        for table, columns in self._columns.items():
            old = _as_json(columns, "old")
            differs = " OR ".join(f"old.{name} IS NOT new.{name}" for name in columns)
            if table == "entities":
                differs = f"({differs}) AND old.id < {_FIRST_NEW_ENTITY}"
            for event, condition, values in (
                ("INSERT", "new.id <= last_id_triggered()", "new.id, NULL"),
                ("UPDATE", f"recorded_step() AND ({differs})", f"old.id, {old}"),
                ("DELETE", "recorded_step()", f"old.id, {old}"),
            ):
                db.execute(
                    f"""CREATE TEMP TRIGGER record_{table}_{event} AFTER {event} ON main.{table}
                    WHEN {condition} BEGIN
                        INSERT INTO journal (step, table_name, row, before)
                        VALUES (recorded_step(), '{table}', {values});
                    END"""
                )

    @contextmanager
    def _recording_together(self, table: str) -> Iterator[None]:
        """Record the rows that the block appends to a table with one statement, at its end.

        That takes half the time of a trigger for each. The block must write nothing else.
        """
        if not (self.step and table in self._columns):
            yield
            return
        last = self._db.value(f"SELECT coalesce(max(id), -1) FROM {table}")
        self._last_id_triggered = last
        try:
            yield
        finally:
            self._last_id_triggered = _ANY_ID
        self._db.run(
            f"""INSERT OR FAIL INTO journal (step, table_name, row)
            SELECT ?, '{table}', id FROM {table} WHERE id > ?""",
            *(self.step, last),
        )

    def note(self, table: str, row: int, before: Record) -> None:
        """Record a change that no trigger sees."""
        self._db.run(
            "INSERT INTO journal (step, table_name, row, before) VALUES (?, ?, ?, ?)",
            *(self.step, table, row, json.dumps(before, separators=(",", ":"))),
        )

    # ------------------------------------------------------------ Reading

    def changes(self, step: int, *tables: str) -> list[RowChange]:
        """What a step did to the rows of some tables, or else of all `TABLES`."""
        query = f"{self._forms} AND table_name {one_of(tables or TABLES)}"
        return self._paired(self._db.execute(query, (step,)))

    def first_changes(self, step: int, most: int, entity: int) -> tuple[list[RowChange], bool]:
        """A step's changes to some rows of each table, and whether it has more.

        With an entity other than 0, only to the rows that refer to it.
        """
        refers = " OR ".join(
            f"json_extract({form}, '$.{column}') = ?4"
            for form in ("before", "after")
            for column in ENTITY_COLUMNS
        )
        changed = """SELECT value FROM json_each(?) WHERE EXISTS
            (SELECT 1 FROM journal INDEXED BY journal_step WHERE step = ? AND table_name = value)"""
        rows, more = [], False
        for table in self._db.column(changed, as_json(TABLES), step):
            whose = "row = ?4" if table == "entities" else refers
            if entity and table != "entities" and not {*ENTITY_COLUMNS} & {*self._columns[table]}:
                continue
            query = f"{self._forms} AND table_name = ?2 AND (NOT ?4 OR {whose}) LIMIT ?3"
            found = self._db.rows(query, step, table, most + 1, entity)
            rows += found[:most]
            more |= len(found) > most
        return self._paired(rows), more

    def _paired(self, forms: Iterable[tuple[str, str | None, str | None]]) -> list[RowChange]:
        """Pair the old and the new forms by identity, whichever ids they had."""
        pairs: dict[tuple[Any, ...], list[Record | None]] = {}
        rest = iter(forms)
        while some := list(islice(rest, 1000)):
            # One long text is read several times sooner than many short ones.
            rows = iter(json.loads(f"[{','.join(t or 'null' for f in some for t in f[1:])}]"))
            for table, _, _ in some:
                key = self._identities[table]
                for side in (0, 1):
                    if row := next(rows):
                        pairs.setdefault((table, *map(row.get, key)), [None, None])[side] = row
        return [
            RowChange(table, self._identities[table], before, after)
            for (table, *_), (before, after) in pairs.items()
            if not (before and after and before == after | {"id": before["id"]})
        ]

    def link_edits(self, step: int) -> Iterator[tuple[int, Record]]:
        """A step's edits of page links, each with its page, from last to first."""
        below = 2**62
        while rows := self._db.rows(
            """SELECT id, row, before FROM journal INDEXED BY journal_step
            WHERE step = ? AND table_name = 'links' AND id < ? ORDER BY id DESC LIMIT 100""",
            *(step, below),
        ):
            below = rows[-1][0]
            yield from ((page, json.loads(edit)) for _, page, edit in rows)

    def later_link_edits(self, step: int) -> Iterator[tuple[Record, int, Record]]:
        """Each of a step's edits of page links, with each later step and edit on that page."""
        for own, later, theirs in self._db.execute(
            """SELECT j.before, n.step, n.before FROM journal j CROSS JOIN journal n
            INDEXED BY journal_row ON n.table_name = 'links' AND n.row = j.row AND n.step > j.step
            WHERE j.step = ? AND j.table_name = 'links'""",
            (step,),
        ):
            yield json.loads(own), later, json.loads(theirs)

    # ------------------------------------------------------------ Going back

    def restore(self, changes: list[RowChange]) -> None:
        """Give the rows their old forms. A column that a change left alone stays as it is now."""
        deleted: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        updated: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)
        gone: dict[str, list[Record]] = defaultdict(list)
        for change in changes:
            if not (change.before and change.after):
                # If the change deleted the row, a crawl may have made another in its place.
                deleted[change.table].append(change.identity)
                gone[change.table] += [change.before] if change.before else []
            elif names := [name for name in change.columns() if name != "id"]:
                values = (*map(change.before.get, names), *change.identity)
                updated[change.table, *names].append(values)
        for table, rows in deleted.items():
            query = f"DELETE FROM {table} WHERE {_equal(self._identities[table], ' AND ')}"
            self._db.executemany(query, work.counted("Removing what it added", rows))
        for (table, *names), rows in updated.items():
            where = _equal(self._identities[table], " AND ")
            query = f"UPDATE {table} SET {_equal(names, ', ')} WHERE {where}"
            self._db.executemany(query, work.counted("Restoring what it changed", rows))
        for table, records in gone.items():
            self._insert(table, sorted(records, key=lambda row: row["id"]))

    def _insert(self, table: str, rows: list[Record]) -> None:
        """Ids give rows their order. So once an old id is found taken, the rest get new ones."""
        query = f"SELECT min(id) FROM {table} WHERE id {IN_LIST}"
        taken = self._db.value(query, as_json(row["id"] for row in rows))

        def shape(row: Record) -> tuple[bool, tuple[str, ...]]:
            """An entry from an older format may lack some columns."""
            return taken is None or row["id"] < taken, tuple(row)

        counted = work.counted("Restoring what it removed", rows)
        for (keeps_ids, held), alike in groupby(counted, shape):
            names = tuple(n for n in self._columns[table] if n in held and (keeps_ids or n != "id"))
            values = (map(row.get, names) for row in alike)
            # An erasure may have made two of an entity's tags equal.
            self._db.insert_many(table, names, map(tuple, values), or_ignore=True)
