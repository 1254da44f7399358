"""From the rows of an entity file to one curation step."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path

from vortex_client.arguments import Strings, string_list
from vortex_client.connection import queries
from vortex_client.connection.session import Session
from vortex_client.formats.cells import clean_text
from vortex_client.formats.options import FileOptions, SeedOptions, Source
from vortex_client.formats.readers import entities, seeds
from vortex_client.formats.readers.entities import EntityFile, EntityRow, column_of
from vortex_client.formats.readers.source import open_input
from vortex_client.formats.readers.tables import Table, quoted_list
from vortex_client.formats.readers.urls import starts_like_url
from vortex_client.formats.reports import ImportReport, Problem, SeedList
from vortex_client.transfers.seed_import import import_seeds
from vortex_idl.bulk import no_collection
from vortex_idl.domain import keys
from vortex_idl.domain.documents import without_credentials
from vortex_idl.domain.overwrites import drop_field
from vortex_idl.domain.refused_items import refused_items
from vortex_idl.domain.source_ids import name_digest
from vortex_idl.generated.core import Lookup
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import NOTES, Address, Entity, EntityEdit, Intent, Overwrite, Prefix
from vortex_idl.rpc.following import tracked

PREVIEWED_ROWS = 20

# The fields of a new entity are compared with those of a blank one.
_BLANK = Entity(id=-1, name="", status="IN")

PrefixId = tuple[str, bool]
"""A prefix's key, and whether it is a page prefix."""


@no_collection()
def import_entities(
    session: Session, source: Source, chosen: Strings, preview: bool, options: FileOptions
) -> ImportReport:
    with open_input(source, options.get("encoding")) as file:
        table, is_our_json = entities.open_table(file, options.get("sheet"))
        tagged = entities.tag_columns(table, string_list(chosen))
        if not seeds.has_prefixes(table):
            return import_seeds(session, _as_seeds(table, tagged, file.notes), preview=preview)
        found = entities.read_rows(table, tagged, is_our_json)
    plan = ImportPlan(session, found, is_our_json, list(queries.all_entities(session)))
    intent = session.intent(preview, f"Import entities from {Path(file.name).name}")
    intent.imported = True
    try:
        change = session.core.editWebEntities(
            session.name, list(plan.with_source_ids().values()), intent
        )
    except Refused as error:
        if error.code in ("conflict", "preview_outdated"):
            raise
        plan.drop_refused()
        change = session.core.editWebEntities(
            session.name, list(plan.with_source_ids().values()), intent
        )
    plan.drop_kept(change.overwrites)
    added = sum(edit.ids is None for edit in plan.edits.values())
    return ImportReport(
        added=added,
        updated=len(plan.edits) - added,
        unchanged=plan.unchanged,
        refused=len(found.problems) + len(found.rows) - len(plan.edits) - plan.unchanged,
        problems=sorted(found.problems + plan.problems, key=lambda problem: problem.line),
        notes=file.notes + found.notes + (plan.preview_notes() if preview else []),
        change=change,
    )


def _as_seeds(table: Table, tagged: list[str], notes: list[str]) -> SeedList:
    if not table.url_columns:
        raise Refused(
            f"{table.file} has no column of prefixes or URLs. It has: {quoted_list(table.columns)}."
        )
    found = SeedList(table.file, notes=[*notes, "It has no prefixes, so its URLs are seeds."])
    options: SeedOptions = {
        "name_column": column_of(table, "name"),
        "status_column": column_of(table, "status"),
        "tag_columns": tagged,
    }
    seeds.from_table(found, table, options)
    found.notes += entities.unread_columns(table, [*tagged, *filter(None, [found.url_column])])
    return found


def _has_credentials(url: str) -> bool:
    """Such an address is taken as Core reads it, and never as the file spells it."""
    return "@" in url and without_credentials(url) != url


