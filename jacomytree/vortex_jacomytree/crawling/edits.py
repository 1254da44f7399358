"""Keeps the unfinished iteration true to the edits that users make while it runs or is paused.

The promise is that it ends with every page that a crawl begun after the edit would read. So each
visit that the edit bears on starts over, even if it had finished, and an entity that such a crawl
would take up gets a visit. Core learns of both when it next asks for the backlog.
"""

import json
import time
from functools import cache

from vortex_idl.domain import settings
from vortex_idl.generated.core import CrawlRequest
from vortex_idl.generated.crawl import Iteration
from vortex_idl.generated.model import Settings
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.crawling import (
    canonicals,
    edit_effects,
    iterations,
    own_options,
    restarts,
    selection,
    visits,
)
from vortex_jacomytree.crawling.edit_effects import Effects
from vortex_jacomytree.crawling.visits import IN_REDIRECT, UNFINISHED, is_wanted
from vortex_jacomytree.database import IN_LIST, as_json
from vortex_jacomytree.memory.statuses import is_crawled_by_default


def follow_edit(corpus: Corpus, touched: set[int]) -> None:
    """Call this at the end of the transaction of any step or undo, once pages have their owners.

    `touched` has the entities that the changed rows refer to, before the edit or now.
    """
    canonicals.follow_boundaries(corpus)
    if not (iteration := iterations.unfinished(corpus)):
        return
    effects = edit_effects.of_transaction(corpus, touched)
    changed = effects.on_walks()
    if not (changed or effects.new_status):
        return
    number, affected = iteration.number, changed | effects.new_status
    kinds: dict[int, str] = dict(
        corpus.db.rows(
            f"SELECT entity, kind FROM visits WHERE iteration = ? AND entity {IN_LIST}",
            *(number, as_json(affected)),
        )
    )
    unwanted = {entity for entity in affected if not is_wanted(corpus, entity)}
    again = (changed & kinds.keys()) - unwanted
    _bring_up_to_date(corpus, iteration, effects, again)
    restarts.restart(corpus, number, again)
    outside = {entity for entity in affected - unwanted if kinds.get(entity) != "full"}
    added = _add_visits(corpus, iteration, effects, outside)
    _pass_on(corpus, number, effects)
    if effects.takers:
        _regroup_former_links(corpus, effects.takers)
    visits.stop(corpus, unwanted, "it was set OUT, merged or deleted")
    withdrawn = _withdraw(corpus, iteration, effects.new_status - unwanted)
    # A walk across sites may come to any entity, so it depends on all boundaries and on who is OUT.
    reshaped = bool(changed or withdrawn or unwanted & kinds.keys())
    restarts.restart_webs(corpus, iteration, every=reshaped)
    if reshaped or added:
        restarts.outdate_decisions(corpus, number)


def _bring_up_to_date(
    corpus: Corpus, iteration: Iteration, effects: Effects, entities: set[int]
) -> None:
    """Give some visits the start pages and limits that their entities now have."""
    db, these = corpus.db, f"iteration = {iteration.number:d} AND entity {IN_LIST}"
    db.run(
        f"""UPDATE visits SET opened = NULL, starts = (
            SELECT json_group_array(page) FROM start_pages s WHERE s.entity = visits.entity
        ) WHERE {these}""",
        as_json(entities & effects.new_starts),
    )
    for options in own_options.in_use(corpus, iteration).values():
        db.run(
            f"""UPDATE visits SET (depth, max_pages) = (
                SELECT coalesce(e.depth, ?), coalesce(e.max_pages, ?) FROM entities e
                WHERE id = entity
            ) WHERE kind != 'peek' AND options IS ? AND {these}""",
            *(options.settings.depth, options.settings.max_pages, options.id),
            as_json(entities & effects.new_limits),
        )
    query = f"UPDATE visits SET retry_until = ?, resumes = 0 WHERE {these}"
    db.run(query, int(time.time()), as_json(entities & effects.overruled))


