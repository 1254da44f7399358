"""The entities that a `UrlTable` proposes, whether it has them as columns or as records."""

from typing import NamedTuple

from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import UrlTable


class Proposed(NamedTuple):
    """The fields of a `Prefix`, and then those of the entity to be made on it."""

    key: str
    page: bool
    url: str
    host: bool
    name: str
    rule: str


def proposals_of(table: UrlTable) -> list[Proposed]:
    if not (given := table.proposal_columns):
        return [
            Proposed(prefix.key, prefix.page, prefix.url, prefix.host, one.name, one.rule)
            for one in table.proposals
            for prefix in [one.prefix]
        ]
    hosts = [False] * len(given.keys)
    columns = given.keys, given.pages, given.urls, hosts, given.names, given.rules
    try:
        return list(map(Proposed._make, zip(*columns, strict=True)))
    except ValueError:
        raise Refused("The columns of the proposals must be of one length.") from None
