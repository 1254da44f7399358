"""A verdict to and from its row of `visits`.

A visit keeps the verdict that it was given. Its entity shows the same one, unless the entity's
boundaries have changed so that it would claim too much: see curation/stale_verdicts.py.
"""

import json
import sqlite3

from vortex_idl.domain.verdicts import READ, counts_of
from vortex_idl.generated.crawl import Tally
from vortex_idl.generated.model import OutcomeCount, PerVerdictCode, Remedy, Verdict, VerdictCode
from vortex_jacomytree.database import IN_LIST, Database, as_json
from vortex_jacomytree.wave_sql import visits_of

# Format 1 stored no remedy.
_USUAL_REMEDY: PerVerdictCode[Remedy | None] = {
    "complete": None,
    "capped": "raise_cap",
    "moved": "merge",
    "blocked": "set_contact",
    "dead": "retry",
    "javascript": "render",
    "private": "allow_private",
    "certificate": "trust_certificate",
    "stopped": "retry",
    "parked": "overrule",
    "unreachable": "retry",
    "partial": "retry",
}


def report(db: Database, verdict: Verdict, tally: Tally) -> str:
    """What the column `report` holds. `step` dates it among the steps of the history."""

    def packed(count: OutcomeCount) -> tuple[object, ...]:
        return count.outcome, count.http_status, count.pages

    fields = {
        "counts": [packed(count) for count in counts_of(tally)],
        "cause": verdict.cause and packed(verdict.cause),
        "remedy": verdict.remedy,
        "omitted": tally.omitted | verdict.omitted,
        "step": db.value("SELECT max(id) FROM steps"),
    }
    return json.dumps({name: one for name, one in fields.items() if one}, separators=(",", ":"))


def last_visits(db: Database, wave: int, ids: list[int]) -> list[sqlite3.Row]:
    """The latest visit in a wave of each of these entities that has one."""
    return db.records(
        f"""SELECT *, max(iteration) FROM visits
        WHERE entity {IN_LIST} AND kind = 'full' AND {visits_of(wave)} GROUP BY entity""",
        as_json(ids),
    )


def as_given(row: sqlite3.Row) -> Verdict:
    found = Verdict(
        code=row["verdict"],
        message=row["message"],
        capped_at=row["max_pages"] if row["capped"] else None,
        **{name: row[name] for name in ("moved_to", "to_retry", "traps", "counts_as", "depth")},
        max_pages=row["max_pages"],
    )
    if row["report"]:
        fields = json.loads(row["report"])
        counts, cause = fields.get("counts", ()), fields.get("cause")
        found.counts = [OutcomeCount(outcome=o, http_status=s, pages=n) for o, s, n in counts]
        found.cause = cause and OutcomeCount(outcome=cause[0], http_status=cause[1], pages=cause[2])
        found.remedy, found.omitted = fields.get("remedy"), fields.get("omitted", {})
    else:
        outcomes = sorted(json.loads(row["outcomes"]).items(), key=lambda pair: -pair[1])
        found.counts = [OutcomeCount(outcome=o, pages=n) for o, n in outcomes if o != "redirect"]
        found.remedy = _USUAL_REMEDY[found.counts_as or found.code]
    return found


def outdated_code(pages_read: int) -> VerdictCode:
    return "partial" if pages_read else "stopped"


def as_it_stands(row: sqlite3.Row, pages_read: int) -> Verdict | None:
    """The verdict of an entity that now has this many pages read. standings.py must agree."""
    if not row["verdict"]:
        return None
    found = as_given(row)
    claims_pages = bool(row["report"]) and found.code in READ
    if row["outdated_by"] or (claims_pages and not pages_read):
        finding = "Partly read: its" if pages_read else "Not read: its"
        message = f"{finding} boundaries have changed since its crawl. Crawl it again to go on."
        code = outdated_code(pages_read)
        return Verdict(
            code=code, message=message, remedy="retry", depth=found.depth, max_pages=found.max_pages
        )
    claimed = sum(count.pages for count in found.counts if count.outcome == "ok")
    if claims_pages and pages_read < claimed and json.loads(row["report"]).get("gave_pages"):
        found.message += f" As its boundaries now stand, the pages read come to {pages_read:,}."
    return found
