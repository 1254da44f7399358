"""Any file that is dropped in Add URLs: what it is taken for, its preview and its import."""

import io
from typing import Any, cast

from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from vortex_client import Refused, file_kind
from vortex_web import transfers
from vortex_web.access import is_admin
from vortex_web.site_corpus import SiteCorpus
from vortex_web.views import corpora, imports, records

# Each kind of file, with its name and what importing it does.
KINDS = {
    "seeds": (
        gettext_lazy("A list of starting sites"),
        gettext_lazy("Only its addresses are taken, each as a start page."),
    ),
    "entities": (
        gettext_lazy("An export of entities"),
        gettext_lazy("From Hyphe or Vortex, with names, statuses, prefixes and tags."),
    ),
    "network": (
        gettext_lazy("A network"),
        gettext_lazy("Weighted links between entities, with no pages behind them."),
    ),
    "links": (
        gettext_lazy("Links between pages"),
        gettext_lazy("They join the corpus as if a crawl had found them."),
    ),
    "codes": (
        gettext_lazy("A table of codes"),
        gettext_lazy("Each coder’s own answers, which are kept apart from the tags."),
    ),
    "warc": (gettext_lazy("Archived pages"), gettext_lazy("WARC, ARC or WACZ.")),
    "backup": (gettext_lazy("A backup"), gettext_lazy("A whole corpus, with all its waves.")),
}


def _guesses(request: HttpRequest) -> list[str]:
    """One for each file, or one for the text that was pasted."""
    options: dict[str, Any] = dict(transfers.reading_options(request, "encoding"))
    if not (uploads := request.FILES.getlist("file")):
        return [file_kind(io.StringIO(request.POST.get("text", "")))]
    found: list[str] = []
    for upload in cast(list[TemporaryUploadedFile], uploads):
        # A WACZ is known by its name, which the upload has and its temporary file may lack.
        found.append(file_kind(upload, **options))
        upload.seek(0)
    return found


def _guess(request: HttpRequest) -> tuple[str, list[str | None]]:
    """The kind, and the names of a network and its table of nodes, if the two came together.

    That table then becomes the field `nodes`.
    """
    kinds, uploads = _guesses(request), request.FILES.getlist("file")
    if len(kinds) == 2 and kinds.count("network") == 1 and {"entities", "seeds"} & {*kinds}:
        at = kinds.index("network")
        request.FILES.setlist("file", [uploads[at]])
        request.FILES.setlist("nodes", [uploads[1 - at]])
        return "network", [uploads[at].name, uploads[1 - at].name]
    if len(kinds) > 1 and {*kinds} != {"warc"}:
        raise Refused(_("Give one file at a time, or a network together with its table of nodes."))
    return kinds[0], []


def kind_context(request: HttpRequest) -> dict[str, Any]:
    """For parts/reading.html. Its `read_as` is the user's choice, or else the guess."""
    (guess, pair), chosen = _guess(request), request.POST.get("read_as", "")
    # A choice that was made for another text does not hold for this one.
    is_chosen = chosen in KINDS and request.POST.get("guess", guess) == guess
    kind = chosen if is_chosen and not pair else guess
    if kind == guess == "seeds" and not request.FILES:
        return {"read_as": kind}  # Somebody who types addresses has no need to be asked.
    offered = [kind] if request.FILES.getlist("file")[1:] or pair else KINDS
    return {
        "read_as": kind,
        "guess": guess,
        "pair": pair,
        "kinds": {name: KINDS[name][0] for name in offered},
        "explanation": KINDS[kind][1],
    }


def preview(request: HttpRequest, corpus: SiteCorpus, context: dict[str, Any]) -> HttpResponse:
    """Of any kind but seeds."""
    kind = context["read_as"]
    if kind in ("warc", "backup") and context["guess"] != kind:
        # These two are known for certain, by their first bytes.
        refusal = Refused(_("This file is not that. Choose another kind."))
        return render(request, "parts/imported.html", context | {"refusal": refusal})
    if kind == "warc":
        return render(request, "parts/warc_offer.html", context)
    if kind == "backup":
        may_restore = {"may_restore": is_admin(request)}
        return render(request, "parts/backup_offer.html", context | may_restore)
    context |= imports.previewed(request, corpus, kind)
    if kind != "network":
        return render(request, "parts/imported.html", context)
    return render(request, "parts/network_imported.html", context)


def saved(request: HttpRequest, corpus: SiteCorpus, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Refused(_("Choose what the file is."))
    if kind == "warc":
        return records.saved(request, corpus)
    if kind == "backup":
        return cast(HttpResponse, corpora.restore(request))
    if request.FILES.getlist("file")[1:]:
        _guess(request)
    return imports.saved(request, corpus, kind)
