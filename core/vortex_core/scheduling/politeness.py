"""Whose turn it is. A host is ready, busy with one batch, or snoozed until its pause is over."""

import heapq
from collections import Counter, OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field

from vortex_core.url import domain_of

# Batches out at once on the subdomains of one domain, which are often one machine.
DOMAIN_CAP = 4


@dataclass
class _Host:
    domain: str
    # The corpora that have pages for it, in the order of their turns.
    corpora: dict[str, None] = field(default_factory=dict)
    resting: bool = False


class Hosts:
    """It has no clock and no lock: the caller brings both."""

    def __init__(self) -> None:
        self._hosts: dict[str, _Host] = {}
        # By corpus, so that a large crawl cannot starve a small one.
        # A plain dict finds its first key ever more slowly as the keys before it are taken.
        self._ready: dict[str, OrderedDict[str, None]] = {}
        self._snoozed: list[tuple[float, str]] = []
        self._busy: Counter[str] = Counter()
        self._held_back: dict[str, OrderedDict[str, None]] = {}

    def want(self, corpus: str, names: Iterable[str]) -> None:
        """Ask for one turn on each of these hosts."""
        for name in names:
            if name not in self._hosts:
                self._hosts[name] = _Host(domain_of(name))
            self._hosts[name].corpora[corpus] = None
            self._offer(name)

    def take(self, now: float, count: int) -> list[tuple[str, str]]:
        """Turns, as corpus and host. Each host is busy until it is released."""
        while self._snoozed and self._snoozed[0][0] <= now:
            name = heapq.heappop(self._snoozed)[1]
            self._hosts[name].resting = False
            self._offer(name)
        turns: list[tuple[str, str]] = []
        while self._ready and len(turns) < count:
            corpus = next(iter(self._ready))
            names = self._ready.pop(corpus)
            name, _ = names.popitem(last=False)
            if names:
                self._ready[corpus] = names
            host = self._hosts[name]
            if self._busy[host.domain] >= DOMAIN_CAP:
                self._held_back.setdefault(host.domain, OrderedDict())[name] = None
                continue
            del host.corpora[corpus]
            host.resting = True
            self._busy[host.domain] += 1
            turns.append((corpus, name))
        return turns

    def release(self, name: str, ready_at: float) -> None:
        domain = self._hosts[name].domain
        heapq.heappush(self._snoozed, (ready_at, name))
        self._busy[domain] -= 1
        if not self._busy[domain]:
            del self._busy[domain]
        if waiting := self._held_back.get(domain):
            first, _ = waiting.popitem(last=False)
            if not waiting:
                del self._held_back[domain]
            self._offer(first)

    def next_wake(self) -> float:
        return self._snoozed[0][0] if self._snoozed else float("inf")

    def _offer(self, name: str) -> None:
        host = self._hosts[name]
        if host.resting or name in self._held_back.get(host.domain, ()):
            return
        if host.corpora:
            self._ready.setdefault(next(iter(host.corpora)), OrderedDict())[name] = None
        else:
            del self._hosts[name]
