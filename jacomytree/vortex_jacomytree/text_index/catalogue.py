"""What memory holds of each stored text, in arrays indexed by the text's id.

The index only says which text ids have a word. To filter and rank thousands of matches, a search
also needs each one's page, entity, length and language, and a row read for each would be slow.

All waves share the texts and their index. A wave's snapshot is blank at the ids of the texts that
it does not hold, so that other waves have no bearing on its matches or its scores.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, id_array, mask_of, padded, parse_ints, run_starts
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.pages import Pages
from vortex_jacomytree.memory.ranks import RankCache
from vortex_jacomytree.text_index.index import IndexSnapshot, TextIndex
from vortex_jacomytree.text_index.languages import DEFAULT_LANGUAGES, UNKNOWN
from vortex_jacomytree.text_index.vocabulary import Vocabulary

ALL = slice(None)
# In place of a detected language, for a text that no detector has read.
NOT_EXAMINED = "-"

# The columns that memory holds, each with the SQL that gives it.
_AS_STORED = ("page", "digest", "body", "title_length", "body_length", "main_length")
_NUMBERS = {name: name for name in _AS_STORED} | {
    "main_text": "coalesce(main_text, 0)",
    "published": "coalesce(CAST(replace(published, '-', '') AS INTEGER), 0)",
}
_LANGUAGES = {
    "declared": "declared",
    "guessed": "guessed",
    "detected": f"""replace(coalesce(
        detected_language, iif(language_detector IS NULL, '{NOT_EXAMINED}', '{UNKNOWN}')
    ), ',', '')""",
}


def findable(name: Array, canonical: Array) -> tuple[Array, Array]:
    """Given each text's page in a wave, or 0: its canonical page, and whether it may be found.

    A page and its aliases may each have a text, and only one may be found. That is the canonical
    page's own, or else that of the alias with the lowest id.
    """
    page, live = canonical.take(name), name > 0
    if (aliased := page != name).any():
        rivals = np.flatnonzero(mask_of(page[aliased], len(canonical))[page])
        rivals = rivals[np.lexsort((name[rivals], aliased[rivals], page[rivals]))]
        live[np.delete(rivals, run_starts(page[rivals]))] = False
    return page, live


@dataclass(frozen=True, eq=False)
class CatalogueSnapshot:
    """A snapshot, which may be read without the corpus's lock. Arrays are indexed by text.

    Searches share it until the corpus changes, so nothing may write to its arrays.
    """

    # Whether a search may find it. That is false for an unused id, and for the text of an alias
    # when another text stands for the same page.
    live: Array
    # Its canonical page, and that page's entity.
    page: Array
    entity: Array
    digest: Array
    # Its row of `bodies`, which equal texts share.
    body: Array
    title_length: Array
    body_length: Array
    main_length: Array
    # Its row of `main_texts`, and that of the original which it repeats, or its own. Or else 0.
    main_text: Array
    original: Array
    # A date as the number YYYYMMDD, or 0.
    published: Array
    # Indexes in `codes`: the language that the page declares, the one guessed from its stop words,
    # and the one that a worker detected.
    declared: Array
    guessed: Array
    detected: Array
    codes: list[str]
    wave: int
    index: IndexSnapshot

    @cached_property
    def language(self) -> Array:
        """Each text's language, as an index in `codes`: the declared one, or else the guess."""
        return np.where(self.declared > 0, self.declared, self.guessed)

    @cached_property
    def _language_pair(self) -> Array:
        """The declared and the guessed language as one number, so that one look-up tests both."""
        pairs: Array = self.declared * len(self.codes) + self.guessed
        return pairs

    def chosen(self, codes: set[str] | frozenset[str]) -> Array:
        """For each of `self.codes`, whether it is among these."""
        return np.array([code in codes for code in self.codes])

    def is_in_language(self, codes: set[str] | frozenset[str], ids: Array | slice = ALL) -> Array:
        """For some texts, whether the stemmer and stop words of one of these languages apply."""
        chosen = self.chosen(codes)
        by_pair = chosen[:, None] | chosen
        by_pair[0, 0] |= not codes.isdisjoint(DEFAULT_LANGUAGES)
        mask: Array = by_pair.ravel().take(self._language_pair[ids])
        return mask

    @cached_property
    def languages_in_use(self) -> set[str]:
        """The languages whose stemmer and stop words apply to at least one text."""
        met = mask_of(self.declared, len(self.codes)) | mask_of(self.guessed, len(self.codes))
        found = {self.codes[place] for place in np.flatnonzero(met)} - {UNKNOWN}
        unknown = self.live & (self.declared == 0) & (self.guessed == 0)
        return found.union(DEFAULT_LANGUAGES) if unknown.any() else found

    @cached_property
    def same_text(self) -> Array:
        """A number for each text, below their count, that those with the same body share."""
        one_text = np.empty(self.body.max() + 1, np.intp)
        one_text[self.body] = np.arange(len(self.body))
        return one_text.take(self.body)

    @cached_property
    def same_or_duplicate(self) -> Array:
        """The same, where texts whose main texts have one original also share a number."""
        ids, groups = np.flatnonzero(self.original), np.arange(len(self.live))
        # Equal bodies stay together, even if only one has a main text. So each set of them is
        # given one original, and each original one set to stand for it.
        original = np.zeros(len(groups), np.intp)
        original[self.same_text[ids]] = self.original[ids]
        sets = np.flatnonzero(original)
        standing = np.zeros(original.max() + 1, np.intp)
        standing[original[sets]] = sets
        groups[sets] = standing[original[sets]]
        folded: Array = groups[self.same_text]
        return folded


