"""Iterations: opening, pausing and closing them, and their record."""

import sqlite3
import time
from typing import NamedTuple, assert_never

import numpy as np

from vortex_idl.domain import settings
from vortex_idl.domain.verdicts import NO_VERDICT
from vortex_idl.generated.core import CrawlRequest
from vortex_idl.generated.crawl import (
    ITERATION_STATES,
    Iteration,
    IterationState,
    PerIterationState,
    SourceFile,
    Status,
)
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import ROOT, STATUSES, Settings, VerdictCode
from vortex_jacomytree import ranking, standings, wave_dates, wave_names
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import forecast, own_options, repetition, retries, selection, visits
from vortex_jacomytree.crawling.visits import UNFINISHED
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.fact_recording import freeze_counts
from vortex_jacomytree.memory.statuses import is_crawled_by_default, is_crawled_next
from vortex_jacomytree.stored_words import PAUSED, RUNNING

_IS_UNFINISHED: PerIterationState[bool] = {
    "running": True,
    "paused": True,
    "finished": False,
    "cancelled": False,
}


def _iteration_from(corpus: Corpus, row: sqlite3.Row) -> Iteration:
    found = Iteration(
        settings=own_options.read_settings(row["settings"]),
        recrawl=bool(row["recrawl"]),
        peek=bool(row["peek"]),
        named=bool(row["named"]),
        archive=wave_dates.archive_of(corpus.db, row["wave"]),
        wave=corpus.db.value("SELECT name FROM waves WHERE id = ?", row["wave"]),
        **{
            n: row[n] for n in ("number", "state", "remaining", "started_at", "ended_at", "message")
        },
    )

    if corpus.pause_reason and found.state == "running":
        found.state, found.message = "paused", corpus.pause_reason
    return found


def _latest(corpus: Corpus) -> sqlite3.Row | None:
    """The wave's last iteration. Only the current wave can have an unfinished one."""
    query = "SELECT * FROM iterations WHERE wave = ? ORDER BY number DESC LIMIT 1"
    rows = corpus.db.records(query, corpus.wave)
    return rows[0] if rows else None


def unfinished(corpus: Corpus) -> Iteration | None:
    row = _latest(corpus)
    if not row:
        return None
    state: IterationState = row["state"]
    return _iteration_from(corpus, row) if _IS_UNFINISHED[state] else None


def running(corpus: Corpus) -> Iteration | None:
    found = unfinished(corpus)
    return found if found and found.state == "running" else None


def only_names(request: CrawlRequest) -> bool:
    """Whether a request is for some named entities, and takes up no others."""
    others = request.also or request.revealed or (request.iterations or 1) > 1
    return bool(request.entities) and not others


def begin(corpus: Corpus, request: CrawlRequest) -> bool:
    """Open an iteration, when none is unfinished. False if there is nothing to crawl."""
    chosen = settings.layered(corpus.stored_settings, request.settings)
    return _open(corpus, request, chosen, 1, (request.iterations or 1) - 1)


