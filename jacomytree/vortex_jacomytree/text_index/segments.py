"""A segment: some hundreds or thousands of texts, stored by word. It is written once.

Its words are in order, cut into blocks, and each block is a row of `index_blocks`. For each word a
block holds two lists:

- its *postings*: a record for each text that has the word, with the counts that a score needs;
- its *occurrences*: the word's position in the segment's token stream times 4, plus the field.

A search for a word reads only the postings, which numpy uses as they lie. Phrases need the
occurrences. Those are stored as differences, with the bytes of equal rank together, which zstd
brings down to under two bytes each.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vortex_idl.domain.documents import zstd
from vortex_jacomytree.database import Database
from vortex_jacomytree.memory.arrays import Array, run_starts
from vortex_jacomytree.text_index.token_stream import FIELD_BITS, FIELD_MASK, TokenStream

# `text` is the text's place in its segment. A count stops at the most that its type can hold, where
# more uses no longer change a score.
POSTING = np.dtype([("text", "<u2"), ("title", "u1"), ("body", "<u2"), ("main", "<u2")])
# A block's id is that of its segment, shifted by this, plus its place there.
BLOCK_BITS = 20
# A block is cut after about this many postings, where each word counts for a few more.
BLOCK_POSTINGS, POSTINGS_PER_WORD = 1500, 5
# A segment is made from about this many occurrences at a time, whose arrays fit the CPU's cache. A
# block ends with each such part.
AT_ONCE = 60_000

# One sum gives all three counts of a posting, each in its own 21 bits. Each field adds this.
_COUNT_BITS = {"title": 0, "body": 21, "main": 42}
_ONE_USE = np.array([1, 1 << 21, 1 << 21 | 1 << 42, 1 << 42], np.int64)


@dataclass(frozen=True, eq=False)
class Segment:
    """What memory holds of a segment: its row of `index_segments`."""

    id: int
    # The first word of each block.
    first_words: list[bytes]
    # As in a `TokenStream`.
    texts: Array
    starts: Array

    def blocks_between(self, low: bytes, high: bytes) -> range:
        """The ids of the blocks that may have words from `low` up to `high`."""
        first, base = max(bisect_right(self.first_words, low) - 1, 0), self.id << BLOCK_BITS
        return range(base + first, base + bisect_left(self.first_words, high, first))


def read_all(db: Database) -> list[Segment]:
    return [
        Segment(id, words.split(), np.frombuffer(texts, "<i4"), np.frombuffer(starts, "<i4"))
        for id, words, texts, starts in db.execute(
            "SELECT id, first_words, texts, starts FROM index_segments ORDER BY id"
        )
    ]


def _pack_occurrences(compressor: zstd.ZstdCompressor, differences: Array) -> bytes:
    by_rank = differences.view("u1").reshape(-1, 4).T.tobytes()
    return compressor.compress(by_rank, compressor.FLUSH_FRAME)


def unpack_occurrences(packed: bytes) -> Array:
    """The occurrences of all the words of a block, word after word."""
    by_rank = np.frombuffer(zstd.decompress(packed), "u1").reshape(4, -1)
    differences = np.empty((by_rank.shape[1], 4), "u1")
    for rank, row in enumerate(by_rank):
        differences[:, rank] = row
    # From one word to the next the difference is negative. It wraps round, and so does the sum.
    return differences.view("<u4").ravel().cumsum(dtype="<u4")


def _by_word(stream: TokenStream) -> Iterator[tuple[list[bytes], Array, Array, Array]]:
    """The words in order, some at a time: with the occurrences of each, end to end, the text of
    each occurrence, and where each word's start.
    """
    words, tokens = stream.words, stream.tokens
    order = sorted(range(len(words)), key=words.__getitem__)
    ranks = np.empty(len(words), "<u4")
    ranks[order] = np.arange(len(words))
    # Each token becomes a pair: its occurrence, and its word's rank. Read as one integer, which
    # numpy sorts many times faster than it can sort by a key, the rank is the high half.
    pairs = np.empty((len(tokens), 2), "<u4")
    for at in range(0, len(tokens), AT_ONCE):
        some = tokens[at : at + AT_ONCE]
        positions = np.arange(at, at + len(some), dtype="<u4")
        pairs[at : at + AT_ONCE, 0] = positions << FIELD_BITS | some & FIELD_MASK
        pairs[at : at + AT_ONCE, 1] = ranks.take(some >> FIELD_BITS)
    integers = pairs.view("<u8").ravel()
    integers.sort()
    bounds = np.searchsorted(integers, np.arange(len(words) + 1, dtype="<u8") << np.uint64(32))
    # The gaps, of rank 0, are left out, and so is a word that only removed or earlier texts had.
    used = np.flatnonzero(np.diff(bounds[1:])) + 1
    if not len(used):
        return
    text_at = np.arange(len(stream.texts), dtype="<u2").repeat(np.diff(stream.starts))
    for part in np.split(used, run_starts((bounds[used + 1] - bounds[1]) // AT_ONCE)[1:]):
        starts = bounds[part]
        occurrences = pairs[starts[0] : bounds[part[-1] + 1], 0].copy()
        own = [words[order[rank]] for rank in part.tolist()]
        yield own, occurrences, text_at.take(occurrences >> FIELD_BITS), starts - starts[0]


def _postings(occurrences: Array, texts: Array, word_starts: Array) -> tuple[Array, Array]:
    """The postings of some words, and where each word's start."""
    is_first = np.ones(len(texts), bool)
    np.not_equal(texts[1:], texts[:-1], out=is_first[1:])
    is_first[word_starts] = True
    firsts = np.flatnonzero(is_first)
    # The running total may wrap round, which does not change its differences.
    totals = np.zeros(len(texts) + 1, np.int64)
    _ONE_USE.take(occurrences & FIELD_MASK).cumsum(out=totals[1:])
    sums = np.diff(totals.take(firsts), append=totals[-1])
    postings = np.empty(len(firsts), POSTING)
    postings["text"] = texts.take(firsts)
    for name, shift in _COUNT_BITS.items():
        postings[name] = np.minimum(sums >> shift & (1 << 21) - 1, np.iinfo(POSTING[name]).max)
    return postings, np.searchsorted(firsts, word_starts)


