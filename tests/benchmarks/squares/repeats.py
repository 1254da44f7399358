"""Corpora with very many waves or steps. A few are really made, and their rows are then copied."""

import sqlite3
from contextlib import closing, contextmanager

from tests.comparison.study import DOWN, Study, page
from tests.jacomytree.rig import NAME

SITES, ROUNDS = 5, 4


@contextmanager
def replacing(corpus, path):
    """The block changes a file, which then takes the place of a corpus."""
    with closing(sqlite3.connect(path)) as db, db:
        yield db
    corpus.vortex.delete_corpus(corpus.name)
    path.replace(corpus.vortex.data / "corpora" / f"{corpus.name}.vortex")


def _copy(db, table, copies, condition, **changed):
    """Repeat some rows. In `changed`, `n` is the number of the copy, from 1."""
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    db.execute(
        f"""WITH RECURSIVE copies (n) AS (SELECT 1 WHERE ?1 UNION ALL SELECT n + 1 FROM copies
        WHERE n < ?1) INSERT INTO {table} SELECT {", ".join(changed.get(c, c) for c in names)}
        FROM copies CROSS JOIN {table} WHERE {condition}""",
        (copies,),
    )


def _web(round):
    """Each site has another article in each round, with a link of its own. One article fails."""
    web = {}
    for site in range(SITES):
        article, cited = f"site{site}.test/{round}", f"site{(site + round + 1) % SITES}.test"
        web[f"site{site}.test"] = page(article, "always.test")
        web[article] = DOWN if site == round else page(cited)
    return web


def fill_waves(corpus, folder, count):
    """At most this many crawled waves. No two that follow each other have the same edges."""
    folder.mkdir(exist_ok=True)
    study = Study(folder)
    study.seed(*(f"site{site}.test" for site in range(SITES)))
    for round in range(ROUNDS):
        study.observe(f"w{round + 1}" if round else "first", _web(round))
    path = study.library.path(NAME)
    study.close()
    copies, later = max(0, count // ROUNDS - 1), f" + n * {ROUNDS}"
    with replacing(corpus, path) as db:
        _copy(db, "waves", copies, "1", id="id" + later, name=f"'w' || (id{later})")
        for table in ("wave_pages", "links", "fetches", "sites"):
            _copy(db, table, copies, "wave", wave="wave" + later)
        _copy(db, "iterations", copies, "1", wave="wave" + later, number="number" + later)
        for table in ("visits", "outcomes", "final_counts"):
            _copy(db, table, copies, "1", iteration="iteration" + later)
        db.execute(
            "UPDATE meta SET value = (SELECT max(id) FROM waves) WHERE name = 'current_wave'"
        )
    return (copies + 1) * ROUNDS


def fill_history(corpus, folder, entity, count):
    """This many steps, each of which renames the entity."""
    step = corpus.edit(entity, name="Last name").step
    corpus.backup(path := folder / "history.vortex")
    with replacing(corpus, path) as db:
        _copy(db, "steps", count - 1, f"id = {step}", id="id + n")
        own, later = f"step = {step}", {"step": "step + n"}
        before = "json_set(before, '$.name', 'Name ' || n)"
        _copy(db, "journal", count - 1, own, id="NULL", before=before, **later)
        _copy(db, "step_entities", count - 1, own, **later)
        _copy(db, "writes", count - 1, own, id="randomblob(16)", **later)