def _add_visits(corpus: Corpus, iteration: Iteration, effects: Effects, outside: set[int]) -> bool:
    """Give a visit to those of some entities that a crawl begun now would take. False if none."""
    count = len(outside)
    db, number = corpus.db, iteration.number
    # Format 1 did not record whether entities were named, so its iterations take up no others.
    query = "SELECT named OR corpus_settings IS NULL, revealed FROM iterations WHERE number = ?"
    [(named, revealed)] = db.rows(query, number)
    options, holding = own_options.in_use(corpus, iteration), iterations.is_holding(corpus)

    def add(ids: list[int], id: int | None, held: bool) -> None:
        request = CrawlRequest(settings=Settings(), entities=ids, recrawl=options[id].recrawl)
        iterations.add_visits(corpus, number, request, options[id].settings, retry=False)
        db.run(
            f"""UPDATE visits SET edited = 'added', options = ?, held = ?, retry_until = 0
            WHERE iteration = ? AND entity {IN_LIST}""",
            *(id, held, number, as_json(ids)),
        )
        outside.difference_update(ids)

    # An entity that was asked for by name lives on in the one that it is merged into.
    for entity, id, held in db.rows(
        f"""SELECT entity, options, held FROM visits
        WHERE iteration = ? AND entity {IN_LIST} AND kind = 'full' AND (? OR options NOT NULL)""",
        *(number, as_json(effects.merged_into), named),
    ):
        if (heir := effects.merged_into[entity]) in outside:
            add([heir], id, held)
    # Without `revealed` only IN entities are taken up, so most edits need no look at the others.
    may_be_due = revealed or is_crawled_by_default(corpus.status.values[list(outside)]).any()
    if named or not (outside and may_be_due):
        return len(outside) < count
    altered = list(effects.gained)
    if outside & (effects.new_starts | effects.new_limits | effects.new_status):
        altered += selection.changed(corpus)
    request = CrawlRequest(settings=Settings(), revealed=bool(revealed), recrawl=iteration.recrawl)
    limits = settings.full(iteration.settings)
    taken = selection.choose(corpus, request, limits, number, True, altered)
    if due := sorted(outside.intersection(taken)):
        add(due, None, holding)
    return len(outside) < count


def _pass_on(corpus: Corpus, number: int, effects: Effects) -> None:
    """Give a merged entity the start pages and the unfinished redirects of its parts."""
    db, this = corpus.db, f"iteration = {number:d} AND entity = ?"
    query = f"SELECT coalesce(opened, '[]') FROM visits WHERE {this}"
    for entity, heir in effects.merged_into.items():
        if (theirs := db.value(query, entity)) and (
            ours := db.value(f"{query} AND verdict IS NULL", heir)
        ):
            both = sorted({*json.loads(theirs), *json.loads(ours)})
            db.run(
                f"UPDATE visits SET opened = ? WHERE {this}", as_json(both) if both else None, heir
            )
            move = f"UPDATE OR IGNORE queue SET entity = ? WHERE entity = ? AND {IN_REDIRECT}"
            db.run(move, heir, entity)


def _regroup_former_links(corpus: Corpus, takers: dict[int, set[int]]) -> None:
    """Keep a recrawl from reporting a link as gained or lost when only a boundary has moved."""
    query = f"SELECT entity, cited_before FROM visits WHERE {UNFINISHED} AND cited_before NOT NULL"
    before = {entity: set(json.loads(cited)) for entity, cited in corpus.db.rows(query)}
    now = cache(lambda entity: set(visits.link_targets(corpus, entity)))
    changed = set()
    for giver in takers.keys() & before.keys():
        is_gone, given = not corpus.exists(giver), set[int]()
        for taker in takers[giver]:
            given |= now(taker)
            if taker in before:
                before[taker] |= before[giver] if is_gone else before[giver] & now(taker)
                changed.add(taker)
        before[giver] -= given - now(giver)
        changed.add(giver)
    for entity, cited in before.items():
        # Links within one entity become links between two when it is split.
        for giver in takers.keys() & cited | takers.keys() & {entity}:
            if moved := takers[giver] & now(entity):
                cited |= moved
                cited -= {giver} - now(entity)
                changed.add(entity)
    corpus.db.executemany(
        f"UPDATE visits SET cited_before = ? WHERE entity = ? AND {UNFINISHED}",
        [
            (as_json(sorted(before[entity] - ({entity} - now(entity)))), entity)
            for entity in changed
        ],
    )


def _withdraw(corpus: Corpus, iteration: Iteration, entities: set[int]) -> bool:
    """Drop the visits that came with a status of IN, where that is taken back. False if none."""
    db, by_default = corpus.db, is_crawled_by_default(corpus.status.values)
    if db.value("SELECT named OR revealed FROM iterations WHERE number = ?", iteration.number):
        return False
    ids = db.column(
        f"""SELECT entity FROM visits
        WHERE entity {IN_LIST} AND {UNFINISHED} AND edited = 'added' AND options IS NULL""",
        as_json(entity for entity in entities if not by_default[entity]),
    )
    db.run(f"DELETE FROM visits WHERE entity {IN_LIST} AND {UNFINISHED}", as_json(ids))
    db.run(f"DELETE FROM queue WHERE entity {IN_LIST}", as_json(ids))
    return bool(ids)
