"""The index against a plain reading of the texts, with segments so small that all of it is used."""

import random
import sqlite3
import zlib
from contextlib import closing
from itertools import pairwise

import pytest

from tests.jacomytree.rig import NAME, key
from tests.search.desk import Desk, page
from tests.search.test_snippets import random_text
from vortex_jacomytree import packed_texts, texts
from vortex_jacomytree.text_index import chunk_numbers, folding, index, segments
from vortex_jacomytree.text_index.token_stream import (
    INSIDE_MAIN,
    ONLY_MAIN,
    OUTSIDE_MAIN,
    TITLE,
    Entry,
    StreamBuilder,
)

WORDS = ["oak", "elm", "Élm", "ash", "ashes", "c", "C++", "c#", "水", "x" * 16, "x" * 17, "yew"]


def fields(entry):
    builder = StreamBuilder()
    builder.add(entry)
    found = {field: [] for field in range(4)}
    for token in builder.stream().tokens.tolist():
        if token >> 2:
            found[token & 3].append(builder.words[token >> 2].decode())
    return found


def test_any_text_is_indexed_as_the_tokens_that_a_query_would_have(monkeypatch):
    monkeypatch.setattr(chunk_numbers, "SLOT_BITS", 3)
    chance, builder = random.Random(3), StreamBuilder()
    some = [random_text(chance) for _ in range(200)]
    some += [" ".join(chance.choices(WORDS, k=30)) for _ in range(20)]
    for start in range(0, len(some), 7):
        builder.add(*(Entry(1, "", text, "") for text in some[start : start + 7]))
    words, tokens, _, starts = builder.stream()
    for text, (start, end) in zip(some, pairwise(starts), strict=True):
        indexed = [words[token >> 2].decode() for token in tokens[start:end] if token > 3]
        assert indexed == folding.tokens(text)


def test_main_text_is_marked_where_it_stands_and_only_the_rest_is_added():
    main = "Oak trees\n\n- grow slowly\n\nnot on the page\n\nare old"
    found = fields(Entry(1, "Title", "menu Oak trees grow slowly advert are older are", main))
    assert found == {
        TITLE: ["title"],
        OUTSIDE_MAIN: ["menu", "advert", "are", "older", "are"],
        INSIDE_MAIN: ["oak", "trees", "grow", "slowly"],
        ONLY_MAIN: ["not", "on", "the", "page", "are", "old"],
    }


def has(text, asked, is_prefix):
    tokens, last = folding.tokens(text), len(asked) - 1

    def fits(token, place):
        if is_prefix and place == last:
            return token.startswith(asked[place])
        return asked[place] in (token, token.rstrip("+#"))

    return any(
        all(fits(token, place) for place, token in enumerate(tokens[start : start + last + 1]))
        for start in range(len(tokens) - last)
    )


def test_phrases_prefixes_and_fields_hold_through_recrawls_merges_and_restarts(desk, tiny_segments):
    chance, pages = random.Random(5), {}

    def text(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))

    for turn in range(6):
        for number in chance.sample(range(30), 12):
            inside = text(8)
            main = chance.choice([None, inside, inside, f"n{number} {text(5)}"])
            body = f"{text(6)} {inside} {text(6)} {number}"
            pages[f"p{number}"] = page(body, text(2), main_text=main)
        desk.read(pages)
        if turn % 2:
            desk.restart()
        for _ in range(25):
            typed, kind = text(3), chance.choice(["any", "main", "title"])
            is_prefix = typed[-1] in "hkx" and chance.random() < 0.5
            names = {"any": ("title", "text"), "main": ("main_text",), "title": ("title",)}[kind]
            expected = {
                url
                for url, it in pages.items()
                if any(has(it[name] or "", folding.tokens(typed), is_prefix) for name in names)
            }
            query = f'{"title:" * (kind == "title")}"{typed}"{"*" * is_prefix}'
            assert desk.found(query, main=kind == "main") == expected, (query, kind)
        assert desk.faults() == []
    with desk.library.using(NAME) as corpus:
        sizes = [len(segment.texts) for segment in segments.read_all(corpus.db)]
    assert max(sizes) > 6 and sum(sizes) < 2.5 * len(pages)


