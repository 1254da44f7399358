"""Tags and filters for all templates. Whatever they are given is escaped."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from urllib.parse import urlencode

from django.template import Context, Library
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from vortex_client import Change, Entity, EntityRef, Link, Prefix, highlighted
from vortex_idl.domain import keys, verdicts
from vortex_idl.domain.outcomes import FINDINGS
from vortex_idl.domain.prefixes import prefix_url
from vortex_idl.domain.times import duration_text
from vortex_idl.generated.crawl import OUTCOMES, Coverage, is_iteration_state
from vortex_idl.generated.model import (
    NOTES,
    Outcome,
    Page,
    Verdict,
    Via,
    is_entity_status,
    is_verdict_code,
)
from vortex_idl.generated.waves import LinkChange
from vortex_web import codes, overwrites, reasons, refusals
from vortex_web.replies import here
from vortex_web.tab_wave import chosen_wave

register = Library()
register.filter(prefix_url)
register.filter(refusals.worded)
register.filter(refusals.without_paths)
register.filter(reasons.chance)
register.filter(reasons.reasons)
register.filter(reasons.emphasised)

_WEB = re.compile(r"https?://", re.IGNORECASE | re.ASCII)


@register.simple_tag(takes_context=True)
def to(context: Context, route: str, *arguments: object, **query: object) -> str:
    """An address in the present corpus and wave. `wave=None` leaves the wave out."""
    return here(context["request"], route, *arguments, **query)


@register.simple_tag(takes_context=True)
def in_wave(context: Context, path: str) -> str:
    """A path that has no query, in the present wave."""
    wave = chosen_wave(context["request"])
    return f"{path}?{urlencode({'wave': wave})}" if wave else path


@register.simple_tag(takes_context=True)
def wave_field(context: Context) -> str:
    """For a form that loads a screen. The browser drops the query of such a form's address."""
    wave = chosen_wave(context["request"])
    return format_html('<input type="hidden" name="wave" value="{}">', wave) if wave else ""


@register.simple_tag(takes_context=True)
def post(context: Context, route: str, *arguments: object, **values: object) -> str:
    """The attributes of a form or a button that posts. A second click is dropped."""
    url = here(context["request"], route, *arguments)
    return format_html('hx-post="{}" hx-sync="this:drop" hx-vals="{}"', url, json.dumps(values))


@register.simple_tag(takes_context=True)
def decides(context: Context, route: str, *arguments: object) -> str:
    """The attributes of an element on which decisions.js works. `route` takes the decisions."""
    request = context["request"]
    return format_html(
        'data-decide-url="{}" data-undo-url="{}" data-values-url="{}"',
        here(request, route, *arguments),
        here(request, "history-undo-decision"),
        here(request, "review-values"),
    )


@register.simple_tag(takes_context=True)
def tab(context: Context, label: str, route: str, *arguments: object, count: object = "") -> str:
    return format_html(
        '<a href="{}"{}>{} <span class="count">{}</span></a>',
        here(context["request"], route, *arguments),
        mark_safe(' aria-current="page"') if route == context["route"] else "",
        label,
        f"{count:,}" if isinstance(count, int) else "",
    )


