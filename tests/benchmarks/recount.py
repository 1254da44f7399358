"""The links of the manuals' web, counted from its files with none of Vortex's code."""

import mimetypes
import re
from collections import Counter
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit


class _References(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found, self.refresh = set(), None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(reversed(attributes))
        if tag in ("a", "area", "frame"):
            reference = named.get("src" if tag == "frame" else "href")
            if reference is not None:
                self.found.add(reference.strip().partition("#")[0])
        elif tag == "meta" and (named.get("http-equiv") or "").lower() == "refresh":
            self.refresh = re.split("url=", named["content"], flags=re.IGNORECASE)[-1]


def page(url):
    """What tells one page from another."""
    parts = urlsplit(url)
    host = (parts.hostname or "").removeprefix("www.")
    return (
        host,
        unquote(parts.path).rstrip("/"),
        tuple(sorted(filter(None, parts.query.split("&")))),
    )


def site(url):
    labels = (urlsplit(url).hostname or "").split(".")
    return ".".join(labels[-3 if labels[-2:] == ["readthedocs", "io"] else -2 :])


def file_of(root, url):
    """The HTML file that is served at an address, if there is one."""
    parts = urlsplit(url)
    path = root / parts.hostname / unquote(parts.path).lstrip("/")
    with suppress(OSError):
        path = path / "index.html" if path.is_dir() else path
        kind = mimetypes.guess_type(path.name)[0] or "text/html"
        return path if path.is_file() and kind == "text/html" else None


def links(root, url):
    references = _References(file_of(root, url).read_text("utf-8", "replace"))
    found = []
    for reference in [references.refresh] if references.refresh else references.found:
        with suppress(ValueError):
            found.append(urljoin(url, reference))
    return [link for link in found if link.startswith(("http://", "https://"))]


def weights(links_by_url, sites):
    """Distinct pairs of pages, between some sites."""
    pairs = {
        (site(source), site(target), page(source), page(target))
        for source, targets in links_by_url.items()
        for target in targets
    }
    return Counter(pair[:2] for pair in pairs if pair[0] != pair[1] and sites.issuperset(pair[:2]))
