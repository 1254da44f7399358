"""What all waves share of the pages: their ids, their owners, and the renames between them.

Each wave that is in memory has its own `Pages` (pages.py). It is a *follower* of this table, and is
told of every change, so an edit of a boundary regroups all waves at once.
"""

import json
import secrets
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from vortex_idl.generated.jacomytree import PageMark
from vortex_jacomytree import page_urls
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory import stored_owners, wave_pages
from vortex_jacomytree.memory.arrays import Array, concatenated, distinct, id_array, parse_ints
from vortex_jacomytree.memory.columns import Column, Rollback
from vortex_jacomytree.memory.prefixes import Prefixes
from vortex_jacomytree.memory.stored_owners import BLOCK
from vortex_jacomytree.wave_sql import EVERY_WAVE

ABSENT = -1


class Follower(Protocol):
    """The part of `Pages` that the table calls."""

    def grow(self, size: int) -> None: ...
    def follow_owner(self, ids: Array, owners: Array) -> None: ...
    def leading_to(self, pages: Iterable[int]) -> set[int]: ...
    def follow_renames(self, changed: list[int], affected: set[int]) -> None: ...
    def show_what_it_should(self) -> None: ...
    def forget(self, ids: list[int]) -> None: ...


class PageTable:
    """Ids start at 1, so that 0 can mean "not stored"."""

    def __init__(self, db: Database, prefixes: Prefixes, rollback: Rollback) -> None:
        self._db = db
        self._prefixes = prefixes
        self._rollback = rollback
        self.followers: dict[int, Follower] = {}
        # The entity that owns a page's own key, or ABSENT where there is no page.
        self.owner = Column(np.int32, ABSENT, rollback, counted=False)
        self.renames: dict[int, int] = dict(db.rows("SELECT page, target FROM renames"))
        # The pages that nobody linked to or typed, which exist only as the targets of renames.
        self.derived = dict.fromkeys(db.column("SELECT page FROM derived"), True)
        # The pages that users' decisions name, and that every wave therefore shows.
        self.pinned = self._read_pinned()
        # Undo tells new pages from old ones by id, so the ids of dropped pages stay unused.
        self.next_id: int = db.value(
            """SELECT max((SELECT coalesce(max(id), 0) + 1 FROM pages),
                          (SELECT coalesce(max(end_page), 1) FROM steps))"""
        )
        self.owner.grow(self.next_id)
        self._load_owners()
        self._mark: PageMark | None = None

    def __len__(self) -> int:
        return len(self.owner.values)

    def mark(self, held: PageMark) -> PageMark:
        """Core reads pages without a lock, and learns from this whether they have changed since."""
        if not self._mark or self._mark != held:
            self._mark = PageMark(token=secrets.token_hex(8), next_id=self.next_id)
        return self._mark

    def _revise(self, ids: Iterable[int]) -> None:
        """Call it when stored pages go, or change in their address, their rename or `derived`."""
        if (mark := self._mark) and any(page < mark.next_id for page in ids):
            self._rollback.add(partial(setattr, self, "_mark", mark))
            self._mark = None

    # ------------------------------------------------------------ Keys and ids

    def find(self, keys: Sequence[str]) -> list[int]:
        """The id of each key, or 0 where it is not stored."""
        query = """SELECT json_group_array(coalesce(p.id, 0))
            FROM json_each(?) j LEFT JOIN stored_pages p ON p.key = j.value"""
        found: list[int] = json.loads(self._db.value(query, as_json(keys)))
        return found

    def find_or_add(self, keys: Sequence[str], urls: Sequence[str]) -> list[int]:
        """The ids of some distinct keys, which become pages, in no wave, if they are not yet."""
        ids = self.find(keys)
        if new := [index for index, page in enumerate(ids) if not page]:
            first = self.next_id
            self._rollback.add(partial(setattr, self, "next_id", first))
            self.next_id += len(new)
            self.owner.grow(self.next_id)
            for wave in self.followers.values():
                wave.grow(self.next_id)
            for page, index in enumerate(new, first):
                ids[index] = page
            added = [keys[at] for at in new]
            written, forms = page_urls.columns(added, [urls[at] for at in new])
            rows = zip(range(first, self.next_id), added, written, forms, strict=True)
            self._db.insert_many("stored_pages", ("id", "key", "written", "form"), rows)
            self.owner.set(np.arange(first, self.next_id), self._prefixes.owners(added))
        return ids

    def set_url(self, page: int, wave: int, url: str) -> None:
        """Spell a page's address otherwise, in this wave and in those to come."""
        self.set_urls(wave, {page: url})

    def set_urls(self, wave: int, urls: dict[int, str]) -> None:
        db = self._db
        db.run(f"DELETE FROM former_urls WHERE +wave = ? AND page {IN_LIST}", wave, as_json(urls))
        # With no former address left in this wave, these are the latest.
        for page, _, old in page_urls.with_keys(db, wave, urls):
            if old != urls[page]:
                query = "INSERT OR IGNORE INTO former_urls SELECT ?, id, ? FROM waves WHERE id != ?"
                db.run(query, page, old, wave)
                page_urls.write(db, page, urls[page])
                self._revise([page])

    def drop(self, ids: list[int]) -> None:
        """Forget, in every wave, pages that nothing refers to."""
        db, among = self._db, as_json(ids)
        self._revise(ids)
        self.set_renames(dict.fromkeys(ids))
        self.set_derived(ids, False)
        db.run(f"DELETE FROM stored_pages WHERE id {IN_LIST}", among)
        db.run(f"DELETE FROM queue WHERE page {IN_LIST}", among)
        db.run(f"DELETE FROM former_urls WHERE page {IN_LIST}", among)
        db.run(f"DELETE FROM spellings WHERE page {IN_LIST}", among)
        for wave in db.column("SELECT id FROM waves"):
            wave_pages.write(db, wave, id_array(ids), False)
        self.owner.set(ids, ABSENT)
        for follower in self.followers.values():
            follower.forget(ids)

    # ------------------------------------------------------------ Owners

    def _load_owners(self) -> None:
        owner = self.owner.values
        for block, stored in stored_owners.read(self._db):
            held = stored[: max(0, len(owner) - block * BLOCK)]
            owner[block * BLOCK : block * BLOCK + len(held)] = held
        if not self._db.value("SELECT 1 FROM owners"):
            for ids, owners in self._prefixes.owner_changes([""]):
                owner[ids] = owners

    def save_owners(self) -> None:
        """Write the blocks of `owners` that the transaction has changed. Call it just before
        COMMIT.
        """
        owner = self.owner.values
        blocks = distinct(concatenated([ids for ids, _ in self._rollback.log(self.owner)]) // BLOCK)
        if len(blocks) and not self._db.value("SELECT 1 FROM owners"):
            blocks = np.arange(-(-len(owner) // BLOCK))
        stored_owners.write(
            self._db, ((block, owner[block * BLOCK :][:BLOCK]) for block in blocks.tolist())
        )

    def regroup(self) -> None:
        """Give pages to their new owners, after prefixes have changed."""
        for ids, owners in self._prefixes.owner_changes():
            self.owner.set(ids, owners)
            for wave in self.followers.values():
                wave.follow_owner(ids, owners)

    # ------------------------------------------------------------ Renames

    def set_renames(self, targets: dict[int, int | None]) -> None:
        """Rename each page to its target. None takes a rename away."""
        changed = [page for page, target in targets.items() if self.renames.get(page) != target]
        if not changed:
            return
        self._revise(changed)
        before = [(wave, wave.leading_to(changed)) for wave in self.followers.values()]
        # The old targets are kept as an array, since a rule on `*` may change millions.
        ids, old = id_array(changed), id_array([self.renames.get(page, 0) for page in changed])
        new = id_array([targets[page] or 0 for page in changed])
        self._rollback.add(partial(self._put_renames, ids, old))
        self._put_renames(ids, new)
        for wave, affected in before:
            wave.follow_renames(changed, affected)
        if old.any() and self._db.value("SELECT 1 FROM spellings"):
            query = f"DELETE FROM spellings WHERE through_exception AND page {IN_LIST}"
            self._db.run(query, as_json(distinct(old[old > 0])))
        self._db.run(f"DELETE FROM renames WHERE page {IN_LIST}", as_json(ids[old > 0]))
        added = zip(ids[new > 0].tolist(), new[new > 0].tolist(), strict=True)
        self._db.insert_many("renames", ("page", "target"), added)

    def _put_renames(self, pages: Array, targets: Array) -> None:
        """The target 0 takes a rename away."""
        for page in pages[targets == 0].tolist():
            self.renames.pop(page, None)
        kept = targets > 0
        self.renames.update(zip(pages[kept].tolist(), targets[kept].tolist(), strict=True))

    def set_derived(self, ids: Iterable[int], derived: bool) -> None:
        if not (changed := sorted({page for page in ids if (page in self.derived) != derived})):
            return
        self._revise(changed)
        self._rollback.add(partial(self._put_derived, id_array(changed), not derived))
        self._put_derived(id_array(changed), derived)
        if derived:
            self._db.run("INSERT INTO derived SELECT value FROM json_each(?)", as_json(changed))
        else:
            self._db.run(f"DELETE FROM derived WHERE page {IN_LIST}", as_json(changed))

    def _put_derived(self, pages: Array, derived: bool) -> None:
        if derived:
            self.derived.update(dict.fromkeys(pages.tolist(), True))
        else:
            for page in pages.tolist():
                self.derived.pop(page, None)

    def with_rename_targets(self, mask: Array) -> Array:
        """The pages in a mask, and all that they are renamed to."""
        mask = mask.copy()
        sources, targets = id_array(self.renames), id_array(self.renames.values())
        while (missing := mask[sources] & ~mask[targets]).any():
            mask[targets[missing]] = True
        return mask

    # ------------------------------------------------------------ Waves

    def _read_pinned(self) -> Array:
        parts = [parse_ints(self._db.value("SELECT group_concat(page) FROM start_pages"))]
        for source, targets in self._db.execute(
            f"""SELECT source, targets FROM links JOIN link_sets ON id = link_set
            WHERE wave = {EVERY_WAVE}"""
        ):
            parts.append(np.append(np.frombuffer(targets, "<u4") >> 1, source))
        return distinct(concatenated(parts))

    def follow_decisions(self) -> None:
        """Call this when a user has changed start pages, manual links or renames."""
        self._rollback.add(partial(setattr, self, "pinned", self.pinned))
        self.pinned = self._read_pinned()
        for wave in self.followers.values():
            wave.show_what_it_should()
