"""The User-Agent and the cookies that a researcher has given for an entity.

They are kept for each of its prefixes, and not for its id. So they follow a merge and its undo, and
never spread to the pages of the entity that it was merged with. They go when no entity has that
prefix any more.
"""

import json
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from vortex_idl.domain import keys
from vortex_idl.domain.log_outs import logs_out
from vortex_idl.generated.access import Access, AccessEdit, AccessUse, Cookie
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.jacomytree import QueuedPage
from vortex_idl.generated.model import ROOT, Prefix
from vortex_jacomytree import database
from vortex_jacomytree.corpus import Corpus

MAX_USER_AGENT = 500
# Characters for one host. Servers refuse a header of about half as many.
MAX_COOKIES = 16_000


def edit(corpus: Corpus, entity: int, change: AccessEdit) -> list[Access]:
    corpus.require(entity)
    if entity == ROOT:
        raise Refused("Rest of the world is never crawled, so it takes no cookie or User-Agent.")
    _check(change)
    prefixes, given = corpus.prefixes.of(entity), _unexpired(change.cookies or [])
    chosen = [[one for one in given if _may_go_to(one, prefix)] for prefix in prefixes]
    if change.cookies and not any(chosen):
        hosts = ", ".join(sorted({keys.host(prefix.key) for prefix in prefixes})[:5])
        raise Refused(
            f"None of these cookies is for {hosts}, or they have expired. "
            "Log in to that site in your browser, and take its cookies again."
        )
    if any(sum(len(one.name + one.value) for one in own) > MAX_COOKIES for own in chosen):
        raise Refused(f"The cookies of one site may hold {MAX_COOKIES:,} characters at most.")
    with corpus.transaction():
        for prefix, own in zip(prefixes, chosen, strict=True):
            agent, cookies = _stored(corpus, prefix.key, prefix.page)
            agent = agent if change.user_agent is None else change.user_agent.strip()
            cookies = cookies if change.cookies is None else own
            corpus.db.run(
                "INSERT OR REPLACE INTO access VALUES (?, ?, ?, ?)",
                *(prefix.key, prefix.page, agent, json.dumps([vars(one) for one in cookies])),
            )
        corpus.db.run("DELETE FROM access WHERE user_agent = '' AND cookies = '[]'")
    return of_entity(corpus, entity)


def _check(change: AccessEdit) -> None:
    """All of it goes into headers, where a line break would start another."""
    agent = (change.user_agent or "").strip()
    if len(agent) > MAX_USER_AGENT or not (agent.isascii() and agent.isprintable()):
        raise Refused(
            f"A User-Agent is one line of at most {MAX_USER_AGENT} characters, with no accents."
        )
    for cookie in change.cookies or ():
        text = cookie.name + cookie.value
        if not (cookie.name and text.isascii() and text.isprintable()) or ";" in text:
            raise Refused("A cookie has a character that no header can hold. Copy them again.")


def _may_go_to(cookie: Cookie, prefix: Prefix) -> bool:
    """Whether it is for the prefix's host, a subdomain of that, or a domain above it."""
    host, domain = keys.host(prefix.key), cookie.domain.lstrip(".")
    is_above = cookie.domain.startswith(".") and "." in domain and host.endswith(f".{domain}")
    return is_above or f".{domain}".endswith(f".{host}")


def _unexpired(cookies: list[Cookie]) -> list[Cookie]:
    return [one for one in cookies if one.expires is None or one.expires > time.time()]


def _count(cookies: list[Cookie]) -> int:
    """One that is for a host both with and without `www.` counts once."""
    return len({(one.name, one.domain.removeprefix("www."), one.path) for one in cookies})


def _stored(corpus: Corpus, key: str, is_page: bool) -> tuple[str, list[Cookie]]:
    query = "SELECT user_agent, cookies FROM access WHERE key = ? AND page = ?"
    for agent, cookies in corpus.db.rows(query, key, is_page):
        return agent, [Cookie(**fields) for fields in json.loads(cookies)]
    return "", []


def of_entity(corpus: Corpus, entity: int) -> list[Access]:
    corpus.require(entity)
    found = []
    for prefix in corpus.prefixes.of(entity):
        agent, cookies = _stored(corpus, prefix.key, prefix.page)
        if agent or cookies:
            valid, given = _count(_unexpired(cookies)), _count(cookies)
            found.append(
                Access(prefix=prefix, user_agent=agent, cookies=valid, expired=given - valid)
            )
    return found


def forget_unowned(corpus: Corpus) -> bool:
    """Drop what was given for prefixes that have lost their entity. True if there was any.

    Nobody could see or clear it there, and whoever added the site again would crawl as its giver.
    No undo brings it back, since the journal goes into backups and so must hold no cookie.
    """
    query = """DELETE FROM access WHERE NOT EXISTS
        (SELECT 1 FROM prefixes p WHERE p.key = access.key AND p.page = access.page)"""
    return corpus.db.run(query).rowcount > 0


def give(corpus: Corpus, pages: Iterable[QueuedPage]) -> None:
    """Put it in the tasks that are about to be handed out, and note that it was used."""
    if not corpus.db.value("SELECT 1 FROM access"):
        return
    uses = set()
    # A dated wave's pages are asked of an archive, which is not the site.
    for page in (page for page in pages if not page.archive):
        _, key, is_page = corpus.prefixes.match(page.detour or page.key)
        task, (agent, cookies) = page.task, _stored(corpus, key, is_page)
        task.user_agent = agent
        if cookies and not logs_out(task.url):
            task.given_cookies = _unexpired(cookies)
            # "Not modified" might be said of what a visitor without them was shown.
            task.etag = task.last_modified = None
        if agent or task.given_cookies:
            uses.add((corpus.wave, key, agent, bool(task.given_cookies)))
    known = "SELECT 1 FROM access_uses WHERE (wave, key, user_agent, with_cookies) = (?, ?, ?, ?)"
    for use in (use for use in uses if not corpus.db.value(known, *use)):
        with corpus.transaction():
            corpus.db.run("INSERT INTO access_uses VALUES (?, ?, ?, ?, ?)", *use, int(time.time()))


def list_uses(corpus: Corpus) -> list[AccessUse]:
    query = """SELECT key, user_agent, with_cookies, first_at FROM access_uses WHERE wave = ?
        ORDER BY key, first_at"""
    return [
        AccessUse(place=keys.label(key), user_agent=agent, with_cookies=bool(sent), first_at=at)
        for key, agent, sent, at in corpus.db.rows(query, corpus.wave)
    ]


def remove_cookies(copy: Path) -> None:
    """Clear a copy of a corpus's file, which may be passed on to anybody."""
    with closing(database.connect(copy)) as db:
        if db.value("SELECT 1 FROM access UNION ALL SELECT 1 FROM access_uses"):
            # A redirect that waits in a queue may hold the site's renewal of a given cookie.
            db.executescript(
                """PRAGMA secure_delete = ON;
                UPDATE access SET cookies = '[]';
                DELETE FROM access WHERE user_agent = '';
                UPDATE queue SET cookies = '' WHERE cookies != '';
                UPDATE queue SET notes = json_replace(notes, '$.detour.cookies', '')
                WHERE notes != '';
                DELETE FROM peek_queue;"""
            )
