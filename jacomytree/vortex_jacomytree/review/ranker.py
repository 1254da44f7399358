"""Keeps a corpus's learned order up to date, and never makes a write wait for it.

The work is done on a snapshot, without the corpus's lock. A command waits for a fresh order, and
works it out in its own thread. The site takes the last one that was finished, and a thread makes
the next.

The lock is not all that a write needs: it also needs Python's global lock, at every row. So the
work is cut into pieces of a few milliseconds, and between two it waits for any write to end.

Nothing is stored. The order is a function of the corpus alone, and what is remembered here only
spares reading the texts again. An erasure closes the corpus, and all of this goes with it.
"""

import logging
import threading
import time
from contextlib import closing, suppress

import numpy as np

from vortex_idl.domain.counting import without_shares
from vortex_idl.generated.model import ROOT
from vortex_jacomytree import turns
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import decisions
from vortex_jacomytree.memory.arrays import EMPTY, Array, id_array, mask_of, padded
from vortex_jacomytree.review import orders
from vortex_jacomytree.review.evidence import Evidence
from vortex_jacomytree.review.orders import Order
from vortex_jacomytree.review.vectors import Vectors
from vortex_jacomytree.search.topics import topics
from vortex_jacomytree.wave_views import counting

log = logging.getLogger(__name__)

# Seconds that the site waits for a corpus's first order. After that it gets the most cited first.
FIRST_WAIT = 0.5
# During a crawl the order is always stale. It then rests this many times as long as it worked.
REST = 4
# While other scores are being refreshed, the thread waits this many seconds between two pieces.
TURN_WAIT = 0.1
# How many orders are kept for the lists that are being read slice by slice.
PINNED = 4

# The changes to an entity's text that no version in memory tells of.
_TRIGGERS = {
    "peek_added": ("INSERT ON main.peeks", "new.entity"),
    "peek_changed": ("UPDATE ON main.peeks", "new.entity"),
    "peek_removed": ("DELETE ON main.peeks", "old.entity"),
    "renamed": ("UPDATE OF name, home_page ON main.entities", "new.id"),
}


class _Stopped(Exception):
    """The corpus is being closed."""


def ranker_of(corpus: Corpus) -> "Ranker":
    """That of the wave that `corpus` is seen in."""
    with corpus.lock:
        rankers = corpus.rankers
        if not rankers:
            _watch_texts(corpus)
        if corpus.wave not in rankers:
            for wave, other in list(rankers.items()):
                if (
                    wave not in corpus.waves.loaded
                    and isinstance(other, Ranker)
                    and other.is_idle()
                ):
                    del rankers[wave]
            rankers[corpus.wave] = Ranker(corpus)
        ranker = rankers[corpus.wave]
        assert isinstance(ranker, Ranker)
        return ranker


def _without_shares(corpus: Corpus) -> Corpus:
    """Share buttons are on every page, and would put their platforms at the head of the order."""
    return counting(corpus, without_shares(corpus.settings.count_links))


def _watch_texts(corpus: Corpus) -> None:
    rankers = corpus.rankers

    def text_changed(entity: int) -> None:
        for ranker in rankers.values():
            assert isinstance(ranker, Ranker)
            ranker.stale.add(entity)

    corpus.db.create_function("text_changed", 1, text_changed)
    for name, (event, entity) in _TRIGGERS.items():
        corpus.db.run(
            f"""CREATE TEMP TRIGGER IF NOT EXISTS {name} AFTER {event}
            BEGIN SELECT text_changed({entity}); END"""
        )


