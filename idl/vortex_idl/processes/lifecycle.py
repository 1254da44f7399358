"""The life of one serving process: its arguments, lock, log and end."""

import argparse
import logging
import logging.handlers
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from vortex_idl.bulk import collect_rarely
from vortex_idl.generated.errors import Unavailable
from vortex_idl.processes.folder import DataFolder
from vortex_idl.processes.lifelines import LifelineListener
from vortex_idl.wire import VortexError

# The exit code of a process that found its place taken.
ALREADY_RUNNING = 3
# Seconds between two looks at the holds: with no lifeline, and as a safeguard with one.
QUICK_LOOK, SLOW_LOOK = 0.05, 10.0
LOG_BYTES, OLD_LOGS = 5_000_000, 3

_CREDENTIALS = re.compile(r"://[^/\s]*@")


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the data folder")
    parser.add_argument("--while-held", metavar="GROUP", help="stop when no program needs it")
    return parser


class Process:
    """A running service. `stopping` is set when it should end."""

    def __init__(self, folder: DataFolder, name: str) -> None:
        self.folder = folder
        self.name = name
        self.stopping = threading.Event()
        self._lifelines = LifelineListener()

    def ready(self, port: int = 0) -> None:
        """Tell the programs that wait for this service where to call it."""
        with self.folder.gate():
            # Once it has decided to stop, nobody may come to rely on it.
            if not self.stopping.is_set():
                self.folder.lifeline_file(self.name).write_text(str(self._lifelines.port))
                self.folder.announce(self.name, port)
        logging.getLogger(__name__).info("ready")

    def wait(self) -> None:
        # On Windows, Ctrl-C does not interrupt a wait that has no end.
        while not self.stopping.wait(1):
            pass

    def stop_when_released(self, group: str) -> None:
        """Run in a thread: set `stopping` once no program holds the group."""
        try:
            while not self.stopping.is_set():
                seconds = SLOW_LOOK if self._lifelines.any_intact() else QUICK_LOOK
                self._lifelines.wait_for_break(seconds)
                with self.folder.gate():
                    if not self.folder.is_held(group):
                        self.folder.port_file(self.name).unlink(missing_ok=True)
                        self.stopping.set()
        finally:
            self.stopping.set()


@contextmanager
def serving(name: str, options: argparse.Namespace, bulk: bool = False) -> Iterator[Process]:
    """Be the one `name` process of a data folder. A VortexError ends it with one line.

    With `bulk`, its calls carry whole batches.
    """
    folder = DataFolder(options.data)
    process = Process(folder, name)
    collect_rarely(bulk)
    try:
        folder.create()
        try:
            lock = folder.lock(name)
            with folder.gate():
                lock.acquire(blocking=False)
                folder.port_file(name).unlink(missing_ok=True)
                folder.alone_file(name).unlink(missing_ok=True)
                if not options.while_held:
                    folder.alone_file(name).touch()
        except Timeout:
            print(f"{name} is already running on {folder.path}.", file=sys.stderr)
            sys.exit(ALREADY_RUNNING)
        except OSError as error:
            raise Unavailable(f"Cannot write to {folder.run}: {error.strerror}.") from error
        path = folder.logs / f"{name}.log"
        log_to(logging.handlers.RotatingFileHandler(path, "a", LOG_BYTES, OLD_LOGS, "utf-8"), name)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: process.stopping.set())
        if group := options.while_held:
            threading.Thread(target=process.stop_when_released, args=(group,), daemon=True).start()
        try:
            yield process
        finally:
            # Windows cannot delete a file that is being read, and readers hold the gate.
            with suppress(OSError), folder.gate():
                folder.port_file(name).unlink(missing_ok=True)
                folder.lifeline_file(name).unlink(missing_ok=True)
            lock.release()
    except VortexError as error:
        sys.exit(str(error))


class _PasswordHidingFormatter(logging.Formatter):
    """A proxy's address or a page's may hold a password, and an error may quote either."""

    def format(self, record: logging.LogRecord) -> str:
        return _CREDENTIALS.sub("://***@", super().format(record))


def log_to(handler: logging.Handler, name: str) -> None:
    source = name.replace("%", "%%")
    handler.setFormatter(
        _PasswordHidingFormatter(f"%(asctime)s %(levelname)s {source}[%(process)d] %(message)s")
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("filelock").setLevel(logging.WARNING)
