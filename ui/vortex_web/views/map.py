"""The map of the entities, and that of one entity's pages."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from vortex_client import Counted, Edge, Entity, Filters
from vortex_idl.domain import colours, keys
from vortex_idl.domain.counting import ALL_LINKS, describe, describe_links
from vortex_idl.domain.verdicts import standing_code
from vortex_idl.generated.model import NOTES, STATUSES
from vortex_idl.generated.waves import LINK_CHANGES
from vortex_web import codes, fields, words
from vortex_web.access import reads
from vortex_web.comparing import in_either_wave
from vortex_web.counting import read_counting
from vortex_web.markup import bare
from vortex_web.site_corpus import SiteCorpus
from vortex_web.tab_wave import file_stem, tab_wave

MOST_NODES = 5000
MOST_EDGES = 50_000
# An entity's further prefixes are found by asking `find`.
MOST_ADDRESSES = 5
# In a larger corpus, the discovered entities would bury the others.
SMALL_CORPUS = 1000


def _script_words() -> dict[str, object]:
    return {
        "statuses": {
            status: [codes.BY_STATUS[status].label, codes.BY_STATUS[status].colour]
            for status in STATUSES
        },
        "changes": {change: codes.BY_CHANGE[change]._asdict() for change in LINK_CHANGES},
        "held": _("The nodes keep their places. The play button arranges them again."),
        "colours": {"palette": colours.PALETTE, "other": colours.OTHER, "none": colours.NONE},
        "figure": {
            "changes": _("Links: %s"),
            "edges": _("An edge has the colour of its source, and is wider if it weighs more."),
            "arrows": _("An arrow points at the node that is linked to."),
            "hidden": _("Hidden: %s."),
            "restated": _("Statuses changed since the nodes were filtered and measured: %s."),
            "node": _("Only the links of “%s” are drawn, and the nodes that they miss are faded."),
            "edge": _("Only the chosen link is drawn, with any that returns it."),
            "matches": _("The nodes that do not match “%s” are faded, and their links left out."),
        },
        "other": _("Other"),
        "none": _("None"),
        "unfound": _("Nothing on the map has that name or address."),
        "elsewhere": _("“%s” is not on this map. Widen the filters to see it."),
        "place": _("%(name)s, %(number)s of %(total)s"),
        "link": _("The link from %(source)s to %(target)s"),
        "matching": _("On the map, with that text: %s"),
        "empty": _("There is nothing to draw yet. Add URLs and crawl them, or widen the filter."),
        "webgl": _("The map needs WebGL, which is off in this browser. Export draws it too."),
    }


def _heaviest(edges: Iterable[Edge]) -> list[Edge]:
    return heapq.nlargest(MOST_EDGES + 1, edges, key=lambda edge: edge.weight)


def _reply(
    nodes: list[dict[str, Any]], total: int, edges: Sequence[object], counted: str, unread: int = 0
) -> JsonResponse:
    """`edges` has the most telling first, and one more than is drawn if any is left out."""
    counts = {"nodes": f"{len(nodes):,}", "edges": f"{len(edges[:MOST_EDGES]):,}"}
    notice = _("Nodes: %(nodes)s. Links: %(edges)s.") % counts
    if total > len(nodes):
        notice += " " + _("These are the best linked of %s nodes.") % f"{total:,}"
    if len(edges) > MOST_EDGES:
        notice += " " + _("Lighter links are left out.")
    if unread:
        text = _("Sites that this wave has not read in full, whose links may be missing: %s.")
        notice += " " + text % f"{unread:,}"
    drawn = {"nodes": nodes, "edges": edges[:MOST_EDGES]}
    return JsonResponse(drawn | {"notice": notice, "counted": counted})


def _compared(request: HttpRequest) -> tuple[str, str] | None:
    """The tab's wave and the one in `against`, the older first. None for a plain map."""
    wave = tab_wave(request)
    if not (request.GET.get("against") and wave.several):
        return None
    other = wave.find(request.GET.get("against", ""))
    # The picker may have moved the tab to the very wave that it was compared with.
    return wave.in_order(wave.shown, wave.neighbour(other) if other == wave.shown else other)


def _comparisons(request: HttpRequest) -> dict[str, object]:
    """The choices for colouring the links, and the one that is made."""
    wave, pair = tab_wave(request), _compared(request)
    choices = {"": _("Links: this wave")}
    for name in wave.names:
        if name != wave.shown:
            is_older = wave.in_order(name, wave.shown)[0] == name
            text = _("Links: changes since %s") if is_older else _("Links: changes up to %s")
            choices[name] = text % name
    against = next(name for name in pair if name != wave.shown) if pair else ""
    return {"comparisons": choices, "against": against, "pair": pair}