def blocks(stream: TokenStream) -> Iterator[tuple[bytes, bytes, bytes, Array]]:
    """Each block's words, offsets and postings, as they are stored, and its occurrences."""
    for words, occurrences, texts, word_starts in _by_word(stream):
        postings, posting_starts = _postings(occurrences, texts, word_starts)
        offsets = np.column_stack([posting_starts, word_starts])
        offsets = np.vstack([offsets, [len(postings), len(occurrences)]]).astype("<u4")
        sizes = offsets[1:, 0] + POSTINGS_PER_WORD * np.arange(len(words))
        cuts = [*run_starts(sizes // BLOCK_POSTINGS).tolist(), len(words)]
        posting_cuts, occurrence_cuts = offsets[cuts].T.tolist()
        for place, (first, end) in enumerate(pairwise(cuts)):
            yield (
                b" ".join(words[first:end]),
                (offsets[first : end + 1] - offsets[first]).tobytes(),
                postings[posting_cuts[place] : posting_cuts[place + 1]].view("u1").tobytes(),
                occurrences[occurrence_cuts[place] : occurrence_cuts[place + 1]],
            )


def write(db: Database, stream: TokenStream) -> Segment:
    id = db.value("SELECT coalesce(max(id), 0) + 1 FROM index_segments")
    first_words: list[bytes] = []
    compressor = zstd.ZstdCompressor(1)
    for words, offsets, postings, occurrences in blocks(stream):
        differences = occurrences.copy()
        differences[1:] -= occurrences[:-1]
        db.run(
            "INSERT INTO index_blocks VALUES (?, ?, ?, ?, ?)",
            *(id << BLOCK_BITS | len(first_words), words, offsets, postings),
            _pack_occurrences(compressor, differences),
        )
        first_words.append(words.partition(b" ")[0])
    db.run(
        "INSERT INTO index_segments VALUES (?, ?, ?, ?)",
        *(id, stream.texts.tobytes(), stream.starts.tobytes(), b" ".join(first_words)),
    )
    return Segment(id, first_words, stream.texts, stream.starts)


OF_SEGMENT = f"id >= ?1 << {BLOCK_BITS} AND id < ?1 + 1 << {BLOCK_BITS}"


def read(db: Database, segment: Segment) -> TokenStream:
    """The stream that a segment was made from, with its words numbered in their order."""
    words, tokens = [b""], np.zeros(segment.starts[-1], "<u4")
    query = f"SELECT words, offsets, occurrences FROM index_blocks WHERE {OF_SEGMENT} ORDER BY id"
    for listed, offsets, packed in db.execute(query, (segment.id,)):
        ends, occurrences = np.frombuffer(offsets, "<u4")[1::2], unpack_occurrences(packed)
        numbers = np.arange(len(words), len(words) + len(ends) - 1, dtype="<u4") << FIELD_BITS
        found = numbers.repeat(ends[1:] - ends[:-1]) | occurrences & FIELD_MASK
        tokens.put(occurrences >> FIELD_BITS, found)
        words += listed.split()
    return TokenStream(words, tokens, segment.texts, segment.starts)


def without(db: Database, segment: Segment, removed: Array) -> Segment:
    """Mark some of a segment's texts as removed. Their words stay until it is merged."""
    texts = np.where(removed, 0, segment.texts).astype("<i4")
    db.run("UPDATE index_segments SET texts = ? WHERE id = ?", texts.tobytes(), segment.id)
    return replace(segment, texts=texts)


def delete(db: Database, segment: Segment) -> None:
    db.run(f"DELETE FROM index_blocks WHERE {OF_SEGMENT}", segment.id)
    db.run("DELETE FROM index_segments WHERE id = ?", segment.id)
