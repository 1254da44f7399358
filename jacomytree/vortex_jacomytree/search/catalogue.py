"""What memory holds of each stored text, by the text's id."""

from dataclasses import dataclass

import numpy as np

from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.arrays import Array, mask_of, numbers, run_starts
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.pages import Pages
from vortex_jacomytree.memory.ranks import RankCache
from vortex_jacomytree.search.languages import UNKNOWN, USUAL
from vortex_jacomytree.search.vocabulary import Vocabulary


@dataclass(frozen=True)
class Shelf:
    """A snapshot, which may be read without the corpus's lock. Arrays are indexed by text."""

    # False for an id that is free, and for a text whose page was also read under a better name.
    live: Array
    # The page that it counts for, and that page's entity.
    page: Array
    entity: Array
    digest: Array
    # Places in `codes`: what the page says that it is written in, and what its words say.
    declared: Array
    guessed: Array
    codes: list[str]

    def language(self) -> Array:
        return np.where(self.declared > 0, self.declared, self.guessed)

    def chosen(self, codes: set[str] | frozenset[str]) -> Array:
        """A mask over `self.codes`."""
        return np.array([code in codes for code in self.codes])

    def read_in(self, codes: set[str] | frozenset[str]) -> Array:
        """The texts to which the grammar of one of these languages applies."""
        chosen = self.chosen(codes)
        mask: Array = chosen[self.declared] | chosen[self.guessed]
        if not codes.isdisjoint(USUAL):
            mask |= (self.declared == 0) & (self.guessed == 0)
        return mask

    def grammars(self) -> set[str]:
        """The languages whose grammar applies to some text."""
        met = mask_of(self.declared, len(self.codes)) | mask_of(self.guessed, len(self.codes))
        found = {self.codes[place] for place in np.flatnonzero(met)} - {UNKNOWN}
        unknown = self.live & (self.declared == 0) & (self.guessed == 0)
        return found.union(USUAL) if unknown.any() else found


class Catalogue:
    """Read from the file when it is first needed. Use it with the corpus's lock."""

    def __init__(self, db: Database, pages: Pages, rollback: Rollback) -> None:
        self._db = db
        self._pages = pages
        self._rollback = rollback
        self._codes = {UNKNOWN: 0}
        self._columns: list[Column] = []
        self.vocabulary = Vocabulary(db, rollback)
        self.version = 0
        self._topics = "", RankCache()

    def topics_for(self, keywords: str) -> RankCache:
        """The entities' last topic scores. Those for other keywords are of no use."""
        if self._topics[0] != keywords:
            self._topics = keywords, RankCache()
        return self._topics[1]

    def _code(self, language: str) -> int:
        return self._codes.setdefault(language, len(self._codes))

    def _load(self) -> None:
        ids, pages, digests, declared, guessed = self._db.rows(
            """SELECT group_concat(id), group_concat(page), group_concat(digest),
            group_concat(declared, char(10)), group_concat(guessed, char(10))
            FROM texts INDEXED BY texts_catalogue"""
        )[0]
        kinds = (np.int32, np.int64, np.int32, np.int32)
        self._columns = [Column(kind, 0, self._rollback) for kind in kinds]
        places = numbers(ids)
        codes = [
            list(map(self._code, each.split("\n"))) if ids else [] for each in (declared, guessed)
        ]
        for column, values in zip(
            self._columns, (numbers(pages), numbers(digests), *codes), strict=True
        ):
            column.grow(int(places.max(initial=0)) + 1)
            column.values[places] = values

    def note(
        self,
        id: int,
        page: int = 0,
        digest: int = 0,
        declared: str = UNKNOWN,
        guessed: str = UNKNOWN,
    ) -> None:
        """Mirror a row of `texts`; with the id alone, its removal."""
        self.version += 1
        values = (page, digest, self._code(declared), self._code(guessed))
        for column, value in zip(self._columns, values, strict=False):
            column.grow(id + 1)
            column.set([id], value)
            column.unsettled.clear()

    def shelf(self) -> Shelf:
        if not self._columns:
            self._load()
        name, digest, declared, guessed = (column.values.copy() for column in self._columns)
        page, live = self._pages.canon.values[name], name > 0
        if (aliased := page != name).any():
            rivals = np.flatnonzero(mask_of(page[aliased], len(self._pages))[page])
            rivals = rivals[np.lexsort((name[rivals], aliased[rivals], page[rivals]))]
            live[np.delete(rivals, run_starts(page[rivals]))] = False
        entity = np.where(live, self._pages.owner.values[page], 0)
        return Shelf(live, page, entity, digest, declared, guessed, list(self._codes))
