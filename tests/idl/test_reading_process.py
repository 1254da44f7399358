"""The child in which Core or a worker has documents read."""

import subprocess
import sys

import pytest

from vortex_idl.processes.reading import PIPE_ERRORS, ReadingProcess, ask, receive

CHILD = """
import os
from vortex_idl.processes.reading import serve

def handle(request, send):
    if request == "crash":
        os._exit(1)
    os.write(1, b"what a library prints")
    send(request)
    send(request * 2)

serve(handle)
"""


@pytest.fixture
def child(tmp_path, monkeypatch):
    (tmp_path / "noisy_reader.py").write_text(CHILD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    yield (child := ReadingProcess("noisy_reader"))
    child.stop()


def test_what_it_prints_stays_out_of_its_answers_and_it_ends_with_its_input(child):
    process = child.start()
    assert (ask(process, "a"), receive(process)) == ("a", "aa")
    assert child.start() is process
    process.stdin.close()
    assert process.wait(60) == 0


@pytest.mark.parametrize("module", ["vortex_crawler.record_reader", "vortex_crawler.reading.child"])
def test_a_reader_closes_all_that_it_opened(module):
    """What is left to the garbage collector may put a traceback in the log, as the process ends."""
    ended = subprocess.run(
        [sys.executable, "-X", "dev", "-m", module], input=b"", capture_output=True, check=True
    )
    assert ended.stderr == b""


def test_one_that_has_died_is_replaced(child):
    with pytest.raises(PIPE_ERRORS):
        ask(process := child.start(), "crash")
    process.wait(60)
    assert ask(child.start(), "a") == "a"
