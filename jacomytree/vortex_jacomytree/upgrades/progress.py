"""How far an upgrade has come. One thread does the work, and any other may ask."""

import time
from collections.abc import Callable

from vortex_idl.generated.evidence import Upgrade
from vortex_idl.rpc import work
from vortex_jacomytree.database import FORMAT_VERSION

# Told what part of a piece of work is done, from 0 to 1.
Report = Callable[[float], None]


class Progress:
    """The work is a series of stages, each of which takes the whole up to a given point."""

    def __init__(self, from_format: int) -> None:
        self.from_format = from_format
        self._end = 0.0
        # A stage's name, and a function that gives the progress and its detail. They change in one
        # assignment, so that a reader needs no lock.
        self._now: tuple[str, Callable[[], tuple[float, str]]] = "Starting", lambda: (0.0, "")

    def state(self) -> Upgrade:
        stage, look = self._now
        progress, detail = look()
        return Upgrade(
            from_format=self.from_format,
            to_format=FORMAT_VERSION,
            stage=stage,
            progress=progress,
            detail=detail or stage,
        )

    def counted_stage(self, stage: str, end: float) -> Report:
        """Begin a stage that counts its own work, and reports it to the function returned."""
        start, self._end = self._end, end

        def report(done: float) -> None:
            self._now = stage, lambda: (start + (end - start) * done, f"{stage}: {done:.1%}")
            work.stop_if_asked()  # The upgrade of a backup is part of the call that restores it.

        report(0)
        return report

    def timed_stage(self, stage: str, end: float, seconds: float) -> None:
        """Begin a stage that cannot count its work, and is expected to take about `seconds`.

        Its progress follows the clock, and is seven tenths when that time has passed. It then
        moves ever more slowly, so that on a slow machine it neither stops nor reaches the end.
        The detail is then what shows that the work goes on: it is the part that the work has named.
        """
        start, self._end, began = self._end, end, time.monotonic()
        call = work.current()

        def look() -> tuple[float, str]:
            spent, (part, done, total) = (time.monotonic() - began) / seconds, call.stage
            progress = start + (end - start) * (0.7 * spent if spent < 1 else 1 - 0.3 / spent)
            return progress, f"{part}: {done / total:.1%}" if total else part

        self._now = stage, look
