"""The entity graph of every wave as one dynamic GEXF graph, for Gephi's timeline.

Its time is the wave's number, from 1. Dates would not do: two waves may fall on one day, and an
old wave may be crawled again after a newer one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

from vortex_client.formats.writers.output import text_stream, write_all
from vortex_client.formats.writers.records import GRAPH_MEASURES, Record
from vortex_client.formats.writers.xml_graphs import (
    gexf_attributes,
    gexf_look,
    gexf_start,
    present_values,
    xml_text,
)

# What an entity is, whatever the wave. Its tags follow.
FIXED_NODE_ATTRIBUTES: dict[str, type] = {
    "name": str, "status": str, "home_page": str, "prefixes": str, "community": int,
}  # fmt: skip
# What each wave saw of it.
WAVE_NODE_ATTRIBUTES: dict[str, type] = {
    "wave": str, "crawled": bool, "verdict": str, "unknown_links": int, "pages": int,
    "crawled_pages": int, "cited": int, "indegree": int, "outdegree": int, "pagerank": float,
    **GRAPH_MEASURES,
}  # fmt: skip
# Gephi knows an edge's changing weight by the id `weight`. networkx keeps only the last value of
# that one, so `page_links` repeats it.
_EDGE_ATTRIBUTES = """<attributes class="edge" mode="static">
<attribute id="unknown_in" title="unknown_in" type="string"/>
</attributes>
<attributes class="edge" mode="dynamic">
<attribute id="weight" title="weight" type="double"/>
<attribute id="page_links" title="page_links" type="integer"/>
<attribute id="observation" title="observation" type="string"/>
</attributes>
"""


class DynamicNode(NamedTuple):
    fixed: Record
    """With its `id`, and its `x`, `y`, `size` and `color`."""
    by_wave: dict[int, Record]
    """For each wave that met it, by the wave's number."""


class DynamicEdge(NamedTuple):
    source: int
    target: int
    weights: dict[int, int]
    """For each wave that saw it."""
    unknown: Sequence[int]
    """The waves that could not have seen it."""


@dataclass
class DynamicNetwork:
    waves: dict[int, str]
    """Their names, by number."""
    description: str
    fixed_attributes: dict[str, type]
    nodes: Iterable[DynamicNode]
    edges: Iterable[DynamicEdge]


def _during(wave: int) -> str:
    # An interval includes both its ends, and Gephi refuses two values at one time.
    return f'start="{wave}.0" end="{wave}.999"'


def _spells(waves: Iterable[int]) -> str:
    spells = "".join(f"<spell {_during(wave)}/>" for wave in waves)
    return f"<spells>{spells}</spells>" if spells else ""


def write_dynamic_gexf(network: DynamicNetwork, stream: IO[bytes]) -> None:
    offset = len(network.fixed_attributes)

    def node_element(node: DynamicNode) -> str:
        values = [
            f'<attvalue for="{number}" value="{value}"/>'
            for number, value in present_values(node.fixed, network.fixed_attributes)
        ]
        values += [
            f'<attvalue for="{offset + number}" value="{value}" {_during(wave)}/>'
            for wave, seen in node.by_wave.items()
            for number, value in present_values(seen, WAVE_NODE_ATTRIBUTES)
        ]
        return (
            f'<node id="{node.fixed["id"]}" label="{xml_text(node.fixed["name"])}">'
            f"<attvalues>{''.join(values)}</attvalues>"
            f"{_spells(node.by_wave)}{gexf_look(node.fixed)}</node>\n"
        )

    def edge_element(number: int, edge: DynamicEdge) -> str:
        values = [
            f'<attvalue for="{name}" value="{weight}" {_during(wave)}/>'
            for name in ("weight", "page_links")
            for wave, weight in edge.weights.items()
        ]
        unknown = set(edge.unknown)
        for wave in network.waves:
            absence = "unknown" if wave in unknown else "absent"
            word = "seen" if wave in edge.weights else absence
            values.append(f'<attvalue for="observation" value="{word}" {_during(wave)}/>')
        if edge.unknown:
            names = "|".join(network.waves[wave] for wave in edge.unknown)
            values.append(f'<attvalue for="unknown_in" value="{xml_text(names)}"/>')
        return (
            f'<edge id="{number}" source="{edge.source}" target="{edge.target}">'
            f"<attvalues>{''.join(values)}</attvalues>{_spells(edge.weights)}</edge>\n"
        )

    with text_stream(stream) as text:
        text.write(gexf_start(network.description))
        text.write(
            '<graph defaultedgetype="directed" mode="dynamic" timeformat="double" '
            'timerepresentation="interval">\n<attributes class="node" mode="static">\n'
            f"{gexf_attributes(network.fixed_attributes)}</attributes>\n"
            '<attributes class="node" mode="dynamic">\n'
            f"{gexf_attributes(WAVE_NODE_ATTRIBUTES, offset)}</attributes>\n"
            f"{_EDGE_ATTRIBUTES}<nodes>\n"
        )
        write_all(text, map(node_element, network.nodes))
        text.write("</nodes>\n<edges>\n")
        write_all(text, (edge_element(number, edge) for number, edge in enumerate(network.edges)))
        text.write("</edges>\n</graph>\n</gexf>\n")
