"""The call `erasePages`: a plan, and unless it is a preview, its carrying out."""

import hashlib
import shutil
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.evidence import Erasure, ErasureRequest
from vortex_idl.generated.model import EntityRef, Intent
from vortex_idl.rpc import work
from vortex_jacomytree import database
from vortex_jacomytree.curation.steps import pluralised
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.erasure import (
    decisions,
    history,
    index,
    links,
    networks,
    pages,
    peeks,
    remains,
    seeds,
    sentences,
)
from vortex_jacomytree.erasure.mentions import Names
from vortex_jacomytree.erasure.scope import Scope
from vortex_jacomytree.library import Library
from vortex_jacomytree.long_work import interruptible
from vortex_jacomytree.upgrades.upgrader import describe_space, space_needed


class _ContentPlan:
    """The erasure of titles, texts and documents alone."""

    def __init__(self, db: Database, scope: Scope) -> None:
        self._db = db
        self._pages = set(scope.pages)
        self.erasure = _counts(db, scope, self._pages)
        self.summary = f"Erase the content of {pluralised(len(self._pages), 'page')}"

    def carry_out(self) -> None:
        pages.remove_contents(self._db, self._pages)
        links.remove_sentences(self._db, self._pages)


class _FullPlan:
    def __init__(self, db: Database, scope: Scope) -> None:
        edits = history.read_edits(db)
        entities = history.lineage(scope, edits)
        # A name that is only an address is left to `mentions`, which knows where one ends.
        typed = history.names_of(db, edits, entities)
        names = Names(name for name in typed if not scope.addresses.is_one(name))
        self._db, self._scope, self._names = db, scope, names
        self._links = links.survey(db, set(scope.pages), scope.mentions)
        gone = {*scope.pages, *pages.share_links(db, self._links, scope.mentions, names)}
        self._words = sentences.words_of_links(db, gone, self._links)
        categories = history.own_categories(db, edits, entities)
        released = history.released_prefixes(db, scope, edits, entities)
        unused = {key for key, has_pages in released.items() if not has_pages}
        self._cleaner = decisions.Cleaner(scope, entities, gone, categories, unused)
        self._changes = list(self._cleaner.changes(db))
        self._dropped = history.dropped_pages(db, scope)
        with_dropped = replace(self._cleaner, pages=gone | self._dropped)
        self._rewrite = history.plan(db, edits, with_dropped, names)

        self.erasure = erasure = _counts(db, scope, gone)
        erasure.links, erasure.steps = self._links.count, len(self._rewrite.steps)
        linking = {*self._links.inward.values(), *self._rewrite.unlinked}
        erasure.linking_pages = remains.linking_pages(
            db, gone, scope.mentions, linking, self._links.quoting
        )
        erasure.unreached += [
            *remains.entities(db, scope),
            *map(remains.former_prefix, sorted(released.keys() - unused)),
            *remains.typed_names(db, scope, names),
        ]
        counts = (
            (len(scope.entities), "entity", "entities"),
            (erasure.pages, "page", ""),
            (erasure.links, "link", ""),
            (sum(table == "rules" for table, _, _ in self._changes), "rule", ""),
        )
        self.summary = "Erase " + ", ".join(pluralised(*count) for count in counts if count[0])

    def carry_out(self) -> None:
        db, cleaner = self._db, self._cleaner
        decisions.apply(db, self._changes)
        history.apply(db, self._rewrite, cleaner.entities)
        networks.remove_edges(db)
        seeds.remove(db, self._scope, cleaner.pages | self._dropped)
        db.run(f"DELETE FROM dropped_pages WHERE id {IN_LIST}", as_json(self._dropped))
        sentences.remove_quoting(db, self._words, self._scope.mentions, self._names)
        links.remove(db, cleaner.pages, self._links)
        pages.unname_files(db, cleaner.pages, self._scope.mentions, self._names)
        pages.remove(db, cleaner.pages)
        sentences.remove_fingerprints(db, cleaner.pages, self._scope.pages.values())
        pages.remove_visits(db, cleaner.entities)
        peeks.remove_telling(db, cleaner.entities, self._scope.mentions, self._names)
        db.create_function("is_theirs", 1, self._scope.covers)
        for table in ("access", "access_uses"):
            query = f"DELETE FROM {table} WHERE is_theirs(key) OR key {IN_LIST}"
            db.run(query, as_json(cleaner.released))
        pages.redact(db, self._scope.mentions, self._scope.addresses)


