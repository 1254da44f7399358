"""Gives each distinct chunk of text a number, without making a Python object of each one met.

To split a text and look up each chunk in a dictionary would take most of the time of indexing. So
the dictionary has a cache in front of it, which numpy can ask about a whole text at once. A chunk
of up to 16 bytes is its own key there, as two integers, so one is never mistaken for another.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, count, islice

import numpy as np

from vortex_jacomytree.memory.arrays import Array, range_indexes

SLOT_BITS = 17
LONGEST = 16

# For each length, the masks that keep so many bytes of the two integers. The last is for all longer
# chunks, and blanks both. An empty slot has another key, so these are never found.
_MASKS = np.array(
    [[(1 << 8 * min(max(length - skipped, 0), 8)) - 1 for length in range(LONGEST + 1)] + [0]
     for skipped in (0, 8)],
    np.uint64,
)  # fmt: skip
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
# numpy picks out items of 32 bytes faster than items of 24.
_SLOT = np.dtype([("low", "u8"), ("high", "u8"), ("number", "i8"), ("unused", "u8")])


def numbering(first: bytes) -> dict[bytes, int]:
    """A dictionary that gives each new key the next number."""
    return defaultdict(count(1).__next__, {first: 0})


def keys_after(numbers: dict[bytes, int], known: int) -> list[bytes]:
    return list(islice(reversed(numbers), len(numbers) - known))[::-1]


class ChunkNumbers:
    def __init__(self, first: bytes) -> None:
        self.numbers = numbering(first)
        # What a slot held before is kept too. Two chunks that share a slot would otherwise push
        # each other out for ever.
        self._slots, self._former = np.zeros((2, 1 << SLOT_BITS), _SLOT)
        # A blank key always falls in slot 0.
        self._slots["high"][0] = self._former["high"][0] = 1

    def of(self, text: bytes) -> tuple[Array, Array]:
        """Where each chunk starts in a text, and its number. Spaces divide, and there is no NUL."""
        padded = b" " + text + b" " * (LONGEST + 1)
        is_space = np.frombuffer(padded, "u1") == ord(" ")
        starts, ends = np.flatnonzero(is_space[1:] != is_space[:-1]).reshape(-1, 2).T.copy()
        lengths = np.minimum(ends - starts, LONGEST + 1)
        # The 16 bytes from each position of the text on, which are read as two integers.
        windows: Array = np.ndarray(len(text), f"V{LONGEST}", padded, offset=1, strides=(1,))
        integers = windows[starts].view("<u8")
        low = integers[::2] & _MASKS[0].take(lengths)
        high = integers[1::2] & _MASKS[1].take(lengths)
        mixed: Array = low * _MIXERS[0] + high * _MIXERS[1]
        places = (mixed >> np.uint64(64 - SLOT_BITS)).view("i8")
        slots = self._slots.take(places)
        numbers = slots["number"].copy()
        missed = np.flatnonzero((slots["low"] != low) | (slots["high"] != high))
        former = self._former.take(places[missed])
        numbers[missed] = former["number"]
        missed = missed[(former["low"] != low[missed]) | (former["high"] != high[missed])]
        bounds = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        numbers[missed] = [self.numbers[text[start:end]] for start, end in bounds]
        short = missed[lengths[missed] <= LONGEST]
        new = np.empty(len(short), _SLOT)
        new["low"], new["high"], new["number"] = low[short], high[short], numbers[short]
        self._former[places[short]] = slots[short]
        self._slots[places[short]] = new
        return starts, numbers


class ChunkWords:
    """The numbers of each chunk's words, so that a chunk is taken apart only once.

    Chunk 0 has the one word 0.
    """

    def __init__(self) -> None:
        # Those of chunk n are `_words[_starts[n] : _starts[n + 1]]`.
        self._starts, self._words = array("q", [0, 1]), array("I", [0])

    def extend(self, lengths: Iterable[int], words: Iterable[int]) -> None:
        """Add the next chunks: how many words each has, and all those words, end to end."""
        self._starts.extend(accumulate(lengths, initial=self._starts.pop()))
        self._words.extend(words)

    def of(self, chunks: Array) -> tuple[Array, Array]:
        """The words of some chunks, end to end, and how many each has."""
        starts = np.frombuffer(self._starts, np.int64)
        firsts = starts.take(chunks)
        lengths = starts.take(chunks + 1) - firsts
        return np.frombuffer(self._words, np.uint32).take(range_indexes(firsts, lengths)), lengths
