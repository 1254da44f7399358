"""`Corpus`, put together from a class for each job."""

import getpass
import os
from typing import Self

from vortex_client.crawling import Crawling
from vortex_client.files.transfers import Transfers
from vortex_client.graphs import Graphs
from vortex_client.links import Links
from vortex_client.listing import html_table
from vortex_client.reading import Reading
from vortex_client.searching import Searching
from vortex_client.vortex import PathLike, Vortex, server_path


def corpus_name(name: str | None = None) -> str:
    return name if name is not None else os.environ.get("VORTEX_CORPUS") or "default"


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return ""


class Corpus(Transfers, Reading, Crawling, Links, Graphs, Searching):
    """One web corpus: `name`, or else $VORTEX_CORPUS, or else `default`.

    It starts the processes that it needs, as `Vortex` does, and is created by the first write.
    `author` signs its steps in the history. An entity is named by its id, by any URL in it, or
    by an `Entity`.
    """

    def __init__(
        self,
        name: str | None = None,
        data: PathLike | Vortex | None = None,
        author: str | None = None,
    ) -> None:
        self.name = corpus_name(name)
        self.author = _user() if author is None else author
        self._borrowed = isinstance(data, Vortex)
        self._vortex = data if isinstance(data, Vortex) else Vortex(data)
        self._core = self._vortex._core

    def check(self) -> list[str]:
        """Recount everything from the file. A line for each fault; none when all is well."""
        return self._core.checkCorpus(self.name)

    def backup(self, path: PathLike) -> None:
        """Write the whole corpus to one file, even during a crawl."""
        self._core.backupCorpus(self.name, server_path(path))

    def close(self) -> None:
        """Let go of the processes. Leaving Python does the same."""
        if not self._borrowed:
            self._vortex.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}, data={str(self._vortex.data)!r})"

    def _repr_html_(self) -> str:
        status = self.status()
        counts = {"entities": status.entities, **status.by_status, "pages": status.pages}
        counts |= {"crawled": status.crawled_pages, "links": status.links, "queued": status.queued}
        return html_table(list(counts), [[f"{n:,}" for n in counts.values()]], self.name)
