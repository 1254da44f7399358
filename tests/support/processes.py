"""The processes that serve one temporary data folder."""

import psutil


def serving(data):
    """By module: `{"vortex_core": [Process], ...}`."""
    found = {}
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        if "--while-held" in words and str(data) in words:
            found.setdefault(words[words.index("-m") + 1], []).append(process)
    return found
