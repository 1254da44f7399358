"""`vortex search`: the pages that match, who talks about a subject, and what to do with them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from vortex_cli.options import (
    Json,
    Preview,
    Statuses,
    TagFilter,
    WaveName,
    open_corpus,
    output_option,
)
from vortex_cli.output import count, say, say_change, say_json, say_table, terminal_safe, warn
from vortex_client import (
    Corpus,
    Filters,
    Hit,
    Hits,
    Refused,
    Shares,
    Timeline,
    highlighted,
    read_tags,
)

SHOWN = 20
SHOWN_COPIES = 3


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`-word` leaves a word out of a query. A space before it hides it from the options."""

        def excludes(word: str) -> bool:
            return word[:1] == "-" and word[1:2] not in ("", "-") and word not in ("-h", "-o")

        return super().parse_args(ctx, [f" {word}" if excludes(word) else word for word in args])


def search(
    query: Annotated[
        list[str],
        typer.Argument(metavar="QUERY", help='Words, "phrases", -word, OR, word*, site:, title:.'),
    ],
    any_word: Annotated[bool, typer.Option("--any", help="One of the words is enough.")] = False,
    order: Annotated[
        str, typer.Option("--order", metavar="ORDER", help="relevance, pagerank or bm25.")
    ] = "relevance",
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="At most; 0 for all. Default: 20, or all to a file."),
    ] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="The Nth lot of results.")] = 1,
    entity: Annotated[
        list[str] | None, typer.Option("--entity", metavar="ENTITY", help="Only in it. Repeatable.")
    ] = None,
    status: Statuses = None,
    tag: TagFilter = None,
    and_tag: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATEGORY=VALUE", help="Also with this tag, even in --tag's category."
        ),
    ] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="CODE,...", help="Only pages in these, as in en,fr.")
    ] = None,
    detected_language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE,...", help="The same by their text, whatever they declare."),
    ] = None,
    main: Annotated[
        bool, typer.Option("--main", help="Look in the main text, not in menus and banners.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Published then or later: 2024-03-31, 2024-03 or 2024."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Published then or earlier.")
    ] = None,
    fold: Annotated[
        str,
        typer.Option(metavar="COPIES", help="What makes one hit: duplicates, identical or none."),
    ] = "duplicates",
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Add each hit's main text to --json or a file.")
    ] = False,
    over_time: Annotated[
        bool, typer.Option("--over-time", help="Count the hits by date of publication.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="CATEGORY", help="With --over-time, for each value.")
    ] = None,
    interval: Annotated[
        str | None, typer.Option(metavar="UNIT", help="With --over-time: day, month or year.")
    ] = None,
    by_entity: Annotated[
        bool, typer.Option("--by-entity", help="Count the matching pages by entity and by tag.")
    ] = False,
    set_status: Annotated[
        str | None, typer.Option(metavar="S", help="Give this status to the matching entities.")
    ] = None,
    add_tag: Annotated[
        list[str] | None, typer.Option(metavar="CATEGORY=VALUE", help="Tag the matching entities.")
    ] = None,
    preview: Preview = False,
    output: Annotated[
        Path | None, output_option("Write the hits as .csv, .tsv, .xlsx, .json or .jsonl.")
    ] = None,
    wave: WaveName = None,
    as_json: Json = False,
) -> None:
    """Search the text of the crawled pages, in every status but OUT unless filtered."""
    editing = set_status is not None or bool(add_tag)
    if editing + by_entity + bool(output) > 1:
        raise typer.BadParameter("choose one: --by-entity, --output, or changes to the entities.")
    if over_time and (editing or by_entity or limit is not None or page > 1):
        raise typer.BadParameter("--over-time counts all hits: no --by-entity, --limit or change.")
    if (by is not None or interval is not None) and not over_time:
        raise typer.BadParameter("--by and --interval go with --over-time.")
    if with_text and (over_time or editing or by_entity or not (as_json or output)):
        raise typer.BadParameter("--with-text is for hits, with --json or --output.")
    if editing and (limit is not None or page > 1):
        raise typer.BadParameter("a change applies to all the matching entities, with no --limit.")
    if preview and not editing:
        raise typer.BadParameter("--preview goes with --set-status or --add-tag.")
    text, most = _query(query), (None if output else SHOWN) if limit is None else limit or None
    start = (page - 1) * (most or 0)
    filters = Filters(entities=entity, status=status, tag=tag, and_tag=and_tag)
    asked: dict[str, Any] = {"any": any_word, "main": main, "since": since, "until": until}
    asked |= {"language": language, "detected_language": detected_language, **filters}
    with open_corpus(wave) as corpus:
        if over_time:
            timeline = corpus.search_timeline(text, by=by, interval=interval, fold=fold, **asked)
            _warn_all(timeline.notes)
            if output:
                rows = corpus.export_timeline(timeline, output).rows
                return say(f"Wrote {count(rows, 'row')} to {output}.")
            return say_json(timeline) if as_json else _say_timeline(timeline, fold)
        if editing or by_entity:
            shares = corpus.search_entities(text, **asked)
            _warn_all(shares.notes)
            if editing:
                return _edit(corpus, shares, set_status, add_tag, preview, as_json)
            return _say_shares(shares, slice(start, most and start + most), as_json)
        hits = corpus.search(
            text, order=order, fold=fold, with_text=with_text, start=start, limit=most, **asked
        )
        _warn_all(hits.notes)
        if output:
            if folded := hits.pages - hits.total:
                copies = count(folded, "copy is", "copies are")
                warn(f"{copies} folded into other hits. --fold none lists every page.")
            return say(f"Wrote {count(corpus.export_hits(hits, output).rows, 'hit')} to {output}.")
        for number, hit in enumerate(hits, start + 1):
            say_json(hit) if as_json else _say_hit(number, hit)
        warn(_total(hits, start, page))


