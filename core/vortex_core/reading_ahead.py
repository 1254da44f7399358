"""Reading the stored pages under new rules before the corpus is locked.

That can take minutes, and users go on deciding meanwhile. So a change of rules is prepared twice.
The first time fills a `PageReader`, with no lock. The second is under the lock, and reads only the
pages that were stored in between. If one of the older pages has changed, as an undo or an erasure
may make it, JacomyTree says so, and all are read again. So the result is always that of one reading
under the lock.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from vortex_core import rule_changes
from vortex_core.rulebook import Rulebook
from vortex_idl.generated.errors import Unavailable
from vortex_idl.generated.jacomytree import JacomyTree, PageMark, Rereading
from vortex_idl.generated.model import UrlTable
from vortex_idl.rpc import following, transport, work

T = TypeVar("T")

# After so many readings that a colleague has outdated, the pages are read under the lock.
TRIES = 3


class PageReader:
    """Until `read_ahead` is called, it keeps nothing."""

    def __init__(self, tree: JacomyTree, corpus: str) -> None:
        self._tree, self._corpus = tree, corpus
        self._mark: PageMark | None = None
        # What was asked for, and what was found in the marked pages.
        self._kept: list[tuple[object, list[Any]]] = []

    def read_ahead(self, prepare: Callable[["PageReader"], object]) -> None:
        self._renew_mark()
        for _ in range(TRIES):
            mark = self._mark
            prepare(self)
            if self._renew_mark() == mark:
                return

    def _renew_mark(self) -> PageMark:
        mark = self._tree.markPages(self._corpus, self._mark or PageMark())
        if mark != self._mark:
            self._mark, self._kept = mark, []
        return mark

    def reread(
        self,
        which: Rereading,
        new: Rulebook,
        old: Rulebook | None = None,
        with_aliases: bool = True,
    ) -> list[UrlTable]:
        """`reread` of rule_changes.py."""

        def read(part: Rereading) -> list[UrlTable]:
            return rule_changes.reread(self._tree, self._corpus, part, new, old, with_aliases)

        # The rulebooks may be older than the mark, and so lack the bans of an erasure.
        question = "reread", new.stored, new.bans.stored, old and old.stored, with_aliases
        return self.read(which, question, read)

    def read(
        self, which: Rereading, question: object, read: Callable[[Rereading], list[T]]
    ) -> list[T]:
        """What `read` finds in some pages. `question` holds all else that its answer depends on."""
        if not self._mark:
            return read(which)
        first_new, asked = self._renew_mark().next_id, (which, question)
        found = next((found for one, found in self._kept if one == asked), None)
        if found is None:
            self._kept.append((asked, found := read(replace(which, older_than=first_new))))
        return found + read(replace(which, not_older_than=first_new))


@contextmanager
def standing_back() -> Iterator[None]:
    """If the block's step gives way to a decision, pause, and go on after the block.

    The client would send the whole call again. All the pages would then be read anew, and an undo
    of the latest step would reverse the very decision that it let through.
    """
    try:
        yield
    except Unavailable as error:
        if not error.gave_way:
            raise
        work.current().has_given_way = True
        end = time.monotonic() + following.STANDS_BACK
        with work.stage("Letting a decision through") as report:
            while (left := end - time.monotonic()) > 0:
                time.sleep(min(left, transport.LOOK_EVERY))
                report(0)
