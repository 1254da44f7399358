"""Links between typed URLs, as a table and its rows."""

from collections import defaultdict
from itertools import chain

from vortex_core.rulebook import Rulebook
from vortex_core.table import TableBuilder
from vortex_core.url import InvalidUrl, Url, shown
from vortex_idl.errors import Refused
from vortex_idl.model import Outlinks, UrlTable


def read_links(
    book: Rulebook, sources: list[str], targets: list[str], anchors: list[str]
) -> tuple[UrlTable, list[Outlinks], dict[int, str]]:
    """Also gives the reason for each link refused, by its index. Neither of its ends gets a row."""
    if len(sources) != len(targets) or len(anchors) not in (0, len(sources)):
        raise Refused("Each link needs a source and a target; and an anchor, if any has one.")
    builder = TableBuilder(book)
    rows: dict[str, int] = {}
    reasons: dict[str, str] = {}
    for text in dict.fromkeys(chain(sources, targets)):
        try:
            rows[text] = builder.add_url(Url.typed(text))
        except InvalidUrl as error:
            reasons[text] = f"{shown(text)} is not a valid URL: {error}."
    if reasons:
        refused = {
            index: reason
            for index, (source, target) in enumerate(zip(sources, targets, strict=True))
            if (reason := reasons.get(source) or reasons.get(target))
        }
        kept = (
            [cell for index, cell in enumerate(column) if index not in refused]
            for column in (sources, targets, anchors)
        )
        return *read_links(book, *kept)[:2], refused

    # For each source, its distinct targets with the first anchor text of each.
    found: defaultdict[int, dict[int, str]] = defaultdict(dict)
    ends = map(rows.__getitem__, sources), map(rows.__getitem__, targets)
    for start, end, anchor in zip(*ends, anchors or [""] * len(sources), strict=True):
        if not (texts := found[start]).get(end):
            texts[end] = anchor
    links = []
    for start, texts in found.items():
        texts.pop(start, None)
        labels = list(texts.values()) if any(texts.values()) else []
        links.append(Outlinks(source=start, targets=list(texts), anchors=labels))
    return builder.table(), links, {}
