"""A corpus's settings as form fields, with their plain-language labels."""

from collections.abc import Iterable
from typing import Any, cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from vortex_client import Refused, Settings, SettingValues
from vortex_idl.settings import RANGES


def _ranged(name: str) -> dict[str, Any]:
    return {"min_value": RANGES[name][0], "max_value": RANGES[name][1]}


class SettingsForm(forms.Form):
    depth = forms.IntegerField(
        label=_("Clicks from the start pages"),
        help_text=_("0 reads the start pages alone. 1 or 2 suits most studies."),
        **_ranged("depth"),
    )
    max_pages = forms.IntegerField(
        label=_("Pages per entity, at most"),
        help_text=_("Keeps one large site from taking all the time."),
        **_ranged("max_pages"),
    )
    scope = forms.ChoiceField(
        label=_("Follow links"),
        help_text=_("Across sites, clicks count from the seeds."),
        choices={"entity": _("Inside each entity"), "web": _("Across sites")},
    )
    min_indegree = forms.IntegerField(
        label=_("Citations needed"),
        help_text=_("A discovered entity is crawled once this many others link to it."),
        **_ranged("min_indegree"),
    )
    sitemaps = forms.BooleanField(
        label=_("Use sitemaps"),
        help_text=_("Also start from the pages that a site lists for search engines."),
        required=False,
    )
    delay = forms.FloatField(
        label=_("Seconds between requests"),
        help_text=_("The pause that each site is given."),
        **_ranged("delay"),
    )
    timeout = forms.FloatField(
        label=_("Seconds to wait for a page"),
        help_text=_("A slower page counts as timed out."),
        **_ranged("timeout"),
    )
    max_bytes = forms.IntegerField(
        label=_("Largest page, in bytes"),
        help_text=_("A larger one is not read."),
        **_ranged("max_bytes"),
    )
    contact = forms.CharField(
        label=_("Your contact"),
        help_text=_("An e-mail address or a page, sent with each request so that sites can ask."),
        required=False,
    )
    obey_robots = forms.BooleanField(
        label=_("Obey robots.txt"),
        help_text=_("Leave alone the pages that a site closes to crawlers."),
        required=False,
    )
    verify_certificates = forms.BooleanField(
        label=_("Verify certificates"),
        help_text=_("Turn this off to read sites whose certificate is broken."),
        required=False,
    )
    proxy = forms.CharField(
        label=_("Proxy"),
        help_text=_("As http://HOST:PORT, if your network needs one."),
        required=False,
    )
    allow_private = forms.BooleanField(
        label=_("Allow private addresses"),
        help_text=_("Also fetch from this machine and its local network."),
        required=False,
    )
    count_nofollow = forms.BooleanField(
        label=_("Count nofollow links"),
        help_text=_("Sites mark so the links that they do not vouch for, such as comments."),
        required=False,
    )
    stem_passes = forms.IntegerField(
        label=_("Stem passes"),
        help_text=_("In the stem graph, 1 groups pages by folder; each more goes a folder up."),
        **_ranged("stem_passes"),
    )
    keywords = forms.CharField(
        label=_("Topic keywords"),
        help_text=_("Words or phrases, between commas. The review can sort by them."),
        required=False,
    )
    store_text = forms.BooleanField(
        label=_("Keep the text of pages"),
        help_text=_("Search and the review need it."),
        required=False,
    )


def shown(settings: Settings, names: Iterable[str]) -> list[forms.BoundField]:
    values = {
        name: f"{value:g}" if isinstance(value, float) else value
        for name, value in vars(settings).items()
    }
    form = SettingsForm(initial=values, auto_id=False)
    return [form[name] for name in names]


def read(data: QueryDict, names: Iterable[str]) -> SettingValues:
    form = SettingsForm(data)
    form.fields = {name: form.fields[name] for name in names}
    for name, errors in form.errors.items():
        raise Refused(f"{form[name].label}: {errors[0]}")
    return cast(SettingValues, form.cleaned_data)
