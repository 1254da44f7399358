"""Each entity's part in an iteration: its record, and its end."""

import json
import sqlite3
from collections.abc import Iterable

from vortex_idl.domain.counting import ALL_LINKS
from vortex_idl.generated.crawl import Visit, VisitList
from vortex_idl.generated.model import (
    STATUSES,
    VERDICTS,
    EntityRef,
    PerVerdictCode,
    Verdict,
)
from vortex_jacomytree import stored_verdicts
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import tallies
from vortex_jacomytree.database import IN_LIST, as_json, one_of
from vortex_jacomytree.memory.arrays import pack
from vortex_jacomytree.memory.statuses import MEANINGS
from vortex_jacomytree.paging import check_limit, cursor_at, read_cursor
from vortex_jacomytree.stored_words import STOPPED
from vortex_jacomytree.wave_views import counting

# The unfinished iteration is always the latest.
CURRENT = "(SELECT max(number) FROM iterations)"
UNFINISHED = f"iteration = {CURRENT} AND verdict IS NULL"
# A condition on `queue`: the page waits with what earlier hops of a redirect have given it.
IN_REDIRECT = "waiting AND (cookies != '' OR detour != '')"

# Whether a visit with this verdict was cut short, so that its entity has still to be crawled.
IS_INTERRUPTED: PerVerdictCode[bool] = {
    "complete": False,
    "capped": False,
    "moved": False,
    "blocked": False,
    "dead": False,
    "javascript": False,
    "private": False,
    "certificate": False,
    "stopped": True,
    "parked": False,
    "unreachable": False,
    "partial": False,
}
# The same, as an SQL condition. An unfinished visit has no verdict, and is not interrupted.
INTERRUPTED = f"(coalesce(verdict, '') {one_of(code for code in VERDICTS if IS_INTERRUPTED[code])})"


def is_wanted(corpus: Corpus, entity: int) -> bool:
    """Whether an entity may be fetched: it exists, and is not OUT."""
    return (
        corpus.exists(entity) and not MEANINGS[STATUSES[int(corpus.status.values[entity])]].excluded
    )


def link_targets(corpus: Corpus, entity: int) -> list[int]:
    """The entities that this one's pages link to. No crawl has seen an imported edge."""
    network = counting(corpus, ALL_LINKS).network()
    edges = network.leaving(entity)
    imported = network.imported.weights(pack(edges.sources, edges.targets))
    cited: list[int] = edges.targets[edges.weights > imported].tolist()
    return cited


def link_targets_before(
    corpus: Corpus, iteration: int, entities: list[int]
) -> dict[int, list[int]]:
    """What each entity linked to before this iteration began to recrawl it.

    The column `cited_before` holds that until the visit ends. From then on it is worked out from
    the links that the visit gained and lost.
    """
    found = {}
    for entity, before, gained, lost in corpus.db.rows(
        f"""SELECT entity, cited_before, gained, lost FROM visits
        WHERE iteration = ? AND entity {IN_LIST}""",
        *(iteration, as_json(entities)),
    ):
        if before:
            found[entity] = json.loads(before)
        elif gained:
            kept = set(link_targets(corpus, entity)).difference(json.loads(gained))
            found[entity] = sorted(kept.union(json.loads(lost)))
    return found


def rewind(corpus: Corpus, entities: list[int]) -> None:
    """Take unfinished visits back to their start. What they have stored is not fetched again."""
    these, ids = f"entity {IN_LIST} AND {UNFINISHED}", as_json(entities)
    corpus.db.run(f"DELETE FROM visits WHERE kind = 'crossed' AND {these}", ids)
    corpus.db.run(
        f"UPDATE visits SET level = -1, admitted = 0, capped = 0, traps = 0 WHERE {these}", ids
    )
    empty_queues(corpus, entities)


