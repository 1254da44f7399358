"""The review: a queue of entities, the evidence on each, and one key to decide."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator
from django.utils.translation import ngettext

from vortex_client import Filters
from vortex_idl.domain.counting import without_shares
from vortex_web import background_peeks, codes, fields, words
from vortex_web.access import edits, reads
from vortex_web.models import Level
from vortex_web.replies import confirm_first, dialog, done, done_in_place, here
from vortex_web.selection import selectable
from vortex_web.site_corpus import ROWS, SiteCorpus
from vortex_web.tab_wave import require_current, tab_wave
from vortex_web.views import learning

MOST_ROWS = 10_000
CITERS, QUOTES, PAGES = 8, 2, 6
EXCERPT = 480


def queue(
    request: HttpRequest, corpus: SiteCorpus, filters: Filters, order: str = ""
) -> dict[str, Any]:
    """The head of a queue. The script asks for a longer one as it goes.

    `order` replaces that of the address. Only so can it be the learned one, which is the review's.
    """
    settings = corpus.settings()
    has_topic = bool(settings.keywords)
    orders = {
        name: text for name, text in words.QUEUE_ORDERS.items() if has_topic or name != "topic"
    }
    if order != "likely":
        order = order or request.GET.get("order", "")
        order = order if order in orders else "cited"
    rows = min(MOST_ROWS, fields.number(request.GET.get("rows") or str(ROWS), "rows"))
    # Share buttons are on every page, and would put their platforms at the head of every review.
    links = without_shares(str(settings.count_links)) if order == "cited" else ""
    found = corpus.slice_of_entities(
        filters, rows, order=order, descending=order != "name", with_members=True, links=links
    )
    entities = [entity for entity in found.entities if entity.id]
    members = selectable(request, found.members)
    return {
        "entities": entities,
        "total": members.size,
        "selectable": members,
        "order": order,
        "orders": orders,
        "is_learned": found.ranking and found.ranking.learned,
    }


@reads
def review(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    status = "UNDECIDED" if request.GET.get("status") == "UNDECIDED" else "DISCOVERED"
    filters, asked = fields.filters(request.GET) | {"status": status}, request.GET.get("order", "")
    if "rows" in request.GET:
        order = asked or learning.order_in_force("", corpus.review(fresh=False))
        return render(request, "parts/review_queue.html", queue(request, corpus, filters, order))
    progress = corpus.review(fresh=False)
    context = queue(request, corpus, filters, learning.order_in_force(asked, progress))
    context |= learning.progress_context(corpus, progress) | {
        "asked": asked and context["order"],
        "orders": words.REVIEW_ORDERS | context["orders"],
        "peeking": background_peeks.state_of(corpus) if _may_peek(request) else None,
        "reviewed": status,
        "status": corpus.status(),
    }
    return render(request, "review.html", context)


def _may_peek(request: HttpRequest) -> bool:
    return bool(vars(request)["level"] >= Level.EDITOR and tab_wave(request).is_current)


def _evidence(request: HttpRequest, corpus: SiteCorpus, id: int, fetching: bool) -> HttpResponse:
    # The map may count other links than the corpus does.
    links = request.GET.get("links", "")
    entity = corpus.slice_of_entities({"entities": id}, links=links).entities[0]
    edges = corpus.slice_of_edges(10 * CITERS, target=id, links=links)
    # A citation from inside the corpus says more than a heavier one from outside.
    ranked = sorted(edges.links, key=lambda edge: codes.precedence(edge.source.status))
    citers = ranked[:CITERS]
    home = corpus.page_at(entity.home_page) if entity.home_page else None
    if entity.crawled_pages and not (home and home.captured_at):
        read = corpus.slice_of_pages(id, 1, outcomes=["ok"], with_text=True).pages
        home = read[0] if read else home
    tried = home and codes.OUTCOME_GROUPS[home.outcome] != "unread"
    latest = None if tried else corpus.status().iteration
    # A peek tells of the site as it is now, so it is no evidence of an older wave.
    wants_peek = not (home and home.captured_at) and tab_wave(request).is_current
    peek = next(iter(corpus.peeks(id)), None) if wants_peek else None
    is_peeked = peek is not None and peek.outcome == "ok"
    is_queued = wants_peek and _may_peek(request) and corpus.peek_progress(id).waiting > 0
    is_crawled = latest and latest.state == "running" and (fetching or latest.peek)
    text = peek.text if peek and is_peeked else (home.text or "") if home else ""
    context = {
        "entity": entity,
        "citers": [
            (
                edge,
                corpus.slice_of_links(
                    QUOTES, source_entity=edge.source.id, target_entity=id, links=links
                ).links,
            )
            for edge in citers
        ],
        "citer_count": edges.total,
        "links": links or None,
        "counts_all": edges.counted and edges.counted.links == "all",
        "pages": corpus.slice_of_pages(id, PAGES, order="indegree").pages,
        "home": home if tried else None,
        "peek": peek,
        "is_peeked": is_peeked,
        "is_unread": wants_peek and not peek,
        "excerpt": Truncator(text[: 2 * EXCERPT]).chars(EXCERPT),
        "poll": 1 if is_crawled else None,
        "fetching": is_queued or is_crawled,
    }
    return render(request, "parts/evidence.html", context)


@reads
def evidence(request: HttpRequest, corpus: SiteCorpus, id: int) -> HttpResponse:
    return _evidence(request, corpus, id, "fetching" in request.GET)


@edits
def read_home(request: HttpRequest, corpus: SiteCorpus, id: int) -> HttpResponse:
    require_current(request)
    corpus.peek(id, wait=False)
    return _evidence(request, corpus, id, fetching=False)


@edits
def read_homes(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    require_current(request)
    count = len(corpus.start_peeks(fields.selection(request, corpus)))
    return done(
        request, ngettext("Fetching %d home page.", "Fetching %d home pages.", count) % count
    )


# The next two are the first release's. They crawl the home page, where the two above only peek.


@edits
def peek(request: HttpRequest, corpus: SiteCorpus, id: int) -> HttpResponse:
    require_current(request)
    corpus.crawl(entities=id, peek=True, wait=False)
    return _evidence(request, corpus, id, fetching=True)


@edits
def peek_many(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    require_current(request)
    ids = fields.selection(request, corpus)
    corpus.crawl(entities=ids, peek=True, wait=False)
    news = ngettext("Fetching %d home page.", "Fetching %d home pages.", len(ids))
    return done(request, news % len(ids))


@edits
def keywords(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    if "keywords" not in request.POST:
        seen = vars(request)["corpus_info"].last_step  # It shows them as they are now.
        return dialog(request, "keywords", keywords=corpus.settings().keywords, seen=seen)
    change = corpus.configure(keywords=", ".join(request.POST.get("keywords", "").splitlines()))
    return done(request, change, here(request, "review", order="topic"))


@reads
def merges(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    return render(request, "merges.html")


@reads
def suggestions(request: HttpRequest, corpus: SiteCorpus) -> HttpResponse:
    """They take a look at every entity, so they come after the screen, and outlive a merge."""
    return render(request, "parts/merges.html", {"suggestions": corpus.suggestions()})


@edits
def merge(request: HttpRequest, corpus: SiteCorpus, id: int, into: int) -> HttpResponse:
    """One click is enough, unless the merge would drop a name, a status or a tag."""
    if "confirmed" not in request.POST:
        preview = corpus.merge_suggested(id, into, preview=True)
        if all(one.choice == "add" for one in preview.overwrites):
            return done_in_place(request, corpus.as_previewed(preview).merge_suggested(id, into))
    return confirm_first(request, lambda preview: corpus.merge_suggested(id, into, preview=preview))


@edits
def dismiss(request: HttpRequest, corpus: SiteCorpus, id: int, into: int) -> HttpResponse:
    return done_in_place(request, corpus.dismiss_suggestion(id, into))
