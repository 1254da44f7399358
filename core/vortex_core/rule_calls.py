"""Core's calls that change the rules or reverse a step, and the locks that they need for that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeVar
from weakref import WeakValueDictionary

from vortex_core import rule_changes, rule_update, rules
from vortex_core.locks import ReadWriteLock
from vortex_core.reading_ahead import PageReader, standing_back
from vortex_core.rulebook import Rulebook
from vortex_core.suffixes import list_version
from vortex_idl.domain import keys
from vortex_idl.domain.bans import Bans
from vortex_idl.domain.corpus_names import slug
from vortex_idl.domain.rule_versions import NEWEST
from vortex_idl.generated.core import (
    RulesVersion,
    RuleUpdate,
)
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import JacomyTree, Rereading, RuleSet, StoredUrls, UndoPlan
from vortex_idl.generated.model import (
    Change,
    Intent,
    Rule,
    Step,
    UrlTable,
)

T = TypeVar("T")

CACHED_RULEBOOKS = 8


class RuleCalls:
    def __init__(self, tree: JacomyTree) -> None:
        self._tree = tree
        self._mutex = threading.Lock()
        self._locks: WeakValueDictionary[str, ReadWriteLock] = WeakValueDictionary()
        self._bulk_locks: WeakValueDictionary[str, ReadWriteLock] = WeakValueDictionary()
        self._books: dict[str, tuple[RuleSet, Rulebook]] = {}

    @contextmanager
    def reading(self, corpus: str, in_bulk: bool = True) -> Iterator[Rulebook]:
        """Give the corpus's rules, and keep them from changing until the block ends.

        A crawl or an import, which is `in_bulk`, also waits while a change of rules reads ahead,
        since it would keep outdating what was read.
        """
        turn = self._bulk_lock(corpus).shared() if in_bulk else nullcontext()
        with turn, self._lock(corpus).shared():
            yield self.rulebook(corpus)

    def excluding(self, corpus: str) -> AbstractContextManager[None]:
        """Wait until all that was read under the present rules is stored, and let nothing start."""
        return self._lock(corpus).exclusive()

    def rulebook(self, corpus: str) -> Rulebook:
        """The rules at this moment, for work that stores nothing."""
        # Asked each time: a corpus may have been renamed, restored or deleted since.
        stored = self._tree.getRules(corpus)
        with self._mutex:
            cached = self._books.pop(slug(corpus), None)
            if cached is None or cached[0] != stored:
                cached = stored, Rulebook(stored.rules, Bans(stored.erased))
            self._books[slug(corpus)] = cached
            if len(self._books) > CACHED_RULEBOOKS:
                del self._books[next(iter(self._books))]
            return cached[1]

    def _lock(self, corpus: str) -> ReadWriteLock:
        with self._mutex:
            return self._locks.setdefault(slug(corpus), ReadWriteLock())

    def _bulk_lock(self, corpus: str) -> ReadWriteLock:
        """Whoever takes both locks takes this one first."""
        with self._mutex:
            return self._bulk_locks.setdefault(slug(corpus), ReadWriteLock())

    # ------------------------------------------------------------ Rules and undo

    def listRules(self, corpus: str) -> list[Rule]:
        return sorted(self.rulebook(corpus).rules, key=rules.listing_order)

    def addRule(
        self, corpus: str, prefix: str, kind: str, arguments: list[str], intent: Intent
    ) -> Change:
        rule = rules.read_rule(prefix, kind, arguments)
        intent = replace(intent, summary=intent.summary or f"Add the rule {rules.rule_text(rule)}")
        return self._change(corpus, lambda book: rule_changes.with_rule(book, rule), intent)

    def removeRule(
        self,
        corpus: str,
        prefix: str,
        kind: str,
        intent: Intent,
        untouched: bool = False,
        argument: str = "",
    ) -> Change:
        place = keys.label(rules.read_rule_key(prefix)) or rules.WHOLE_WEB
        summary = (
            f"Remove the rule {place} {kind} {argument}".rstrip()
            if kind
            else f"Remove the rules on {place}"
        )
        summary += ", and the untouched entities" * untouched
        intent = replace(intent, summary=intent.summary or summary)
        return self._change(
            corpus,
            lambda book: rule_changes.without_rules(book, prefix, kind, argument),
            intent,
            untouched,
        )

    def getRulesVersion(self, corpus: str) -> RulesVersion:
        version = self.rulebook(corpus).version
        return RulesVersion(version=version, newest=NEWEST, suffix_list=list_version())

    def updateRules(self, corpus: str, intent: Intent) -> RuleUpdate:
        def prepare(pages: PageReader) -> Callable[[], rule_update.Made]:
            return rule_update.prepare(self._tree, corpus, self.rulebook(corpus), intent, pages)

        return self._with_pages_reread(corpus, prepare, intent.preview).with_examples()

    def _with_pages_reread(
        self, corpus: str, prepare: Callable[[PageReader], Callable[[], T]], preview: bool = False
    ) -> T:
        """`prepare` reads pages, changes nothing, and returns the function that makes the step."""
        pages, lock = PageReader(self._tree, corpus), self._lock(corpus)
        if preview:
            return prepare(pages)()
        with self._bulk_lock(corpus).exclusive():
            while True:
                pages.read_ahead(prepare)
                with standing_back(), lock.exclusive():
                    return prepare(pages)()

    def _change(
        self,
        corpus: str,
        edit: Callable[[Rulebook], list[Rule]],
        intent: Intent,
        untouched: bool = False,
    ) -> Change:
        tree = self._tree

        @lru_cache(1)
        def edited(old: Rulebook) -> tuple[Rulebook, Rereading]:
            new = Rulebook(edit(old), old.bans)
            rule_changes.check_no_loop(old, new)
            return new, rule_changes.narrowed(rule_changes.affected_subtrees(old, new), old, new)

        def write(old: Rulebook, new: Rulebook, tables: list[UrlTable]) -> Change:
            rekeyed = rule_changes.rekeyed_prefixes(tree, corpus, old, new)
            unmade = "\n".join(rule_changes.removed(old, new)) if untouched else ""
            return tree.setRules(corpus, new.stored, tables, rekeyed, intent, unmade)

        def prepare(pages: PageReader) -> Callable[[], Change]:
            # A repeat would be refused below, for removing a rule that it has itself removed.
            if first := tree.findWrite(corpus, intent).change:
                return lambda: first
            new, which = edited(old := self.rulebook(corpus))
            return partial(write, old, new, pages.reread(which, new, old) if which.under else [])

        return self._with_pages_reread(corpus, prepare, intent.preview)

    def undo(self, corpus: str, step: int = 0, author: str = "") -> Step:
        def plan() -> UndoPlan:
            found = self._tree.planUndo(corpus)
            if step not in (0, found.step.id):
                raise Refused(f"Step {step} is not the latest. See the history, and undo in turn.")
            undone.append(found.step)
            return found

        undone: list[Step] = []
        self._reverse(corpus, plan, Intent(author=author))
        return replace(undone[0], undone=True, undone_by=author)

    def revert(self, corpus: str, step: int, intent: Intent) -> Change:
        return self._reverse(corpus, lambda: self._tree.planRevert(corpus, step, False), intent)

    def redoStep(self, corpus: str, step: int, intent: Intent) -> Change:
        return self._reverse(corpus, lambda: self._tree.planRevert(corpus, step, True), intent)

    def _reverse(self, corpus: str, choose: Callable[[], UndoPlan], intent: Intent) -> Change:
        """`choose` is called once, so "the latest step" stays the same one whatever comes after."""
        tree = self._tree
        with standing_back(), self._lock(corpus).exclusive():
            # A repeat would be refused below, since its step is undone already.
            if first := tree.findWrite(corpus, intent).change:
                return first
            if not (chosen := choose()).rereading.under:  # It changes no rule, and may be quick.
                return self._prepare_reversal(corpus, chosen, intent, PageReader(tree, corpus))()

        def prepare(pages: PageReader) -> Callable[[], Change]:
            if first := tree.findWrite(corpus, intent).change:
                return lambda: first
            plan = tree.planRevert(corpus, chosen.last, False)
            return self._prepare_reversal(corpus, plan, intent, pages)

        return self._with_pages_reread(corpus, prepare)

    def _prepare_reversal(
        self, corpus: str, plan: UndoPlan, intent: Intent, pages: PageReader
    ) -> Callable[[], Change]:
        old = self.rulebook(corpus)
        new = old if plan.rules == old.stored else Rulebook(plan.rules, old.bans)
        rule_changes.check_no_loop(old, new)
        # JacomyTree cannot know of the rules that follow their prefix to another key.
        under = plan.rereading.under + rule_changes.affected_subtrees(old, new, creation=False)
        tables = pages.reread(rule_changes.narrowed(under, old, new), new, old) if under else []
        # The pages that were stored since the step may lack an entity, however they are read.
        places = under + plan.rereading.recent_under + rule_changes.affected_subtrees(old, new)
        recent = Rereading(recent_under=places, since=plan.rereading.since)
        tables += pages.reread(recent, new, with_aliases=bool(under))
        returning = rule_changes.read_dropped(plan.returning or StoredUrls(), new)
        return partial(self._tree.revertStep, corpus, plan.last, tables, returning, intent)
