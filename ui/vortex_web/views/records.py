"""Importing WARC, ARC and WACZ files, and reading the stored documents again.

Both may take minutes, and the request waits for them. If the tab is closed, the work still goes on
to its end.
"""

from typing import IO, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from vortex_client import Refused
from vortex_web import fields, slow_requests
from vortex_web.access import edits, reads
from vortex_web.replies import dialog
from vortex_web.site_corpus import SiteCorpus
from vortex_web.tab_wave import require_current, tab_wave

SHOWN_PROBLEMS = 100


@reads
def warc(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    return render(request, "import_warc.html")


@edits
def save(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    return saved(request, corpus)


def saved(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    """Import the form's files, and put the summary in its `#preview`."""
    require_current(request)
    # They are read where Django has put them, since a copy of a large one would take long.
    files = cast(list[IO[bytes]], request.FILES.getlist("file"))
    if not files:
        raise Refused(_("No file is chosen. Choose one, or drop it on this page."))
    note = slow_requests.counting(request, _("Importing the pages"))
    report = corpus.import_warc(files, on_progress=note)
    first, *rest = report.summary()
    context = {
        "report": report,
        "heading": first,
        "lines": rest,
        "problems": report.problems[:SHOWN_PROBLEMS],
    }
    response = render(request, "parts/warc_imported.html", context)
    response["HX-Retarget"], response["HX-Reswap"] = "#preview", "innerHTML"
    return response


@edits
def reread(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    if "shown" not in request.POST:
        return dialog(request, "reread", shown=tab_wave(request).shown)
    named = request.POST.get("into", "").strip()
    entity = fields.named_entity(corpus, named) if named else None
    # Another wave may have become the current one since the dialog named its own.
    corpus = corpus.in_wave(tab_wave(request).find(request.POST.get("shown", "")))
    note = slow_requests.counting(request, _("Reading the documents again"))
    report = corpus.reread(entity, on_progress=note)
    return dialog(request, "reread_done", report=report)