class Ranker:
    """Call its methods without the corpus's lock."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        # The entities whose text must be read again. The corpus's lock guards it.
        self.stale: set[int] = set()
        self._last: Order | None = None
        # It stands in until the first is finished, which on a large corpus takes minutes.
        self._by_citations: Order | None = None
        self._pinned: dict[int, Order] = {}
        self._working = threading.Lock()
        self._thread: threading.Thread | None = None
        self._stopping = False
        self._rest_until = 0.0
        self._last_step = -1
        self._forget_texts()

    def _forget_texts(self) -> None:
        self._evidence, self._vectors = Evidence(self._pause), Vectors(self._pause)
        self._crawl_version: object = None
        self._present: Array = np.zeros(0, bool)

    def is_fresh(self, order: Order) -> bool:
        return order.commits == self._corpus.commits

    def is_idle(self) -> bool:
        return not (self._thread and self._thread.is_alive()) and not self._working.locked()

    def fresh(self) -> Order:
        """An order that knows of all that was written before this call."""
        wanted = self._corpus.commits
        with self._working:
            if not self._last or self._last.commits < wanted:
                start = time.monotonic()
                self._last, self._by_citations = self._rank(), None
                self._rest_until = time.monotonic() + min(REST * (time.monotonic() - start), 30)
            return self._last

    def latest(self) -> Order:
        """The last order that was finished. If it is stale, the next one is begun."""
        corpus = self._corpus
        with corpus.lock:
            is_stale = not self._last or not self.is_fresh(self._last)
            # A user's step is never kept waiting.
            is_due = self._newest_step() != self._last_step or time.monotonic() >= self._rest_until
            starts = is_stale and is_due and self.is_idle() and not self._stopping
            if starts:
                self._thread = threading.Thread(target=self._work_quietly, daemon=True)
                self._thread.start()
        if not self._last and starts and self._thread:
            self._thread.join(FIRST_WAIT)
        if order := self._by_citations or self._last:
            return self._last or order
        with corpus.lock:
            network, db = _without_shares(corpus).network(), corpus.open_reader()
        with closing(db):
            made = decisions.read(db, network.status)
        self._by_citations = order = orders.by_citations(-1, network, made, None, orders.NOT_READY)
        return order

    def pin(self, order: Order) -> None:
        """Keep an order for the later slices of a list, whatever is decided meanwhile."""
        with self._corpus.lock:
            self._pinned.pop(order.commits, None)
            self._pinned[order.commits] = order
            if len(self._pinned) > PINNED:
                del self._pinned[next(iter(self._pinned))]

    def pinned(self, commits: int) -> Order | None:
        return self._pinned.get(commits)

    def stop(self) -> None:
        self._stopping = True
        if self._thread:
            self._thread.join()

    def _newest_step(self) -> int:
        return int(self._corpus.db.value("SELECT coalesce(max(id), 0) FROM steps"))

    def _pause(self) -> None:
        if self._stopping:
            raise _Stopped
        turn = self._corpus.background_turn
        if threading.current_thread() is self._thread and turn.acquire(timeout=TURN_WAIT):
            turn.release()
        turns.pause()
        with self._corpus.lock:
            pass

    def _work_quietly(self) -> None:
        try:
            with suppress(_Stopped), self._corpus.turns.in_background():
                self.fresh()
        except Exception:  # Such as a wave that has just been deleted. The next call will meet it.
            log.exception("the review's order could not be refreshed")

    def _rank(self) -> Order:
        corpus = self._corpus
        # Taken first, so that whatever is written from now on makes this order stale.
        commits = corpus.commits
        topic = topics(corpus, exact=True)
        with corpus.lock:
            counted = _without_shares(corpus)
            network, self._last_step = counted.network(), self._newest_step()
            version = counted.graph_version(), len(corpus.pool), corpus.catalogue.version
            size = len(network.status)
            stale = id_array(entity for entity in self.stale if entity < size)
            self.stale.clear()
            # With a new home page, another of an entity's captures may stand for it.
            follows = version != self._crawl_version or network.crawled_pages[stale].any()
            graph = counted.page_graph_later() if follows else None
            db = corpus.open_reader()
        topic = None if topic is None else padded(topic, size)[:size]
        with closing(db):
            made = decisions.read(db, network.status)
            try:
                touched = EMPTY
                if graph:
                    touched = self._evidence.follow(db, graph(), size, stale)
                present = network.present & (np.arange(size) != ROOT)
                changed = (present != padded(self._present, size)) | mask_of(touched, size)
                changed[stale] = True
                changed[ROOT] = False
                texts = self._evidence.texts
                self._vectors.update(size, np.flatnonzero(changed), lambda ids: texts.read(db, ids))
                self._crawl_version, self._present = version, present
                db.close()  # While it is open, SQLite cannot shorten its log.
                return orders.learned(commits, network, made, topic, self._vectors, texts)
            except _Stopped:
                raise
            except Exception:
                log.exception("the review's model could not be trained")
                self._forget_texts()
                return orders.by_citations(commits, network, made, topic, orders.FAILED)
