"""The table of a batch of fetches, which also tells how each page spelled its links.

A row has one address, that of its first link. Core only reports the others. JacomyTree chooses
among them, in crawling/own_spellings.py.
"""

from collections import Counter
from collections.abc import Iterable

from vortex_core.rulebook import Rulebook
from vortex_core.table import TableBuilder
from vortex_core.url import Url


class LinkTable(TableBuilder):
    def __init__(self, rulebook: Rulebook) -> None:
        super().__init__(rulebook)
        # A link is unusual if its row's address is not the one to fetch. Each such link has its
        # row and its own address here, by its text.
        self._unusual: dict[str, tuple[int, str]] = {}
        # Those that were added since `take_spellings` was last called.
        self._met: list[tuple[int, str]] = []

    def add(self, href: str) -> int:
        if (row := self._by_href.get(href)) is not None:
            return row
        if known := self._unusual.get(href):
            self._met.append(known)
            return known[0]
        before = len(self._met)
        row = self.add_url(Url.parse(href))
        if len(self._met) == before:
            self._by_href[href] = row
        else:
            self._unusual[href] = self._met[-1]
        return row

    def add_url(self, url: Url) -> int:
        if url.hashbang:
            url = self._rulebook.without_hashbang(url)
        size = len(self._urls)
        row = TableBuilder.add_url(self, url)
        if row in self._aliases:
            end = self._aliases[row]
            href = self._urls[end] if end >= size else self._rulebook.read(url).url.href
            self._met.append((row, href))
        elif url.href != self._urls[row]:
            self._met.append((row, url.href))
        return row

    def take_spellings(self, rows: Iterable[int]) -> dict[int, list[str]]:
        """A result's `spellings`. Call it after each page, with the rows that it has added."""
        if not self._met:
            return {}
        found: dict[int, list[str]] = {}
        for row, href in self._met:
            found.setdefault(row, []).append(href)
        self._met = []
        if plain := found.keys() - self._aliases.keys():
            uses = Counter(rows)
            for row in plain:
                if uses[row] > len(found[row]):  # The page has the row's own address as well.
                    found[row].insert(0, self._urls[row])
        return {row: list(dict.fromkeys(hrefs)) for row, hrefs in found.items()}
