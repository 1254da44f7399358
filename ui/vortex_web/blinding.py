"""What a coder may not see while their round is open: the others' codes, and the present tag.

Views know nothing of this. A coder's request gets a corpus whose every call to Core goes through
`BlindCore`, and so do the exports and reports that it writes. That refuses a call which names a
hidden category, and takes the category out of every reply. It goes by the names of fields, so it
also covers a new call that uses the usual ones, such as `tags` and `category`. It cannot see
into a field that is packed as bytes: each of those needs a case of its own, as `EntityColumns` has.

A status cannot be taken out like that, as it decides what each list, count and crawl holds. So a
coder of the status is also kept to the few routes in `STATUS_ROUTES`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from vortex_client import Category, Change, Code, Conflict, Entity, Refused, Round, Status, Step
from vortex_idl.domain import entity_columns
from vortex_idl.generated.coding import STATUS_CATEGORY
from vortex_idl.generated.core import Core, SeedReportColumns
from vortex_idl.generated.model import STATUSES, EntityColumns
from vortex_idl.rpc.clients import CoreClient

STATUS_ROUTES = {
    "tags-coding", "tags-coding-close", "tags-coding-queue", "tags-coding-code",
    "tags-coding-values", "tags-coding-undo", "tags-coding-download", "review-evidence",
    "history-undo-decision", "history-undo", "history-redo", "entities-edge", "entities-page",
    "entities-page-waves", "entities-document",
}  # fmt: skip

_WHOLE_FILE_CALLS = {"backupCorpus", "copyCorpus"}
# A merge may drop a hidden tag or code, and its preview could not show that.
_MERGING_CALLS = {"mergeWebEntities", "acceptMerge"}
_REVERSING_CALLS = {"undo", "revert", "redoStep"}
# These name a hidden category, and tell nothing of it but the coder's own codes.
_CODERS_CALLS = {"getCodebook", "getCodingQueue", "getSample", "listCodes"}
_CATEGORY_CALLS = {"setCategory", "setCodebook", "renameCategory", "deleteCategory"}


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


@dataclass(frozen=True)
class Blindfold:
    rounds: list[Round]
    """The open ones in which this user may be a coder. There is one at least."""
    coder: str
    """Whose codes they may see."""
    account: str | None
    """None on a site with no accounts, where nobody knows who is at the screen."""
    is_owner: bool

    @property
    def hides_status(self) -> bool:
        return self.hides(STATUS_CATEGORY)

    def hides(self, category: str) -> bool:
        return any(_folded(category) == _folded(one.category) for one in self.rounds)

    def is_own(self, coder: str) -> bool:
        return bool(coder) and _folded(coder) == _folded(self.coder)

    @property
    def names(self) -> str:
        return ", ".join(
            _("the status") if one.category == STATUS_CATEGORY else f"“{one.category}”"
            for one in self.rounds
        )

    def denial(self) -> PermissionDenied:
        return PermissionDenied(
            _("This is closed to you while you are a coder of %s, until the round is closed.")
            % self.names
        )


def blindfold(
    rounds: list[Round], account: str | None, typed: str, is_owner: bool
) -> Blindfold | None:
    """With no accounts, anybody may be a coder, and is the one whose name they have `typed`."""
    theirs = [
        one
        for one in rounds
        if one.open and (account is None or _folded(account) in map(_folded, one.coders))
    ]
    return Blindfold(theirs, account or typed, account, is_owner) if theirs else None


class BlindCore:
    """Stands for Core's client."""

    def __init__(self, core: CoreClient, corpus: str, blindfold: Blindfold) -> None:
        self._core, self._corpus, self._blindfold = core, corpus, blindfold

    def __getattr__(self, call: str) -> Callable[..., Any]:
        return partial(self._call, call)

    def _call(self, call: str, /, *arguments: Any, **named: Any) -> Any:
        given = inspect.signature(getattr(Core, call)).bind(None, *arguments, **named).arguments
        if self._is_closed(call, given):
            raise self._blindfold.denial()
        is_shown = call not in _REVERSING_CALLS or self._check_reversal(given)
        try:
            reply = getattr(self._core, call)(*arguments, **named)
        except Refused as refusal:
            raise self._masked_refusal(refusal) from None
        if isinstance(reply, Change) and not is_shown:
            reply.summary = _("A step that is hidden while you code")
        return self._masked(reply)

    # ------------------------------------------------------------ Requests

    def _is_closed(self, call: str, given: dict[str, Any]) -> bool:
        if call in _CODERS_CALLS or (call == "closeRound" and self._blindfold.is_owner):
            return False
        if call in _CATEGORY_CALLS:
            return any(self._blindfold.hides(given.get(name, "")) for name in ("name", "new_name"))
        return call in _WHOLE_FILE_CALLS | _MERGING_CALLS or self._names_hidden(given)

    def _names_hidden(self, value: Any) -> bool:
        """Whether a request filters by a hidden category, or writes to one. Either would tell."""
        if isinstance(value, list):
            return bool(value) and is_dataclass(value[0]) and any(map(self._names_hidden, value))
        if isinstance(value, Code) and self._blindfold.is_own(value.coder):
            return False
        fields = vars(value) if is_dataclass(value) else value if isinstance(value, dict) else {}
        for name, field in fields.items():
            if str(name).endswith("tags") and isinstance(field, dict):
                if any(map(self._blindfold.hides, field)):
                    return True
            elif name in ("category", "untagged") and isinstance(field, str):
                if self._blindfold.hides(field):
                    return True
            elif self._names_hidden(field):
                return True
        return False

    def _check_reversal(self, given: dict[str, Any]) -> bool:
        """Refuse to reverse a colleague's step, such as the round's start. Says if it is shown."""
        step = self._core.getStep(self._corpus, given["step"])
        is_shown = self._shows(step)
        if not (is_shown or self._blindfold.is_owner):
            raise self._blindfold.denial()
        return is_shown

    # ------------------------------------------------------------ Replies

    def _shows(self, step: Step) -> bool:
        """Only the user's own steps since the round began, and their undos of those.

        Any other line may quote a hidden tag, even under a former name of its category.
        """
        if step.author != self._blindfold.account:
            return False
        if step.original:
            return self._shows(self._core.getStep(self._corpus, step.original))
        return step.id >= max(one.step for one in self._blindfold.rounds)

    def _masked_refusal(self, refusal: Refused) -> Refused:
        if refusal.code == "built_upon":
            return Refused(_("Later steps build on this one, so it cannot be reversed."))
        if any(map(self._is_hidden, refusal.conflicts)):
            return Refused(_("Somebody has changed this since you looked. Reload the page."))
        return refusal

    def _is_hidden(self, item: Any) -> bool:
        """Whether an item of a list is about a hidden category."""
        blindfold = self._blindfold
        match item:
            case Round():
                return False
            case Code():
                return blindfold.hides(item.category) and not blindfold.is_own(item.coder)
            case Category():
                return blindfold.hides(item.name)
            case Conflict(field="entity"):
                return True  # It quotes a step's line.
            case Conflict(field="status"):
                return blindfold.hides_status
        kind, _colon, name = getattr(item, "field", "").partition(":")
        if kind == "code":
            category, _by, coder = name.rpartition(", by ")
            return not blindfold.is_own(coder) and (not category or blindfold.hides(category))
        return blindfold.hides(name if kind == "tag" else getattr(item, "category", None) or "")

    def _masked(self, value: Any) -> Any:
        if isinstance(value, list) and value and is_dataclass(value[0]):
            return [self._masked(item) for item in value if not self._is_hidden(item)]
        if not is_dataclass(value):
            return value
        fields = vars(value)
        for name, field in fields.items():
            if name.endswith("tags") and isinstance(field, dict):
                fields[name] = {
                    key: one for key, one in field.items() if not self._blindfold.hides(key)
                }
            else:
                fields[name] = self._masked(field)
        if isinstance(value, Step):
            value.values, value.more_values = [], False
            if not self._shows(value):
                value.summary = _("A step that is hidden while you code")
        if isinstance(value, EntityColumns):
            hides = self._blindfold.hides
            status = "DISCOVERED" if self._blindfold.hides_status else None
            value.records = [entity_columns.masked(one, hides, status) for one in value.records]
        if self._blindfold.hides_status:
            _mask_status(value)
        return value


def _mask_status(value: Any) -> None:
    if getattr(value, "status", None) in STATUSES:
        value.status = "DISCOVERED"
    if isinstance(value, Entity):
        value.cited = value.indegree = value.outdegree = 0  # They count by the neighbours' status.
    if isinstance(value, EntityColumns) and value.cited:
        value.cited = value.indegree = value.outdegree = bytes(len(value.cited))
    if isinstance(value, SeedReportColumns):
        value.statuses = ["DISCOVERED"] * len(value.statuses)
    if isinstance(value, Status):
        value.by_status, value.coverage = {}, None