@register.simple_tag
@cache  # A long list has hundreds.
def icon(name: str) -> str:
    sprite = static("vendor/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag(takes_context=True)
def entity_link(context: Context, entity: Entity | EntityRef) -> str:
    return format_html(
        '<a class="plain name clip" href="{}"><span class="dot {}" role="img" title="{}"></span>'
        "<bdi>{}</bdi></a>",
        here(context["request"], "entities-one", entity.id),
        entity.status,
        codes.BY_STATUS[entity.status].label,
        entity.name,
    )


@register.simple_tag(takes_context=True)
def overwrite_questions(context: Context, change: Change, must_ask: bool) -> object:
    return overwrites.questions(change, context["request"].POST, must_ask)


@register.filter
def web(url: str | None) -> str:
    """The address if it may be a link's target, or else nothing."""
    return url if url and _WEB.match(url) else ""


@register.filter
def bare(url: str) -> str:
    return re.sub(r"^https?://(www\.)?", "", url).removesuffix("/")


@register.simple_tag
def web_link(url: str, text: str | None = None) -> str:
    if not web(url):
        return format_html('<span class="clip">{}</span>', text or url)
    return format_html(
        '<a class="clip" href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">{1}</a>',
        url,
        text or bare(url),
    )


@register.filter
def place(where: Prefix | str) -> str:
    return keys.label(where if isinstance(where, str) else where.key)


@register.filter
def badge(code: str) -> str:
    """For a status, an iteration's state or a verdict."""
    label: object = code
    tone = code
    if is_entity_status(code):
        label = codes.BY_STATUS[code].label
    elif is_iteration_state(code):
        label = codes.STATE_LABELS[code]
    elif is_verdict_code(code):
        label, tone = codes.VERDICT_LABELS[code], "warning" if code in codes.TROUBLES else code
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.filter
def verdict_badge(verdict: Verdict) -> str:
    code = verdicts.standing_code(verdict)
    if code == "unreachable" and verdict.cause and verdict.cause.outcome == "not_archived":
        return format_html('<span class="badge warning">{}</span>', codes.NOT_ARCHIVED)
    return badge(code)


@register.filter
def is_gone(verdict: Verdict) -> bool:
    return verdicts.standing_code(verdict) in verdicts.GONE


@register.filter
def duration(seconds: float) -> str:
    return duration_text(seconds)


@register.filter
def is_trouble(verdict: Verdict | None) -> bool:
    return verdict is not None and verdicts.standing_code(verdict) in codes.TROUBLES


@register.filter
def has_gaps(verdict: Verdict | None) -> bool:
    """Whether anything was not read, even of a site that is complete."""
    return is_trouble(verdict) or bool(
        verdict and (verdict.cause or verdict.omitted or verdict.traps)
    )


@register.filter
def verdict_text(verdict: Verdict) -> str:
    return verdicts.verdict_text(verdict)


@register.filter
def shortfalls(coverage: Coverage) -> list[tuple[str, int]]:
    return verdicts.shortfalls(coverage.by_verdict, coverage.not_crawled)


@register.filter
def omitted(page: Page) -> str:
    return verdicts.omitted_text(page.omitted, of_a_page=True)


@register.filter
def outcome(code: Outcome) -> str:
    return _(OUTCOMES.get(code, code))


@register.filter
def is_finding(code: Outcome) -> bool:
    return code in FINDINGS


@register.filter
def outcome_group(code: Outcome) -> str:
    return codes.OUTCOME_GROUPS[code]


@register.filter
def change_badge(change: LinkChange) -> str:
    return format_html('<span class="badge {}">{}</span>', change, codes.BY_CHANGE[change].label)


@register.filter
def origin_badge(link: Link) -> str:
    """Nothing for a link that a crawl found, as most are."""
    if not (look := codes.BY_ORIGIN[link.origin]):
        return ""
    return format_html('<span class="badge origin" title="{}">{}</span>', look.hint, look.label)


@register.filter
def place_badge(link: Link) -> str:
    if not (look := codes.BY_PLACE[link.place]):
        return ""
    badge = '<span class="badge" data-place="{}" title="{}">{}</span>'
    return format_html(badge, link.place, look.hint, look.label)


@register.filter
def quotation(link: Link) -> str:
    """The sentence around a link, with the link's words in bold; or those words alone."""
    if not link.sentence:
        return Truncator(link.anchor).chars(200)
    # Words that come twice are left plain, since either could be the link.
    if not link.anchor or link.sentence.count(link.anchor) != 1:
        return link.sentence
    return format_html("{}<b>{}</b>{}", *link.sentence.partition(link.anchor))


@register.filter
def via(code: Via) -> object:
    return codes.VIA_LABELS[code]


@register.filter
def chips(tags: Mapping[str, list[str]]) -> str:
    pairs = [(name, value) for name, values in tags.items() if name != NOTES for value in values]
    return format_html_join(" ", '<span class="badge tag" title="{}">{}</span>', pairs)


@register.filter
def pairs(mapping: Mapping[str, object]) -> list[tuple[str, object]]:
    """In a template, `.items` would find a user's tag that is named "items"."""
    return list(mapping.items())


@register.filter
def at(mapping: Mapping[str, object], key: str) -> object:
    return mapping.get(key, "")


@register.filter
def when(seconds: int | None) -> str:
    """The browser rewrites it in local time."""
    if not seconds:
        return ""
    time = datetime.fromtimestamp(seconds, UTC)
    return format_html('<time datetime="{}">{}</time>', time.isoformat(), f"{time:%F %R} UTC")


@register.simple_tag
def options(choices: Mapping[str, object] | Iterable[str], chosen: object = None) -> str:
    labels = choices if isinstance(choices, Mapping) else {value: value for value in choices}
    return format_html_join(
        "",
        '<option value="{}"{}>{}</option>',
        [(value, " selected" * (value == chosen), label) for value, label in labels.items()],
    )


@register.filter
def marked(text: str, marks: list[int]) -> str:
    """A hit's title or snippet, with what matches highlighted."""
    pieces = [
        (format_html("<mark>{}</mark>", piece) if matches else piece,)
        for piece, matches in highlighted(text, marks)
    ]
    return format_html_join("", "{}", pieces)


@register.filter
def score(entity: Entity, order: str) -> str:
    """The figure that a list is sorted by."""
    if order == "pagerank":
        # A real rank is never 0. A large corpus has zeros until the background has ranked it.
        if not entity.pagerank:
            return _("not yet")
        return f"{entity.pagerank:.2%}" if entity.pagerank >= 1e-4 else "<0.01%"
    if order == "topic" and entity.topic is not None:
        return f"{entity.topic:.0%}"
    value = getattr(entity, order, None)
    return f"{value if isinstance(value, int) else entity.cited:,}"


@register.simple_tag(takes_context=True)
def more(
    context: Context, cursor: str | None, name: str = "", rows: str = "", **query: object
) -> str:
    """A table's last row, which gives way to the next ones.

    With two tables on a screen, `name` is both the cursor's parameter and the table body's id.
    """
    if not cursor:
        return ""
    request = context["request"]
    asked = urlencode({**dict(request.GET.lists()), **query, name or "cursor": cursor}, True)
    return format_html(
        '<tr class="more"><td colspan="12"><button type="button" class="quiet small" hx-get="{}?{}"'
        ' hx-select="#{} > tr" hx-target="closest tr" hx-swap="outerHTML">{}</button></td></tr>',
        request.path,
        asked,
        rows or name or "rows",
        _("Show more"),
    )
