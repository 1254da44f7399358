"""Graphs as GEXF and GraphML. Nodes and edges stream through."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import IO, Any

from vortex_client.formats.writers.content import Columns, Network
from vortex_client.formats.writers.output import (
    NOT_IN_XML,
    filled,
    filled_with_numbers,
    text_stream,
)
from vortex_client.formats.writers.records import Record

_GEXF_TYPES = {str: "string", int: "integer", float: "double", bool: "boolean"}
_GRAPHML_TYPES = _GEXF_TYPES | {int: "int"}
# A parser would read a bare tab or line break in an attribute as a space.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    blank: f"&#{ord(blank)};" for blank in "\t\n\r"
}
# What the id of a GraphML key cannot hold, since it must be an XML name token.
_NOT_IN_KEY = re.compile("[^-.0-9A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u037d\u037f-\u1fff\u3001-\ud7ff]")
_LOOK = '<viz:color r="%s" g="%s" b="%s"/><viz:position x="%s" y="%s" z="0"/><viz:size value="%s"/>'


def xml_text(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    for character, escape in _ESCAPES.items():
        if character in value:
            value = value.replace(character, escape)
    return value if value.isprintable() else NOT_IN_XML.sub("", value)


def present_values(node: Record, attributes: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, name in enumerate(attributes):
        if (value := node.get(name)) is not None and value != "":
            yield number, xml_text(value)


def gexf_start(description: str, dated: bool = True) -> str:
    today = f' lastmodifieddate="{date.today()}"' if dated else ""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">\n'
        f"<meta{today}><creator>Vortex</creator>"
        f"<description>{xml_text(description)}</description></meta>\n"
    )


def gexf_attributes(attributes: dict[str, type], first_id: int = 0) -> str:
    return "".join(
        f'<attribute id="{number}" title="{xml_text(name)}" type="{_GEXF_TYPES[kind]}"/>\n'
        for number, (name, kind) in enumerate(attributes.items(), first_id)
    )


def gexf_look(node: Record) -> str:
    return _LOOK % (*bytes.fromhex(node["color"][1:]), node["x"], node["y"], node["size"])


def _xml_column(values: Sequence[Any]) -> Sequence[Any]:
    """Values that `%s` spells as `xml_text` does. Most need no change, which is quick to see."""
    kinds = set(map(type, values))
    if kinds <= {int, float} or (kinds == {str} and xml_text(whole := "".join(values)) == whole):
        return values
    return list(map(xml_text, values))


def _values(nodes: Columns, elements: dict[str, str]) -> tuple[str, list[Sequence[Any]]]:
    """A template and its columns, for the attributes of some nodes. Empty ones are left out.

    `elements` has each attribute's element, with `%s` for its value.
    """
    template, columns = "", []
    for name, element in elements.items():
        values = nodes[name]
        if all(values) or {None, ""}.isdisjoint(values):  # The first test is quicker.
            template += element
            columns.append(_xml_column(values))
        else:
            template += "%s"
            columns.append(["" if one in (None, "") else element % xml_text(one) for one in values])
    return template, columns


def _channel_columns(colors: Sequence[str]) -> Columns:
    channels = bytes.fromhex("".join(colors).replace("#", ""))
    return {name: channels[place::3] for place, name in enumerate("rgb")}


def write_gexf(network: Network, stream: IO[bytes], dated: bool = True) -> None:
    attvalues = {
        name: f'<attvalue for="{number}" value="%s"/>'
        for number, name in enumerate(network.attributes)
    }

    def elements(nodes: Columns) -> str:
        values, columns = _values(nodes, attvalues)
        template = f'<node id="%s" label="%s"><attvalues>{values}</attvalues>'
        columns = [nodes["id"], _xml_column(nodes[network.label]), *columns]
        if network.is_map:
            template += _LOOK
            columns += _channel_columns(nodes["color"]).values()
            columns += nodes["x"], nodes["y"], nodes["size"]
        return filled(template + "</node>\n", columns)

    with text_stream(stream) as text:
        text.write(gexf_start(network.description, dated))
        text.write('<graph defaultedgetype="directed">\n<attributes class="node">\n')
        text.write(gexf_attributes(network.attributes))
        text.write("</attributes>\n<nodes>\n")
        text.writelines(map(elements, network.batches))
        text.write("</nodes>\n<edges>\n")
        edge, end = '<edge id="%d" source="%d" target="%d" weight="%d"/>\n', 0
        for edges in network.edges:
            start, end = end, end + len(edges[0])
            text.write(filled_with_numbers(edge, [range(start, end), *edges]))
        text.write("</edges>\n</graph>\n</gexf>\n")


def _graphml_keys(names: Iterable[str]) -> list[str]:
    """An id for each attribute, as near to its name as can be. Gephi goes by ids, in any case."""
    keys: dict[str, str] = {}
    for name in names:
        key = _NOT_IN_KEY.sub("_", name)
        while key.lower() in keys:
            key += "_"
        keys[key.lower()] = key
    return list(keys.values())


def write_graphml(network: Network, stream: IO[bytes]) -> None:
    attributes = {"label": str} | network.attributes
    if network.is_map:  # Gephi knows these by their names.
        attributes |= {"x": float, "y": float, "size": float, "r": int, "g": int, "b": int}
    keys = _graphml_keys(attributes)
    data = {
        name: f'<data key="{key}">%s</data>' for name, key in zip(attributes, keys, strict=True)
    }

    def elements(nodes: Columns) -> str:
        nodes = nodes | {"label": nodes[network.label]} | _channel_columns(nodes.get("color", ()))
        template, columns = _values(nodes, data)
        return filled(f'<node id="%s">{template}</node>\n', [nodes["id"], *columns])

    with text_stream(stream) as text:
        text.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            '<key id="weight" for="edge" attr.name="weight" attr.type="int"/>\n'
        )
        for key, (name, kind) in zip(keys, attributes.items(), strict=True):
            described = f'attr.name="{xml_text(name)}" attr.type="{_GRAPHML_TYPES[kind]}"'
            text.write(f'<key id="{key}" for="node" {described}/>\n')
        text.write(
            f'<graph edgedefault="directed">\n<desc>{xml_text(network.description)}</desc>\n'
        )
        text.writelines(map(elements, network.batches))
        edge = '<edge source="%d" target="%d"><data key="weight">%d</data></edge>\n'
        text.writelines(filled_with_numbers(edge, edges) for edges in network.edges)
        text.write("</graph>\n</graphml>\n")
