"""Tables as JSON and JSON Lines, and graphs as the node-link JSON that networkx reads."""

import json
import re
from collections.abc import Iterable
from typing import IO

from vortex_client.formats.writers.content import Network, Sheet
from vortex_client.formats.writers.output import filled_with_numbers, text_stream

_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_json(sheet: Sheet, stream: IO[bytes]) -> None:
    with text_stream(stream) as text:
        _write_array(text, map(_json_text, sheet.records))
        text.write("\n")


def write_json_lines(sheet: Sheet, stream: IO[bytes]) -> None:
    with text_stream(stream) as text:
        text.writelines(_json_text(record) + "\n" for record in sheet.records)


def write_graph(network: Network, stream: IO[bytes]) -> None:
    with text_stream(stream) as text:
        # The first three fields are for networkx.node_link_graph.
        about = _json_text({"description": network.description})
        text.write(f'{{"directed": true, "multigraph": false, "graph": {about}, "nodes": ')
        _write_array(text, map(_json_text, network.nodes))
        text.write(', "edges": ')
        edge = ',\n{"source": %d, "target": %d, "weight": %d}'
        batches = (filled_with_numbers(edge, some) for some in network.edges)
        _write_array(text, (batch.removeprefix(",\n") for batch in batches))
        text.write("}\n")


def _json_text(value: object) -> str:
    text = _encode(value)
    # Some readers of JSON Lines also break lines at these.
    return text if text.isascii() else re.sub("[\x85\u2028\u2029]", _json_escape, text)


def _json_escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _write_array(text: IO[str], items: Iterable[str]) -> None:
    """A JSON array, an item to a line."""
    text.write("[")
    mark = "\n"
    for item in items:
        text.write(mark + item)
        mark = ",\n"
    text.write("\n]")
