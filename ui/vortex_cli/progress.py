"""A long task's progress on stderr: a live bar on a terminal, and elsewhere a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from vortex_cli.output import warn
from vortex_client import Upgrade, Work, watching
from vortex_idl.rpc.following import describe

SECONDS_BETWEEN_LINES = 10.0


# Takes what is being done, how much of it is done, and of how much. A total of 0 is unknown.
_Display = Callable[[str, int, int], None]


@contextmanager
def _display(doing: str) -> Iterator[_Display]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            had_done, had_total, task = 0, False, bar.add_task(escape(doing), total=None)

            def draw(doing: str, done: int, total: int) -> None:
                nonlocal had_done, had_total, task
                # rich can neither make a task's total unknown again, nor time one that goes back.
                if (had_total and not total) or done < had_done:
                    bar.remove_task(task)
                    task = bar.add_task(escape(doing), total=None)
                had_done, had_total = done, bool(total)
                bar.update(task, description=escape(doing), completed=done, total=total or None)

            yield draw
        return
    due = time.monotonic() + SECONDS_BETWEEN_LINES

    def show(doing: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            warn(f"{doing}: {done / total:.0%}" if total else f"{doing}...")

    yield show


@contextmanager
def task_progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    """For a task that is known to be long. A long call within it takes over the display."""
    with _display(doing) as show:

        def report(work: Work) -> None:
            if work.ended:
                show(doing, 0, 0)
            else:
                show(describe(work), work.done, work.total or 0)

        with watching(report):
            yield lambda done, total: show(doing, done, total)


@contextmanager
def progress_of_calls() -> Iterator[None]:
    """For any command. It shows nothing until one of its calls has taken two seconds."""
    show: _Display | None = None
    with ExitStack() as stack:

        def report(work: Work) -> None:
            nonlocal show
            if work.ended:
                show = None
                stack.close()
            else:
                show = show or stack.enter_context(_display(describe(work)))
                show(describe(work), work.done, work.total or 0)

        with watching(report):
            yield


@contextmanager
def upgrade_progress(what: str) -> Iterator[Callable[[Upgrade], None]]:
    """It shows and loads nothing until it is told of an upgrade, which most commands never meet."""
    show: _Display | None = None
    with ExitStack() as stack:

        def report(upgrade: Upgrade) -> None:
            nonlocal show
            if show is None:
                warn(f"Upgrading {what} from format {upgrade.from_format} to {upgrade.to_format}.")
                show = stack.enter_context(_display("Upgrading"))
            show(f"Upgrading ({upgrade.detail.lower()})", round(upgrade.progress * 1000), 1000)

        yield report
    if show is not None:
        warn("The upgrade is done.")
