"""A crawl looks for short links only among the pages of `Prefixes.possible_owners`."""

import random
from contextlib import closing

from vortex_idl.generated.model import Prefix
from vortex_jacomytree.corpus import Corpus

KEYS = [
    f"h:test|{site}{rest}"
    for site in ("h:ly|", "h:ly|h:go|", "h:oak|")
    for rest in ("", "p:a|", "p:a|p:b|", "p:a|q:x|", "p:c|")
]


def test_no_owner_of_a_key_below_a_shortener_is_missed():
    draw, ruled_out = random.Random(1), 0
    with closing(Corpus(None)) as corpus:
        prefixes = corpus.prefixes
        for _ in range(100):
            for entity, key in enumerate(draw.choices(["h:test|", *KEYS], k=6), 1):
                prefixes.assign(Prefix(key=key, page=draw.random() < 0.3, url="x"), entity)
            top = draw.choice(KEYS)
            possible = set(prefixes.possible_owners([top]))
            assert {prefixes.owner(key) for key in KEYS if key.startswith(top)} <= possible
            ruled_out += len(set(map(prefixes.owner, KEYS)) - possible)
            prefixes.release_all(list(range(1, 7)), tombstone=False)
    assert ruled_out > 100