def test_a_failed_batch_takes_back_the_segments_that_it_wrote(desk, tiny_segments):
    desk.read({f"p{n}": f"otter {n}" for n in range(20)})
    assert len(desk.found("otter")) == 20
    with desk.library.using(NAME) as corpus:
        ids = corpus.pages.find([key(f"a.example/p{n}") for n in range(20)])
        with pytest.raises(OSError), corpus.transaction():
            texts.write(corpus, {id: texts.Text("", f"heron {id}", "") for id in ids})
            raise OSError
    assert (len(desk.found("otter")), desk.found("heron"), desk.faults()) == (20, set(), [])


def test_every_stored_page_is_found_in_a_file_that_was_never_closed(desk, tiny_segments, tmp_path):
    """A copy of the file and its log is what a kill leaves: memory has no chance to save more."""
    desk.read({f"p{n}": f"otter {n}" for n in range(17)})
    with desk.library.using(NAME) as corpus:
        assert len(corpus.text_table.index.snapshot().recent.texts)
    (left := tmp_path / "left").mkdir()
    path = desk.library.path(NAME)
    for name in (path.name, f"{path.name}-wal"):
        (left / name).write_bytes(path.with_name(name).read_bytes())
    with closing(Desk(left)) as after:
        assert (len(after.found("otter")), after.faults()) == (17, [])


def test_texts_gather_for_a_large_segment_until_somebody_searches(desk, tiny_segments):
    desk.read({f"p{n}": f"otter {n}" for n in range(40)})

    def sizes():
        with desk.library.using(NAME) as corpus:
            return [len(segment.texts) for segment in segments.read_all(corpus.db)]

    def rewrite(count, word):
        with desk.library.using(NAME) as corpus, corpus.transaction():
            ids = corpus.pages.find([key(f"a.example/p{n}") for n in range(count)])
            texts.write(corpus, {id: texts.Text("", f"{word} {id}", "") for id in ids})

    assert sizes() == [14, 14, 12], "the end of the crawl writes what is left"
    rewrite(9, "heron")
    assert sizes() == [14, 14, 12]
    desk.library.release_idle(0)
    assert sizes() == [14, 12, 14], "the 9 new ones, merged with the 5 that were left"
    assert len(desk.found("heron")) == 9
    rewrite(4, "stork")
    assert sizes()[-1] == 4 and desk.faults() == []


def test_a_body_that_format_1_compressed_is_still_read():
    assert packed_texts.unpack(zlib.compress("été".encode())) == "été"
    assert packed_texts.unpack(packed_texts.pack("été")) == "été"


def test_a_text_that_is_cut_or_runs_on_is_damaged():
    packed = packed_texts.pack("été")
    for damaged in (packed[:-1], packed + b"more"):
        with pytest.raises(packed_texts.DAMAGE):
            packed_texts.unpack(damaged)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DELETE FROM index_blocks", "is not the one in the search index"),
        ("DELETE FROM index_segments", "blocks that nothing uses"),
        ("DELETE FROM texts", "lists text 1, which is not stored"),
        ("UPDATE texts SET title = 'heron'", "is not the one in the search index"),
        ("UPDATE bodies SET body = x'00'", "cannot be read"),
        ("UPDATE index_blocks SET postings = zeroblob(length(postings))", "index is damaged"),
        ("UPDATE index_blocks SET occurrences = x'00'", "index is damaged"),
        ("UPDATE index_segments SET texts = x'00'", "index cannot be read"),
    ],
)
def test_check_notices_an_index_that_disagrees_with_the_texts(desk, monkeypatch, damage, fault):
    monkeypatch.setattr(index, "RECENT_SIZE", 1)
    desk.read({"one": "otter " + "é" * 40_000})
    assert desk.faults() == []
    with closing(sqlite3.connect(desk.library.path(NAME))) as db, db:
        db.execute(damage)
    assert fault in " ".join(desk.faults())


def test_a_search_can_meet_a_word_that_a_crawl_is_just_numbering(desk):
    desk.read({"one": "otter"})
    with desk.library.using(NAME) as corpus:
        assert corpus.text_table.index.snapshot().recent_numbers[b"heron"]
    assert desk.found("heron OR otter") == {"one"}
