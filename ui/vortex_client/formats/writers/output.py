"""Files that appear whole or not at all, and what the writers of text share."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from vortex_idl.generated.errors import Refused

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@contextmanager
def atomic_files(paths: list[Path]) -> Iterator[list[IO[bytes]]]:
    """A stream for each path. A failure leaves the files that were there untouched.

    Each stream writes to a draft beside its path. The drafts are renamed once all are on disk.
    """
    drafts: dict[Path, Path] = {}
    try:
        with ExitStack() as stack:
            streams: list[IO[bytes]] = []
            for path in paths:
                if path.exists() and not path.is_file():  # A pipe or a device is not replaced.
                    streams.append(stack.enter_context(path.open("wb")))
                    continue
                final = path.resolve()
                draft = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.part")
                streams.append(stack.enter_context(draft.open("xb")))
                drafts[draft] = final
                with suppress(OSError):  # A file that is replaced keeps its permissions.
                    draft.chmod(final.stat().st_mode)
            yield streams
            for stream in streams:
                stream.flush()
                if Path(stream.name) in drafts:
                    os.fsync(stream.fileno())
        for draft, final in drafts.items():
            draft.replace(final)
    except BrokenPipeError:
        raise
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if missing else error.strerror or error
        raise Refused(
            f"{paths[0]} cannot be written: {cause}.",
            code="cannot_write",
            parts={"path": str(paths[0]), "cause": str(cause)},
        ) from error
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


@contextmanager
def text_stream(stream: IO[bytes]) -> Iterator[IO[str]]:
    """Write UTF-8 text to a binary stream, and leave that stream open afterwards."""
    text = io.TextIOWrapper(stream, "utf-8", errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()


def write_all(text: IO[str], pieces: Iterator[str]) -> None:
    while chunk := "".join(islice(pieces, 5000)):
        text.write(chunk)


def filled(template: str, columns: Sequence[Sequence[Any]]) -> str:
    """A `%` template once for each row of some columns. One call is far quicker than many."""
    rows, width = len(columns[0]), len(columns)
    values: list[Any] = [None] * (rows * width)
    for place, column in enumerate(columns):
        values[place::width] = column
    return template * rows % tuple(values)


def filled_with_numbers(template: str, columns: Sequence[Sequence[int]]) -> str:
    """As `filled`, but five times as quick, for a template of `%d` and numbers from 0 up.

    Each row starts as the template with a gap of zero bytes for each number, as wide as the largest
    in its column. The digits are written into all rows at once, and the unused bytes are dropped.
    """
    import numpy as np  # It takes long to load, and the writers of tables do not need it.

    arrays = [
        np.arange(one.start, one.stop, one.step) if isinstance(one, range) else np.asarray(one)
        for one in columns
    ]
    assert all(numbers.min() >= 0 for numbers in arrays)
    gaps = [bytes(len(str(numbers.max()))) for numbers in arrays]
    row = template.encode().replace(b"%d", b"%b") % tuple(gaps)
    rows, end = np.tile(np.frombuffer(row, np.uint8), (len(arrays[0]), 1)), 0
    for numbers, gap in zip(arrays, gaps, strict=True):
        end = row.index(gap, end) + len(gap)
        for place in range(1, len(gap) + 1):
            tens = numbers // 10
            digits = (numbers - 10 * tens).astype(np.uint8) + ord("0")
            rows[:, end - place] = digits if place == 1 else digits * (numbers > 0)
            numbers = tens
    return rows.tobytes().replace(b"\0", b"").decode()
