"""Combining and checking settings, whose fields and defaults are in the IDL."""

from dataclasses import asdict
from typing import Any, Protocol, cast
from urllib.parse import urlsplit

from vortex_idl.errors import Refused
from vortex_idl.model import DEFAULT_SETTINGS, Settings

RANGES: dict[str, tuple[float, float]] = {
    "depth": (0, 100),
    "max_pages": (1, 10_000_000),
    "min_indegree": (0, 1_000_000),
    "delay": (0, 3600),
    "timeout": (0.01, 3600),
    "max_bytes": (1000, 200_000_000),
    "stem_passes": (1, 20),
}
SCOPES = ("entity", "web")
MAX_KEYWORDS = 2000
MAX_ITERATIONS = 100


class FullSettings(Protocol):
    """Settings with every field set."""

    depth: int
    max_pages: int
    scope: str
    min_indegree: int
    delay: float
    timeout: float
    max_bytes: int
    proxy: str
    allow_private: bool
    obey_robots: bool
    verify_certificates: bool
    contact: str
    sitemaps: bool
    count_nofollow: bool
    stem_passes: int
    store_text: bool
    keywords: str


def given(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in asdict(settings).items() if value is not None}


def layered(*layers: Settings) -> Settings:
    """The defaults, overridden by what each layer sets."""
    values = dict(vars(DEFAULT_SETTINGS))
    for layer in layers:
        values.update((name, value) for name, value in vars(layer).items() if value is not None)
    return Settings(**values)


def full(settings: Settings) -> FullSettings:
    return cast(FullSettings, layered(settings))


def check(settings: Settings) -> None:
    for name, value in given(settings).items():
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            low, high = RANGES[name]
            raise Refused(f"{name} must be between {low:,} and {high:,}, not {value}.")
    if settings.scope is not None and settings.scope not in SCOPES:
        raise Refused(f"scope must be entity or web, not {settings.scope!r}.")
    if settings.contact and not (settings.contact.isprintable() and len(settings.contact) <= 200):
        raise Refused("contact must be one line of at most 200 characters.")
    if len(settings.keywords or "") > MAX_KEYWORDS:
        raise Refused(
            f"keywords must be at most {MAX_KEYWORDS:,} characters. Keep the telling ones."
        )
    if settings.proxy and not _is_proxy(settings.proxy):
        raise Refused("proxy must look like http://HOST:PORT or http://USER:PASSWORD@HOST:PORT.")


def _is_proxy(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme == "http" and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def check_iterations(count: int | None) -> None:
    if count is not None and not 1 <= count <= MAX_ITERATIONS:
        raise Refused(f"iterations must be between 1 and {MAX_ITERATIONS}, not {count}.")
