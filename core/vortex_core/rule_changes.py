"""Changing a corpus's rules, and reading its stored pages again under the new ones.

A rule applies to the pages already stored too, with no recrawl. JacomyTree cannot do that alone,
since it knows keys and no URL rule. So a change takes three steps:

- `affected_subtrees` finds the parts of the tree where the old and the new rules differ.
- `reread` takes the stored addresses there, and makes tables of the aliases and entities that the
  new rules give them. `rekeyed_prefixes` does the same for the entities' prefixes.
- JacomyTree stores the rules and the tables in one step of the history.

No page may be stored under the old rules in between, so the corpus's lock is held exclusively. Most
of the reading is done before it is taken: see reading_ahead.py. An undo reads the pages again in
the same way, under the earlier rules.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from vortex_core import ban_checks
from vortex_core.rulebook import Rulebook
from vortex_core.rules import (
    CREATION,
    MARK_KINDS,
    read_kind,
    read_rule_key,
    rule_text,
    with_key,
)
from vortex_core.shipped_rules import shipped_rules
from vortex_core.suffixes import is_public_suffix
from vortex_core.table import TableBuilder
from vortex_core.url import InvalidUrl, Url, quoted
from vortex_core.url_exceptions import ADDRESS_CHANGING_KINDS, key_marks
from vortex_idl.domain import keys
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree, Rereading, StoredUrls
from vortex_idl.generated.model import Prefix, Rule, UrlTable
from vortex_idl.rpc import work
from vortex_idl.rpc.packed_tables import packed

# To look for more texts than this in each key would be slower than to take all that have a query.
MAX_MARKS = 20


def with_rule(book: Rulebook, rule: Rule) -> list[Rule]:
    """The stored rules with this one added, in place of any that has its prefix and slot."""
    ban_checks.check_rule(book, rule)
    if rule.kind not in ADDRESS_CHANGING_KINDS:
        rule = with_key(rule, book.rekeyed(rule.key))
    if rule in book.stored:
        return book.stored
    others = [old for old in book.stored if (old.key, old.slot) != (rule.key, rule.slot)]
    is_shipped = replace(rule, shipped=True) in shipped_rules(book.version)
    return others if is_shipped else [*others, rule]


def without_rules(book: Rulebook, prefix: str, kind: str, argument: str = "") -> list[Rule]:
    """The stored rules, less some. A shipped rule is switched off, an overridden one is back."""
    key, kind = read_rule_key(prefix), kind and read_kind(kind)
    there = [rule for rule in book.rules if rule.key == key]
    if not any(kind in ("", rule.kind) for rule in there):
        there += [rule for rule in book.rules if key != rule.key == book.rekeyed(key)]
    chosen = [rule for rule in there if kind in ("", rule.kind)]
    if not chosen:
        # A script may name a shipped rule by the kind that it had in the first version.
        slots = {rule.slot for rule in shipped_rules(1) if (rule.key, rule.kind) == (key, kind)}
        chosen = [rule for rule in there if rule.shipped and rule.slot in slots]
    if not chosen:
        held = ", ".join(rule.kind for rule in there)
        raise Refused(
            f"{quoted(prefix)} has no {kind} rule. It has: {held}."
            if held
            else f"{quoted(prefix)} has no rule. `vortex rule list` shows those in force.",
            code="no_rule",
            parts={"prefix": prefix},
        )
    if argument:
        chosen = [rule for rule in chosen if rule.arguments[:1] == [argument]]
        if not chosen:
            raise Refused(
                f"{quoted(prefix)} has no {kind} rule with {quoted(argument)}. "
                "`vortex rule list` shows those in force.",
                code="no_rule",
                parts={"prefix": prefix},
            )
    # A corpus's own rules go first: `*` without a kind is not meant to stop all creation.
    if own := [rule for rule in chosen if not rule.shipped]:
        return [rule for rule in book.stored if rule not in own]
    if not key and any(rule.slot == CREATION for rule in chosen):
        raise Refused("The whole web needs a creation rule. To make no entity, set `none` on *.")
    return [*book.stored, *(replace(rule, shipped=False, disabled=True) for rule in chosen)]


def removed(old: Rulebook, new: Rulebook) -> list[str]:
    """The rules that are no longer in force, as the entities that they made name them."""
    return sorted({*map(rule_text, old.rules)}.difference(map(rule_text, new.rules)))


def affected_subtrees(old: Rulebook, new: Rulebook, creation: bool = True) -> list[str]:
    """The keys below which the two read pages differently. None lies below another."""
    changed = (rule for rule in old.differences(new) if rule.kind not in MARK_KINDS)
    return keys.outermost(rule.key for rule in changed if creation or rule.slot != CREATION)


def narrowed(under: list[str], old: Rulebook, new: Rulebook) -> Rereading:
    """Where only rules on parameters change on the whole web, most pages need not be read.

    A key with no such parameter is left out, unless it lies where an exception may give it one.
    """
    changed = (rule for rule in old.differences(new) if rule.kind not in MARK_KINDS)
    marks = sorted({mark for rule in changed for mark in key_marks(rule)})
    if "" not in under or not marks or "" in marks:
        return Rereading(under=under)
    marks = marks if len(marks) <= MAX_MARKS else ["|q:"]
    rules = (*old.rules, *new.rules)
    whole = keys.outermost(rule.key for rule in rules if rule.kind in ADDRESS_CHANGING_KINDS)
    if "" in whole:
        return Rereading(under=under)
    # `b:` tokens are parameters too, in the key that `branch-param` makes.
    return Rereading(under=[""], marks=[*marks, "|b:"], recent_under=whole, since=0)


def _prefixes(tree: JacomyTree, corpus: str, which: Rereading) -> Iterator[Prefix]:
    """Those that a change to these pages may concern."""
    whole, done = tuple(which.recent_under), 0
    with work.stage("Reading the entities' prefixes") as report:
        for top in which.under:
            after = ""
            while part := tree.listPrefixes(corpus, top, True, after):
                after, done = part[-1].key, done + len(part)
                for prefix in part:
                    has_query = "?" in prefix.url or any(mark in prefix.key for mark in which.marks)
                    if not which.marks or has_query or prefix.key.startswith(whole):
                        yield prefix
                report(done)


def rekeyed_prefixes(tree: JacomyTree, corpus: str, old: Rulebook, new: Rulebook) -> dict[str, str]:
    """The entity prefixes to which the new exceptions give another key, as old key to new."""
    moved = {}
    under = affected_subtrees(old, new, creation=False)
    for prefix in _prefixes(tree, corpus, narrowed(under, old, new)):
        key = new.rekeyed(prefix.key, prefix.url)
        if key != prefix.key and key != old.rekeyed(prefix.key, prefix.url):
            moved[prefix.key] = key
    return {
        key: target
        for key, target in moved.items()
        if not (is_public_suffix(target) or new.bans.covers(target))
    }


def check_no_loop(old: Rulebook, new: Rulebook) -> None:
    """Refuse a change after which the exceptions would rewrite a rule's prefix without end."""
    for rule in old.differences(new):
        if rule.key:
            _check_settles(old, new, Url.parse(keys.url(rule.key)))


