"""Who cites an entity and whom it cites, and the page links behind each edge."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from vortex_web.access import edits, reads
from vortex_web.replies import dialog, done
from vortex_web.workbench import Workbench

EVIDENCE_ROWS = 25


@reads
def links(request: HttpRequest, corpus: Workbench, id: int) -> HttpResponse:
    context = {
        "entity": corpus.entity(id),
        "incoming": corpus.some_edges(target=id, cursor=request.GET.get("in", "")),
        "outgoing": corpus.some_edges(source=id, cursor=request.GET.get("out", "")),
        "removed": corpus.some_edges(source=id, removed=True).links
        + corpus.some_edges(target=id, removed=True).links,
    }
    return render(request, "entity_links.html", context)


@reads
def edge(request: HttpRequest, corpus: Workbench, source: int, target: int) -> HttpResponse:
    cursor = request.GET.get("cursor", "")
    context = {
        "source": corpus.entity(source),
        "target": corpus.entity(target),
        "found": corpus.some_links(
            EVIDENCE_ROWS, source_entity=source, target_entity=target, cursor=cursor
        ),
    }
    if cursor or "panel" in request.GET:
        return render(request, "parts/edge.html", context)
    return dialog(request, "edge", **context)


@edits
def change_edge(request: HttpRequest, corpus: Workbench, source: int, target: int) -> HttpResponse:
    act = corpus.restore_entity_link if "restore" in request.POST else corpus.remove_entity_link
    return done(request, act(source, target))
