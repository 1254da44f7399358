"""The entity graphs of all waves, gathered into one that says what each wave saw."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import starmap

from vortex_client.connection import queries
from vortex_client.connection.session import Session
from vortex_client.formats.maps.appearance import make_map
from vortex_client.formats.maps.measures import graph_measures
from vortex_client.formats.writers import records
from vortex_client.formats.writers.dynamic_gexf import (
    FIXED_NODE_ATTRIBUTES,
    DynamicEdge,
    DynamicNetwork,
    DynamicNode,
)
from vortex_idl.domain.counting import describe
from vortex_idl.domain.times import iso_time
from vortex_idl.domain.verdicts import standing_code
from vortex_idl.generated.model import Counted, Entity, EntityFilter, EntityQuery, GraphQuery
from vortex_idl.generated.waves import Sightings, Wave

Pair = tuple[int, int]


@dataclass
class Timeline:
    """Waves go by their numbers, from 1. An edge goes by the ids of its ends."""

    waves: dict[int, Wave]
    entities: dict[int, dict[int, Entity]] = field(default_factory=dict)
    """Each entity, as each wave has it."""
    weights: dict[Pair, dict[int, int]] = field(default_factory=dict)
    """Each edge's weight in the waves that saw it."""
    unknown: dict[Pair, set[int]] = field(default_factory=dict)
    """For an edge, the waves that could not have seen it."""
    counted: Counted = field(default_factory=Counted)
    """Its `unknown` is the sum over all waves."""


def read_timeline(session: Session, asked: GraphQuery) -> Timeline:
    chosen = asked.filter
    waves = {wave.name: wave for wave in session.core.listWaves(session.name)}
    # A dated wave takes its place by its date, however late it was started.
    in_time = (waves[name] for name in session.core.getStatus(session.name).chronology)
    timeline = Timeline(dict(enumerate(in_time, 1)))
    sessions = {number: replace(session, wave=wave.name) for number, wave in timeline.waves.items()}
    by_wave = chosen.around, chosen.crawled, chosen.verdicts, chosen.min_cited
    if any(condition is not None for condition in by_wave):
        # These pass other entities in each wave. One that passes in any wave is kept in all of
        # them, or its edges would seem to come and go.
        query = EntityQuery(
            filter=chosen, exact_ranks=False, implied_start_pages=False, links=asked.links
        )
        ids = {entity.id for one in sessions.values() for entity in queries.entities(one, query)}
        chosen = EntityFilter(ids=sorted(ids))
    for number, one in sessions.items():
        graph = queries.entity_graph(one, replace(asked, filter=chosen))
        unknown = timeline.counted.unknown + graph.counted.unknown
        imported = timeline.counted.imported + graph.counted.imported
        timeline.counted = replace(graph.counted, unknown=unknown, imported=imported)
        # The waves must be counted alike, even if somebody changes the setting meanwhile.
        asked = replace(asked, links=graph.counted.links)
        for entity in graph.nodes:
            timeline.entities.setdefault(entity.id, {})[number] = entity
        for source, target, weight in graph.edges:
            timeline.weights.setdefault((source, target), {})[number] = weight
    _find_unknown(session, timeline)
    return timeline


def _find_unknown(session: Session, timeline: Timeline) -> None:
    pairs = [pair for pair, seen in timeline.weights.items() if len(seen) < len(timeline.waves)]
    sightings = Sightings(
        waves=[wave.name for wave in timeline.waves.values()],
        sources=[source for source, _ in pairs],
        targets=[target for _, target in pairs],
        seen=[[] for _ in timeline.waves],
        links=timeline.counted.links,
    )
    for place, pair in enumerate(pairs):
        for wave in timeline.weights[pair]:
            sightings.seen[wave - 1].append(place)
    for wave, places in enumerate(session.core.findUnknownLinks(session.name, sightings), 1):
        for place in places:
            timeline.unknown.setdefault(pairs[place], set()).add(wave)


def dynamic_network(
    timeline: Timeline,
    kinds: records.CategoryKinds,
    color_by: str,
    is_category: bool,
    with_notes: bool,
) -> DynamicNetwork:
    """The map is laid out once, from the edges of all waves, so that the nodes hold still."""
    entities = [next(iter(by_wave.values())) for _, by_wave in sorted(timeline.entities.items())]
    edges = sorted(timeline.weights.items())
    heaviest = ((*pair, max(weights.values())) for pair, weights in edges)
    picture = make_map(entities, heaviest, color_by, is_category)
    unknown_links = Counter(
        (source, wave) for (source, _), waves in timeline.unknown.items() for wave in waves
    )
    linked: defaultdict[int, set[int]] = defaultdict(set)
    for pair, weights in edges:
        for end in pair:
            linked[end].update(weights)

    measures = {
        wave: graph_measures(
            [id for id, by_wave in timeline.entities.items() if wave in by_wave],
            (pair for pair, weights in edges if wave in weights),
        )
        for wave in timeline.waves
    }

    def seen_in(wave: int, entity: Entity) -> records.Record:
        return vars(entity) | {
            "wave": timeline.waves[wave].name,
            "crawled": entity.crawled_pages > 0,
            "verdict": entity.verdict and standing_code(entity.verdict),
            "unknown_links": unknown_links[entity.id, wave],
            **measures[wave][entity.id],
        }

    def node(entity: Entity) -> DynamicNode:
        fixed = records.flat_entity(records.entity_record(entity, kinds, with_notes))
        by_wave = {
            wave: seen_in(wave, one)
            for wave, one in timeline.entities[entity.id].items()
            if one.pages or one.verdict or wave in linked[one.id] or unknown_links[one.id, wave]
        }
        return DynamicNode(fixed | picture.node_style(entity.id), by_wave)

    return DynamicNetwork(
        {number: wave.name for number, wave in timeline.waves.items()},
        " ".join([*starmap(_describe, timeline.waves.items()), describe(timeline.counted)]),
        FIXED_NODE_ATTRIBUTES | {f"tag_{name}": str for name in kinds},
        map(node, entities),
        (
            DynamicEdge(*pair, weights, sorted(timeline.unknown.get(pair, ())))
            for pair, weights in edges
        ),
    )


def _describe(number: int, wave: Wave) -> str:
    first, last = iso_time(wave.first_capture), iso_time(wave.last_capture)
    captured = f"captured from {first} to {last}" if first else "with no capture"
    return f'Time {number} is the wave "{wave.name}", {captured}.'