def _check_settles(old: Rulebook, new: Rulebook, url: Url) -> None:
    if new.read(url).endless and not old.read(url).endless:
        raise Refused(
            f"With that change, the exceptions would rewrite {quoted(url.href)} without end. "
            "Remove the alias that leads back, or make the regex miss its own result."
        )


def reread(
    tree: JacomyTree,
    corpus: str,
    which: Rereading,
    new: Rulebook,
    old: Rulebook | None = None,
    with_aliases: bool = True,
) -> list[UrlTable]:
    """Stored pages as `new` reads them, in packed tables.

    With `old`, plain pages that it read alike are left out. `with_aliases` says that all renamed
    pages are being read too, by this call or by another for the same step.
    """
    tables = []
    for stored in slices(tree, corpus, which):
        builder, derived = TableBuilder(new), set(stored.derived)
        for index, (key, href) in enumerate(zip(stored.keys, stored.urls, strict=True)):
            with suppress(InvalidUrl):
                url = Url.stored(href)
                if index not in derived and url.key != key:
                    url = Url.stored(keys.url(key))
                if index in derived or url.key != key:
                    # Only an exception leads to this page. If its aliases are being read,
                    # they propose its entity if they still lead here.
                    builder.add_derived(key, url, propose=not with_aliases)
                elif old is None or _differs(old, new, url):
                    builder.add_url(url)
        if builder:
            tables.append(packed(builder.table()))
    return tables


def read_dropped(dropped: StoredUrls, book: Rulebook) -> UrlTable:
    """The pages that a redo brings back, each under the key that it had."""
    builder = TableBuilder(book)
    for key, href in zip(dropped.keys, dropped.urls, strict=True):
        with suppress(InvalidUrl):
            url = Url.stored(href)
            builder.add_url(url if url.key == key else Url.stored(keys.url(key)))
    return builder.table()


def _differs(old: Rulebook, new: Rulebook, url: Url) -> bool:
    """Whether the change may give this page another alias or another entity."""
    if old.may_change(url) or new.may_change(url):
        reading = new.read(url)
        if reading.endless:
            _check_settles(old, new, url)
        if reading.exceptions or (old.may_change(url) and old.read(url).exceptions):
            return True
    return old.propose(url) != new.propose(url)


def slices(tree: JacomyTree, corpus: str, which: Rereading) -> Iterator[StoredUrls]:
    stored, done = tree.listStoredUrls(corpus, which, ""), 0
    is_whole_web = "" in (*which.under, *which.recent_under)
    with work.stage("Reading the stored pages", stored.of_all if is_whole_web else None) as report:
        while True:
            yield stored
            if stored.cursor is None:
                return
            report(done := min(done + stored.seen, stored.of_all))
            stored = tree.listStoredUrls(corpus, which, stored.cursor)
