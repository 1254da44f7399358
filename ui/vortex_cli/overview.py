"""The corpus as a whole: status, check, history, undo and settings."""

from vortex_cli.options import Json, open_corpus
from vortex_cli.output import say_json


def status(as_json: Json = False) -> None:
    """Count the entities, pages and links, and say how the crawl stands."""
    with open_corpus() as corpus:
        say_json(corpus.status())
