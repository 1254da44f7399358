"""Which texts match a query, and their BM25.

FTS5 is only ever asked for one quoted run of tokens. The rest is done on arrays, which lets a
word's forms count as one word, and lets each language's grammar apply to its own pages alone.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vortex_idl import keys
from vortex_jacomytree.database import Database, listed
from vortex_jacomytree.memory.arrays import Array, mask_of, numbers
from vortex_jacomytree.search import vocabulary
from vortex_jacomytree.search.catalogue import Shelf
from vortex_jacomytree.search.syntax import Query, Term

# As in FTS5's bm25().
K1, LEAST_IDF = 1.2, 1e-6
# What one occurrence is worth in the title, and in another form than the one typed.
TITLE_WEIGHT, OTHER_FORM_WEIGHT = 20.0, 0.5

# With weights this small, bm25() is linear in a word's frequency, so that forms can be added up.
_TINY, _PRECISION = 1e-15, 1e12


@dataclass(frozen=True)
class Form:
    """One way to write a term."""

    tokens: tuple[str, ...]
    expression: str
    weight: float
    # The texts that have it, and for each whether it counts there.
    texts: Array
    counts: Array


class Matcher:
    def __init__(self, db: Database, shelf: Shelf) -> None:
        self._db = db
        self._shelf = shelf
        self._size = len(shelf.live)
        self._indexed = int(np.count_nonzero(shelf.page))
        self._grammars = shelf.grammars()
        self._forms: dict[Term, list[Form]] = {}

    def forms(self, term: Term) -> list[Form]:
        if term not in self._forms:
            self._forms[term] = list(self._find(term))
        return self._forms[term]

    def _inflections(self, term: Term) -> dict[str, set[str]]:
        if not term.inflects:
            return {}
        return vocabulary.forms(self._db, term.tokens[0], term.typed, self._grammars)

    def spellings(self, term: Term) -> list[tuple[str, ...]]:
        """Its forms in any language of the corpus."""
        return [term.tokens, *((token,) for token in self._inflections(term))]

    def _find(self, term: Term) -> Iterator[Form]:
        others = self._inflections(term)
        runs = [term.tokens, *((token,) for token in others)]
        # A token holds no quote, so nothing that was typed reaches FTS5 as syntax.
        expressions = [
            f'{"title:" * term.in_title}"{" ".join(run)}"{"*" * term.prefix}' for run in runs
        ]
        found = self._db.value(
            """SELECT json_group_array((SELECT group_concat(rowid) FROM search(j.value)))
            FROM json_each(?) j""",
            listed(expressions),
        )
        applies = {codes: self._shelf.read_in(codes) for codes in map(frozenset, others.values())}
        for run, expression, ids in zip(runs, expressions, json.loads(found), strict=True):
            texts = numbers(ids)
            if run == term.tokens:
                yield Form(run, expression, 1, texts, np.ones(len(texts), bool))
            elif (counts := applies[frozenset(others[run[0]])][texts]).any():
                yield Form(run, expression, OTHER_FORM_WEIGHT, texts, counts)

    def having(self, term: Term) -> Array:
        if term.site:
            query = "SELECT group_concat(id) FROM pages WHERE key >= ? AND key < ?"
            pages = numbers(self._db.value(query, *keys.subtree(term.site)))
            return np.isin(self._shelf.page, pages, kind="table")
        mask = np.zeros(self._size, bool)
        for form in self.forms(term):
            mask[form.texts[form.counts]] = True
        return mask

    def _waived(self, term: Term) -> Array:
        """The texts for which a term is a stop word. Those of English are so for all."""
        if "en" in term.stops_in:
            return np.ones(self._size, bool)
        return self._shelf.read_in(term.stops_in) if term.stops_in else np.zeros(self._size, bool)

    def asked(self, query: Query) -> dict[Term, Array]:
        """The texts of which each word is asked. Where it has only stop words, they all are."""
        waived = {term: self._waived(term) for term in query.words()}
        nothing_else = np.logical_and.reduce(list(waived.values()))
        asked = {term: (nothing_else | ~mask) & self._shelf.live for term, mask in waived.items()}
        return asked

    def matches(self, query: Query, asked: dict[Term, Array]) -> Array:
        mask = self._shelf.live.copy()
        for clause in query.clauses:
            met, required = np.zeros(self._size, bool), np.zeros(self._size, bool)
            for term in clause:
                where = asked.get(term, self._shelf.live)
                required |= where
                if (where & mask).any():
                    met |= self.having(term) & where
            mask &= met | ~required
        for term in query.excluded:
            mask &= ~self.having(term)
        return mask

    def saturation(self, term: Term, ids: Array) -> Array:
        """From 0 to 1, how much some texts use a term: BM25's factor for its frequency."""
        wanted, frequency = mask_of(ids, self._size), np.zeros(self._size)
        forms = [form for form in self.forms(term) if wanted[form.texts[form.counts]].any()]
        # The LIMIT keeps bm25() out of the aggregate, where it cannot run.
        found = self._db.value(
            """SELECT json_group_array((SELECT group_concat(score) FROM (
                SELECT CAST(bm25(search, ?1 * ?2, ?1) * (j.value ->> 1) AS INTEGER) AS score
                FROM search(j.value ->> 0) WHERE substr(?3, rowid + 1, 1) = x'01' LIMIT -1
            ))) FROM json_each(?4) j""",
            *(_TINY, TITLE_WEIGHT, wanted.tobytes()),
            listed((form.expression, self._scale(form)) for form in forms),
        )
        for form, scores in zip(forms, json.loads(found), strict=True):
            scored = wanted[form.texts]
            weights = form.counts[scored] * (form.weight / _PRECISION)
            frequency[form.texts[scored]] += numbers(scores) * weights
        saturated: Array = frequency[ids] / (1 + frequency[ids])
        return saturated

    def _scale(self, form: Form) -> float:
        """Takes FTS5's sign and its IDF out of a score."""
        idf = math.log((self._indexed - len(form.texts) + 0.5) / (len(form.texts) + 0.5))
        return -_PRECISION / (_TINY * (K1 + 1) * (idf if idf > 0 else LEAST_IDF))

    def bm25(self, asked: dict[Term, Array], ids: Array) -> Array:
        scores = np.zeros(len(ids))
        for term, where in asked.items():
            if (counted := where[ids]).any():
                having = np.count_nonzero(self.having(term))
                # Lucene's IDF: unlike that of FTS5, it stays of use for a word on most pages.
                idf = math.log(1 + (self._indexed - having + 0.5) / (having + 0.5))
                scores[counted] += idf * (K1 + 1) * self.saturation(term, ids[counted])
        return scores
