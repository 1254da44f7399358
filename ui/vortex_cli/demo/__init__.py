"""The small fictional web that `vortex demo` crawls."""

from vortex_cli.demo.web import RULES, SEEDS, DemoSeed, DemoWeb

__all__ = ["RULES", "SEEDS", "DemoSeed", "DemoWeb"]
