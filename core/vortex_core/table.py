"""Many URLs, read by the rules into one table for JacomyTree.

A page is always stored under its plain key: the one that it has with no exception. Where exceptions
give another, that target has a row of its own and the page is its alias. So an exception can be
added or undone exactly, by reading the stored URLs again. A row is `derived` when only an exception
leads to it, and no link or seed has named it.
"""

from vortex_core.rulebook import Rulebook
from vortex_core.url import ErasedUrl, Url
from vortex_idl.generated.model import Proposal, ProposalColumns, UrlTable


class TableBuilder:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._has_bans = bool(rulebook.bans)
        self._by_href: dict[str, int] = {}
        self._by_key: dict[str, int] = {}
        self._urls: list[str] = []
        self._proposed: list[int] = []
        self._proposals = ProposalColumns()
        self._by_prefix: dict[tuple[str, bool], int] = {}
        self._aliases: dict[int, int] = {}
        self._derived: set[int] = set()

    def __len__(self) -> int:
        return len(self._urls)

    def add(self, href: str) -> int:
        """The row of an absolute URL. Raises InvalidUrl."""
        row = self._by_href.get(href)
        if row is None:
            row = self._by_href[href] = self.add_url(Url.parse(href))
        return row

    def add_url(self, url: Url) -> int:
        """The row of a URL. Its alias target and its proposed entity are added with it.

        Raises ErasedUrl.
        """
        if url.hashbang:
            url = self._rulebook.without_hashbang(url)
        row = self._by_key.get(url.key)
        if row is None:
            if self._has_bans and self._rulebook.is_erased(url):
                raise ErasedUrl
            row = self._by_key[url.key] = len(self._urls)
            self._urls.append(url.href)
            self._proposed.append(-1)
        elif row in self._derived:
            self._derived.remove(row)
            self._urls[row] = url.href
        else:
            return row
        summary = self._rulebook.site_rules(url)
        # This is `may_change`, spelled out since it runs for every link of a crawl.
        may_change = summary.has_exceptions or (
            "|q:" in url.key and self._rulebook.has_droppable_parameter(url.key)
        )
        if summary.has_one_proposal and not may_change:
            self._propose(row, summary.proposal)
        else:
            target = self._rulebook.read(url).url if may_change else url
            self._propose(self._set_alias(row, url.key, target), self._rulebook.propose(target))
        return row

    def target_url(self, row: int) -> str | None:
        """The address that exceptions lead a row to, if they lead it anywhere."""
        return self._urls[self._aliases[row]] if row in self._aliases else None

    def add_derived(self, key: str, url: Url, propose: bool) -> None:
        """Add a stored page that only an exception led to, as an alias of where `url` now leads."""
        if key not in self._by_key and not self._rulebook.is_erased(url):
            target = self._rulebook.read(url).url
            end = self._set_alias(self._derive(key, url.href), key, target)
            self._propose(end, self._rulebook.propose(target) if propose else None)

    def table(self) -> UrlTable:
        return UrlTable(
            keys=list(self._by_key),
            urls=self._urls,
            proposed=self._proposed,
            proposal_columns=self._proposals,
            aliases=self._aliases,
            derived=sorted(self._derived),
        )

    def _set_alias(self, row: int, key: str, target: Url) -> int:
        """Make `row` an alias of `target`, and return the target's row.

        No exception changes the target any further, so its own row is no alias.
        """
        end = row if target.key == key else self._derive(target.key, target.href)
        self._aliases[row] = end
        self._aliases.pop(end, None)
        return end

    def _derive(self, key: str, href: str) -> int:
        row = self._by_key.get(key)
        if row is None:
            row = self._by_key[key] = len(self._urls)
            self._urls.append(href)
            self._proposed.append(-1)
            self._derived.add(row)
        return row

    def _propose(self, row: int, proposal: Proposal | None) -> None:
        if proposal:
            prefix, columns = proposal.prefix, self._proposals
            number = self._by_prefix.setdefault((prefix.key, prefix.page), len(columns.keys))
            if number == len(columns.keys):
                columns.keys.append(prefix.key)
                columns.pages.append(prefix.page)
                columns.urls.append(prefix.url)
                columns.names.append(proposal.name)
                columns.rules.append(proposal.rule)
            self._proposed[row] = number
