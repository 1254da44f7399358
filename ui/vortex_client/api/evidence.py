"""Stored pages, the space that they take, and erasure."""

import sys

from vortex_client.api.base import CorpusBase
from vortex_client.arguments import Entities, Strings
from vortex_client.connection.cut_short import telling_what_stays
from vortex_client.formats.options import OnTransfer
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.evidence import Capture, DiskUse, Erasure, ErasureRequest, Pruning
from vortex_idl.generated.model import EntityFilter, Intent
from vortex_idl.generated.records import DocumentQuery, RereadReport
from vortex_idl.rpc.following import note_write, one_action

_PARTLY_REREAD = (
    "Some documents may have been read again, and others not. The methods report says so until "
    "you read them again to the end."
)


class Evidence(CorpusBase):
    def capture(self, url: str) -> Capture:
        """A page as the wave holds it: its text, its headers, and when and how it was read.

        For a page that is known but was not read, `page.captured_at` is None. This does not wait
        for PageRank, so in a large corpus `page.pagerank` is 0 until the page has been ranked.
        """
        return self._core.getCapture(self.name, self._session.key(url), False, self._wave)

    def document(self, url: str, *, rendered: bool = False) -> bytes:
        """The page as it was served. Refused, with the reason, if no document is kept.

        With `rendered`, it is the HTML that a browser made of it, in UTF-8.
        """
        capture = self._core.getCapture(self.name, self._session.key(url), True, self._wave)
        if capture.document is None:
            raise Refused(
                f"The wave {capture.wave!r} has no document of {capture.page.url}. "
                f"{capture.no_document}"
            )
        if not rendered:
            return capture.document
        if capture.rendered is None:
            raise Refused(
                f"No browser read {capture.page.url} in the wave {capture.wave!r}. "
                "It has only the document as it was served."
            )
        return capture.rendered

    def reread(
        self, entities: Entities | None = None, *, on_progress: OnTransfer | None = None
    ) -> RereadReport:
        """Derive text and links again from the wave's stored documents, with no request.

        Captures keep their dates. It may run during a crawl, and if it is cut short, each page is
        as it was or wholly read again, and the methods report says that it was cut short.
        """
        session, total = self._session.pinned(), RereadReport()
        ids = None if entities is None else session.entity_ids(entities)
        query = DocumentQuery(filter=EntityFilter(ids=ids))

        def what_stays() -> str:
            # Ctrl-C may come too late for the slice that is under way.
            is_begun = total.read or isinstance(sys.exception(), KeyboardInterrupt)
            return _PARTLY_REREAD if is_begun else ""

        with telling_what_stays(session, what_stays):
            while True:
                with one_action():  # Each slice can be cancelled, although others are stored.
                    part = self._core.rereadDocuments(self.name, query, session.wave)
                note_write()
                for name, count in vars(part.report).items():
                    setattr(total, name, getattr(total, name) + count)
                if not part.cursor:
                    return total
                if on_progress:
                    on_progress(round(1000 * part.progress), 1000)
                query.cursor = part.cursor

    def disk_use(self) -> DiskUse:
        """The bytes that the corpus takes on disk, by kind, over all waves."""
        return self._core.getDiskUse(self.name)

    def prune_documents(self, *, preview: bool = False) -> Pruning:
        """Remove, in every wave and for good, the documents that the settings no longer keep."""
        return self._core.pruneDocuments(self.name, preview)

    def erase(
        self,
        entities: Entities = (),
        *,
        pages: Strings = (),
        content_only: bool = False,
        preview: bool = False,
        as_previewed: Erasure | None = None,
    ) -> Erasure:
        """Remove entities, or single pages, from every wave. It cannot be undone.

        With `content_only`, titles, texts and documents go, and the nodes and their links stay.
        The result names what an erasure cannot reach. Give a preview's result as `as_previewed`,
        and the erasure is refused if a merge or a split has since changed what would go.
        """
        request = ErasureRequest(
            entities=self._session.entity_ids(entities),
            pages=[address.key for address in self._session.addresses(pages)],
            content_only=content_only,
            extent=as_previewed.extent if as_previewed else None,
        )
        if not (request.entities or request.pages):
            raise Refused("Name the entities or the pages to erase.")
        # With no id, it is never sent twice: an erasure keeps no answer for a repeat.
        return self._core.erase(self.name, request, Intent(author=self.author, preview=preview))
