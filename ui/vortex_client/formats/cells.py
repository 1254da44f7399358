"""What a cell holds: the spelling of lists and of formula-like text, both ways."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_VALUE = re.compile(r"(?:\\[\\|]|[^|])+")


def escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would run. `unescape_formula` removes it."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def join_values(values: Iterable[str]) -> str:
    return "|".join(value.replace("\\", "\\\\").replace("|", "\\|") for value in values)


def split_values(text: str) -> list[str]:
    if "|" not in text and "\\" not in text:
        return [value] if (value := text.strip()) else []
    values = (re.sub(r"\\([\\|])", r"\1", value).strip() for value in _VALUE.findall(text))
    return list(dict.fromkeys(filter(None, values)))


def clean_text(text: str) -> str:
    """Remove what copying and saving add unseen: odd spaces, byte order marks and split accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\ufeff\u200b")
    return text.replace("\0", "").replace("\r\n", "\n").strip()


@lru_cache(maxsize=1000)
def fold_name(name: str) -> str:
    """A column's name, whatever its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def as_text(value: object) -> str:
    """A value from JSON or a workbook, as it would stand in a CSV file."""
    if isinstance(value, str):
        # JSON can spell half a character, which nothing can store.
        return value.encode(errors="replace").decode()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return join_values(as_text(item) for item in value if not isinstance(item, list))
    return "" if value is None else str(value).removesuffix(" 00:00:00")
