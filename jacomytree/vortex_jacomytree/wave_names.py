"""The names of waves. Two names that differ only in letter case are the same name."""

import unicodedata
from functools import cached_property

from vortex_idl.generated.errors import Refused
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.columns import Rollback
from vortex_jacomytree.wave_dates import chronology

MAX_LENGTH = 60
# One a day for 27 years. Every screen lists them all.
MAX_WAVES = 10_000
# Exports take this for every wave at once.
RESERVED = "all"


def _tidied(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def names(db: Database) -> dict[int, str]:
    """By id, oldest first."""
    return dict(db.rows("SELECT id, name FROM waves ORDER BY id"))


class WaveNames:
    """Finds one wave among many without reading them all. Tell it of each change to `waves`."""

    def __init__(self, db: Database, rollback: Rollback) -> None:
        self._db, self._rollback = db, rollback

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {name.casefold(): id for id, name in names(self._db).items()}

    @cached_property
    def _places(self) -> dict[int, int]:
        return {id: place for place, id in enumerate(chronology(self._db))}

    def __len__(self) -> int:
        return len(self._ids)

    def _forget(self) -> None:
        for cached in ("_ids", "_places"):
            vars(self).pop(cached, None)

    def changed(self) -> None:
        self._forget()
        self._rollback.add(self._forget)

    def added(self, wave: int, name: str) -> None:
        ids = self._ids
        self.changed()
        ids[name.casefold()] = wave
        self._ids = ids

    def place_in_time(self, wave: int) -> int:
        return self._places[wave]

    def find(self, name: str) -> int:
        """The id of the wave with this name."""
        if not (wave := self._ids.get(_tidied(name).casefold())):
            known = ", ".join(map(repr, names(self._db).values()))
            raise Refused(f"There is no wave {name[:100]!r}. The corpus has {known}.")
        return wave

    def checked(self, name: str, renamed: int | None = None) -> str:
        """A name as it is stored, if a new wave, or else the wave `renamed`, may take it."""
        name = _tidied(name)
        breaks_the_line = any(unicodedata.category(each) in ("Cc", "Zl", "Zp") for each in name)
        if not 0 < len(name) <= MAX_LENGTH or breaks_the_line:
            raise Refused(f"A wave's name is one line of 1 to {MAX_LENGTH} characters.")
        if name.casefold() == RESERVED:
            raise Refused(f"{name!r} stands for every wave. Choose another name.")
        if (holder := self._ids.get(name.casefold())) and holder != renamed:
            held = names(self._db)[holder]
            raise Refused(f"There is already a wave {held!r}. Choose another name.")
        if not renamed and len(self) >= MAX_WAVES:
            raise Refused(f"A corpus holds at most {MAX_WAVES:,} waves. Delete one first.")
        return name
