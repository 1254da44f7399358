"""Operations on arrays of ids, and on pairs of ids packed into one integer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EMPTY: Array = np.empty(0, np.int64)

# Items handled at once: enough to make numpy worth it, few enough to stay in the CPU's cache.
CHUNK = 250_000


def id_array(values: Any) -> Array:
    return np.fromiter(values, np.int64)


def parse_ints(text: str | None) -> Array:
    """Read the result of SQLite's `group_concat`, which is far quicker than many rows."""
    return np.fromstring(text, np.int64, sep=",") if text else EMPTY


def as_ints(values: Array) -> bytes:
    """For a reply: 32-bit, little-endian, end to end."""
    return values.astype("<i4").tobytes()


def concatenated(parts: list[Array]) -> Array:
    return np.concatenate(parts) if parts else EMPTY


def pack(sources: Array, targets: Array) -> Array:
    """Each pair of ids as one int64, with the source in the high half and the target in the low.

    A set of pairs can then be sorted, searched and counted as plain integers.
    """
    codes = sources.astype(np.int64)
    codes <<= 32
    codes |= targets
    return codes


def unpack(codes: Array) -> tuple[Array, Array]:
    return codes >> 32, codes & 0xFFFFFFFF


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return np.flatnonzero(first)


class Runs(NamedTuple):
    """Edges with each source given once: `pages[i]` has the next `lengths[i]` of the targets."""

    pages: Array
    lengths: Array
    targets: Array

    @classmethod
    def of(cls, sources: Array, targets: Array) -> "Runs":
        starts = run_starts(sources)
        lengths = np.diff(starts, append=len(sources))
        return cls(sources[starts], lengths, targets.astype(np.intp, copy=False))


def distinct(values: Array) -> Array:
    # np.unique hashes, which is many times slower than sorting on large integer arrays.
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def tally(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and how often each occurs."""
    ordered = np.sort(values)
    starts = run_starts(ordered)
    return ordered[starts], np.diff(starts, append=len(ordered))


def sum_tallies(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Add up several tallies. Values whose counts cancel out are dropped."""
    values, counts = (
        concatenated([part[0] for part in parts]),
        concatenated([part[1] for part in parts]),
    )
    if not len(values):
        return EMPTY, EMPTY
    order = np.argsort(values, kind="stable")
    values = values[order]
    starts = run_starts(values)
    totals = np.add.reduceat(counts[order], starts)
    return values[starts][totals != 0], totals[totals != 0]


def mask_of(ids: Any, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[ids] = True
    return mask


def is_among(codes: Array, few: list[int]) -> Array:
    """`np.isin` for small codes and a few values, in a tenth of its time."""
    mask = np.zeros(len(codes), bool)
    for code in few:
        mask |= codes == code
    return mask


def positions_in_mask(mask: Array, ids: Array) -> Array:
    """The positions in `ids` of those for which the mask is true."""
    if np.count_nonzero(mask) == 1:
        return np.flatnonzero(ids == int(mask.argmax()))
    starts = range(0, len(ids), CHUNK)
    return concatenated([np.flatnonzero(mask.take(ids[at : at + CHUNK])) + at for at in starts])


def range_indexes(starts: Array, lengths: Array) -> Array:
    """The indexes of several ranges, end to end: [10, 20] and [2, 1] give [10, 11, 20]."""
    ends = np.cumsum(lengths)
    indexes = np.repeat(starts - (ends - lengths), lengths)
    indexes += np.arange(len(indexes))
    return indexes


def take_or_zero(values: Array, ids: Any) -> Array:
    """`values[ids]`, with a zero for each id that lies past the end of `values`."""
    ids = np.asarray(ids, np.int64)
    found = np.zeros(len(ids), values.dtype)
    found[ids < len(values)] = values[ids[ids < len(values)]]
    return found


def padded(values: Array, size: int) -> Array:
    """The values, lengthened with zeros to at least `size`."""
    if len(values) >= size:
        return values
    return np.concatenate([values, np.zeros(size - len(values), values.dtype)])
