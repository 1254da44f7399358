"""Streaming a table of links into a corpus, a batch at a time."""

import logging
from array import array
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from vortex_client.connection.session import Session, reworded
from vortex_client.formats.options import LinkOptions, OnTransfer, Source
from vortex_client.formats.readers.links import LinkBatch, read_links
from vortex_client.formats.readers.source import open_input
from vortex_client.formats.reports import ImportReport, Problem
from vortex_idl.domain.numbered_links import numbered
from vortex_idl.generated.core import LinkReport
from vortex_idl.generated.model import Change, Intent
from vortex_idl.rpc.following import note_write, one_action, stop_if_cancelled
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)

# The most links in one call. Each commit rewrites much of the index of keys, so small batches are
# slow. But users' edits wait while a batch is stored, so it cannot be much larger.
BATCH = 40_000
KEPT_PROBLEMS = 1000


def import_links(
    session: Session,
    source: Source,
    preview: bool,
    on_problem: Callable[[Problem], object] | None,
    on_progress: OnTransfer | None,
    options: LinkOptions,
) -> ImportReport:
    report, step, fingerprints = ImportReport(), None, array("q")
    # Each batch is a write of its own. A repeat of the import gives them the same ids again.
    intent = session.intent(preview)
    name = f"{intent.author} {intent.id}"

    def send(batch: LinkBatch, intent: Intent) -> LinkReport:
        nonlocal step
        links = numbered(batch.sources, batch.targets, batch.anchors)
        result = session.core.importLinkBatch(session.name, links, name, intent)
        step = result.step or step
        return result

    def record_result(batch: LinkBatch, sent: Future[LinkReport]) -> None:
        result = sent.result()
        fingerprints.extend(result.fingerprints)
        report.added += result.added
        report.unchanged += len(batch.lines) - result.added - len(result.refused)
        refused = [Problem(batch.lines[i], "", reason) for i, reason in result.refused.items()]
        for problem in sorted(batch.problems + refused):
            report.refused += 1
            if len(report.problems) < KEPT_PROBLEMS:
                report.problems.append(problem)
            if on_problem:
                on_problem(problem)
        if on_progress:
            on_progress(file.position(), file.size)
        stop_if_cancelled()

    pending: deque[tuple[LinkBatch, Future[LinkReport]]] = deque()
    try:
        # While JacomyTree stores one batch, Core keys the next, and a third is read here.
        with open_input(source, options.get("encoding")) as file, ThreadPoolExecutor(2) as sender:
            for batch in read_links(file, options, BATCH, report.notes):
                # Batches must be stored in the file's order. A short one is keyed so fast that it
                # would overtake the one before it, so it waits until that one is stored.
                may_overlap = pending and len(batch.lines) * 2 > len(pending[-1][0].lines)
                while len(pending) > (1 if may_overlap else 0):
                    record_result(*pending.popleft())
                pending.append((batch, sender.submit(send, batch, intent)))
                intent = session.intent(preview)
            while pending:
                record_result(*pending.popleft())
    except (KeyboardInterrupt, VortexError) as error:
        if isinstance(error, KeyboardInterrupt) or getattr(error, "cancelled", False):
            _take_back(session, step)
            raise
        if preview or not (report.added or any(not sent.exception() for _, sent in pending)):
            raise
        message = (
            f"{error} The first links are stored, as one step of the history. "
            "Importing them again does no harm."
        )
        raise reworded(error, message) from error
    if preview:
        # Each batch was compared with the corpus alone, and not with the batches before it.
        repeated = report.added - _count_distinct(fingerprints)
        report.added, report.unchanged = report.added - repeated, report.unchanged + repeated
    elif step:
        note_write()
        summary = session.core.getStep(session.name, step).summary
        report.change = Change(summary=summary, step=step, changed=True)
    return report


def _take_back(session: Session, step: int | None) -> None:
    """Each batch is a transaction of its own, so a cancelled import is undone, not rolled back."""
    if step:
        log.warning("Cancelled. Undoing step %d, which holds the links stored so far.", step)
        try:
            with one_action(has_written=True):  # Or the wish to cancel would stop this too.
                session.core.revert(session.name, step, session.intent())
        except VortexError as error:
            message = (
                f"The import is cancelled, but its first links are still stored, as step {step} "
                f"of the history, which could not be undone. {error}"
            )
            raise reworded(error, message) from error


def _count_distinct(numbers: "array[int]") -> int:
    import numpy as np  # Only a preview needs it, and it is slow to load.

    ordered = np.frombuffer(numbers, np.int64)
    ordered.sort()
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))