@reads
def entity_map(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    small = corpus.status().entities <= SMALL_CORPUS or "around" in request.GET
    around = request.GET.get("around")
    context = {
        "scope": fields.scope(request.GET, words.NOT_OUT if small else "IN,UNDECIDED"),
        "around": around and corpus.entity(around),
        "categories": [one for one in corpus.categories() if one.values],
        "script_words": _script_words(),
        "counting": read_counting(request.GET, corpus),
        "file_stem": file_stem(request, corpus),
        **_comparisons(request),
    }
    filters = fields.filters(request.GET) | {"status": str(context["scope"])}
    pair = _compared(request)
    waves = _("Waves: %s → %s.") % pair if pair else _("Wave: %s.") % tab_wave(request).shown
    context["selection"] = f"{corpus.describe_filters(**filters)} {waves}"
    context["figure_title"] = vars(request)["corpus_info"].name
    return render(request, "map.html", context)


def _drawn(corpus: SiteCorpus, filters: Filters, links: str) -> tuple[list[Entity], int]:
    """Those that fit, and how many there are. What is IN comes first, then the most cited."""
    wanted = corpus.entity_filter(status=filters["status"]).statuses
    entities: list[Entity] = []
    total = 0
    for status in sorted(STATUSES, key=codes.precedence):
        if wanted and status not in wanted:
            continue
        room = MOST_NODES - len(entities)
        only = filters | {"status": status}
        found = corpus.slice_of_entities(
            only, max(room, 1), order="cited", descending=True, links=links
        )
        entities += found.entities[:room]
        total += found.total
    return entities, total


def _is_unread(entity: Entity) -> bool:
    if entity.verdict:
        return standing_code(entity.verdict) in codes.TROUBLES
    return entity.status == "IN"


@reads
def entity_graph(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    filters, pair = fields.filters(request.GET), _compared(request)
    counting = read_counting(request.GET, corpus)
    if pair:
        filters = in_either_wave(corpus, filters, pair, counting.links)
    entities, total = _drawn(corpus, filters, counting.links)
    nodes = [
        {
            "id": entity.id,
            "label": entity.name,
            "status": entity.status,
            "addresses": [keys.label(prefix.key) for prefix in entity.prefixes[:MOST_ADDRESSES]],
            # Sorted, since the same values given in another order are the same group.
            "tags": {name: sorted(values) for name, values in entity.tags.items() if name != NOTES},
            "cited": entity.cited,
            "pagerank": entity.pagerank,
        }
        for entity in entities
    ]
    ids = [entity.id for entity in entities]
    if not pair:
        # Beside another wave's map, a site that was not read would seem to have dropped its links.
        unread = sum(map(_is_unread, entities)) if tab_wave(request).several else 0
        graph = corpus.graph_among(ids, *counting)
        return _reply(nodes, total, _heaviest(graph.edges), describe(graph.counted), unread)
    # A diff lists the links that were kept last, so they are the first to be left out.
    query = corpus.comparison(*pair, {"entities": ids}, MOST_EDGES + 1)
    query.links, query.weight = counting
    diff, changes = corpus.slice_of_diff(query)
    edges = []
    for one in changes:
        weight, seen_in = (one.after, pair[1]) if one.after else (one.before, pair[0])
        edges.append((one.source.id, one.target.id, weight, one.change, one.reason, seen_in))
    return _reply(nodes, total, edges, describe(diff.counted or Counted()))


@reads
def find(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    """The entities that a text may mean, where the map's own names and addresses do not hold it."""
    filters: Filters = {"text": request.GET.get("text", "").strip()}
    found = corpus.slice_of_entities(filters, 20, order="cited", descending=True).entities
    return JsonResponse({"entities": [{"id": one.id, "name": one.name} for one in found]})


@reads
def page_map(request: HttpRequest, corpus: SiteCorpus, id: int) -> HttpResponse:
    nodes = words.LEVELS.get(request.GET.get("level") or "page", "")
    context = {
        "entity": corpus.entity(id),
        "script_words": _script_words(),
        "selection": f"{nodes}. " + _("Wave: %s.") % tab_wave(request).shown,
    }
    return render(request, "entity_map.html", context)


@reads
def page_graph(request: HttpRequest, corpus: SiteCorpus, id: int) -> HttpResponse:
    level = request.GET.get("level") or "page"
    graph = corpus.url_graph(level, entities=id)
    best = heapq.nlargest(MOST_NODES, graph.nodes, key=lambda node: node.pagerank)
    kept = {node.id for node in best}
    edges = [edge for edge in graph.edges if edge.source in kept and edge.target in kept]
    cited = Counter(edge.target for edge in edges)
    nodes = []
    for node in best:
        host, slash, path = unquote(bare(node.url)).partition("/")
        folder, deeper, _rest = path.partition("?")[0].partition("/")
        section = f"{host}/{folder}" if deeper or (folder and level == "folder") else host
        nodes.append(
            {
                "id": node.id,
                "label": slash + path or host,
                "url": node.url,
                "addresses": [host + slash + path],
                "tags": {"section": [section]},
                "cited": cited[node.id],
                "pagerank": node.pagerank,
            }
        )
    counted = "" if graph.counted.links == ALL_LINKS else describe_links(graph.counted.links)
    return _reply(nodes, graph.node_count, _heaviest(edges), counted)
