"""Whole corpus files: creating, renaming, copying, deleting, backing up and restoring them."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from vortex_idl.domain.corpus_names import slug
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.rpc import work
from vortex_jacomytree import access, bans, database
from vortex_jacomytree.corpus_files import (
    absorb_log,
    draft_beside,
    name_of,
    pause_crawl,
    publish,
    remove_file,
    store_name,
    sync,
)
from vortex_jacomytree.library import Library, create_file, explained
from vortex_jacomytree.long_work import INSTRUCTIONS, interruptible
from vortex_jacomytree.upgrades import steps
from vortex_jacomytree.upgrades.upgrader import describe_space, is_disk_fault


def _unused_path(library: Library, name: str) -> Path:
    if (path := library.path(name)).exists():
        raise Refused(
            f"There is already a corpus {name!r}. Choose another name, or replace it.",
            code="corpus_exists",
            parts={"corpus": name},
        )
    return path


def _path_if_not_crawling(library: Library, name: str) -> Path:
    path = library.existing(name)
    if (info := library.describe(path)) and info.crawling:
        raise Refused(f"The corpus {name!r} is being crawled. Pause or cancel the crawl first.")
    return path


def _write_copy(source: Path, draft: Path, mode: str = "rw") -> None:
    """Make a consistent copy of a corpus, in the format that it has."""
    with closing(database.open_checked(source, mode)) as db, interruptible(db):
        pages = db.value("PRAGMA page_count") - db.value("PRAGMA freelist_count")
        with work.stage("Copying the file", pages * db.value("PRAGMA page_size") >> 20) as report:
            # If the call is cancelled, `report` raises, which interrupts the statement.
            db.set_progress_handler(
                lambda: report(draft.stat().st_size >> 20 if draft.exists() else 0), INSTRUCTIONS
            )
            db.run("VACUUM INTO ?", str(draft))


@contextmanager
def _draft_of(library: Library, name: str, beside: Path) -> Iterator[Path]:
    """A copy of a corpus in a temporary file, with any running crawl paused."""
    with draft_beside(beside) as draft:
        with library.peeking, closing(database.open_checked(library.existing(name))) as db:
            is_older = database.format_of(db) < database.FORMAT_VERSION
        with ExitStack() as stack:
            if is_older:
                # An upgrade must not replace the file while it is being read.
                stack.enter_context(library.closed(name))
            _write_copy(library.existing(name), draft)
        pause_crawl(draft)
        if not is_older:
            access.remove_cookies(draft)
        yield draft


def _set_name(path: Path, name: str) -> None:
    with closing(database.connect(path)) as db:
        store_name(db, name)


def create(library: Library, name: str) -> None:
    with library.closed(name):
        create_file(_unused_path(library, name), name)


def rename(library: Library, name: str, new_name: str) -> None:
    with library.closed(name, new_name), library.peeking:
        path, new_path = _path_if_not_crawling(library, name), _unused_path(library, new_name)
        # After a kill, the last commits are still in the log beside the file.
        with closing(database.open_checked(path)) as db:
            db.run("PRAGMA wal_checkpoint(TRUNCATE)")
        publish(path, new_path)
        remove_file(path)
        # Last, so that a file that could not be moved keeps its old name.
        _set_name(new_path, new_name)


def copy(library: Library, name: str, new_name: str) -> None:
    library.existing(name)
    with (
        explained(name),
        _draft_of(library, name, _unused_path(library, new_name)) as draft,
        library.closed(new_name),
    ):
        _set_name(draft, new_name)
        publish(draft, _unused_path(library, new_name))


def delete(library: Library, name: str) -> None:
    with library.closed(name), library.peeking:
        remove_file(_path_if_not_crawling(library, name))


def empty(library: Library, name: str) -> None:
    """Put a new corpus in the place of one. Only its name and its bans stay."""

    def fill(new: database.Database) -> None:
        with closing(database.open_checked(path)) as old:
            store_name(new, name_of(path, old))
            bans.copy(old, new)

    with library.closed(name):
        path = _path_if_not_crawling(library, name)
        library.prepare(name, path)
        with library.peeking:
            absorb_log(path)
            database.create(path, fill)


def backup(library: Library, name: str, destination: str) -> None:
    library.existing(name)
    path = Path(destination)
    if not (path.is_absolute() and path.parent.is_dir()) or path.is_dir():
        raise Refused(
            f"Cannot write {path}. Name a file in a folder that exists.",
            code="cannot_write",
            parts={"path": str(path), "cause": "it is not in a folder that exists"},
        )
    if path.resolve().is_relative_to(library.folder.resolve()):
        raise Refused("A backup cannot go among the corpora. Copy the corpus, or choose a folder.")
    try:
        if path.exists() and path.stat().st_size and not _is_corpus(path):
            raise Refused(
                f"{path} exists, and is not a backup. Choose another name.",
                code="cannot_write",
                parts={"path": str(path), "cause": "it exists, and is not a backup"},
            )
        with _draft_of(library, name, path) as draft:
            publish(draft, path)
    except (sqlite3.OperationalError, OSError) as error:
        raise Refused(
            f"Cannot write {path}: {error}. Check the folder and its disk.",
            code="cannot_write",
            parts={"path": str(path), "cause": str(error)},
        ) from error


def _is_corpus(path: Path) -> bool:
    with path.open("rb") as file:
        # Where SQLite's header holds the application id.
        return int.from_bytes(file.read(72)[68:], "big") == database.APPLICATION_ID


def restore(library: Library, name: str, origin: str, replace: bool) -> None:
    def destination() -> Path:
        replacing = replace and library.path(name).exists()
        return _path_if_not_crawling(library, name) if replacing else _unused_path(library, name)

    if not (Path(origin).is_absolute() and Path(origin).is_file()):
        raise Refused(f"There is no file {origin}.", code="no_file", parts={"path": origin})
    with (
        explained(name),
        _verified(library, name, Path(origin), destination()) as draft,
        library.closed(name),
    ):
        path = destination()
        if name == slug(name):
            # A slug does not tell the name as typed. The corpus that is replaced knows it, or,
            # if that is missing or damaged, the backup may.
            info = library.describe(path)
            with closing(database.connect(draft)) as db:
                name = info.name if info and not info.problem else name_of(path, db)
        _set_name(draft, name)
        sync(draft)
        with library.peeking:
            publish(draft, path)


@contextmanager
def _verified(library: Library, name: str, backup: Path, beside: Path) -> Iterator[Path]:
    """A draft of a backup in this format, once it has passed the whole of `vortex check`."""
    with draft_beside(beside) as draft, ExitStack() as stack:
        # Asking for progress must not start an upgrade of the corpus that is about to be replaced.
        library.restoring.append(slug(name))
        stack.callback(library.restoring.remove, slug(name))
        try:
            with closing(database.open_checked(backup, "ro")) as db:
                steps.require_known_tables(db)
                version = database.format_of(db)
            if version < database.FORMAT_VERSION:
                progress = stack.enter_context(library.upgrader.showing(name, version))
                steps.write_upgraded(backup, draft, progress)
            else:
                _write_copy(backup, draft, "ro")
                with work.stage("Opening the copy"):
                    steps.require_sound(draft)
            pause_crawl(draft)
        except MemoryError as error:
            raise Refused(
                f"{backup} is damaged, or too large for this machine's memory.",
                code="damaged_corpus",
                parts={"path": str(backup), "cause": "it may also be too large for the memory"},
            ) from error
        except steps.SIGNS_OF_DAMAGE as error:
            if not is_disk_fault(error):
                raise Refused(
                    f"{backup} is damaged ({error}). Use another backup.",
                    code="damaged_corpus",
                    parts={"path": str(backup), "cause": str(error)},
                ) from error
            remove_file(draft)
            raise Unavailable(
                f"Cannot restore {backup} ({error}), and nothing has changed. "
                f"{describe_space(backup, library.folder)} Check that the backup can be read, "
                "and that the disk is not full."
            ) from error
        yield draft
