"""Runs the installed `vortex` command, and waits on conditions."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

VORTEX = Path(sys.executable).with_name("vortex")


class Command:
    def __init__(self, cwd, **environment):
        self.cwd = cwd
        self.environment = environment

    def __call__(self, *arguments, code=0, input="", env=None):
        """Run it to its end, which must be exit `code`; with None, any."""
        with self.start(*arguments, env=env, stdin=subprocess.PIPE) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=150)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert code in (None, process.returncode), f"exit {process.returncode}: {stderr}"
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, **more):
        """Run it with --json, and return the value on each line."""
        lines = self(*arguments, "--json", **more).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def start(self, *arguments, env=None, **streams):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [VORTEX, *map(str, arguments)],
            cwd=self.cwd,
            env=os.environ | self.environment | (env or {}),
            encoding="utf-8",
            **pipes | streams,
        )


def until(condition, seconds=60):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