def _query(words: list[str]) -> str:
    """Among several arguments, one that the shell was told to keep together is a phrase."""

    def quoted(word: str) -> str:
        if len(words) == 1 or " " not in word or '"' in word:
            return word
        start = next(each for each in ("-title:", "title:", "-", "") if word.startswith(each))
        return f'{start}"{word.removeprefix(start)}"'

    return " ".join(quoted(word.strip()) for word in words)


def _warn_all(notes: list[str]) -> None:
    for note in notes:
        warn(note)


def _marked(text: str, marks: list[int]) -> str:
    pieces = [(terminal_safe(piece), marked) for piece, marked in highlighted(text, marks)]
    if sys.stdout.isatty():
        return "".join(typer.style(each, bold=True) if marked else each for each, marked in pieces)
    return "".join(f"[{each}]" if marked else each for each, marked in pieces)


def _say_hit(number: int, hit: Hit) -> None:
    facts = [f"{hit.entity_name} ({hit.entity_id}, {hit.entity_status})"]
    facts += [f"published {hit.published}"] if hit.published else []
    facts += [
        f"score {hit.score:.3g}",
        f"PageRank {hit.pagerank:.3g}" if hit.pagerank else "no PageRank yet",
    ]
    facts += [f"and {count(hit.copies, 'copy', 'copies')}"] if hit.copies else []
    print(f"{number}. {_marked(hit.title, hit.title_marks) or '(no title)'}")
    say(f"   {hit.url}")
    print(f"   {_marked(hit.snippet, hit.snippet_marks)}")
    say(f"   {'; '.join(facts)}")
    for copy in hit.copy_pages[:SHOWN_COPIES]:
        say(f"   also at {copy.url}")
    if hit.copies > SHOWN_COPIES:
        say(f"   and at {hit.copies - SHOWN_COPIES:,} more")
    say()


def _total(hits: Hits, start: int, page: int) -> str:
    if not hits.total:
        return "No page matches."
    line = count(hits.total, "hit")
    if hits.pages > hits.total:
        line += f" ({hits.pages:,} pages with their copies)"
    if not len(hits):
        return f"{line}, which end before page {page}."
    if len(hits) < hits.total:
        line = f"{start + 1:,} to {start + len(hits):,} of {line}"
    return f"{line}." + (f" --page {page + 1} shows more." * (start + len(hits) < hits.total))


def _say_shares(shares: Shares, part: slice, as_json: bool) -> None:
    entities = shares.entities[part]
    if as_json:
        return say_json(vars(shares) | {"entities": entities})
    if not shares.pages:
        return warn("No page matches.")
    say_table(
        ("ID", "ENTITY", "STATUS", "PAGES", "OF", "SHARE"),
        (
            (*vars(one.entity).values(), one.pages, one.searched, f"{one.share:5.0%}")
            for one in entities
        ),
    )
    if shares.tags:
        say()
    say_table(
        ("CATEGORY", "VALUE", "ENTITIES", "PAGES", "OF", "SHARE"),
        (
            (one.category, one.value, one.entities, one.pages, one.searched, f"{one.share:5.0%}")
            for one in shares.tags
        ),
    )
    more = " --limit 0 lists them all." * (len(entities) < len(shares.entities))
    where = count(len(shares.entities), "entity")
    warn(f"{shares.pages:,} of {count(shares.searched, 'page')}, in {where}.{more}")


def _say_timeline(timeline: Timeline, fold: str) -> None:
    series, dated, undated = (
        (timeline.all, *timeline.values),
        sum(timeline.all.hits),
        timeline.all.undated,
    )
    if not dated + undated:
        return warn("No page matches.")
    names = ("(no value)" if one.value is None else one.value for one in timeline.values)
    rows: list[tuple[object, ...]] = list(
        zip(timeline.periods, *(one.hits for one in series), strict=True)
    )
    say_table(
        (timeline.interval.upper(), "ALL", *names),
        [*rows, ("no date", *(one.undated for one in series))],
    )
    line = f"{count(dated, 'hit')} with a date, and {undated:,} with none."
    warn(line + " Copies count once in each column, at their earliest date." * (fold != "none"))


def _edit(
    corpus: Corpus,
    shares: Shares,
    status: str | None,
    tags: list[str] | None,
    preview: bool,
    as_json: bool,
) -> None:
    added = read_tags(tags, corpus.categories)
    if empty := [category for category, values in added.items() if not values]:
        raise Refused(f"The tag {empty[0]!r} has no value. Write CATEGORY=VALUE.")
    # Rest of the world cannot be edited.
    if not (ids := [one.entity.id for one in shares.entities if one.entity.id]):
        return warn("No entity matches, so nothing changes.")
    say_change(corpus.edit(ids, status=status, add_tags=added, preview=preview), preview, as_json)
