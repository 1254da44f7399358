"""Format 1 to format 2: the corpus becomes the wave `first`, with captures and link origins."""

from collections.abc import Callable
from importlib.resources import files
from itertools import chain
from sqlite3 import Connection

from vortex_jacomytree.upgrades.format2 import credentials, links, pages, verdicts

# In this order: the date of a capture may come from its links, once the manual ones are apart.
_PARTS = (
    pages.list_in_wave,
    pages.compress_owners,
    links.list_sets,
    links.sort_by_origin,
    pages.make_captures,
    links.set_details_apart,
    pages.share_bodies,
    verdicts.judge_again,
    credentials.remove,
)


def upgrade(db: Connection, report: Callable[[float], None]) -> None:
    db.executescript("BEGIN;" + files(__package__).joinpath("tables.sql").read_text("utf-8"))
    # The script counts as the first part.
    for number, part in enumerate(_PARTS, 1):
        for done in chain([0.0], part(db)):
            report((number + done) / (len(_PARTS) + 1))
    db.execute("COMMIT")
