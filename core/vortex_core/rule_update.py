"""Moving a corpus to the newest shipped rules: what JacomyTree must be told, and examples of it.

It is a change of rules like those of rule_changes.py, with more to say of the entities' prefixes.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from vortex_core import rule_changes
from vortex_core.reading_ahead import PageReader
from vortex_core.rulebook import Rulebook
from vortex_core.rules import rule_text
from vortex_core.suffixes import is_public_suffix
from vortex_core.url import InvalidUrl, Url, quoted
from vortex_idl.domain import keys
from vortex_idl.domain.rule_versions import NEWEST, with_pin
from vortex_idl.generated.core import RuleExample, RuleUpdate
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree, Regrouping, Rereading
from vortex_idl.generated.model import Change, Intent, Prefix, UrlTable
from vortex_idl.rpc.packed_tables import each_unpacked

MAX_EXAMPLES = 20


@dataclass(frozen=True)
class Made:
    """An update that is stored. Its examples take long to choose, and need no lock."""

    update: RuleUpdate
    tables: list[UrlTable]
    old: Rulebook
    new: Rulebook

    def with_examples(self) -> RuleUpdate:
        return replace(self.update, examples=_examples(self.tables, self.old, self.new))


def prepare(
    tree: JacomyTree, corpus: str, old: Rulebook, intent: Intent, pages: PageReader
) -> Callable[[], Made]:
    """Read the pages. The function that this returns makes the update."""
    if old.version == NEWEST:
        change = Change(summary=f"The shipped rules are at version {NEWEST}")
        return partial(Made, RuleUpdate(change=change), [], old, old)
    new = Rulebook(with_pin(old.stored, NEWEST), old.bans)
    _check_own_rules(old, new)
    tables = pages.reread(Rereading(under=[""]), new, old)
    erased = _newly_erased(tree, corpus, old, new, pages) if new.bans else []
    return lambda: Made(_update(tree, corpus, old, new, tables, erased, intent), tables, old, new)


def _update(
    tree: JacomyTree,
    corpus: str,
    old: Rulebook,
    new: Rulebook,
    tables: list[UrlTable],
    erased: list[str],
    intent: Intent,
) -> RuleUpdate:
    plan = Regrouping(rules=new.stored, reread=tables, erased=erased)
    # The rules on the whole web only drop parameters, so they are no reason to read every prefix.
    places = keys.outermost(rule.key for rule in old.differences(new) if rule.key)
    boundaries = tree.listBoundaries(corpus, places)
    for prefix in boundaries.owned:
        if key := _new_key(prefix, old, new):
            plan.rekeyed[prefix.key] = key
        if _is_outgrown(prefix, old, new):
            plan.outgrown.append(prefix)
    for prefix in boundaries.released:
        if key := _new_key(prefix, old, new):
            plan.released.append(replace(prefix, key=key))
    # An entry of the stop list may name a place where no entity is yet.
    held = {prefix.key for prefix in boundaries.owned}
    for entry in tree.listStopEntries(corpus):
        if entry.key.startswith(tuple(places)) and entry.key not in held:
            with suppress(InvalidUrl):
                if key := _new_key(Prefix(key=entry.key, url=keys.url(entry.key)), old, new):
                    plan.rekeyed[entry.key] = key
    summary = f"Update the shipped rules from version {old.version} to {NEWEST}"
    return tree.updateShippedRules(corpus, plan, replace(intent, summary=intent.summary or summary))


def _check_own_rules(old: Rulebook, new: Rulebook) -> None:
    for rule in old.rules:
        if rule.key and not rule.shipped:
            url = Url.parse(keys.url(rule.key))
            if new.read(url).endless and not old.read(url).endless:
                raise Refused(
                    f"Your rule {quoted(rule_text(rule))} and the newer rules lead to one another "
                    "without end. They now do its work: remove it, and update again."
                )


def _new_key(prefix: Prefix, old: Rulebook, new: Rulebook) -> str:
    """The key that only the new rules give a prefix, or "" if there is none that it may own."""
    key = new.rekeyed(prefix.key, prefix.url)
    if key == prefix.key or is_public_suffix(key) or key == old.rekeyed(prefix.key, prefix.url):
        return ""
    # A path such as `facebook.com/v2.0` may now lead to the platform itself, which is not theirs.
    if key == keys.site(key) and "|p:" in prefix.key and new.creation_rule(key).kind == "account":
        return ""
    return "" if new.bans.covers(key) or new.was_erased_in_another_form(key) else key


def _is_outgrown(prefix: Prefix, old: Rulebook, new: Rulebook) -> bool:
    """Whether the old rules made an entity on this prefix, where the new ones see part of one."""
    with suppress(InvalidUrl):
        url = Url.stored(keys.url(prefix.key))
        after = new.propose(target := new.read(url).url)
        if not after or len(after.prefix.key) < len(target.key):
            before = old.propose(old.read(url).url)
            return before is not None and before.prefix.key == prefix.key
    return False


def _newly_erased(
    tree: JacomyTree, corpus: str, old: Rulebook, new: Rulebook, pages: PageReader
) -> list[str]:
    """The keys of the stored pages that the new rules know to be an erased account's."""

    def read(which: Rereading) -> list[str]:
        found = []
        for stored in rule_changes.slices(tree, corpus, which):
            for href in stored.urls:
                with suppress(InvalidUrl):
                    if new.is_erased(url := Url.stored(href)) and not old.is_erased(url):
                        found.append(old.read(url).url.key)
        return found

    question = "erased", old.stored, new.stored, new.bans.stored
    return pages.read(Rereading(under=[""]), question, read)


def _examples(tables: list[UrlTable], old: Rulebook, new: Rulebook) -> list[RuleExample]:
    """One address for each of the rules that change the most pages."""
    counts, first = Counter[str](), dict[str, tuple[str, str]]()
    for rule, before, after in _read_otherwise(tables, old, new):
        counts[rule] += 1
        first.setdefault(rule, (before, after))
    return [
        RuleExample(url=first[rule][0], read_as=keys.label(first[rule][1]), rule=rule, pages=pages)
        for rule, pages in counts.most_common(MAX_EXAMPLES)
    ]


def _read_otherwise(
    tables: list[UrlTable], old: Rulebook, new: Rulebook
) -> Iterator[tuple[str, str, str]]:
    """Each stored page that gets another key: the rule at work, its address and its new key."""
    seen = set[str]()
    for table in each_unpacked(tables, "Choosing examples"):
        for row in sorted(table.aliases.keys() - set(table.derived)):
            url = Url.stored(table.urls[row])
            before, after = old.read(url), new.read(url)
            if before.url.key != after.url.key and after.exceptions and url.key not in seen:
                seen.add(url.key)
                added = (rule for rule in after.exceptions if rule not in before.exceptions)
                yield rule_text(next(added, after.exceptions[0])), url.href, after.url.key
