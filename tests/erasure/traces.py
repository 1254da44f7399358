"""Looks for words in every file of a folder, as somebody would who set out to recover them."""

import re
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

from vortex_idl.domain.documents import zstd

_ZSTD = b"\x28\xb5\x2f\xfd"
# Every header that zlib writes, whatever its window and level. Each is a multiple of 31.
_ZLIB = [n.to_bytes(2) for n in range(0, 0x8000, 31) if n & 0x0F20 == 0x0800]
_FRAME = re.compile(b"(?=%s)" % b"|".join(map(re.escape, [_ZSTD, *_ZLIB])))


def _inflated(data):
    """Whatever can be got from each place that looks like the start of a zlib or zstd stream."""
    for start in (match.start() for match in _FRAME.finditer(data)):
        stream = zstd.ZstdDecompressor() if data.startswith(_ZSTD, start) else zlib.decompressobj()
        # In small pieces, so that a stream which breaks off still gives its beginning.
        with suppress(zlib.error, zstd.ZstdError, EOFError):
            parts = []
            for at in range(start, min(len(data), start + 200_000), 64):
                parts.append(stream.decompress(data[at : at + 64]))
                if stream.eof:
                    break
        yield b"".join(parts)


def _cells(path):
    """Each value of each table, whole."""
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copy(f"{path}{suffix}", f"{folder}/copy{suffix}")
        with closing(sqlite3.connect(f"{folder}/copy")) as db:
            db.text_factory = bytes
            query = "SELECT name FROM sqlite_master WHERE type = 'table'"
            tables = [name.decode() for (name,) in db.execute(query)]
            for table in tables:
                for row in db.execute(f'SELECT * FROM "{table}"'):
                    yield from ((table, cell) for cell in row if isinstance(cell, bytes))


def traces(folder, words):
    """For each word that is found, where. A place is a file's name, or a table's."""
    found = {}

    def search(place, data):
        for text in (data, *_inflated(data)):
            for word in words:
                if word.encode() in text.lower():
                    found.setdefault(word, set()).add(place)

    for path in Path(folder).rglob("*"):
        # Windows does not let a locked file be read. Those are empty.
        with suppress(FileNotFoundError):
            if path.is_file() and path.stat().st_size:
                search(path.name, data := path.read_bytes())
                for table, cell in _cells(path) if data.startswith(b"SQLite format 3") else ():
                    search(table, cell)
    return found
