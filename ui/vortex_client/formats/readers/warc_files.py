"""A user's WARC, ARC or WACZ file, which an import reads more than once."""

import hashlib
import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeVar

from vortex_client.formats.options import Source
from vortex_client.formats.readers.warc_bytes import BLOCK, Allowance
from vortex_client.formats.readers.warc_records import RecordStream, WarcRecord, starts_with_record
from vortex_idl.generated.crawl import SourceFile
from vortex_idl.generated.errors import Refused

T = TypeVar("T")

ENDINGS = (".warc", ".warc.gz", ".arc", ".arc.gz")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class WarcFile:
    """A WACZ has a *part* for each WARC in it. Any other file is one part, whose name is ""."""

    def __init__(self, source: Source, cleanup: ExitStack) -> None:
        self.name, self.position = "The input", 0
        self._identity: SourceFile | None = None
        self._source: Path | IO[bytes]
        try:
            self._source = self._seekable(source, cleanup)
        except OSError as error:
            raise Refused(f"{self.name} cannot be read: {error.strerror or error}.") from error
        with self._opened() as stream:
            head = stream.read(BLOCK)
            self.size = stream.seek(0, os.SEEK_END)
            self.parts = self._parts_of_zip(stream) if head.startswith(b"PK\x03\x04") else [""]
        if not head:
            raise Refused(f"{self.name} is empty.")
        if self.parts == [""] and not starts_with_record(head):
            raise Refused(f"{self.name} is not a WARC, ARC or WACZ file, or its start is damaged.")

    def _seekable(self, source: Source, cleanup: ExitStack) -> Path | IO[bytes]:
        if isinstance(source, bytes):
            return io.BytesIO(source)
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            self.name = _printable(path.name or str(path))
            if path.is_dir():
                raise Refused(f"{self.name} is a folder. Name the files in it.")
            if path.is_file():
                return path
            source = cleanup.enter_context(path.open("rb"))
        if isinstance(name := getattr(source, "name", None), str) and name != "<stdin>":
            self.name = _printable(Path(name).name)
        if isinstance(source.read(0), str):
            raise Refused(f"{self.name} is open as text. Open it in binary mode.")
        if source.seekable() and not source.tell():
            return source
        copy = cleanup.enter_context(TemporaryFile())  # noqa: SIM115 (`cleanup` closes it)
        shutil.copyfileobj(source, copy)
        return copy

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        """A collection may have thousands of files, so a path is open only while it is read."""
        try:
            if isinstance(self._source, Path):
                with self._source.open("rb") as stream:
                    yield stream
            else:
                self._source.seek(0)
                yield self._source
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Refused(f"{self.name} cannot be read: {error.strerror or error}.") from error

    def _parts_of_zip(self, stream: IO[bytes]) -> list[str]:
        try:
            with zipfile.ZipFile(stream) as bundle:
                members = bundle.infolist()
        except (*_ZIP_FAULTS, ValueError) as error:
            raise Refused(f"{self.name} is a damaged or unfinished zip. Get it again.") from error
        # macOS adds a `._` file of its own for each real one.
        members = [
            one
            for one in members
            if one.filename.lower().endswith(ENDINGS) and "/._" not in f"/{one.filename}"
        ]
        if not members:
            raise Refused(
                f"{self.name} is a zip with no WARC in it. Unpack any WACZ that it holds."
            )
        # zipfile puts no limit on what one read of another method unpacks to.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise Refused(f"{self.name} is compressed in an unusual way. Unpack it first.")
        return list(dict.fromkeys(one.filename for one in members))

    def identify(self, on_block: Callable[[], object] = lambda: None) -> SourceFile:
        """The first call reads the file through, so it cannot come in the middle of `records`."""
        if not self._identity:
            digest = hashlib.sha256()
            with self._opened() as stream:
                while block := stream.read(BLOCK):
                    digest.update(block)
                    on_block()
            self._identity = SourceFile(name=self.name, size=self.size, sha256=digest.hexdigest())
        return self._identity

    def records(
        self,
        read: Callable[[int, WarcRecord], T],
        on_damage: Callable[[str, str], object],
        only: Container[int] | None = None,
    ) -> Iterator[tuple[int, str, T]]:
        """Each whole record's part and place, and what `read` made of it. `only` names parts."""
        allowance = Allowance.for_size(self.size)
        with self._opened() as file, ExitStack() as stack:
            bundle = stack.enter_context(zipfile.ZipFile(file)) if self.parts != [""] else None
            for part, name in enumerate(self.parts):
                if only is not None and part not in only:
                    continue
                where = f"{self.name}, {_printable(name)}" if name else self.name

                def damaged(place: str, reason: str, where: str = where) -> None:
                    on_damage(f"{where}, at {place}", reason)

                try:
                    stream = RecordStream(bundle.open(name) if bundle else file, allowance, damaged)
                    for place, found in stream.each(lambda one, part=part: read(part, one)):  # type: ignore[misc]
                        self.position = file.tell()
                        yield part, f"{where}, at {place}", found
                except _ZIP_FAULTS as error:
                    on_damage(where, f"it cannot be unpacked ({error})")
                if allowance.left < 0:
                    return


def _printable(name: str) -> str:
    return "".join(sign if sign.isprintable() else "?" for sign in name)
