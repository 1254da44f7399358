"""Reading one page as a wave holds it, with its document."""

from vortex_idl.domain import keys
from vortex_idl.domain.outcomes import FINDINGS
from vortex_idl.generated.crawl import OUTCOMES
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.generated.evidence import Capture
from vortex_idl.generated.model import Page
from vortex_jacomytree import captures, ranking
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.queries import pages


def get_capture(corpus: Corpus, key: str, with_document: bool = False) -> Capture:
    if not keys.is_key(key):
        raise Refused(f"{key[:200]!r} is not a key. Look the URL up to get one.")
    ranks = ranking.page_ranks(corpus, exact=False)
    with corpus.lock:
        if not (id := int(corpus.pages.canonical.values[corpus.pages.find([key])[0]])):
            raise Refused(f"The corpus has no page {keys.label(key)}. List an entity's pages.")
        corpus.weights.catch_up()
        (page,) = pages.describe(corpus, [id], ranks, with_text=True)
        name = corpus.db.value("SELECT name FROM waves WHERE id = ?", corpus.wave)
        found = Capture(page=page, wave=name)
        rows = corpus.db.rows(
            """SELECT media_type, headers, size, iif(?, body, NULL) FROM fetches
            JOIN contents c ON c.id = content LEFT JOIN documents d ON d.id = document
            WHERE wave = ? AND page = ?""",
            *(with_document, corpus.wave, corpus.pages.fetched_as(id)),
        )
        found.media_type, headers, found.size, body = rows[0] if rows else (None,) * 4
        if not page.sha256 or found.size is None:
            found.no_document = _why_no_document(corpus, page, found.media_type)
            return found
        rendered = corpus.db.rows(
            """SELECT sha256, size, iif(?, body, NULL) FROM fetches
            JOIN contents c ON c.id = content JOIN documents d ON d.id = rendered
            WHERE wave = ? AND page = ?""",
            *(with_document, corpus.wave, corpus.pages.fetched_as(id)),
        )
    for sha256, size, packed in rendered:
        found.rendered_sha256, found.rendered_size = sha256.hex(), size
        found.rendered = _unpacked(page, packed, size, sha256)
    found.headers = headers and captures.unpack_headers(headers)
    found.document = _unpacked(page, body, found.size, bytes.fromhex(page.sha256))
    return found


def _unpacked(page: Page, body: bytes | None, size: int, sha256: bytes) -> bytes | None:
    try:
        return None if body is None else captures.unpack_document(body, size, sha256)
    except ValueError as error:
        raise Unavailable(
            f"The stored document of {page.url} is damaged: {error}. Restore a backup."
        ) from None


def _why_no_document(corpus: Corpus, page: Page, media_type: str | None) -> str:
    settings = corpus.settings
    if page.captured_at is None:
        if page.fetched_at is None:
            return "This wave has not fetched the page."
        cause = OUTCOMES[page.outcome]
        if page.detail and page.outcome not in FINDINGS:
            cause = f"it redirects {page.detail}" if page.outcome == "redirect" else page.detail
        return f"This wave has no capture of the page: {cause}."
    if corpus.bans.contents.covers(page.key):
        return "Its content was erased, and is never stored again."
    if media_type is None:
        # Format 1 kept only the date of the last attempt.
        estimate = "" if page.outcome == "ok" else ", on the date given or later"
        return f"It was read before Vortex kept documents{estimate}. Crawl it again to keep one."
    if not settings.store_text:
        return "No document is kept while the setting store_text is off."
    if not captures.wants_document(settings, media_type):
        return f"The setting keep_documents is {settings.keep_documents}, which leaves it out."
    return "Its document was not kept, or has been removed. Crawl it again to keep one."
