"""The bans that a corpus file holds. They change only while the corpus is closed: see erasure/."""

import secrets
from collections.abc import Iterable

from vortex_idl.domain import keys
from vortex_idl.domain.bans import SALT_BYTES, Bans, refusal
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.evidence import Ban, BanList
from vortex_idl.generated.model import Prefix
from vortex_jacomytree.database import Database

# An SQL condition on `steps`.
IS_ERASURE = "id IN (SELECT step FROM erasures)"


def salt_of(db: Database) -> bytes:
    """The corpus's salt, or a new one if it has none yet."""
    stored: bytes | None = db.value("SELECT value FROM meta WHERE name = 'ban_salt'")
    return stored or secrets.token_bytes(SALT_BYTES)


def copy(old: Database, new: Database) -> None:
    """Give an empty corpus the bans of another, with the steps of the erasures that made them."""
    for insert, select in (
        (
            """steps (id, time, author, summary, first_page, end_page, first_entity)
            VALUES (?, ?, ?, ?, 1, 1, 1)""",
            f"id, time, author, summary FROM steps WHERE {IS_ERASURE}",
        ),
        ("erasures VALUES (?, ?, ?)", "* FROM erasures"),
        ("bans VALUES (?, ?, ?, ?)", "* FROM bans"),
        ("meta VALUES (?, ?)", "* FROM meta WHERE name = 'ban_salt'"),
    ):
        new.executemany(f"INSERT INTO {insert}", old.rows(f"SELECT {select}"))


def _read(db: Database, content_only: bool) -> Bans:
    rows = db.rows(
        """SELECT hash, reach, erasure, spares FROM bans JOIN erasures ON step = erasure
        WHERE content_only = ?""",
        content_only,
    )
    found = [Ban(hash=h, reach=reach, erasure=e, spares=bool(s)) for h, reach, e, s in rows]
    return Bans(BanList(salt=salt_of(db), bans=found) if found else None)


class StoredBans:
    """Core leaves banned URLs out of its tables. The refusals here stop any other way in."""

    def __init__(self, db: Database) -> None:
        self.pages = _read(db, content_only=False)
        self.contents = _read(db, content_only=True)

    def check_pages(self, among: Iterable[str]) -> None:
        for key in filter(self.pages.covers, among) if self.pages else ():
            raise Refused(refusal(keys.label(key)))

    def check_prefix(self, prefix: Prefix) -> None:
        if self.pages.covers_prefix(prefix):
            raise Refused(refusal(keys.label(prefix.key)))