def empty_queues(corpus: Corpus, entities: list[int]) -> None:
    """Unqueue the pages of visits that start over, except those in the middle of a redirect.

    The hop before is stored, and will not be asked for again, so its cookies would be lost. Such a
    chain runs to its end, and the visit opens after that.
    """
    corpus.db.run(
        f"""DELETE FROM queue WHERE entity {IN_LIST} AND NOT ({IN_REDIRECT} AND EXISTS (
            SELECT 1 FROM visits WHERE entity = queue.entity AND {UNFINISHED}
        ))""",
        as_json(entities),
    )


def finish(corpus: Corpus, verdicts: dict[int, Verdict]) -> None:
    """End some visits with their verdicts, note what a recrawl changed, and empty their queues."""
    for entity, verdict in verdicts.items():
        this = f"entity = ? AND {UNFINISHED}"
        gained = lost = None
        if before := corpus.db.value(f"SELECT cited_before FROM visits WHERE {this}", entity):
            old, new = set(json.loads(before)), set(link_targets(corpus, entity))
            gained, lost = as_json(sorted(new - old)), as_json(sorted(old - new))
        tally = tallies.of_visit(corpus, entity)
        corpus.db.run(
            f"""UPDATE visits SET verdict = ?, message = ?, moved_to = ?, to_retry = ?, report = ?,
            outdated_by = NULL, outcomes = ?, gained = ?, lost = ?, cited_before = NULL
            WHERE {this}""",
            *(verdict.code, verdict.message, verdict.moved_to, verdict.to_retry),
            stored_verdicts.report(corpus.db, verdict, tally),
            *(json.dumps(tallies.outcomes(tally)), gained, lost, entity),
        )
    corpus.db.run(f"DELETE FROM queue WHERE entity {IN_LIST}", as_json(verdicts))


def stop(corpus: Corpus, entities: Iterable[int], reason: str) -> None:
    query = f"SELECT entity FROM visits WHERE entity {IN_LIST} AND {UNFINISHED}"
    message = f"Stopped, as {reason}. Crawl it again to go on."
    verdict = Verdict(code=STOPPED, message=message, remedy="retry")
    finish(corpus, dict.fromkeys(corpus.db.column(query, as_json(entities)), verdict))


def describe(corpus: Corpus, rows: list[sqlite3.Row]) -> list[Visit]:
    changes = [[json.loads(row[name] or "[]") for name in ("gained", "lost")] for row in rows]
    others = {entity for pair in changes for ids in pair for entity in ids}
    refs = corpus.refs(others | {row["entity"] for row in rows})
    found = []
    for row, (gained, lost) in zip(rows, changes, strict=True):
        entity = row["entity"]
        visit = Visit(
            entity=refs.get(entity) or EntityRef(id=entity, name="(deleted)", status="OUT"),
            capped=bool(row["capped"]),
            gained=[refs[other] for other in gained if other in refs],
            lost=[refs[other] for other in lost if other in refs],
            **{
                n: row[n] for n in ("iteration", "depth", "max_pages", "level", "admitted", "traps")
            },
        )
        if row["verdict"]:
            visit.verdict = stored_verdicts.as_given(row)
            visit.outcomes = json.loads(row["outcomes"])
        else:
            query = "SELECT count(*) FROM queue WHERE entity = ? AND waiting = 1"
            visit.queued = corpus.db.value(query, entity)
            visit.tally = tallies.of_visit(corpus, entity)
            visit.outcomes = tallies.outcomes(visit.tally)
        found.append(visit)
    return found


def list_visits(corpus: Corpus, iteration: int, limit: int, cursor: str) -> VisitList:
    check_limit(limit)
    (after,) = read_cursor(cursor, int) if cursor else (0,)
    rows = corpus.db.records(
        """SELECT * FROM visits WHERE +iteration = ? AND entity > ?
        AND entity IN (SELECT id FROM entities) ORDER BY entity LIMIT ?""",
        *(iteration, after, limit + 1),
    )
    visits = describe(corpus, rows[:limit])
    for visit in visits:
        visit.level, visit.tally = max(visit.level, 0), None
    return VisitList(
        visits=visits, cursor=cursor_at(visits[-1].entity.id) if rows[limit:] else None
    )
