"""Takes user names and passwords out of the addresses that format 1 kept as they were written.

They were never sent and are no part of a key, so no page changes. Exports would publish them.
"""

import re
from collections.abc import Iterator
from functools import partial
from sqlite3 import Connection

# An address inside another one's path or query is part of that page's key, and has to stay. So
# does the example in the advice about a proxy.
_CREDENTIALS = re.compile(r"((?<!\S)[a-zA-Z]+://)(?!USER:PASSWORD@)[^/?#\s]*@")
_COLUMNS = (
    ("stored_pages", "written"),
    ("start_pages", "url"),
    ("prefixes", "url"),
    ("entities", "home_page"),
    ("queue", "url"),
    ("fetches", "detail"),
    ("visits", "message"),
    ("visits", "moved_to"),
    ("steps", "summary"),
)


def remove(db: Connection) -> Iterator[float]:
    db.create_function("cleaned", 1, partial(_CREDENTIALS.sub, r"\1"))
    for done, (table, column) in enumerate(_COLUMNS):
        yield done / len(_COLUMNS)
        db.execute(
            f"""UPDATE {table} SET {column} = cleaned({column})
            WHERE iif(instr({column}, '@'), {column} != cleaned({column}), 0)"""
        )
    # An undo would bring them back.
    for field in ("$.url", "$.home_page"):
        db.execute(
            """UPDATE journal SET before = json_set(before, ?1, cleaned(json_extract(before, ?1)))
            WHERE table_name IN ('start_pages', 'prefixes', 'entities')
            AND instr(json_extract(before, ?1), '@')""",
            (field,),
        )
