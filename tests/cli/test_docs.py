import re
from pathlib import Path

from tests.cli.reference import PAGE, commands, reference
from vortex_cli.settings import DEFAULTS, spelled
from vortex_client import Corpus, Filters, SettingValues, Vortex
from vortex_idl.settings import RANGES

DOCS = Path(__file__).parents[2] / "docs"


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run `make docs`."


def test_every_command_takes_data_and_corpus():
    for path, command in commands():
        options = [name for parameter in command.params for name in parameter.opts]
        assert (options.count("--data"), options.count("--corpus")) == (1, 1), path


def test_every_setting_is_documented_with_its_default_and_range():
    text = (DOCS / "settings.md").read_text("utf-8")
    rows = re.findall(r"^\| `([a-z_]+)` \|(.*?)\|(.*?)\|", text, re.MULTILINE)
    assert {name: default.strip(" `") for name, default, _ in rows} == {
        name: spelled(value) for name, value in DEFAULTS.items()
    }
    assert {name: span.strip() for name, _, span in rows if " to " in span} == {
        name: f"{low:,} to {high:,}" for name, (low, high) in RANGES.items()
    }


def test_the_python_api_takes_every_setting():
    assert list(SettingValues.__annotations__) == list(DEFAULTS)


def test_every_method_and_filter_of_the_python_api_is_documented():
    text = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    methods = [name for cls in (Corpus, Vortex) for name in dir(cls) if name[0] != "_"]
    names = [*methods, *Filters.__annotations__]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]|\({name}\)", text)] == []
