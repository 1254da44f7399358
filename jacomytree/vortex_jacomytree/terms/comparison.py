"""Which pages are compared, and the reading of them all."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache

import numpy as np

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.terms import TermQuery, Terms, TermValue
from vortex_jacomytree import packed_texts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.database import Database
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.memory.arrays import Array, concatenated, distinct, mask_of, run_starts
from vortex_jacomytree.search.copies import first_of_each_group
from vortex_jacomytree.search.timeline import entities_by_value
from vortex_jacomytree.terms.reading import TermReader
from vortex_jacomytree.terms.scores import FEWEST_ENTITIES, Scorer
from vortex_jacomytree.text_index import languages
from vortex_jacomytree.text_index.catalogue import CatalogueSnapshot

MAX_VALUES, MAX_LIMIT = 100, 1000
# Pairs of an entity and a term that it uses. Each takes about 25 bytes while they are counted.
MAX_USES = 100_000_000
BATCH_BYTES = 1 << 20


def compare(corpus: Corpus, query: TermQuery, report: Callable[[float], None]) -> Terms:
    """`report` gets the share of the pages that has been read."""
    if not 1 <= query.limit <= MAX_LIMIT:
        raise Refused(f"A value can have from 1 to {MAX_LIMIT:,} terms, not {query.limit:,}.")
    with corpus.lock:
        wanted, catalogue = matching_entities(corpus, query.filter), corpus.catalogue.snapshot()
        db = corpus.open_reader()
    with closing(db):
        tagged = {
            value: kept
            for value, ids in entities_by_value(db, query.category).items()
            if len(kept := np.sort(ids[wanted[ids]]))
        }
        if len(tagged) > MAX_VALUES:
            raise Refused(
                f"{query.category!r} has {len(tagged):,} values, and {MAX_VALUES} can be set side "
                "by side. Filter the entities by some of them."
            )
        members = mask_of(concatenated(list(tagged.values())), len(wanted))
        texts, notes = _texts(catalogue, members)
        reader = TermReader()
        used = _terms_by_entity(db, catalogue, texts, reader, report)
    pages = np.bincount(catalogue.entity[texts], minlength=len(wanted))
    found = Terms(category=query.category, notes=notes, progress=1.0)
    scorer = Scorer(reader, used)
    for value, ids in tagged.items():
        read = ids[pages[ids] > 0].tolist()
        found.values.append(
            TermValue(
                value=value,
                entities=len(read),
                other_entities=len(used) - len(read),
                unread_entities=len(ids) - len(read),
                pages=int(pages[ids].sum()),
            )
        )
        found.terms += scorer.best(value, read, query.limit)
    found.notes += _why_empty(found)
    return found


def _texts(catalogue: CatalogueSnapshot, members: Array) -> tuple[Array, list[str]]:
    """The first page of each group of duplicates, in the order of their entities."""
    theirs = catalogue.live & members.take(catalogue.entity)
    ids = np.flatnonzero(theirs & (catalogue.main_text > 0))
    firsts = np.sort(first_of_each_group(catalogue, ids))
    left_out = {
        "have no main text": np.count_nonzero(theirs) - len(ids),
        "repeat another": len(ids) - len(firsts),
    }
    notes = [f"Pages left out since they {why}: {n:,}." for why, n in left_out.items() if n]
    return firsts[np.argsort(catalogue.entity[firsts], kind="stable")], notes


def _why_empty(found: Terms) -> Iterator[str]:
    if sum(one.entities > 0 for one in found.values) < 2:
        yield (
            f"Fewer than two values of {found.category!r} have an entity with main text, so there "
            "is nothing to compare. Tag entities, and crawl them."
        )
    elif few := [repr(one.value) for one in found.values if one.entities < FEWEST_ENTITIES]:
        yield (
            f"A term needs {FEWEST_ENTITIES} entities of its value, and these have fewer with "
            f"main text: {', '.join(few)}."
        )


def _batches(db: Database, main_texts: Array) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for id in main_texts.tolist():
        packed = db.value("SELECT body FROM main_texts WHERE id = ?", id)
        batch.append(packed_texts.unpack_utf8(packed))
        if (size := size + len(batch[-1])) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield from [batch] if batch else []


def _terms_by_entity(
    db: Database,
    catalogue: CatalogueSnapshot,
    texts: Array,
    reader: TermReader,
    report: Callable[[float], None],
) -> dict[int, Array]:
    @cache
    def stop_bits(detected: int, declared: int) -> int:
        """English stop words go from every page, as in search."""
        codes = {catalogue.codes[detected], catalogue.codes[declared]}
        known = [code for code in codes if code.isalpha() and code != languages.UNKNOWN]
        listed = languages.LISTED.intersection(known or languages.DEFAULT_LANGUAGES)
        return reader.bits(listed | {"en"})

    each = map(stop_bits, catalogue.detected[texts].tolist(), catalogue.language[texts].tolist())
    bits, owners = np.fromiter(each, np.int64), catalogue.entity[texts]
    parts: dict[int, list[Array]] = {}
    done = held = 0
    for batch in _batches(db, catalogue.main_text[texts]):
        span = slice(done, done := done + len(batch))
        words, pairs, bounds = reader.read(batch, bits[span])
        starts = run_starts(owners[span])
        edges = bounds[[*starts, len(batch)]]
        for entity, start, end in zip(owners[span][starts], edges, edges[1:], strict=False):
            codes = np.concatenate([words[start:end], pairs[start:end]])
            own = parts.setdefault(int(entity), [])
            own.append(distinct(codes[codes > 0]))
            held += len(own[-1])
            # A large entity's parts are joined each time that they have doubled.
            if len(own) > 1 and (size := sum(map(len, own))) > 2 * len(own[0]):
                own[:] = [distinct(concatenated(own))]
                held -= size - len(own[0])
        if held > MAX_USES:
            raise Refused("These entities have too much text to compare. Filter some of them out.")
        report(done / len(texts))
    return {
        entity: own[0] if len(own) == 1 else distinct(concatenated(own))
        for entity, own in parts.items()
    }
