"""The look of an entity graph: each node's place, size and colour, and the legend."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from vortex_client.formats.maps import layout
from vortex_client.formats.maps.layout import Floats, Ints, Points
from vortex_client.formats.writers.records import Record
from vortex_idl.domain.colours import NONE, OTHER, PALETTE, STATUS_COLOURS
from vortex_idl.generated.model import Entity

RADIUS = 1000
SEPARATED_NODES = 20_000


@dataclass
class Map:
    index: dict[int, int]
    """From an entity's id to its place in the lists."""
    points: Points
    sizes: Floats
    communities: Ints
    sources: Ints
    targets: Ints
    weights: Ints
    names: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    """That of each entity's first prefix, or ""."""
    colors: list[str] = field(default_factory=list)
    legend_title: str = ""
    legend: list[tuple[str, str, int]] = field(default_factory=list)
    """Each group's name, colour and number of entities."""

    def styles(self, part: slice) -> dict[str, list[Any]]:
        """The look of some nodes, as a list for each field."""
        sizes = self.sizes[part].tolist()
        # A size may lie just between two hundredths, where only Python's slow rounding is exact.
        rounded = {size: round(size, 2) for size in set(sizes)}
        return {
            "community": self.communities[part].tolist(),
            "x": self.points[part].real.round(2).tolist(),
            "y": self.points[part].imag.round(2).tolist(),
            "size": [rounded[size] for size in sizes],
            "color": self.colors[part],
        }

    def node_style(self, id: int) -> Record:
        at = self.index[id]
        return {name: values[0] for name, values in self.styles(slice(at, at + 1)).items()}


@dataclass
class MapNodes:
    """What a map needs of its entities, in parallel lists."""

    names: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    """Its status; or, to colour by a category, the `group_of` its values."""


def group_of(values: Iterable[str]) -> str:
    return " + ".join(sorted(values))


def make_map(
    entities: Iterable[Entity],
    links: Iterable[tuple[int, int, int]],
    color_by: str,
    is_category: bool,
) -> Map:
    ids, nodes = [], MapNodes()
    for one in entities:
        ids.append(one.id)
        nodes.names.append(one.name)
        nodes.keys.append(one.prefixes[0].key if one.prefixes else "")
        nodes.groups.append(group_of(one.tags.get(color_by, ())) if is_category else one.status)
    edges = np.fromiter(chain.from_iterable(links), np.int64).reshape(-1, 3)
    return colored(lay_out(ids, edges.T), nodes, color_by, is_category)


def lay_out(
    ids: Sequence[int], edges: Ints, on_step: Callable[[float], object] | None = None
) -> Map:
    """A map with no names or colours. Size follows the number of entities that link to a node.

    `edges` has three rows: the ids of the sources, those of the targets, and the weights.
    """
    index = {id: at for at, id in enumerate(ids)}
    sources, targets = layout.places(ids, edges[:2])
    undirected = layout.undirected(len(index), sources, targets)
    communities = layout.communities(undirected)
    cited = np.bincount(targets, minlength=len(index))
    scale = RADIUS / np.sqrt(max(len(index), 60))
    largest = max(0.36 * scale, RADIUS / 45)
    sizes = 0.09 * scale + (largest - 0.09 * scale) * (cited / cited.max(initial=1)) ** 0.7
    points = layout.positions(undirected, communities, on_step) * RADIUS
    if len(index) <= SEPARATED_NODES:
        points = layout.separate(points, sizes)
    return Map(index, points, sizes, communities, sources, targets, edges[2])


def colored(picture: Map, nodes: MapNodes, color_by: str, is_category: bool) -> Map:
    names, groups, communities = nodes.names, nodes.groups, picture.communities
    if color_by == "community" and not is_category:
        cited = np.bincount(picture.targets, minlength=len(names))
        by_citations = np.argsort(cited, kind="stable")
        leaders = dict(zip(communities[by_citations].tolist(), by_citations.tolist(), strict=True))
        titles = {n: f"{n}. Around {names[at]}" if n else "" for n, at in leaders.items()}
        groups = [titles[n] for n in communities.tolist()]
    colors, legend = _color(groups, color_by == "status" and not is_category)
    return replace(
        picture, names=names, keys=nodes.keys, colors=colors, legend_title=color_by, legend=legend
    )


def _color(groups: list[str], by_status: bool) -> tuple[list[str], list[tuple[str, str, int]]]:
    counts = Counter(groups)
    without = counts.pop("", 0)
    ranked = sorted(counts, key=lambda group: (-counts[group], len(group.split(".")[0]), group))
    chosen = dict(zip(ranked, PALETTE, strict=False))
    if by_status:
        chosen = {status: str(color) for status, color in STATUS_COLOURS.items() if counts[status]}
    # A value of the same name must not pass for one of the last two entries.
    legend = [
        (f"“{group}”" if group.casefold() in ("other", "none") else group, color, counts[group])
        for group, color in chosen.items()
    ]
    others = sum(counts[group] for group in ranked[len(PALETTE) :])
    legend += [entry for entry in (("Other", OTHER, others), ("None", NONE, without)) if entry[2]]
    return [chosen.get(group, OTHER) if group else NONE for group in groups], legend
