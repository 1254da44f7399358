"""The observations of many waves, each made once however often it is compared.

Those that do not fit in memory go to a temporary file. To read one back only maps its arrays, so a
comparison costs no more than the parts of them that it looks at.
"""

import mmap
import pickle
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from vortex_idl.generated.errors import Unavailable
from vortex_jacomytree.comparison.observation import Observation, observe
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.memory.arrays import Array, id_array
from vortex_jacomytree.memory.pages import ABSENT
from vortex_jacomytree.wave_views import counting, in_wave

# Observations stay in memory up to about this size in all.
KEPT_BYTES = 1 << 30
# numpy is slow on an array that does not start at a multiple of its items' size.
ALIGNMENT = 8


class _Spool:
    """A temporary file of observations. Nothing is left of it, even if the process is killed."""

    def __init__(self, corpus: Corpus) -> None:
        # It lies beside the corpus, since the system's temporary folder may itself be in memory.
        folder = corpus.path and corpus.path.parent
        self._file: IO[bytes] = TemporaryFile(dir=folder)  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError):  # After a failed write, it tries that once more.
            self._file.close()

    def write(self, observation: Observation) -> list[slice]:
        """Returns where its parts lie: the pickled object, and then each of its arrays."""
        arrays: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(observation.for_storing(), 5, buffer_callback=arrays.append)
        spans = []
        for part in (memoryview(pickled), *(array.raw() for array in arrays)):
            self._file.write(bytes(-self._file.tell() % ALIGNMENT))
            spans.append(slice(self._file.tell(), self._file.tell() + len(part)))
            self._file.write(part)
        self._file.flush()
        return spans

    def read(self, spans: list[slice]) -> Observation:
        whole = memoryview(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        pickled, *arrays = (whole[span] for span in spans)
        observation: Observation = pickle.loads(pickled, buffers=arrays)
        return observation


def _boundaries(corpus: Corpus) -> Array:
    """For each page, its owner and the page that an exception renames it to."""
    table = corpus.page_table
    found = np.zeros((2, len(table)), np.int32)
    found[0], found[1, id_array(table.renames)] = table.owner.values, list(table.renames.values())
    return found


class KeptObservations:
    """The waves by their places in a list. Close it after use.

    They are observed at different moments, so that other users need not wait for them all. Two can
    still be compared if both show only pages that were there at the start, with the owners and the
    renames that they had then. A crawl adds pages to the current wave alone, so that one is
    observed first. Only an edit, such as a merge or a new seed, makes all be observed again.
    """

    def __init__(self, corpus: Corpus, names: list[str], links: str) -> None:
        self._corpus, self._names, self._links = corpus, names, links
        self._boundaries: Array | None = None
        self._spool: _Spool | None = None
        # Every observation is in one of these three. The new ones have yet to be put away.
        self._new: dict[int, Observation] = {}
        self._in_memory: dict[int, Observation] = {}
        self._spooled: dict[int, list[slice]] = {}
        self._bytes = 0
        # A wave is asked for many times in a row, so the last ones that were read stay mapped.
        self._latest: dict[int, Observation] = {}

    def close(self) -> None:
        self._new, self._in_memory, self._spooled, self._latest = {}, {}, {}, {}
        if self._spool:
            self._spool.close()
        self._spool, self._bytes = None, 0

    def get(self, *places: int) -> list[Observation]:
        if not all(map(self._has, places)):
            with self._corpus.lock:
                while missing := [place for place in places if not self._has(place)]:
                    self._observe(missing[0])
            while self._new:
                self._put_away(*self._new.popitem())
        self._latest = {place: self._read(place) for place in places}
        return [self._latest[place] for place in places]

    def _has(self, place: int) -> bool:
        return place in self._in_memory or place in self._spooled or place in self._new

    def _observe(self, place: int) -> None:
        corpus = self._corpus
        wave = in_wave(corpus, self._names[place])
        if not self._is_comparable(wave):
            self.close()
            self._boundaries = _boundaries(corpus)
            current = corpus.db.value("SELECT name FROM waves WHERE id = ?", corpus.waves.current)
            if current in self._names and current != self._names[place]:
                self._observe(self._names.index(current))
        self._new[place] = observe(counting(wave, self._links))

    def _is_comparable(self, wave: Corpus) -> bool:
        if self._boundaries is None:
            return False
        size = self._boundaries.shape[1]
        if (wave.pages.owner.values[size:] != ABSENT).any():
            return False
        return np.array_equal(_boundaries(wave)[:, :size], self._boundaries)

    def _put_away(self, place: int, observation: Observation) -> None:
        if self._bytes + observation.bytes_held() <= KEPT_BYTES:
            self._in_memory[place] = observation
            self._bytes += observation.bytes_held()
            return
        try:
            self._spool = self._spool or _Spool(self._corpus)
            self._spooled[place] = self._spool.write(observation)
        except OSError as error:
            raise Unavailable(
                "These waves do not fit in memory, and cannot be kept in a temporary file beside "
                f"the corpus ({error.strerror}). Free some space, or export one wave at a time."
            ) from error

    def _read(self, place: int) -> Observation:
        if found := self._in_memory.get(place) or self._latest.get(place):
            return found
        assert self._spool
        return self._spool.read(self._spooled[place])
