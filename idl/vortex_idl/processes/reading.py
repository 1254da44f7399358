"""Both ends of a reading process: a child that answers pickled requests through its pipes.

A document that crashes or wedges a library then costs that process, and not the one that asked. The
child ends when its input does, so it never outlives its parent.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from vortex_idl.bulk import collect_rarely

# A child may die through no fault of its document, as when the system kills it for want of memory.
# So the document goes to a new child, and is blamed only once this many have died of it.
MAX_DEATHS = 3
CRASHED = "it crashed its reader"

# What either end meets when the other is gone.
PIPE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)

Send = Callable[[object], None]


class ReadingProcess:
    """Runs a module that calls `serve`."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """The process that is running, or else a new one."""
        if not self._process or self._process.poll() is not None:
            self.stop()
            command = [sys.executable, "-P", "-m", self._module]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self._process

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:  # Leaving it closes the pipes and reaps the process.
                pass


def ask(process: subprocess.Popen[bytes], request: object) -> Any:
    """Send a request, and wait for its first answer."""
    assert process.stdin
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    return receive(process)


def receive(process: subprocess.Popen[bytes]) -> Any:
    assert process.stdout
    return pickle.load(process.stdout)


def serve(handle: Callable[[Any, Send], None]) -> None:
    """Be the child. `handle` is given each request, and a function that sends an answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this.
    collect_rarely()
    # Whatever a library prints must not get in among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    with suppress(*PIPE_ERRORS), answers:
        while True:
            handle(pickle.load(sys.stdin.buffer), send)
