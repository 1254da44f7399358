"""Pieces of SQL that read the file as one wave holds it. A wave is given by its id."""

# What `links.wave` holds for manual links.
EVERY_WAVE = 0

# The key of `fetches` begins with the wave. With this condition, SQLite looks a page up in each
# wave, where it would otherwise read the whole table.
ANY_WAVE = "wave IN (SELECT id FROM waves)"

# The rows that mark a wave's rereadings until they end. It takes the wave as a parameter.
UNFINISHED_REREADINGS = "meta WHERE name GLOB 'rereading *' AND value = ?"

# A condition on `fetches`: the page is an alias by rel=canonical. See crawling/canonicals.py.
IS_COPY = "(is_alias AND content NOT NULL AND canonical NOT NULL)"


def visited_in(wave: int) -> str:
    """A condition on `visits`. The `+` keeps SQLite from going through the iterations first."""
    return f"+iteration IN (SELECT number FROM iterations WHERE wave = {wave:d})"


def visits_of(wave: int) -> str:
    """The same, where many waves may be read in turn. A range spares a look at all the others'."""
    first, last = (
        f"(SELECT {end}(number) FROM iterations WHERE wave = {wave:d})" for end in ("min", "max")
    )
    return f"iteration BETWEEN {first} AND {last} AND {visited_in(wave)}"


def links_in(wave: int) -> str:
    """A condition on `links`. SQLite uses the index `links_later` only if told that it applies."""
    return f"(wave = {wave:d}{' AND wave > 1' * (wave > 1)})"


def fetch_of(page: str, wave: int) -> str:
    """What follows JOIN, to give the row `f` of `fetches` for the page id in a column."""
    return f"fetches f ON f.wave = {wave:d} AND f.page = {page}"


def url_in(wave: int) -> str:
    """The address of the row `p` of `pages`, as this wave spells it."""
    former = f"SELECT url FROM former_urls WHERE page = p.id AND wave = {wave:d}"
    # The table is mostly empty. SQLite tests that once, and then spares each row a look-up.
    return f"iif(EXISTS (SELECT 1 FROM former_urls), coalesce(({former}), p.url), p.url)"
