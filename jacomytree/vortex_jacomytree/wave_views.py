"""A corpus as another wave saw it, or with another choice of links than its setting `count_links`.

A `Corpus` is read and written in its current wave. A view has the same attributes, so the code of a
query does not know which of the two it has.
"""

from typing import Any

from vortex_idl.domain.counting import read_places
from vortex_idl.rpc import work
from vortex_jacomytree.corpus import Corpus


class WaveView(Corpus):
    """A corpus as one wave saw it, for reading. All else is the corpus's own, its lock included."""

    def __init__(self, corpus: Corpus, wave: int) -> None:
        self._corpus = corpus
        self._wave = wave

    def __getattr__(self, name: str) -> Any:
        return getattr(self._corpus, name)

    @property
    def wave(self) -> int:
        return self._wave


def counting(corpus: Corpus, links: str) -> Corpus:
    """This corpus, with the entity graph that a query's `links` give. "" keeps its own choice."""
    if not links:
        return corpus
    view = WaveView(corpus, corpus.wave)
    view.counted_places = read_places(links)
    return view


def in_wave(corpus: Corpus, name: str) -> Corpus:
    """This corpus, seen in the wave with that name. It may be called without the lock.

    "" names the wave that is current now. The view stays on it even if another becomes current,
    so a long read never mixes two waves.
    """
    if not name:
        return WaveView(corpus, corpus.waves.current)
    with corpus.lock, work.holding(), work.stage("Loading the wave"):
        wave = corpus.waves.names.find(name)
        corpus.waves.ask_for(wave)
    return WaveView(corpus, wave)