class TextTable:
    """The texts of all waves. Read from the file when first needed. Use it with the lock."""

    def __init__(self, db: Database, rollback: Rollback) -> None:
        self._db = db
        self._rollback = rollback
        self.codes = {UNKNOWN: 0, NOT_EXAMINED: 1}
        self._columns: dict[str, Column] = {}
        self.vocabulary = Vocabulary(db, rollback)
        self.index = TextIndex(db, rollback)

    def _code(self, language: str) -> int:
        return self.codes.setdefault(language, len(self.codes))

    def _read(self, where: str = "", *parameters: str) -> tuple[Array, dict[str, Array]]:
        """The ids of some rows of `texts`, and their columns."""
        wanted = _NUMBERS | _LANGUAGES
        selected = ", ".join(f"group_concat({each})" for each in ("id", *wanted.values()))
        ids, *lists = self._db.rows(f"SELECT {selected} FROM texts {where}", *parameters)[0]
        return parse_ints(ids), {
            name: id_array(map(self._code, text.split(",")))
            if text and name in _LANGUAGES
            else parse_ints(text)
            for name, text in zip(wanted, lists, strict=True)
        }

    def loaded(self) -> int:
        """How many text ids it holds. That is 0 until a search has needed it."""
        return len(self._columns["page"].values) if self._columns else 0

    def note(self, changed: list[int]) -> None:
        """Mirror changes to some rows of `texts`. Before the table is loaded, there is no need."""
        if not self._columns or not changed:
            return
        ids, found = self._read(f"WHERE id {IN_LIST}", as_json(changed))
        gone = list(set(changed).difference(ids.tolist()))
        for name, column in self._columns.items():
            column.grow(max(changed) + 1)
            column.set(ids, found[name])
            if gone:
                column.set(gone, 0)

    def columns(self) -> dict[str, Column]:
        if not self._columns:
            ids, found = self._read()
            for name, values in found.items():
                kind = np.int64 if name == "digest" else np.int32
                self._columns[name] = column = Column(kind, 0, self._rollback, counted=False)
                column.grow(int(ids.max(initial=0)) + 1)
                column.values[ids] = values
        return self._columns


class Catalogue:
    """The texts that one wave holds. Use it with the corpus's lock."""

    def __init__(
        self, db: Database, texts: TextTable, wave: int, pages: Pages, rollback: Rollback
    ) -> None:
        self._db = db
        self._texts = texts
        self._wave = wave
        self._pages = pages
        self._rollback = rollback
        self._held: Column | None = None
        self.version = 0
        # The original of each main text, and the main texts whose groups have changed since.
        self._originals: Array | None = None
        self._regrouped: set[int] = set()
        self._snapshot: tuple[object, CatalogueSnapshot] | None = None
        self._topics = "", RankCache()

    def topics_for(self, keywords: str) -> RankCache:
        """The entities' last topic scores. Those for other keywords are of no use."""
        if self._topics[0] != keywords:
            self._topics = keywords, RankCache()
        return self._topics[1]

    def hold(self, ids: list[int], held: bool) -> None:
        """Mirror changes to `fetches.text`."""
        self.version += bool(ids)
        if self._held and ids:
            self._held.grow(max(ids) + 1)
            self._held.set(ids, held)

    def regroup(self, main_texts: list[int]) -> None:
        """Mirror a call of `duplicates.settle` with these main texts."""
        if main_texts:
            self.version += 1
            self._rollback.add(self._forget_originals)
            if self._originals is not None:
                self._regrouped.update(main_texts)

    def _forget_originals(self) -> None:
        self._originals = self._snapshot = None

    def _current_originals(self, size: int) -> Array:
        query = """SELECT group_concat(main_text), group_concat(original) FROM originals
            WHERE wave = ?"""
        if self._originals is None:
            originals, rows = np.zeros(size, np.int32), self._db.rows(query, self._wave)
        else:
            # When an original goes, each of its duplicates is placed again.
            originals, changed = padded(self._originals, size), list(self._regrouped)
            changed += np.flatnonzero(np.isin(originals, changed)).tolist()
            rows = self._db.rows(f"{query} AND main_text {IN_LIST}", self._wave, as_json(changed))
        ids, found = map(parse_ints, rows[0])
        originals[ids] = found
        self._originals, self._regrouped = originals, set()
        return originals

    def _held_mask(self, size: int) -> Array:
        if not self._held:
            # Read first: a cancelled statement must not leave an empty mask behind.
            query = "SELECT group_concat(text) FROM fetches WHERE wave = ?"
            ids = parse_ints(self._db.value(query, self._wave))
            self._held = Column(bool, False, self._rollback, counted=False)
            self._held.grow(size)
            self._held.values[ids] = True
        self._held.grow(size)
        return self._held.values[:size]

    def snapshot(self) -> CatalogueSnapshot:
        """The catalogue as it is now, with each text's present page and entity."""
        columns, index = self._texts.columns(), self._texts.index.snapshot()
        held = self._held_mask(self._texts.loaded())
        sources = (*columns.values(), self._pages.canonical, self._pages.owner, self._held)
        stamp = index, self.version, [source and source.version for source in sources]
        if not self._snapshot or self._snapshot[0] != stamp:
            table = {name: column.values * held for name, column in columns.items()}
            self._snapshot = stamp, self._copy(table, index)
        return self._snapshot[1]

    def _copy(self, table: dict[str, Array], index: IndexSnapshot) -> CatalogueSnapshot:
        page, live = findable(table.pop("page"), self._pages.canonical.values)
        main_text = table["main_text"]
        return CatalogueSnapshot(
            live=live,
            page=page,
            entity=self._pages.owner.values.take(page) * live,
            original=self._current_originals(main_text.max() + 1).take(main_text),
            codes=list(self._texts.codes),
            wave=self._wave,
            index=index,
            **table,
        )
