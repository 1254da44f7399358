"""Runs the benchmarks. docs/performance.md has the figures and their method.

    python -m tests.benchmarks [storage] [curation] [manuals] [hosts] [idle] [upgrade]
        [captures] [waves] [text] [places] [counting] [OPTIONS]
    python -m tests.benchmarks files|search|workbench|cluster|walls|versions [ITS OWN ARGUMENTS]
    python -m tests.benchmarks growth|review|review_speed|terms|rendering [ITS OWN ARGUMENTS]
    python -m tests.benchmarks warc|networks|squares|link_export|graph_export [ITS OWN ARGUMENTS]
    python -m tests.benchmarks soak [--kills 200] [--seed N]

With no name, it runs all those of the first form. The exit code is 1 when a target is missed.
"""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measure import Report

SUITE = (
    "storage",
    "curation",
    "manuals",
    "hosts",
    "idle",
    "upgrade",
    "captures",
    "waves",
    "text",
    "places",
    "counting",
)
STANDALONE = ("growth", "terms", "files", "search", "workbench", "cluster", "walls", "versions")
STANDALONE += ("review", "review_speed", "rendering", "warc", "networks", "squares", "link_export")
STANDALONE += ("soak", "graph_export")


def main():
    if sys.argv[1:] and sys.argv[1] in STANDALONE:
        module = f"{__package__}.{sys.argv[1]}"
        sys.exit(subprocess.run([sys.executable, "-m", module, *sys.argv[2:]]).returncode)
    parser = argparse.ArgumentParser(
        "make bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--runs", type=int, default=3, help="of each side of a comparison")
    parser.add_argument("--peers-once", action="store_true", help="in storage, repeat only Vortex")
    parser.add_argument("--manuals", type=Path, metavar="FOLDER", help="the manuals' web")
    parser.add_argument("--max-pages", type=int, default=10_000, help="of each manual, in text")
    parser.add_argument("--links", type=int, default=10_000_000, help="for `counting`")
    options = parser.parse_args()
    if unknown := set(options.names).difference(SUITE):
        parser.error(f"{unknown.pop()} is not one of {', '.join(SUITE)}")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    report = Report()
    for name in options.names or SUITE:
        with TemporaryDirectory(prefix="vortex-bench-") as folder:
            import_module(f"{__package__}.{name}").run(report, Path(folder).resolve(), options)
    if report.missed:
        sys.exit("\nMissed: " + "; ".join(report.missed))


if __name__ == "__main__":
    main()
