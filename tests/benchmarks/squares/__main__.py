"""No hidden squares: each call, command and screen that takes many things, at several sizes.

    python -m tests.benchmarks.squares [SIZE...] [--only PART...] [--whole]

The default sizes are 1,000, 10,000 and 100,000. Times are the CPU seconds of all processes. A
corpus holds at most 10,000 waves. They number a hundredth of the size, or with --whole a tenth.
"""

import argparse
import sys
import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.benchmarks.measure import Report
from tests.benchmarks.squares import turns
from tests.benchmarks.squares.parts import PARTS, Bench
from tests.web.visitor import Visitor, serve
from vortex_client import Vortex

MOST_GROWTH = 15
# Below this, a time is mostly the cost of any call, and of the clock's ticks.
FLOOR = 0.1


def cpu():
    own = psutil.Process()
    running = sum(sum(one.cpu_times()[:2]) for one in own.children(recursive=True))
    return running + sum(own.cpu_times()[:4])


def await_next_second(corpus):
    """A step dates the entities that it touches, unless another has done so within that second.

    Small steps follow each other quickly, and would be spared work that large ones have to do.
    """
    for step in islice(corpus.history(everything=True), 1):
        time.sleep(max(0, step.time + 1 - time.time()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "turns"], default=[*PARTS, "turns"])
    parser.add_argument("--whole", action="store_true")
    asked, report = parser.parse_args(), Report()
    with TemporaryDirectory() as folder, Vortex(Path(folder) / "data") as vortex:
        port = serve(vortex)
        for part in [name for name in PARTS if name in asked.only]:
            seconds = {}
            # The first, small round loads the libraries. Each command does that anew.
            for size in [10] * (part != "commands") + asked.sizes:
                corpus = vortex.create_corpus(part)
                bench = Bench(corpus, Visitor(port, part), size, Path(folder), asked.whole)
                for name, work in PARTS[part](bench):
                    if size in asked.sizes:
                        await_next_second(corpus)
                    start = cpu()
                    work()
                    seconds.setdefault(name, []).append(cpu() - start)
                vortex.delete_corpus(part)
            report.heading(f"{part.capitalize()}: growth from each of {asked.sizes} to the next")
            for name, times in seconds.items():
                times = times[-len(asked.sizes) :]
                growth = max(after / max(before, FLOOR) for before, after in pairwise(times))
                beside = ", ".join(f"{one:.2f} s" for one in times)
                report.figure(name, growth, "×", most=MOST_GROWTH, beside=beside)
        if "turns" in asked.only:
            turns.measure(vortex.corpus("turns"), max(asked.sizes), report)
    sys.exit(bool(report.missed))


if __name__ == "__main__":
    main()
