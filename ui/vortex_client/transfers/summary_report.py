"""The paragraph that opens the methods report, and that can go into a paper as it is."""

from collections.abc import Iterable, Iterator

from vortex_client.connection import queries
from vortex_client.connection.session import Session
from vortex_client.formats.markdown import count, day, escaped, joined, period
from vortex_client.transfers import coding_report, flow_report
from vortex_idl.domain.counting import links_in_words
from vortex_idl.generated.crawl import Iteration, Status
from vortex_idl.generated.model import EntityFilter, GraphQuery
from vortex_idl.generated.provenance import FetchCount, Provenance


def paragraph(
    session: Session, record: Provenance, status: Status, iterations: list[Iteration]
) -> str:
    sentences = (
        *_start(session, record),
        *_crawl(record, status, iterations),
        *_entities(record, status.crawled_pages),
        *_network(session),
        *coding_report.summary(session),
    )
    return " ".join(sentences)


def _were(number: int) -> str:
    return f"{number:,} {'was' if number == 1 else 'were'}"


def _start(session: Session, record: Provenance) -> Iterator[str]:
    # A list of sites to keep out is entered like seeds, and is where no crawl starts.
    groups = [group for group in record.seed_groups if group.status != "OUT"]
    built = f"The web corpus “{escaped(queries.corpus_title(session))}” was built with Vortex"
    if not groups:
        yield f"{built}."
    else:
        seeds = count(sum(group.seeds for group in groups), "seed address", "seed addresses")
        when = period(min(group.time for group in groups), max(group.time for group in groups))
        yield f"{built}{', in part' * record.upgraded} from {seeds}, entered {when}."
    if record.upgraded:
        yield "It was begun with a release that did not record the seeds or all the settings."


def _span(values: Iterable[int | None]) -> str:
    known = sorted({value for value in values if value is not None})
    return f"{known[0]:,}" if len(known) == 1 else f"{known[0]:,} to {known[-1]:,}"


def _crawl(record: Provenance, status: Status, iterations: list[Iteration]) -> Iterator[str]:
    subject = f"Its wave “{escaped(status.wave)}”" if len(status.waves) > 1 else "It"
    crawls = [one for one in iterations if not one.files]
    if not crawls:
        yield f"{subject} has not been crawled."
    else:
        first, end = crawls[0].started_at, crawls[-1].ended_at
        when = period(first, end) if end else f"from {day(first)} on"
        source = f" in a web archive, as of {status.archive.date}," if status.archive else ""
        versions = dict.fromkeys(one.version for one in record.fetches)
        by = f" by Vortex {joined(list(filter(None, versions)))}" * (
            bool(versions) and None not in versions
        )
        yield f"{subject} was crawled{by}{source} {when}, in {count(len(crawls), 'iteration')}."
        if widening := len(record.widening):
            yield (
                f"Besides included entities, {count(widening, 'iteration')} could take up "
                "undecided ones that links had revealed."
            )
        if not end:
            yield "The last iteration is unfinished."
        if cancelled := sum(one.state == "cancelled" for one in crawls):
            yield f"Of the iterations, {_were(cancelled)} cancelled before the end."
    peeks = {one.number for one in crawls if one.peek}
    if counts := [one for one in record.fetches if one.iteration not in peeks]:
        yield _reach(counts, bool(status.archive))
    if files := len({file.sha256 for one in iterations for file in one.files}):
        yield f"Pages were imported from {count(files, 'web archive file')}."
        if any(one.files and one.state != "finished" for one in iterations):
            yield "An import was cut short, so its files were read only in part."
    if record.partly_reread:
        yield (
            "A rereading of the stored documents was cut short, so the texts and links of some "
            "pages were derived again, and those of others were not."
        )


def _reach(counts: list[FetchCount], is_dated: bool) -> str:
    scopes = {"entity": "within each entity", "web": "across sites"}
    used = [
        text for scope, text in scopes.items() if any(c.settings.scope == scope for c in counts)
    ]
    obeyed = {one.settings.obey_robots for one in counts}
    robots = "obeyed" if all(obeyed) else "obeyed only in part" if any(obeyed) else "not obeyed"
    depth, cap = (_span(getattr(c.settings, n) for c in counts) for n in ("depth", "max_pages"))
    return (
        f"Links were followed {' or '.join(used)} to a depth of {depth} "
        f"click{'s' * (depth != '1')} from the start pages, with a cap of {cap} "
        f"page{'s' * (cap != '1')} for each entity in an iteration"
        f"{f'; robots.txt was {robots}' * (not is_dated)}."
    )


def _entities(record: Provenance, pages: int) -> Iterator[str]:
    flow = flow_report.flow(record)
    (found, decided, included, read), (waiting, excluded, unread) = flow.stages, flow.losses
    if not found.total:
        yield "The corpus holds no web entity."
        return
    origins = [f"{number:,} {label}" for label, number in found.parts.items() if number]
    held = count(found.total, "web entity", "web entities")
    yield f"The corpus holds {held} (sites or parts of sites): {joined(origins)}."
    yield (
        f"Of these, {_were(included.total)} included, {excluded.total:,} excluded and "
        f"{waiting.total:,} not decided."
    )
    if reviewed := decided.parts["reviewed"]:
        accepted = included.parts["reviewed"]
        yield f"Review decided {count(reviewed, 'entity', 'entities')}, and included {accepted:,}."
    if unseen := sum(group.entities for group in record.entities if group.way == "cutoff"):
        yield f"By a threshold on a learned score, {_were(unseen)} decided without being seen."
    if listed := sum(group.entities for group in record.entities if group.way == "stop_list"):
        yield f"By a stop list, {_were(listed)} excluded without being seen."
    if pages or record.fetches:
        theirs = sum(group.pages for group in record.entities if group.status == "IN")
        yield (
            f"Of the included entities, {_were(read.total)} read, and {unread.total:,} not or only "
            f"in part. They hold {theirs:,} of the {count(pages, 'page')} read."
        )


def _network(session: Session) -> Iterator[str]:
    query = GraphQuery(filter=EntityFilter(statuses=["IN"]))
    graph = session.core.getWEGraph(session.name, query, session.wave)
    if not (graph.node_count and graph.counted):
        return
    counted, links = graph.counted, links_in_words(graph.counted.links)
    if counted.unknown:
        links += ", and those of unknown place"
    if not session.core.getSettings(session.name).count_nofollow:
        links += ", except those marked nofollow"
    imported = f"; {_were(counted.imported)} imported from a file" * bool(counted.imported)
    yield (
        f"The network of the included entities has {count(graph.edge_count, 'directed edge')}, "
        f"counting {links}{imported}."
    )
