"""Which entity owns which prefix, and so each key.

A key belongs to the entity with its longest prefix. To find it, we drop the key's last token until
a dictionary has what is left: `h:org|h:oak|p:lab|p:team|`, then `h:org|h:oak|p:lab|`, and so on. A
*branch* prefix owns all that lies below it. A *page* prefix owns one page, with any query
or route. A *host* prefix is a branch without its subdomains, for a site such as gov.uk.

When a user releases a prefix, a *tombstone* is left there, so that no creation rule brings the
entity back.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from vortex_idl.domain import keys
from vortex_idl.generated.model import ROOT, Prefix
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.memory.arrays import Array, distinct, parse_ints
from vortex_jacomytree.memory.columns import Rollback
from vortex_jacomytree.proposals import Proposed

# The keys below a prefix make one range, since no key holds a character as high as char(127).
_PAGES_BELOW = "(SELECT group_concat(id) FROM pages WHERE key >= {0} AND key < {0} || char(127))"
# What a page prefix owns. `;` is the character after `:`, so the range is all `q:` tokens,
# and likewise for routes.
_PAGE_AND_QUERIES = """(SELECT group_concat(id) FROM pages WHERE key = p.key
               OR (key >= p.key || 'q:' AND key < p.key || 'q;')
               OR (key >= p.key || 'f:' AND key < p.key || 'f;'))"""
_PAGES_OF_HOST = """(SELECT group_concat(id) FROM pages WHERE (key >= p.key AND key < p.key || 'h:')
               OR (key >= p.key || 'h;' AND key < p.key || char(127)))"""
_PAGES_OF_NESTED_PREFIXES = f"""
    SELECT p.entity, CASE WHEN p.page THEN {_PAGE_AND_QUERIES} WHEN p.host THEN {_PAGES_OF_HOST}
        ELSE {_PAGES_BELOW.format("p.key")} END
    FROM json_each(?) top CROSS JOIN prefixes p
    ON p.key >= top.value AND p.key < top.value || char(127)
    AND (p.page OR p.host OR p.key != top.value)
    ORDER BY p.key, p.page"""


# Small subtrees are joined into groups of about this size, as each group costs some calls of numpy.
_GROUP_CHARACTERS = 200_000

# Stands for the subdomains of a key. No prefix has an empty label.
_ANY_SUBDOMAIN = "h:|"


def length(prefix: Prefix) -> tuple[int, bool]:
    """A sort key for "the longest prefix". On one key, the page prefix counts as the longer."""
    return len(prefix.key), prefix.page


def address(prefix: Prefix | Proposed) -> str:
    return prefix.url or keys.url(prefix.key)


class Prefixes:
    def __init__(self, db: Database, rollback: Rollback) -> None:
        self._db = db
        self._rollback = rollback
        query = "SELECT key, entity FROM prefixes WHERE +page = ?"
        self._branches: dict[str, int] = dict(db.execute(query, (False,)))
        self._pages: dict[str, int] = dict(db.execute(query, (True,)))
        # The sites that have or once had a prefix on a path, each as its key without the last `|`.
        # One too many only costs time, so this needs no rollback.
        self._divided: set[str] = set()
        for (key,) in db.execute("SELECT key FROM prefixes NOT INDEXED WHERE instr(key, '|p:')"):
            self._note_path(key)
        # The branches that are host prefixes.
        self._hosts = dict.fromkeys(db.column("SELECT key FROM prefixes WHERE host"), True)
        # Keys whose pages may have a new owner, which `owner_changes` has yet to give.
        self._changed: set[str] = set()

    def _table(self, page: bool) -> dict[str, int]:
        return self._pages if page else self._branches

    def _note_path(self, key: str) -> None:
        if "|p:" in key:
            self._divided.add(key.partition("|p:")[0])

    def holder(self, prefix: Prefix | Proposed) -> int | None:
        """The entity that has exactly this prefix, if any."""
        return self._table(prefix.page).get(prefix.key)

    def owner(self, key: str) -> int:
        """The entity with the longest prefix of a key, or ROOT."""
        if self._pages:
            return self.match(key)[0]
        return self._branch_owner(key)

    def owners(self, many: Iterable[str]) -> list[int]:
        """`owner` for many keys. Most sites have one owner for all paths, which is found once."""
        divided, of_site = self._divided, cache(lambda site: self._branch_owner(site + "|"))
        return [
            of_site(site) if has_path and site not in divided else self.owner(key)
            for key in many
            for site, has_path, _ in [key.partition("|p:")]
        ]

    def _branch_owner(self, key: str) -> int:
        branches, asked = self._branches, key
        while key:
            if key in branches and self._reaches(key, asked):
                return branches[key]
            key = key[: key.rfind("|", 0, -1) + 1]
        return ROOT

    def _reaches(self, branch: str, key: str) -> bool:
        return not (branch in self._hosts and keys.is_on_subdomain(key, branch))

    def match(self, key: str) -> tuple[int, str, bool]:
        """The owner of a key, the key of its longest prefix, and whether that is a page prefix."""
        path, asked = len(keys.without_query(key)) if self._pages else 0, key
        while key:
            if len(key) >= path and key in self._pages:
                return self._pages[key], key, True
            if key in self._branches and self._reaches(key, asked):
                return self._branches[key], key, False
            key = key[: key.rfind("|", 0, -1) + 1]
        return ROOT, "", False

    def would_own(self, prefix: Proposed, key: str) -> bool:
        """Whether a prefix of a key would be longer than any that the key has."""
        if self._pages or self._hosts:
            _, held, page = self.match(key)
            return (len(held), page) < (len(prefix.key), prefix.page)
        shortest = len(prefix.key) + prefix.page
        while len(key) >= shortest:
            if key in self._branches:
                return False
            if len(key) == shortest:
                break
            key = key[: key.rfind("|", 0, -1) + 1]
        return bool(shortest)

    def above(self, prefix: Prefix) -> int:
        """The entity that would own a prefix's pages if the prefix were removed."""
        if prefix.page and prefix.key in self._branches:
            return self._branches[prefix.key]
        parent = keys.parent(prefix.key)
        if not self._reaches(parent, prefix.key):
            return self._branch_owner(parent + _ANY_SUBDOMAIN)
        in_query = keys.without_query(prefix.key) != prefix.key
        return self.owner(parent) if in_query else self._branch_owner(parent)

    def possible_owners(self, tops: list[str]) -> list[int]:
        """All the entities that may own a key at or below one of these, and perhaps some more."""
        above = {key for top in tops for key in keys.ancestors(top)}
        found = [
            table[key] for table in (self._branches, self._pages) for key in above if key in table
        ]
        below = """SELECT DISTINCT entity FROM json_each(?) top CROSS JOIN prefixes p
            ON p.key > top.value AND p.key < top.value || char(127)"""
        return [ROOT, *found, *self._db.column(below, as_json(tops))]

    def by_entity(self) -> tuple[Array, Array]:
        """The key and the entity of every prefix, by entity and then by age."""
        entities = np.array([*self._branches.values(), *self._pages.values()], np.int32)
        order = np.argsort(entities, kind="stable")
        found, entities = np.array([*self._branches, *self._pages], object)[order], entities[order]
        # Only the file knows the ages. It is slower, so it is asked only where there are several.
        has_several = np.bincount(entities)[entities] > 1
        query = f"SELECT key FROM prefixes WHERE entity {IN_LIST} ORDER BY entity, id"
        found[has_several] = self._db.column(query, as_json(distinct(entities[has_several])))
        return found, entities

    def of(self, entity: int) -> list[Prefix]:
        return self._select("entity = ? ORDER BY id", entity)

    def first_two(self, entity: int) -> list[Prefix]:
        """Enough to tell whether a prefix is the only one, and which would follow it."""
        return self._select("entity = ? ORDER BY id LIMIT 2", entity)

    def under(self, key: str) -> list[Prefix]:
        return self.between(*keys.subtree(key))

    def under_any(self, among: list[str]) -> list[Prefix]:
        below = """SELECT p.id FROM json_each(?) top CROSS JOIN prefixes p
            ON p.key >= top.value AND p.key < top.value || char(127)"""
        return self._select(f"id IN ({below})", as_json(keys.outermost(among)))

    def on_keys(self, among: Iterable[str]) -> list[Prefix]:
        return self._select(f"key {IN_LIST}", as_json(among))

    def between(self, low: str, high: str) -> list[Prefix]:
        return self._select("key >= ? AND key < ? ORDER BY key, page", low, high)

    def stored(self, key: str, page: bool) -> Prefix:
        return self._select("key = ? AND page = ?", key, page)[0]

    def _select(self, condition: str, *parameters: object) -> list[Prefix]:
        query = f"SELECT key, page, url, host FROM prefixes WHERE {condition}"
        return [
            Prefix(key=key, page=bool(page), url=url, host=bool(host))
            for key, page, url, host in self._db.rows(query, *parameters)
        ]

    def tombstoned(self, among: Iterable[str]) -> set[tuple[str, bool]]:
        if not self._db.value("SELECT 1 FROM tombstones"):
            return set()
        rows = self._db.rows(
            f"SELECT key, page FROM tombstones WHERE key {IN_LIST}", as_json(among)
        )
        return {(key, bool(page)) for key, page in rows}

    def clear_tombstone(self, prefix: Prefix | Proposed) -> None:
        self._db.run("DELETE FROM tombstones WHERE key = ? AND page = ?", prefix.key, prefix.page)

    def clear_tombstones(self, among: list[Prefix]) -> None:
        if found := self.tombstoned(prefix.key for prefix in among):
            places = found.intersection((prefix.key, prefix.page) for prefix in among)
            rows = sorted((key, int(page)) for key, page in places)
            self._db.executemany("DELETE FROM tombstones WHERE key = ? AND page = ?", rows)

    def assign(self, prefix: Prefix, entity: int) -> None:
        self._db.run(
            """INSERT INTO prefixes (key, page, entity, url, host) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (key, page) DO UPDATE SET entity = excluded.entity""",
            *(prefix.key, prefix.page, entity, address(prefix), prefix.host),
        )
        self.reload([(prefix.key, prefix.page)])

    @contextmanager
    def claiming(self) -> Iterator[Callable[[Prefix | Proposed, int], None]]:
        """Give a quicker `assign` for free prefixes. It writes the file once, as the block ends."""
        rows: list[tuple[str, int, int, str, int]] = []

        def claim(prefix: Prefix | Proposed, entity: int) -> None:
            key = prefix.key
            # Python's sqlite3 takes several times longer to pass on a bool than an int.
            rows.append((key, int(prefix.page), entity, address(prefix), int(prefix.host)))
            if prefix.page or prefix.host:
                self._remember(key, prefix.page, entity, prefix.host)
            else:  # All that `_remember` does for a plain branch, less a rollback of its own.
                self._branches[key] = entity
                self._note_change(key)

        def forget_branches() -> None:
            for key, page, *_ in rows:
                if not page:
                    self._branches.pop(key, None)

        self._rollback.add(forget_branches)
        yield claim
        self._db.insert_many("prefixes", ("key", "page", "entity", "url", "host"), rows)

    def pass_on(self, givers: list[int], heir: int) -> None:
        """Give one entity all the prefixes of some others."""
        theirs, listed = f"WHERE entity {IN_LIST}", as_json(givers)
        for key, page, host in self._db.rows(
            f"SELECT key, page, host FROM prefixes {theirs}", listed
        ):
            self._remember(key, page, heir, host)
        self._db.run(f"UPDATE prefixes SET entity = ? {theirs}", heir, listed)

    def release(self, prefixes: list[Prefix]) -> set[str]:
        """Leave tombstones in their place. Returns the addresses that they had."""
        places = {(prefix.key, prefix.page) for prefix in prefixes}
        query = f"SELECT id, key, page, url FROM prefixes WHERE key {IN_LIST} ORDER BY id"
        rows = self._db.rows(query, as_json(prefix.key for prefix in prefixes))
        rows = [row for row in rows if row[1:3] in places]
        self._release("id", [row[0] for row in rows], tombstone=True)
        return {row[3] for row in rows}

    def release_all(self, entities: list[int], tombstone: bool) -> None:
        self._release("entity", entities, tombstone)

    def _release(self, column: str, values: list[int], tombstone: bool) -> None:
        rows, listed = f"FROM prefixes WHERE {column} {IN_LIST}", as_json(values)
        for key, page in self._db.rows(f"SELECT key, page {rows}", listed):
            self._remember(key, page, None)
        if tombstone:
            query = f"INSERT OR IGNORE INTO tombstones (key, page) SELECT key, page {rows}"
            self._db.run(query, listed)
        self._db.run(f"DELETE {rows}", listed)

    def reload(self, places: Iterable[tuple[str, bool]]) -> None:
        """Catch up with rows that were written to the file directly."""
        wanted = list(places)
        query = f"SELECT key, page, entity, host FROM prefixes WHERE key {IN_LIST}"
        rows = self._db.rows(query, as_json(key for key, _ in wanted))
        stored = {row[:2]: row[2:] for row in rows}
        for place in wanted:
            self._remember(*place, *stored.get(place, (None, False)))

    def _remember(self, key: str, page: bool, entity: int | None, host: bool = False) -> None:
        if not page and (host or key in self._hosts):
            self._rollback.put(self._hosts, key, True if host else None)
        self._rollback.put(self._table(page), key, entity)
        self._note_change(key)

    def _note_change(self, key: str) -> None:
        self._note_path(key)
        self._changed.add(keys.without_query(key))

    def owner_changes(self, also: Iterable[str] = ()) -> Iterator[tuple[Array, Array]]:
        """The pages whose owner may have changed since the last call, in groups, with the owners.

        Apply the groups in order, as one paints layers. The whole subtree of a changed prefix goes
        first to the owner of its top. Then each prefix nested in it takes its own part back, from
        the shortest to the longest. SQLite finds each subtree as a range of keys, so no page's key
        is read into Python.
        """
        changed, self._changed = self._changed, set()
        changed.update(also)
        texts, entities, size = list[str](), list[int](), 0
        for ids, entity in self._layers(changed) if changed else ():
            if (size := size + len(ids)) > _GROUP_CHARACTERS and texts:
                yield _flattened(texts, entities)
                texts, entities, size = [], [], len(ids)
            texts.append(ids)
            entities.append(entity)
        if texts:
            yield _flattened(texts, entities)

    def _layers(self, changed: set[str]) -> Iterator[tuple[str, int]]:
        """The ids of the pages of each subtree, between commas, with their entity."""
        if not self._db.value("SELECT 1 FROM stored_pages"):
            return  # As when a long list of seeds begins a corpus.
        outermost = keys.outermost(changed)
        tops = as_json(outermost)
        query = f"SELECT value, {_PAGES_BELOW.format('value')} FROM json_each(?)"
        if outermost != [""]:
            for key, ids in self._db.execute(query, (tops,)):
                if ids:
                    yield ids, self._branch_owner(key + _ANY_SUBDOMAIN)
        elif ids := self._db.value("SELECT group_concat(id) FROM pages"):
            yield ids, ROOT
        for entity, ids in self._db.execute(_PAGES_OF_NESTED_PREFIXES, (tops,)):
            if ids:
                yield ids, entity


def _flattened(texts: list[str], entities: list[int]) -> tuple[Array, Array]:
    """Some layers as one: each page once, with the entity of the last layer that has it."""
    ids = parse_ints(",".join(texts))
    owners = np.repeat(np.array(entities, np.int32), [text.count(",") + 1 for text in texts])
    if len(texts) == 1:
        return ids, owners
    ids, last = np.unique(ids[::-1], return_index=True)
    return ids, owners[::-1][last]
