"""Following the upgrade of an older corpus or backup, which JacomyTree carries out."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from vortex_client.connection.engine import Engine
from vortex_idl.generated.evidence import Upgrade
from vortex_idl.generated.work import Work
from vortex_idl.rpc.following import adding_to_progress
from vortex_idl.wire import VortexError

log = logging.getLogger(__name__)

OnUpgrade = Callable[[Upgrade], object]

SHORTEST_POLL, LONGEST_POLL = 0.02, 0.2


def _logger(name: str) -> OnUpgrade:
    """Logs each stage once. The first line is a warning, which Python shows with no set-up."""
    stages: set[str] = set()

    def report(upgrade: Upgrade) -> None:
        if not stages:
            log.warning("Upgrading the corpus %r to format %d.", name, upgrade.to_format)
        if upgrade.stage not in stages:
            stages.add(upgrade.stage)
            log.info("%s (%.0f%%)", upgrade.stage, upgrade.progress * 100)

    return report


def wait_for_upgrade(engine: Engine, name: str, on_progress: OnUpgrade | None = None) -> None:
    report, pause = on_progress or _logger(name), SHORTEST_POLL
    while upgrade := engine.core.upgradeCorpus(name).upgrade:
        report(upgrade)
        time.sleep(pause)
        pause = min(LONGEST_POLL, pause * 1.5)
    engine.upgraded.add(name)


def restore(
    engine: Engine, name: str, path: str, replace: bool, on_progress: OnUpgrade | None
) -> None:
    report = on_progress or _logger(name)

    def amend(state: Work) -> Work | None:
        upgrade = None
        with suppress(VortexError):  # The corpus that is being replaced may be unreadable.
            upgrade = None if state.ended else engine.core.upgradeCorpus(name).upgrade
        if not upgrade:
            return state
        report(upgrade)
        if on_progress:
            return None  # The caller shows this part itself.
        state.stage, state.done, state.total = upgrade.stage, round(upgrade.progress * 1000), 1000
        return state

    with adding_to_progress(amend):
        engine.core.restoreCorpus(name, path, replace)