def _open(
    corpus: Corpus,
    request: CrawlRequest,
    chosen: Settings,
    round: int,
    more: int,
    first: bool = True,
) -> bool:
    """`round` is its place in a run of several iterations, and `more` is how many follow it.

    `first` says that no iteration of the run has come before it.
    """
    # The numbers of a deleted wave's iterations are not used again.
    number = 1 + (corpus.db.value("SELECT seq FROM sqlite_sequence WHERE name = 'iterations'") or 0)
    if not add_visits(corpus, number, request, chosen, retry=first):
        # With the seeds crawled already, "three iterations" goes on to the second.
        return more > 0 and round == 1 and _open(corpus, _next_round(), chosen, 2, more - 1)
    corpus.db.run(
        f"""INSERT INTO iterations (number, state, settings, recrawl, revealed, peek, round,
        remaining, started_at, wave, named, corpus_settings)
        VALUES (?, '{RUNNING}', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(number, own_options.stored_form(chosen), request.recrawl, request.revealed, request.peek),
        *(round, more, int(time.time()), corpus.wave, only_names(request)),
        own_options.stored_form(settings.layered(corpus.stored_settings)),
    )
    return True


def _next_round() -> CrawlRequest:
    return CrawlRequest(settings=Settings(), revealed=True)


class TakenUp(NamedTuple):
    """The entities that a request takes up; those that it asks for; and those that have changed."""

    ids: list[int]
    asked: set[int]
    altered: set[int]


def taken_up(
    corpus: Corpus, number: int, request: CrawlRequest, chosen: Settings, retry: bool
) -> TakenUp:
    again = selection.named(corpus, request.entities or [])
    again += selection.going_further(corpus, request.also, chosen)
    changed = [] if request.peek else selection.changed(corpus)
    ids = again.copy()
    if not request.peek:
        ids += selection.choose(corpus, request, settings.full(chosen), number, retry, changed)
    return TakenUp(ids, set(again), set(changed))


def add_visits(
    corpus: Corpus,
    number: int,
    request: CrawlRequest,
    chosen: Settings,
    retry: bool,
    refresh: bool = False,
) -> bool:
    """Give a visit to each entity that a request takes up. False if it takes up none.

    With `refresh`, the visits that are under way start over too. A recrawl that joins an ordinary
    crawl needs that, as they may have walked through stored pages without fetching them.
    """
    db, limits = corpus.db, settings.full(chosen)
    ids, asked, altered = taken_up(corpus, number, request, chosen, retry)

    def starts_over(entity: int, kind: str, verdict: VerdictCode | None) -> bool:
        if request.peek:
            return kind == "peek" and verdict is not None
        interrupted = verdict is not None and visits.IS_INTERRUPTED[verdict]
        superseded = kind != "full" or interrupted or entity in altered or refresh
        return superseded or (verdict is not None and entity in asked)

    query = f"SELECT entity, kind, verdict FROM visits WHERE iteration = ? AND entity {IN_LIST}"
    restarted = [row[0] for row in db.rows(query, number, as_json(ids)) if starts_over(*row)]
    before = visits.link_targets_before(corpus, number, restarted)
    db.run(
        f"DELETE FROM visits WHERE iteration = ? AND entity {IN_LIST}", number, as_json(restarted)
    )
    joins = db.value("SELECT 1 FROM iterations WHERE number = ?", number)
    db.run(
        f"""INSERT OR IGNORE INTO visits
        (entity, iteration, depth, max_pages, kind, starts, retry_until)
        SELECT id, ?1, iif(?2, 0, coalesce(depth, ?3)), coalesce(max_pages, ?4),
               iif(?2, 'peek', 'full'),
               (SELECT json_group_array(page) FROM start_pages WHERE entity = e.id), ?6
        FROM entities e WHERE id {IN_LIST.replace("?", "?5")}""",
        *(number, request.peek, limits.depth, limits.max_pages, as_json(ids)),
        int(time.time()) if joins else 0,
    )
    visits.empty_queues(corpus, restarted)
    retries.carry_on(corpus, number, request, ids, asked | altered)
    if request.recrawl:
        before = {entity: visits.link_targets(corpus, entity) for entity in set(ids)} | before
    db.executemany(
        """UPDATE visits SET cited_before = ?
        WHERE entity = ? AND iteration = ? AND cited_before IS NULL AND verdict IS NULL""",
        [(as_json(cited), entity, number) for entity, cited in before.items()],
    )
    return bool(ids)


def is_done(corpus: Corpus) -> bool:
    """Whether an iteration is still open although all its visits have ended."""
    return bool(unfinished(corpus)) and not corpus.db.value(
        f"SELECT 1 FROM visits WHERE {UNFINISHED}"
    )


def close_if_done(corpus: Corpus) -> None:
    """Close a finished iteration, and open the next if the user asked for several.

    Both happen in one transaction, so that nobody sees the crawl as ended between the two.
    """
    if is_done(corpus) and (row := _latest(corpus)):
        _end(corpus, "finished")
        corpus.text_table.index.flush()
        if row["remaining"]:
            _open(
                corpus,
                _next_round(),
                _iteration_from(corpus, row).settings,
                row["round"] + 1,
                row["remaining"] - 1,
                first=False,
            )


def is_holding(corpus: Corpus) -> bool:
    """Whether the rest of the iteration stays paused while some entities are crawled by name."""
    return bool(corpus.db.value("SELECT 1 FROM visits WHERE held"))


def release_held(corpus: Corpus) -> None:
    corpus.db.run("UPDATE visits SET held = 0 WHERE held")


def has_work(corpus: Corpus) -> bool:
    return bool(corpus.db.value(f"SELECT 1 FROM visits WHERE {UNFINISHED} AND NOT held"))


def pause_if_all_held(corpus: Corpus) -> None:
    """Once the entities that were crawled by name are done, the iteration is paused as it was."""
    if is_holding(corpus) and running(corpus) and not has_work(corpus):
        with corpus.transaction():
            corpus.db.run("UPDATE iterations SET state = ? WHERE ended_at IS NULL", PAUSED)
            release_held(corpus)


def _end(corpus: Corpus, state: IterationState) -> None:
    release_held(corpus)
    corpus.db.run("DELETE FROM rendered_hosts")
    repetition.settle(corpus)
    for number in corpus.db.column("SELECT number FROM iterations WHERE ended_at IS NULL"):
        freeze_counts(corpus.db, number)
    corpus.db.run(
        "UPDATE iterations SET state = ?, message = NULL, ended_at = ? WHERE ended_at IS NULL",
        *(state, int(time.time())),
    )
    ranking.refresh_page_ranks(corpus)


def set_state(corpus: Corpus, state: IterationState, message: str) -> None:
    if state not in ITERATION_STATES or state == "finished":
        raise Refused(f"An iteration is set running, paused or cancelled, not {state!r}.")
    if not (current := unfinished(corpus)):
        raise Refused("No crawl is running or paused. Start one.")
    corpus.pause_reason = message or corpus.pause_reason
    with corpus.transaction():
        match state:
            case "cancelled":
                entities = corpus.db.column(f"SELECT entity FROM visits WHERE {UNFINISHED}")
                visits.stop(corpus, entities, "the crawl was cancelled")
                _end(corpus, state)
            case "running" | "paused":
                query = "UPDATE iterations SET state = ?, message = ? WHERE number = ?"
                corpus.db.run(query, state, message or None, current.number)
                if state == "running":
                    release_held(corpus)
            case _:
                assert_never(state)
    corpus.pause_reason = None
    if state != "running":
        corpus.flush_index()


def _with_counts(corpus: Corpus, row: sqlite3.Row) -> Iteration:
    db, found = corpus.db, _iteration_from(corpus, row)
    query = "SELECT entities, entities, discovered FROM final_counts WHERE iteration = ?"
    counts = db.rows(query, found.number) or db.rows(
        """SELECT count(*), count(verdict), (SELECT count(*) FROM entities WHERE found_in = ?1)
        FROM visits WHERE iteration = ?1""",
        found.number,
    )
    found.entities, found.entities_done, found.discovered = counts[0]
    query = "SELECT outcome, pages FROM outcomes WHERE iteration = ? AND pages"
    found.outcomes = dict(db.rows(query, found.number))
    found.own_options = own_options.record(corpus, found.number)
    query = "SELECT name, size, sha256 FROM source_files WHERE iteration = ? ORDER BY name"
    found.files = [SourceFile(**file) for file in db.records(query, found.number)]
    if found.ended_at is None:
        found.queued = db.value("SELECT count(*) FROM queue INDEXED BY queue_host WHERE waiting")
        found.pages_left = forecast.pages_left(corpus) if found.archive else None
    return found


def list_iterations(corpus: Corpus) -> list[Iteration]:
    rows = corpus.db.records("SELECT * FROM iterations WHERE wave = ? ORDER BY number", corpus.wave)
    return [_with_counts(corpus, row) for row in rows]


def status(corpus: Corpus) -> Status:
    network, standing, row = corpus.network(), standings.of_wave(corpus), _latest(corpus)
    never_visited, by_default = standing.unvisited, is_crawled_by_default(network.status)
    unread = ~standing.having([NO_VERDICT]) & (network.crawled_pages[: len(by_default)] == 0)
    revealed = selection.revealed(corpus, never_visited, corpus.settings.min_indegree)
    codes = np.delete(network.status, ROOT)
    counts = [int(np.count_nonzero(codes == code)) for code in range(len(STATUSES))]
    iteration = _with_counts(corpus, row) if row else None
    waves = wave_names.names(corpus.db)
    return Status(
        entities=sum(counts),
        by_status=dict(zip(STATUSES, counts, strict=True)),
        pages=int(network.pages.sum()),
        crawled_pages=int(network.crawled_pages.sum()),
        links=corpus.weights.links,
        imported_edges=len(network.imported),
        queued=iteration.queued if iteration else 0,
        uncrawled=int((never_visited & by_default).sum()),
        to_retry=int(((standing.unfinished | unread) & by_default & ~never_visited).sum()),
        next_entities=int(revealed.sum()),
        next_to_retry=int(
            (standing.unfinished & is_crawled_next(network.status) & ~revealed).sum()
        ),
        coverage=standing.coverage(network.status),
        iteration=iteration,
        wave=waves[corpus.wave],
        waves=list(waves.values()),
        chronology=[waves[id] for id in wave_dates.chronology(corpus.db)],
        archive=wave_dates.archive_of(corpus.db, corpus.wave),
        current_wave=waves[corpus.waves.current],
    )
