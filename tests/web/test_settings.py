from vortex_client import SettingValues

FORM = "//form[@data-guard]"


def test_every_setting_has_a_field(blank):
    names = blank.get("settings/").texts(FORM + "//*[self::input or self::select]/@name")
    assert sorted(names) == sorted(SettingValues.__annotations__)


def test_saving_changes_what_was_edited_and_nothing_else(blank, corpus):
    before = vars(corpus.settings())
    form = blank.get("settings/").form(FORM) | {"delay": "2.5"}
    del form["obey_robots"]
    blank.post("settings/save/", form)
    assert vars(corpus.settings()) == before | {"delay": 2.5, "obey_robots": False}


def test_one_bad_value_refuses_the_form_by_that_fields_label(blank, corpus):
    form = blank.get("settings/").form(FORM) | {"depth": "3", "delay": "nan"}
    assert blank.refused("settings/save/", form).startswith("Seconds between requests")
    assert corpus.settings().depth == 1