def _counts(db: Database, scope: Scope, gone: set[int]) -> Erasure:
    query = "SELECT id, name, status FROM entities WHERE id = ?"
    return Erasure(
        entities=[EntityRef(**db.records(query, id)[0]) for id in scope.touched_entities()],
        pages=len(gone),
        captures=pages.count_captures(db, gone),
        documents=pages.count_documents(db, gone),
        unreached=list(remains.copies(db, gone)),
    )


def _plan(db: Database, scope: Scope) -> _ContentPlan | _FullPlan:
    return _ContentPlan(db, scope) if scope.content_only else _FullPlan(db, scope)


def _extent(db: Database, request: ErasureRequest) -> str:
    """After a merge, the same id stands for somebody else's pages too. This then differs."""
    boundaries = db.rows(
        f"""SELECT inside.key, inside.page, inside.entity FROM prefixes own JOIN prefixes inside
        ON inside.key >= own.key AND inside.key < own.key || char(127)
        WHERE own.entity {IN_LIST} ORDER BY 1, 2""",
        as_json(request.entities),
    )
    return hashlib.sha256(repr(boundaries).encode()).hexdigest()


def erase(library: Library, name: str, request: ErasureRequest, intent: Intent) -> Erasure:
    path = library.existing(name)
    if intent.preview:
        with library.using(name) as corpus, closing(corpus.open_reader()) as db, interruptible(db):
            scope = Scope(db, request)
            erasure = _plan(db, scope).erasure
            erasure.extent = _extent(db, request)
    else:
        # It never gives way: a merge or a split that it let through would change what goes, and
        # each call of a decision would have to open the corpus again.
        with library.closed(name, can_stop=True):
            library.prepare(name, library.existing(name))
            scope, erasure = _delete_rows(path, request, intent.author)
            with work.stage("Writing the file anew"):
                library.prepare(name, path)
        erasure.done = True
    erasure.unreached += remains.other_corpora(library, path, scope)
    return erasure


def _delete_rows(path: Path, request: ErasureRequest, author: str) -> tuple[Scope, Erasure]:
    # Closing the connection rolls back whatever has failed.
    with closing(database.open_for_writing(path)) as db, interruptible(db):
        db.run("BEGIN IMMEDIATE")
        scope = Scope(db, request)
        extent = _extent(db, request)
        if request.extent not in (None, extent):
            raise Refused(
                "Nothing was erased, as a merge or a split has changed what would go. "
                "Look at the preview again."
            )
        folder = path.resolve().parent
        if shutil.disk_usage(folder).free < space_needed(path):
            raise Unavailable(
                "Nothing was erased, as the disk is too full to write the corpus anew. "
                f"{describe_space(path, folder)} Make room, and erase again."
            )
        with work.stage("Finding what goes"):
            plan = _plan(db, scope)
        plan.erasure.extent = extent
        _record(db, scope, author, plan.summary)
        with work.stage("Removing it"):
            plan.carry_out()
        peeks.remove(db, scope)
        db.run("DELETE FROM rendered_hosts WHERE host NOT IN (SELECT host FROM queue)")
        db.run("UPDATE writes SET answer = NULL")  # Any of them may hold a name or an address.
        index.rebuild(db)
        work.point_of_no_return()
        db.run("COMMIT")
    return scope, plan.erasure


def _record(db: Database, scope: Scope, author: str, summary: str) -> None:
    """Add the erasure's step and its bans. Call it before any page or step is deleted.

    A new page's id comes after every step's `end_page`, so this step keeps the erased ids unused.
    """
    next_page = db.value(
        """SELECT max((SELECT coalesce(max(id), 0) + 1 FROM pages),
                      (SELECT coalesce(max(end_page), 1) FROM steps))"""
    )
    step = db.insert_row(
        """INSERT INTO steps (time, author, summary, first_page, end_page, first_entity)
        SELECT ?1, ?2, ?3, ?4, ?4, seq + 1 FROM sqlite_sequence WHERE name = 'entities'""",
        *(int(time.time()), author, summary, next_page),
    )
    db.run("INSERT INTO erasures (step, content_only) VALUES (?, ?)", step, scope.content_only)
    db.run("INSERT OR IGNORE INTO meta VALUES ('ban_salt', ?)", scope.salt)
    db.executemany(
        "INSERT INTO bans VALUES (?, ?, ?, ?)",
        [(ban.hash, ban.reach, step, ban.spares) for ban in scope.bans(step)],
    )
