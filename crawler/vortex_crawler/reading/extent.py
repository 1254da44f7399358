"""Where a page's main text lies in its tree, and where any other element lies in relation to it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from vortex_crawler.reading.regions import Mark, Region, Regions
from vortex_crawler.reading.sentences import INLINE

FEW_PASSAGES, MAX_PASSAGES = 5, 40
# A text of this many characters may still be a label.
LABEL = 30
# The share of the main text that the body must hold.
MOST = 0.85

# The first test only saves time.
_LONG_TEXTS = etree.XPath(
    f"descendant::text()[string-length() > {LABEL}][string-length(normalize-space()) > {LABEL}]"
)
_BLOCKS = ("p", "div", "br", "td", "dd", "li")
# These are parts of a text, so the body is what lies around them.
_WITHIN_TEXT = {"p", "li", "ul", "ol", "dl", "dd", "blockquote", "pre", "h1", "h2", "h3", *INLINE}


@dataclass(slots=True)
class Passage:
    """A stretch of text that is too long for a label."""

    region: Region
    opening: str
    """Its first characters, squeezed."""
    length: int


def squeezed(text: str) -> str:
    """Without any spaces, since an extractor adds some and drops others."""
    return "".join(text.split())


def passages(root: etree._Element, regions: Regions) -> list[Passage]:
    """A sample of those outside links and menus."""
    # Most pages have paragraphs, and to look at only those is several times quicker.
    texts = [(one, text) for one in root.iter(*_BLOCKS) if len(text := _opening(one)) > LABEL]
    if len(found := _sample(texts, regions)) < FEW_PASSAGES:
        texts = [
            (text.getparent().getparent() if text.is_tail else text.getparent(), text)
            for text in _LONG_TEXTS(root)
        ]
        found = _sample(texts, regions)
    return found


def _opening(block: etree._Element) -> str:
    """The text with which it begins, or that follows its first child if that comes early."""
    if block.tag == "br":
        return (block.tail or "").strip()
    text = (block.text or "").strip()
    if len(text) <= LABEL and len(block):
        first = block[0]
        text = (first.tail or "").strip()
        if len(text) <= LABEL and first.tag in ("span", "font"):
            text = (first.text or "").strip()
    return text


def _sample(texts: list[tuple[etree._Element, str]], regions: Regions) -> list[Passage]:
    """Evenly spread. Each passage stands for those that are skipped too."""
    step, found = len(texts) // MAX_PASSAGES + 1, []
    for element, text in texts[::step]:
        region = regions.of(element.getparent() if element.tag == "br" else element)
        while region.tag in INLINE and region.tag != "a" and region.parent:
            region = region.parent
        is_text = region.tag not in ("a", "title", "option", "noscript")
        if is_text and region.nearest_mark() not in ("menu", "comment"):
            words = squeezed(text[:2000])
            found.append(Passage(region, words[:50], step * len(words)))
    return found


def weigh(found: list[Passage], main_text: str) -> dict[Region, float]:
    """How much of the main text each region holds. `main_text` is squeezed, and may be empty.

    A passage counts for less with each mark of a menu above it. A wrapper that only has such a name
    lowers all passages alike.
    """
    weights: dict[Region, float] = defaultdict(float)
    factors: dict[Region | None, float | None] = {}
    for passage in found:
        if not main_text or passage.opening in main_text:
            if (marked := passage.region.marked) not in factors:
                factors[marked] = _factor(marked, 0.5 if main_text else 0.1)
            if (factor := factors[marked]) is not None:
                weights[passage.region] += passage.length * factor
    return weights


def _factor(marked: Region | None, for_each_mark: float) -> float | None:
    """What a passage counts for below this region. None if it is in a comment."""
    marks: list[Mark | None] = []
    while marked and len(marks) < 10:
        marks.append(marked.mark)
        marked = marked.parent.marked if marked.parent else None
    if marks.count("comment") >= 2:
        return None
    return for_each_mark ** (len(marks) - marks.count("main") - marks.count("article"))


def holder(weights: Mapping[Region, float]) -> Region | None:
    """The innermost element that holds most of the weight, and is no mere paragraph or list."""
    needed = MOST * sum(weights.values())
    levels: dict[int, dict[Region, float]] = defaultdict(lambda: defaultdict(float))
    for region, weight in weights.items():
        levels[region.depth][region] = weight
    for depth in range(max(levels, default=-1), -1, -1):
        for region, weight in levels[depth].items():
            if weight >= needed and region.tag not in _WITHIN_TEXT:
                return region
            if region.parent:
                levels[depth - 1][region.parent] += weight
    return None


@dataclass(slots=True)
class Position:
    meeting: Region
    """The innermost element that holds both it and the body. It is the body for what lies in it."""
    mark: Mark | None
    """What the marks between the two make of it: `menu`, `side`, `comment`, `share` or nothing."""


class Extent:
    """Marks on the body and above it are ignored, since they wrap the page's own text too."""

    def __init__(self, body: Region) -> None:
        self.body = body
        self._positions = {region: Position(region, None) for region in body.upwards()}
        self.frame = next((one for one in body.upwards() if one.mark in ("main", "article")), None)
        """The part around the body that the markup calls the page's own, if any."""

    def position(self, region: Region) -> Position:
        if position := self._positions.get(region):
            return position
        new = []
        while not (position := self._positions.get(region)):
            new.append(region)
            assert region.parent
            region = region.parent
        for each in reversed(new):
            if each.mark:
                position = Position(position.meeting, inner_mark(position.mark, each.mark))
            self._positions[each] = position
        return position

    def is_framed(self, position: Position) -> bool:
        """Whether it lies in the frame. Without a frame, everything does."""
        return not self.frame or position.meeting.depth >= self.frame.depth


def inner_mark(outer: Mark | None, own: Mark | None) -> Mark | None:
    """What holds for an element with the mark `own`, inside one for which `outer` holds."""
    if own == "main":
        return None
    if own in (None, "article") or outer == "comment":
        return outer
    return outer if own == "side" and outer else own