class ImportPlan:
    """The edit for each row, by its line. A row is the entity that already owns its prefixes."""

    def __init__(
        self,
        session: Session,
        file: EntityFile,
        replaces_tags: bool,
        known: list[Entity],
        lookups: dict[str, Lookup] | None = None,
    ) -> None:
        self.edits: dict[int, EntityEdit] = {}
        self._names: dict[int, str] = {}
        self.problems: list[Problem] = []
        self.unchanged = 0
        self._session, self._ours, self._replaces_tags = session, file.from_vortex, replaces_tags
        self._without_notes = file.without_notes
        self._rows = {row.line: row for row in file.rows}
        self._owners: dict[PrefixId, Entity] = {}
        self._stored_prefixes: dict[tuple[str, bool], Prefix] = {}
        for entity in known:
            for prefix in entity.prefixes:
                self._owners[prefix.key, prefix.page] = entity
                self._stored_prefixes[prefix.url, prefix.page] = prefix
        names = [category.name for category in session.core.listCategories(session.name)]
        self._categories = {clean_text(name).casefold(): name for name in names}
        self._categories |= {name: name for name in names}
        self._lookups = lookups or {}
        self._known = {entity.id: entity for entity in known}
        self._imported: dict[tuple[str, str], list[int]] = {}
        for stored in session.core.listSourceIds(session.name) if known else ():
            self._imported.setdefault((stored.id, stored.name_digest), []).append(stored.entity)
        self._look_up(url for row in file.rows for url in _urls(row))
        claims = self._assign_prefixes(file.rows)
        self._matches = matches = self._match_entities(claims)
        self._look_up(url for one in matches.values() for url in (one.home_page, *one.start_pages))
        for line, prefixes in tracked("Comparing with the corpus", claims.items()):
            self._plan_row(self._rows[line], prefixes, matches.get(line))

    def _look_up(self, urls: Iterable[str]) -> None:
        new = [url for url in dict.fromkeys(urls) if url not in self._lookups]
        self._lookups.update(zip(new, self._session.lookup(new), strict=True))

    def _report_problem(self, row: EntityRow, text: str, reason: str) -> None:
        self.problems.append(Problem(row.line, text, reason))

    def _prefix(self, row: EntityRow, url: str, page: bool) -> Prefix:
        # A URL exception added since the export may give this address another key. So a stored
        # prefix with the same address is tried first.
        if stored := self._stored_prefixes.get((url, page)):
            return stored
        found = self._lookups[url]
        if found.address is None:
            raise Refused(f"It cannot be a prefix: {found.error}.")
        key, host = found.address.key, False
        if key == keys.site(key) and not (found.proposal and found.proposal.prefix.key == key):
            # A whole site that no rule proposes may be a public suffix, which this call refuses.
            try:
                self._session.core.readPrefix(self._session.name, url, page)
            except Refused as error:
                # In another tool's file, it is a slip unless the entity's home page is there.
                home = self._lookups[row.home_page or ""].address
                host = self._ours or bool(home and keys.site(home.key) == key)
                if not (host and error.code == "public_suffix"):
                    raise
        exact = self._keeps_spelling(url)
        return Prefix(key=key, page=page, url=url if exact else found.address.url, host=host)

    def _assign_prefixes(self, rows: list[EntityRow]) -> dict[int, dict[PrefixId, Prefix]]:
        """Each row's prefixes. Of two rows that claim one, the first keeps it."""
        first: dict[PrefixId, EntityRow] = {}
        claims: dict[int, dict[PrefixId, Prefix]] = {}
        for row in rows:
            own, lost = claims.setdefault(row.line, {}), set()
            for url, page in row.prefixes:
                try:
                    prefix = self._prefix(row, url, page)
                except Refused as error:
                    self._report_problem(row, url, str(error))
                    continue
                prefix_id = prefix.key, page
                if (holder := first.setdefault(prefix_id, row)) is row:
                    own.setdefault(prefix_id, prefix)
                elif prefix_id not in lost:
                    lost.add(prefix_id)
                    name = f' ("{holder.name}")' if holder.name else ""
                    self._report_problem(
                        row, url, f"Line {holder.line}{name} has this prefix already."
                    )
        return claims

    def _match_entities(self, claims: dict[int, dict[PrefixId, Prefix]]) -> dict[int, Entity]:
        """The entity that each row updates, by line. No entity is given to two rows.

        The candidates are the owners of the row's prefixes. One with the row's id is preferred,
        then one with its name, then the one that owns the most of them. A network may have made
        the row's entity on another prefix, so one that came with its id and name counts too.
        """
        pairs = []
        for line, own in claims.items():
            row = self._rows[line]
            owners = [self._owners[prefix_id] for prefix_id in own if prefix_id in self._owners]
            counts = Counter(entity.id for entity in owners)
            owners += [self._known[id] for id in self._imported_as(row) if id in self._known]
            pairs += [
                ((one.id != row.id, one.name != row.name, -counts[one.id], line), one)
                for one in owners
            ]
        matches: dict[int, Entity] = {}
        taken = set()
        for (*_, line), entity in sorted(pairs, key=lambda pair: pair[0]):
            if line not in matches and entity.id not in taken:
                matches[line] = entity
                taken.add(entity.id)
        return matches

    def _plan_row(self, row: EntityRow, own: dict[PrefixId, Prefix], old: Entity | None) -> None:
        edit = EntityEdit(ids=[old.id] if old else None)
        if old:
            self._names[old.id] = old.name
        for prefix_id, prefix in own.items():
            if (owner := self._owners.get(prefix_id)) is None:
                edit.add_prefixes.append(prefix)
            elif owner is not old:
                reason = f'It belongs to "{owner.name}" ({owner.id}). Move it, or merge the two.'
                self._report_problem(row, prefix.url, reason)
        if not (old or edit.add_prefixes):
            return self._report_problem(row, row.name or "", "The row has no prefix left.")
        if row.status and (old is None or row.status != old.status):
            edit.status = row.status
        old = old or _BLANK
        if row.name and clean_text(row.name) != clean_text(old.name):
            edit.name = row.name
        if row.limits and row.limits != (old.depth, old.max_pages):
            edit.reset_limits, (edit.depth, edit.max_pages) = True, row.limits
        self._plan_pages(row, old, edit)
        self._plan_tags(row, old, edit)
        if edit.ids and edit == EntityEdit(ids=edit.ids):
            self.unchanged += 1
        else:
            self.edits[row.line] = edit

    def _address(self, row: EntityRow, url: str, role: str) -> Address | None:
        found = self._lookups[url]
        if found.address is None and (url, False) not in row.prefixes:
            self._report_problem(row, url, f"It cannot be a {role}: {found.error}.")
        return found.address

    def _keeps_spelling(self, url: str) -> bool:
        """Whether an address is stored as the file spells it, as one that Vortex exported is."""
        return self._ours and starts_like_url(url) and not _has_credentials(url)

    def _plan_pages(self, row: EntityRow, old: Entity, edit: EntityEdit) -> None:
        if row.home_page and (home := self._address(row, row.home_page, "home page")):
            url = row.home_page
            if not url.startswith(("http://", "https://")) or _has_credentials(url):
                url = home.url
            edit.home_page = url if url != old.home_page else None
        elif self._ours and edit.ids is None:
            edit.home_page = ""
        starts: dict[str, Address] = {}
        for url in row.start_pages:
            if address := self._address(row, url, "start page"):
                exact = self._keeps_spelling(url)
                if exact and url != address.url:
                    address = replace(address, url=url)
                starts.setdefault(address.key, address)
        held = {found.key for url in old.start_pages if (found := self._lookups[url].address)}
        if starts.keys() - held:
            edit.add_start_pages = list(starts.values())

    def _plan_tags(self, row: EntityRow, old: Entity, edit: EntityEdit) -> None:
        wanted: dict[str, list[str]] = {name: [] for name in old.tags if self._replaces_tags}
        if self._without_notes:
            wanted.pop(NOTES, None)
        for name, values in row.tags.items():
            category = self._categories.get(name) or self._categories.get(name.casefold(), name)
            wanted.setdefault(category, []).extend(values)
        for category, values in wanted.items():
            new, held = (
                list(map(clean_text, values)),
                list(map(clean_text, old.tags.get(category, ()))),
            )
            # A text field holds its values as paragraphs.
            if set(new) != set(held) and ["\n\n".join(new)] != held:
                edit.set_tags[category] = values
        edit.kinds = {name: kind for name, kind in row.kinds.items() if name in edit.set_tags}

    def _imported_as(self, row: EntityRow) -> list[int]:
        """The entities that came with a row's id and name."""
        name = name_digest(row.name) if self._imported else ""
        return self._imported.get((row.source_id or "", name), []) if name else []

    def with_source_ids(self) -> dict[int, EntityEdit]:
        """The edits to send. They also keep each row's id, by which a network will name it."""
        edits = {}
        for line, row in self._rows.items():
            edit, old = self.edits.get(line), self._matches.get(line)
            is_known = old and (
                (self._ours and old.id == row.id)
                or old.id in self._imported.get((row.source_id or "", name_digest(row.name)), [])
            )
            if row.source_id and not is_known and (edit or old):
                edit = copy(edit) if edit else EntityEdit(ids=[self._matches[line].id])
                edit.source_id, edit.source_name = row.source_id, row.name or ""
            if edit:
                edits[line] = edit
        return edits

    def drop_kept(self, overwrites: list[Overwrite]) -> None:
        """Take out the fields that stay as they were, so that the plan counts what changes."""
        lines = {edit.ids[0]: line for line, edit in self.edits.items() if edit.ids}
        for one in overwrites:
            if one.result == one.old_values:
                edit = self.edits[lines[one.entity]]
                drop_field(edit, one.field)
                if edit == EntityEdit(ids=edit.ids, kinds=edit.kinds):
                    del self.edits[lines[one.entity]]
                    self.unchanged += 1

    def preview_notes(self) -> list[str]:
        """What the first rows would do, updates before additions."""
        lines = sorted(self.edits, key=lambda line: self.edits[line].ids is None)
        notes = []
        for line in lines[:PREVIEWED_ROWS]:
            row, edit = self._rows[line], self.edits[line]
            known = self._names.get(edit.ids[0]) if edit.ids else None
            name = row.name or known or row.prefixes[0][0]
            parts = {
                "name": edit.name,
                f"status {edit.status}": edit.status,
                "prefixes": edit.add_prefixes,
                "home page": edit.home_page,
                "start pages": edit.add_start_pages,
                "crawl limits": edit.reset_limits,
            }
            changed = ", ".join([*(part for part in parts if parts[part]), *edit.set_tags])
            action = f'update "{name}" ({edit.ids[0]}): {changed}' if edit.ids else f'add "{name}"'
            notes.append(f"Line {line} would {action}.")
        more = len(lines) - PREVIEWED_ROWS
        return [*notes, f"And {more:,} more."] if more > 0 else notes

    def drop_refused(self) -> None:
        """Report and drop the rows for which the whole step was refused.

        Only JacomyTree can judge names and tags, and it does not say which edit is at fault.
        """
        session = self._session

        def preview(lines: list[int]) -> None:
            edits = [self.edits[line] for line in lines]
            session.core.editWebEntities(session.name, edits, Intent(preview=True))

        for line, error in refused_items(preview, list(self.edits)):
            row = self._rows[line]
            self._report_problem(row, row.name or row.prefixes[0][0], str(error))
            del self.edits[line]


def _urls(row: EntityRow) -> list[str]:
    return [*(url for url, _ in row.prefixes), *row.start_pages, row.home_page or ""]
