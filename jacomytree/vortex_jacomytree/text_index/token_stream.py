"""Texts as one array of numbers: a token for each word, in reading order.

A token is a word's number times 4, plus the field in which it stands. Word 0 is a gap. It follows
each title and each text, so that no phrase runs from one into the next.

A page's main text is nearly always part of its visible text. To index it a second time would double
the work and the disk, so the words of the visible text are marked instead. Only the paragraphs that
are not found there are added after it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from vortex_jacomytree.memory.arrays import Array, range_indexes
from vortex_jacomytree.memory.columns import with_capacity
from vortex_jacomytree.text_index import folding
from vortex_jacomytree.text_index.chunk_numbers import (
    ChunkNumbers,
    ChunkWords,
    keys_after,
    numbering,
)

# The fields. The visible text is OUTSIDE_MAIN and INSIDE_MAIN. The main text is the last two.
TITLE, OUTSIDE_MAIN, INSIDE_MAIN, ONLY_MAIN = range(4)
FIELD_BITS, FIELD_MASK = 2, 3

# No text has this chunk, which is not UTF-8.
_GAP = b"\xff"
# A paragraph shorter than this could be anywhere, so it is looked for only just ahead.
SHORT_PARAGRAPH, JUST_AHEAD = 30, 300
# Each search that fails reads the rest of the text, so there are no more after this many.
MAX_MISSES = 50


class Entry(NamedTuple):
    """What is indexed of one text."""

    id: int
    title: str
    body: str
    main: str


class TokenStream(NamedTuple):
    # The word that each number stands for, in UTF-8.
    words: list[bytes]
    tokens: Array
    # The id of each text, or 0 if it has been removed.
    texts: Array
    # Where each text starts among the tokens, and then where the last one ends.
    starts: Array


def _find_paragraph(body: str, paragraph: str, start: int) -> int:
    """Where a paragraph next stands in a text, between spaces. Else -1."""
    end = len(body) if len(paragraph) >= SHORT_PARAGRAPH else start + JUST_AHEAD
    if (found := body.find(paragraph, start, end)) < 0:
        return -1
    after = found + len(paragraph)
    neighbours = body[max(found - 1, 0) : found] + body[after : after + 1]
    return -1 if neighbours.strip() else found


def _pieces(entry: Entry) -> Iterator[tuple[int, str | None]]:
    """A text in pieces, each with its field. None is a gap."""
    yield TITLE, entry.title
    yield TITLE, None
    body, misses = entry.body, 0
    # body[start:end] is the run of main paragraphs that is being gathered.
    start = end = 0
    others: list[list[str]] = [[]]
    for line in entry.main.split("\n"):
        # An extractor puts these signs before the items of lists and the cells of tables.
        if not (paragraph := line.strip("-| ")):
            continue
        found = _find_paragraph(body, paragraph, end) if misses < MAX_MISSES else -1
        if found < 0:
            misses += len(paragraph) >= SHORT_PARAGRAPH
            others[-1].append(paragraph)
            continue
        if body[end:found].strip():
            yield INSIDE_MAIN, body[start:end]
            yield OUTSIDE_MAIN, body[end:found]
            start = found
        end = found + len(paragraph)
        if others[-1]:
            others.append([])
    yield INSIDE_MAIN, body[start:end]
    yield OUTSIDE_MAIN, body[end:]
    for run in filter(None, others):
        yield TITLE, None
        yield ONLY_MAIN, " ".join(run)
    yield TITLE, None


class StreamBuilder:
    """Makes a stream, text by text. What `stream` has returned is not changed by later calls."""

    def __init__(self) -> None:
        self.words = [b""]
        self.numbers = numbering(b"")
        # Most chunks come again and again, so each is numbered, and folded only once.
        self._chunks = ChunkNumbers(_GAP)
        self._chunk_words = ChunkWords()
        self._tokens: Array = np.empty(0, "<u4")
        self.texts: list[int] = []
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, *entries: Entry) -> list[bytes]:
        """Append texts. Returns the chunks that no earlier one had, for the vocabulary."""
        each = [list(_pieces(entry)) for entry in entries]
        fields, texts = zip(*chain.from_iterable(each), strict=True)
        pieces = [_GAP if text is None else folding.spaced_chunks(text) for text in texts]
        known = len(self._chunks.numbers)
        places, chunks = self._chunks.of(b" ".join(pieces))
        if new := keys_after(self._chunks.numbers, known):
            self._learn(new)
        words, lengths = self._chunk_words.of(chunks)
        bounds = np.searchsorted(places, [0, *accumulate(len(piece) + 1 for piece in pieces)])
        chunk_fields = np.array(fields, "u1").repeat(bounds[1:] - bounds[:-1])
        tokens = words << FIELD_BITS | chunk_fields.repeat(lengths)
        start, end = len(self), len(self) + len(tokens)
        self._tokens = with_capacity(self._tokens, start, end)
        self._tokens[start:end] = tokens
        self.texts += [entry.id for entry in entries]
        last_chunks = bounds[list(accumulate(map(len, each)))] - 1
        self._starts += (start + lengths.cumsum()[last_chunks]).tolist()
        return new

    def _learn(self, chunks: list[bytes]) -> None:
        each = folding.words_of_each(chunks)
        words = map(self.numbers.__getitem__, chain.from_iterable(each))
        self._chunk_words.extend(map(len, each), words)
        self.words += keys_after(self.numbers, len(self.words))

    def restart(self) -> None:
        """Begin another stream. The words keep their numbers, and need not be folded again."""
        # It will be about as long as the last. Room takes no memory until it is used.
        self._tokens, self.texts, self._starts = np.empty_like(self._tokens), [], [0]

    def stream(self) -> TokenStream:
        texts, starts = np.array(self.texts, "<i4"), np.array(self._starts, "<i4")
        return TokenStream(self.words, self._tokens[: len(self)], texts, starts)


def joined(streams: Sequence[TokenStream]) -> TokenStream:
    """Several streams as one, without their removed texts."""
    words = list(dict.fromkeys(chain([b""], *(stream.words for stream in streams))))
    numbers = dict(zip(words, range(len(words)), strict=True))
    tokens, texts, lengths = [], [], []
    for stream in streams:
        kept, own, own_lengths = stream.texts > 0, stream.tokens, np.diff(stream.starts)
        if not kept.all():
            own = own[range_indexes(stream.starts[:-1][kept], own_lengths[kept])]
        renumbered = np.fromiter(map(numbers.__getitem__, stream.words), "<u4")
        tokens.append(with_fields(renumbered)[own])
        texts.append(stream.texts[kept])
        lengths.append(own_lengths[kept])
    starts = np.concatenate([[0], *lengths]).cumsum().astype("<i4")
    return TokenStream(words, np.concatenate(tokens), np.concatenate(texts), starts)


def with_fields(numbers: Array) -> Array:
    """Given a new number for each word, the new token for each token."""
    table: Array = (numbers[:, None] << FIELD_BITS | np.arange(4, dtype=numbers.dtype)).ravel()
    return table
